//! Shows each run by how it differs from the one before.

use crate::config::Request;
use crate::options::{CheckOptions, Format, LogLevel};
use crate::report::{self, Entry, Report, Status, json, text};
use crate::run::Progress;
use crate::terminal::{self, BAD, DOUBTFUL, GOOD, QUIET, Terminal, field, line};
use crate::variation::Variation;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use veq_core::Verdict;
use veq_db::{Failure, TaskName};

/// The sides, and one of their tasks.
type Id = (String, TaskName);

pub struct Changes<'a> {
    options: &'a CheckOptions,
    terminal: &'a Terminal,
    /// Each build's verdicts as the user last saw them, even in a run that was cut short.
    shown: BTreeMap<(Id, Variation), Verdict>,
    /// Those that this run has shown.
    renewed: BTreeSet<(Id, Variation)>,
    /// The verdicts of the last whole run, and of this one so far.
    before: BTreeMap<Id, Verdict>,
    now: BTreeMap<Id, Verdict>,
    /// The files saved since the last run that ended.
    saved: BTreeSet<String>,
    still_running: Vec<String>,
    /// The sides that were named last.
    heading: String,
    /// The last run's error, if nothing has been saved since.
    failure: Option<Failure>,
}

impl<'a> Changes<'a> {
    pub fn new(options: &'a CheckOptions, terminal: &'a Terminal) -> Self {
        Changes {
            options,
            terminal,
            shown: BTreeMap::new(),
            renewed: BTreeSet::new(),
            before: BTreeMap::new(),
            now: BTreeMap::new(),
            saved: BTreeSet::new(),
            still_running: Vec::new(),
            heading: String::new(),
            failure: None,
        }
    }

    /// Starts a new run, after a change to these files or to the base.
    pub fn saved(&mut self, files: Vec<String>) {
        self.now.clear();
        self.renewed.clear();
        self.still_running.clear();
        if !files.is_empty() {
            self.failure = None;
            self.terminal.gap();
            self.terminal.status("Changed", &files.join(", "));
            self.saved.extend(files);
        }
    }

    pub fn show(&mut self, progress: Progress, request: &Request) {
        match progress {
            Progress::Comparing(sides) if request.heading(sides) != self.heading => {
                self.heading = request.heading(sides);
                self.terminal.status("Checking", &self.heading);
            }
            Progress::StillRunning(names) if !names.is_empty() => {
                let names: Vec<String> = names.iter().map(TaskName::to_string).collect();
                self.terminal.status("Continuing", &names.join(", "));
                self.still_running.extend(names);
            }
            Progress::Verdict(sides, entry) => {
                let (id, verdict) = ((sides.into(), entry.name.clone()), &entry.outcome.verdict);
                let build: (Id, _) = (Id::clone(&id), entry.variation);
                self.renewed.insert(build.clone());
                let earlier = self.shown.insert(build, verdict.clone());
                self.now.insert(id, verdict.clone());
                self.terminal.verdict(&self.news(entry, earlier.as_ref()));
            }
            Progress::Confirmed => self.terminal.verdict(""),
            _ => {}
        }
    }

    /// Ends a run in which every task got its verdict, or `--strict` stopped.
    pub fn finish(&mut self, report: &Report) {
        let turned = |refuted: bool| -> Vec<String> {
            let turned = self.now.iter().filter(|(id, verdict)| {
                let was_refuted = self.before.get(id).is_some_and(Verdict::is_refuted);
                match refuted {
                    true => verdict.is_refuted() && !was_refuted,
                    false => holds(verdict) && was_refuted,
                }
            });
            turned.map(|((_, name), _)| name.to_string()).collect()
        };
        let (different, fixed) = (turned(true), turned(false));
        self.terminal.print(&match self.options.format {
            Format::Json => {
                let document = json!(json::document(report, self.options.require));
                self.document(document, &different, &fixed)
            }
            Format::Text => self.tally(&different, &fixed) + &report::render(report, self.options),
            _ => report::render(report, self.options),
        });
        if report.stopped {
            self.before.append(&mut self.now);
        } else {
            self.before = std::mem::take(&mut self.now);
            self.shown.retain(|build, _| self.renewed.contains(build));
        }
        self.failure = None;
        self.rest();
    }

    pub fn fail(&mut self, failure: &Failure) {
        if self.failure.replace(failure.clone()).as_ref() == Some(failure) {
            return;
        }
        terminal::print_failure(failure);
        if self.options.format == Format::Json {
            let mut document = json!(json::document(&Report::default(), self.options.require));
            document["exit_code"] = (Status::BadInput as u8).into();
            document["error"] = failure.to_string().into();
            self.terminal.print(&self.document(document, &[], &[]));
        }
        self.rest();
    }

    /// What there is to say of a verdict, given the one that was shown before.
    fn news(&self, entry: &Entry, earlier: Option<&Verdict>) -> String {
        let verdict = &entry.outcome.verdict;
        let brief = |style, verb, how: &str| {
            let name = text::plain(&entry.name.to_string());
            line(style, verb, &format!("{name} {QUIET}{how}{QUIET:#}"))
        };
        let is_quiet = entry.cached || self.options.log == LogLevel::Brief;
        match earlier {
            Some(earlier) if earlier.is_refuted() && holds(verdict) => {
                let basis = text::plain(&text::basis(entry));
                brief(GOOD, "fixed", &format!("now {} {basis}", verdict.name()))
            }
            Some(earlier) if earlier != verdict => text::entry(entry, self.options),
            Some(_) if entry.status(self.options.require) == Status::Refuted => {
                brief(BAD, entry.verdict(), "(as before)")
            }
            Some(_) if entry.status(self.options.require) == Status::Inconclusive => {
                brief(DOUBTFUL, verdict.name(), "(as before)")
            }
            Some(_) if is_quiet => String::new(),
            _ => text::entry(entry, self.options),
        }
    }

    /// Such as `2 newly different, 1 fixed`. A first run has nothing to be compared with.
    fn tally(&self, different: &[String], fixed: &[String]) -> String {
        let newly = if self.options.sides.proves {
            "newly violated"
        } else {
            "newly different"
        };
        let counts = [(different.len(), newly), (fixed.len(), "fixed")];
        let counts = counts.iter().filter(|(count, _)| *count > 0);
        let counts: Vec<String> = counts
            .map(|(count, what)| format!("{count} {what}"))
            .collect();
        let style = if different.is_empty() { GOOD } else { BAD };
        match counts.is_empty() || self.before.is_empty() {
            true => String::new(),
            false => field(style, "Changes", &[counts.join(", ")]),
        }
    }

    fn document(&self, mut document: Value, different: &[String], fixed: &[String]) -> String {
        document["changes"] = json!({
            "files": self.saved,
            "newly_different": different,
            "fixed": fixed,
            "still_running": self.still_running,
        });
        json::line(&document)
    }

    fn rest(&mut self) {
        self.saved.clear();
        self.terminal
            .status("Watching", "for changes; Ctrl-C stops");
    }
}

fn holds(verdict: &Verdict) -> bool {
    matches!(
        verdict,
        Verdict::Proved | Verdict::Bounded { .. } | Verdict::Tested
    )
}
