//! Predicates on floats.

/// A float that can be converted to `Int`.
pub trait FloatToInt<Int> {
    #[doc(hidden)]
    fn fits(self) -> bool;
}

/// Whether the float is finite, and its whole part is a value of `Int`.
#[inline]
pub fn float_to_int_in_range<Float: FloatToInt<Int>, Int>(value: Float) -> bool {
    value.fits()
}

macro_rules! conversions {
    ($float:ty => $int:ty) => {
        impl FloatToInt<$int> for $float {
            #[inline]
            fn fits(self) -> bool {
                // Both ends are powers of two or 0, so neither is rounded.
                let end = (<$int>::MAX / 2 + 1) as $float * 2.0;
                (<$int>::MIN as $float..end).contains(&self.trunc())
            }
        }
    };
    ($($int:ty)*) => {$(
        conversions!(f32 => $int);
        conversions!(f64 => $int);
    )*};
}

conversions!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);
