//! Looks inside terms, for callers that guess at what is true of them.

use crate::arena::{Node, Op, Term, Terms};
use rustc_hash::{FxHashMap, FxHashSet};
use veq_core::work::prover::Unit;

/// What a comparison asks.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Relation {
    /// `a == b`.
    Equal,
    /// `a < b`, unsigned.
    Below,
    /// `a < b`, signed.
    Less,
}

/// A narrower product is no trouble for a solver.
const HARD_WIDTH: u32 = 12;

impl Terms {
    /// The terms that a term is made from.
    pub fn operands(&self, term: Term) -> Vec<Term> {
        let mut operands = Vec::new();
        self.for_operands(term, |operand| operands.push(operand));
        operands
    }

    /// The name of a variable, or of the function that a term applies.
    pub fn label(&self, term: Term) -> Option<&str> {
        match self.node(term) {
            Node::Apply(function, _) => Some(&self.functions[function].name),
            _ => self.var_name(term),
        }
    }

    /// The arguments of an application. Any other term has none.
    pub fn arguments(&self, term: Term) -> &[Term] {
        match self.node(term) {
            Node::Apply(_, list) => &self.arguments[list],
            _ => &[],
        }
    }

    /// An application with another last argument. Any other term stays as it is.
    pub fn with_last_argument(&mut self, term: Term, last: Term) -> Term {
        let (Some(name), Some((_, others))) = (self.label(term), self.arguments(term).split_last())
        else {
            return term;
        };
        let (name, arguments) = (name.to_owned(), [others, &[last]].concat());
        self.apply(&name, &arguments, self.width(term))
    }

    /// The applications in a term that some path from its top meets first.
    pub fn outermost_applications(&self, root: Term) -> Vec<Term> {
        let is_application = |term| matches!(self.node(term), Node::Apply(..));
        let above = self.subterms(&[root], is_application);
        let mut found = Vec::from_iter(above.into_iter().flat_map(|term| self.operands(term)));
        found.push(root);
        found.retain(|&term| is_application(term));
        found
    }

    /// The relation and the operands, if the term is a comparison.
    pub fn as_comparison(&self, term: Term) -> Option<(Relation, Term, Term)> {
        match self.node(term) {
            Node::Binary(Op::Eq, a, b) => Some((Relation::Equal, a, b)),
            Node::Binary(Op::Ult, a, b) => Some((Relation::Below, a, b)),
            Node::Binary(Op::Slt, a, b) => Some((Relation::Less, a, b)),
            _ => None,
        }
    }

    /// Booleans that are no conjunctions, and that all hold just when the roots do.
    pub fn conjuncts(&self, roots: &[Term]) -> Vec<Term> {
        let mut found = self.leaves_below(roots, |node| match node {
            Node::Binary(Op::And, a, b) => Some([a, b]),
            _ => None,
        });
        found.retain(|&term| term != Term::TRUE);
        found
    }

    /// The terms that a tree of choices chooses between.
    pub fn choices(&self, root: Term) -> Vec<Term> {
        self.leaves_below(&[root], |node| match node {
            Node::Ite(_, a, b) => Some([a, b]),
            _ => None,
        })
    }

    /// Conditions in which products and quotients are uninterpreted, so that they hold if these do.
    /// `None` if there are none to hide.
    pub fn without_products(&mut self, conditions: &[Term]) -> Option<Vec<Term>> {
        let (mut map, mut symmetries) = (FxHashMap::default(), Vec::new());
        for term in self.subterms(conditions, |_| false) {
            if let Node::Binary(op @ (Op::Mul | Op::Udiv | Op::Urem), a, b) = self.node(term)
                && self.width(term) >= HARD_WIDTH
            {
                let (name, width) = (format!("hidden {op:?}"), self.width(term));
                let operands = self.substitute(&[a, b], &map);
                let hidden = self.apply(&name, &operands, width);
                if op == Op::Mul && !self.is_const(b) {
                    let swapped = self.apply(&name, &[operands[1], operands[0]], width);
                    symmetries.push(self.eq(hidden, swapped));
                }
                map.insert(term, hidden);
            }
        }
        (!map.is_empty()).then(|| [symmetries, self.substitute(conditions, &map)].concat())
    }

    /// A term rounded down to a multiple of a power of two.
    pub fn aligned(&mut self, term: Term, align: u64) -> Term {
        let align = self.constant(self.width(term), align.into());
        let quotient = self.udiv(term, align);
        self.mul(quotient, align)
    }

    fn leaves_below(&self, roots: &[Term], open: impl Fn(Node) -> Option<[Term; 2]>) -> Vec<Term> {
        let (mut pending, mut seen) = (
            Vec::from_iter(roots.iter().rev().copied()),
            FxHashSet::default(),
        );
        let mut leaves = Vec::new();
        while let Some(term) = pending.pop() {
            match open(self.node(term)) {
                _ if !seen.insert(term) => {}
                Some([a, b]) => pending.extend([b, a]),
                None => leaves.push(term),
            }
        }
        self.count(Unit::VisitedTerm, seen.len());
        leaves
    }
}
