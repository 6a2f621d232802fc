//! Shows the verdicts nearest to an edit while the rest of a large crate compiles.

use super::jobs::{Rank, Urgency};
use super::verdicts::{Answer, ask};
use super::{Listener, Progress, Run, STACK_SIZE, no_thread, parse, whole_plan};
use crate::database::Database;
use crate::report::Format;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;
use veq_core::{Cancel, Side, Verdict};
use veq_queries::{Comparison, Fallible, Host, Key, Plan, TaskName};

/// The verdicts that are on the screen already, by task and key, and whether each was cached.
pub type Shown = HashMap<(TaskName, Key), bool>;

impl Run<'_> {
    /// A comparison's plan. Only text is printed as it arrives, so no other format gains by haste.
    pub(super) fn plan(
        &self,
        database: &Database,
        comparison: Comparison,
        listener: Listener,
    ) -> Fallible<(Arc<Plan>, Shown)> {
        let (options, mut shown) = (self.options, Shown::new());
        if let Some(plan) = veq_queries::plan::stored_plan(database, comparison) {
            return Ok((plan.clone(), shown));
        }
        parse(database, comparison)?;
        let is_hasty = options.format == Format::Text && !options.no_cache && !options.cached_only;
        let focus = is_hasty.then(|| {
            veq_queries::focus::focus(database, comparison)
                .as_ref()
                .ok()
        });
        let focus = focus.flatten().and_then(Option::as_ref);
        let Some((focus, narrowed)) = focus.zip(database.narrowed(comparison)) else {
            return Ok((whole_plan(database, comparison)?, shown));
        };

        if focus.pairs.is_empty() {
            let plan = whole_plan(database, comparison)?;
            _ = veq_queries::side_code(database, narrowed, Side::New);
            return Ok((plan, shown));
        }
        let is_wanted = focus.pairs.iter().any(|name| self.selects(name));
        // The whole plan explains any failure.
        let early = is_wanted.then(|| veq_queries::plan::plan(database, narrowed).as_ref().ok());
        let Some(early) = early.flatten() else {
            return Ok((whole_plan(database, comparison)?, shown));
        };
        let (is_planned, clone) = (&Cancel::default(), database.clone());
        let plan = std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(STACK_SIZE);
            let work = move || {
                let _ends = OnDrop(is_planned);
                whole_plan(&clone, comparison)
            };
            let thread = thread.spawn_scoped(scope, work).map_err(no_thread)?;
            shown = self.show_early(database, narrowed, early, is_planned, listener)?;
            let plan = thread.join();
            plan.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        self.services.jobs.clear_queue();
        Ok((plan?, shown))
    }

    /// Returns once the whole comparison is planned. That takes over the jobs that are running.
    fn show_early(
        &self,
        database: &Database,
        narrowed: Comparison,
        plan: &Plan,
        is_planned: &Cancel,
        listener: Listener,
    ) -> Fallible<Shown> {
        let (services, mut shown) = (self.services, Shown::new());
        let subjects = narrowed.widened(database);
        let (label, roots) = (
            super::label(database, subjects),
            super::roots(database, subjects),
        );
        let mut open: Vec<_> = plan
            .tasks
            .iter()
            .filter(|(name, _)| self.selects(&name.name))
            .collect();
        while !open.is_empty() && !is_planned.is_cancelled() {
            for (name, planned) in std::mem::take(&mut open) {
                match ask(database, narrowed, name, &services.cancel())? {
                    Answer::Outcome(outcome)
                        if matches!(outcome.verdict, Verdict::Unknown { .. }) => {}
                    Answer::Outcome(outcome) => {
                        let entry = self.entry(name, outcome, planned, &roots);
                        services.store.flush();
                        listener(Progress::Verdict(&label, &entry));
                        shown.insert((name.clone(), planned.key), entry.cached);
                    }
                    Answer::Needs(job) => {
                        let rank = Rank {
                            urgency: Urgency::Edited,
                            spent: Duration::ZERO,
                            order: planned.order,
                        };
                        services.jobs.submit(job, rank);
                        open.push((name, planned));
                    }
                    Answer::Cancelled => return Ok(shown),
                }
            }
            services.jobs.start()?;
            if !open.is_empty() {
                services.jobs.wait(is_planned);
            }
        }
        Ok(shown)
    }
}

/// Cancels when it is dropped, as a cancelled query ends by unwinding.
struct OnDrop<'a>(&'a Cancel);

impl Drop for OnDrop<'_> {
    fn drop(&mut self) {
        self.0.cancel();
    }
}
