//! Vectors of any contents.

use crate::{Arbitrary, any, hooks};

/// Any vector of at most `MAX_LENGTH` elements. It has no spare capacity.
#[inline]
pub fn any_vec<T: Arbitrary, const MAX_LENGTH: usize>() -> Vec<T> {
    let length = hooks::up_to(MAX_LENGTH);
    filled(length, length, MAX_LENGTH)
}

/// Any vector of exactly `LENGTH` elements.
#[inline]
pub fn exact_vec<T: Arbitrary, const LENGTH: usize>() -> Vec<T> {
    filled(LENGTH, LENGTH, LENGTH)
}

/// `room` is at least `length`. The loop runs to `most`, so that its end does not depend on what was drawn.
#[inline]
pub(crate) fn filled<T: Arbitrary>(length: usize, room: usize, most: usize) -> Vec<T> {
    let (mut elements, mut index) = (Vec::<T>::with_capacity(room), 0);
    hooks::open("[");
    while index < most {
        if index < length {
            // SAFETY: the room was reserved.
            unsafe { elements.as_mut_ptr().add(index).write(any()) };
        }
        index += 1;
    }
    hooks::close("]");
    // SAFETY: that many elements were written.
    unsafe { elements.set_len(length) };
    elements
}
