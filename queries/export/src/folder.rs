//! Writes a project where the user can see it, and never touches a file that is not veq's.
//!
//! A file is veq's for as long as it holds what veq wrote. A list in the folder has their hashes.

use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use std::{fs, io};
use veq_core::Key;

/// Contents by path from the top of a project.
pub type Files = BTreeMap<PathBuf, Vec<u8>>;

const LIST: &str = ".veq-files.json";
/// What building and fuzzing leave at the top of a project. They are no part of the harness.
const PRODUCTS: [&str; 7] = [
    LIST,
    "Cargo.lock",
    "target",
    "in",
    "out",
    "harness_output.log",
    ".git",
];

/// A folder, and what veq has written there.
pub struct Owned {
    folder: PathBuf,
    list: List,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct List {
    /// Stands for all that the project was made from.
    stamp: String,
    files: BTreeMap<PathBuf, String>,
    folders: BTreeSet<PathBuf>,
    /// Copies that a build script keeps fresh, so that they stay veq's whatever they hold.
    followed: BTreeSet<PathBuf>,
}

impl Owned {
    pub fn open(folder: &Path) -> Owned {
        let bytes = fs::read(folder.join(LIST)).unwrap_or_default();
        let mut list: List = serde_json::from_slice(&bytes).unwrap_or_default();
        let is_inside = |path: &PathBuf| {
            path.components()
                .all(|it| matches!(it, Component::Normal(_)))
        };
        list.files.retain(|path, _| is_inside(path));
        list.folders.retain(is_inside);
        Owned {
            folder: folder.into(),
            list,
        }
    }

    /// Whether the project with this stamp was written here, and none of its files is gone.
    pub fn is_current(&self, stamp: Key) -> bool {
        let mut files = self.list.files.keys();
        self.list.stamp == stamp.short() && files.all(|file| self.folder.join(file).exists())
    }

    /// Whether veq has ever written this file.
    pub fn lists(&self, file: &Path) -> bool {
        self.list.files.contains_key(file)
    }

    /// Writes the files, and removes veq's others. If one is in the way, nothing is written.
    pub fn write(&mut self, files: &Files, followed: &[PathBuf], stamp: Key) -> io::Result<()> {
        self.check(files)?;
        let stale = self
            .list
            .files
            .keys()
            .filter(|file| !files.contains_key(*file));
        for file in stale.cloned().collect::<Vec<_>>() {
            self.remove_file(&file)?;
        }
        self.list.stamp = stamp.short();
        self.list.followed = followed.iter().cloned().collect();
        self.update(files)
    }

    /// Writes the files, and leaves all others.
    pub fn update(&mut self, files: &Files) -> io::Result<()> {
        self.check(files)?;
        let written = files.iter().try_for_each(|(file, contents)| {
            let path = self.folder.join(file);
            if fs::read(&path).ok().as_ref() != Some(contents) {
                let parents = file.ancestors().skip(1);
                let missing = parents.filter(|parent| !self.folder.join(parent).exists());
                self.list
                    .folders
                    .extend(missing.map(PathBuf::from).collect::<Vec<_>>());
                fs::create_dir_all(path.parent().unwrap_or(&self.folder))?;
                fs::write(&path, contents)?;
            }
            self.list.files.insert(file.clone(), hash(contents));
            Ok(())
        });
        self.save().and(written)
    }

    /// Takes what a command of the user's has done to veq's files as veq's own work, so that they
    /// can be written afresh before it runs again.
    pub fn adopt_changes(&mut self) -> io::Result<()> {
        self.list.stamp.clear();
        for (file, known) in &mut self.list.files {
            *known = hash(&fs::read(self.folder.join(file)).unwrap_or_default());
        }
        self.save()
    }

    /// Removes veq's files, and the folders that it made for them if that empties them.
    pub fn remove(mut self) -> io::Result<()> {
        for file in self.list.files.keys().cloned().collect::<Vec<_>>() {
            self.remove_file(&file)?;
        }
        fs::remove_file(self.folder.join(LIST))?;
        for folder in self.list.folders.iter().rev() {
            let _ = fs::remove_dir(self.folder.join(folder));
        }
        Ok(())
    }

    /// Whether the file is there, and holds neither these contents nor what veq left in it.
    pub fn is_in_the_way(&self, file: &Path, contents: &[u8]) -> bool {
        let path = self.folder.join(file);
        let is_same = || self.lists(file) && fs::read(&path).is_ok_and(|found| found == contents);
        path.symlink_metadata().is_ok() && !self.owns(file) && !is_same()
    }

    fn check(&self, files: &Files) -> io::Result<()> {
        let mut files = files.iter();
        match files.find(|(file, contents)| self.is_in_the_way(file, contents)) {
            Some((file, _)) => Err(io::Error::other(format!(
                "`{}` {}",
                self.folder.join(file).display(),
                if self.lists(file) {
                    "has been edited"
                } else {
                    "was not written by veq"
                }
            ))),
            None => Ok(()),
        }
    }

    fn owns(&self, file: &Path) -> bool {
        let path = self.folder.join(file);
        let is_intact = |known: &String| {
            self.list.followed.contains(file) || fs::read(&path).is_ok_and(|it| hash(&it) == *known)
        };
        !path.is_symlink() && self.list.files.get(file).is_some_and(is_intact)
    }

    fn remove_file(&mut self, file: &Path) -> io::Result<()> {
        if self.owns(file) {
            fs::remove_file(self.folder.join(file))?;
        }
        self.list.files.remove(file);
        Ok(())
    }

    fn save(&self) -> io::Result<()> {
        if Owned::open(&self.folder).list == self.list {
            return Ok(());
        }
        fs::write(
            self.folder.join(LIST),
            serde_json::to_vec_pretty(&self.list)?,
        )
    }
}

/// Every file of the harness in a folder, whoever wrote it.
pub fn read(folder: &Path) -> io::Result<Files> {
    let is_product = |entry: &walkdir::DirEntry| {
        entry.depth() == 1 && PRODUCTS.iter().any(|name| entry.file_name() == *name)
    };
    let mut files = Files::new();
    let walk = walkdir::WalkDir::new(folder).follow_links(true);
    for entry in walk.into_iter().filter_entry(|entry| !is_product(entry)) {
        let entry = entry?;
        if entry.file_type().is_file() {
            let contents = veq_db::read(entry.path()).map_err(io::Error::other)?;
            let file = entry.path().strip_prefix(folder).unwrap_or(entry.path());
            files.insert(file.into(), contents.to_vec());
        }
    }
    Ok(files)
}

fn hash(contents: &[u8]) -> String {
    Key::of_bytes(contents).short()
}
