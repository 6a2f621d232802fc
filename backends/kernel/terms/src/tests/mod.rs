//! Tests that need the crate's internals. They hold terms and facts against an
//! independent reference.

mod circuits;
mod operators;
mod pool;
mod reference;
mod rules;

use std::cell::RefCell;
use std::collections::HashMap;
use veq_mutation::seeds;

thread_local! {
    /// How often each rewrite rule has fired on this thread.
    pub static FIRED: RefCell<HashMap<&'static str, u64>> = RefCell::default();
}
