//! The result of a run, its exit code, and one small renderer for each format.

pub mod json;
pub mod text;

use crate::cli::{CheckOptions, Requirement};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use veq_core::Verdict;
use veq_queries::settings::Profile;
use veq_queries::{Outcome, Planned, Position, TaskName, Toolchain, Unpaired, reads};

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
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub name: TaskName,
    pub outcome: Arc<Outcome>,
    pub cached: bool,
    pub locations: [Location; 2],
    /// Where undefined behaviour happens.
    pub undefined_at: Option<Location>,
    /// For a private function, the pairs that reach it.
    pub callers: Vec<String>,
    /// Whether its callers' verdicts answer for it, so that it does not set the exit code.
    pub excused: bool,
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
}

/// All of the report, or in text what follows the verdicts that were printed as they arrived.
pub fn render(report: &Report, options: &CheckOptions) -> String {
    match options.format {
        Format::Text => text::summary(report, options),
        Format::Json => format!("{:#}\n", json::document(report, options.require)),
    }
}

impl Report {
    pub fn describe_build(&mut self, profile: &Profile, toolchain: &Toolchain) {
        self.profile = if profile.release { "release" } else { "debug" };
        self.target = toolchain.target().into();
        self.rustc = toolchain.release().into();
    }

    /// Orders one comparison's entries, which start at `first`, and excuses its private functions.
    pub fn settle(&mut self, first: usize) {
        let entries = &mut self.entries[first..];
        entries.sort_by_key(|entry| (entry.name.sequences, entry.order));
        let functions = entries.iter().filter(|entry| !entry.name.sequences);
        let outcomes: HashMap<String, Arc<Outcome>> = functions
            .map(|entry| (entry.name.name.clone(), entry.outcome.clone()))
            .collect();
        for entry in entries.iter_mut().filter(|entry| !entry.callers.is_empty()) {
            let mut verdicts = entry
                .callers
                .iter()
                .map(|caller| outcomes.get(caller).map(|outcome| &outcome.verdict));
            entry.excused = match entry.outcome.verdict {
                Verdict::Unknown { .. } => {
                    verdicts.all(|verdict| !matches!(verdict, None | Some(Verdict::Unknown { .. })))
                }
                _ => verdicts.all(|verdict| verdict == Some(&Verdict::Proved)),
            };
        }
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
        } else if statuses.is_empty() || has_gap || statuses.contains(&Status::Inconclusive) {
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
        _accepted: &[crate::accept::Acceptance],
    ) -> Entry {
        let undefined_at = match &outcome.verdict {
            Verdict::Undefined {
                side,
                place: Some(place),
                ..
            } => {
                let position = Position {
                    file: place.file.clone().into(),
                    line: place.line as usize,
                    column: 1,
                };
                Some(Location::new(roots[*side as usize], &position))
            }
            _ => None,
        };
        Entry {
            name: name.clone(),
            outcome,
            cached,
            locations: [0, 1].map(|side| Location::new(roots[side], &planned.positions[side])),
            undefined_at,
            callers: planned.callers.clone(),
            excused: false,
            order: planned.order,
        }
    }

    /// The exit code that this entry alone would give.
    pub fn status(&self, required: Requirement) -> Status {
        let reached = match self.outcome.verdict {
            _ if self.excused => return Status::Passed,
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
            Verdict::Vacuous { clause } => {
                Some(format!("no input meets the precondition: `{clause}`"))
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
