//! Lets rustc infer a parameter's type and find out whether it has a codec.
//!
//! A method of `Probe<T>` resolves to the inherent one if `T` is a [`Codec`], and to that of
//! [`Unsupported`] otherwise. So a harness compiles whatever the types are, and reports the ones it
//! cannot handle in its shape.

use crate::codec::{Codec, Raw};
use crate::describe::{Describer, Obstacle};
use crate::hooks::At;
use crate::lazy::Backwards;
use crate::walk::Walk;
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
    pub fn veq_get_parameter(self, at: At) -> T {
        T::veq_decode_parameter(at)
    }

    #[inline(always)]
    pub fn veq_visit(self, value: &T, walk: &mut Walk) {
        value.veq_walk(walk);
    }

    #[inline(always)]
    pub fn veq_lend(self, receiver: &T, input: At) {
        crate::loans::lend_receiver(receiver, input);
    }

    #[inline(always)]
    pub fn veq_put(self, value: &T, at: At) {
        value.veq_encode(at);
    }

    #[inline(always)]
    pub fn veq_watched(self, value: &mut T, input: At) -> Raw {
        value.veq_watch(input)
    }

    /// # Safety
    /// As [`Codec::veq_encode_after`].
    #[inline(always)]
    pub unsafe fn veq_put_after(self, watched: Raw, at: At) {
        // SAFETY: the caller's promise.
        unsafe { T::veq_encode_after(watched, at) }
    }

    /// # Safety
    /// As [`Codec::veq_walk_after`].
    #[inline(always)]
    pub unsafe fn veq_visit_after(self, watched: Raw, walk: &mut Walk) {
        // SAFETY: the caller's promise.
        unsafe { T::veq_walk_after(watched, walk) }
    }
}

impl<T: DoubleEndedIterator> Probe<T> {
    pub fn veq_backwards(self) -> Option<Backwards<T>> {
        Some(Backwards::NEW)
    }
}

impl<T: ExactSizeIterator> Probe<T> {
    pub fn veq_len(self) -> Option<fn(&T) -> usize> {
        Some(T::len)
    }
}

impl<T: Iterator + Clone> Probe<T> {
    pub fn veq_clone(self) -> Option<fn(&T) -> T> {
        Some(T::clone)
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

    fn veq_get_parameter(self, _at: At) -> T {
        never_built()
    }

    fn veq_visit(self, value: &T, walk: &mut Walk) {
        walk.opaque(value, false);
    }

    fn veq_lend(self, _receiver: &T, _input: At) {}

    fn veq_put(self, _value: &T, _at: At) {}

    fn veq_watched(self, _value: &mut T, _input: At) -> Raw {
        (std::ptr::null_mut(), 0)
    }

    /// # Safety
    /// Always safe; unsafe to match the inherent method.
    unsafe fn veq_put_after(self, _watched: Raw, _at: At) {}

    /// # Safety
    /// The same.
    unsafe fn veq_visit_after(self, _watched: Raw, _walk: &mut Walk) {}

    fn veq_backwards(self) -> Option<Backwards<T>>
    where
        T: Iterator,
    {
        None
    }

    fn veq_len(self) -> Option<fn(&T) -> usize> {
        None
    }

    fn veq_clone(self) -> Option<fn(&T) -> T> {
        None
    }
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
