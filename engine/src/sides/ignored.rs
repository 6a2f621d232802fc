//! The files that cargo needs and git ignores. No revision has them, so the old side gets today's.

use super::git::Repository;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use veq_core::Key;
use veq_db::paths::without_dots;
use walkdir::WalkDir;

const CONFIGURATIONS: [&str; 2] = [".cargo/config", ".cargo/config.toml"];

/// A lock file, a cargo configuration or a folder of vendored packages.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Ignored {
    /// From the top of the working tree.
    path: String,
    contents: Key,
}

/// Those that bear on a build in `folder`.
pub fn find(repository: &Repository, folder: &Path) -> Vec<Ignored> {
    let mut found = Vec::new();
    for file in candidates(&repository.top, folder) {
        let (Ok(metadata), Ok(path)) =
            (file.symlink_metadata(), file.strip_prefix(&repository.top))
        else {
            continue;
        };
        let path = path.to_string_lossy();
        // With the slash, `vendor/*` matches too.
        let slash = if metadata.is_dir() { "/" } else { "" };
        let name = format!("./{path}{slash}");
        if repository.run(&["check-ignore", "--quiet", &name]).is_ok() {
            found.push(Ignored {
                path: path.into(),
                contents: contents(&file),
            });
        }
    }
    found
}

/// Where they may be.
pub fn candidates(top: &Path, folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for above in folder.ancestors().take_while(|it| it.starts_with(top)) {
        files.extend(["Cargo.lock", "vendor"].map(|name| above.join(name)));
        for configuration in configurations(above) {
            let sources = local_sources(&configuration).into_iter();
            files.extend(sources.map(|source| without_dots(&above.join(source))));
            files.push(configuration);
        }
    }
    files.retain(|file| file.starts_with(top) && file != top);
    files.sort();
    files.dedup();
    files
}

/// Where cargo looks for its configuration in a folder.
pub fn configurations(folder: &Path) -> [PathBuf; 2] {
    CONFIGURATIONS.map(|name| folder.join(name))
}

impl Ignored {
    /// Adds it to the copy of a revision, unless that has its own.
    pub fn copy(&self, top: &Path, copy: &Path) -> io::Result<()> {
        let source = top.join(&self.path);
        if copy.join(&self.path).symlink_metadata().is_ok() {
            return Ok(());
        }
        for file in files(&source) {
            let inner = file.path().strip_prefix(top).map_err(io::Error::other)?;
            let destination = copy.join(inner);
            std::fs::create_dir_all(destination.parent().unwrap_or(copy))?;
            std::fs::copy(file.path(), destination)?;
        }
        if contents(&source) != self.contents {
            let cause = format!("`{}` changed while it was being copied", self.path);
            return Err(io::Error::other(cause));
        }
        Ok(())
    }
}

/// The folders that a cargo configuration puts in the place of registries.
fn local_sources(configuration: &Path) -> Vec<String> {
    let text = std::fs::read_to_string(configuration).unwrap_or_default();
    let table: toml::Table = text.parse().unwrap_or_default();
    let Some(sources) = table.get("source").and_then(toml::Value::as_table) else {
        return Vec::new();
    };
    let folders = sources.values().filter_map(|source| {
        let folder = source.get("directory").or(source.get("local-registry"))?;
        Some(folder.as_str()?.into())
    });
    folders.collect()
}

/// A vendored folder is too large to read in every run. No write leaves a file's status time alone.
fn contents(path: &Path) -> Key {
    if path.is_file() {
        return Key::of_bytes(&std::fs::read(path).unwrap_or_default());
    }
    let stamps = files(path).filter_map(|file| {
        let status = file.metadata().ok()?;
        let time = (status.ctime(), status.ctime_nsec());
        Some((file.into_path().into_os_string(), status.len(), time))
    });
    Key::of("stamps", &Vec::from_iter(stamps))
}

fn files(path: &Path) -> impl Iterator<Item = walkdir::DirEntry> {
    let walk = WalkDir::new(path).follow_links(true).sort_by_file_name();
    let entries = walk.into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file())
}
