//! Proves every sequence of calls on a type, from a set of states that each call keeps.

use super::relation::{CellRanges, Conjecture, relate};
use super::{Context, ProvedPair, States};
use crate::precondition::translated;
use crate::trace::ClauseId;
use crate::{Bounds, Proof};
use veq_core::Harness;

impl Context<'_> {
    /// Each method takes a state that the constructor builds to another. `methods` has one for each
    /// call, in order.
    pub fn sequences_by_lemmas(&self, harness: &Harness, methods: &[ProvedPair]) -> Option<Proof> {
        let states = methods.first()?.states.as_ref()?;
        let harnesses = Vec::from_iter(methods.iter().map(|method| &*method.harness));
        if !are_methods(harness, &harnesses, states)
            || methods.iter().any(|it| it.states.as_ref() != Some(states))
        {
            return None;
        }
        let mut clauses = Vec::new();
        for (call, method) in methods.iter().enumerate() {
            clauses.extend(
                method
                    .proof()
                    .clauses()
                    .iter()
                    .map(|&(_, index)| (call, index)),
            );
        }
        if !clauses.iter().all(|&clause| is_checked(harness, clause)) {
            return None;
        }
        let names = Vec::from_iter(harnesses.iter().map(|harness| &*harness.name));
        let relation = "both sides hold what their constructors build from the same arguments";
        Some(Proof {
            clauses,
            bounds: Bounds::new(),
            may_panic: methods.iter().any(|method| method.proof().may_panic()),
            facts: vec![
                ("relation".into(), relation.into()),
                ("lemmas".into(), names.join(", ")),
            ],
        })
    }

    /// Some weaker relation holds of the constructor's states, and each method keeps it.
    pub fn sequences_by_relation(
        &self,
        harness: &Harness,
        methods: &[&Harness],
        states: &States,
        guess: &dyn Fn(CellRanges) -> Conjecture,
    ) -> Option<Proof> {
        if !are_methods(harness, methods, states) {
            return None;
        }
        let mut clauses = translated(harness, false);
        clauses.retain(|&clause| is_checked(harness, clause));
        let methods = methods.iter().enumerate().map(|(call, &method)| {
            let own = clauses.iter().filter(|clause| clause.0 == call);
            (method, own.map(|&(_, index)| (0, index)).collect())
        });
        let relation = relate(self, &Vec::from_iter(methods), &states.0, guess).ok()?;
        Some(Proof {
            clauses,
            bounds: Bounds::new(),
            may_panic: true,
            facts: vec![("relation".into(), relation)],
        })
    }
}

/// Whether each of a harness's calls has its own harness, in order, and all are on these states.
fn are_methods(harness: &Harness, methods: &[&Harness], states: &States) -> bool {
    let entries = harness.calls.iter().map(|call| &call.entry);
    entries.eq(methods.iter().map(|method| &method.calls[0].entry))
        && states.are_of(harness)
        && methods.iter().all(|method| states.are_of(method))
}

/// A clause that an earlier call promises is not always checked, so a proof cannot count on it.
fn is_checked(harness: &Harness, (call, index): ClauseId) -> bool {
    let clause = harness.calls[call].clauses.get(index);
    clause.is_some_and(|clause| clause.promised_by.is_empty())
}
