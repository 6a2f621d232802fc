//! `identical`: both sides compile to the same code.

use super::{Finding, Found, Stage, Turn};
use veq_bmc::Proof;
use veq_core::{Component, Evidence, Verdict};
use veq_db::{Comparison, Db, TaskName};

#[salsa::tracked]
pub fn identical_verdict(db: &dyn Db, comparison: Comparison, name: TaskName) -> Found {
    let turn = Turn::new(db, comparison, name, Stage::Identical)?;
    let finding = Finding {
        evidence: Evidence::new(Component::Identical, Verdict::unknown("the code differs")),
        proof: turn.task.whole_code.and_then(Proof::by_equal_keys),
        is_repeatable: true,
    };
    turn.stored_or((), || Ok(Box::new(|_| Ok(finding))))
}
