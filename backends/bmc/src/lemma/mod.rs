//! Chooses which pairs a proof leans on, and how. See `docs/lemmas.md`.

mod calls;
mod counters;
mod library;
mod ranking;
mod search;

pub use library::Library;
