//! Slices, and the iterators over them.

use crate::numbers::Inclusive;
use crate::primitive::{self, identity, impossible, subslice, subslice_mut};
use std::ops::{Index, IndexMut};
use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};
use std::slice::{Iter, IterMut, SliceIndex};

/// An iterator that has the items from `front` up to `back` left.
pub struct Cursor<S> {
    pub items: S,
    pub front: usize,
    pub back: usize,
}

macro_rules! cursor {
    ($items:expr) => {{
        let items = $items;
        Cursor { front: 0, back: items.len(), items }
    }};
}

macro_rules! iterators {
    ($($real:ident $($mutable:ident)?;)*) => {$(model! {
        [T] (a: &mut $real<'a, T>) -> Option<&'a $($mutable)? T> = a.next();
        fn model(a: &mut Cursor<&'a $($mutable)? [T]>) -> Option<&'a $($mutable)? T> {
            let index = a.front;
            if index >= a.back { return None; }
            if index >= a.items.len() { impossible() }
            a.front = index.wrapping_add(1);
            Some(identity(&$($mutable)? a.items[index]))
        }

        [T] (a: &mut $real<'a, T>) -> Option<&'a $($mutable)? T> = a.next_back();
        fn model(a: &mut Cursor<&'a $($mutable)? [T]>) -> Option<&'a $($mutable)? T> {
            if a.front >= a.back { return None; }
            let index = a.back.wrapping_sub(1);
            if index >= a.items.len() { impossible() }
            a.back = index;
            Some(identity(&$($mutable)? a.items[index]))
        }

        [T] (a: &$real<'a, T>) -> usize = a.len();
        fn model(a: &Cursor<&'a $($mutable)? [T]>) -> usize { a.back.wrapping_sub(a.front) }

        [T] (a: &'a $($mutable)? [T]) -> $real<'a, T> = a.into_iter();
        fn model(a: &$($mutable)? [T]) -> Cursor<&$($mutable)? [T]> { cursor!(a) }

        [T] (a: &'a $($mutable)? Vec<T>) -> $real<'a, T> = a.into_iter();
        fn model(a: &$($mutable)? Vec<T>) -> Cursor<&$($mutable)? [T]> {
            cursor!(a as &$($mutable)? [T])
        }

        [T, const N: usize] (a: &'a $($mutable)? [T; N]) -> $real<'a, T> = a.into_iter();
        fn model(a: &$($mutable)? [T; N]) -> Cursor<&$($mutable)? [T]> {
            cursor!(a as &$($mutable)? [T])
        }
    })*};
}
iterators!(Iter; IterMut mut;);

/// Each line has a kind of range, and its bounds in a slice `a`.
macro_rules! ranges {
    ($a:ident $b:ident $($range:ty => $from:expr, $to:expr;)*) => {$(model! {
        [T] (a: &[T], b: $range) -> &[T] = Index::index(a, b);
        fn model($a: &[T], $b: $range) -> &[T] {
            assert!($from <= $to && $to <= $a.len());
            subslice($a, $from, $to)
        }

        [T] (a: &mut [T], b: $range) -> &mut [T] = IndexMut::index_mut(a, b);
        fn model($a: &mut [T], $b: $range) -> &mut [T] {
            assert!($from <= $to && $to <= $a.len());
            subslice_mut($a, $from, $to)
        }

        [T] (a: &[T], b: $range) -> Option<&[T]> = a.get(b);
        fn model($a: &[T], $b: $range) -> Option<&[T]> {
            if $from <= $to && $to <= $a.len() { Some(subslice($a, $from, $to)) } else { None }
        }

        [T] (a: &mut [T], b: $range) -> Option<&mut [T]> = a.get_mut(b);
        fn model($a: &mut [T], $b: $range) -> Option<&mut [T]> {
            if $from <= $to && $to <= $a.len() { Some(subslice_mut($a, $from, $to)) } else { None }
        }
    })*};
}
ranges! {
    a b
    Range<usize> => b.start, b.end;
    RangeFrom<usize> => b.start, a.len();
    RangeTo<usize> => 0, b.end;
    RangeFull => 0, a.len();
}

reveal! {
    [T] (a: &[T]) -> usize = a.len();
    [T] (a: &[T]) -> bool = a.is_empty();
}

model! {
    [T] (a: &[T]) -> Iter<T> = a.iter();
    fn model(a: &[T]) -> Cursor<&[T]> { cursor!(a) }

    [T] (a: &mut [T]) -> IterMut<T> = a.iter_mut();
    fn model(a: &mut [T]) -> Cursor<&mut [T]> { cursor!(a) }

    [T] (a: &[T], b: usize) -> &T = Index::index(a, b);
    fn model(a: &[T], b: usize) -> &T { &a[b] }

    [T] (a: &mut [T], b: usize) -> &mut T = IndexMut::index_mut(a, b);
    fn model(a: &mut [T], b: usize) -> &mut T { &mut a[b] }

    [T] (a: &[T], b: RangeToInclusive<usize>) -> &[T] = Index::index(a, b);
    fn model(a: &[T], b: RangeToInclusive<usize>) -> &[T] {
        assert!(b.end < a.len());
        subslice(a, 0, b.end.wrapping_add(1))
    }

    [T] (a: &mut [T], b: RangeToInclusive<usize>) -> &mut [T] = IndexMut::index_mut(a, b);
    fn model(a: &mut [T], b: RangeToInclusive<usize>) -> &mut [T] {
        assert!(b.end < a.len());
        subslice_mut(a, 0, b.end.wrapping_add(1))
    }

    [T] (a: &[T], b: RangeInclusive<usize>) -> &[T] = Index::index(a, b);
    fn model(a: &[T], b: Inclusive<usize>) -> &[T] {
        assert!(b.end < a.len());
        let end = b.end.wrapping_add(1);
        &a[if b.is_exhausted { end } else { b.start }..end]
    }

    [T] (a: &mut [T], b: RangeInclusive<usize>) -> &mut [T] = IndexMut::index_mut(a, b);
    fn model(a: &mut [T], b: Inclusive<usize>) -> &mut [T] {
        assert!(b.end < a.len());
        let end = b.end.wrapping_add(1);
        &mut a[if b.is_exhausted { end } else { b.start }..end]
    }

    [T] (a: &mut [T]) -> Option<(&mut T, &mut [T])> = a.split_first_mut();
    fn model(a: &mut [T]) -> Option<(&mut T, &mut [T])> {
        if let [first, rest @ ..] = a { Some((first, rest)) } else { None }
    }

    [T] (a: &[T], b: usize) -> Option<&T> = a.get(b);
    fn model(a: &[T], b: usize) -> Option<&T> { if b < a.len() { Some(&a[b]) } else { None } }

    [T] (a: &mut [T], b: usize) -> Option<&mut T> = a.get_mut(b);
    fn model(a: &mut [T], b: usize) -> Option<&mut T> {
        if b < a.len() { Some(&mut a[b]) } else { None }
    }

    [T] (a: &[T]) -> Option<&T> = a.first();
    fn model(a: &[T]) -> Option<&T> { a.get(0) }

    [T] (a: &mut [T]) -> Option<&mut T> = a.first_mut();
    fn model(a: &mut [T]) -> Option<&mut T> { a.get_mut(0) }

    [T] (a: &[T]) -> Option<&T> = a.last();
    fn model(a: &[T]) -> Option<&T> { a.get(a.len().checked_sub(1)?) }

    [T] (a: &mut [T]) -> Option<&mut T> = a.last_mut();
    fn model(a: &mut [T]) -> Option<&mut T> { a.get_mut(a.len().checked_sub(1)?) }

    [T] (a: &[T]) -> Option<(&T, &[T])> = a.split_first();
    fn model(a: &[T]) -> Option<(&T, &[T])> { Some((a.first()?, &a[1..])) }

    [T] (a: &[T]) -> Option<(&T, &[T])> = a.split_last();
    fn model(a: &[T]) -> Option<(&T, &[T])> { Some((a.last()?, &a[..a.len().wrapping_sub(1)])) }

    [T] (a: &[T], b: usize) -> (&[T], &[T]) = a.split_at(b);
    fn model(a: &[T], b: usize) -> (&[T], &[T]) { (&a[..b], &a[b..]) }

    [T] (a: &mut [T], b: usize, c: usize) -> () = a.swap(b, c);
    fn model(a: &mut [T], b: usize, c: usize) -> () {
        primitive::swap::<T>(identity(&mut a[b]), &mut a[c])
    }

    [T, I: SliceIndex<[T]>, const N: usize] (a: &[T; N], b: I) -> &I::Output = Index::index(a, b);
    fn model(a: &[T; N], b: I) -> &I::Output { Index::index(a as &[T], b) }

    [T, I: SliceIndex<[T]>, const N: usize] (a: &mut [T; N], b: I) -> &mut I::Output = IndexMut::index_mut(a, b);
    fn model(a: &mut [T; N], b: I) -> &mut I::Output { IndexMut::index_mut(a as &mut [T], b) }

    [T, const N: usize] (a: &[T; N]) -> &[T] = a.as_slice();
    fn model(a: &[T; N]) -> &[T] { a }
}
