//! Any part of an array.

use crate::hooks::{self, Note};
use std::ops::Range;

/// Any run of the array's elements, which may be empty.
#[inline]
pub fn any_slice_of_array<T, const LENGTH: usize>(array: &[T; LENGTH]) -> &[T] {
    &array[any_range(LENGTH)]
}

/// The same, to be changed.
#[inline]
pub fn any_slice_of_array_mut<T, const LENGTH: usize>(array: &mut [T; LENGTH]) -> &mut [T] {
    &mut array[any_range(LENGTH)]
}

#[inline]
fn any_range(length: usize) -> Range<usize> {
    let (one, other) = (hooks::up_to(length), hooks::up_to(length));
    let range = one.min(other)..one.max(other);
    hooks::open("the elements in Range(");
    hooks::number(Note::Unsigned, range.start as u128);
    hooks::number(Note::Unsigned, range.end as u128);
    hooks::close(")");
    range
}
