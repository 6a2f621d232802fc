//! What the user tells cargo from outside the workspace's manifests.

use super::real_path;
use crate::db::Db;
use crate::key::Key;
use crate::settings::Library;
use std::collections::BTreeSet;
use std::path::PathBuf;
use toml::{Table, Value};

/// cargo refuses a cycle of includes, which would otherwise be followed for ever.
const MOST_FILES: usize = 1000;

pub struct Configuration {
    /// Stands for all of it.
    pub key: Key,
    /// The variables that `[env]` sets.
    pub variables: BTreeSet<String>,
}

impl Configuration {
    pub fn read(db: &dyn Db, library: &Library) -> Configuration {
        let (mut pending, mut files, mut set) = (places(library), Vec::new(), BTreeSet::new());
        while let Some(file) = pending.pop().filter(|_| files.len() < MOST_FILES) {
            let Ok(bytes) = db.file(&file).contents(db).clone() else {
                continue;
            };
            // Its relative paths start at its own place.
            files.push((file.clone().into_os_string(), Key::of_bytes(&bytes)));
            let text = crate::reads::text(&file, &bytes).unwrap_or_default();
            let table: Table = text.parse().unwrap_or_default();
            let variables = table.get("env").and_then(Value::as_table);
            set.extend(variables.into_iter().flat_map(Table::keys).cloned());
            let included = table.get("include").and_then(Value::as_array);
            let included = included.into_iter().flatten();
            let paths = included.filter_map(|entry| entry.get("path").unwrap_or(entry).as_str());
            pending.extend(paths.map(|path| file.with_file_name(".").join(path)));
        }
        let prefixes = ["CARGO_BUILD_RUSTFLAGS", "CARGO_PROFILE_", "CARGO_RESOLVER_"];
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
            key: Key::of("cargo configuration", &(files, variables, choices)),
            variables: set,
        }
    }
}

/// The files that cargo looks for by itself.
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
