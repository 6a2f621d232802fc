//! Binary decision diagrams. They settle at once some queries that clause learning finds hard:
//! counting bits, parities, and arithmetic with small constants.

use super::sat::Outcome;
use super::{Limit, Reason};
use crate::circuit::{Cone, Gate, Lit};
use rustc_hash::FxHashMap;

/// Operations recurse once for each input, so this bounds the stack.
const MAX_INPUTS: usize = 1024;
/// The most memory that one step takes, in the tables' worst state.
const STEP_BYTES: usize = 96;
const FEW_READERS: u32 = 8;
const MAX_STEPS: u64 = 2 << 20;

/// Builds the diagram of the roots under a few orders of the inputs, in at most `steps` for each.
pub(super) fn decide(cone: &Cone, steps: u64, limit: &Limit) -> Result<Outcome, Reason> {
    if cone.inputs.len() > MAX_INPUTS || steps > MAX_STEPS {
        return Ok(Outcome::Open);
    }
    let steps = limit
        .memory_bytes
        .map_or(steps, |cap| steps.min((cap / STEP_BYTES) as u64));
    let mut interleaved = cone.inputs.clone();
    interleaved.sort_by_key(|&input| (cone.significance(input), cone.nodes[input]));
    // Inputs that many gates read tend to select among the others, so they are decided first.
    let mut readers = vec![0; cone.gates.len()];
    cone.gates
        .iter()
        .flat_map(Gate::operands)
        .for_each(|operand| readers[operand.node()] += 1);
    let mut selectors_last = interleaved.clone();
    selectors_last.sort_by_key(|&input| readers[input] > FEW_READERS);
    let mut orders = vec![&interleaved, &selectors_last, &cone.inputs];
    orders.dedup();
    for order in orders {
        let mut diagram = Diagram {
            nodes: vec![(0, Lit::FALSE, Lit::FALSE)],
            unique: FxHashMap::default(),
            computed: FxHashMap::default(),
            steps,
            limit,
        };
        match diagram.conjunction(cone, order) {
            Some(Lit::FALSE) => return Ok(Outcome::Unsat),
            Some(root) => {
                let mut values = vec![false; cone.gates.len()];
                diagram.follow(root, |level| values[order[level - 1]] = true);
                return Ok(Outcome::sat(cone, |input| values[input]));
            }
            None => limit.check()?,
        }
    }
    Ok(Outcome::Open)
}

/// A level, with the function where its input is 1 and where it is 0. The last is never negated,
/// which makes diagrams canonical. The constant has level 0.
type Decision = (u32, Lit, Lit);

struct Diagram<'a> {
    nodes: Vec<Decision>,
    unique: FxHashMap<Decision, Lit>,
    computed: FxHashMap<[Lit; 3], Lit>,
    steps: u64,
    limit: &'a Limit<'a>,
}

impl Diagram<'_> {
    fn conjunction(&mut self, cone: &Cone, order: &[usize]) -> Option<Lit> {
        let mut functions = vec![Lit::FALSE; cone.gates.len()];
        for (level, &input) in (1..).zip(order) {
            functions[input] = self.decision(level, Lit::TRUE, Lit::FALSE);
        }
        for (position, gate) in cone.gates.iter().enumerate() {
            functions[position] = match gate.map(|operand| functions[operand]) {
                Gate::False | Gate::Input(_) => continue,
                Gate::And([a, b]) => self.ite(a, b, Lit::FALSE)?,
                Gate::Xor([a, b]) => self.ite(a, !b, b)?,
                Gate::Mux([c, a, b]) => self.ite(c, a, b)?,
                Gate::Majority([a, b, c]) => {
                    let differ = self.ite(a, !b, b)?;
                    self.ite(differ, c, a)?
                }
            };
        }
        cone.roots.iter().try_fold(Lit::TRUE, |all, root| {
            self.ite(all, functions[root.node()] ^ root.is_negated(), Lit::FALSE)
        })
    }

    /// Visits the levels that are 1 on one path to true.
    fn follow(&self, mut function: Lit, mut visit: impl FnMut(usize)) {
        while !function.is_const() {
            let level = self.nodes[function.node()].0;
            let (high, low) = self.cofactors(function, level);
            if low == Lit::FALSE {
                visit(level as usize);
            }
            function = if low == Lit::FALSE { high } else { low };
        }
    }

    fn ite(&mut self, c: Lit, a: Lit, b: Lit) -> Option<Lit> {
        let (c, a, b) = if c.is_negated() {
            (!c, b, a)
        } else {
            (c, a, b)
        };
        let a = if a.node() == c.node() {
            Lit::TRUE ^ a.is_negated()
        } else {
            a
        };
        let b = if b.node() == c.node() {
            Lit::FALSE ^ b.is_negated()
        } else {
            b
        };
        if c == Lit::FALSE || a == b {
            return Some(b);
        }
        if a.is_const() && b.is_const() {
            return Some(c ^ b.is_negated());
        }
        let negate = a.is_negated();
        let key = [c, a ^ negate, b ^ negate];
        if let Some(&known) = self.computed.get(&key) {
            return Some(known ^ negate);
        }
        self.steps = self.steps.checked_sub(1)?;
        if self.steps.is_multiple_of(1 << 13) {
            self.limit.check().ok()?;
        }
        let level = key.iter().map(|lit| self.nodes[lit.node()].0).max()?;
        let [c, a, b] = key.map(|lit| self.cofactors(lit, level));
        let (high, low) = (self.ite(c.0, a.0, b.0)?, self.ite(c.1, a.1, b.1)?);
        let result = self.decision(level, high, low);
        self.computed.insert(key, result);
        Some(result ^ negate)
    }

    fn cofactors(&self, function: Lit, level: u32) -> (Lit, Lit) {
        let (own, high, low) = self.nodes[function.node()];
        if own == level {
            (high ^ function.is_negated(), low ^ function.is_negated())
        } else {
            (function, function)
        }
    }

    fn decision(&mut self, level: u32, high: Lit, low: Lit) -> Lit {
        if high == low {
            return low;
        }
        let negate = low.is_negated();
        let plain = self
            .unique
            .entry((level, high ^ negate, low ^ negate))
            .or_insert_with_key(|&decision| {
                self.nodes.push(decision);
                Lit::of(self.nodes.len() - 1)
            });
        *plain ^ negate
    }
}
