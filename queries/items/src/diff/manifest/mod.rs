//! The same check for what cargo reads: manifests and the lock file.
//!
//! Each side is built with its own edition, features and dependencies, so a change to those is under
//! the verdicts wherever it is active.

mod dependencies;
mod document;

use super::condition::{Condition, Options, feature_option};
use super::files::{Reader, folder_of, without_dots};
use super::findings::{Reason, Unchecked};
use document::Document;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use toml::Value;
use veq_core::Side;

/// The keys that cannot matter, that the sides are built with, or that are checked apart.
/// A key stands for all that is under it.
const ANSWERED: [&str; 47] = [
    "badges",
    "bench",
    "bin",
    "build-dependencies",
    "cargo-features",
    "dependencies",
    "dev-dependencies",
    "dev_dependencies",
    "example",
    "features",
    "hints",
    "lib",
    "lints",
    "package.authors",
    "package.autobenches",
    "package.autobins",
    "package.autoexamples",
    "package.autolib",
    "package.autotests",
    "package.build",
    "package.categories",
    "package.default-run",
    "package.description",
    "package.documentation",
    "package.edition",
    "package.exclude",
    "package.homepage",
    "package.include",
    "package.keywords",
    "package.license",
    "package.license-file",
    "package.links",
    "package.metadata",
    "package.name",
    "package.publish",
    "package.readme",
    "package.repository",
    "package.resolver",
    "package.rust-version",
    "package.version",
    "package.workspace",
    "patch",
    "profile",
    "replace",
    "target",
    "test",
    "workspace",
];

/// The keys of a profile that change only speed and size, or only build scripts.
const INERT_IN_PROFILES: [&str; 10] = [
    "build-override",
    "codegen-units",
    "debug",
    "incremental",
    "inherits",
    "lto",
    "opt-level",
    "rpath",
    "split-debuginfo",
    "strip",
];

/// A package's manifests and lock file. Its own manifest is the empty path, and other paths start at
/// its folder.
pub struct Manifests {
    own: Document,
    /// The workspace's, which may be the same.
    top: Option<Document>,
    lock: Option<Document>,
}

impl Manifests {
    /// `folder` is the package's real one, above which its workspace is looked for. A published
    /// package has none.
    pub fn read(read: Reader, folder: Option<&Path>) -> Manifests {
        let own = Document::read(read, Path::new("")).unwrap_or_default();
        let top = folder.map(|folder| workspace(read, &own, folder).unwrap_or_else(|| own.clone()));
        let lock = top
            .as_ref()
            .map(|top| folder_of(&top.file).join("Cargo.lock"));
        Manifests {
            lock: lock.and_then(|lock| Document::read(read, &lock)),
            top,
            own,
        }
    }

    pub fn name(&self) -> &str {
        self.text(&["package", "name"]).unwrap_or_default()
    }

    /// As cargo takes it, with what the workspace hands down.
    pub fn edition(&self) -> &str {
        let inherited = || {
            self.own.get(&["package", "edition", "workspace"])?;
            let top = self.top.as_ref()?;
            top.get(&["workspace", "package", "edition"])?.as_str()
        };
        let edition = self.text(&["package", "edition"]).or_else(inherited);
        edition.unwrap_or("2015")
    }

    pub fn is_package(&self) -> bool {
        self.own.get(&["package"]).is_some()
    }

    /// Where the library's root is, if there is one.
    pub fn library(&self) -> PathBuf {
        self.text(&["lib", "path"]).unwrap_or("src/lib.rs").into()
    }

    /// Where the build script is, if there is one.
    pub fn build_script(&self) -> Option<PathBuf> {
        match self.own.get(&["package", "build"]) {
            Some(Value::Boolean(false)) => None,
            Some(Value::String(file)) => Some(file.into()),
            _ => Some("build.rs".into()),
        }
    }

    /// The root of each binary, given the package's `src/main.rs` and the files under `src/bin`.
    pub fn binaries(&self, files: &[PathBuf]) -> BTreeMap<String, PathBuf> {
        let mut found = BTreeMap::new();
        for file in files {
            let parts = Vec::from_iter(file.iter().filter_map(|part| part.to_str()));
            let name = match parts[..] {
                ["src", "main.rs"] => Some(self.name()),
                ["src", "bin", folder, "main.rs"] => Some(folder),
                ["src", "bin", file] => file.strip_suffix(".rs"),
                _ => None,
            };
            found.extend(name.map(|name| (name.to_string(), file.clone())));
        }
        let mut listed = BTreeMap::new();
        for table in self.binary_tables() {
            let text = |key| table.get(key).and_then(Value::as_str);
            let name = text("name").unwrap_or_default();
            let path = text("path").map(PathBuf::from).or(found.get(name).cloned());
            let path = path.unwrap_or("src/main.rs".into());
            listed.insert(name.to_string(), without_dots(&path));
        }
        if self.own.get(&["package", "autobins"]) != Some(&Value::Boolean(false)) {
            found.retain(|_, file| listed.values().all(|taken| taken != file));
            found.extend(listed);
            return found;
        }
        listed
    }

    /// The features without which cargo does not build a binary.
    pub fn required_features(&self, binary: &str) -> Vec<String> {
        let mut tables = self.binary_tables();
        let table = tables.find(|it| it.get("name").and_then(Value::as_str) == Some(binary));
        let required = strings(table.and_then(|table| table.get("required-features")));
        required.map(String::from).collect()
    }

    fn binary_tables(&self) -> impl Iterator<Item = &Value> {
        let tables = self.own.get(&["bin"]).and_then(Value::as_array);
        tables.into_iter().flatten()
    }

    /// Each feature with what it turns on, those that optional dependencies imply among them.
    pub fn features(&self) -> BTreeMap<String, BTreeSet<String>> {
        let written = self.own.get(&["features"]).and_then(Value::as_table);
        let mut features: BTreeMap<String, BTreeSet<String>> = (written.into_iter().flatten())
            .map(|(name, list)| {
                (
                    name.clone(),
                    strings(Some(list)).map(String::from).collect(),
                )
            })
            .collect();
        for name in dependencies::optional(self) {
            let explicit = format!("dep:{name}");
            if features.values().all(|list| !list.contains(&explicit)) {
                features.entry(name).or_insert([explicit].into());
            }
        }
        features
    }

    /// These features, and all that they turn on.
    pub fn implied(&self, features: impl IntoIterator<Item = String>) -> BTreeSet<String> {
        let table = self.features();
        let mut pending = Vec::from_iter(features);
        let mut found = BTreeSet::new();
        while let Some(feature) = pending.pop() {
            if let Some(list) = table.get(&feature)
                && found.insert(feature)
            {
                let names = list.iter().filter_map(|entry| entry.split('/').next());
                pending.extend(names.map(String::from));
            }
        }
        found
    }

    fn text(&self, key: &[&str]) -> Option<&str> {
        self.own.get(key)?.as_str()
    }
}

/// The manifest of the workspace that is above a package, as cargo finds it.
fn workspace(read: Reader, own: &Document, folder: &Path) -> Option<Document> {
    if own.get(&["workspace"]).is_some() {
        return None;
    }
    if let Some(named) = own.get(&["package", "workspace"]).and_then(Value::as_str) {
        return Document::read(read, &Path::new(named).join("Cargo.toml"));
    }
    let mut way = PathBuf::new();
    let ancestors = folder.ancestors().skip(1);
    for above in ancestors.take_while(|above| !above.ends_with("target/package")) {
        way.push("..");
        let Some(found) = Document::read(read, &way.join("Cargo.toml")) else {
            continue;
        };
        let lists = |key| {
            let mut paths = strings(found.get(&["workspace", key]));
            paths.any(|path| folder.starts_with(above.join(path)))
        };
        if found.get(&["workspace"]).is_some() && (lists("members") || !lists("exclude")) {
            return Some(found);
        }
    }
    None
}

/// The options of the new side's features that no feature of the old side turns on.
pub fn new_features([old, new]: [&Manifests; 2]) -> Options {
    let reachable = new.implied(old.features().into_keys().chain(["default".into()]));
    let features = new.features().into_keys();
    let unreachable = features.filter(|feature| !reachable.contains(feature));
    unreachable.map(|name| feature_option(&name)).collect()
}

/// The changes that the sides, built with these options, do not show.
pub fn unchecked(sides: [&Manifests; 2], options: [&Options; 2]) -> Vec<Unchecked> {
    let mut found = Vec::new();
    let own = sides.map(|side| &side.own);
    for key in document::differing(own) {
        let is_answered = |listed: &&str| {
            let parts = Vec::from_iter(listed.split('.'));
            key.len() >= parts.len() && parts.iter().zip(&key).all(|(part, own)| part == own)
        };
        if !ANSWERED.iter().any(is_answered) {
            found.push(document::finding(own, &key, Reason::Setting));
        }
    }
    if let [Some(old), Some(new)] = sides.map(|side| side.top.as_ref()) {
        let keys = document::differing([old, new]).into_iter();
        let settings = keys.filter(|key| bears_on_profile(key));
        found.extend(settings.map(|key| document::finding([old, new], &key, Reason::Setting)));
    }
    found.extend(features(sides, options));
    found.extend(dependencies::unchecked(sides, options));
    found
}

fn bears_on_profile(key: &[String]) -> bool {
    let key = Vec::from_iter(key.iter().map(String::as_str));
    match key[..] {
        ["profile", "test" | "bench", ..] => false,
        ["profile", _, "package", _, setting, ..] | ["profile", _, setting, ..] => {
            !INERT_IN_PROFILES.contains(&setting)
        }
        _ => false,
    }
}

fn features(sides: [&Manifests; 2], options: [&Options; 2]) -> Vec<Unchecked> {
    let [mut old, mut new] = sides.map(Manifests::features);
    let has_default = [&old, &new].map(|features| features.contains_key("default"));
    for features in [&mut old, &mut new] {
        features.entry("default".into()).or_default();
    }
    let mut found = Vec::new();
    for (name, list) in &old {
        let condition = Condition::feature(name);
        let is_built =
            |side: usize| condition.holds(options[side]) || name == "default" && !has_default[side];
        let reason = match new.get(name) {
            Some(same) if same == list => continue,
            Some(_) if is_built(0) && is_built(1) => continue,
            Some(_) => Reason::Inactive(condition),
            None => Reason::RemovedFeature,
        };
        let key = ["features".into(), name.clone()];
        found.push(document::finding(sides.map(|side| &side.own), &key, reason));
    }
    found
}

fn strings(list: Option<&Value>) -> impl Iterator<Item = &str> {
    let values = list.and_then(Value::as_array).into_iter().flatten();
    values.filter_map(Value::as_str)
}

/// Whether anything changed that a package's users could tell, with no comparison to answer for it.
pub fn first_change(sides: [&Manifests; 2]) -> Option<(Side, super::Place)> {
    let nothing = Options::new();
    let mut found = unchecked(sides, [&nothing; 2]);
    found.extend(dependencies::all_changed(sides));
    let first = found.into_iter().next()?;
    Some((first.side, first.place))
}
