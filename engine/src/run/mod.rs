//! One run: plans every comparison, then reports its verdicts as they arrive.

mod kept;
mod planning;
mod recheck;
mod recorder;
mod scope;
mod verdicts;

use crate::config::Request;
use crate::database::Database;
use crate::host::Services;
use crate::jobs::STACK_SIZE;
use crate::options::CheckOptions;
use crate::report::{Entry, Location, Report, Root, UnpairedEntry};
use planning::{no_thread, plan};
use recheck::Recheck;
use scope::Part;
use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Instant;
use veq_core::{Key, Side, deadline};
use veq_db::{Comparison, Failure, Fallible, Host, TaskName};
use veq_harness::matching::Unpaired;
use veq_harness::plan::Plan;
use veq_items::words::any_glob_matches;
use verdicts::Verdicts;

pub struct Run<'a> {
    pub options: &'a CheckOptions,
    pub request: &'a Request,
    pub services: &'a Services,
}

pub enum Progress<'a> {
    /// What follows is about these sides.
    Comparing(&'a str),
    /// The tasks whose checkers carry on from an earlier run.
    StillRunning(&'a [TaskName]),
    /// A verdict for the named sides, once it is durable.
    Verdict(&'a str, &'a Entry),
    /// A verdict stands in another build too.
    Confirmed,
}

pub type Listener<'a> = &'a mut (dyn FnMut(Progress) + Send);

impl Run<'_> {
    /// If the run is cancelled, the result is of no use.
    pub fn all(&self, database: Database, listener: Listener) -> Fallible<Report> {
        let result = on_deep_stack(move || self.compare_all(&database, listener));
        self.services.jobs.clear_queue();
        result
    }

    fn compare_all(&self, database: &Database, listener: Listener) -> Fallible<Report> {
        let (start, terminal) = (Instant::now(), &self.services.terminal);
        let warnings = self.request.warnings.iter();
        warnings.for_each(|warning| terminal.warn(warning));
        let comparisons = database.comparisons();
        let label = |comparison: &Comparison| label(database, *comparison);
        let mut announced = comparisons.first().map(label).unwrap_or_default();
        listener(Progress::Comparing(&announced));

        terminal.compiling();
        let mut scope = self.scope(database)?;
        let mut parts = std::mem::take(&mut scope.parts);

        let kept = self.services.jobs.retain(|name, key| {
            let mut parts = parts.iter();
            parts.any(|part| is_planned(&part.plan, name, key))
        });
        let kept_by = |plan: &Plan| {
            let kept = kept
                .iter()
                .filter(|(name, key)| is_planned(plan, name, *key));
            let mut names: Vec<TaskName> = kept.map(|(name, _)| name.clone()).collect();
            names.sort();
            names
        };
        // An edit to one comparison must not wait for another's provers.
        parts.sort_by_key(|part| !kept_by(&part.plan).is_empty());

        let mut report = Report {
            proves: self.options.sides.proves,
            may_be_empty: self.options.sides.base.is_some() && self.options.only.is_empty(),
            ..Report::default()
        };
        let mut ranges = Vec::new();
        for part in &parts {
            let (comparison, plan) = (&part.comparison, &part.plan);
            if report.stopped || self.services.cancel().is_cancelled() && !deadline::has_passed() {
                break;
            }
            if label(comparison) != announced {
                announced = label(comparison);
                listener(Progress::Comparing(&announced));
            }
            listener(Progress::StillRunning(&kept_by(plan)));
            self.describe(database, part, &mut report);
            let first = report.entries.len();
            Verdicts::new(self, database, part, None).gather(&mut report, listener)?;
            ranges.push((*comparison, first..report.entries.len()));
        }
        if report.stopped || !self.services.cancel().is_cancelled() {
            let mut compared = ranges.clone();
            compared.retain(|(comparison, _)| comparisons.contains(comparison));
            kept::keep(database, &compared, &report.entries);
        }

        // Every first verdict is out before any other build starts.
        let mut firsts = std::mem::take(&mut report.entries).into_iter();
        for (part, (_, range)) in parts.iter().zip(ranges) {
            let mut entries = Vec::from_iter(firsts.by_ref().take(range.len()));
            let mut recheck = Recheck::new(self, database, part);
            recheck.stopped = report.stopped;
            recheck.all(&mut entries, listener)?;
            report.stopped = recheck.stopped;
            report.unpaired.append(&mut recheck.gaps);
            for further in &mut recheck.further {
                further.earlier = [&part.earlier[..], std::slice::from_ref(&part.plan)].concat();
                self.list_unpaired(database, further, &mut report);
                scope.coverages[part.family]
                    .1
                    .push(further.coverage.clone());
            }
            let first = report.entries.len();
            report.entries.extend(entries);
            let outside = self.reported_elsewhere(database, part, &report, first)?;
            report.settle(first, &outside);
        }
        if self.options.has_both_profiles() && !report.stopped {
            report.profiles.push("release");
        }
        report.not_checked = self.not_checked(&scope);
        report.unpaired.extend(self.gaps());
        report.drop_superseded();
        report.seconds = start.elapsed().as_secs_f64();
        Ok(report)
    }

    /// Reports all that is known before any verdict is.
    fn describe(&self, database: &Database, part: &Part, report: &mut Report) {
        let (comparison, plan) = (part.comparison, &part.plan);
        report.describe_build(comparison.profile(database), comparison.toolchain(database));
        let warnings = plan.warnings.iter();
        warnings.for_each(|warning| self.services.terminal.warn(warning));
        let is_one_of_many = database.comparisons().len() > 1 && !report.may_be_empty;
        if plan.all().next().is_none() && plan.test_harnesses.is_empty() && is_one_of_many {
            let warning = format!(
                "there is nothing to compare in {}",
                label(database, comparison)
            );
            self.services.terminal.warn(&warning);
        }
        report.is_partial |= plan
            .all()
            .any(|(task, _)| self.is_asked_for(&task.name) && !self.selects(&task.name));
        self.list_unpaired(database, part, report);
    }

    fn list_unpaired(&self, database: &Database, part: &Part, report: &mut Report) {
        let roots = Root::both(part.comparison.subjects(database));
        let earlier = part.earlier.iter().flat_map(|plan| &plan.unpaired);
        let earlier: HashSet<_> = earlier
            .map(|(it, _)| (&it.name, it.side, it.is_gap))
            .collect();
        for (unpaired, position) in &part.plan.unpaired {
            let is_repeat = earlier.contains(&(&unpaired.name, unpaired.side, unpaired.is_gap));
            if self.selects(&unpaired.name) && !is_repeat {
                report.unpaired.push(UnpairedEntry {
                    unpaired: unpaired.clone(),
                    location: roots[unpaired.side as usize].locate(position),
                });
            }
        }
    }

    fn gaps(&self) -> impl Iterator<Item = UnpairedEntry> {
        let gaps = self.request.gaps.iter();
        let gaps = gaps.filter(|gap| self.selects(&gap.name));
        gaps.map(|gap| UnpairedEntry {
            unpaired: Unpaired {
                name: gap.name.clone(),
                side: Side::Old,
                reason: gap.reason.clone(),
                is_gap: !any_glob_matches(&self.request.rules.skip, &gap.name),
            },
            location: Location::new(gap.manifest.clone(), 1, 1),
        })
    }

    /// The verdicts that bear on a part's entries, and that another shard or an earlier part reports.
    fn reported_elsewhere(
        &self,
        database: &Database,
        part: &Part,
        report: &Report,
        first: usize,
    ) -> Fallible<Vec<Entry>> {
        let (mut only, mut others) = (
            report.missing(first, self.options.require),
            Report::default(),
        );
        only.retain(|name| self.is_asked_for(name));
        if !only.is_empty() {
            let options = &CheckOptions {
                only,
                shard: None,
                strict: false,
                ..self.options.clone()
            };
            let run = Run { options, ..*self };
            let whole = &Part {
                earlier: Vec::new(),
                ..part.clone()
            };
            Verdicts::new(&run, database, whole, None).gather(&mut others, &mut |_| ())?;
            Recheck::new(&run, database, whole).all(&mut others.entries, &mut |_| ())?;
        }
        Ok(others.entries)
    }

    fn is_asked_for(&self, name: &str) -> bool {
        self.options.only.is_empty() || any_glob_matches(&self.options.only, name)
    }

    fn selects(&self, name: &str) -> bool {
        self.is_asked_for(name) && self.options.shard.is_none_or(|shard| shard.holds(name))
    }
}

/// Such as `new.rs against old.rs`. Pairs that differ only in their other keys are numbered.
pub fn label(database: &Database, comparison: Comparison) -> String {
    let shown = |comparison: &Comparison| comparison.subjects(database).to_string();
    let (label, all) = (shown(&comparison), database.comparisons().iter());
    let earlier = all.take_while(|other| **other != comparison);
    match earlier.filter(|other| shown(other) == label).count() {
        0 => label,
        namesakes => format!("{label} ({})", namesakes + 1),
    }
}

/// Runs queries on a thread whose stack is deep enough for them.
pub fn on_deep_stack<T: Send>(work: impl FnOnce() -> Fallible<T> + Send) -> Fallible<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_SIZE);
        let thread = thread.spawn_scoped(scope, work);
        let failed = |_| Failure::Message("veq itself failed; please report this".into());
        thread.map_err(no_thread)?.join().map_err(failed)?
    })
}

/// What each side's positions are relative to.
pub fn roots(database: &Database, comparison: Comparison) -> [PathBuf; 2] {
    comparison.subjects(database).sides.clone()
}

fn is_planned(plan: &Plan, name: &TaskName, key: Key) -> bool {
    let planned = plan.tasks.get(name);
    planned.is_some_and(|planned| planned.key == key)
}
