//! `difffuzz` with `engine = "afl"`: AFL++, on a generated project.

use super::tools::{Errand, excuse, unknown, workshop};
use super::{Finding, Found, Stage, Turn};
use std::path::Path;
use veq_core::{Cancel, Evidence, Verdict};
use veq_db::settings::Checks;
use veq_db::settings::outside::Kind;
use veq_db::{Comparison, Db, TaskName};
use veq_outside::afl::{Afl, Settings};

const PROGRAM: &str = "harness-afl";

#[salsa::tracked]
pub fn afl_verdict(db: &dyn Db, comparison: Comparison, name: TaskName) -> Found {
    let turn = Turn::new(db, comparison, name, Stage::Afl)?;
    let (checks, time) = (turn.checks, turn.checks.timeout);
    turn.with_tool(Kind::Afl, (&checks.outside.afl, checks.seed, time), || {
        let workshop = workshop(db, comparison, Kind::Afl).clone()?;
        let (settings, catches_panics) = (settings(checks), checks.outside.afl.catch_panic);
        Ok(move |errand: &Errand, cancel: &Cancel| {
            if let Some(reason) = workshop.project.left_out.get(&errand.subject.name) {
                return Ok(unknown(Kind::Afl, reason).into());
            }
            let build = |folder: &Path| {
                let afl = Afl {
                    unset: errand.unset(),
                    ..fuzzer(errand)
                };
                build(errand, &afl, folder, &folder.join(PROGRAM), cancel)
            };
            let program = workshop.folder(errand, cancel, build)?.join(PROGRAM);
            let (harness, scratch) = (errand.subject.harness_name(), errand.scratch()?);
            let settings = Settings {
                harness: Some(harness.clone()),
                time: Some(time),
                stops_at_a_crash: catches_panics,
                ..settings
            };
            let mut campaign = fuzzer(errand).fuzz(&program, &settings, scratch.path(), cancel)?;
            errand.keep_output(None, &campaign.output);
            let finding = campaign.findings.remove(&harness).unwrap_or_default();
            let cases = finding
                .inputs
                .iter()
                .filter_map(|bytes| errand.subject.decode(bytes));
            let engine = format!("AFL++, {} executions", campaign.executions);
            let mut evidence = Evidence {
                cases: Some(finding.cases),
                ..errand.evidence(Verdict::Tested, &[("engine", &engine)])
            };
            match errand.replay(cases, cancel) {
                Err(verdict) => evidence.verdict = verdict,
                Ok(_) if finding.cases.compared == 0 => {
                    let reason =
                        "no input of AFL++'s met the precondition and returned on both sides";
                    evidence.verdict = Verdict::unknown(reason);
                }
                Ok(replays) if finding.failed || !campaign.unexplained.is_empty() => {
                    let note = format!("the harness crashed, but {}", excuse(&replays));
                    evidence.facts.push(("note".into(), note));
                }
                Ok(_) => {}
            }
            Ok(Finding {
                proof: None,
                is_repeatable: campaign.is_repeatable || evidence.verdict.is_final(),
                evidence,
            })
        })
    })
}

pub(super) fn settings(checks: &Checks) -> Settings {
    let afl = &checks.outside.afl;
    Settings {
        executions: afl.executions,
        initial_inputs: afl.initial_inputs,
        input_len: afl.input_len,
        seed: checks.seed,
        time: None,
        harness: None,
        stops_at_a_crash: false,
    }
}

pub(super) fn fuzzer(errand: &Errand) -> Afl {
    Afl {
        program: errand.tool.path.clone(),
        cargo: errand.compiler.toolchain.cargo(),
        unset: Vec::new(),
    }
}

/// Builds a project, and keeps nothing of the build but its program.
pub(super) fn build(
    errand: &Errand,
    afl: &Afl,
    project: &Path,
    program: &Path,
    cancel: &Cancel,
) -> Result<(), String> {
    let (target, release) = (errand.scratch()?, errand.compiler.profile.release);
    let built = afl.build(project, target.path(), release, cancel)?;
    let copied = std::fs::copy(built, program);
    copied
        .map(drop)
        .map_err(|error| format!("cannot write `{}`: {error}", program.display()))
}
