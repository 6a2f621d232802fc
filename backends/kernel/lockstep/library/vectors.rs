//! Vectors, and what fills and empties them.

use crate::primitive::{self, copy, impossible};
use crate::slices::Cursor;
use std::ops::{Deref, DerefMut, Index, IndexMut};
use std::slice::SliceIndex;
use std::{array, vec};

model! {
    [T] () -> Vec<T> = Vec::new();
    fn owning() -> Vec<T> { primitive::empty() }

    [T] () -> Vec<T> = Default::default();
    fn owning() -> Vec<T> { primitive::empty() }

    [T] (a: &Vec<T>) -> &[T] = Deref::deref(a);
    fn model(a: &Vec<T>) -> &[T] { primitive::contents(a) }

    [T] (a: &Vec<T>) -> &[T] = a.as_slice();
    fn model(a: &Vec<T>) -> &[T] { a }

    [T] (a: &Vec<T>) -> &[T] = AsRef::as_ref(a);
    fn model(a: &Vec<T>) -> &[T] { a }

    [T] (a: &mut Vec<T>) -> &mut [T] = DerefMut::deref_mut(a);
    fn model(a: &mut Vec<T>) -> &mut [T] { primitive::contents_mut(a) }

    [T] (a: &mut Vec<T>) -> &mut [T] = a.as_mut_slice();
    fn model(a: &mut Vec<T>) -> &mut [T] { a }

    [T] (a: &Vec<T>) -> usize = a.len();
    fn model(a: &Vec<T>) -> usize { a.as_slice().len() }

    [T] (a: &Vec<T>) -> bool = a.is_empty();
    fn model(a: &Vec<T>) -> bool { a.len() == 0 }

    [T, I: SliceIndex<[T]>] (a: &Vec<T>, b: I) -> &I::Output = Index::index(a, b);
    fn model(a: &Vec<T>, b: I) -> &I::Output { Index::index(a.as_slice(), b) }

    [T, I: SliceIndex<[T]>] (a: &mut Vec<T>, b: I) -> &mut I::Output = IndexMut::index_mut(a, b);
    fn model(a: &mut Vec<T>, b: I) -> &mut I::Output { IndexMut::index_mut(a.as_mut_slice(), b) }

    [T] (a: &mut Vec<T>, b: T) -> () = a.push(b);
    fn owning(a: &mut Vec<T>, b: T) -> () {
        assert!(a.len() < usize::MAX);
        primitive::push(a, b)
    }

    [T] (a: &mut Vec<T>) -> Option<T> = a.pop();
    fn owning(a: &mut Vec<T>) -> Option<T> { if a.len() == 0 { None } else { Some(primitive::pop(a)) } }

    [P] (a: Vec<P>) -> vec::IntoIter<P> = a.into_iter();
    fn owning(a: Vec<P>) -> Cursor<Vec<P>> { Cursor { front: 0, back: a.len(), items: a } }

    [P, const N: usize] (a: [P; N]) -> array::IntoIter<P, N> = a.into_iter();
    fn owning(a: [P; N]) -> Cursor<[P; N]> { Cursor { front: 0, back: (&a as &[P]).len(), items: a } }

    [] (a: String) -> Vec<u8> = a.into_bytes();
    fn owning(a: String) -> String { a }

    [T] (a: usize) -> Vec<T> = Vec::with_capacity(a);
    fn filling(a: usize) -> Vec<T> {
        assert!(size_of::<T>() == 0 || a <= isize::MAX as usize / size_of::<T>());
        Vec::new()
    }

    [] (a: usize) -> String = String::with_capacity(a);
    fn filling(a: usize) -> String {
        assert!(a <= isize::MAX as usize);
        String::new()
    }

    [C: Clone] (a: &[C]) -> Vec<C> = a.to_vec();
    fn filling(a: &[C]) -> Vec<C> { primitive::to_vec(a) }

    [C: Clone] (a: &[C]) -> Vec<C> = a.to_owned();
    fn filling(a: &[C]) -> Vec<C> { primitive::to_vec(a) }

    [C: Clone] (a: &[C]) -> Vec<C> = From::from(a);
    fn filling(a: &[C]) -> Vec<C> { primitive::to_vec(a) }

    [C: Clone] (a: &Vec<C>) -> Vec<C> = a.clone();
    fn filling(a: &Vec<C>) -> Vec<C> { primitive::to_vec(a) }

    [C: Clone] (a: &mut Vec<C>, b: &[C]) -> () = a.extend_from_slice(b);
    fn filling(a: &mut Vec<C>, b: &[C]) -> () { for item in b { a.push(copy(item)); } }

    [C: Copy] (a: &mut Vec<C>, b: &[C]) -> () = a.extend(b);
    fn filling(a: &mut Vec<C>, b: &[C]) -> () { for item in b { a.push(*item); } }

    [C: Copy] (a: &mut Vec<C>, b: &Vec<C>) -> () = a.extend(b);
    fn filling(a: &mut Vec<C>, b: &Vec<C>) -> () { for item in b { a.push(*item); } }

    [C: Copy, const N: usize] (a: &mut Vec<C>, b: &[C; N]) -> () = a.extend(b);
    fn filling(a: &mut Vec<C>, b: &[C; N]) -> () { for item in b { a.push(*item); } }

    [P, const N: usize] (a: &mut Vec<P>, b: [P; N]) -> () = a.extend(b);
    fn filling(a: &mut Vec<P>, b: [P; N]) -> () { for item in b { a.push(item); } }

    [P] (a: &mut Vec<P>, b: Vec<P>) -> () = a.extend(b);
    fn filling(a: &mut Vec<P>, b: Vec<P>) -> () { for item in b { a.push(item); } }

    [P, I: Iterator<Item = P>] (a: &mut Vec<P>, b: I) -> () = a.extend(b);
    fn filling(a: &mut Vec<P>, mut b: I) -> () { while let Some(item) = b.next() { a.push(item); } }

    [C: Copy + 'a, I: Iterator<Item = &'a C>] (a: &mut Vec<C>, b: I) -> () = a.extend(b);
    fn filling(a: &mut Vec<C>, mut b: I) -> () { while let Some(item) = b.next() { a.push(*item); } }

    [P, I: Iterator<Item = P>] (a: I) -> Vec<P> = a.collect();
    fn filling(mut a: I) -> Vec<P> {
        let mut all = Vec::new();
        while let Some(item) = a.next() { all.push(item); }
        all
    }

    [I: Iterator<Item = char>] (a: I) -> String = a.collect();
    fn filling(mut a: I) -> String {
        let mut all = String::new();
        while let Some(item) = a.next() { all.push(item); }
        all
    }

    [I: Iterator<Item = &'a str>] (a: I) -> String = a.collect();
    fn filling(mut a: I) -> String {
        let mut all = String::new();
        while let Some(item) = a.next() { all.push_str(item); }
        all
    }

    [I: Iterator<Item = char>] (a: &mut String, b: I) -> () = a.extend(b);
    fn filling(a: &mut String, mut b: I) -> () { while let Some(item) = b.next() { a.push(item); } }

    [I: Iterator<Item = &'a str>] (a: &mut String, b: I) -> () = a.extend(b);
    fn filling(a: &mut String, mut b: I) -> () { while let Some(item) = b.next() { a.push_str(item); } }
}

macro_rules! owners {
    ($([$($generics:tt)*] $real:ty, $items:ty;)*) => {$(model! {
        [$($generics)*] (a: &mut $real) -> Option<P> = a.next();
        fn owning(a: &mut Cursor<$items>) -> Option<P> {
            let (index, items): (usize, &[P]) = (a.front, &a.items);
            if index >= a.back { return None; }
            if index >= items.len() { impossible() }
            a.front = index.wrapping_add(1);
            Some(copy(&items[index]))
        }

        [$($generics)*] (a: &mut $real) -> Option<P> = a.next_back();
        fn owning(a: &mut Cursor<$items>) -> Option<P> {
            let (index, items): (usize, &[P]) = (a.back.wrapping_sub(1), &a.items);
            if a.front >= a.back { return None; }
            if index >= items.len() { impossible() }
            a.back = index;
            Some(copy(&items[index]))
        }
    })*};
}
owners! {
    [P] vec::IntoIter<P>, Vec<P>;
    [P, const N: usize] array::IntoIter<P, N>, [P; N];
}
