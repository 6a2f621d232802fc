//! Lets rustc infer a parameter's type and find out whether it has a codec.
//!
//! A method of `Probe<T>` resolves to the inherent one if `T` is a [`Codec`], and to that of
//! [`Unsupported`] otherwise. So a harness compiles whatever the types are, and reports the ones it
//! cannot handle in its shape.

use crate::codec::{Codec, Raw};
use crate::describe::{Describer, Obstacle};
use crate::hooks::At;
use std::marker::PhantomData;

/// Stands for a type.
pub struct Probe<T: ?Sized>(PhantomData<fn(&T)>);

type Describe = fn(&mut Describer);

impl<T: ?Sized> Clone for Probe<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Probe<T> {}

impl<T: ?Sized> Probe<T> {
    pub const NEW: Self = Probe(PhantomData);
}

impl<T> Probe<T> {
    /// Describes `T` by its name alone.
    pub fn named(self) -> Describe {
        |describer| describer.opaque(std::any::type_name::<T>(), Obstacle::PrivateFields)
    }

    /// In code that never runs, ties `T` to the type that is expected here.
    pub fn given(self) -> T {
        unreachable!()
    }

    /// In code that never runs, ties `T` to the type of `value`.
    pub fn taken(self, _value: T) {}
}

impl<T: Codec> Probe<T> {
    #[inline(always)]
    pub fn veq_shape(self) -> Describe {
        T::veq_describe
    }

    #[inline(always)]
    pub fn veq_parameter_shape(self) -> Describe {
        T::veq_describe_parameter
    }

    #[inline(always)]
    pub fn veq_shape_after(self) -> Describe {
        T::veq_describe_after
    }

    #[inline(always)]
    pub fn veq_is_frozen(self) -> bool {
        T::VEQ_FROZEN
    }

    #[inline(always)]
    pub fn veq_get(self, at: At) -> T {
        T::veq_decode(at)
    }

    #[inline(always)]
    pub fn veq_put(self, value: &T, at: At) {
        value.veq_encode(at);
    }

    #[inline(always)]
    pub fn veq_watched(self, value: &mut T) -> Raw {
        value.veq_watch()
    }

    /// # Safety
    /// As [`Codec::veq_encode_after`].
    #[inline(always)]
    pub unsafe fn veq_put_after(self, watched: Raw, at: At) {
        // SAFETY: the caller's promise.
        unsafe { T::veq_encode_after(watched, at) }
    }
}

/// The methods of [`Probe`] for a type with no codec.
pub trait Unsupported<T>: Sized {
    fn veq_shape(self) -> Describe {
        |describer| describer.opaque(std::any::type_name::<T>(), Obstacle::Unsupported)
    }

    fn veq_parameter_shape(self) -> Describe {
        self.veq_shape()
    }

    fn veq_shape_after(self) -> Describe {
        <()>::veq_describe
    }

    fn veq_is_frozen(self) -> bool {
        false
    }

    fn veq_get(self, _at: At) -> T {
        never_built()
    }

    fn veq_put(self, _value: &T, _at: At) {}

    fn veq_watched(self, _value: &mut T) -> Raw {
        (std::ptr::null_mut(), 0)
    }

    /// # Safety
    /// Always safe; unsafe to match the inherent method.
    unsafe fn veq_put_after(self, _watched: Raw, _at: At) {}
}

impl<T> Unsupported<T> for Probe<T> {}

/// Stands in for building a value of an opaque shape, which no backend asks for.
///
/// The compiler must not see that this never returns: the call that takes the value has to stay
/// in the IR, or two different functions would have the same code key.
#[inline(always)]
pub fn never_built<T>() -> T {
    // SAFETY: `refuse` does not return.
    unsafe { refuse().cast::<T>().read() }
}

#[inline(never)]
fn refuse() -> *const u8 {
    assert!(std::hint::black_box(false), "this type cannot be built");
    std::ptr::null()
}
