//! Operators that are written in terms of the core ones.

use crate::arena::{MAX_WIDTH, Term, Terms};
use crate::value::{length, mask};
use ethnum::{I256, U256};

impl Terms {
    /// Whether `a != b`.
    pub fn ne(&mut self, a: Term, b: Term) -> Term {
        let equal = self.eq(a, b);
        self.not(equal)
    }

    /// Whether `a <= b`, unsigned.
    pub fn ule(&mut self, a: Term, b: Term) -> Term {
        self.uge(b, a)
    }

    /// Whether `a > b`, unsigned.
    pub fn ugt(&mut self, a: Term, b: Term) -> Term {
        self.ult(b, a)
    }

    /// Whether `a >= b`, unsigned.
    pub fn uge(&mut self, a: Term, b: Term) -> Term {
        let less = self.ult(a, b);
        self.not(less)
    }

    /// Whether `a <= b`, signed.
    pub fn sle(&mut self, a: Term, b: Term) -> Term {
        self.sge(b, a)
    }

    /// Whether `a > b`, signed.
    pub fn sgt(&mut self, a: Term, b: Term) -> Term {
        self.slt(b, a)
    }

    /// Whether `a >= b`, signed.
    pub fn sge(&mut self, a: Term, b: Term) -> Term {
        let less = self.slt(a, b);
        self.not(less)
    }

    /// Whether no bit is set.
    pub fn is_zero(&mut self, a: Term) -> Term {
        let zero = self.zero(self.width(a));
        self.eq(a, zero)
    }

    /// The top bit.
    pub fn sign(&mut self, a: Term) -> Term {
        self.extract(a, self.width(a) - 1, 1)
    }

    /// The unsigned minimum.
    pub fn umin(&mut self, a: Term, b: Term) -> Term {
        self.sorted(a, b, Self::ult, true)
    }

    /// The unsigned maximum.
    pub fn umax(&mut self, a: Term, b: Term) -> Term {
        self.sorted(a, b, Self::ult, false)
    }

    /// The signed minimum.
    pub fn smin(&mut self, a: Term, b: Term) -> Term {
        self.sorted(a, b, Self::slt, true)
    }

    /// The signed maximum.
    pub fn smax(&mut self, a: Term, b: Term) -> Term {
        self.sorted(a, b, Self::slt, false)
    }

    /// The wrapping absolute value.
    pub fn abs(&mut self, a: Term) -> Term {
        let negative = self.sign(a);
        self.negate_if(negative, a)
    }

    /// The signed quotient, rounded towards zero. Division by 0 gives 1 if `a < 0`, else -1.
    pub fn sdiv(&mut self, a: Term, b: Term) -> Term {
        let (x, y) = (self.abs(a), self.abs(b));
        let quotient = self.udiv(x, y);
        let (a_sign, b_sign) = (self.sign(a), self.sign(b));
        let negative = self.xor(a_sign, b_sign);
        self.negate_if(negative, quotient)
    }

    /// The signed remainder, with the sign of `a`; `a` if `b` is 0.
    pub fn srem(&mut self, a: Term, b: Term) -> Term {
        let (x, y) = (self.abs(a), self.abs(b));
        let (remainder, negative) = (self.urem(x, y), self.sign(a));
        self.negate_if(negative, remainder)
    }

    /// The high half of `high:low` shifted left by `amount` modulo the width.
    pub fn fshl(&mut self, high: Term, low: Term, amount: Term) -> Term {
        let (amount, rest) = self.funnel_amounts(amount);
        let (high, low) = (self.shl(high, amount), self.lshr(low, rest));
        self.or(high, low)
    }

    /// The low half of `high:low` shifted right by `amount` modulo the width.
    pub fn fshr(&mut self, high: Term, low: Term, amount: Term) -> Term {
        let (amount, rest) = self.funnel_amounts(amount);
        let (high, low) = (self.shl(high, rest), self.lshr(low, amount));
        self.or(high, low)
    }

    /// The number of bits set.
    pub fn ctpop(&mut self, a: Term) -> Term {
        let width = self.width(a);
        if let Some(value) = self.as_wide_const(a) {
            return self.constant(width, value.count_ones().into());
        }
        if width == 1 {
            return a;
        }
        let counts = self.halves(a).map(|half| {
            let count = self.ctpop(half);
            self.resize(count, length(width.into()))
        });
        let count = self.add(counts[0], counts[1]);
        self.zext(count, width)
    }

    /// The number of zeros above the highest 1; the width if there is none.
    pub fn ctlz(&mut self, a: Term) -> Term {
        let width = self.width(a);
        match self.as_wide_const(a) {
            Some(value) => self.constant(width, (width - length(value)).into()),
            None => self.count_zeros(a, (0..width).rev()),
        }
    }

    /// The number of zeros below the lowest 1; the width if there is none.
    pub fn cttz(&mut self, a: Term) -> Term {
        let width = self.width(a);
        match self.as_wide_const(a) {
            Some(value) => self.constant(width, value.trailing_zeros().min(width).into()),
            None => self.count_zeros(a, 0..width),
        }
    }

    /// Reverses the bytes. The width is a multiple of 8.
    pub fn bswap(&mut self, a: Term) -> Term {
        assert!(
            self.width(a).is_multiple_of(8),
            "only whole bytes can be swapped"
        );
        self.reverse(a, 8)
    }

    /// Reverses the bits.
    pub fn bitreverse(&mut self, a: Term) -> Term {
        self.reverse(a, 1)
    }

    /// Whether the unsigned sum overflows.
    pub fn uadd_overflows(&mut self, a: Term, b: Term) -> Term {
        let ((a, b), all) = (self.ordered(a, b), mask(self.common_width(a, b)));
        if self.facts(a).max <= all - self.facts(b).max {
            return Term::FALSE;
        }
        if self.is_const(b) {
            let room = self.not(b);
            return self.ult(room, a);
        }
        let sum = self.add(a, b);
        self.ult(sum, a)
    }

    /// Whether the unsigned difference overflows.
    pub fn usub_overflows(&mut self, a: Term, b: Term) -> Term {
        self.ult(a, b)
    }

    /// Whether the unsigned product overflows.
    pub fn umul_overflows(&mut self, a: Term, b: Term) -> Term {
        let ((a, b), width) = (self.ordered(a, b), self.common_width(a, b));
        let greatest = self.facts(a).max.checked_mul(self.facts(b).max);
        if greatest.is_some_and(|product| product <= mask(width)) {
            return Term::FALSE;
        }
        let all = self.ones(width);
        self.product_exceeds(a, b, all)
    }

    /// Whether the signed sum overflows.
    pub fn sadd_overflows(&mut self, a: Term, b: Term) -> Term {
        self.signed_overflow(a, b, I256::checked_add)
            .unwrap_or_else(|| {
                let ((a, b), sum) = (self.ordered(a, b), self.add(a, b));
                self.sign_differs_from_both(sum, a, b)
            })
    }

    /// Whether the signed difference overflows.
    pub fn ssub_overflows(&mut self, a: Term, b: Term) -> Term {
        self.signed_overflow(a, b, I256::checked_sub)
            .unwrap_or_else(|| {
                let difference = self.sub(a, b);
                self.sign_differs_from_both(a, b, difference)
            })
    }

    /// Whether the signed product overflows.
    pub fn smul_overflows(&mut self, a: Term, b: Term) -> Term {
        self.signed_overflow(a, b, I256::checked_mul)
            .unwrap_or_else(|| {
                let ((a, b), width) = (self.ordered(a, b), self.width(a));
                if self.is_const(b) || 2 * width > MAX_WIDTH {
                    let signs = self.xor(a, b);
                    let (x, y, bound) = (self.abs(a), self.abs(b), self.signed_bound(signs));
                    return self.product_exceeds(x, y, bound);
                }
                let (x, y) = (self.sext(a, 2 * width), self.sext(b, 2 * width));
                let (exact, wrapped) = (self.mul(x, y), self.mul(a, b));
                let (high, sign) = (self.extract(exact, width, width), self.sign(wrapped));
                let expected = self.sext(sign, width);
                self.ne(high, expected)
            })
    }

    /// The unsigned sum, saturating.
    pub fn uadd_sat(&mut self, a: Term, b: Term) -> Term {
        let (overflows, sum, all) = (
            self.uadd_overflows(a, b),
            self.add(a, b),
            self.ones(self.width(a)),
        );
        self.ite(overflows, all, sum)
    }

    /// The unsigned difference, saturating.
    pub fn usub_sat(&mut self, a: Term, b: Term) -> Term {
        let (overflows, difference, zero) =
            (self.ult(a, b), self.sub(a, b), self.zero(self.width(a)));
        self.ite(overflows, zero, difference)
    }

    /// The unsigned product, saturating.
    pub fn umul_sat(&mut self, a: Term, b: Term) -> Term {
        let (overflows, product, all) = (
            self.umul_overflows(a, b),
            self.mul(a, b),
            self.ones(self.width(a)),
        );
        self.ite(overflows, all, product)
    }

    /// The signed sum, saturating.
    pub fn sadd_sat(&mut self, a: Term, b: Term) -> Term {
        let (overflows, sum, bound) = (
            self.sadd_overflows(a, b),
            self.add(a, b),
            self.signed_bound(a),
        );
        self.ite(overflows, bound, sum)
    }

    /// The signed difference, saturating.
    pub fn ssub_sat(&mut self, a: Term, b: Term) -> Term {
        let (overflows, difference, bound) = (
            self.ssub_overflows(a, b),
            self.sub(a, b),
            self.signed_bound(a),
        );
        self.ite(overflows, bound, difference)
    }

    /// The signed product, saturating.
    pub fn smul_sat(&mut self, a: Term, b: Term) -> Term {
        let signs = self.xor(a, b);
        let (overflows, product, bound) = (
            self.smul_overflows(a, b),
            self.mul(a, b),
            self.signed_bound(signs),
        );
        self.ite(overflows, bound, product)
    }

    pub(crate) fn negate_if(&mut self, condition: Term, a: Term) -> Term {
        if condition == Term::FALSE {
            return a;
        }
        let negated = self.neg(a);
        self.ite(condition, negated, a)
    }

    /// The least signed value if `like` is negative, and otherwise the greatest.
    pub(crate) fn signed_bound(&mut self, like: Term) -> Term {
        let width = self.width(like);
        let (negative, greatest) = (self.sign(like), self.wide_constant(width, mask(width - 1)));
        let least = self.not(greatest);
        self.ite(negative, least, greatest)
    }

    fn sorted(
        &mut self,
        a: Term,
        b: Term,
        less: fn(&mut Self, Term, Term) -> Term,
        least: bool,
    ) -> Term {
        let (a, b) = self.ordered(a, b);
        let is_less = less(self, a, b);
        if least {
            self.ite(is_less, a, b)
        } else {
            self.ite(is_less, b, a)
        }
    }

    fn funnel_amounts(&mut self, amount: Term) -> (Term, Term) {
        let width = self.constant(self.width(amount), self.width(amount).into());
        let amount = self.urem(amount, width);
        (amount, self.sub(width, amount))
    }

    fn halves(&mut self, a: Term) -> [Term; 2] {
        let width = self.width(a);
        [
            self.extract(a, 0, width / 2),
            self.extract(a, width / 2, width - width / 2),
        ]
    }

    /// The number of zeros before the first 1, reading the bits in the given order.
    fn count_zeros(
        &mut self,
        a: Term,
        order: impl DoubleEndedIterator<Item = u32> + ExactSizeIterator,
    ) -> Term {
        let width = self.width(a);
        let narrow = length(width.into());
        let mut count = self.constant(narrow, width.into());
        for (zeros, index) in order.enumerate().rev() {
            let (is_set, zeros) = (
                self.extract(a, index, 1),
                self.constant(narrow, zeros as u128),
            );
            count = self.ite(is_set, zeros, count);
        }
        self.zext(count, width)
    }

    fn reverse(&mut self, a: Term, unit: u32) -> Term {
        let pieces = self.width(a) / unit;
        let mut result = self.extract(a, (pieces - 1) * unit, unit);
        for index in (0..pieces - 1).rev() {
            let piece = self.extract(a, index * unit, unit);
            result = self.concat(piece, result);
        }
        result
    }

    /// Whether the exact unsigned product is above `bound`.
    fn product_exceeds(&mut self, a: Term, b: Term, bound: Term) -> Term {
        let width = 2 * self.width(a);
        if self.is_const(b) || width > MAX_WIDTH {
            let greatest = self.udiv(bound, b);
            return self.ult(greatest, a);
        }
        let [a, b, bound] = [a, b, bound].map(|term| self.zext(term, width));
        let product = self.mul(a, b);
        self.ult(bound, product)
    }

    /// Settles a signed overflow check on constants, or from the ends of the operands' ranges.
    fn signed_overflow(
        &self,
        a: Term,
        b: Term,
        exact: fn(I256, I256) -> Option<I256>,
    ) -> Option<Term> {
        let greatest = U256::as_i256(mask(self.common_width(a, b) - 1));
        let fits = |&(x, y): &(I256, I256)| {
            exact(x, y).is_some_and(|result| (!greatest..=greatest).contains(&result))
        };
        let ((a_min, a_max), (b_min, b_max)) = (self.signed_range(a), self.signed_range(b));
        if [
            (a_min, b_min),
            (a_min, b_max),
            (a_max, b_min),
            (a_max, b_max),
        ]
        .iter()
        .all(fits)
        {
            return Some(Term::FALSE);
        }
        (self.is_const(a) && self.is_const(b)).then_some(Term::TRUE)
    }

    fn sign_differs_from_both(&mut self, odd: Term, a: Term, b: Term) -> Term {
        let [odd, a, b] = [odd, a, b].map(|term| self.sign(term));
        let (from_a, from_b) = (self.xor(odd, a), self.xor(odd, b));
        self.and(from_a, from_b)
    }
}
