//! Decides whether code may be run on made-up inputs, and whether that would show all it does.

use super::Joiner;
use crate::compile::EntryCode;
use crate::prove::{Claim, intrinsics};
use crate::settings::any_glob_matches;
use crate::source::Source;
use veq_core::Side;

/// Whether a side's files may have an unsafe block or function. A comment can pass for one.
pub fn has_unsafe(source: &Source) -> bool {
    source.files.values().any(|contents| {
        let text = String::from_utf8_lossy(contents);
        let mut rests = text.split("unsafe").skip(1).map(str::trim_start);
        rests.any(|rest| {
            rest.starts_with(['{', '/']) || rest.starts_with("fn") || rest.starts_with("extern")
        })
    })
}

/// Says why an entry point of the named pair must not be run, if it must not.
pub(super) fn check(
    joiner: &Joiner,
    name: &str,
    side: Side,
    entry: &EntryCode,
) -> Result<(), String> {
    let allowed = |name: &str| any_glob_matches(&joiner.rules.allow, name);
    if let Some(call) = entry
        .outside_calls
        .iter()
        .find(|call| !allowed(name) && !allowed(call))
    {
        return Err(format!(
            "{side} can reach `{call}`, so it is never run; if that is safe on any input, list either name under `allow` in workflow.toml"
        ));
    }
    if joiner.has_unsafe
        && let Some(intrinsic) = intrinsics::erasable(joiner.sources[side as usize])
    {
        return Err(format!(
            "{side} uses the intrinsic `{intrinsic}` outside a Kani harness, where the compiler may erase its undefined behaviour; call the method that wraps it"
        ));
    }
    // Each run of a harness starts from the statics' first values.
    if let Some(Claim::Harness(_)) = joiner.claims.get(name) {
        return Ok(());
    }
    let is_written_once = |path: &str| {
        joiner.types[side as usize].is_written_once(path.rsplit("::").next().unwrap_or(path))
    };
    match entry
        .mutable_statics
        .iter()
        .find(|path| !is_written_once(path))
    {
        Some(path) => Err(format!(
            "{side} uses the mutable static `{path}`, which veq cannot compare; pass that state as a parameter"
        )),
        None => Ok(()),
    }
}
