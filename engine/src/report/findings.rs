//! The report as a flat list, which is what JUnit, SARIF and Markdown all show.

use super::summary::NOT_CHECKED;
use super::text::{self, assignments, plain, shortened};
use super::{Entry, Location, NotChecked, Report, Status, UnpairedEntry, Violation};
use crate::options::Requirement;
use veq_core::{Side, Verdict};

/// A pair, a type's sequences, an unpaired function or a change that is not checked. Its text holds
/// no control characters but for tabs.
pub struct Finding<'a> {
    pub name: String,
    /// A verdict, `unpaired` or `not checked`.
    pub word: &'static str,
    pub weight: Weight,
    /// Such as `pbt, 2000 cases`.
    pub basis: String,
    /// What there is to say beyond the word, such as the input and both outcomes.
    pub details: Vec<String>,
    /// The first is the one to look at.
    pub places: Vec<(Side, &'a Location)>,
    pub seconds: f64,
}

/// What a finding means for the exit code, the gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    Refuted,
    Inconclusive,
    /// It would be one of the above, but is accepted or answered for by its callers.
    Waived,
    /// An unpaired function that nothing needs an answer for.
    Unchecked,
    Passed,
    /// It passed, as no change reaches it.
    Unchanged,
}

pub fn findings(report: &Report, required: Requirement) -> Vec<Finding<'_>> {
    let entries = report.entries.iter().map(|entry| of_entry(entry, required));
    entries
        .chain(report.unpaired.iter().map(of_unpaired))
        .chain(report.not_checked.iter().map(of_not_checked))
        .collect()
}

impl Finding<'_> {
    /// A headline, and then the details.
    pub fn message(&self) -> String {
        [&[self.headline()], &self.details[..]].concat().join("\n")
    }

    pub fn headline(&self) -> String {
        match self.basis.as_str() {
            "" => format!("{}: {}", self.name, self.word),
            basis => format!("{}: {} ({basis})", self.name, self.word),
        }
    }
}

fn of_entry(entry: &Entry, required: Requirement) -> Finding<'_> {
    let verdict = &entry.outcome.verdict;
    let mut places =
        Vec::from([Side::New, Side::Old].map(|side| (side, &entry.locations[side as usize])));
    let show = |input: &[(String, String)]| {
        let lines = assignments(input).into_iter();
        lines.map(|line| format!("input: {line}"))
    };
    let mut details = Vec::from_iter(text::shortfall(entry, required));
    places.truncate(if entry.outcome.claim.is_some() { 1 } else { 2 });
    match verdict {
        _ if let Some(violation) = Violation::of(entry) => {
            details.extend(violation.lines());
            places = Vec::from_iter(violation.path.iter().map(|place| (Side::New, place)));
        }
        Verdict::Different(found) => {
            details.extend(show(&found.input));
            details.extend(
                Side::BOTH
                    .map(|side| format!("{side}: {}", shortened(&found.outcomes[side as usize]))),
            );
            details.extend(found.detail.as_deref().map(shortened));
        }
        Verdict::Undefined { input, side, .. } => {
            details.extend(show(input));
            places = vec![(
                *side,
                entry
                    .undefined_at
                    .as_ref()
                    .unwrap_or(&entry.locations[*side as usize]),
            )];
        }
        _ => {}
    }
    let weight = match entry.status(required) {
        Status::Refuted => Weight::Refuted,
        Status::Passed if entry.is_unchanged() => Weight::Unchanged,
        Status::Passed if details.is_empty() => Weight::Passed,
        Status::Passed => Weight::Waived,
        _ => Weight::Inconclusive,
    };
    if !details.is_empty() && entry.is_folded {
        details.push(format!("through: {}", entry.causes.all.join(", ")));
    }
    if !details.is_empty() {
        details.extend(entry.privacy().map(|privacy| format!("it {privacy}")));
    }
    details.extend(entry.acceptance());
    let basis = text::basis(entry);
    let mut name = entry.name.to_string();
    name.extend(entry.variant.iter().map(|it| format!(", with {it}")));
    Finding {
        name: plain(&name),
        word: entry.verdict(),
        weight,
        basis: plain(
            basis
                .get(1..basis.len().saturating_sub(1))
                .unwrap_or_default(),
        ),
        details: details.iter().map(|detail| plain(detail)).collect(),
        places,
        seconds: entry.outcome.seconds(),
    }
}

fn of_not_checked(change: &NotChecked) -> Finding<'_> {
    let name = match change.name.as_str() {
        "" => change.location.name(),
        name => name.into(),
    };
    Finding {
        name: plain(&name),
        word: NOT_CHECKED,
        weight: Weight::Inconclusive,
        basis: String::new(),
        details: vec![plain(&change.reason)],
        places: vec![(change.side, &change.location)],
        seconds: 0.0,
    }
}

fn of_unpaired(entry: &UnpairedEntry) -> Finding<'_> {
    Finding {
        name: plain(&entry.unpaired.name),
        word: "unpaired",
        weight: if entry.unpaired.is_gap {
            Weight::Inconclusive
        } else {
            Weight::Unchecked
        },
        basis: String::new(),
        details: vec![plain(&entry.unpaired.reason)],
        places: vec![(entry.unpaired.side, &entry.location)],
        seconds: 0.0,
    }
}
