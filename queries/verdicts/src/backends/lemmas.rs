//! Lets the prover lean on other pairs, and keeps those proofs in the store.

use super::{Finding, Found, Stage, Turn};
use std::sync::Arc;
use veq_bmc::Library;
use veq_build::rustc::Compiler;
use veq_core::work::prover::LEMMA;
use veq_core::work::{Budget, Work};
use veq_core::{Component, Evidence, Key, Side, Verdict};
use veq_db::record::{Address, Kind};
use veq_db::{Comparison, Db, Fallible, Host, TaskName};
use veq_harness::code::symbols::last_segment;
use veq_harness::code::{Span, side_build};
use veq_harness::matching::Action;
use veq_harness::task::{Task, span, tasks};

/// The label of the fact that lists the pairs that a proof leans on.
pub const LEMMAS: &str = "lemmas";

struct Store {
    host: Arc<dyn Host>,
    /// Covers the checker, the toolchain, the profile and the solver.
    scope: Key,
}

/// It is made anew whenever a side is compiled, as what it remembers holds for that code alone.
#[salsa::tracked(no_eq)]
fn library(db: &dyn Db, comparison: Comparison, built: Span) -> Fallible<Option<Arc<Library>>> {
    for side in Side::BOTH {
        side_build(db, comparison, side, built).as_ref()?;
    }
    let tasks = tasks(db, comparison).as_ref()?;
    let checks = comparison.checks(db);
    let is_built =
        |name: &TaskName| built == Span::Whole || span(db, comparison, name.clone()) == Ok(built);
    let pairs = tasks
        .by_name
        .iter()
        .filter(|(name, _)| is_built(name))
        .filter(|(name, task)| !name.sequences && Stage::Bmc.applies(task, checks));
    let mut pairs: Vec<&Task> = pairs.map(|(_, task)| &**task).collect();
    let mut restarts = Vec::new();
    for (name, steps) in &tasks.steps {
        let name = TaskName {
            sequences: true,
            name: name.clone(),
        };
        let steps = steps
            .iter()
            .filter(|(_, task)| Stage::Bmc.applies(task, checks));
        for (action, task) in steps.filter(|_| is_built(&name)) {
            match action {
                Action::Restart { .. } => restarts.extend(task.harness.clone()),
                _ => pairs.push(task),
            }
        }
    }
    let Some(work) = pairs
        .iter()
        .map(|task| Work::from(Stage::Bmc.time(task, checks)))
        .min()
    else {
        return Ok(None);
    };
    let pair = |task: &Task| {
        let reached = task
            .entries
            .iter()
            .flatten()
            .flat_map(|entry| &entry.reached);
        Some((
            task.harness.clone().ok()?,
            reached.map(|(name, _)| last_segment(name).into()).collect(),
        ))
    };
    let host = db.host().clone();
    let scope = Key::of(
        "lemmas",
        &(
            host.installation().checker,
            Compiler::new(db, comparison).key(),
            &checks.bmc.solver,
        ),
    );
    let store = Box::new(Store { host, scope });
    Ok(Some(Arc::new(Library::new(
        pairs.into_iter().filter_map(pair),
        restarts,
        store,
        work * LEMMA,
    ))))
}

/// Spares a pair its tests and its proof, if an edit has left its callees equivalent.
#[salsa::tracked]
pub fn standing_verdict(db: &dyn Db, comparison: Comparison, name: TaskName) -> Found {
    let turn = Turn::new(db, comparison, name, Stage::Standing)?;
    if turn.leaning().load::<()>(&**db.host()).is_none() {
        return Ok(None);
    }
    turn.stored_or((), || {
        let (target, builds) = turn.target()?;
        let settings = super::bmc::settings(turn.checks);
        let library = turn.library()?;
        Ok(Box::new(move |cancel| {
            let ([old, new], budget) =
                (builds.programs(cancel)?, Budget::unlimited(cancel.clone()));
            let checked = library.and_then(|library| {
                veq_bmc::standing(&target.harness, [&old, &new], &settings, &library, &budget)
            });
            let (evidence, proof) = match checked {
                Some(checked) => (checked.evidence, checked.proof),
                None => (
                    Evidence::new(Component::Bmc, Verdict::unknown("no proof stands")),
                    None,
                ),
            };
            Ok(Finding {
                evidence,
                proof,
                is_repeatable: settings.is_repeatable(),
            })
        }))
    })
}

impl Turn<'_> {
    /// There is none if the user wants to see whole queries, or proofs that assume nothing.
    pub(super) fn library(&self) -> Fallible<Option<Arc<Library>>> {
        let is_wanted = self.task.claim.is_none()
            && self.checks.bmc.dump.is_none()
            && !self.checks.without_preconditions.contains(&Component::Bmc);
        match is_wanted {
            true => library(self.db, self.comparison, self.span()?).clone(),
            false => Ok(None),
        }
    }

    /// Has a record if a task of this name has been proved from lemmas.
    pub(super) fn leaning(&self) -> Address {
        Kind::Build.at(Key::of("leaning", &self.name))
    }
}

impl Store {
    fn address(&self, key: [u8; 32]) -> Address {
        Kind::Build.at(Key::of("lemma", &(self.scope, key)))
    }
}

impl veq_bmc::Store for Store {
    fn load(&self, key: [u8; 32]) -> Option<Vec<u8>> {
        self.address(key).load(&*self.host)
    }

    fn save(&self, key: [u8; 32], record: Vec<u8>) {
        self.address(key).save(&*self.host, &record);
    }
}
