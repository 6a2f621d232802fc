//! Why an outside tool's proof may not be of the code that veq compiles.
//!
//! A doubt can come from code that no task reaches, so it is in the keys beside the task's.

use veq_build::cargo::package;
use veq_build::source::source;
use veq_core::{Component, Side};
use veq_db::settings::outside::Kind;
use veq_db::{Comparison, Db, Fallible};
use veq_export::graft::tokens;

/// What differs where debug assertions are turned on.
const DEBUG: [&str; 4] = [
    "debug_assertions",
    "debug_assert",
    "debug_assert_eq",
    "debug_assert_ne",
];

/// The doubt of each tool that gives proofs.
pub fn doubts(db: &dyn Db, comparison: Comparison) -> Fallible<[Option<String>; 2]> {
    let [kani, alive2] = [Component::Kani, Component::Alive2].map(|it| doubt(db, comparison, it));
    Ok([kani?, alive2?])
}

/// `None` also for a component that runs no such tool, which then reads no source.
pub(super) fn doubt(
    db: &dyn Db,
    comparison: Comparison,
    component: Component,
) -> Fallible<Option<String>> {
    let is_run = |kind: &Kind| {
        kind.component() == component && comparison.checks(db).outside.table(*kind).tool.is_some()
    };
    let kind = [Kind::Kani, Kind::Alive2].into_iter().find(is_run);
    kind.map_or(Ok(None), |kind| other_code(db, comparison, kind).clone())
}

#[salsa::tracked]
fn other_code(db: &dyn Db, comparison: Comparison, kind: Kind) -> Fallible<Option<String>> {
    // A generated project does not repeat a crate's lock file, patches or compiler flags.
    for side in Side::BOTH {
        let package = package(db, comparison, side).as_ref()?;
        if package.as_ref().is_some_and(|it| it.has_surroundings()) {
            return Ok(Some(format!(
                "{side} has dependencies or flags for its target"
            )));
        }
    }
    let is_release = comparison.profile(db).release;
    let is_doubtful = |word: &str, next: &str| match word {
        // The optimiser can hide undefined behaviour, and Kani misses invalid values.
        "unsafe" => true,
        _ if kind != Kind::Kani => false,
        // Kani sets `cfg(kani)` and `cfg(panic = "abort")`, and turns debug assertions on.
        "kani" => true,
        "panic" => next != "!",
        _ => is_release && DEBUG.contains(&word),
    };
    for side in Side::BOTH {
        for contents in source(db, comparison, side).as_ref()?.files.values() {
            let text = String::from_utf8_lossy(contents);
            let words = tokens(&text).into_iter().map(|bytes| &text[bytes]);
            let words: Vec<&str> = words.chain([""]).collect();
            if let Some(found) = words.windows(2).find(|it| is_doubtful(it[0], it[1])) {
                return Ok(Some(format!("a side mentions `{}`", found[0])));
            }
        }
    }
    Ok(None)
}
