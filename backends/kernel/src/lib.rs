//! The trusted part of the prover: a bit-precise symbolic executor of rustc's LLVM IR, and the rules
//! that make a [`Proof`]. `docs/kernel.md` says why each rule is sound.
//!
//! A rule runs its own machine. What it takes from outside (bounds, clauses, guessed invariants, the
//! choice of lemmas) it checks, so a bad choice costs a proof and never makes one.

#![allow(
    clippy::result_large_err,
    reason = "a verdict travels as an error once in a check"
)]

pub mod agreement;
pub mod code;
pub mod concrete;
pub mod input;
pub mod machine;
pub mod paths;
pub mod precondition;
pub mod rules;
pub mod trace;

mod array;
mod inspect;
mod memory;
mod oracle;
mod output;
mod proof;
mod settings;
mod statement;
mod word;

pub use inspect::{Inspection, inspect};
pub use proof::{Bounds, Proof};
pub use settings::{Dump, DumpFormat, Settings};
