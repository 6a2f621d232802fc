//! IEEE 754 floats, held as their bits: a term of width 32 is an `f32`, and of width 64 an `f64`.

mod circuits;
mod functions;

pub use functions::{FloatOp, Rounding};

use crate::arena::{Term, Terms};
use crate::value::mask;

impl Terms {
    /// Whether a float is a NaN.
    pub fn float_is_nan(&mut self, a: Term) -> Term {
        let format = Format::of(self.width(a));
        let (magnitude, infinity) = (
            self.magnitude(a),
            self.constant(format.width - 1, format.infinity()),
        );
        self.ult(infinity, magnitude)
    }

    /// Whether a float is neither infinite nor a NaN.
    pub fn float_is_finite(&mut self, a: Term) -> Term {
        let format = Format::of(self.width(a));
        let infinity = self.constant(format.width - 1, format.infinity());
        let magnitude = self.magnitude(a);
        self.ult(magnitude, infinity)
    }

    /// Whether either float is a NaN.
    pub fn float_unordered(&mut self, a: Term, b: Term) -> Term {
        let (a, b) = (self.float_is_nan(a), self.float_is_nan(b));
        self.or(a, b)
    }

    /// Rust's `a == b`: false on a NaN, and true on two zeros.
    pub fn float_eq(&mut self, a: Term, b: Term) -> Term {
        let (same, zeros, unordered) = (
            self.eq(a, b),
            self.both_zero(a, b),
            self.float_unordered(a, b),
        );
        let equal = self.or(same, zeros);
        self.ite(unordered, Term::FALSE, equal)
    }

    /// Rust's `a < b`.
    pub fn float_lt(&mut self, a: Term, b: Term) -> Term {
        let (zeros, unordered) = (self.both_zero(a, b), self.float_unordered(a, b));
        let (never, less) = (self.or(zeros, unordered), self.totally_less(a, b));
        self.ite(never, Term::FALSE, less)
    }

    /// Rust's `a <= b`.
    pub fn float_le(&mut self, a: Term, b: Term) -> Term {
        let (greater, unordered) = (self.float_lt(b, a), self.float_unordered(a, b));
        let fails = self.or(greater, unordered);
        self.not(fails)
    }

    /// Flips the sign.
    pub fn float_neg(&mut self, a: Term) -> Term {
        let flipped = self.not(a);
        self.float_copysign(a, flipped)
    }

    /// Clears the sign.
    pub fn float_abs(&mut self, a: Term) -> Term {
        let magnitude = self.magnitude(a);
        self.concat(Term::FALSE, magnitude)
    }

    /// `a` with the sign of `sign`.
    pub fn float_copysign(&mut self, a: Term, sign: Term) -> Term {
        let (sign, magnitude) = (self.sign(sign), self.magnitude(a));
        self.concat(sign, magnitude)
    }

    /// The lesser float, ignoring a NaN. Of two zeros, where LLVM allows either, it gives `a`.
    pub fn float_minnum(&mut self, a: Term, b: Term) -> Term {
        let (less, is_nan) = (self.float_lt(b, a), self.float_is_nan(a));
        let takes_b = self.or(less, is_nan);
        self.ite(takes_b, b, a)
    }

    /// The greater float, ignoring a NaN. Of two zeros, where LLVM allows either, it gives `a`.
    pub fn float_maxnum(&mut self, a: Term, b: Term) -> Term {
        let (greater, is_nan) = (self.float_lt(a, b), self.float_is_nan(a));
        let takes_b = self.or(greater, is_nan);
        self.ite(takes_b, b, a)
    }

    /// Rust's `as` from an integer of up to 128 bits to the float of `width` bits.
    pub fn int_to_float(&mut self, a: Term, signed: bool, width: u32) -> Term {
        let negative = if signed { self.sign(a) } else { Term::FALSE };
        let (magnitude, scale) = (self.negate_if(negative, a), self.zero(SCALE_WIDTH));
        let rounded = self.round(magnitude, scale, Format::of(width));
        self.concat(negative, rounded)
    }

    /// Rust's `as` from a float to an integer of `width` bits, at most 128: it rounds towards
    /// zero, saturates, and takes a NaN to 0.
    pub fn float_to_int(&mut self, a: Term, signed: bool, width: u32) -> Term {
        let format = Format::of(self.width(a));
        let (significand, scale) = self.unpack(a);
        let room = width.max(format.width);
        let (down, is_fraction) = (self.neg(scale), self.sign(scale));
        let [significand, up, down] = [significand, scale, down].map(|term| self.zext(term, room));
        let (raised, lowered) = (self.shl(significand, up), self.lshr(significand, down));
        let whole = self.ite(is_fraction, lowered, raised);
        let (whole, negative, zero) = (self.resize(whole, width), self.sign(a), self.zero(width));

        let too_great = (u128::from(format.bias() + width - u32::from(signed)) << format.fraction)
            .min(format.infinity());
        let (magnitude, too_great) = (
            self.magnitude(a),
            self.constant(format.width - 1, too_great),
        );
        let fits = self.ult(magnitude, too_great);
        let result = if signed {
            let (value, sign) = (self.negate_if(negative, whole), self.sext(negative, width));
            let bound = self.signed_bound(sign);
            self.ite(fits, value, bound)
        } else {
            let greatest = self.ones(width);
            let value = self.ite(fits, whole, greatest);
            self.ite(negative, zero, value)
        };
        let is_nan = self.float_is_nan(a);
        self.ite(is_nan, zero, result)
    }

    /// Rust's `as` between floats: widens or narrows to `width` bits. A NaN becomes quiet, and
    /// keeps its sign and the top of its payload.
    pub fn float_resize(&mut self, a: Term, width: u32) -> Term {
        let (from, to) = (Format::of(self.width(a)), Format::of(width));
        if from.width == width {
            return a;
        }
        let (significand, scale) = self.unpack(a);
        let finite = self.round(significand, scale, to);

        let kept = from.fraction.min(to.fraction);
        let payload = self.extract(a, from.fraction - kept, kept);
        let (payload, shift) = (
            self.zext(payload, width - 1),
            self.constant(width - 1, (to.fraction - kept).into()),
        );
        let (payload, quiet) = (
            self.shl(payload, shift),
            self.constant(width - 1, to.infinity() | 1 << (to.fraction - 1)),
        );
        let (nan, infinity) = (
            self.or(payload, quiet),
            self.constant(width - 1, to.infinity()),
        );

        let (is_finite, is_nan) = (self.float_is_finite(a), self.float_is_nan(a));
        let special = self.ite(is_nan, nan, infinity);
        let (sign, magnitude) = (self.sign(a), self.ite(is_finite, finite, special));
        self.concat(sign, magnitude)
    }

    fn magnitude(&mut self, a: Term) -> Term {
        self.extract(a, 0, self.width(a) - 1)
    }

    fn both_zero(&mut self, a: Term, b: Term) -> Term {
        let zeros = [a, b].map(|term| {
            let magnitude = self.magnitude(term);
            self.is_zero(magnitude)
        });
        self.all(zeros)
    }

    /// The order of sign and magnitude, in which -0 is below +0.
    fn totally_less(&mut self, a: Term, b: Term) -> Term {
        let (a_negative, b_negative) = (self.sign(a), self.sign(b));
        let both_negative = self.and(a_negative, b_negative);
        let (reversed, less) = (self.slt(b, a), self.slt(a, b));
        self.ite(both_negative, reversed, less)
    }

    /// A finite float's magnitude as `significand * 2^scale`.
    fn unpack(&mut self, a: Term) -> (Term, Term) {
        let format = Format::of(self.width(a));
        let fraction = self.extract(a, 0, format.fraction);
        let exponent = self.extract(a, format.fraction, format.width - 1 - format.fraction);
        let is_subnormal = self.is_zero(exponent);
        let hidden = self.not(is_subnormal);
        let (exponent, one) = (
            self.zext(exponent, SCALE_WIDTH),
            self.constant(SCALE_WIDTH, 1),
        );
        let exponent = self.ite(is_subnormal, one, exponent);
        let offset = self.constant(SCALE_WIDTH, (format.bias() + format.fraction).into());
        (self.concat(hidden, fraction), self.sub(exponent, offset))
    }

    /// The magnitude of the float nearest to `significand * 2^scale`, with ties to even.
    fn round(&mut self, significand: Term, scale: Term, format: Format) -> Term {
        // Two spare bits below the fraction, and a word that the exponent fits in.
        let room = self.width(significand).max(format.width) + 2;
        let significand = self.zext(significand, room);
        let leading = self.ctlz(significand);
        let normal = self.shl(significand, leading);

        // The biased exponent less one: the hidden bit adds that one, and rounding may add another.
        let (leading, offset) = (
            self.resize(leading, SCALE_WIDTH),
            self.constant(SCALE_WIDTH, (room + format.bias() - 2).into()),
        );
        let exponent = self.add(scale, offset);
        let (exponent, zero) = (self.sub(exponent, leading), self.zero(SCALE_WIDTH));
        let (is_subnormal, deficit) = (self.sign(exponent), self.neg(exponent));
        let (deficit, exponent) = (
            self.ite(is_subnormal, deficit, zero),
            self.ite(is_subnormal, zero, exponent),
        );
        let deficit = self.zext(deficit, room);
        let aligned = self.lshr(normal, deficit);
        let restored = self.shl(aligned, deficit);

        let dropped = room - format.fraction - 1;
        let kept = self.extract(aligned, dropped, format.fraction + 1);
        let (half, below) = (
            self.extract(aligned, dropped - 1, 1),
            self.extract(aligned, 0, dropped - 1),
        );
        let (is_odd, lost, is_tie) = (
            self.extract(kept, 0, 1),
            self.ne(restored, normal),
            self.is_zero(below),
        );
        let above_half = self.not(is_tie);
        let tips = self.any([is_odd, lost, above_half]);
        let up = self.and(half, tips);

        let (wide, no_fraction) = (SCALE_WIDTH + format.fraction, self.zero(format.fraction));
        let (exponent, kept, up) = (
            self.concat(exponent, no_fraction),
            self.zext(kept, wide),
            self.zext(up, wide),
        );
        let truncated = self.add(exponent, kept);
        let (rounded, infinity) = (
            self.add(truncated, up),
            self.constant(wide, format.infinity()),
        );
        let rounded = self.umin(rounded, infinity);
        let (rounded, is_zero, zero) = (
            self.extract(rounded, 0, format.width - 1),
            self.is_zero(significand),
            self.zero(format.width - 1),
        );
        self.ite(is_zero, zero, rounded)
    }
}

/// The width of signed powers of two, enough for every exponent.
const SCALE_WIDTH: u32 = 14;

#[derive(Clone, Copy)]
struct Format {
    width: u32,
    /// The number of bits below the exponent.
    fraction: u32,
}

impl Format {
    fn of(width: u32) -> Format {
        assert!(width == 32 || width == 64, "no float has width {width}");
        Format {
            width,
            fraction: if width == 32 { 23 } else { 52 },
        }
    }

    fn bias(self) -> u32 {
        (1 << (self.width - self.fraction - 2)) - 1
    }

    fn infinity(self) -> u128 {
        (mask(self.width - 1) ^ mask(self.fraction)).as_u128()
    }

    /// The reciprocal of a power of two, where both are normal numbers.
    fn exact_reciprocal(self, bits: u128) -> Option<u128> {
        let (exponent, twice_bias) = (
            (bits & self.infinity()) >> self.fraction,
            u128::from(2 * self.bias()),
        );
        let is_power =
            bits.trailing_zeros() >= self.fraction && (1..twice_bias).contains(&exponent);
        is_power.then(|| bits & !self.infinity() | (twice_bias - exponent) << self.fraction)
    }
}
