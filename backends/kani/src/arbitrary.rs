//! [`Arbitrary`], for the types of std.

use crate::hooks::{self, Note, between, up_to, veq_draw};
use crate::{any, any_where, assume};
use std::marker::{PhantomData, PhantomPinned};
use std::mem::MaybeUninit;
use std::num::{NonZero, Saturating, Wrapping};
use std::ops::{Bound, Range, RangeFrom, RangeInclusive, RangeTo, RangeToInclusive};
use std::time::Duration;

/// A type of which [`any`] can make every value.
pub trait Arbitrary: Sized {
    /// Whether `any` notes how its value is written. If not, the values that it draws are shown.
    #[doc(hidden)]
    const VEQ_SHOWS_ITSELF: bool = false;

    fn any() -> Self;

    #[inline]
    fn any_array<const LENGTH: usize>() -> [Self; LENGTH] {
        let mut array = MaybeUninit::<[Self; LENGTH]>::uninit();
        let (first, mut index) = (array.as_mut_ptr().cast::<Self>(), 0);
        hooks::open("[");
        while index < LENGTH {
            // SAFETY: the index is inside the array.
            unsafe { first.add(index).write(any()) };
            index += 1;
        }
        hooks::close("]");
        // SAFETY: every element was written.
        unsafe { array.assume_init() }
    }
}

macro_rules! arbitrary {
    ($([$($generics:tt)*] $kind:ty = $value:expr;)*) => {$(
        impl<$($generics)*> Arbitrary for $kind {
            const VEQ_SHOWS_ITSELF: bool = true;

            #[inline]
            fn any() -> Self {
                $value
            }
        }
    )*};
}

macro_rules! integers {
    ($note:ident: $($integer:ty)*) => {$(
        arbitrary! {
            [] $integer = shown(Note::$note, draw::<{ <$integer>::BITS }>() as Self, |it| it as u128);
            [] NonZero<$integer> = Self::new(any_where(|it| *it != 0)).unwrap_or(Self::MAX);
        }
    )*};
}

macro_rules! tuples {
    ($($part:ident)*; $end:literal) => {
        arbitrary!([$($part: Arbitrary),*] ($($part,)*) = between("(", $end, || ($(any::<$part>(),)*)););
    };
}

integers!(Unsigned: u8 u16 u32 u64 u128 usize);
integers!(Signed: i8 i16 i32 i64 i128 isize);

tuples!(A; ",)");
tuples!(A B; ")");
tuples!(A B C; ")");
tuples!(A B C D; ")");
tuples!(A B C D E; ")");
tuples!(A B C D E F; ")");
tuples!(A B C D E F G; ")");
tuples!(A B C D E F G H; ")");
tuples!(A B C D E F G H I; ")");
tuples!(A B C D E F G H I J; ")");
tuples!(A B C D E F G H I J K; ")");
tuples!(A B C D E F G H I J K L; ")");

arbitrary! {
    [] () = between("(", ")", || ());
    [] bool = shown(Note::Bool, veq_draw(1) == 1, u128::from);
    [] char = shown(Note::Char, character(), u128::from);
    [] f32 = f32::from_bits(shown(Note::Float32, veq_draw(32) as u32, u128::from));
    [] f64 = f64::from_bits(shown(Note::Float64, veq_draw(64), u128::from));
    [] Duration = between("Duration::new(", ")", || Self::new(any(), any_where(|it| *it < 1_000_000_000)));
    [] PhantomPinned = between("PhantomPinned", "", || PhantomPinned);
    [T: ?Sized] PhantomData<T> = between("PhantomData", "", || PhantomData);
    [T: Arbitrary, const LENGTH: usize] [T; LENGTH] = T::any_array();
    [T: Arbitrary] Box<T> = Box::new(any());
    [T: Arbitrary] Wrapping<T> = Wrapping(any());
    [T: Arbitrary] Saturating<T> = Saturating(any());
    [T: Arbitrary] Range<T> = between("Range(", ")", || any()..any());
    [T: Arbitrary] RangeInclusive<T> = between("RangeInclusive(", ")", || any()..=any());
    [T: Arbitrary] RangeFrom<T> = between("", "..", || any()..);
    [T: Arbitrary] RangeTo<T> = between("..", "", || ..any());
    [T: Arbitrary] RangeToInclusive<T> = between("..=", "", || ..=any());
    [T: Arbitrary] Option<T> = match up_to(1) {
        0 => between("None", "", || None),
        _ => between("Some(", ")", || Some(any())),
    };
    [T: Arbitrary, E: Arbitrary] Result<T, E> = match up_to(1) {
        0 => between("Ok(", ")", || Ok(any())),
        _ => between("Err(", ")", || Err(any())),
    };
    [T: Arbitrary] Bound<T> = match up_to(2) {
        0 => between("Unbounded", "", || Bound::Unbounded),
        1 => between("Included(", ")", || Bound::Included(any())),
        _ => between("Excluded(", ")", || Bound::Excluded(any())),
    };
    [T: Arbitrary] MaybeUninit<T> = match up_to(1) {
        0 => between("MaybeUninit::uninit(", ")", MaybeUninit::uninit),
        _ => between("MaybeUninit::new(", ")", || MaybeUninit::new(any())),
    };
}

macro_rules! always_safe {
    ($($kind:ty)*) => {$(
        impl crate::Invariant for $kind {
            fn is_safe(&self) -> bool {
                true
            }
        }
    )*};
}

always_safe!(() bool char f32 f64 u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

#[inline]
fn draw<const BITS: u32>() -> u128 {
    if BITS <= 64 {
        veq_draw(BITS) as u128
    } else {
        veq_draw(64) as u128 | (veq_draw(64) as u128) << 64
    }
}

#[inline]
fn character() -> char {
    let character = char::from_u32(veq_draw(21) as u32);
    assume(character.is_some());
    character.unwrap_or_default()
}

#[inline]
fn shown<T: Copy>(note: Note, value: T, bits: impl FnOnce(T) -> u128) -> T {
    hooks::number(note, bits(value));
    value
}
