//! Decides whether code may be run on made-up inputs, and whether that would show all it does.

use super::Joiner;
use crate::claims::Claim;
use crate::code::EntryCode;
use crate::code::symbols::shown;
use veq_build::rustc::CRATE_NAME;
use veq_core::{Harness, Side};
use veq_items::syntax::once;
use veq_items::words::{any_glob_matches, one_line, words};

/// Says why an `unsafe fn` must not be called, unless all of its precondition can be checked first.
pub(super) fn check_precondition(harness: &Harness) -> Result<(), String> {
    let clauses = &harness.calls[0].clauses;
    if clauses.is_empty() {
        return Err("it is an `unsafe fn`; give it a `requires` clause with -p, so that it is called only when that is safe".into());
    }
    clauses.iter().try_for_each(|clause| match &clause.entry {
        Ok(_) => Ok(()),
        Err(reason) => Err(format!(
            "it is an `unsafe fn`, and its precondition `{}` could not be translated: {reason}",
            one_line(&clause.text)
        )),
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
    if let Some(intrinsic) = &joiner.erasable[side as usize] {
        let place = if joiner.claims.is_empty() {
            ""
        } else {
            " outside a Kani harness"
        };
        return Err(format!(
            "{side} uses the intrinsic `{intrinsic}`{place}, where the compiler may erase its undefined behaviour; call the method that wraps it"
        ));
    }
    // Each run of a harness starts from the statics' first values.
    if let Some(Claim::Harness(_)) = joiner.claims.get(name) {
        return Ok(());
    }
    let is_written_once = |path: &str| {
        // veq does not see the types of a dependency's statics.
        let name = path.rsplit("::").next().unwrap_or(path);
        words(path).any(|word| word == CRATE_NAME)
            && joiner.surfaces[side as usize].is_written_once(name)
            && joiner.is_constant(side, name)
    };
    match entry
        .mutable_statics
        .iter()
        .find(|path| !is_written_once(path))
    {
        Some(path) => Err(format!(
            "{side} uses the mutable static `{}`, which veq cannot compare; pass that state as a parameter",
            shown(path)
        )),
        None => Ok(()),
    }
}

impl Joiner<'_> {
    fn is_constant(&self, side: Side, name: &str) -> bool {
        let mut known = self.constant_cells.borrow_mut();
        *known.entry((side, name.into())).or_insert_with(|| {
            let files = self.sources[side as usize].files.iter();
            let files = files.filter(|(path, _)| path.extension().is_none_or(|it| it == "rs"));
            let texts =
                Vec::from_iter(files.map(|(_, contents)| String::from_utf8_lossy(contents)));
            once::is_constant(name, texts.iter().map(|text| &**text))
        })
    }
}
