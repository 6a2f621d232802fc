//! The sides of `--base`: a file, a package or a workspace's members, then and now.

use super::checkout::Checkout;
use super::submodules::Missing;
use super::workspace::{self, Code, Member};
use super::{Base, Found, Gap, MANIFEST, Named, file_of, label_of};
use crate::options::CheckOptions;
use crate::user_cache;
use std::path::{Path, PathBuf};
use veq_db::{Failure, Fallible};

const REMOVED: &str = "this package is no longer in the workspace";
const EMPTIED: &str = "this package no longer has a library or a binary";
const AMBIGUOUS: &str = "this package has several binaries, and `default-run` picks none";

/// The folders of a workspace whose packages only exercise the others.
const EXERCISES: [&str; 4] = ["benches", "examples", "fuzz", "tests"];

/// The files or manifests to compare, and what is left out.
#[derive(Default)]
struct Versions {
    pairs: Vec<[PathBuf; 2]>,
    others: Vec<[PathBuf; 2]>,
    gaps: Vec<Gap>,
}

pub fn sides(options: &CheckOptions, revision: &str) -> Fallible<Named> {
    let path = options.sides.path();
    let file = file_of(&path)?;
    let base = Base::find(&path, revision)?;
    let checkout = Checkout::new(&base, &user_cache::choose(options)?)?;
    let is_cargos = file.ends_with(MANIFEST);
    if is_cargos || options.sides.driver.is_some() {
        checkout.refuse_todays_configuration()?;
    }
    let mut versions = Versions::default();
    match is_cargos {
        true => versions.add_members(&checkout, &file, options.sides.package.as_deref())?,
        false => versions
            .pairs
            .push([checkout.path_of(&file)?, file.clone()]),
    }

    let mut warnings = Vec::new();
    for missing in &base.submodules.missing {
        let Missing { path: name, advice } = missing;
        let reason = format!("git lacks this submodule as it was at `{revision}`; {advice}");
        warnings.push(format!("`{name}`: {reason}"));
        // A loose file does not compile without it. A build script may go on without it.
        if is_cargos {
            versions.add_gap(name, &reason, &file);
        }
    }
    if versions.pairs.is_empty() {
        let cause = match versions.gaps.first() {
            Some(gap) => format!("`{}`: {}", gap.name, gap.reason),
            None => format!("no such package with a library or a binary is there at `{revision}`"),
        };
        return Err(Failure::io("check", &path, cause));
    }

    let compare = |[then, now]: [PathBuf; 2]| {
        let found = |label, path, working_tree| Found {
            label,
            path,
            published: false,
            working_tree,
        };
        let old = found(revision.into(), then, Some(checkout.top.clone()));
        let new = found(label_of(&now), now, None);
        options.sides.pair().between([old, new], Path::new(""))
    };
    let subjects = versions.pairs.into_iter().map(compare);
    Ok(Named {
        subjects: subjects.collect::<Fallible<_>>()?,
        others: (versions.others.into_iter().map(compare)).collect::<Fallible<_>>()?,
        base: Some(base),
        gaps: versions.gaps,
        warnings,
    })
}

impl Versions {
    /// A workspace with no member chosen stands for all of them.
    fn add_members(
        &mut self,
        checkout: &Checkout,
        file: &Path,
        chosen: Option<&str>,
    ) -> Fallible<()> {
        let old_file = checkout.path_of(file)?;
        let earlier = workspace::packages(&old_file)?;
        let members = match chosen {
            None => workspace::default_members(file)?,
            name => vec![workspace::choose(file, name)?],
        };
        let mut matched = Vec::new();
        for now in members {
            let namesake = earlier.iter().find(|then| then.name == now.name).cloned();
            let Some(then) = namesake.or_else(|| in_place(checkout, &now)) else {
                continue;
            };
            matched.push(then.manifest.clone());
            if [then.code, now.code].contains(&Code::SeveralBinaries) {
                self.add_gap(&now.name, AMBIGUOUS, file);
            } else if then.code != Code::Absent {
                self.pairs.push([then.manifest, now.manifest]);
            }
        }
        if chosen.is_some() {
            return Ok(());
        }

        let present = workspace::packages(file)?;
        let top = file.parent().unwrap_or(file);
        for now in &present {
            let mut folders = now.manifest.strip_prefix(top).into_iter().flatten();
            let is_exercise = folders.any(|folder| EXERCISES.iter().any(|it| folder == *it));
            if let Some(then) = earlier.iter().find(|then| then.name == now.name)
                && !(is_exercise || then.code == Code::Absent || matched.contains(&then.manifest))
            {
                let pair = [then.manifest.clone(), now.manifest.clone()];
                self.others.push(pair);
            }
        }
        for then in workspace::default_members(&old_file)? {
            if matched.contains(&then.manifest) || then.code == Code::Absent {
                continue;
            }
            match present.iter().find(|now| now.name == then.name) {
                None => self.add_gap(&then.name, REMOVED, file),
                Some(now) if now.code == Code::Absent => self.add_gap(&then.name, EMPTIED, file),
                Some(_) => {}
            }
        }
        Ok(())
    }

    fn add_gap(&mut self, name: &str, reason: &str, manifest: &Path) {
        self.gaps.push(Gap {
            name: name.into(),
            reason: reason.into(),
            manifest: manifest.into(),
        });
    }
}

/// The package that was in the same folder, under another name.
fn in_place(checkout: &Checkout, now: &Member) -> Option<Member> {
    let manifest = checkout.path_of(&now.manifest).ok()?;
    // If it cannot be read, cargo says why.
    let unread = || Member {
        manifest: manifest.clone(),
        ..now.clone()
    };
    Some(workspace::choose(&manifest, None).unwrap_or_else(|_| unread()))
}
