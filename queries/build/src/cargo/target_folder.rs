//! The one target folder in which cargo builds every side's dependencies.
//!
//! cargo names a local package's products by its path, so each copy of a revision adds its own. A
//! ledger for each project lists them, and they are deleted once the project's folder is.

use super::messages::{Products, unit_hash};
use crate::folder;
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

/// From `target`, through a triple, a profile, `build` and a package, to a unit's own folder.
const UNIT_DEPTH: usize = 5;

pub struct TargetFolder {
    /// Holds the target folder, its lock and the ledgers.
    pub home: PathBuf,
    /// Nothing else builds there while this lives.
    _turn: File,
}

impl TargetFolder {
    pub fn take(home: &Path) -> io::Result<TargetFolder> {
        fs::create_dir_all(home.join("ledgers"))?;
        let turn = File::create(home.join("lock"))?;
        folder::lock(&turn)?;
        Ok(TargetFolder {
            home: home.canonicalize()?,
            _turn: turn,
        })
    }

    pub fn path(&self) -> PathBuf {
        self.home.join("target")
    }

    /// Adds a build's local products to its project's ledger.
    pub fn record(&self, project: &Path, products: &Products) -> io::Result<()> {
        let ledger = self
            .home
            .join("ledgers")
            .join(project.file_name().unwrap_or_default());
        let mut hashes = read_ledger(&ledger);
        for artifact in products.artifacts.iter().filter(|it| it.is_local()) {
            hashes.extend(artifact.hash());
            let scripts = products.scripts.iter();
            let own = scripts.filter(|script| script.package_id == artifact.package_id);
            hashes.extend(own.filter_map(|script| unit_hash(&script.out_dir)));
        }
        fs::write(ledger, Vec::from_iter(hashes).join("\n"))
    }

    /// Deletes the products that only projects which are no longer in `projects` have used.
    pub fn sweep(&self, projects: &Path) -> io::Result<()> {
        let mut unused = BTreeSet::new();
        let mut used = BTreeSet::new();
        for ledger in fs::read_dir(self.home.join("ledgers"))? {
            let ledger = ledger?;
            let hashes = read_ledger(&ledger.path());
            if projects.join(ledger.file_name()).exists() {
                used.extend(hashes);
            } else {
                unused.extend(hashes);
                fs::remove_file(ledger.path())?;
            }
        }
        let unused = &unused - &used;
        if unused.is_empty() {
            return Ok(());
        }
        let walk = walkdir::WalkDir::new(self.path()).max_depth(UNIT_DEPTH);
        for entry in walk.contents_first(true).into_iter().flatten() {
            if !unit_hash(entry.file_name().as_ref()).is_some_and(|hash| unused.contains(&hash)) {
                continue;
            }
            match entry.file_type().is_dir() {
                true => fs::remove_dir_all(entry.path())?,
                false => fs::remove_file(entry.path())?,
            }
        }
        Ok(())
    }
}

fn read_ledger(file: &Path) -> BTreeSet<String> {
    let text = fs::read_to_string(file).unwrap_or_default();
    text.lines().map(String::from).collect()
}
