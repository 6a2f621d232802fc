//! The folder of builds that hold no verdict, which all of a user's projects share: runtimes,
//! dependencies and copies of revisions.

pub mod upkeep;

use crate::options::CheckOptions;
use crate::store::layout::{Layout, ROOM_FOR_A_RUN};
use rustix::fs::{Access, access};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use veq_db::{Failure, Fallible};

/// What stands in for it, in a store's folder or among the temporary files.
const FALLBACK: &str = "veq-shared";

/// The one that this process builds in: the user's, or else a fallback.
pub fn choose(options: &CheckOptions) -> Fallible<PathBuf> {
    static CHOSEN: OnceLock<Option<PathBuf>> = OnceLock::new();
    let in_store = || {
        if options.no_cache {
            return None;
        }
        prepare(
            &Layout::prepare(&options.cache_dir)
                .ok()?
                .folder
                .join(FALLBACK),
        )
    };
    let in_scratch = || prepare(&crate::scratch::folder()?.join(FALLBACK));
    // With every disk full, a run that has nothing to build still works.
    let as_it_is = || named()?.canonicalize().ok();
    let chosen = CHOSEN.get_or_init(|| {
        writable()
            .or_else(in_store)
            .or_else(in_scratch)
            .or_else(as_it_is)
    });
    let advice = "there is nowhere to build; set XDG_CACHE_HOME to a writable folder";
    chosen.clone().ok_or(Failure::Message(advice.into()))
}

/// The user's own, if it can be written to.
pub fn writable() -> Option<PathBuf> {
    prepare(&named()?)
}

/// Those that runs with this store may have built in. It makes none.
pub fn existing(store: &Path) -> Vec<PathBuf> {
    let folders = named().into_iter().chain([store.join(FALLBACK)]);
    folders.filter(|folder| folder.is_dir()).collect()
}

fn named() -> Option<PathBuf> {
    let parent = match std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from) {
        Some(folder) if folder.is_absolute() => folder,
        _ => std::env::home_dir()?.join(".cache"),
    };
    Some(parent.join("veq"))
}

/// Makes the folder, and gives its real path if a run can work in it.
fn prepare(folder: &Path) -> Option<PathBuf> {
    std::fs::create_dir_all(folder).ok()?;
    let folder = folder.canonicalize().ok()?;
    tempfile::tempfile_in(&folder).ok()?;
    // A run under sudo leaves parts that belong to root.
    for entry in std::fs::read_dir(&folder).ok()?.flatten() {
        let part = entry.path();
        if part.is_dir() && access(&part, Access::WRITE_OK) == Err(rustix::io::Errno::ACCESS) {
            return None;
        }
    }
    let layout = Layout { folder };
    layout.ensure_room(ROOM_FOR_A_RUN).ok()?;
    Some(layout.folder)
}
