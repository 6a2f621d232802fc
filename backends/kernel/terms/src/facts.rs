//! What is known about a term's value without solving: some bits, and a range.

use crate::arena::{Node, Op, Term, Terms};
use crate::value::{Random, bit, length, mask, signed};
use ethnum::{I256, U256};
use rustc_hash::FxHashSet;

/// The bits of a term that are the same in every model.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct KnownBits {
    /// The bits that are always 0.
    pub zeros: u128,
    /// The bits that are always 1.
    pub ones: u128,
}

impl Terms {
    /// Inclusive bounds on the unsigned value. A bound beyond 128 bits is given as `u128::MAX`.
    pub fn range(&self, term: Term) -> (u128, u128) {
        let facts = self.facts(term);
        let saturate = |bound: U256| bound.min(mask(128)).as_u128();
        (saturate(facts.min), saturate(facts.max))
    }

    /// What is known of the lowest 128 bits.
    pub fn known_bits(&self, term: Term) -> KnownBits {
        let facts = self.facts(term);
        KnownBits {
            zeros: facts.zeros.as_u128(),
            ones: facts.ones.as_u128(),
        }
    }

    /// A sorted list that holds every value the term can take, and perhaps others; or `None` if
    /// no list of at most `limit` values was found.
    pub fn possible_values(&self, term: Term, limit: usize) -> Option<Vec<u128>> {
        let facts = self.facts(term);
        let mut values = self
            .values_of_arms(term, limit)
            .or_else(|| facts.values(limit))?;
        values.retain(|&value| facts.admits(value));
        values
            .into_iter()
            .map(|value| value.try_into().ok())
            .collect()
    }

    /// The values of the arms of nested choices, which may lie far apart.
    fn values_of_arms(&self, term: Term, limit: usize) -> Option<Vec<U256>> {
        let (mut pending, mut seen) = (vec![term], FxHashSet::default());
        let mut values = std::collections::BTreeSet::new();
        while let Some(term) = pending.pop() {
            if !seen.insert(term) {
                continue;
            }
            match self.node(term) {
                Node::Ite(_, a, b) => pending.extend([a, b]),
                _ => values.extend(self.facts(term).values(limit)?),
            }
            if values.len() > limit || seen.len() / 16 > limit {
                return None;
            }
        }
        Some(values.into_iter().collect())
    }

    /// An arbitrary but fixed value within a term's range.
    pub fn sample(&self, term: Term) -> U256 {
        let (facts, mut random) = (
            self.facts(term),
            Random(term.index().unwrap_or_default() as u64),
        );
        (random.wide() & mask(length(facts.max)) & !facts.zeros | facts.ones)
            .clamp(facts.min, facts.max)
    }

    /// Inclusive bounds on the signed value.
    pub fn signed_range(&self, term: Term) -> (I256, I256) {
        let (facts, width) = (self.facts(term), self.width(term));
        if bit(facts.min, width - 1) == bit(facts.max, width - 1) {
            return (signed(facts.min, width), signed(facts.max, width));
        }
        let max = mask(facts.signed_width - 1).as_i256();
        (!max, max)
    }

    /// The facts of a node, from those of its operands.
    pub(crate) fn infer(&self, node: Node, width: u32) -> Facts {
        let (all, any) = (mask(width), Facts::any(width));
        let facts = match node {
            Node::Const | Node::Var(_) | Node::Apply(..) => return any,
            Node::Not(a) => return self.facts(a).not(width),
            Node::Binary(Op::Eq | Op::Ult | Op::Slt, ..) => return any,
            Node::Binary(op, a, b) => binary(op, self.facts(a), self.facts(b), width),
            Node::Ite(condition, a, b) => {
                let then = self.facts_given(a, condition, true);
                then.join(self.facts_given(b, condition, false))
            }
            Node::Extract(source, low, _) => {
                let a = self.facts(source);
                let (min, max) = (a.min >> low, a.max >> low);
                let wraps = min & !all != max & !all;
                Facts {
                    zeros: (a.zeros >> low) & all,
                    ones: (a.ones >> low) & all,
                    min: if wraps { U256::ZERO } else { min & all },
                    max: if wraps { all } else { max & all },
                    signed_width: a.signed_width.saturating_sub(low).max(1),
                }
            }
            Node::Concat(high, low) => {
                let (a, b, shift) = (self.facts(high), self.facts(low), self.width(low));
                Facts {
                    zeros: a.zeros << shift | b.zeros,
                    ones: a.ones << shift | b.ones,
                    min: a.min << shift | b.min,
                    max: a.max << shift | b.max,
                    signed_width: a.signed_width + shift,
                }
            }
            Node::Sext(source, _) => {
                let a = self.facts(source);
                let extend = |value| signed(value, self.width(source)).as_u256() & all;
                let [zeros, ones, min, max] = [a.zeros, a.ones, a.min, a.max].map(extend);
                Facts {
                    zeros,
                    ones,
                    min,
                    max,
                    ..a
                }
            }
            Node::Lookup(table, index, _) => {
                let table = &self.tables[table];
                let beyond = (self.range(index).1 >= table.len() as u128).then_some(0);
                let values = table.iter().copied().chain(beyond);
                let each = values.map(|value| Facts::exactly(value.into(), width));
                each.reduce(Facts::join).unwrap_or(any)
            }
        };
        facts.tightened(width)
    }

    /// The facts of an arm, given that a comparison has some outcome. This bounds `min` and `max`.
    fn facts_given(&self, arm: Term, condition: Term, holds: bool) -> Facts {
        let mut facts = self.facts(arm);
        if let Node::Binary(Op::Ult, a, b) = self.node(condition) {
            let (less, more) = if holds { (a, b) } else { (b, a) };
            let gap = U256::from(holds);
            if arm == less {
                facts.max = facts
                    .max
                    .min(self.facts(more).max.saturating_sub(gap))
                    .max(facts.min);
            } else if arm == more {
                facts.min = facts
                    .min
                    .max(self.facts(less).min.saturating_add(gap))
                    .min(facts.max);
            }
        }
        facts
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Facts {
    pub zeros: U256,
    pub ones: U256,
    pub min: U256,
    pub max: U256,
    /// The value is the sign extension of this many low bits.
    pub signed_width: u32,
}

impl Facts {
    pub fn exactly(value: U256, width: u32) -> Facts {
        let zeros = value ^ mask(width);
        Facts {
            zeros,
            ones: value,
            min: value,
            max: value,
            signed_width: length(value.min(zeros)) + 1,
        }
    }

    pub fn admits(&self, value: U256) -> bool {
        (self.min..=self.max).contains(&value) && value & self.zeros == 0 && !value & self.ones == 0
    }

    /// Whether no value meets both.
    pub fn excludes(&self, other: &Facts) -> bool {
        self.max < other.min
            || other.max < self.min
            || (self.zeros & other.ones) | (self.ones & other.zeros) != 0
    }

    fn any(width: u32) -> Facts {
        let zero = U256::ZERO;
        Facts {
            zeros: zero,
            ones: zero,
            min: zero,
            max: mask(width),
            signed_width: width,
        }
    }

    fn not(self, width: u32) -> Facts {
        let all = mask(width);
        Facts {
            zeros: self.ones,
            ones: self.zeros,
            min: self.max ^ all,
            max: self.min ^ all,
            ..self
        }
    }

    fn join(self, other: Facts) -> Facts {
        Facts {
            zeros: self.zeros & other.zeros,
            ones: self.ones & other.ones,
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            signed_width: self.signed_width.max(other.signed_width),
        }
    }

    /// Lets the bits and the range improve each other.
    fn tightened(mut self, width: u32) -> Facts {
        let all = mask(width);
        self.min = self.min.max(self.ones);
        self.max = self.max.min(self.zeros ^ all);
        let prefix = all & !mask(length(self.min ^ self.max));
        self.ones |= self.min & prefix;
        self.zeros |= !self.min & prefix;
        self.min = self.min.max(self.ones);
        self.max = self.max.min(self.zeros ^ all);
        let magnitude = length(self.max.min(self.min ^ all));
        self.signed_width = self.signed_width.min(magnitude + 1).min(width);
        self
    }

    /// Every admitted value in order, if there are at most `limit`.
    fn values(&self, limit: usize) -> Option<Vec<U256>> {
        let free = !(self.zeros | self.ones) & mask(length(self.max));
        let (mut values, mut pending) = (Vec::new(), vec![(self.ones, free)]);
        while let Some((value, free)) = pending.pop() {
            if value > self.max || value | free < self.min {
                continue;
            }
            if free != 0 {
                let top = U256::ONE << (length(free) - 1);
                pending.extend([(value | top, free ^ top), (value, free ^ top)]);
            } else if values.len() == limit {
                return None;
            } else {
                values.push(value);
            }
        }
        Some(values)
    }
}

fn binary(op: Op, a: Facts, b: Facts, width: u32) -> Facts {
    let (all, mut result) = (mask(width), Facts::any(width));
    let trailing_zeros = |facts: Facts| (!facts.zeros).trailing_zeros();
    let shift = |amount: U256| amount.min(width.into()).as_u32();
    let right = |value: U256, amount| value.checked_shr(shift(amount)).unwrap_or_default();
    match op {
        Op::And => {
            (result.zeros, result.ones) = (a.zeros | b.zeros, a.ones & b.ones);
            result.max = a.max.min(b.max);
            result.signed_width = a.signed_width.max(b.signed_width);
        }
        Op::Xor => {
            result.zeros = (a.zeros & b.zeros) | (a.ones & b.ones);
            result.ones = (a.zeros & b.ones) | (a.ones & b.zeros);
            result.signed_width = a.signed_width.max(b.signed_width);
        }
        Op::Add => return sum(a, b, width),
        Op::Sub => return sum(a.not(width), b, width).not(width),
        Op::Mul => {
            result.zeros = mask((trailing_zeros(a) + trailing_zeros(b)).min(width));
            if let Some(max) = a.max.checked_mul(b.max).filter(|&max| max <= all) {
                (result.min, result.max) = (a.min * b.min, max);
            }
            result.signed_width = a.signed_width + b.signed_width;
        }
        Op::Udiv => {
            result.min = a.min.checked_div(b.max).unwrap_or(all);
            result.max = a.max.checked_div(b.min).unwrap_or(all);
        }
        Op::Urem => {
            result.max = if b.min == 0 {
                a.max
            } else {
                a.max.min(b.max - 1)
            }
        }
        Op::Shl => {
            result.zeros = mask((trailing_zeros(a) + shift(b.min)).min(width));
            if a.max != 0 && length(a.max) + shift(b.max) <= width {
                (result.min, result.max) = (a.min << shift(b.min), a.max << shift(b.max));
            }
        }
        Op::Lshr => (result.min, result.max) = (right(a.min, b.max), right(a.max, b.min)),
        Op::Ashr => result.signed_width = a.signed_width,
        Op::Eq | Op::Ult | Op::Slt => {}
    }
    result
}

fn sum(a: Facts, b: Facts, width: u32) -> Facts {
    let all = mask(width);
    // A carry is known where the least and the greatest sum that the bits allow agree on it.
    let (least, greatest) = (
        a.ones.wrapping_add(b.ones),
        (!a.zeros).wrapping_add(!b.zeros),
    );
    let carries = (least ^ a.ones ^ b.ones) | !(greatest ^ a.zeros ^ b.zeros);
    let known = (a.zeros | a.ones) & (b.zeros | b.ones) & carries;
    let wraps_alike = (a.min > all - b.min) == (a.max > all - b.max);
    Facts {
        zeros: !least & known,
        ones: least & known,
        min: if wraps_alike {
            a.min.wrapping_add(b.min) & all
        } else {
            U256::ZERO
        },
        max: if wraps_alike {
            a.max.wrapping_add(b.max) & all
        } else {
            all
        },
        signed_width: a.signed_width.max(b.signed_width) + 1,
    }
}
