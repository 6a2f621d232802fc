//! The trusted part of the prover: a bit-precise symbolic executor of rustc's LLVM IR.

pub mod array;
pub mod code;
pub mod concrete;
pub mod goals;
pub mod input;
pub mod machine;
pub mod memory;
pub mod oracle;
pub mod output;
pub mod paths;
mod settings;
pub mod statement;
pub mod trace;
pub mod word;

pub use settings::{Dump, DumpFormat, Settings};
