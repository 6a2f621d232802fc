//! Joins the old side with itself, to learn what a pair needs before the new side is compiled.

use super::api::Used;
use super::interface::Interface;
use super::{Joiner, shared_roles};
use crate::compile::side_code;
use crate::db::{Comparison, Db};
use crate::failure::Fallible;
use crate::harness::{Role, surviving_translation};
use crate::matching::Pair;
use veq_core::Side;

pub struct Rehearsal<'a>(Joiner<'a>);

impl Rehearsal<'_> {
    pub fn hold<T>(
        db: &dyn Db,
        comparison: Comparison,
        work: impl FnOnce(&Rehearsal) -> T,
    ) -> Fallible<T> {
        let old = side_code(db, comparison, Side::Old).as_ref()?;
        let translation = surviving_translation(db, comparison, &[])?;
        Ok(work(&Rehearsal(Joiner::new(
            db,
            comparison,
            [old; 2],
            &translation,
        )?)))
    }

    /// The entry points that a pair is run through, if it can be run.
    pub fn roles(&self, pair: &Pair) -> Option<Vec<Role>> {
        let (joiner, mut used) = (&self.0, Used::new());
        let interface = Interface::of(joiner, pair).ok()?;
        interface.harness(joiner, pair, &mut used).ok()?;
        joiner.pair(pair).ok()?.harness.ok()?;
        Some(shared_roles(pair).chain(used.into_keys()).collect())
    }
}
