//! Finds, reads and writes places.
//!
//! A slot is private until an event or a raw pointer gets to it. Where no unsafe code can run, what a
//! `Box` or a `Vec` owns is a part of its value. Elsewhere it is in the heap.

use super::Runner;
use crate::stop::{Flow, Stop, unsupported};
use crate::thread::Slot;
use crate::value::{Address, Field, Location, Root, Shared, SlotId, Step, Value, WORD};
use std::rc::Rc;
use veq_mir::{Kind, Place, Projection, Type};
use veq_terms::Term;

/// A `&mut` that is further from its root is most likely walking down a list or a tree.
const LONGEST_PATH: usize = 16;

/// What a place expression comes to.
#[derive(Clone)]
pub enum Target {
    Mutable(Location),
    /// It is behind a `&`.
    Frozen(Rc<Shared>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// Only its address is taken.
    None,
    Read,
    Write,
}

impl Runner<'_, '_> {
    pub(super) fn locate(&mut self, place: &Place, access: Access) -> Flow<Target> {
        let root = Root::Slot(self.thread.local(place.local));
        let mut target = Target::Mutable(Location::new(root));
        for (projection, holder) in &place.projections {
            let step = match *projection {
                Projection::Deref => {
                    self.note_access(&target, Access::Read)?;
                    let pointer = self.read(&target)?;
                    target = self.deref(&pointer, &self.ty(holder))?;
                    if let Target::Mutable(location) = &mut target {
                        // Unsafe code can make a reference that dangles.
                        location.is_from_raw |=
                            self.machine.question.has_unsafe && matches!(pointer, Value::Token(_));
                    }
                    continue;
                }
                Projection::Field {
                    variant: None,
                    index,
                } if self.may_be_union(holder) => {
                    if self.has_unsafe() && access != Access::None {
                        let whole = self.read(&target)?;
                        let whole = self.algebra().encode(&whole)?;
                        let field = self.algebra().apply(&format!("union {index}"), &[whole]);
                        self.thread.note_access(field, false);
                    }
                    Step::Field(Field::Overlapping(index))
                }
                Projection::Field { ref variant, index } => {
                    Step::Field(Field::Member(variant.clone(), index))
                }
                Projection::Index(local) => {
                    let root = Root::Slot(self.thread.local(local));
                    let index = self.load(&Location::new(root))?;
                    Step::Index(self.algebra().scalar(&index, WORD)?)
                }
                Projection::ConstantIndex { offset, from_end } => {
                    Step::Index(self.offset(&target, holder, offset, from_end)?)
                }
                Projection::Subslice { from, to, from_end } => {
                    let start = self.algebra().word(from);
                    let end = self.offset(&target, holder, to, from_end)?;
                    let length = self.terms().sub(end, start);
                    Step::Range { start, length }
                }
            };
            target = self.extend(target, step)?;
        }
        self.note_access(&target, access)?;
        Ok(target)
    }

    fn offset(&mut self, target: &Target, ty: &Type, offset: u64, from_end: bool) -> Flow<Term> {
        let offset = self.algebra().word(offset);
        if !from_end {
            return Ok(offset);
        }
        let length = match (ty.kind(), ty.arguments()) {
            (Kind::Array, [_, length]) => self.const_length(&self.ty(length))?,
            _ => self.length(target)?,
        };
        Ok(self.terms().sub(length, offset))
    }

    /// Even the address of a field must be in bounds.
    fn note_access(&mut self, target: &Target, access: Access) -> Flow<()> {
        if let Target::Mutable(location) = target
            && location.is_from_raw
            && (access != Access::None || !location.steps.is_empty())
        {
            let pointer = self.algebra().pointer(location)?;
            self.thread.note_access(pointer, access == Access::Write);
        }
        Ok(())
    }

    /// What a pointer of this type points to. A slice's location ends in a range.
    pub(super) fn deref(&mut self, pointer: &Value, ty: &Type) -> Flow<Target> {
        let location = match (pointer, ty.kind()) {
            (Value::Shared(shared), _) => return Ok(Target::Frozen(shared.clone())),
            (Value::Token(token), Kind::Reference { mutable: false }) if !self.has_unsafe() => {
                return Ok(Target::Frozen(self.algebra().frozen(*token)));
            }
            (Value::Unique(location), _) => Location::clone(location),
            (Value::Token(token), Kind::Reference { .. } | Kind::Pointer { .. }) => {
                Location::new(Root::Heap(*token))
            }
            _ => return unsupported("a pointer that is kept in another way"),
        };
        let is_slice = |ty: &Type| matches!(ty.kind(), Kind::Slice | Kind::Str);
        if !ty.target().is_some_and(is_slice) {
            return Ok(Target::Mutable(location));
        }
        let length = match (location.root, &location.steps[..]) {
            (_, [.., Step::Range { .. }]) => return Ok(Target::Mutable(location)),
            (Root::Heap(token), []) => self.algebra().length(&Value::Token(token))?,
            _ => self.length(&Target::Mutable(location.clone()))?,
        };
        let start = self.algebra().word(0);
        self.extend(Target::Mutable(location), Step::Range { start, length })
    }

    pub(super) fn extend(&mut self, target: Target, mut step: Step) -> Flow<Target> {
        match target {
            Target::Frozen(shared) => Ok(Target::Frozen(Rc::new(Shared {
                address: self.algebra().step(shared.address, &step, &shared.target)?,
                target: self.algebra().get(&shared.target, &step)?,
            }))),
            Target::Mutable(mut location) => {
                if let Some(&Step::Range { start: outer, .. }) = location.steps.last() {
                    let (Step::Index(start) | Step::Range { start, .. }) = &mut step else {
                        return unsupported("a field of a slice");
                    };
                    *start = self.terms().add(outer, *start);
                    location.steps.pop();
                }
                if location.steps.len() == LONGEST_PATH {
                    return Err(Stop::Unowned);
                }
                location.steps.push(step);
                Ok(Target::Mutable(location))
            }
        }
    }

    /// What the `Box`, `Vec` or `String` in a place owns.
    pub(super) fn contents(&mut self, owner: Target) -> Flow<Target> {
        if !self.has_unsafe() {
            return self.extend(owner, Step::Field(Field::Contents));
        }
        let owner = self.read(&owner)?;
        let owner = self.algebra().encode(&owner)?;
        let buffer = self.algebra().apply("buffer", &[owner]);
        Ok(Target::Mutable(Location::new(Root::Heap(buffer))))
    }

    pub(super) fn length(&mut self, target: &Target) -> Flow<Term> {
        if let Target::Mutable(location) = target
            && let Some(&Step::Range { length, .. }) = location.steps.last()
        {
            return Ok(length);
        }
        let slice = self.read(target)?;
        self.algebra().length(&slice)
    }

    pub(super) fn read(&mut self, target: &Target) -> Flow<Value> {
        match target {
            Target::Frozen(shared) => Ok(shared.target.clone()),
            Target::Mutable(location) => self.load(location),
        }
    }

    pub fn load(&mut self, location: &Location) -> Flow<Value> {
        let mut value = self.load_root(location.root)?;
        for step in &location.steps {
            value = self.algebra().get(&value, step)?;
        }
        Ok(value)
    }

    fn load_root(&mut self, root: Root) -> Flow<Value> {
        match self.settle(root)? {
            Root::Slot(id) => Ok(self.slot(id)?.value.clone()),
            Root::Heap(pointer) => Ok(self.machine.algebra.load(self.thread.heap, pointer)),
        }
    }

    pub fn store(&mut self, location: &Location, value: Value) -> Flow<()> {
        let whole = self.load_root(location.root)?;
        let whole = self.algebra().set(&whole, &location.steps, value)?;
        match self.settle(location.root)? {
            Root::Slot(id) => self.slot_mut(id)?.value = whole,
            Root::Heap(pointer) => {
                let algebra = &mut self.machine.algebra;
                self.thread.heap = algebra.write(self.thread.heap, pointer, &whole)?;
            }
        }
        Ok(())
    }

    /// Where a root's value is now.
    pub fn settle(&self, root: Root) -> Flow<Root> {
        let Root::Slot(id) = root else {
            return Ok(root);
        };
        let slot = self.slot(id)?;
        let address = slot.address.filter(|_| slot.is_exposed);
        Ok(address.map_or(root, Root::Heap))
    }

    pub fn slot(&self, id: SlotId) -> Flow<&Slot> {
        let slot = self.thread.slot(id);
        slot.map_or_else(|| unsupported("a reference to a local that is gone"), Ok)
    }

    pub fn slot_mut(&mut self, id: SlotId) -> Flow<&mut Slot> {
        let slot = self.thread.slot_mut(id);
        slot.map_or_else(|| unsupported("a reference to a local that is gone"), Ok)
    }

    /// A `&` to a place. Unsafe code may write to the heap behind it.
    pub(super) fn borrow(&mut self, target: Target) -> Flow<Value> {
        if let Target::Mutable(location) = &target
            && self.has_unsafe()
            && matches!(self.settle(location.root)?, Root::Heap(_))
        {
            return Ok(Self::reference(target));
        }
        self.share(target).map(Value::Shared)
    }

    /// The address of a place, and what it holds now.
    pub fn share(&mut self, target: Target) -> Flow<Rc<Shared>> {
        let location = match target {
            Target::Frozen(shared) => return Ok(shared),
            Target::Mutable(location) => location,
        };
        let address = match self.settle(location.root)? {
            Root::Heap(pointer) => self.algebra().address(pointer),
            Root::Slot(id) => Address {
                slot: Some(id).filter(|_| !self.is_of_constant(id)),
                base: self.algebra().origin(),
                start: self.algebra().word(0),
            },
        };
        let whole = self.load_root(location.root)?;
        let mut target = Target::Frozen(Rc::new(Shared {
            address,
            target: whole,
        }));
        for step in location.steps {
            target = self.extend(target, step)?;
        }
        self.share(target)
    }

    /// The locals that a constant borrows outlive its body.
    fn is_of_constant(&self, id: SlotId) -> bool {
        !self.thread.frames[id.frame].instance.body.is_function
    }

    /// A reference that allows all that the place does.
    pub(super) fn reference(target: Target) -> Value {
        match target {
            Target::Frozen(shared) => Value::Shared(shared),
            Target::Mutable(location) => Value::Unique(Rc::new(location)),
        }
    }

    pub(super) fn assign(&mut self, place: &Place, value: Value) -> Flow<()> {
        match self.locate(place, Access::Write)? {
            Target::Mutable(location) => self.store(&location, value),
            Target::Frozen(_) => unsupported("a write through a `&`"),
        }
    }
}
