//! Places in a side's files, under the names that users know them by.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use veq_db::paths::without_dots;
use veq_db::settings::Subjects;
use veq_items::syntax::items::Position;

/// What a side's positions are relative to.
#[derive(Clone, Debug, Default)]
pub struct Root {
    pub file: PathBuf,
    origin: Option<Arc<Origin>>,
}

/// A revision or a published version, whose files are in veq's cache folder.
#[derive(Debug, PartialEq)]
struct Origin {
    label: String,
    /// The top of the repository or package there.
    folder: PathBuf,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Location {
    /// Where it can be read.
    pub file: PathBuf,
    pub line: usize,
    pub column: usize,
    origin: Option<Arc<Origin>>,
}

impl Root {
    /// In the copy of a revision of the repository at `top`.
    pub fn in_revision(file: &Path, revision: &str, top: &Path) -> Root {
        // The copy's path ends in that of the repository.
        let tail = top.strip_prefix("/").unwrap_or(top);
        let folder = file.ancestors().find(|it| it.ends_with(tail) && *it != top);
        Root::in_folder(file, revision, folder)
    }

    fn in_folder(file: &Path, label: &str, folder: Option<&Path>) -> Root {
        let origin = folder.map(|folder| Origin {
            label: label.into(),
            folder: folder.into(),
        });
        Root {
            file: file.into(),
            origin: origin.map(Arc::new),
        }
    }

    /// A side that is known only by its file and its label.
    pub fn labelled(file: &Path, label: &str) -> Root {
        let is_published = label.starts_with("crate:") && file.ends_with("Cargo.toml");
        Root::in_folder(file, label, file.parent().filter(|_| is_published))
    }

    pub fn both(subjects: &Subjects) -> [Root; 2] {
        [0, 1].map(|side| {
            let setup = &subjects.setups[side];
            match &setup.working_tree {
                Some(top) => Root::in_revision(&subjects.sides[side], &setup.label, top),
                None => Root::labelled(&subjects.sides[side], &setup.label),
            }
        })
    }

    pub fn locate(&self, position: &Position) -> Location {
        let file = veq_db::paths::locate(&self.file, &position.file);
        Location {
            origin: self.origin.clone(),
            ..Location::new(file, position.line, position.column)
        }
    }
}

impl Location {
    pub fn new(file: PathBuf, line: usize, column: usize) -> Location {
        Location {
            file,
            line,
            column,
            origin: None,
        }
    }

    /// Such as `src/lib.rs`, or `main:src/lib.rs`.
    pub fn name(&self) -> String {
        match self.in_origin() {
            Some((label, path)) => format!("{label}:{}", path.display()),
            None => self.file.display().to_string(),
        }
    }

    /// The label of the revision or version that it is in, and its path there.
    pub fn in_origin(&self) -> Option<(&str, PathBuf)> {
        let origin = self.origin.as_ref()?;
        let file = without_dots(&self.file);
        let path = file.strip_prefix(without_dots(&origin.folder)).ok()?;
        Some((&origin.label, path.into()))
    }
}

impl std::fmt::Display for Location {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}:{}", self.name(), self.line)
    }
}
