//! Any value up to a size.

use crate::hooks::{between, up_to};
use crate::vec::{any_vec, filled};
use crate::{Arbitrary, assume};

/// A type of which [`bounded_any`] can make every value up to a size.
pub trait BoundedArbitrary {
    fn bounded_any<const SIZE: usize>() -> Self;
}

/// Any value of at most `SIZE` elements or bytes.
#[inline]
pub fn bounded_any<T: BoundedArbitrary, const SIZE: usize>() -> T {
    T::bounded_any::<SIZE>()
}

impl<T: Arbitrary> BoundedArbitrary for Vec<T> {
    fn bounded_any<const SIZE: usize>() -> Self {
        // As in Kani, it has room for `SIZE` elements whatever its length.
        filled(up_to(SIZE), SIZE, SIZE)
    }
}

impl<T: Arbitrary> BoundedArbitrary for Box<[T]> {
    fn bounded_any<const SIZE: usize>() -> Self {
        any_vec::<T, SIZE>().into()
    }
}

impl BoundedArbitrary for String {
    #[inline]
    fn bounded_any<const SIZE: usize>() -> Self {
        let bytes = between("String::from_utf8(", ")", any_vec::<u8, SIZE>);
        let text = String::from_utf8(bytes).ok();
        assume(text.is_some());
        text.unwrap_or_default()
    }
}

impl<T: BoundedArbitrary> BoundedArbitrary for Option<T> {
    fn bounded_any<const SIZE: usize>() -> Self {
        match up_to(1) {
            0 => between("None", "", || None),
            _ => between("Some(", ")", || Some(T::bounded_any::<SIZE>())),
        }
    }
}
