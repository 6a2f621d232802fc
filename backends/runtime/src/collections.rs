//! Codecs for `String`, `Vec` and the other std collections.

use crate::codec::Scope;
use crate::codec::walk_elements;
use crate::codec::{Codec, Pointee, decode_list};
use crate::describe::{Describer, Style, Tag};
use crate::facet::Facet;
use crate::hooks::{At, veq_part, veq_write, veq_write_size};
use crate::native::capture;
use crate::walk::Walk;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::hash::{BuildHasher, Hash};

/// Gives a list the spare capacity that follows it in the input.
fn with_room<T>(mut list: Vec<T>, at: At) -> Vec<T> {
    if let Some(at) = Facet::Room.state(at) {
        list.reserve_exact(u8::veq_decode(at).into());
    }
    list
}

impl Codec for String {
    const VEQ_FROZEN: bool = true;
    const VEQ_SCOPE: Scope = Scope::WHOLE;

    fn veq_outline(describer: &mut Describer) {
        describer.input_facet(Facet::Room, str::describe, u8::veq_describe);
    }

    fn veq_decode(at: At) -> Self {
        // SAFETY: every backend makes text that is UTF-8.
        unsafe { String::from_utf8_unchecked(Vec::veq_decode(at)) }
    }

    fn veq_encode(&self, at: At) {
        self.as_str().encode(at);
    }

    fn veq_walk(&self, walk: &mut Walk) {
        walk_elements(self.as_bytes(), walk);
        walk.header(self);
    }
}

impl<T: Codec> Codec for Vec<T> {
    const VEQ_FROZEN: bool = T::VEQ_FROZEN;
    const VEQ_SCOPE: Scope = Scope::WHOLE;

    fn veq_outline(describer: &mut Describer) {
        describer.input_facet(Facet::Room, <[T]>::describe, u8::veq_describe);
    }

    fn veq_decode(at: At) -> Self {
        with_room(decode_list(Facet::Room.value(at)), at)
    }

    fn veq_encode(&self, at: At) {
        self.as_slice().encode(at);
    }

    fn veq_walk(&self, walk: &mut Walk) {
        walk_elements(self, walk);
        walk.header(self);
    }
}

impl<T: Codec> Codec for std::vec::IntoIter<T> {
    const VEQ_FROZEN: bool = T::VEQ_FROZEN;
    const VEQ_SCOPE: Scope = Scope::WHOLE;

    fn veq_outline(describer: &mut Describer) {
        Vec::<T>::veq_describe(describer);
    }

    fn veq_decode(at: At) -> Self {
        Vec::veq_decode(at).into_iter()
    }

    fn veq_encode(&self, at: At) {
        self.as_slice().encode(at);
    }

    fn veq_walk(&self, walk: &mut Walk) {
        walk_elements(self.as_slice(), walk);
        walk.header(self);
    }
}

impl<T: Codec> Codec for VecDeque<T> {
    const VEQ_FROZEN: bool = T::VEQ_FROZEN;
    const VEQ_SCOPE: Scope = Scope::WHOLE;

    fn veq_outline(describer: &mut Describer) {
        describer.input_facet(Facet::Wrap, <[T]>::describe, |describer| {
            describer.record("Buffer", Style::Struct, 2);
            describer.field("spare", false, u8::veq_describe);
            describer.field("pushed_to_front", false, u8::veq_describe);
        });
    }

    fn veq_decode(at: At) -> Self {
        let mut list = decode_list::<T>(Facet::Wrap.value(at));
        let Some(at) = Facet::Wrap.state(at) else {
            return list.into();
        };
        let (spare, front) = <(u8, u8)>::veq_decode(at);
        let mut deque = VecDeque::with_capacity(list.len() + usize::from(spare));
        deque.extend(list.split_off(usize::from(front) % (list.len() + 1)));
        while let Some(element) = list.pop() {
            deque.push_front(element);
        }
        deque
    }

    fn veq_encode(&self, at: At) {
        encode_each(self.iter(), at);
    }

    fn veq_walk(&self, walk: &mut Walk) {
        let (front, back) = self.as_slices();
        walk_elements(front, walk);
        walk_elements(back, walk);
        walk.header(self);
    }
}

fn encode_each<'a, T: Codec + 'a>(elements: impl ExactSizeIterator<Item = &'a T>, at: At) {
    veq_write_size(at, elements.len());
    if T::VEQ_PACKED {
        // SAFETY: a packed type is a plain integer, so it can be copied and has no padding.
        unsafe {
            let packed: Vec<T> = elements.map(|element| std::ptr::read(element)).collect();
            veq_write(at, packed.as_ptr().cast(), size_of_val(packed.as_slice()));
        }
    } else {
        for (index, element) in elements.enumerate() {
            element.veq_encode(veq_part(at, index));
        }
    }
}

fn encode_entries<'a, K: Codec + 'a, V: Codec + 'a>(
    entries: impl ExactSizeIterator<Item = (&'a K, &'a V)>,
    at: At,
) {
    veq_write_size(at, entries.len());
    for (index, entry) in entries.enumerate() {
        entry.veq_encode(veq_part(at, index));
    }
}

fn walk_each<'a, T: Codec + 'a>(elements: impl Iterator<Item = &'a T>, walk: &mut Walk) {
    for element in elements {
        element.veq_walk(walk);
    }
}

fn walk_entries<'a, K: Codec + 'a, V: Codec + 'a>(
    entries: impl Iterator<Item = (&'a K, &'a V)>,
    walk: &mut Walk,
) {
    for (key, value) in entries {
        key.veq_walk(walk);
        value.veq_walk(walk);
    }
}

/// Goes by the bytes of the keys, as the collection's own order is no outcome. To the prover it is.
fn walk_sorted<'a, K: Codec + 'a, V: Codec + 'a>(
    entries: impl Iterator<Item = (&'a K, &'a V)>,
    walk: &mut Walk,
) {
    let mut entries: Vec<_> = entries.collect();
    if let Some(at) = walk.native_root() {
        let key = |index: usize| (capture(&|| entries[index].0.veq_encode(at)), index);
        let order = sorted((0..entries.len()).map(key).collect());
        entries = order.into_iter().map(|(_, index)| entries[index]).collect();
    }
    walk_entries(entries.into_iter(), walk);
}

#[inline(never)]
fn sorted(mut keys: Vec<(Vec<u8>, usize)>) -> Vec<(Vec<u8>, usize)> {
    keys.sort();
    keys
}

fn walk_unordered<'a, T: Codec + 'a>(elements: impl Iterator<Item = &'a T>, walk: &mut Walk) {
    walk_sorted(elements.map(|element| (element, &())), walk);
}

macro_rules! collection {
    (
        [$($generics:tt)*] $collection:ty, $element:ty, unordered: $unordered:literal,
        $encode:ident, $walk:ident, $scope:expr $(, $facet:expr)?
    ) => {
        impl<$($generics)*> Codec for $collection {
            const VEQ_FROZEN: bool = <$element>::VEQ_FROZEN;
            const VEQ_SCOPE: Scope = $scope;

            fn veq_outline(describer: &mut Describer) {
                let list = |describer: &mut Describer| {
                    describer.tag(Tag::List, &[$unordered.into()]);
                    <$element>::veq_describe(describer);
                };
                $(if describer.input {
                    return describer.marked($facet, list);
                })?
                list(describer);
            }

            fn veq_decode(at: At) -> Self {
                decode_list::<$element>(at).into_iter().collect()
            }

            fn veq_encode(&self, at: At) {
                $encode(self.iter(), at);
            }

            fn veq_walk(&self, walk: &mut Walk) {
                $walk(self.iter(), walk);
                walk.header(self);
            }
        }
    };
}

/// A table's order depends on its hasher's state, and on what it has held before.
const HASHED: Scope = Scope::builds_only("on hash tables that are newly built");

collection!([T: Codec] LinkedList<T>, T, unordered: false, encode_each, walk_each, Scope::WHOLE);
collection!(
    [T: Codec + Ord] BinaryHeap<T>, T, unordered: true,
    encode_each, walk_unordered, Scope::WHOLE, Facet::FixedRoom
);
collection!([T: Codec + Ord] BTreeSet<T>, T, unordered: true, encode_each, walk_each, Scope::WHOLE);
collection!(
    [K: Codec + Ord, V: Codec] BTreeMap<K, V>, (K, V), unordered: true,
    encode_entries, walk_entries, Scope::WHOLE
);
collection!(
    [T: Codec + Eq + Hash, S: BuildHasher + Default] HashSet<T, S>, T, unordered: true,
    encode_each, walk_unordered, HASHED
);
collection!(
    [K: Codec + Eq + Hash, V: Codec, S: BuildHasher + Default] HashMap<K, V, S>, (K, V), unordered: true,
    encode_entries, walk_sorted, HASHED
);
