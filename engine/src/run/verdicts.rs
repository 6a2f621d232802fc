//! Asks for one comparison's outcomes, and queues the jobs that they wait for.

use super::early::Shown;
use super::jobs::Rank;
use super::recorder::Recorder;
use super::{Listener, Progress, Run};
use crate::database::Database;
use crate::report::{Entry, Report, Status};
use std::collections::{HashMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use veq_core::{Cancel, deadline};
use veq_queries::{Comparison, Fallible, Host, Job, Key, Outcome, Plan, TaskName};

/// How many tasks are asked before the jobs of those start, while the rest are asked.
const BATCH: usize = 256;

pub struct Verdicts<'a> {
    run: &'a Run<'a>,
    database: &'a Database,
    comparison: Comparison,
    plan: &'a Plan,
    shown: &'a Shown,
    label: String,
    roots: [PathBuf; 2],
    cancel: Cancel,
    history: Recorder<'a>,
    /// The tasks that wait for each job.
    waiting: HashMap<Key, Vec<Open<'a>>>,
}

/// A task with no verdict yet.
struct Open<'a> {
    name: &'a TaskName,
    order: usize,
    /// Known once it has needed a job.
    rank: Option<Rank>,
}

pub enum Answer {
    Outcome(Arc<Outcome>),
    Needs(Job),
    Cancelled,
}

impl<'a> Verdicts<'a> {
    pub fn new(
        run: &'a Run<'a>,
        database: &'a Database,
        comparison: Comparison,
        plan: &'a Arc<Plan>,
        shown: &'a Shown,
    ) -> Self {
        Verdicts {
            run,
            database,
            comparison,
            plan,
            shown,
            label: super::label(database, comparison),
            roots: super::roots(database, comparison),
            cancel: run.services.cancel(),
            history: Recorder::new(database, comparison, plan, run.options),
            waiting: HashMap::new(),
        }
    }

    /// Returns when every task has its verdict, or the run is cancelled.
    pub fn gather(mut self, report: &mut Report, listener: Listener) -> Fallible<()> {
        let (services, tasks) = (self.run.services, &self.plan.tasks);
        let selected = tasks.keys().filter(|name| self.run.selects(&name.name));
        let mut names: Vec<&TaskName> = selected.collect();
        names.sort_by_key(|name| (name.sequences, tasks[name].order));
        let unshown = names.iter().filter(|name| self.shown(name).is_none());
        services.terminal.expect(unshown.count());
        let first = report.entries.len();
        let open = names.iter().enumerate().map(|(order, &name)| Open {
            name,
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
            self.cut_off(&names, report, first, listener);
        }
        Ok(())
    }

    /// Reports as unknown the tasks that have no entry from `first` on. They leave no history.
    fn cut_off(&self, names: &[&TaskName], report: &mut Report, first: usize, listener: Listener) {
        let decided = report.entries[first..]
            .iter()
            .map(|entry| entry.name.clone());
        let decided: HashSet<TaskName> = decided.collect();
        for name in names.iter().filter(|name| !decided.contains(name)) {
            let mut entry = self.entry(name, Arc::new(Outcome::unknown(crate::deadline::PASSED)));
            entry.cached = false;
            listener(Progress::Verdict(&self.label, &entry));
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
                Answer::Outcome(outcome) => decided.push((open.name, outcome)),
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
        let entry = |(name, outcome)| self.entry(name, outcome);
        let decided: Vec<Entry> = decided.into_iter().map(entry).collect();
        if decided.iter().any(|entry| !entry.cached) {
            services.store.flush();
        }
        for entry in &decided {
            if self.shown(&entry.name).is_none() {
                listener(Progress::Verdict(&self.label, entry));
            }
            report.stopped |= options.strict
                && entry.status(options.require) == Status::Refuted
                && entry.callers.is_empty();
        }
        decided.iter().for_each(|entry| self.history.record(entry));
        report.entries.extend(decided);
        if report.stopped {
            self.cancel.cancel();
        }
        Ok(())
    }

    fn entry(&self, name: &TaskName, outcome: Arc<Outcome>) -> Entry {
        let mut entry = self
            .run
            .entry(name, outcome, &self.plan.tasks[name], &self.roots);
        entry.cached &= self.shown(name).unwrap_or(true);
        entry
    }

    /// Whether a verdict was cached, if it has been shown already.
    fn shown(&self, name: &TaskName) -> Option<bool> {
        let key = self.plan.tasks[name].key;
        self.shown.get(&(name.clone(), key)).copied()
    }
}

/// A fault in veq costs this one verdict.
pub fn ask(
    database: &Database,
    comparison: Comparison,
    name: &TaskName,
    cancel: &Cancel,
) -> Fallible<Answer> {
    if cancel.is_cancelled() {
        return Ok(Answer::Cancelled);
    }
    let query = || veq_queries::outcome::outcome(database, comparison, name.clone());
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
