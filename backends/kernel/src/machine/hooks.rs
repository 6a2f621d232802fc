//! The harness's hooks, which connect a side to the shared input and to its outputs.

use super::{Machine, Mode, Step, Stop};
use crate::array::{Array, Layer};
use crate::input::Node;
use crate::memory::Byte;
use crate::word::Word;
use veq_runtime::Stage;
use veq_terms::Term;

/// The handle of an output node is its number plus this. That of an input node is its number.
const FIRST_OUTPUT: usize = 1 << 22;

impl Machine<'_> {
    /// The handle of an input node.
    pub(crate) fn input_handle(&mut self, node: usize) -> Word {
        Word::plain(self.number(node as u64))
    }

    /// The handle of an output node.
    pub(crate) fn output_handle(&mut self, node: usize) -> Word {
        self.input_handle(node + FIRST_OUTPUT)
    }

    pub(super) fn part(&mut self, at: Word, index: Word) -> Step<Word> {
        let (at, index) = (self.fixed(at)?, self.fixed(index)?);
        let part = match (at.checked_sub(FIRST_OUTPUT), self.input.nodes.get(at)) {
            (Some(output), _) => self
                .outputs
                .part(output, index)
                .map(|part| part + FIRST_OUTPUT),
            (None, Some(Node::Parts { parts, .. })) => parts.get(index).copied(),
            (None, _) => None,
        };
        let part = part.ok_or_else(|| self.unsupported("a part that its value does not have"))?;
        Ok(self.input_handle(part))
    }

    pub(super) fn read_size(&mut self, at: Word) -> Step<Word> {
        let at = self.fixed(at)?;
        match self.input.nodes.get(at) {
            Some(
                &(Node::Parts { size, .. } | Node::Numbers { size, .. } | Node::Open { size, .. }),
            ) => Ok(Word::plain(size)),
            Some(Node::Absent) if !self.input.is_open => Err(Stop::Ended),
            _ => Err(self.unsupported("an input this deep")),
        }
    }

    pub(super) fn read_input(&mut self, at: Word, to: Word, count: Word) -> Step {
        let (at, count) = (self.fixed(at)?, self.count(count)?);
        let bytes: Vec<Byte> = match self.input.nodes.get(at) {
            Some(Node::Numbers { numbers, .. }) => numbers
                .iter()
                .flat_map(|&number| {
                    Byte::of(Word::plain(number), self.terms.width(number) as usize / 8)
                })
                .collect(),
            Some(Node::Open { .. }) if self.mode == Mode::Approximate => return Ok(()),
            Some(&Node::Open {
                list: Some(list), ..
            }) if self.uses_arrays => {
                let source = self.input.lists[list].source.clone();
                return self.paste(to, count, 1, &Array::new(Layer::Unknown(source)));
            }
            Some(Node::Absent) if !self.input.is_open => return Err(Stop::Ended),
            _ => return Err(self.unsupported("an input this deep")),
        };
        if self.terms.as_const(count) != Some(bytes.len() as u128) {
            return Err(self.unsupported("a value that does not follow its shape"));
        }
        self.write_bytes(to, count, 1, &bytes)
    }

    pub(super) fn write_size(&mut self, at: Word, size: Word) -> Step {
        let (node, size) = (self.output_node(at)?, self.count(size)?);
        let when = self.paths.decisions(self.paths.current());
        self.outputs.write_size(&mut self.terms, node, when, size);
        Ok(())
    }

    pub(super) fn write_output(&mut self, at: Word, from: Word, count: Word) -> Step {
        let (node, count) = (self.output_node(at)?, self.count(count)?);
        if self.small(count).is_none() && self.leads_to_array(from) {
            return self.write_array(node, from, count);
        }
        let numbers: Vec<Term> = self.read_numbers(from, count, self.outputs.unit(node))?;
        let when = self.paths.decisions(self.paths.current());
        self.outputs
            .write_numbers(&mut self.terms, node, when, numbers);
        Ok(())
    }

    /// Writes any number of elements, by writing the one at an index that may be any.
    fn write_array(&mut self, node: usize, from: Word, count: Term) -> Step {
        let (array, unit) = (self.view(from, count)?, self.outputs.unit(node));
        let (index, scale) = (
            self.outputs.probe(&mut self.terms, node),
            self.number(unit as u64),
        );
        let offset = self.terms.mul(index, scale);
        let word = self.read_array(&array, offset, unit, unit as u64)?;
        let both = [self.less(offset, count), self.any_undefined(word)];
        let broken = self.terms.all(both);
        self.undefined_if(broken, "an uninitialised value is used")?;
        let (when, number) = (
            self.paths.decisions(self.paths.current()),
            self.numeric(word).bits,
        );
        self.outputs.write_probed(node, when, number);
        Ok(())
    }

    /// The stage belongs to the whole run, so every input that is still running must set it.
    pub(super) fn set_stage(&mut self, stage: Word) -> Step {
        let stage = [Stage::Building, Stage::Calling, Stage::Observing].get(self.fixed(stage)?);
        match stage {
            Some(&stage) if self.frames.iter().all(|frame| frame.parked.is_empty()) => {
                if (self.stage, stage) == (Stage::Building, Stage::Calling) {
                    self.pointers.arguments.end = self.memory.heap.len();
                }
                self.stage = stage
            }
            _ => return Err(self.unsupported("a stage that only some inputs reach")),
        }
        Ok(())
    }

    fn output_node(&mut self, at: Word) -> Step<usize> {
        let node = self
            .fixed(at)?
            .checked_sub(FIRST_OUTPUT)
            .filter(|&node| self.outputs.contains(node));
        node.ok_or_else(|| self.unsupported("a write to no output"))
    }

    /// An argument that has one value on the current path.
    fn fixed(&mut self, word: Word) -> Step<usize> {
        let term = self.count(word)?;
        let value = self
            .small(term)
            .ok_or_else(|| self.unsupported("a place in a value that depends on the input"))?;
        Ok(value.0 as usize)
    }
}
