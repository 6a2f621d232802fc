//! Writes one comparison's [history](crate::history) as its verdicts arrive.

use super::scope::Part;
use crate::database::Database;
use crate::history::{
    BaseSnapshot, KEPT_COMPARISONS, Listing, Record, Settings, Snapshot, base_address,
    comparison_id, comparisons_address, record_address, snapshot_address, toolchain_key,
};
use crate::jobs::Urgency;
use crate::options::CheckOptions;
use crate::report::Entry;
use crate::store::row::now;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use veq_core::{Key, Verdict};
use veq_db::record::Address;
use veq_db::{Comparison, Db, TaskName};
use veq_harness::plan::Plan;
use veq_verdicts::outcome::basis::basis;

pub struct Recorder<'a> {
    database: &'a Database,
    comparison: Comparison,
    /// Names the comparison in the store.
    id: Key,
    snapshot: Snapshot,
    /// The plan of the run before.
    earlier: Option<Arc<Listing>>,
    is_saved: bool,
    options: &'a CheckOptions,
}

impl<'a> Recorder<'a> {
    pub fn new(
        database: &'a Database,
        part: &Part,
        label: &str,
        options: &'a CheckOptions,
    ) -> Self {
        let comparison = part.comparison;
        let snapshot = Snapshot::new(database, comparison, &part.plan, label, options);
        let mut recorder = Recorder {
            database,
            comparison,
            id: comparison_id(&snapshot.label, part.variation),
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
        recorder.note_base();
        recorder
    }

    /// Whether a task has another key than in the run before.
    pub fn is_edited(&self, name: &TaskName) -> bool {
        let key = |plan: &Listing| plan.tasks.get(name).map(|planned| planned.key);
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
            record.follow(earlier, now());
            self.save(record_address(self.id, name), &record);
        }
        self.is_saved &= !self.snapshot.recorded.insert(name.clone());
    }

    pub fn finish(&mut self) {
        if !std::mem::replace(&mut self.is_saved, true) {
            self.save(snapshot_address(self.id), &self.snapshot);
        }
    }

    fn note_base(&self) {
        let address = base_address(self.id);
        if let Some(base) = self.database.base().map(BaseSnapshot::of)
            && self.load(address).as_ref() != Some(&base)
        {
            self.save(address, &base);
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
        address.publish(&**self.database.host(), value);
    }
}

impl Snapshot {
    fn new(
        database: &Database,
        comparison: Comparison,
        plan: &Arc<Plan>,
        words: &str,
        options: &CheckOptions,
    ) -> Snapshot {
        let folder = std::env::current_dir().unwrap_or_default();
        let portable = |path: &Path| {
            let relative = path.strip_prefix(&folder).or(path.strip_prefix("."));
            let relative = relative.ok().filter(|path| *path != Path::new(""));
            relative.unwrap_or(path).to_string_lossy().into_owned()
        };
        let roots = super::roots(database, comparison);
        let label = words
            .split(" against ")
            .map(|side| portable(Path::new(side)));
        let label = label.collect::<Vec<_>>().join(" against ");
        database.file(&options.config_file());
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
            plan: Arc::new(Listing::of(plan)),
            recorded: BTreeSet::new(),
        }
    }
}

impl BaseSnapshot {
    pub fn of(base: &crate::sides::Base) -> BaseSnapshot {
        BaseSnapshot {
            path: base.path.to_string_lossy().into(),
            revision: base.revision.clone(),
            key: base.key(),
        }
    }
}
