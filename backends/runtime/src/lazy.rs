//! Uses a returned iterator as a caller might: item by item, from either end, or all at once.

use crate::codec::{Codec, Scope};
use crate::describe::{Describer, Style};
use crate::facet::Facet;
use crate::hooks::{At, veq_part, veq_read_size};
use crate::probe::never_built;
use crate::walk::Walk;

/// How many of a returned iterator's items are compared, as it may have no end.
pub const ITEM_LIMIT: usize = 1024;

/// One use of an iterator. A list of them is an input, and `next` takes the items that it leaves.
#[derive(Clone, Copy)]
pub enum Take {
    Next,
    NextBack,
    Nth(u8),
    NthBack(u8),
    Len,
    /// Takes an item from a clone.
    Peek,
    Drop,
    Forget,
    Fold,
    FoldBack,
    Last,
    Count,
}

const TAKES: [(&str, Take); 12] = [
    ("Take::Next", Take::Next),
    ("Take::NextBack", Take::NextBack),
    ("Take::Nth", Take::Nth(0)),
    ("Take::NthBack", Take::NthBack(0)),
    ("Take::Len", Take::Len),
    ("Take::Drop", Take::Drop),
    ("Take::Forget", Take::Forget),
    ("Take::Fold", Take::Fold),
    ("Take::FoldBack", Take::FoldBack),
    ("Take::Last", Take::Last),
    ("Take::Count", Take::Count),
    ("Take::Peek", Take::Peek),
];

/// The methods of a `DoubleEndedIterator`.
pub struct Backwards<I: Iterator> {
    next: fn(&mut I) -> Option<I::Item>,
    nth: fn(&mut I, usize) -> Option<I::Item>,
    fold: fn(I) -> Vec<I::Item>,
}

/// What both sides' iterators can do, beyond going forwards.
pub struct Abilities<I: Iterator> {
    pub backwards: Option<Backwards<I>>,
    pub len: Option<fn(&I) -> usize>,
    pub clone: Option<fn(&I) -> I>,
    /// Whether dropping one may do more than free memory, so that not dropping it is tried too.
    pub may_be_forgotten: bool,
}

/// What an iterator gave.
pub struct Drained<T> {
    items: Vec<T>,
    counts: Vec<usize>,
}

impl<I: DoubleEndedIterator> Backwards<I> {
    pub(crate) const NEW: Self = Backwards {
        next: I::next_back,
        nth: I::nth_back,
        fold: |iterator| iterator.rfold(Vec::new(), pushed),
    };
}

fn pushed<T>(mut items: Vec<T>, item: T) -> Vec<T> {
    items.push(item);
    items
}

/// `force` makes plain data of each item.
pub fn drain<I: Iterator, T>(
    mut iterator: I,
    takes: &[Take],
    abilities: Abilities<I>,
    mut force: impl FnMut(I::Item) -> T,
) -> Drained<T> {
    let mut drained = Drained {
        items: Vec::new(),
        counts: Vec::new(),
    };
    let mut index = 0;
    while drained.items.len() < ITEM_LIMIT {
        let take = takes.get(index).copied().unwrap_or(Take::Next);
        index += 1;
        let item = match (take, &abilities.backwards) {
            (Take::NextBack, Some(backwards)) => (backwards.next)(&mut iterator),
            (Take::NthBack(count), Some(backwards)) => (backwards.nth)(&mut iterator, count.into()),
            (Take::Next | Take::NextBack, _) => iterator.next(),
            (Take::Nth(count) | Take::NthBack(count), _) => iterator.nth(count.into()),
            (Take::Len, _) => {
                if let Some(len) = abilities.len {
                    drained.counts.push(len(&iterator));
                }
                continue;
            }
            (Take::Peek, _) => match abilities.clone {
                Some(clone) => clone(&iterator).next(),
                None => continue,
            },
            (Take::Forget, _) if abilities.may_be_forgotten => {
                std::mem::forget(iterator);
                break;
            }
            (Take::Drop | Take::Forget, _) => break,
            (Take::Fold | Take::FoldBack | Take::Last | Take::Count, _) => {
                for item in finish(iterator, take, abilities.backwards, &mut drained.counts) {
                    drained.items.push(force(item));
                }
                break;
            }
        };
        match item {
            Some(item) => drained.items.push(force(item)),
            // Callers may go on after the end, and only a fused iterator stays there.
            None if index <= takes.len() => drained.counts.push(drained.items.len()),
            None => break,
        }
    }
    drained
}

/// Makes plain data of each element of a list.
pub fn each<L: IntoIterator, T>(list: L, force: impl FnMut(L::Item) -> T) -> Vec<T> {
    list.into_iter().map(force).collect()
}

/// Calls a method that takes all the items. If they may have no end, `next` does the same to some.
fn finish<I: Iterator>(
    mut iterator: I,
    take: Take,
    backwards: Option<Backwards<I>>,
    counts: &mut Vec<usize>,
) -> Vec<I::Item> {
    let backwards = backwards.filter(|_| matches!(take, Take::FoldBack));
    let mut items = Vec::new();
    if matches!(iterator.size_hint().1, Some(..=ITEM_LIMIT)) {
        match (take, backwards) {
            (_, Some(backwards)) => items = (backwards.fold)(iterator),
            (Take::Last, _) => items.extend(iterator.last()),
            (Take::Count, _) => counts.push(iterator.count()),
            _ => items = iterator.fold(items, pushed),
        }
        return items;
    }
    let next = backwards.map_or(I::next as fn(&mut I) -> _, |backwards| backwards.next);
    let mut count = 0;
    while count < ITEM_LIMIT {
        let Some(item) = next(&mut iterator) else {
            break;
        };
        count += 1;
        if matches!(take, Take::Last) {
            items.clear();
        }
        if !matches!(take, Take::Count) {
            items.push(item);
        }
    }
    if matches!(take, Take::Count) {
        counts.push(count);
    }
    items
}

impl Codec for Take {
    const VEQ_FROZEN: bool = true;
    const VEQ_SCOPE: Scope = Scope::builds_only("on the first 1024 items");

    fn veq_outline(describer: &mut Describer) {
        describer.choice(TAKES.len());
        for (name, take) in TAKES {
            match take {
                Take::Nth(_) | Take::NthBack(_) => {
                    describer.tuple(name, Style::Tuple, &[u8::veq_describe]);
                }
                _ => describer.record(name, Style::Tuple, 0),
            }
        }
    }

    fn veq_decode(at: At) -> Self {
        let index = veq_read_size(at);
        let count = || u8::veq_decode(veq_part(veq_part(at, index), 0));
        match TAKES[index].1 {
            Take::Nth(_) => Take::Nth(count()),
            Take::NthBack(_) => Take::NthBack(count()),
            take => take,
        }
    }

    fn veq_encode(&self, _: At) {}

    fn veq_walk(&self, _: &mut Walk) {}
}

impl<T: Codec> Codec for Drained<T> {
    const VEQ_FROZEN: bool = T::VEQ_FROZEN;
    const VEQ_SCOPE: Scope = Scope::WHOLE;

    fn veq_outline(describer: &mut Describer) {
        describer.facet(
            Facet::Counts,
            Vec::<T>::veq_describe,
            Vec::<usize>::veq_describe,
        );
    }

    fn veq_decode(_: At) -> Self {
        never_built()
    }

    fn veq_encode(&self, at: At) {
        self.items.veq_encode(Facet::Counts.value(at));
        if let Some(at) = Facet::Counts.state(at) {
            self.counts.veq_encode(at);
        }
    }

    fn veq_walk(&self, walk: &mut Walk) {
        self.items.veq_walk(walk);
    }
}
