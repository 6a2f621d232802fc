//! The files of a git revision, copied out with no change to the repository.

use super::MANIFEST;
use crate::host::lock;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use toml_edit::{DocumentMut, Item};
use veq_core::{Cancel, process};
use veq_queries::cargo::real_path;
use veq_queries::reads::without_dots;
use veq_queries::{Failure, Fallible, Folder, Key};

/// cargo looks for no workspace above a folder of this name, and the cache folder may be in one.
const BARRIER: &str = "target/package";

/// The copies that this run uses, which no other may delete. Each holds a file open.
static IN_USE: Mutex<BTreeMap<Key, Folder>> = Mutex::new(BTreeMap::new());

pub struct Checkout {
    revision: String,
    /// The top of the working tree.
    pub top: PathBuf,
    /// The top of the copy.
    copy: PathBuf,
}

impl Checkout {
    /// Copies the whole repository that holds `path`, so that path dependencies are of that time too.
    pub fn new(path: &Path, revision: &str, cache: &Path) -> Fallible<Checkout> {
        let real = path.canonicalize();
        let real = real.map_err(|error| Failure::io("read", path, error))?;
        let folder = real
            .ancestors()
            .find(|folder| folder.is_dir())
            .unwrap_or(&real);
        let top = run(git(folder).args(["rev-parse", "--show-toplevel"]))
            .map_err(|cause| Failure::io("find the git repository of", path, cause))?;
        let top = PathBuf::from(top);
        let verify = |name: &str| {
            run(git(&top).args(["rev-parse", "--verify", "--quiet", "--end-of-options", name]))
        };
        let tree = verify(revision).and_then(|object| verify(&format!("{object}^{{tree}}")));
        let tree = tree.map_err(|_| {
            Failure::Message(format!(
                "git knows no revision `{revision}` in `{}`",
                top.display()
            ))
        })?;

        let parent = cache.join("revisions");
        let key = Key::of("copy of a revision", &(BARRIER, &tree, top.as_os_str()));
        let folder = Folder::get_or_make(&parent, key, |folder| {
            let root = folder.join(BARRIER);
            let mut files = copy_tree(&top, &tree, &mirror(&root, &top))?;
            for file in &files {
                keep_in_copy(&top, file, &mirror(&root, file))?;
            }
            files.retain(|file| file.ends_with(MANIFEST));
            link_surroundings(&top, &root, &files)
        });
        let folder = folder.map_err(|error| Failure::io("copy", Path::new(revision), error))?;
        let copy = mirror(&folder.path.join(BARRIER), &top);
        lock(&IN_USE).insert(key, folder);
        veq_queries::trim_builds(&parent);
        Ok(Checkout {
            revision: revision.into(),
            top,
            copy,
        })
    }

    /// Where a file of the working tree is in the copy.
    pub fn path_of(&self, file: &Path) -> Fallible<PathBuf> {
        let real = real_path(file)?;
        let copied = real
            .strip_prefix(&self.top)
            .map(|inner| self.copy.join(inner));
        copied
            .ok()
            .filter(|copied| copied.is_file())
            .ok_or_else(|| {
                Failure::io(
                    "check",
                    file,
                    format!("it is not there at `{}`", self.revision),
                )
            })
    }
}

/// Goes through an index of its own. Submodules are copied from their own repositories.
/// Returns the manifests and links, by their paths in the working tree.
fn copy_tree(repository: &Path, tree: &str, destination: &Path) -> std::io::Result<Vec<PathBuf>> {
    std::fs::create_dir_all(destination)?;
    let scratch = tempfile::tempdir()?;
    let plumbing = |arguments: &[&str]| {
        let mut command = git(repository);
        command.env("GIT_INDEX_FILE", scratch.path().join("index"));
        for setting in ["sparseCheckout", "splitIndex", "fsmonitor"] {
            command.args(["-c", &format!("core.{setting}=false")]);
        }
        run(command
            .args(["-c", "submodule.recurse=false"])
            .args(arguments))
        .map_err(std::io::Error::other)
    };
    plumbing(&["read-tree", tree])?;
    plumbing(&[
        "checkout-index",
        "--all",
        &format!("--prefix={}/", destination.display()),
    ])?;
    let mut files = Vec::new();
    for entry in plumbing(&["ls-files", "--stage", "-z"])?.split('\0') {
        let (details, path) = entry.split_once('\t').unwrap_or_default();
        let (original, copy) = (repository.join(path), destination.join(path));
        match details.split(' ').collect::<Vec<_>>()[..] {
            ["160000", commit, _] if original.join(".git").exists() => {
                files.extend(copy_tree(&original, commit, &copy)?)
            }
            ["120000", ..] => files.push(original),
            _ if original.ends_with(MANIFEST) => files.push(original),
            _ => {}
        }
    }
    Ok(files)
}

/// An absolute path in a link or a manifest may lead back to the working tree, which would then be
/// compared with itself. This makes it lead to the same place in the copy.
fn keep_in_copy(top: &Path, file: &Path, copy: &Path) -> std::io::Result<()> {
    let root = PathBuf::from_iter(file.ancestors().skip(2).map(|_| ".."));
    let moved = |path: &Path| Some(mirror(&root, &in_working_tree(top, path)?));
    if let Ok(target) = copy.read_link() {
        if let Some(target) = moved(&target) {
            std::fs::remove_file(copy)?;
            std::os::unix::fs::symlink(target, copy)?;
        }
        return Ok(());
    }
    let (mut manifest, mut is_changed) = (read_manifest(copy), false);
    for path in paths_in(manifest.as_item_mut()) {
        if let Some(new) = path.as_str().and_then(|old| moved(Path::new(old))) {
            (*path, is_changed) = (toml_edit::value(&*new.to_string_lossy()), true);
        }
    }
    match is_changed {
        true => std::fs::write(copy, manifest.to_string()),
        false => Ok(()),
    }
}

/// Where an absolute path leads, if that is under `top`. It may get there through a link.
fn in_working_tree(top: &Path, path: &Path) -> Option<PathBuf> {
    let path = path.is_absolute().then(|| without_dots(path))?;
    let entrances = path.ancestors().filter_map(|above| {
        let real = above.canonicalize().ok()?;
        let rest = path.strip_prefix(above).ok()?;
        real.starts_with(top)
            .then(|| without_dots(&real.join(rest)))
    });
    entrances.last()
}

/// Links to what the copy needs from outside the repository: path dependencies and cargo's settings.
fn link_surroundings(top: &Path, root: &Path, manifests: &[PathBuf]) -> std::io::Result<()> {
    let home = std::env::home_dir();
    let above = top
        .ancestors()
        .skip(1)
        .filter(|folder| Some(*folder) != home.as_deref());
    let mut wanted: Vec<PathBuf> = above.map(|folder| folder.join(".cargo")).collect();
    for file in manifests {
        let mut manifest = read_manifest(&mirror(root, file));
        let paths = paths_in(manifest.as_item_mut());
        let paths = paths.iter().filter_map(|path| path.as_str());
        wanted.extend(paths.map(|path| without_dots(&file.with_file_name(path))));
    }
    for path in wanted.iter().filter(|path| !path.starts_with(top)) {
        let branch = path
            .ancestors()
            .take_while(|above| !top.starts_with(above))
            .last();
        if let Some(branch) =
            branch.filter(|branch| branch.exists() && !mirror(root, branch).exists())
        {
            std::os::unix::fs::symlink(branch, mirror(root, branch))?;
        }
    }
    Ok(())
}

/// Where an absolute path is, in a copy of the file system that starts at `root`.
fn mirror(root: &Path, path: &Path) -> PathBuf {
    root.join(path.strip_prefix("/").unwrap_or(path))
}

/// One that cannot be read is empty here, and cargo complains of it if it matters.
fn read_manifest(file: &Path) -> DocumentMut {
    let text = std::fs::read_to_string(file).unwrap_or_default();
    let text = text.trim_start_matches('\u{feff}');
    text.parse().unwrap_or_default()
}

/// The value of each `path` key.
fn paths_in(item: &mut Item) -> Vec<&mut Item> {
    let table = item.as_table_like_mut().into_iter();
    let entries = table.flat_map(|table| table.iter_mut());
    let paths = entries.flat_map(|(key, inner)| match key.get() == "path" && inner.is_str() {
        true => vec![inner],
        false => paths_in(inner),
    });
    paths.collect()
}

fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    // A git hook is started with these set, for its own repository and folder.
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        command.env_remove(name);
    }
    command.current_dir(folder);
    command
}

fn run(command: &mut Command) -> Result<String, String> {
    let output = process::run(command, &Cancel::default());
    let output = output.map_err(|error| format!("cannot start git: {error}"))?;
    let output = output.ok_or("git was stopped")?;
    let text = |bytes| {
        String::from_utf8_lossy(bytes)
            .trim_end_matches('\n')
            .to_string()
    };
    match output.status.success() {
        true => Ok(text(&output.stdout)),
        false => Err(text(&output.stderr)),
    }
}
