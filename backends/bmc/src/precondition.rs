//! What can be learned from a precondition alone: narrower integers, vacuity, and inputs.

use crate::Settings;
use crate::input::{Extent, Input, Widths};
use crate::machine::{Machine, Mode};
use crate::trace::{self, ClauseId, Plan, Trace};
use fastrand::Rng;
use rustc_hash::FxHashSet;
use veq_core::work::Budget;
use veq_core::work::prover::ALL_CLAUSES;
use veq_core::{Case, Harness, Side};
use veq_ir::Program;
use veq_solvers::Answer;
use veq_terms::{Evaluator, Term};

/// The conflicts that go into one question about a precondition.
const EFFORT: u64 = 20_000;
/// The iterations of a quantifier or a constructor that are followed.
const ITERATIONS: u64 = 70;
/// The operations that a quick look at the clauses may take.
const QUICK_STEPS: u64 = 300_000;
/// The lengths of lists, in the order in which a search for inputs tries them.
const LENGTHS: [usize; 20] = [
    2, 3, 1, 4, 0, 5, 6, 8, 7, 9, 10, 12, 16, 11, 13, 14, 15, 20, 32, 64,
];

/// Up to `count` different cases that meet the precondition, as far as it could be translated.
///
/// A clause that is too costly to run symbolically is left out, so the caller must check each case.
pub fn find_inputs(
    harness: &Harness,
    new: &Program,
    count: usize,
    settings: &Settings,
    budget: &Budget,
) -> Vec<Case> {
    let (all, cheap) = (translated(harness, true), translated(harness, false));
    let mut machine = Machine::new(
        [new; 2],
        &harness.shapes,
        settings,
        &budget.part(ALL_CLAUSES),
    );
    match search(&mut machine, harness, &all, count) {
        cases if cases.is_empty() && cheap != all => search(
            &mut Machine::new([new; 2], &harness.shapes, settings, budget),
            harness,
            &cheap,
            count,
        ),
        cases => cases,
    }
}

/// The clauses that have an entry point, with or without the costly ones.
pub(crate) fn translated(harness: &Harness, with_costly: bool) -> Vec<ClauseId> {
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

/// The translated clauses that do not read the receiver.
pub(crate) fn on_arguments(harness: &Harness) -> Vec<ClauseId> {
    let mut clauses = translated(harness, true);
    clauses.retain(|&(call, index)| !harness.calls[call].clauses[index].uses_receiver);
    clauses
}

/// Different cases of one step that meet some clauses.
pub(crate) fn search(
    machine: &mut Machine,
    harness: &Harness,
    clauses: &[ClauseId],
    count: usize,
) -> Vec<Case> {
    let (mut random, mut cases, mut seen) = (Rng::with_seed(0), Vec::new(), FxHashSet::default());
    (
        machine.mode,
        machine.limits.iterations,
        machine.limits.must_finish,
    ) = (Mode::Symbolic, ITERATIONS, false);
    machine.limits.allow_work(machine.terms.len());
    let mut finished = vec![false; harness.calls.len()];
    for (round, call) in (0..3 * LENGTHS.len())
        .flat_map(|round| (0..harness.calls.len()).map(move |call| (round, call)))
    {
        if cases.len() >= count || machine.limits.budget.is_spent() || finished[call] {
            continue;
        }
        // At first all lists are equally long.
        let (longest, seed) = (LENGTHS[round % LENGTHS.len()], random.u64(..));
        let length = |list: usize| {
            if round < LENGTHS.len() {
                longest
            } else {
                Rng::with_seed(seed ^ list as u64).usize(..=longest)
            }
        };
        let extent = Extent {
            calls: &[call],
            has_receiver: true,
            lengths: Some(&length),
            depth: 2 + round % 3,
            widths: &Widths::default(),
        };
        let Some(input) = Input::symbolic(harness, &extent, &mut machine.terms) else {
            continue;
        };
        finished[call] = input.lengths.is_empty() && !input.is_shallow;
        let wanted = if finished[call] {
            count.div_ceil(harness.calls.len())
        } else {
            count.div_ceil(4)
        }
        .min(count - cases.len());
        let Some(conditions) = admitting(machine, harness, input, clauses) else {
            break;
        };
        let solutions = solutions(machine, harness, &conditions, wanted, &mut random);
        cases.extend(
            solutions
                .into_iter()
                .filter(|case| seen.insert(case.clone())),
        );
    }
    cases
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

/// What makes an input valid and meet some clauses for certain.
fn admitting(
    machine: &mut Machine,
    harness: &Harness,
    input: Input,
    clauses: &[ClauseId],
) -> Option<Vec<Term>> {
    let (mut conditions, receiver) = (input.valid.clone(), input.receiver);
    let is_needed = clauses
        .iter()
        .any(|&(call, index)| harness.calls[call].clauses[index].uses_receiver);
    machine.input = Input {
        receiver: receiver.filter(|_| is_needed),
        ..input
    };
    let trace = Trace::of(
        machine,
        harness,
        &Plan {
            side: Side::New,
            assumed: &conditions,
            clauses,
            finishes: false,
        },
    )
    .ok()?;
    machine.input.receiver = receiver;
    conditions.extend(trace.admissions.iter().map(|admission| admission.surely));
    let stopped = machine
        .terms
        .any(trace.events.iter().map(|event| event.when));
    conditions.push(machine.terms.not(stopped));
    Some(conditions)
}

/// Steers each solution by random wishes, giving up as few as it must.
fn solutions(
    machine: &mut Machine,
    harness: &Harness,
    conditions: &[Term],
    count: usize,
    random: &mut Rng,
) -> Vec<Case> {
    let (constrained, mut cases) = (machine.terms.variables(conditions), Vec::new());
    let Answer::Sat(first) =
        machine
            .oracle
            .explore(&machine.terms, conditions, EFFORT, &machine.limits.budget)
    else {
        return cases;
    };
    while cases.len() < count && !machine.limits.budget.is_spent() {
        let mut wishes = conditions.to_vec();
        for _ in 0..(6 * constrained.len()).min(48) {
            let variable = constrained[random.usize(..constrained.len())];
            let width = machine.terms.width(variable);
            let highest = random.u32(..width);
            let bit = machine.terms.extract(variable, random.u32(..=highest), 1);
            wishes.push(if random.bool() {
                bit
            } else {
                machine.terms.not(bit)
            });
        }
        let mut model = first.clone();
        let (mut granted, mut size) = (conditions.len(), wishes.len() - conditions.len());
        for _ in 0..12 {
            let end = wishes.len().min(granted + size);
            match machine.oracle.explore(
                &machine.terms,
                &wishes[..end],
                EFFORT / 20,
                &machine.limits.budget,
            ) {
                Answer::Sat(found) => (model, granted) = (found, end),
                _ if size > 2 => size /= 2,
                _ => drop(wishes.drain(granted..end)),
            }
            if granted == wishes.len() {
                break;
            }
        }
        let free = machine
            .input
            .variables
            .iter()
            .filter(|variable| constrained.binary_search(variable).is_err());
        free.for_each(|&variable| model.set(variable, random.u128(..)));
        cases.push(
            machine
                .input
                .case(harness, &machine.terms, &mut Evaluator::new(model)),
        );
    }
    cases
}
