//! The terminal report, which reads like rustc's.

pub use crate::terminal::escape::plain;

use super::{Entry, Status, Violation};
use crate::options::{CheckOptions, LogLevel, Requirement};
use crate::terminal::snippet::{Source, render};
use crate::terminal::{BAD, DOUBTFUL, GOOD, QUIET, line};
use annotate_snippets::{AnnotationKind, Group, Level};
use anstyle::Style;
use veq_core::{Side, Verdict};

/// Longer values are cut in the middle. The JSON report has them whole.
const LONGEST_VALUE: usize = 240;
/// How many names are listed on one line.
const LISTED_NAMES: usize = 4;

/// What is printed when a verdict arrives.
pub fn entry(entry: &Entry, options: &CheckOptions) -> String {
    let status = entry.status(options.require);
    let is_quiet = match options.log {
        LogLevel::Verbose => false,
        _ if entry.is_folded || entry.is_unchanged() => true,
        LogLevel::Brief => status == Status::Passed && !entry.is_accepted(),
        _ => false,
    };
    if is_quiet {
        return String::new();
    }
    let mut name = plain(&entry.name.to_string());
    if entry.outcome.component.is_some() {
        name += &format!(" {QUIET}{}{QUIET:#}", plain(&basis(entry)));
    }
    let headline = line(style_of(entry, status), word(entry), &name);
    match shortfall(entry, options.require) {
        _ if entry.outcome.verdict.is_refuted() => headline + &refutation(entry),
        Some(reason) => headline + &indented(&reason),
        None => headline,
    }
}

/// Why a verdict that is no refutation falls short, if it does.
pub fn shortfall(entry: &Entry, required: Requirement) -> Option<String> {
    let is_weak =
        entry.status(required) == Status::Inconclusive && !entry.outcome.verdict.is_refuted();
    let weak = || {
        format!(
            "`--require {}` asks for more",
            format!("{required:?}").to_lowercase()
        )
    };
    entry.reason().or_else(|| is_weak.then(weak))
}

/// Such as `1 record` or `2 records`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Such as `a, b, c, d and 8 more`.
pub fn some_of(names: impl ExactSizeIterator<Item = String>) -> String {
    let more = names.len().saturating_sub(LISTED_NAMES);
    let first = Vec::from_iter(names.take(LISTED_NAMES)).join(", ");
    match more {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}

/// Such as `(pbt, 2000 cases, cached)`.
pub fn basis(entry: &Entry) -> String {
    let outcome = &entry.outcome;
    let Some(component) = outcome.component else {
        return String::new();
    };
    let mut parts = vec![component.name().to_string()];
    if let Verdict::Bounded { bounds } = &outcome.verdict {
        parts.extend(
            bounds
                .iter()
                .map(|(name, bound)| format!("{name} ≤ {bound}")),
        );
    }
    if let (Verdict::Bounded { .. } | Verdict::Tested, Some(cases)) =
        (&outcome.verdict, outcome.cases())
    {
        parts.push(count(cases.compared as usize, "case"));
    }
    parts.extend(
        outcome
            .facts
            .iter()
            .map(|(label, text)| format!("{label} {text}")),
    );
    if entry.variation.release {
        parts.push("in the release profile".into());
    }
    parts.extend(entry.cached.then(|| "cached".into()));
    format!("({})", parts.join(", "))
}

/// The input, both outcomes and both places.
pub fn refutation(entry: &Entry) -> String {
    if let Some(violation) = Violation::of(entry) {
        return violation.text();
    }
    let name = &entry.name;
    let (title, input, places, detail) = match &entry.outcome.verdict {
        Verdict::Different(found) => {
            let label =
                |side: Side| format!("{side} {}", shortened(&found.outcomes[side as usize]));
            let places =
                Side::BOTH.map(|side| (Source::read(&entry.locations[side as usize]), label(side)));
            let title = if name.sequences {
                format!("a sequence of calls on `{}` differs", name.name)
            } else {
                format!("`{name}` differs")
            };
            (
                title,
                &found.input,
                Vec::from(places),
                found.detail.as_deref(),
            )
        }
        Verdict::Undefined {
            input, side, what, ..
        } => {
            let place = entry
                .undefined_at
                .as_ref()
                .unwrap_or(&entry.locations[*side as usize]);
            (
                format!("`{name}` has undefined behaviour in {side}"),
                input,
                vec![(Source::read(place), plain(what))],
                None,
            )
        }
        _ => return String::new(),
    };
    let level = if entry.is_accepted() {
        Level::WARNING
    } else {
        Level::ERROR
    };
    let mut group = Group::with_title(level.primary_title(plain(&title)));
    for (source, label) in &places {
        group = source.point(group, AnnotationKind::Primary, label);
    }
    let input = assignments(input);
    let notes = [
        ("input", (!input.is_empty()).then(|| input.join("\n"))),
        ("note", detail.map(shortened)),
        ("note", build(entry)),
        ("note", causes(entry)),
        ("note", entry.acceptance().map(|note| plain(&note))),
        ("help", advice(entry)),
    ];
    for (label, note) in notes {
        group = group.elements(note.map(|note| Level::NOTE.with_name(label).message(note)));
    }
    render(group)
}

/// How the code was built, where the first build did not show the fault.
pub fn build(entry: &Entry) -> Option<String> {
    let mut parts = Vec::new();
    if let Some(arguments) = entry
        .outcome
        .arguments()
        .filter(|_| entry.variation.trial.is_some())
    {
        parts.push(format!("at {}", plain(arguments)));
    }
    if entry.variation.release {
        parts.push("in the release profile, with no overflow checks or debug assertions".into());
    }
    Some(parts.join(", ")).filter(|text| !text.is_empty())
}

/// For a function whose own text is as it was, what it reaches that is not.
fn causes(entry: &Entry) -> Option<String> {
    if entry.edited || entry.causes.all.is_empty() {
        return None;
    }
    let names = entry.causes.all.join("`, `");
    Some(shortened(&format!(
        "it is not edited, but reaches `{names}`"
    )))
}

fn advice(entry: &Entry) -> Option<String> {
    let is_open = matches!(entry.outcome.verdict, Verdict::Different(_)) && !entry.is_accepted();
    let name = plain(&entry.name.name);
    let is_one_word = name
        .chars()
        .all(|character| character.is_alphanumeric() || "_:".contains(character));
    let argument = if is_one_word {
        name
    } else {
        format!("'{}'", name.replace('\'', r"'\''"))
    };
    is_open.then(|| format!("if this is intended, run `veq accept {argument}`"))
}

/// The word that an entry is listed and counted under.
pub(super) fn word(entry: &Entry) -> &'static str {
    if entry.is_accepted() {
        "accepted"
    } else {
        entry.verdict()
    }
}

pub(super) fn style_of(entry: &Entry, status: Status) -> Style {
    match entry.is_accepted() {
        true => DOUBTFUL,
        false => style(status),
    }
}

pub(super) fn style(status: Status) -> Style {
    match status {
        Status::Passed => GOOD,
        Status::Refuted => BAD,
        Status::BadInput | Status::Inconclusive => DOUBTFUL,
    }
}

/// A line that belongs to the one above.
pub(super) fn indented(text: &str) -> String {
    line(QUIET, "", &plain(text))
}

/// A line such as `x = 1` for each part of an input.
pub fn assignments(input: &[(String, String)]) -> Vec<String> {
    let shown =
        |(name, value): &(String, String)| format!("{} = {}", plain(name), shortened(value));
    input.iter().map(shown).collect()
}

/// A value that is safe to print, and of a length to be read.
pub fn shortened(value: &str) -> String {
    let characters: Vec<char> = plain(value).chars().collect();
    if characters.len() <= LONGEST_VALUE {
        return characters.into_iter().collect();
    }
    let (start, end) = (
        &characters[..LONGEST_VALUE * 2 / 3],
        &characters[characters.len() - LONGEST_VALUE / 3..],
    );
    start.iter().chain(&[' ', '…', ' ']).chain(end).collect()
}
