//! Makes inputs from bytes. Fewer and smaller bytes make a simpler input, and numbers lean towards
//! small values, boundaries and the code's own constants, as uniform ones seldom meet a precondition.

use crate::types::CONSTANTS;
use std::num::NonZero;

/// After this many choices, each takes the variant that ends a recursive value soonest.
const CHOICE_LIMIT: usize = 256;
/// A longer array is mostly one element, with some others set.
const SHORT_ARRAY: usize = 32;

pub trait Input: Clone {
    fn draw(source: &mut Source) -> Self;
}

/// Bytes to draw from. Once they run out, there are zeros.
pub struct Source<'a> {
    bytes: &'a [u8],
    last_number: u128,
    choices: usize,
}

impl Source<'_> {
    pub fn new(bytes: &[u8]) -> Source<'_> {
        Source {
            bytes,
            last_number: 0,
            choices: 0,
        }
    }

    pub fn draw<T: Input>(&mut self) -> T {
        T::draw(self)
    }

    /// One of these variants, of which the first is the simplest.
    pub fn variant(&mut self, variants: &[usize]) -> usize {
        self.choices += 1;
        let pick = self.raw(1) as usize % variants.len();
        variants[if self.choices > CHOICE_LIMIT { 0 } else { pick }]
    }

    pub fn length(&mut self) -> usize {
        match self.raw(1) as usize {
            byte @ ..192 => byte % 9,
            byte @ ..252 => byte - 183,
            _ => 2 * self.raw(1) as usize,
        }
    }

    fn number(&mut self, size: usize) -> u128 {
        let nudge = |number: u128, by: u128| number.wrapping_add([0, 1, !0, 0][by as usize % 4]);
        let mode = self.raw(1);
        let number = match mode % 8 {
            0 => mode / 8,
            1 => self.raw(1),
            2 => nudge(1 << (self.raw(1) as usize % (8 * size)), mode / 8),
            3 => !(mode / 64),
            4 => nudge(self.last_number, mode / 8),
            5 if !CONSTANTS.is_empty() => {
                nudge(CONSTANTS[self.raw(1) as usize % CONSTANTS.len()], mode / 8)
            }
            _ => self.raw(size),
        };
        self.last_number = number;
        number
    }

    fn raw(&mut self, size: usize) -> u128 {
        let (taken, rest) = self.bytes.split_at(size.min(self.bytes.len()));
        let mut bytes = [0; 16];
        bytes[..taken.len()].copy_from_slice(taken);
        self.bytes = rest;
        u128::from_le_bytes(bytes)
    }
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Input for $integer {
            fn draw(source: &mut Source) -> Self {
                source.number(size_of::<Self>()) as Self
            }
        }

        impl Input for NonZero<$integer> {
            fn draw(source: &mut Source) -> Self {
                NonZero::new(source.draw()).unwrap_or(Self::MAX)
            }
        }
    )*};
}

integers!(u8, u16, u32, u64, u128, i8, i16, i32, i64, i128);

macro_rules! floats {
    ($($float:ident),*) => {$(
        impl Input for $float {
            fn draw(source: &mut Source) -> Self {
                match source.raw(1) as usize {
                    ..96 => source.draw::<i16>() as Self / 4.0,
                    mode @ ..128 => [-0.0, Self::NAN, Self::INFINITY, Self::MIN][mode % 4],
                    _ => Self::from_bits(source.draw()),
                }
            }
        }
    )*};
}

floats!(f32, f64);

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

impl Input for bool {
    fn draw(source: &mut Source) -> bool {
        source.raw(1) % 2 == 1
    }
}

impl Input for char {
    fn draw(source: &mut Source) -> char {
        let code = match source.raw(1) as u32 {
            byte @ ..128 => (byte + 97) % 128,
            byte @ ..192 => u32::from(b"0123456789 +-.,\n"[byte as usize % 16]),
            _ => source.draw::<u32>() % 0x11_0000,
        };
        char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER)
    }
}

impl Input for String {
    fn draw(source: &mut Source) -> String {
        source.draw::<Vec<char>>().into_iter().collect()
    }
}

impl<T: Input> Input for Vec<T> {
    fn draw(source: &mut Source) -> Self {
        (0..source.length()).map(|_| source.draw()).collect()
    }
}

impl<T: Input, const N: usize> Input for [T; N] {
    fn draw(source: &mut Source) -> Self {
        if N <= SHORT_ARRAY || source.raw(1) >= 224 {
            return std::array::from_fn(|_| source.draw());
        }
        let common: T = source.draw();
        let mut array = std::array::from_fn(|_| common.clone());
        for _ in 0..source.length() {
            array[source.number(4) as usize % N] = source.draw();
        }
        array
    }
}

impl<T: Input> Input for Box<T> {
    fn draw(source: &mut Source) -> Self {
        Box::new(source.draw())
    }
}

impl<T: Input> Input for Option<T> {
    fn draw(source: &mut Source) -> Self {
        (source.variant(&[0, 1, 1]) == 1).then(|| source.draw())
    }
}

impl<T: Input, E: Input> Input for Result<T, E> {
    fn draw(source: &mut Source) -> Self {
        match source.variant(&[0, 1]) {
            0 => Ok(source.draw()),
            _ => Err(source.draw()),
        }
    }
}
