//! Finds what a loop changes, by comparing the end of an iteration with its start.

use super::state::Start;
use super::{GIVE_UP, Variable};
use crate::array::{Array, Layer};
use crate::code::Register;
use crate::machine::{Machine, Step};
use crate::memory::{Byte, Memory, Object};
use crate::word::{Base, Target, Word};
use veq_solvers::Answer;
use veq_terms::{Evaluator, Term};

/// An object with more changed words than this becomes an array.
const MAX_WORDS: usize = 24;
const MAX_CELLS: usize = 128;
/// The conflicts that go into finding an iteration, to guess steps from.
const EFFORT: u64 = 600;

/// All that a loop is known to change. It only grows.
#[derive(Default)]
pub struct Shape {
    pub buffers: Vec<Buffer>,
    pub cells: Vec<Cell>,
    pub arrays: Vec<ArrayCell>,
}

/// A pointer whose object the loop replaces by a new one, as a `Vec` does when it grows.
#[derive(Clone, Copy)]
pub struct Buffer {
    pub pointer: Location,
    pub align: u64,
}

#[derive(Clone, PartialEq)]
pub struct Cell {
    pub location: Location,
    /// What one iteration adds to it.
    pub step: Option<Term>,
    /// Whether every iteration does.
    pub is_steady: bool,
    pub may_be_undefined: bool,
    /// What it may point to. With none, it is wholly undefined in every iteration.
    pub bases: Vec<Base>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct ArrayCell {
    pub object: Target,
    pub unit: usize,
    pub is_defined: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Location {
    Register(Register),
    /// An offset and a size.
    Memory(Target, usize, usize),
    Live(Target),
    Size(Target),
}

impl Machine<'_> {
    /// Gives the loop's variables if the shape covers this iteration, and else makes it larger.
    /// `running` holds of the inputs that have not stopped in it.
    pub(super) fn widen(
        &mut self,
        shape: &mut Shape,
        start: &Start,
        live: &[Register],
        running: Term,
    ) -> Step<Option<Vec<Variable>>> {
        let (cells, arrays) = (shape.cells.clone(), shape.arrays.clone());
        self.gather_buffers(&shape.buffers, start.first_buffer)?;
        let changed = self.changed_locations(shape, &start.state.memory, start, live)?;
        let sample = self.sample_iteration(running);
        let mut sample = sample.as_ref().map(|model| Evaluator::new(model.clone()));
        for location in changed {
            let before = self.word_in(&start.state.registers, &start.state.memory, location);
            let (before, after) = (before.ok_or(GIVE_UP)?, self.current_word(location)?);
            let moved = self.terms.sub(after.bits, before.bits);
            let width = self.terms.width(moved);
            let step = (sample.as_mut().filter(|_| (2..=128).contains(&width)))
                .map(|sample| sample.eval(&self.terms, moved))
                .map(|step| self.terms.constant(width, step));
            shape.cells.push(Cell {
                location,
                step,
                is_steady: step.is_some(),
                may_be_undefined: before.undefined != Term::FALSE,
                bases: self.bases(before),
            });
        }
        for (position, cell) in shape.cells.iter_mut().enumerate() {
            let is_junk = position < cells.len() && cell.bases.is_empty();
            if !is_junk && let Some(buffer) = self.widen_cell(cell, start, running)? {
                shape.buffers.push(buffer);
                (shape.cells, shape.arrays) = Default::default();
                return Ok(None);
            }
        }
        for array in shape.arrays.iter_mut().filter(|array| array.is_defined) {
            array.is_defined = self.is_wholly_defined(array.object, array.unit, running)?;
        }
        if shape.cells.len() > MAX_CELLS {
            return Err(GIVE_UP);
        }
        if shape.cells != cells || shape.arrays != arrays || !start.is_general {
            shape
                .arrays
                .iter_mut()
                .zip(&start.is_defined)
                .for_each(|(array, was)| {
                    array.is_defined &= was;
                });
            return Ok(None);
        }
        self.variables(shape, start).map(Some)
    }

    /// Gives a buffer if that is what the cell turns out to be.
    fn widen_cell(
        &mut self,
        cell: &mut Cell,
        start: &Start,
        running: Term,
    ) -> Step<Option<Buffer>> {
        let head = &start.state;
        let before = self.word_in(&head.registers, &head.memory, cell.location);
        let (before, after) = (before.ok_or(GIVE_UP)?, self.current_word(cell.location)?);
        cell.may_be_undefined |= after.undefined != Term::FALSE;
        for base in self.bases(after) {
            let is_old = match base.target() {
                Target::Heap(place) => {
                    place < start.first_buffer || start.buffer_of(cell.location) == Some(place)
                }
                Target::Stack(place, serial) => {
                    (head.memory.stack.get(place)).is_some_and(|object| object.serial == serial)
                }
                _ => true,
            };
            if is_old {
                cell.bases
                    .extend((!cell.bases.contains(&base)).then_some(base));
            } else if !cell.may_be_undefined && matches!(base.target(), Target::Heap(_)) {
                return Ok(Some(Buffer {
                    pointer: cell.location,
                    align: base.align(),
                }));
            } else {
                (cell.bases, cell.is_steady) = (Vec::new(), false);
                return Ok(None);
            }
        }
        cell.is_steady &= !cell.may_be_undefined;
        if let Some(step) = cell.step.filter(|_| cell.is_steady) {
            let expected = self.terms.add(before.bits, step);
            let strays = self.terms.ne(after.bits, expected);
            let strays = self.terms.and(running, strays);
            cell.is_steady = strays == Term::FALSE || !self.is_possible(strays)?;
        }
        Ok(None)
    }

    fn sample_iteration(&mut self, running: Term) -> Option<veq_terms::Model> {
        let conditions = [self.paths.condition(), running];
        match (self.oracle).explore(&self.terms, &conditions, EFFORT, &self.limits.budget) {
            Answer::Sat(model) => Some(model),
            _ => None,
        }
    }

    /// The words that differ from those at the head, and are not yet in the shape. An object that
    /// changes as an array is added to it.
    fn changed_locations(
        &mut self,
        shape: &mut Shape,
        head: &Memory,
        start: &Start,
        live: &[Register],
    ) -> Step<Vec<Location>> {
        let differs =
            |&&at: &&Register| start.state.registers[at as usize] != self.registers[at as usize];
        let mut found = Vec::from_iter(
            live.iter()
                .filter(differs)
                .map(|&at| Location::Register(at)),
        );
        if !head.statics.keys().eq(self.memory.statics.keys()) {
            return Err(GIVE_UP);
        }
        let stack = (0..)
            .zip(&head.stack)
            .map(|(at, object)| Target::Stack(at, object.serial));
        let heap = self.memory.heap.unshared(&head.heap).into_iter();
        let heap = heap.filter(|&at| at < head.heap.len()).map(Target::Heap);
        let statics = head.statics.keys().map(|&symbol| Target::Global(symbol));
        for target in stack.chain(heap).chain(statics) {
            let (old, new) = (object_in(head, target), object_in(&self.memory, target));
            let (old, new) = old.zip(new).ok_or(GIVE_UP)?;
            if old.is_same(new) {
                continue;
            }
            found.extend((old.live != new.live).then_some(Location::Live(target)));
            found.extend((old.size != new.size).then_some(Location::Size(target)));
            if new.live == Term::FALSE || shape.arrays.iter().any(|array| array.object == target) {
                continue;
            }
            let is_array = old.array.is_some() || new.array.is_some() || old.blank != new.blank;
            let words = (!is_array).then(|| changed_words(old, new, target, &shape.cells));
            let identity = |object: &Object| object.array.as_ref().map(Array::identity);
            let unit = match words {
                Some(words) if words.len() <= MAX_WORDS || !self.uses_arrays => {
                    found.extend(
                        words
                            .iter()
                            .map(|&(at, size)| Location::Memory(target, at, size)),
                    );
                    continue;
                }
                Some(words) => words.iter().map(|&(_, size)| size).min(),
                None if old.array.is_some() && identity(old) == identity(new) => continue,
                None => (start.first_buffer..)
                    .zip(&shape.buffers)
                    .find(|&(place, _)| target == Target::Heap(place))
                    .map(|(_, buffer)| buffer.align as usize)
                    .or_else(|| smallest_unit(&new.contents())),
            };
            let is_inside =
                |location| matches!(location, Location::Memory(other, ..) if other == target);
            if !self.uses_arrays || shape.buffers.iter().any(|buffer| is_inside(buffer.pointer)) {
                return Err(GIVE_UP);
            }
            shape.cells.retain(|cell| !is_inside(cell.location));
            shape.arrays.push(ArrayCell {
                object: target,
                unit: 1 << unit.unwrap_or(1).trailing_zeros().min(4),
                is_defined: true,
            });
        }
        found.retain(|&location| shape.cells.iter().all(|cell| cell.location != location));
        Ok(found)
    }

    /// What a word may point to. An undefined one points to nothing at all.
    fn bases(&self, word: Word) -> Vec<Base> {
        let candidates = self.candidates(word.base);
        let bases = candidates.iter().map(|&(_, base)| base);
        bases.filter(|_| word.undefined != Term::TRUE).collect()
    }
}

pub fn object_in(memory: &Memory, target: Target) -> Option<&Object> {
    match target {
        Target::Stack(place, _) => memory.stack.get(place),
        Target::Heap(place) => memory.heap.get(place),
        Target::Global(symbol) => memory.statics.get(&symbol),
        Target::Nothing | Target::Choice(_) => None,
    }
}

/// The offsets and sizes of words that cover the changed bytes outside some cells.
fn changed_words(
    old: &Object,
    new: &Object,
    target: Target,
    cells: &[Cell],
) -> Vec<(usize, usize)> {
    let mut covered = Vec::from_iter(cells.iter().filter_map(|cell| match cell.location {
        Location::Memory(object, offset, size) if object == target => Some((offset, size)),
        _ => None,
    }));
    let known = covered.len();
    for (start, count) in new.unshared(old) {
        let (mut before, mut after) = (Vec::new(), Vec::new());
        old.read(start, count, &mut before);
        new.read(start, count, &mut after);
        for at in (0..count).filter(|&at| before[at] != after[at]) {
            let is_free = |first: usize, size: usize| {
                (covered.iter())
                    .all(|&(offset, own)| offset + own <= first || first + size <= offset)
            };
            let Byte { index, size, .. } = after[at];
            let size = usize::from(size);
            let is_whole = index == 0 && at + size <= count && is_free(start + at, size);
            let size = if is_whole { size } else { 1 };
            covered.extend(is_free(start + at, size).then_some((start + at, size)));
        }
    }
    covered.split_off(known)
}

/// The size of the smallest element that an array has been given.
fn smallest_unit(array: &Array) -> Option<usize> {
    let sizes = array
        .layers(None)
        .into_iter()
        .filter_map(|layer| match layer {
            Layer::Unknown(source) => Some(source.unit),
            Layer::Store { align, .. } => Some(*align as usize),
            _ => None,
        });
    sizes.min()
}
