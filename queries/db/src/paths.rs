//! Paths, as the queries name and resolve them.

use crate::failure::{Failure, Fallible};
use std::path::{Component, Path, PathBuf};

/// The path that [`Reads`](crate::reads::Reads) writes as `relative`.
pub fn locate(root: &Path, relative: &Path) -> PathBuf {
    if relative.as_os_str().is_empty() {
        root.into()
    } else {
        root.with_file_name(relative)
    }
}

/// Resolves `..` by the text alone, whatever links there are.
pub fn without_dots(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut plain, part| {
        match part {
            Component::ParentDir => _ = plain.pop(),
            part => plain.push(part),
        }
        plain
    })
}

/// The absolute path, with the links in its folder resolved.
pub fn real_path(file: &Path) -> Fallible<PathBuf> {
    let folder = file.with_file_name(".").canonicalize();
    let folder = folder.map_err(|error| Failure::io("read", file, error))?;
    Ok(folder.join(file.file_name().unwrap_or_default()))
}

/// The way from a real folder to an absolute path.
pub fn relative(folder: &Path, path: &Path) -> PathBuf {
    let shared = folder
        .components()
        .zip(path.components())
        .take_while(|(a, b)| a == b)
        .count();
    let up = folder
        .components()
        .skip(shared)
        .map(|_| Component::ParentDir);
    let way: PathBuf = up.chain(path.components().skip(shared)).collect();
    // The empty path is the manifest itself.
    if way.as_os_str().is_empty() {
        ".".into()
    } else {
        way
    }
}
