//! Binary decision diagrams. They settle at once some queries that clause learning finds hard:
//! counting bits, parities, arithmetic with small constants, and searches through arrays.

use crate::circuit::{Cone, Gate, Lit};
use crate::diagram::Diagram;
use crate::sat::Outcome;
use crate::{Limit, Reason};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use veq_core::work::prover::{DIAGRAM_CACHE, Unit};

/// The steps that one order takes before the others are looked at again.
const SLICE: u64 = 1 << 14;
/// The order that has got furthest takes this many times the steps of each other.
const LEAD: u64 = 6;
/// The most nodes in one diagram.
const MAX_NODES: usize = 1 << 22;
/// Fewer nodes than this are not worth freeing.
const FEW_NODES: usize = 1 << 17;
/// A word selects among the others if this many times more gates depend on it than on most.
const SELECTOR_WEIGHT: f32 = 4.0;

/// Builds the diagram of the roots, in at most `steps`.
pub(crate) fn decide(cone: &Cone, steps: u64, limit: &Limit) -> Result<Outcome, Reason> {
    Race::new(cone, cone.roots.len()).advance(cone, steps, limit)
}

/// Builds the diagrams of one cone under a few orders of its inputs, in turns.
pub(crate) struct Race {
    runners: Vec<Runner>,
    /// The first roots must all hold. If there are others, so must one of them.
    conjuncts: usize,
    /// For each gate, the last one that reads it; past the end for a root.
    last_readers: Vec<u32>,
}

struct Runner {
    /// The inputs, from the bottom level up.
    order: Vec<usize>,
    levels: FxHashMap<usize, u32>,
    diagram: Diagram,
    /// The functions of the gates passed so far.
    functions: Vec<Lit>,
    /// How many roots are dealt with, and the conjunction of those that must hold.
    roots: usize,
    context: Lit,
    spent: u64,
    /// The steps of its next turn, which grow while one gate takes more.
    slice: u64,
    next_collection: usize,
}

impl Race {
    pub fn new(cone: &Cone, conjuncts: usize) -> Race {
        let mut last_readers = vec![0; cone.gates.len()];
        for (position, gate) in (0..).zip(&cone.gates) {
            gate.operands()
                .iter()
                .for_each(|operand| last_readers[operand.node()] = position);
        }
        cone.roots
            .iter()
            .for_each(|root| last_readers[root.node()] = u32::MAX);
        let runner = |order: Vec<usize>| Runner {
            levels: order.iter().copied().zip(1..).collect(),
            order,
            diagram: Diagram::new(),
            functions: Vec::new(),
            roots: 0,
            context: Lit::TRUE,
            spent: 0,
            slice: SLICE,
            next_collection: FEW_NODES,
        };
        Race {
            runners: orders(cone).into_iter().map(runner).collect(),
            conjuncts,
            last_readers,
        }
    }

    pub fn memory_bytes(&self) -> usize {
        self.runners
            .iter()
            .map(|runner| {
                runner.diagram.memory_bytes() + runner.functions.capacity() * size_of::<Lit>()
            })
            .sum()
    }

    /// The share of the gates that the best order has passed.
    pub fn progress(&self) -> f64 {
        self.runners
            .iter()
            .map(|runner| runner.functions.len())
            .max()
            .unwrap_or(0) as f64
            / self.last_readers.len() as f64
    }

    /// Goes on for about `steps`.
    pub fn advance(
        &mut self,
        cone: &Cone,
        mut steps: u64,
        limit: &Limit,
    ) -> Result<Outcome, Reason> {
        while steps > 0 && !self.runners.is_empty() {
            limit.check()?;
            self.runners
                .sort_by_key(|runner| Reverse((runner.functions.len(), runner.roots)));
            let lead = self.runners[0].spent;
            let index = self
                .runners
                .iter()
                .position(|runner| runner.spent * LEAD < lead)
                .unwrap_or(0);
            let runner = &mut self.runners[index];
            let (allowed, passed) = (
                runner.slice.min(steps),
                (runner.functions.len(), runner.roots),
            );
            runner.diagram.steps = allowed;
            let outcome = runner.advance(cone, self.conjuncts, &self.last_readers);
            let taken = (allowed - runner.diagram.steps) as usize;
            limit.count(Unit::DiagramStep, taken);
            limit.count(
                Unit::DiagramMiss,
                DIAGRAM_CACHE.misses(taken, runner.diagram.len()),
            );
            if let Some(outcome) = outcome {
                return Ok(outcome);
            }
            let is_stuck = passed == (runner.functions.len(), runner.roots);
            runner.slice = if is_stuck {
                (2 * runner.slice).min(MAX_NODES as u64)
            } else {
                SLICE
            };
            (runner.spent, steps) = (runner.spent + allowed, steps - allowed);
            let has_failed = runner.diagram.steps > 0
                || runner.diagram.len() > MAX_NODES
                || (is_stuck && allowed == MAX_NODES as u64);
            if has_failed
                || limit
                    .memory_bytes
                    .is_some_and(|cap| self.memory_bytes() > cap / 2)
            {
                self.runners.remove(index);
            }
        }
        Ok(Outcome::Open)
    }
}

impl Runner {
    /// `None` if it cannot go on with the steps that it has.
    fn advance(&mut self, cone: &Cone, conjuncts: usize, last_readers: &[u32]) -> Option<Outcome> {
        while let Some(&root) = cone.roots.get(self.roots) {
            while self.functions.len() <= root.node() {
                self.collect_garbage(last_readers);
                let function = self.next_function(cone)?;
                self.functions.push(function);
            }
            let holds = self.diagram.ite(
                self.context,
                self.functions[root.node()] ^ root.is_negated(),
                Lit::FALSE,
            )?;
            match (self.roots < conjuncts, holds) {
                (true, Lit::FALSE) => return Some(Outcome::Unsat),
                (true, _) => self.context = holds,
                (false, Lit::FALSE) => {}
                (false, _) => return Some(self.model(cone, holds)),
            }
            self.roots += 1;
        }
        Some(if conjuncts < cone.roots.len() {
            Outcome::Unsat
        } else {
            self.model(cone, self.context)
        })
    }

    fn next_function(&mut self, cone: &Cone) -> Option<Lit> {
        let diagram = &mut self.diagram;
        match cone.gates[self.functions.len()].map(|operand| self.functions[operand]) {
            Gate::False => Some(Lit::FALSE),
            Gate::Input(_) => Some(diagram.input(self.levels[&self.functions.len()])),
            Gate::And([a, b]) => diagram.ite(a.min(b), a.max(b), Lit::FALSE),
            Gate::Xor([a, b]) => diagram.ite(a, !b, b),
            Gate::Mux([c, a, b]) => diagram.ite(c, a, b),
            Gate::Majority([a, b, c]) => {
                let differ = diagram.ite(a, !b, b)?;
                diagram.ite(differ, c, a)
            }
        }
    }

    fn collect_garbage(&mut self, last_readers: &[u32]) {
        if self.diagram.len() > self.next_collection {
            let next = self.functions.len() as u32;
            let needed = self
                .functions
                .iter_mut()
                .zip(last_readers)
                .filter(|&(_, &reader)| reader >= next);
            let mut needed: Vec<&mut Lit> = needed
                .map(|(function, _)| function)
                .chain([&mut self.context])
                .collect();
            self.diagram.keep_only(&mut needed);
            self.next_collection = (3 * self.diagram.len())
                .max(FEW_NODES + self.functions.len())
                .min(self.diagram.len() + MAX_NODES / 4);
        }
    }

    fn model(&self, cone: &Cone, function: Lit) -> Outcome {
        let mut values = vec![false; cone.gates.len()];
        self.diagram
            .follow(function, |level| values[self.order[level - 1]] = true);
        Outcome::sat(cone, |input| values[input])
    }
}

/// Some orders of the inputs, each from the bottom level up.
///
/// Arithmetic needs the bits of its words interleaved. An array needs its words one after another,
/// below the indices that select among them.
fn orders(cone: &Cone) -> Vec<Vec<usize>> {
    let word = |input: usize| cone.nodes[input] - cone.significance(input) as usize;
    // Each gate passes its own weight, and that of its readers, on to its operands.
    let mut weights = vec![1.0f32; cone.gates.len()];
    for (position, gate) in cone.gates.iter().enumerate().rev() {
        let share = weights[position] / gate.operands().len().max(1) as f32;
        gate.operands()
            .iter()
            .for_each(|operand| weights[operand.node()] += share);
    }
    let mut words: FxHashMap<usize, (f32, usize)> = FxHashMap::default();
    for &input in &cone.inputs {
        let (weight, width) = words.entry(word(input)).or_default();
        (*weight, *width) = (weight.max(weights[input]), *width + 1);
    }
    let mut sorted: Vec<f32> = words.values().map(|&(weight, _)| weight).collect();
    sorted.sort_by(f32::total_cmp);
    let (usual, widest) = (
        sorted
            .get(sorted.len().saturating_sub(1) / 2)
            .unwrap_or(&0.0),
        words.values().map(|&(_, width)| width).max().unwrap_or(0),
    );
    let selects = |input: usize| match words[&word(input)] {
        (_, width) if words.len() <= 4 => width < widest && width <= 12,
        (weight, _) => weight > usual * SELECTOR_WEIGHT,
    };

    let mut interleaved = cone.inputs.clone();
    interleaved.sort_by_key(|&input| (cone.significance(input), cone.nodes[input]));
    let (selectors, data): (Vec<usize>, Vec<usize>) =
        interleaved.iter().partition(|&&input| selects(input));
    let mut upwards = data.clone();
    upwards.sort_by_key(|&input| cone.nodes[input]);
    let downwards = upwards.iter().copied().rev().collect();
    let mut orders = [data, downwards, upwards]
        .map(|data| [data, selectors.clone()].concat())
        .to_vec();
    if selectors.is_empty() {
        orders.push(cone.inputs.clone());
    } else if words.len() <= 4 {
        orders.push(interleaved);
    }
    orders.dedup();
    orders
}
