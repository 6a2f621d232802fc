//! Helps a fuzzer that has stalled: follows its inputs, and solves for ones that go another way.
//!
//! The machine runs a *seed* with its numbers replaced by variables, and takes only the branches
//! that the seed takes. What comes back is a suggestion, to be run natively, so no verdict rests on
//! anything here.

use crate::inputs::find_inputs;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use veq_core::work::Budget;
use veq_core::work::prover::CONCOLIC_STEP;
use veq_core::{Case, Harness, Shape, ShapeId, Shapes, Side};
use veq_ir::Program;
use veq_kernel::agreement::different_outputs;
use veq_kernel::input::{Input, Node, unit};
use veq_kernel::machine::{Branch, Guide, Machine, Mode};
use veq_kernel::trace::{Plan, Trace};
use veq_kernel::{Settings, precondition};
use veq_solvers::Answer;
use veq_terms::{Evaluator, Model, Term};

/// The conflicts that go into one question.
const EFFORT: u64 = 50_000;
/// How often the solver is asked about one branch.
const ATTEMPTS: u8 = 4;
/// What one side may take on one seed.
const MOST_STEPS: u64 = 400_000;
/// The numbers past this many in a seed, and in longer lists, keep their values.
const MOST_VARIABLES: usize = 256;
/// A machine keeps the code that it has prepared, but also every term.
const SEEDS_FOR_A_MACHINE: usize = 24;

/// Remembers the branches that have been taken, and the seeds that are yet to be followed.
pub struct Explorer<'a> {
    harness: &'a Harness,
    programs: [&'a Program; 2],
    settings: &'a Settings,
    attempts: FxHashMap<Branch, u8>,
    seeds: VecDeque<Case>,
    seen: FxHashSet<Case>,
    /// The last seed's machine, and how many seeds it has followed.
    machine: Option<(Machine<'a>, usize)>,
}

impl<'a> Explorer<'a> {
    pub fn new(harness: &'a Harness, programs: [&'a Program; 2], settings: &'a Settings) -> Self {
        Explorer {
            harness,
            programs,
            settings,
            attempts: FxHashMap::default(),
            seeds: VecDeque::new(),
            seen: FxHashSet::default(),
            machine: None,
        }
    }

    /// New cases that may take new branches, or show a difference. The last seeds are followed
    /// first, and those for which the budget does not suffice wait for the next call.
    pub fn explore(&mut self, seeds: Vec<Case>, budget: &Budget) -> Vec<Case> {
        for seed in seeds {
            if self.seen.insert(seed.clone()) {
                self.seeds.push_front(seed);
            }
        }
        let mut found = Vec::new();
        // A fault in the machine must cost no more than its help.
        let _ = catch_unwind(AssertUnwindSafe(|| {
            if self.seen.is_empty() {
                found = find_inputs(self.harness, self.programs[1], 8, self.settings, budget);
            }
            while !budget.is_spent()
                && let Some(seed) = self.seeds.pop_front()
            {
                let (mut machine, followed) = self.take_machine(&budget.part(CONCOLIC_STEP));
                let cases = self.follow(&mut machine, &seed, budget);
                self.machine =
                    Some((machine, followed + 1)).filter(|it| it.1 < SEEDS_FOR_A_MACHINE);
                for case in cases.unwrap_or_default() {
                    if self.harness.admits(&case) && self.seen.insert(case.clone()) {
                        found.push(case);
                    }
                }
            }
        }));
        found
    }

    fn take_machine(&mut self, budget: &Budget) -> (Machine<'a>, usize) {
        let shapes = &self.harness.shapes;
        let Some((mut used, followed)) = self.machine.take() else {
            return (
                Machine::new(self.programs, shapes, self.settings, budget),
                0,
            );
        };
        used.restart(shapes, budget);
        (used, followed)
    }

    fn follow(
        &mut self,
        machine: &mut Machine<'a>,
        seed: &Case,
        budget: &Budget,
    ) -> Option<Vec<Case>> {
        let (harness, share) = (self.harness, || budget.part(CONCOLIC_STEP));

        machine.limit(Mode::Concrete, u64::MAX);
        let values = loosen(harness, seed, machine);
        if machine.input().variables.is_empty() {
            return None;
        }
        let mut assumed = machine.input().valid.clone();
        let (new, new_trace) = run(machine, harness, Side::New, &values);
        let admissions = new_trace.iter().flat_map(|trace| &trace.admissions);
        assumed.extend(admissions.map(|admission| admission.possibly));
        let (old, old_trace) = run(machine, harness, Side::Old, &values);
        for &branch in old.taken.iter().chain(&new.taken) {
            self.attempts.insert(branch, ATTEMPTS);
        }
        let mut solver = Questions {
            harness,
            machine,
            values,
            assumed,
            mentions: FxHashMap::default(),
        };
        let mut cases = Vec::new();
        if let (Some(old_trace), Some(new_trace)) = (old_trace, new_trace) {
            let traces = [old_trace, new_trace];
            let returns = |trace: &Trace| trace.roots.len() == seed.steps.len();
            if traces.iter().all(returns) {
                let differ = different_outputs(solver.machine, &traces);
                cases.extend(solver.solve(&[&old.path[..], &new.path].concat(), differ, &share()));
            }
            // Where one side keeps to its path and the other does not, their borders differ.
            for (keeps, leaves) in [(&old, &new), (&new, &old)] {
                let terms = solver.machine.terms_mut();
                let stays = terms.all(leaves.path.iter().copied());
                let strays = terms.not(stays);
                cases.extend(solver.solve(&keeps.path, strays, &share()));
            }
        }
        for guide in [&new, &old] {
            let mut asked = FxHashSet::default();
            // The last pass of a branch has the most of the seed's path behind it.
            for &(branch, condition, length) in guide.turns.iter().rev() {
                let attempts = self.attempts.entry(branch).or_default();
                if *attempts >= ATTEMPTS || budget.is_spent() || !asked.insert(branch) {
                    continue;
                }
                *attempts += 1;
                if let Some(case) = solver.solve(&guide.path[..length], condition, &share()) {
                    *attempts = ATTEMPTS;
                    self.seeds.push_back(case.clone());
                    cases.push(case);
                }
            }
        }
        Some(cases)
    }
}

/// Follows the seed through one side. There is no trace if it was not followed to its end.
fn run(
    machine: &mut Machine,
    harness: &Harness,
    side: Side,
    values: &Model,
) -> (Guide, Option<Trace>) {
    let clauses = precondition::translated(harness, false);
    let plan = Plan {
        side,
        assumed: &[],
        clauses: if side == Side::New { &clauses } else { &[] },
        finishes: true,
    };
    let unstarted = || Guide::new(values.clone());
    machine.set_guide(unstarted(), MOST_STEPS);
    let trace = Trace::of(machine, harness, &plan).ok();
    let guide = machine.take_guide().unwrap_or_else(unstarted);
    let trace = trace.filter(|_| guide.is_whole());
    (guide, trace)
}

/// Asks the solver about one seed.
struct Questions<'m, 'a> {
    harness: &'a Harness,
    machine: &'m mut Machine<'a>,
    /// The seed's value of each variable.
    values: Model,
    assumed: Vec<Term>,
    /// The variables of each condition.
    mentions: FxHashMap<Term, Vec<Term>>,
}

impl Questions<'_, '_> {
    /// A case that follows `path` and meets `goal`. Whatever does not bear on the goal stays as it
    /// is in the seed.
    fn solve(&mut self, path: &[Term], goal: Term, budget: &Budget) -> Option<Case> {
        let terms = self.machine.terms();
        let mut free = FxHashSet::from_iter(terms.variables(&[goal]));
        let (mut conditions, mut rest) = (vec![goal], [&self.assumed[..], path].concat());
        let mut known = 0;
        while known < free.len() && !budget.is_spent() {
            known = free.len();
            rest.retain(|&condition| {
                let mentioned = self.mentions.entry(condition);
                let mentioned = mentioned.or_insert_with(|| terms.variables(&[condition]));
                let bears = mentioned.iter().any(|variable| free.contains(variable));
                if bears {
                    free.extend(mentioned.iter());
                    conditions.push(condition);
                }
                !bears
            });
        }
        let Answer::Sat(solution) = self.machine.explore(&conditions, EFFORT, budget) else {
            return None;
        };
        let terms = self.machine.terms();
        let input = self.machine.input();
        let mut values = self.values.clone();
        for &variable in input.variables.iter().filter(|it| free.contains(*it)) {
            values.set(variable, solution.eval(terms, variable));
        }
        Some(input.case(self.harness, terms, &mut Evaluator::new(values)))
    }
}

/// Gives the machine the seed as its input, with variables for its numbers, and returns their
/// values. Lengths and variants stay as they are.
fn loosen(harness: &Harness, seed: &Case, machine: &mut Machine) -> Model {
    let (shapes, terms) = (&harness.shapes, machine.terms_mut());
    let (mut input, mut values) = (Input::concrete(harness, seed, terms), Model::new());
    // The last call's arguments come first.
    let receiver = harness.receiver.as_ref().map(|receiver| receiver.input);
    let steps = input.steps.iter();
    let steps = steps.map(|&(call, node)| (node, harness.calls[call].input));
    let mut pending: Vec<_> = input
        .receiver
        .zip(receiver)
        .into_iter()
        .chain(steps)
        .collect();
    while let Some((node, shape)) = pending.pop() {
        match &mut input.nodes[node] {
            Node::Parts { parts, .. } => {
                let parts = parts.iter().enumerate().rev();
                pending.extend(parts.map(|(index, &part)| (part, shapes.part(shape, index))));
            }
            Node::Numbers { numbers, .. }
                if input.variables.len() + numbers.len() <= MOST_VARIABLES =>
            {
                for number in numbers {
                    let value = terms.as_const(*number).unwrap_or(0);
                    let Some(bits) = free_bits(shapes, shape, value) else {
                        continue;
                    };
                    let variable = terms.var("input", bits);
                    values.set(variable, value);
                    input.variables.push(variable);
                    *number = terms.zext(variable, terms.width(*number));
                    if let Shape::Integer { nonzero: true, .. } = shapes[shape] {
                        let is_zero = terms.is_zero(variable);
                        input.valid.push(terms.not(is_zero));
                    }
                }
            }
            _ => {}
        }
    }
    *machine.input_mut() = input;
    values
}

/// How many bits of a number may change. Text stays valid, as only its ASCII bytes do.
fn free_bits(shapes: &Shapes, shape: ShapeId, value: u128) -> Option<u32> {
    match shapes[shape] {
        Shape::Bool => Some(1),
        Shape::Char => (value < 1 << 20).then_some(20),
        Shape::Text => (value < 0x80).then_some(7),
        _ => Some(8 * unit(shapes, shape) as u32),
    }
}
