//! Follows loops that clear the lowest set bit of a word in each iteration.
//!
//! Such a loop is run by the bit's position, not by the iteration's number. Each position then
//! runs the body at most once, with a constant index. Every step splits a path exactly, so a loop
//! that only seemed to be of this kind loses nothing but time.

use super::counters::{Change, Location};
use crate::code::{Code, Pc};
use crate::machine::{Machine, Step, Stop};
use crate::word::Word;
use veq_terms::Term;

const MAX_WIDTH: u32 = 64;

#[derive(Clone, Copy)]
pub struct Scan {
    location: Location,
    /// The word without the bit whose turn it is.
    rest: Option<Term>,
}

impl Machine<'_> {
    /// The word from which an iteration has cleared the lowest set bit.
    pub(super) fn find_scan(&mut self, changes: &[Change]) -> Step<Option<Scan>> {
        for &Change { location, old, new } in changes {
            let width = self.terms.width(old.bits);
            if !(old.is_plain() && new.is_plain() && (2..=MAX_WIDTH).contains(&width))
                || self.terms.as_const(old.bits).is_some()
            {
                continue;
            }
            let one = self.terms.constant(width, 1);
            let below = self.terms.sub(old.bits, one);
            let cleared = self.terms.and(old.bits, below);
            if new.bits == cleared
                || (self.last_scanned == Some(old.bits) && self.is_surely(new.bits, cleared)?)
            {
                return Ok(Some(Scan {
                    location,
                    rest: None,
                }));
            }
        }
        Ok(None)
    }

    /// Parks the inputs whose bit at this turn's position is clear, and goes on with the others.
    pub(super) fn test_bit(&mut self, code: &Code, index: usize, mut scan: Scan) -> Step<Pc> {
        let activation = self.activation(code, index);
        let (position, iterations) = (activation.rank, activation.iterations);
        let word = self.word_at(scan.location).filter(|word| {
            let zeros = self.terms.known_bits(word.bits).zeros.trailing_ones();
            let width = self.terms.width(word.bits);
            word.is_plain() && position <= zeros.into() && position < width.into()
        });
        scan.rest = None;
        if let Some(Word { bits, .. }) = word {
            let position = position as u32;
            let (is_set, rest) = (
                self.terms.extract(bits, position, 1),
                self.with_bit(bits, position, false),
            );
            let (saved, is_clear) = (self.snapshot()?, self.terms.not(is_set));
            self.decide(is_clear);
            self.set_word_at(scan.location, Word::plain(rest));
            self.park(
                code.loops[index].latch + 1,
                u64::from(position) + 1,
                iterations,
            );
            self.restore(saved);
            self.decide(is_set);
            if self.paths.condition() == Term::FALSE {
                return Err(Stop::Ended);
            }
            let word = self.with_bit(bits, position, true);
            self.set_word_at(scan.location, Word::plain(word));
            scan.rest = Some(rest);
        }
        self.activation(code, index).scan = Some(scan);
        Ok(self.start_iteration(code, index))
    }

    /// Parks the path for the next position, where it merges with those that skipped this one.
    pub(super) fn advance_scan(&mut self, code: &Code, index: usize, scan: Scan) -> Step<Pc> {
        if let Some((rest, word)) = scan.rest.zip(self.word_at(scan.location))
            && word.is_plain()
            && self.is_surely(word.bits, rest)?
        {
            self.set_word_at(scan.location, Word::plain(rest));
        }
        let activation = self.activation(code, index);
        let (rank, iterations) = (activation.rank.saturating_add(1), activation.iterations);
        Err(self.park(code.loops[index].latch + 1, rank, iterations))
    }

    fn is_surely(&mut self, term: Term, expected: Term) -> Step<bool> {
        let differs = self.terms.ne(term, expected);
        Ok(!self.is_possible(differs)?)
    }

    /// The bits of a word above a position, then one bit, then zeros.
    fn with_bit(&mut self, word: Term, position: u32, bit: bool) -> Term {
        let above = self.terms.width(word) - position - 1;
        let low = (self.terms).constant(position + 1, u128::from(bit) << position);
        match above {
            0 => low,
            _ => {
                let high = self.terms.extract(word, position + 1, above);
                self.terms.concat(high, low)
            }
        }
    }
}
