//! Lists a workspace's members from its manifests, so that an unchanged rerun starts no cargo.

use super::MANIFEST;
use serde::Deserialize;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use veq_db::{Failure, Fallible};

#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    pub name: String,
    pub manifest: PathBuf,
    pub code: Code,
}

/// What a package has to compare.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Code {
    /// A library, or a binary that stands out.
    Comparable,
    SeveralBinaries,
    Macro,
    /// Only tests, examples or benchmarks.
    Absent,
}

#[derive(Deserialize)]
struct Manifest {
    package: Option<Package>,
    lib: Option<Target>,
    #[serde(default)]
    bin: Vec<Target>,
    workspace: Option<Workspace>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Package {
    name: String,
    default_run: Option<String>,
    autolib: Option<bool>,
    autobins: Option<bool>,
}

#[derive(Deserialize)]
struct Target {
    name: Option<String>,
    path: Option<PathBuf>,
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

/// What `cargo build` would build there, less the procedural macros and the packages of tests among
/// several. If the workspace's own package is one of tests, its members stand in.
pub fn default_members(file: &Path) -> Fallible<Vec<Member>> {
    let manifest = read(file)?;
    let own = manifest.member(file);
    let workspace = manifest.workspace.unwrap_or_default();
    let mut members = match (&workspace.default_members, own) {
        (None, Some(own)) if own.code != Code::Absent || workspace.members.is_empty() => {
            return Ok(vec![own]);
        }
        (listed, _) => workspace.expand(file, listed.as_ref().unwrap_or(&workspace.members))?,
    };
    members.retain(|member| matches!(member.code, Code::Comparable | Code::SeveralBinaries));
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
        let package = self.package.as_ref()?;
        Some(Member {
            name: package.name.clone(),
            manifest: file.into(),
            code: self.code(package, file.parent()?),
        })
    }

    fn code(&self, package: &Package, folder: &Path) -> Code {
        match &self.lib {
            Some(library) if library.proc_macro => return Code::Macro,
            Some(_) => return Code::Comparable,
            None if package.autolib != Some(false) && folder.join("src/lib.rs").exists() => {
                return Code::Comparable;
            }
            None => {}
        }
        let binaries = self.binaries(package, folder);
        let preferred = package.default_run.as_ref().unwrap_or(&package.name);
        match binaries.len() {
            0 => Code::Absent,
            1 => Code::Comparable,
            _ if binaries.contains(preferred) => Code::Comparable,
            _ => Code::SeveralBinaries,
        }
    }

    /// The names of those that are declared, and of those that cargo finds by itself.
    fn binaries(&self, package: &Package, folder: &Path) -> BTreeSet<String> {
        let mut names: BTreeSet<_> = self.bin.iter().filter_map(|it| it.name.clone()).collect();
        if package.autobins == Some(false) {
            return names;
        }
        let mut found = vec![(package.name.clone(), folder.join("src/main.rs"))];
        for entry in std::fs::read_dir(folder.join("src/bin"))
            .into_iter()
            .flatten()
            .flatten()
        {
            let name = entry.file_name().to_string_lossy().into_owned();
            found.push(match name.strip_suffix(".rs") {
                Some(stem) => (stem.into(), entry.path()),
                None => (name, entry.path().join("main.rs")),
            });
        }
        let declared = self.bin.iter().filter_map(|it| it.path.as_ref());
        let declared: Vec<PathBuf> = declared.map(|path| folder.join(path)).collect();
        found.retain(|(_, file)| file.is_file() && !declared.contains(file));
        names.extend(found.into_iter().map(|(name, _)| name));
        names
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
    crate::toml_file::read(file)
}
