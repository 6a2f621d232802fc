//! Has cargo download a published version of a crate.

use super::messages;
use super::project::{blank_manifest, table};
use crate::failure::{Failure, Fallible};
use crate::key::Key;
use crate::toolchain::Toolchain;
use std::fs;
use std::path::{Path, PathBuf};
use veq_core::Cancel;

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
        messages::metadata(cargo("metadata").args(platform), &cancel)
    };
    let metadata = require(&format!("={version}")).and_then(|()| download());
    // cargo gives a yanked version only to a lock file that names it.
    let metadata = metadata.or_else(|complaint| match complaint.contains("yanked") {
        true => {
            require("*")?;
            messages::run(cargo("update").args([name, "--precise", version]), &cancel).1?;
            download()
        }
        false => Err(complaint),
    });
    let metadata =
        metadata.map_err(|complaint| failure(&format_args!("cargo says\n{complaint}")))?;
    let release = |version: &str| version.split('+').next().map(String::from);
    let mut packages = metadata.packages.into_iter();
    let package = packages
        .find(|package| package.name == name && release(&package.version) == release(version))
        .ok_or_else(|| failure(&"it has no library"))?;
    // Without the note, the next run asks again.
    let _ = fs::write(note, package.manifest_path.as_os_str().as_encoded_bytes());
    Ok(package.manifest_path)
}
