//! The list of a build folder's files, by which damage to them is noticed.

use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::path::Path;
use std::time::SystemTime;
use std::{fs, io};
use veq_core::Key;

const LIST: &str = "veq-contents";

#[derive(Serialize, Deserialize)]
struct Entry {
    path: OsString,
    size: u64,
    modified: SystemTime,
    hash: Option<Key>,
}

/// What is listed of each file.
#[derive(Clone, Copy)]
pub enum Seal {
    /// Its size and when it was written, so a copy of it counts as damaged.
    Stamps,
    /// Its hash too.
    Hashes,
}

/// Lists the files that a folder has now. It may gain others later.
pub fn seal(folder: &Path, seal: Seal) -> io::Result<()> {
    let mut entries = Vec::new();
    for entry in walkdir::WalkDir::new(folder) {
        let entry = entry?;
        if entry.file_type().is_file() && entry.path() != folder.join(LIST) {
            let metadata = entry.metadata()?;
            entries.push(Entry {
                path: entry
                    .path()
                    .strip_prefix(folder)
                    .map_err(io::Error::other)?
                    .into(),
                size: metadata.len(),
                modified: metadata.modified()?,
                hash: match seal {
                    Seal::Stamps => None,
                    Seal::Hashes => Some(Key::of_file(entry.path())?),
                },
            });
        }
    }
    let list = bincode::serde::encode_to_vec(entries, bincode::config::standard());
    fs::write(folder.join(LIST), list.map_err(io::Error::other)?)
}

/// Whether each listed file is as it was. One is read only if it has been written or copied since.
pub fn is_intact(folder: &Path) -> bool {
    let list = fs::read(folder.join(LIST)).unwrap_or_default();
    let Some((entries, _)) = veq_db::record::decode_start::<Vec<Entry>>(&list) else {
        return false;
    };
    entries.iter().all(|entry| {
        let path = folder.join(&entry.path);
        let Ok(now) = path.metadata() else {
            return false;
        };
        now.len() == entry.size
            && (now.modified().ok() == Some(entry.modified)
                || entry.hash.is_some() && Key::of_file(&path).ok() == entry.hash)
    })
}
