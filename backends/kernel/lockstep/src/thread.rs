//! The state of one side.

use crate::value::{SlotId, Value};
use std::rc::Rc;
use veq_mir::{Bindings, Body, BodyId, Spot, Terminator, Type};
use veq_terms::Term;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Side(usize),
    Models,
    Revealed,
}

/// A body, with its generic arguments.
#[derive(Debug)]
pub struct Instance<'a> {
    pub number: usize,
    pub source: Source,
    pub id: BodyId,
    pub body: &'a Body,
    pub bindings: Bindings,
}

#[derive(Clone, Debug)]
pub struct Thread<'a> {
    pub side: usize,
    /// The first is never run. Its slots hold what the `&mut` arguments point to.
    pub frames: Vec<Frame<'a>>,
    /// A token for all the memory that is in no slot.
    pub heap: Term,
    pub is_unwinding: bool,
    /// Whether the panic was raised here, and not by an event.
    pub has_own_panic: bool,
    /// What it has reached through raw pointers since the sides last met.
    pub accesses: Vec<RawAccess>,
    /// The addresses of the exposed slots that have died, and that the other side's have not matched.
    pub deaths: Vec<Term>,
    /// The last branch, call or result in the side's own code.
    pub spot: Option<Spot>,
    /// Whether it has run a statement since the last cut.
    pub has_moved: bool,
    /// The loop heads that it has passed since it last branched on an unknown.
    pub fresh_heads: Vec<Position>,
}

#[derive(Clone, Debug)]
pub struct Frame<'a> {
    pub instance: Rc<Instance<'a>>,
    /// The path that it was called by.
    pub callee: Option<Type>,
    pub block: usize,
    /// Past the last statement is the terminator. A frame stays at a call while that runs.
    pub statement: usize,
    pub slots: Rc<Vec<Slot>>,
}

#[derive(Clone, Debug)]
pub struct RawAccess {
    pub pointer: Term,
    pub is_write: bool,
    /// The side's `deaths` at the time.
    pub deaths: Vec<Term>,
}

/// An instance's number, a block and a statement.
pub type Position = (usize, usize, usize);

#[derive(Clone, Debug, PartialEq)]
pub struct Slot {
    pub value: Value,
    /// Given when an event first sees it, along with a slot of the other side.
    pub address: Option<Term>,
    /// Whether raw pointers may lead to it, so that its value is in the heap.
    pub is_exposed: bool,
}

impl Slot {
    pub const EMPTY: Slot = Slot::holding(Value::Missing);

    pub const fn holding(value: Value) -> Slot {
        Slot {
            value,
            address: None,
            is_exposed: false,
        }
    }
}

impl<'a> Frame<'a> {
    pub fn new(instance: Rc<Instance<'a>>, arguments: Vec<Value>) -> Self {
        let mut slots = vec![Slot::EMPTY];
        slots.extend(arguments.into_iter().map(Slot::holding));
        // One more is for a closure that is called by value and takes itself by reference.
        slots.resize(instance.body.locals.len() + 1, Slot::EMPTY);
        Frame {
            instance,
            callee: None,
            block: 0,
            statement: 0,
            slots: Rc::new(slots),
        }
    }

    pub fn position(&self) -> Position {
        (self.instance.number, self.block, self.statement)
    }

    pub fn terminator(&self) -> &'a Terminator {
        &self.instance.body.blocks[self.block].terminator
    }
}

impl<'a> Thread<'a> {
    pub fn new(side: usize, frames: Vec<Frame<'a>>, heap: Term) -> Self {
        Thread {
            side,
            frames,
            heap,
            is_unwinding: false,
            has_own_panic: false,
            accesses: Vec::new(),
            deaths: Vec::new(),
            spot: None,
            has_moved: false,
            fresh_heads: Vec::new(),
        }
    }

    pub fn top(&self) -> &Frame<'a> {
        &self.frames[self.frames.len() - 1]
    }

    pub fn top_mut(&mut self) -> &mut Frame<'a> {
        let last = self.frames.len() - 1;
        &mut self.frames[last]
    }

    pub fn local(&self, local: usize) -> SlotId {
        SlotId {
            frame: self.frames.len() - 1,
            local,
        }
    }

    /// A reference that is no longer used may name a slot that is gone.
    pub fn slot(&self, id: SlotId) -> Option<&Slot> {
        self.frames.get(id.frame)?.slots.get(id.local)
    }

    pub fn slot_mut(&mut self, id: SlotId) -> Option<&mut Slot> {
        Rc::make_mut(&mut self.frames.get_mut(id.frame)?.slots).get_mut(id.local)
    }

    pub fn note_access(&mut self, pointer: Term, is_write: bool) {
        self.accesses.push(RawAccess {
            pointer,
            is_write,
            deaths: self.deaths.clone(),
        });
    }

    pub fn end_storage(&mut self, local: usize) {
        let slots = Rc::make_mut(&mut self.top_mut().slots);
        let slot = std::mem::replace(&mut slots[local], Slot::EMPTY);
        self.deaths.extend(slot.address.filter(|_| slot.is_exposed));
    }

    pub fn pop_frame(&mut self) {
        let slots = self
            .frames
            .pop()
            .map(|frame| frame.slots)
            .unwrap_or_default();
        let exposed = slots.iter().filter(|slot| slot.is_exposed);
        self.deaths.extend(exposed.filter_map(|slot| slot.address));
    }

    /// Forgets the values that will not be read again.
    pub fn drop_dead_values(&mut self) {
        let top = self.frames.len() - 1;
        for (depth, frame) in self.frames.iter_mut().enumerate().skip(1) {
            let body = frame.instance.body;
            let is_live: &dyn Fn(usize) -> bool = if depth == top {
                &body.live_before(frame.block, frame.statement)
            } else {
                &body.live_during_call(frame.block)
            };
            let slots = Rc::make_mut(&mut frame.slots).iter_mut();
            for (local, slot) in slots.take(body.locals.len()).enumerate() {
                // A model's receiver may be needed when a panic passes.
                let is_receiver = local == 1 && frame.instance.source == Source::Models;
                if !is_live(local) && !is_receiver {
                    slot.value = Value::Missing;
                }
            }
        }
    }

    /// The same state with each term replaced, always in the same order.
    pub fn map(&self, image: &mut impl FnMut(Term) -> Term) -> Self {
        let mut thread = self.clone();
        thread.heap = image(self.heap);
        for frame in &mut thread.frames {
            for slot in Rc::make_mut(&mut frame.slots) {
                slot.value = slot.value.map(image);
                slot.address = slot.address.map(&mut *image);
            }
        }
        thread
    }
}
