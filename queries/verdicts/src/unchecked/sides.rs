//! The written files of two sides: their manifests and their targets.

use serde::Serialize;
use serde::de::DeserializeOwned;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use veq_core::Side;
use veq_db::paths::locate;
use veq_db::persist::Persisted;
use veq_db::reads::Reads;
use veq_db::settings::Subjects;
use veq_db::{Db, Fallible, reads};
use veq_items::diff::manifest::Manifests;
use veq_items::diff::{Crate, Diff, Options, Place, Reader, Reason, Unchecked};

/// Reads the files of the two sides, and notes them.
pub struct Sides<'a> {
    pub db: &'a dyn Db,
    pub subjects: &'a Subjects,
    reads: [Reads; 2],
}

impl<'a> Sides<'a> {
    pub fn new(db: &'a dyn Db, subjects: &'a Subjects) -> Self {
        Sides {
            db,
            subjects,
            reads: Default::default(),
        }
    }

    /// The result of `work`, from the store if nothing that it read has changed.
    pub fn kept<T: Serialize + DeserializeOwned>(
        mut self,
        record: Persisted,
        work: impl FnOnce(&mut Self) -> Fallible<T>,
    ) -> Fallible<T> {
        let (db, roots) = (self.db, &self.subjects.sides);
        let is_current = |(reads, _): &([Reads; 2], T)| {
            let mut sides = reads.iter().zip(roots);
            sides.all(|(reads, root)| reads.are_current(db, root))
        };
        let work = || work(&mut self).map(|value| (self.reads, value));
        Ok(record.current_or(is_current, work)?.1)
    }

    pub fn manifests(&mut self, side: Side) -> Manifests {
        let root = &self.subjects.sides[side as usize];
        let library = self.subjects.setups[side as usize].library.as_ref();
        let is_published = library.is_some_and(|it| it.published);
        let real = veq_db::paths::real_path(root)
            .ok()
            .filter(|_| !is_published);
        let folder = real.as_deref().and_then(Path::parent);
        let reads = &mut self.reads[side as usize];
        Manifests::read(&mut |file| reads.file(self.db, root, file).ok(), folder)
    }

    pub fn binaries(&mut self, side: Side, manifests: &Manifests) -> BTreeMap<String, PathBuf> {
        let root = &self.subjects.sides[side as usize];
        let reads = &mut self.reads[side as usize];
        let (main, folder) = (Path::new("src/main.rs"), Path::new("src/bin"));
        reads.folder(self.db, root, folder, false);
        let listed = reads::list(&locate(root, folder), false);
        let mut files = Vec::from_iter(listed.iter().map(|file| folder.join(file)));
        if reads.file(self.db, root, main).is_ok() {
            files.push(main.into());
        }
        manifests.binaries(&files)
    }

    pub fn diff<'o>(
        &mut self,
        roots: [&PathBuf; 2],
        options: [&'o Options; 2],
        compiled: [&BTreeSet<PathBuf>; 2],
        absent: &Options,
    ) -> Diff<'o> {
        let [old, new] = &mut self.reads;
        let anchors = &self.subjects.sides;
        let mut read_old = |file: &Path| old.file(self.db, &anchors[0], file).ok();
        let mut read_new = |file: &Path| new.file(self.db, &anchors[1], file).ok();
        let readers: [(usize, Reader); 2] = [(0, &mut read_old), (1, &mut read_new)];
        let crates = readers.map(|(side, read)| Crate {
            root: roots[side],
            read,
            compiled: compiled[side],
        });
        Diff::new(crates, options, absent)
    }

    /// Of a target that is not compiled. A side that lacks it has no items.
    pub fn first_change(
        &mut self,
        roots: [Option<&PathBuf>; 2],
        options: [&Options; 2],
        absent: &Options,
    ) -> Option<(Side, Place)> {
        let nowhere = PathBuf::from(".");
        let roots = roots.map(|root| root.unwrap_or(&nowhere));
        let diff = self.diff(roots, options, [&BTreeSet::new(); 2], absent);
        diff.first_change()
    }

    /// The changes in the build script, and in each binary but the one at `compared`.
    pub fn other_targets(
        &mut self,
        manifests: &[Manifests; 2],
        compared: &Path,
        options: [&Options; 2],
        absent: &Options,
    ) -> Vec<Unchecked> {
        let scripts = manifests.each_ref().map(Manifests::build_script);
        let change = self.first_change(scripts.each_ref().map(Option::as_ref), options, absent);
        let change = change.map(|change| of_target(change, "build.rs", Reason::BuildScript));
        let mut found = Vec::from_iter(change);
        let [old, new] = Side::BOTH.map(|side| self.binaries(side, &manifests[side as usize]));
        for (name, root) in old.iter().filter(|(_, root)| *root != compared) {
            let change = self.first_change([Some(root), new.get(name)], options, absent);
            let reason = match new.contains_key(name) {
                true => Reason::Binary(name.clone()),
                false => Reason::RemovedBinary(name.clone()),
            };
            found.extend(change.map(|change| of_target(change, name, reason)));
        }
        found
    }
}

pub fn of_target((side, place): (Side, Place), name: &str, reason: Reason) -> Unchecked {
    Unchecked {
        place,
        side,
        reason,
        name: name.into(),
    }
}
