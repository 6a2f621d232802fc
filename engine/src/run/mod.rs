//! One run: plans every comparison, then reports its verdicts as they arrive.

pub mod jobs;

mod early;
mod recorder;
mod verdicts;

use crate::cli::CheckOptions;
use crate::config::Request;
use crate::database::Database;
use crate::host::Services;
use crate::report::{Entry, Location, Report, UnpairedEntry};
use early::Shown;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;
use veq_core::{Side, deadline};
use veq_queries::settings::any_glob_matches;
use veq_queries::{
    Comparison, Failure, Fallible, Host, Key, Outcome, Plan, Planned, TaskName, Unpaired,
};
use verdicts::Verdicts;

/// The prover and syn both recurse on the user's code.
const STACK_SIZE: usize = 256 << 20;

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
        let mut plans = Vec::new();
        for &comparison in comparisons {
            let mut announcing = |progress: Progress| {
                if let Progress::Verdict(sides, _) = progress
                    && sides != announced
                {
                    announced = sides.into();
                    listener(Progress::Comparing(sides));
                }
                listener(progress);
            };
            let (plan, shown) = self.plan(database, comparison, &mut announcing)?;
            plans.push((comparison, plan, shown));
        }

        let kept = self.services.jobs.retain(|name, key| {
            let mut plans = plans.iter();
            plans.any(|(_, plan, _)| is_planned(plan, name, key))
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
        plans.sort_by_key(|(_, plan, _)| !kept_by(plan).is_empty());

        let (mut report, mut compared) = (Report::default(), Vec::new());
        for (comparison, plan, shown) in &plans {
            if report.stopped || self.services.cancel().is_cancelled() && !deadline::has_passed() {
                break;
            }
            if label(comparison) != announced {
                announced = label(comparison);
                listener(Progress::Comparing(&announced));
            }
            listener(Progress::StillRunning(&kept_by(plan)));
            self.describe(database, *comparison, plan, &mut report);
            let first = report.entries.len();
            Verdicts::new(self, database, *comparison, plan, shown)
                .gather(&mut report, listener)?;
            let callers = self.in_other_shards(database, *comparison, plan, &report, first)?;
            report.settle(first, &callers);
            compared.push((*comparison, first..report.entries.len()));
        }
        report.unpaired.extend(self.gaps());
        if report.stopped || !self.services.cancel().is_cancelled() {
            crate::export::kept::keep(database, &compared, &report.entries);
        }
        report.seconds = start.elapsed().as_secs_f64();
        Ok(report)
    }

    /// Reports all that is known before any verdict is.
    fn describe(
        &self,
        database: &Database,
        comparison: Comparison,
        plan: &Plan,
        report: &mut Report,
    ) {
        report.describe_build(comparison.profile(database), comparison.toolchain(database));
        let warnings = plan.warnings.iter();
        warnings.for_each(|warning| self.services.terminal.warn(warning));
        if plan.tasks.is_empty() && database.comparisons().len() > 1 {
            let warning = format!(
                "there is nothing to compare in {}",
                label(database, comparison)
            );
            self.services.terminal.warn(&warning);
        }
        report.is_partial |= plan
            .tasks
            .keys()
            .any(|task| self.is_asked_for(&task.name) && !self.selects(&task.name));
        let roots = roots(database, comparison);
        for (unpaired, position) in &plan.unpaired {
            if self.selects(&unpaired.name) {
                report.unpaired.push(UnpairedEntry {
                    unpaired: unpaired.clone(),
                    location: Location::new(&roots[unpaired.side as usize], position),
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
            location: Location {
                file: gap.manifest.clone(),
                line: 1,
                column: 1,
            },
        })
    }

    /// The verdicts of the callers that may answer for this shard's private functions.
    fn in_other_shards(
        &self,
        database: &Database,
        comparison: Comparison,
        plan: &Arc<Plan>,
        report: &Report,
        first: usize,
    ) -> Fallible<Vec<Entry>> {
        let (mut only, mut others) = (
            report.missing_callers(first, self.options.require),
            Report::default(),
        );
        only.retain(|name| self.is_asked_for(name) && !self.selects(name));
        if !only.is_empty() {
            let options = &CheckOptions {
                only,
                shard: None,
                strict: false,
                ..self.options.clone()
            };
            let run = Run { options, ..*self };
            Verdicts::new(&run, database, comparison, plan, &Shown::new())
                .gather(&mut others, &mut |_| ())?;
        }
        Ok(others.entries)
    }

    fn entry(
        &self,
        name: &TaskName,
        outcome: Arc<Outcome>,
        planned: &Planned,
        roots: &[PathBuf; 2],
    ) -> Entry {
        Entry::new(
            name,
            outcome,
            self.services.was_cached(name, planned.key),
            planned,
            roots.each_ref().map(PathBuf::as_path),
            &self.request.accepted,
        )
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

fn parse(database: &Database, comparison: Comparison) -> Fallible<()> {
    on_both_sides(database, |database, side| {
        _ = veq_queries::source::source(database, comparison, side)
    })
}

fn whole_plan(database: &Database, comparison: Comparison) -> Fallible<Arc<Plan>> {
    on_both_sides(database, |database, side| {
        _ = veq_queries::side_code(database, comparison, side)
    })?;
    veq_queries::plan::plan(database, comparison).clone()
}

/// Asks a query of the two sides at once.
fn on_both_sides(database: &Database, query: impl Fn(&Database, Side) + Sync) -> Fallible<()> {
    let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_SIZE);
    let pool = pool.num_threads(2).build().map_err(no_thread)?;
    let [old, new] = Side::BOTH.map(|side| {
        let (database, query) = (database.clone(), &query);
        move || query(&database, side)
    });
    pool.join(old, new);
    Ok(())
}

fn is_planned(plan: &Plan, name: &TaskName, key: Key) -> bool {
    let planned = plan.tasks.get(name);
    planned.is_some_and(|planned| planned.key == key)
}

fn no_thread(error: impl std::fmt::Display) -> Failure {
    Failure::Message(format!("cannot start a thread: {error}"))
}
