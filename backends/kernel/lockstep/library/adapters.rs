//! Iterator adapters. Each keeps its type's arguments in its first fields, in order.

use crate::primitive::copy;
use std::iter::{Cloned, Copied, Enumerate, Filter, FilterMap, Map, Repeat, RepeatN, Rev, Take, Zip};

pub struct One<I>(I);
pub struct Two<I, F>(I, F);

model! {
    [I: Iterator + ?Sized] (a: &mut &mut I) -> Option<I::Item> = Iterator::next(a);
    fn model(a: &mut &mut I) -> Option<I::Item> { I::next(&mut **a) }

    [I: Iterator] (a: &mut I) -> &mut I = a.by_ref();
    fn converting(a: &mut I) -> &mut I { a }

    [I: Iterator] (a: &mut I) -> &mut I = a.by_ref();
    fn consumer(a: &mut I) -> &mut I { a }

    [C: Clone] (a: C) -> Repeat<C> = std::iter::repeat(a);
    fn indexed(a: C) -> One<C> { One(a) }

    [C: Clone] (a: &mut Repeat<C>) -> Option<C> = a.next();
    fn indexed(a: &mut One<C>) -> Option<C> { Some(copy(&a.0)) }

    [C: Clone] (a: C, b: usize) -> RepeatN<C> = std::iter::repeat_n(a, b);
    fn indexed(a: C, count: usize) -> Two<C, usize> { Two(a, count) }

    [C: Clone] (a: &mut RepeatN<C>) -> Option<C> = a.next();
    fn indexed(a: &mut Two<C, usize>) -> Option<C> {
        a.1 = a.1.checked_sub(1)?;
        Some(copy(&a.0))
    }

    [I: DoubleEndedIterator] (a: I) -> Rev<I> = a.rev();
    fn model(a: I) -> One<I> { One(a) }

    [I: DoubleEndedIterator] (a: &mut Rev<I>) -> Option<I::Item> = a.next();
    fn model(a: &mut One<I>) -> Option<I::Item> { a.0.next_back() }

    [I: DoubleEndedIterator] (a: &mut Rev<I>) -> Option<I::Item> = a.next_back();
    fn model(a: &mut One<I>) -> Option<I::Item> { a.0.next() }

    [I: Iterator] (a: I) -> Enumerate<I> = a.enumerate();
    fn model(a: I) -> Two<I, usize> { Two(a, 0) }

    [I: Iterator] (a: &mut Enumerate<I>) -> Option<(usize, I::Item)> = a.next();
    fn model(a: &mut Two<I, usize>) -> Option<(usize, I::Item)> {
        let item = a.0.next()?;
        let index = a.1;
        a.1 += 1;
        Some((index, item))
    }

    [T: Copy + 'a, I: Iterator<Item = &'a T>] (a: I) -> Copied<I> = a.copied();
    fn model(a: I) -> One<I> { One(a) }

    [T: Copy + 'a, I: Iterator<Item = &'a T>] (a: &mut Copied<I>) -> Option<T> = a.next();
    fn model(a: &mut One<I>) -> Option<T> { a.0.next().copied() }

    [T: Copy + 'a, I: DoubleEndedIterator<Item = &'a T>] (a: &mut Copied<I>) -> Option<T> = a.next_back();
    fn model(a: &mut One<I>) -> Option<T> { a.0.next_back().copied() }

    [T: Clone + 'a, I: Iterator<Item = &'a T>] (a: I) -> Cloned<I> = a.cloned();
    fn model(a: I) -> One<I> { One(a) }

    [T: Clone + 'a, I: Iterator<Item = &'a T>] (a: &mut Cloned<I>) -> Option<T> = a.next();
    fn model(a: &mut One<I>) -> Option<T> { a.0.next().cloned() }

    [I: Iterator, B, F: FnMut(I::Item) -> B] (a: I, f: F) -> Map<I, F> = a.map(f);
    fn model(a: I, f: F) -> Two<I, F> { Two(a, f) }

    [I: Iterator, B, F: FnMut(I::Item) -> B] (a: &mut Map<I, F>) -> Option<B> = a.next();
    fn model(a: &mut Two<I, F>) -> Option<B> { let item = a.0.next()?; Some((a.1)(item)) }

    [I: DoubleEndedIterator, B, F: FnMut(I::Item) -> B] (a: &mut Map<I, F>) -> Option<B> = a.next_back();
    fn model(a: &mut Two<I, F>) -> Option<B> { let item = a.0.next_back()?; Some((a.1)(item)) }

    [I: Iterator, F: FnMut(&I::Item) -> bool] (a: I, f: F) -> Filter<I, F> = a.filter(f);
    fn model(a: I, f: F) -> Two<I, F> { Two(a, f) }

    [I: Iterator, F: FnMut(&I::Item) -> bool] (a: &mut Filter<I, F>) -> Option<I::Item> = a.next();
    fn consumer(a: &mut Two<I, F>) -> Option<I::Item> {
        loop {
            let item = a.0.next()?;
            if (a.1)(&item) { return Some(item); }
        }
    }

    [I: Iterator, B, F: FnMut(I::Item) -> Option<B>] (a: I, f: F) -> FilterMap<I, F> = a.filter_map(f);
    fn model(a: I, f: F) -> Two<I, F> { Two(a, f) }

    [I: Iterator, B, F: FnMut(I::Item) -> Option<B>] (a: &mut FilterMap<I, F>) -> Option<B> = a.next();
    fn consumer(a: &mut Two<I, F>) -> Option<B> {
        loop {
            let item = a.0.next()?;
            if let Some(found) = (a.1)(item) { return Some(found); }
        }
    }

    [I: Iterator] (a: I, b: usize) -> Take<I> = a.take(b);
    fn model(a: I, count: usize) -> Two<I, usize> { Two(a, count) }

    [I: Iterator] (a: &mut Take<I>) -> Option<I::Item> = a.next();
    fn model(a: &mut Two<I, usize>) -> Option<I::Item> {
        a.1 = a.1.checked_sub(1)?;
        a.0.next()
    }

    [A: Iterator, B: Iterator] (a: A, b: B) -> Zip<A, B> = a.zip(b);
    fn indexed(a: A, b: B) -> Two<A, B> { Two(a, b) }

    [A: Iterator, T] (a: A, b: &[T]) -> Zip<A, std::slice::Iter<T>> = a.zip(b);
    fn indexed(a: A, b: &[T]) -> Two<A, std::slice::Iter<T>> { Two(a, b.iter()) }

    [A: Iterator, T] (a: A, b: &Vec<T>) -> Zip<A, std::slice::Iter<T>> = a.zip(b);
    fn indexed(a: A, b: &Vec<T>) -> Two<A, std::slice::Iter<T>> { Two(a, b.iter()) }

    [A: Iterator, B: Iterator] (a: &mut Zip<A, B>) -> Option<(A::Item, B::Item)> = a.next();
    fn indexed(a: &mut Two<A, B>) -> Option<(A::Item, B::Item)> { Some((a.0.next()?, a.1.next()?)) }
}

/// Each line has a repetition, the type that holds its item here, and that item.
macro_rules! repetitions {
    ($b:ident $($real:ty, $own:ty, $item:expr;)*) => {$(model! {
        [C: Copy] (a: &mut Vec<C>, b: $real) -> () = a.extend(b);
        fn filling(a: &mut Vec<C>, mut $b: Two<$own, usize>) -> () {
            let size = size_of::<C>();
            let most = if size == 0 { usize::MAX } else { isize::MAX as usize / size };
            assert!($b.1 <= most.wrapping_sub(a.len()));
            while $b.1 > 0 { $b.1 -= 1; a.push(copy(&$item)); }
        }
    })*};
}
repetitions! {
    b
    Take<Repeat<C>>, One<C>, b.0.0;
    RepeatN<C>, C, b.0;
}

model! {
    [] (a: &mut String, b: RepeatN<char>) -> () = a.extend(b);
    fn filling(a: &mut String, mut b: Two<char, usize>) -> () {
        assert!(b.1 <= (isize::MAX as usize).wrapping_sub(a.len()));
        while b.1 > 0 { b.1 -= 1; a.push(b.0); }
    }
}
