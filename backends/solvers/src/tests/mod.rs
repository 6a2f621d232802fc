//! Tests that need the crate's internals, on the expressions with which the terms are tested.

mod circuits;
mod methods;
#[allow(dead_code, reason = "the rest is for the tests of the terms")]
#[path = "../../../kernel/terms/src/tests/pool.rs"]
mod pool;
#[path = "../../../kernel/terms/src/tests/reference.rs"]
mod reference;

use veq_mutation::seeds;
