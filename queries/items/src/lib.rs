//! What a side declares, and what changed between two sides. Text comes in and plain data goes out.

pub mod api;
pub mod changes;
pub mod diff;
pub mod inventory;
pub mod syntax;
pub mod words;

mod digest;
mod mir;

pub use digest::Digest;
