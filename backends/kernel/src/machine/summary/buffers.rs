//! Gives the objects that replace each other behind one pointer a single place in the heap.
//!
//! An object is dead in the place that it is moved from, so any other pointer to it dangles, and a
//! use of that pointer fails the proof.

use super::GIVE_UP;
use super::shape::Buffer;
use crate::array::Array;
use crate::machine::{Machine, Step};
use crate::memory::Object;
use crate::word::{Base, Target, Word};
use veq_terms::Term;

impl Machine<'_> {
    /// Moves each buffer's object to its place, from `first` on.
    pub(super) fn gather_buffers(&mut self, buffers: &[Buffer], first: usize) -> Step {
        let mut objects = Vec::new();
        for (place, &buffer) in (first..).zip(buffers) {
            objects.push(self.take_buffer(buffer, place)?);
        }
        for (place, object) in (first..).zip(objects) {
            match self.memory.heap.get_mut(place) {
                Some(held) => *held = object,
                None => self.memory.heap.push(object),
            }
        }
        Ok(())
    }

    /// Takes the object that a pointer leads to the start of, and turns the pointer to a place.
    fn take_buffer(&mut self, buffer: Buffer, place: usize) -> Step<Object> {
        let pointer = self.current_word(buffer.pointer)?;
        let mut taken = Object::new(self.number(0), self.blank);
        let (mut contents, mut has_object) = (taken.contents(), Term::FALSE);
        taken.live = Term::FALSE;
        for &(when, base) in self.candidates(pointer.base).iter() {
            let object = match base.target() {
                Target::Nothing => continue,
                Target::Heap(at) if base.align() == buffer.align && self.uses_arrays => {
                    self.memory.heap.get_mut(at).ok_or(GIVE_UP)?
                }
                _ => return Err(GIVE_UP),
            };
            contents = Array::choice(when, object.contents(), contents);
            taken.live = self.terms.ite(when, object.live, taken.live);
            taken.size = self.terms.ite(when, object.size, taken.size);
            object.live = self.terms.ite(when, Term::FALSE, object.live);
            has_object = self.terms.or(has_object, when);
        }
        taken.set_array(contents);
        let own = Base::new(Target::Heap(place), buffer.align);
        let base = self.choose_base(has_object, own, Base::NONE);
        let zero = self.number(0);
        let is_inside = self.terms.ne(pointer.bits, zero);
        let is_inside = self.terms.and(has_object, is_inside);
        if is_inside != Term::FALSE && self.is_possible(is_inside)? {
            return Err(GIVE_UP);
        }
        let bits = self.terms.ite(has_object, zero, pointer.bits);
        self.set_word(
            buffer.pointer,
            Word {
                base,
                bits,
                ..pointer
            },
        )?;
        Ok(taken)
    }
}
