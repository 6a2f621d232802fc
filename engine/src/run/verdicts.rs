//! Asks for one comparison's outcomes, and queues the jobs that they wait for.

use super::recorder::Recorder;
use super::scope::Part;
use super::{Listener, Progress, Run};
use crate::acceptance::Standing;
use crate::database::Database;
use crate::jobs::Rank;
use crate::report::{Entry, Report, Root, Status};
use std::collections::{HashMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;
use veq_core::{Cancel, Key, deadline};
use veq_db::{Comparison, Fallible, Host, Job, TaskName};
use veq_harness::plan::{Plan, Planned};
use veq_items::words::any_glob_matches;
use veq_verdicts::outcome::Outcome;

/// How many tasks are asked before the jobs of those start, while the rest are asked.
const BATCH: usize = 256;

pub struct Verdicts<'a> {
    run: &'a Run<'a>,
    database: &'a Database,
    comparison: Comparison,
    plan: &'a Plan,
    part: &'a Part,
    /// For a recheck, what the earlier builds have found.
    earlier: Option<&'a Earlier<'a>>,
    /// The functions of one side alone that run only where they are called by name.
    helpers: HashSet<&'a str>,
    label: String,
    roots: [Root; 2],
    cancel: Cancel,
    history: Recorder<'a>,
    /// The tasks that wait for each job.
    waiting: HashMap<Key, Vec<Open<'a>>>,
    /// The causes that have no verdict of their own, and for which a caller has been shown to differ.
    shown_causes: HashSet<Vec<String>>,
}

/// What a recheck starts from.
pub struct Earlier<'a> {
    pub label: &'a str,
    pub entries: HashMap<&'a TaskName, &'a Entry>,
    /// What is accepted in an earlier build, and so in this one.
    pub accepted: HashMap<&'a TaskName, Standing>,
    pub is_wanted: &'a dyn Fn(&TaskName, &Planned) -> bool,
}

/// A task with no verdict yet.
struct Open<'a> {
    name: &'a TaskName,
    planned: &'a Planned,
    order: usize,
    /// Known once it has needed a job.
    rank: Option<Rank>,
}

enum Answer {
    Outcome(Arc<Outcome>),
    Needs(Job),
    Cancelled,
}

impl<'a> Verdicts<'a> {
    pub fn new(
        run: &'a Run<'a>,
        database: &'a Database,
        part: &'a Part,
        earlier: Option<&'a Earlier<'a>>,
    ) -> Self {
        let (comparison, plan) = (part.comparison, &part.plan);
        let label = match earlier {
            Some(earlier) => earlier.label.into(),
            None => super::label(database, comparison),
        };
        let lone = plan.unpaired.iter().map(|(unpaired, _)| unpaired);
        let lone =
            lone.filter(|it| !it.is_gap && !any_glob_matches(&run.request.rules.skip, &it.name));
        let helpers = lone
            .map(|it| it.name.as_str())
            .filter(|name| !name.ends_with("::drop"));
        Verdicts {
            helpers: helpers.collect(),
            run,
            database,
            comparison,
            plan,
            part,
            earlier,
            roots: Root::both(comparison.subjects(database)),
            cancel: run.services.cancel(),
            history: Recorder::new(database, part, &label, run.options),
            label,
            waiting: HashMap::new(),
            shown_causes: HashSet::new(),
        }
    }

    /// Returns when every task has its verdict, or the run is cancelled.
    pub fn gather(mut self, report: &mut Report, listener: Listener) -> Fallible<()> {
        let first = report.entries.len();
        let services = self.run.services;
        let selected = self.plan.all().filter(|(name, planned)| {
            self.run.selects(&name.name)
                && !self.part.repeats(name, planned)
                && self.earlier.is_none_or(|it| (it.is_wanted)(name, planned))
        });
        let mut selected: Vec<_> = selected.collect();
        selected.sort_by_key(|(name, planned)| (name.sequences, planned.order));
        services.terminal.expect(selected.len());
        let open = selected
            .iter()
            .enumerate()
            .map(|(order, &(name, planned))| Open {
                name,
                planned,
                order,
                rank: None,
            });
        let (edited, rest): (Vec<_>, Vec<_>) =
            open.partition(|open| self.history.is_edited(open.name));
        for tasks in [edited, rest] {
            let mut tasks = tasks.into_iter().peekable();
            while tasks.peek().is_some() {
                self.advance(tasks.by_ref().take(BATCH).collect(), report, listener)?;
            }
        }
        while !self.waiting.is_empty() && !self.cancel.is_cancelled() {
            let mut ready = Vec::new();
            for (key, time) in services.jobs.wait(&self.cancel) {
                for mut open in self.waiting.remove(&key).unwrap_or_default() {
                    open.rank.iter_mut().for_each(|rank| rank.spent += time);
                    ready.push(open);
                }
            }
            self.advance(ready, report, listener)?;
        }
        self.history.finish();
        if deadline::has_passed() && !report.stopped {
            self.cut_off(&selected, report, first, listener);
        }
        Ok(())
    }

    /// Reports as unknown the tasks that have no entry from `first` on. They leave no history.
    fn cut_off(
        &mut self,
        tasks: &[(&TaskName, &Planned)],
        report: &mut Report,
        first: usize,
        listener: Listener,
    ) {
        let decided = report.entries[first..]
            .iter()
            .map(|entry| entry.name.clone());
        let decided: HashSet<TaskName> = decided.collect();
        for (name, planned) in tasks.iter().filter(|(name, _)| !decided.contains(name)) {
            let mut entry = self.entry(
                name,
                planned,
                Arc::new(Outcome::unknown(crate::deadline::PASSED)),
            );
            entry.cached = false;
            listener(self.progress(&entry));
            report.entries.push(entry);
        }
    }

    /// Reports those of the tasks that now have a verdict, and starts the others' next jobs.
    fn advance(
        &mut self,
        tasks: Vec<Open<'a>>,
        report: &mut Report,
        listener: Listener,
    ) -> Fallible<()> {
        let (services, options) = (self.run.services, self.run.options);
        let mut decided = Vec::new();
        for mut open in tasks {
            match ask(self.database, self.comparison, open.name, &self.cancel)? {
                Answer::Outcome(outcome) => {
                    decided.push(self.entry(open.name, open.planned, outcome))
                }
                Answer::Needs(job) => {
                    let rank = *open.rank.get_or_insert_with(|| Rank {
                        urgency: self.history.urgency(open.name),
                        spent: Duration::ZERO,
                        order: open.order,
                    });
                    let waiting = self.waiting.entry(job.key).or_default();
                    if waiting.is_empty() {
                        services.jobs.submit(job, rank);
                    }
                    waiting.push(open);
                }
                Answer::Cancelled => return Ok(()),
            }
        }
        services.jobs.start()?;
        if decided.iter().any(|entry| !entry.cached) {
            services.store.flush();
        }
        for entry in &decided {
            listener(self.progress(entry));
            report.stopped |= options.strict
                && entry.status(options.require) == Status::Refuted
                && entry.callers.is_empty()
                && entry.causes.accepted.is_none();
        }
        for entry in &decided {
            if self.is_news(entry) {
                self.history.record(entry);
            }
        }
        report.entries.extend(decided);
        if report.stopped {
            self.cancel.cancel();
        }
        Ok(())
    }

    /// Whether it is a task's first verdict, or takes the place of the one before.
    fn is_news(&self, entry: &Entry) -> bool {
        let earlier = self.earlier.and_then(|it| it.entries.get(&entry.name));
        earlier.is_none_or(|earlier| entry.overrules(earlier))
    }

    fn progress<'b>(&'b self, entry: &'b Entry) -> Progress<'b> {
        if self.is_news(entry) {
            Progress::Verdict(&self.label, entry)
        } else {
            Progress::Confirmed
        }
    }

    fn standing(&self, name: &TaskName) -> Standing {
        if let Some(standing) = self.earlier.and_then(|it| it.accepted.get(name)) {
            return standing.clone();
        }
        let Some(planned) = self.plan.get(name) else {
            return Standing::Unmentioned;
        };
        let release = self.comparison.profile(self.database).release;
        Standing::of(&self.run.request.accepted, name, planned.code, release)
    }

    fn entry(&mut self, name: &TaskName, planned: &Planned, outcome: Arc<Outcome>) -> Entry {
        let cached = self.run.services.was_cached(name, planned.key);
        let mut entry = Entry::new(
            name,
            outcome,
            cached,
            planned,
            &self.roots,
            self.standing(name),
        );
        entry.variation = self.part.variation;
        entry.comparison = Some(self.comparison);
        entry.is_exposed = self.part.coverage.exposed.contains(&name.name);
        entry.variant = self.comparison.subjects(self.database).variant.clone();
        entry.weigh_causes(self.plan, &self.helpers, |cause| self.standing(cause));
        entry.is_folded = self.is_folded(&entry);
        entry
    }

    /// A cause is reported once: at the edited function, or else at the first caller that differs.
    fn is_folded(&mut self, entry: &Entry) -> bool {
        let causes = &entry.causes.all;
        if entry.edited || causes.is_empty() || entry.is_unchanged() {
            return false;
        }
        let is_reported = |cause: &String| {
            let name = TaskName {
                sequences: false,
                name: cause.clone(),
            };
            self.plan.tasks.contains_key(&name) && self.run.selects(cause)
        };
        if causes.iter().any(is_reported) {
            return true;
        }
        let is_named = !self.run.options.only.is_empty();
        let is_refuted = entry.outcome.verdict.is_refuted();
        !(is_named || is_refuted && self.shown_causes.insert(causes.clone()))
    }
}

/// A fault in veq costs this one verdict.
fn ask(
    database: &Database,
    comparison: Comparison,
    name: &TaskName,
    cancel: &Cancel,
) -> Fallible<Answer> {
    if cancel.is_cancelled() {
        return Ok(Answer::Cancelled);
    }
    let query = || veq_verdicts::outcome::outcome(database, comparison, name.clone());
    let unwound = match catch_unwind(AssertUnwindSafe(query)) {
        Ok(outcome) => return outcome.clone().map(Answer::Outcome),
        Err(payload) => payload.downcast::<Job>(),
    };
    Ok(match unwound {
        Ok(job) => Answer::Needs(*job),
        Err(_) if cancel.is_cancelled() => Answer::Cancelled,
        Err(_) => Answer::Outcome(Arc::new(Outcome::unknown(
            "veq itself failed while checking it; please report this",
        ))),
    })
}
