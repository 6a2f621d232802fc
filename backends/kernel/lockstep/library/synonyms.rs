//! Calls that are other ways to write another call.

use crate::primitive::{copy, impossible, is_known};
use std::collections::*;
use std::ops::{Index, RangeFrom, RangeTo};

model! {
    [A: PartialEq] (a: &A, b: &A) -> bool = a.ne(b);
    fn converting(a: &A, b: &A) -> bool { !a.eq(b) }

    [T: PartialEq] (a: &T, b: &T) -> bool = a.ne(b);
    fn lawful(a: &T, b: &T) -> bool { !a.eq(b) }

    [T: PartialEq<U>, U] (a: &T, b: &U) -> bool = a.ne(b);
    fn lawful(a: &T, b: &U) -> bool { !a.eq(b) }

    [T: PartialOrd] (a: &T, b: &T) -> bool = a.gt(b);
    fn lawful(a: &T, b: &T) -> bool { b.lt(a) }

    [T: PartialOrd] (a: &T, b: &T) -> bool = a.ge(b);
    fn lawful(a: &T, b: &T) -> bool { b.le(a) }

    [T: Clone] (a: &T) -> T = a.clone();
    fn lawful(a: &T) -> T { copy(a) }

    [] (a: std::str::Chars) -> usize = a.count();
    fn synonym(a: std::str::Chars) -> usize {
        let count = a.count();
        if count > isize::MAX as usize { impossible() }
        count
    }

    [T: Default] () -> Box<T> = Default::default();
    fn synonym() -> Box<T> { Box::new(T::default()) }

    [] (a: &str, b: RangeTo<usize>) -> &str = Index::index(a, b);
    fn synonym(a: &str, b: RangeTo<usize>) -> &str { &a[0..b.end] }

    [] (a: &str, b: RangeFrom<usize>) -> &str = Index::index(a, b);
    fn synonym(a: &str, b: RangeFrom<usize>) -> &str { &a[b.start..a.len()] }
}

macro_rules! collections {
    ($([$($generics:tt)*] $collection:ty, $iterator:ty = $method:ident;)*) => {$(model! {
        [$($generics)*] (a: $collection) -> $iterator = a.into_iter();
        fn synonym(a: $collection) -> $iterator { a.$method() }
    })*};
}
collections! {
    [K, V] &'a HashMap<K, V>, hash_map::Iter<'a, K, V> = iter;
    [K, V] &'a mut HashMap<K, V>, hash_map::IterMut<'a, K, V> = iter_mut;
    [K, V] &'a BTreeMap<K, V>, btree_map::Iter<'a, K, V> = iter;
    [K, V] &'a mut BTreeMap<K, V>, btree_map::IterMut<'a, K, V> = iter_mut;
    [T] &'a HashSet<T>, hash_set::Iter<'a, T> = iter;
    [T] &'a BTreeSet<T>, btree_set::Iter<'a, T> = iter;
    [T] &'a VecDeque<T>, vec_deque::Iter<'a, T> = iter;
    [T] &'a mut VecDeque<T>, vec_deque::IterMut<'a, T> = iter_mut;
    [T] &'a Option<T>, std::option::Iter<'a, T> = iter;
}

macro_rules! pointers {
    ($($mutability:tt)*) => {$(model! {
        [T] (a: *$mutability T, b: usize) -> *$mutability T = unsafe { a.add(b) };
        fn synonym(a: *$mutability T, b: usize) -> *$mutability T {
            unsafe { if b <= isize::MAX as usize { a.offset(b as isize) } else { a.add(b) } }
        }

        [T] (a: *$mutability T, b: usize) -> *$mutability T = unsafe { a.sub(b) };
        fn synonym(a: *$mutability T, b: usize) -> *$mutability T {
            unsafe { if b <= isize::MAX as usize { a.offset(-(b as isize)) } else { a.sub(b) } }
        }
    })*};
}
pointers!(const mut);

/// A pattern is its text, however that is held, and a text of one byte is that character.
macro_rules! patterns {
    ($($name:ident -> $result:ty;)*) => {$(model! {
        [] (a: &'a str, b: &str) -> $result = a.$name(b);
        fn synonym(a: &'a str, b: &str) -> $result {
            if is_known(b.len()) && b.len() == 1 { a.$name(b.as_bytes()[0] as char) } else { a.$name(b) }
        }

        [] (a: &'a str, b: &&str) -> $result = a.$name(b);
        fn synonym(a: &'a str, b: &&str) -> $result { a.$name(*b) }

        [] (a: &'a str, b: &String) -> $result = a.$name(b);
        fn synonym(a: &'a str, b: &String) -> $result { a.$name(b.as_str()) }
    })*};
}
patterns! {
    contains -> bool;
    starts_with -> bool;
    ends_with -> bool;
    find -> Option<usize>;
    rfind -> Option<usize>;
    split_once -> Option<(&'a str, &'a str)>;
    rsplit_once -> Option<(&'a str, &'a str)>;
    strip_prefix -> Option<&'a str>;
    strip_suffix -> Option<&'a str>;
    trim_start_matches -> &'a str;
    trim_end_matches -> &'a str;
}

macro_rules! searches {
    ($($t:ty)*) => {$(model! {
        [] (a: &[$t], b: &$t) -> bool = a.contains(b);
        fn synonym(a: &[$t], b: &$t) -> bool {
            let mut items = a.iter();
            while let Some(item) = items.next() { if *item == *b { return true; } }
            false
        }
    })*};
}
searches!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize char bool);
