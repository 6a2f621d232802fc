//! IEEE 754 arithmetic bit for bit, rounding to nearest with ties to even.

use super::{FloatOp, Format, Rounding, SCALE_WIDTH};
use crate::arena::{Node, Term, Terms};
use rustc_hash::FxHashMap;

/// The bits below the last that an addition needs in order to round well.
const GUARD_BITS: u32 = 3;
/// A scale below that of any product of floats.
const LEAST_SCALE: i32 = -4000;

/// `±significand * 2^scale`, not yet rounded, unless it is infinite or a NaN.
#[derive(Clone, Copy)]
struct Number {
    is_nan: Term,
    is_infinite: Term,
    is_negative: Term,
    significand: Term,
    scale: Term,
}

impl FloatOp {
    /// Roughly the gates of its circuit, or `None` if it has none.
    fn gates(self, width: u32) -> Option<u32> {
        match self {
            FloatOp::Rem => None,
            FloatOp::Whole(_) => Some(30 * width),
            FloatOp::Add | FloatOp::Sub => Some(100 * width),
            _ => Some(200 * width + 6 * width * width),
        }
    }
}

impl Terms {
    /// About how many gates [`Terms::with_circuits`] would add to the terms.
    pub fn float_gates(&self, subterms: &[Term]) -> u64 {
        let gates = |&term: &Term| self.float_op(term)?.0.gates(self.width(term));
        subterms.iter().filter_map(gates).map(u64::from).sum()
    }

    fn float_op(&self, term: Term) -> Option<(FloatOp, &[Term])> {
        let Node::Apply(function, list) = self.node(term) else {
            return None;
        };
        Some((self.functions[function].float?, &self.arguments[list]))
    }

    /// Each of the terms, which must come after their operands, with circuits for its arithmetic.
    pub fn with_circuits(&mut self, subterms: &[Term]) -> FxHashMap<Term, Term> {
        let mut images = FxHashMap::default();
        for &term in subterms {
            let mut has_changed = false;
            self.for_operands(term, |operand| has_changed |= images.contains_key(&operand));
            let mut new = match has_changed {
                true => self.rebuild(term, |operand| *images.get(&operand).unwrap_or(&operand)),
                false => term,
            };
            if self.float_op(term).is_some()
                && let Some((op, operands)) = self.float_op(new)
            {
                let operands = operands.to_vec();
                new = self.float_circuit(op, &operands, new);
            }
            images.extend((new != term).then_some((term, new)));
        }
        images
    }

    /// The result of an operation that has a circuit. Where that is a NaN, `any` says which.
    fn float_circuit(&mut self, op: FloatOp, operands: &[Term], any: Term) -> Term {
        let format = Format::of(self.width(any));
        let numbers: Vec<Number> = operands.iter().map(|&it| self.number_of(it)).collect();
        let a = numbers[0];
        let result = match op {
            FloatOp::Rem => return any,
            FloatOp::Whole(rounding) => {
                let whole = self.whole(operands[0], rounding, format);
                return self.nan_if(a.is_nan, any, whole);
            }
            FloatOp::Add => self.sum(a, numbers[1]),
            FloatOp::Sub => {
                let mut b = numbers[1];
                b.is_negative = self.not(b.is_negative);
                self.sum(a, b)
            }
            FloatOp::Mul => self.product(a, numbers[1]),
            FloatOp::Div => self.quotient(a, numbers[1]),
            FloatOp::Sqrt => self.square_root(a),
            FloatOp::MulAdd => {
                let (product, mut c) = (self.product(a, numbers[1]), numbers[2]);
                c.significand = self.zext(c.significand, self.width(product.significand));
                let (product, c) = (self.normalised(product), self.normalised(c));
                self.sum(product, c)
            }
        };
        let finite = self.round(result.significand, result.scale, format);
        let infinity = self.constant(format.width - 1, format.infinity());
        let magnitude = self.ite(result.is_infinite, infinity, finite);
        let float = self.concat(result.is_negative, magnitude);
        self.nan_if(result.is_nan, any, float)
    }

    fn nan_if(&mut self, condition: Term, any: Term, otherwise: Term) -> Term {
        let (is_nan, ones) = (self.float_is_nan(any), self.ones(self.width(any)));
        let nan = self.ite(is_nan, any, ones);
        self.ite(condition, nan, otherwise)
    }

    fn number_of(&mut self, float: Term) -> Number {
        let (significand, scale) = self.unpack(float);
        let format = Format::of(self.width(float));
        let infinity = self.constant(format.width - 1, format.infinity());
        let magnitude = self.magnitude(float);
        Number {
            is_nan: self.float_is_nan(float),
            is_infinite: self.eq(magnitude, infinity),
            is_negative: self.sign(float),
            significand,
            scale,
        }
    }

    fn scale_by(&mut self, scale: Term, power: i32) -> Term {
        let power = self.constant(SCALE_WIDTH, power as u128);
        self.add(scale, power)
    }

    fn padded(&mut self, bits: Term, zeros: u32) -> Term {
        let zeros = self.zero(zeros);
        self.concat(bits, zeros)
    }

    /// `bits` with one more below them, which is set if anything was left over.
    fn sticky(&mut self, bits: Term, left_over: Term) -> Term {
        let is_exact = self.is_zero(left_over);
        let is_inexact = self.not(is_exact);
        self.concat(bits, is_inexact)
    }

    /// With its top bit set, or else with the least scale.
    fn normalised(&mut self, number: Number) -> Number {
        let leading = self.ctlz(number.significand);
        let shift = self.resize(leading, SCALE_WIDTH);
        let scale = self.sub(number.scale, shift);
        let is_zero = self.is_zero(number.significand);
        let least = self.constant(SCALE_WIDTH, LEAST_SCALE as u128);
        Number {
            significand: self.shl(number.significand, leading),
            scale: self.ite(is_zero, least, scale),
            ..number
        }
    }

    /// Of two numbers with different scales, the one with the greater must have its top bit set.
    fn sum(&mut self, a: Number, b: Number) -> Number {
        let width = self.width(a.significand);
        let [a_size, b_size] = [a, b].map(|it| self.concat(it.scale, it.significand));
        let swaps = self.slt(a_size, b_size);
        let [(great, scale), (small, small_scale)] = [(a, b), (b, a)].map(|(kept, swapped)| {
            let significand = self.ite(swaps, swapped.significand, kept.significand);
            let significand = self.zext(significand, width + 1);
            (
                self.padded(significand, GUARD_BITS),
                self.ite(swaps, swapped.scale, kept.scale),
            )
        });
        let (room, distance) = (self.width(great), self.sub(scale, small_scale));
        let (distance, ones) = (self.zext(distance, room), self.ones(room));
        let (aligned, kept) = (self.lshr(small, distance), self.shl(ones, distance));
        let dropped = self.not(kept);
        let lost = self.and(small, dropped);
        let lost = self.sticky(Term::FALSE, lost);
        let lost = self.zext(lost, room);
        let small = self.or(aligned, lost);

        let subtracts = self.xor(a.is_negative, b.is_negative);
        let small = self.negate_if(subtracts, small);
        let significand = self.add(great, small);

        let is_equal = self.eq(a_size, b_size);
        let cancels = self.and(subtracts, is_equal);
        let sign = self.ite(swaps, b.is_negative, a.is_negative);
        let sign = self.ite(cancels, Term::FALSE, sign);
        let sign = self.ite(b.is_infinite, b.is_negative, sign);
        let is_invalid = self.all([a.is_infinite, b.is_infinite, subtracts]);
        Number {
            is_nan: self.any([a.is_nan, b.is_nan, is_invalid]),
            is_infinite: self.or(a.is_infinite, b.is_infinite),
            is_negative: self.ite(a.is_infinite, a.is_negative, sign),
            significand,
            scale: self.scale_by(scale, -(GUARD_BITS as i32)),
        }
    }

    fn product(&mut self, a: Number, b: Number) -> Number {
        let width = 2 * self.width(a.significand);
        let [x, y] = [a, b].map(|it| self.zext(it.significand, width));
        let zeros = [a, b].map(|it| self.is_zero(it.significand));
        let (is_zero, is_infinite) = (self.any(zeros), self.or(a.is_infinite, b.is_infinite));
        let is_invalid = self.and(is_zero, is_infinite);
        Number {
            is_nan: self.any([a.is_nan, b.is_nan, is_invalid]),
            is_infinite,
            is_negative: self.xor(a.is_negative, b.is_negative),
            significand: self.mul(x, y),
            scale: self.add(a.scale, b.scale),
        }
    }

    /// One step of long division: the digits with one more, and what is left.
    fn next_digit(&mut self, digits: Term, left: Term, trial: Term) -> (Term, Term) {
        let (fits, reduced) = (self.uge(left, trial), self.sub(left, trial));
        (self.concat(digits, fits), self.ite(fits, reduced, left))
    }

    fn quotient(&mut self, a: Number, b: Number) -> Number {
        let [a_zero, b_zero] = [a, b].map(|it| self.is_zero(it.significand));
        let [a, b] = [a, b].map(|it| self.normalised(it));
        let width = self.width(a.significand);
        let [mut left, divisor] = [a, b].map(|it| self.zext(it.significand, width + 1));
        // The first digit may be 0, and rounding needs one after the last.
        let (mut digits, count) = (Term::FALSE, width + 2);
        for _ in 0..count {
            (digits, left) = self.next_digit(digits, left, divisor);
            let low = self.extract(left, 0, width);
            left = self.padded(low, 1);
        }
        let significand = self.sticky(digits, left);
        let (zero, scale) = (self.zero(count + 2), self.sub(a.scale, b.scale));
        let invalid = [
            self.and(a_zero, b_zero),
            self.and(a.is_infinite, b.is_infinite),
        ];
        let vanishes = self.or(a_zero, b.is_infinite);
        Number {
            is_nan: self.any([a.is_nan, b.is_nan, invalid[0], invalid[1]]),
            is_infinite: self.or(a.is_infinite, b_zero),
            is_negative: self.xor(a.is_negative, b.is_negative),
            significand: self.ite(vanishes, zero, significand),
            scale: self.scale_by(scale, -(count as i32)),
        }
    }

    fn square_root(&mut self, a: Number) -> Number {
        let a = self.normalised(a);
        let width = self.width(a.significand);
        let (count, padding) = (width + 2, width + 4);
        let (radicand, scale) = (
            self.padded(a.significand, padding),
            self.scale_by(a.scale, -(padding as i32)),
        );
        // An odd scale is made even.
        let is_odd = self.extract(scale, 0, 1);
        let shift = self.zext(is_odd, 2 * count);
        let (radicand, scale) = (self.lshr(radicand, shift), self.scale_by(scale, 1));
        let half_scale = self.extract(scale, 1, SCALE_WIDTH - 1);
        let half_scale = self.sext(half_scale, SCALE_WIDTH);

        let (mut digits, mut left, one) = (Term::FALSE, Term::FALSE, self.constant(2, 1));
        for position in (0..count).rev() {
            let pair = self.extract(radicand, 2 * position, 2);
            let high = self.resize(left, self.width(digits));
            let (more, trial) = (self.concat(high, pair), self.concat(digits, one));
            (digits, left) = self.next_digit(digits, more, trial);
        }
        let is_zero = self.is_zero(a.significand);
        let is_invalid = self.ite(is_zero, Term::FALSE, a.is_negative);
        Number {
            is_nan: self.or(a.is_nan, is_invalid),
            significand: self.sticky(digits, left),
            scale: self.scale_by(half_scale, -1),
            ..a
        }
    }

    /// Works on the magnitude's bits, in which a carry out of the fraction raises the exponent.
    fn whole(&mut self, float: Term, rounding: Rounding, format: Format) -> Term {
        let (width, magnitude) = (format.width - 1, self.magnitude(float));
        let [half, one, large] = [0, 1, format.fraction + 1].map(|power| {
            let exponent = u128::from(format.bias() + power - 1);
            self.constant(width, exponent << format.fraction)
        });
        let (is_small, has_fraction) = (self.ult(magnitude, one), self.ult(magnitude, large));

        let (_, scale) = self.unpack(float);
        let (places, lowest) = (self.neg(scale), self.constant(width, 1));
        let (places, ones) = (self.zext(places, width), self.ones(width));
        let (unit, mask) = (self.shl(lowest, places), self.shl(ones, places));
        let (half_unit, kept) = (self.lshr(unit, lowest), self.and(magnitude, mask));
        let zero = self.zero(width);
        let [unit, half, kept] = [(one, unit), (half, half_unit), (zero, kept)]
            .map(|(small, other)| self.ite(is_small, small, other));

        let (dropped, is_negative) = (self.xor(magnitude, kept), self.sign(float));
        let is_inexact = self.ne(dropped, zero);
        let grows = match rounding {
            Rounding::Trunc => Term::FALSE,
            Rounding::Floor => self.and(is_negative, is_inexact),
            Rounding::Ceil => self.ite(is_negative, Term::FALSE, is_inexact),
            Rounding::Round => self.uge(dropped, half),
            Rounding::RoundTiesEven => {
                let last = self.and(kept, unit);
                let is_even = self.is_zero(last);
                let (passes, reaches) = (self.ugt(dropped, half), self.uge(dropped, half));
                self.ite(is_even, passes, reaches)
            }
        };
        let step = self.ite(grows, unit, zero);
        let whole = self.add(kept, step);
        let whole = self.ite(has_fraction, whole, magnitude);
        self.concat(is_negative, whole)
    }
}
