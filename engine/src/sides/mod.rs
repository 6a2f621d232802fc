//! Turns what the user names as sides into what the queries compare.

mod base;
mod checkout;
mod git;
mod ignored;
mod revision;
mod submodules;
mod workspace;

use crate::options::{CheckOptions, DEFAULT_FILE, SideOptions};
use crate::user_cache;
use std::path::{Path, PathBuf};
use veq_db::settings::{Features, Library, Setup, Subjects};
use veq_db::{Failure, Fallible};

pub use base::Base;

pub const MANIFEST: &str = "Cargo.toml";

/// One `[[pair]]` table of the configuration, or the same from the command line.
#[derive(Debug, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pair {
    old: PathBuf,
    new: PathBuf,
    preconditions: Option<PathBuf>,
    driver: Option<PathBuf>,
    old_adapter: Option<PathBuf>,
    new_adapter: Option<PathBuf>,
    package: Option<String>,
    #[serde(default)]
    features: Vec<String>,
    #[serde(default)]
    no_default_features: bool,
    #[serde(default)]
    all_features: bool,
}

#[derive(Default)]
pub struct Named {
    pub subjects: Vec<Subjects>,
    /// The members that `cargo build` would not build. They are compared only if they changed.
    pub others: Vec<Subjects>,
    pub base: Option<Base>,
    pub gaps: Vec<Gap>,
    pub warnings: Vec<String>,
}

/// A package or a submodule of the revision that cannot be compared.
#[derive(Clone, Debug, PartialEq)]
pub struct Gap {
    pub name: String,
    pub reason: String,
    /// The manifest of the workspace.
    pub manifest: PathBuf,
}

/// A side's loose file or manifest.
struct Found {
    label: String,
    path: PathBuf,
    published: bool,
    working_tree: Option<PathBuf>,
}

/// The sides on the command line, or else the pairs, whose paths start at `folder`.
pub fn named(options: &CheckOptions, pairs: &[Pair], folder: &Path) -> Fallible<Named> {
    let named = &options.sides;
    match &named.base {
        Some(revision) if !named.proves => revision::sides(options, revision),
        _ => Ok(Named {
            subjects: subjects(options, pairs, folder)?,
            ..Named::default()
        }),
    }
}

fn subjects(options: &CheckOptions, pairs: &[Pair], folder: &Path) -> Fallible<Vec<Subjects>> {
    let named = &options.sides;
    let here = Path::new("");
    let refuse = |message: &str| Err(Failure::Message(message.into()));
    match (&named.base, &named.old, &named.new) {
        (None, Some(file), None) if named.proves => {
            let pair = Pair {
                new: file.clone(),
                ..named.pair()
            };
            Ok(vec![Subjects {
                proves: true,
                ..pair.subjects(here, options)?
            }])
        }
        _ if named.proves => refuse("`veq prove` takes one file or crate, and no --base"),

        (None, Some(_), Some(_)) => Ok(vec![named.pair().subjects(here, options)?]),
        (None, Some(_), None) => refuse("name NEW as well as OLD, or a revision with --base"),
        _ if pairs.is_empty() => refuse(&format!(
            "nothing to check: name OLD and NEW, give --base REV, or add a [[pair]] to {DEFAULT_FILE}"
        )),
        _ => match named.pair().first_option() {
            Some(option) => refuse(&format!(
                "--{} needs OLD and NEW, or --base; a [[pair]] takes `{option}` as a key",
                option.replace('_', "-")
            )),
            None => pairs
                .iter()
                .map(|pair| pair.subjects(folder, options))
                .collect(),
        },
    }
}

impl SideOptions {
    /// What `--base` applies to.
    pub fn path(&self) -> PathBuf {
        self.old.clone().unwrap_or_else(workspace::nearest)
    }

    fn pair(&self) -> Pair {
        let named = self.clone();
        Pair {
            old: named.old.unwrap_or_default(),
            new: named.new.unwrap_or_default(),
            preconditions: named.preconditions,
            driver: named.driver,
            old_adapter: named.old_adapter,
            new_adapter: named.new_adapter,
            package: named.package,
            features: named.features,
            no_default_features: named.no_default_features,
            all_features: named.all_features,
        }
    }
}

impl Pair {
    fn subjects(&self, folder: &Path, options: &CheckOptions) -> Fallible<Subjects> {
        let old = self.find(&self.old, folder, options)?;
        let new = self.find(&self.new, folder, options)?;
        self.between([old, new], folder)
    }

    fn find(&self, written: &Path, folder: &Path, options: &CheckOptions) -> Fallible<Found> {
        if let Some(release) = written
            .to_str()
            .and_then(|text| text.strip_prefix("crate:"))
        {
            let label = written.display().to_string();
            let (name, version) = name_and_version(release).ok_or(Failure::Message(format!(
                "`{label}` must name a crate and an exact version, as in crate:semver@1.0.23"
            )))?;
            let cache = user_cache::choose(options)?;
            return Ok(Found {
                label,
                path: veq_build::cargo::published::manifest(name, version, &cache)?,
                published: true,
                working_tree: None,
            });
        }
        let mut path = file_of(&folder.join(written))?;
        if path.ends_with(MANIFEST) {
            path = workspace::choose(&path, self.package.as_deref())?.manifest;
        }
        Ok(Found {
            label: label_of(&path),
            path,
            published: false,
            working_tree: None,
        })
    }

    fn between(&self, found: [Found; 2], folder: &Path) -> Fallible<Subjects> {
        let within = |file: &Option<PathBuf>| file.as_ref().map(|file| folder.join(file));
        let driver = within(&self.driver);
        let named = self.features.iter().flat_map(|list| list.split([',', ' ']));
        let features = Features {
            named: named
                .filter(|name| !name.is_empty())
                .map(String::from)
                .collect(),
            no_default: self.no_default_features,
            all: self.all_features,
        };
        let is_package = |found: &Found| found.path.ends_with(MANIFEST);
        if (features != Features::default() || self.package.is_some())
            && !found.iter().any(is_package)
        {
            let message = "features and packages are for crates, and neither side is one";
            return Err(Failure::Message(message.into()));
        }
        let setup = |found: &Found, adapter| Setup {
            label: found.label.clone(),
            library: (is_package(found) || driver.is_some()).then(|| Library {
                path: found.path.clone(),
                features: features.clone(),
                published: found.published,
                binary: None,
            }),
            adapter: within(adapter),
            working_tree: found.working_tree.clone(),
            edition: match is_package(found) || driver.is_some() {
                true => None,
                false => veq_build::cargo::package_edition(&found.path),
            },
        };
        Ok(Subjects {
            setups: [
                setup(&found[0], &self.old_adapter),
                setup(&found[1], &self.new_adapter),
            ],
            sides: found.map(|found| driver.clone().unwrap_or(found.path)),
            preconditions: within(&self.preconditions),
            proves: false,
            variant: None,
        })
    }

    /// The first key that is set, other than the sides.
    fn first_option(&self) -> Option<&'static str> {
        let keys = [
            ("preconditions", self.preconditions.is_some()),
            ("driver", self.driver.is_some()),
            ("old_adapter", self.old_adapter.is_some()),
            ("new_adapter", self.new_adapter.is_some()),
            ("package", self.package.is_some()),
            ("features", !self.features.is_empty()),
            ("no_default_features", self.no_default_features),
            ("all_features", self.all_features),
        ];
        keys.into_iter()
            .find_map(|(key, is_set)| is_set.then_some(key))
    }
}

/// A folder stands for its manifest.
fn file_of(path: &Path) -> Fallible<PathBuf> {
    if !path.is_dir() {
        return Ok(path.into());
    }
    let manifest = path.join(MANIFEST);
    let cause = "it is a folder with no Cargo.toml; name a crate's folder or a .rs file";
    match manifest.is_file() {
        true => Ok(manifest.strip_prefix(".").unwrap_or(&manifest).into()),
        false => Err(Failure::io("check", path, cause)),
    }
}

fn label_of(file: &Path) -> String {
    match file.parent().filter(|_| file.ends_with(MANIFEST)) {
        Some(folder) if folder.as_os_str().is_empty() => "this crate".into(),
        Some(folder) => folder.display().to_string(),
        None => file.display().to_string(),
    }
}

fn name_and_version(release: &str) -> Option<(&str, &str)> {
    let (name, version) = release.split_once('@')?;
    let is_plain = |text: &str, marks: &str| {
        !text.is_empty()
            && text
                .chars()
                .all(|it| it.is_ascii_alphanumeric() || marks.contains(it))
    };
    let numbers = version.split(['-', '+']).next()?.split('.');
    let is_exact = numbers
        .map(|number| number.parse::<u64>().is_ok())
        .eq([true; 3]);
    (is_plain(name, "-_") && is_plain(version, ".-+") && is_exact).then_some((name, version))
}
