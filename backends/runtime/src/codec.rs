//! How a Rust type is described, built from an input and written to an output.

use crate::describe::{Describer, Tag};
use crate::hooks::{At, veq_keep, veq_part, veq_read, veq_read_size, veq_write, veq_write_size};

/// A type that the harness can pass to a function or take from it.
///
/// `decode` is called only if the input shape has no opaque part, and `encode` likewise. The
/// methods' names are unusual because the trait is implemented for the user's types.
pub trait Codec: Sized {
    /// Whether a shared reference to a value cannot change it.
    const VEQ_FROZEN: bool;
    /// Whether a sequence of these is read and written as its bytes.
    const VEQ_PACKED: bool = false;

    fn veq_describe(describer: &mut Describer);
    fn veq_decode(at: At) -> Self;
    fn veq_encode(&self, at: At);

    /// The input shape when this is a parameter's own type.
    fn veq_describe_parameter(describer: &mut Describer) {
        Self::veq_describe(describer);
    }

    /// The shape of what the caller still sees of this argument after the call.
    fn veq_describe_after(describer: &mut Describer) {
        <()>::veq_describe(describer);
    }

    /// Where to look after the call.
    #[inline(always)]
    fn veq_watch(&mut self) -> Raw {
        (std::ptr::null_mut(), 0)
    }

    /// # Safety
    /// `watched` must come from `veq_watch` on a decoded value that is no longer borrowed.
    #[inline(always)]
    unsafe fn veq_encode_after(_watched: Raw, _at: At) {}
}

/// The address and length of a [`Pointee`].
pub type Raw = (*mut u8, usize);

/// A type that a reference or a box can point to: a [`Codec`], a slice of them, or `str`.
pub trait Pointee {
    const FROZEN: bool;
    fn describe(describer: &mut Describer);
    fn decode(at: At) -> Box<Self>;
    fn encode(&self, at: At);
    fn into_raw(this: *mut Self) -> Raw;
    fn from_raw(raw: Raw) -> *mut Self;
}

/// Builds a value that lives until the case is over.
pub fn decode_kept<T: Pointee + ?Sized>(at: At) -> *mut T {
    unsafe fn release<T: Pointee + ?Sized>(address: *mut u8, length: usize) {
        // SAFETY: these are the parts of the box below.
        drop(unsafe { Box::from_raw(T::from_raw((address, length))) });
    }
    let pointer = Box::into_raw(T::decode(at));
    let (address, length) = T::into_raw(pointer);
    veq_keep(address, length, release::<T>);
    pointer
}

/// Fills `length` slots with the elements of the node.
///
/// # Safety
/// `first` must have room for them.
pub(crate) unsafe fn decode_elements<T: Codec>(at: At, first: *mut T, length: usize) {
    if T::VEQ_PACKED {
        // SAFETY: the caller's promise; any bytes make a packed type.
        return unsafe { veq_read(at, first.cast(), length.wrapping_mul(size_of::<T>())) };
    }
    let mut index = 0;
    while index < length {
        // SAFETY: the caller's promise.
        unsafe { first.add(index).write(T::veq_decode(veq_part(at, index))) };
        index += 1;
    }
}

pub(crate) fn encode_elements<T: Codec>(elements: &[T], at: At) {
    if T::VEQ_PACKED {
        // SAFETY: a packed type has no padding.
        return unsafe { veq_write(at, elements.as_ptr().cast(), size_of_val(elements)) };
    }
    let mut index = 0;
    while index < elements.len() {
        elements[index].veq_encode(veq_part(at, index));
        index += 1;
    }
}

pub(crate) fn decode_list<T: Codec>(at: At) -> Vec<T> {
    let length = veq_read_size(at);
    let mut list = Vec::with_capacity(length);
    // SAFETY: the room was just reserved, and is filled before the length is set.
    unsafe {
        decode_elements(at, list.as_mut_ptr(), length);
        list.set_len(length);
    }
    list
}

impl<T: Codec> Pointee for T {
    const FROZEN: bool = T::VEQ_FROZEN;

    fn describe(describer: &mut Describer) {
        T::veq_describe(describer);
    }

    fn decode(at: At) -> Box<T> {
        Box::new(T::veq_decode(at))
    }

    #[inline(always)]
    fn encode(&self, at: At) {
        self.veq_encode(at);
    }

    #[inline(always)]
    fn into_raw(this: *mut T) -> Raw {
        (this as *mut u8, 0)
    }

    #[inline(always)]
    fn from_raw(raw: Raw) -> *mut T {
        raw.0 as *mut T
    }
}

impl<T: Codec> Pointee for [T] {
    const FROZEN: bool = T::VEQ_FROZEN;

    fn describe(describer: &mut Describer) {
        describer.tag(Tag::List, &[0]);
        T::veq_describe(describer);
    }

    fn decode(at: At) -> Box<[T]> {
        let length = veq_read_size(at);
        let mut slots = Box::<[T]>::new_uninit_slice(length);
        // SAFETY: every slot is filled.
        unsafe {
            decode_elements::<T>(at, slots.as_mut_ptr().cast(), length);
            slots.assume_init()
        }
    }

    fn encode(&self, at: At) {
        veq_write_size(at, self.len());
        encode_elements(self, at);
    }

    fn into_raw(this: *mut [T]) -> Raw {
        (this as *mut u8, this.len())
    }

    fn from_raw(raw: Raw) -> *mut [T] {
        std::ptr::slice_from_raw_parts_mut(raw.0 as *mut T, raw.1)
    }
}

impl Pointee for str {
    const FROZEN: bool = true;

    fn describe(describer: &mut Describer) {
        describer.tag(Tag::Text, &[]);
    }

    fn decode(at: At) -> Box<str> {
        // SAFETY: every backend makes text that is UTF-8.
        unsafe { std::str::from_boxed_utf8_unchecked(<[u8]>::decode(at)) }
    }

    fn encode(&self, at: At) {
        self.as_bytes().encode(at);
    }

    fn into_raw(this: *mut str) -> Raw {
        <[u8]>::into_raw(this as *mut [u8])
    }

    fn from_raw(raw: Raw) -> *mut str {
        <[u8]>::from_raw(raw) as *mut str
    }
}
