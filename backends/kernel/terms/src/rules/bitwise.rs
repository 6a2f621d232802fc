//! Not, and, or and xor at any width.

use super::{by, rule};
use crate::arena::{Node, Op, Term, Terms};
use crate::value::{bit, length, mask};
use ethnum::U256;

/// A mask with more runs of equal bits than this stays a mask.
const MAX_RUNS: u32 = 4;

impl Terms {
    /// Flips every bit.
    #[inline]
    pub fn not(&mut self, a: Term) -> Term {
        let width = self.width(a);
        if let Some(value) = self.as_wide_const(a) {
            return self.wide_constant(width, !value);
        }
        match self.node(a) {
            Node::Not(inner) => by("not-not", inner),
            Node::Ite(..) if self.leaves(a).is_some() => {
                by("not-choice", self.map_leaves(a, &mut Self::not))
            }
            _ => self.intern(Node::Not(a), width),
        }
    }

    /// Bitwise and.
    #[inline]
    pub fn and(&mut self, a: Term, b: Term) -> Term {
        match (a, b) {
            (Term::TRUE, other) | (other, Term::TRUE) if self.width(other) == 1 => other,
            _ => self.construct(Op::And, a, b, Self::and_rules),
        }
    }

    /// Bitwise or.
    pub fn or(&mut self, a: Term, b: Term) -> Term {
        let width = self.common_width(a, b);
        if let (Some(a), Some(b)) = (self.as_wide_const(a), self.as_wide_const(b)) {
            return self.wide_constant(width, a | b);
        }
        self.nested(|terms| terms.or_rules(a, b))
            .unwrap_or_else(|| self.or_by_and(a, b))
    }

    /// Bitwise exclusive or.
    #[inline]
    pub fn xor(&mut self, a: Term, b: Term) -> Term {
        self.construct(Op::Xor, a, b, Self::xor_rules)
    }

    /// There is no node for or, so De Morgan's laws need no rule.
    pub(super) fn or_by_and(&mut self, a: Term, b: Term) -> Term {
        let (a, b) = (self.not(a), self.not(b));
        let neither = self.and(a, b);
        self.not(neither)
    }

    pub(super) fn are_complements(&self, a: Term, b: Term) -> bool {
        self.node(a) == Node::Not(b) || self.node(b) == Node::Not(a)
    }

    fn and_rules(&mut self, a: Term, b: Term) -> Option<Term> {
        let ((a, b), width) = (self.ordered(a, b), self.width(a));
        if a == b {
            rule!("and-same", a);
        }
        if self.are_complements(a, b) {
            rule!("and-complement", self.zero(width));
        }
        if width == 1 {
            return self.conjunction_rules(a, b);
        }
        for (a, b) in [(a, b), (b, a)] {
            if self.facts(a).zeros | self.facts(b).ones == mask(width) {
                rule!("and-keeps-all", a);
            }
            if matches!(self.node(a), Node::Binary(Op::And, x, y) if x == b || y == b) {
                rule!("and-repeated", a);
            }
        }
        if let Some(value) = self.as_wide_const(b) {
            if let Node::Binary(Op::And, x, inner) = self.node(a)
                && let Some(both) = self.folded(Op::And, inner, b)
            {
                rule!("and-two-masks", self.and(x, both));
            }
            let zero = self.zero(width);
            rule!("and-mask", self.splice(value, a, zero)?);
        }
        rule!("and-narrow", self.narrowed(Op::And, a, b)?)
    }

    fn or_rules(&mut self, a: Term, b: Term) -> Option<Term> {
        let ((a, b), width) = (self.ordered(a, b), self.width(a));
        if width == 1 {
            return self.disjunction_rules(a, b);
        }
        if let Some(value) = self.as_wide_const(b)
            && self.leaves(a).is_none()
        {
            rule!("or-mask", self.splice(value, b, a)?);
        }
        if let Some(joined) = self.join_disjoint(a, b) {
            rule!("or-disjoint", joined);
        }
        let (a, b) = self.without_zero_extension(a, b)?;
        let narrow = self.or(a, b);
        rule!("or-narrow", self.zext(narrow, width))
    }

    fn xor_rules(&mut self, a: Term, b: Term) -> Option<Term> {
        let ((a, b), width) = (self.ordered(a, b), self.width(a));
        if a == b {
            rule!("xor-same", self.zero(width));
        }
        match self.as_wide_const(b) {
            Some(U256::ZERO) => rule!("xor-zero", a),
            Some(value) if value == mask(width) => rule!("xor-ones", self.not(a)),
            _ => {}
        }
        for (a, b) in [(a, b), (b, a)] {
            match self.node(a) {
                Node::Not(x) => {
                    let plain = self.xor(x, b);
                    rule!("xor-not", self.not(plain));
                }
                Node::Binary(Op::Xor, x, y) if x == b || y == b => {
                    rule!("xor-cancel", if x == b { y } else { x })
                }
                Node::Binary(Op::Xor, x, constant) if self.is_const(constant) => {
                    if let Some(both) = self.folded(Op::Xor, constant, b) {
                        rule!("xor-two-constants", self.xor(x, both));
                    }
                    let rest = self.xor(x, b);
                    rule!("xor-constant-last", self.xor(rest, constant));
                }
                _ => {}
            }
        }
        if let Some(joined) = self.join_disjoint(a, b) {
            rule!("xor-disjoint", joined);
        }
        rule!("xor-narrow", self.narrowed(Op::Xor, a, b)?)
    }

    /// The or of two terms that never have a 1 in the same place, as a concatenation.
    pub(super) fn join_disjoint(&mut self, a: Term, b: Term) -> Option<Term> {
        let all = mask(self.width(a));
        let (in_a, in_b) = (self.facts(a).zeros ^ all, self.facts(b).zeros ^ all);
        if in_a & in_b != 0 {
            return None;
        }
        self.splice(in_a, a, b).or_else(|| self.splice(in_b, b, a))
    }

    /// The bits of `a` where the selector has a 1, and of `b` elsewhere, if that takes few pieces.
    fn splice(&mut self, selector: U256, a: Term, b: Term) -> Option<Term> {
        let width = self.width(a);
        let mut edges = (selector ^ (selector >> 1u32)) & mask(width - 1);
        if edges.count_ones() >= MAX_RUNS {
            return None;
        }
        let (mut result, mut top) = (None, width);
        while top > 0 {
            let low = length(edges);
            let piece = self.extract(if bit(selector, low) { a } else { b }, low, top - low);
            result = Some(result.map_or(piece, |high| self.concat(high, piece)));
            edges &= mask(low.saturating_sub(1));
            top = low;
        }
        result
    }
}
