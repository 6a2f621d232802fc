//! Machine integers under Verus's rules for casts and shifts.

use crate::hooks::unspecified;
use crate::int::Int;

/// A primitive integer type.
pub trait Machine: Copy {
    /// The same number.
    fn to_int(self) -> Int;
    /// The lowest bits of a number.
    fn truncate(value: Int) -> Self;
    /// `self << by`, which loses the bits that leave the type and has no greatest `by`.
    fn shift_left(self, by: i128) -> Self;
    /// `self >> by`, which has no greatest `by`.
    fn shift_right(self, by: i128) -> Self;
}

/// The same number in a type that it must fit.
#[inline]
pub fn exact<T: Machine>(value: Int) -> T {
    let narrow = T::truncate(value);
    if narrow.to_int().relates::<2>(value) {
        narrow
    } else {
        unspecified("a number outside its type")
    }
}

/// The cast to `char`.
#[inline]
pub fn character(value: Int) -> char {
    match char::from_u32(exact(value)) {
        Some(character) => character,
        None => unspecified("a number that is no char"),
    }
}

macro_rules! machine {
    ($($name:ident)*) => {$(
        impl Machine for $name {
            #[inline]
            fn to_int(self) -> Int {
                if const { $name::MAX as i128 == -1 } && (self as i128) < 0 {
                    Int::from_high_u128(self as u128)
                } else {
                    Int::new(self as i128)
                }
            }

            #[inline]
            fn truncate(value: Int) -> Self {
                value.low_bits() as $name
            }

            #[inline]
            fn shift_left(self, by: i128) -> Self {
                if by < 0 {
                    unspecified("a negative shift")
                } else if by < $name::BITS as i128 {
                    self.wrapping_shl(by as u32)
                } else {
                    0
                }
            }

            #[inline]
            fn shift_right(self, by: i128) -> Self {
                if by < 0 {
                    unspecified("a negative shift")
                } else if by < $name::BITS as i128 {
                    self.wrapping_shr(by as u32)
                } else {
                    self >> ($name::BITS - 1) >> 1
                }
            }
        }
    )*};
}

machine!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);
