//! The hooks of `veq_runtime::claim`: draws, assumptions, covers and notes.

use super::{End, Machine, Mode, Step};
use crate::code::ClaimHook;
use crate::input::Cover;
use crate::word::Word;
use veq_ir::{Origin, SymbolId};
use veq_kani::hooks::Note;
use veq_runtime::Stage;
use veq_terms::Term;

const SUBJECT: &str = "veq_runtime::claim::veq_subject::SUBJECT";
const PANIC_COUNT: &str = "std::panicking::panic_count::GLOBAL_PANIC_COUNT";
const EXCLUDED: End = End::Panic(Stage::Building);

impl Machine<'_> {
    pub(super) fn claim_hook(&mut self, hook: ClaimHook, arguments: &[Word]) -> Step<Word> {
        match (hook, arguments) {
            (ClaimHook::Refuse, _) => return Err(self.end(EXCLUDED)),
            (ClaimHook::Print, _) if !self.input.log.is_drawn => {
                return Err(self.unsupported("printing"));
            }
            (ClaimHook::Volatile, _) if !self.input.log.is_drawn => {
                return Err(self.unsupported("a volatile access"));
            }
            _ if !self.input.log.is_drawn => {
                return Err(self.unsupported("the `kani` library outside a harness"));
            }
            (ClaimHook::Draw, &[bits]) => return self.draw(bits),
            (ClaimHook::Assume, &[holds]) => {
                let holds = self.count(holds)?;
                let fails = self.terms.is_zero(holds);
                if fails == Term::TRUE {
                    self.note_stop();
                }
                // An assumption in a `Drop` cannot undo the panic that led to it.
                self.end_if(fails, |machine| match machine.input.log.is_unwinding {
                    true => End::Panic(machine.stage),
                    false => EXCLUDED,
                })?;
            }
            (ClaimHook::Cover, &[holds, place, place_length, text, length]) => {
                let holds = self.count(holds)?;
                let stopped = self.stopped_since(0);
                let missed = self.terms.is_zero(holds);
                let missed = self.terms.or(missed, stopped);
                let here = self.paths.decisions(self.paths.current());
                let cover = Cover {
                    place: self.text(place, place_length),
                    text: self.text(text, length),
                    when: self.terms.ite(missed, Term::FALSE, here),
                };
                self.input.log.covers.push(cover);
            }
            // As in Kani, what a harness prints is not formatted.
            (ClaimHook::Print | ClaimHook::Volatile, _) => {}
            (ClaimHook::Note, _) if self.mode != Mode::Concrete => {}
            (ClaimHook::Note, &[note, first, second]) => self.note(note, first, second),
            _ => return Err(self.unsupported("a hook with other arguments than usual")),
        }
        Ok(Word::UNSET)
    }

    /// Whether a global is a mutable static whose contents are known. It is then a part of memory.
    ///
    /// A harness starts from the statics' first values, and every claim sets the subject itself.
    pub(super) fn follow_static(&mut self, symbol: SymbolId) -> bool {
        let program = self.image.program;
        let Some(first) = &self.image.global(symbol, &mut self.terms).first else {
            return false;
        };
        let name = &**program.symbol(symbol).demangled();
        let is_known = match self.input.log.is_drawn {
            // The model of a panic does not count it.
            true if name == PANIC_COUNT => !self.input.log.is_unwinding,
            true => program.origin(symbol) == Origin::User,
            false => name == SUBJECT,
        };

        if is_known {
            self.memory
                .statics
                .entry(symbol)
                .or_insert_with(|| first.clone());
        }
        is_known
    }

    /// Keeps the place at which a concrete run first stops.
    pub(super) fn note_stop(&mut self) {
        if self.mode == Mode::Concrete && self.input.log.stopped_at.is_none() {
            self.input.log.stopped_at = Some(self.call_stack());
        }
    }

    fn draw(&mut self, bits: Word) -> Step<Word> {
        let Some((bits @ 1..=64, _)) = self.small(bits.bits) else {
            return Err(self.unsupported("a draw whose width depends on the input"));
        };
        if self.mode == Mode::Concrete {
            let word = self.input.log.words.pop_front().unwrap_or(0);
            return Ok(Word::plain(self.number(word & u64::MAX >> (64 - bits))));
        }
        let variable = self.terms.var("drawn", bits as u32);
        let when = self.paths.decisions(self.paths.current());
        self.input.variables.push(variable);
        self.input.log.draws.push((when, variable));
        Ok(Word::plain(self.terms.zext(variable, 64)))
    }

    fn note(&mut self, note: Word, first: Word, second: Word) {
        let number = |word: Word| self.terms.as_const(word.bits).unwrap_or(0);
        let (index, bits) = (number(note), number(first) | number(second) << 64);
        let Some(&note) = Note::ALL.get(index as usize) else {
            return;
        };
        if self.input.log.is_between_values() {
            let stack = self.call_stack();
            self.input.log.shown.push((stack, String::new()));
        }
        if matches!(note, Note::Open | Note::Text | Note::Label | Note::Close) {
            let text = self.text(first, second);
            self.input.log.note(note, &text);
        } else {
            self.input.log.note_number(note, bits);
        }
    }

    fn text(&mut self, start: Word, length: Word) -> String {
        let mut text = self.constant_text(start);
        let length = self.terms.as_const(length.bits).unwrap_or(0);
        text.truncate(text.floor_char_boundary(length as usize));
        text
    }
}
