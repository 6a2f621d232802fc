//! Asks for a comparison's plan, with the two sides' work done at once.

use crate::database::Database;
use crate::jobs::STACK_SIZE;
use std::sync::Arc;
use veq_build::inventory::inventory;
use veq_build::surface::surface;
use veq_core::Side;
use veq_db::{Comparison, Failure, Fallible};
use veq_harness::changes::{Impact, Selection, impact};
use veq_harness::code::side_code;
use veq_harness::matching::matching;
use veq_harness::plan::{self, Plan, stored_plan};

/// The stored plan, or else a new one.
pub fn plan(database: &Database, comparison: Comparison) -> Fallible<Arc<Plan>> {
    if let Some(impact) = changes(database, comparison)?
        && impact.selection != Selection::Nothing
    {
        on_both_sides(database, |database, side| {
            _ = side_code(database, comparison, side)
        })?;
    }
    plan::plan(database, comparison).clone()
}

/// What has changed, which is known before any harness is built. `None` if the plan is stored.
pub fn changes(database: &Database, comparison: Comparison) -> Fallible<Option<&Impact>> {
    if stored_plan(database, comparison).is_some() {
        return Ok(None);
    }
    on_both_sides(database, |database, side| {
        _ = inventory(database, comparison, side);
        _ = surface(database, comparison, side);
        // After an edit, the old side's thread has nothing else to do.
        if side == Side::Old {
            _ = matching(database, comparison);
        }
    })?;
    Ok(Some(impact(database, comparison).as_ref()?))
}

/// Asks a query of the two sides at once.
fn on_both_sides(database: &Database, query: impl Fn(&Database, Side) + Sync) -> Fallible<()> {
    let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_SIZE);
    let pool = pool.num_threads(2).build().map_err(no_thread)?;
    let [old, new] = Side::BOTH.map(|side| {
        let (database, query) = (database.clone(), &query);
        move || query(&database, side)
    });
    pool.join(old, new);
    Ok(())
}

pub fn no_thread(error: impl std::fmt::Display) -> Failure {
    Failure::Message(format!("cannot start a thread: {error}"))
}
