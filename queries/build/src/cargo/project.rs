//! The generated package through which cargo builds a side's dependencies.

use super::inputs::Inputs;
use super::messages::{Manifest, Message, Products, Target};
use super::target_folder::TargetFolder;
use super::wrapper::{Orders, PROJECT};
use super::{Configuration, Goal, VSTD_VERSION, binary, messages, other_targets, wrapper};
use crate::folder;
use crate::folder::Folder;
use crate::rustc::Compiler;
use crate::rustc::support::UNOPTIMISED;
use std::fs;
use std::path::{Path, PathBuf};
use toml::{Table, Value, toml};
use veq_core::Key;
use veq_db::paths::real_path;
use veq_db::secrets::Secrets;
use veq_db::settings::Library;
use veq_db::{Event, Failure, Fallible};
use veq_items::syntax::cfg::Cfg;

/// What a driver calls a side that is a loose file.
const LOOSE_LIBRARY: &str = "library";

pub struct Project<'a> {
    compiler: &'a Compiler,
    /// For messages.
    subject: PathBuf,
    configuration: Option<&'a Configuration>,
    /// It is held until the products are frozen.
    target: TargetFolder,
    pub folder: PathBuf,
    /// Where cargo runs, and so where it looks for its configuration.
    working_folder: PathBuf,
    /// The folder of the package that is not compiled, because the side takes its place.
    pub wanted: PathBuf,
    /// That package's crate root, from its folder, and its edition.
    pub root: Option<(PathBuf, String)>,
    kept: Folder,
}

impl<'a> Project<'a> {
    pub fn write(
        compiler: &'a Compiler,
        goal: Goal,
        configuration: Option<&'a Configuration>,
        inputs: &mut Inputs,
    ) -> Fallible<Self> {
        let place = goal.library().map(|library| real_path(&library.path));
        let place = place.transpose()?;
        let flags = (&compiler.toolchain.version, UNOPTIMISED, wrapper::VERSION);
        let shared = &compiler.host.installation().shared_builds;
        // vstd is slow to build, and should not keep crates waiting.
        let purpose = if place.is_some() { "crates" } else { "cargo" };
        let home = shared.join(format!("cargo-{}", Key::of(purpose, &flags).short()));
        let name = Key::of("project", &place.as_ref().map(|place| place.as_os_str()));
        let unwritable = |error| Failure::io("write to", shared, error);
        let target = TargetFolder::take(&home).map_err(unwritable)?;
        let projects = shared.join("projects");
        let kept = Folder::get_or_make(&projects, name, |_| Ok(())).map_err(unwritable)?;
        folder::trim(&projects);
        target.sweep(&projects).map_err(unwritable)?;
        let folder = kept
            .path
            .canonicalize()
            .map_err(unwritable)?
            .join("project");

        let beside = place.as_deref().and_then(Path::parent);
        let is_published = goal.library().is_some_and(|library| library.published);
        let mut project = Project {
            compiler,
            subject: goal.library().map_or("vstd".into(), |it| it.path.clone()),
            working_folder: beside
                .filter(|_| !is_published)
                .unwrap_or(".".as_ref())
                .into(),
            wanted: folder.clone(),
            root: None,
            configuration,
            target,
            folder,
            kept,
        };
        let mut manifest = blank_manifest();
        let dependency = match goal.library().zip(place) {
            None => table([("vstd", format!("={VSTD_VERSION}").into())]),
            Some((library, file)) if !library.is_package() => project.loose_library(&file)?,
            Some((library, file)) => {
                let inside = matches!(goal, Goal::Inside(_));
                project.package(library, &file, inside, &mut manifest, inputs)?
            }
        };
        manifest.insert("dependencies".into(), dependency);
        project.put("lib.rs", "")?;
        project.put("Cargo.toml", manifest.to_string())?;
        Ok(project)
    }

    /// Whether a path is among veq's own files and products.
    pub fn holds(&self, path: &Path) -> bool {
        path.starts_with(&self.target.home)
            || self.folder.parent().is_some_and(|it| path.starts_with(it))
    }

    pub fn build(&self, inputs: &mut Inputs) -> Fallible<Products> {
        let Compiler {
            toolchain,
            profile,
            host,
            ..
        } = self.compiler;
        let orders = Orders {
            wanted: self.wanted.clone(),
            note: self.folder.join("invocation.json"),
            release: profile.release,
            variables: self
                .configuration
                .map(|it| it.variables.clone())
                .unwrap_or_default(),
        };
        let _ = [&orders.note, &orders.started()].map(fs::remove_file);
        let manifest = self.folder.join("Cargo.toml");
        let target = self.target.path();
        let encoded = serde_json::to_string(&orders).map_err(|error| self.failure(error))?;
        let mut command = messages::cargo(toolchain, &self.working_folder, "build", &manifest);
        command
            .args(["--message-format=json-render-diagnostics", "--target"])
            .arg(toolchain.target())
            .args(profile.release.then_some("--release"))
            .env("CARGO_TARGET_DIR", &target)
            .env("CARGO_BUILD_BUILD_DIR", &target)
            .env("CARGO_INCREMENTAL", "0")
            .env("RUSTC_WRAPPER", &host.installation().launcher.program)
            .env("RUSTC_WORKSPACE_WRAPPER", "")
            .env(wrapper::VARIABLE, encoded);
        host.note(Event::Rustc(format!(
            "cargo build for {}",
            self.subject.display()
        )));
        let (printed, result) = messages::run(&mut command, &host.cancel());
        if let Err(complaint) = result {
            let started = fs::read_to_string(orders.started()).unwrap_or_default();
            started
                .lines()
                .for_each(|folder| inputs.follow(folder.as_ref()));
            if self.root.is_some() {
                inputs.follow(&self.wanted);
            }
            let configured = self
                .configuration
                .into_iter()
                .flat_map(Configuration::values);
            return Err(self.failure(Secrets::conceal_output(&complaint, configured)));
        }
        let note = fs::read(&orders.note).map_err(|error| self.failure(error))?;
        let mut products = Products {
            artifacts: Vec::new(),
            scripts: Vec::new(),
            invocation: serde_json::from_slice(&note).map_err(|error| self.failure(error))?,
        };
        for message in printed.lines().flat_map(serde_json::from_str) {
            match message {
                Message::CompilerArtifact(artifact) => products.artifacts.push(artifact),
                Message::BuildScriptExecuted(script) => products.scripts.push(script),
            }
        }
        // They arrive in the order in which they finish.
        let by_name = |artifact: &messages::Artifact| artifact.target.name.clone();
        products
            .artifacts
            .sort_by_key(|artifact| (by_name(artifact), artifact.package_id.clone()));
        products.scripts.sort_by(|a, b| a.out_dir.cmp(&b.out_dir));
        let recorded = self.target.record(&self.kept.path, &products);
        recorded.map_err(|error| self.failure(error))?;
        Ok(products)
    }

    /// The dependency on a package. Its workspace's lock file, patches and resolver carry over.
    fn package(
        &mut self,
        library: &Library,
        file: &Path,
        inside: bool,
        manifest: &mut Table,
        inputs: &mut Inputs,
    ) -> Fallible<Value> {
        let Compiler {
            toolchain, host, ..
        } = self.compiler;
        inputs.manifest(file);
        let mut command = messages::cargo(toolchain, &self.working_folder, "metadata", file);
        let metadata =
            messages::metadata(command.arg("--no-deps"), &host.cancel()).map_err(|complaint| {
                Failure::io("read", &self.subject, format!("cargo says\n{complaint}"))
            })?;
        let mut packages = metadata.packages.iter();
        let package = packages.find(|package| package.manifest_path == file);
        let package = package.ok_or_else(|| self.failure("it has no [package]"))?;

        let workspace = &metadata.workspace_root;
        let top = inputs.table(&workspace.join("Cargo.toml"));
        if !library.published {
            let moved = self.configuration.and_then(Configuration::lock_file);
            let mut places = moved.into_iter().chain([workspace.join("Cargo.lock")]);
            if let Some(lock) = places.find_map(|file| inputs.file(&file)) {
                self.put("Cargo.lock", lock)?;
            }
            let resolver = resolver(&top, &metadata.packages, workspace);
            manifest.insert("workspace".into(), table([("resolver", resolver)]));
            for section in ["patch", "replace"] {
                let entries = top.get(section).map(|entries| anchored(entries, workspace));
                manifest.extend(entries.map(|entries| (section.into(), entries)));
            }
        }

        let own_folder = file.parent().unwrap_or(file);
        let target = match &library.binary {
            Some(name) => self.binary(package, name)?,
            None => self.target(package, inside)?,
        };
        let mut name = package.name.clone();
        let own = inputs.table(file);
        let host_only =
            other_targets::for_host(&own, toolchain.target(), &Cfg(self.compiler.cfg()));
        let is_library = target.is("lib") || target.is("rlib");
        let folder = match host_only.filter(|_| library.published) {
            _ if target.is("proc-macro") => own_folder.into(),
            None if is_library => own_folder.into(),
            host_only => {
                let mut own = host_only.unwrap_or(own);
                if !is_library && binary::has_library(package) {
                    name = binary::stand_in_name(package);
                    own = binary::beside_library(own, package);
                }
                self.as_library(package, target, &own, &top, workspace)?
            }
        };
        if inside {
            let root = veq_db::paths::relative(own_folder, &target.src_path);
            self.root = Some((root, target.edition.clone()));
            self.wanted = folder.clone();
            // A profile of its own keeps it apart from its builds as another side's dependency,
            // which cargo would take as fresh.
            let name = format!("{name}@{}", package.version);
            let marked = table([(name.as_str(), table([("codegen-units", 7.into())]))]);
            let profile = table([("debug", false.into()), ("package", marked)]);
            let profiles = ["dev", "release"].map(|name| (name, profile.clone()));
            manifest.insert("profile".into(), table(profiles));
        }
        let chosen = &library.features;
        let own_prefix = format!("{}/", package.name);
        let named = chosen.named.iter();
        let named = named.map(|name| name.strip_prefix(&own_prefix).unwrap_or(name));
        let all = package.features.keys().filter(|_| chosen.all);
        let features: Vec<&str> = named.chain(all.map(String::as_str)).collect();
        if let Some(unknown) = features
            .iter()
            .find(|name| !package.features.contains_key(**name))
        {
            return Err(self.failure(format!("it has no feature `{unknown}`")));
        }
        let dependency = table([
            ("path", text(&folder)),
            ("default-features", (!chosen.no_default).into()),
            ("features", features.into()),
        ]);
        Ok(table([(name.as_str(), dependency)]))
    }

    fn binary<'p>(&self, package: &'p Manifest, name: &str) -> Fallible<&'p Target> {
        let mut targets = package.targets.iter();
        let found = targets.find(|target| target.is("bin") && target.name == name);
        found.ok_or_else(|| self.failure(format!("it has no binary `{name}`")))
    }

    /// The library, or else the one binary.
    fn target<'p>(&self, package: &'p Manifest, inside: bool) -> Fallible<&'p Target> {
        let of_kind = |kinds: &[&str]| -> Vec<&Target> {
            let targets = package.targets.iter();
            targets
                .filter(|target| kinds.iter().any(|kind| target.is(kind)))
                .collect()
        };
        if let [library] = of_kind(&["lib", "rlib", "dylib", "cdylib", "staticlib"])[..] {
            return Ok(library);
        }
        if let [macros] = of_kind(&["proc-macro"])[..] {
            let advice = "it is a procedural macro; compare code that uses it, with --driver";
            return if inside {
                Err(self.failure(advice))
            } else {
                Ok(macros)
            };
        }
        let binaries = of_kind(&["bin"]);
        let preferred = package.default_run.as_ref().unwrap_or(&package.name);
        let chosen = binaries
            .iter()
            .find(|binary| binaries.len() == 1 || binary.name == *preferred);
        chosen.copied().ok_or_else(|| {
            self.failure("it has no library, and `default-run` does not pick one of its binaries")
        })
    }

    /// A stand-in for a package that cannot be a dependency as it is: a folder of links to its files,
    /// with the manifest `own`, changed to make `target` a library.
    fn as_library(
        &self,
        package: &Manifest,
        target: &Target,
        own: &Table,
        top: &Table,
        workspace: &Path,
    ) -> Fallible<PathBuf> {
        let own_folder = package.manifest_path.parent().unwrap_or(workspace);
        let folder = self.folder.with_extension("stand-in");
        let link = || {
            let _ = fs::remove_dir_all(&folder);
            fs::create_dir(&folder)?;
            for entry in fs::read_dir(own_folder)? {
                let name = entry?.file_name();
                if name != "Cargo.toml" && name != "Cargo.lock" {
                    std::os::unix::fs::symlink(own_folder.join(&name), folder.join(&name))?;
                }
            }
            std::io::Result::Ok(())
        };
        link().map_err(|error| Failure::io("write to", &folder, error))?;

        let kept = [
            "package",
            "features",
            "dependencies",
            "build-dependencies",
            "target",
        ];
        let mut manifest: Table = kept
            .into_iter()
            .filter_map(|key| Some((key.into(), anchored(own.get(key)?, own_folder))))
            .collect();
        if let Some(Value::Table(package)) = manifest.get_mut("package") {
            package.retain(|key, _| key != "workspace" && key != "default-run");
        }
        let inherited = ["package", "dependencies"]
            .into_iter()
            .filter_map(|key| Some((key, anchored(top.get("workspace")?.get(key)?, workspace))));
        manifest.insert("workspace".into(), table(inherited));
        let name = target.name.replace('-', "_");
        let library = [("name", name.into()), ("path", text(&target.src_path))];
        manifest.insert("lib".into(), table(library));
        self.put(folder.join("Cargo.toml"), manifest.to_string())?;
        Ok(folder)
    }

    /// The dependency on a package that is made up for a loose file.
    fn loose_library(&self, file: &Path) -> Fallible<Value> {
        let edition = self.compiler.profile.edition.as_deref().unwrap_or("2021");
        let package = [("name", LOOSE_LIBRARY.into()), ("edition", edition.into())];
        let manifest = [
            ("package", table(package)),
            ("lib", table([("path", text(file))])),
        ];
        let manifest: Table = manifest
            .map(|(key, value)| (key.into(), value))
            .into_iter()
            .collect();
        self.put(
            Path::new(LOOSE_LIBRARY).join("Cargo.toml"),
            manifest.to_string(),
        )?;
        Ok(table([(
            LOOSE_LIBRARY,
            table([("path", LOOSE_LIBRARY.into())]),
        )]))
    }

    fn put(&self, file: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> Fallible<()> {
        let path = self.folder.join(file);
        fs::create_dir_all(path.parent().unwrap_or(&self.folder))
            .and_then(|()| fs::write(&path, contents))
            .map_err(|error| Failure::io("write", &path, error))
    }

    fn failure(&self, cause: impl std::fmt::Display) -> Failure {
        let cause = cause.to_string();
        let introduction = if cause.contains('\n') {
            "cargo says\n"
        } else {
            ""
        };
        Failure::io("build", &self.subject, format!("{introduction}{cause}"))
    }
}

/// A project with no dependency yet.
pub fn blank_manifest() -> Table {
    toml! {
        [package]
        name = PROJECT
        edition = "2021"
        [lib]
        path = "lib.rs"
        [workspace]
        resolver = "3"
        [profile.dev]
        debug = false
    }
}

pub fn table<'a>(entries: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    Value::Table(
        entries
            .into_iter()
            .map(|(key, value)| (key.into(), value))
            .collect(),
    )
}

fn text(path: &Path) -> Value {
    path.to_string_lossy().as_ref().into()
}

/// The same, with each `path` key made to start at `folder`.
fn anchored(value: &Value, folder: &Path) -> Value {
    let Value::Table(entries) = value else {
        return value.clone();
    };
    table(entries.iter().map(|(key, inner)| {
        // A dependency may itself be called `path`, and then its value is a version.
        let path = inner.as_str().map(|path| folder.join(path));
        let path = path.filter(|path| key == "path" && path.exists());
        (
            key.as_str(),
            path.map_or_else(|| anchored(inner, folder), |path| text(&path)),
        )
    }))
}

/// The workspace's resolver, which decides how features are unified.
fn resolver(top: &Table, packages: &[Manifest], workspace: &Path) -> Value {
    let named = ["workspace", "package"]
        .into_iter()
        .find_map(|section| top.get(section)?.get("resolver"));
    let mut packages = packages.iter();
    let root = packages.find(|package| package.manifest_path.parent() == Some(workspace));
    let by_edition = match root.map(|package| package.edition.as_str()) {
        None | Some("2015" | "2018") => "1",
        Some("2021") => "2",
        Some(_) => "3",
    };
    named.cloned().unwrap_or(by_edition.into())
}
