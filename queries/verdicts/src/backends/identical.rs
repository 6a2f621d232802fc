//! `identical`: both sides compile to the same code.

use super::{Found, Stage, Turn};
use veq_core::{Component, Evidence, Verdict};
use veq_db::{Comparison, Db, TaskName};

#[salsa::tracked]
pub fn identical_verdict(db: &dyn Db, comparison: Comparison, name: TaskName) -> Found {
    let turn = Turn::new(db, comparison, name, Stage::Identical)?;
    let verdict = if turn.task.identical {
        Verdict::Proved
    } else {
        Verdict::unknown("the code differs")
    };
    turn.stored_or((), || {
        Ok(Box::new(|_| {
            Ok(Evidence::new(Component::Identical, verdict))
        }))
    })
}
