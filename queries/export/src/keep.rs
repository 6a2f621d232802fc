//! The projects in `harness_path`: those that are kept, and those that are the user's own.

use crate::folder::Owned;
use crate::folder::{self, Files};
use crate::graft;
use crate::project::{Project, project};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use veq_build::rustc::Compiler;
use veq_core::Key;
use veq_db::record::Address;
use veq_db::settings::outside::Kind;
use veq_db::{Comparison, Db, Event, Failure, Fallible, record, unwind_if_cancelled};
use veq_harness::plan::plan;
use veq_harness::task::tasks;

/// The folders of a project that hold nothing for the user to edit.
const GENERATED: [&str; 3] = ["old", "new", "support"];

/// A harness that the user may have changed, as it stands when it is about to run.
#[derive(Clone, Debug, PartialEq)]
pub struct Custom {
    pub folder: PathBuf,
    /// The hash of all its files.
    pub key: Key,
}

/// Leaves `harness_path` as the settings say, once a comparison has its verdicts.
pub fn settle(db: &dyn Db, comparison: Comparison, kind: Kind) -> Fallible<()> {
    let outside = &comparison.checks(db).outside;
    let (table, folder) = (outside.table(kind), folder_of(db, comparison, kind));
    if !table.is_listed || table.is_users {
        return Ok(());
    }
    if outside.is_custom(kind) {
        let was_written = custom(db, comparison, kind).as_ref()?.is_some();
        if was_written && !table.keep_harness {
            let removed = Owned::open(&folder).remove();
            removed.map_err(|error| Failure::io("remove", &folder, error))?;
        }
    } else if table.keep_harness && !Owned::open(&folder).is_current(stamp(db, comparison, kind)?) {
        write(db, comparison, kind, &folder)?;
    }
    Ok(())
}

/// Readies the user's own harness, if there is one that can run. This runs `pre_fuzz_cmd`.
#[salsa::tracked]
pub fn custom(db: &dyn Db, comparison: Comparison, kind: Kind) -> Fallible<Option<Custom>> {
    let outside = &comparison.checks(db).outside;
    let (table, folder) = (outside.table(kind), folder_of(db, comparison, kind));
    if !outside.is_custom(kind) || table.is_users && table.tool.is_none() {
        return Ok(None);
    }
    db.report_untracked_read();
    if table.is_users {
        refresh(db, comparison, kind, &folder)?;
    } else if !write(db, comparison, kind, &folder)? {
        return Ok(None);
    }
    if let Some(script) = outside
        .afl
        .pre_fuzz_cmd
        .as_ref()
        .filter(|_| kind == Kind::Afl)
    {
        let mut command = Command::new("sh");
        command
            .args(["-c", script])
            .current_dir(Path::new(".").join(&outside.folder));
        let ran = veq_outside::run(&mut command, &db.host().cancel());
        if !table.is_users {
            let adopted = Owned::open(&folder).adopt_changes();
            adopted.map_err(|error| Failure::io("write to", &folder, error))?;
        }
        unwind_if_cancelled(db);
        if let Some(ran) = ran.map_err(Failure::Message)?.filter(|ran| !ran.succeeded) {
            return Err(Failure::Message(
                ran.complaint(&format!("`pre_fuzz_cmd` failed: {script}")),
            ));
        }
    }
    let key = Key::of("custom", &read(&folder)?);
    let folder =
        std::path::absolute(&folder).map_err(|error| Failure::io("read", &folder, error))?;
    Ok(Some(Custom { folder, key }))
}

/// The keys of the user's own harnesses, on which every outcome rests.
pub fn custom_keys(db: &dyn Db, comparison: Comparison) -> Fallible<Vec<Option<Key>>> {
    let outside = &comparison.checks(db).outside;
    let kinds = Kind::COMPONENTS
        .into_iter()
        .filter(|&kind| outside.is_custom(kind));
    let key = |kind| {
        Ok(custom(db, comparison, kind)
            .as_ref()?
            .as_ref()
            .map(|custom| custom.key))
    };
    kinds.map(key).collect()
}

/// Where a tool's output is stored, by the key of its task or of the user's own harness.
pub fn output_address(kind: Kind, key: Key) -> Address {
    record::Kind::Build.at(Key::of("output", &(kind, key)))
}

impl Custom {
    /// Whether the files are still those that the key covers.
    pub fn is_unchanged(&self) -> bool {
        read(&self.folder).is_ok_and(|files| Key::of("custom", &files) == self.key)
    }

    /// A function that must not be run on made-up inputs, and that the harness's own code names.
    pub fn barred_function(&self, db: &dyn Db, comparison: Comparison) -> Fallible<Option<String>> {
        let is_side = |file: &Path| {
            let name = file.strip_prefix("src").unwrap_or(file).to_string_lossy();
            is_generated(file) || name.starts_with("mod1") || name.starts_with("mod2")
        };
        let mut words = HashSet::new();
        for (file, contents) in read(&self.folder)? {
            if file.extension().is_some_and(|it| it == "rs") && !is_side(&file) {
                let text = String::from_utf8_lossy(&contents);
                words.extend(
                    graft::tokens(&text)
                        .into_iter()
                        .map(|bytes| text[bytes].to_string()),
                );
            }
        }
        let all = &tasks(db, comparison).as_ref()?.by_name;
        let mut barred = all.iter().filter(|(name, task)| {
            let reaches_out = task
                .entries
                .iter()
                .flatten()
                .any(|it| !it.outside_calls.is_empty());
            !name.sequences && task.harness.is_err() && (reaches_out || task.is_unsafe)
        });
        let is_named = |name: &str| {
            name.rsplit("::")
                .next()
                .is_some_and(|it| words.contains(it))
        };
        Ok(barred
            .find(|(name, _)| is_named(&name.name))
            .map(|(name, _)| name.name.clone()))
    }
}

/// Says whether the project could be written. A folder that is in the way costs only a warning.
fn write(db: &dyn Db, comparison: Comparison, kind: Kind, folder: &Path) -> Fallible<bool> {
    let (project, stamp) = (whole(db, comparison, kind)?, stamp(db, comparison, kind)?);
    let written = Owned::open(folder).write(&project.files, &[], stamp);
    if let Err(cause) = &written {
        let table = ["pbt", "diff_fuzz", "kani"][kind as usize];
        db.host().note(Event::Warning(format!(
            "no harness is written to `{}`, as {cause}; under [{table}], set `gen_harness = false` to run that project, or choose another `harness_path`",
            folder.display()
        )));
    }
    Ok(written.is_ok())
}

/// Gives a project that veq once wrote today's sides, so that it never tests stale ones.
fn refresh(db: &dyn Db, comparison: Comparison, kind: Kind, folder: &Path) -> Fallible<()> {
    if !folder.join("Cargo.toml").is_file() {
        let advice = "`gen_harness` is false, but it has no Cargo.toml; `veq export` writes a project to start from";
        return Err(Failure::io("run", folder, advice));
    }
    let mut owned = Owned::open(folder);
    if !owned.lists(Path::new("Cargo.toml")) {
        return Ok(());
    }
    let mut files = whole(db, comparison, kind)?.files;
    let is_copy = |file: &Path| file.to_string_lossy().starts_with("src/mod");
    files.retain(|file, contents| {
        let is_derived = is_copy(file) || file == Path::new("src/types.rs");
        is_generated(file) || is_derived && !owned.is_in_the_way(file, contents)
    });
    let unwritable = |error| Failure::io("bring the sides up to date in", folder, error);
    owned.update(&files).map_err(unwritable)
}

/// The project for every task. It is stored, so that a rerun parses nothing.
fn whole(db: &dyn Db, comparison: Comparison, kind: Kind) -> Fallible<Project> {
    let address = record::Kind::Build.at(stamp(db, comparison, kind)?);
    if let Some(project) = address.load(&**db.host()) {
        return Ok(project);
    }
    let project = project(db, comparison, kind, &|_| true)?;
    if comparison.checks(db).outside.is_custom(kind) {
        address.save(&**db.host(), &project);
    }
    Ok(project)
}

/// Stands for all that a project is made from.
fn stamp(db: &dyn Db, comparison: Comparison, kind: Kind) -> Fallible<Key> {
    let (checks, plan) = (comparison.checks(db), plan(db, comparison).as_ref()?);
    let settings = (&checks.outside, &checks.pbt, &checks.without_preconditions);
    let sides = (
        comparison.subjects(db).to_string(),
        plan,
        Compiler::new(db, comparison).key(),
    );
    Ok(Key::of("project", &(kind, settings, sides)))
}

fn folder_of(db: &dyn Db, comparison: Comparison, kind: Kind) -> PathBuf {
    let outside = &comparison.checks(db).outside;
    let (path, label) = (
        &outside.table(kind).harness_path,
        comparison.subjects(db).to_string(),
    );
    match outside.are_several {
        true => path.join(label.replace(|it: char| !it.is_alphanumeric(), "-")),
        false => path.clone(),
    }
}

fn is_generated(file: &Path) -> bool {
    GENERATED.iter().any(|folder| file.starts_with(folder))
}

fn read(folder: &Path) -> Fallible<Files> {
    folder::read(folder).map_err(|error| Failure::io("read", folder, error))
}
