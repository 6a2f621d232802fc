//! The vocabulary that every backend shares. It knows nothing of Rust syntax, the store or any
//! one backend.

pub mod cpu_limit;
pub mod deadline;
pub mod facts;
pub mod harness;
pub mod process;
pub mod render;
pub mod shape;
pub mod value;
pub mod verdict;
pub mod work;

mod cancel;
mod description;
mod facets;
mod key;
mod trial;

pub use cancel::Cancel;
pub use description::Description;
pub use facets::{Facet, Facets, Overlap};
pub use harness::{Call, Case, Claim, Clause, Harness, Receiver, Replay, Replayed, Step};
pub use key::Key;
pub use shape::{Field, Obstacle, Shape, ShapeId, Shapes, Style};
pub use trial::Trial;
pub use value::Value;
pub use verdict::{Cases, Component, Counterexample, Evidence, Place, Verdict};

use serde::{Deserialize, Serialize};

/// One of the two implementations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Side {
    Old,
    New,
}

impl Side {
    /// In the order of every `[T; 2]` that holds one `T` for each side.
    pub const BOTH: [Side; 2] = [Side::Old, Side::New];

    pub fn other(self) -> Side {
        Side::BOTH[1 - self as usize]
    }
}

impl std::fmt::Display for Side {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.pad(["old", "new"][*self as usize])
    }
}
