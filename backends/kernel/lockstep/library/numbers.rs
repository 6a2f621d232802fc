//! Numbers, characters and their ranges.

use crate::primitive;
use std::cmp::Ordering;
use std::num::NonZero;
use std::ops::{self, Range, RangeInclusive};

/// std's `RangeInclusive`, except that `start` goes past `end` where it can, as that of a `Range` does.
pub struct Inclusive<T> {
    pub start: T,
    pub end: T,
    pub is_exhausted: bool,
}

/// A `NonZero`.
pub struct Positive<T>(T);

model! {
    [T] (a: T, b: T) -> RangeInclusive<T> = RangeInclusive::new(a, b);
    fn model(start: T, end: T) -> Inclusive<T> { Inclusive { start, end, is_exhausted: false } }
}

macro_rules! methods {
    ($t:ty, $parameters:tt $arguments:tt -> $result:ty: $($name:ident)*) => {
        reveal! { $([] $parameters -> $result = <$t>::$name $arguments;)* }
    };
}

macro_rules! scalars {
    ($($t:ty)*) => {$(
        methods!($t, (a: &$t, b: &$t) (a, b) -> bool: eq ne lt le gt ge);
        reveal! {
            [] (a: &$t) -> $t = Clone::clone(a);
            [] () -> $t = Default::default();
            [] (a: &$t, b: &$t) -> Option<Ordering> = PartialOrd::partial_cmp(a, b);
            [] (a: &Range<$t>, b: &$t) -> bool = a.contains(b);
        }
        model! {
            [] (a: &RangeInclusive<$t>, b: &$t) -> bool = a.contains(b);
            fn model(a: &Inclusive<$t>, b: &$t) -> bool {
                a.start <= *b && if a.is_exhausted { *b < a.end } else { *b <= a.end }
            }
        }
    )*};
}
scalars!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64 bool char);

macro_rules! ordered {
    ($($t:ty)*) => {$(
        reveal! {
            [] (a: &$t, b: &$t) -> Ordering = Ord::cmp(a, b);
            [] (a: $t, b: $t) -> $t = Ord::min(a, b);
            [] (a: $t, b: $t) -> $t = Ord::max(a, b);
        }
        model! {
            [] (a: $t, b: $t, c: $t) -> $t = Ord::clamp(a, b, c);
            fn model(a: $t, least: $t, most: $t) -> $t {
                assert!(least <= most);
                if a < least { least } else if a > most { most } else { a }
            }
        }
    )*};
}
ordered!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize char);

macro_rules! operators {
    ($t:ty: $($name:ident $method:ident $assign:ident $assign_method:ident,)*) => {
        reveal! {$(
            [] (a: $t, b: $t) -> $t = ops::$name::$method(a, b);
            [] (a: &$t, b: $t) -> $t = ops::$name::$method(a, b);
            [] (a: $t, b: &$t) -> $t = ops::$name::$method(a, b);
            [] (a: &$t, b: &$t) -> $t = ops::$name::$method(a, b);
            [] (a: &mut $t, b: &$t) -> () = ops::$assign::$assign_method(a, b);
        )*}
    };
}

macro_rules! integers {
    ($($t:ident)*) => {$(
        methods!($t, (a: $t, b: $t) (a, b) -> $t: wrapping_add wrapping_sub wrapping_mul
            saturating_add saturating_sub saturating_mul wrapping_div wrapping_rem rem_euclid div_euclid midpoint);
        methods!($t, (a: $t, b: $t) (a, b) -> Option<$t>: checked_add checked_sub checked_mul
            checked_div checked_rem);
        methods!($t, (a: $t, b: $t) (a, b) -> ($t, bool): overflowing_add overflowing_sub overflowing_mul);
        methods!($t, (a: $t, b: u32) (a, b) -> $t: wrapping_shl wrapping_shr rotate_left rotate_right);
        methods!($t, (a: $t, b: u32) (a, b) -> Option<$t>: checked_shl checked_shr);
        methods!($t, (a: $t) (a) -> $t: wrapping_neg swap_bytes reverse_bits to_be to_le from_be from_le);
        methods!($t, (a: $t) (a) -> Option<$t>: checked_neg);
        methods!($t, (a: $t) (a) -> u32: count_ones count_zeros leading_zeros trailing_zeros
            leading_ones trailing_ones);
        methods!($t, (a: $t) (a) -> [u8; size_of::<$t>()]: to_be_bytes to_le_bytes to_ne_bytes);
        methods!($t, (a: [u8; size_of::<$t>()]) (a) -> $t: from_be_bytes from_le_bytes from_ne_bytes);
        methods!($t, () () -> $t: min_value max_value);
        operators!($t: Add add AddAssign add_assign, Sub sub SubAssign sub_assign,
            Mul mul MulAssign mul_assign, Div div DivAssign div_assign, Rem rem RemAssign rem_assign,
            BitAnd bitand BitAndAssign bitand_assign, BitOr bitor BitOrAssign bitor_assign,
            BitXor bitxor BitXorAssign bitxor_assign,);
        reveal! { [] (a: bool) -> $t = From::from(a); }
        conversions!($t: u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);
        model! {
            [] (a: &mut Range<$t>) -> Option<$t> = a.next();
            fn model(a: &mut Range<$t>) -> Option<$t> {
                if a.start >= a.end { return None; }
                let item = a.start;
                a.start = item.wrapping_add(1);
                Some(item)
            }

            [] (a: &mut Range<$t>) -> Option<$t> = a.next_back();
            fn model(a: &mut Range<$t>) -> Option<$t> {
                if a.start >= a.end { return None; }
                a.end = a.end.wrapping_sub(1);
                Some(a.end)
            }

            [] (a: &mut ops::RangeFrom<$t>) -> Option<$t> = a.next();
            fn signature() -> () {}

            [] (a: &mut RangeInclusive<$t>) -> Option<$t> = a.next();
            fn model(a: &mut Inclusive<$t>) -> Option<$t> {
                if a.start > a.end || a.end == <$t>::MAX && a.is_exhausted { return None; }
                let item = a.start;
                a.is_exhausted = item == a.end;
                a.start = item.wrapping_add((item != <$t>::MAX) as $t);
                Some(item)
            }

            [] (a: &mut RangeInclusive<$t>) -> Option<$t> = a.next_back();
            fn model(a: &mut Inclusive<$t>) -> Option<$t> {
                if a.start > a.end || a.end == <$t>::MAX && a.is_exhausted { return None; }
                let item = a.end;
                a.is_exhausted = a.start == item;
                if a.is_exhausted { a.start = item.saturating_add(1); } else { a.end = item.wrapping_sub(1); }
                Some(item)
            }
        }
    )*};
}

macro_rules! conversions {
    ($t:ident: $($from:ident)*) => {
        reveal! {$(
            [] (a: $from) -> Result<$t, <$t as TryFrom<$from>>::Error> = TryFrom::try_from(a);
        )*}
    };
}
integers!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

macro_rules! signs {
    ($($unsigned:ty, $signed:ty;)*) => {$(
        methods!($unsigned, (a: $unsigned, b: $unsigned) (a, b) -> $unsigned: abs_diff div_ceil next_multiple_of);
        methods!($unsigned, (a: $unsigned) (a) -> bool: is_power_of_two);
        model! {
            [] (a: $unsigned) -> u32 = a.ilog2();
            fn model(a: $unsigned) -> u32 {
                assert!(a != 0);
                <$unsigned>::BITS - 1 - a.leading_zeros()
            }

            [] (a: NonZero<$unsigned>) -> $unsigned = a.get();
            fn model(a: Positive<$unsigned>) -> $unsigned { if a.0 == 0 { primitive::impossible() } a.0 }

            [] (a: $unsigned) -> Option<NonZero<$unsigned>> = NonZero::new(a);
            fn model(a: $unsigned) -> Option<Positive<$unsigned>> { if a == 0 { None } else { Some(Positive(a)) } }

            [] (a: $unsigned, b: NonZero<$unsigned>) -> $unsigned = a / b;
            fn model(a: $unsigned, b: NonZero<$unsigned>) -> $unsigned { a / b.get() }

            [] (a: $unsigned, b: NonZero<$unsigned>) -> $unsigned = a % b;
            fn model(a: $unsigned, b: NonZero<$unsigned>) -> $unsigned { a % b.get() }

            [] (a: &mut $unsigned, b: NonZero<$unsigned>) -> () = *a /= b;
            fn model(a: &mut $unsigned, b: NonZero<$unsigned>) -> () { *a /= b.get() }

            [] (a: &mut $unsigned, b: NonZero<$unsigned>) -> () = *a %= b;
            fn model(a: &mut $unsigned, b: NonZero<$unsigned>) -> () { *a %= b.get() }
        }
        methods!($unsigned, (a: $unsigned, b: $signed) (a, b) -> $unsigned: wrapping_add_signed);
        methods!($signed, (a: $signed, b: $signed) (a, b) -> $unsigned: abs_diff);
        methods!($signed, (a: $signed) (a) -> $signed: abs wrapping_abs signum);
        methods!($signed, (a: $signed) (a) -> $unsigned: unsigned_abs);
        methods!($signed, (a: $signed) (a) -> bool: is_negative is_positive);
        methods!($unsigned, (a: $unsigned, b: $unsigned) (a, b) -> bool: is_multiple_of);
        methods!($unsigned, (a: $unsigned) (a) -> $signed: cast_signed);
        methods!($signed, (a: $signed) (a) -> $unsigned: cast_unsigned);
    )*};
}
signs!(u8, i8; u16, i16; u32, i32; u64, i64; u128, i128; usize, isize;);

macro_rules! widenings {
    ($($from:ty: $($to:ty)*;)*) => {
        reveal! { $($([] (a: $from) -> $to = From::from(a);)*)* }
    };
}
widenings! {
    u8: u16 u32 u64 u128 usize i16 i32 i64 i128 isize f32 f64 char;
    u16: u32 u64 u128 usize i32 i64 i128 f32 f64;
    u32: u64 u128 i64 i128 f64;
    u64: u128 i128;
    i8: i16 i32 i64 i128 isize f32 f64;
    i16: i32 i64 i128 isize f32 f64;
    i32: i64 i128 f64;
    i64: i128;
    f32: f64;
    char: u32 u64;
}

macro_rules! letters {
    ($($t:ty)*) => {$(
        methods!($t, (a: &$t) (a) -> bool: is_ascii is_ascii_alphabetic is_ascii_alphanumeric
            is_ascii_control is_ascii_digit is_ascii_graphic is_ascii_hexdigit is_ascii_lowercase
            is_ascii_punctuation is_ascii_uppercase is_ascii_whitespace);
        methods!($t, (a: &$t) (a) -> $t: to_ascii_lowercase to_ascii_uppercase);
        methods!($t, (a: &$t, b: &$t) (a, b) -> bool: eq_ignore_ascii_case);
    )*};
}
letters!(u8 char);

reveal! {
    [] (a: char) -> usize = a.len_utf8();
    [] (a: char, b: u32) -> Option<u32> = a.to_digit(b);
    [] (a: char, b: u32) -> bool = a.is_digit(b);
    [] (a: &bool) -> bool = ops::Not::not(a);
    [] (a: bool) -> bool = ops::Not::not(a);
    [] (a: f32) -> bool = a.is_nan();
    [] (a: f64) -> bool = a.is_nan();
}
