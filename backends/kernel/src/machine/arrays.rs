//! Reads and writes the objects whose contents are an [`Array`].

use super::access::Access;
use super::{Halt, Machine, Step, Stop};
use crate::array::{Array, Layer, Source};
use crate::memory::{Byte, Object};
use crate::word::{Base, Word};
use rustc_hash::FxHashMap;
use veq_terms::Term;

/// Reads recurse through the layers.
const MAX_DEPTH: u32 = 600;
/// The most cells of [`Layer::Bytes`] that one read may choose between.
const MAX_CELLS: u128 = 1 << 12;
/// A copy of up to this many bytes is read at once, so that a small variable stays plain bytes.
const SMALL_COPY: u64 = 16;

/// What each layer gave for an offset and a size, during one read.
type Seen = FxHashMap<(*const Layer, Term, usize), Word>;

/// The bytes that a read wants. The offset is a multiple of `align`.
#[derive(Clone, Copy)]
struct Span {
    offset: Term,
    size: usize,
    align: u64,
}

impl Machine<'_> {
    /// The `size` bytes, at most 32, at an offset that is a multiple of `align`. The word holds on
    /// the current path.
    pub(crate) fn read_array(
        &mut self,
        array: &Array,
        offset: Term,
        size: usize,
        align: u64,
    ) -> Step<Word> {
        let span = Span {
            offset,
            size,
            align,
        };
        self.read_span(array, span, &mut Seen::default())
    }

    /// Whether a pointer may lead to an object with an array.
    #[inline]
    pub(super) fn leads_to_array(&mut self, pointer: Word) -> bool {
        self.uses_arrays
            && self.candidates(pointer.base).iter().any(|&(_, base)| {
                self.object(base)
                    .is_some_and(|object| object.array.is_some())
            })
    }

    pub(super) fn load_from_arrays(
        &mut self,
        pointer: Word,
        size: usize,
        align: u64,
    ) -> Step<Word> {
        let (count, mut result) = (self.number(size as u64), None);
        for (when, place) in self.check_access(pointer, count, align, Access::Read)? {
            let array = self.contents(place.base)?;
            let word = self.read_array(&array, place.bits, size, align.min(place.base.align()))?;
            result = Some(result.map_or(word, |others| self.choose(when, word, others)));
        }
        result.ok_or(Stop::Ended)
    }

    pub(super) fn store_to_arrays(&mut self, pointer: Word, word: Word, align: u64) -> Step {
        let count = self.number(u64::from(self.terms.width(word.bits) / 8));
        self.write_arrays(pointer, count, align, |_, below, place| {
            Array::new(Layer::Store {
                below,
                offset: place.bits,
                align: align.min(place.base.align()),
                word,
            })
        })
    }

    /// As [`Machine::read_bytes`].
    pub(super) fn bytes_from_arrays(
        &mut self,
        pointer: Word,
        count: Term,
        most: usize,
    ) -> Step<Vec<Byte>> {
        let (mut bytes, from) = (Vec::new(), self.view(pointer, count)?);
        let unit = self.alignment(count).min(self.alignment(pointer.bits));
        let unit = unit.min(pointer.base.align()).min(8) as usize;
        for at in (0..most).step_by(unit) {
            let offset = self.number(at as u64);
            bytes.extend(Byte::of(self.read_array(&from, offset, unit, 1)?, unit));
        }
        bytes.truncate(most);
        Ok(bytes)
    }

    /// Writes the first `count` bytes of an object that is not in memory.
    pub(super) fn paste_bytes(&mut self, to: Word, count: Term, align: u64, bytes: Object) -> Step {
        self.paste(to, count, align, &bytes.contents())
    }

    /// Says whether the copy is one for arrays, and so has been made.
    pub(super) fn copy_arrays(&mut self, to: Word, from: Word, count: Term) -> Step<bool> {
        let is_small = self
            .small(count)
            .is_some_and(|(count, _)| count <= SMALL_COPY);
        if !self.leads_to_array(to) && (is_small || !self.leads_to_array(from)) {
            return Ok(false);
        }
        let from = self.view(from, count)?;
        self.paste(to, count, 1, &from).map(|()| true)
    }

    /// The `count` bytes at a pointer, as an array that starts with them.
    pub(super) fn view(&mut self, pointer: Word, count: Term) -> Step<Array> {
        let (zero, mut result) = (self.number(0), None);
        let blank = Object::new(zero, self.blank).contents();
        for (when, place) in self.check_access(pointer, count, 1, Access::Read)? {
            let mut array = self.contents(place.base)?;
            if place.bits != zero {
                array = Array::new(Layer::Copy {
                    below: blank.clone(),
                    offset: zero,
                    count,
                    from: array,
                    start: place.bits,
                });
            }
            result = Some(match result {
                Some(others) => Array::choice(when, array, others),
                None => array,
            });
        }
        Ok(result.unwrap_or(blank))
    }

    /// Writes the first `count` bytes of an array.
    pub(super) fn paste(&mut self, to: Word, count: Term, align: u64, from: &Array) -> Step {
        let start = self.number(0);
        self.write_arrays(to, count, align, |machine, below, place| {
            let size = machine.object(place.base).map(|object| object.size);
            if (place.bits, Some(count)) == (start, size) {
                return from.clone();
            }
            Array::new(Layer::Copy {
                below,
                offset: place.bits,
                count,
                from: from.clone(),
                start,
            })
        })
    }

    fn write_arrays(
        &mut self,
        pointer: Word,
        count: Term,
        align: u64,
        written: impl Fn(&mut Self, Array, Word) -> Array,
    ) -> Step {
        for (when, place) in self.check_access(pointer, count, align, Access::Write)? {
            let old = self.contents(place.base)?;
            let new = Array::choice(when, written(self, old.clone(), place), old);
            if new.depth() > MAX_DEPTH {
                return Err(Stop::Halted(Halt::Size));
            }
            (self.object_mut(place.base).into_iter())
                .for_each(|object| object.set_array(new.clone()));
        }
        Ok(())
    }

    fn contents(&mut self, base: Base) -> Step<Array> {
        self.object(base).map(Object::contents).ok_or(Stop::Ended)
    }

    /// The greatest power of two, up to 64, that a term is known to be a multiple of.
    pub(super) fn alignment(&self, term: Term) -> u64 {
        1 << (!self.terms.known_bits(term).zeros).trailing_zeros().min(6)
    }

    fn read_span(&mut self, array: &Array, mut span: Span, seen: &mut Seen) -> Step<Word> {
        let key = (array.identity(), span.offset, span.size);
        if let Some(&word) = seen.get(&key) {
            return Ok(word);
        }
        self.spend(8)?;
        span.align = span.align.max(self.alignment(span.offset));
        let word = match *array.layer() {
            Layer::Unknown(ref source) => self.read_source(source, span),
            Layer::Bytes(ref object) => Some(self.read_cells(object, span)?),
            Layer::Store {
                ref below,
                offset,
                align,
                word,
            } => {
                let count = self.number(u64::from(self.terms.width(word.bits) / 8));
                let align = align.max(self.alignment(offset));
                match self.inside(span, offset, count, align) {
                    Some((is_inside, distance)) => Some(self.either(
                        is_inside,
                        seen,
                        |machine, _| Ok(machine.piece(word, distance, span.size)),
                        |machine, seen| machine.read_span(below, span, seen),
                    )?),
                    None => None,
                }
            }
            Layer::Copy {
                ref below,
                offset,
                count,
                ref from,
                start,
            } => match self.inside(span, offset, count, self.alignment(offset)) {
                Some((is_inside, distance)) => {
                    let moved = Span {
                        offset: self.terms.add(start, distance),
                        align: (span.align.min(self.alignment(offset))).min(self.alignment(start)),
                        ..span
                    };
                    Some(self.either(
                        is_inside,
                        seen,
                        |machine, seen| machine.read_span(from, moved, seen),
                        |machine, seen| machine.read_span(below, span, seen),
                    )?)
                }
                None => None,
            },
            Layer::Choice {
                condition,
                ref then,
                ref otherwise,
            } => {
                let condition = self.paths.simplify(&mut self.terms, condition);
                Some(self.either(
                    condition,
                    seen,
                    |machine, seen| machine.read_span(then, span, seen),
                    |machine, seen| machine.read_span(otherwise, span, seen),
                )?)
            }
        };
        let word = match word {
            Some(word) => word,
            None => self.read_halves(array, span, seen)?,
        };
        seen.insert(key, word);
        Ok(word)
    }

    fn either(
        &mut self,
        condition: Term,
        seen: &mut Seen,
        then: impl FnOnce(&mut Self, &mut Seen) -> Step<Word>,
        otherwise: impl FnOnce(&mut Self, &mut Seen) -> Step<Word>,
    ) -> Step<Word> {
        match condition {
            Term::TRUE => then(self, seen),
            Term::FALSE => otherwise(self, seen),
            _ => {
                let (then, otherwise) = (then(self, seen)?, otherwise(self, seen)?);
                Ok(self.choose(condition, then, otherwise))
            }
        }
    }

    /// Whether a span lies in `count` bytes at a multiple of `align`, and how far into them.
    /// `None` if it may lie partly in them.
    fn inside(
        &mut self,
        span: Span,
        offset: Term,
        count: Term,
        align: u64,
    ) -> Option<(Term, Term)> {
        let (distance, size) = (self.terms.sub(span.offset, offset), span.size as u64);
        if let (Some((gap, _)), Some((count, _))) = (self.small(distance), self.small(count)) {
            let (first, count) = (i128::from(gap as i64), i128::from(count));
            let end = first + i128::from(size);
            let is_inside = first >= 0 && end <= count;
            return (is_inside || end <= 0 || first >= count).then(|| (is_inside.into(), distance));
        }
        if !size.is_power_of_two() || size > span.align.min(align).min(self.alignment(count)) {
            return None;
        }
        Some(match self.small(count) {
            Some((count, _)) if count == size => (self.equal(span.offset, offset), self.number(0)),
            _ => (self.less(distance, count), distance),
        })
    }

    /// The `size` bytes of a word that start `distance` bytes into it.
    fn piece(&mut self, word: Word, distance: Term, size: usize) -> Word {
        let (width, bits) = (self.terms.width(word.bits), size as u32 * 8);
        match self.small(distance) {
            _ if width == bits => word,
            Some((at, _)) => self.extract(word, at as u32 * 8, bits),
            None => {
                let first = self.extract(word, 0, bits);
                (1..width / bits).fold(first, |others, index| {
                    let at = self.number(u64::from(index) * size as u64);
                    let (is_here, piece) = (
                        self.terms.eq(distance, at),
                        self.extract(word, index * bits, bits),
                    );
                    self.choose(is_here, piece, others)
                })
            }
        }
    }

    fn read_halves(&mut self, array: &Array, span: Span, seen: &mut Seen) -> Step<Word> {
        let size = span.size.next_power_of_two() / 2;
        let step = self.number(size as u64);
        let high = Span {
            offset: self.terms.add(span.offset, step),
            size: span.size - size,
            align: span.align.min(size as u64),
        };
        let low = self.read_span(array, Span { size, ..span }, seen)?;
        let high = self.read_span(array, high, seen)?;
        Ok(self.concat(high, low))
    }

    /// `None` if the span may cover more than one of the source's results.
    fn read_source(&mut self, source: &Source, span: Span) -> Option<Word> {
        if !span.size.is_power_of_two() || span.size > source.unit.min(span.align as usize) {
            return None;
        }
        let (mask, mut first) = (self.number(source.unit as u64 - 1), span.offset);
        let mut distance = self.number(0);
        if span.align < source.unit as u64 {
            let high = self.terms.not(mask);
            (first, distance) = (self.terms.and(first, high), self.terms.and(first, mask));
        }
        let arguments = [&source.keys[..], &[first]].concat();
        let mut word = Word::plain(self.terms.apply(
            &source.name,
            &arguments,
            source.unit as u32 * 8,
        ));
        if !source.is_defined {
            word.undefined =
                self.terms
                    .apply(&format!("{} is undefined", source.name), &arguments, 1);
        }
        Some(self.piece(word, distance, span.size))
    }

    fn read_cells(&mut self, object: &Object, span: Span) -> Step<Word> {
        let cell = |machine: &mut Self, offset: u128| {
            let mut bytes = Vec::new();
            object.read(offset as usize, span.size, &mut bytes);
            machine.compose(&bytes)
        };
        let ((least, greatest), end) = (self.range(span.offset), object.extent() as u128);
        if least == greatest || least >= end {
            return Ok(cell(self, least.min(end)));
        }
        let (mut word, last) = (cell(self, end), greatest.min(end - 1));
        if (last - least) / u128::from(span.align) >= MAX_CELLS {
            return Err(
                self.unsupported("an index that depends on the input, into an object this large")
            );
        }
        for offset in
            (least.next_multiple_of(span.align.into())..=last).step_by(span.align as usize)
        {
            let (at, here) = (self.number(offset as u64), cell(self, offset));
            let is_here = self.equal(span.offset, at);
            word = self.choose(is_here, here, word);
            self.spend(8)?;
        }
        Ok(word)
    }
}
