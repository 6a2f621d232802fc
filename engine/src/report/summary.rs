//! The end of the terminal report: the callers of each change, what has no verdict, and the counts.

use super::text::{self, count, indented, plain, some_of, style, word};
use super::{Callers, Entry, Report, Status};
use crate::options::{CheckOptions, LogLevel};
use crate::terminal::{DOUBTFUL, QUIET, line};
use std::collections::BTreeMap;
use veq_harness::matching::Unpaired;

/// What is said of a run with no pairs.
pub const NOTHING: &str = "nothing to compare";
pub const NOT_CHECKED: &str = "not checked";

/// How many places in one file are listed for one reason, unless the log is verbose.
const LISTED_PLACES: usize = 3;
const WORDS: [&str; 10] = [
    "proved",
    "bounded",
    "tested",
    "different",
    "undefined",
    "violated",
    "accepted",
    "vacuous",
    "unknown",
    NOT_CHECKED,
];

/// What follows the last verdict.
pub fn summary(report: &Report, options: &CheckOptions) -> String {
    let mut text = String::new();
    if options.log != LogLevel::Verbose {
        let late = report.entries.iter().filter(|entry| entry.is_late);
        text.extend(late.map(|entry| text::entry(entry, options)));
        text += &callers(report, options);
    }
    text += &unpaired(report, options);
    text += &not_checked(report, options);
    for note in notes(report, options) {
        text += &line(QUIET, "note", &plain(&note));
    }
    let status = report.status(options.require);
    text += &line(style(status), status.word(), &counts(report));
    let circumstances = format!("{QUIET}{}{QUIET:#}", circumstances(report));
    text + &line(QUIET, "", &circumstances)
}

/// A line for the callers of each cause that have the same verdict.
fn callers(report: &Report, options: &CheckOptions) -> String {
    let mut groups: BTreeMap<_, Vec<&Entry>> = BTreeMap::new();
    for entry in report.entries.iter().filter(|entry| entry.is_folded) {
        let rank = WORDS.iter().position(|it| *it == word(entry));
        let status = entry.status(options.require) as u8;
        let key = (&entry.causes.named, &entry.variant, rank, status);
        groups.entry(key).or_default().push(entry);
    }
    let mut text = String::new();
    for ((causes, variant, ..), entries) in groups {
        let first = entries[0];
        let status = first.status(options.require);
        if status == Status::Passed && options.log == LogLevel::Brief {
            continue;
        }
        let is_refuted = first.outcome.verdict.is_refuted();
        let mut said = format!(
            "{} {} {}",
            count(entries.len(), "caller"),
            if is_refuted { "through" } else { "of" },
            some_of(causes.iter().cloned())
        );
        said.extend(variant.iter().map(|variant| format!(", with {variant}")));
        if is_refuted || status != Status::Passed {
            let names = entries.iter().map(|entry| entry.name.to_string());
            said += &format!(": {}", some_of(names));
        }
        text += &line(text::style_of(first, status), word(first), &plain(&said));
        if status == Status::Inconclusive {
            let reason = text::shortfall(first, options.require);
            text.extend(reason.map(|reason| indented(&format!("{}: {reason}", first.name))));
        }
    }
    text
}

fn unpaired(report: &Report, options: &CheckOptions) -> String {
    let mut text = String::new();
    for entry in &report.unpaired {
        let Unpaired {
            name,
            reason,
            is_gap,
            ..
        } = &entry.unpaired;
        if *is_gap || options.log == LogLevel::Verbose {
            let place = plain(&format!("({})", entry.location));
            let headline = format!("{} {QUIET}{place}{QUIET:#}", plain(name));
            let style = if *is_gap { DOUBTFUL } else { QUIET };
            text += &line(style, "unpaired", &headline);
            text += &indented(reason);
        }
    }
    text
}

fn not_checked(report: &Report, options: &CheckOptions) -> String {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for change in &report.not_checked {
        let key = (change.location.name(), &change.reason);
        groups.entry(key).or_default().push(change);
    }
    let listed = match options.log {
        LogLevel::Verbose => usize::MAX,
        _ => LISTED_PLACES,
    };
    let mut text = String::new();
    for changes in groups.values() {
        for change in changes.iter().take(listed) {
            let said = plain(&format!("{}, {}", change.location, change.reason));
            let name = match change.name.as_str() {
                "" => String::new(),
                name => format!(" {QUIET}({}){QUIET:#}", plain(name)),
            };
            text += &line(DOUBTFUL, NOT_CHECKED, &(said + &name));
        }
        if changes.len() > listed {
            text += &indented(&format!("and {} more there", changes.len() - listed));
        }
    }
    text
}

fn notes(report: &Report, options: &CheckOptions) -> Vec<String> {
    let mut notes = Vec::new();
    let entries = report.entries.iter();
    for entry in entries.filter(|entry| !entry.is_folded || options.log == LogLevel::Verbose) {
        let falls_short = entry.outcome.verdict.is_refuted() || entry.reason().is_some();
        let is_settled = entry.answer == Callers::Confirm || entry.is_accepted();
        if falls_short && !is_settled {
            notes.extend(entry.privacy().map(|it| format!("`{}` {it}", entry.name)));
        }
    }
    let lapsed = report.lapsed();
    for entry in lapsed.filter(|entry| !entry.outcome.verdict.is_refuted()) {
        notes.push(format!(
            "the acceptance of `{}` has lapsed, and its [[accept]] table can go",
            entry.name
        ));
    }
    if let Some(example) = report.not_checked.first() {
        notes.push(format!(
            "to pass without checking a change, list it in workflow.toml, as in `skip = ['{}']`",
            example.skipped_as
        ));
    }
    notes
}

/// Such as `3 changes (2 proved, 1 not checked), 5 callers (5 tested); 763 functions unchanged`.
pub fn counts(report: &Report) -> String {
    let mut groups: [(&str, Vec<&str>); 4] =
        ["change", "function", "caller", "sequence"].map(|noun| (noun, Vec::new()));
    let mut unchanged = 0;
    for entry in &report.entries {
        let group = match entry.name.sequences {
            _ if entry.is_unchanged() => {
                unchanged += usize::from(!entry.name.sequences);
                continue;
            }
            true => 3,
            false if entry.is_folded => 2,
            false if report.proves => 1,
            false => 0,
        };
        groups[group].1.push(word(entry));
    }
    let not_checked = report.not_checked.iter();
    groups[0].1.extend(not_checked.map(|_| NOT_CHECKED));

    let groups = groups.iter().filter(|(_, words)| !words.is_empty());
    let mut parts = Vec::from_iter(groups.map(|(noun, words)| tally(noun, words)));
    if parts.is_empty() {
        parts.push(String::from(match report.entries.is_empty() {
            true if report.is_partial => "nothing falls in this shard",
            true if report.is_empty() => NOTHING,
            _ if report.unpaired.is_empty() => "no changes",
            _ => "no pair changed",
        }));
    }
    if !report.unpaired.is_empty() {
        parts.push(format!("{} unpaired", report.unpaired.len()));
    }
    let mut text = parts.join(", ");
    if unchanged > 0 {
        text += &format!("; {} unchanged", count(unchanged, "function"));
    }
    if report.stopped {
        text += "; stopped at the first difference";
    }
    text
}

/// Such as `3 changes (2 proved, 1 tested)`.
fn tally(noun: &str, words: &[&str]) -> String {
    let mut each = Vec::new();
    for wanted in WORDS {
        match words.iter().filter(|word| **word == wanted).count() {
            0 => {}
            number => each.push(format!("{number} {wanted}")),
        }
    }
    format!("{} ({})", count(words.len(), noun), each.join(", "))
}

/// Such as `12 cached, debug and release, x86_64-unknown-linux-gnu, in 0.02s`.
pub fn circumstances(report: &Report) -> String {
    let entries = report.entries.iter();
    let cached = entries
        .filter(|entry| entry.cached && entry.outcome.component.is_some())
        .count();
    let profiles = match report.profiles[..] {
        [only] => format!("{only} profile"),
        _ => report.profiles.join(" and "),
    };
    format!(
        "{cached} cached, {profiles}, {}, in {:.2}s",
        report.target, report.seconds
    )
}
