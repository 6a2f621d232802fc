//! The labels of the facts that one part of veq states and another acts on.

/// A proof's word that neither side panics on any input that it covers. No overflow check fires
/// there, so the proof holds without those checks too.
pub const NO_PANIC: &str = "panics";

/// The generic arguments that a verdict is limited to.
pub const ARGUMENTS: &str = "at";

/// The compared cases went through every changed line, and showed all that a caller can see.
pub const EVERY_CHANGE: &str = "every changed line";

/// They went through some of the changed lines.
pub const SOME_CHANGES: &str = "changed lines";

/// They went through none.
pub const NO_CHANGE: &str = "no changed line";

/// How many of the solver's answers an outside one has confirmed.
pub const CONFIRMED: &str = "outside solver confirmed";

pub fn no_panic() -> (String, String) {
    (NO_PANIC.into(), "on no input".into())
}

/// The text of the fact with this label.
pub fn find<'a>(facts: &'a [(String, String)], label: &str) -> Option<&'a str> {
    let (_, text) = facts.iter().find(|(own, _)| own == label)?;
    Some(text)
}
