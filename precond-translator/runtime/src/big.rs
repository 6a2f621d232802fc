//! Schoolbook arithmetic for the rare integer that leaves `i128`.

use crate::hooks::{beyond_limit, steps};
use std::cmp::Ordering;

/// The most 32-bit limbs in an integer.
const LIMB_LIMIT: usize = 2048;

/// Sign and magnitude, lowest limb first. The top limb is never zero, and zero is not negative.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Big {
    pub negative: bool,
    pub limbs: Vec<u32>,
}

impl Big {
    pub fn new(negative: bool, mut limbs: Vec<u32>) -> Big {
        while limbs.last() == Some(&0) {
            limbs.pop();
        }
        if limbs.len() > LIMB_LIMIT {
            return beyond_limit("an integer of more than 65,536 bits");
        }
        Big {
            negative: negative && !limbs.is_empty(),
            limbs,
        }
    }

    pub fn from_magnitude(negative: bool, magnitude: u128) -> Big {
        Big::new(
            negative,
            (0..4)
                .map(|limb| (magnitude >> (32 * limb)) as u32)
                .collect(),
        )
    }

    /// The lowest 128 bits in two's complement.
    pub fn low_bits(&self) -> i128 {
        let magnitude = (0..4).fold(0, |sum, at| sum | (self.limb(at) as i128) << (32 * at));
        if self.negative {
            magnitude.wrapping_neg()
        } else {
            magnitude
        }
    }

    pub fn to_i128(&self) -> Option<i128> {
        let low = self.low_bits();
        (self.limbs.len() <= 4 && (low < 0) == self.negative).then_some(low)
    }

    pub fn negated(&self) -> Big {
        Big::new(!self.negative, self.limbs.clone())
    }

    pub fn compare(&self, other: &Big) -> Ordering {
        match (self.negative, other.negative) {
            (false, false) => self.compare_magnitude(other),
            (true, true) => other.compare_magnitude(self),
            (left, right) => right.cmp(&left),
        }
    }

    pub fn sum(&self, other: &Big) -> Big {
        let (long, short) = if self.compare_magnitude(other).is_ge() {
            (self, other)
        } else {
            (other, self)
        };
        steps(long.limbs.len() / 8);
        let sign = if long.negative == short.negative {
            1
        } else {
            -1
        };
        let mut carry = 0i64;
        let limbs = (0..=long.limbs.len()).map(|at| {
            let column = carry + long.limb(at) as i64 + sign * short.limb(at) as i64;
            carry = column >> 32;
            column as u32
        });
        Big::new(long.negative, limbs.collect())
    }

    pub fn product(&self, other: &Big) -> Big {
        steps(self.limbs.len() * other.limbs.len() / 8);
        let mut limbs = vec![0u32; self.limbs.len() + other.limbs.len()];
        for (row, &left) in self.limbs.iter().enumerate() {
            let mut carry = 0u64;
            for (column, &right) in other.limbs.iter().enumerate() {
                carry += limbs[row + column] as u64 + left as u64 * right as u64;
                limbs[row + column] = carry as u32;
                carry >>= 32;
            }
            limbs[row + other.limbs.len()] = carry as u32;
        }
        Big::new(self.negative != other.negative, limbs)
    }

    /// The Euclidean quotient and remainder. The divisor is not zero.
    pub fn divide(&self, divisor: &Big) -> (Big, Big) {
        let minus_divisor = Big::new(true, divisor.limbs.clone());
        let one = Big::from_magnitude(false, 1);
        let mut limbs = vec![0u32; self.limbs.len()];
        let mut remainder = Big::from_magnitude(false, 0);
        for bit in (0..32 * self.limbs.len()).rev() {
            steps(4);
            remainder = remainder.sum(&remainder);
            if self.limbs[bit / 32] >> (bit % 32) & 1 == 1 {
                remainder = remainder.sum(&one);
            }
            if remainder.compare_magnitude(divisor).is_ge() {
                remainder = remainder.sum(&minus_divisor);
                limbs[bit / 32] |= 1 << (bit % 32);
            }
        }
        let mut quotient = Big::new(false, limbs);
        if self.negative && !remainder.limbs.is_empty() {
            quotient = quotient.sum(&one);
            remainder = remainder.sum(&minus_divisor).negated();
        }
        (
            Big::new(self.negative != divisor.negative, quotient.limbs),
            remainder,
        )
    }

    fn limb(&self, at: usize) -> u32 {
        self.limbs.get(at).copied().unwrap_or(0)
    }

    fn compare_magnitude(&self, other: &Big) -> Ordering {
        let by_length = self.limbs.len().cmp(&other.limbs.len());
        by_length.then_with(|| self.limbs.iter().rev().cmp(other.limbs.iter().rev()))
    }
}
