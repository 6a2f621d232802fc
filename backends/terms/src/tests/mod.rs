//! Tests that need the crate's internals. They hold terms, facts and circuits against an
//! independent reference.

mod circuits;
mod operators;
pub(crate) mod pool;
mod reference;
mod rules;

use std::cell::RefCell;
use std::collections::HashMap;

thread_local! {
    /// How often each rewrite rule has fired on this thread.
    pub static FIRED: RefCell<HashMap<&'static str, u64>> = RefCell::default();
}

/// The seeds of a random test. `VEQ_FUZZ_SCALE` multiplies their number.
pub(crate) fn seeds(count: u64) -> std::ops::Range<u64> {
    0..count * std::env::var("VEQ_FUZZ_SCALE").map_or(1, |scale| scale.parse().expect("a number"))
}
