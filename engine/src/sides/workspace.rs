//! Lists a workspace's members from its manifests, so that an unchanged rerun starts no cargo.

use super::MANIFEST;
use serde::Deserialize;
use std::path::{Path, PathBuf};
use veq_queries::{Failure, Fallible};

#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    pub name: String,
    pub manifest: PathBuf,
    is_macro: bool,
}

#[derive(Deserialize)]
struct Manifest {
    package: Option<Package>,
    lib: Option<Target>,
    workspace: Option<Workspace>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
}

#[derive(Deserialize)]
struct Target {
    #[serde(default, rename = "proc-macro", alias = "proc_macro")]
    proc_macro: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Workspace {
    members: Vec<String>,
    default_members: Option<Vec<String>>,
    exclude: Vec<PathBuf>,
}

/// The folder of the manifest that cargo would use here, or else this one.
pub fn nearest() -> PathBuf {
    let depth = std::env::current_dir().map_or(0, |here| here.ancestors().count());
    let mut folders = (1..depth).map(|up| PathBuf::from_iter(vec![".."; up]));
    let above = || folders.find(|folder| folder.join(MANIFEST).is_file());
    let above = (!Path::new(MANIFEST).is_file()).then(above);
    above.flatten().unwrap_or(".".into())
}

/// The manifest's own package, and then its workspace's members.
pub fn packages(file: &Path) -> Fallible<Vec<Member>> {
    let manifest = read(file)?;
    let mut all = Vec::from_iter(manifest.member(file));
    if let Some(workspace) = &manifest.workspace {
        all.extend(workspace.expand(file, &workspace.members)?);
    }
    Ok(all)
}

/// What `cargo build` would build there, less the procedural macros among several.
pub fn default_members(file: &Path) -> Fallible<Vec<Member>> {
    let manifest = read(file)?;
    let own = manifest.member(file);
    let workspace = manifest.workspace.unwrap_or_default();
    let mut members = match (&workspace.default_members, own) {
        (None, Some(own)) => return Ok(vec![own]),
        (listed, _) => workspace.expand(file, listed.as_ref().unwrap_or(&workspace.members))?,
    };
    members.retain(|member| !member.is_macro);
    Ok(members)
}

/// The member of that name, or else the manifest's own package.
pub fn choose(file: &Path, name: Option<&str>) -> Fallible<Member> {
    let own = read(file)?.member(file);
    if let Some(own) = own.filter(|own| name.is_none_or(|name| name == own.name)) {
        return Ok(own);
    }
    let all = packages(file)?;
    let found = all.iter().find(|member| Some(member.name.as_str()) == name);
    found.cloned().ok_or_else(|| {
        let names: Vec<_> = all.iter().map(|member| member.name.as_str()).collect();
        let fault = match name {
            Some(name) => format!("it has no package `{name}`"),
            None => "it is a workspace with no package of its own".into(),
        };
        let advice = format!("{fault}; choose one with --package: {}", names.join(", "));
        Failure::io("check", file, advice)
    })
}

impl Manifest {
    fn member(&self, file: &Path) -> Option<Member> {
        Some(Member {
            name: self.package.as_ref()?.name.clone(),
            manifest: file.into(),
            is_macro: self.lib.as_ref().is_some_and(|library| library.proc_macro),
        })
    }
}

impl Workspace {
    fn expand(&self, file: &Path, patterns: &[String]) -> Fallible<Vec<Member>> {
        let folder = file.parent().unwrap_or(Path::new(""));
        let escaped = PathBuf::from(glob::Pattern::escape(&folder.to_string_lossy()));
        let mut members: Vec<Member> = Vec::new();
        for pattern in patterns {
            let found = glob::glob(&escaped.join(pattern).join(MANIFEST).to_string_lossy());
            for manifest in found
                .map_err(|error| Failure::io("read", file, error))?
                .flatten()
            {
                let mut excluded = self.exclude.iter();
                if !pattern.contains(['*', '?', '['])
                    || !excluded.any(|excluded| manifest.starts_with(folder.join(excluded)))
                {
                    let is_new = |new: &Member| members.iter().all(|old| old.name != new.name);
                    let member = read(&manifest)?.member(&manifest).filter(is_new);
                    members.extend(member);
                }
            }
        }
        Ok(members)
    }
}

fn read(file: &Path) -> Fallible<Manifest> {
    crate::config::read_toml(file)
}
