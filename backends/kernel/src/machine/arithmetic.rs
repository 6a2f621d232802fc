//! Integer operations on words: their values, their undefined bits and their promises.

use super::{Machine, Mode, Step};
use crate::paths::{Meaning, Range};
use crate::word::{Base, Target, Word};
use veq_ir::{BinaryOp, CastOp, Flags, IntPredicate};
use veq_terms::Term;

const BROKEN_PROMISE: &str = "unchecked arithmetic overflows or is inexact";

impl Machine<'_> {
    /// A word that is equal on the current path, and perhaps simpler.
    #[inline]
    pub(super) fn refine(&mut self, mut word: Word) -> Word {
        if word.undefined != Term::FALSE {
            word.undefined = self.paths.simplify(&mut self.terms, word.undefined);
            word.undefined = self.normal_mask(word.undefined);
        }
        if let Target::Choice(_) = word.base.target() {
            word.base = self.refine_base(word.base);
        }
        Word {
            bits: self.paths.simplify(&mut self.terms, word.bits),
            ..word
        }
    }

    #[inline]
    pub(super) fn binary(&mut self, op: BinaryOp, flags: Flags, a: Word, b: Word) -> Step<Word> {
        if a.is_plain()
            && b.is_plain()
            && let Some((x, width)) = self.small(a.bits)
            && let Some((y, _)) = self.small(b.bits)
            && let Some(value) = fold(op, flags, width, x, y)
        {
            return Ok(Word::plain(self.terms.constant(width, value.into())));
        }
        let (a, b) = (self.refine(a), self.refine(b));
        if (a.base, b.base) != (Base::NONE, Base::NONE)
            && let Some(word) = self.pointer_binary(op, a, b)
        {
            let broken = self.broken_on_addresses(op, flags, a, b, word);
            return self.poison_if(word, broken, BROKEN_PROMISE);
        }
        let (a, mut b) = (self.numeric(a), self.numeric(b));
        if matches!(
            op,
            BinaryOp::UDiv | BinaryOp::URem | BinaryOp::SDiv | BinaryOp::SRem
        ) {
            b = self.needed(b)?;
            self.check_division(op, a.bits, b.bits)?;
        }
        let (x, y, terms) = (a.bits, b.bits, &mut self.terms);
        let bits = match op {
            BinaryOp::Add => terms.add(x, y),
            BinaryOp::Sub => terms.sub(x, y),
            BinaryOp::Mul => terms.mul(x, y),
            BinaryOp::UDiv => terms.udiv(x, y),
            BinaryOp::SDiv => terms.sdiv(x, y),
            BinaryOp::URem => terms.urem(x, y),
            BinaryOp::SRem => terms.srem(x, y),
            BinaryOp::Shl => terms.shl(x, y),
            BinaryOp::LShr => terms.lshr(x, y),
            BinaryOp::AShr => terms.ashr(x, y),
            BinaryOp::And => terms.and(x, y),
            BinaryOp::Or => terms.or(x, y),
            BinaryOp::Xor => terms.xor(x, y),
        };
        if self.paths.narrowed(x).or(self.paths.narrowed(y)).is_some()
            && let Some(range) = self.exact_range(op, x, y)
        {
            self.paths.narrow(&self.terms, bits, range);
        }
        let undefined = if a.is_plain() && b.is_plain() {
            Term::FALSE
        } else {
            self.binary_undefined(op, a, b)
        };
        let broken = self.broken_promise(op, flags, x, y, bits);
        self.poison_if(Word::number(bits, undefined), broken, BROKEN_PROMISE)
    }

    /// [`Machine::binary`] on plain numbers, with nothing promised.
    #[inline]
    pub(super) fn wrapping(&mut self, op: BinaryOp, a: Term, b: Term) -> Step<Term> {
        let word = self.binary(op, Flags::default(), Word::plain(a), Word::plain(b))?;
        Ok(word.bits)
    }

    #[inline]
    pub(super) fn compare(
        &mut self,
        predicate: IntPredicate,
        same_sign: bool,
        a: Word,
        b: Word,
    ) -> Step<Word> {
        use IntPredicate::*;
        let (a, b) = if matches!(predicate, Ugt | Ule | Sgt | Sle) {
            (b, a)
        } else {
            (a, b)
        };
        let negates = matches!(predicate, Ne | Uge | Ule | Sge | Sle);
        if !same_sign && let Some(holds) = self.compare_constants(predicate, a, b) {
            return Ok(Word::plain(Term::from(holds != negates)));
        }
        let (a, b) = (self.refine(a), self.refine(b));
        let holds = match predicate {
            Eq | Ne => self.equal_words(a, b),
            Ugt | Uge | Ult | Ule => self.less_words(a, b),
            Sgt | Sge | Slt | Sle => {
                let (x, y) = (self.numeric(a).bits, self.numeric(b).bits);
                let greatest = self.greatest(x) >> 1;
                if self.range(x).1.max(self.range(y).1) <= greatest {
                    self.less(x, y)
                } else {
                    self.terms.slt(x, y)
                }
            }
        };
        let bits = if negates {
            self.terms.not(holds)
        } else {
            holds
        };
        let word = Word {
            bits,
            undefined: self.either_undefined(a, b),
            base: Base::NONE,
        };
        if !same_sign || a.base != Base::NONE || b.base != Base::NONE {
            return Ok(word);
        }
        let signs = [a, b].map(|word| self.terms.sign(word.bits));
        let broken = self.terms.xor(signs[0], signs[1]);
        self.poison_if(word, broken, "a comparison has operands of different signs")
    }

    #[inline]
    pub(super) fn resize(
        &mut self,
        op: CastOp,
        flags: Flags,
        width: u32,
        word: Word,
    ) -> Step<Word> {
        if word.is_plain()
            && op != CastOp::SExt
            && !flags.nsw
            && !flags.nneg
            && let Some((value, _)) = self.small(word.bits)
            && (!flags.nuw || value.unbounded_shr(width) == 0)
        {
            return Ok(Word::plain(self.terms.constant(width, value.into())));
        }
        let word = self.refine(word);
        let word = self.numeric(word);
        let (from, source) = (self.terms.width(word.bits), word.bits);
        let apply = |machine: &mut Self, term| {
            if op == CastOp::SExt {
                machine.terms.sext(term, width)
            } else {
                machine.terms.resize(term, width)
            }
        };
        let bits = apply(self, source);
        let undefined = match word.undefined {
            Term::FALSE => Term::FALSE,
            all if op != CastOp::ZExt && self.terms.width(all) == 1 => all,
            _ => {
                let mask = self.undefined_mask(word);
                let mask = apply(self, mask);
                self.normal_mask(mask)
            }
        };
        let fits = self.range(source).1 <= self.greatest(bits);
        if op != CastOp::SExt
            && fits
            && let Some(range) = self.paths.narrowed(source)
        {
            self.paths.narrow(&self.terms, bits, range);
        }
        let mut broken = if flags.nneg {
            self.terms.sign(source)
        } else {
            Term::FALSE
        };
        if op == CastOp::Trunc && flags.nuw && !fits {
            let lost = self.terms.extract(source, width, from - width);
            let is_zero = self.terms.is_zero(lost);
            broken = self.terms.not(is_zero);
        }
        if op == CastOp::Trunc && flags.nsw {
            let restored = self.terms.sext(bits, from);
            let differs = self.terms.ne(restored, source);
            broken = self.terms.or(broken, differs);
        }
        // Bits that are cut off may be undefined, and then nothing is promised of them.
        if word.undefined != Term::FALSE {
            let undefined = self.any_undefined(word);
            broken = self.terms.ite(undefined, Term::FALSE, broken);
        }
        self.poison_if(
            Word::number(bits, undefined),
            broken,
            "a value is invalid for its type",
        )
    }

    #[inline]
    pub(super) fn select(&mut self, condition: Word, then: Word, otherwise: Word) -> Word {
        if condition.undefined == Term::FALSE
            && (condition.bits == Term::TRUE || condition.bits == Term::FALSE)
        {
            return if condition.bits == Term::TRUE {
                then
            } else {
                otherwise
            };
        }
        let [condition, then, otherwise] =
            [condition, then, otherwise].map(|word| self.refine(word));
        let word = self.choose(condition.bits, then, otherwise);
        self.undefine_if(word, condition.undefined)
    }

    pub(super) fn freeze(&mut self, word: Word) -> Word {
        let word = self.refine(word);
        if word.undefined == Term::FALSE || self.mode == Mode::Concrete {
            return Word::pointer(word.base, word.bits);
        }
        let any = self.terms.var("frozen", self.terms.width(word.bits));
        if self.terms.width(word.undefined) == 1 {
            return self.choose(
                word.undefined,
                Word::plain(any),
                Word::pointer(word.base, word.bits),
            );
        }
        let (noise, bits) = (self.terms.and(any, word.undefined), self.numeric(word).bits);
        Word::plain(self.terms.xor(bits, noise))
    }

    pub(super) fn within(&mut self, word: Word, ranges: &[(u128, u128)]) -> Step {
        let contains = |(start, end): (u128, u128), value: u128| {
            if start <= end {
                (start..end).contains(&value)
            } else {
                value >= start || value < end
            }
        };
        match self.small(word.bits) {
            Some((value, _))
                if word.is_plain()
                    && ranges
                        .iter()
                        .any(|&range| contains(range, u128::from(value))) =>
            {
                return Ok(());
            }
            Some(_)
                if ranges == [(1, 0)]
                    && self.compare_constants(IntPredicate::Eq, word, Word::plain(Term::FALSE))
                        == Some(false) =>
            {
                return Ok(());
            }
            _ => {}
        }
        let word = self.needed(word)?;
        let (word, mut valid) = (self.refine(word), Term::FALSE);
        for &(start, end) in ranges {
            let [first, last] = [start, end]
                .map(|bound| Word::plain(self.terms.constant(self.terms.width(word.bits), bound)));
            let (below, before_end) = (self.less_words(word, first), self.less_words(word, last));
            let from_start = self.terms.not(below);
            let inside = if start <= end {
                self.terms.and(from_start, before_end)
            } else {
                self.terms.or(from_start, before_end)
            };
            valid = self.terms.or(valid, inside);
        }
        let invalid = self.terms.not(valid);
        self.undefined_if(invalid, "a value is invalid for its type")
    }

    /// Whether `a < b`, unsigned, on the current path.
    pub(super) fn less(&mut self, a: Term, b: Term) -> Term {
        let (left, right) = (self.range(a), self.range(b));
        if self.terms.width(a) <= 128 && (left.1 < right.0 || left.0 >= right.1) {
            return Term::from(left.1 < right.0);
        }
        let less = self.terms.ult(a, b);
        self.paths.explain(less, Meaning::Less(a, b));
        self.paths.simplify(&mut self.terms, less)
    }

    /// Whether `a == b` on the current path.
    pub(super) fn equal(&mut self, a: Term, b: Term) -> Term {
        let (left, right) = (self.range(a), self.range(b));
        if left.1 < right.0 || right.1 < left.0 {
            return Term::FALSE;
        }
        let equal = self.terms.eq(a, b);
        self.paths.explain(equal, Meaning::Equal(a, b));
        self.paths.simplify(&mut self.terms, equal)
    }

    #[inline]
    pub(super) fn range(&self, term: Term) -> Range {
        self.terms.as_const(term).map_or_else(
            || self.paths.range(&self.terms, term),
            |value| (value, value),
        )
    }

    /// The value and width of a constant of up to 64 bits.
    #[inline(always)]
    pub(super) fn small(&self, term: Term) -> Option<(u64, u32)> {
        let (value, width) = (self.terms.as_const(term)?, self.terms.width(term));
        (width <= 64).then_some((value as u64, width))
    }

    pub(super) fn overflows(&mut self, op: BinaryOp, signed: bool, a: Term, b: Term) -> Term {
        let limit = self.greatest(a) >> u32::from(signed);
        if self
            .exact_range(op, a, b)
            .is_some_and(|(_, high)| high.max(self.range(a).1).max(self.range(b).1) <= limit)
        {
            return Term::FALSE;
        }
        match (op, signed) {
            (BinaryOp::Add, false) => self.terms.uadd_overflows(a, b),
            (BinaryOp::Add, true) => self.terms.sadd_overflows(a, b),
            (BinaryOp::Sub, false) => self.less(a, b),
            (BinaryOp::Sub, true) => self.terms.ssub_overflows(a, b),
            (_, false) => self.terms.umul_overflows(a, b),
            (_, true) => self.terms.smul_overflows(a, b),
        }
    }

    /// rustc makes a promise only where Rust makes breaking it undefined behaviour. The optimiser
    /// also does so for results that are then not used.
    pub(super) fn poison_if(&mut self, word: Word, broken: Term, what: &str) -> Step<Word> {
        if broken == Term::FALSE {
            return Ok(word);
        }
        if self.is_optimised() {
            let broken = self.paths.simplify(&mut self.terms, broken);
            return Ok(self.undefine_if(word, broken));
        }
        let undefined = self.any_undefined(word);
        let broken = self.terms.ite(undefined, Term::FALSE, broken);
        self.undefined_if(broken, what).map(|()| word)
    }

    /// The result of `==` or `<`, if constants settle it.
    #[inline(always)]
    fn compare_constants(&self, predicate: IntPredicate, a: Word, b: Word) -> Option<bool> {
        use IntPredicate::*;
        let ((x, width), (y, _)) = (self.small(a.bits)?, self.small(b.bits)?);
        if a.undefined != Term::FALSE || b.undefined != Term::FALSE {
            return None;
        }
        let is_near = x.max(y) < super::pointers::NEAR;
        match predicate {
            Eq | Ne if self.share_address(a.base, b.base) => Some(x == y),
            Eq | Ne => (b.base == Base::NONE
                && y == 0
                && is_near
                && !matches!(a.base.target(), Target::Choice(_)))
            .then_some(false),
            Ugt | Uge | Ult | Ule => {
                (self.share_address(a.base, b.base) && (is_near || a.is_plain())).then_some(x < y)
            }
            Sgt | Sge | Slt | Sle => {
                (a.is_plain() && b.is_plain()).then_some(signed(x, width) < signed(y, width))
            }
        }
    }

    /// The greatest value of a term's width, or `u128::MAX` for a wider one.
    fn greatest(&self, term: Term) -> u128 {
        u128::MAX >> 128u32.saturating_sub(self.terms.width(term))
    }

    /// Bounds on a result, if it cannot wrap on the current path.
    fn exact_range(&self, op: BinaryOp, a: Term, b: Term) -> Option<Range> {
        let ((low, high), (least, most)) = (self.range(a), self.range(b));
        let range = match op {
            _ if self.terms.width(a) > 128 => return None,
            BinaryOp::Add => (low.checked_add(least)?, high.checked_add(most)?),
            BinaryOp::Sub => (low.checked_sub(most)?, high - least),
            BinaryOp::Mul => (low.checked_mul(least)?, high.checked_mul(most)?),
            BinaryOp::UDiv => (low.checked_div(most)?, high.checked_div(least)?),
            BinaryOp::LShr if most < 128 => (low >> most, high >> least),
            _ => return None,
        };
        (range.1 <= self.greatest(a)).then_some(range)
    }

    fn check_division(&mut self, op: BinaryOp, a: Term, b: Term) -> Step {
        let width = self.terms.width(a);
        let zero = self.terms.zero(width);
        let is_zero = self.equal(b, zero);
        self.undefined_if(is_zero, "a division by zero")?;
        if matches!(op, BinaryOp::SDiv | BinaryOp::SRem) {
            let (least, minus_one) = (
                self.terms
                    .wide_constant(width, veq_terms::U256::ONE << (width - 1)),
                self.terms.ones(width),
            );
            let both = [self.equal(b, minus_one), self.equal(a, least)];
            let overflows = self.terms.all(both);
            self.undefined_if(overflows, "a division overflows")?;
        }
        Ok(())
    }

    fn broken_promise(
        &mut self,
        op: BinaryOp,
        flags: Flags,
        a: Term,
        b: Term,
        result: Term,
    ) -> Term {
        let mut broken = Vec::new();
        match op {
            BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul => {
                broken.extend(flags.nuw.then(|| self.overflows(op, false, a, b)));
                broken.extend(flags.nsw.then(|| self.overflows(op, true, a, b)));
            }
            BinaryOp::UDiv | BinaryOp::SDiv if flags.exact => {
                let rest = if op == BinaryOp::UDiv {
                    self.terms.urem(a, b)
                } else {
                    self.terms.srem(a, b)
                };
                let is_exact = self.terms.is_zero(rest);
                broken.push(self.terms.not(is_exact));
            }
            BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr => {
                let width = self.terms.width(a);
                let longest = self.terms.constant(width, (width - 1).into());
                broken.push(self.less(longest, b));
                let mut undone = Vec::new();
                undone.extend(flags.nuw.then(|| self.terms.lshr(result, b)));
                undone.extend(flags.nsw.then(|| self.terms.ashr(result, b)));
                undone.extend(flags.exact.then(|| self.terms.shl(result, b)));
                broken.extend(undone.into_iter().map(|undone| self.terms.ne(undone, a)));
            }
            BinaryOp::Or if flags.disjoint => {
                let shared = self.terms.and(a, b);
                let is_disjoint = self.terms.is_zero(shared);
                broken.push(self.terms.not(is_disjoint));
            }
            _ => {}
        }
        self.terms.any(broken)
    }

    /// As [`Machine::broken_promise`], where offsets have settled the result.
    fn broken_on_addresses(
        &mut self,
        op: BinaryOp,
        flags: Flags,
        a: Word,
        b: Word,
        result: Word,
    ) -> Term {
        match op {
            _ if flags == Flags::default() || self.is_optimised() => Term::FALSE,
            BinaryOp::Sub if !flags.nsw => self.less_words(a, b),
            _ => {
                let [a, b, result] = [a, b, result].map(|word| self.numeric(word).bits);
                self.broken_promise(op, flags, a, b, result)
            }
        }
    }

    /// Bitwise operations and shifts are exact, as they pack small structs with their padding.
    fn binary_undefined(&mut self, op: BinaryOp, a: Word, b: Word) -> Term {
        let is_shift = matches!(op, BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr)
            && b.undefined == Term::FALSE;
        if !is_shift && !matches!(op, BinaryOp::And | BinaryOp::Or | BinaryOp::Xor) {
            return self.either_undefined(a, b);
        }
        let (left, right) = (self.undefined_mask(a), self.undefined_mask(b));
        let terms = &mut self.terms;
        let mask = match op {
            BinaryOp::Shl => terms.shl(left, b.bits),
            BinaryOp::LShr => terms.lshr(left, b.bits),
            BinaryOp::AShr => terms.ashr(left, b.bits),
            BinaryOp::Xor => terms.or(left, right),
            _ => {
                // A bit is settled by a defined 0 in an `and`, and by a defined 1 in an `or`.
                let [x, y] = [a.bits, b.bits].map(|bits| {
                    if op == BinaryOp::Or {
                        terms.not(bits)
                    } else {
                        bits
                    }
                });
                let (either, x_open, y_open) =
                    (terms.or(left, right), terms.or(x, left), terms.or(y, right));
                let open = terms.and(x_open, y_open);
                terms.and(either, open)
            }
        };
        self.normal_mask(mask)
    }
}

#[inline(always)]
fn signed(value: u64, width: u32) -> i64 {
    (value << (64 - width)) as i64 >> (64 - width)
}

/// The common operations on constants, where no promise is broken.
#[inline(always)]
pub(super) fn fold(op: BinaryOp, flags: Flags, width: u32, a: u64, b: u64) -> Option<u64> {
    let all = u64::MAX >> (64 - width);
    let exact = match op {
        BinaryOp::Add => a.checked_add(b),
        BinaryOp::Sub => a.checked_sub(b),
        BinaryOp::Mul => a.checked_mul(b),
        BinaryOp::And => return Some(a & b),
        BinaryOp::Xor => return Some(a ^ b),
        BinaryOp::Or => return (!flags.disjoint || a & b == 0).then_some(a | b),
        BinaryOp::UDiv => {
            return a
                .checked_div(b)
                .filter(|_| !flags.exact || a.is_multiple_of(b));
        }
        BinaryOp::URem => return a.checked_rem(b),
        BinaryOp::LShr => return (b < u64::from(width) && !flags.exact).then(|| a >> b),
        BinaryOp::Shl => {
            return (b < u64::from(width) && !flags.nuw && !flags.nsw).then(|| (a << b) & all);
        }
        _ => None,
    };
    let limit = all >> u32::from(flags.nsw);
    exact.filter(|&value| value.max(a).max(b) <= limit)
}
