//! Standalone projects: what `veq export` writes, what `keep_harness` keeps, and what the outside
//! tools run.
//!
//! A project has each side as a crate with the same codecs, entry points and translated clauses
//! that veq itself runs, a copy of the two runtimes, and a readable harness for each pair.

pub mod folder;
pub mod graft;
pub mod keep;
pub mod scalars;
pub mod subject;

mod code;
mod harnesses;
mod literal;
mod manifest;
mod mirror;
mod modules;
mod plain;
mod project;
mod side;
#[cfg(test)]
mod tests;

pub use folder::Files;
pub use project::{Project, project, subject, test_file, test_project};
