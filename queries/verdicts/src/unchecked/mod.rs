//! The changes that a comparison's verdicts do not cover, and the further comparisons that would.
//!
//! It holds the written files of the two sides against the plan, so that a change which the
//! compiler never saw, or which nothing listed, cannot pass.

mod sides;
mod skips;
mod variants;

pub use variants::{Variant, remaining};
pub use veq_items::diff::{Reason, Unchecked};

use serde::{Deserialize, Serialize};
use sides::{Sides, of_target};
use skips::Skips;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;
use veq_build::cargo;
use veq_build::rustc::Compiler;
use veq_core::Side;
use veq_db::persist::Persisted;
use veq_db::settings::Subjects;
use veq_db::{Comparison, Db, Fallible};
use veq_harness::plan;
use veq_harness::plan::Plan;
use veq_items::diff::{Answers, Condition, Options, Place, manifest};
use veq_items::syntax::items::Position;
use veq_items::words::words;

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Coverage {
    /// Less what `skip` names.
    pub unchecked: Vec<Unchecked>,
    /// The private pairs that code with no verdict can reach, so that their callers cannot answer
    /// for them.
    pub exposed: BTreeSet<String>,
    /// The comparisons that would cover some of what is unchecked.
    pub further: Vec<Variant>,
    /// The binary that is compared, where the package has other targets.
    binary: Option<String>,
    options: [Options; 2],
}

/// A driver says by itself what is to be compared, and `prove` has one side.
#[salsa::tracked]
pub fn coverage(db: &dyn Db, comparison: Comparison) -> Fallible<Arc<Coverage>> {
    let subjects = comparison.subjects(db);
    let libraries = subjects.setups.each_ref().map(|it| it.library.as_ref());
    let mut paths = libraries.iter().zip(&subjects.sides);
    let has_driver = paths.any(|(library, root)| library.is_some_and(|it| it.path != *root));
    if subjects.proves || has_driver {
        let mut unchecked = foreign_targets(db, comparison);
        let skips = Skips::new(&comparison.rules(db).skip);
        unchecked.retain(|change| !skips.has(change, &subjects.sides[1]));
        return Ok(Arc::new(Coverage {
            unchecked,
            ..Coverage::default()
        }));
    }
    let plan = plan::plan(db, comparison).as_ref()?;
    let key = (plan::key(db, comparison)?, plan);
    let record = Persisted::new(&**db.host(), "coverage", &key);
    let check = |sides: &mut Sides| check(sides, comparison, plan);
    Sides::new(db, subjects).kept(record, check).map(Arc::new)
}

/// Some change in a package that can matter, found with no build.
pub fn change_in_package(db: &dyn Db, subjects: &Subjects) -> Fallible<Option<Unchecked>> {
    let places = subjects.sides.each_ref().map(|root| root.as_os_str());
    let record = Persisted::new(&**db.host(), "package change", &places);
    Sides::new(db, subjects).kept(record, |sides| {
        let manifests = Side::BOTH.map(|side| sides.manifests(side));
        let [old, new] = Side::BOTH.map(|side| {
            let manifests = &manifests[side as usize];
            let mut roots = sides.binaries(side, manifests);
            roots.insert("src/lib.rs".into(), manifests.library());
            roots.extend(manifests.build_script().map(|it| ("build.rs".into(), it)));
            roots
        });
        let nothing = Options::new();
        let in_code = old.iter().find_map(|(name, root)| {
            sides.first_change([Some(root), new.get(name)], [&nothing; 2], &nothing)
        });
        let change = in_code.or_else(|| manifest::first_change(manifests.each_ref()));
        let name = manifests[1].name();
        Ok(change.map(|change| of_target(change, name, Reason::Package(name.into()))))
    })
}

fn check(sides: &mut Sides, comparison: Comparison, plan: &Plan) -> Fallible<Coverage> {
    let (db, subjects) = (sides.db, sides.subjects);
    let mut coverage = Coverage::default();
    let mut roots = [PathBuf::new(), PathBuf::new()];
    for side in Side::BOTH {
        let package = cargo::package(db, comparison, side).as_ref()?;
        coverage.options[side as usize] = Compiler::new(db, comparison).with(package).cfg();
        if let Some((root, _)) = package.as_ref().and_then(|it| it.recipe.root.clone()) {
            roots[side as usize] = root;
        }
    }
    let options = coverage.options.each_ref();
    let packages = match subjects.setups.each_ref().map(|it| it.library.as_ref()) {
        [Some(_), Some(library)] => Some((library, Side::BOTH.map(|it| sides.manifests(it)))),
        _ => None,
    };
    let absent = packages.as_ref();
    let absent = absent.map_or(Options::new(), |it| manifest::new_features(it.1.each_ref()));

    let compiled = [0, 1].map(|side| plan.reads[side].files.keys().cloned().collect());
    let diff = sides.diff(roots.each_ref(), options, compiled.each_ref(), &absent);
    let answers = answers(plan);
    let skips = Skips::new(&comparison.rules(db).skip);
    let mut unchecked = diff.unchecked(&answers);
    if plan.tasks.values().any(|task| !task.public) {
        let is_skipped = |condition: &Condition| skips.has_condition(condition);
        coverage.exposed = pairs_in(plan, diff.exposed(&answers, &is_skipped));
    }
    if let Some((library, manifests)) = &packages {
        coverage.binary.clone_from(&library.binary);
        if library.binary.is_none() {
            unchecked.extend(manifest::unchecked(manifests.each_ref(), options));
            unchecked.extend(sides.other_targets(manifests, &roots[0], options, &absent));
        }
    }
    let has_changes = || {
        let mut tasks = plan.tasks.values();
        let manifests = packages.as_ref().map(|(_, manifests)| manifests.each_ref());
        tasks.any(|task| task.edited || !task.because_of.is_empty())
            || diff.first_change().is_some()
            || manifests.and_then(manifest::first_change).is_some()
    };
    let targets = foreign_targets(db, comparison);
    if !targets.is_empty() && has_changes() {
        unchecked.extend(targets);
    }
    unchecked.retain(|change| !skips.has(change, &subjects.sides[change.side as usize]));
    if let Some((library, manifests)) = &packages {
        coverage.further = variants::wanted(&unchecked, library, manifests, options);
    }
    Ok(Coverage {
        unchecked,
        ..coverage
    })
}

/// Only the host's code is compared, which says nothing of a change in a crate that is built for
/// another target.
fn foreign_targets(db: &dyn Db, comparison: Comparison) -> Vec<Unchecked> {
    let host = comparison.toolchain(db).target();
    let setups = comparison.subjects(db).setups.iter();
    let libraries = setups.flat_map(|setup| &setup.library);
    let targets: BTreeSet<String> = libraries
        .flat_map(|library| cargo::Configuration::read(db, library).other_targets(host))
        .collect();
    let unchecked = |target: String| {
        let place = Place {
            file: PathBuf::new(),
            line: 1,
            column: 1,
        };
        let reason = Reason::Target([target.clone(), host.into()]);
        of_target((Side::New, place), &target, reason)
    };
    targets.into_iter().map(unchecked).collect()
}

fn answers(plan: &Plan) -> Answers {
    let mut answers = Answers::default();
    for (task, planned) in plan.all() {
        answers.names.extend(words(&task.name).map(String::from));
        for (places, position) in answers.compared.iter_mut().zip(&planned.positions) {
            places.push(place(position));
        }
    }
    for (unpaired, position) in &plan.unpaired {
        let side = unpaired.side as usize;
        if unpaired.is_gap {
            answers
                .names
                .extend(words(&unpaired.name).map(String::from));
            answers.compared[side].push(place(position));
        } else if unpaired.side == Side::Old {
            answers.private.push(place(position));
        }
    }
    answers
}

fn place(position: &Position) -> Place {
    Place {
        file: position.file.clone(),
        line: position.line,
        column: position.column,
    }
}

/// The private pairs whose new sides are between any of these first and last places.
fn pairs_in(plan: &Plan, ranges: Vec<[Place; 2]>) -> BTreeSet<String> {
    let ends = BTreeMap::from_iter(ranges.into_iter().map(|[start, end]| (start, end)));
    let private = plan.tasks.iter().filter(|(_, planned)| {
        let place = place(&planned.positions[1]);
        let before = ends.range(..=&place).next_back();
        !planned.public && before.is_some_and(|(_, end)| place <= *end)
    });
    private.map(|(task, _)| task.name.clone()).collect()
}
