//! Proves what unrolling cannot, by induction over the iterations of loops.
//!
//! The machine leaves a summary of each loop, whose variables are functions of the iteration's
//! number. A real run gives those functions a meaning, and each fact that is used here is true in
//! it. So a guess, or a choice of which facts to use, can only cost a proof.
//!
//! | Module | Job |
//! |---|---|
//! | `loops` | What a summary says of any one iteration |
//! | `survey`, `scalars`, `ranges`, `coupling` | Guess invariants |
//! | `houdini` | Keeps the guesses that are inductive |
//! | `termination` | Shows that loops end |
//! | `query`, `solve` | Choose the facts for a question, and answer it |
//! | `invariants`, `describe` | The result, for provers and for people |

mod coupling;
mod describe;
mod houdini;
mod invariants;
mod loops;
mod query;
mod ranges;
mod scalars;
mod solve;
mod survey;
mod termination;

pub use invariants::Invariants;

use crate::goals::goals;
use crate::input::{Extent, Input};
use crate::machine::End;
use crate::prover::Prover;
use crate::trace::{Plan, Trace};
use veq_core::work::Budget;
use veq_core::work::prover::{INDUCTION, LOOP_SUMMARIES};
use veq_core::{Side, Verdict};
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

impl Prover<'_> {
    /// A verdict with no bound but, at worst, that of a 64-bit count, if induction gives one.
    pub fn induct(&mut self, budget: &Budget) -> Option<Verdict> {
        let budget = budget.part(INDUCTION);
        let findings = self.prove_by_induction(&budget);
        self.renew_machine();
        let (facts, all_end) = findings?;
        (self.facts).retain(|(label, _)| !["beyond the bounds", "note"].contains(&label.as_str()));
        self.facts.extend(facts);
        Some(match all_end {
            true => Verdict::Proved,
            false => Verdict::Bounded {
                bounds: [("iterations".into(), u64::MAX)].into(),
            },
        })
    }

    /// An empty list has no object, which would make a choice of every pointer into a list. So each
    /// set of empty lists is a case of its own.
    fn prove_by_induction(&mut self, budget: &Budget) -> Option<Findings> {
        let (facts, mut all_end) = self.prove_case(0, budget)?;
        for empty in 1..1 << self.machine.input.lists.len().min(MAX_SPLIT_LISTS) {
            all_end &= self.prove_case(empty, budget)?.1;
        }
        Some((facts, all_end))
    }

    /// `empty` has a bit for each of the first lists.
    fn prove_case(&mut self, empty: usize, budget: &Budget) -> Option<Findings> {
        let (traces, assumed) = self.summarise_sides(empty, budget)?;

        let (machine, has_claim) = (&mut self.machine, self.harness.claim.is_some());
        let goals = goals(machine, &traces);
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
                let invariants = Invariants::infer_with(machine, &assumed, tests_elements, budget)?;
                for (_, conditions) in &goals {
                    (invariants.check(machine, conditions, budget) == Answer::Unsat)
                        .then_some(())?;
                }
                Some((invariants.facts().collect(), invariants.all_end))
            })
    }

    /// Runs both sides on inputs of any length. Gives their traces, and what holds of the input.
    fn summarise_sides(
        &mut self,
        empty: usize,
        budget: &Budget,
    ) -> Option<([Trace; 2], Vec<Term>)> {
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
        let mut new = run(Side::New, &assumed, &self.assumed)?;
        assumed.extend(new.admissions.iter().map(|admission| admission.possibly));
        let is_cut =
            |trace: &Trace| (trace.events.iter()).any(|event| matches!(event.end, End::Cut(_)));
        let old = match &harness.claim {
            Some(claim) => self.reference(claim, &mut new),
            None => run(Side::Old, &assumed, &[])?,
        };
        (!is_cut(&old) && !is_cut(&new)).then_some(([old, new], assumed))
    }
}
