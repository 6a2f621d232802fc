//! `alive2`: alive-tv, on each side reduced to a function of integers.

use super::doubts::doubt;
use super::tools::{Errand, excuse, unknown, workshop};
use super::{Finding, Found, Stage, Turn};
use std::collections::HashMap;
use std::path::Path;
use veq_bmc::Proof;
use veq_build::rustc;
use veq_db::settings::outside::Kind;
use veq_db::{Comparison, Db, TaskName};
use veq_export::scalars;

use veq_core::work::Budget;
use veq_core::{Cancel, Case, Component, Replayed, Verdict};
use veq_outside::alive2::{self, Answer, EXCLUDED, Function, Module};

const IR_FILE: &str = "harness.ll";
/// What old and new return where nothing is decided. They differ, so that it is never proved away.
const DOUBTS: [u64; 2] = [102, 103];

#[salsa::tracked]
pub fn alive2_verdict(db: &dyn Db, comparison: Comparison, name: TaskName) -> Found {
    let turn = Turn::new(db, comparison, name, Stage::Alive2)?;
    let time = turn.checks.timeout;
    turn.with_tool(Kind::Alive2, time, || {
        let workshop = workshop(db, comparison, Kind::Alive2).clone()?;
        let doubt = doubt(db, comparison, Component::Alive2)?;
        Ok(move |errand: &Errand, cancel: &Cancel| {
            if let Some(reason) = workshop.project.left_out.get(&errand.subject.name) {
                return Ok(unknown(Kind::Alive2, reason).into());
            }
            let folder =
                workshop.folder(errand, cancel, |folder| compile(errand, folder, cancel))?;
            let text =
                std::fs::read_to_string(folder.join(IR_FILE)).map_err(|it| it.to_string())?;
            let mut session = Session {
                errand,
                module: Module::new(&text),
                scratch: errand.scratch()?,
                log: String::new(),
                budget: Budget::new(time.into(), cancel.clone()),
                was_interrupted: false,
            };
            let verdict = session
                .decide(doubt.as_deref())
                .unwrap_or_else(Verdict::unknown);
            errand.keep_output(None, &session.log);
            let solving = session.budget.spent().to_string();
            Ok(Finding {
                proof: Proof::on_trust(&verdict),
                evidence: errand.evidence(verdict, &[("solving", &solving)]),
                is_repeatable: !session.was_interrupted,
            })
        })
    })
}

fn compile(errand: &Errand, folder: &Path, cancel: &Cancel) -> Result<(), String> {
    let (mut command, target) = (errand.cargo(), errand.scratch()?);
    let folder = std::path::absolute(folder).map_err(|error| error.to_string())?;
    command.args([
        "rustc",
        "--release",
        "--lib",
        "--config=profile.release.codegen-units=1",
    ]);
    for name in errand.unset() {
        command.env_remove(name);
    }
    // The user's cargo configuration can override the project's profile, but not these.
    let checks = rustc::checks(errand.compiler.profile.release);
    let flags = alive2::RUSTFLAGS
        .iter()
        .copied()
        .chain(checks.iter().map(String::as_str));
    let flags = Vec::from_iter(flags).join("\u{1f}");
    // Stable rustc inlines across crates at will only when told that it is bootstrapping.
    command
        .env("RUSTC_BOOTSTRAP", "1")
        .env("CARGO_ENCODED_RUSTFLAGS", flags);
    let mut emit = std::ffi::OsString::from("--emit=llvm-ir=");
    emit.push(folder.join(IR_FILE));
    veq_outside::build(
        &mut command,
        [&folder, target.path()],
        &[&"--".into(), &emit],
        cancel,
    )
    .map(drop)
}

struct Session<'a> {
    errand: &'a Errand,
    module: Module<'a>,
    scratch: tempfile::TempDir,
    log: String,
    budget: Budget,
    was_interrupted: bool,
}

impl Session<'_> {
    /// An error is the reason why there is no verdict.
    fn decide(&mut self, doubt: Option<&str>) -> Result<Verdict, String> {
        let [old, new, admits] = scalars::functions(&self.errand.subject);
        let old = self.module.function(&old, DOUBTS[0])?;
        let new = self.module.function(&new, DOUBTS[1])?;
        if let Some(case) = self.distinguish([&old, &new])? {
            return match self.errand.replay(case, &self.budget.cancel) {
                Ok(replays) => Err(format!(
                    "alive-tv finds a difference, but {}",
                    excuse(&replays)
                )),
                Err(verdict) => Ok(verdict),
            };
        }
        if old.has_loop || new.has_loop {
            return Err(format!(
                "alive-tv finds no difference, but cuts a loop after {} iterations",
                alive2::UNROLLED
            ));
        }
        if let Some(cause) = doubt {
            return Err(format!(
                "alive-tv finds no difference, but perhaps in other code, as {cause}"
            ));
        }
        let harness = &self.errand.subject.harness;
        if harness.receiver.is_none() && harness.calls[0].clauses.is_empty() {
            return Ok(Verdict::Proved);
        }
        let admits = self.module.function(&admits, EXCLUDED)?;
        let witness = self
            .distinguish([&admits, &admits.excluding_all()])?
            .flatten();
        match self.errand.replay(witness, &self.budget.cancel).as_deref() {
            Ok([Replayed::Same]) => Ok(Verdict::Proved),
            Ok(_) => Err("alive-tv finds no input that meets the precondition".into()),
            Err(verdict) => Ok(verdict.clone()),
        }
    }

    /// `None` if the functions are equal, and otherwise the input that alive-tv gives, if it is one.
    fn distinguish(&mut self, functions: [&Function; 2]) -> Result<Option<Option<Case>>, String> {
        let (program, file) = (&self.errand.tool.path, self.scratch.path().join("pair.ll"));

        let answer = alive2::equal(
            program,
            &self.module,
            functions,
            &file,
            &mut self.log,
            &self.budget,
        );

        let case = |values: HashMap<String, u128>| {
            let names = functions[0].parameters.iter().map(|(_, name)| name);
            scalars::case(
                &self.errand.subject,
                names.map(|name| values.get(name).copied().unwrap_or(0)),
            )
        };
        let answer = answer?;
        self.was_interrupted |= matches!(answer, Answer::Interrupted(_));
        match answer {
            Answer::Correct => Ok(None),
            Answer::Incorrect(values) => Ok(Some(case(values))),
            Answer::Failed(reason) | Answer::Interrupted(reason) => {
                Err(format!("alive-tv gives no answer: {reason}"))
            }
        }
    }
}
