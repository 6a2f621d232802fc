//! What follows from a precondition alone: narrower integers, and that no input meets it.

use crate::input::{Extent, Input, Widths};
use crate::machine::{Machine, Mode};
use crate::trace::{self, ClauseId, Plan, Trace};
use veq_core::{Harness, Side};
use veq_solvers::Answer;
use veq_terms::Term;

/// The conflicts that go into one question about a precondition.
pub const EFFORT: u64 = 20_000;
/// The iterations of a quantifier or a constructor that are followed.
pub const ITERATIONS: u64 = 70;
/// The operations that a quick look at the clauses may take.
const QUICK_STEPS: u64 = 300_000;

/// The clauses that have an entry point, with or without the costly ones.
pub fn translated(harness: &Harness, with_costly: bool) -> Vec<ClauseId> {
    let clauses = trace::clauses(harness)
        .filter(|(_, clause)| clause.entry.is_ok() && (with_costly || !clause.costly));
    clauses.map(|(id, _)| id).collect()
}

/// For each integer argument that some clauses keep small, the bits that it needs.
pub(crate) fn widths(machine: &mut Machine, harness: &Harness, clauses: &[ClauseId]) -> Widths {
    let mut widths = Widths::default();
    for call in 0..harness.calls.len() {
        // A clause on the receiver alone may go unchecked in a sequence.
        let on_arguments = |&(owner, index): &ClauseId| {
            owner == call && !harness.calls[call].clauses[index].uses.is_empty()
        };
        let clauses: Vec<ClauseId> = clauses.iter().copied().filter(on_arguments).collect();
        let Some(trace) = on_any_input(machine, harness, call, &clauses, false) else {
            continue;
        };
        let mut conditions: Vec<Term> = trace
            .admissions
            .iter()
            .map(|admission| admission.possibly)
            .collect();
        let mentioned = machine.terms.variables(&conditions);
        for (position, number) in machine
            .input
            .integers
            .clone()
            .into_iter()
            .filter(|(_, number)| mentioned.binary_search(number).is_ok())
        {
            let width = machine.terms.width(number);
            let (mut too_few, mut enough) = (0, width);
            while too_few + 1 < enough {
                let bits = if enough == width {
                    width - 1
                } else {
                    too_few.midpoint(enough)
                };
                let limit = machine.terms.constant(width, 1 << bits);
                conditions.push(machine.terms.uge(number, limit));
                match machine.oracle.explore(
                    &machine.terms,
                    &conditions,
                    EFFORT / 20,
                    &machine.limits.budget,
                ) {
                    Answer::Unsat => enough = bits,
                    _ => too_few = bits,
                }
                conditions.pop();
            }
            widths.extend((enough < width).then_some((position, enough)));
        }
    }
    widths
}

/// The first clause of the only call that no input meets together with those before it.
///
/// Without `builds`, nothing is known of the receiver, which is quick.
pub(crate) fn impossible_clause(
    machine: &mut Machine,
    harness: &Harness,
    builds: bool,
) -> Option<ClauseId> {
    let all = translated(harness, true);
    let mut attempts = vec![all.clone(), translated(harness, false)];
    attempts.dedup();
    let trace = attempts
        .iter()
        .find_map(|clauses| on_any_input(machine, harness, 0, clauses, builds))?;
    let mut conditions = machine.input.valid.clone();
    let mut is_impossible = |conditions: &[Term]| {
        machine
            .oracle
            .explore(&machine.terms, conditions, EFFORT, &machine.limits.budget)
            == Answer::Unsat
    };
    if is_impossible(&conditions) {
        return None;
    }
    let impossible = trace.admissions.iter().find(|admission| {
        conditions.push(admission.possibly);
        is_impossible(&conditions)
    });
    impossible.map(|admission| admission.clause)
}

/// Evaluates clauses on inputs of every length and depth. What it cannot follow counts as undecided.
fn on_any_input(
    machine: &mut Machine,
    harness: &Harness,
    call: usize,
    clauses: &[ClauseId],
    builds: bool,
) -> Option<Trace> {
    if clauses.is_empty() {
        return None;
    }
    let extent = Extent {
        calls: &[call],
        has_receiver: builds,
        lengths: None,
        depth: 2,
        widths: &Widths::default(),
    };
    machine.input = Input::symbolic(harness, &extent, &mut machine.terms)?;
    let (limits, mode) = (
        machine.limits.clone(),
        std::mem::replace(&mut machine.mode, Mode::Approximate),
    );
    machine.limits.allow_work(machine.terms.len());
    (machine.limits.iterations, machine.limits.must_finish) = (ITERATIONS, false);
    machine.limits.steps = if builds {
        u64::MAX
    } else {
        machine.steps + QUICK_STEPS
    };
    let trace = Trace::of(
        machine,
        harness,
        &Plan {
            side: Side::New,
            assumed: &[],
            clauses,
            finishes: false,
        },
    );
    (machine.limits, machine.mode) = (limits, mode);
    trace.ok()
}
