//! How a Rust type is described, built from an input and written to an output.

use crate::describe::{Describer, Tag};
use crate::hooks::{At, veq_keep, veq_part, veq_read, veq_read_size, veq_write, veq_write_size};
use crate::walk::Walk;

/// What a codec leaves out of its type, its parts and its [facets](crate::facet) aside.
///
/// Each text says what is covered instead, such as `with made-up closures`. No harness that uses
/// such a codec gives a proof.
#[derive(Clone, Copy)]
pub struct Scope {
    /// `None` if it builds every value that a caller can pass.
    pub builds: Option<&'static str>,
    /// `None` if it observes all that a caller can see.
    pub sees: Option<&'static str>,
}

impl Scope {
    pub const WHOLE: Scope = Scope {
        builds: None,
        sees: None,
    };
    pub const UNDECLARED: Scope = Scope {
        builds: Some("on some values of its types"),
        sees: Some("on a part of its outcome"),
    };

    pub const fn builds_only(text: &'static str) -> Scope {
        Scope {
            builds: Some(text),
            sees: None,
        }
    }

    pub const fn sees_only(text: &'static str) -> Scope {
        Scope {
            builds: None,
            sees: Some(text),
        }
    }
}

/// A type that the harness can pass to a function or take from it.
///
/// `decode` is called only if the input shape has no opaque part, and `encode` likewise. The
/// methods' names are unusual because the trait is implemented for the user's types.
pub trait Codec: Sized {
    /// Whether a shared reference to a value cannot change it.
    const VEQ_FROZEN: bool;
    /// Whether a sequence of these is read and written as its bytes.
    const VEQ_PACKED: bool = false;
    const VEQ_SCOPE: Scope = Scope::UNDECLARED;

    /// Writes the shape. Others call [`Codec::veq_describe`].
    fn veq_outline(describer: &mut Describer);
    fn veq_decode(at: At) -> Self;
    fn veq_encode(&self, at: At);

    /// Writes the scope and the shape.
    fn veq_describe(describer: &mut Describer) {
        describer.scoped(Self::VEQ_SCOPE, Self::veq_outline);
    }

    /// Visits the leaves and the pointers, in an order that does not depend on the layout.
    fn veq_walk(&self, walk: &mut Walk) {
        walk.opaque(self, false);
    }

    /// The input shape when this is a parameter's own type.
    fn veq_describe_parameter(describer: &mut Describer) {
        Self::veq_describe(describer);
    }

    #[inline(always)]
    fn veq_decode_parameter(at: At) -> Self {
        Self::veq_decode(at)
    }

    /// Marks a range as iterated to its end, if ranges of this type can be iterated.
    #[inline(always)]
    fn veq_exhaust(_range: &mut std::ops::RangeInclusive<Self>) {}

    /// The shape of what the caller still sees of this argument after the call.
    fn veq_describe_after(describer: &mut Describer) {
        <()>::veq_describe(describer);
    }

    /// Where to look after the call. It is asked once all the arguments have been built.
    #[inline(always)]
    fn veq_watch(&mut self, _input: At) -> Raw {
        (std::ptr::null_mut(), 0)
    }

    /// # Safety
    /// `watched` must come from `veq_watch` on a decoded value that is no longer borrowed.
    #[inline(always)]
    unsafe fn veq_encode_after(_watched: Raw, _at: At) {}

    /// # Safety
    /// `watched` must come from `veq_watch` on a decoded value.
    #[inline(always)]
    unsafe fn veq_walk_after(_watched: Raw, _walk: &mut Walk) {}
}

/// The address and length of a [`Pointee`].
pub type Raw = (*mut u8, usize);

/// A type that a reference or a box can point to: a [`Codec`], a slice of them, or `str`.
pub trait Pointee {
    const FROZEN: bool;
    /// Whether any equal bytes, if they are aligned, make an equal value.
    const IS_BYTES: bool;
    fn describe(describer: &mut Describer);
    fn decode(at: At) -> Box<Self>;
    fn encode(&self, at: At);
    fn walk(&self, walk: &mut Walk);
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

/// Gives an empty value an address of its own, which to the prover may be any. A caller's empty slice
/// seldom dangles: it may lie at the end of another argument.
pub(crate) fn elsewhere<T: Pointee + ?Sized>(pointer: *mut T) -> *mut T {
    // SAFETY: it has just been built.
    let value = unsafe { &*pointer };
    if size_of_val(value) != 0 {
        return pointer;
    }
    T::from_raw((
        end_of_new_block(align_of_val(value)),
        T::into_raw(pointer).1,
    ))
}

#[inline(never)]
fn end_of_new_block(align: usize) -> *mut u8 {
    use std::alloc::{Layout, alloc, dealloc, handle_alloc_error};
    unsafe fn release(address: *mut u8, align: usize) {
        // SAFETY: this is the block below.
        unsafe { dealloc(address, Layout::from_size_align_unchecked(align, align)) };
    }
    // SAFETY: an alignment is a power of two, and so not zero.
    unsafe {
        let layout = Layout::from_size_align_unchecked(align, align);
        let block = alloc(layout);
        if block.is_null() {
            handle_alloc_error(layout);
        }
        veq_keep(block, align, release);
        block.add(align)
    }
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

pub(crate) fn walk_elements<T: Codec>(elements: &[T], walk: &mut Walk) {
    if T::VEQ_PACKED {
        return walk.bytes(elements.as_ptr().cast(), size_of_val(elements));
    }
    let mut index = 0;
    while index < elements.len() {
        elements[index].veq_walk(walk);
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
    const IS_BYTES: bool = T::VEQ_PACKED;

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
    fn walk(&self, walk: &mut Walk) {
        self.veq_walk(walk);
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
    const IS_BYTES: bool = T::VEQ_PACKED;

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

    fn walk(&self, walk: &mut Walk) {
        walk_elements(self, walk);
        walk.no_header();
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
    const IS_BYTES: bool = true;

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

    fn walk(&self, walk: &mut Walk) {
        self.as_bytes().walk(walk);
    }

    fn into_raw(this: *mut str) -> Raw {
        <[u8]>::into_raw(this as *mut [u8])
    }

    fn from_raw(raw: Raw) -> *mut str {
        <[u8]>::from_raw(raw) as *mut str
    }
}
