//! SAT sweeping: rebuilds a cone from its inputs up, merging each gate with an earlier one that
//! simulates alike and is then proved equal. Two similar circuits collapse into one.

use crate::circuit::{Cone, Graph, Lit};
use crate::patterns::{exhaust, scatter, surround, witness};
use crate::sat::{Allowance, Outcome, Sat};
use crate::{Limit, Reason};
use rustc_hash::FxHashMap;
use veq_core::work::prover::Unit;
use veq_terms::value::Random;

/// Words of random patterns that sort the gates into classes at first.
const FIRST_WORDS: usize = 24;
/// What a round of simulation counts as. It grows with the cone, and so does a conflict.
const REFINEMENT_CONFLICTS: u64 = 3;

/// A solver with more gates is replaced when most of them are beside the point.
const RECYCLED_GATES: usize = 2000;
/// The size of the window in which a merge is first tried by enumeration.
const WINDOW_GATES: usize = 256;
const WINDOW_INPUTS: usize = 12;

/// For some nodes of the graph, an equal literal to use instead.
pub(crate) type Merged = FxHashMap<usize, Lit>;

/// One pass over a cone, which can be paused.
pub(crate) struct Sweep {
    sat: Sat,
    /// For each gate passed so far, its literal in the rebuilt circuit.
    images: Vec<Lit>,
    /// For each gate, a hash of its values, negated where its first value was 1.
    signatures: Vec<u64>,
    negated: Vec<bool>,
    /// For each signature, the first gate passed that has it.
    classes: FxHashMap<u64, usize>,
    values: Vec<u64>,
    random: Random,
    /// The conflicts that one proof may take.
    patience: u64,
    /// Work done and not yet paid for, in conflicts.
    debt: u64,
}

impl Sweep {
    pub fn new(cone: &Cone, patience: u64) -> Self {
        Self {
            sat: Sat::new(),
            images: Vec::new(),
            signatures: vec![0; cone.gates.len()],
            negated: Vec::new(),
            classes: FxHashMap::default(),
            values: vec![0; cone.gates.len()],
            random: Random(patience),
            patience,
            debt: 0,
        }
    }

    pub fn memory_bytes(&self) -> usize {
        self.sat.memory_bytes() + self.values.len() * 48
    }

    /// Lets some effort go by before the pass starts.
    pub fn postpone(&mut self, effort: u64) {
        self.debt = effort.min(u64::MAX / 2);
    }

    /// The rebuilt roots, once the pass is over.
    pub fn roots(&self, cone: &Cone) -> Option<Vec<Lit>> {
        let image = |root: &Lit| self.images[root.node()] ^ root.is_negated();
        (self.images.len() == cone.gates.len()).then(|| cone.roots.iter().map(image).collect())
    }

    /// Goes on for about `effort` conflicts. Returns a model of the roots if it meets one.
    pub fn advance(
        &mut self,
        graph: &mut Graph,
        cone: &Cone,
        merged: &mut Merged,
        effort: u64,
        allowance: &mut Allowance,
    ) -> Result<Outcome, Reason> {
        for style in 0..if self.negated.is_empty() {
            FIRST_WORDS
        } else {
            0
        } {
            allowance.limit.check()?;
            scatter(cone, style, &mut self.random, &mut self.values);
            if let found @ Outcome::Sat(_) = self.refine(cone, &allowance.limit) {
                return Ok(found);
            }
        }
        while self.debt < effort && self.images.len() < cone.gates.len() {
            let position = self.images.len();
            if position.is_multiple_of(1 << 8) {
                allowance.limit.check()?;
            }
            allowance.limit.count(Unit::RebuiltGate, 1);
            let rebuilt = cone.rebuild_next(graph, &self.images);
            let rebuilt = merged
                .get(&rebuilt.node())
                .map_or(rebuilt, |&equal| equal ^ rebuilt.is_negated());
            let first = *self
                .classes
                .entry(self.signatures[position])
                .or_insert(position);
            let candidate = self
                .images
                .get(first)
                .map(|&image| image ^ (self.negated[first] != self.negated[position]));
            let Some(candidate) =
                candidate.filter(|&candidate| candidate != rebuilt && !rebuilt.is_const())
            else {
                self.images.push(rebuilt);
                continue;
            };
            match self.compare(graph, cone, rebuilt, candidate, allowance)? {
                Outcome::Unsat => {
                    merged.insert(rebuilt.node(), candidate ^ rebuilt.is_negated());
                    self.images.push(candidate);
                }
                Outcome::Open => self.images.push(rebuilt),
                Outcome::Sat(inputs) => {
                    surround(cone, &inputs, &mut self.random, &mut self.values);
                    if let found @ Outcome::Sat(_) = self.refine(cone, &allowance.limit) {
                        return Ok(found);
                    }
                    // The gate is tried again in its new class, unless the pattern failed to move it.
                    if self.signatures[first] == self.signatures[position] {
                        self.images.push(rebuilt);
                    }
                }
            }
        }
        self.debt = self.debt.saturating_sub(effort);
        Ok(Outcome::Open)
    }

    /// Looks for inputs on which two literals differ.
    fn compare(
        &mut self,
        graph: &mut Graph,
        cone: &Cone,
        a: Lit,
        b: Lit,
        allowance: &mut Allowance,
    ) -> Result<Outcome, Reason> {
        allowance.limit.count(Unit::Comparison, 1);
        // Most merges follow from the few gates since the last one, at no cost in the size of the cone.
        let differ = graph.xor(a, b);
        let window = Cone::window(
            graph,
            &[differ],
            WINDOW_GATES,
            WINDOW_INPUTS,
            &allowance.limit,
        )?;
        if let Outcome::Unsat = exhaust(&window, u64::MAX, &allowance.limit)? {
            return Ok(Outcome::Unsat);
        }
        if self.sat.gates() > RECYCLED_GATES
            && self
                .sat
                .dwarfs(&Cone::new(graph, &[differ], &allowance.limit)?)
        {
            self.sat = Sat::new();
        }
        for assumptions in [[a, !b], [!a, b]]
            .into_iter()
            .filter(|pair| !pair.contains(&Lit::FALSE))
        {
            let before = allowance.conflicts;
            let outcome = self
                .sat
                .solve(graph, cone, &assumptions, self.patience, allowance)?;
            self.debt += before - allowance.conflicts + 1;
            if !matches!(outcome, Outcome::Unsat) {
                return Ok(outcome);
            }
        }
        Ok(Outcome::Unsat)
    }

    /// Splits the classes by the patterns in `values`.
    fn refine(&mut self, cone: &Cone, limit: &Limit) -> Outcome {
        let found = witness(cone, &mut self.values, limit);
        limit.count(Unit::ClassifiedGate, cone.gates.len() + self.images.len());
        if self.negated.is_empty() {
            self.negated = self.values.iter().map(|value| value & 1 == 1).collect();
        }
        for ((signature, value), &negated) in self
            .signatures
            .iter_mut()
            .zip(&self.values)
            .zip(&self.negated)
        {
            *signature = Random(*signature ^ value ^ u64::from(negated).wrapping_neg()).word();
        }
        self.classes.clear();
        for (position, &signature) in self.signatures[..self.images.len()].iter().enumerate() {
            self.classes.entry(signature).or_insert(position);
        }
        self.debt += REFINEMENT_CONFLICTS;
        found
    }
}
