//! Lists and text of any length, and what makes bytes UTF-8.

use crate::array::Source;
use veq_terms::{Term, Terms};

const TAIL: (u128, u128) = (0x80, 0xbf);
/// The ranges of the bytes in each kind of character.
const SEQUENCES: [&[(u128, u128)]; 9] = [
    &[(0, 0x7f)],
    &[(0xc2, 0xdf), TAIL],
    &[(0xe0, 0xe0), (0xa0, 0xbf), TAIL],
    &[(0xe1, 0xec), TAIL, TAIL],
    &[(0xed, 0xed), (0x80, 0x9f), TAIL],
    &[(0xee, 0xef), TAIL, TAIL],
    &[(0xf0, 0xf0), (0x90, 0xbf), TAIL, TAIL],
    &[(0xf1, 0xf3), TAIL, TAIL, TAIL],
    &[(0xf4, 0xf4), (0x80, 0x8f), TAIL, TAIL],
];

/// Plain integers or text, as a function of the offset.
#[derive(Clone)]
pub struct List {
    /// What the user calls it.
    pub name: String,
    pub source: Source,
    pub length: Term,
    pub is_text: bool,
}

impl List {
    /// The number of bytes.
    pub fn size(&self, terms: &mut Terms) -> Term {
        let unit = terms.constant(64, self.source.unit as u128);
        terms.mul(self.length, unit)
    }

    /// Whether an offset into text is outside it, or at the start of a character.
    pub fn is_boundary(&self, terms: &mut Terms, offset: Term) -> Term {
        let byte = terms.apply(&self.source.name, &[offset], 8);
        let inside = [
            terms.ult(offset, self.length),
            between(terms, byte, TAIL.0, TAIL.1),
        ];
        let is_inside = terms.all(inside);
        terms.not(is_inside)
    }

    /// What is true of text at any offset: it starts with a character, and one leads to the next.
    pub fn is_utf8_at(&self, terms: &mut Terms, offset: Term) -> Term {
        let offsets = [0, 1, 2, 3, 4].map(|step| {
            let step = terms.constant(64, step);
            terms.add(offset, step)
        });
        let bytes = offsets.map(|offset| terms.apply(&self.source.name, &[offset], 8));
        let ends = offsets.map(|end| {
            let both = [terms.ule(end, self.length), self.is_boundary(terms, end)];
            terms.all(both)
        });
        let is_whole = starts_with_character(terms, &bytes, &ends);
        let (is_first, is_start) = (terms.is_zero(offset), self.is_boundary(terms, offset));
        let is_later = terms.not(is_first);
        let (holds, exists) = (
            terms.ite(is_start, is_whole, is_later),
            terms.ult(offset, self.length),
        );
        terms.implies(exists, holds)
    }
}

pub fn is_utf8(terms: &mut Terms, bytes: &[Term]) -> Term {
    let mut valid_from = vec![Term::TRUE; bytes.len() + 1];
    for start in (0..bytes.len()).rev() {
        valid_from[start] = starts_with_character(terms, &bytes[start..], &valid_from[start..]);
    }
    valid_from[0]
}

/// `ends` says, for each number of bytes, whether a character may end after them.
fn starts_with_character(terms: &mut Terms, bytes: &[Term], ends: &[Term]) -> Term {
    let mut any = Term::FALSE;
    for ranges in SEQUENCES
        .into_iter()
        .filter(|ranges| ranges.len() <= bytes.len())
    {
        let each = ranges.iter().zip(bytes);
        let mut each =
            Vec::from_iter(each.map(|(&(low, high), &byte)| between(terms, byte, low, high)));
        each.push(ends[ranges.len()]);
        let matches = terms.all(each);
        any = terms.or(any, matches);
    }
    any
}

pub fn between(terms: &mut Terms, number: Term, low: u128, high: u128) -> Term {
    let [low, high] = [low, high].map(|bound| terms.constant(terms.width(number), bound));
    if low == high {
        return terms.eq(number, low);
    }
    let both = [terms.ule(low, number), terms.ule(number, high)];
    terms.all(both)
}
