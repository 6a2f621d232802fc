//! Reads and writes memory, and checks that it may be.

use super::places::{MAX_OFFSET, Place};
use super::{Machine, Step, Stop};
use crate::memory::{Byte, Object};
use crate::paths::given;
use crate::word::{Base, Target, Word};
use veq_ir::BinaryOp;
use veq_terms::Term;

/// The most entries of a constant table that a read may choose between.
const MAX_TABLE: u128 = 1 << 16;
const MISALIGNED: &str = "a misaligned pointer is dereferenced";

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
    /// Only a reference is made.
    Borrow {
        or_null: bool,
    },
}

impl Machine<'_> {
    #[inline]
    pub(super) fn load(&mut self, pointer: Word, width: u32, align: u64) -> Step<Word> {
        let count = width.div_ceil(8) as usize;
        let whole = self
            .locate(pointer, count as u64, align)
            .and_then(|(object, offset)| Byte::whole(object.slice(offset, count)?));
        let word = match whole {
            Some(word)
                if word.undefined == Term::FALSE
                    && self
                        .small(word.bits)
                        .is_some_and(|(_, found)| found == width) =>
            {
                return Ok(word);
            }
            Some(word) => word,
            None if self.leads_to_array(pointer) => self.load_from_arrays(pointer, count, align)?,
            None => self.load_anywhere(pointer, count, align)?,
        };
        let word = self.refine(word);
        Ok(if width.is_multiple_of(8) {
            word
        } else {
            self.extract(word, 0, width)
        })
    }

    #[inline]
    pub(super) fn store(&mut self, pointer: Word, mut word: Word, align: u64) -> Step {
        let width = self.terms.width(word.bits);
        if !width.is_multiple_of(8) {
            let padding = self.terms.zero(8 - width % 8);
            word = self.concat(Word::plain(padding), word);
        }
        let count = width.div_ceil(8) as usize;
        if let Some((&Object { size, .. }, offset)) = self.locate(pointer, count as u64, align)
            && offset < MAX_OFFSET as usize
        {
            let size = self.small(size).map_or(0, |(size, _)| size as usize);
            if let Some(object) = self.object_mut(pointer.base) {
                object.write_word(offset, word, count, size);
                return Ok(());
            }
        }
        if self.leads_to_array(pointer) {
            return self.store_to_arrays(pointer, word, align);
        }
        let (bytes, count): (Vec<Byte>, _) =
            (Byte::of(word, count).collect(), self.number(count as u64));
        self.write_bytes(pointer, count, align, &bytes)
    }

    /// The object and offset of an access that is plainly allowed.
    #[inline(always)]
    pub(super) fn locate(
        &mut self,
        pointer: Word,
        count: u64,
        align: u64,
    ) -> Option<(&Object, usize)> {
        let (offset, _) = self.small(pointer.bits)?;
        let end = offset.checked_add(count)?;
        if pointer.undefined != Term::FALSE
            || (offset | pointer.base.align()) & (align - 1) != 0
            || self.size_of(pointer.base)? < end
        {
            return None;
        }
        self.object(pointer.base)
            .filter(|object| object.live == Term::TRUE && object.array.is_none())
            .map(|object| (object, offset as usize))
    }

    /// `None` for a base that is no object, or whose call has returned.
    #[inline(always)]
    pub(crate) fn object(&mut self, base: Base) -> Option<&Object> {
        match base.target() {
            Target::Stack(index, serial) => self
                .memory
                .stack
                .get(index)
                .filter(|object| object.serial == serial),
            Target::Heap(index) => self.memory.heap.get(index),
            Target::Global(symbol) => self
                .memory
                .statics
                .get(&symbol)
                .or_else(|| Some(&self.image.global(symbol, &mut self.terms).object)),
            Target::Nothing | Target::Choice(_) => None,
        }
    }

    /// As [`Machine::object`], but never a constant.
    #[inline(always)]
    pub(crate) fn object_mut(&mut self, base: Base) -> Option<&mut Object> {
        match base.target() {
            Target::Stack(index, serial) => self
                .memory
                .stack
                .get_mut(index)
                .filter(|object| object.serial == serial),
            Target::Heap(index) => self.memory.heap.get_mut(index),
            Target::Global(symbol) => self.memory.statics.get_mut(&symbol),
            _ => None,
        }
    }

    /// The size of an object, if it is a constant.
    #[inline(always)]
    pub(super) fn size_of(&mut self, base: Base) -> Option<u64> {
        let size = self.object(base)?.size;
        self.small(size).map(|(size, _)| size)
    }

    /// The first `most` bytes at a pointer, of which only the first `count` mean anything.
    pub(super) fn read_bytes(
        &mut self,
        pointer: Word,
        count: Term,
        most: usize,
    ) -> Step<Vec<Byte>> {
        if self.leads_to_array(pointer) {
            return self.bytes_from_arrays(pointer, count, most);
        }
        let mut result: Option<Vec<Byte>> = None;
        for place in self
            .places(pointer, count, 1, Access::Read)?
            .into_iter()
            .rev()
        {
            let bytes = self.bytes_at(place, most)?;
            match &mut result {
                Some(others) => self
                    .blend(others, &bytes, usize::MAX, |_, _| place.when)
                    .map(drop)?,
                None => result = Some(bytes),
            }
        }
        Ok(result.unwrap_or_else(|| vec![Byte::single(self.blank); most]))
    }

    /// Writes the first `count` of some bytes.
    pub(super) fn write_bytes(
        &mut self,
        pointer: Word,
        count: Term,
        align: u64,
        bytes: &[Byte],
    ) -> Step {
        if self.leads_to_array(pointer) {
            let mut object = Object::new(count, self.blank);
            object.write(0, bytes, bytes.len());
            return self.paste_bytes(pointer, count, align, object);
        }
        let places = self.places(pointer, count, align, Access::Write)?;
        let is_fixed = self.terms.as_const(count).is_some();
        let unit = if is_fixed {
            usize::MAX
        } else {
            1 << (!self.terms.known_bits(count).zeros)
                .trailing_zeros()
                .min(16)
        };
        for &place in &places {
            let Some(size) = self.object(place.base).map(|object| object.size) else {
                continue;
            };
            let size = self.range(size).1.min(2 * MAX_OFFSET) as usize;
            let bytes = &bytes[..bytes.len().min(size.saturating_sub(place.offset))];
            let when = if places.len() == 1 {
                Term::TRUE
            } else {
                place.when
            };
            let mut blended;
            let bytes = if is_fixed && when == Term::TRUE {
                self.spend(bytes.len() / 16).map(|()| bytes)?
            } else {
                blended = self.bytes_at(place, bytes.len())?;
                self.blend(&mut blended, bytes, unit, |machine, at| {
                    let at = machine.number(at as u64);
                    let is_inside = machine.less(at, count);
                    machine.terms.and(when, is_inside)
                })?;
                &blended
            };
            self.object_mut(place.base)
                .into_iter()
                .for_each(|object| object.write(place.offset, bytes, size));
        }
        Ok(())
    }

    /// Ends the inputs for which an access is not allowed. Gives each object that is left, with
    /// its condition and the offset into it.
    pub(super) fn check_access(
        &mut self,
        pointer: Word,
        count: Term,
        align: u64,
        access: Access,
    ) -> Step<Vec<(Term, Word)>> {
        let zero = self.number(0);
        let is_empty = self.equal(count, zero);
        if is_empty == Term::TRUE {
            return Ok(Vec::new());
        }
        let (pointer, is_used) = (self.needed(pointer)?, self.terms.not(is_empty));
        let pointer = self.with_object(pointer);
        let mut allowed = Vec::new();
        for &(chosen, base) in self.candidates(pointer.base).iter() {
            let (when, offset) = (
                self.terms.and(chosen, is_used),
                given(&self.terms, chosen, pointer.bits),
            );
            if when != Term::FALSE
                && self.check_object(when, Word::pointer(base, offset), count, align, access)?
            {
                allowed.push((chosen, Word::pointer(base, offset)));
            }
        }
        Ok(allowed)
    }

    /// Says whether some input may make the access.
    fn check_object(
        &mut self,
        when: Term,
        pointer: Word,
        count: Term,
        align: u64,
        access: Access,
    ) -> Step<bool> {
        let (zero, offset) = (self.number(0), pointer.bits);
        let fail = |machine: &mut Self, condition, what| {
            let condition = machine.terms.and(when, condition);
            machine.undefined_if(condition, what)
        };
        let (live, size) = match (
            self.object(pointer.base)
                .map(|object| (object.live, object.size)),
            pointer.base.target(),
        ) {
            (Some(found), _) => found,
            (None, Target::Nothing) => {
                let (is_null, is_low) = (self.equal(offset, zero), self.is_in_first_page(offset));
                let when = if access == (Access::Borrow { or_null: true }) {
                    self.terms.ite(is_null, Term::FALSE, when)
                } else {
                    fail(self, is_null, "a null pointer is dereferenced")?;
                    when
                };
                let dangles = self.terms.and(when, is_low);
                self.undefined_if(dangles, "a dangling pointer is dereferenced")?;
                return self
                    .unsupported_if(when, "a pointer made from an integer")
                    .map(|()| false);
            }
            (None, _) => (Term::FALSE, zero),
        };
        let (is_dead, on_heap) = (
            self.terms.not(live),
            matches!(pointer.base.target(), Target::Heap(_)),
        );
        fail(
            self,
            is_dead,
            if on_heap {
                "memory is used after it was freed"
            } else {
                "a variable is used after its scope has ended"
            },
        )?;
        if live == Term::FALSE {
            return Ok(false);
        }
        if let (Target::Global(symbol), Access::Read | Access::Write) =
            (pointer.base.target(), access)
            && !self.follow_static(symbol)
        {
            match self.image.global(symbol, &mut self.terms).obstacle.clone() {
                Some(what) => return self.unsupported_if(when, &what).map(|()| false),
                None if access == Access::Write => {
                    return fail(self, Term::TRUE, "a constant is written to").map(|()| false);
                }
                None => {}
            }
        }
        let room = self.wrapping(BinaryOp::Sub, size, count)?;
        let outside = [self.less(size, count), self.less(room, offset)];
        let outside = self.terms.any(outside);
        fail(self, outside, "memory is accessed out of bounds")?;
        if align > 1 {
            let is_misaligned = self.is_misaligned(pointer, align)?;
            fail(self, is_misaligned, MISALIGNED)?;
        }
        Ok(outside != Term::TRUE)
    }

    /// See [`Op::Aligned`](crate::code::Op::Aligned). What is undefined is left to other checks.
    #[inline]
    pub(super) fn check_alignment(
        &mut self,
        pointer: Word,
        align: u64,
        count: Option<Word>,
    ) -> Step {
        if let Some((offset, _)) = self.small(pointer.bits)
            && offset % align == 0
            && (pointer.base == Base::NONE || pointer.base.align() >= align)
        {
            return Ok(());
        }
        let (pointer, mut excuses) = (self.refine(pointer), Vec::new());
        if let Some(count) = count {
            let bytes = self.count(count)?;
            excuses.push(self.terms.is_zero(bytes));
        }
        excuses.push(self.any_undefined(pointer));
        let is_excused = self.terms.any(excuses);
        for &(when, base) in self.candidates(pointer.base).iter() {
            let offset = given(&self.terms, when, pointer.bits);
            let is_misaligned = self.is_misaligned(Word::pointer(base, offset), align)?;
            let all = [when, is_misaligned, self.terms.not(is_excused)];
            let broken = self.terms.all(all);
            self.undefined_if(broken, MISALIGNED)?;
        }
        Ok(())
    }

    fn is_misaligned(&mut self, pointer: Word, align: u64) -> Step<Term> {
        let (mask, zero) = (Word::plain(self.number(align - 1)), self.number(0));
        let low = self.binary(BinaryOp::And, Default::default(), pointer, mask)?;
        Ok(self.terms.ne(low.bits, zero))
    }

    fn load_anywhere(&mut self, pointer: Word, count: usize, align: u64) -> Step<Word> {
        let size = self.number(count as u64);
        let objects = self.check_access(pointer, size, align, Access::Read)?;
        if let [(_, pointer)] = objects[..]
            && let Some(word) = self.look_up(pointer, count)
        {
            return Ok(word);
        }
        let mut result = None;
        for place in self.places_in(objects, size, align)?.into_iter().rev() {
            let bytes = self.bytes_at(place, count)?;
            let word = self.compose(&bytes);
            result = Some(result.map_or(word, |others| self.choose(place.when, word, others)));
        }
        result.ok_or(Stop::Ended)
    }

    /// Reads a constant table of numbers at an index.
    fn look_up(&mut self, pointer: Word, count: usize) -> Option<Word> {
        let (mut start, mut index, mut scale) = (0, pointer.bits, 1);
        if let Some(&(before, term, factor)) = self.pointers.sums.get(&pointer.bits)
            && let Some((before, _)) = self.small(before)
            && self.range(term).1 < MAX_TABLE
        {
            (start, index, scale) = (before, term, factor);
        }
        let (size, (least, greatest)) = (self.size_of(pointer.base)?, self.range(index));
        let last = greatest.min(
            size.checked_sub(start)?
                .checked_sub(count as u64)?
                .checked_div(scale)?
                .into(),
        );
        if !matches!(pointer.base.target(), Target::Global(_))
            || count > 16
            || last >= MAX_TABLE
            || last < least + 4
            || scale < count as u64
        {
            return None;
        }
        let entry = |at| {
            let bytes = self
                .bytes_at(
                    Place {
                        when: Term::TRUE,
                        base: pointer.base,
                        offset: (start + at * scale) as usize,
                    },
                    count,
                )
                .ok()?;
            let word = bytes
                .iter()
                .all(|byte| byte.word.is_plain())
                .then(|| self.compose(&bytes))?;
            self.terms.as_const(word.bits)
        };
        let table = (0..=last as u64).map(entry).collect::<Option<Vec<_>>>()?;
        // The index is in bounds, so its higher bits are 0.
        let index = self.terms.extract(index, 0, last.ilog2() + 1);
        Some(Word::plain(self.terms.lookup(
            &table,
            count as u32 * 8,
            index,
        )))
    }

    fn bytes_at(&mut self, place: Place, count: usize) -> Step<Vec<Byte>> {
        self.spend(4 + count / 16)?;
        let mut bytes = Vec::with_capacity(count);
        self.object(place.base)
            .ok_or(Stop::Ended)?
            .read(place.offset, count, &mut bytes);
        Ok(bytes)
    }
}
