//! A side's frozen dependencies, and how to compile against them.

use crate::folder::Folder;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use veq_core::Key;
use veq_db::reads::Reads;

pub(crate) const FROZEN: &str = "{frozen}";

/// The variables that hold the place of the package, which is no part of a recipe.
pub(crate) const PLACES: [&str; 2] = ["CARGO_MANIFEST_DIR", "CARGO_MANIFEST_PATH"];

#[derive(Debug)]
pub struct Package {
    /// What cargo and the build scripts read, from the folder of the manifest.
    pub reads: Reads,
    pub recipe: Recipe,
    /// Stands for the recipe and for the contents of the folder.
    pub key: Key,
    pub(crate) folder: Folder,
    pub(crate) manifest: Option<PathBuf>,
}

/// How cargo would compile the side. [`FROZEN`] stands for the folder of its dependencies.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    /// The crate root and its edition, unless a driver or a loose file is compiled in their place.
    pub root: Option<(PathBuf, String)>,
    /// As `rustc --print cfg` writes them.
    pub cfg: Vec<String>,
    pub(crate) arguments: Vec<String>,
    pub(crate) variables: BTreeMap<String, String>,
    /// Those that the build scripts of the side and of its dependencies set, and those that the
    /// dependencies' macros read.
    pub(crate) set_variables: Vec<(String, String)>,
    /// The IR of each dependency.
    pub(crate) modules: Vec<String>,
    /// The contents of the native libraries that build scripts name.
    pub native_libraries: Option<Key>,
    /// Whether a procedural macro or a compiler flag can change what the source text means.
    pub needs_expansion: bool,
    pub conduct: Conduct,
}

/// How a side's dependencies can bear on its code other than by being called.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Conduct {
    /// For each library, by its file's name, the hash of its code.
    pub(crate) contents: BTreeMap<String, Key>,
    /// Hashes that also cover source positions, though not the place of a package.
    pub(crate) exact_contents: BTreeSet<Key>,
    /// Whether one defines a symbol that any code may link to, such as an allocator's, or has code
    /// that runs when it is loaded.
    pub defines_symbols: bool,
    /// Whether one can learn the source position of its caller.
    pub reads_positions: bool,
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

    /// Whether it has no dependency and no build script.
    pub fn is_self_contained(&self) -> bool {
        self.recipe.modules.is_empty()
            && self.externs().next().is_none()
            && !self.recipe.variables.contains_key("OUT_DIR")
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

    /// Stands for the code of the dependencies, and for the names that they are given.
    pub fn dependencies(&self) -> Option<Key> {
        let contents = &self.recipe.conduct.contents;
        if contents.is_empty() {
            return None;
        }
        // A procedural macro has done its work, in the expansion or in a library.
        let externs = self.values_of("--extern").filter_map(|value| {
            let (name, file) = value.split_once('=')?;
            Some((name, contents.get(file.rsplit('/').next()?)?))
        });
        let all = BTreeSet::from_iter(contents.values());
        Some(Key::of(
            "dependencies",
            &(all, BTreeSet::from_iter(externs)),
        ))
    }

    /// What bears on all of the side's code. Its `cfg` options bear only on its expansion.
    pub fn flags(&self) -> Vec<Key> {
        let options = ["-C", "-L", "-l"]
            .into_iter()
            .flat_map(|flag| self.values_of(flag));
        let mut flags: Vec<_> = options.map(|option| Key::of("flag", &option)).collect();
        flags.extend(self.recipe.native_libraries);
        if self.recipe.conduct.defines_symbols {
            flags.extend(self.dependencies());
            flags.push(self.libraries_with_positions());
        }
        flags
    }

    /// Changes with any edit to a dependency, even one that only moves its lines.
    pub fn libraries_with_positions(&self) -> Key {
        Key::of("libraries", &self.recipe.conduct.exact_contents)
    }

    /// The name of each library that is linked in, once for each of its versions.
    pub fn libraries(&self) -> impl Iterator<Item = &str> {
        let files = self.recipe.modules.iter();
        files.map(|file| file.split(['-', '.']).next().unwrap_or_default())
    }

    /// The names by which the side's code knows its dependencies.
    pub fn externs(&self) -> impl Iterator<Item = &str> {
        let values = self.values_of("--extern");
        values.filter_map(|value| value.split('=').next()?.rsplit(':').next())
    }

    fn values_of(&self, flag: &'static str) -> impl Iterator<Item = &str> {
        let pairs = self.recipe.arguments.windows(2);
        pairs
            .filter(move |pair| pair[0] == flag)
            .map(|pair| pair[1].as_str())
    }
}

impl PartialEq for Package {
    fn eq(&self, other: &Package) -> bool {
        (self.key, &self.reads, &self.manifest) == (other.key, &other.reads, &other.manifest)
    }
}
