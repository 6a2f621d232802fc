//! Makes arbitrary inputs. Each value is drawn in the order in which it is encoded, so the bytes of
//! Kani's concrete playback are an input that veq can replay.

use crate::types::LENGTH;
use std::num::NonZero;

pub trait Input: Sized {
    fn draw(source: &mut Source) -> Self;

    fn draw_array<const N: usize>(source: &mut Source) -> [Self; N] {
        std::array::from_fn(|_| source.draw())
    }
}

pub struct Source;

/// Any value in which no list or string is longer than [`LENGTH`].
pub fn any<T: Input>() -> T {
    T::draw(&mut Source)
}

impl Source {
    pub fn draw<T: Input>(&mut self) -> T {
        T::draw(self)
    }

    /// Any of these variants.
    pub fn variant(&mut self, is_one: impl Fn(usize) -> bool) -> usize {
        let variant: usize = kani::any();
        kani::assume(is_one(variant));
        variant
    }
}

/// A type of which Kani draws just the bytes that encode it.
pub trait Scalar: kani::Arbitrary {}

impl<T: Scalar> Input for T {
    fn draw(_: &mut Source) -> Self {
        kani::any()
    }

    fn draw_array<const N: usize>(_: &mut Source) -> [Self; N] {
        kani::any()
    }
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Scalar for $integer {}

        impl Input for NonZero<$integer> {
            fn draw(_: &mut Source) -> Self {
                let number: $integer = kani::any();
                kani::assume(number != 0);
                NonZero::new(number).unwrap()
            }
        }
    )*};
}

impl Scalar for bool {}
impl Scalar for char {}
impl Scalar for f32 {}
impl Scalar for f64 {}
integers!(u8, u16, u32, u64, u128, i8, i16, i32, i64, i128);

macro_rules! tuples {
    () => {
        impl Input for () {
            fn draw(_: &mut Source) {}
        }
    };
    ($first:ident $($rest:ident)*) => {
        impl<$first: Input, $($rest: Input),*> Input for ($first, $($rest,)*) {
            fn draw(source: &mut Source) -> Self {
                (source.draw(), $(source.draw::<$rest>(),)*)
            }
        }

        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H I J K L);

impl Input for String {
    fn draw(source: &mut Source) -> String {
        let text = String::from_utf8(source.draw());
        kani::assume(text.is_ok());
        text.unwrap_or_default()
    }
}

impl<T: Input> Input for Vec<T> {
    fn draw(source: &mut Source) -> Self {
        let length = source.variant(|length| length <= LENGTH);
        let mut list = Vec::with_capacity(LENGTH);
        for index in 0..LENGTH {
            if index < length {
                let element = T::draw(source);
                list.push(element);
            }
        }
        list
    }
}

impl<T: Input, const N: usize> Input for [T; N] {
    fn draw(source: &mut Source) -> Self {
        T::draw_array(source)
    }
}

impl<T: Input> Input for Option<T> {
    fn draw(source: &mut Source) -> Self {
        (source.variant(|variant| variant < 2) == 1).then(|| source.draw())
    }
}

impl<T: Input, E: Input> Input for Result<T, E> {
    fn draw(source: &mut Source) -> Self {
        match source.variant(|variant| variant < 2) {
            0 => Ok(source.draw()),
            _ => Err(source.draw()),
        }
    }
}
