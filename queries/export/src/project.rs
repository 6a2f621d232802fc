//! Puts a project together.

use crate::folder::Files;
use crate::harnesses::Writer;
use crate::mirror::Mirrors;
use crate::side::{self, Entries};
use crate::subject::{self, Subject};
use crate::{code, manifest, modules, plain, scalars};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use veq_build::rustc::Compiler;
use veq_build::source::source;
use veq_core::{Counterexample, Side};
use veq_db::paths::{real_path, relative};
use veq_db::settings::outside::Kind;
use veq_db::{Comparison, Db, Failure, Fallible, TaskName};
use veq_harness::code::{Span, side_build, side_code};
use veq_harness::matching::matching;
use veq_harness::pieces::{surviving_pieces, surviving_translation};
use veq_harness::plan::plan;
use veq_harness::specification::Contracts;
use veq_harness::task::{Task, tasks};

/// The most of the code's constants that a project's inputs lean towards.
const CONSTANT_LIMIT: usize = 128;

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Project {
    pub files: Files,
    /// The copies that a build script keeps fresh.
    pub followed: Vec<PathBuf>,
    pub exported: Vec<TaskName>,
    /// The tasks that it cannot check, and why.
    pub left_out: BTreeMap<TaskName, String>,
}

/// A project that checks the chosen tasks on any input.
pub fn project(
    db: &dyn Db,
    comparison: Comparison,
    kind: Kind,
    is_chosen: &dyn Fn(&TaskName) -> bool,
) -> Fallible<Project> {
    let mut maker = Maker::new(db, comparison, kind, is_chosen)?;
    let mut entries = Entries::new(&maker.subjects);
    // A subject that cannot be written must leave nothing behind, so it is tried apart first.
    let mut failures = BTreeMap::new();
    maker.subjects.retain(|subject| {
        let mut writer = writer(db, comparison, kind, &entries);
        let written = match kind {
            Kind::Alive2 => scalars::items(subject, &entries),
            _ => Ok(writer.harness(subject)),
        };
        let unwritable = "one of its types has no values, or holds only lists of itself";
        let failure = written
            .err()
            .or(writer.mirrors.has_failed.then(|| unwritable.into()));
        failure
            .map(|why| failures.insert(subject.name.clone(), why))
            .is_none()
    });
    maker.project.left_out.extend(failures);
    entries = Entries::new(&maker.subjects);

    let mut writer = writer(db, comparison, kind, &entries);
    let items = maker.subjects.iter().map(|subject| match kind {
        Kind::Alive2 => scalars::items(subject, &entries).unwrap_or_default(),
        _ => writer.harness(subject),
    });
    let items: Vec<_> = items.collect();
    maker.finish(&writer, &items, None)
}

/// A project at `home` with a test of one counterexample. It follows edits to the sides.
pub fn test_project(
    db: &dyn Db,
    comparison: Comparison,
    found: &BTreeMap<TaskName, Counterexample>,
    home: &Path,
) -> Fallible<Project> {
    let maker = Maker::new(db, comparison, Kind::Test, &|name| found.contains_key(name))?;
    let entries = Entries::new(&maker.subjects);
    let mut writer = writer(db, comparison, Kind::Test, &entries);
    let tests = maker
        .subjects
        .iter()
        .map(|it| writer.test(it, &found[&it.name]));
    let tests: Vec<_> = tests.collect();
    if writer.mirrors.has_failed {
        return Err(Failure::Message("its types cannot be written out".into()));
    }
    maker.finish(&writer, &tests, Some(home))
}

/// The same as one file in the folder `home`, if that can be written and compiles, and its edition.
pub fn test_file(
    db: &dyn Db,
    comparison: Comparison,
    (name, found): (&TaskName, &Counterexample),
    home: &Path,
) -> Fallible<Option<(String, String)>> {
    let maker = Maker::new(db, comparison, Kind::Test, &|other| other == name)?;
    let (subjects, matching) = (comparison.subjects(db), matching(db, comparison).as_ref()?);
    let is_loose =
        |setup: &veq_db::settings::Setup| setup.library.is_none() && setup.adapter.is_none();
    let [old, new] = subjects.sides.each_ref().map(|root| real_path(root));
    let roots = [old?, new?];
    let cache = &db.host().installation().shared_builds;
    // One file cannot choose its profile.
    let are_live = subjects.setups.iter().all(is_loose)
        && !roots[0].starts_with(cache)
        && !comparison.profile(db).release;
    let write = |path: &dyn Fn(&PathBuf) -> PathBuf| {
        let paths = roots
            .each_ref()
            .map(|root| path(root).to_string_lossy().into());
        let subject = maker.subjects.first().filter(|_| are_live)?;
        plain::test(subject, found, matching, &subjects.to_string(), paths)
    };
    let Some(trial) = write(&|root| root.clone()) else {
        return Ok(None);
    };
    let unusable = |error| Failure::io("write to", &std::env::temp_dir(), error);
    let scratch = tempfile::tempdir().map_err(unusable)?;
    std::fs::write(scratch.path().join("test.rs"), trial).map_err(unusable)?;
    let compiler = Compiler::new(db, comparison);
    let edition = &side_build(db, comparison, Side::New, Span::Whole)
        .as_ref()?
        .shadow
        .edition;
    let mut command = compiler.command(scratch.path(), edition);
    command.args(["--test", "--emit=llvm-bc", "test.rs"]);
    let compiles = compiler
        .run("try the exported test", &mut command, &db.host().cancel())
        .is_ok();
    let code = write(&|root| relative(home, root)).filter(|_| compiles);
    Ok(code.map(|code| (code, edition.clone())))
}

/// The task as a project of this kind has it, or why it has not.
pub fn subject(
    db: &dyn Db,
    comparison: Comparison,
    kind: Kind,
    (name, task): (&TaskName, &Task),
) -> Fallible<Result<Subject, String>> {
    let checks = comparison.checks(db);
    let preconditions = !checks.without_preconditions.contains(&kind.component());
    let stem = &stems(db, comparison).as_ref()?[name];
    Ok(Subject::new(name, stem, task, kind, preconditions))
}

#[salsa::tracked]
fn stems(db: &dyn Db, comparison: Comparison) -> Fallible<BTreeMap<TaskName, String>> {
    Ok(subject::stems(
        plan(db, comparison).as_ref()?.all().map(|(name, _)| name),
    ))
}

fn writer<'a>(
    db: &'a dyn Db,
    comparison: Comparison,
    kind: Kind,
    entries: &'a Entries,
) -> Writer<'a> {
    Writer {
        kind,
        checks: comparison.checks(db),
        entries,
        mirrors: Mirrors::new(kind),
    }
}

struct Maker<'a> {
    db: &'a dyn Db,
    comparison: Comparison,
    kind: Kind,
    subjects: Vec<Subject>,
    project: Project,
}

impl<'a> Maker<'a> {
    fn new(
        db: &'a dyn Db,
        comparison: Comparison,
        kind: Kind,
        is_chosen: &dyn Fn(&TaskName) -> bool,
    ) -> Fallible<Self> {
        let (mut subjects, mut project) = (Vec::new(), Project::default());
        let all = &tasks(db, comparison).as_ref()?.by_name;
        for (name, task) in all.iter().filter(|(name, _)| is_chosen(name)) {
            match subject(db, comparison, kind, (name, task))? {
                Ok(subject) => subjects.push(subject),
                Err(reason) => drop(project.left_out.insert(name.clone(), reason)),
            }
        }
        Ok(Maker {
            db,
            comparison,
            kind,
            subjects,
            project,
        })
    }

    fn finish(
        mut self,
        writer: &Writer,
        items: &[proc_macro2::TokenStream],
        home: Option<&Path>,
    ) -> Fallible<Project> {
        let (db, comparison, kind) = (self.db, self.comparison, self.kind);
        let all = &tasks(db, comparison).as_ref()?.by_name;
        let chosen = || self.subjects.iter().map(|subject| &all[&subject.name]);
        let uses_makers = chosen().any(|task| task.scope.is_partial()) && kind != Kind::Alive2;
        // A constant may have been computed from a secret.
        let has_secrets = db.host().secrets().key().is_some();
        let numbers = chosen()
            .filter(|_| !has_secrets)
            .flat_map(|task| task.entries.iter().flatten());
        let numbers: BTreeSet<u128> = numbers.flat_map(|entry| entry.numbers.clone()).collect();
        let constants = Vec::from_iter(
            numbers
                .into_iter()
                .filter(|&it| it > 32)
                .take(CONSTANT_LIMIT),
        );

        let checks = comparison.checks(db);
        let has_modules = kind == Kind::Afl && checks.outside.is_custom(kind);
        let mut has_specification = false;
        for side in Side::BOTH {
            has_specification |=
                self.add_side(side, writer.entries, uses_makers, has_modules, home)?;
        }
        let release = comparison.profile(db).release;
        let label = comparison.subjects(db).to_string();
        let (root, types) = match kind {
            Kind::Alive2 => (scalars::root(items), None),
            _ => (
                writer.root(&label, &self.subjects, items),
                Some(writer.types(&constants)),
            ),
        };
        let mut add =
            |file: &str, text: String| self.project.files.insert(file.into(), text.into());
        add(
            "Cargo.toml",
            manifest::root(kind, release, has_specification, has_modules),
        );
        add(
            if kind == Kind::Afl {
                "src/main.rs"
            } else {
                "src/lib.rs"
            },
            root,
        );
        if let Some(types) = types {
            add("src/types.rs", types);
        }
        for (file, text) in templates(kind) {
            add(file, text.to_string());
        }
        self.add_support(has_specification);
        self.project.exported = self
            .subjects
            .into_iter()
            .map(|subject| subject.name)
            .collect();
        Ok(self.project)
    }

    /// Says whether it needs the specification's runtime.
    fn add_side(
        &mut self,
        side: Side,
        entries: &Entries,
        uses_makers: bool,
        has_modules: bool,
        home: Option<&Path>,
    ) -> Fallible<bool> {
        let (db, comparison, files) = (self.db, self.comparison, &mut self.project.files);
        let source = source(db, comparison, side).as_ref()?;
        let rounds = &side_code(db, comparison, side).as_ref()?.rounds;
        let pieces = surviving_pieces(db, comparison, side, rounds)?;
        let additions = entries.additions(&pieces, self.kind, uses_makers);
        let copy = side::copy(
            source,
            &additions,
            [&format!("{side}/src"), "lib.rs", "veq-harness"],
            files,
        );
        let uses_runtime = |additions: &side::Additions| {
            additions
                .iter()
                .any(|(_, code)| code.contains("precond_runtime"))
        };
        let mut has_specification = uses_runtime(&additions);
        let described = manifest::Crate {
            compiler: &Compiler::new(db, comparison),
            subjects: comparison.subjects(db),
            side,
            source,
            edition: &side_build(db, comparison, side, Span::Whole)
                .as_ref()?
                .shadow
                .edition,
            copy: &copy,
            home,
        };
        described.add_to(has_specification, files)?;
        if home.is_some() {
            self.project
                .followed
                .extend(copy.files.into_iter().map(|file| file.copy));
        }
        if has_modules && source.package.is_none() {
            let mut additions = Vec::new();
            if side == Side::New {
                let translation = surviving_translation(db, comparison, rounds)?;
                let pairs = &matching(db, comparison).as_ref()?.pairs;
                additions = modules::preconditions(&pieces, pairs, &Contracts::new(&translation));
            }
            has_specification |= uses_runtime(&additions);
            modules::add(source, side, &additions, files);
        }
        Ok(has_specification)
    }

    fn add_support(&mut self, has_specification: bool) {
        let (kind, files) = (self.kind, &mut self.project.files);
        let runtimes = [
            Some(("harness", "veq-support", veq_runtime::SOURCES)),
            has_specification.then_some((
                "specification",
                "veq-specification",
                precond_runtime::SOURCES,
            )),
        ];
        for (folder, name, sources) in runtimes.into_iter().flatten() {
            let path = Path::new("support").join(folder);
            files.insert(path.join("Cargo.toml"), manifest::support(name).into());
            for &(file, text) in sources {
                let text = match (folder, file, kind) {
                    ("harness", "native.rs", _) => {
                        format!("{text}\n{}", include_str!("templates/standalone.rs"))
                    }
                    ("harness", "hooks.rs", Kind::Alive2) => {
                        code::overlay(text, include_str!("templates/scalar_hooks.rs"))
                    }
                    ("specification", "hooks.rs", Kind::Kani | Kind::Alive2) => {
                        code::overlay(text, include_str!("templates/idle_hooks.rs"))
                    }
                    _ => text.into(),
                };
                files.insert(path.join(file), text.into());
            }
        }
    }
}

/// The files that are the same in every project of a kind.
fn templates(kind: Kind) -> Vec<(&'static str, &'static str)> {
    let values = ("src/values.rs", include_str!("templates/values.rs"));
    let sides = ("src/sides.rs", include_str!("templates/sides.rs"));
    let input = ("src/input.rs", include_str!("templates/input.rs"));
    match kind {
        Kind::Test => vec![values, sides],
        Kind::Proptest => vec![
            values,
            sides,
            input,
            ("src/search.rs", include_str!("templates/search.rs")),
        ],
        Kind::Afl => vec![
            values,
            sides,
            input,
            (
                "in/seed",
                "Any bytes are an input; the fuzzer starts from these.\n",
            ),
        ],
        Kind::Kani => vec![
            values,
            ("src/sides.rs", include_str!("templates/sides_kani.rs")),
            ("src/input.rs", include_str!("templates/input_kani.rs")),
        ],
        Kind::Alive2 => Vec::new(),
    }
}
