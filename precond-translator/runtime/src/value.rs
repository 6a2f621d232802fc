//! Specification values, and their structural equality.

use crate::hooks::{beyond_limit, keep, step};
use crate::int::Int;
use crate::quantifier::all_in;
use crate::sequence::{Seq, Sequence};

/// A value in a specification.
pub trait Value: Copy {
    /// Verus's `==`, which never asks `PartialEq` of a user's type.
    fn equal(self, other: Self) -> bool;
}

/// A `Box`, `Rc` or `Arc`, read on demand so that types can be recursive.
#[derive(Clone, Copy)]
pub struct Boxed<T> {
    pub(crate) data: *const (),
    pub(crate) read: unsafe fn(*const ()) -> T,
}

impl<T: Value> Boxed<T> {
    /// `Box::new`.
    #[inline]
    pub fn new(value: T) -> Self {
        // SAFETY: `data` is the `T` that was just kept.
        Boxed {
            data: keep(value).cast(),
            read: |data| unsafe { *data.cast::<T>() },
        }
    }

    /// The contents.
    #[inline]
    pub fn get(self) -> T {
        // SAFETY: `read` was made for `data`.
        unsafe { (self.read)(self.data) }
    }
}

/// A `spec_fn` from a tuple of arguments.
#[derive(Clone, Copy)]
pub struct Function<A, R> {
    data: *const (),
    call: unsafe fn(*const (), A) -> R,
}

impl<A, R> Function<A, R> {
    /// Wraps a closure.
    #[inline]
    pub fn new<F: Fn(A) -> R + Copy>(closure: F) -> Self {
        // SAFETY: `data` is the `F` that was just kept.
        Function {
            data: keep(closure).cast(),
            call: |data, arguments| unsafe { (*data.cast::<F>())(arguments) },
        }
    }

    /// Applies the function.
    #[inline]
    pub fn call(self, arguments: A) -> R {
        step();
        // SAFETY: `call` was made for `data`.
        unsafe { (self.call)(self.data, arguments) }
    }
}

/// A std map or set: its entries in no particular order.
#[derive(Clone, Copy)]
pub struct Table<T, const IS_MAP: bool> {
    /// Each entry once.
    pub entries: Seq<T>,
}

/// A `Range`, which unlike std's is `Copy`.
#[derive(Clone, Copy)]
pub struct Range<T> {
    /// The first value.
    pub start: T,
    /// The value after the last.
    pub end: T,
}

impl<T: Value> Value for Boxed<T> {
    fn equal(self, other: Self) -> bool {
        step();
        self.get().equal(other.get())
    }
}

impl<A: Copy, R: Copy> Value for Function<A, R> {
    fn equal(self, _: Self) -> bool {
        beyond_limit("the equality of two functions")
    }
}

impl<T: Value, const IS_MAP: bool> Value for Table<T, IS_MAP> {
    fn equal(self, other: Self) -> bool {
        self.entries.length() == other.entries.length()
            && all_in(self.entries, |left| {
                !all_in(other.entries, |right| !left.equal(right))
            })
    }
}

impl<T: Value> Value for Range<T> {
    #[inline]
    fn equal(self, other: Self) -> bool {
        self.start.equal(other.start) && self.end.equal(other.end)
    }
}

impl Value for Int {
    #[inline]
    fn equal(self, other: Self) -> bool {
        self.relates::<2>(other)
    }
}

impl<T: Value> Value for Option<T> {
    #[inline]
    fn equal(self, other: Self) -> bool {
        match (self, other) {
            (Some(left), Some(right)) => left.equal(right),
            (None, None) => true,
            _ => false,
        }
    }
}

impl<T: Value, E: Value> Value for Result<T, E> {
    #[inline]
    fn equal(self, other: Self) -> bool {
        match (self, other) {
            (Ok(left), Ok(right)) => left.equal(right),
            (Err(left), Err(right)) => left.equal(right),
            _ => false,
        }
    }
}

macro_rules! scalars {
    ($($name:ty),* => |$value:ident| $key:expr) => {$(
        impl Value for $name {
            #[inline]
            fn equal(self, other: Self) -> bool {
                (match self { $value => $key }) == (match other { $value => $key })
            }
        }

        impl crate::Lift for $name {
            type Spec = Self;

            #[inline]
            fn lift(&self) -> Self {
                *self
            }
        }
    )*};
}

scalars!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize => |value| value);
scalars!(bool, char, (), std::cmp::Ordering => |value| value);
scalars!(f32, f64 => |value| value.to_bits());

macro_rules! tuples {
    ($(($($name:ident $at:tt)*))*) => {$(
        impl<$($name: Value),*> Value for ($($name,)*) {
            #[inline]
            fn equal(self, other: Self) -> bool {
                $(self.$at.equal(other.$at))&&*
            }
        }

        impl<$($name: crate::Lift),*> crate::Lift for ($($name,)*) {
            type Spec = ($($name::Spec,)*);

            #[inline]
            fn lift(&self) -> Self::Spec {
                ($($name::lift(&self.$at),)*)
            }
        }
    )*};
}

tuples! {
    (A 0) (A 0 B 1) (A 0 B 1 C 2) (A 0 B 1 C 2 D 3) (A 0 B 1 C 2 D 3 E 4) (A 0 B 1 C 2 D 3 E 4 F 5)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6) (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7)
}
