//! What runs leave in the store for `veq explain`.
//!
//! There is one list of comparisons, a [`Snapshot`] for each, and a [`Record`] for each of its
//! tasks. Each is written over, so they do not grow with the number of edits, and none is written
//! unless it has changed.

use crate::cli::CheckOptions;
use crate::config::DEFAULT_FILE;
use crate::database::Database;
use crate::report::Entry;
use crate::run::jobs::Urgency;
use crate::store::row::now;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use veq_core::{Component, Side, Verdict};
use veq_queries::outcome::basis::{Basis, basis};
use veq_queries::record::{Address, Kind};
use veq_queries::{Comparison, Db, Key, Outcome, Plan, TaskName, Toolchain};

pub const KEPT_COMPARISONS: usize = 256;
pub const KEPT_VERDICTS: usize = 16;
/// A part of every address, which never changes, as that would hide what users have stored. A new
/// layout of these records raises [`FORMAT`](veq_queries::record::FORMAT), as any other's does.
const SALT: u8 = 1;

/// A comparison as it stood when it was last run.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    /// Such as `new.rs against old.rs`.
    pub label: String,
    /// Where it was run. The other paths start here, unless the checkout has moved.
    pub folder: String,
    pub roots: [String; 2],
    /// Each file that was read, with its hash, or looked for.
    pub files: BTreeMap<String, Option<Key>>,
    pub settings: Settings,
    pub plan: Arc<Plan>,
    /// The tasks whose records are for this plan and these settings.
    pub recorded: BTreeSet<TaskName>,
}

/// What verdicts depend on, apart from the code.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub checker: Key,
    pub toolchain: Key,
    pub rustc: String,
    pub release: bool,
    pub checks: Key,
}

/// The latest verdict of one task in full, and the gist of those before it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Record {
    pub key: Key,
    pub code: Key,
    pub settings: Settings,
    pub outcome: Arc<Outcome>,
    pub basis: Basis,
    /// Newest first, starting with the latest.
    pub timeline: Vec<Moment>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Moment {
    /// In seconds since 1970.
    pub time: u64,
    pub verdict: String,
    pub component: Option<Component>,
    pub is_refuted: bool,
    /// What had changed since the verdict before.
    pub causes: Vec<String>,
}

/// Keeps one comparison's history during a run.
pub struct Recorder<'a> {
    database: &'a Database,
    comparison: Comparison,
    /// Names the comparison in the store.
    id: Key,
    snapshot: Snapshot,
    /// The plan of the run before.
    earlier: Option<Arc<Plan>>,
    is_saved: bool,
    options: &'a CheckOptions,
}

/// The comparisons' names in the store, the latest to change first.
pub fn comparisons_address() -> Address {
    Kind::History.at(Key::of("comparisons", &SALT))
}

pub fn snapshot_address(id: Key) -> Address {
    Kind::History.at(Key::of("snapshot", &(SALT, id)))
}

pub fn record_address(id: Key, name: &TaskName) -> Address {
    Kind::History.at(Key::of("record", &(SALT, id, name)))
}

pub fn toolchain_key(toolchain: &Toolchain) -> Key {
    Key::of("toolchain", &toolchain.version)
}

impl<'a> Recorder<'a> {
    pub fn new(
        database: &'a Database,
        comparison: Comparison,
        plan: &Arc<Plan>,
        options: &'a CheckOptions,
    ) -> Self {
        let snapshot = Snapshot::new(database, comparison, plan, options);
        let mut recorder = Recorder {
            database,
            comparison,
            id: Key::of("comparison", &snapshot.label),
            snapshot,
            earlier: None,
            is_saved: true,
            options,
        };
        let mut earlier: Option<Snapshot> = recorder.load(snapshot_address(recorder.id));
        if let Some(earlier) = &mut earlier {
            recorder.earlier = Some(earlier.plan.clone());
            if earlier.settings == recorder.snapshot.settings {
                earlier.recorded.retain(|name| !recorder.is_edited(name));
                recorder.snapshot.recorded = earlier.recorded.clone();
            }
        }
        // Saved before any record is, so that a run that is cut short leaves them consistent.
        recorder.is_saved = earlier.as_ref() == Some(&recorder.snapshot);
        recorder.list();
        recorder.finish();
        recorder
    }

    /// Whether a task has another key than in the run before.
    pub fn is_edited(&self, name: &TaskName) -> bool {
        let key = |plan: &Plan| plan.tasks.get(name).map(|planned| planned.key);
        self.earlier.as_deref().and_then(key) != key(&self.snapshot.plan)
    }

    pub fn urgency(&self, name: &TaskName) -> Urgency {
        let key = self.snapshot.plan.tasks[name].key;
        match self.earlier_record(name) {
            Some(record) if record.timeline.iter().any(|past| past.is_refuted) => Urgency::Refuted,
            // The run that followed the edit may have been cut short.
            Some(record) if record.key != key => Urgency::Edited,
            _ if self.is_edited(name) => Urgency::Edited,
            _ => Urgency::Unedited,
        }
    }

    pub fn record(&mut self, entry: &Entry) {
        let (name, outcome) = (&entry.name, &entry.outcome);
        // The place of undefined behaviour moves without changing the key.
        let is_known = entry.cached
            && self.snapshot.recorded.contains(name)
            && !matches!(outcome.verdict, Verdict::Undefined { .. })
            && outcome.path.is_empty();
        let is_a_miss = self.options.cached_only && outcome.component.is_none();
        if is_known || is_a_miss || self.options.no_cache {
            return;
        }
        let (planned, settings) = (&self.snapshot.plan.tasks[name], &self.snapshot.settings);
        let earlier = self.earlier_record(name);
        let is_the_same = earlier.as_ref().is_some_and(|earlier| {
            (earlier.key, &earlier.settings, &earlier.outcome) == (planned.key, settings, outcome)
        });
        if !is_the_same {
            let Ok(basis) = basis(self.database, self.comparison, name) else {
                return;
            };
            let mut record = Record {
                key: planned.key,
                code: planned.code,
                settings: settings.clone(),
                outcome: outcome.clone(),
                basis,
                timeline: Vec::new(),
            };
            record.follow(earlier);
            self.save(record_address(self.id, name), &record);
        }
        self.is_saved &= !self.snapshot.recorded.insert(name.clone());
    }

    pub fn finish(&mut self) {
        if !std::mem::replace(&mut self.is_saved, true) {
            self.save(snapshot_address(self.id), &self.snapshot);
        }
    }

    /// Puts the comparison first in the list if it has changed, or is not there.
    fn list(&self) {
        let mut ids: Vec<Key> = self.load(comparisons_address()).unwrap_or_default();
        let place = ids.iter().position(|id| *id == self.id);
        if place.is_none_or(|place| place > 0 && !self.is_saved) {
            ids.retain(|id| *id != self.id);
            ids.insert(0, self.id);
            ids.truncate(KEPT_COMPARISONS);
            self.save(comparisons_address(), &ids);
        }
    }

    fn earlier_record(&self, name: &TaskName) -> Option<Record> {
        self.earlier.as_ref()?;
        self.load(record_address(self.id, name))
    }

    fn load<T: DeserializeOwned>(&self, address: Address) -> Option<T> {
        address.load(&**self.database.host())
    }

    fn save(&self, address: Address, value: &impl Serialize) {
        address.save(&**self.database.host(), value);
    }
}

impl Snapshot {
    fn new(
        database: &Database,
        comparison: Comparison,
        plan: &Arc<Plan>,
        options: &CheckOptions,
    ) -> Snapshot {
        let folder = std::env::current_dir().unwrap_or_default();
        let portable = |path: &Path| {
            let relative = path.strip_prefix(&folder).or(path.strip_prefix("."));
            let relative = relative.ok().filter(|path| *path != Path::new(""));
            relative.unwrap_or(path).to_string_lossy().into_owned()
        };
        let roots = crate::run::roots(database, comparison);
        let words = crate::run::label(database, comparison);
        let label = words
            .split(" against ")
            .map(|side| portable(Path::new(side)));
        let label = label.collect::<Vec<_>>().join(" against ");
        database.file(&config_file(options));
        let files = database.hashes().into_iter();
        let toolchain = comparison.toolchain(database);
        Snapshot {
            label,
            roots: roots.map(|root| portable(&root)),
            files: files.map(|(path, key)| (portable(&path), key)).collect(),
            folder: folder.to_string_lossy().into(),
            settings: Settings {
                checker: database.host().installation().checker,
                toolchain: toolchain_key(toolchain),
                rustc: toolchain.release().into(),
                release: comparison.profile(database).release,
                checks: Key::of("checks", comparison.checks(database)),
            },
            plan: plan.clone(),
            recorded: BTreeSet::new(),
        }
    }
}

/// The configuration, which need not exist.
pub fn config_file(options: &CheckOptions) -> PathBuf {
    options.config.clone().unwrap_or(DEFAULT_FILE.into())
}

impl Settings {
    pub fn profile(&self) -> &'static str {
        if self.release { "release" } else { "debug" }
    }
}

impl Record {
    /// Takes over the timeline of the record before, and adds this verdict if it is news.
    fn follow(&mut self, earlier: Option<Record>) {
        let verdict = &self.outcome.verdict;
        let causes = earlier.as_ref().map(|earlier| self.causes(earlier));
        let moment = Moment {
            time: now(),
            verdict: self.outcome.word(verdict).into(),
            component: self.outcome.component,
            is_refuted: verdict.is_refuted(),
            causes: causes.unwrap_or_default(),
        };
        self.timeline = earlier.map(|earlier| earlier.timeline).unwrap_or_default();
        let latest = self.timeline.first();
        if !moment.causes.is_empty() || latest.is_none_or(|last| last.verdict != moment.verdict) {
            self.timeline.insert(0, moment);
            self.timeline.truncate(KEPT_VERDICTS);
        }
    }

    /// Why this record's verdict could not be that of the earlier one.
    fn causes(&self, earlier: &Record) -> Vec<String> {
        let (now, then) = (&self.settings, &earlier.settings);
        // Each of these changes every body, so they are the whole story.
        let mut causes = named(&[
            (now.checker != then.checker, "veq changed"),
            (now.toolchain != then.toolchain, "the toolchain changed"),
            (now.release != then.release, "the profile changed"),
        ]);
        if causes.is_empty() && self.key != earlier.key {
            causes = changed_bodies(&earlier.basis, &self.basis);
            if self.basis.written().ne(earlier.basis.written()) {
                causes.push("the precondition changed".into());
            }
            if causes.is_empty() {
                causes.push(String::from(match self.code != earlier.code {
                    true => "a static, type or specification function that it uses changed",
                    false => "its types or the configuration changed",
                }));
            }
        }
        if now.checks != then.checks {
            causes.push("the components or their budgets changed".into());
        }
        causes
    }
}

fn changed_bodies(then: &Basis, now: &Basis) -> Vec<String> {
    let (mut edited, mut reach) = (Vec::new(), Vec::new());
    for side in Side::BOTH {
        let (then, now) = (&then.bodies[side as usize], &now.bodies[side as usize]);
        for (function, body) in now {
            match then.get(function) {
                Some(earlier) if earlier == body => {}
                Some(_) => edited.push(format!("`{function}` changed in {side}")),
                None => reach.push(format!("`{function}` is now reached in {side}")),
            }
        }
        let gone = then.keys().filter(|function| !now.contains_key(*function));
        reach.extend(gone.map(|function| format!("`{function}` is no longer reached in {side}")));
    }
    if edited.is_empty() { reach } else { edited }
}

/// The names of the conditions that hold.
pub fn named(conditions: &[(bool, &str)]) -> Vec<String> {
    let holding = conditions.iter().filter(|(holds, _)| *holds);
    holding.map(|(_, name)| name.to_string()).collect()
}
