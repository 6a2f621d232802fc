//! Has cargo download a published version of a crate.

use super::configuration::cargo_home;
use super::messages;
use super::project::{blank_manifest, table};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use veq_core::{Cancel, Key};
use veq_db::toolchain::Toolchain;
use veq_db::{Failure, Fallible};

/// The crate's manifest, among cargo's own downloads. cargo starts only the first time.
pub fn manifest(name: &str, version: &str, shared_builds: &Path) -> Fallible<PathBuf> {
    let failure = |cause: &dyn std::fmt::Display| {
        Failure::Message(format!("cannot get `crate:{name}@{version}`: {cause}"))
    };
    let key = Key::of(
        "published",
        &(name, version, std::env::var_os("CARGO_HOME")),
    );
    let note = shared_builds.join(format!("published-{}", key.short()));
    let noted = fs::read_to_string(&note).map(PathBuf::from);
    if let Some(manifest) = noted.ok().filter(|manifest| manifest.is_file()) {
        return Ok(manifest);
    }

    let toolchain = Toolchain::find(shared_builds)?;
    let scratch = tempfile::tempdir().map_err(|error| failure(&error))?;
    let project = scratch.path().join("Cargo.toml");
    let require = |requirement: &str| {
        let mut contents = blank_manifest();
        let dependency = table([
            ("version", requirement.into()),
            ("default-features", false.into()),
        ]);
        contents.insert("dependencies".into(), table([(name, dependency)]));
        fs::write(&project, contents.to_string()).map_err(|error| error.to_string())
    };
    let cargo = |subcommand| messages::cargo(&toolchain, Path::new("."), subcommand, &project);
    let cancel = Cancel::default();
    let download = || {
        let platform = ["--filter-platform", toolchain.target()];
        let metadata = messages::metadata(cargo("metadata").args(platform), &cancel)
            .map_err(|complaint| format!("cargo says\n{complaint}"))?;
        let release = |version: &str| version.split('+').next().map(String::from);
        let mut packages = metadata.packages.into_iter();
        packages
            .find(|package| package.name == name && release(&package.version) == release(version))
            .map(|package| package.manifest_path)
            .ok_or_else(|| String::from("it has no library"))
    };
    // cargo gives a yanked version only to a lock file that names it.
    let as_yanked = || {
        require("*")?;
        messages::run(cargo("update").args([name, "--precise", version]), &cancel).1?;
        download()
    };
    let manifest = require(&format!("={version}"))
        .and_then(|()| download())
        .or_else(|complaint| as_yanked().map_err(|_| complaint))
        .or_else(|complaint| unresolved(&toolchain, name, version).ok_or(complaint))
        .map_err(|complaint| failure(&complaint))?;
    // Without the note, the next run asks again.
    let _ = fs::write(note, manifest.as_os_str().as_encoded_bytes());
    Ok(manifest)
}

/// Downloads a version whose dependencies cargo cannot resolve, as those of other targets may have
/// been yanked. cargo does not say where it puts it, so only one registry may have it.
fn unresolved(toolchain: &Toolchain, name: &str, version: &str) -> Option<PathBuf> {
    let mut command = Command::new(toolchain.cargo());
    command.args([
        "info",
        "--quiet",
        "--registry=crates-io",
        &format!("{name}@{version}"),
    ]);
    messages::run(&mut command, &Cancel::default()).1.ok()?;
    let registries = fs::read_dir(cargo_home()?.join("registry/src")).ok()?;
    let manifests = registries
        .flatten()
        .map(|it| it.path().join(format!("{name}-{version}/Cargo.toml")));
    let found: Vec<PathBuf> = manifests.filter(|file| file.is_file()).collect();
    let [only] = found.try_into().ok()?;
    Some(only)
}
