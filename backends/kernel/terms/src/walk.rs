//! Walks over terms. None recurses, since a term may be a million nodes deep.

use crate::arena::{Node, Term, Terms};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::HashMap;
use std::hash::BuildHasher;
use veq_core::work::prover::Unit;

impl Terms {
    /// The variables that occur in some terms, oldest first.
    pub fn variables(&self, roots: &[Term]) -> Vec<Term> {
        let mut variables = self.subterms(roots, |_| false);
        variables.retain(|&term| matches!(self.node(term), Node::Var(_)));
        variables
    }

    /// The number of distinct subterms that are not constants.
    pub fn size(&self, roots: &[Term]) -> usize {
        self.subterms(roots, |_| false).len()
    }

    /// Rebuilds some terms, simplifying, with each key of the map replaced by its value. A key
    /// is any term but a constant. Replacements are not searched in their turn.
    pub fn substitute<S: BuildHasher>(
        &mut self,
        roots: &[Term],
        map: &HashMap<Term, Term, S>,
    ) -> Vec<Term> {
        let mut rebuilt = FxHashMap::default();
        let image = |rebuilt: &FxHashMap<Term, Term>, term| {
            *map.get(&term).or(rebuilt.get(&term)).unwrap_or(&term)
        };
        for term in self.subterms(roots, |term| map.contains_key(&term)) {
            let mut has_changed = false;
            self.for_operands(term, |operand| {
                has_changed |= image(&rebuilt, operand) != operand
            });
            if has_changed {
                let new = self.rebuild(term, |operand| image(&rebuilt, operand));
                rebuilt.insert(term, new);
            }
        }
        roots.iter().map(|&root| image(&rebuilt, root)).collect()
    }

    /// The subterms that are neither constants nor skipped, operands before their users.
    pub fn subterms(&self, roots: &[Term], skip: impl Fn(Term) -> bool) -> Vec<Term> {
        let (mut pending, mut seen, mut found) = (roots.to_vec(), FxHashSet::default(), Vec::new());
        while let Some(term) = pending.pop() {
            if !self.is_const(term) && !skip(term) && seen.insert(term) {
                found.push(term);
                self.for_operands(term, |operand| pending.push(operand));
            }
        }
        self.count(Unit::VisitedTerm, found.len());
        found.sort_unstable();
        found
    }

    pub fn for_operands(&self, term: Term, mut visit: impl FnMut(Term)) {
        match self.node(term) {
            Node::Const | Node::Var(_) => {}
            Node::Not(a) | Node::Extract(a, ..) | Node::Sext(a, _) | Node::Lookup(_, a, _) => {
                visit(a)
            }
            Node::Binary(_, a, b) | Node::Concat(a, b) => [a, b].into_iter().for_each(visit),
            Node::Ite(c, a, b) => [c, a, b].into_iter().for_each(visit),
            Node::Apply(_, list) => self.arguments[list].iter().copied().for_each(visit),
        }
    }

    pub(crate) fn rebuild(&mut self, term: Term, image: impl Fn(Term) -> Term) -> Term {
        match self.node(term) {
            Node::Const | Node::Var(_) => term,
            Node::Not(a) => self.not(image(a)),
            Node::Binary(op, a, b) => self.build(op, image(a), image(b)),
            Node::Ite(c, a, b) => self.ite(image(c), image(a), image(b)),
            Node::Extract(a, low, width) => self.extract(image(a), low, width),
            Node::Concat(a, b) => self.concat(image(a), image(b)),
            Node::Sext(a, width) => self.sext(image(a), width),
            Node::Lookup(table, index, width) => {
                self.lookup(&self.tables[table].clone(), width, image(index))
            }
            Node::Apply(function, list) => {
                let function = self.functions[function].clone();
                let arguments: Vec<Term> = self.arguments[list]
                    .iter()
                    .map(|&term| image(term))
                    .collect();
                match function.float {
                    Some(op) => self.float_arithmetic(op, &arguments),
                    None => self.apply(&function.name, &arguments, function.width),
                }
            }
        }
    }
}
