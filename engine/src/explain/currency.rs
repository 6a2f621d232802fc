//! Whether a stored verdict is still the one that a run would give.

use crate::database::hash;
use crate::history::{self, BaseSnapshot, Record, Snapshot};
use crate::report::Root;
use crate::sides::Base;
use std::path::Path;
use veq_db as db;
use veq_db::TaskName;
use veq_db::toolchain::Toolchain;

pub struct Currency {
    /// What has changed since the verdict was given. With none, it is current.
    pub doubts: Vec<String>,
    /// Where the sides are now.
    pub roots: [Root; 2],
}

impl Currency {
    /// Only rustc could tell that an edit leaves a function alone, so any edit is a doubt.
    pub fn of(
        snapshot: &Snapshot,
        base: Option<&BaseSnapshot>,
        record: &Record,
        name: &TaskName,
        toolchain: Option<&Toolchain>,
    ) -> Currency {
        let is_here = snapshot.roots.iter().any(|root| Path::new(root).exists());
        let folder = Path::new(if is_here { "" } else { &snapshot.folder });
        let mut doubts = Vec::new();
        if let Some(BaseSnapshot {
            path,
            revision,
            key,
        }) = base
        {
            match Base::find(&folder.join(path), revision) {
                Ok(now) if now.key() == *key => {}
                Ok(now) => doubts.push(format!(
                    "the base has changed: `{revision}` now gives other files ({})",
                    now.description
                )),
                Err(_) => doubts.push(format!("the base `{revision}` is no longer found")),
            }
        }
        for (file, key) in &snapshot.files {
            match (key, hash(&db::read(&folder.join(file)))) {
                (then, now) if *then == now => {}
                (None, _) => doubts.push(format!("`{file}` has appeared")),
                (_, None) => doubts.push(format!("`{file}` is gone")),
                _ => doubts.push(format!("`{file}` has changed")),
            }
        }
        let variables = snapshot.plan.changed_variables().into_iter();
        doubts.extend(variables.map(|name| format!("the variable {name} has changed")));

        let settings = &record.settings;
        let key = snapshot.plan.tasks.get(name).map(|planned| planned.key);
        let toolchain = toolchain.map(history::toolchain_key);
        doubts.extend(history::named(&[
            (
                key != Some(record.key) || *settings != snapshot.settings,
                "its code or settings have changed, and no run has checked it since",
            ),
            (
                settings.checker != crate::host::checker(),
                "veq has changed",
            ),
            (
                toolchain.is_some_and(|now| now != settings.toolchain),
                "the toolchain has changed",
            ),
            (toolchain.is_none(), "veq has not used this toolchain yet"),
        ]));
        Currency {
            doubts,
            roots: roots(snapshot, base, folder),
        }
    }
}

fn roots(snapshot: &Snapshot, base: Option<&BaseSnapshot>, folder: &Path) -> [Root; 2] {
    let [old, new] = snapshot.roots.each_ref().map(|root| folder.join(root));
    let labels = snapshot.label.split_once(" against ").unwrap_or_default();
    let real = new.canonicalize().unwrap_or_default();
    let top = real.ancestors().find(|it| it.join(".git").exists());
    let old = match base.zip(top) {
        Some((base, top)) => Root::in_revision(&old, &base.revision, top),
        None => Root::labelled(&old, labels.1.split(", ").next().unwrap_or_default()),
    };
    [old, Root::labelled(&new, labels.0)]
}
