//! Verus's `Seq`: lazy, and dispatched statically until two kinds of sequence must share a type.

use crate::hooks::{beyond_limit, keep, keep_box, step, unspecified};
use crate::int::Int;
use crate::lift::Lift;
use crate::value::Value;

/// Any representation of a sequence.
pub trait Sequence: Copy {
    /// The type of the elements.
    type Item: Value;

    /// The number of elements.
    fn length(self) -> usize;

    /// One element.
    ///
    /// # Safety
    /// `offset` is less than the length.
    unsafe fn element(self, offset: usize) -> Self::Item;

    /// The same sequence in the one type that can hold any.
    #[inline]
    fn erase(self) -> Seq<Self::Item> {
        unsafe fn read<S: Sequence>(data: *const (), offset: usize) -> S::Item {
            step();
            // SAFETY: `data` is the `S` kept below, and has the same length.
            unsafe { (*data.cast::<S>()).element(offset) }
        }
        Seq::from_parts(keep(self).cast(), self.length(), read::<Self>)
    }
}

/// A sequence of any origin.
#[derive(Clone, Copy)]
pub struct Seq<T> {
    data: *const (),
    start: usize,
    length: usize,
    read: unsafe fn(*const (), usize) -> T,
}

/// `Seq::new`.
#[inline]
pub fn generate<T: Value>(
    length: Int,
    element: impl Fn(i128) -> T + Copy,
) -> impl Sequence<Item = T> {
    let length = length.saturated();
    if length as usize as i128 != length {
        beyond_limit::<()>("a sequence longer than usize::MAX");
    }
    Generated {
        length: length as usize,
        element,
    }
}

/// `sequence[index]`, given the index saturated.
#[inline]
pub fn at<S: Sequence>(sequence: S, index: i128) -> S::Item {
    if index as u128 >= sequence.length() as u128 {
        return unspecified("an index out of range");
    }
    // SAFETY: checked above.
    unsafe { sequence.element(index as usize) }
}

/// `sequence.subrange(start, end)`, given both saturated.
#[inline]
pub fn subrange<S: Sequence>(sequence: S, start: i128, end: i128) -> Seq<S::Item> {
    if start < 0 || end < start || end > sequence.length() as i128 {
        return unspecified("a subrange out of range");
    }
    let whole = sequence.erase();
    Seq {
        start: whole.start + start as usize,
        length: end as usize - start as usize,
        ..whole
    }
}

/// `seq![..]`.
#[inline]
pub fn list<T: Value, const N: usize>(elements: [T; N]) -> Seq<T> {
    Seq::from_parts(keep(elements).cast(), N, read_value::<T>)
}

/// Whether two sequences have equal elements.
#[inline]
pub fn same_elements<S: Sequence>(left: S, right: impl Sequence<Item = S::Item>) -> bool {
    if left.length() != right.length() {
        return false;
    }
    let mut offset = 0;
    while offset < left.length() {
        step();
        // SAFETY: both have this length.
        if !unsafe { left.element(offset).equal(right.element(offset)) } {
            return false;
        }
        offset += 1;
    }
    true
}

#[inline]
pub(crate) fn at_offset<S: Sequence>(sequence: S, offset: usize) -> S::Item {
    at(sequence, offset as i128)
}

pub(crate) fn from_vec<T: Value>(elements: Vec<T>) -> Seq<T> {
    let length = elements.len();
    Seq::from_parts(
        keep_box(elements.into_boxed_slice()).cast(),
        length,
        read_value::<T>,
    )
}

impl<T> Seq<T> {
    /// `read(data, offset)` must be sound for every offset below `length`.
    #[inline]
    pub(crate) fn from_parts(
        data: *const (),
        length: usize,
        read: unsafe fn(*const (), usize) -> T,
    ) -> Self {
        Seq {
            data,
            start: 0,
            length,
            read,
        }
    }
}

impl<T: Value> Sequence for Seq<T> {
    type Item = T;

    #[inline]
    fn length(self) -> usize {
        self.length
    }

    #[inline]
    unsafe fn element(self, offset: usize) -> T {
        // SAFETY: the window lies within what `from_parts` was given.
        unsafe { (self.read)(self.data, self.start.wrapping_add(offset)) }
    }

    #[inline]
    fn erase(self) -> Self {
        self
    }
}

impl<T: Value> Value for Seq<T> {
    #[inline]
    fn equal(self, other: Self) -> bool {
        same_elements(self, other)
    }
}

impl<T: Lift> Lift for [T] {
    type Spec = Seq<T::Spec>;

    #[inline]
    fn lift(&self) -> Self::Spec {
        #[inline]
        unsafe fn read<T: Lift>(data: *const (), offset: usize) -> T::Spec {
            // SAFETY: `data` is the slice below, which outlives the check.
            unsafe { T::lift(&*data.cast::<T>().add(offset)) }
        }
        Seq::from_parts(self.as_ptr().cast(), self.len(), read::<T>)
    }
}

unsafe fn read_value<T: Copy>(data: *const (), offset: usize) -> T {
    // SAFETY: `data` is an array of `T` that is longer than `offset`.
    unsafe { *data.cast::<T>().add(offset) }
}

#[derive(Clone, Copy)]
struct Generated<F> {
    length: usize,
    element: F,
}

impl<T: Value, F: Fn(i128) -> T + Copy> Sequence for Generated<F> {
    type Item = T;

    #[inline]
    fn length(self) -> usize {
        self.length
    }

    #[inline]
    unsafe fn element(self, offset: usize) -> T {
        (self.element)(offset as i128)
    }
}
