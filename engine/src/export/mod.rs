//! `veq export`: a counterexample as a test, or the harnesses as a project for another tool.

use crate::config::Config;
use crate::database::Database;
use crate::host::Services;
use crate::last::{Last, remembered};
use crate::options::CheckOptions;
use crate::report::{Status, text};
use crate::run::{self, Run};

use crate::terminal::{GOOD, line};

use std::collections::{BTreeMap, BTreeSet};

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use veq_core::{Case, Counterexample, Verdict};
use veq_db::settings::outside::Kind;
use veq_export as export;
use veq_export::Project;
use veq_export::folder::Owned;

use veq_core::Key;
use veq_db::settings::Extent;
use veq_db::toolchain::Toolchain;
use veq_db::{Comparison, Failure, Fallible, Host, TaskName};
use veq_items::words::any_glob_matches;

#[derive(Debug, clap::Args)]
pub struct Options {
    /// A function, a type for its sequences of calls, or a glob. Part of a name will do
    #[arg(value_name = "FN", default_value = "*")]
    pub name: String,
    /// What to write
    #[arg(long = "as", value_name = "KIND")]
    pub form: Form,
    /// The project's folder, or for a test a .rs file [default: a new name in this folder]
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,
    /// Without sides, those of the last check in this folder are used
    #[command(flatten)]
    pub check: CheckOptions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Form {
    /// A #[test] of the counterexample, which fails until the difference is gone
    Test,
    /// A project of proptest properties
    Proptest,
    /// An afl.rs fuzzer
    Afl,
    /// A project of Kani proofs
    Kani,
}

pub fn export(options: &Options) -> Fallible<Status> {
    let given = &options.check;
    crate::deadline::start(given.deadline);
    let services = Services::new(given, &Config::load(given.config.as_deref())?.cache)?;
    let has_sides = given.sides.old.is_some() || given.sides.base.is_some();
    let last = remembered(&services.store, given, Last::Check).filter(|_| !has_sides);
    let exported = run::on_deep_stack(|| {
        let check = last.as_ref().unwrap_or(given);
        Exporter {
            options,
            check,
            services: &services,
        }
        .export()
    });
    services.terminal.finish();
    services.end_run();
    services.terminal.print(&exported?);
    Ok(Status::Passed)
}

struct Exporter<'a> {
    options: &'a Options,
    check: &'a CheckOptions,
    services: &'a Arc<Services>,
}

impl Exporter<'_> {
    /// Returns what to tell the user.
    fn export(&self) -> Fallible<String> {
        let mut request = Config::load(self.check.config.as_deref())?.request(self.check)?;
        request.warnings.clear();
        // Only a change can have a counterexample.
        if self.options.form != Form::Test {
            request.rules.extent = Extent::Everything;
        }
        let toolchain = Arc::new(Toolchain::find(
            &self.services.installation().shared_builds,
        )?);
        let mut database = Database::new(self.services, None);
        database.compare(&request, &toolchain);
        let (index, names) = self.choose(&database)?;
        request.subjects = vec![request.subjects.swap_remove(index)];
        database.compare(&request, &toolchain);
        let comparison = database.comparisons()[0];

        let (kind, how) = match self.options.form {
            Form::Proptest => (Kind::Proptest, "`cargo test`"),
            Form::Kani => (Kind::Kani, "`cargo kani` or `veq prove .`"),
            Form::Afl => (
                Kind::Afl,
                "`cargo afl build --release`, then `cargo afl fuzz -i in -o out target/release/harness`",
            ),
            Form::Test => {
                let (comparison, found) = self.counterexamples(&database, &request, &names)?;
                return self.test(&database, comparison, &found);
            }
        };
        let project = export::project(&database, comparison, kind, &|name| names.contains(name))?;
        self.write(&project, &self.destination(&names), how)
    }

    /// The first comparison that has the name, and the tasks that it stands for there.
    fn choose(&self, database: &Database) -> Fallible<(usize, BTreeSet<TaskName>)> {
        let (wanted, mut known) = (&self.options.name, BTreeMap::new());
        for (index, &comparison) in database.comparisons().iter().enumerate().rev() {
            let plan = veq_harness::plan::plan(database, comparison).as_ref()?;
            known.extend(plan.all().map(|(name, _)| (name.clone(), index)));
        }
        let mut names: BTreeSet<TaskName> = known.keys().cloned().collect();
        if wanted.contains(['*', '?', '{']) {
            names.retain(|name| any_glob_matches(std::slice::from_ref(wanted), &name.name));
        } else {
            let name = crate::explain::names::find(wanted, &names).map_err(Failure::Message)?;
            names = [name.clone()].into();
        }
        let indices: BTreeSet<usize> = names.iter().map(|name| known[name]).collect();
        match Vec::from_iter(indices)[..] {
            [index] => Ok((index, names)),
            [] => Err(Failure::Message(format!(
                "no pair of functions matches `{wanted}`"
            ))),
            _ => Err(Failure::Message(format!(
                "`{wanted}` matches functions of several pairs of sides; name the two sides to export"
            ))),
        }
    }

    /// Checks the tasks, which costs nothing if the store has their verdicts. One test has one
    /// build, so the counterexamples are those of the first build that has any.
    fn counterexamples(
        &self,
        database: &Database,
        request: &crate::config::Request,
        names: &BTreeSet<TaskName>,
    ) -> Fallible<(Comparison, BTreeMap<TaskName, Counterexample>)> {
        let options = &CheckOptions {
            only: names.iter().map(|name| name.name.clone()).collect(),
            shard: None,
            strict: false,
            ..self.check.clone()
        };
        let services = self.services;
        let report = Run {
            options,
            request,
            services,
        }
        .all(database.clone(), &mut |_| ())?;
        let (mut found, mut obstacle) = (
            BTreeMap::new(),
            "no function that matches is different".into(),
        );
        let mut entries = report.entries;
        entries.retain(|entry| names.contains(&entry.name));
        entries.sort_by_key(|entry| entry.variation);
        let mut build = None;
        for entry in &entries {
            match &entry.outcome.verdict {
                Verdict::Different(it) if it.differs_only_in_printing() => {
                    obstacle = format!(
                        "`{}` differs only in what it prints, which a #[test] cannot see",
                        entry.name
                    );
                }
                Verdict::Different(it) if it.case == Case::WITHHELD => {
                    obstacle = format!(
                        "`{}` differs on an input that holds the value of a variable, which is never exported",
                        entry.name
                    );
                }
                Verdict::Different(it) if build.is_none() || build == entry.comparison => {
                    build = entry.comparison;
                    found.insert(entry.name.clone(), it.clone());
                }
                Verdict::Different(_) => services.terminal.warn(&format!(
                    "`{}` is left out, as it differs in another build; export it by itself",
                    entry.name
                )),
                _ if names.len() > 1 => {}
                Verdict::Undefined { .. } => {
                    obstacle = format!(
                        "`{}` is undefined, which a #[test] cannot be relied on to show",
                        entry.name
                    );
                }
                other => {
                    obstacle = format!(
                        "`{}` is {}, so it has no counterexample",
                        entry.name,
                        other.name()
                    )
                }
            }
        }
        Ok((build.ok_or(Failure::Message(obstacle))?, found))
    }

    /// One file where that is possible and no folder was asked for, and otherwise a project.
    fn test(
        &self,
        database: &Database,
        comparison: Comparison,
        found: &BTreeMap<TaskName, Counterexample>,
    ) -> Fallible<String> {
        let folder = self.destination(&found.keys().cloned().collect());
        let wants_file = folder
            .extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case("rs"));
        if let Some(only) = found.first_key_value().filter(|_| found.len() == 1)
            && (wants_file || self.options.output.is_none())
        {
            let file = if wants_file {
                folder.clone()
            } else {
                folder.with_extension("rs")
            };
            let home = resolved(file.parent().unwrap_or(Path::new("")))?;
            if let Some((code, edition)) = export::test_file(database, comparison, only, &home)? {
                write_new(&file, &code).map_err(|error| Failure::io("write", &file, error))?;
                let said = format!("a test of `{}` to `{}`", only.0, file.display());
                return Ok(told(
                    &said,
                    &format!(
                        "put it among a crate's tests, or build it with `rustc --test --edition {edition}`"
                    ),
                ));
            }
        }
        if wants_file {
            return Err(Failure::Message(
                "one file can test only one public function of two loose files, on std's types; give -o a folder".into(),
            ));
        }
        let project = export::test_project(database, comparison, found, &resolved(&folder)?)?;
        self.write(&project, &folder, "`cargo test`")
    }

    fn write(&self, project: &Project, folder: &Path, how: &str) -> Fallible<String> {
        if let Some((name, reason)) = project
            .left_out
            .first_key_value()
            .filter(|_| project.exported.is_empty())
        {
            return Err(Failure::Message(format!(
                "cannot export `{name}`: {reason}"
            )));
        }
        for (name, reason) in &project.left_out {
            self.services
                .terminal
                .warn(&format!("`{name}` is left out: {reason}"));
        }
        let written =
            Owned::open(folder).write(&project.files, &project.followed, Key::of("export", &()));
        written.map_err(|error| Failure::io("export to", folder, error))?;
        let what = match &project.exported[..] {
            [only] => format!("`{only}`"),
            all => format!("{} harnesses", all.len()),
        };
        Ok(told(
            &format!("{what} to `{}`", folder.display()),
            &format!("run {how} there"),
        ))
    }

    fn destination(&self, names: &BTreeSet<TaskName>) -> PathBuf {
        let stem = match Vec::from_iter(names)[..] {
            [only] => only.name.to_lowercase(),
            _ => "veq".into(),
        };
        let words = stem
            .split(|it: char| !it.is_alphanumeric())
            .filter(|it| !it.is_empty());
        let form = format!("{:?}", self.options.form).to_lowercase();
        let name = words.chain([&form[..]]).collect::<Vec<_>>().join("_");
        self.options.output.clone().unwrap_or(name.into())
    }
}

fn told(what: &str, next: &str) -> String {
    line(GOOD, "Exported", &text::plain(what)) + &line(GOOD, "Next", next)
}

/// A file that is there already is left as it is.
fn write_new(file: &Path, text: &str) -> std::io::Result<()> {
    if std::fs::read_to_string(file).is_ok_and(|found| found == text) {
        return Ok(());
    }
    std::fs::create_dir_all(file.parent().unwrap_or(Path::new("")))?;
    std::fs::File::create_new(file)?.write_all(text.as_bytes())
}

/// The real path of a folder that need not exist yet.
fn resolved(folder: &Path) -> Fallible<PathBuf> {
    let unusable = |error| Failure::io("export to", folder, error);
    let whole = std::path::absolute(Path::new(".").join(folder)).map_err(unusable)?;
    let existing = whole
        .ancestors()
        .find(|path| path.exists())
        .unwrap_or(&whole);
    let rest = whole.strip_prefix(existing).unwrap_or(Path::new(""));
    Ok(existing.canonicalize().map_err(unusable)?.join(rest))
}
