//! Finds where the pointers in an outcome point.
//!
//! A walk visits the leaves of a value in the order of its shape, and gives each a *position* that
//! does not depend on the layout. A pointer's *place* is the position of the first leaf behind it,
//! among the arguments, the receiver and the result. Two `Rc`s share if they have one place.
//!
//! | Pass | Visits | Records |
//! |---|---|---|
//! | `Before` | The arguments and the receiver | What the caller lends, which cannot move |
//! | `After` | What the call leaves, and its result | All else that a pointer can lead to |
//! | `Locate` | The same | The place of each pointer |
//! | `Read` | The same, for `veq prove` | Nothing; it reads each number |
//!
//! The prover runs this code too, so no loop here depends on the input but through a length.

use crate::codec::{Codec, Pointee};
use crate::describe::{Describer, Style};
use crate::facet::{Facet, is_native};
use crate::hooks::{At, veq_distance, veq_part};

/// A position is a root, whether it is taken after the call, and an offset of this many bits.
pub const OFFSET_BITS: u32 = 56;
/// The root of the result. Those of the parameters follow.
pub const RESULT: u64 = 0;
/// The root of the receiver.
pub const RECEIVER: u64 = 127;

/// The `size` of a run of numbers, any byte of which is a place.
const BYTES: usize = 0;
/// The `size` of the leaf that stands for the allocation of an `Rc`.
const OWNER: usize = usize::MAX;
const NOWHERE: u64 = u64::MAX;

#[derive(Clone, Copy)]
enum Pass {
    Before,
    After,
    Locate,
    Read,
}

pub struct Walk {
    at: At,
    pass: Pass,
    position: u64,
    context: Context,
    /// The pointer whose first leaf is yet to come.
    pending: Pending,
    leaves: Vec<Leaf>,
    /// Pairs of a pointer's position and its place: those that callers can see, then the others.
    places: [Vec<u64>; 2],
    /// Whether some part could not be visited, and whether such a part may hold a borrow.
    is_blind: bool,
    hides_borrows: bool,
}

/// What holds of the part that is being visited.
#[derive(Clone, Copy)]
pub struct Context {
    records: bool,
    is_private: bool,
}

#[derive(Clone, Copy)]
struct Pending {
    /// Or `NOWHERE`.
    position: u64,
    can_change: bool,
}

#[derive(Clone, Copy)]
struct Leaf {
    start: *const u8,
    /// How many addresses from `start` on lead to it.
    length: usize,
    size: usize,
    position: u64,
    is_private: bool,
    is_before: bool,
    /// False if its memory may have been used again.
    is_place: bool,
}

/// How a reference lets its target change.
#[derive(Clone, Copy)]
pub(crate) enum Access {
    Frozen,
    Cell,
    Unique,
}

impl Walk {
    /// Starts the pass before the call.
    #[inline(never)]
    pub fn new(at: At) -> Walk {
        Walk {
            at,
            pass: Pass::Before,
            position: 0,
            context: Context {
                records: false,
                is_private: false,
            },
            pending: Pending {
                position: NOWHERE,
                can_change: false,
            },
            leaves: Vec::new(),
            places: [Vec::new(), Vec::new()],
            is_blind: false,
            hides_borrows: false,
        }
    }

    /// Visits what the caller passes, if places are compared.
    #[inline(never)]
    pub fn before(&mut self, visit: &dyn Fn(&mut Walk)) {
        if Facet::Places.is_kept(self.at) {
            self.leaves = Vec::with_capacity(16);
            visit(self);
        }
    }

    /// Writes the state of [`Facet::Places`], if it is kept.
    #[inline(never)]
    pub fn after(&mut self, at: At, visit: &dyn Fn(&mut Walk)) {
        let Some(at) = Facet::Places.state(at) else {
            return;
        };
        self.places = [Vec::with_capacity(16), Vec::with_capacity(16)];
        self.pass = Pass::After;
        visit(self);
        self.pass = Pass::Locate;
        visit(self);
        self.places[0].veq_encode(veq_part(at, 0));
        self.places[1].veq_encode(veq_part(at, 1));
    }

    /// Reads all that a caller can, so that the prover sees what dangles or is uninitialised.
    #[inline(never)]
    pub fn read(&mut self, visit: &dyn Fn(&mut Walk)) {
        self.pass = Pass::Read;
        visit(self);
    }

    /// Goes before the visit of each argument, of the receiver and of the result.
    #[inline(never)]
    pub fn root(&mut self, root: u64) {
        let is_after = !matches!(self.pass, Pass::Before);
        self.position = (root << 1 | is_after as u64) << OFFSET_BITS;
        self.context.records = matches!(self.pass, Pass::After) && root != RESULT;
    }

    /// Whether this pass is one that only looks for pointers.
    #[inline(never)]
    pub fn is_locating(&self) -> bool {
        matches!(self.pass, Pass::Locate)
    }

    /// Goes before a private field. [`Walk::leave`] goes after it.
    #[inline(never)]
    pub fn enter_private(&mut self) -> Context {
        let outer = self.context;
        self.context.is_private = true;
        outer
    }

    #[inline(never)]
    pub fn leave(&mut self, outer: Context) {
        self.context = outer;
    }

    /// A value with no parts, or an enum before its fields.
    #[inline(always)]
    pub fn leaf<T>(&mut self, value: &T) {
        self.sized(&raw const *value as *const u8, const { size_of::<T>() });
    }

    /// A value with parts that cannot be visited.
    #[inline(always)]
    pub fn opaque<T>(&mut self, value: &T, may_borrow: bool) {
        self.leaf(value);
        self.go_blind(may_borrow);
    }

    /// For hidden parts that may share a cell with another outcome.
    #[inline(never)]
    pub fn doubt(&self) {
        // A panic while observing keeps the prover from any verdict.
        if self.is_locating() && !is_native(self.at) {
            panic!("where a pointer leads cannot be seen");
        }
    }

    /// Numbers with no padding.
    #[inline(never)]
    pub(crate) fn bytes(&mut self, start: *const u8, length: usize) {
        if let Pass::Read = self.pass {
            // SAFETY: the caller's own value. If it is not valid, that is what is to be found.
            let bytes = unsafe { std::slice::from_raw_parts(start, length) };
            assert!(same(bytes, bytes));
        }
        self.record(start, length, BYTES, true);
        if self.pending.position != NOWHERE && length != 0 {
            self.locate(start, BYTES);
        }
        self.position = self.position.wrapping_add(length as u64);
    }

    /// A collection itself, after its elements. It is a place only for a pointer that can fill it.
    #[inline(always)]
    pub(crate) fn header<T>(&mut self, value: &T) {
        self.ignore_frozen();
        self.leaf(value);
    }

    /// A pointer, before what it leads to. It takes no number, as the other side may have none.
    #[inline(always)]
    pub(crate) fn slot<T>(&mut self, value: &T) {
        self.leaf(value);
        self.position = self.position.wrapping_sub(1);
    }

    /// A box, after its contents, which it stands for if they are empty.
    #[inline(always)]
    pub(crate) fn stand_in<T>(&mut self, value: &T) {
        self.ignore_frozen();
        self.slot(value);
    }

    /// Numbers a slice as [`Walk::header`] does a `Vec`.
    #[inline(never)]
    pub(crate) fn no_header(&mut self) {
        self.position = self.position.wrapping_add(1);
    }

    pub(crate) fn reference<T: Pointee + ?Sized>(&mut self, slot: &&T, access: Access) {
        self.slot(slot);
        let outer = self.enter_reference(access);
        T::walk(slot, self);
        self.leave_reference(outer);
    }

    /// Whether the allocation of an input `Rc` must be kept from being used again. A weak pointer
    /// does that, and stands for a caller that can tell where the `Rc` goes.
    #[inline(never)]
    pub(crate) fn must_pin(&self, is_sole_owner: bool) -> bool {
        let is_free = matches!(self.pass, Pass::Before) && !self.context.records;
        let must_stay_alone = is_sole_owner && Facet::Owners.is_kept(self.at) && is_native(self.at);
        is_free && !self.context.is_private && !must_stay_alone
    }

    /// The allocation of an `Rc`. If its contents are to be visited, [`Walk::leave`] follows them.
    #[inline(never)]
    pub(crate) fn enter_owner(
        &mut self,
        start: *const u8,
        is_frozen: bool,
        is_pinned: bool,
    ) -> bool {
        // Whether private state shares what cannot change is its own affair.
        if is_frozen && self.context.is_private && !matches!(self.pass, Pass::Read) {
            self.go_blind(false);
            return false;
        }
        let own = self.position;
        let is_before = matches!(self.pass, Pass::Before);
        if self.is_locating() {
            self.pending = Pending {
                position: own,
                can_change: !is_frozen,
            };
            self.locate(start, OWNER);
        } else {
            let outer = self.context.records;
            self.context.records = true;
            self.record(start, 1, OWNER, !is_before || outer || is_pinned);
            self.context.records = outer || matches!(self.pass, Pass::After);
        }
        self.position = own.wrapping_add(1);
        // A cell can close a cycle, so it is entered only where it is first met.
        is_frozen
            || self
                .find(start, OWNER, &|leaf| leaf.is_before == is_before)
                .0
                == own
    }

    pub(crate) fn context(&self) -> Context {
        self.context
    }

    /// A node to encode at, if this is a native run.
    pub(crate) fn native_root(&self) -> Option<At> {
        if !is_native(self.at) {
            return None;
        }
        Some(self.at)
    }

    /// The runs of numbers in a value that cannot change.
    pub(crate) fn numbers_of(at: At, visit: &dyn Fn(&mut Walk)) -> Vec<(*const u8, usize)> {
        let mut walk = Walk::new(at);
        walk.context.records = true;
        visit(&mut walk);
        let numbers = walk.leaves.iter().filter(|leaf| leaf.size == BYTES);
        numbers.map(|leaf| (leaf.start, leaf.length)).collect()
    }

    #[inline(never)]
    fn sized(&mut self, start: *const u8, size: usize) {
        if size != 0 {
            self.record(start, 1, size, true);
            if self.pending.position != NOWHERE {
                self.locate(start, size);
            }
        }
        self.position = self.position.wrapping_add(1);
    }

    #[inline(never)]
    fn go_blind(&mut self, may_borrow: bool) {
        self.is_blind = true;
        self.hides_borrows |= may_borrow;
    }

    #[inline(never)]
    fn ignore_frozen(&mut self) {
        if !self.pending.can_change {
            self.pending.position = NOWHERE;
        }
    }

    #[inline(never)]
    fn enter_reference(&mut self, access: Access) -> Context {
        let outer = self.context;
        self.context.records = match (access, self.pass) {
            (Access::Frozen, Pass::Before) | (Access::Cell, Pass::After) => true,
            (Access::Unique, _) => outer.records,
            _ => false,
        };
        if self.is_locating() {
            self.pending = Pending {
                position: self.position,
                can_change: !matches!(access, Access::Frozen),
            };
        }
        outer
    }

    #[inline(never)]
    fn leave_reference(&mut self, outer: Context) {
        self.pending.position = NOWHERE;
        self.context = outer;
    }

    fn record(&mut self, start: *const u8, length: usize, size: usize, is_place: bool) {
        if self.context.records {
            self.leaves.push(Leaf {
                start,
                length,
                size,
                position: self.position,
                is_private: self.context.is_private,
                is_before: matches!(self.pass, Pass::Before),
                is_place,
            });
        }
    }

    /// Notes the place of the pending pointer, whose first leaf is at `address`.
    fn locate(&mut self, address: *const u8, size: usize) {
        let Pending {
            position,
            can_change,
        } = self.pending;
        self.pending.position = NOWHERE;
        // Callers can tell the places in private state apart only by writing to them.
        let is_seen =
            |leaf: &Leaf| leaf.is_place & (can_change | leaf.is_before | !leaf.is_private);
        let (place, is_private) = self.find(address, size, &is_seen);
        if place != NOWHERE && place != self.position {
            if is_private || self.context.is_private {
                note(&mut self.places[1], position, place);
            } else {
                note(&mut self.places[0], position, place);
            }
        } else if self.hides_borrows || can_change && self.is_blind {
            self.doubt();
        }
    }

    /// The position of the first recorded leaf at an address, and whether it is private.
    fn find(&self, address: *const u8, size: usize, fits: &dyn Fn(&Leaf) -> bool) -> (u64, bool) {
        let mut found = (NOWHERE, false);
        let mut index = self.leaves.len();
        while index > 0 {
            index -= 1;
            let leaf = &self.leaves[index];
            let offset = veq_distance(leaf.start, address);
            if (leaf.size == size) & (offset < leaf.length) & fits(leaf) {
                found = (leaf.position.wrapping_add(offset as u64), leaf.is_private);
            }
        }
        found
    }
}

fn note(places: &mut Vec<u64>, position: u64, place: u64) {
    places.push(position);
    places.push(place);
}

#[inline(never)]
fn same(first: &[u8], second: &[u8]) -> bool {
    first == second
}

pub(crate) fn describe_places(describer: &mut Describer) {
    describer.record("Places", Style::Struct, 2);
    describer.field("public", false, Vec::<u64>::veq_describe);
    describer.field("private", true, Vec::<u64>::veq_describe);
}
