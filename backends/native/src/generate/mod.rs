//! Draws values of any shape, leaning towards those on which code tends to be wrong.

mod facets;
mod lists;
mod mutate;
mod scalars;
mod text;

use crate::Settings;
use crate::domain::Domain;
use crate::node::Integer;
use proptest::prelude::Rng;
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use veq_core::{Shape, ShapeId, Value};

/// How large drawn values are.
#[derive(Clone, Copy, Debug)]
pub struct Scale {
    /// The most bits in the magnitude of a number.
    pub bits: u32,
    /// For the outermost lists.
    pub shortest: usize,
    pub longest: usize,
}

pub struct Generator<'a> {
    pub domain: &'a Domain<'a>,
    pub scale: Scale,
    /// Numbers already in the case, to which later ones are often related.
    pub related: Vec<u128>,
    related_floats: Vec<f64>,
    related_texts: Vec<String>,
    /// The latest values that a pointer may alias, if any can.
    lent: Option<Vec<Value>>,
    numbers: &'a [u128],
    texts: &'a [Vec<u8>],
    source: TestRunner,
    /// The bytes that lists may still add to this value, and the levels that recursion may.
    room: u64,
    recursions: usize,
    /// Whether recursive values grow for as long as they may.
    greedy: bool,
}

impl<'a> Generator<'a> {
    pub fn new(domain: &'a Domain<'a>, settings: &'a Settings) -> Generator<'a> {
        let config = Config {
            failure_persistence: None,
            ..Config::default()
        };
        Generator {
            domain,
            scale: Scale {
                bits: 128,
                shortest: 0,
                longest: 8,
            },
            related: Vec::new(),
            related_floats: Vec::new(),
            related_texts: Vec::new(),
            lent: facets::can_alias(domain.shapes).then(Vec::new),
            numbers: &settings.numbers,
            texts: &settings.texts,
            source: TestRunner::new_with_rng(config, seeded(settings.seed, 0)),
            room: 0,
            recursions: 0,
            greedy: false,
        }
    }

    /// Makes what follows depend on these two numbers, and not on what was drawn before.
    pub fn reseed(&mut self, seed: u64, round: u64) {
        *self.source.rng() = seeded(seed, round);
        self.related.clear();
        self.related_floats.clear();
        self.related_texts.clear();
        self.lent.iter_mut().for_each(Vec::clear);
    }

    /// The shape must have a value.
    pub fn value(&mut self, id: ShapeId) -> Value {
        self.refuel();
        self.draw(id)
    }

    /// Uniform in `0..count`, or 0.
    pub fn below(&mut self, count: usize) -> usize {
        ((u128::from(self.source.rng().next_u64()) * count as u128) >> 64) as usize
    }

    /// A place before, between or after this many things, often the first or the last.
    pub fn gap(&mut self, count: usize) -> usize {
        match self.below(6) {
            0 => 0,
            1 => count,
            _ => self.below(count + 1),
        }
    }

    pub fn chance(&mut self, percent: usize) -> bool {
        self.below(100) < percent
    }

    pub fn pick<'t, T>(&mut self, options: &'t [T]) -> Option<&'t T> {
        options.get(self.below(options.len()))
    }

    /// Lets later numbers be related to this one.
    pub fn relate(&mut self, number: u128) {
        const MOST_RELATED: usize = 48;
        if self.related.len() < MOST_RELATED {
            self.related.push(number);
        } else {
            let index = self.below(MOST_RELATED);
            self.related[index] = number;
        }
    }

    fn refuel(&mut self) {
        const ROOM: u64 = 4 << 20;
        const DEEPEST: usize = 200;
        self.room = ROOM.min(4096 * (1 + self.scale.longest as u64));
        self.recursions = self.below(self.scale.longest.min(DEEPEST) * 2 + 2);
        self.greedy = self.chance(50);
    }

    fn draw(&mut self, id: ShapeId) -> Value {
        if let Some(facet) = self.domain.shapes.facet(id) {
            return self.with_facet(id, facet);
        }
        let value = self.draw_bare(id);
        if let Value::Bytes(_) = value {
            self.lend(&value);
        }
        value
    }

    fn draw_bare(&mut self, id: ShapeId) -> Value {
        let shapes = self.domain.shapes;
        match &shapes[id] {
            &Shape::Integer {
                bits,
                signed,
                nonzero,
            } => self.integer(Integer {
                bits,
                signed,
                nonzero,
            }),
            Shape::Bool => Value::Scalar(self.below(2) as u128),
            Shape::Char => Value::Scalar(u128::from(self.character())),
            &Shape::Float { bits } => self.float(bits),
            Shape::Text => Value::Bytes(self.text().into_bytes()),
            &Shape::Array { length, .. } => self.elements(id, length),
            Shape::List { .. } => self.list(id),
            Shape::Record { fields, .. } => {
                Value::Parts(fields.iter().map(|field| self.draw(field.shape)).collect())
            }
            Shape::Choice { variants } => {
                let index = self.variant(id, variants);
                Value::Variant(index, Box::new(self.draw(variants[index])))
            }
            Shape::Opaque { .. } => self.domain.simplest(id),
        }
    }

    fn variant(&mut self, id: ShapeId, variants: &[ShapeId]) -> usize {
        let domain = self.domain;
        let smallest = domain.smallest_variant(variants);
        let mut index = self.below(variants.len());
        if domain.is_recursive(id) {
            if self.recursions == 0 {
                // Any leaf will do, but nothing that could lead back here.
                let is_leaf = domain.size(variants[index]) == domain.size(variants[smallest]);
                return if is_leaf { index } else { smallest };
            }
            self.recursions -= 1;
            if self.greedy && index == smallest && self.chance(90) {
                index = (smallest + 1 + self.below(variants.len() - 1)) % variants.len();
            }
        }
        let (Some(size), Some(least)) = (
            domain.size(variants[index]),
            domain.size(variants[smallest]),
        ) else {
            return smallest;
        };
        // One large variant is always allowed, or it would never be drawn.
        if self.room == 0 && size - least > 256 {
            return smallest;
        }
        self.room = self.room.saturating_sub(size - least);
        index
    }

    fn bits(&mut self) -> u128 {
        let rng = self.source.rng();
        u128::from(rng.next_u64()) << 64 | u128::from(rng.next_u64())
    }

    fn sample<S: Strategy<Value: Default>>(&mut self, strategy: S) -> S::Value {
        let tree = strategy.new_tree(&mut self.source);
        tree.map(|tree| tree.current()).unwrap_or_default()
    }
}

fn seeded(seed: u64, round: u64) -> TestRng {
    let low = scramble(scramble(seed) ^ round);
    let state = u128::from(scramble(low)) << 64 | u128::from(low);
    TestRng::from_seed(RngAlgorithm::XorShift, &state.to_le_bytes())
}

/// One step of SplitMix64.
fn scramble(word: u64) -> u64 {
    let word = word.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ word >> 31
}
