//! Proves what unrolling cannot, by induction over the iterations of loops.
//!
//! The machine leaves a summary of each loop, whose variables are functions of the iteration's
//! number. A real run gives those functions a meaning, and each fact that is used here is true in
//! it. So a guess, or a choice of which facts to use, can only cost a proof.
//!
//! | Module | Job |
//! |---|---|
//! | `loops` | What a summary says of any one iteration |
//! | `guesses`, `alignment` | What a search offers |
//! | `houdini` | Keeps the guesses that are inductive |
//! | `termination` | Shows that loops end |
//! | `query`, `solve` | Choose the facts for a question, and answer it |
//! | `invariants`, `describe` | The result, for provers and for people |

mod alignment;
mod describe;
mod guesses;
mod houdini;
mod invariants;
mod loops;
mod query;
mod solve;
mod termination;

pub use alignment::{Alignment, MAX_SPAN, Pace};
pub use guesses::{Coupling, Guesser, Guesses, LoopGuesses, Summarised};
pub(crate) use invariants::Invariants;
pub use loops::{Line, Loops, Point, Read, Role};

use super::bounded::Comparison;
use crate::agreement::Runs;
use crate::input::{Extent, Input};
use crate::machine::End;
use crate::trace::{Plan, Trace};
use crate::{Bounds, Proof};
use veq_core::Side;
use veq_core::work::Budget;
use veq_core::work::prover::{INDUCTION, LOOP_SUMMARIES};
use veq_solvers::Answer;
use veq_terms::Term;

/// Enough for any loop over lists, and too few for an offset to overflow.
const NARROW_COUNT: u32 = 58;
/// The deepest recursion, and the longest run of a loop that cannot be summarised.
const ITERATIONS: u64 = 70;
/// The most operations and terms in the two runs.
const STEPS: u64 = 3_000_000;
const TERMS: usize = 50_000;
const MAX_SPLIT_LISTS: usize = 3;

/// What a proof found, and whether it shows that every loop ends.
type Findings = (Vec<(String, String)>, bool);

impl<'a> Comparison<'a> {
    /// A proof with no bound but, at worst, that of a 64-bit count.
    pub fn induct(&mut self, guesser: &dyn Guesser, budget: &Budget) -> Option<Proof> {
        // Only the bounded rule shows that a Kani harness has the run that it needs.
        if self.harness.sequences || self.harness.draws() && !self.seen.returns {
            return None;
        }
        let findings = self.prove_by_induction(guesser, &budget.part(INDUCTION));
        self.renew_machine();
        let (facts, all_end) = findings?;
        let mut bounds = Bounds::new();
        if !all_end {
            bounds.insert("iterations".into(), u64::MAX);
        }
        Some(Proof {
            clauses: self.clauses.clone(),
            bounds,
            may_panic: true,
            facts: [self.seen.covers.clone(), facts].concat(),
        })
    }

    /// An empty list has no object, which would make a choice of every pointer into a list. So each
    /// set of empty lists is a case of its own.
    fn prove_by_induction(&mut self, guesser: &dyn Guesser, budget: &Budget) -> Option<Findings> {
        let (facts, mut all_end) = self.prove_case(0, guesser, budget)?;
        for empty in 1..1 << self.machine.input.lists.len().min(MAX_SPLIT_LISTS) {
            all_end &= self.prove_case(empty, guesser, budget)?.1;
        }
        Some((facts, all_end))
    }

    /// `empty` has a bit for each of the first lists.
    fn prove_case(
        &mut self,
        empty: usize,
        guesser: &dyn Guesser,
        budget: &Budget,
    ) -> Option<Findings> {
        let (runs, assumed) = self.summarise_sides(empty, budget)?;

        let (machine, has_claim) = (&mut self.machine, self.harness.claim.is_some());
        let goals = runs.faults(machine);
        let has_quantifier = has_claim
            || machine
                .summaries
                .loops
                .iter()
                .any(|summary| summary.is_clause);
        let has_arrays = !machine.summaries.loops.is_empty() && !machine.input.lists.is_empty();
        // Two sides seldom need the many guesses that a specification does.
        let attempts = [
            (false, !has_quantifier),
            (true, has_quantifier || has_arrays),
        ];
        attempts
            .into_iter()
            .filter(|&(_, is_useful)| is_useful)
            .find_map(|(tests_elements, _)| {
                let invariants =
                    Invariants::infer(machine, &assumed, guesser, tests_elements, budget)?;
                for (_, conditions) in &goals {
                    (invariants.check(machine, conditions, budget) == Answer::Unsat)
                        .then_some(())?;
                }
                Some((invariants.facts().collect(), invariants.all_end))
            })
    }

    /// Runs both sides on inputs of any length. Gives their runs, and what holds of the input.
    fn summarise_sides(&mut self, empty: usize, budget: &Budget) -> Option<(Runs<'a>, Vec<Term>)> {
        self.renew_machine();
        let (harness, machine) = (self.harness, &mut self.machine);
        let extent = Extent {
            calls: &[0],
            has_receiver: true,
            lengths: None,
            depth: 1,
            widths: &self.widths,
        };
        machine.input = Input::symbolic(harness, &extent, &mut machine.terms)
            .filter(|input| harness.calls.len() == 1 && input.is_covered_by_arrays())?;
        for list in 0..machine.input.lists.len().min(MAX_SPLIT_LISTS) {
            (machine.input).settle_emptiness(&mut machine.terms, list, empty >> list & 1 == 1);
        }
        let has_lists = !machine.input.lists.is_empty();
        (machine.summaries).enable_with(if has_lists { NARROW_COUNT } else { 64 });
        machine.uses_arrays = true;
        let limits = &mut machine.limits;
        (limits.iterations, limits.must_finish) = (ITERATIONS, true);
        (limits.steps, limits.terms) = (STEPS, machine.terms.len() + TERMS);
        limits.budget = budget.part(LOOP_SUMMARIES);
        let mut assumed = machine.input.valid.clone();
        let mut run = |side, assumed: &[Term], clauses| {
            let plan = Plan {
                side,
                assumed,
                clauses,
                finishes: true,
            };
            Trace::of(machine, harness, &plan).ok()
        };
        let new = run(Side::New, &assumed, &self.clauses)?;
        assumed.extend(new.admissions.iter().map(|admission| admission.possibly));
        let runs = match &harness.claim {
            Some(claim) => Runs::Claim(new, claim),
            None => Runs::Pair([run(Side::Old, &assumed, &[])?, new]),
        };
        let mut events = runs.traces().iter().flat_map(|trace| &trace.events);
        if events.any(|event| matches!(event.end, End::Cut(_))) {
            return None;
        }
        Some((runs, assumed))
    }
}
