//! From a program's values to a specification's.

use crate::sequence::{Seq, from_vec};
use crate::value::{Boxed, Range, Table, Value};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::{rc::Rc, sync::Arc};

/// A type that a specification can read. References are transparent, as they are in Verus.
pub trait Lift {
    /// What the specification sees.
    type Spec: Value;

    /// The value as the specification sees it. It may point into `self`.
    fn lift(&self) -> Self::Spec;
}

macro_rules! lift {
    ($([$($generics:tt)*] $host:ty => $spec:ty, |$value:ident| $body:expr;)*) => {$(
        impl<$($generics)*> Lift for $host {
            type Spec = $spec;

            #[inline]
            fn lift(&self) -> $spec {
                let $value = self;
                $body
            }
        }
    )*};
}

lift! {
    [T: Lift + ?Sized] &T => T::Spec, |value| T::lift(value);
    [T: Lift + ?Sized] &mut T => T::Spec, |value| T::lift(value);
    [T: Lift + ?Sized] Box<T> => Boxed<T::Spec>, |value| boxed(value);
    [T: Lift + ?Sized] Rc<T> => Boxed<T::Spec>, |value| boxed(value);
    [T: Lift + ?Sized] Arc<T> => Boxed<T::Spec>, |value| boxed(value);
    [T: ?Sized] std::marker::PhantomData<T> => (), |_value| ();
    [T: Lift, const N: usize] [T; N] => Seq<T::Spec>, |value| <[T]>::lift(value);
    [T: Lift] Vec<T> => Seq<T::Spec>, |value| <[T]>::lift(value);
    [T: Lift] VecDeque<T> => Seq<T::Spec>, |value| from_vec(value.iter().map(T::lift).collect());
    [] str => Seq<char>, |value| from_vec(value.chars().collect());
    [] String => Seq<char>, |value| str::lift(value);
    [T: Lift] Option<T> => Option<T::Spec>, |value| value.as_ref().map(T::lift);
    [T: Lift, E: Lift] Result<T, E> => Result<T::Spec, E::Spec>, |value| value.as_ref().map(T::lift).map_err(E::lift);
    [T: Lift] std::ops::Range<T> => Range<T::Spec>, |value| Range { start: T::lift(&value.start), end: T::lift(&value.end) };
    [K: Lift, S] HashSet<K, S> => Table<K::Spec, false>, |value| table(value.iter());
    [K: Lift] BTreeSet<K> => Table<K::Spec, false>, |value| table(value.iter());
    [K: Lift, V: Lift, S] HashMap<K, V, S> => Table<(K::Spec, V::Spec), true>, |value| table(value.iter());
    [K: Lift, V: Lift] BTreeMap<K, V> => Table<(K::Spec, V::Spec), true>, |value| table(value.iter());
}

#[inline]
fn boxed<P: std::ops::Deref<Target: Lift>>(pointer: &P) -> Boxed<<P::Target as Lift>::Spec> {
    // SAFETY: `data` is `pointer`, which outlives the check.
    Boxed {
        data: (pointer as *const P).cast(),
        read: |data| unsafe { P::Target::lift(&**data.cast::<P>()) },
    }
}

/// The entries are references, or pairs of them, so what is lifted points into the collection.
fn table<T: Lift, const IS_MAP: bool>(entries: impl Iterator<Item = T>) -> Table<T::Spec, IS_MAP> {
    Table {
        entries: from_vec(entries.map(|entry| T::lift(&entry)).collect()),
    }
}
