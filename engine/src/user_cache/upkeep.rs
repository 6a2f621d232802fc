//! Measures the user's cache folder and keeps it under its cap. Nothing that a run has locked goes.

use crate::store::layout;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// What has not been used for this long goes even under the cap.
const LONGEST_IDLE: Duration = Duration::from_secs(30 * 24 * 3600);
/// Measuring takes a moment, so runs do it only this often.
const COLLECTION_INTERVAL: Duration = Duration::from_secs(3600);
/// A folder that is still being made may not be locked yet.
const DRAFT_GRACE: Duration = Duration::from_secs(60);

/// The file whose time is that of the last collection by a run.
const STAMP: &str = "collected";
const CARGO_LOCK: &str = "lock";
/// The length of a key in a folder's name.
const KEY_LENGTH: usize = 32;

/// What is deleted as a whole.
pub struct Build {
    path: PathBuf,
    kind: Kind,
    used: SystemTime,
    pub size: u64,
}

#[derive(Clone, Copy)]
enum Kind {
    /// A [`Folder`](veq_build::folder::Folder), which its users lock.
    Folder,
    /// A target folder, in which runs take turns by a lock file.
    Cargo,
    /// The linker's cache, whose finished files may go at any time.
    Linker,
}

/// The most recently used first.
pub fn builds(cache: &Path) -> Vec<Build> {
    let mut builds = Vec::new();
    for folder in folders(cache) {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        if name.starts_with("cargo-") {
            builds.extend(Build::new(folder, Kind::Cargo));
        } else if is_key(&name) || name.starts_with('.') {
            builds.extend(Build::new(folder, Kind::Folder));
        } else {
            let kind = match &*name {
                "instrumented" => Kind::Linker,
                _ => Kind::Folder,
            };
            builds.extend(folders(&folder).filter_map(|inner| Build::new(inner, kind)));
        }
    }
    builds.sort_by_key(|build| std::cmp::Reverse(build.used));
    builds
}

/// Deletes what has long been idle, and what was used least recently until the rest fits. Returns
/// how many builds went.
pub fn collect(cache: &Path, cap: u64) -> usize {
    let builds = builds(cache);
    let mut total: u64 = builds.iter().map(|build| build.size).sum();
    let mut removed = 0;
    for build in builds.iter().rev() {
        let is_due = cap == 0 || total > cap || age(build.used) > LONGEST_IDLE;
        if is_due && build.remove().is_ok() {
            total -= build.size;
            removed += 1;
        }
    }
    removed
}

/// For the end of a run.
pub fn collect_if_due(cache: &Path, cap: u64) {
    let stamp = cache.join(STAMP);
    let is_recent = modified(&stamp).is_some_and(|time| age(time) < COLLECTION_INTERVAL);
    let renew = || File::create(&stamp)?.set_modified(SystemTime::now());
    if !is_recent && renew().is_ok() {
        collect(cache, cap);
    }
}

impl Build {
    fn new(path: PathBuf, kind: Kind) -> Option<Build> {
        let name = path.file_name()?.to_string_lossy();
        let mut used = modified(&path)?;
        let size = layout::size(&path);
        let counts = match kind {
            Kind::Folder if name.starts_with('.') => age(used) > DRAFT_GRACE,
            Kind::Folder => is_key(&name),
            Kind::Cargo => {
                used = modified(&path.join(CARGO_LOCK))?;
                size > 0
            }
            Kind::Linker => size > 0,
        };
        if !counts {
            return None;
        }
        Some(Build {
            path,
            kind,
            used,
            size,
        })
    }

    fn remove(&self) -> io::Result<()> {
        match self.kind {
            Kind::Folder => {
                let parent = self.path.parent().ok_or(io::ErrorKind::NotFound)?;
                veq_build::folder::remove(parent, &self.path)
            }
            // The lock file stays, as a run may be waiting for it. The rest is moved first, so
            // that cargo never sees half of it.
            Kind::Cargo => {
                let turn = File::open(self.path.join(CARGO_LOCK))?;
                turn.try_lock()?;
                let parts: Vec<_> = fs::read_dir(&self.path)?.flatten().collect();
                let bin = tempfile::tempdir_in(&self.path)?;
                for part in parts.iter().filter(|part| part.file_name() != CARGO_LOCK) {
                    fs::rename(part.path(), bin.path().join(part.file_name()))?;
                }
                bin.close()
            }
            Kind::Linker => {
                for file in fs::read_dir(&self.path)?.flatten() {
                    if file.file_name().to_string_lossy().starts_with("llvmcache") {
                        layout::remove(&file.path())?;
                    }
                }
                Ok(())
            }
        }
    }
}

/// Links are not followed.
fn folders(parent: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(parent).into_iter().flatten().flatten();
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    folders.map(|entry| entry.path())
}

fn is_key(name: &str) -> bool {
    name.len() == KEY_LENGTH && name.chars().all(|it| it.is_ascii_hexdigit())
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}

fn age(time: SystemTime) -> Duration {
    time.elapsed().unwrap_or_default()
}
