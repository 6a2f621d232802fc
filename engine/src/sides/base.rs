//! What `--base REV` stands for: the commit where this branch left REV, with its submodules and
//! the ignored files that cargo needs.

use super::git::Repository;
use super::ignored::{self, Ignored};
use super::submodules::Submodules;
use std::path::{Path, PathBuf};
use veq_core::Key;
use veq_db::{Failure, Fallible};

const SHORT_HASH: usize = 7;

/// All that goes into the old side. If any of it changes, the base has moved.
#[derive(Clone, Debug, PartialEq)]
pub struct Base {
    /// The file, crate or workspace to check, and the revision, as the user named them.
    pub path: PathBuf,
    pub revision: String,
    /// Such as `3f1c9a0, where this branch left main`.
    pub description: String,
    pub(super) repository: Repository,
    pub(super) tree: String,
    pub(super) submodules: Submodules,
    pub(super) ignored: Vec<Ignored>,
}

impl Base {
    pub fn find(path: &Path, revision: &str) -> Fallible<Base> {
        let (repository, folder) = repository_of(path)?;
        let (object, description) = resolve(&repository, revision)?;
        let tree = repository.object(&format!("{object}^{{tree}}"));
        let tree = tree.ok_or_else(|| {
            Failure::Message(format!("`{revision}` is neither a commit nor a tree"))
        })?;
        let submodules = Submodules::of(&repository, &tree)
            .map_err(|cause| super::checkout::failure(revision, cause))?;
        Ok(Base {
            path: path.into(),
            revision: revision.into(),
            description,
            ignored: ignored::find(&repository, &folder),
            repository,
            tree,
            submodules,
        })
    }

    /// Stands for the files of the old side, wherever the working tree is.
    pub fn key(&self) -> Key {
        let submodules: Vec<_> = self.submodules.found.iter().map(|it| &it.path).collect();
        Key::of("base", &(&self.tree, submodules, &self.ignored))
    }

    /// The files, present or not, of which one changes when the base moves.
    pub fn sources(path: &Path, revision: &str) -> Vec<PathBuf> {
        let Ok((repository, folder)) = repository_of(path) else {
            return Vec::new();
        };
        let name = reference_in(revision);
        let remote = remote(&repository).unwrap_or("origin".into());
        let mut names = Vec::from(
            [
                "HEAD",
                "packed-refs",
                "shallow",
                "reftable/tables.list",
                "FETCH_HEAD",
            ]
            .map(String::from),
        );
        names.extend(repository.run(&["symbolic-ref", "--quiet", "HEAD"]));
        // The reference that it leads to, as with `@{upstream}` or `origin`.
        let written = revision.split(['~', '^', ':']).next().unwrap_or_default();
        let full = ["rev-parse", "--verify", "--symbolic-full-name", written];
        names.extend(repository.run(&full));
        if !name.is_empty() {
            let remotes = format!("refs/remotes/{remote}/");
            let folders = ["", "refs/", "refs/tags/", "refs/heads/", "refs/remotes/"];
            let folders = folders.into_iter().chain([remotes.as_str()]);
            names.extend(folders.map(|folder| format!("{folder}{name}")));
        }
        names.retain(|name| !name.is_empty());
        let mut files = repository.git_paths(&names);
        // A linked working tree has a table of its own, beside the one that all share.
        let common = repository.git_paths(&["packed-refs".into()]);
        files.extend(
            common
                .iter()
                .map(|it| it.with_file_name("reftable/tables.list")),
        );
        files.extend(ignored::candidates(&repository.top, &folder));
        files
    }
}

/// The repository that holds a path, and the real folder that the path is or is in.
fn repository_of(path: &Path) -> Fallible<(Repository, PathBuf)> {
    let real = path.canonicalize();
    let real = real.map_err(|error| Failure::io("read", path, error))?;
    let folder = real.ancestors().find(|folder| folder.is_dir());
    let folder = folder.unwrap_or(&real);
    let top = Repository::at(folder).run(&["rev-parse", "--show-toplevel"]);
    let top = top.map_err(|cause| Failure::io("find the git repository of", path, cause))?;
    Ok((Repository::at(top), folder.into()))
}

/// The commit or tree to compare with, and its description.
fn resolve(repository: &Repository, revision: &str) -> Fallible<(String, String)> {
    let Some((name, object)) = look_up(repository, revision) else {
        let top = repository.top.display();
        let advice = fetch_advice(repository).unwrap_or_default();
        return Err(Failure::Message(format!(
            "git knows no revision `{revision}` in `{top}`{advice}"
        )));
    };
    let Some(commit) = repository.object(&format!("{object}^{{commit}}")) else {
        let description = format!("tree {}", &object[..SHORT_HASH]);
        return Ok((object, description));
    };
    let Ok(fork) = repository.run(&["merge-base", &commit, "HEAD"]) else {
        let advice = match fetch_advice(repository) {
            Some(advice) if is_shallow(repository) => advice,
            _ => format!("; to compare with its files as they are, use --base '{name}^{{tree}}'"),
        };
        return Err(Failure::Message(format!(
            "`{name}` and HEAD have no commit in common{advice}"
        )));
    };
    let short = &fork[..SHORT_HASH];
    let description = if fork != commit {
        format!("{short}, where this branch left {name}")
    } else if name != revision {
        format!("{name} at {short}")
    } else {
        short.into()
    };
    Ok((fork, description))
}

/// The name that git knows the revision by, and its object. A clone may have only `origin/main`.
fn look_up(repository: &Repository, revision: &str) -> Option<(String, String)> {
    if let Some(object) = repository.object(revision) {
        return Some((revision.into(), object));
    }
    // `origin/HEAD` is another branch altogether.
    if ["", "HEAD"].contains(&reference_in(revision)) {
        return None;
    }
    let name = format!("{}/{revision}", remote(repository)?);
    let object = repository.object(&format!("refs/remotes/{name}"))?;
    Some((name, object))
}

/// The `main` of `main~2`.
fn reference_in(revision: &str) -> &str {
    let name = revision.split(['~', '^', ':']).next().unwrap_or_default();
    let name = name.split("@{").next().unwrap_or_default();
    if name == "@" { "HEAD" } else { name }
}

/// `origin`, or else the only one.
fn remote(repository: &Repository) -> Option<String> {
    let printed = repository.run(&["remote"]).ok()?;
    match Vec::from_iter(printed.lines())[..] {
        [only] => Some(only.into()),
        ref all if all.contains(&"origin") => Some("origin".into()),
        _ => None,
    }
}

fn is_shallow(repository: &Repository) -> bool {
    repository.run(&["rev-parse", "--is-shallow-repository"]) == Ok("true".into())
}

/// A shallow clone is set to fetch one branch, so the command names them all.
fn fetch_advice(repository: &Repository) -> Option<String> {
    let remote = remote(repository)?;
    let all = format!("--tags {remote} '+refs/heads/*:refs/remotes/{remote}/*'");
    Some(match is_shallow(repository) {
        true => format!(
            "\nThis clone is shallow. Fetch its history with\n    git fetch --unshallow {all}\n\
             or, in GitHub Actions, give actions/checkout `fetch-depth: 0`"
        ),
        false => format!("\nIf `{remote}` has it, fetch it with\n    git fetch {all}"),
    })
}
