//! Maps and sets, as an option for each key. An entry is a `&mut` to that option.

use crate::primitive::{entry, entry_mut, identity, impossible};
use std::borrow::Borrow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, btree_map, hash_map};
use std::hash::Hash;

pub trait Key: Hash + Ord {}

macro_rules! maps {
    ($($map:ident $set:ident $module:ident;)*) => {$(model! {
        [K: Key + Borrow<Q>, V, Q: Key + ?Sized] (a: &'a $map<K, V>, b: &Q) -> Option<&'a V> = a.get(b);
        fn keyed(a: &'a $map<K, V>, b: &Q) -> Option<&'a V> { entry(a, b).as_ref() }

        [K: Key + Borrow<Q>, V, Q: Key + ?Sized] (a: &'a mut $map<K, V>, b: &Q) -> Option<&'a mut V> = a.get_mut(b);
        fn keyed(a: &'a mut $map<K, V>, b: &Q) -> Option<&'a mut V> { entry_mut(a, b).as_mut() }

        [K: Key + Borrow<Q>, V, Q: Key + ?Sized] (a: &$map<K, V>, b: &Q) -> bool = a.contains_key(b);
        fn keyed(a: &$map<K, V>, b: &Q) -> bool { entry::<_, Q, V>(a, b).is_some() }

        [K: Key + Borrow<Q>, V, Q: Key + ?Sized] (a: &'a $map<K, V>, b: &Q) -> &'a V = std::ops::Index::index(a, b);
        fn keyed(a: &'a $map<K, V>, b: &Q) -> &'a V { entry(a, b).as_ref().unwrap() }

        [K: Key, V] (a: &mut $map<K, V>, b: K, c: V) -> Option<V> = a.insert(b, c);
        fn keyed(a: &mut $map<K, V>, b: K, c: V) -> Option<V> { entry_mut(a, &b).replace(c) }

        [K: Key + Borrow<Q>, V, Q: Key + ?Sized] (a: &mut $map<K, V>, b: &Q) -> Option<V> = a.remove(b);
        fn keyed(a: &mut $map<K, V>, b: &Q) -> Option<V> {
            let held = entry_mut::<_, Q, V>(a, b);
            if held.is_some() { held.take() } else { None }
        }

        [K: Key, V] (a: &mut $map<K, V>, b: K) -> $module::Entry<K, V> = a.entry(b);
        fn keyed(a: &mut $map<K, V>, b: K) -> $module::Entry<K, V> {
            let held = entry_mut::<_, K, V>(a, &b);
            match held.is_some() {
                true => $module::Entry::Occupied(identity(held)),
                false => $module::Entry::Vacant(identity(held)),
            }
        }

        [K: Key, V] (a: $module::Entry<'a, K, V>, b: V) -> &'a mut V = a.or_insert(b);
        fn keyed(a: $module::Entry<'a, K, V>, b: V) -> &'a mut V {
            match a {
                $module::Entry::Occupied(held) => held.into_mut(),
                $module::Entry::Vacant(empty) => empty.insert(b),
            }
        }

        [K: Key, V, F: FnOnce() -> V] (a: $module::Entry<'a, K, V>, f: F) -> &'a mut V = a.or_insert_with(f);
        fn keyed(a: $module::Entry<'a, K, V>, f: F) -> &'a mut V {
            match a {
                $module::Entry::Occupied(held) => held.into_mut(),
                $module::Entry::Vacant(empty) => empty.insert(f()),
            }
        }

        [K: Key, V: Default] (a: $module::Entry<'a, K, V>) -> &'a mut V = a.or_default();
        fn keyed(a: $module::Entry<'a, K, V>) -> &'a mut V {
            match a {
                $module::Entry::Occupied(held) => held.into_mut(),
                $module::Entry::Vacant(empty) => empty.insert(V::default()),
            }
        }

        [K: Key, V, F: FnOnce(&mut V)] (a: $module::Entry<'a, K, V>, f: F) -> $module::Entry<'a, K, V> = a.and_modify(f);
        fn keyed(mut a: $module::Entry<'a, K, V>, f: F) -> $module::Entry<'a, K, V> {
            if let $module::Entry::Occupied(held) = &mut a { f(held.get_mut()); }
            a
        }

        [K: Key, V] (a: $module::VacantEntry<'a, K, V>, b: V) -> &'a mut V = a.insert(b);
        fn keyed(a: &'a mut Option<V>, b: V) -> &'a mut V {
            if a.is_some() { impossible() }
            a.insert(b)
        }

        [K: Key, V] (a: $module::OccupiedEntry<'a, K, V>) -> &'a mut V = a.into_mut();
        fn keyed(a: &'a mut Option<V>) -> &'a mut V {
            match a { Some(held) => held, None => impossible() }
        }

        [K: Key, V] (a: &'a mut $module::OccupiedEntry<K, V>) -> &'a mut V = a.get_mut();
        fn keyed(a: &'a mut &mut Option<V>) -> &'a mut V {
            match a { Some(held) => held, None => impossible() }
        }

        [K: Key, V] (a: &'a $module::OccupiedEntry<K, V>) -> &'a V = a.get();
        fn keyed(a: &'a &mut Option<V>) -> &'a V {
            match a { Some(held) => held, None => impossible() }
        }

        [K: Key + Borrow<Q>, Q: Key + ?Sized] (a: &$set<K>, b: &Q) -> bool = a.contains(b);
        fn keyed(a: &$set<K>, b: &Q) -> bool { entry::<_, Q, ()>(a, b).is_some() }

        [K: Key] (a: &mut $set<K>, b: K) -> bool = a.insert(b);
        fn keyed(a: &mut $set<K>, b: K) -> bool {
            let held = entry_mut::<_, K, ()>(a, &b);
            held.is_none() && held.replace(()).is_none()
        }

        [K: Key + Borrow<Q>, Q: Key + ?Sized] (a: &mut $set<K>, b: &Q) -> bool = a.remove(b);
        fn keyed(a: &mut $set<K>, b: &Q) -> bool {
            let held = entry_mut::<_, Q, ()>(a, b);
            held.is_some() && held.take().is_some()
        }
    })*};
}
maps!(HashMap HashSet hash_map; BTreeMap BTreeSet btree_map;);
