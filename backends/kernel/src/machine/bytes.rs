//! Cuts words into bytes and joins them again, with their undefined bits.

use super::{Machine, Step};
use crate::memory::Byte;
use crate::word::{Base, Word};
use veq_terms::Term;

impl Machine<'_> {
    /// The little-endian word that some bytes make. There must be 1 to 32 of them.
    pub(crate) fn compose(&mut self, mut bytes: &[Byte]) -> Word {
        let mut result = None;
        while let Some(first) = bytes.first() {
            let count = run_length(bytes);
            let piece = if count == usize::from(first.size) {
                first.word
            } else {
                self.extract(first.word, u32::from(first.index) * 8, count as u32 * 8)
            };
            result = Some(result.map_or(piece, |low| self.concat(piece, low)));
            bytes = &bytes[count..];
        }
        result.unwrap_or(self.blank)
    }

    /// Replaces each stretch of `bytes` by that of `new` where `when` holds of its position. No
    /// stretch crosses a multiple of `unit`. Says whether anything changed.
    pub(super) fn blend(
        &mut self,
        bytes: &mut [Byte],
        new: &[Byte],
        unit: usize,
        mut when: impl FnMut(&mut Self, usize) -> Term,
    ) -> Step<bool> {
        let (mut at, mut has_changed) = (0, false);
        self.spend(bytes.len() / 8)?;
        while at < bytes.len() {
            if bytes[at] == new[at] {
                at += 1;
                continue;
            }
            let end = bytes.len().min(at.saturating_add(unit - at % unit));
            let count = self.stretch(&bytes[at..end], &new[at..end]);
            let (old, new) = (&mut bytes[at..at + count], &new[at..at + count]);
            match when(self, at) {
                Term::TRUE => old.copy_from_slice(new),
                Term::FALSE => {}
                condition => {
                    let (then, otherwise) = (self.compose(new), self.compose(old));
                    let word = self.choose(condition, then, otherwise);
                    old.iter_mut()
                        .zip(Byte::of(word, count))
                        .for_each(|(to, from)| *to = from);
                }
            }
            self.spend(8)?;
            (at, has_changed) = (at + count, true);
        }
        Ok(has_changed)
    }

    /// How many bytes to treat as one word: a pointer whole, and otherwise the shorter cell.
    fn stretch(&self, a: &[Byte], b: &[Byte]) -> usize {
        let is_pointer = |bytes: &[Byte]| {
            bytes[0].word.base != Base::NONE && bytes[0].index == 0 && run_length(bytes) == 8
        };
        if is_pointer(a) || is_pointer(b) {
            return 8;
        }
        // Single constant bytes come from constants and fills, and take any shape.
        let is_loose =
            |byte: &&Byte| byte.size == 1 && self.terms.as_const(byte.word.bits).is_some();
        let loose = [a, b].map(|bytes| bytes.iter().take(32).take_while(is_loose).count());
        match loose {
            [0, 0] => run_length(a).min(run_length(b)),
            [0, count] => run_length(a).min(count),
            [count, 0] => run_length(b).min(count),
            _ => 1,
        }
    }

    pub(crate) fn extract(&mut self, word: Word, low: u32, width: u32) -> Word {
        let word = self.numeric(word);
        let undefined = match self.terms.width(word.undefined) {
            1 => word.undefined,
            _ => self.terms.extract(word.undefined, low, width),
        };
        Word {
            bits: self.terms.extract(word.bits, low, width),
            undefined: self.normal_mask(undefined),
            base: Base::NONE,
        }
    }

    pub(super) fn concat(&mut self, high: Word, low: Word) -> Word {
        let (high, low) = (self.numeric(high), self.numeric(low));
        let undefined = if high.undefined == low.undefined && self.terms.width(low.undefined) == 1 {
            low.undefined
        } else {
            let (high, low) = (self.undefined_mask(high), self.undefined_mask(low));
            self.terms.concat(high, low)
        };
        Word {
            bits: self.terms.concat(high.bits, low.bits),
            undefined,
            base: Base::NONE,
        }
    }

    /// A bit for each of the word's, set where that is undefined.
    pub(super) fn undefined_mask(&mut self, word: Word) -> Term {
        let width = self.terms.width(word.bits);
        if self.terms.width(word.undefined) == width {
            return word.undefined;
        }
        let (ones, zero) = (self.terms.ones(width), self.terms.zero(width));
        self.terms.ite(word.undefined, ones, zero)
    }

    /// A mask as a boolean, if it is all or nothing.
    pub(super) fn normal_mask(&mut self, mask: Term) -> Term {
        let width = self.terms.width(mask);
        if width == 1 {
            return mask;
        }
        let (ones, zero) = (self.terms.ones(width), self.terms.zero(width));
        match self.terms.as_ite(mask) {
            _ if mask == ones || mask == zero => Term::from(mask == ones),
            Some((condition, then, otherwise)) if (then, otherwise) == (ones, zero) => condition,
            Some((condition, then, otherwise)) if (then, otherwise) == (zero, ones) => {
                self.terms.not(condition)
            }
            _ => mask,
        }
    }

    pub(crate) fn any_undefined(&mut self, word: Word) -> Term {
        if self.terms.width(word.undefined) == 1 {
            return word.undefined;
        }
        let is_defined = self.terms.is_zero(word.undefined);
        self.terms.not(is_defined)
    }

    pub(super) fn either_undefined(&mut self, a: Word, b: Word) -> Term {
        if (a.undefined, b.undefined) == (Term::FALSE, Term::FALSE) {
            return Term::FALSE;
        }
        let (a, b) = (self.any_undefined(a), self.any_undefined(b));
        self.terms.or(a, b)
    }

    /// The word, with every bit undefined where a condition holds.
    pub(super) fn undefine_if(&mut self, word: Word, condition: Term) -> Word {
        self.choose(condition, Word::undefined(word.bits), word)
    }
}

/// How many of the first bytes are neighbours in one word.
pub fn run_length(bytes: &[Byte]) -> usize {
    let first = bytes[0];
    let follows = |(byte, index): &(&Byte, usize)| {
        byte.word == first.word && usize::from(byte.index) == *index
    };
    bytes
        .iter()
        .zip(usize::from(first.index)..usize::from(first.size))
        .take_while(follows)
        .count()
}
