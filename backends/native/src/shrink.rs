//! Makes a case simpler for as long as it keeps some property.

use crate::domain::Domain;
use crate::node::{Integer, Node};
use std::ops::Range;
use veq_core::{Case, Harness, Shape, Value};

/// The most failed attempts at one chunk size, and at blanking one list. Without these limits a
/// long list in which every element matters would cost an attempt for each.
const MOST_FAILED_CUTS: usize = 12;
const MOST_BLANKINGS: usize = 160;
/// Longer lists have only this many elements shrunk one by one.
const MOST_ELEMENTS: usize = 48;

/// `case` must have the property. Stops early once it `is_late`.
pub fn shrink(
    harness: &Harness,
    domain: &Domain,
    case: Case,
    passes: usize,
    is_late: &dyn Fn() -> bool,
    keeps: &mut dyn FnMut(&Case) -> bool,
) -> Case {
    let mut shrinker = Shrinker {
        harness,
        domain,
        case,
        is_late,
        keeps,
        improved: false,
    };
    for _ in 0..passes {
        shrinker.steps();
        for root in Node::roots(harness, &shrinker.case) {
            shrinker.node(&root);
        }
        shrinker.pairs();
        if !std::mem::take(&mut shrinker.improved) {
            break;
        }
    }
    shrinker.case
}

struct Shrinker<'a> {
    harness: &'a Harness,
    domain: &'a Domain<'a>,
    case: Case,
    is_late: &'a dyn Fn() -> bool,
    keeps: &'a mut dyn FnMut(&Case) -> bool,
    improved: bool,
}

impl Shrinker<'_> {
    fn is_late(&self) -> bool {
        (self.is_late)()
    }

    fn accepts(&mut self) -> bool {
        let kept = !self.is_late() && (self.keeps)(&self.case);
        self.improved |= kept;
        kept
    }

    /// Keeps the changes if they are changes and the property survives.
    fn attempt<const N: usize>(&mut self, changes: [(&Node, Value); N]) -> bool {
        let shapes = self.domain.shapes;
        if changes
            .iter()
            .all(|(node, value)| node.get(&self.case) == Some(value))
        {
            return false;
        }
        let earlier =
            changes.map(|(node, value)| (node, node.write(shapes, &mut self.case, value)));
        let kept = self.accepts();
        for (node, value) in earlier.into_iter().filter(|_| !kept) {
            value.and_then(|value| node.write(shapes, &mut self.case, value));
        }
        kept
    }

    fn steps(&mut self) {
        self.cut(self.case.steps.len(), |shrinker, range| {
            if range.len() == shrinker.case.steps.len() {
                return false;
            }
            let start = range.start;
            let removed: Vec<_> = shrinker.case.steps.drain(range).collect();
            let kept = shrinker.accepts();
            if !kept {
                shrinker.case.steps.splice(start..start, removed);
            }
            kept
        });
    }

    /// Offers ever smaller chunks of `length` things for removal, from the end.
    fn cut(&mut self, mut length: usize, mut remove: impl FnMut(&mut Self, Range<usize>) -> bool) {
        let mut chunk = length;
        while chunk > 0 && !self.is_late() {
            let allowed = if length <= MOST_ELEMENTS {
                length
            } else if length <= 512 {
                MOST_FAILED_CUTS
            } else {
                3
            };
            let (mut end, mut failures) = (length, 0);
            while end > 0 && failures < allowed {
                let start = end.saturating_sub(chunk);
                match remove(self, start..end) {
                    true => length -= end - start,
                    false => failures += 1,
                }
                // The last attempt is spent on the other end.
                end = if failures + 1 == allowed {
                    start.min(chunk)
                } else {
                    start
                };
            }
            chunk = if chunk == 1 {
                0
            } else {
                chunk.div_ceil(2).min(length)
            };
        }
    }

    fn node(&mut self, node: &Node) {
        let shapes = self.domain.shapes;
        let Some(value) = node.read(shapes, &self.case).filter(|_| !self.is_late()) else {
            return;
        };
        let simplest = self.domain.simplest(node.shape);
        if value == simplest
            || (shapes[node.shape] != Shape::Char && self.attempt([(node, simplest)]))
        {
            return;
        }
        match (value, &shapes[node.shape]) {
            (Value::Scalar(bits), shape) => self.scalar(node, shape, bits),
            (Value::Bytes(text), Shape::Text) => self.text(node, &String::from_utf8_lossy(&text)),
            (Value::Variant(index, _), Shape::Choice { variants }) => {
                let hoisted = self.hoist(node);
                let smaller = |other: &usize| {
                    self.domain
                        .size(variants[*other])
                        .is_some_and(|size| Some(size) <= self.domain.size(variants[index]))
                };
                let earlier: Vec<usize> = (0..index).filter(smaller).take(16).collect();
                let replace = |other: usize| {
                    let record = Box::new(self.domain.simplest(variants[other]));
                    self.attempt([(node, Value::Variant(other, record))])
                };
                if hoisted {
                    self.node(node);
                } else if !earlier.into_iter().any(replace) {
                    self.node(&node.part(shapes, index));
                }
            }
            (_, Shape::Record { fields, .. }) => {
                (0..fields.len()).for_each(|index| self.node(&node.part(shapes, index)))
            }
            _ if self.hoist(node) => self.node(node),
            _ => self.list(node),
        }
    }

    /// Replaces a recursive value by one from inside it.
    fn hoist(&mut self, node: &Node) -> bool {
        if !self.domain.is_recursive(node.shape) {
            return false;
        }
        let shapes = self.domain.shapes;
        let inside = Node::with_insides(vec![node.clone()], shapes, &self.case);
        let mut alike = inside
            .iter()
            .skip(1)
            .filter(|inner| inner.shape == node.shape)
            .take(8);
        alike.any(|inner| {
            inner
                .read(shapes, &self.case)
                .is_some_and(|value| self.attempt([(node, value)]))
        })
    }

    fn scalar(&mut self, node: &Node, shape: &Shape, bits: u128) {
        match (shape, Integer::of(shape)) {
            (_, Some(integer)) => {
                let negative = integer.signed && bits >> (integer.bits - 1) == 1;
                let magnitude = if negative {
                    bits.wrapping_neg() & integer.mask()
                } else {
                    bits
                };
                let positive = integer.value(magnitude);
                let negative = negative
                    && (positive == Value::Scalar(bits) || !self.attempt([(node, positive)]));
                self.descend(magnitude, |shrinker, magnitude| {
                    let bits = if negative {
                        magnitude.wrapping_neg()
                    } else {
                        magnitude
                    };
                    shrinker.attempt([(node, integer.value(bits))])
                });
            }
            (Shape::Char, _) => {
                let scalar = |character: char| Value::Scalar(character.into());
                let character = char::from_u32(bits as u32).unwrap_or_default();
                self.character(character, |shrinker, character| {
                    shrinker.attempt([(node, scalar(character))])
                });
            }
            (&Shape::Float { bits: width }, _) => {
                let number = if width == 32 {
                    f32::from_bits(bits as u32).into()
                } else {
                    f64::from_bits(bits as u64)
                };
                let encode = |number: f64| {
                    if width == 32 {
                        u128::from((number as f32).to_bits())
                    } else {
                        number.to_bits().into()
                    }
                };
                let rounded = [
                    1.0,
                    -1.0,
                    2.0,
                    0.5,
                    number.abs().trunc(),
                    number.trunc(),
                    (number * 16.0).trunc() / 16.0,
                ];
                let mut simpler = rounded
                    .map(encode)
                    .into_iter()
                    .take_while(|&simpler| simpler != bits);
                simpler.any(|bits| self.attempt([(node, Value::Scalar(bits))]));
            }
            _ => {}
        }
    }

    /// Looks for the least positive number that `set` accepts: first its length in bits, then its
    /// high bits. Clearing one bit at a time keeps the alignment that halving an interval loses.
    fn descend(&mut self, mut number: u128, mut set: impl FnMut(&mut Self, u128) -> bool) {
        if let Some(small) = (1..number.min(3)).find(|&small| set(self, small)) {
            number = small;
        }
        let (mut failing, mut length) = (1, 128 - number.leading_zeros());
        while failing + 1 < length {
            let middle = (failing + length) / 2;
            let mask = (1 << middle) - 1;
            let candidates = [number >> (length - middle), number & mask, mask];
            match candidates
                .into_iter()
                .find(|&smaller| smaller > 0 && set(self, smaller))
            {
                Some(smaller) => (number, length) = (smaller, 128 - smaller.leading_zeros()),
                None => failing = middle,
            }
        }
        for bit in (0..length).rev().map(|place| 1 << place) {
            if number > bit && set(self, number - bit) {
                number -= bit;
            }
        }
    }

    fn character(&mut self, character: char, mut set: impl FnMut(&mut Self, char) -> bool) {
        let mut plain = ['a', '0', ' ']
            .into_iter()
            .take_while(|&plain| plain != character);
        if !plain.any(|plain| set(self, plain)) && !character.is_ascii() {
            self.descend(character.into(), |shrinker, code| {
                char::from_u32(code as u32).is_some_and(|lower| set(shrinker, lower))
            });
        }
    }

    fn text(&mut self, node: &Node, text: &str) {
        let mut characters: Vec<char> = text.chars().collect();
        let mut replace = |shrinker: &mut Self, range: Range<usize>, with: Option<char>| {
            let mut changed = characters.clone();
            changed.splice(
                range.clone(),
                with.into_iter()
                    .flat_map(|with| range.clone().map(move |_| with)),
            );
            let kept =
                shrinker.attempt([(node, Value::Bytes(String::from_iter(&changed).into_bytes()))]);
            if kept {
                characters = changed;
            }
            kept
        };
        self.cut(text.chars().count(), |shrinker, range| {
            replace(shrinker, range, None)
        });
        let Some(Value::Bytes(rest)) = node.read(self.domain.shapes, &self.case) else {
            return;
        };
        let rest: Vec<char> = String::from_utf8_lossy(&rest).chars().collect();
        if rest.len() > MOST_ELEMENTS {
            return self.blank(rest.len(), |shrinker, range| {
                rest[range.clone()].iter().all(|&it| it == 'a')
                    || replace(shrinker, range, Some('a'))
            });
        }
        for (index, &character) in rest.iter().enumerate() {
            self.character(character, |shrinker, with| {
                replace(shrinker, index..index + 1, Some(with))
            });
        }
    }

    fn list(&mut self, node: &Node) {
        let shapes = self.domain.shapes;
        let element = shapes.part(node.shape, 0);
        let (size, simplest) = (
            shapes.packed_size(element).unwrap_or(1),
            self.domain.simplest(element),
        );
        // Removes the range or fills it, and says whether the list now is as asked.
        let edit = |shrinker: &mut Self, range: Range<usize>, with: Option<&Value>| {
            let Some(mut list) = node.read(shapes, &shrinker.case) else {
                return false;
            };
            match (&mut list, with) {
                (Value::Bytes(bytes), None) => {
                    drop(bytes.drain(range.start * size..range.end * size))
                }
                (Value::Bytes(bytes), Some(Value::Scalar(bits))) => {
                    bytes[range.start * size..range.end * size]
                        .copy_from_slice(&bits.to_le_bytes()[..size].repeat(range.len()));
                }
                (Value::Parts(parts), None) => drop(parts.drain(range)),
                (Value::Parts(parts), Some(with)) => parts[range].fill(with.clone()),
                _ => {}
            }
            node.get(&shrinker.case) == Some(&list) || shrinker.attempt([(node, list)])
        };
        if let Shape::List { .. } = shapes[node.shape] {
            self.cut(node.length(shapes, &self.case), |shrinker, range| {
                edit(shrinker, range, None)
            });
        }
        let length = node.length(shapes, &self.case);
        if length > 8 {
            // Where zeros will not do, a run of one element is still short to read.
            let first = node.part(shapes, 0).read(shapes, &self.case);
            let filler = first.filter(|_| length > MOST_ELEMENTS);
            self.blank(length, |shrinker, range| {
                edit(shrinker, range, Some(&simplest))
            });
            if self.unsimple(node, &simplest).len() > MOST_ELEMENTS {
                self.blank(length, |shrinker, range| {
                    edit(shrinker, range, filler.as_ref())
                });
            }
        }
        let indices = self.unsimple(node, &simplest);
        if indices.len() <= MOST_ELEMENTS {
            indices
                .into_iter()
                .for_each(|index| self.node(&node.part(shapes, index)));
        }
    }

    /// The indices of elements that are not the simplest, up to one more than can be shrunk.
    fn unsimple(&self, node: &Node, simplest: &Value) -> Vec<usize> {
        let list = node.get(&self.case);
        let elements = list.map_or(Vec::new(), |list| {
            list.elements(self.domain.shapes, node.shape)
        });
        (0..elements.len())
            .filter(|&index| elements[index] != *simplest)
            .take(MOST_ELEMENTS + 1)
            .collect()
    }

    /// Offers the whole for filling, then the halves of whatever was refused.
    fn blank(&mut self, length: usize, mut fill: impl FnMut(&mut Self, Range<usize>) -> bool) {
        let mut pending = std::collections::VecDeque::from([(0, length)]);
        for _ in 0..MOST_BLANKINGS {
            let Some((start, end)) = pending.pop_front().filter(|_| !self.is_late()) else {
                return;
            };
            if !fill(self, start..end) && end - start > 1 {
                pending.extend([(start, start.midpoint(end)), (start.midpoint(end), end)]);
            }
        }
    }

    /// Lowers two numbers by the same amount, for those that must stay equal or close.
    fn pairs(&mut self) {
        const MOST_NUMBERS: usize = 6;
        let shapes = self.domain.shapes;
        let nodes = Node::with_insides(Node::roots(self.harness, &self.case), shapes, &self.case);
        let large = |case: &Case, node: &Node| {
            let integer = Integer::of(&shapes[node.shape])?;
            Some((
                integer,
                node.number(shapes, case).filter(|&number| number > 2)? as u128,
            ))
        };
        let nodes: Vec<&Node> = nodes
            .iter()
            .filter(|node| large(&self.case, node).is_some())
            .take(MOST_NUMBERS)
            .collect();
        for (index, first) in nodes.iter().enumerate() {
            for second in &nodes[index + 1..] {
                let (Some((a, x)), Some((b, y))) =
                    (large(&self.case, first), large(&self.case, second))
                else {
                    continue;
                };
                let least = x.min(y);
                if x.abs_diff(y) < least {
                    self.descend(least, |shrinker, lower| {
                        shrinker.attempt([
                            (*first, a.value(x - least + lower)),
                            (*second, b.value(y - least + lower)),
                        ])
                    });
                }
            }
        }
    }
}
