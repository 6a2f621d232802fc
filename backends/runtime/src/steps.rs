//! What callers do to a value between the calls of its methods.

use std::cell::{Cell, RefCell, RefMut};

/// Puts a value that a function has made in the place of the receiver, and says whether there was one.
#[inline]
pub fn restart<T>(receiver: &mut T, made: Option<T>) -> bool {
    let Some(made) = made else {
        return false;
    };
    *receiver = made;
    true
}

/// A result that a caller can write through.
pub trait Place {
    type Value;

    fn write(self, value: Self::Value);
}

/// The items of an iterator.
pub struct Items<I>(pub I);

impl<T> Place for &mut T {
    type Value = T;

    fn write(self, value: T) {
        *self = value;
    }
}

impl<T> Place for &mut [T] {
    type Value = (usize, T);

    fn write(self, (index, value): (usize, T)) {
        self.get_mut(index).write(value);
    }
}

impl<T> Place for &Cell<T> {
    type Value = T;

    fn write(self, value: T) {
        self.set(value);
    }
}

impl<T> Place for &RefCell<T> {
    type Value = T;

    fn write(self, value: T) {
        self.borrow_mut().write(value);
    }
}

impl<T> Place for RefMut<'_, T> {
    type Value = T;

    fn write(mut self, value: T) {
        *self = value;
    }
}

impl<P: Place> Place for Option<P> {
    type Value = P::Value;

    fn write(self, value: P::Value) {
        if let Some(place) = self {
            place.write(value);
        }
    }
}

impl<P: Place, E> Place for Result<P, E> {
    type Value = P::Value;

    fn write(self, value: P::Value) {
        self.ok().write(value);
    }
}

impl<P: Place, Q: Place> Place for (P, Q) {
    type Value = (P::Value, Q::Value);

    fn write(self, value: Self::Value) {
        self.0.write(value.0);
        self.1.write(value.1);
    }
}

impl<I: IntoIterator<Item: Place>> Place for Items<I> {
    type Value = (u8, <I::Item as Place>::Value);

    fn write(self, (index, value): Self::Value) {
        self.0.into_iter().nth(index.into()).write(value);
    }
}
