//! What the verdicts of one comparison mean for each other.

use super::{Entry, Report, Status};
use crate::options::Requirement;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use veq_core::Verdict;
use veq_harness::claims::ClaimKind;
use veq_verdicts::outcome::Outcome;

/// What the callers of a private function make of its verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callers {
    /// It stands as it is.
    Confirm,
    /// They answer for it, so it does not set the exit code.
    Excuse,
    /// It differs, and they neither show that nor rule it out.
    LeaveOpen,
}

type Outcomes = HashMap<String, Arc<Outcome>>;

impl Report {
    /// Orders one comparison's entries, which start at `first`, and weighs each against its callers
    /// and its causes. `outside` has those that are not in this report.
    pub fn settle(&mut self, first: usize, outside: &[Entry]) {
        let entries = &mut self.entries[first..];
        entries.sort_by_key(|entry| (entry.name.sequences, entry.order));
        let all = entries.iter().chain(outside);
        let functions = all.filter(|entry| !entry.name.sequences);
        let outcomes: Outcomes = functions
            .map(|entry| (entry.name.name.clone(), entry.outcome.clone()))
            .collect();
        for entry in entries.iter_mut() {
            entry.answer = answer_of_callers(entry, &outcomes);
            entry.causes.open.retain(|cause| {
                let outcome = outcomes.get(cause);
                outcome.is_none_or(|outcome| outcome.verdict != Verdict::Proved)
            });
            entry.inherit_acceptance();
        }
        unfold(entries, &outcomes);
    }

    /// Drops each unchanged entry whose function has changed where it is built with other features.
    pub fn drop_superseded(&mut self) {
        let identity = |entry: &Entry| {
            let place = &entry.locations[1];
            (entry.name.clone(), place.file.clone(), place.line)
        };
        let further = self.entries.iter().filter(|it| it.variant.is_some());
        let changed =
            HashSet::<_>::from_iter(further.filter(|it| !it.is_unchanged()).map(identity));
        if !changed.is_empty() {
            let is_superseded = |it: &Entry| it.is_unchanged() && changed.contains(&identity(it));
            self.entries.retain(|entry| !is_superseded(entry));
        }
    }

    /// The callers and causes that the entries from `first` on depend on for their status, and that
    /// are missing.
    pub fn missing(&self, first: usize, required: Requirement) -> Vec<String> {
        let entries = &self.entries[first..];
        let present: HashSet<&String> = entries.iter().map(|entry| &entry.name.name).collect();
        let doubtful = entries
            .iter()
            .filter(|entry| entry.status(required) != Status::Passed);
        let needed = doubtful.flat_map(|entry| {
            let causes = entry.causes.open.iter();
            let causes = causes.filter(|_| entry.causes.accepted.is_some());
            entry.callers.iter().chain(causes)
        });
        let missing = needed.filter(|name| !present.contains(name));
        missing.cloned().collect()
    }
}

fn answer_of_callers(entry: &Entry, outcomes: &Outcomes) -> Callers {
    let callers = entry.callers.iter().map(|caller| outcomes.get(caller));
    // A caller that `--only` leaves out answers for nothing.
    let Some(callers) = callers.collect::<Option<Vec<_>>>() else {
        return Callers::Confirm;
    };
    let claim = entry.outcome.claim;
    let is_refuted = entry.outcome.verdict.is_refuted();
    let is_unknown = |outcome: &Outcome| matches!(outcome.verdict, Verdict::Unknown { .. });
    let rules_it_out = |caller: &&Arc<Outcome>| match caller.verdict {
        Verdict::Proved => true,
        Verdict::Bounded { .. } | Verdict::Tested => {
            is_refuted && claim.is_none() && caller.has_reached_every_change()
        }
        _ => false,
    };
    let is_answered = match claim {
        _ if callers.is_empty() => return Callers::Confirm,
        Some(ClaimKind::Harness) => false,
        _ if is_unknown(&entry.outcome) => !callers.iter().any(|caller| is_unknown(caller)),
        // Callers that do not lean on a stated claim do not make it true.
        Some(ClaimKind::Contract) => false,
        _ => callers.iter().all(rules_it_out),
    };
    let is_shown = callers.iter().any(|caller| caller.verdict.is_refuted());
    if is_answered && !(is_refuted && entry.is_exposed) {
        Callers::Excuse
    } else if is_refuted && claim.is_none() && !is_shown {
        Callers::LeaveOpen
    } else {
        Callers::Confirm
    }
}

/// A caller that is refuted though none of its causes is has a story of its own. One is told for
/// each set of causes.
fn unfold(entries: &mut [Entry], outcomes: &Outcomes) {
    let is_told = |entry: &&Entry| !entry.is_folded && entry.outcome.verdict.is_refuted();
    let told = entries.iter().filter(is_told);
    let mut told: HashSet<Vec<String>> = told.map(|entry| entry.causes.all.clone()).collect();
    let names = HashSet::<String>::from_iter(entries.iter().map(|it| it.name.name.clone()));
    for entry in entries {
        let is_cause = |name: &&String| {
            let outcome = outcomes.get(*name).filter(|_| names.contains(*name));
            outcome.is_some_and(|outcome| outcome.verdict.is_refuted())
        };
        if !entry.is_folded || !entry.outcome.verdict.is_refuted() {
            continue;
        }
        let refuted = Vec::from_iter(entry.causes.named.iter().filter(is_cause).cloned());
        if !refuted.is_empty() {
            entry.causes.named = refuted;
        } else if !entry.is_accepted() && told.insert(entry.causes.all.clone()) {
            entry.is_folded = false;
            entry.is_late = true;
        }
    }
}
