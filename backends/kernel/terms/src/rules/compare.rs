//! Equality and order.

use super::rule;
use crate::arena::{Node, Op, Term, Terms};
use crate::value::{bit, mask};
use ethnum::U256;

/// How deep equality follows choices: each level may double the work.
const CHOICE_DEPTH: u32 = 6;

impl Terms {
    /// Whether `a == b`.
    #[inline]
    pub fn eq(&mut self, a: Term, b: Term) -> Term {
        if a == b {
            return Term::TRUE;
        }
        self.construct(Op::Eq, a, b, Self::eq_rules)
    }

    /// Whether `a < b`, unsigned.
    #[inline]
    pub fn ult(&mut self, a: Term, b: Term) -> Term {
        self.construct(Op::Ult, a, b, Self::ult_rules)
    }

    /// Whether `a < b`, signed.
    #[inline]
    pub fn slt(&mut self, a: Term, b: Term) -> Term {
        self.construct(Op::Slt, a, b, Self::slt_rules)
    }

    fn eq_rules(&mut self, a: Term, b: Term) -> Option<Term> {
        let (a, b) = self.ordered(a, b);
        if self.width(a) == 1 {
            let differ = self.xor(a, b);
            rule!("eq-bits", self.not(differ));
        }
        if self.facts(a).excludes(&self.facts(b)) {
            rule!("eq-excluded", Term::FALSE);
        }
        self.cancel_sums(a, b)
            .or_else(|| self.eq_operand_rules(a, b))
            .or_else(|| self.eq_choice_rules(a, b))
            .or_else(|| self.polynomial_identity(a, b))
    }

    fn eq_operand_rules(&mut self, a: Term, b: Term) -> Option<Term> {
        match (self.node(a), self.node(b)) {
            (Node::Not(x), Node::Not(_) | Node::Const) => {
                let y = self.not(b);
                rule!("eq-not", self.eq(x, y))
            }
            (Node::Binary(Op::Xor, x, y), Node::Const)
                if self.is_const(y) || self.as_const(b) == Some(0) =>
            {
                let rest = self.xor(y, b);
                rule!("eq-xor-constant", self.eq(x, rest))
            }
            (Node::Binary(Op::Xor, x, y), Node::Binary(Op::Xor, u, v)) => {
                let pairings = [(x, u, y, v), (x, v, y, u), (y, u, x, v), (y, v, x, u)];
                let (_, _, x, y) = pairings.into_iter().find(|(x, y, ..)| x == y)?;
                rule!("eq-xor-shared", self.eq(x, y))
            }
            (Node::Sext(x, _), Node::Sext(y, _)) if self.width(x) == self.width(y) => {
                rule!("eq-sext", self.eq(x, y))
            }
            (Node::Concat(high, low), Node::Const | Node::Concat(..)) => {
                let seam = self.width(low);
                if matches!(self.node(b), Node::Concat(_, other) if self.width(other) != seam) {
                    let (a, b) = self.without_zero_extension(a, b)?;
                    rule!("eq-narrow", self.eq(a, b));
                }
                let (b_high, b_low) = (
                    self.extract(b, seam, self.width(high)),
                    self.extract(b, 0, seam),
                );
                // A word that is joined from bytes stays whole, so that its comparisons relate.
                if self.is_const(b) && !self.is_const(high) && !self.is_const(low) {
                    return None;
                }
                let (high, low) = (self.eq(high, b_high), self.eq(low, b_low));
                rule!("eq-concat", self.and(high, low))
            }
            _ => None,
        }
    }

    fn eq_choice_rules(&mut self, a: Term, b: Term) -> Option<Term> {
        if self.depth > CHOICE_DEPTH {
            return None;
        }
        if let (Some((c, x, y)), Some((d, u, v))) = (self.as_ite(a), self.as_ite(b))
            && c == d
        {
            let (then, otherwise) = (self.eq(x, u), self.eq(y, v));
            rule!("eq-ites", self.ite(c, then, otherwise));
        }
        for (a, b) in [(a, b), (b, a)] {
            let Some((condition, x, y)) = self.as_ite(a) else {
                continue;
            };
            if [x, y].iter().any(|&arm| {
                arm == b || (self.is_const(b) && !self.facts(arm).admits(self.facts(b).min))
            }) {
                let (then, otherwise) = (self.eq(x, b), self.eq(y, b));
                rule!("eq-arm-decided", self.ite(condition, then, otherwise));
            }
        }
        None
    }

    fn ult_rules(&mut self, a: Term, b: Term) -> Option<Term> {
        let (left, right, width) = (self.facts(a), self.facts(b), self.width(a));
        if left.max < right.min {
            rule!("ult-always", Term::TRUE);
        }
        if left.min >= right.max || a == b {
            rule!("ult-never", Term::FALSE);
        }
        if self.is_const(a) {
            let next = self.wide_constant(width, left.min + 1);
            rule!("ult-constant-last", self.uge(b, next));
        }
        if self.is_const(b) && left.min + 1 == right.min {
            let least = self.wide_constant(width, left.min);
            rule!("ult-only-least", self.eq(a, least));
        }
        if self.is_const(b) && left.max == right.min {
            rule!("ult-all-but-greatest", self.ne(a, b));
        }
        if let Some((a, b)) = self.without_zero_extension(a, b) {
            rule!("ult-narrow", self.ult(a, b));
        }
        match (self.node(a), self.node(b)) {
            (Node::Not(x), Node::Not(y)) => rule!("ult-not", self.ult(y, x)),
            (Node::Concat(x, low), Node::Concat(y, other)) if low == other => {
                rule!("ult-same-low", self.ult(x, y))
            }
            (Node::Binary(Op::Urem, _, divisor), _) if divisor == b => {
                let is_zero = self.is_zero(b);
                rule!("ult-remainder", self.not(is_zero))
            }
            (Node::Binary(Op::Add, x, y), _)
                if (x == b || y == b) && self.facts(x).max <= mask(width) - self.facts(y).max =>
            {
                rule!("ult-no-carry", Term::FALSE)
            }
            _ => None,
        }
    }

    fn slt_rules(&mut self, a: Term, b: Term) -> Option<Term> {
        let ((a_min, a_max), (b_min, b_max)) = (self.signed_range(a), self.signed_range(b));
        let top = self.width(a) - 1;
        if a_max < b_min {
            rule!("slt-always", Term::TRUE);
        }
        if a_min >= b_max || a == b {
            rule!("slt-never", Term::FALSE);
        }
        let (left, right) = (self.facts(a), self.facts(b));
        if bit((left.zeros & right.zeros) | (left.ones & right.ones), top) {
            rule!("slt-same-sign", self.ult(a, b));
        }
        if self.is_const(a) {
            let next = self.wide_constant(top + 1, left.min.wrapping_add(U256::ONE));
            rule!("slt-constant-last", self.sge(b, next));
        }
        if right.max == 0 {
            rule!("slt-zero", self.extract(a, top, 1));
        }
        let narrow = left.signed_width.max(right.signed_width);
        let is_extended = |term| matches!(self.node(term), Node::Sext(..) | Node::Const);
        if narrow <= top && is_extended(a) && is_extended(b) {
            let (a, b) = (self.extract(a, 0, narrow), self.extract(b, 0, narrow));
            rule!("slt-narrow", self.slt(a, b));
        }
        None
    }
}
