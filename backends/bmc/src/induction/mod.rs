//! Proves what unrolling cannot, by induction over the iterations of loops.

use crate::prover::Prover;
use veq_core::{Budget, Verdict};

impl Prover<'_> {
    /// A verdict that needs no bound, if induction gives one.
    pub fn induct(&mut self, _budget: &Budget) -> Option<Verdict> {
        None
    }
}
