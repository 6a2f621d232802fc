//! The list of what there is to check. It is kept in the store, so a rerun parses nothing.

mod callers;
mod lister;
mod profiles;

use crate::changes::impact;
use crate::matching::{Unpaired, matching};
use crate::specification::specification;
use crate::task::tasks;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use veq_build::cargo;
use veq_build::rustc::Compiler;
use veq_build::source::source;
use veq_core::Trial;
use veq_core::{Key, Side, Verdict};
use veq_db::paths::locate;
use veq_db::persist::Persisted;
use veq_db::reads::Reads;
use veq_db::{Comparison, Db, Failure, Fallible, TaskName};
use veq_items::syntax::items::Position;

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub tasks: BTreeMap<TaskName, Planned>,
    /// The pairs and types that no change reaches. They have no harness, and are `proved` by
    /// `identical`.
    pub unchanged: BTreeMap<TaskName, Planned>,
    pub unpaired: Vec<(Unpaired, Position)>,
    pub warnings: Vec<String>,
    /// For each of the [`roots`], in order.
    pub reads: Vec<Reads>,
    /// Whether the profiles differ only in their overflow checks.
    pub differs_only_in_checks: bool,
    /// The Kani harnesses that only a build with `cfg(test)` has.
    pub test_harnesses: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Planned {
    pub key: Key,
    /// Changes with either side's code, and with nothing that the user configures.
    pub code: Key,
    /// Its place among the old side's functions.
    pub order: usize,
    pub positions: [Position; 2],
    pub public: bool,
    /// For a private function, the pairs that reach it: the public ones, if there are any.
    pub callers: Vec<String>,
    /// Whether its own text changed.
    pub edited: bool,
    /// The edited items that it reaches.
    pub because_of: Vec<String>,
    pub rechecks: Rechecks,
    pub lockstep: Option<Lockstep>,
}

/// What the proof over any state made of a task.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Lockstep {
    /// Then it needs no harness.
    Settled(Verdict),
    /// It stands if the harness gives no final verdict.
    Reserve(Verdict),
    Obstacle(veq_lockstep::Obstacle),
}

/// Which other builds have a say in a task's verdict.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rechecks {
    /// It is a claim that some run panics, which Kani makes with every check on.
    pub is_for_debug_alone: bool,
    /// The trials that give it other generic arguments.
    pub trials: BTreeSet<Trial>,
}

impl Planned {
    fn unchanged(key: Key, order: usize, positions: [Position; 2], public: bool) -> Planned {
        Planned {
            key,
            code: key,
            order,
            positions,
            public,
            callers: Vec::new(),
            edited: false,
            because_of: Vec::new(),
            rechecks: Rechecks::default(),
            lockstep: None,
        }
    }
}

impl Plan {
    /// The tasks, and then what is unchanged.
    pub fn all(&self) -> impl Iterator<Item = (&TaskName, &Planned)> {
        self.tasks.iter().chain(&self.unchanged)
    }

    pub fn get(&self, name: &TaskName) -> Option<&Planned> {
        self.tasks.get(name).or_else(|| self.unchanged.get(name))
    }
}

/// The plan of an earlier run, if nothing that it read has changed.
#[salsa::tracked]
pub fn stored_plan(db: &dyn Db, comparison: Comparison) -> Option<Arc<Plan>> {
    let plan: Plan = persisted(db, key(db, comparison).ok()?).load()?;
    let is_current = plan
        .reads
        .iter()
        .zip(roots(db, comparison))
        .all(|(reads, root)| reads.are_current(db, root));
    is_current.then(|| Arc::new(plan))
}

#[salsa::tracked]
pub fn plan(db: &dyn Db, comparison: Comparison) -> Fallible<Arc<Plan>> {
    let key = key(db, comparison)?;
    if let Some(plan) = stored_plan(db, comparison) {
        return Ok(plan.clone());
    }
    refuse_working_tree(db, comparison)?;
    let tasks = tasks(db, comparison).as_ref()?;
    let matching = matching(db, comparison).as_ref()?;
    let mut plan = Plan {
        warnings: tasks.warnings.clone(),
        differs_only_in_checks: profiles::differ_only_in_checks(db, comparison)?,
        ..Plan::default()
    };
    for side in Side::BOTH {
        plan.reads
            .push(source(db, comparison, side).as_ref()?.reads.clone());
    }
    for side in Side::BOTH {
        let package = cargo::package(db, comparison, side).as_ref()?;
        plan.reads
            .extend(package.iter().map(|package| package.reads.clone()));
    }
    plan.reads
        .push(specification(db, comparison).as_ref()?.reads.clone());
    let unpaired = matching.unpaired.iter();
    plan.unpaired = unpaired
        .map(|(unpaired, function)| (unpaired.clone(), function.signature.position.clone()))
        .chain(matching.lost.iter().cloned())
        .collect();

    let new = source(db, comparison, Side::New).as_ref()?;
    plan.test_harnesses = crate::claims::test_harnesses(db, comparison, new);
    for reason in crate::claims::unreached(db, comparison, new)? {
        let unpaired = Unpaired {
            name: "claims".into(),
            side: Side::New,
            reason,
            is_gap: true,
        };
        plan.unpaired.push((
            unpaired,
            Position {
                file: new.root.clone(),
                line: 1,
                column: 1,
            },
        ));
    }

    let impact = impact(db, comparison).as_ref()?;
    lister::list(db, comparison, &mut plan)?;
    if !impact.is_provisional {
        persisted(db, key).save(&plan);
    }
    Ok(Arc::new(plan))
}

/// One task's key, so that a change to another's reruns nothing that rests on it.
#[salsa::tracked]
pub fn task_key(db: &dyn Db, comparison: Comparison, name: TaskName) -> Fallible<Option<Key>> {
    Ok(plan(db, comparison)
        .as_ref()?
        .get(&name)
        .map(|planned| planned.key))
}

#[salsa::tracked(returns(clone))]
pub fn is_unchanged(db: &dyn Db, comparison: Comparison, name: TaskName) -> Fallible<bool> {
    Ok(plan(db, comparison).as_ref()?.unchanged.contains_key(&name))
}

#[salsa::tracked(returns(clone))]
pub fn lockstep(db: &dyn Db, comparison: Comparison, name: TaskName) -> Fallible<Option<Lockstep>> {
    let planned = plan(db, comparison).as_ref()?.get(&name);
    Ok(planned.and_then(|planned| planned.lockstep.clone()))
}

/// A revision that reads today's files by an absolute path would be compared with itself.
fn refuse_working_tree(db: &dyn Db, comparison: Comparison) -> Fallible<()> {
    let subjects = comparison.subjects(db);
    let (root, setup) = (&subjects.sides[0], &subjects.setups[0]);
    let Some(tree) = &setup.working_tree else {
        return Ok(());
    };
    let source = source(db, comparison, Side::Old).as_ref()?;
    let mut files: Vec<PathBuf> = Vec::new();
    // A driver is one of today's files.
    if setup
        .library
        .as_ref()
        .is_none_or(|library| library.path == *root)
    {
        files.extend(
            source
                .files
                .keys()
                .filter(|file| file.is_absolute())
                .cloned(),
        );
    }
    if let Some((package, library)) = source.package.as_ref().zip(setup.library.as_ref()) {
        let read = package.reads.files.keys();
        // cargo looks for these above the copy too, which may be inside the working tree.
        let is_cargos = |file: &Path| {
            file.ends_with("Cargo.toml")
                || file.ends_with("Cargo.lock")
                || file
                    .parent()
                    .is_some_and(|folder| folder.ends_with(".cargo"))
        };
        let code = read.filter(|file| !is_cargos(file));
        files.extend(code.map(|file| locate(&library.path, file)));
    }
    let copies = &db.host().installation().shared_builds;
    let mut files = files.iter().filter_map(|file| file.canonicalize().ok());
    match files.find(|file| file.starts_with(tree) && !file.starts_with(copies)) {
        Some(file) => Err(Failure::Message(format!(
            "`{}` names `{}` by an absolute path, in its code or in cargo's configuration, so it would read today's file; make that path relative",
            setup.label,
            file.display()
        ))),
        None => Ok(()),
    }
}

fn roots(db: &dyn Db, comparison: Comparison) -> impl Iterator<Item = &PathBuf> {
    let subjects = comparison.subjects(db);
    let libraries = subjects.setups.iter().flat_map(|setup| &setup.library);
    let libraries = libraries.map(|library| &library.path);
    subjects
        .sides
        .iter()
        .chain(libraries)
        .chain(&subjects.preconditions)
}

fn persisted(db: &dyn Db, key: Key) -> Persisted<'_> {
    Persisted::new(&**db.host(), "plan", &key).public()
}

/// Stands for the roots and the settings that a plan is made from.
pub fn key(db: &dyn Db, comparison: Comparison) -> Fallible<Key> {
    let setups = &comparison.subjects(db).setups;
    let configurations = setups.each_ref().map(|setup| {
        let library = setup.library.as_ref();
        (
            library.map(|library| cargo::Configuration::read(db, library).key),
            setup.adapter.is_some(),
            setup.working_tree.is_some(),
        )
    });
    let adapters = setups.iter().flat_map(|setup| &setup.adapter);
    let contents = roots(db, comparison).chain(adapters).map(|root| {
        Ok(Key::of_bytes(&Reads::default().file(
            db,
            root,
            Path::new(""),
        )?))
    });
    let contents = contents.collect::<Fallible<Vec<_>>>()?;
    Ok(Key::of(
        "plan",
        &(
            Side::BOTH.map(|side| Compiler::of_side(db, comparison, side).key()),
            comparison.rules(db),
            contents,
            configurations,
        ),
    ))
}
