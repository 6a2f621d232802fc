//! One folder for all of a run's temporary files, as an interrupt runs no destructor.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// Other threads may still be writing to it.
const REMOVAL_ATTEMPTS: usize = 8;

static FOLDER: OnceLock<PathBuf> = OnceLock::new();

/// Has `tempfile` make everything there. If it cannot be made, whatever needs it says why.
pub fn create() {
    let made = tempfile::Builder::new()
        .prefix("veq-")
        .permissions(PermissionsExt::from_mode(0o700))
        .tempdir();
    if let Ok(made) = made {
        let _ = tempfile::env::override_temp_dir(FOLDER.get_or_init(|| made.keep()));
    }
}

pub fn folder() -> Option<&'static Path> {
    FOLDER.get().map(PathBuf::as_path)
}

pub fn remove() {
    let Some(folder) = folder() else {
        return;
    };
    for _ in 0..REMOVAL_ATTEMPTS {
        if crate::store::layout::remove(folder).is_ok() && !folder.exists() {
            return;
        }
    }
}
