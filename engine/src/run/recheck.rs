//! Checks a comparison's verdicts again in the other builds that they must hold for: in the release
//! profile, at awkward generic arguments, and with the harnesses that are among the tests.

use super::scope::{Part, gist};
use super::verdicts::{Earlier, Verdicts};
use super::{Listener, Progress, Run};
use crate::acceptance::Standing;
use crate::database::Database;
use crate::report::{Entry, Location, Report, UnpairedEntry};
use crate::variation::Variation;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use veq_core::Side;
use veq_core::Trial;
use veq_core::deadline;
use veq_db::{Fallible, Host, TaskName};
use veq_harness::matching::Unpaired;
use veq_harness::plan::Planned;
use veq_verdicts::outcome::Outcome;

pub struct Recheck<'a> {
    run: &'a Run<'a>,
    database: &'a Database,
    first: &'a Part,
    label: String,
    /// The builds that cover text which the first may not.
    pub further: Vec<Part>,
    pub gaps: Vec<UnpairedEntry>,
    /// Whether `--strict` has ended the run.
    pub stopped: bool,
}

impl<'a> Recheck<'a> {
    pub fn new(run: &'a Run<'a>, database: &'a Database, first: &'a Part) -> Self {
        Recheck {
            run,
            database,
            first,
            label: super::label(database, first.comparison),
            further: Vec::new(),
            gaps: Vec::new(),
            stopped: false,
        }
    }

    /// Leaves the weakest verdict of each task in `entries`.
    pub fn all(&mut self, entries: &mut Vec<Entry>, listener: Listener) -> Fallible<()> {
        let found = self.in_release(self.first, entries, entries, listener)?;
        merge(entries, found);
        for trial in Trial::ALL {
            self.at_arguments(trial, entries, listener)?;
        }
        self.among_tests(entries, listener)
    }

    /// The release profile's verdicts for those of a build's `own` that may not hold there.
    fn in_release(
        &mut self,
        part: &Part,
        own: &[Entry],
        reported: &[Entry],
        listener: Listener,
    ) -> Fallible<Vec<Entry>> {
        if !self.run.options.has_both_profiles() || self.is_over() {
            return Ok(Vec::new());
        }
        let is_alike = part.plan.differs_only_in_checks;
        let is_settled = |entry: &Entry| {
            let planned = part.plan.get(&entry.name);
            entry.outcome.verdict.is_refuted()
                || planned.is_some_and(|it| it.rechecks.is_for_debug_alone)
                || is_alike && entry.outcome.is_free_of_checks()
        };
        let open = Vec::from_iter(own.iter().filter(|entry| !is_settled(entry)));
        // The first build also answers for the functions that only release has.
        let is_whole = !is_alike && part.variation == Variation::default();
        if open.is_empty() && !is_whole {
            return Ok(Vec::new());
        }
        let variation = Variation {
            release: true,
            ..part.variation
        };
        let release = match self.build(variation) {
            Ok(release) => release,
            Err(reason) => return Ok(self.give_up(&open, variation, &reason, reported, listener)),
        };
        let names = HashSet::<&TaskName>::from_iter(open.iter().map(|entry| &entry.name));
        let is_wanted = |name: &TaskName, _: &Planned| {
            let is_still_unchanged =
                part.plan.unchanged.contains_key(name) && release.plan.unchanged.contains_key(name);
            // A build with other features leaves out what is as it was without them.
            let is_new = part.plan.get(name).is_none() || part.plan.unchanged.contains_key(name);
            !is_still_unchanged && (names.contains(name) || is_whole && is_new)
        };
        let found = self.gather(&release, &is_wanted, reported, listener)?;
        if is_whole {
            self.further.push(release);
        }
        Ok(found)
    }

    fn at_arguments(
        &mut self,
        trial: Trial,
        entries: &mut Vec<Entry>,
        listener: Listener,
    ) -> Fallible<()> {
        let is_open = |entry: &&Entry| {
            let planned = self.first.plan.tasks.get(&entry.name);
            planned.is_some_and(|it| it.rechecks.trials.contains(&trial))
                && !entry.outcome.verdict.is_refuted()
        };
        let open = Vec::from_iter(entries.iter().filter(is_open));
        if open.is_empty() || self.is_over() {
            return Ok(());
        }
        let variation = Variation {
            trial: Some(trial),
            ..Variation::default()
        };
        // Code may refuse an argument as it is compiled. The verdict then does not name it.
        let Ok(part) = self.build(variation) else {
            return Ok(());
        };
        let names = HashSet::<&TaskName>::from_iter(open.iter().map(|entry| &entry.name));
        let is_wanted = |name: &TaskName, _: &Planned| names.contains(name);
        let mut found = self.gather(&part, &is_wanted, entries, listener)?;
        let in_release = self.in_release(&part, &found, entries, listener)?;
        merge(&mut found, in_release);
        merge(entries, found);
        Ok(())
    }

    fn among_tests(&mut self, entries: &mut Vec<Entry>, listener: Listener) -> Fallible<()> {
        let harnesses = &self.first.plan.test_harnesses;
        if !harnesses.iter().any(|name| self.run.selects(name)) || self.is_over() {
            return Ok(());
        }
        let variation = Variation {
            tests: true,
            ..Variation::default()
        };
        let part = match self.build(variation) {
            Ok(part) => part,
            Err(reason) => {
                self.note_unchecked(&[], &format!("that build fails: {reason}"));
                return Ok(());
            }
        };
        let is_wanted = |name: &TaskName, _: &Planned| self.first.plan.get(name).is_none();
        let mut found = self.gather(&part, &is_wanted, &[], listener)?;
        self.note_unchecked(&found, "veq cannot call it there");
        let in_release = self.in_release(&part, &found, &found, listener)?;
        merge(&mut found, in_release);
        entries.extend(found);
        Ok(())
    }

    /// Makes a gap of each harness among the tests that has no verdict.
    fn note_unchecked(&mut self, found: &[Entry], why: &str) {
        let sides = &self.first.comparison.subjects(self.database).sides;
        for name in &self.first.plan.test_harnesses {
            if self.run.selects(name) && found.iter().all(|entry| entry.name.name != *name) {
                self.gaps.push(UnpairedEntry {
                    unpaired: Unpaired {
                        name: name.clone(),
                        side: Side::New,
                        reason: format!("the harness is compiled only for tests, and {why}; put it under `cfg(kani)` alone, or list it under `skip` in workflow.toml"),
                        is_gap: true,
                    },
                    location: Location::new(sides[Side::New as usize].clone(), 1, 1),
                });
            }
        }
    }

    /// Or why it cannot be built.
    fn build(&self, variation: Variation) -> Result<Part, String> {
        if !deadline::has_passed() {
            match self.first.varied(self.database, variation) {
                Ok(part) => return Ok(part),
                Err(failure) if !deadline::has_passed() => return Err(gist(&failure)),
                Err(_) => {}
            }
        }
        Err(crate::deadline::PASSED.into())
    }

    fn gather(
        &mut self,
        part: &Part,
        is_wanted: &dyn Fn(&TaskName, &Planned) -> bool,
        reported: &[Entry],
        listener: Listener,
    ) -> Fallible<Vec<Entry>> {
        let mut accepted = HashMap::new();
        let release = self.run.options.release;
        for (name, planned) in &self.first.plan.tasks {
            let standing = Standing::of(&self.run.request.accepted, name, planned.code, release);
            if standing.is_accepted() {
                accepted.insert(name, standing);
            }
        }
        for entry in reported.iter().filter(|entry| entry.is_accepted()) {
            accepted.insert(&entry.name, entry.standing.clone());
        }
        let earlier = Earlier {
            label: &self.label,
            entries: reported.iter().map(|it| (&it.name, it)).collect(),
            accepted,
            is_wanted,
        };
        let mut report = Report::default();
        Verdicts::new(self.run, self.database, part, Some(&earlier))
            .gather(&mut report, listener)?;
        self.stopped |= report.stopped;
        Ok(report.entries)
    }

    /// The verdicts of tasks that cannot be checked in the release profile.
    fn give_up(
        &self,
        open: &[&Entry],
        variation: Variation,
        reason: &str,
        reported: &[Entry],
        listener: Listener,
    ) -> Vec<Entry> {
        let reason = format!("the release profile is not checked: {reason}; --debug leaves it out");
        let outcome = Arc::new(Outcome::unknown(reason));
        let reported = HashMap::<_, _>::from_iter(reported.iter().map(|it| (&it.name, it)));
        let mut entries = Vec::new();
        for &entry in open {
            let mut entry = entry.clone();
            entry.outcome = outcome.clone();
            entry.variation = variation;
            entry.cached = false;
            if reported
                .get(&entry.name)
                .is_none_or(|it| entry.overrules(it))
            {
                listener(Progress::Verdict(&self.label, &entry));
            }
            entries.push(entry);
        }
        entries
    }

    /// After the deadline, what is left is still reported as unknown.
    fn is_over(&self) -> bool {
        self.stopped || self.run.services.cancel().is_cancelled() && !deadline::has_passed()
    }
}

fn merge(entries: &mut Vec<Entry>, found: Vec<Entry>) {
    if found.is_empty() {
        return;
    }
    let names = entries.iter().map(|entry| entry.name.clone());
    let places: HashMap<TaskName, usize> = names.zip(0..).collect();
    for entry in found {
        match places.get(&entry.name) {
            Some(&place) => entries[place].merge(entry),
            None => entries.push(entry),
        }
    }
}
