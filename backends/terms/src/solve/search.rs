//! Decides a query on a graph. Cheap methods go first; then all take turns, each with an effort
//! that grows, counted in work and not in time, so that every run gives the same answer.

use super::patterns::{exhaust, scatter, surround, witness};
use super::sat::{Budget, Outcome, Sat};
use super::sweep::{Merged, Sweep};
use super::{Reason, bdd};
use crate::circuit::{Cone, Gate, Graph, Lit};
use crate::value::Random;
use rustc_hash::FxHashSet;

/// The effort of the first turn, in conflicts.
const FIRST_EFFORT: u64 = 250;
/// The longest turn. Memory for learned clauses is checked between turns.
const MAX_EFFORT: u64 = 128_000;
/// The work of the other methods that stands for one conflict.
const GATES_PER_CONFLICT: u64 = 4000;
const STEPS_PER_CONFLICT: u64 = 32;

/// Leaves the function with a model, or with none, if an outcome settles the query.
macro_rules! settle {
    ($search:ident, $cone:expr, $outcome:expr) => {
        match $outcome {
            Outcome::Sat(inputs) => return Ok($search.accept($cone, inputs)),
            Outcome::Unsat => return Ok(false),
            Outcome::Open => {}
        }
    };
}

#[derive(Default)]
pub(super) struct Search {
    /// Made when it is first needed.
    sat: Option<Sat>,
    merged: Merged,
    /// The inputs that are 1 in the last model.
    ones: FxHashSet<usize>,
    random: Random,
}

impl Search {
    /// An input's value in the last model.
    pub fn value(&self, input: Lit) -> bool {
        self.ones.contains(&input.node())
    }

    pub fn memory_bytes(&self) -> usize {
        self.sat.as_ref().map_or(0, Sat::memory_bytes)
    }

    /// Whether the roots can all be true.
    pub fn is_satisfiable(
        &mut self,
        graph: &mut Graph,
        roots: &[Lit],
        budget: &mut Budget,
    ) -> Result<bool, Reason> {
        let Some(mut goal) = Goal::new(graph, roots) else {
            return Ok(false);
        };
        let mut cone = Cone::new(graph, roots, &budget.limit)?;
        settle!(self, &cone, self.guess(&cone, budget)?);
        settle!(
            self,
            &cone,
            exhaust(&cone, 16 * GATES_PER_CONFLICT, &budget.limit)?
        );
        let outcome =
            self.sat_for(&cone)
                .solve(graph, &cone, &goal.conjuncts, FIRST_EFFORT, budget)?;
        settle!(self, &cone, outcome);

        let (limit, mut effort, mut patience) = (budget.limit, FIRST_EFFORT, FIRST_EFFORT);
        let mut sweep = Sweep::new(&cone, patience);
        loop {
            if budget.conflicts == 0 {
                return Err(Reason::Conflicts);
            }
            let has_grown = effort < MAX_EFFORT;
            effort = (2 * effort).min(MAX_EFFORT);
            budget.limit = limit.less_memory(self.memory_bytes());
            if has_grown {
                settle!(
                    self,
                    &cone,
                    exhaust(&cone, effort * GATES_PER_CONFLICT, &limit)?
                );
                settle!(
                    self,
                    &cone,
                    bdd::decide(&cone, effort * STEPS_PER_CONFLICT, &budget.limit)?
                );
            }
            if let Some(inputs) = sweep.advance(graph, &cone, &mut self.merged, effort, budget)? {
                return Ok(self.accept(&cone, inputs));
            }
            if let Some(roots) = sweep.roots(&cone) {
                let Some(swept_goal) = Goal::new(graph, &roots) else {
                    return Ok(false);
                };
                let swept = Cone::new(graph, &roots, &limit)?;
                // Starting again loses what was learned, which a few merges do not make up for.
                if swept.gates.len() * 10 < cone.gates.len() * 9 {
                    (goal, cone, self.sat) = (swept_goal, swept, None);
                }
                patience = patience.saturating_mul(8);
                sweep = Sweep::new(&cone, patience.min(MAX_EFFORT));
                sweep.postpone(patience);
            }
            budget.limit = limit.less_memory(sweep.memory_bytes());
            let outcome = goal.advance(self.sat_for(&cone), graph, &cone, effort, budget);
            budget.limit = limit;
            settle!(self, &cone, outcome?);
        }
    }

    /// The shared solver; or a new one if it is mostly about other gates, all of which it would
    /// have to assign to find a model.
    fn sat_for(&mut self, cone: &Cone) -> &mut Sat {
        self.sat
            .take_if(|sat| sat.gates() > 3 * cone.gates.len() + 1000);
        self.sat.get_or_insert_with(Sat::new)
    }

    /// Simulates patterns near the last model, which often meets most of a path condition, and
    /// then random ones.
    fn guess(&mut self, cone: &Cone, budget: &Budget) -> Result<Outcome, Reason> {
        let last: Vec<bool> = cone
            .inputs
            .iter()
            .map(|&input| self.ones.contains(&cone.nodes[input]))
            .collect();
        let mut values = vec![0; cone.gates.len()];
        for attempt in 0..7usize {
            match attempt.checked_sub(1) {
                None => surround(cone, &last, &mut self.random, &mut values),
                Some(style) => scatter(cone, style, &mut self.random, &mut values),
            }
            if let Some(inputs) = witness(cone, &mut values) {
                return Ok(Outcome::Sat(inputs));
            }
            budget.limit.check()?;
        }
        Ok(Outcome::Open)
    }

    fn accept(&mut self, cone: &Cone, inputs: Vec<bool>) -> bool {
        let ones = cone.inputs.iter().zip(inputs).filter(|&(_, value)| value);
        self.ones = ones.map(|(&input, _)| cone.nodes[input]).collect();
        true
    }
}

/// A query as conjuncts, with its widest disjunction taken apart: "some output differs" is
/// refuted one output at a time, and each refutation helps the next.
struct Goal {
    conjuncts: Vec<Lit>,
    /// The disjuncts not yet refuted, the oldest last.
    cases: Vec<Lit>,
    is_split: bool,
}

impl Goal {
    /// `None` if the roots contradict each other on their face.
    fn new(graph: &Graph, roots: &[Lit]) -> Option<Goal> {
        let conjuncts = conjuncts(graph, roots);
        let is_false =
            conjuncts.contains(&Lit::FALSE) || conjuncts.windows(2).any(|pair| pair[0] == !pair[1]);
        (!is_false).then_some(Goal {
            conjuncts,
            cases: Vec::new(),
            is_split: false,
        })
    }

    fn advance(
        &mut self,
        sat: &mut Sat,
        graph: &Graph,
        cone: &Cone,
        effort: u64,
        budget: &mut Budget,
    ) -> Result<Outcome, Reason> {
        if !self.is_split {
            // The newest few conjuncts hold the question; the older ones are its context.
            let disjunctions = self
                .conjuncts
                .iter()
                .rev()
                .take(16)
                .map(|&conjunct| conjuncts(graph, &[!conjunct]));
            let widest = disjunctions
                .max_by_key(Vec::len)
                .unwrap_or(vec![Lit::FALSE]);
            (self.cases, self.is_split) =
                (widest.into_iter().rev().map(|lit| !lit).collect(), true);
        }
        // The whole query gets a share: a late case may be easy to satisfy, or all may fall at once.
        let outcome = sat.solve(graph, cone, &self.conjuncts, effort / 2, budget)?;
        if !matches!(outcome, Outcome::Open) {
            return Ok(outcome);
        }
        let mut left = effort;
        while let Some(&case) = self.cases.last() {
            let before = budget.conflicts;
            match sat.solve(
                graph,
                cone,
                &[&self.conjuncts[..], &[case]].concat(),
                left,
                budget,
            )? {
                Outcome::Unsat => self.conjuncts.extend(self.cases.pop().map(|case| !case)),
                outcome => return Ok(outcome),
            }
            left = left.saturating_sub(before - budget.conflicts + 1);
            if left == 0 {
                return Ok(Outcome::Open);
            }
        }
        Ok(Outcome::Unsat)
    }
}

/// The leaves of the tree of ands under some roots, sorted.
fn conjuncts(graph: &Graph, roots: &[Lit]) -> Vec<Lit> {
    let (mut pending, mut seen, mut leaves) = (roots.to_vec(), FxHashSet::default(), Vec::new());
    while let Some(lit) = pending.pop() {
        match graph.gates[lit.node()] {
            _ if !seen.insert(lit) => {}
            Gate::And(operands) if !lit.is_negated() => pending.extend(operands),
            _ => leaves.push(lit),
        }
    }
    leaves.sort_unstable();
    leaves
}
