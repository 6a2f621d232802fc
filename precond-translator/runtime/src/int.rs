//! Verus's `int` and `nat`.

use crate::big::Big;
use crate::hooks::{beyond_limit, keep, keep_box, unspecified, veq_compared};

/// An integer that never overflows.
#[derive(Clone, Copy, Debug)]
pub struct Int {
    /// The value, saturated.
    small: i128,
    /// The magnitude, only if the value is outside `i128`.
    big: Option<&'static &'static [u32]>,
}

impl Int {
    /// The integer with this value.
    #[inline]
    pub const fn new(small: i128) -> Int {
        Int { small, big: None }
    }

    /// The nearest `i128`.
    #[inline]
    pub fn saturated(self) -> i128 {
        self.small
    }

    /// The lowest 128 bits in two's complement.
    #[inline]
    pub fn low_bits(self) -> i128 {
        match self.big {
            None => self.small,
            Some(_) => big_low_bits(self),
        }
    }

    /// The sum.
    #[inline]
    pub fn plus(self, other: Int) -> Int {
        match self.small.overflowing_add(other.small) {
            (sum, false) if self.both_small(other) => Int::new(sum),
            _ => big_operation(self, other, Operation::Plus),
        }
    }

    /// The difference.
    #[inline]
    pub fn minus(self, other: Int) -> Int {
        match self.small.overflowing_sub(other.small) {
            (difference, false) if self.both_small(other) => Int::new(difference),
            _ => big_operation(self, other, Operation::Minus),
        }
    }

    /// The product.
    #[inline]
    pub fn times(self, other: Int) -> Int {
        // A saturated value is never a word, and two words cannot overflow.
        if self.small as i64 as i128 == self.small && other.small as i64 as i128 == other.small {
            return Int::new((self.small as i64 as i128).wrapping_mul(other.small as i64 as i128));
        }
        match self.small.overflowing_mul(other.small) {
            (product, false) if self.both_small(other) => Int::new(product),
            _ => big_operation(self, other, Operation::Times),
        }
    }

    /// The Euclidean quotient.
    #[inline]
    pub fn quotient(self, other: Int) -> Int {
        if self.both_small(other) && self.small != i128::MIN {
            Int::new(quotient(self.small, other.small))
        } else {
            big_operation(self, other, Operation::Quotient)
        }
    }

    /// The Euclidean remainder, which is never negative.
    #[inline]
    pub fn remainder(self, other: Int) -> Int {
        if self.both_small(other) && self.small != i128::MIN {
            Int::new(remainder(self.small, other.small))
        } else {
            big_operation(self, other, Operation::Remainder)
        }
    }

    /// Whether the relation holds, numbered as for [`veq_compared`].
    #[inline]
    pub fn relates<const RELATION: u8>(self, other: Int) -> bool {
        if self.both_small(other) {
            holds::<RELATION>(self.small, other.small)
        } else {
            holds::<RELATION>(big_compare(self, other), 0)
        }
    }

    /// [`Int::relates`], recording the comparison.
    #[inline]
    pub fn compare<const RELATION: u8>(self, other: Int) -> bool {
        veq_compared(self.small, other.small, RELATION);
        self.relates::<RELATION>(other)
    }

    /// The cast to `nat`.
    #[inline]
    pub fn natural(self) -> Int {
        if self.small < 0 {
            unspecified("a negative number as nat")
        } else {
            self
        }
    }

    /// The value, which must fit an `i128`.
    #[inline]
    pub fn small(self) -> i128 {
        match self.big {
            None => self.small,
            Some(_) => beyond_limit("an integer of more than 128 bits is not supported here"),
        }
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn from_high_u128(value: u128) -> Int {
        Int::from_big(Big::from_magnitude(false, value))
    }

    #[inline]
    fn both_small(self, other: Int) -> bool {
        matches!((self.big, other.big), (None, None))
    }

    fn to_big(self) -> Big {
        match self.big {
            None => Big::from_magnitude(self.small < 0, self.small.unsigned_abs()),
            Some(limbs) => Big::new(self.small < 0, limbs.to_vec()),
        }
    }

    fn from_big(big: Big) -> Int {
        if let Some(small) = big.to_i128() {
            return Int::new(small);
        }
        let small = if big.negative { i128::MIN } else { i128::MAX };
        // SAFETY: both blocks last until the next check, and no value outlives its own.
        let limbs = unsafe { &*keep(&*keep_box(big.limbs.into_boxed_slice())) };
        Int {
            small,
            big: Some(limbs),
        }
    }
}

/// Compares two integers that are known to be small, recording the comparison.
#[inline]
pub fn compare<const RELATION: u8>(left: i128, right: i128) -> bool {
    veq_compared(left, right, RELATION);
    holds::<RELATION>(left, right)
}

/// The Euclidean quotient. The dividend is not `i128::MIN`.
#[inline]
pub fn quotient(dividend: i128, divisor: i128) -> i128 {
    if divisor == 0 {
        unspecified("division by zero")
    } else if (dividend | divisor) >> 64 == 0 {
        (dividend as u64 / divisor as u64) as i128
    } else {
        dividend.div_euclid(divisor)
    }
}

/// The Euclidean remainder. The dividend is not `i128::MIN`.
#[inline]
pub fn remainder(dividend: i128, divisor: i128) -> i128 {
    if divisor == 0 {
        unspecified("division by zero")
    } else if (dividend | divisor) >> 64 == 0 {
        (dividend as u64 % divisor as u64) as i128
    } else {
        dividend.rem_euclid(divisor)
    }
}

#[inline]
fn holds<const RELATION: u8>(left: i128, right: i128) -> bool {
    match RELATION {
        0 => left < right,
        1 => left <= right,
        2 => left == right,
        3 => left != right,
        4 => left >= right,
        _ => left > right,
    }
}

enum Operation {
    Plus,
    Minus,
    Times,
    Quotient,
    Remainder,
}

#[cold]
#[inline(never)]
fn big_operation(left: Int, right: Int, operation: Operation) -> Int {
    let (left, right) = (left.to_big(), right.to_big());
    Int::from_big(match operation {
        Operation::Plus => left.sum(&right),
        Operation::Minus => left.sum(&right.negated()),
        Operation::Times => left.product(&right),
        _ if right.limbs.is_empty() => unspecified("division by zero"),
        Operation::Quotient => left.divide(&right).0,
        Operation::Remainder => left.divide(&right).1,
    })
}

#[cold]
#[inline(never)]
fn big_compare(left: Int, right: Int) -> i128 {
    left.to_big().compare(&right.to_big()) as i128
}

#[cold]
#[inline(never)]
fn big_low_bits(value: Int) -> i128 {
    value.to_big().low_bits()
}
