//! Finds everything that a cargo build read, so that any change to it is seen.

use super::messages::{Artifact, Products, ScriptRun};
use super::project::Project;
use super::wrapper::MACRO_READS;
use crate::dep_info::Dependencies;
use crate::dep_info::macro_reads::MacroReads;
use crate::package::Package;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;
use veq_core::Key;
use veq_db as db;
use veq_db::paths::{locate, real_path, relative};
use veq_db::reads::{Reads, list};
use veq_db::secrets::Secrets;
use veq_db::settings::Library;
use veq_db::toolchain::stamp;
use veq_db::{Db, Failure, Fallible};

/// Gathers the [`Reads`] of one build. It takes absolute paths.
pub struct Inputs<'a> {
    db: &'a dyn Db,
    /// The library as the user named it.
    anchor: &'a Path,
    /// The real path of its folder.
    folder: PathBuf,
    start: SystemTime,
    reads: Reads,
    /// The variables that macros read in dependencies, with the values that they got.
    pub values: Vec<(String, String)>,
}

impl<'a> Inputs<'a> {
    pub fn new(db: &'a dyn Db, library: Option<&'a Library>, start: SystemTime) -> Fallible<Self> {
        let anchor = library.map_or(Path::new(""), |library| &library.path);
        let mut inputs = Inputs {
            db,
            anchor,
            folder: PathBuf::new(),
            start,
            reads: Reads::default(),
            values: Vec::new(),
        };
        if library.is_some() {
            inputs.folder = real_path(anchor)?.parent().unwrap_or(anchor).into();
            inputs.reads.file(db, anchor, Path::new(""))?;
        }
        Ok(inputs)
    }

    pub fn file(&mut self, path: &Path) -> Option<Arc<[u8]>> {
        let path = relative(&self.folder, path);
        self.reads.file(self.db, self.anchor, &path).ok()
    }

    /// A manifest's contents. cargo has accepted it, or is about to explain why not.
    pub fn table(&mut self, path: &Path) -> toml::Table {
        let bytes = self.file(path).unwrap_or_default();
        let text = veq_db::reads::text(path, &bytes).unwrap_or_default();
        text.parse().unwrap_or_default()
    }

    /// Notes a manifest, and each place where cargo looks for its targets and its workspace.
    pub fn manifest(&mut self, path: &Path) {
        for target in ["build.rs", "src/lib.rs"].map(|name| path.with_file_name(name)) {
            if !target.exists() {
                self.file(&target);
            }
        }
        for folder in path.ancestors().skip(1) {
            let table = self.table(&folder.join("Cargo.toml"));
            let named = table
                .get("package")
                .and_then(|package| package.get("workspace"));
            if let Some(workspace) = named.and_then(toml::Value::as_str) {
                self.file(&folder.join(workspace).join("Cargo.toml"));
            }
            if named.is_some() || table.contains_key("workspace") {
                break;
            }
        }
    }

    /// Reads a package that may have made the build fail, so that `watch` sees the repair.
    pub fn follow(&mut self, package: &Path) {
        let package = relative(&self.folder, package);
        self.reads.folder(self.db, self.anchor, &package, true);
    }

    /// Notes what each product was made from. cargo goes by modification times, which can hide an
    /// edit, so a product that it took as fresh is deleted if it was made from other contents, or has
    /// been damaged since. Returns whether any was.
    pub fn discard_stale(&mut self, products: &Products, project: &Project) -> Fallible<bool> {
        let mut any_stale = false;
        for artifact in &products.artifacts {
            if artifact.is_editable() && !project.holds(artifact.folder()) {
                self.manifest(&artifact.manifest_path);
            }
            let Some((product, rules)) = dependency_file(artifact) else {
                continue;
            };
            let reads = self.of_compilation(artifact, &rules, project);
            let ir = ["ll", "bc"].map(|extension| rules.with_extension(extension));
            let beside = [&artifact.filenames[..], &ir].concat();
            any_stale |= self.settle(artifact, &product, &beside, reads)?;
        }
        for script in &products.scripts {
            let mut artifacts = products.artifacts.iter();
            if let Some(owner) = artifacts.find(|owner| owner.package_id == script.package_id) {
                let (product, reads) = self.of_script(owner, script, project)?;
                let made = list(&script.out_dir, false).into_iter();
                let made: Vec<PathBuf> = made.map(|file| script.out_dir.join(file)).collect();
                any_stale |= self.settle(owner, &product, &made, reads)?;
            }
        }
        Ok(any_stale)
    }

    /// A file that changed during the build is noted so that it never looks current.
    pub fn finish(mut self) -> Reads {
        let unsettled = self.unsettled(&self.reads);
        for file in unsettled {
            self.db.report_untracked_read();
            self.reads
                .files
                .insert(file, Some(Key::of("unsettled", &self.start)));
        }
        self.reads
    }

    fn of_compilation(&mut self, artifact: &Artifact, rules: &Path, project: &Project) -> Reads {
        let found = Dependencies::parse(&fs::read_to_string(rules).unwrap_or_default());
        let by_macros = MacroReads::read(&rules.with_extension(MACRO_READS), artifact.folder());
        let mut reads = Reads::default();
        for name in found.variables.iter().chain(&by_macros.variables) {
            if Package::is_place(name) && artifact.is_local() {
                reads.note_place(self.anchor);
            } else if !name.starts_with("CARGO_PKG_")
                && name != "OUT_DIR"
                && !Package::is_place(name)
            {
                reads.variable(name);
            }
        }
        self.values.extend(by_macros.values);
        for file in [found.files, by_macros.files, by_macros.folders]
            .iter()
            .flatten()
        {
            self.add(&mut reads, artifact, file, project);
        }
        reads
    }

    /// The file that holds what a build script printed, and what the script says that it read.
    fn of_script(
        &self,
        owner: &Artifact,
        script: &ScriptRun,
        project: &Project,
    ) -> Fallible<(PathBuf, Reads)> {
        // cargo has two layouts for its build folder.
        let [first, second] = ["output", "run/stdout"].map(|it| script.out_dir.with_file_name(it));
        let product = if second.exists() { second } else { first };
        let printed = fs::read(&product).map_err(|error| Failure::io("read", &product, error))?;
        let (mut reads, mut says) = (Reads::default(), false);
        for line in String::from_utf8_lossy(&printed).lines() {
            let order = line.strip_prefix("cargo:").unwrap_or_default();
            match order.trim_start_matches(':').trim_end().split_once('=') {
                Some(("rerun-if-changed", path)) => {
                    self.add(&mut reads, owner, path.as_ref(), project)
                }
                Some(("rerun-if-env-changed", name)) => reads.variable(name),
                _ => continue,
            }
            says = true;
        }
        // A script need not name the variables that it copies into the code.
        let generated = list(&script.out_dir, false).into_iter();
        let generated =
            generated.filter(|file| file.extension().is_none_or(|it| it != "o" && it != "a"));
        let generated =
            generated.filter_map(|file| fs::read_to_string(script.out_dir.join(file)).ok());
        for text in generated.chain([String::from_utf8_lossy(&printed).into()]) {
            Secrets::variables_in(&text)
                .iter()
                .for_each(|name| reads.variable(name));
        }
        // As for cargo, a script that names no input depends on its whole package.
        if owner.is_editable() && !says {
            let is_stand_in = project.holds(owner.folder());
            let folder = if is_stand_in {
                &self.folder
            } else {
                owner.folder()
            };
            reads.folder(self.db, self.anchor, &relative(&self.folder, folder), true);
        }
        Ok((product, reads))
    }

    fn add(&self, reads: &mut Reads, owner: &Artifact, path: &Path, project: &Project) {
        let path = owner.folder().join(path);
        // The files of a downloaded package never change, but others that it reads may.
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
        if !owner.is_editable() && real(&path).starts_with(real(owner.folder())) {
            return;
        }
        // A stand-in's files are links to the user's. All else in veq's own folder is a product.
        let path = match path.strip_prefix(project.folder.with_extension("stand-in")) {
            Ok(inner) => self.folder.join(inner),
            Err(_) if project.holds(&path) => return,
            Err(_) => path,
        };
        let inner = relative(&self.folder, &path);
        if path.is_dir() {
            reads.folder(self.db, self.anchor, &inner, false);
        } else {
            let _ = reads.file(self.db, self.anchor, &inner);
        }
    }

    /// Stamps a new product with its inputs and with the state of the files `beside` it, or deletes an
    /// old one whose stamp shows others.
    fn settle(
        &mut self,
        owner: &Artifact,
        product: &Path,
        beside: &[PathBuf],
        reads: Reads,
    ) -> Fallible<bool> {
        let mut is_stale = false;
        if let Ok(made) = product.metadata().and_then(|metadata| metadata.modified()) {
            let others = Vec::from_iter(beside.iter().map(|file| stamp(file)));
            let key = Key::of("stamp", &(reads.contents(), made, others));
            let note = product.with_added_extension("veq");
            // A build that was cut short leaves no stamps, and a download's own files never change.
            let is_whole = match fs::read(&note) {
                Ok(noted) => noted == key.0,
                Err(_) => !owner.is_local() && reads.files.is_empty(),
            };
            is_stale = made < self.start && !is_whole;
            let result = match is_stale {
                true => fs::remove_file(product),
                false if self.unsettled(&reads).is_empty() => fs::write(&note, key.0),
                false => Ok(()),
            };
            result.map_err(|error| Failure::io("write to", product, error))?;
        }
        self.reads.extend(reads);
        Ok(is_stale)
    }

    /// The files for which cargo may have seen other contents than the database holds.
    fn unsettled(&self, reads: &Reads) -> Vec<PathBuf> {
        let is_unsettled = |(file, known): &(&PathBuf, &Option<Key>)| {
            let path = locate(self.anchor, file);
            let modified = path.metadata().and_then(|metadata| metadata.modified());
            modified.is_ok_and(|time| (self.start..SystemTime::now()).contains(&time))
                || db::read(&path).as_deref().ok().map(Key::of_bytes) != **known
                || known.is_none() && path.is_file()
        };
        let files = reads.files.iter().filter(is_unsettled);
        files.map(|(file, _)| file.clone()).collect()
    }
}

/// An artifact's main file, and the dep-info that rustc wrote beside it.
fn dependency_file(artifact: &Artifact) -> Option<(PathBuf, PathBuf)> {
    let file = artifact.filenames.first()?;
    if !artifact.target.is("custom-build") {
        let stem = file.file_stem()?.to_str()?.strip_prefix("lib")?;
        let rules = file.with_file_name(format!("{stem}.d"));
        return rules
            .exists()
            .then(|| (file.with_extension(library_extension(artifact)), rules));
    }
    let beside = fs::read_dir(file.parent()?).ok()?.flatten();
    let mut beside = beside.map(|entry| entry.path());
    let rules = beside.find(|path| path.extension().is_some_and(|end| end == "d"))?;
    Some((rules.with_extension(""), rules))
}

pub fn library_extension(artifact: &Artifact) -> &'static str {
    match artifact.target.is("proc-macro") {
        true => std::env::consts::DLL_EXTENSION,
        false => "rlib",
    }
}
