//! Solves for inputs that meet a precondition. Each is checked on the compiled code before it is used.

use fastrand::Rng;
use rustc_hash::FxHashSet;
use veq_core::work::Budget;
use veq_core::work::prover::ALL_CLAUSES;
use veq_core::{Case, Harness, Side};
use veq_ir::Program;
use veq_kernel::Settings;
use veq_kernel::input::{Extent, Input, Widths};
use veq_kernel::machine::{Machine, Mode};
use veq_kernel::precondition::{EFFORT, ITERATIONS, translated};
use veq_kernel::trace::{ClauseId, Plan, Trace};
use veq_solvers::Answer;
use veq_terms::{Evaluator, Term};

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
    machine.limit(Mode::Symbolic, ITERATIONS);
    let mut finished = vec![false; harness.calls.len()];
    for (round, call) in (0..3 * LENGTHS.len())
        .flat_map(|round| (0..harness.calls.len()).map(move |call| (round, call)))
    {
        if cases.len() >= count || machine.budget().is_spent() || finished[call] {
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
        let Some(input) = Input::symbolic(harness, &extent, machine.terms_mut()) else {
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
    *machine.input_mut() = Input {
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
    machine.input_mut().receiver = receiver;
    conditions.extend(trace.admissions.iter().map(|admission| admission.surely));
    let stopped = machine
        .terms_mut()
        .any(trace.events.iter().map(|event| event.when));
    conditions.push(machine.terms_mut().not(stopped));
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
    let budget = machine.budget().clone();
    let (constrained, mut cases) = (machine.terms().variables(conditions), Vec::new());
    let Answer::Sat(first) = machine.explore(conditions, EFFORT, &budget) else {
        return cases;
    };
    while cases.len() < count && !machine.budget().is_spent() {
        let mut wishes = conditions.to_vec();
        for _ in 0..(6 * constrained.len()).min(48) {
            let variable = constrained[random.usize(..constrained.len())];
            let width = machine.terms().width(variable);
            let highest = random.u32(..width);
            let bit = machine
                .terms_mut()
                .extract(variable, random.u32(..=highest), 1);
            wishes.push(if random.bool() {
                bit
            } else {
                machine.terms_mut().not(bit)
            });
        }
        let mut model = first.clone();
        let (mut granted, mut size) = (conditions.len(), wishes.len() - conditions.len());
        for _ in 0..12 {
            let end = wishes.len().min(granted + size);
            match machine.explore(&wishes[..end], EFFORT / 20, &budget) {
                Answer::Sat(found) => (model, granted) = (found, end),
                _ if size > 2 => size /= 2,
                _ => drop(wishes.drain(granted..end)),
            }
            if granted == wishes.len() {
                break;
            }
        }
        let free = machine
            .input()
            .variables
            .iter()
            .filter(|variable| constrained.binary_search(variable).is_err());
        free.for_each(|&variable| model.set(variable, random.u128(..)));
        cases.push(
            machine
                .input()
                .case(harness, machine.terms(), &mut Evaluator::new(model)),
        );
    }
    cases
}
