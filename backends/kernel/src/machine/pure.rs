//! Intrinsics and floats.

use super::arithmetic::fold;
use super::pointers::NEAR;
use super::{Machine, Mode, Step, library};
use crate::code::Pure;
use crate::word::{Base, Word};
use veq_ir::{BinaryOp, Flags, FloatPredicate};
use veq_terms::{FloatOp, Term, Terms};

impl Machine<'_> {
    pub(super) fn pure(&mut self, function: &Pure, width: u32, arguments: &[Word]) -> Step<Word> {
        if let (&Pure::Overflows { op, signed }, &[a, b]) = (function, arguments)
            && self.cannot_overflow(op, signed, a, b)
        {
            return Ok(Word::plain(Term::FALSE));
        }
        let (mut all, mut undefined) = ([Term::FALSE; 3], Term::FALSE);
        for (term, &word) in all.iter_mut().zip(arguments) {
            let word = self.refine(word);
            let is_undefined = self.any_undefined(word);
            (*term, undefined) = (
                self.numeric(word).bits,
                self.terms.or(undefined, is_undefined),
            );
        }
        let ([a, b, c], terms) = (all, &mut self.terms);
        let bits = match *function {
            Pure::Overflows { op, signed } => self.overflows(op, signed, a, b),
            Pure::Saturating {
                op: BinaryOp::Add,
                signed: false,
            } => terms.uadd_sat(a, b),
            Pure::Saturating {
                op: BinaryOp::Add,
                signed: true,
            } => terms.sadd_sat(a, b),
            Pure::Saturating { signed: true, .. } => terms.ssub_sat(a, b),
            Pure::Saturating { signed: false, .. } => {
                let (zero, difference) = (terms.zero(width), terms.sub(a, b));
                let is_less = self.less(a, b);
                self.terms.ite(is_less, zero, difference)
            }
            Pure::Extreme {
                greatest: false,
                signed: false,
            } => terms.umin(a, b),
            Pure::Extreme {
                greatest: true,
                signed: false,
            } => terms.umax(a, b),
            Pure::Extreme {
                greatest: false,
                signed: true,
            } => terms.smin(a, b),
            Pure::Extreme {
                greatest: true,
                signed: true,
            } => terms.smax(a, b),
            Pure::ThreeWay { signed } => {
                let [less, greater] = [(a, b), (b, a)].map(|(a, b)| {
                    if signed {
                        self.terms.slt(a, b)
                    } else {
                        self.less(a, b)
                    }
                });
                self.three_way(less, greater, width)
            }
            Pure::Abs => terms.abs(a),
            Pure::LeadingZeros => terms.ctlz(a),
            Pure::TrailingZeros => {
                self.last_scanned = Some(a);
                terms.cttz(a)
            }
            Pure::CountOnes => terms.ctpop(a),
            Pure::SwapBytes => terms.bswap(a),
            Pure::ReverseBits => terms.bitreverse(a),
            Pure::Funnel { left: true } => terms.fshl(a, b, c),
            Pure::Funnel { left: false } => terms.fshr(a, b, c),
            Pure::Float(op) => terms.float_arithmetic(op, &all[..arguments.len()]),
            Pure::FastFloat(op) => self.fast_float(op, a, b, undefined)?,
            Pure::FloatCompare(predicate) => compare_floats(terms, predicate, a, b),
            Pure::FloatNegate => terms.float_neg(a),
            Pure::FloatAbs => terms.float_abs(a),
            Pure::FloatCopySign => terms.float_copysign(a, b),
            Pure::FloatExtreme { greatest } => self.float_extreme(greatest, a, b),
            Pure::FloatResize => terms.float_resize(a, width),
            Pure::IntToFloat { signed } => terms.int_to_float(a, signed, width),
            Pure::FloatToInt { signed, .. } => terms.float_to_int(a, signed, width),
            Pure::Named(ref name) => {
                let arguments = &all[..arguments.len()];
                let result = unspecified(terms, name, arguments, width);
                if self.input.log.is_drawn {
                    self.axioms
                        .push(library::fact(terms, name, arguments, result));
                }
                result
            }
        };
        let broken = match *function {
            Pure::Abs if b == Term::TRUE => self.terms.sign(bits),
            Pure::LeadingZeros | Pure::TrailingZeros if b == Term::TRUE => self.terms.is_zero(a),
            Pure::FloatToInt {
                signed,
                saturates: false,
            } if width < 128 => {
                let wide = self.terms.float_to_int(a, true, 128);
                let extended = if signed {
                    self.terms.sext(bits, 128)
                } else {
                    self.terms.zext(bits, 128)
                };
                let either = [self.terms.ne(wide, extended), self.terms.float_is_nan(a)];
                self.terms.any(either)
            }
            Pure::FloatToInt {
                saturates: false, ..
            } => return Err(self.unsupported("an unchecked cast of a float to 128 bits")),
            _ => Term::FALSE,
        };
        self.poison_if(
            Word::number(bits, undefined),
            broken,
            "an unchecked operation is given a value that it does not allow",
        )
    }

    /// -1, 1 or else 0.
    pub(super) fn three_way(&mut self, less: Term, greater: Term, width: u32) -> Term {
        let [minus_one, zero, one] =
            [u128::MAX, 0, 1].map(|value| self.terms.constant(width, value));
        let other = self.terms.ite(greater, one, zero);
        self.terms.ite(less, minus_one, other)
    }

    /// A quick answer for constants, and for an address with a small offset added.
    #[inline]
    fn cannot_overflow(&self, op: BinaryOp, signed: bool, a: Word, b: Word) -> bool {
        if a.undefined != Term::FALSE || !b.is_plain() {
            return false;
        }
        if a.base != Base::NONE {
            return op == BinaryOp::Add
                && self.range(a.bits).1.max(self.range(b.bits).1) < u128::from(NEAR);
        }
        let flags = Flags {
            nsw: signed,
            ..Flags::default()
        };
        self.small(a.bits)
            .zip(self.small(b.bits))
            .is_some_and(|((a, width), (b, _))| fold(op, flags, width, a, b).is_some())
    }

    /// The compiler may rewrite fast arithmetic by any law of algebra, so its result may be anything.
    fn fast_float(&mut self, op: FloatOp, a: Term, b: Term, undefined: Term) -> Step<Term> {
        let result = self.terms.float_arithmetic(op, &[a, b]);
        let finite = [a, b, result].map(|float| self.terms.float_is_finite(float));
        let finite = self.terms.all(finite);
        let broken = self.terms.ite(finite, undefined, Term::TRUE);
        self.undefined_if(
            broken,
            "fast arithmetic takes or gives a float that is not finite",
        )?;
        Ok(match self.mode {
            Mode::Concrete => result,
            _ => self.terms.var("fast", self.terms.width(result)),
        })
    }

    /// Of two zeros the compiler may give either, though the same one for the same operands.
    fn float_extreme(&mut self, greatest: bool, a: Term, b: Term) -> Term {
        let terms = &mut self.terms;
        let plain = if greatest {
            terms.float_maxnum(a, b)
        } else {
            terms.float_minnum(a, b)
        };
        let both = [terms.float_eq(a, b), terms.ne(a, b)];
        let are_zeros = terms.all(both);
        if are_zeros == Term::FALSE || self.mode == Mode::Concrete {
            return plain;
        }
        let name = if greatest { "max.zero" } else { "min.zero" };
        let takes_first = unspecified(terms, name, &[a, b], 1);
        let either = terms.ite(takes_first, a, b);
        terms.ite(are_zeros, either, plain)
    }
}

/// A result that Rust leaves open. The optimiser computes it in other ways where it knows an
/// argument, so each choice of constant arguments is a function of its own.
fn unspecified(terms: &mut Terms, name: &str, arguments: &[Term], width: u32) -> Term {
    let marks = arguments.iter().map(|&it| {
        if terms.as_const(it).is_some() {
            'c'
        } else {
            'v'
        }
    });
    let name = format!("{name}.{}", String::from_iter(marks));
    terms.apply(&name, arguments, width)
}

fn compare_floats(terms: &mut Terms, predicate: FloatPredicate, a: Term, b: Term) -> Term {
    use FloatPredicate::*;
    // An unordered predicate is the negation of the opposite ordered one.
    let holds = match predicate {
        False | True => Term::FALSE,
        Oeq | Une => terms.float_eq(a, b),
        Olt | Uge => terms.float_lt(a, b),
        Ogt | Ule => terms.float_lt(b, a),
        Ole | Ugt => terms.float_le(a, b),
        Oge | Ult => terms.float_le(b, a),
        One | Ueq => {
            let either = [terms.float_lt(a, b), terms.float_lt(b, a)];
            terms.any(either)
        }
        Uno | Ord => terms.float_unordered(a, b),
    };
    if matches!(predicate, True | Une | Uge | Ule | Ugt | Ult | Ueq | Ord) {
        terms.not(holds)
    } else {
        holds
    }
}
