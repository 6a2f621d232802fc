//! The list of what there is to check. It is kept in the store, so a rerun parses nothing.

use crate::cargo;
use crate::compile::rustc::Compiler;
use crate::db::{Comparison, Db};
use crate::failure::{Failure, Fallible};
use crate::key::Key;
use crate::matching::{Pair, Unpaired, matching};
use crate::reads::{Reads, locate};
use crate::record::{Address, Kind};
use crate::source::functions::Function;
use crate::source::items::Position;
use crate::source::source;
use crate::source::words::words;
use crate::specification::specification;
use crate::task::{TaskName, Tasks, tasks};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use veq_core::Side;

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
    let plan: Plan = address(db, comparison).ok()?.load(&**db.host())?;
    let is_current = plan
        .reads
        .iter()
        .zip(roots(db, comparison))
        .all(|(reads, root)| reads.are_current(db, root));
    is_current.then(|| Arc::new(plan))
}

#[salsa::tracked]
pub fn plan(db: &dyn Db, comparison: Comparison) -> Fallible<Arc<Plan>> {
    let address = address(db, comparison)?;
    if let Some(plan) = stored_plan(db, comparison) {
        return Ok(plan.clone());
    }
    refuse_working_tree(db, comparison)?;
    let tasks = tasks(db, comparison).as_ref()?;
    let matching = matching(db, comparison).as_ref()?;
    let mut plan = Plan {
        warnings: tasks.warnings.clone(),
        ..Plan::default()
    };
    let mut types: Vec<HashMap<_, _>> = Vec::new();
    for side in Side::BOTH {
        let source = source(db, comparison, side).as_ref()?;
        plan.reads.push(source.reads.clone());
        types.push(
            source
                .items
                .types
                .iter()
                .map(|declared| (&declared.path, &declared.position))
                .collect(),
        );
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
    for reason in crate::prove::unreached(db, comparison, new)? {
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

    let reachers = Reachers::new(&matching.pairs, tasks);
    for (order, pair) in matching.pairs.iter().enumerate() {
        let positions = pair
            .functions
            .each_ref()
            .map(|function| function.signature.position.clone());
        if let Some(how) = tasks.mismatched.get(&pair.name) {
            let unpaired = Unpaired {
                name: pair.name.clone(),
                side: Side::Old,
                reason: how.clone(),
                is_gap: pair.functions[0].public,
            };
            plan.unpaired.push((unpaired, positions[0].clone()));
            continue;
        }
        let mut add = |name: TaskName, positions, callers| {
            if let Some(task) = tasks.by_name.get(&name) {
                let public = pair.functions[0].public;
                plan.tasks.entry(name).or_insert(Planned {
                    key: task.key,
                    code: task.code,
                    order,
                    positions,
                    public,
                    callers,
                    edited: !task.identical,
                    because_of: Vec::new(),
                });
            }
        };
        if let Some(name) = pair.receiver().filter(|_| pair.functions[0].public) {
            let declared = [0, 1].map(|side| {
                let path = pair.functions[side]
                    .owner
                    .as_ref()
                    .and_then(|owner| owner.definition.as_ref());
                path.and_then(|path| types[side].get(path))
                    .copied()
                    .unwrap_or(&positions[side])
                    .clone()
            });
            add(
                TaskName {
                    sequences: true,
                    name: name.into(),
                },
                declared,
                Vec::new(),
            );
        }
        add(
            TaskName {
                sequences: false,
                name: pair.name.clone(),
            },
            positions,
            reachers.callers(pair),
        );
    }
    address.publish(&**db.host(), &plan);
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

pub(crate) fn address(db: &dyn Db, comparison: Comparison) -> Fallible<Address> {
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
    Ok(Kind::Build.at(Key::of(
        "plan",
        &(
            Side::BOTH.map(|side| Compiler::of_side(db, comparison, side).key()),
            comparison.rules(db),
            contents,
            configurations,
        ),
    )))
}

/// For each side and function name, the compiled functions of that name and the pairs that reach them.
struct Reachers<'a>(HashMap<(Side, &'a str), Vec<(&'a str, &'a Pair)>>);

impl<'a> Reachers<'a> {
    fn new(pairs: &'a [Pair], tasks: &'a Tasks) -> Self {
        let mut reachers: HashMap<_, Vec<_>> = HashMap::new();
        for pair in pairs {
            let Some(task) = tasks.by_name.get(&TaskName {
                sequences: false,
                name: pair.name.clone(),
            }) else {
                continue;
            };
            for side in Side::BOTH {
                for (path, _) in task.entries[side as usize]
                    .iter()
                    .flat_map(|entry| &entry.reached)
                {
                    reachers
                        .entry((side, last_segment(path)))
                        .or_default()
                        .push((path.as_str(), pair));
                }
            }
        }
        Reachers(reachers)
    }

    fn callers(&self, pair: &Pair) -> Vec<String> {
        if pair.functions.iter().any(|function| function.public) {
            return Vec::new();
        }
        let on_side = |side: Side| {
            let function = &pair.functions[side as usize];
            let named = self
                .0
                .get(&(side, function.signature.name.as_str()))
                .into_iter()
                .flatten();
            named
                .filter(move |(path, _)| is_compiled_as(function, path))
                .map(|(_, caller)| *caller)
        };
        let callers: Vec<&Pair> = Side::BOTH
            .into_iter()
            .flat_map(on_side)
            .filter(|caller| caller.name != pair.name)
            .collect();
        let any_public = callers.iter().any(|caller| caller.functions[0].public);
        let chosen = callers
            .iter()
            .filter(|caller| caller.functions[0].public == any_public);
        chosen
            .map(|caller| caller.name.clone())
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect()
    }
}

/// The function's own name in a demangled path, which may end in generic arguments.
pub(crate) fn last_segment(path: &str) -> &str {
    let mut depth = 0;
    let mut segments = path.rsplit("::").filter(|segment| {
        let outside = depth == 0;
        depth += segment.matches('>').count() as isize
            - segment.matches("->").count() as isize
            - segment.matches('<').count() as isize;
        outside && !segment.contains(['<', '>'])
    });
    segments.next().unwrap_or(path)
}

/// Whether a demangled path is likely to be that of the function.
pub(crate) fn is_compiled_as(function: &Function, path: &str) -> bool {
    if last_segment(path) != function.signature.name {
        return false;
    }
    let Some(owner) = &function.owner else {
        return path.split("::<").next() == Some(&function.name);
    };
    let type_name = owner
        .definition
        .as_ref()
        .and_then(|path| path.last())
        .unwrap_or(&owner.name);
    words(path).any(|word| word == type_name || Some(word) == function.trait_name.as_deref())
}
