//! What a side gets from cargo: its dependencies, built once, and its own rustc arguments.
//!
//! cargo never works on the user's package directly. It builds a generated project that depends on
//! it, in the user's cache folder, with veq as its [`wrapper`]. The products are then frozen in a
//! folder named by their contents, and veq compiles the shadow copy against that folder.

pub mod macro_reads;
pub mod published;
pub mod wrapper;

pub(crate) mod messages;

mod binary;
mod conduct;
mod configuration;
mod edition;
mod freeze;
mod inputs;
mod other_targets;
mod project;
mod target_folder;

use crate::compile::folder::{self, Folder};
use crate::compile::rustc::Compiler;
use crate::db::{Comparison, Db, unwind_if_cancelled};
use crate::failure::{Failure, Fallible};
use crate::key::Key;
use crate::reads::Reads;
use crate::record::Kind;
use crate::secrets::is_distinctive;
use crate::settings::Library;
use project::Project;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::SystemTime;
use veq_core::Side;

pub use configuration::Configuration;
pub use edition::PackageEdition;
pub use inputs::relative;

/// The release of Verus's library that erases the ghost code of a loose file.
pub const VSTD_VERSION: &str = "0.0.0-2026-11-29-0413";

/// A side's frozen dependencies, and how to compile against them.
#[derive(Debug)]
pub struct Package {
    /// What cargo and the build scripts read, from the folder of the manifest.
    pub reads: Reads,
    pub recipe: Recipe,
    /// Stands for the recipe and for the contents of the folder.
    pub key: Key,
    folder: Folder,
    manifest: Option<PathBuf>,
}

/// How cargo would compile the side. [`FROZEN`] stands for the folder of its dependencies.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    /// The crate root and its edition, unless a driver or a loose file is compiled in their place.
    pub root: Option<(PathBuf, String)>,
    /// As `rustc --print cfg` writes them.
    pub cfg: Vec<String>,
    arguments: Vec<String>,
    variables: BTreeMap<String, String>,
    /// Those that the build scripts of the side and of its dependencies set, and those that the
    /// dependencies' macros read.
    set_variables: Vec<(String, String)>,
    /// The IR of each dependency.
    modules: Vec<String>,
    /// The contents of the native libraries that build scripts name.
    pub native_libraries: Option<Key>,
    /// Whether a procedural macro or a compiler flag can change what the source text means.
    pub needs_expansion: bool,
    pub conduct: conduct::Conduct,
}

/// What cargo is asked to build.
#[derive(Clone, Copy)]
enum Goal<'a> {
    /// All that a package needs, but not the package.
    Inside(&'a Library),
    /// A library, for a driver.
    Against(&'a Library),
    Vstd,
}

const FROZEN: &str = "{frozen}";
/// The variables that hold the place of the package, which is no part of a recipe.
const PLACES: [&str; 2] = ["CARGO_MANIFEST_DIR", "CARGO_MANIFEST_PATH"];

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
    Package::get(db, &Compiler::new(db, comparison), goal).map(Some)
}

#[salsa::tracked]
pub fn vstd(db: &dyn Db, comparison: Comparison) -> Fallible<Arc<Package>> {
    Package::get(db, &Compiler::new(db, comparison), Goal::Vstd)
}

impl Package {
    /// Adds the package's arguments and variables to a run of rustc.
    pub fn configure(&self, command: &mut Command) {
        let arguments = self.recipe.arguments.iter();
        command.args(arguments.map(|argument| self.thaw(argument)));
        let names = self.recipe.variables.keys().map(String::as_str);
        for name in names.chain(PLACES) {
            command.envs(self.variable(name).map(|value| (name, value)));
        }
    }

    /// The value that cargo gives a variable.
    pub fn variable(&self, name: &str) -> Option<OsString> {
        let manifest = self.manifest.as_deref();
        match PLACES.iter().position(|place| *place == name) {
            Some(0) => Some(manifest?.parent()?.into()),
            Some(_) => Some(manifest?.into()),
            None => Some(self.thaw(self.recipe.variables.get(name)?).into()),
        }
    }

    /// Whether reading this variable makes the code depend on where the package is.
    pub fn is_place(name: &str) -> bool {
        PLACES.contains(&name)
    }

    /// Whether a file is one of the frozen ones, which the key covers.
    pub fn holds(&self, file: &Path) -> bool {
        file.starts_with(&self.folder.path)
    }

    /// Whether two sides have the very same dependencies.
    pub fn has_same_libraries(&self, other: &Package) -> bool {
        self.folder.path == other.folder.path
    }

    /// Whether the user's `rustflags` name a linker.
    pub fn chooses_linker(&self) -> bool {
        let mut arguments = self.recipe.arguments.iter();
        arguments.any(|it| {
            it.starts_with("linker=") || it.contains("-fuse-ld") || it.contains("-ld-path")
        })
    }

    /// Whether the code rests on more than the side's own files and `cfg` options.
    pub fn has_surroundings(&self) -> bool {
        let mut arguments = self.recipe.arguments.iter();
        !self.recipe.modules.is_empty() || arguments.any(|it| it.starts_with("target-"))
    }

    /// The file of each dependency's IR.
    pub fn modules(&self) -> impl Iterator<Item = PathBuf> {
        let names = self.recipe.modules.iter();
        names.map(|name| self.folder.path.join(name))
    }

    fn thaw(&self, text: &str) -> String {
        text.replace(FROZEN, &self.folder.path.to_string_lossy())
    }

    /// From the store, without cargo, if nothing that cargo read has changed.
    fn get(db: &dyn Db, compiler: &Compiler, goal: Goal) -> Fallible<Arc<Package>> {
        let library = goal.library();
        let anchor = library.map_or(Path::new(""), |library| &library.path);
        let place = library
            .map(|library| real_path(&library.path))
            .transpose()?;
        let configuration = library.map(|library| Configuration::read(db, library));
        let address = Kind::Build.at(Key::of(
            "package",
            &(
                compiler.key(),
                place.as_ref().map(|place| place.as_os_str()),
                matches!(goal, Goal::Inside(_)),
                configuration.as_ref().map(|it| it.key),
            ),
        ));
        let frozen = db.host().installation().shared_builds.join("packages");
        let stored = address.load::<(Reads, Key)>(&**db.host());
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
                address.publish(&**db.host(), &(&built.0, built.2));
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
}

impl PartialEq for Package {
    fn eq(&self, other: &Package) -> bool {
        (self.key, &self.reads, &self.manifest) == (other.key, &other.reads, &other.manifest)
    }
}

impl<'a> Goal<'a> {
    fn library(self) -> Option<&'a Library> {
        match self {
            Goal::Inside(library) | Goal::Against(library) => Some(library),
            Goal::Vstd => None,
        }
    }
}

/// The absolute path, with the links in its folder resolved.
pub fn real_path(file: &Path) -> Fallible<PathBuf> {
    let folder = file.with_file_name(".").canonicalize();
    let folder = folder.map_err(|error| Failure::io("read", file, error))?;
    Ok(folder.join(file.file_name().unwrap_or_default()))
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
