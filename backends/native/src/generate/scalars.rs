//! Integers, floats and characters.

use super::Generator;
use crate::node::Integer;
use std::ops::RangeInclusive;
use veq_core::Value;

impl Generator<'_> {
    /// A number of a range that is not empty, often at one of its edges.
    pub fn between(&mut self, range: RangeInclusive<i128>) -> i128 {
        let (low, high) = (*range.start(), *range.end());
        let span = high.abs_diff(low);
        let width = 128 - span.leading_zeros();
        let known = self.known_number().map(|number| number as i128);
        let number = if width > self.scale.bits {
            let (anchor, offset) = (0.clamp(low, high), self.magnitude(self.scale.bits));
            match anchor == high || (anchor > low && self.chance(25)) {
                true => anchor.saturating_sub_unsigned(offset),
                false => anchor.saturating_add_unsigned(offset),
            }
        } else if let Some(known) = known.filter(|known| range.contains(known) && self.chance(35)) {
            known
        } else {
            let uniform = self.bits() % span.saturating_add(1);
            match self.below(100) {
                0..12 => low,
                12..30 => high,
                30..44 => low.saturating_add_unsigned(self.magnitude(width)),
                44..56 => high.saturating_sub_unsigned(self.magnitude(width)),
                56..70 => {
                    let aligned =
                        low.wrapping_add_unsigned(uniform) & -1 << self.below(width as usize);
                    self.nudge(aligned as u128) as i128
                }
                _ => low.wrapping_add_unsigned(uniform),
            }
        };
        number.clamp(low, high)
    }

    /// Below `2^bits`, with every length in bits equally likely.
    pub fn magnitude(&mut self, bits: u32) -> u128 {
        let length = self.below(bits as usize + 1) as u32;
        let top = if length == 0 { 0 } else { 1 << (length - 1) };
        self.bits().unbounded_shr(128 - length) | top
    }

    /// A constant from the code or a number of this case, or a neighbour of one.
    pub fn known_number(&mut self) -> Option<u128> {
        let related = !self.related.is_empty() && self.chance(60);
        let number = match related {
            true => self.related_number()?,
            false => *self.pick(self.numbers)?,
        };
        Some(self.nudge(number))
    }

    pub(super) fn integer(&mut self, integer: Integer) -> Value {
        let bits = match self.scale.bits < integer.bits {
            true => self.small_integer(integer),
            false => self.any_integer(integer),
        };
        let value = integer.value(bits);
        self.relate(integer.number(&value).unwrap_or(0) as u128);
        value
    }

    pub(super) fn float(&mut self, bits: u32) -> Value {
        const SPECIAL: [f64; 10] = {
            let (single, tiny) = (f32::MAX as f64, f32::MIN_POSITIVE as f64);
            [
                0.0,
                1.0,
                0.5,
                0.1,
                f64::NAN,
                f64::INFINITY,
                f64::MAX,
                f64::MIN_POSITIVE,
                single,
                tiny,
            ]
        };
        let sign = if self.chance(35) { -1.0 } else { 1.0 };
        let index = self.below(self.related_floats.len());
        let small = self.magnitude(self.scale.bits.min(12)) as f64;
        let number = match self.below(100) {
            0..15 if index < self.related_floats.len() => self.related_floats[index],
            kind if self.scale.bits < 32 || kind < 25 => {
                sign * small / f64::from(1 << self.below(3))
            }
            0..50 => sign * SPECIAL[self.below(SPECIAL.len())],
            50..62 => match (self.pick(self.numbers), self.below(3)) {
                (Some(&constant), 0) => constant as i128 as f64,
                (Some(&constant), _) if constant >> 32 == 0 => {
                    f32::from_bits(constant as u32).into()
                }
                (constant, _) => f64::from_bits(constant.map_or(1, |&constant| constant as u64)),
            },
            62..70 => sign * 2f64.powi(self.below(130) as i32),
            70..85 => sign * (small + 1.0) * (self.bits() as u64 as f64 / u64::MAX as f64),
            _ if bits == 32 => self.sample(proptest::num::f32::ANY).into(),
            _ => self.sample(proptest::num::f64::ANY),
        };
        if self.related_floats.len() < 16 {
            self.related_floats.push(number);
        }
        let exact = match bits {
            32 => u128::from((number as f32).to_bits()),
            _ => u128::from(number.to_bits()),
        };
        let nearby = if self.chance(20) {
            self.nudge(exact)
        } else {
            exact
        };
        Value::Scalar(nearby & u128::MAX >> (128 - bits))
    }

    pub(super) fn character(&mut self) -> char {
        // The edges of each UTF-8 width and of the ASCII classes, and letters whose case is odd.
        const EDGES: &[char] = &[
            '\0',
            '\t',
            '\n',
            '\r',
            ' ',
            '/',
            '0',
            '9',
            ':',
            '@',
            'A',
            'Z',
            '[',
            '`',
            'a',
            'z',
            '{',
            '\u{7f}',
            '\u{80}',
            '\u{85}',
            '\u{a0}',
            'ß',
            'é',
            'ÿ',
            'İ',
            'Σ',
            '٣',
            '\u{7ff}',
            '\u{800}',
            '\u{2003}',
            '\u{212a}',
            '\u{d7ff}',
            '\u{e000}',
            '\u{ffff}',
            '\u{10000}',
            '\u{10ffff}',
        ];
        let known = self
            .known_number()
            .and_then(|number| char::from_u32(number.try_into().ok()?));
        let character = match (self.below(100), known) {
            (0..20, Some(known)) => known,
            (0..45, _) => EDGES[self.below(EDGES.len())],
            (45..80, _) => char::from(b' ' + self.below(95) as u8),
            _ => self.sample(proptest::char::any()),
        };
        self.relate(character.into());
        character
    }

    /// The number itself, or a neighbour.
    pub(super) fn nudge(&mut self, number: u128) -> u128 {
        number.wrapping_add_signed([0, 0, 0, 0, 1, 1, -1, -1][self.below(8)])
    }

    fn related_number(&mut self) -> Option<u128> {
        let index = self.below(self.related.len());
        self.related.get(index).copied()
    }

    fn small_integer(&mut self, integer: Integer) -> u128 {
        let bits = self.scale.bits;
        let known = self
            .known_number()
            .filter(|&known| (known as i128).unsigned_abs() >> bits == 0);
        let magnitude = match (self.below(10), known) {
            (0..3, Some(known)) if integer.signed || known >> bits == 0 => return known,
            (0..7, _) => self.bits() >> (128 - bits),
            _ => self.magnitude(bits),
        };
        self.with_sign(magnitude, integer)
    }

    fn any_integer(&mut self, integer: Integer) -> u128 {
        let most = integer.mask() >> u32::from(integer.signed);
        let place = self.below(integer.bits as usize) as u32;
        let kind = self.below(100);
        if kind < 28
            && let Some(known) = self.known_number()
        {
            // With its complement, a number sums to the brink of a carry.
            return if self.chance(20) { !known } else { known };
        }
        let magnitude = match kind {
            28..40 => {
                return [0, 0, 1, most, most, most - 1, !most, !most | 1, u128::MAX][self.below(9)];
            }
            40..46 if !self.related.is_empty() => {
                let other = self.related_number().unwrap_or(0);
                let derived = match self.below(6) {
                    0 => other.wrapping_neg(),
                    1 => most.wrapping_sub(other),
                    2 => most / other.max(1),
                    3 => other.wrapping_mul(2 + self.below(3) as u128),
                    4 => other ^ 1 << place,
                    _ => other.wrapping_add(self.magnitude(6)),
                };
                return self.nudge(derived);
            }
            46..57 => self.nudge(1 << place),
            57..68 => self.magnitude(5),
            68..78 => self.magnitude(integer.bits),
            78..82 => most - (self.magnitude(integer.bits) >> 2),
            // Runs of set bits, where carries and masks go wrong.
            82..87 => (most >> place << self.below(place as usize + 1)) ^ self.magnitude(2),
            _ => return self.bits(),
        };
        self.with_sign(magnitude, integer)
    }

    fn with_sign(&mut self, magnitude: u128, integer: Integer) -> u128 {
        match integer.signed && self.chance(35) {
            true => magnitude.wrapping_neg(),
            false => magnitude,
        }
    }
}
