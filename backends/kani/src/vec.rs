//! Vectors of any contents.

use crate::{Arbitrary, any, hooks};

/// Any vector of at most `MAX_LENGTH` elements. It has no spare capacity.
#[inline]
pub fn any_vec<T: Arbitrary, const MAX_LENGTH: usize>() -> Vec<T> {
    filled(hooks::up_to(MAX_LENGTH), MAX_LENGTH)
}

/// Any vector of exactly `LENGTH` elements.
#[inline]
pub fn exact_vec<T: Arbitrary, const LENGTH: usize>() -> Vec<T> {
    filled(LENGTH, LENGTH)
}

/// The loop runs to `most`, so that its end does not depend on what was drawn.
#[inline]
fn filled<T: Arbitrary>(length: usize, most: usize) -> Vec<T> {
    let (mut elements, mut index) = (Vec::<T>::with_capacity(length), 0);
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
