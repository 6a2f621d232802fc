//! Intended differences, each of which holds for one version of both sides' code.

use std::path::Path;
use veq_core::Key;
use veq_db::TaskName;
use veq_db::paths::{real_path, relative};
use veq_db::settings::Subjects;

/// One `[[accept]]` table of the configuration.
#[derive(Clone, Debug, PartialEq, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Acceptance {
    name: String,
    /// The hash of both sides' code when it was accepted.
    code: String,
    reason: Option<String>,
    /// What was compared, as [`describe`] gives it. It tells which table to renew, and has no say
    /// in whether the acceptance holds. The first release wrote none.
    sides: Option<String>,
    /// Whether `code` is that of the release profile. One for debug also covers release, in a run
    /// that checks both.
    #[serde(default)]
    release: bool,
    #[serde(skip)]
    is_for_other_sides: bool,
}

/// What the acceptances say about one pair.
#[derive(Clone, Debug, PartialEq)]
pub enum Standing {
    Unmentioned,
    Accepted {
        reason: Option<String>,
    },
    /// It was accepted for other code.
    Lapsed,
}

impl Standing {
    pub fn is_accepted(&self) -> bool {
        matches!(self, Standing::Accepted { .. })
    }

    pub fn of(acceptances: &[Acceptance], name: &TaskName, code: Key, release: bool) -> Standing {
        let mut standing = Standing::Unmentioned;
        let is_for_it = |it: &&Acceptance| it.name == name.name && it.release == release;
        for acceptance in acceptances.iter().filter(is_for_it) {
            if acceptance.code == code.short() {
                return Standing::Accepted {
                    reason: acceptance.reason.clone(),
                };
            }
            if !acceptance.is_for_other_sides {
                standing = Standing::Lapsed;
            }
        }
        standing
    }
}

/// The acceptances, where those that were made for other sides than a run's do not count as lapsed.
pub fn for_run(
    acceptances: &[Acceptance],
    subjects: &[Subjects],
    folder: &Path,
) -> Vec<Acceptance> {
    let mut acceptances = acceptances.to_vec();
    let compared = Vec::from_iter(subjects.iter().map(|it| describe(it, folder)));
    for acceptance in &mut acceptances {
        let sides = acceptance.sides.as_ref();
        acceptance.is_for_other_sides = sides.is_some_and(|sides| !compared.contains(sides));
    }
    acceptances
}

/// Such as `new.rs against old.rs`, with all else that chooses their code. Paths start at the
/// configuration's folder, however they were written.
pub fn describe(subjects: &Subjects, folder: &Path) -> String {
    let folder = folder.join(".").canonicalize().unwrap_or_default();
    let shown = |file: &Path| {
        let real = real_path(file).unwrap_or_else(|_| file.into());
        let place = match real.parent() {
            Some(package) if real.ends_with(crate::sides::MANIFEST) => package,
            _ => &real,
        };
        relative(&folder, place).display().to_string()
    };
    let [old, new] = [0, 1].map(|side| {
        let setup = &subjects.setups[side];
        match &setup.library {
            _ if setup.working_tree.is_some() => setup.label.clone(),
            Some(library) if library.published => setup.label.clone(),
            Some(library) => shown(&library.path),
            None => shown(&subjects.sides[side]),
        }
    });
    let mut parts = vec![format!("{new} against {old}")];
    if let Some(library) = subjects
        .setups
        .iter()
        .rev()
        .find_map(|it| it.library.as_ref())
    {
        if !subjects.sides.contains(&library.path) {
            parts.push(format!("driver {}", shown(&subjects.sides[1])));
        }
        parts.extend(library.binary.iter().map(|name| format!("binary {name}")));
        let features = &library.features;
        parts.extend(features.named.iter().map(|name| format!("feature {name}")));
        if features.no_default {
            parts.push("no default features".into());
        }
        if features.all {
            parts.push("all features".into());
        }
    }
    let adapters = subjects.setups.iter().flat_map(|setup| &setup.adapter);
    parts.extend(adapters.map(|adapter| format!("adapter {}", shown(adapter))));
    parts.join(", ")
}
