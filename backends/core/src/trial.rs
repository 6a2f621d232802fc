//! The further builds in which generic code is checked.

use serde::{Deserialize, Serialize};

/// A choice of generic arguments that are lawful but awkward.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Trial {
    /// Keys that compare equal and are not the same, and a constant of 3.
    Ties,
    /// Floats, among which is NaN, and a constant of 5.
    Floats,
    /// A zero-sized type, and a constant of 1.
    ZeroSized,
    /// A type that counts its drops.
    Drops,
    /// A constant of 0.
    Empty,
    /// An even constant that is no power of two, and that no byte holds.
    Large,
}

impl Trial {
    pub const ALL: [Trial; 6] = {
        use Trial::*;
        [Ties, Floats, ZeroSized, Drops, Empty, Large]
    };
}
