//! Proves identities between products, which bit-blasting cannot: distribution, association,
//! division, and long multiplication in limbs.
//!
//! Each term becomes a polynomial with exactly its unsigned value. The unknowns are pieces of
//! terms that are not arithmetic, and remainders of polynomials modulo constants. Two terms
//! are equal if their difference, modulo 2^width, lies strictly between -1 and 1.

use super::polynomial::Polynomial;
use super::rule;
use crate::arena::{Node, Op, Term, Terms};
use crate::eval::Model;
use crate::value::{length, mask};
use ethnum::U256;
use num_bigint::{BigInt, Sign};
use num_integer::Integer;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

/// How many terms are opened; older ones are unknowns.
const MAX_OPENED: usize = 96;
/// How many summands one proof may handle.
const MAX_WORK: usize = 10_000;
const MAX_DEGREE: usize = 8;

impl Terms {
    pub(super) fn polynomial_identity(&self, a: Term, b: Term) -> Option<Term> {
        if self.is_const(b) || !self.are_one_polynomial(a, b, true) {
            return None;
        }
        rule!("eq-polynomials", Term::TRUE)
    }

    /// Whether algebra shows two terms of one width to be equal. Trying a sample first only saves time.
    pub(crate) fn are_one_polynomial(&self, a: Term, b: Term, tries_sample: bool) -> bool {
        let [(a, a_low), (b, b_low)] = [a, b].map(|term| match self.node(term) {
            Node::Extract(source, low, _) => (source, low),
            _ => (term, 0),
        });
        // Slices are equal if the widest slices that hold them in the same place are.
        let below = a_low.min(b_low);
        let width = below + (self.width(a) - a_low).min(self.width(b) - b_low);
        Expansion::are_equal(
            self,
            [(a, a_low - below), (b, b_low - below)],
            width,
            tries_sample,
        ) == Some(true)
    }
}

/// An integer from 0 to just below a bound.
#[derive(PartialEq)]
struct Unknown {
    bound: BigInt,
    meaning: Meaning,
}

#[derive(PartialEq)]
enum Meaning {
    /// The bits of a term from this one upwards.
    Piece(Term, u32),
    /// A polynomial modulo the bound.
    Remainder(Polynomial),
    /// The unsigned quotient.
    Quotient(Term, Term),
}

struct Expansion<'a> {
    terms: &'a Terms,
    /// Where the terms that stay closed are cut into pieces.
    cuts: BTreeMap<Term, BTreeSet<u32>>,
    values: BTreeMap<Term, Polynomial>,
    unknowns: Vec<Unknown>,
    work: usize,
}

impl Expansion<'_> {
    /// Compares two slices, each a term and its lowest bit.
    fn are_equal(
        terms: &Terms,
        slices: [(Term, u32); 2],
        width: u32,
        tries_sample: bool,
    ) -> Option<bool> {
        let mut expansion = Expansion {
            terms,
            cuts: BTreeMap::new(),
            values: BTreeMap::new(),
            unknowns: Vec::new(),
            work: MAX_WORK,
        };
        let opened = expansion.survey(slices, width)?;
        if tries_sample && differ_on_a_sample(terms, &opened, slices, width) {
            return Some(false);
        }
        for term in opened.into_iter().rev() {
            let value = expansion.expand(term)?;
            expansion.work = expansion.work.checked_sub(value.size())?;
            expansion.values.insert(term, value);
        }
        let [a, b] = slices.map(|(term, low)| expansion.slice(term, low, width));
        let difference = expansion.reduce(a?.minus(&b?), &power(width))?;
        Some(expansion.is_fraction(&difference))
    }

    /// The terms to open, newest first; or `None` if they hold no product or division.
    fn survey(&mut self, slices: [(Term, u32); 2], width: u32) -> Option<Vec<Term>> {
        let mut pending = BTreeSet::from(slices.map(|(term, _)| term));
        let mut cuts = Vec::from(slices.map(|(term, low)| (term, low, width)));
        let (mut opened, mut has_product) = (Vec::new(), false);
        while opened.len() < MAX_OPENED
            && let Some(term) = pending.pop_last()
        {
            match self.terms.node(term) {
                Node::Binary(Op::Mul | Op::Udiv | Op::Urem, ..) => has_product = true,
                Node::Binary(Op::Add | Op::Sub, ..) | Node::Not(_) | Node::Concat(..) => {}
                Node::Extract(source, low, width) => cuts.push((source, low, width)),
                Node::Sext(source, _) => cuts.push((source, self.terms.width(source) - 1, 1)),
                _ => continue,
            }
            opened.push(term);
            self.terms
                .for_operands(term, |operand| pending.extend([operand]));
        }
        for (term, low, width) in has_product.then_some(cuts)? {
            self.cuts
                .entry(term)
                .or_default()
                .extend([low, low + width]);
        }
        Some(opened)
    }

    /// A term's value, from those of its operands.
    fn expand(&mut self, term: Term) -> Option<Polynomial> {
        let (terms, width) = (self.terms, self.terms.width(term));
        Some(match terms.node(term) {
            Node::Not(a) => Polynomial::constant(power(width) - 1).minus(&self.value(a)?),
            Node::Concat(high, low) => self
                .value(low)?
                .plus(&power(terms.width(low)), &self.value(high)?),
            Node::Extract(source, low, _) => self.slice(source, low, width)?,
            Node::Sext(a, _) => {
                let sign = self.slice(a, terms.width(a) - 1, 1)?;
                self.value(a)?
                    .plus(&(power(width) - power(terms.width(a))), &sign)
            }
            Node::Binary(Op::Udiv, a, b) => self.divide(a, b)?.0,
            Node::Binary(Op::Urem, a, b) => self.divide(a, b)?.1,
            Node::Binary(op, a, b) => {
                let (x, y, left, right) = (
                    self.value(a)?,
                    self.value(b)?,
                    terms.facts(a),
                    terms.facts(b),
                );
                let fits = |max: Option<U256>| max.is_some_and(|max| max <= mask(width));
                let (exact, fits) = match op {
                    Op::Add => (x.plus(&1.into(), &y), fits(left.max.checked_add(right.max))),
                    Op::Sub => (x.minus(&y), left.min >= right.max),
                    Op::Mul => (self.product(&x, &y)?, fits(left.max.checked_mul(right.max))),
                    _ => return None,
                };
                if fits {
                    exact
                } else {
                    self.remainder(exact, power(width))?
                }
            }
            _ => return None,
        })
    }

    /// The quotient and the remainder.
    fn divide(&mut self, a: Term, b: Term) -> Option<(Polynomial, Polynomial)> {
        let dividend = self.value(a)?;
        if let Some(divisor) = self.terms.as_wide_const(b).filter(|&divisor| divisor != 0) {
            let remainder = self.remainder(dividend.clone(), integer(divisor))?;
            return Some((dividend.minus(&remainder).over(integer(divisor)), remainder));
        }
        let (quotient, divisor) = (
            self.unknown(power(self.terms.width(a)), Meaning::Quotient(a, b)),
            self.value(b)?,
        );
        let remainder = dividend.minus(&self.product(&quotient, &divisor)?);
        Some((quotient, remainder))
    }

    fn value(&mut self, term: Term) -> Option<Polynomial> {
        self.low_bits(term, self.terms.width(term))
    }

    fn slice(&mut self, term: Term, low: u32, width: u32) -> Option<Polynomial> {
        Some(
            self.low_bits(term, low + width)?
                .minus(&self.low_bits(term, low)?)
                .over(power(low)),
        )
    }

    fn low_bits(&mut self, term: Term, count: u32) -> Option<Polynomial> {
        if let Some(value) = self.terms.as_wide_const(term) {
            return Some(Polynomial::constant(integer(value & mask(count))));
        }
        let used = length(self.terms.facts(term).max);
        match self.values.get(&term).cloned() {
            Some(value) if count >= used => Some(value),
            Some(value) if count > 0 => self.remainder(value, power(count)),
            _ => {
                let top = count.min(used);
                let inner = self
                    .cuts
                    .get(&term)
                    .into_iter()
                    .flatten()
                    .copied()
                    .filter(|&cut| 0 < cut && cut < top);
                let edges: Vec<u32> = [0].into_iter().chain(inner).chain([top]).collect();
                self.work = self.work.checked_sub(edges.len())?;
                let pieces = edges.windows(2).filter(|edge| edge[0] < edge[1]);
                Some(
                    pieces.fold(Polynomial::constant(BigInt::ZERO), |sum, edge| {
                        sum.plus(
                            &power(edge[0]),
                            &self.unknown(power(edge[1] - edge[0]), Meaning::Piece(term, edge[0])),
                        )
                    }),
                )
            }
        }
    }

    fn remainder(&mut self, value: Polynomial, modulus: BigInt) -> Option<Polynomial> {
        let reduced = self.reduce(value, &modulus)?;
        Some(self.unknown(modulus, Meaning::Remainder(reduced)))
    }

    fn unknown(&mut self, bound: BigInt, meaning: Meaning) -> Polynomial {
        let unknown = Unknown { bound, meaning };
        Polynomial::unknown(
            self.unknowns
                .iter()
                .position(|known| *known == unknown)
                .unwrap_or_else(|| {
                    self.unknowns.push(unknown);
                    self.unknowns.len() - 1
                }),
        )
    }

    fn product(&mut self, a: &Polynomial, b: &Polynomial) -> Option<Polynomial> {
        self.work = self.work.checked_sub(a.size() * b.size())?;
        Some(a.times(b)).filter(|product| {
            product
                .numerators
                .keys()
                .all(|monomial| monomial.len() <= MAX_DEGREE)
        })
    }

    /// Simplifies modulo a constant: drops multiples of it, and undoes each remainder whose own
    /// modulus, times its coefficient, is such a multiple.
    fn reduce(&mut self, mut value: Polynomial, modulus: &BigInt) -> Option<Polynomial> {
        loop {
            self.work = self.work.checked_sub(value.size())?;
            value = value.modulo(modulus);
            let step = modulus * &value.denominator;
            let occurrences = value.numerators.iter().flat_map(|(monomial, numerator)| {
                monomial
                    .iter()
                    .map(move |&index| (index, monomial, numerator))
            });
            let undone = occurrences.filter_map(|(index, monomial, numerator)| {
                let Unknown {
                    bound,
                    meaning: Meaning::Remainder(whole),
                } = &self.unknowns[index]
                else {
                    return None;
                };
                (numerator * bound)
                    .is_multiple_of(&step)
                    .then_some((index, monomial, numerator, whole))
            });
            let Some((index, monomial, numerator, whole)) = undone.max_by_key(|&(index, ..)| index)
            else {
                return Some(value);
            };
            let mut others = monomial.clone();
            others.remove(others.binary_search(&index).ok()?);
            let rest = Polynomial::new([(others, numerator.clone())], value.denominator.clone());
            let change = whole.minus(&Polynomial::unknown(index));
            value = value.plus(&1.into(), &self.product(&rest, &change)?);
        }
    }

    /// Whether a polynomial always lies strictly between -1 and 1.
    fn is_fraction(&self, value: &Polynomial) -> bool {
        let (mut above, mut below) = (BigInt::ZERO, BigInt::ZERO);
        for (monomial, numerator) in &value.numerators {
            let greatest: BigInt = monomial
                .iter()
                .map(|&index| &self.unknowns[index].bound - 1)
                .product();
            *if numerator.sign() == Sign::Minus {
                &mut below
            } else {
                &mut above
            } += greatest * numerator;
        }
        above.max(-below) < value.denominator
    }
}

/// Tries one value for each closed term, which spares nearly every proof that would fail.
fn differ_on_a_sample(
    terms: &Terms,
    opened: &[Term],
    slices: [(Term, u32); 2],
    width: u32,
) -> bool {
    let (model, mut values) = (Model::new(), FxHashMap::default());
    let read = |values: &FxHashMap<Term, U256>, term| {
        values
            .get(&term)
            .copied()
            .unwrap_or_else(|| terms.sample(term))
    };
    for &term in opened.iter().rev() {
        values.insert(
            term,
            model.step(terms, term, |operand| read(&values, operand)),
        );
    }
    let [a, b] = slices.map(|(term, low)| (read(&values, term) >> low) & mask(width));
    a != b
}

fn power(exponent: u32) -> BigInt {
    BigInt::from(1) << exponent
}

fn integer(value: U256) -> BigInt {
    BigInt::from_bytes_le(Sign::Plus, &value.to_le_bytes())
}
