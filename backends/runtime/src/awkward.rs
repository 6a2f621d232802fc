//! Lawful but awkward arguments for type parameters.

use crate::codec::{Codec, Scope};
use crate::describe::{Describer, Style};
use crate::facet::Facet;
use crate::hooks::{At, veq_part};
use crate::walk::Walk;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{BuildHasherDefault, Hash, Hasher};
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};

/// Is compared and hashed by its key alone, so equal values can be told apart.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tied {
    key: u8,
    tag: u8,
}

/// Counts its drops, which shows a leak or a double drop.
/// Beside its value it has the position of the argument that it came in, which nothing else shows.
pub struct Counted(u8, u8);

/// While it lives, the [`Counted`] values that are built belong to one argument.
pub struct Owner(());

/// A call's result, and how many [`Counted`] values the call dropped.
pub struct Dropping<R> {
    result: R,
    drops: u64,
    order: u64,
}

static DROPS: AtomicU64 = AtomicU64::new(0);
/// A hexadecimal digit for each run of drops from one argument, up to 16 runs.
static ORDER: AtomicU64 = AtomicU64::new(0);
/// A receiver is built with no [`Owner`], and is the first argument.
static OWNER: AtomicU8 = AtomicU8::new(1);

/// Starts a call.
pub fn drops() -> u64 {
    ORDER.store(0, Relaxed);
    DROPS.load(Relaxed)
}

/// `before` is what [`drops`] gave before the call.
pub fn dropping<R>(before: u64, result: R) -> Dropping<R> {
    Dropping {
        result,
        drops: DROPS.load(Relaxed) - before,
        order: ORDER.load(Relaxed),
    }
}

impl Owner {
    pub fn enter(position: u8) -> Owner {
        OWNER.store(position.min(0xf), Relaxed);
        Owner(())
    }

    pub fn leave(self) {}
}

impl Drop for Owner {
    fn drop(&mut self) {
        OWNER.store(1, Relaxed);
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        DROPS.fetch_add(1, Relaxed);
        let order = ORDER.load(Relaxed);
        let position = u64::from(self.1);
        if order & 0xf != position && order >> 60 == 0 {
            ORDER.store(order << 4 | position, Relaxed);
        }
    }
}

impl PartialEq for Counted {
    fn eq(&self, other: &Counted) -> bool {
        self.0 == other.0
    }
}

impl Eq for Counted {}

impl PartialOrd for Counted {
    fn partial_cmp(&self, other: &Counted) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Counted {
    fn cmp(&self, other: &Counted) -> Ordering {
        self.0.cmp(&other.0)
    }
}

impl Hash for Counted {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.hash(hasher);
    }
}

impl fmt::Debug for Counted {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_tuple("Counted").field(&self.0).finish()
    }
}

impl PartialEq for Tied {
    fn eq(&self, other: &Tied) -> bool {
        self.key == other.key
    }
}

impl Eq for Tied {}

impl PartialOrd for Tied {
    fn partial_cmp(&self, other: &Tied) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Tied {
    fn cmp(&self, other: &Tied) -> Ordering {
        self.key.cmp(&other.key)
    }
}

impl Hash for Tied {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.key.hash(hasher);
    }
}

impl fmt::Display for Tied {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.key, self.tag)
    }
}

impl fmt::Display for Counted {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl Codec for Tied {
    const VEQ_FROZEN: bool = true;
    const VEQ_SCOPE: Scope = Scope::WHOLE;

    fn veq_outline(describer: &mut Describer) {
        describer.record("Tied", Style::Struct, 2);
        describer.field("key", false, u8::veq_describe);
        describer.field("tag", false, u8::veq_describe);
    }

    fn veq_decode(at: At) -> Self {
        Tied {
            key: u8::veq_decode(veq_part(at, 0)),
            tag: u8::veq_decode(veq_part(at, 1)),
        }
    }

    fn veq_encode(&self, at: At) {
        self.key.veq_encode(veq_part(at, 0));
        self.tag.veq_encode(veq_part(at, 1));
    }

    fn veq_walk(&self, walk: &mut Walk) {
        walk.leaf(self);
    }
}

impl Codec for Counted {
    const VEQ_FROZEN: bool = true;
    const VEQ_SCOPE: Scope = Scope::WHOLE;

    fn veq_outline(describer: &mut Describer) {
        describer.tuple("Counted", Style::Tuple, &[u8::veq_describe]);
    }

    fn veq_decode(at: At) -> Self {
        Counted(u8::veq_decode(veq_part(at, 0)), OWNER.load(Relaxed))
    }

    fn veq_encode(&self, at: At) {
        self.0.veq_encode(veq_part(at, 0));
    }

    fn veq_walk(&self, walk: &mut Walk) {
        walk.leaf(self);
    }
}

impl<R: Codec> Codec for Dropping<R> {
    const VEQ_FROZEN: bool = R::VEQ_FROZEN;
    const VEQ_SCOPE: Scope = Scope::WHOLE;

    fn veq_outline(describer: &mut Describer) {
        describer.record("Call", Style::Struct, 2);
        describer.field("result", false, R::veq_describe);
        describer.field("drops", false, |describer| {
            describer.facet(Facet::DropOrder, u64::veq_describe, u64::veq_describe);
        });
    }

    fn veq_decode(at: At) -> Self {
        Dropping {
            result: R::veq_decode(veq_part(at, 0)),
            drops: u64::veq_decode(Facet::DropOrder.value(veq_part(at, 1))),
            order: Facet::DropOrder
                .state(veq_part(at, 1))
                .map_or(0, u64::veq_decode),
        }
    }

    fn veq_encode(&self, at: At) {
        self.result.veq_encode(veq_part(at, 0));
        let at = veq_part(at, 1);
        self.drops.veq_encode(Facet::DropOrder.value(at));
        if let Some(at) = Facet::DropOrder.state(at) {
            self.order.veq_encode(at);
        }
    }

    fn veq_walk(&self, walk: &mut Walk) {
        self.result.veq_walk(walk);
    }
}

/// The commonest default of a hasher's parameter.
impl<H> Codec for BuildHasherDefault<H> {
    const VEQ_FROZEN: bool = true;
    const VEQ_SCOPE: Scope = Scope::WHOLE;

    fn veq_outline(describer: &mut Describer) {
        describer.record("BuildHasherDefault", Style::Tuple, 0);
    }

    fn veq_decode(_: At) -> Self {
        BuildHasherDefault::default()
    }

    fn veq_encode(&self, _: At) {}

    fn veq_walk(&self, _: &mut Walk) {}
}
