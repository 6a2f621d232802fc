//! Schedules one run's queries on rayon, and reports verdicts as they arrive.

use crate::cli::CheckOptions;
use crate::config::Request;
use crate::database::Database;
use crate::host::Services;
use crate::report::{Entry, Location, Report, Status, UnpairedEntry, text};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::{Arc, mpsc};
use std::time::Instant;
use veq_core::Side;
use veq_queries::settings::any_glob_matches;
use veq_queries::{Comparison, Failure, Fallible, Host, Outcome, Plan, TaskName};

/// The prover and syn both recurse on the user's code.
const STACK_SIZE: usize = 256 << 20;

pub struct Run<'a> {
    options: &'a CheckOptions,
    request: &'a Request,
    services: &'a Services,
    pool: rayon::ThreadPool,
}

impl<'a> Run<'a> {
    pub fn new(
        options: &'a CheckOptions,
        request: &'a Request,
        services: &'a Services,
    ) -> Fallible<Self> {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(options.jobs.map_or(0, usize::from))
            .stack_size(STACK_SIZE)
            .build();
        Ok(Run {
            options,
            request,
            services,
            pool: pool.map_err(|error| Failure::Message(error.to_string()))?,
        })
    }

    pub fn all(&self, database: &Database, comparisons: &[Comparison]) -> Fallible<Report> {
        let start = Instant::now();
        let mut report = Report::default();
        for &comparison in comparisons {
            if !report.stopped {
                self.one(database, comparison, &mut report)?;
            }
        }
        report.seconds = start.elapsed().as_secs_f64();
        Ok(report)
    }

    fn one(
        &self,
        database: &Database,
        comparison: Comparison,
        report: &mut Report,
    ) -> Fallible<()> {
        let sides = &comparison.subjects(database).sides;
        let terminal = &self.services.terminal;
        terminal.status("Checking", &comparison.subjects(database).to_string());
        report.describe_build(comparison.profile(database), comparison.toolchain(database));

        let plan = self.plan(database, comparison)?;
        plan.warnings
            .iter()
            .for_each(|warning| terminal.warn(warning));
        let unpaired = plan
            .unpaired
            .iter()
            .filter(|(unpaired, _)| self.selects(&unpaired.name));
        report
            .unpaired
            .extend(unpaired.map(|(unpaired, position)| UnpairedEntry {
                unpaired: unpaired.clone(),
                location: Location::new(&sides[unpaired.side as usize], position),
            }));

        let mut names: Vec<&TaskName> = plan
            .tasks
            .keys()
            .filter(|name| self.selects(&name.name))
            .collect();
        names.sort_by_key(|name| (name.sequences, plan.tasks[name].order));
        terminal.expect(names.len());
        let first = report.entries.len();
        let result = self.outcomes(database, comparison, &names, |name, outcome| {
            let entry = Entry::new(
                name,
                outcome,
                self.services.was_cached(name),
                &plan.tasks[name],
                sides.each_ref().map(|side| side as &Path),
                &self.request.accepted,
            );
            terminal.verdict(&text::entry(&entry, self.options));
            if self.options.strict
                && entry.status(self.options.require) == Status::Refuted
                && entry.callers.is_empty()
            {
                report.stopped = true;
                self.services.cancel().cancel();
            }
            report.entries.push(entry);
        });
        report.settle(first);
        result
    }

    /// Unless the plan is stored, both sides are parsed and compiled at once.
    fn plan(&self, database: &Database, comparison: Comparison) -> Fallible<Arc<Plan>> {
        if veq_queries::plan::stored_plan(database, comparison).is_none() {
            let on_both_sides = |query: fn(&Database, Comparison, Side)| {
                let [old, new] = Side::BOTH.map(|side| {
                    let database = database.clone();
                    move || query(&database, comparison, side)
                });
                self.pool.join(old, new);
            };
            on_both_sides(|database, comparison, side| {
                _ = veq_queries::source::source(database, comparison, side)
            });
            on_both_sides(|database, comparison, side| {
                _ = veq_queries::side_code(database, comparison, side)
            });
        }
        veq_queries::plan::plan(database, comparison).clone()
    }

    /// Calls `arrived` on this thread for each outcome, once it is durable.
    fn outcomes(
        &self,
        database: &Database,
        comparison: Comparison,
        names: &[&TaskName],
        mut arrived: impl FnMut(&TaskName, Arc<Outcome>),
    ) -> Fallible<()> {
        let (sender, receiver) = mpsc::channel();
        let cancel = &self.services.cancel();
        self.pool.in_place_scope_fifo(|scope| {
            for &name in names {
                let (database, sender) = (database.clone(), sender.clone());
                scope.spawn_fifo(move |_| {
                    if let Some(outcome) = (!cancel.is_cancelled())
                        .then(|| outcome(&database, comparison, name))
                        .flatten()
                    {
                        let _ = sender.send((name, outcome));
                    }
                });
            }
            drop(sender);
            while let Ok(first) = receiver.recv() {
                let batch: Vec<_> = std::iter::once(first).chain(receiver.try_iter()).collect();
                self.services.store.flush();
                for (name, outcome) in batch {
                    arrived(name, outcome.inspect_err(|_| cancel.cancel())?);
                }
            }
            Ok(())
        })
    }

    fn selects(&self, name: &str) -> bool {
        (self.options.only.is_empty() || any_glob_matches(&self.options.only, name))
            && self.options.shard.is_none_or(|shard| shard.holds(name))
    }
}

/// `None` if it was cancelled. A fault in veq costs this one verdict.
fn outcome(
    database: &Database,
    comparison: Comparison,
    name: &TaskName,
) -> Option<Fallible<Arc<Outcome>>> {
    match catch_unwind(AssertUnwindSafe(|| {
        veq_queries::outcome::outcome(database, comparison, name.clone()).clone()
    })) {
        Ok(outcome) => Some(outcome),
        Err(payload)
            if payload.is::<salsa::Cancelled>()
                && veq_queries::Db::host(database).cancel().is_cancelled() =>
        {
            None
        }
        Err(_) => Some(Ok(Arc::new(Outcome::unknown(
            "veq itself failed while checking it; please report this",
        )))),
    }
}
