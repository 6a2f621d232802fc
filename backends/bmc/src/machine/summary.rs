//! Stands one iteration of a loop in for them all.

#[derive(Default)]
pub struct Summaries {}
