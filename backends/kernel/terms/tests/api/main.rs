//! The crate as its users see it.

mod floats;
mod simplifying;
#[allow(dead_code, reason = "the rest is for the tests of the solvers")]
mod word;
