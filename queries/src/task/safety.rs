//! Decides whether a pair may be run on made-up inputs, and whether that would show all it does.

use super::Joiner;
use crate::compile::EntryCode;
use crate::settings::any_glob_matches;
use veq_core::{Harness, Side};

/// The harness with its effects filled in, or why it must not be run.
pub fn admit(
    joiner: &Joiner,
    mut harness: Harness,
    entries: &[Vec<EntryCode>; 2],
) -> Result<Harness, String> {
    let allowed = |name: &str| any_glob_matches(&joiner.rules.allow, name);
    for side in Side::BOTH {
        for entry in &entries[side as usize] {
            // Sequences are made only of calls that were admitted.
            let is_trusted = harness.sequences || allowed(&harness.name);
            if let Some(call) = entry
                .outside_calls
                .iter()
                .find(|call| !is_trusted && !allowed(call))
            {
                return Err(format!(
                    "{side} can reach `{call}`, so it is never run; if that is safe on any input, list either name under `allow` in workflow.toml"
                ));
            }
            let is_written_once = |path: &str| {
                let name = path.rsplit("::").next().unwrap_or(path);
                joiner.types[side as usize].is_written_once(name)
            };
            if let Some(name) = entry
                .mutable_statics
                .iter()
                .find(|path| !is_written_once(path))
            {
                return Err(format!(
                    "{side} uses the mutable static `{name}`, which veq cannot compare; pass that state as a parameter"
                ));
            }
            harness.prints |= entry.prints;
            harness.hash_seeds |= entry.hash_seeds;
        }
    }
    Ok(harness)
}
