//! What a value has beyond its contents: spare capacity, other owners, an address.
//!
//! A codec describes each such facet as a record of the value and a state. veq chooses, for each
//! harness, which facets are *kept*. For the others the record is replaced by the value alone, so
//! that code which cannot tell pays nothing, and `&[u8]` still pairs with `Vec<u8>`.

use crate::hooks::{At, veq_facets, veq_part, veq_read_size};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Facet {
    /// The spare capacity of an input, as a `u8`.
    Room,
    /// The spare capacity of an input that cannot be given any. It is never kept.
    FixedRoom,
    /// A deque's spare capacity, and how far into its buffer it starts.
    Wrap,
    /// Who else holds an input `Rc` or `Arc`.
    Owners,
    /// Where an input `&T` points, if `T` cannot change.
    Alias,
    /// The same, if `T` holds a cell.
    CellAlias,
    /// Whether the caller has borrowed an input `RefCell`.
    Borrowed,
    /// Marks a pointer inside an input, through which the caller can see a change.
    Watched,
    /// What those pointers lead to after the call.
    Changes,
    /// Marks a reference, `Rc` or `Arc` in an outcome. It is never kept.
    Pointer,
    /// Where those point. See [`walk`](crate::walk).
    Places,
    /// What a returned iterator said of its length, and after how many items it said that it had ended.
    Counts,
    /// The order in which a call dropped what its arguments held.
    DropOrder,
}

/// A set of facets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Facets(pub u64);

/// Set beside the facets when the harness runs natively, where it may use its session.
pub(crate) const NATIVE: u64 = 1 << 63;

/// Set beside the facets when the prover runs the harness.
pub const PROVER: u64 = 1 << 62;

impl Facet {
    pub const ALL: [Facet; 13] = {
        use Facet::*;
        [
            Room, FixedRoom, Wrap, Owners, Alias, CellAlias, Borrowed, Watched, Changes, Pointer,
            Places, Counts, DropOrder,
        ]
    };

    #[inline]
    pub fn is_kept(self, at: At) -> bool {
        veq_facets(at) >> self as u32 & 1 == 1
    }

    /// The node of the value, given that of its record.
    #[inline]
    pub fn value(self, at: At) -> At {
        if self.is_kept(at) {
            veq_part(at, 0)
        } else {
            at
        }
    }

    /// The node of the state, if the facet is kept. It comes after the value.
    #[inline]
    pub(crate) fn state(self, at: At) -> Option<At> {
        if !self.is_kept(at) {
            return None;
        }
        Some(veq_part(at, 1))
    }

    /// Reads a state that is a choice of names. It is the first if the facet is not kept.
    #[inline]
    pub(crate) fn choice(self, at: At) -> usize {
        if !self.is_kept(at) {
            return 0;
        }
        veq_read_size(veq_part(at, 1))
    }
}

impl Facets {
    pub const fn contains(self, facet: Facet) -> bool {
        self.0 >> facet as u32 & 1 == 1
    }

    pub const fn insert(&mut self, facet: Facet) {
        self.0 |= 1 << facet as u32;
    }

    pub const fn remove(&mut self, facet: Facet) {
        self.0 &= !(1 << facet as u32);
    }

    /// The root of an input or an output in a native run.
    pub const fn root(self) -> At {
        At(self.0 | NATIVE)
    }
}

#[inline]
pub(crate) fn is_native(at: At) -> bool {
    veq_facets(at) & NATIVE != 0
}

#[inline]
pub(crate) fn is_in_prover(at: At) -> bool {
    veq_facets(at) & PROVER != 0
}
