//! What the user tells cargo from outside the workspace's manifests.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use toml::{Table, Value};
use veq_core::Key;
use veq_db::Db;
use veq_db::paths::real_path;
use veq_db::settings::Library;

/// cargo refuses a cycle of includes, which would otherwise be followed for ever.
const MOST_FILES: usize = 1000;

/// Overrides `resolver.lockfile-path`.
pub const LOCK_FILE_VARIABLE: &str = "CARGO_RESOLVER_LOCKFILE_PATH";
/// Overrides `build.target`.
const TARGET_VARIABLE: &str = "CARGO_BUILD_TARGET";

pub struct Configuration {
    /// Stands for all of it.
    pub key: Key,
    /// The variables that `[env]` sets.
    pub variables: BTreeSet<String>,
    /// Each file and its settings, the one that wins first.
    files: Vec<(PathBuf, Table)>,
}

impl Configuration {
    pub fn read(db: &dyn Db, library: &Library) -> Configuration {
        let mut pending = places(library);
        pending.reverse();
        let mut files = Vec::new();
        let mut hashes = Vec::new();
        while let Some(file) = pending.pop().filter(|_| files.len() < MOST_FILES) {
            let Ok(bytes) = db.file(&file).contents(db).clone() else {
                continue;
            };
            // Its relative paths start at its own place.
            hashes.push((file.clone().into_os_string(), Key::of_bytes(&bytes)));
            let text = veq_db::reads::text(&file, &bytes).unwrap_or_default();
            let table: Table = text.parse().unwrap_or_default();
            let included = table.get("include").and_then(Value::as_array);
            let included = included.into_iter().flatten();
            let paths = included.filter_map(|entry| entry.get("path").unwrap_or(entry).as_str());
            pending.extend(paths.map(|path| file.with_file_name(".").join(path)));
            files.push((file, table));
        }
        let tables = files
            .iter()
            .filter_map(|(_, table)| table.get("env")?.as_table());
        let set: BTreeSet<String> = tables.flat_map(Table::keys).cloned().collect();
        let prefixes = [TARGET_VARIABLE, "CARGO_PROFILE_", "CARGO_RESOLVER_"];
        let mut variables: Vec<_> = std::env::vars_os()
            .filter(|(name, _)| {
                let name = name.to_string_lossy();
                prefixes.iter().any(|prefix| name.starts_with(prefix))
                    || name.ends_with("RUSTFLAGS")
                    || name.starts_with("CARGO_TARGET_") && name.ends_with("_LINKER")
                    // Unless it is forced, a value of `[env]` yields to the environment's.
                    || set.contains(&*name)
            })
            .collect();
        variables.sort();
        let choices = (&library.features, library.published, &library.binary);
        Configuration {
            key: Key::of("cargo configuration", &(hashes, variables, choices)),
            variables: set,
            files,
        }
    }

    /// The targets other than the host that `cargo build` would build for.
    pub fn other_targets(&self, host: &str) -> BTreeSet<String> {
        let mut targets = BTreeSet::new();
        match std::env::var(TARGET_VARIABLE) {
            Ok(target) => _ = targets.insert(target),
            // cargo joins the lists of all files, and takes the first single value.
            Err(_) => {
                for (_, value) in self.settings("build", "target") {
                    let listed = value
                        .as_array()
                        .map_or(std::slice::from_ref(value), Vec::as_slice);
                    targets.extend(listed.iter().filter_map(Value::as_str).map(String::from));
                    if value.is_str() {
                        break;
                    }
                }
            }
        }
        targets.retain(|target| target != host && target != "host-tuple");
        targets
    }

    /// Where the workspace's lock file has been moved to.
    pub fn lock_file(&self) -> Option<PathBuf> {
        if let Some(path) = std::env::var_os(LOCK_FILE_VARIABLE) {
            return std::path::absolute(path).ok();
        }
        let (file, value) = self.settings("resolver", "lockfile-path").next()?;
        Some(file.parent()?.parent()?.join(value.as_str()?))
    }

    /// The names and values under `[env]`.
    pub fn values(&self) -> impl Iterator<Item = (String, String)> {
        let tables = self
            .files
            .iter()
            .filter_map(|(_, table)| table.get("env")?.as_table());
        tables.flatten().filter_map(|(name, entry)| {
            let value = entry.get("value").unwrap_or(entry).as_str()?;
            Some((name.clone(), value.into()))
        })
    }

    fn settings(&self, table: &str, key: &str) -> impl Iterator<Item = (&Path, &Value)> {
        let files = self.files.iter();
        files.filter_map(move |(file, all)| Some((file.as_path(), all.get(table)?.get(key)?)))
    }
}

/// The files that cargo looks for by itself, the one that wins first.
fn places(library: &Library) -> Vec<PathBuf> {
    let here = std::env::current_dir().unwrap_or_default();
    let place = real_path(&library.path).unwrap_or_default();
    let start = place
        .parent()
        .filter(|_| !library.published)
        .unwrap_or(&here);
    let home = cargo_home();
    let folders = start.ancestors().map(|folder| folder.join(".cargo"));
    folders
        .filter(|folder| Some(folder) != home.as_ref())
        .chain(home.clone())
        .flat_map(|folder| ["config", "config.toml"].map(|name| folder.join(name)))
        .collect()
}

pub fn cargo_home() -> Option<PathBuf> {
    let named = std::env::var_os("CARGO_HOME").map(PathBuf::from);
    named.or_else(|| Some(std::env::home_dir()?.join(".cargo")))
}
