//! The submodules of a revision: where each can be copied from, and which cannot be had.

use super::git::Repository;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Submodules {
    /// Each comes before those inside it.
    pub found: Vec<Submodule>,
    /// Those that the old side lacks, and that may have changed since.
    pub missing: Vec<Missing>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Submodule {
    /// From the top of the working tree.
    pub path: String,
    pub repository: Repository,
    pub commit: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Missing {
    pub path: String,
    /// How to get it.
    pub advice: String,
}

impl Submodules {
    pub fn of(repository: &Repository, tree: &str) -> Result<Submodules, String> {
        let mut all = Submodules::default();
        all.add(repository, tree, Path::new(""))?;
        Ok(all)
    }

    fn add(&mut self, parent: &Repository, tree: &str, prefix: &Path) -> Result<(), String> {
        for entry in parent
            .run(&["ls-tree", "-r", "-d", "-z", tree])?
            .split('\0')
        {
            let (details, inner) = entry.split_once('\t').unwrap_or_default();
            let Some(commit) = details.strip_prefix("160000 commit ") else {
                continue;
            };
            let path = prefix.join(inner).to_string_lossy().into_owned();
            let folder = parent.top.join(inner);
            let repository = if folder.join(".git").exists() {
                Some(Repository::at(&folder))
            } else if is_absent_from_both(parent, inner, commit) {
                continue;
            } else {
                kept_objects(parent, inner)
            };
            match repository {
                Some(repository) if repository.object(&format!("{commit}^{{tree}}")).is_some() => {
                    self.found.push(Submodule {
                        path: path.clone(),
                        repository: repository.clone(),
                        commit: commit.into(),
                    });
                    self.add(&repository, commit, Path::new(&path))?;
                }
                _ => self.missing.push(Missing {
                    path,
                    advice: advice(parent, inner, commit),
                }),
            }
        }
        Ok(())
    }
}

fn advice(parent: &Repository, path: &str, commit: &str) -> String {
    let folder = parent.top.join(path);
    if folder.join(".git").exists() {
        return format!("run `git -C '{}' fetch origin {commit}`", folder.display());
    }
    let update = "run `git submodule update --init --recursive`";
    match commit_in_index(parent, path) {
        Some(_) => update.into(),
        None => format!("{update} once with that revision checked out"),
    }
}

fn commit_in_index(parent: &Repository, path: &str) -> Option<String> {
    parent.object(&format!(":0:{path}"))
}

/// Whether a submodule is not checked out and is still at that commit, so that it hides no change.
fn is_absent_from_both(parent: &Repository, path: &str, commit: &str) -> bool {
    let files = std::fs::read_dir(parent.top.join(path)).map_or(0, Iterator::count);
    files == 0 && commit_in_index(parent, path).as_deref() == Some(commit)
}

/// git keeps the objects of a submodule that has been removed, under its first path.
fn kept_objects(parent: &Repository, path: &str) -> Option<Repository> {
    if parent.git_folder.is_some() || commit_in_index(parent, path).is_some() {
        return None;
    }
    let folders = parent.git_paths(&[format!("modules/{path}")]);
    let folder: PathBuf = folders.into_iter().find(|folder| folder.is_dir())?;
    Some(Repository {
        top: parent.top.join(path),
        git_folder: Some(folder),
    })
}
