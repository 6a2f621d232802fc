//! The states of a receiver type on both sides, as functions of a few shared values.

use crate::array::{Array, Layer};
use crate::machine::{Machine, Step, run_length};
use crate::memory::Object;
use crate::statement::{Opaque, PART_BITS, TOKEN_BITS, VERSION_BITS};
use crate::word::{Base, Word};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use veq_core::Side;
use veq_terms::{Portable, Term, Terms};

/// A state's *values* are a token for each part, and then its fields. Every choice of them that is
/// valid gives a state that the constructor builds, and on which the getters agree.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    pub opaque: Opaque,
    /// The values of other receiver types inside it, each with its offset on each side.
    pub parts: Vec<(Opaque, [u64; 2])>,
    /// The width of each field.
    pub fields: Vec<u32>,
    /// Whether the constructors are known to panic on no arguments.
    pub is_total: bool,
    /// By side, the offset of each cell that is in no part.
    offsets: [Vec<usize>; 2],
    /// Functions of the values: whether they are valid, and each cell's bits and undefinedness.
    formulas: Portable,
}

/// A word at an offset.
pub type Cell = (usize, Word);

impl Layout {
    /// `None` unless the cells and `valid` depend on the values alone.
    pub fn new(
        terms: &Terms,
        opaque: Opaque,
        parts: Vec<(Opaque, [u64; 2])>,
        values: &[Term],
        valid: Term,
        cells: &[Vec<Cell>; 2],
    ) -> Option<Layout> {
        let words = cells
            .iter()
            .flatten()
            .flat_map(|(_, word)| [word.bits, word.undefined]);
        let roots: Vec<Term> = [valid].into_iter().chain(words).collect();
        (parts.len() <= 1 << PART_BITS).then_some(Layout {
            opaque,
            is_total: false,
            fields: values[parts.len()..]
                .iter()
                .map(|&field| terms.width(field))
                .collect(),
            parts,
            offsets: cells
                .each_ref()
                .map(|cells| cells.iter().map(|cell| cell.0).collect()),
            formulas: terms.export(values, &roots)?,
        })
    }

    /// The same type, with the whole state as one part.
    pub fn closed(&self) -> Layout {
        let mut terms = Terms::new();
        let (parts, token) = (
            vec![(self.opaque.clone(), [0; 2])],
            terms.var("token", TOKEN_BITS),
        );
        Layout::new(
            &terms,
            self.opaque.clone(),
            parts,
            &[token],
            Term::TRUE,
            &Default::default(),
        )
        .expect("there are no cells")
    }

    pub fn is_closed(&self) -> bool {
        matches!(&self.parts[..], [(only, _)] if *only == self.opaque)
    }

    /// Values that stand for every state.
    pub fn any_values(&self, terms: &mut Terms) -> Vec<Term> {
        let widths = self
            .parts
            .iter()
            .map(|_| TOKEN_BITS)
            .chain(self.fields.iter().copied());
        widths.map(|width| terms.var("state", width)).collect()
    }

    /// As [`Layout::any_values`], but each part has a token of its own.
    pub fn first_values(&self, terms: &mut Terms) -> Vec<Term> {
        let mut values = self.any_values(terms);
        for (part, token) in (0..).zip(&mut values[..self.parts.len()]) {
            *token = terms.constant(TOKEN_BITS, part << VERSION_BITS);
        }
        values
    }

    /// Whether some values are valid, and each side's cells.
    pub fn cells(&self, terms: &mut Terms, values: &[Term]) -> (Term, [Vec<Cell>; 2]) {
        let roots = terms.import(&self.formulas, values);
        let mut words = roots[1..]
            .chunks(2)
            .map(|word| Word::number(word[0], word[1]));
        (
            roots[0],
            self.offsets
                .each_ref()
                .map(|offsets| offsets.iter().copied().zip(&mut words).collect()),
        )
    }

    /// Puts a state on a side's heap.
    pub fn build(&self, machine: &mut Machine, side: Side, values: &[Term]) -> Word {
        let (size, start) = (
            machine.number(self.opaque.sizes[side as usize]),
            machine.number(0),
        );
        let pointer = machine.new_object(size, self.opaque.aligns[side as usize], false);
        machine.lemmas.strides = self
            .parts
            .iter()
            .map(|(part, _)| part.sizes[side as usize])
            .collect();
        let blank = machine
            .object(pointer.base)
            .expect("it was just made")
            .clone();
        let cells = &self.cells(&mut machine.terms, values).1[side as usize];
        let bytes = |machine: &Machine, word: Word| machine.terms.width(word.bits) as usize / 8;
        let plain = |machine: &Machine, cells: &[Cell], first: usize| {
            let mut object = blank.clone();
            for &(offset, word) in cells {
                object.write_word(offset - first, word, bytes(machine, word), 0);
            }
            object
        };
        let mut object = plain(machine, cells, 0);
        if !self.parts.is_empty() {
            // Each run of cells is a piece of its own, so that a read chooses between no others.
            let runs = cells
                .chunk_by(|a, b| a.0 + bytes(machine, a.1) == b.0)
                .map(|run| {
                    let count: usize = run.iter().map(|cell| bytes(machine, cell.1)).sum();
                    (
                        run[0].0 as u64,
                        count as u64,
                        plain(machine, run, run[0].0).contents(),
                    )
                });
            let parts = self
                .parts
                .iter()
                .zip(values)
                .map(|((part, offsets), &token)| {
                    (
                        offsets[side as usize],
                        part.sizes[side as usize],
                        part.bytes(side, token),
                    )
                });
            let mut array = blank.contents();
            for (offset, count, from) in Vec::from_iter(parts.chain(runs)) {
                let (offset, count) = (machine.number(offset), machine.number(count));
                array = match count == size {
                    true => from,
                    false => Array::new(Layer::Copy {
                        below: array,
                        offset,
                        count,
                        from,
                        start,
                    }),
                };
            }
            object.set_array(array);
        }
        machine
            .object_mut(pointer.base)
            .into_iter()
            .for_each(|place| *place = object.clone());
        pointer
    }

    /// The values of the state that the sides have left, and the inputs for which it is not that
    /// state on both. The values are a guess, which that condition checks.
    pub fn read_back(
        &self,
        machine: &mut Machine,
        before: &[Term],
        objects: &[Object; 2],
    ) -> Step<(Vec<Term>, Term)> {
        let arrays = objects.each_ref().map(Object::contents);
        let (mut values, mut kept) = (Vec::new(), Vec::new());
        for (part, offsets) in &self.parts {
            let [old, new] = Side::BOTH.map(|side| {
                let offset = machine.number(offsets[side as usize]);
                machine.token_at(&arrays[side as usize], offset, part, side)
            });
            kept.extend([old.1, new.1, machine.terms.eq(old.0, new.0)]);
            values.push(old.0);
        }
        let (mut pairs, earlier) = (Vec::new(), self.cells(&mut machine.terms, before).1);
        for (array, cells) in arrays.iter().zip(earlier) {
            for (offset, word) in cells {
                let (offset, size) = (
                    machine.number(offset as u64),
                    machine.terms.width(word.bits) / 8,
                );
                pairs.push((word, machine.read_array(array, offset, size as usize, 1)?));
            }
        }
        values.extend(follow_fields(
            &mut machine.terms,
            &before[self.parts.len()..],
            &pairs,
        ));
        let (valid, expected) = self.cells(&mut machine.terms, &values);
        kept.push(valid);
        for (&(_, expected), &(_, found)) in expected.iter().flatten().zip(&pairs) {
            kept.push(machine.refines(found, expected));
        }
        let kept = machine.terms.all(kept);
        Ok((values, machine.terms.not(kept)))
    }
}

/// An object's words, in order, less those that are wholly undefined. `None` if it has a pointer.
pub fn cells_of(machine: &mut Machine, object: &Object, size: usize) -> Option<Vec<Cell>> {
    let (mut bytes, mut cells, mut offset) = (Vec::new(), Vec::new(), 0);
    object.read(0, size, &mut bytes);
    while offset < size {
        let count = run_length(&bytes[offset..]);
        let word = machine.compose(&bytes[offset..offset + count]);
        (bytes[offset].word.base == Base::NONE && object.array.is_none()).then_some(())?;
        cells.extend((word.undefined != Term::TRUE).then_some((offset, word)));
        offset += count;
    }
    Some(cells)
}

/// What is now in the place where each field was. `pairs` has each cell's word, then and now.
pub fn follow_fields(terms: &mut Terms, fields: &[Term], pairs: &[(Word, Word)]) -> Vec<Term> {
    let whole: FxHashMap<Term, Term> = pairs
        .iter()
        .rev()
        .map(|(then, now)| (then.bits, now.bits))
        .collect();
    let mut bits = FxHashMap::default();
    if !fields.iter().all(|field| whole.contains_key(field)) {
        for (then, now) in pairs.iter().rev() {
            for position in 0..terms.width(then.bits) {
                let [then, now] = [then, now].map(|word| terms.extract(word.bits, position, 1));
                bits.extend([(then, now), (terms.not(then), terms.not(now))]);
            }
        }
    }
    let follow = |&field: &Term| {
        whole.get(&field).copied().unwrap_or_else(|| {
            let each = (0..terms.width(field)).map(|position| terms.extract(field, position, 1));
            let each = Vec::from_iter(each.map(|bit| *bits.get(&bit).unwrap_or(&bit)));
            each.into_iter()
                .reduce(|low, high| terms.concat(high, low))
                .unwrap_or(field)
        })
    };
    fields.iter().map(follow).collect()
}
