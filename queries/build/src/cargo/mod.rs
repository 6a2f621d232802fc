//! What a side gets from cargo: its dependencies, built once, and its own rustc arguments.
//!
//! cargo never works on the user's package directly. It builds a generated project that depends on
//! it, in the user's cache folder, with veq as its [`wrapper`]. The products are then frozen in a
//! folder named by their contents, and veq compiles the shadow copy against that folder.

pub mod published;
pub mod wrapper;

pub mod messages;

mod arguments;
mod binary;
mod conduct;
mod configuration;
mod edition;
mod freeze;
mod inputs;
mod local_digest;
mod other_targets;
mod project;
mod target_folder;

use crate::folder;
use crate::folder::Folder;
use crate::package::{Package, Recipe};
use crate::rustc::Compiler;
use project::Project;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;
use veq_core::{Key, Side};
use veq_db::paths::real_path;
use veq_db::persist::Persisted;
use veq_db::reads::Reads;
use veq_db::secrets::is_distinctive;
use veq_db::settings::Library;
use veq_db::{Comparison, Db, Failure, Fallible, unwind_if_cancelled};

pub use configuration::Configuration;
pub use edition::package_edition;

/// The release of Verus's library that erases the ghost code of a loose file.
pub const VSTD_VERSION: &str = "0.0.0-2026-11-29-0413";

/// What cargo is asked to build.
#[derive(Clone, Copy)]
enum Goal<'a> {
    /// All that a package needs, but not the package.
    Inside(&'a Library),
    /// A library, for a driver.
    Against(&'a Library),
    Vstd,
}

/// `None` for a side that is a loose file.
#[salsa::tracked]
pub fn package(db: &dyn Db, comparison: Comparison, side: Side) -> Fallible<Option<Arc<Package>>> {
    let subjects = comparison.subjects(db);
    let Some(library) = &subjects.setups[side as usize].library else {
        return Ok(None);
    };
    let goal = match library.path == subjects.sides[side as usize] {
        true => Goal::Inside(library),
        false => Goal::Against(library),
    };
    load_or_build(db, &Compiler::new(db, comparison), goal).map(Some)
}

#[salsa::tracked]
pub fn vstd(db: &dyn Db, comparison: Comparison) -> Fallible<Arc<Package>> {
    load_or_build(db, &Compiler::new(db, comparison), Goal::Vstd)
}

/// From the store, without cargo, if nothing that cargo read has changed.
fn load_or_build(db: &dyn Db, compiler: &Compiler, goal: Goal) -> Fallible<Arc<Package>> {
    let library = goal.library();
    let anchor = library.map_or(Path::new(""), |library| &library.path);
    let place = library
        .map(|library| real_path(&library.path))
        .transpose()?;
    let configuration = library.map(|library| Configuration::read(db, library));
    let record = Persisted::new(
        &**db.host(),
        "package",
        &(
            compiler.key(),
            place.as_ref().map(|place| place.as_os_str()),
            matches!(goal, Goal::Inside(_)),
            configuration.as_ref().map(|it| it.key),
        ),
    )
    .public();
    let frozen = db.host().installation().shared_builds.join("packages");
    let stored = record.load::<(Reads, Key)>();
    let stored = stored
        .filter(|(reads, ..)| reads.are_current(db, anchor))
        .and_then(|(reads, key)| {
            let folder = Folder::get(&frozen, key)?;
            Some((reads, freeze::recipe(&folder)?, key, folder))
        });
    let (reads, recipe, key, folder) = match stored {
        Some(stored) => stored,
        None => {
            let built = build(db, compiler, goal, configuration.as_ref(), &frozen);
            unwind_if_cancelled(db);
            // The fault may be in a file that the database does not know of.
            let built = built.inspect_err(|_| db.report_untracked_read())?;
            record.save(&(&built.0, built.2));
            folder::trim(&frozen);
            built
        }
    };
    let secrets = db.host().secrets();
    secrets.add_from_environment(reads.variables.keys());
    let configured = configuration.iter().flat_map(Configuration::values);
    let set = recipe.set_variables.iter().cloned().chain(configured);
    secrets.add(
        set.filter(|(name, value)| reads.variables.contains_key(name) || is_distinctive(value)),
    );
    Ok(Arc::new(Package {
        reads,
        key,
        manifest: place.filter(|_| recipe.root.is_some()),
        recipe,
        folder,
    }))
}

impl<'a> Goal<'a> {
    fn library(self) -> Option<&'a Library> {
        match self {
            Goal::Inside(library) | Goal::Against(library) => Some(library),
            Goal::Vstd => None,
        }
    }
}

fn build(
    db: &dyn Db,
    compiler: &Compiler,
    goal: Goal,
    configuration: Option<&Configuration>,
    frozen: &Path,
) -> Fallible<(Reads, Recipe, Key, Folder)> {
    let start = SystemTime::now();
    let mut inputs = inputs::Inputs::new(db, goal.library(), start)?;
    let project = Project::write(compiler, goal, configuration, &mut inputs)?;
    let mut products = project.build(&mut inputs)?;
    if inputs.discard_stale(&products, &project)? {
        products = project.build(&mut inputs)?;
        inputs.discard_stale(&products, &project)?;
    }
    let (recipe, key, folder) = freeze::freeze(&project, &products, &mut inputs, frozen)
        .map_err(|error| Failure::io("keep the dependencies in", frozen, error))?;
    Ok((inputs.finish(), recipe, key, folder))
}
