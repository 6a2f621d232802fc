//! Codecs for `String`, `Vec` and the other std collections.

use crate::codec::{Codec, Pointee, decode_list};
use crate::describe::{Describer, Tag};
use crate::hooks::{At, veq_part, veq_write, veq_write_size};
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::hash::{BuildHasher, Hash};

impl Codec for String {
    const VEQ_FROZEN: bool = true;

    fn veq_describe(describer: &mut Describer) {
        str::describe(describer);
    }

    fn veq_decode(at: At) -> Self {
        str::decode(at).into_string()
    }

    fn veq_encode(&self, at: At) {
        self.as_str().encode(at);
    }
}

impl<T: Codec> Codec for Vec<T> {
    const VEQ_FROZEN: bool = T::VEQ_FROZEN;

    fn veq_describe(describer: &mut Describer) {
        <[T]>::describe(describer);
    }

    fn veq_decode(at: At) -> Self {
        decode_list(at)
    }

    fn veq_encode(&self, at: At) {
        self.as_slice().encode(at);
    }
}

impl<T: Codec> Codec for std::vec::IntoIter<T> {
    const VEQ_FROZEN: bool = T::VEQ_FROZEN;

    fn veq_describe(describer: &mut Describer) {
        <[T]>::describe(describer);
    }

    fn veq_decode(at: At) -> Self {
        decode_list(at).into_iter()
    }

    fn veq_encode(&self, at: At) {
        self.as_slice().encode(at);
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

macro_rules! collection {
    ([$($generics:tt)*] $collection:ty, $element:ty, unordered: $unordered:literal, $encode:ident) => {
        impl<$($generics)*> Codec for $collection {
            const VEQ_FROZEN: bool = <$element>::VEQ_FROZEN;

            fn veq_describe(describer: &mut Describer) {
                describer.tag(Tag::List, &[$unordered.into()]);
                <$element>::veq_describe(describer);
            }

            fn veq_decode(at: At) -> Self {
                decode_list::<$element>(at).into_iter().collect()
            }

            fn veq_encode(&self, at: At) {
                $encode(self.iter(), at);
            }
        }
    };
}

collection!([T: Codec] VecDeque<T>, T, unordered: false, encode_each);
collection!([T: Codec] LinkedList<T>, T, unordered: false, encode_each);
collection!([T: Codec + Ord] BinaryHeap<T>, T, unordered: true, encode_each);
collection!([T: Codec + Ord] BTreeSet<T>, T, unordered: true, encode_each);
collection!([K: Codec + Ord, V: Codec] BTreeMap<K, V>, (K, V), unordered: true, encode_entries);
collection!(
    [T: Codec + Eq + Hash, S: BuildHasher + Default] HashSet<T, S>,
    T, unordered: true, encode_each
);
collection!(
    [K: Codec + Eq + Hash, V: Codec, S: BuildHasher + Default] HashMap<K, V, S>,
    (K, V), unordered: true, encode_entries
);
