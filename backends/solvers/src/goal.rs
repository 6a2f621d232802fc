//! A hard query, simplified by its own conjuncts, with solvers that take them as facts.

use crate::circuit::{Cone, Gate, Graph, Lit};
use crate::patterns::exhaust;
use crate::sat::{Allowance, Outcome, Sat};
use crate::{Limit, Reason, bdd};
use rustc_hash::FxHashSet;
use veq_core::work::prover::Unit;

/// How often the conjuncts are put into each other, if each time finds new ones.
const SIMPLIFICATIONS: usize = 6;
/// The newest few conjuncts hold the question; the older ones are its context.
const NEWEST_CONJUNCTS: usize = 16;
/// The work of the other methods that stands for one conflict.
pub(crate) const GATES_PER_CONFLICT: u64 = 4000;
const STEPS_PER_CONFLICT: u64 = 32;

/// Its widest disjunction is taken apart: "some output differs" is refuted one output at a time,
/// in a solver that holds little more than that output.
pub(crate) struct Goal {
    pub cone: Cone,
    /// The conjuncts other than that disjunction.
    context: Vec<Lit>,
    /// The disjuncts not yet refuted, the oldest last.
    cases: Vec<Lit>,
    /// Refuted disjuncts, negated, and at first every conjunct: what `whole` is yet to be told.
    news: Vec<Lit>,
    whole: Sat,
    part: Sat,
    /// The greatest effort that enumeration has had.
    tried: u64,
}

impl Goal {
    /// `None` if simplifying refutes the roots.
    pub fn new(graph: &mut Graph, roots: &[Lit], limit: &Limit) -> Result<Option<Goal>, Reason> {
        let mut context = conjuncts(graph, roots);
        for _ in 0..SIMPLIFICATIONS {
            let simpler = assume_in_each_other(graph, &context, limit)?;
            let simpler = conjuncts(graph, &simpler);
            if std::mem::replace(&mut context, simpler) == context {
                break;
            }
        }
        if is_contradictory(&context) {
            return Ok(None);
        }
        let (cone, news) = (Cone::new(graph, &context, limit)?, context.clone());
        let disjunctions = context
            .iter()
            .rev()
            .take(NEWEST_CONJUNCTS)
            .map(|&conjunct| (conjunct, conjuncts(graph, &[!conjunct])));
        let (widest, negated) = disjunctions
            .max_by_key(|(_, negated)| negated.len())
            .unwrap_or((Lit::TRUE, vec![Lit::FALSE]));
        context.retain(|&conjunct| conjunct != widest);
        let cases = negated.into_iter().rev().map(|lit| !lit).collect();
        Ok(Some(Goal {
            cone,
            context,
            cases,
            news,
            whole: Sat::new(),
            part: Sat::new(),
            tried: 0,
        }))
    }

    pub fn memory_bytes(&self) -> usize {
        self.whole.memory_bytes() + self.part.memory_bytes() + self.cone.memory_bytes()
    }

    /// Tries enumeration on the whole query, unless it has failed with this effort.
    pub fn enumerate(&mut self, effort: u64, limit: &Limit) -> Result<Outcome, Reason> {
        if effort <= std::mem::replace(&mut self.tried, effort) {
            return Ok(Outcome::Open);
        }
        exhaust(&self.cone, effort.saturating_mul(GATES_PER_CONFLICT), limit)
    }

    /// The query for diagrams, which take the cases one at a time.
    pub fn race(&self, graph: &mut Graph, limit: &Limit) -> Result<(Cone, bdd::Race), Reason> {
        let roots: Vec<Lit> = self
            .context
            .iter()
            .chain(self.cases.iter().rev())
            .copied()
            .collect();
        let cone = Cone::new(graph, &roots, limit)?;
        let race = bdd::Race::new(&cone, self.context.len());
        Ok((cone, race))
    }

    /// Goes on for about `effort` conflicts.
    pub fn advance(
        &mut self,
        graph: &mut Graph,
        effort: u64,
        allowance: &mut Allowance,
    ) -> Result<Outcome, Reason> {
        let limit = allowance.limit;
        let mut share = effort;
        if self.cases.len() > 1 {
            let open = self.cases.len();
            allowance.limit = limit.less_memory(self.whole.memory_bytes());
            match self.refute_cases(graph, effort, allowance)? {
                // The whole query always gets a share, since a late case may be easy to satisfy.
                Outcome::Open if self.cases.len() < open => share /= 8,
                Outcome::Open => {}
                settled => return Ok(settled),
            }
        }
        allowance.limit = limit.less_memory(self.part.memory_bytes());
        self.whole
            .assert(graph, &std::mem::take(&mut self.news), &allowance.limit)?;
        self.whole.solve(graph, &self.cone, &[], share, allowance)
    }

    fn refute_cases(
        &mut self,
        graph: &mut Graph,
        effort: u64,
        allowance: &mut Allowance,
    ) -> Result<Outcome, Reason> {
        let mut left = effort;
        while let Some(&case) = self.cases.last() {
            if left == 0 {
                return Ok(Outcome::Open);
            }
            let (before, cone) = (
                allowance.conflicts,
                Cone::new(
                    graph,
                    &[&self.context[..], &[case]].concat(),
                    &allowance.limit,
                )?,
            );
            if self.part.gates() == 0 || self.part.dwarfs(&cone) {
                self.part = Sat::new();
                self.part.assert(graph, &self.context, &allowance.limit)?;
            }
            let mut outcome = self.part.solve(graph, &cone, &[case], left, allowance)?;
            if matches!(outcome, Outcome::Open)
                && left == effort
                && 2 * cone.gates.len() < self.cone.gates.len()
            {
                outcome = outright(&cone, effort, &allowance.limit)?;
            }
            if !matches!(outcome, Outcome::Unsat) {
                return Ok(outcome);
            }
            self.part.assert(graph, &[!case], &allowance.limit)?;
            self.news.extend(self.cases.pop().map(|case| !case));
            left = left.saturating_sub(before - allowance.conflicts + 1);
        }
        Ok(Outcome::Unsat)
    }
}

fn outright(cone: &Cone, effort: u64, limit: &Limit) -> Result<Outcome, Reason> {
    match exhaust(cone, effort.saturating_mul(GATES_PER_CONFLICT), limit)? {
        Outcome::Open => bdd::decide(cone, effort.saturating_mul(STEPS_PER_CONFLICT), limit),
        settled => Ok(settled),
    }
}

/// The conjuncts, each rebuilt with those below it taken as true. A bound on an index thus
/// removes the index's high bits from every circuit.
fn assume_in_each_other(
    graph: &mut Graph,
    conjuncts: &[Lit],
    limit: &Limit,
) -> Result<Vec<Lit>, Reason> {
    if is_contradictory(conjuncts) {
        return Ok(vec![Lit::FALSE]);
    }
    let cone = Cone::new(graph, conjuncts, limit)?;
    let mut assumed = vec![None; cone.gates.len()];
    cone.roots
        .iter()
        .for_each(|root| assumed[root.node()] = Some(root.is_negated()));
    let (mut images, mut roots) = (Vec::new(), Vec::new());
    for (position, negated) in assumed.into_iter().enumerate() {
        limit.count(Unit::RebuiltGate, 1);
        let rebuilt = cone.rebuild_next(graph, &images);
        roots.extend(negated.map(|negated| rebuilt ^ negated));
        images.push(negated.map_or(rebuilt, |negated| Lit::TRUE ^ negated));
        if position.is_multiple_of(1 << 14) {
            limit.check_with_memory(graph.memory_bytes())?;
        }
    }
    Ok(roots)
}

/// Whether sorted conjuncts contradict each other on their face.
pub(crate) fn is_contradictory(conjuncts: &[Lit]) -> bool {
    conjuncts.contains(&Lit::FALSE) || conjuncts.windows(2).any(|pair| pair[0] == !pair[1])
}

/// The leaves of the tree of ands under some roots, sorted.
pub(crate) fn conjuncts(graph: &Graph, roots: &[Lit]) -> Vec<Lit> {
    let (mut pending, mut seen, mut leaves) = (roots.to_vec(), FxHashSet::default(), Vec::new());
    while let Some(lit) = pending.pop() {
        match graph.gates[lit.node()] {
            _ if lit == Lit::TRUE || !seen.insert(lit) => {}
            Gate::And(operands) if !lit.is_negated() => pending.extend(operands),
            _ => leaves.push(lit),
        }
    }
    leaves.sort_unstable();
    leaves
}
