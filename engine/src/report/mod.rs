//! The result of a run, its exit code, and one small renderer for each format.

pub mod json;
pub mod text;

mod entry;
mod findings;
mod junit;
mod markdown;
mod merge;
mod sarif;
mod settle;
mod summary;
mod violation;

pub use crate::location::{Location, Root};
pub use entry::Entry;
pub use settle::Callers;
pub use violation::Violation;

use crate::acceptance::Standing;
use crate::options::{CheckOptions, Format, Requirement};
use veq_core::Side;
use veq_db::TaskName;
use veq_db::settings::Profile;
use veq_db::toolchain::Toolchain;
use veq_harness::matching::Unpaired;
use veq_items::syntax::items::Position;
use veq_verdicts::unchecked::Unchecked;

#[derive(Default)]
pub struct Report {
    pub entries: Vec<Entry>,
    pub unpaired: Vec<UnpairedEntry>,
    pub not_checked: Vec<NotChecked>,
    /// Whether one side is checked against its claims.
    pub proves: bool,
    /// `debug` or `release`, or both in that order.
    pub profiles: Vec<&'static str>,
    pub target: String,
    pub rustc: String,
    pub seconds: f64,
    /// Whether `--strict` ended the run early.
    pub stopped: bool,
    /// Whether there are pairs that `--shard` left to the other shards.
    pub is_partial: bool,
    /// Whether the run is to answer for a branch's changes, of which there may be none.
    pub may_be_empty: bool,
}

#[derive(Clone, Debug)]
pub struct UnpairedEntry {
    pub unpaired: Unpaired,
    pub location: Location,
}

/// A change that no verdict covers.
#[derive(Clone, Debug)]
pub struct NotChecked {
    pub name: String,
    pub side: Side,
    pub reason: String,
    pub location: Location,
    /// What `skip` may list to excuse it.
    pub skipped_as: String,
}

/// The exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Passed = 0,
    Refuted = 1,
    BadInput = 2,
    Inconclusive = 3,
}

impl Status {
    /// What shells expect after Ctrl-C.
    pub const INTERRUPTED: i32 = 130;

    fn word(self) -> &'static str {
        match self {
            Status::Passed => "Passed",
            Status::Refuted => "Failed",
            Status::BadInput | Status::Inconclusive => "Inconclusive",
        }
    }
}

/// All of the report, or in text what follows the verdicts that were printed as they arrived.
pub fn render(report: &Report, options: &CheckOptions) -> String {
    match options.format {
        Format::Text => summary::summary(report, options),
        Format::Json => json::text(&json::document(report, options.require)),
        Format::Junit => junit::document(report, options.require),
        Format::Sarif => json::text(&sarif::document(report, options.require)),
        Format::Markdown => markdown::document(report, options.require),
    }
}

impl Report {
    pub fn describe_build(&mut self, profile: &Profile, toolchain: &Toolchain) {
        self.profiles = vec![if profile.release { "release" } else { "debug" }];
        self.target = toolchain.target().into();
        self.rustc = toolchain.release().into();
    }

    /// Whether no pair was checked, here or in another shard, though one should have been.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty() && !self.is_partial && !self.may_be_empty
    }

    /// The entries with an acceptance that has lapsed, and that no pair of the same name needs.
    pub fn lapsed(&self) -> impl Iterator<Item = &Entry> {
        let is_needed = |name: &TaskName| {
            let mut entries = self.entries.iter();
            entries.any(|entry| entry.name == *name && entry.is_accepted())
        };
        let entries = self
            .entries
            .iter()
            .filter(|entry| entry.standing == Standing::Lapsed);
        entries.filter(move |entry| !is_needed(&entry.name))
    }

    pub fn status(&self, required: Requirement) -> Status {
        let statuses: Vec<Status> = self
            .entries
            .iter()
            .map(|entry| entry.status(required))
            .collect();
        let mut unpaired = self.unpaired.iter();
        let has_gap = unpaired.any(|entry| entry.unpaired.is_gap) || !self.not_checked.is_empty();
        if statuses.contains(&Status::Refuted) {
            Status::Refuted
        } else if self.is_empty() || has_gap || statuses.contains(&Status::Inconclusive) {
            Status::Inconclusive
        } else {
            Status::Passed
        }
    }
}

impl NotChecked {
    pub fn new(change: &Unchecked, roots: &[Root; 2]) -> NotChecked {
        let position = Position {
            file: change.place.file.clone(),
            line: change.place.line,
            column: change.place.column,
        };
        let skipped_as = match change.reason.wanted() {
            Some(condition) => format!("cfg({condition})"),
            None => change.name.clone(),
        };
        NotChecked {
            name: change.name.clone(),
            side: change.side,
            reason: change.reason.to_string(),
            location: roots[change.side as usize].locate(&position),
            skipped_as,
        }
    }
}
