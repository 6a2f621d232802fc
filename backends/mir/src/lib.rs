//! Reads the MIR that rustc writes as text, in a form that can be executed.
//!
//! The format is unstable. A line that cannot be read becomes an `Unsupported` statement, so a
//! change in rustc costs the proofs that pass through that line and no others.

mod body;
mod definitions;
mod flow;
mod parse;
mod program;
mod sees;
mod types;

pub use body::{
    Aggregate, BinaryOp, Block, Body, Borrow, Call, Cast, Constant, Local, Operand, Place,
    Projection, Rvalue, Statement, Terminator, UnaryOp, Unwind,
};
pub use definitions::{Definition, Definitions, Home, Owner, TypeDefinition, Variants};
pub use program::{BodyId, Program, Spot};
pub use sees::Sees;
pub use types::{Bindings, Kind, Type};

/// The flags, for stable rustc under `RUSTC_BOOTSTRAP=1`, that give the MIR which is read.
pub const FLAGS: [&str; 5] = [
    "-Zmir-opt-level=0",
    "-Ztrim-diagnostic-paths=no",
    "-Zmir-include-spans=no",
    "-Zspan-free-formats",
    // These checks fire only on undefined behaviour.
    "-Zub-checks=no",
];

/// With this too, rustc writes each closure and async body to a file, as it is before it becomes a state
/// machine. The names of those files end in [`ASYNC_DUMP_SUFFIX`].
pub const ASYNC_DUMP: &str = "-Zdump-mir=StateTransform & closure";
pub const ASYNC_DUMP_SUFFIX: &str = ".before.mir";

/// With this too, each statement has its source position.
pub const POSITIONS: &str = "-Zmir-include-spans=yes";
