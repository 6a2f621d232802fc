//! Arrays and lists: their lengths, and the patterns that their elements follow.

use super::{Generator, Scale, scramble};
use crate::node::Integer;
use veq_core::{Shape, ShapeId, Value};

/// Longer packed lists are made from a few elements, as drawing each would be slow.
const MOST_DRAWN_SINGLY: usize = 128;

impl Generator<'_> {
    /// Sorts the elements of an array or a list; integers by their numbers.
    pub fn sort(&self, id: ShapeId, elements: &mut [Value]) {
        let shapes = self.domain.shapes;
        match Integer::of(&shapes[shapes.part(id, 0)]).filter(|integer| integer.signed) {
            Some(integer) => elements.sort_by_key(|element| integer.number(element)),
            None => elements.sort(),
        }
    }

    pub(super) fn length(&mut self) -> usize {
        let Scale {
            shortest, longest, ..
        } = self.scale;
        let known = self
            .known_number()
            .and_then(|number| usize::try_from(number).ok());
        let length = match (self.below(100), known) {
            (0..25, Some(known)) if (shortest..=longest).contains(&known) => known,
            (0..35, _) => shortest + self.below(3),
            (35..50, _) => {
                let power = 1 << self.below(longest.max(1).ilog2() as usize + 1);
                self.nudge(power) as usize
            }
            _ => shortest + self.below(longest - shortest + 1),
        };
        length.clamp(shortest, longest)
    }

    pub(super) fn list(&mut self, id: ShapeId) -> Value {
        let element = self.domain.shapes.part(id, 0);
        let packed = self
            .domain
            .shapes
            .packed_size(element)
            .map(|size| size as u64);
        let Some(size) = packed.or(self.domain.size(element)) else {
            return self.domain.simplest(id);
        };
        let mut length = self.length().min(self.room.div_ceil(size) as usize);
        if self.domain.is_recursive(id) {
            length = length.min(self.below(5)).min(self.recursions);
            self.recursions -= length;
        }
        self.room = self.room.saturating_sub(size * length as u64);
        self.elements(id, length)
    }

    /// An array or a list of this length.
    pub(super) fn elements(&mut self, id: ShapeId, length: usize) -> Value {
        if length == 0 {
            return self.domain.collect(id, Vec::new());
        }
        let outer = self.scale;
        (self.scale.shortest, self.scale.longest) =
            (0, (outer.longest / length).clamp(outer.longest.min(6), 40));
        let shapes = self.domain.shapes;
        let value = match shapes.packed_size(shapes.part(id, 0)) {
            Some(size) => self.packed(id, size, length),
            None => Value::Parts(self.patterned(id, length)),
        };
        self.scale = outer;
        // Twice, so that the elements do not crowd it out.
        (0..2).for_each(|_| self.relate(length as u128));
        value
    }

    fn patterned(&mut self, id: ShapeId, length: usize) -> Vec<Value> {
        let element = self.domain.shapes.part(id, 0);
        // Copies of a value that has lists inside would escape the limit on size.
        let is_copied = self.domain.count(element) < u64::MAX
            || self.domain.shapes.scalar_size(element).is_some();
        let kind = self.below(100);
        let mut elements: Vec<Value> = match kind {
            0..30
                if is_copied
                    || (length <= 8
                        && !self.domain.is_recursive(id)
                        && self.is_finitely_nested(element)) =>
            {
                let palette: Vec<Value> =
                    (0..1 + self.below(3)).map(|_| self.draw(element)).collect();
                // The first colour may fill nearly everything.
                let odds = [100, 50, 10][self.below(3)];
                let colour = |_| {
                    let index = if self.chance(odds) {
                        self.below(palette.len())
                    } else {
                        0
                    };
                    palette[index].clone()
                };
                (0..length).map(colour).collect()
            }
            _ => (0..length).map(|_| self.draw(element)).collect(),
        };
        if self.chance(20) {
            self.sort(id, &mut elements);
            if self.chance(25) {
                elements.reverse();
            }
        }
        elements
    }

    /// Whether no value inside this shape can nest without bound.
    fn is_finitely_nested(&self, id: ShapeId) -> bool {
        let inside = self.domain.shapes.reachable(id);
        !inside
            .into_iter()
            .any(|part| self.domain.is_recursive(part))
    }

    fn packed(&mut self, id: ShapeId, size: usize, length: usize) -> Value {
        let is_array = matches!(self.domain.shapes[id], Shape::Array { .. });
        let is_long = length > MOST_DRAWN_SINGLY;
        // Bit patterns make large numbers, which the smallest scales are there to avoid.
        let may_be_large = self.scale.bits >= 9;
        if may_be_large
            && self.chance(if is_array && length > 8 {
                70
            } else if is_array || is_long {
                35
            } else {
                10
            })
        {
            return Value::Bytes(self.bitmap(size, length));
        }
        if size == 1 && !is_long && self.chance(15) {
            let mut bytes = self.text().into_bytes();
            if let Some(constant) = self.pick(self.texts).filter(|_| self.chance(50)) {
                bytes.splice(0..0, constant.iter().copied());
            }
            bytes.resize(
                if is_array {
                    length
                } else {
                    bytes.len().min(MOST_DRAWN_SINGLY)
                },
                0,
            );
            return Value::Bytes(bytes);
        }
        if !is_long {
            let elements = self.patterned(id, length);
            return self.domain.collect(id, elements);
        }
        let mut bytes = vec![0; size * length];
        match self.below(100) {
            0..15 => {}
            15..35 => {
                let period = 2 + self.below(60);
                self.tile(id, period, &mut bytes);
            }
            35..45 => {
                let step = 1 + self.below(3);
                let most = u128::MAX >> (129 - 8 * size);
                for (index, element) in bytes.chunks_mut(size).enumerate() {
                    element
                        .copy_from_slice(&most.min((index * step) as u128).to_le_bytes()[..size]);
                }
            }
            // The same element throughout, but for a few places or for the end.
            kind => {
                self.tile(id, 1, &mut bytes);
                let spikes = if kind < 75 { self.below(5) } else { 0 };
                for _ in 0..spikes {
                    let index = self.position(length);
                    self.tile(id, 1, &mut bytes[index * size..][..size]);
                }
                if kind >= 75 {
                    let tail = &mut bytes[(length - 1 - self.below(length / 2)) * size..];
                    match may_be_large && self.chance(50) {
                        true => self.noise(tail),
                        false => self.tile(id, 40, tail),
                    }
                }
            }
        }
        Value::Bytes(bytes)
    }

    /// Fills `bytes` by repeating `period` new elements.
    fn tile(&mut self, id: ShapeId, period: usize, bytes: &mut [u8]) {
        let elements = self.patterned(id, period);
        if let Value::Bytes(block) = self.domain.collect(id, elements) {
            let mut filled = block.len().min(bytes.len());
            bytes[..filled].copy_from_slice(&block[..filled]);
            while filled < bytes.len() {
                let count = filled.min(bytes.len() - filled);
                bytes.copy_within(..count, filled);
                filled += count;
            }
        }
    }

    /// The elements as one row of bits: even, random, or even but for a few bits or runs.
    fn bitmap(&mut self, size: usize, length: usize) -> Vec<u8> {
        let count = size * length * 8;
        let background = if self.chance(65) { 0 } else { 0xff };
        let mut bytes = vec![background; size * length];
        let kind = self.below(100);
        let runs = match kind {
            0..18 => 0,
            18..30 => {
                self.noise(&mut bytes);
                0
            }
            30..40 => {
                let start = self.position(bytes.len());
                let end = start + 1 + self.position(bytes.len() - start);
                self.noise(&mut bytes[start..end]);
                0
            }
            40..65 => 1,
            _ => 1 + self.magnitude(4) as usize,
        };
        for _ in 0..runs {
            let start = self.position(count);
            let end = start
                + 1
                + if kind.is_multiple_of(2) {
                    0
                } else {
                    self.position(count - start)
                };
            flip(&mut bytes, start, end);
            for related in [start, end, end - start, start / (size * 8)] {
                self.relate(related as u128);
            }
        }
        bytes
    }

    /// An index below `count`, often at an edge.
    fn position(&mut self, count: usize) -> usize {
        let outer = std::mem::replace(&mut self.scale.bits, 128);
        let position = self.between(0..=count as i128 - 1);
        self.scale.bits = outer;
        position as usize
    }

    fn noise(&mut self, bytes: &mut [u8]) {
        let mut word = self.bits() as u64;
        let (words, rest) = bytes.as_chunks_mut::<8>();
        for chunk in words {
            word = scramble(word);
            *chunk = word.to_le_bytes();
        }
        rest.copy_from_slice(&scramble(word).to_le_bytes()[..rest.len()]);
    }
}

/// Inverts the bits `start..end`.
fn flip(bytes: &mut [u8], start: usize, end: usize) {
    let (words, rest) = bytes[start / 8..end / 8].as_chunks_mut::<16>();
    words
        .iter_mut()
        .for_each(|word| *word = (!u128::from_ne_bytes(*word)).to_ne_bytes());
    rest.iter_mut().for_each(|byte| *byte = !*byte);
    for edge in [start, end] {
        if let Some(byte) = bytes.get_mut(edge / 8) {
            *byte ^= (1 << (edge % 8)) - 1;
        }
    }
}
