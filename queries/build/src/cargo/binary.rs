//! Lets a binary's stand-in depend on the library of its own package.

use super::messages::Manifest;
use super::project::table;
use toml::{Table, Value};

/// The name of the stand-in, as cargo refuses two packages of one name and version.
pub fn stand_in_name(package: &Manifest) -> String {
    format!("{}-binary", package.name)
}

pub fn has_library(package: &Manifest) -> bool {
    let mut targets = package.targets.iter();
    targets.any(|target| ["lib", "rlib", "proc-macro"].iter().any(|it| target.is(it)))
}

/// The package's manifest `own`, made that of another package which depends on it. Each feature
/// turns on the library's of that name.
pub fn beside_library(mut own: Table, package: &Manifest) -> Table {
    let name = &package.name;
    if let Some(Value::Table(header)) = own.get_mut("package") {
        header.insert("name".into(), stand_in_name(package).into());
        header.remove("links");
    }
    let features = package.features.iter().map(|(feature, list)| {
        let list = list.iter().cloned().chain([format!("{name}/{feature}")]);
        (feature.as_str(), Vec::from_iter(list).into())
    });
    own.insert("features".into(), table(features));
    let library = table([("path", ".".into()), ("default-features", false.into())]);
    if let Value::Table(dependencies) = own.entry("dependencies").or_insert(table([])) {
        dependencies.insert(name.clone(), library);
    }
    own
}
