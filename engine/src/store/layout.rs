//! The names in a store's folder. The folder may hold other things, which veq never touches.

use super::lock;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{fs, io};
use walkdir::WalkDir;

/// With less room than this, rustc may fail to write a side's build.
pub const ROOM_FOR_A_RUN: u64 = 32 << 20;

#[derive(Clone, Debug)]
pub struct Layout {
    pub folder: PathBuf,
}

impl Layout {
    /// Makes the folder if need be, and fails unless it can be written to.
    pub fn prepare(folder: &Path) -> io::Result<Layout> {
        if !folder.is_dir() {
            fs::create_dir_all(folder)?;
            fs::write(folder.join(".gitignore"), "*\n")?;
        }
        let layout = Layout {
            folder: folder.canonicalize()?,
        };
        lock::open(&layout.lock())?;
        Ok(layout)
    }

    pub fn records(&self) -> PathBuf {
        self.folder.join("veq-records")
    }

    /// A database that is being filled or deleted.
    pub fn draft(&self) -> PathBuf {
        self.folder.join("veq-records.draft")
    }

    /// A whole database that is about to replace the records.
    pub fn next(&self) -> PathBuf {
        self.folder.join("veq-records.next")
    }

    pub fn damaged(&self) -> PathBuf {
        self.folder.join("veq-records.damaged")
    }

    pub fn recent(&self) -> PathBuf {
        self.folder.join("veq-records.recent")
    }

    pub fn lock(&self) -> PathBuf {
        self.folder.join("veq-records.lock")
    }

    pub fn queue(&self) -> PathBuf {
        self.folder.join("veq-records.queue")
    }

    pub fn builds(&self) -> PathBuf {
        self.folder.join("veq-builds")
    }

    /// Fails as a write would, before sled has to find out halfway through one.
    pub fn ensure_room(&self, bytes: u64) -> io::Result<()> {
        let disk = rustix::fs::statvfs(&self.folder)?;
        // Some file systems have no size to tell.
        if disk.f_blocks > 0 && disk.f_bavail.saturating_mul(disk.f_frsize) < bytes {
            return Err(io::Error::new(
                io::ErrorKind::StorageFull,
                "its disk is full",
            ));
        }
        Ok(())
    }

    /// Starts this store off with another's records. sled cannot open them without writing.
    pub fn copy_records(&self, original: &Layout) -> io::Result<()> {
        let turn = fs::File::open(original.lock());
        turn.iter().try_for_each(lock::acquire)?;
        let source = original.records();
        for entry in WalkDir::new(&source) {
            let entry = entry?;
            let relative = entry
                .path()
                .strip_prefix(&source)
                .map_err(io::Error::other)?;
            let copy = self.draft().join(relative);
            if entry.file_type().is_dir() {
                fs::create_dir(copy)?;
            } else {
                // `fs::copy` would keep a file read-only.
                io::copy(
                    &mut fs::File::open(entry.path())?,
                    &mut fs::File::create(copy)?,
                )?;
            }
        }
        fs::rename(self.draft(), self.records())
    }
}

/// The bytes in a file or under a folder.
pub fn size(path: &Path) -> u64 {
    let entries = WalkDir::new(path).into_iter().flatten();
    let files = entries
        .filter_map(|entry| entry.metadata().ok())
        .filter(fs::Metadata::is_file);
    files.map(|file| file.len()).sum()
}

/// Deletes a file or a folder, if it is there. Links are not followed.
pub fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
    }
}

/// Writes a file of the user's, which is never seen half written. Its permissions stay, and so
/// does a link to it.
pub fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let existing = path.metadata().ok();
    if existing.as_ref().is_some_and(|found| !found.is_file()) {
        return fs::write(path, bytes);
    }
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let mut draft = tempfile::Builder::new()
        .permissions(fs::Permissions::from_mode(0o666))
        .tempfile_in(path.parent().unwrap_or(&path))?;
    if let Some(existing) = existing {
        // Those given at creation lose what the umask forbids.
        draft.as_file().set_permissions(existing.permissions())?;
    }
    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    Ok(())
}
