//! Results that are kept in the store for as long as what they read stays the same.

use crate::database::Db;
use crate::failure::{Failure, Fallible};
use crate::paths::locate;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use veq_core::Key;

/// The name under which the whole environment is read.
pub const EVERY_VARIABLE: &str = "*";

/// The files and environment variables behind a result. Paths are relative to the folder of a root
/// file, which is itself the empty path, so a checkout can move.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reads {
    /// `None` for a file that was looked for and is not there.
    pub files: BTreeMap<PathBuf, Option<Key>>,
    pub variables: BTreeMap<String, Option<Key>>,
    /// The names in each folder that was read whole, and whether it was read as a package.
    folders: BTreeMap<(PathBuf, bool), Key>,
    /// Where the root's folder is, if the code can tell.
    pub place: Option<Key>,
}

impl Reads {
    /// Reads a file through the database, and notes it.
    pub fn file(&mut self, db: &dyn Db, root: &Path, relative: &Path) -> Fallible<Arc<[u8]>> {
        let path = locate(root, relative);
        let contents = db.file(&path).contents(db).clone();
        self.files
            .insert(relative.into(), contents.as_deref().ok().map(Key::of_bytes));
        contents.map_err(|error| Failure::io("read", &path, error))
    }

    /// The same for source text, less its byte order mark.
    pub fn text(&mut self, db: &dyn Db, root: &Path, relative: &Path) -> Fallible<String> {
        let bytes = self.file(db, root, relative)?;
        text(&locate(root, relative), &bytes).map(String::from)
    }

    pub fn variable(&mut self, name: &str) {
        let value = match name {
            EVERY_VARIABLE => Some(Key::of(
                "environment",
                &BTreeMap::from_iter(std::env::vars_os()),
            )),
            _ => std::env::var_os(name).map(|value| Key::of_bytes(value.as_encoded_bytes())),
        };
        self.variables.insert(name.into(), value);
    }

    /// Reads every file that [`list`] finds in a folder, and notes that there is no other.
    pub fn folder(&mut self, db: &dyn Db, root: &Path, relative: &Path, as_package: bool) {
        db.report_untracked_read();
        let files = list(&locate(root, relative), as_package);
        let names: Vec<_> = files.iter().map(|file| file.as_os_str()).collect();
        self.folders
            .insert((relative.into(), as_package), Key::of("names", &names));
        let relative = relative.strip_prefix(".").unwrap_or(relative);
        for file in files {
            let _ = self.file(db, root, &relative.join(file));
        }
    }

    pub fn note_place(&mut self, root: &Path) {
        let place = crate::paths::real_path(root).unwrap_or_default();
        self.place = Some(Key::of("place", &place.as_os_str()));
    }

    /// Stands for what was read, wherever the root is.
    pub fn contents(&self) -> Key {
        let files = self
            .files
            .iter()
            .map(|(file, hash)| (file.file_name(), hash));
        let folders = Vec::from_iter(self.folders.values());
        Key::of(
            "contents",
            &(Vec::from_iter(files), folders, &self.variables),
        )
    }

    pub fn extend(&mut self, other: Reads) {
        self.files.extend(other.files);
        self.variables.extend(other.variables);
        self.folders.extend(other.folders);
        self.place = self.place.or(other.place);
    }

    /// The environment variables whose values are now different.
    pub fn changed_variables(&self) -> impl Iterator<Item = &str> {
        let changed = self.variables.iter().filter(|&(name, value)| {
            let mut now = Reads::default();
            now.variable(name);
            now.variables.get(name) != Some(value)
        });
        changed.map(|(name, _)| name.as_str())
    }

    /// Whether reading it all again gives the same.
    pub fn are_current(&self, db: &dyn Db, root: &Path) -> bool {
        let mut again = Reads::default();
        for relative in self.files.keys() {
            let _ = again.file(db, root, relative);
        }
        self.variables.keys().for_each(|name| again.variable(name));
        for (relative, as_package) in self.folders.keys() {
            again.folder(db, root, relative, *as_package);
        }
        if self.place.is_some() {
            again.note_place(root);
        }
        again == *self
    }
}

/// The files under a folder, in order. A package's leave out hidden files, builds and other packages.
pub fn list(folder: &Path, as_package: bool) -> Vec<PathBuf> {
    let is_foreign = |entry: &walkdir::DirEntry| {
        let marks = ["Cargo.toml", "CACHEDIR.TAG"];
        entry.file_name().as_encoded_bytes().starts_with(b".")
            || marks.iter().any(|mark| entry.path().join(mark).exists())
    };
    let walk = walkdir::WalkDir::new(folder)
        .follow_links(true)
        .sort_by_file_name();
    walk.into_iter()
        .filter_entry(|entry| !(as_package && entry.depth() > 0 && is_foreign(entry)))
        .flatten()
        .filter(|entry| entry.file_type().is_file())
        .filter_map(|entry| Some(entry.path().strip_prefix(folder).ok()?.into()))
        .collect()
}

/// A file's bytes as text, less the byte order mark.
pub fn text<'a>(path: &Path, bytes: &'a [u8]) -> Fallible<&'a str> {
    if bytes.iter().take(2).any(|&byte| byte == 0) {
        return Err(Failure::io(
            "read",
            path,
            "it looks like UTF-16; save it as UTF-8",
        ));
    }
    let text = str::from_utf8(bytes).map_err(|error| {
        let line = 1 + bytes[..error.valid_up_to()]
            .iter()
            .filter(|&&byte| byte == b'\n')
            .count();
        let cause =
            format!("line {line} is not UTF-8; if the file is UTF-16 or Latin-1, save it as UTF-8");
        Failure::io("read", path, cause)
    })?;
    Ok(text.strip_prefix('\u{feff}').unwrap_or(text))
}
