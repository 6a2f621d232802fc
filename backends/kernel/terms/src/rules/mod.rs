//! The constructors of the core operators, with their rewrite rules, one topic to a file.

mod algebra;
mod arithmetic;
mod bitwise;
mod boolean;
mod choice;
mod compare;
mod linear;
mod polynomial;
mod slices;

pub(crate) use linear::Sums;

use crate::arena::{Node, Op, Term, Terms};
use veq_core::work::prover::Unit;

/// Rules call constructors, which apply rules. Past this depth they build plain nodes, so the
/// stack never grows with the depth of a term.
const MAX_DEPTH: u32 = 40;
/// The same for the number of constructors that one call may lead to.
const MAX_STEPS: u32 = 1000;

/// Names the rule that made a term, so that the tests can tell that each rule was exercised.
#[inline]
pub(crate) fn by(_rule: &'static str, result: Term) -> Term {
    #[cfg(test)]
    crate::tests::FIRED.with_borrow_mut(|fired| *fired.entry(_rule).or_default() += 1);
    result
}

impl Terms {
    /// The simplifying constructor of a binary operator.
    pub(crate) fn build(&mut self, op: Op, a: Term, b: Term) -> Term {
        match op {
            Op::And => self.and(a, b),
            Op::Xor => self.xor(a, b),
            Op::Add => self.add(a, b),
            Op::Sub => self.sub(a, b),
            Op::Mul => self.mul(a, b),
            Op::Udiv => self.udiv(a, b),
            Op::Urem => self.urem(a, b),
            Op::Shl => self.shl(a, b),
            Op::Lshr => self.lshr(a, b),
            Op::Ashr => self.ashr(a, b),
            Op::Eq => self.eq(a, b),
            Op::Ult => self.ult(a, b),
            Op::Slt => self.slt(a, b),
        }
    }

    /// Folds constants; or else applies the first rule that fits; or else makes a plain node.
    #[inline]
    #[track_caller]
    fn construct(
        &mut self,
        op: Op,
        a: Term,
        b: Term,
        rules: impl FnOnce(&mut Self, Term, Term) -> Option<Term>,
    ) -> Term {
        if let Some(constant) = self.folded(op, a, b) {
            return constant;
        }
        let (node, width) = self.binary_node(op, a, b);
        self.rewrite(node, width, |terms| {
            terms
                .push_into_choice(op, a, b)
                .or_else(|| rules(terms, a, b))
        })
    }

    /// The term for a node whose operands are not all constants. The outcome is remembered, so
    /// that the same operation always gives the same term, and gives it quickly.
    fn rewrite(
        &mut self,
        node: Node,
        width: u32,
        rules: impl FnOnce(&mut Self) -> Option<Term>,
    ) -> Term {
        self.count(Unit::TermLookup, 1);
        if let Some(&known) = self.ids.get(&node) {
            return known;
        }
        match self.nested(rules) {
            Some(term) => *self.ids.entry(node).or_insert(term),
            None => self.intern(node, width),
        }
    }

    #[inline]
    fn nested(&mut self, rules: impl FnOnce(&mut Self) -> Option<Term>) -> Option<Term> {
        self.steps = if self.depth == 0 { 0 } else { self.steps + 1 };
        if self.depth >= MAX_DEPTH || self.steps >= MAX_STEPS {
            return None;
        }
        self.count(Unit::Rewrite, 1);
        self.depth += 1;
        let result = rules(self);
        self.depth -= 1;
        result
    }
}

/// Leaves a function of rules with the result of the named rule.
macro_rules! rule {
    ($name:literal, $result:expr) => {
        return Some($crate::rules::by($name, $result))
    };
}
use rule;
