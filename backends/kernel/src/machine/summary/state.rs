//! Puts functions of the count in place of what a loop changes, and reads their next values.

use super::shape::{ArrayCell, Cell, Location, Shape, object_in};
use super::{GIVE_UP, Kind, Variable};
use crate::array::{Array, Layer, Source};
use crate::machine::flow::State;
use crate::machine::{Machine, Step};
use crate::memory::{Memory, Object};
use crate::word::{Base, Target, Word};
use veq_terms::Term;

/// How an iteration starts.
pub struct Start {
    pub state: State,
    /// The place in the heap from which the buffers lie.
    pub first_buffer: usize,
    /// For each array, whether it is wholly defined when the loop is entered.
    pub is_defined: Vec<bool>,
    /// Whether the shape covers the first iteration's state.
    pub is_general: bool,
    buffers: Vec<Location>,
    /// For each cell and then each array, its terms in the first iteration and in this one.
    terms: Vec<[Vec<Term>; 2]>,
}

impl Start {
    /// The place of the buffer that a pointer owns.
    pub fn buffer_of(&self, pointer: Location) -> Option<usize> {
        let position = self.buffers.iter().position(|&other| other == pointer)?;
        Some(self.first_buffer + position)
    }
}

impl Machine<'_> {
    /// Turns the state in which a loop is entered into that of its last iteration.
    pub(super) fn generalise(&mut self, shape: &Shape, keys: &[Term]) -> Step<Start> {
        let (first_buffer, mut terms) = (self.memory.heap.len(), Vec::new());
        self.gather_buffers(&shape.buffers, first_buffer)?;
        let (mut is_defined, mut initial_arrays) = (Vec::new(), Vec::new());
        for array in &shape.arrays {
            is_defined.push(
                array.is_defined && self.is_wholly_defined(array.object, array.unit, Term::TRUE)?,
            );
            initial_arrays.push(self.array_terms(array)?);
        }
        for cell in &shape.cells {
            let initial = self.cell_terms(cell)?;
            let current = self.generalise_cell(cell, &initial, keys)?;
            if shape
                .buffers
                .iter()
                .any(|buffer| buffer.pointer == cell.location)
            {
                self.point_to_start(cell.location)?;
            }
            terms.push([initial, current]);
        }
        for (array, initial) in shape.arrays.iter().zip(initial_arrays) {
            let source = Source {
                name: self.summaries.name("array"),
                keys: keys.to_vec(),
                unit: array.unit,
                is_defined: array.is_defined,
            };
            let object = self.object_mut(Base::new(array.object, 1)).ok_or(GIVE_UP)?;
            object.set_array(Array::new(Layer::Unknown(source)));
            terms.push([initial, self.array_terms(array)?]);
        }
        Ok(Start {
            state: self.snapshot()?,
            first_buffer,
            is_general: (shape.arrays.iter().zip(&is_defined)).all(|(a, &b)| a.is_defined == b),
            is_defined,
            buffers: shape.buffers.iter().map(|buffer| buffer.pointer).collect(),
            terms,
        })
    }

    /// The variables of an iteration that has come to its end.
    pub(super) fn variables(&mut self, shape: &Shape, start: &Start) -> Step<Vec<Variable>> {
        let mut parts = Vec::new();
        for cell in &shape.cells {
            let kind = match cell.is_steady {
                true => Kind::Cursor,
                false => Kind::Scalar(cell.step),
            };
            parts.push((self.cell_terms(cell)?, kind, cell.may_be_undefined));
        }
        for array in &shape.arrays {
            let [head, now] = [&start.state.memory, &self.memory]
                .map(|memory| object_in(memory, array.object).map(Object::contents));
            let now = now.ok_or(GIVE_UP)?;
            let stores = now
                .layers(head.as_ref())
                .into_iter()
                .filter_map(|layer| match *layer {
                    Layer::Store { offset, .. } | Layer::Copy { offset, .. } => Some(offset),
                    _ => None,
                });
            let mut stores = Vec::from_iter(stores.filter(|&at| self.terms.as_const(at).is_none()));
            stores.sort_unstable();
            stores.dedup();
            let (unit, stores) = (array.unit, stores.into());
            let size = object_in(&start.state.memory, array.object)
                .ok_or(GIVE_UP)?
                .size;
            parts.push((
                self.array_terms(array)?,
                Kind::Array { unit, size, stores },
                !array.is_defined,
            ));
        }
        let mut variables = Vec::new();
        for ((next, kind, has_flag), [initial, current]) in parts.into_iter().zip(&start.terms) {
            for (position, &next) in next.iter().enumerate() {
                let is_flag = position > 0 && !matches!(kind, Kind::Array { .. });
                variables.push(Variable {
                    kind: if is_flag {
                        Kind::Scalar(None)
                    } else {
                        kind.clone()
                    },
                    current: current[position],
                    initial: initial[position],
                    next,
                    undefined: (has_flag && position == 0).then(|| current[1]),
                });
            }
        }
        Ok(variables)
    }

    /// A cell's bits, whether any is undefined if one may be, and whether it has each base but the
    /// first.
    fn cell_terms(&mut self, cell: &Cell) -> Step<Vec<Term>> {
        let Some((_, others)) = cell.bases.split_first() else {
            return Ok(Vec::new());
        };
        let word = self.current_word(cell.location)?;
        let (mut terms, candidates) = (vec![word.bits], self.candidates(word.base));
        terms.extend(cell.may_be_undefined.then(|| self.any_undefined(word)));
        terms.extend(others.iter().map(|base| {
            let found = candidates.iter().find(|(_, other)| other == base);
            found.map_or(Term::FALSE, |&(when, _)| when)
        }));
        Ok(terms)
    }

    /// Gives the terms that the cell now has, in the order of `initial`.
    fn generalise_cell(&mut self, cell: &Cell, initial: &[Term], keys: &[Term]) -> Step<Vec<Term>> {
        let Some((&first, others)) = cell.bases.split_first() else {
            let bits = self.current_word(cell.location)?.bits;
            let junk = Word::undefined(self.terms.zero(self.terms.width(bits)));
            return self.set_word(cell.location, junk).map(|()| Vec::new());
        };
        let mut terms = Vec::from_iter(initial.iter().map(|&term| {
            let name = self.summaries.name("variable");
            self.terms.apply(&name, keys, self.terms.width(term))
        }));
        if let (Some(step), true, Some(&count)) = (cell.step, cell.is_steady, keys.last()) {
            let count = self.terms.resize(count, self.terms.width(step));
            let backwards = self.terms.neg(step);
            let descends = self.terms.as_const(backwards) < self.terms.as_const(step);
            let way = self
                .terms
                .mul(count, if descends { backwards } else { step });
            terms[0] = match descends {
                true => self.terms.sub(initial[0], way),
                false => self.terms.add(initial[0], way),
            };
        }
        let (flags, selectors) = terms[1..].split_at(usize::from(cell.may_be_undefined));
        let mut base = first;
        for (&selector, &other) in selectors.iter().zip(others) {
            base = self.choose_base(selector, other, base);
        }
        let word = Word {
            bits: terms[0],
            undefined: flags.first().copied().unwrap_or(Term::FALSE),
            base,
        };
        self.set_word(cell.location, word).map(|()| terms)
    }

    /// Makes it plain that a pointer is at the start of its object, if it has one.
    fn point_to_start(&mut self, location: Location) -> Step {
        let (mut word, zero) = (self.current_word(location)?, self.number(0));
        for &(when, _) in self
            .candidates(word.base)
            .iter()
            .filter(|(_, base)| *base != Base::NONE)
        {
            word.bits = self.terms.ite(when, zero, word.bits);
        }
        self.set_word(location, word)
    }

    /// An array's bits at the probe, and whether any is undefined if one may be.
    fn array_terms(&mut self, array: &ArrayCell) -> Step<Vec<Term>> {
        let (word, _) = self.probed(array.object, array.unit)?;
        let mut terms = vec![self.numeric(word).bits];
        terms.extend((!array.is_defined).then(|| self.any_undefined(word)));
        Ok(terms)
    }

    /// Whether no bit of an object is undefined, for the inputs on this path that meet a condition.
    pub(super) fn is_wholly_defined(
        &mut self,
        object: Target,
        unit: usize,
        given: Term,
    ) -> Step<bool> {
        let (word, exists) = self.probed(object, unit)?;
        let undefined = self.any_undefined(word);
        let found = self.terms.all([given, exists, undefined]);
        Ok(found == Term::FALSE || !self.is_possible(found)?)
    }

    /// The `unit` bytes at the probe, and whether the object has the first of them.
    fn probed(&mut self, target: Target, unit: usize) -> Step<(Word, Term)> {
        let object = object_in(&self.memory, target).ok_or(GIVE_UP)?.clone();
        let probe = self.probe();
        let offset = self.terms.aligned(probe, unit as u64);
        let is_inside = self.terms.ult(offset, object.size);
        let word = self.read_array(&object.contents(), offset, unit, unit as u64)?;
        Ok((word, self.terms.and(object.live, is_inside)))
    }

    pub(super) fn current_word(&mut self, location: Location) -> Step<Word> {
        let (registers, memory) = (
            std::mem::take(&mut self.registers),
            std::mem::take(&mut self.memory),
        );
        let word = self.word_in(&registers, &memory, location);
        (self.registers, self.memory) = (registers, memory);
        Ok(self.refine(word.ok_or(GIVE_UP)?))
    }

    pub(super) fn word_in(
        &mut self,
        registers: &[Word],
        memory: &Memory,
        location: Location,
    ) -> Option<Word> {
        Some(match location {
            Location::Register(register) => registers[register as usize],
            Location::Live(target) => Word::plain(object_in(memory, target)?.live),
            Location::Size(target) => Word::plain(object_in(memory, target)?.size),
            Location::Memory(target, offset, size) => {
                let object = object_in(memory, target).filter(|object| object.array.is_none())?;
                let mut bytes = Vec::new();
                object.read(offset, size, &mut bytes);
                self.compose(&bytes)
            }
        })
    }

    pub(super) fn set_word(&mut self, location: Location, word: Word) -> Step {
        let target = match location {
            Location::Register(register) => {
                self.registers[register as usize] = word;
                return Ok(());
            }
            Location::Live(target) | Location::Size(target) | Location::Memory(target, ..) => {
                target
            }
        };
        let object = self.object_mut(Base::new(target, 1)).ok_or(GIVE_UP)?;
        match location {
            Location::Memory(_, offset, size) => object.write_word(offset, word, size, 0),
            Location::Live(_) => object.live = word.bits,
            _ => object.size = word.bits,
        }
        Ok(())
    }
}
