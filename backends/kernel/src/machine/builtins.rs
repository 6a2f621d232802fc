//! The allocator, the C memory functions and the ways to panic.

use super::{End, Halt, Machine, Mode, Step, Stop};
use crate::code::Builtin;
use crate::memory::{Byte, Object};
use crate::paths::given;
use crate::word::{Base, Target, Word};
use veq_ir::BinaryOp;
use veq_runtime::facet::PROVER;
use veq_terms::Term;

/// How std's checks of unsafe code begin their messages.
const VIOLATION: &str = "unsafe precondition(s) violated";

impl Machine<'_> {
    pub(super) fn builtin(&mut self, builtin: Builtin, arguments: &[Word]) -> Step<Word> {
        match (builtin, arguments) {
            (Builtin::Nothing, _) => {}
            (Builtin::Claim(hook), _) => return self.claim_hook(hook, arguments),
            (Builtin::Part, &[at, index]) => return self.part(at, index),
            (Builtin::Facets, _) => {
                return Ok(Word::plain(self.number(self.outputs.facets.0 | PROVER)));
            }
            (Builtin::Distance, &[from, to]) => return Ok(self.distance(from, to)),
            (Builtin::Share, _) => self.pointers.has_shared_input = true,
            (Builtin::ReadSize, &[at]) => return self.read_size(at),
            (Builtin::Read, &[at, to, count]) => self.read_input(at, to, count)?,
            (Builtin::WriteSize, &[at, size]) => self.write_size(at, size)?,
            (Builtin::Write, &[at, from, count]) => self.write_output(at, from, count)?,
            (Builtin::Stage, &[stage]) => self.set_stage(stage)?,
            (Builtin::Allocate { zeroed }, &[size, align]) => {
                return self.allocate(size, align, zeroed);
            }
            (Builtin::Reallocate, &[old, size, align, new_size]) => {
                let new = self.allocate(new_size, align, false)?;
                let (before, after) = (self.count(size)?, self.count(new_size)?);
                let shrinks = self.less(after, before);
                let kept = self.terms.ite(shrinks, after, before);
                self.copy(new, old, kept)?;
                return self.free(old, size, align).map(|()| new);
            }
            (Builtin::Free, &[pointer, size, align]) => self.free(pointer, size, align)?,
            (Builtin::Copy { may_overlap }, &[to, from, count]) => {
                let count = self.count(count)?;
                self.copy(to, from, count)?;
                if !may_overlap
                    && (to.base == from.base
                        || [to, from]
                            .iter()
                            .any(|pointer| matches!(pointer.base.target(), Target::Choice(_))))
                {
                    let (overlap, same) = (
                        self.overlap(to, from, count),
                        self.terms.eq(to.bits, from.bits),
                    );
                    let broken = self.terms.ite(same, Term::FALSE, overlap);
                    self.undefined_if(broken, "a copy that must not overlap does")?;
                }
                return Ok(to);
            }
            (Builtin::Fill, &[to, byte, count]) => {
                let (count, word) = (self.count(count)?, self.extract(byte, 0, 8));
                if self.leads_to_array(to) {
                    return self
                        .paste_bytes(to, count, 1, Object::new(count, word))
                        .map(|()| to);
                }
                let most = self.greatest_count(count, Term::TRUE)?;
                return self
                    .write_bytes(to, count, 1, &vec![Byte::single(word); most])
                    .map(|()| to);
            }
            (Builtin::CompareBytes { by_std }, &[a, b, count]) => {
                return self.compare_bytes(a, b, count, by_std);
            }
            (Builtin::Disjoint, &[a, b, size, count]) => {
                let (size, count) = (self.count(size)?, self.count(count)?);
                let (overflows, bytes) = (
                    self.overflows(BinaryOp::Mul, false, size, count),
                    self.terms.mul(size, count),
                );
                let (a, b) = (self.refine(a), self.refine(b));
                let overlap = self.overlap(a, b, bytes);
                let fails = self.terms.or(overflows, overlap);
                return Ok(Word::plain(self.terms.not(fails)));
            }
            (Builtin::Panic, _) => return Err(self.panic()),
            (Builtin::FatalPanic, _) => return Err(self.fatal_panic(arguments.first().copied())),
            (Builtin::Abort, _) => return Err(self.end(End::Abort)),
            (Builtin::Undefined(what), _) => return Err(self.undefined(what)),
            (Builtin::Unsupported(what), _) => return Err(self.unsupported(what)),
            _ => {
                return Err(self.unsupported(&format!(
                    "a call of {builtin:?} with other arguments than usual"
                )));
            }
        }
        Ok(Word::UNSET)
    }

    /// A new object on the heap, with nothing written to it.
    pub(crate) fn new_object(&mut self, size: Term, align: u64, zeroed: bool) -> Word {
        let base = Base::new(Target::Heap(self.memory.heap.len()), align);
        let blank = Word {
            undefined: Term::from(!zeroed),
            ..self.blank
        };
        let mut object = Object::new(size, blank);
        if self.uses_arrays && self.small(size).is_none() {
            object.set_array(object.contents());
        }
        self.memory.heap.push(object);

        Word::pointer(base, self.number(0))
    }

    /// An argument that is a number of bytes.
    pub(super) fn count(&mut self, word: Word) -> Step<Term> {
        let word = self.needed(word)?;
        let word = self.refine(word);
        let bits = self.numeric(word).bits;
        Ok(self.terms.resize(bits, 64))
    }

    fn allocate(&mut self, size: Word, align: Word, zeroed: bool) -> Step<Word> {
        // An object on an impossible path would be a candidate of every pointer merged with it.
        self.prune()?;
        let (size, align) = (self.count(size)?, self.count(align)?);
        match self.small(align) {
            _ if self.memory.heap.len() >= Base::PLACES => Err(Stop::Halted(Halt::Size)),
            Some((align, _)) if align.is_power_of_two() && align < 1 << 32 => {
                Ok(self.new_object(size, align, zeroed))
            }
            _ => self.allocate_any_alignment(size, align, zeroed),
        }
    }

    fn allocate_any_alignment(&mut self, size: Term, align: Term, zeroed: bool) -> Step<Word> {
        let values = self.paths.values(&self.terms, align, 8).filter(|values| {
            values
                .iter()
                .all(|value| value.is_power_of_two() && *value < 1 << 32)
        });
        let Some(values) = values else {
            return Err(self.unsupported("an allocation whose alignment is not known"));
        };
        let mut pointer = self.new_object(size, 1, zeroed);
        for value in values {
            let constant = self.number(value as u64);
            let (when, base) = (
                self.equal(align, constant),
                Base::new(Target::Heap(self.memory.heap.len() - 1), value as u64),
            );
            pointer = self.choose(when, Word { base, ..pointer }, pointer);
        }
        Ok(pointer)
    }

    fn free(&mut self, pointer: Word, size: Word, align: Word) -> Step {
        let (pointer, size, align) = (self.needed(pointer)?, self.count(size)?, self.count(align)?);
        let pointer = self.with_object(pointer);
        for &(when, base) in self.candidates(pointer.base).iter() {
            let offset = given(&self.terms, when, pointer.bits);
            let found = self
                .object_mut(base)
                .filter(|_| matches!(base.target(), Target::Heap(_)))
                .map(|object| (object.live, object.size));
            let Some((live, own_size)) = found else {
                match base == Base::NONE
                    && self.range(offset).1 >= u128::from(super::pointers::FIRST_PAGE)
                {
                    true => self.unsupported_if(when, "a pointer made from an integer")?,
                    false => self.undefined_if(when, "memory is freed that was not allocated")?,
                }
                continue;
            };
            let is_dead = self.terms.not(live);
            let twice = self.terms.and(when, is_dead);
            self.undefined_if(twice, "memory is freed twice")?;
            let expected = [
                (offset, self.number(0)),
                (size, own_size),
                (align, self.number(base.align())),
            ];
            let matches = expected.map(|(a, b)| {
                let [a, b] = [a, b].map(|term| self.paths.simplify(&mut self.terms, term));
                let [a, b] = [a, b].map(|term| given(&self.terms, when, term));
                self.equal(a, b)
            });
            let matches = self.terms.all(matches);
            let mismatch = self.terms.ite(matches, Term::FALSE, when);
            self.undefined_if(
                mismatch,
                "memory is freed with another address or layout than it was allocated with",
            )?;
            let live = self.terms.ite(when, Term::FALSE, live);
            if let Some(object) = self.object_mut(base) {
                object.live = live;
                if live == Term::FALSE {
                    object.clear();
                }
            }
        }
        Ok(())
    }

    fn copy(&mut self, to: Word, from: Word, count: Term) -> Step {
        if self.copy_arrays(to, from, count)? {
            return Ok(());
        }
        let most = self.greatest_count(count, Term::TRUE)?;
        if most == 0 {
            return Ok(());
        }
        let bytes = self.read_bytes(from, count, most)?;
        self.write_bytes(to, count, 1, &bytes)
    }

    /// Only the sign of the result is specified.
    fn compare_bytes(&mut self, a: Word, b: Word, count: Word, by_std: bool) -> Step<Word> {
        let count = self.count(count)?;
        let (equal, less) = match self.compare_arrays(a, b, count)? {
            Some(order) => order,
            None => self.compare_each(a, b, count)?,
        };
        let (mut unequal, zero) = (self.three_way(less, Term::TRUE, 32), self.terms.zero(32));
        if !by_std && self.mode != Mode::Concrete {
            let rest = self.terms.var("order", 31);
            let any = self.terms.concat(less, rest);
            let is_zero = self.terms.is_zero(any);
            unequal = self.terms.ite(is_zero, unequal, any);
        }
        Ok(Word::plain(self.terms.ite(equal, zero, unequal)))
    }

    /// Whether some bytes are equal, and whether those at `a` come first.
    fn compare_each(&mut self, a: Word, b: Word, count: Term) -> Step<(Term, Term)> {
        let (a, b) = (
            self.read_numbers(a, count, 1)?,
            self.read_numbers(b, count, 1)?,
        );
        let (mut equal, mut less) = (Term::TRUE, Term::FALSE);
        for (at, (&a, &b)) in a.iter().zip(&b).enumerate().rev() {
            let at = self.number(at as u64);
            let (is_inside, same, below) = (
                self.less(at, count),
                self.terms.eq(a, b),
                self.terms.ult(a, b),
            );
            let same = self.terms.implies(is_inside, same);
            (equal, less) = (
                self.terms.and(same, equal),
                self.terms.ite(same, less, below),
            );
            self.spend(8)?;
        }
        Ok((equal, less))
    }

    /// The numbers of `unit` bytes each in the `count` bytes at a pointer, and perhaps some more.
    pub(super) fn read_numbers(
        &mut self,
        pointer: Word,
        count: Term,
        unit: usize,
    ) -> Step<Vec<Term>> {
        let most = self.greatest_count(count, Term::TRUE)?;
        let (bytes, mut numbers) = (self.read_bytes(pointer, count, most)?, Vec::new());
        for (index, cell) in bytes.chunks_exact(unit).enumerate() {
            let word = self.compose(cell);
            if word.undefined != Term::FALSE {
                let at = self.number((index * unit) as u64);
                let both = [self.less(at, count), self.any_undefined(word)];
                let broken = self.terms.all(both);
                self.undefined_if(broken, "an uninitialised value is used")?;
            }
            numbers.push(self.numeric(word).bits);
            self.spend(2)?;
        }
        Ok(numbers)
    }

    /// One of std's checks of unsafe code has failed, or else the program aborts.
    fn fatal_panic(&mut self, message: Option<Word>) -> Stop {
        let text = message
            .map(|message| self.constant_text(message))
            .unwrap_or_default();
        let caller = self.frame().code.symbol;
        match text.strip_prefix(VIOLATION) {
            Some(rest) => self.undefined(&format!(
                "a precondition of unsafe code is broken{}",
                rest.lines().next().unwrap_or("")
            )),
            None if self
                .image
                .program
                .symbol(caller)
                .demangled()
                .contains("precondition_check") =>
            {
                self.undefined("a precondition of unsafe code is broken")
            }
            None => self.end(End::Abort),
        }
    }

    /// The text from a pointer to the end of its constant.
    pub(super) fn constant_text(&mut self, pointer: Word) -> String {
        let (mut bytes, start) = (
            Vec::new(),
            self.small(pointer.bits).map_or(0, |(offset, _)| offset),
        );
        let count = self
            .size_of(pointer.base)
            .unwrap_or(0)
            .saturating_sub(start)
            .min(300);
        self.object(pointer.base)
            .into_iter()
            .for_each(|object| object.read(start as usize, count as usize, &mut bytes));
        let bytes: Vec<u8> = bytes
            .iter()
            .map_while(|byte| self.small(byte.word.bits))
            .map(|(byte, _)| byte as u8)
            .collect();
        String::from_utf8_lossy(&bytes).into_owned()
    }
}
