//! Whether the release profile can differ from debug in more than its overflow checks.

use crate::specification::specification;
use veq_build::source::source;
use veq_core::Side;
use veq_db::paths::locate;
use veq_db::{Comparison, Db, Fallible};

/// What code must spell to read `cfg(debug_assertions)` or the like without another crate's help,
/// or to outlive a failed check.
const SIGNS: [&str; 5] = [
    "debug_assert",
    "overflow_checks",
    "ub_checks",
    "catch_unwind",
    "macro_metavar_expr_concat",
];

/// Whether a run that does not panic in debug is the same run in release. That is granted only
/// where veq has all the text: a dependency, its macros or a build script may read the profile.
pub fn differ_only_in_checks(db: &dyn Db, comparison: Comparison) -> Fallible<bool> {
    for side in Side::BOTH {
        let source = source(db, comparison, side).as_ref()?;
        let mut parts = source.adapter.iter().flat_map(|adapter| &adapter.parts);
        let is_plain = source.package.iter().all(|it| it.is_self_contained())
            && source.files.values().all(|text| is_blind(text))
            && parts.all(|(_, text)| is_blind(text.as_bytes()));
        if !is_plain {
            return Ok(false);
        }
    }
    let Some(root) = &comparison.subjects(db).preconditions else {
        return Ok(true);
    };
    let mut files = specification(db, comparison).as_ref()?.reads.files.keys();
    Ok(files.all(|file| {
        let contents = db.file(&locate(root, file)).contents(db);
        contents.iter().all(|text| is_blind(text))
    }))
}

fn is_blind(text: &[u8]) -> bool {
    let text = String::from_utf8_lossy(text);
    !SIGNS.iter().any(|sign| text.contains(sign))
}
