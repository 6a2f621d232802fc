//! The files of a git revision, copied out with no change to the repository.

use super::git::{self, Repository};
use super::{Base, MANIFEST, ignored};
use crate::sync::lock;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use toml_edit::{DocumentMut, Item};
use veq_build::folder::Folder;
use veq_core::Key;
use veq_db::paths::{real_path, without_dots};
use veq_db::{Failure, Fallible};

/// cargo looks for no workspace above a folder of this name, and the cache folder may be in one.
const BARRIER: &str = "target/package";

/// The copy that this run uses, which no other may delete.
static IN_USE: Mutex<Option<Folder>> = Mutex::new(None);

pub struct Checkout {
    revision: String,
    /// The top of the working tree.
    pub top: PathBuf,
    /// The top of the copy.
    copy: PathBuf,
}

impl Checkout {
    /// Copies the whole repository, so that path dependencies are of that time too.
    pub fn new(base: &Base, cache: &Path) -> Fallible<Checkout> {
        let top = &base.repository.top;
        let parent = cache.join("revisions");
        let key = Key::of(
            "copy of a revision",
            &(BARRIER, base.key(), top.as_os_str()),
        );
        let folder = Folder::get_or_make(&parent, key, |folder| fill(base, &folder.join(BARRIER)));
        let folder = folder.map_err(|error| Failure::io("copy", base.revision.as_ref(), error))?;
        let copy = mirror(&folder.path.join(BARRIER), top);
        *lock(&IN_USE) = Some(folder);
        veq_build::folder::trim(&parent);
        Ok(Checkout {
            revision: base.revision.clone(),
            top: top.clone(),
            copy,
        })
    }

    /// cargo reads the configuration of every folder above a package. If the copy is inside the
    /// working tree, some of those are today's.
    pub fn refuse_todays_configuration(&self) -> Fallible<()> {
        let above = self.copy.ancestors();
        let above = above.filter(|folder| folder.starts_with(&self.top));
        for file in above.skip(1).flat_map(ignored::configurations) {
            let Ok(now) = std::fs::read(&file) else {
                continue;
            };
            let then = self.path_of(&file).ok();
            let is_linked = file
                .canonicalize()
                .is_ok_and(|it| !it.starts_with(&self.top));
            if !is_linked && then.and_then(|then| std::fs::read(then).ok()) != Some(now) {
                return Err(Failure::Message(format!(
                    "cargo would apply today's `{}` to `{}` too, as veq's cache folder is inside \
                     the working tree; set XDG_CACHE_HOME to a writable folder outside it",
                    file.display(),
                    self.revision
                )));
            }
        }
        Ok(())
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

/// In a partial clone or with a filter, git may need a server to read a revision.
pub fn failure(revision: &str, complaint: String) -> Failure {
    Failure::io("copy", revision.as_ref(), explained(complaint))
}

fn explained(complaint: String) -> String {
    format!(
        "git says\n{complaint}\nUnder veq, git cannot ask for a password or a passphrase. If it \
         needs one, give it to ssh-agent or to a credential helper first"
    )
}

/// Makes the copy, at its own path in a file system that starts at `root`.
fn fill(base: &Base, root: &Path) -> io::Result<()> {
    let top = &base.repository.top;
    let mut files = copy_tree(&base.repository, &base.tree, root)?;
    for submodule in &base.submodules.found {
        files.extend(copy_tree(&submodule.repository, &submodule.commit, root)?);
    }
    for file in &files {
        keep_in_copy(top, file, &mirror(root, file))?;
    }
    for ignored in &base.ignored {
        ignored.copy(top, &mirror(root, top))?;
    }
    files.retain(|file| file.ends_with(MANIFEST));
    link_surroundings(top, root, &files)
}

/// Goes through an index of its own. Returns the manifests and links, by their paths in the
/// working tree.
fn copy_tree(repository: &Repository, tree: &str, root: &Path) -> io::Result<Vec<PathBuf>> {
    let destination = mirror(root, &repository.top);
    std::fs::create_dir_all(&destination)?;
    let scratch = tempfile::tempdir()?;
    let mut settings = required_filters(repository);
    settings.push("submodule.recurse=false".into());
    for setting in ["sparseCheckout", "splitIndex", "fsmonitor"] {
        settings.push(format!("core.{setting}=false"));
    }
    let plumbing = |arguments: &[&str]| {
        let mut command = repository.command();
        command.env("GIT_INDEX_FILE", scratch.path().join("index"));
        command.args(settings.iter().flat_map(|setting| ["-c", setting]));
        git::run(command.args(arguments)).map_err(|cause| io::Error::other(explained(cause)))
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
        let original = repository.top.join(path);
        let is_link = details.starts_with("120000 ");
        if is_link || original.ends_with(MANIFEST) {
            files.push(original);
        }
    }
    Ok(files)
}

/// Without these settings, git goes on past a filter that fails, and leaves its file unfiltered.
fn required_filters(repository: &Repository) -> Vec<String> {
    let pattern = r"^filter\..*\.(smudge|process)$";
    let keys = repository.run(&["config", "--name-only", "--get-regexp", pattern]);
    let keys = keys.unwrap_or_default();
    let filters = keys.lines().filter_map(|key| key.rsplit_once('.'));
    filters
        .map(|(filter, _)| format!("{filter}.required=true"))
        .collect()
}

/// An absolute path in a link or a manifest may lead back to the working tree, which would then be
/// compared with itself. This makes it lead to the same place in the copy.
fn keep_in_copy(top: &Path, file: &Path, copy: &Path) -> io::Result<()> {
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
fn link_surroundings(top: &Path, root: &Path, manifests: &[PathBuf]) -> io::Result<()> {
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
