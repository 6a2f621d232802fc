//! `pbt`: property-based testing on the compiled code.

use super::bmc::solved_inputs;
use super::{Found, Stage, Turn};
use std::collections::HashSet;
use std::hash::Hash;
use veq_core::work::Budget;
use veq_core::work::native::SOLVED_INPUTS_PARTS;
use veq_db::{Comparison, Db, TaskName};

#[salsa::tracked]
pub fn pbt_verdict(db: &dyn Db, comparison: Comparison, name: TaskName, stage: Stage) -> Found {
    let turn = Turn::new(db, comparison, name, stage)?;
    let checks = turn.checks;
    turn.stored_or((&checks.pbt, checks.seed, &turn.hints), || {
        let (target, builds) = turn.target()?;
        let mut settings = turn.test_settings();
        let work = turn.work();
        Ok(Box::new(move |cancel| {
            let within = |work| Budget::new(work, cancel.clone());
            let mut evidence = veq_native::pbt(&target, &settings, &within(work));
            let is_starved = evidence.cases.is_some_and(|cases| {
                cases.compared + cases.both_panicked == 0 && cases.rejected > 0
            });
            if is_starved && !settings.burst && !evidence.verdict.is_final() {
                let more = work / SOLVED_INPUTS_PARTS;
                settings.first = solved_inputs(&target.harness, &builds, &within(more));
                if !settings.first.is_empty() {
                    evidence = veq_native::pbt(&target, &settings, &within(more));
                }
            }
            builds.vouch_for(evidence)
        }))
    })
}

impl Turn<'_> {
    pub(super) fn test_settings(&self) -> veq_native::Settings {
        let checks = self.checks;
        let entries = || self.task.entries.iter().flatten();
        veq_native::Settings {
            cases: checks.pbt.cases,
            seed: checks.seed,
            case_limit: checks.pbt.case_timeout.into(),
            numbers: distinct(
                self.hints
                    .iter()
                    .chain(entries().flat_map(|entry| &entry.numbers)),
            ),
            texts: distinct(entries().flat_map(|entry| &entry.texts)),
            first: self
                .counterexamples()
                .load(&**self.db.host())
                .unwrap_or_default(),
            burst: self.stage == Stage::Burst,
        }
    }
}

fn distinct<'a, T: Clone + Eq + Hash + 'a>(all: impl Iterator<Item = &'a T>) -> Vec<T> {
    let mut seen = HashSet::new();
    all.filter(|each| seen.insert(*each)).cloned().collect()
}
