//! Pointer arithmetic, comparisons and addresses.
//!
//! An object's address is unknown but for its alignment, and for lying between the first page and
//! 2^57. Most operations are settled from offsets alone, and never mention it. The compiler may
//! make copies of a function, so each look at its address may give another.

use super::{Machine, Mode, Step};
use crate::code::Bounds;
use crate::paths::given;
use crate::word::{Base, Target, Word};
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::rc::Rc;
use veq_ir::{BinaryOp, SymbolId};
use veq_terms::Term;

/// An offset below this cannot take an address round the top of memory.
pub const NEAR: u64 = 1 << 56;
/// No object lies below this address.
pub const FIRST_PAGE: u64 = 4096;

/// Bases with exclusive conditions.
pub type Candidates = Rc<[(Term, Base)]>;

#[derive(Default)]
pub struct Tables {
    choices: Vec<Candidates>,
    choice_numbers: FxHashMap<Candidates, usize>,
    addresses: FxHashMap<Base, Term>,
    /// The pointer that each address was made from.
    exposed: FxHashMap<Term, Word>,
    /// An offset, as an earlier offset plus an index times a scale.
    pub sums: FxHashMap<Term, (Term, Term, u64)>,
    /// The places of the heap that were filled while the current call's arguments were built. Once
    /// an input has held a shared pointer, all earlier places are among them.
    pub arguments: Range<usize>,
    pub has_shared_input: bool,
}

impl Tables {
    pub fn memory_bytes(&self) -> usize {
        self.choices.len() * 128
            + (self.addresses.capacity() + self.exposed.capacity() + self.sums.capacity()) * 24
    }
}

impl Machine<'_> {
    #[inline]
    pub(super) fn offset(
        &mut self,
        pointer: Word,
        index: Word,
        scale: u64,
        bounds: Bounds,
    ) -> Step<Word> {
        if index.is_plain()
            && let Some((index, 64)) = self.small(index.bits)
            && let Some((start, _)) = self.small(pointer.bits)
            && let Some(step) = (index as i64).checked_mul(scale as i64)
        {
            let end = start.wrapping_add(step as u64);
            if bounds == Bounds::None
                || step == 0
                || (step > 0 || bounds == Bounds::Inside)
                    && self
                        .size_of(pointer.base)
                        .is_some_and(|size| start.max(end) <= size)
            {
                return Ok(Word {
                    bits: self.number(end),
                    ..pointer
                });
            }
        }
        let (pointer, index) = (self.refine(pointer), self.refine(index));
        if pointer.base == Base::NONE
            && index.base != Base::NONE
            && scale == 1
            && bounds == Bounds::None
        {
            return self.offset(index, pointer, 1, bounds);
        }
        // The offset into each array stays a plain sum.
        let is_choice = self.uses_arrays && matches!(pointer.base.target(), Target::Choice(_));
        let choice = self.terms.as_ite(pointer.bits).filter(|_| is_choice);
        let (narrow, factor) = (self.numeric(index).bits, self.number(scale));
        let count = if self.terms.width(narrow) < 64 {
            self.terms.sext(narrow, 64)
        } else {
            self.terms.resize(narrow, 64)
        };
        let step = self.wrapping(BinaryOp::Mul, count, factor)?;
        let mut add = |start| self.wrapping(BinaryOp::Add, start, step);
        let bits = match choice {
            Some((condition, then, otherwise)) => {
                let (then, otherwise) = (add(then)?, add(otherwise)?);
                self.terms.ite(condition, then, otherwise)
            }
            None => add(pointer.bits)?,
        };
        // The table outlives this path, so a sum that holds only here must stay out of it.
        let product = self.terms.mul(count, factor);
        if bits != pointer.bits
            && self.terms.as_const(bits).is_none()
            && bits == self.terms.add(pointer.bits, product)
        {
            self.pointers
                .sums
                .entry(bits)
                .or_insert((pointer.bits, count, scale));
        }
        let result = Word {
            bits,
            undefined: self.either_undefined(pointer, index),
            base: pointer.base,
        };
        if bounds != Bounds::None {
            self.check_in_bounds(pointer, result, count, factor, bounds)?;
        }
        Ok(result)
    }

    /// The pointer, refined. An address gets back the object that it was made from.
    pub(super) fn with_object(&mut self, pointer: Word) -> Word {
        let pointer = self.refine(pointer);
        let exposed = self.pointers.exposed.get(&pointer.bits);
        *exposed
            .filter(|_| pointer.base == Base::NONE)
            .unwrap_or(&pointer)
    }

    /// See [`Op::Related`](crate::code::Op::Related).
    pub(super) fn check_related(&mut self, a: Word, b: Word) -> Step {
        let [a, b] = [a, b].map(|pointer| self.with_object(pointer));
        let unless_equal = |machine: &mut Self, a, b, condition| {
            if condition == Term::FALSE {
                return condition;
            }
            let equal = machine.equal_words(a, b);
            machine.terms.ite(equal, Term::FALSE, condition)
        };
        let is_number = |a: Word, b: Word| a.base == Base::NONE || b.base == Base::NONE;
        let broken = self.any_pair(a, b, |machine, a, b| {
            let mut faults = [a, b].map(|pointer| machine.is_astray(pointer)).to_vec();
            faults.push(Term::from(
                !is_number(a, b) && a.base.target() != b.base.target(),
            ));
            let is_faulty = machine.terms.any(faults);
            unless_equal(machine, a, b, is_faulty)
        });
        self.undefined_if(
            broken,
            "`offset_from` is given pointers that are not in one object",
        )?;
        let unknown = self.any_pair(a, b, |machine, a, b| {
            unless_equal(machine, a, b, is_number(a, b).into())
        });
        self.unsupported_if(unknown, "a pointer made from an integer")
    }

    /// The word as a number with no base.
    #[inline]
    pub(super) fn numeric(&mut self, word: Word) -> Word {
        if word.base == Base::NONE {
            return word;
        }
        let mut bits = None;
        for &(when, base) in self.candidates(word.base).iter().rev() {
            let (start, offset) = (self.address(base), given(&self.terms, when, word.bits));
            let address = self.terms.add(start, offset);
            bits = Some(bits.map_or(address, |others| self.terms.ite(when, address, others)));
        }
        let bits = bits.unwrap_or(word.bits);
        self.pointers
            .exposed
            .insert(bits, Word::pointer(word.base, word.bits));
        Word {
            bits,
            base: Base::NONE,
            ..word
        }
    }

    /// The operations on an address that its offset settles.
    pub(super) fn pointer_binary(&mut self, op: BinaryOp, a: Word, b: Word) -> Option<Word> {
        let (a, b) = if a.base == Base::NONE && !matches!(op, BinaryOp::Sub | BinaryOp::URem) {
            (b, a)
        } else {
            (a, b)
        };
        let (constant, align) = (
            self.small(b.bits)
                .filter(|_| b.is_plain())
                .map(|(value, _)| value),
            a.base.align(),
        );
        let base = match op {
            BinaryOp::Sub if self.share_address(a.base, b.base) => Base::NONE,
            BinaryOp::Add | BinaryOp::Sub
                if b.base == Base::NONE
                    && (constant.is_some()
                        || self.range(b.bits).1 < u128::from(FIRST_PAGE * FIRST_PAGE)) =>
            {
                a.base
            }
            BinaryOp::And if constant.is_some_and(|mask| mask < align) => Base::NONE,
            BinaryOp::URem
                if constant
                    .is_some_and(|divisor| divisor.is_power_of_two() && divisor <= align) =>
            {
                Base::NONE
            }
            BinaryOp::And if constant.is_some_and(|mask| !mask < align) => a.base,
            BinaryOp::Or | BinaryOp::Xor if constant.is_some_and(|bits| bits < align) => a.base,
            _ => {
                self.separate(a.base, b.base);
                return None;
            }
        };
        let offsets = [a, b].map(|word| Word {
            base: Base::NONE,
            ..word
        });
        self.binary(op, Default::default(), offsets[0], offsets[1])
            .ok()
            .map(|word| Word { base, ..word })
    }

    /// Whether two bases are sure to lie at one address.
    #[inline(always)]
    pub(super) fn share_address(&self, a: Base, b: Base) -> bool {
        a == b
            && match a.target() {
                Target::Choice(index) => !self.pointers.choices[index]
                    .iter()
                    .any(|(_, base)| base.is_function()),
                _ => !a.is_function(),
            }
    }

    pub(super) fn equal_words(&mut self, a: Word, b: Word) -> Term {
        if self.share_address(a.base, b.base) {
            return self.equal(a.bits, b.bits);
        }
        self.any_pair(a, b, |machine, a, b| match machine.order(a, b) {
            _ if machine.share_address(a.base, b.base) => machine.equal(a.bits, b.bits),
            Some(_) => Term::FALSE,
            None if machine.are_apart(a, b) => Term::FALSE,
            None => machine.compare_addresses(a, b, Self::equal),
        })
    }

    pub(super) fn less_words(&mut self, a: Word, b: Word) -> Term {
        let by_offsets = |machine: &Self, a: Word, b: Word| {
            machine.share_address(a.base, b.base)
                && (a.base == Base::NONE || (machine.is_near(a) && machine.is_near(b)))
        };
        if by_offsets(self, a, b) {
            return self.less(a.bits, b.bits);
        }
        self.any_pair(a, b, |machine, a, b| match machine.order(a, b) {
            _ if by_offsets(machine, a, b) => machine.less(a.bits, b.bits),
            Some(is_less) => is_less.into(),
            None => machine.compare_addresses(a, b, Self::less),
        })
    }

    /// How far `to` lies after `from` if they are in one object, and otherwise `u64::MAX`.
    pub(super) fn distance(&mut self, from: Word, to: Word) -> Word {
        let [from, to] = [from, to].map(|pointer| self.with_object(pointer));
        let is_one_object = self.any_pair(from, to, |_, from, to| {
            Term::from(from.base.target() == to.base.target())
        });
        let distance = self.terms.sub(to.bits, from.bits);
        let far = self.number(u64::MAX);
        Word::plain(self.terms.ite(is_one_object, distance, far))
    }

    /// Whether the `count` bytes at two pointers overlap, given that each lie in one object.
    pub(super) fn overlap(&mut self, a: Word, b: Word, count: Term) -> Term {
        self.any_pair(a, b, |machine, a, b| {
            if a.base != b.base {
                return Term::FALSE;
            }
            let distances = [
                machine.terms.sub(a.bits, b.bits),
                machine.terms.sub(b.bits, a.bits),
            ];
            let either = distances.map(|distance| machine.less(distance, count));
            machine.terms.any(either)
        })
    }

    pub(super) fn candidates(&self, base: Base) -> Candidates {
        match base.target() {
            Target::Choice(index) => Rc::clone(&self.pointers.choices[index]),
            _ => Rc::new([(Term::TRUE, base)]),
        }
    }

    pub(super) fn choose_base(&mut self, condition: Term, then: Base, otherwise: Base) -> Base {
        let (then, otherwise) = (self.candidates(then), self.candidates(otherwise));
        let only_otherwise = otherwise
            .iter()
            .filter(|(_, base)| then.iter().all(|(_, other)| other != base));
        let candidates = then.iter().chain(only_otherwise).map(|&(_, base)| {
            let [a, b] = [&then, &otherwise].map(|side| {
                side.iter()
                    .find(|(_, other)| *other == base)
                    .map_or(Term::FALSE, |&(when, _)| when)
            });
            (self.terms.ite(condition, a, b), base)
        });
        let candidates: Vec<_> = candidates
            .filter(|&(when, _)| when != Term::FALSE)
            .collect();
        self.steps += (candidates.len() * candidates.len()) as u64;
        self.base_of(candidates)
    }

    /// Drops the candidates that the current path rules out.
    pub(super) fn refine_base(&mut self, base: Base) -> Base {
        let (all, mut kept) = (self.candidates(base), Vec::new());
        for &(when, base) in all.iter() {
            match self.paths.truth(&self.terms, when) {
                Some(true) => return base,
                Some(false) => {}
                None => kept.push((when, base)),
            }
        }
        if kept.len() == all.len() || kept.is_empty() {
            base
        } else {
            self.base_of(kept)
        }
    }

    fn base_of(&mut self, candidates: Vec<(Term, Base)>) -> Base {
        if let [] | [_] = candidates[..] {
            return candidates.first().map_or(Base::NONE, |&(_, base)| base);
        }
        let align = candidates
            .iter()
            .filter(|(_, base)| *base != Base::NONE)
            .map(|(_, base)| base.align())
            .min();
        let tables = &mut self.pointers;
        let number = *tables
            .choice_numbers
            .entry(candidates.into())
            .or_insert_with_key(|candidates| {
                tables.choices.push(Rc::clone(candidates));
                tables.choices.len() - 1
            });
        Base::new(Target::Choice(number), align.unwrap_or(1))
    }

    /// Whether a test holds of two words, taking each pair of their candidates in turn.
    fn any_pair(&mut self, a: Word, b: Word, test: impl Fn(&mut Self, Word, Word) -> Term) -> Term {
        let mut result = Term::FALSE;
        for &(first, left) in self.candidates(a.base).iter() {
            for &(second, right) in self
                .candidates(b.base)
                .iter()
                .filter(|(_, right)| a.base != b.base || *right == left)
            {
                let when = self.terms.and(first, second);
                if when != Term::FALSE {
                    let [x, y] = [(left, a.bits), (right, b.bits)]
                        .map(|(base, bits)| Word::pointer(base, given(&self.terms, when, bits)));
                    let holds = test(self, x, y);
                    let holds = self.terms.and(when, holds);
                    result = self.terms.or(result, holds);
                }
            }
        }
        result
    }

    fn is_near(&self, pointer: Word) -> bool {
        self.range(pointer.bits).1 < u128::from(NEAR)
    }

    /// Whether `a < b`, if one is a small number and the other an address.
    fn order(&self, a: Word, b: Word) -> Option<bool> {
        let is_below = |low: Word, high: Word| {
            low.base == Base::NONE
                && high.base != Base::NONE
                && self.range(low.bits).1 < u128::from(FIRST_PAGE)
                && self.is_near(high)
        };
        if is_below(a, b) {
            Some(true)
        } else {
            is_below(b, a).then_some(false)
        }
    }

    /// Whether two pointers are strictly inside objects that cannot share memory.
    fn are_apart(&mut self, a: Word, b: Word) -> bool {
        self.can_be_separated(a.base, b.base)
            && [a, b].into_iter().all(|pointer| {
                let object = self
                    .object(pointer.base)
                    .map(|object| (object.live, object.size));
                object.is_some_and(|(live, size)| {
                    live == Term::TRUE && self.range(pointer.bits).1 < self.range(size).0
                })
            })
    }

    fn compare_addresses(
        &mut self,
        a: Word,
        b: Word,
        compare: fn(&mut Self, Term, Term) -> Term,
    ) -> Term {
        self.separate(a.base, b.base);
        let (a, b) = (self.numeric(a).bits, self.numeric(b).bits);
        compare(self, a, b)
    }

    /// The linker may let constants share memory, and one place of the heap holds one object. A
    /// caller may pass a reference to a static, to another argument or to a part of the receiver.
    fn can_be_separated(&self, a: Base, b: Base) -> bool {
        let arguments = &self.pointers.arguments;
        match (a.target(), b.target()) {
            (Target::Nothing | Target::Choice(_), _) | (_, Target::Nothing | Target::Choice(_)) => {
                false
            }
            (Target::Global(a), Target::Global(b)) => {
                a != b && self.is_static(a) && self.is_static(b)
            }
            (Target::Heap(a), Target::Heap(b)) => a != b && !arguments.contains(&a.max(b)),
            (Target::Heap(place), Target::Global(_)) | (Target::Global(_), Target::Heap(place)) => {
                !arguments.contains(&place)
            }
            (a, b) => a != b,
        }
    }

    /// Whether a global is a `static`, which shares no byte with another.
    fn is_static(&self, symbol: SymbolId) -> bool {
        let program = self.image.program;
        program.symbol(symbol).defined
            && (program.global(symbol))
                .is_ok_and(|global| !global.unnamed_address && global.ty.size > 0)
    }

    /// Tells the solver that two objects do not overlap while both are live.
    fn separate(&mut self, a: Base, b: Base) {
        let objects = [a, b].map(|base| self.object(base).map(|object| (object.live, object.size)));
        let ([Some(first), Some(second)], true) = (
            objects,
            self.can_be_separated(a, b) && self.mode != Mode::Concrete,
        ) else {
            return;
        };
        let (mut premises, mut either) =
            (vec![self.paths.decisions(self.paths.current())], Vec::new());
        for ((live, size), base, other) in [(first, a, b), (second, b, a)] {
            let (start, other, modest) = (
                self.address(base),
                self.address(other),
                self.number(1 << 32),
            );
            let end = self.terms.add(start, size);
            // An empty object may lie inside another.
            let zero = self.number(0);
            premises.extend([
                live,
                self.terms.ne(size, zero),
                self.terms.ult(size, modest),
            ]);
            either.push(self.terms.ule(end, other));
        }
        let (premise, conclusion) = (self.terms.all(premises), self.terms.any(either));
        let axiom = self.terms.implies(premise, conclusion);
        self.axioms.push(axiom);
    }

    fn address(&mut self, base: Base) -> Term {
        if base == Base::NONE {
            return self.number(0);
        }
        if let Some(&address) = self.pointers.addresses.get(&base)
            && (!base.is_function() || self.mode == Mode::Concrete)
        {
            return address;
        }
        let address = if self.mode == Mode::Concrete {
            // No more aligned than it has to be.
            self.number((self.pointers.addresses.len() as u64 + 1) << 33 | base.align())
        } else {
            let shift = base.align().trailing_zeros();
            let free = self.terms.var("address", NEAR.ilog2() - shift);
            let (free, shift, least) = (
                self.terms.zext(free, 64),
                self.number(shift.into()),
                self.number(FIRST_PAGE.max(base.align())),
            );
            let aligned = self.terms.shl(free, shift);
            self.terms.add(aligned, least)
        };
        self.pointers.addresses.insert(base, address);
        address
    }

    /// Whether a pointer with one base is known to be neither in a live object nor just past it.
    fn is_astray(&mut self, pointer: Word) -> Term {
        match self
            .object(pointer.base)
            .map(|object| (object.live, object.size))
        {
            Some((live, size)) => {
                let is_outside = self.less(size, pointer.bits);
                self.terms.implies(live, is_outside)
            }
            None if pointer.base == Base::NONE => self.is_in_first_page(pointer.bits),
            None => Term::TRUE,
        }
    }

    pub(super) fn is_in_first_page(&mut self, address: Term) -> Term {
        let page = self.number(FIRST_PAGE);
        self.less(address, page)
    }

    fn check_in_bounds(
        &mut self,
        start: Word,
        end: Word,
        count: Term,
        scale: Term,
        bounds: Bounds,
    ) -> Step {
        let (zero, undefined) = (self.number(0), self.any_undefined(end));
        let stays = [self.equal(count, zero), self.equal(scale, zero), undefined];
        let stays = self.terms.any(stays);
        let (moves, mut wraps) = (
            self.terms.not(stays),
            self.overflows(BinaryOp::Mul, true, count, scale),
        );
        if bounds == Bounds::Forwards {
            let greatest = self.number(i64::MAX as u64);
            let is_negative = self.less(greatest, count);
            wraps = self.terms.or(wraps, is_negative);
        }
        for &(when, base) in self.candidates(start.base).iter() {
            let [from, to] = [start, end].map(|word| given(&self.terms, when, word.bits));
            let outside = match self.object(base).map(|object| object.size) {
                Some(size) => [self.less(size, from), self.less(size, to), wraps],
                // A pointer made from an integer may be to memory that the machine does not know.
                None if base == Base::NONE => [self.is_in_first_page(from), wraps, Term::FALSE],
                None => [Term::TRUE; 3],
            };
            let outside = self.terms.any(outside);
            let broken = self.terms.all([outside, when, moves]);
            self.undefined_if(broken, "pointer arithmetic leaves its object")?;
        }
        Ok(())
    }
}
