//! Sums, hash-consed by their linear form.
//!
//! A sum keeps the shape in which it was first built, since that shape shares its partial sums
//! and is the cheaper circuit. Its form, a constant plus multiples of atoms, is kept beside it:
//! a later sum with the same form is the same term.

use super::{by, rule};
use crate::arena::{Node, Op, Term, Terms};
use crate::value::mask;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::sync::Arc;

/// A longer sum is an atom in the sums above it, which keeps the cost of an addition bounded.
const MAX_ATOMS: usize = 12;
/// How many partial sums a comparison opens to cancel its two sides.
const MAX_OPENED: usize = 4096;

#[derive(Clone, Default)]
pub(crate) struct Sums {
    terms: FxHashMap<Arc<Form>, Term>,
    /// The atoms in a term's form are all older than the term.
    forms: FxHashMap<Term, Arc<Form>>,
    pub bytes: usize,
}

/// A constant plus multiples of atoms, modulo 2^width, for widths up to 128.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Form {
    width: u32,
    constant: u128,
    /// Sorted, with no zero factor.
    atoms: Vec<(Term, u128)>,
}

impl Form {
    fn new(width: u32, constant: u128, mut atoms: Vec<(Term, u128)>) -> Form {
        let all = mask(width).as_u128();
        atoms.sort_by_key(|&(atom, _)| atom);
        atoms.dedup_by(|next, kept| {
            let same = next.0 == kept.0;
            if same {
                kept.1 = kept.1.wrapping_add(next.1);
            }
            same
        });
        atoms.retain_mut(|(_, factor)| {
            *factor &= all;
            *factor != 0
        });
        Form {
            width,
            constant: constant & all,
            atoms,
        }
    }
}

const MINUS_ONE: u128 = u128::MAX;

impl Terms {
    /// The term for a weighted sum of `parts`. `plain` builds it if no equal sum is known.
    pub(super) fn linear(
        &mut self,
        parts: &[(Term, u128)],
        plain: impl FnOnce(&mut Self) -> Term,
    ) -> Term {
        let width = self.width(parts[0].0);
        if width > 128 {
            return plain(self);
        }
        let (mut constant, mut atoms) = (0, Vec::new());
        for &(part, factor) in parts {
            self.open(part, factor, &mut constant, &mut |atom, factor| {
                atoms.push((atom, factor))
            });
        }
        let mentions = atoms.len();
        let form = Form::new(width, constant, atoms);
        match form.atoms[..] {
            [] => return by("sum-constant", self.constant(width, form.constant)),
            [(atom, 1)] if form.constant == 0 => return by("sum-atom", atom),
            _ if form.atoms.len() > MAX_ATOMS => return plain(self),
            _ => {}
        }
        if let Some(&known) = self.sums.terms.get(&form) {
            return by("sum-known", known);
        }
        let first_new = self.len();
        let is_offset = matches!(form.atoms[..], [(_, 1)]);
        let has_cancelled =
            form.atoms.len() + 2 <= mentions && form.atoms.iter().all(|&(_, factor)| factor == 1);
        let term = if is_offset || has_cancelled {
            by("sum-rebuilt", self.plain_sum(&form))
        } else {
            plain(self)
        };
        let form = Arc::new(form);
        self.sums.bytes += 128 + size_of_val(&form.atoms[..]);
        if term.index() >= Some(first_new) && !self.is_const(term) {
            self.sums.forms.insert(term, form.clone());
        }
        self.sums.terms.insert(form, term);
        term
    }

    /// Adds `factor * term` to a constant and to atoms.
    fn open(
        &self,
        term: Term,
        factor: u128,
        constant: &mut u128,
        atom: &mut impl FnMut(Term, u128),
    ) {
        let mut add = |value: u128| *constant = constant.wrapping_add(value.wrapping_mul(factor));
        if let Some(value) = self.as_const(term) {
            add(value);
        } else if let Some(form) = self.sums.forms.get(&term) {
            add(form.constant);
            form.atoms
                .iter()
                .for_each(|&(term, own)| atom(term, own.wrapping_mul(factor)));
        } else if let Node::Not(inner) = self.node(term) {
            add(MINUS_ONE);
            atom(inner, factor.wrapping_neg());
        } else {
            atom(term, factor);
        }
    }

    /// The sum of a form whose factors are all 1.
    fn plain_sum(&mut self, form: &Form) -> Term {
        let mut sum = form.atoms[0].0;
        for &(atom, _) in &form.atoms[1..] {
            sum = self.plain_add(sum, atom);
        }
        let constant = self.constant(form.width, form.constant);
        if form.constant == 0 {
            sum
        } else {
            self.plain_add(sum, constant)
        }
    }

    pub(super) fn plain_add(&mut self, a: Term, b: Term) -> Term {
        match self.join_disjoint(a, b) {
            Some(joined) => by("add-disjoint", joined),
            None => self.binary(Op::Add, a, b),
        }
    }

    /// Decides or shortens `a == b` by cancelling what the two sums share.
    pub(super) fn cancel_sums(&mut self, a: Term, b: Term) -> Option<Term> {
        let width = self.width(a);
        let is_sum = |term| {
            self.sums.forms.contains_key(&term)
                || matches!(self.node(term), Node::Binary(Op::Add | Op::Sub, ..))
        };
        if width > 128 || !(is_sum(a) || is_sum(b)) {
            return None;
        }
        // Against a constant little can cancel, and a long sum is compared with many.
        let budget = if self.is_const(b) { 4 } else { MAX_OPENED };
        let difference = self.difference(a, b, budget)?;
        let (all, target) = (mask(width).as_u128(), difference.constant.wrapping_neg());
        match difference.atoms[..] {
            [] => rule!("eq-sums-cancel", Term::from(difference.constant == 0)),
            [(atom, factor)] if factor % 2 == 1 => {
                let value = self.constant(width, target.wrapping_mul(inverse(factor)));
                rule!("eq-solved", self.eq(atom, value))
            }
            [(x, first), (y, second)]
                if target == 0 && [(1, all), (all, 1)].contains(&(first, second)) =>
            {
                rule!("eq-two-atoms", self.eq(x, y))
            }
            _ => None,
        }
    }

    /// The form of `a - b`, opening sums of any length, if it has at most two atoms.
    fn difference(&self, a: Term, b: Term, budget: usize) -> Option<Form> {
        let width = self.width(a);
        let mut pending = BTreeMap::from([(a, 1), (b, MINUS_ONE)]);
        let (mut constant, mut atoms) = (0, Vec::new());
        for _ in 0..budget {
            // Newest first, so that a shared partial sum cancels before it is opened.
            let Some((term, factor)) = pending.pop_last() else {
                return Some(Form::new(width, constant, atoms));
            };
            if factor & mask(width).as_u128() == 0 {
                continue;
            }
            let mut add = |term, factor: u128| {
                let total = pending.entry(term).or_insert(0);
                *total = total.wrapping_add(factor);
            };
            match self.node(term) {
                Node::Binary(op @ (Op::Add | Op::Sub), x, y)
                    if !self.sums.forms.contains_key(&term) =>
                {
                    add(x, factor);
                    add(
                        y,
                        if op == Op::Add {
                            factor
                        } else {
                            factor.wrapping_neg()
                        },
                    );
                }
                _ => {
                    self.open(
                        term,
                        factor,
                        &mut constant,
                        &mut |part, factor| match part == term {
                            true => atoms.push((part, factor)),
                            false => add(part, factor),
                        },
                    );
                }
            }
            if atoms.len() > 2 {
                return None;
            }
        }
        None
    }

    /// The low bits of a sum or product of extended operands, computed at that width.
    pub(super) fn truncated_arithmetic(&mut self, term: Term, width: u32) -> Option<Term> {
        let Node::Binary(op @ (Op::Add | Op::Sub | Op::Mul), a, b) = self.node(term) else {
            return None;
        };
        if !self.is_extended_arithmetic(term, width, &mut 16) {
            return None;
        }
        let (a, b) = (self.extract(a, 0, width), self.extract(b, 0, width));
        let narrow = self.build(op, a, b);
        if !self.is_const(narrow) {
            self.origins.insert(narrow, term);
        }
        rule!("extract-arithmetic", narrow)
    }

    fn is_extended_arithmetic(&self, term: Term, width: u32, budget: &mut u32) -> bool {
        match self.node(term) {
            Node::Const => true,
            Node::Concat(high, low) => self.is_const(high) && self.width(low) <= width,
            Node::Sext(source, _) => self.width(source) <= width,
            Node::Binary(Op::Add | Op::Sub | Op::Mul, a, b) if *budget > 0 => {
                *budget -= 1;
                self.is_extended_arithmetic(a, width, budget)
                    && self.is_extended_arithmetic(b, width, budget)
            }
            _ => false,
        }
    }
}

/// The inverse of an odd number modulo 2^128. Each of Newton's steps doubles the correct bits.
fn inverse(odd: u128) -> u128 {
    (0..6).fold(odd, |guess, _| {
        guess.wrapping_mul(2u128.wrapping_sub(odd.wrapping_mul(guess)))
    })
}
