//! Sums, products, unsigned division and shifts.

use super::{by, rule};
use crate::arena::{Node, Op, Term, Terms};
use crate::value::{bit, mask};
use ethnum::U256;

impl Terms {
    /// The wrapping sum.
    #[inline]
    pub fn add(&mut self, a: Term, b: Term) -> Term {
        self.construct(Op::Add, a, b, |terms, a, b| {
            if terms.width(a) == 1 {
                rule!("add-bits", terms.xor(a, b));
            }
            Some(terms.linear(&[(a, 1), (b, 1)], |terms| terms.plain_add(a, b)))
        })
    }

    /// The wrapping difference.
    #[inline]
    pub fn sub(&mut self, a: Term, b: Term) -> Term {
        self.construct(Op::Sub, a, b, |terms, a, b| {
            if terms.is_const(b) || terms.width(a) == 1 {
                let negated = if terms.is_const(b) { terms.neg(b) } else { b };
                rule!("sub-as-add", terms.add(a, negated));
            }
            Some(terms.linear(&[(a, 1), (b, u128::MAX)], |terms| {
                terms.binary(Op::Sub, a, b)
            }))
        })
    }

    /// The wrapping negation.
    pub fn neg(&mut self, a: Term) -> Term {
        let zero = self.zero(self.width(a));
        self.sub(zero, a)
    }

    /// The wrapping product.
    #[inline]
    pub fn mul(&mut self, a: Term, b: Term) -> Term {
        self.construct(Op::Mul, a, b, Self::mul_rules)
    }

    /// The unsigned quotient; all ones if `b` is 0.
    pub fn udiv(&mut self, a: Term, b: Term) -> Term {
        self.construct(Op::Udiv, a, b, |terms, a, b| {
            if let Some(exponent) = terms.exponent(b) {
                rule!("udiv-power", terms.shift_right(a, exponent, Self::zext));
            }
            if terms.facts(b).min == 0 {
                return None;
            }
            rule!("udiv-narrow", terms.narrowed(Op::Udiv, a, b)?)
        })
    }

    /// The unsigned remainder; `a` if `b` is 0.
    pub fn urem(&mut self, a: Term, b: Term) -> Term {
        self.construct(Op::Urem, a, b, |terms, a, b| {
            if terms.facts(a).max < terms.facts(b).min {
                rule!("urem-small", a);
            }
            if let Some(exponent) = terms.exponent(b) {
                let low_bits = terms.wide_constant(terms.width(a), mask(exponent));
                rule!("urem-power", terms.and(a, low_bits));
            }
            rule!("urem-narrow", terms.narrowed(Op::Urem, a, b)?)
        })
    }

    /// Shifts left; 0 if the amount is the width or more.
    #[inline]
    pub fn shl(&mut self, a: Term, amount: Term) -> Term {
        self.construct(Op::Shl, a, amount, |terms, a, amount| {
            let power = U256::ONE
                .checked_shl(terms.shift_amount(amount)?)
                .unwrap_or_default();
            let power = terms.wide_constant(terms.width(a), power);
            rule!("shl-constant", terms.mul(a, power))
        })
    }

    /// Shifts right, filling with zeros; 0 if the amount is the width or more.
    #[inline]
    pub fn lshr(&mut self, a: Term, amount: Term) -> Term {
        self.construct(Op::Lshr, a, amount, |terms, a, amount| {
            match terms.shift_amount(amount)? {
                amount if amount == terms.width(a) => rule!("lshr-all", terms.zero(amount)),
                amount => rule!("lshr-constant", terms.shift_right(a, amount, Self::zext)),
            }
        })
    }

    /// Shifts right, filling with the sign; only the sign if the amount is the width or more.
    pub fn ashr(&mut self, a: Term, amount: Term) -> Term {
        self.construct(Op::Ashr, a, amount, |terms, a, amount| {
            let top = terms.width(a) - 1;
            if bit(terms.facts(a).zeros, top) {
                rule!("ashr-positive", terms.lshr(a, amount));
            }
            let amount = terms.shift_amount(amount)?.min(top);
            rule!("ashr-constant", terms.shift_right(a, amount, Self::sext))
        })
    }

    fn mul_rules(&mut self, a: Term, b: Term) -> Option<Term> {
        let ((a, b), width) = (self.ordered(a, b), self.width(a));
        if width == 1 {
            rule!("mul-bits", self.and(a, b));
        }
        if let Some(factor) = self.as_wide_const(b) {
            return Some(self.linear(&[(a, factor.as_u128())], |terms| terms.plain_scale(a, b)));
        }
        for (a, b) in [(a, b), (b, a)] {
            if self.facts(a).max == 1 {
                let (is_one, zero) = (self.extract(a, 0, 1), self.zero(width));
                rule!("mul-flag", self.ite(is_one, b, zero));
            }
            if let Node::Binary(Op::Mul, x, factor) = self.node(a)
                && self.is_const(factor)
            {
                let product = self.mul(x, b);
                rule!("mul-constant-last", self.mul(product, factor));
            }
        }
        None
    }

    fn plain_scale(&mut self, a: Term, factor: Term) -> Term {
        let width = self.width(a);
        match self.exponent(factor) {
            Some(0) => a,
            Some(exponent) => {
                let (kept, zeros) = (self.extract(a, 0, width - exponent), self.zero(exponent));
                by("mul-power", self.concat(kept, zeros))
            }
            None => self.binary(Op::Mul, a, factor),
        }
    }

    /// The logarithm of a constant power of two.
    fn exponent(&self, term: Term) -> Option<u32> {
        self.as_wide_const(term)
            .filter(|value| value.is_power_of_two())
            .map(U256::trailing_zeros)
    }

    /// A constant amount, at most the width.
    fn shift_amount(&self, amount: Term) -> Option<u32> {
        Some(
            self.as_wide_const(amount)?
                .min(self.width(amount).into())
                .as_u32(),
        )
    }

    fn shift_right(
        &mut self,
        a: Term,
        amount: u32,
        extend: fn(&mut Self, Term, u32) -> Term,
    ) -> Term {
        let width = self.width(a);
        let kept = self.extract(a, amount, width - amount);
        extend(self, kept, width)
    }
}
