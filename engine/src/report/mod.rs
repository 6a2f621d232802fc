//! The result of a run, its exit code, and one small renderer for each format.

pub mod json;
pub mod text;

mod findings;
mod junit;
mod markdown;
mod sarif;
mod violation;

pub use violation::Violation;

use crate::acceptance::{Acceptance, Standing};
use crate::cli::{CheckOptions, Requirement};
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use veq_core::{Component, Place, Side, Verdict};
use veq_queries::settings::Profile;
use veq_queries::{
    ClaimKind, Key, Outcome, Planned, Position, TaskName, Toolchain, Unpaired, reads,
};

#[derive(Debug, Default)]
pub struct Report {
    pub entries: Vec<Entry>,
    pub unpaired: Vec<UnpairedEntry>,
    /// `debug` or `release`.
    pub profile: &'static str,
    pub target: String,
    pub rustc: String,
    pub seconds: f64,
    /// Whether `--strict` ended the run early.
    pub stopped: bool,
    /// Whether there are pairs that `--shard` left to the other shards.
    pub is_partial: bool,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub name: TaskName,
    pub outcome: Arc<Outcome>,
    pub cached: bool,
    pub locations: [Location; 2],
    /// Where undefined behaviour happens.
    pub undefined_at: Option<Location>,
    pub public: bool,
    /// For a violation: where it happens, and then each call on the way there.
    pub path: Vec<Location>,
    /// For a private function, the pairs that reach it.
    pub callers: Vec<String>,
    /// Whether its callers' verdicts answer for it, so that it does not set the exit code.
    pub excused: bool,
    /// What `veq accept` has recorded about it.
    pub standing: Standing,
    /// Changes with either side's code.
    pub code: Key,
    order: usize,
}

#[derive(Clone, Debug)]
pub struct UnpairedEntry {
    pub unpaired: Unpaired,
    pub location: Location,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Location {
    pub file: PathBuf,
    pub line: usize,
    pub column: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Junit,
    Sarif,
    Markdown,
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
        Format::Text => text::summary(report, options),
        Format::Json => json::text(&json::document(report, options.require)),
        Format::Junit => junit::document(report, options.require),
        Format::Sarif => json::text(&sarif::document(report, options.require)),
        Format::Markdown => markdown::document(report, options.require),
    }
}

impl Report {
    pub fn describe_build(&mut self, profile: &Profile, toolchain: &Toolchain) {
        self.profile = if profile.release { "release" } else { "debug" };
        self.target = toolchain.target().into();
        self.rustc = toolchain.release().into();
    }

    /// Orders one comparison's entries, which start at `first`, and excuses its private functions.
    /// `outside` has the verdicts of callers that are not in this report.
    pub fn settle(&mut self, first: usize, outside: &[Entry]) {
        let entries = &mut self.entries[first..];
        entries.sort_by_key(|entry| (entry.name.sequences, entry.order));
        let functions = entries
            .iter()
            .chain(outside)
            .filter(|entry| !entry.name.sequences);
        let outcomes: HashMap<String, Arc<Outcome>> = functions
            .map(|entry| (entry.name.name.clone(), entry.outcome.clone()))
            .collect();
        for entry in entries.iter_mut().filter(|entry| !entry.callers.is_empty()) {
            let mut verdicts = entry
                .callers
                .iter()
                .map(|caller| outcomes.get(caller).map(|outcome| &outcome.verdict));
            let claim = entry.outcome.claim;
            entry.excused = match entry.outcome.verdict {
                _ if claim == Some(ClaimKind::Harness) => false,
                Verdict::Unknown { .. } => {
                    verdicts.all(|verdict| !matches!(verdict, None | Some(Verdict::Unknown { .. })))
                }
                // Callers that do not lean on a stated claim do not make it true.
                _ if claim == Some(ClaimKind::Contract) => false,
                _ => verdicts.all(|verdict| verdict == Some(&Verdict::Proved)),
            };
        }
    }

    /// The callers that the entries from `first` on depend on for their status, and that are missing.
    pub fn missing_callers(&self, first: usize, required: Requirement) -> Vec<String> {
        let entries = &self.entries[first..];
        let present: HashSet<&String> = entries.iter().map(|entry| &entry.name.name).collect();
        let doubtful = entries
            .iter()
            .filter(|entry| entry.status(required) != Status::Passed);
        let callers = doubtful.flat_map(|entry| &entry.callers);
        callers
            .filter(|caller| !present.contains(caller))
            .cloned()
            .collect()
    }

    /// Whether no pair was checked, here or in another shard.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty() && !self.is_partial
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
        let has_gap = self.unpaired.iter().any(|entry| entry.unpaired.is_gap);
        if statuses.contains(&Status::Refuted) {
            Status::Refuted
        } else if self.is_empty() || has_gap || statuses.contains(&Status::Inconclusive) {
            Status::Inconclusive
        } else {
            Status::Passed
        }
    }
}

impl Entry {
    pub fn new(
        name: &TaskName,
        outcome: Arc<Outcome>,
        cached: bool,
        planned: &Planned,
        roots: [&Path; 2],
        accepted: &[Acceptance],
    ) -> Entry {
        let locate = |side: Side, place: &Place| {
            let position = Position {
                file: place.file.clone().into(),
                line: place.line as usize,
                column: place.column.max(1) as usize,
            };
            Location::new(roots[side as usize], &position)
        };
        let undefined_at = match &outcome.verdict {
            Verdict::Undefined {
                side,
                place: Some(place),
                ..
            } => Some(locate(*side, place)),
            _ => None,
        };
        let path = outcome
            .path
            .iter()
            .map(|place| locate(Side::New, place))
            .collect();
        Entry {
            name: name.clone(),
            outcome,
            cached,
            locations: [0, 1].map(|side| Location::new(roots[side], &planned.positions[side])),
            undefined_at,
            public: planned.public,
            path,
            callers: planned.callers.clone(),
            excused: false,
            standing: Standing::of(accepted, name, planned.code),
            code: planned.code,
            order: planned.order,
        }
    }

    /// The verdict's word in every format.
    pub fn verdict(&self) -> &'static str {
        self.outcome.word(&self.outcome.verdict)
    }

    pub fn is_accepted(&self) -> bool {
        self.outcome.verdict.is_refuted() && matches!(self.standing, Standing::Accepted { .. })
    }

    /// What to tell users about its acceptance.
    pub fn acceptance(&self) -> Option<String> {
        match &self.standing {
            Standing::Lapsed => {
                Some("its acceptance has lapsed, as the code has changed since".into())
            }
            Standing::Accepted { reason } if self.is_accepted() => Some(match reason {
                Some(reason) => format!("accepted as intended: {reason}"),
                None => "accepted as intended".into(),
            }),
            _ => None,
        }
    }

    /// The exit code that this entry alone would give.
    pub fn status(&self, required: Requirement) -> Status {
        let reached = match self.outcome.verdict {
            _ if self.excused || self.is_accepted() => return Status::Passed,
            Verdict::Different(_) | Verdict::Undefined { .. } => return Status::Refuted,
            Verdict::Vacuous { .. } | Verdict::Unknown { .. } => return Status::Inconclusive,
            Verdict::Proved => Requirement::Proved,
            Verdict::Bounded { .. } => Requirement::Bounded,
            Verdict::Tested => Requirement::Tested,
        };
        if reached >= required {
            Status::Passed
        } else {
            Status::Inconclusive
        }
    }

    /// Why a verdict is `vacuous`, `unknown` or `undefined`.
    pub fn reason(&self) -> Option<String> {
        match &self.outcome.verdict {
            Verdict::Vacuous { clause } if self.outcome.claim == Some(ClaimKind::Harness) => {
                Some(format!("no run gets past `{clause}`"))
            }
            Verdict::Undefined { .. } if self.outcome.claim.is_some() => None,
            Verdict::Vacuous { clause } => {
                Some(format!("no input meets the precondition: `{clause}`"))
            }
            Verdict::Unknown {
                reason,
                suspect: false,
            } if self.outcome.claim.is_none()
                && self.outcome.component == Some(Component::Pbt)
                && !reason.contains("; ") =>
            {
                Some(format!(
                    "{reason}; raise --timeout, or steer the inputs with a precondition or a `verieasy_new`"
                ))
            }
            Verdict::Unknown { reason, .. } => Some(reason.clone()),
            Verdict::Undefined { side, what, .. } => {
                Some(format!("{side} has undefined behaviour: {what}"))
            }
            _ => None,
        }
    }
}

impl Location {
    pub fn new(root: &Path, position: &Position) -> Location {
        Location {
            file: reads::locate(root, &position.file),
            line: position.line,
            column: position.column,
        }
    }
}

impl std::fmt::Display for Location {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}:{}", self.file.display(), self.line)
    }
}
