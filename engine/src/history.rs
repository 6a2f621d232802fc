//! What runs leave in the store for `veq explain`.
//!
//! There is one list of comparisons, a [`Snapshot`] for each, and a [`Record`] for each of its
//! tasks. Each is written over, so they do not grow with the number of edits, and none is written
//! unless it has changed.

use crate::variation::Variation;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use veq_core::{Component, Key, Side};
use veq_db::TaskName;
use veq_db::reads::Reads;
use veq_db::record::{Address, Kind};
use veq_db::toolchain::Toolchain;
use veq_harness::matching::Unpaired;
use veq_harness::plan::{Plan, Planned};
use veq_items::syntax::items::Position;
use veq_verdicts::outcome::Outcome;
use veq_verdicts::outcome::basis::Basis;

pub const KEPT_COMPARISONS: usize = 256;
pub const KEPT_VERDICTS: usize = 16;
/// A part of every address, which never changes, as that would hide what users have stored. A new
/// layout of these records raises [`FORMAT`](veq_db::record::FORMAT), as any other's does.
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
    pub plan: Arc<Listing>,
    /// The tasks whose records are for this plan and these settings.
    pub recorded: BTreeSet<TaskName>,
}

/// What history keeps of a [`Plan`]. Its layout is fixed, so that a plan's can change.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    /// With what is unchanged.
    pub tasks: BTreeMap<TaskName, Listed>,
    pub unpaired: Vec<(Unpaired, Position)>,
    warnings: Vec<String>,
    pub reads: Vec<Reads>,
}

/// What history keeps of a [`Planned`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Listed {
    pub key: Key,
    pub code: Key,
    pub order: usize,
    pub positions: [Position; 2],
    pub public: bool,
    pub callers: Vec<String>,
}

impl Listing {
    pub fn of(plan: &Plan) -> Listing {
        let tasks = plan.all().map(|(name, planned)| {
            let listed = Listed {
                key: planned.key,
                code: planned.code,
                order: planned.order,
                positions: planned.positions.clone(),
                public: planned.public,
                callers: planned.callers.clone(),
            };
            (name.clone(), listed)
        });
        Listing {
            tasks: tasks.collect(),
            unpaired: plan.unpaired.clone(),
            warnings: plan.warnings.clone(),
            reads: plan.reads.clone(),
        }
    }

    /// The environment variables that the sides read, and whose values are now different.
    pub fn changed_variables(&self) -> BTreeSet<&str> {
        self.reads
            .iter()
            .flat_map(Reads::changed_variables)
            .collect()
    }
}

impl Listed {
    /// As a plan would have it, less what history does not keep.
    pub fn planned(&self) -> Planned {
        Planned {
            key: self.key,
            code: self.code,
            order: self.order,
            positions: self.positions.clone(),
            public: self.public,
            callers: self.callers.clone(),
            edited: false,
            because_of: Vec::new(),
            rechecks: Default::default(),
            lockstep: None,
        }
    }
}

/// What `--base` stood for when a [`Snapshot`] was taken.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct BaseSnapshot {
    pub path: String,
    pub revision: String,
    pub key: Key,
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

/// The comparisons' names in the store, the latest to change first.
pub fn comparisons_address() -> Address {
    Kind::History.at(Key::of("comparisons", &SALT))
}

/// A comparison's name in the store. A recheck of it has the same label, and a name of its own.
pub fn comparison_id(label: &str, variation: Variation) -> Key {
    if variation == Variation::default() {
        return Key::of("comparison", &label);
    }
    Key::of("recheck", &(label, variation))
}

pub fn snapshot_address(id: Key) -> Address {
    Kind::History.at(Key::of("snapshot", &(SALT, id)))
}

pub fn base_address(id: Key) -> Address {
    Kind::History.at(Key::of("base", &(SALT, id)))
}

pub fn record_address(id: Key, name: &TaskName) -> Address {
    Kind::History.at(Key::of("record", &(SALT, id, name)))
}

pub fn toolchain_key(toolchain: &Toolchain) -> Key {
    Key::of("toolchain", &toolchain.version)
}

impl Settings {
    pub fn profile(&self) -> &'static str {
        if self.release { "release" } else { "debug" }
    }
}

impl Record {
    /// Takes over the timeline of the record before, and adds this verdict if it is news.
    pub fn follow(&mut self, earlier: Option<Record>, time: u64) {
        let verdict = &self.outcome.verdict;
        let causes = earlier.as_ref().map(|earlier| self.causes(earlier));
        let moment = Moment {
            time,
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
            causes = match (earlier.basis.is_empty(), self.basis.is_empty()) {
                (true, false) => vec!["a change now reaches it".into()],
                (false, true) => return vec!["no change reaches it any longer".into()],
                _ => changed_bodies(&earlier.basis, &self.basis),
            };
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
