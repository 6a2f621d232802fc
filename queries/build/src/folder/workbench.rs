//! A lasting folder in which a side is compiled, so that rustc redoes only what an edit changes.

use super::contents::Seal;
use super::{Folder, contents};
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use veq_core::Key;

/// One codegen unit for each module, however many there are, so that the place of a function does
/// not depend on the size of any other. LTO between the units would optimise the IR.
pub const INCREMENTAL: [&str; 2] = ["-Ccodegen-units=65535", "-Clto=off"];

pub struct Workbench {
    folder: Folder,
    _turn: File,
}

impl Workbench {
    /// The first one for `key` that nothing else is using, with no sources in it.
    pub fn take(parent: &Path, key: Key) -> io::Result<Workbench> {
        let mut number = 0;
        loop {
            let key = Key::of("workbench", &(key, number));
            let folder = Folder::get_or_make(parent, key, |_| io::Result::Ok(()))?;
            let turn = File::create(folder.path.join("lock"))?;
            match turn.try_lock() {
                Err(TryLockError::WouldBlock) => number += 1,
                Err(TryLockError::Error(error)) => return Err(error),
                Ok(()) => {
                    let bench = Workbench {
                        folder,
                        _turn: turn,
                    };
                    if bench.place().exists() {
                        fs::remove_dir_all(bench.place())?;
                    }
                    // rustc copies IR and machine code out of its cache without checking them.
                    if bench.cache().exists() && !contents::is_intact(&bench.cache()) {
                        fs::remove_dir_all(bench.cache())?;
                    }
                    return Ok(bench);
                }
            }
        }
    }

    /// For the sources and the products. rustc reuses nothing if the path of either changes.
    pub fn place(&self) -> PathBuf {
        self.folder.path.join("build")
    }

    /// Moves them to a folder of their own.
    pub fn deliver(self, destination: &Path) -> io::Result<()> {
        for entry in fs::read_dir(self.place())? {
            let entry = entry?;
            fs::rename(entry.path(), destination.join(entry.file_name()))?;
        }
        Ok(())
    }

    /// Notes the state in which rustc has left its cache.
    pub fn seal_cache(&self) -> io::Result<()> {
        fs::create_dir_all(self.cache())?;
        contents::seal(&self.cache(), Seal::Stamps)
    }

    fn cache(&self) -> PathBuf {
        self.folder.path.join("incremental")
    }

    /// The flag that names rustc's cache.
    pub fn flag(&self) -> std::ffi::OsString {
        ["-Cincremental=".as_ref(), self.cache().as_os_str()]
            .into_iter()
            .collect()
    }
}
