//! `difffuzz`: coverage-guided fuzzing on the compiled code, with the prover's machine to help.

use super::reach::{Blocks, Reach, Unreached, changed_lines, line_build};
use super::{Finding, Found, Stage, Turn};
use std::cell::OnceCell;
use veq_bmc::Explorer;
use veq_build::library::Form;
use veq_build::source::source;
use veq_core::work::native::{
    LONE_SOLVER_FACTOR, MOST_GENEROSITY, ORDINARY_TIMEOUT, PATIENCE_PARTS, SOLVER_PARTS,
    SURVEY_PARTS, nominal_time,
};
use veq_core::work::{Budget, Work};
use veq_core::{Case, Component, Evidence, Key, Side, Verdict};
use veq_db::record::Kind;
use veq_db::settings::Checks;
use veq_db::{Comparison, Db, TaskName};
use veq_native::{Fuzzing, Settings};

/// The cases by which a search with no number of `executions` paces itself. A function with fewer
/// inputs is run on them all.
const NOMINAL_CASES: u64 = 10_000;

#[salsa::tracked]
pub fn difffuzz_verdict(db: &dyn Db, comparison: Comparison, name: TaskName) -> Found {
    let turn = Turn::new(db, comparison, name, Stage::DiffFuzz)?;
    let checks = turn.checks;
    let work = turn.work();
    let fuzzing = effort(checks, work);
    let case_timeout = checks.pbt.case_timeout;
    turn.stored_or((fuzzing, case_timeout, checks.seed, &turn.hints), || {
        let (target, builds) = turn.target()?;
        let (host, task) = (db.host().clone(), turn.task.clone());
        let corpus = Kind::History.at(Key::of("corpus", &turn.name));
        let mut settings = Settings {
            cases: fuzzing.executions.unwrap_or(NOMINAL_CASES),
            ..turn.test_settings()
        };
        let stored: Vec<Case> = corpus.load(&*host).unwrap_or_default();
        settings.first.extend(stored);
        let [old, new] = Side::BOTH.map(|side| source(db, comparison, side).as_ref());
        let sources = [old?, new?].map(|source| source.files.clone());
        let span = turn.span()?;
        let [old, new] = Side::BOTH.map(|side| line_build(db, comparison, side, span).clone());
        let line_builds = [old?, new?];
        let prover = super::bmc::settings(checks);
        Ok(Box::new(move |cancel| {
            let harness = &*target.harness;
            let instrumented = builds.libraries(Form::Instrumented, cancel)?;
            let (programs, mut explorer) = (OnceCell::new(), None);
            let mut solver = |seeds, budget: &Budget| {
                let load = || builds.sides.each_ref().map(|it| it.whole_program(cancel));
                let [Ok(old), Ok(new)] = programs.get_or_init(load) else {
                    return Vec::new();
                };
                let start = || Explorer::new(harness, [old, new], &prover);
                explorer.get_or_insert_with(start).explore(seeds, budget)
            };
            let budget = Budget::new(work, cancel.clone());
            let fuzzed = veq_native::fuzz(
                &target,
                instrumented,
                &settings,
                fuzzing,
                &mut solver,
                &budget,
            );
            if let Some(error) = programs
                .get()
                .into_iter()
                .flatten()
                .find_map(|it| it.as_ref().err())
            {
                return Err(error.to_string());
            }
            let mut fuzzed = fuzzed?;
            // An outside solver may have been killed or have stalled.
            let is_repeatable = prover.is_repeatable();
            let finding = |evidence: Evidence| {
                Ok(Finding {
                    proof: None,
                    is_repeatable: is_repeatable || evidence.verdict.is_final(),
                    evidence: builds.vouch_for(evidence)?,
                })
            };
            // A run that ended early has not been through all of the stored corpus.
            if fuzzed.evidence.verdict != Verdict::Tested || cancel.is_cancelled() {
                return finding(fuzzed.evidence);
            }

            let [old, new] = line_builds
                .each_ref()
                .map(|it| it.get(cancel).map_err(|it| it.to_string()));
            let [(old, old_program), (new, new_program)] = [old?, new?];
            settings.first = std::mem::take(&mut fuzzed.admitted);
            let budget = Budget::new(work / SURVEY_PARTS, cancel.clone());
            let survey = veq_native::survey(&target, [old, new], &settings, fuzzing, &budget)?;
            // The next search starts from this corpus, so one that is to be run again must not change it.
            if is_repeatable {
                corpus.save(&*host, &fuzzed.corpus);
            }
            if let Verdict::Different(_) | Verdict::Unknown { suspect: true, .. } =
                survey.evidence.verdict
            {
                fuzzed.evidence.verdict = survey.evidence.verdict;
                return finding(fuzzed.evidence);
            }
            let reach = [(0, old_program), (1, new_program)].map(|(side, program)| {
                let blocks = Blocks::new(program, harness, &survey.visits[side])?;
                // A survey that finished no case says nothing of what the search reached.
                (survey.evidence.verdict == Verdict::Tested)
                    .then(|| Reach::new(&blocks, &sources[side]))
            });
            let blocks = [0, 1].map(|side| {
                let program = builds.sides[side].instrumented_program(cancel).ok()?;
                Blocks::new(program, harness, &fuzzed.visits[side])?.with_dependencies()
            });
            if let [Some(mut old), Some(new)] = reach {
                // A claim has one side, which stands as both.
                let is_claim = harness.claim.is_some();
                old.unreached.retain(|_| !is_claim);
                fuzzed
                    .evidence
                    .facts
                    .extend(Reach::facts([&old, &new], blocks, is_claim));
                if !is_claim {
                    fuzzed
                        .evidence
                        .facts
                        .extend(changed_lines(&task, [&old, &new]));
                }
                Unreached::address(task.key).save(&*host, &[old.unreached, new.unreached]);
            }
            finding(fuzzed.evidence)
        }))
    })
}

/// `work` is this component's part of the function's budget.
fn effort(checks: &Checks, work: Work) -> Fuzzing {
    let generosity = checks
        .timeout
        .div_duration_f64(ORDINARY_TIMEOUT)
        .clamp(1.0, MOST_GENEROSITY);
    let patience = Work::from(nominal_time(work / PATIENCE_PARTS).mul_f64(generosity.powi(2)));
    // The prover has had its turn at whatever the solver finds easy.
    let has_prover = checks.components.contains(&Component::Bmc);
    let factor = if has_prover { 1 } else { LONE_SOLVER_FACTOR };
    let solver_work = (patience * factor).min(work / SOLVER_PARTS);
    Fuzzing {
        executions: checks.diff_fuzz.executions,
        initial_inputs: checks.diff_fuzz.initial_inputs,
        input_len: checks.diff_fuzz.input_len,
        patience,
        solver_work: solver_work * u64::from(checks.diff_fuzz.solver_help),
    }
}
