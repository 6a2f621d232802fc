//! What the operators compute on constants. A value has no bit set beyond its width.

use crate::arena::Op;
use ethnum::{I256, U256};

/// The lowest `width` bits.
#[inline]
pub fn mask(width: u32) -> U256 {
    match width {
        0 => U256::ZERO,
        1..=128 => U256::new(u128::MAX >> (128 - width)),
        _ => U256::from_words(u128::MAX >> (256 - width), u128::MAX),
    }
}

#[inline]
pub fn bit(value: U256, index: u32) -> bool {
    (value >> index).as_u8() & 1 == 1
}

/// How many bits it takes to write the value.
#[inline]
pub fn length(value: U256) -> u32 {
    256 - value.leading_zeros()
}

pub fn signed(value: U256, width: u32) -> I256 {
    (value << (256 - width)).as_i256() >> (256 - width)
}

/// Applies a binary operator to operands of the given width.
#[inline]
pub(crate) fn fold(op: Op, width: u32, a: U256, b: U256) -> U256 {
    let result = match op {
        Op::And => a & b,
        Op::Xor => a ^ b,
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul if width <= 128 => U256::new(a.as_u128().wrapping_mul(b.as_u128())),
        Op::Mul => a.wrapping_mul(b),
        Op::Udiv => a.checked_div(b).unwrap_or(U256::MAX),
        Op::Urem => a.checked_rem(b).unwrap_or(a),
        Op::Shl | Op::Lshr if b >= U256::from(width) => U256::ZERO,
        Op::Shl => a << b.as_u32(),
        Op::Lshr => a >> b.as_u32(),
        Op::Ashr => (signed(a, width) >> b.min(U256::from(width - 1)).as_u32()).as_u256(),
        Op::Eq => U256::from(a == b),
        Op::Ult => U256::from(a < b),
        Op::Slt => U256::from(signed(a, width) < signed(b, width)),
    };
    result & mask(width)
}

/// SplitMix64: seeded, so that every run gives the same answers.
#[derive(Clone, Default)]
pub struct Random(pub u64);

impl Random {
    pub fn wide(&mut self) -> U256 {
        (0..4).fold(U256::ZERO, |high, _| {
            high << 64u32 | U256::from(self.word())
        })
    }

    pub fn word(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }
}
