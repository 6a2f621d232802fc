//! What the executor does itself. These bodies are never run.

/// No real state leads here.
pub fn impossible() -> ! {
    loop {}
}

/// The same value under another type.
pub fn identity<A, B>(_: A) -> B {
    impossible()
}

/// Whether the executor has a number's value.
pub fn is_known(_: usize) -> bool {
    impossible()
}

/// The same value again, of which the caller will use or drop only one.
pub fn copy<T>(_: &T) -> T {
    impossible()
}

pub fn subslice<T>(_: &[T], _from: usize, _to: usize) -> &[T] {
    impossible()
}

pub fn subslice_mut<T>(_: &mut [T], _from: usize, _to: usize) -> &mut [T] {
    impossible()
}

/// What a `Vec` or a `String` holds.
pub fn contents<V, T>(_: &V) -> &[T] {
    impossible()
}

pub fn contents_mut<V, T>(_: &mut V) -> &mut [T] {
    impossible()
}

/// A `Vec` or a `String` with no buffer.
pub fn empty<V>() -> V {
    impossible()
}

pub fn to_vec<T>(_: &[T]) -> Vec<T> {
    impossible()
}

pub fn push<V, T>(_: &mut V, _: T) {}

pub fn append<V, T>(_: &mut V, _: &[T]) {}

/// Takes the last item, of which there is one.
pub fn pop<T>(_: &mut Vec<T>) -> T {
    impossible()
}

pub fn replace<T>(_: &mut T, _: T) -> T {
    impossible()
}

pub fn swap<T>(_: &mut T, _: &mut T) {}

/// What a map or a set has for a key.
pub fn entry<'a, M, Q: ?Sized, V>(_: &'a M, _: &Q) -> &'a Option<V> {
    impossible()
}

pub fn entry_mut<'a, M, Q: ?Sized, V>(_: &'a mut M, _: &Q) -> &'a mut Option<V> {
    impossible()
}
