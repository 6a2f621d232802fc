//! What a proved pair promises to its callers.
//!
//! A caller knows a receiver only by a *token*: a name for the arguments that its constructor would
//! need to build it. Both sides share the token, however each lays the value out. Equal tokens
//! mean equal states, and unequal ones mean nothing.
//!
//! A token's high bits say which part of the first state it descends from, so that no solver need
//! wonder whether two parts are one. Its low bits are a version. A formula has fewer terms than
//! there are versions, so it cannot tell that they run out.

use crate::array::{Array, Layer, Source};
use crate::word::Word;
use serde::{Deserialize, Serialize};
use veq_core::Side;
use veq_terms::{Portable, Term, Terms};

pub const VERSION_BITS: u32 = 22;
pub const PART_BITS: u32 = 9;
pub const TOKEN_BITS: u32 = PART_BITS + VERSION_BITS;
/// A valuation has one bit for each atom.
const MAX_ATOMS: usize = 64;

/// A receiver type, as far as callers know it. Each pair of numbers is by side.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Opaque {
    /// The entry point that builds it.
    pub name: String,
    pub sizes: [u64; 2],
    pub aligns: [u64; 2],
    /// Whether every value has all its bits defined.
    pub is_defined: bool,
    /// Whether the two sides have the same bytes for each value.
    pub is_shared: bool,
}

/// On inputs that meet `requires`, both sides of a pair end, touch no memory but the receiver and
/// the result, and either both panic or give the same results and the same token.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lemma {
    pub name: String,
    pub receiver: Option<Opaque>,
    pub mutates: bool,
    /// The widths of the numbers that the arguments are made from.
    pub variables: Vec<u32>,
    /// By side: the function, and those to which it merely hands its work.
    pub targets: [Vec<Target>; 2],
    /// A function of the token, if there is a receiver, and the variables.
    pub requires: Portable,
    pub results: Vec<Returned>,
    pub may_panic: bool,
    /// The receiver's methods that take nothing and give a `bool`.
    pub observers: Vec<String>,
    /// Every combination of truth values that the atoms can have, if those are known.
    pub valuations: Option<Vec<u64>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Target {
    pub symbol: String,
    pub parameters: Vec<Parameter>,
    /// The bits and the undefinedness of each number among them, as functions of the variables.
    pub numbers: Portable,
    /// For each variable, the number whose low bits it is.
    pub sources: Vec<Option<usize>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Parameter {
    Number,
    Receiver,
    /// Where the results go, one after another, if they are not returned.
    Buffer {
        size: u64,
        align: u64,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Returned {
    pub width: u32,
    /// A bound on its defined values.
    pub greatest: u128,
    pub may_be_undefined: bool,
}

/// What one call does.
pub struct Behaviour {
    pub variables: Vec<Term>,
    pub panics: Term,
    /// The undefinedness of each is a boolean.
    pub results: Vec<Word>,
    pub is_unchanged: Term,
    /// Each observer's value before the call and, if it mutates, after.
    pub observed: Vec<Term>,
}

impl Opaque {
    /// The name of the function that gives a side's bytes.
    pub fn source(&self, side: Side) -> String {
        let side = if self.is_shared { Side::Old } else { side };
        format!("{side} bytes of {}", self.name)
    }

    pub fn bytes(&self, side: Side, token: Term) -> Array {
        Array::new(Layer::Unknown(Source {
            name: self.source(side).into(),
            keys: vec![token],
            unit: self.aligns[side as usize].min(8) as usize,
            is_defined: self.is_defined,
        }))
    }
}

impl Lemma {
    /// Whether it is a total function of the receiver alone.
    pub fn is_observer(&self, terms: &mut Terms) -> bool {
        let is_plain = matches!(&self.results[..], [only] if !only.may_be_undefined);
        is_plain && self.variables.is_empty() && !self.mutates && !self.may_panic && {
            let token = terms.var("token", TOKEN_BITS);
            self.receiver.is_some() && terms.import(&self.requires, &[token]) == [Term::TRUE]
        }
    }

    /// One of its results. `inputs` are the token, if there is a receiver, and the variables.
    pub fn result(&self, terms: &mut Terms, index: usize, inputs: &[Term]) -> Word {
        let Returned {
            width,
            greatest,
            may_be_undefined,
        } = self.results[index];
        let bits = result(
            terms,
            &self.name,
            index,
            inputs,
            greatest.max(1).ilog2() + 1,
        );
        let mut word = Word::plain(terms.zext(bits, width));
        if may_be_undefined {
            word.undefined = terms.apply(&format!("{} lacks result {index}", self.name), inputs, 1);
        }
        word
    }

    /// What a call does, the token that it leaves, and what is known of the two.
    pub fn apply(
        &self,
        terms: &mut Terms,
        token: Option<Term>,
        variables: Vec<Term>,
    ) -> (Behaviour, Option<Term>, Term) {
        let inputs: Vec<Term> = token.into_iter().chain(variables.iter().copied()).collect();
        let after = (token.filter(|_| self.mutates)).map(|token| {
            let version = terms.apply(&format!("after {}", self.name), &inputs, VERSION_BITS);
            let part = terms.extract(token, VERSION_BITS, PART_BITS);
            terms.concat(part, version)
        });
        let states = token.into_iter().chain(after);
        let observed =
            states.flat_map(|state| self.observers.iter().map(move |name| (name, state)));
        let behaviour = Behaviour {
            observed: observed
                .map(|(name, state)| result(terms, name, 0, &[state], 1))
                .collect(),
            panics: match self.may_panic {
                true => terms.apply(&format!("{} panics", self.name), &inputs, 1),
                false => Term::FALSE,
            },
            results: (0..self.results.len())
                .map(|index| self.result(terms, index, &inputs))
                .collect(),
            is_unchanged: token
                .zip(after)
                .map_or(Term::TRUE, |(before, after)| terms.eq(before, after)),
            variables,
        };
        let known = self.admits(terms, &behaviour);
        (behaviour, after, known)
    }

    /// Whether a call stays within the bounds and the valuations.
    pub fn admits(&self, terms: &mut Terms, behaviour: &Behaviour) -> Term {
        let mut all = vec![terms.implies(behaviour.panics, self.may_panic.into())];
        for (word, returned) in behaviour.results.iter().zip(&self.results) {
            let greatest = terms.constant(returned.width, returned.greatest);
            let is_within = terms.ule(word.bits, greatest);
            let fits = terms.ite(word.undefined, returned.may_be_undefined.into(), is_within);
            all.push(terms.or(behaviour.panics, fits));
        }
        if let Some(valuations) = &self.valuations {
            let atoms = behaviour.atoms(terms);
            all.push(one_of(terms, &atoms, valuations));
        }
        terms.all(all)
    }
}

impl Behaviour {
    /// The properties of a call whose combinations a lemma records.
    pub fn atoms(&self, terms: &mut Terms) -> Vec<Term> {
        let mut atoms = vec![self.panics];
        atoms.extend(
            self.variables
                .iter()
                .map(|&variable| terms.is_zero(variable)),
        );
        let mut afterwards = vec![self.is_unchanged];
        afterwards.extend(&self.observed);
        for word in &self.results {
            let width = terms.width(word.bits);
            let mut properties = vec![terms.is_zero(word.bits)];
            for &variable in &self.variables {
                if (2..=width).contains(&terms.width(variable)) {
                    let variable = terms.zext(variable, width);
                    properties.push(terms.ule(variable, word.bits));
                }
            }
            afterwards.push(word.undefined);
            afterwards.extend(
                properties
                    .into_iter()
                    .map(|holds| terms.ite(word.undefined, Term::FALSE, holds)),
            );
        }
        atoms.extend(
            afterwards
                .into_iter()
                .map(|holds| terms.ite(self.panics, Term::FALSE, holds)),
        );
        atoms.truncate(MAX_ATOMS);
        atoms
    }
}

/// The uninterpreted function for one result of a pair.
pub fn result(terms: &mut Terms, name: &str, index: usize, inputs: &[Term], width: u32) -> Term {
    terms.apply(&format!("result {index} of {name}"), inputs, width)
}

/// Whether the atoms have one of the valuations, whose lowest bit is for the first atom.
fn one_of(terms: &mut Terms, atoms: &[Term], valuations: &[u64]) -> Term {
    let (Some((&first, rest)), false) = (atoms.split_first(), valuations.is_empty()) else {
        return Term::from(!valuations.is_empty());
    };
    let [then, otherwise] = [1, 0].map(|bit| {
        let matching = valuations.iter().filter(|valuation| *valuation & 1 == bit);
        one_of(
            terms,
            rest,
            &Vec::from_iter(matching.map(|valuation| valuation >> 1)),
        )
    });
    terms.ite(first, then, otherwise)
}
