//! Contents that are not kept byte by byte: a history of writes, read at any offset.

use crate::memory::Object;
use crate::word::Word;
use rustc_hash::FxHashSet;
use std::rc::Rc;
use veq_terms::Term;

/// A function from offsets to bytes. Clones share their layers.
#[derive(Clone)]
pub struct Array {
    layer: Rc<Layer>,
    depth: u32,
}

pub enum Layer {
    Unknown(Source),
    /// The bytes of an object that had no array.
    Bytes(Object),
    /// A word of whole bytes, at a multiple of `align`.
    Store {
        below: Array,
        offset: Term,
        align: u64,
        word: Word,
    },
    /// The `count` bytes from `start` of another array.
    Copy {
        below: Array,
        offset: Term,
        count: Term,
        from: Array,
        start: Term,
    },
    Choice {
        condition: Term,
        then: Array,
        otherwise: Array,
    },
}

/// Bytes of which nothing is known: an uninterpreted function of some keys and the offset.
#[derive(Clone)]
pub struct Source {
    pub name: Rc<str>,
    pub keys: Vec<Term>,
    /// The bytes in each of the function's results: a power of two, up to 16.
    pub unit: usize,
    /// Whether every bit is known to be defined.
    pub is_defined: bool,
}

impl Array {
    pub fn new(layer: Layer) -> Array {
        let depth = match &layer {
            Layer::Unknown(_) | Layer::Bytes(_) => 0,
            Layer::Store { below, .. } => below.depth,
            Layer::Copy { below, from, .. } => below.depth.max(from.depth),
            Layer::Choice {
                then, otherwise, ..
            } => then.depth.max(otherwise.depth),
        };
        Array {
            layer: Rc::new(layer),
            depth: depth + 1,
        }
    }

    pub fn choice(condition: Term, then: Array, otherwise: Array) -> Array {
        match condition {
            Term::TRUE => then,
            _ if condition == Term::FALSE || then.identity() == otherwise.identity() => otherwise,
            _ => Array::new(Layer::Choice {
                condition,
                then,
                otherwise,
            }),
        }
    }

    pub fn layer(&self) -> &Layer {
        &self.layer
    }

    /// Its layers, each once, down to those of an earlier array.
    pub fn layers(&self, earlier: Option<&Array>) -> Vec<&Layer> {
        let mut seen = FxHashSet::from_iter(earlier.map(Array::identity));
        let (mut pending, mut layers) = (vec![self], Vec::new());
        while let Some(array) = pending.pop() {
            if seen.insert(array.identity()) {
                layers.push(array.layer());
                match array.layer() {
                    Layer::Unknown(_) | Layer::Bytes(_) => {}
                    Layer::Store { below, .. } => pending.push(below),
                    Layer::Copy { below, from, .. } => pending.extend([below, from]),
                    Layer::Choice {
                        then, otherwise, ..
                    } => pending.extend([then, otherwise]),
                }
            }
        }
        layers
    }

    /// The most layers that a read passes.
    pub fn depth(&self) -> u32 {
        self.depth
    }

    /// Equal for an array and its clones, while any of them lives.
    pub fn identity(&self) -> *const Layer {
        Rc::as_ptr(&self.layer)
    }
}
