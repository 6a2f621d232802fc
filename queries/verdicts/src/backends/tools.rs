//! What the outside tools share: a generated project to run on, and the replay of what they find.

use super::native::Builds;
use super::{Finding, Found, Turn};
use serde::Serialize;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard};
use veq_build::folder::Folder;
use veq_build::rustc::Compiler;
use veq_core::work::Budget;
use veq_core::{Cancel, Case, Evidence, Key, Replay, Replayed, Verdict};
use veq_db::settings::outside::{Kind, Tool};
use veq_db::{Comparison, Db, Event, Failure, Fallible, Host};
use veq_export as export;
use veq_export::Project;
use veq_export::keep::output_address;
use veq_export::subject::Subject;
use veq_harness::task::tasks;
use veq_native::{Replayer, Target};

/// The most of a tool's output that is stored, from its end.
const KEPT_OUTPUT: usize = 1 << 18;
/// The most inputs of one run that are replayed.
const REPLAYED_INPUTS: usize = 32;

/// One tool's job on one task.
pub struct Errand {
    pub kind: Kind,
    pub tool: Tool,
    pub subject: Subject,
    pub compiler: Compiler,
    /// Whether cargo builds both sides.
    has_crates: bool,
    task: Key,
    target: Target,
    builds: Arc<Builds>,
    replay_time: std::time::Duration,
}

/// The generated project of one comparison, built when a job first needs it.
pub struct Workshop {
    pub project: Project,
    key: Key,
    built: Shared<Arc<Folder>>,
}

/// A result that the first job to need it works out for all.
pub struct Shared<T>(Mutex<Option<Result<T, String>>>);

impl Turn<'_> {
    /// The stored evidence, or else that of `work`. `effort` is what a weak verdict depends on.
    pub(super) fn with_tool<W, F: Into<Finding>>(
        &self,
        kind: Kind,
        effort: impl Serialize,
        work: impl FnOnce() -> Fallible<W>,
    ) -> Found
    where
        W: FnOnce(&Errand, &Cancel) -> Result<F, String> + Send + 'static,
    {
        let tool = self.checks.outside.table(kind).tool.clone();
        let tool = tool.ok_or_else(|| Failure::Message("there is no tool to run".into()))?;
        self.stored_or((tool.stamp.clone(), effort), || {
            let subject =
                match export::subject(self.db, self.comparison, kind, (&self.name, self.task))? {
                    Ok(subject) => subject,
                    Err(reason) => return Ok(Box::new(move |_| Ok(unknown(kind, reason).into()))),
                };
            let (target, builds) = self.target()?;
            let setups = &self.comparison.subjects(self.db).setups;
            let errand = Errand {
                kind,
                tool,
                subject,
                compiler: Compiler::new(self.db, self.comparison),
                has_crates: setups.iter().all(|setup| setup.library.is_some()),
                task: self.task.key,
                target,
                builds,
                replay_time: self.checks.timeout,
            };
            let work = work()?;
            Ok(Box::new(move |cancel| {
                let finding: Finding = work(&errand, cancel)?.into();
                Ok(Finding {
                    evidence: errand.builds.vouch_for(finding.evidence)?,
                    ..finding
                })
            }))
        })
    }
}

#[salsa::tracked(no_eq)]
pub fn workshop(db: &dyn Db, comparison: Comparison, kind: Kind) -> Fallible<Arc<Workshop>> {
    let all = &tasks(db, comparison).as_ref()?.by_name;
    let components = &comparison.checks(db).components;
    let is_settled =
        |name: &_| all[name].is_identical() && components.contains(&veq_core::Component::Identical);
    let is_chosen =
        |name: &veq_db::TaskName| !(is_settled(name) || name.sequences && kind == Kind::Alive2);
    let project = export::project(db, comparison, kind, &is_chosen)?;
    let tool = &comparison.checks(db).outside.table(kind).tool;
    let key = Key::of(
        "workshop",
        &(Compiler::new(db, comparison).key(), tool, &project.files),
    );
    Ok(Arc::new(Workshop {
        project,
        key,
        built: Shared::default(),
    }))
}

impl Workshop {
    /// The project's folder, after `build` has run there.
    pub fn folder(
        &self,
        errand: &Errand,
        cancel: &Cancel,
        build: impl FnOnce(&Path) -> Result<(), String>,
    ) -> Result<PathBuf, String> {
        let host = &*errand.compiler.host;
        let fill = |folder: &Path| {
            for (file, contents) in &self.project.files {
                let path = folder.join(file);
                std::fs::create_dir_all(path.parent().unwrap_or(folder))?;
                std::fs::write(path, contents)?;
            }
            build(folder).map_err(std::io::Error::other)
        };
        let make = || Folder::get_or_make(&host.installation().builds, self.key, fill);
        let made = self.built.get(host, cancel, || {
            make().map(Arc::new).map_err(|it| it.to_string())
        });
        std::path::absolute(&made?.path).map_err(|error| error.to_string())
    }

    /// Keeps other jobs out of the project.
    pub fn lock(&self) -> MutexGuard<'_, impl Sized> {
        self.built
            .0
            .lock()
            .unwrap_or_else(|poison| poison.into_inner())
    }
}

impl<T> Default for Shared<T> {
    fn default() -> Self {
        Shared(Mutex::new(None))
    }
}

impl<T: Clone> Shared<T> {
    /// A failure is told in full once, and by its first line to each job.
    pub fn get(
        &self,
        host: &dyn Host,
        cancel: &Cancel,
        work: impl FnOnce() -> Result<T, String>,
    ) -> Result<T, String> {
        let mut slot = self.0.lock().unwrap_or_else(|poison| poison.into_inner());
        if let Some(known) = &*slot {
            return known.clone();
        }
        let result = work();
        if cancel.is_cancelled() {
            return result;
        }
        let shortened = result.map_err(|cause| match cause.split_once('\n') {
            Some((first, _)) => {
                host.note(Event::Warning(cause.clone()));
                first.into()
            }
            None => cause,
        });
        slot.insert(shortened).clone()
    }
}

impl Errand {
    /// The toolchain's cargo.
    pub fn cargo(&self) -> Command {
        let toolchain = &self.compiler.toolchain;
        let mut command = Command::new(toolchain.cargo());
        command.env("RUSTC", &toolchain.rustc);
        command
    }

    /// What a generated project must not inherit, as veq's own build ignores it.
    pub fn unset(&self) -> Vec<OsString> {
        // A project repeats a crate's `cfg` options, and has no proof under its `target-` flags.
        let keeps_flags = self.kind == Kind::Afl && self.has_crates;
        let is_unset = |name: &str| {
            name.starts_with("CARGO_PROFILE_")
                || name.ends_with("RUSTFLAGS") && !(keeps_flags && name == "RUSTFLAGS")
        };
        let names = std::env::vars_os().map(|(name, _)| name);
        names
            .filter(|name| name.to_str().is_some_and(is_unset))
            .collect()
    }

    pub fn scratch(&self) -> Result<tempfile::TempDir, String> {
        tempfile::tempdir().map_err(|error| format!("cannot make a temporary folder: {error}"))
    }

    /// Stores a tool's output for `keep_output`, under this key or else the task's.
    pub fn keep_output(&self, key: Option<Key>, output: &str) {
        let start = output.ceil_char_boundary(output.len().saturating_sub(KEPT_OUTPUT));
        output_address(self.kind, key.unwrap_or(self.task))
            .save(&*self.compiler.host, &&output[start..]);
    }

    /// Runs the cases on veq's own compiled code. A difference or a side that does not finish is a
    /// verdict. Otherwise the answer is what became of each case.
    #[allow(clippy::result_large_err, reason = "the verdict ends the job")]
    pub fn replay(
        &self,
        cases: impl IntoIterator<Item = Case>,
        cancel: &Cancel,
    ) -> Result<Vec<Replayed>, Verdict> {
        let mut replayer = Replayer::new(self.target.clone());
        let (mut others, mut doubt) = (Vec::new(), None);
        for case in cases.into_iter().take(REPLAYED_INPUTS) {
            match replayer.replay(&case, &Budget::new(self.replay_time.into(), cancel.clone())) {
                Replayed::Different(found) => return Err(Verdict::Different(found)),
                Replayed::Unfinished { side, .. } => {
                    let input = self.subject.harness.show_input(&case).into_iter();
                    let input: Vec<_> = input
                        .map(|(name, value)| format!("{name} = {value}"))
                        .collect();
                    let reason = format!("only {side} does not finish on {}", input.join(", "));
                    doubt = Some(Verdict::Unknown {
                        reason,
                        suspect: true,
                    });
                }
                Replayed::Suspect(reason) => {
                    doubt = Some(Verdict::Unknown {
                        reason,
                        suspect: true,
                    });
                }
                other => others.push(other),
            }
        }
        doubt.map_or(Ok(others), Err)
    }

    pub fn evidence(&self, verdict: Verdict, facts: &[(&str, &str)]) -> Evidence {
        let facts = facts
            .iter()
            .map(|&(label, text)| (label.into(), text.into()));
        Evidence {
            facts: facts.collect(),
            ..Evidence::new(self.kind.component(), verdict)
        }
    }
}

pub fn unknown(kind: Kind, reason: impl Into<String>) -> Evidence {
    Evidence::new(kind.component(), Verdict::unknown(reason))
}

/// Why the inputs that a tool blames show no difference.
pub fn excuse(replays: &[Replayed]) -> String {
    match replays.first() {
        Some(Replayed::Same) => {
            "the compiled sides agree on its input, perhaps by both panicking".into()
        }
        Some(Replayed::Excluded { .. }) => "its input does not meet the precondition".into(),
        Some(Replayed::Undecided(reason)) => format!("its input decides nothing: {reason}"),
        _ => "it gives no input that veq can replay".into(),
    }
}
