//! Folders of build products, which appear whole or not at all, and are shared between runs.
//! One that has been damaged since is made again.

pub mod contents;
pub mod workbench;

use contents::Seal;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use veq_core::{Key, deadline};

/// How many unused folders [`trim`] keeps, so that undoing an edit compiles nothing.
const KEPT: usize = 24;
/// After this long, a half-made folder has surely lost its maker.
const ABANDONED: Duration = Duration::from_secs(3600);

const LOCK_RETRY: Duration = Duration::from_millis(5);

/// A finished folder, which no run deletes while this value lives.
#[derive(Debug)]
pub struct Folder {
    pub path: PathBuf,
    _in_use: File,
}

impl Folder {
    /// The folder for `key`. If there is none, `fill` is given an empty one to write to.
    pub fn get_or_make<E: From<io::Error>>(
        parent: &Path,
        key: Key,
        fill: impl FnOnce(&Path) -> Result<(), E>,
    ) -> Result<Folder, E> {
        if let Some(folder) = Folder::get(parent, key) {
            return Ok(folder);
        }
        fs::create_dir_all(parent)?;
        let turn_path = parent.join(key.short() + ".lock");
        let turn = File::create(&turn_path)?;
        lock(&turn)?;
        let made = Folder::get(parent, key).map_or_else(|| Folder::make(parent, key, fill), Ok);
        let _ = fs::remove_file(turn_path);
        made
    }

    pub fn get(parent: &Path, key: Key) -> Option<Folder> {
        let path = parent.join(key.short());
        let in_use = File::open(&path).ok()?;
        in_use.lock_shared().ok()?;
        let _ = in_use.set_modified(SystemTime::now());
        // It may also have been trimmed while this waited for the lock.
        contents::is_intact(&path).then_some(Folder {
            path,
            _in_use: in_use,
        })
    }

    fn make<E: From<io::Error>>(
        parent: &Path,
        key: Key,
        fill: impl FnOnce(&Path) -> Result<(), E>,
    ) -> Result<Folder, E> {
        let draft = tempfile::tempdir_in(parent)?;
        let in_use = File::open(draft.path())?;
        in_use.lock_shared()?;
        fill(draft.path())?;
        contents::seal(draft.path(), Seal::Hashes)?;
        let path = parent.join(key.short());
        if path.exists() && !contents::is_intact(&path) {
            discard(parent, &path)?;
        }
        match fs::rename(draft.path(), &path) {
            Ok(()) => Ok(Folder {
                path,
                _in_use: in_use,
            }),
            Err(error) => Ok(Folder::get(parent, key).ok_or(error)?),
        }
    }
}

/// Deletes all but the most recently used folders, leaving those that any run is using.
pub fn trim(parent: &Path) {
    let entries = fs::read_dir(parent).into_iter().flatten().flatten();
    let mut entries: Vec<_> = entries
        .filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry)))
        .collect();
    entries.sort_by_key(|(used, _)| std::cmp::Reverse(*used));
    let mut finished = 0;
    for (used, entry) in entries {
        let is_finished = !entry.file_name().to_string_lossy().contains('.');
        finished += usize::from(is_finished);
        let is_due = if is_finished {
            finished > KEPT
        } else {
            used.elapsed().is_ok_and(|age| age > ABANDONED)
        };
        if is_due {
            let _ = remove(parent, &entry.path());
        }
    }
}

/// Deletes one folder, unless a run is using it.
pub fn remove(parent: &Path, path: &Path) -> io::Result<()> {
    let unused = File::open(path)?;
    unused.try_lock()?;
    discard(parent, path)
}

/// Waits for a file's lock, but not past the run's deadline.
pub fn lock(file: &File) -> io::Result<()> {
    if !deadline::is_set() {
        return file.lock();
    }
    while !deadline::has_passed() {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => std::thread::sleep(LOCK_RETRY),
            result => return Ok(result?),
        }
    }
    Err(io::ErrorKind::TimedOut.into())
}

/// Moves it first, so that no run ever sees a folder with files missing.
fn discard(parent: &Path, path: &Path) -> io::Result<()> {
    fs::rename(path, tempfile::tempdir_in(parent)?.path().join("trimmed"))
}
