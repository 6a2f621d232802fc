//! The `Cargo.toml` files and build scripts of a project.

use crate::code::pretty;
use crate::folder::Files;
use crate::side::Copy;
use quote::quote;
use std::path::{Path, PathBuf};
use toml::{Table, Value, toml};
use veq_build::cargo::messages::{Dependency, Manifest, Target};
use veq_build::cargo::{VSTD_VERSION, messages};
use veq_build::rustc::Compiler;
use veq_build::source::Source;
use veq_core::Side;
use veq_db::paths::{locate, real_path, relative};
use veq_db::settings::outside::Kind;
use veq_db::settings::{Library, Subjects};
use veq_db::{Failure, Fallible};

/// One side's crate.
pub struct Crate<'a> {
    pub compiler: &'a Compiler,
    pub subjects: &'a Subjects,
    pub side: Side,
    pub source: &'a Source,
    pub edition: &'a str,
    pub copy: &'a Copy,
    /// Where the project goes, if it is to follow edits to the user's files.
    pub home: Option<&'a Path>,
}

/// The top manifest. `has_modules` is for a harness in Veri-easy's layout.
pub fn root(kind: Kind, release: bool, has_specification: bool, has_modules: bool) -> String {
    let checks = !release;
    let mut manifest = toml! {
        [package]
        name = "harness"
        edition = "2024"
        [workspace]
        exclude = ["old", "new", "support"]
        [dependencies]
        old = { path = "old" }
        new = { path = "new" }
        veq-support = { path = "support/harness" }
        [profile.dev]
        opt-level = 1
        debug = false
        debug-assertions = checks
        overflow-checks = checks
        [profile.release]
        debug-assertions = checks
        overflow-checks = checks
    };
    let more = match kind {
        Kind::Proptest => toml! {
            [dev-dependencies]
            proptest = { version = "1", default-features = false, features = ["std", "timeout"] }
            [profile.dev.package]
            "*" = { opt-level = 0 }
            old = { opt-level = 1 }
            new = { opt-level = 1 }
            veq-support = { opt-level = 1 }
        },
        Kind::Afl => toml! {
            [dependencies]
            afl = "0.18"
        },
        Kind::Kani => toml! {
            [lints.rust]
            unexpected_cfgs = { level = "warn", check-cfg = ["cfg(kani)"] }
        },
        Kind::Test | Kind::Alive2 => Table::new(),
    };
    merge(&mut manifest, more);
    if has_modules {
        let for_modules = toml! {
            [dependencies]
            postcard = "1"
            serde = { version = "1", features = ["derive"] }
        };
        merge(&mut manifest, for_modules);
        if has_specification {
            merge(
                &mut manifest,
                specification_dependency("support/specification"),
            );
        }
    }
    written(manifest)
}

/// The manifest of one of veq's runtimes.
pub fn support(name: &str) -> String {
    let manifest = toml! {
        [package]
        name = name
        edition = "2024"
        [lib]
        path = "lib.rs"
        [lints.rust]
        warnings = "allow"
    };
    written(manifest)
}

impl Crate<'_> {
    pub fn add_to(&self, has_specification: bool, files: &mut Files) -> Fallible<()> {
        let (name, edition) = (self.side.to_string(), self.edition);
        let folder = Path::new(&name);
        let root = text(self.copy.root.strip_prefix(folder).unwrap_or(folder));
        let own_name = name.clone();
        let mut manifest = toml! {
            [package]
            name = own_name
            edition = edition
            build = false
            [lib]
            path = root
            [lints.rust]
            warnings = "allow"
            [dependencies]
            veq_runtime = { package = "veq-support", path = "../support/harness" }
        };
        if has_specification {
            merge(
                &mut manifest,
                specification_dependency("../support/specification"),
            );
        }
        let (anchor, setup) = self.place();
        match setup {
            Some(library) if library.path == *anchor => {
                let cfg = self.source.package.iter().flat_map(|it| &it.recipe.cfg);
                let features =
                    cfg.filter_map(|it| it.strip_prefix("feature=\"")?.strip_suffix('"'));
                merge(
                    &mut manifest,
                    needs(&self.read(library)?, features.collect()),
                );
            }
            Some(library) => merge(&mut manifest, self.add_library(library, files)?),
            None if self.source.package.is_some() => {
                let version = format!("={VSTD_VERSION}");
                merge(&mut manifest, toml!([dependencies] vstd = version));
            }
            None => {}
        }
        if let Some(script) = self.build_script()? {
            merge(&mut manifest, toml!([package] build = "veq-build.rs"));
            files.insert(folder.join("veq-build.rs"), script.into_bytes());
            files.insert(folder.join("graft.rs"), include_str!("graft.rs").into());
        }
        files.insert(folder.join("Cargo.toml"), written(manifest).into_bytes());
        Ok(())
    }

    fn place(&self) -> (&PathBuf, Option<&Library>) {
        let side = self.side as usize;
        (
            &self.subjects.sides[side],
            self.subjects.setups[side].library.as_ref(),
        )
    }

    /// A driver's library gets a manifest of its own, as the two may share a name and a version.
    fn add_library(&self, library: &Library, files: &mut Files) -> Fallible<Table> {
        let package = format!("{}-library", self.side);
        let mut manifest = toml!([lints.rust] warnings = "allow");
        let (name, path, edition) = if library.is_package() {
            let found = self.read(library)?;
            let chosen = &library.features;
            let features = found.features.keys().filter(|name| {
                chosen.all
                    || chosen.named.contains(*name)
                    || *name == "default" && !chosen.no_default
            });
            merge(
                &mut manifest,
                needs(&found, features.map(String::as_str).collect()),
            );
            let is_script = |target: &&Target| target.is("custom-build");
            let script = found.targets.iter().find(is_script);
            let script = script.map_or(Value::from(false), |script| text(&script.src_path).into());
            let version = found.version.clone();
            merge(
                &mut manifest,
                toml!([package] build = script version = version),
            );
            let target = found.targets.iter().find(|target| !is_script(target));
            let target =
                target.ok_or_else(|| Failure::io("read", &library.path, "it has no library"))?;
            (
                target.name.replace('-', "_"),
                text(&target.src_path),
                target.edition.clone(),
            )
        } else {
            let edition = self.compiler.profile.edition.as_deref().unwrap_or("2021");
            (
                "library".into(),
                text(&real_path(&library.path)?),
                edition.into(),
            )
        };
        let own = package.clone();
        merge(
            &mut manifest,
            toml!([package] name = own edition = edition [lib] path = path),
        );
        let file = format!("{}/library/Cargo.toml", self.side);
        files.insert(file.into(), written(manifest).into_bytes());
        let dependency = toml!(package = package path = "library");
        let dependencies = Table::from_iter([(name, dependency.into())]);
        Ok(toml!(dependencies = dependencies))
    }

    /// One that follows the user's edits, and repeats what a package's own build script has said.
    fn build_script(&self) -> Fallible<Option<String>> {
        let package = self.source.package.as_deref();
        let cfg = package.iter().flat_map(|package| &package.recipe.cfg);
        // A value that the code does not name cannot matter to it, and may be a secret.
        let is_named = |value: &str| {
            let mut files = self.source.files.values();
            files.any(|file| String::from_utf8_lossy(file).contains(value))
        };
        let cfg = cfg.filter(|option| match option.split_once('=') {
            Some((name, value)) => name != "feature" && is_named(value),
            None => true,
        });
        let lines: Vec<String> = cfg.map(|it| format!("cargo::rustc-cfg={it}")).collect();

        // A revision or a published crate is in veq's cache folder, and is never edited.
        let anchor = real_path(self.place().0)?;
        let is_live = !anchor.starts_with(&self.compiler.host.installation().shared_builds);
        let folder = PathBuf::from(self.side.to_string());
        let home = self.home.filter(|_| is_live).map(|home| home.join(&folder));
        let followed = home.iter().flat_map(|home| {
            self.copy.files.iter().map(|file| {
                let original = text(&relative(home, &locate(&anchor, &file.original)));
                let copy = text(file.copy.strip_prefix(&folder).unwrap_or(&folder));
                let insertions = file.insertions.as_ref().map_or(quote!(None), |insertions| {
                    let pairs = insertions
                        .iter()
                        .map(|(module, code)| quote!((#module, #code)));
                    quote!(Some(&[#(#pairs),*]))
                });
                quote!((#original, #copy, #insertions))
            })
        });
        let script = pretty(quote! {
            mod graft;
            /// Each of the user's files, its copy, and what is added to each module in it.
            const FILES: &[(&str, &str, Option<&[(&str, &str)]>)] = &[#(#followed),*];
            /// What the package's own build script told cargo.
            const DIRECTIONS: &[&str] = &[#(#lines),*];
        });
        let is_needed = home.is_some() || !lines.is_empty();
        Ok(is_needed.then(|| script + "\n" + include_str!("templates/follow.rs")))
    }

    fn read(&self, library: &Library) -> Fallible<Manifest> {
        let file = real_path(&library.path)?;
        let folder = file.parent().unwrap_or(&file);
        let mut command = messages::cargo(&self.compiler.toolchain, folder, "metadata", &file);
        let unreadable = |cause: &str| Failure::io("read", &library.path, cause);
        let metadata = messages::metadata(command.arg("--no-deps"), &self.compiler.host.cancel());
        let mut packages = metadata
            .map_err(|cause| unreadable(&cause))?
            .packages
            .into_iter();
        let found = packages.find(|package| package.manifest_path == file);
        found.ok_or_else(|| unreadable("it has no package"))
    }
}

fn specification_dependency(path: &str) -> Table {
    toml!([dependencies] precond_runtime = { package = "veq-specification", path = path })
}

/// With `[package]` first, where readers look for it.
fn written(mut manifest: Table) -> String {
    let package = Table::from_iter(manifest.remove_entry("package"));
    format!("{package}\n{manifest}")
}

fn merge(table: &mut Table, more: Table) {
    for (key, value) in more {
        match (table.get_mut(&key), value) {
            (Some(Value::Table(table)), Value::Table(more)) => merge(table, more),
            (_, value) => drop(table.insert(key, value)),
        }
    }
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into()
}

/// A package's dependencies and features, with nothing inherited, and these features as the default.
fn needs(package: &Manifest, enabled: Vec<&str>) -> Table {
    let mut features = package.features.clone();
    let defaults = features
        .remove("default")
        .filter(|_| enabled.contains(&"default"));
    let others = enabled.iter().filter(|name| **name != "default");
    let enabled = others
        .map(|name| name.to_string())
        .chain(defaults.unwrap_or_default());
    features.insert("default".into(), enabled.collect());
    let mut manifest = toml!(features = features);
    for dependency in package.dependencies.iter().cloned() {
        let section = dependency.kind.map_or(String::new(), |kind| kind + "-") + "dependencies";
        let Dependency {
            req,
            optional,
            uses_default_features,
            features,
            ..
        } = dependency;
        let mut entry = toml! {
            version = req
            optional = optional
            default-features = uses_default_features
            features = features
        };
        let git = dependency
            .source
            .as_deref()
            .and_then(|it| it.strip_prefix("git+"));
        let (git, reference) = git
            .map(|git| git.split_once('?').unwrap_or((git, "")))
            .unzip();
        let more = [
            dependency
                .rename
                .as_ref()
                .map(|_| ("package", &dependency.name[..])),
            dependency.path.as_deref().map(|path| ("path", path)),
            git.map(|git| ("git", git)),
            reference.and_then(|reference| reference.split_once('=')),
        ];
        entry.extend(
            more.into_iter()
                .flatten()
                .map(|(key, it)| (key.into(), it.into())),
        );
        let name = dependency.rename.unwrap_or(dependency.name);
        let target = dependency
            .target
            .into_iter()
            .flat_map(|target| [target, "target".into()]);
        let keys = [name, section].into_iter().chain(target);
        let nested = keys.fold(entry, |inner, key| Table::from_iter([(key, inner.into())]));
        merge(&mut manifest, nested);
    }
    manifest
}
