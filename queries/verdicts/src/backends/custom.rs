//! The user's own harness: a project that they have edited, or that `pre_fuzz_cmd` has.
//!
//! It runs once for all pairs. veq cannot know what it assumes, so it proves nothing, and the
//! built-in components run too. A failure that veq cannot replay keeps a pair from passing.

use super::tools::{Errand, Shared, excuse};
use super::{Finding, Found, Stage, Turn, afl, kani};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use veq_build::folder::Folder;
use veq_core::{Cancel, Case, Evidence, Key, Replayed, Verdict};
use veq_db::settings::Checks;
use veq_db::settings::outside::Kind;
use veq_db::{Comparison, Db, Event, Fallible, TaskName};
use veq_export::keep::{Custom, custom};
use veq_export::subject::stems;
use veq_harness::plan::plan;
use veq_outside::journal::Findings;
use veq_outside::kani::{Ending, Report};

/// One comparison's own harness of one kind.
struct Project {
    custom: Custom,
    checks: Checks,
    /// The names of the harnesses that stand for pairs.
    harnesses: BTreeSet<String>,
    /// A function that keeps it from being run.
    barred: Option<String>,
    run: Shared<Arc<Run>>,
}

#[derive(Default)]
struct Run {
    findings: Findings,
    reports: BTreeMap<String, Report>,
    /// A failure that belongs to no pair in particular.
    failure: Option<String>,
    tool: String,
    /// Whether a clock or a signal may have ended some of it.
    was_cut_short: bool,
}

#[salsa::tracked]
pub fn custom_verdict(db: &dyn Db, comparison: Comparison, name: TaskName, stage: Stage) -> Found {
    let turn = Turn::new(db, comparison, name, stage)?;
    let kind = stage.custom_kind().unwrap_or(Kind::Proptest);
    let Some(custom) = custom(db, comparison, kind).as_ref()? else {
        let reason = "your own harness could not be written, so it was not run";
        return Ok(Some(Arc::new(super::tools::unknown(kind, reason))));
    };
    let checks = turn.checks;
    turn.with_tool(kind, (custom.key, &checks.outside, checks.seed), || {
        let project = project(db, comparison, kind).clone()?;
        Ok(move |errand: &Errand, cancel: &Cancel| {
            let project = project.ok_or("the harness is gone")?;
            let run = || project.run(errand, cancel).map(Arc::new);
            let run = project.run.get(&*errand.compiler.host, cancel, run)?;
            let mut evidence = project.judge(errand, &run, cancel);
            let origin = format!(
                "your own harness in `{}`, run by {}",
                project.name(),
                run.tool
            );
            evidence.facts.push(("with".into(), origin));
            // A failure that veq cannot replay may be that of a process that was killed or paused.
            let is_suspect = matches!(evidence.verdict, Verdict::Unknown { suspect: true, .. });
            Ok(Finding {
                proof: None,
                is_repeatable: evidence.verdict.is_final() || !(is_suspect || run.was_cut_short),
                evidence,
            })
        })
    })
}

#[salsa::tracked(no_eq)]
fn project(db: &dyn Db, comparison: Comparison, kind: Kind) -> Fallible<Option<Arc<Project>>> {
    let Some(custom) = custom(db, comparison, kind).clone()? else {
        return Ok(None);
    };
    let stems = stems(plan(db, comparison).as_ref()?.tasks.keys()).into_values();
    Ok(Some(Arc::new(Project {
        barred: custom.barred_function(db, comparison)?,
        custom,
        checks: comparison.checks(db).clone(),
        harnesses: stems.map(|stem| format!("check_{stem}")).collect(),
        run: Shared::default(),
    })))
}

impl Project {
    fn name(&self) -> impl std::fmt::Display {
        self.custom.folder.file_name().unwrap_or_default().display()
    }

    fn run(&self, errand: &Errand, cancel: &Cancel) -> Result<Run, String> {
        if let Some(name) = &self.barred {
            return Err(format!(
                "`{}` names `{name}`, which must not be run on made-up inputs",
                self.name()
            ));
        }
        let project = &*self.custom.folder;
        let (target, scratch) = (errand.scratch()?, errand.scratch()?);
        let had_lock_file = project.join("Cargo.lock").exists();
        let mut run = Run::default();
        let output = match errand.kind {
            Kind::Afl => self.fuzz(errand, &mut run, cancel),
            Kind::Kani => {
                let (program, time) = (&errand.tool.path, self.checks.outside.kani_time());
                let checked = veq_outside::kani::check(
                    std::process::Command::new(program),
                    [project, target.path()],
                    None,
                    time,
                    cancel,
                );
                checked.map(|(reports, ran)| {
                    let failed = reports
                        .iter()
                        .filter(|(_, it)| it.ending == Ending::Counterexample);
                    failed.for_each(|(name, _)| {
                        run.findings.entry(name.clone()).or_default().failed = true
                    });
                    run.was_cut_short = reports.values().any(|it| !it.ending.is_repeatable());
                    (run.reports, run.tool) = (reports, "Kani".into());
                    ran.output
                })
            }
            _ => {
                let folders = [project, target.path(), scratch.path()];
                veq_outside::proptest::test(|| errand.cargo(), folders, cancel).map(
                    |(findings, ran)| {
                        let is_explained =
                            ran.succeeded || findings.values().any(|finding| finding.failed);
                        run.failure = (!is_explained).then(|| "fails".into());
                        (run.findings, run.tool) = (findings, "cargo test".into());
                        ran.output
                    },
                )
            }
        };
        // The lock file that cargo adds would keep a project that is not kept from being removed.
        let table = self.checks.outside.table(errand.kind);
        if !(had_lock_file || table.keep_harness || table.is_users) {
            let _ = std::fs::remove_file(project.join("Cargo.lock"));
        }
        errand.keep_output(Some(self.custom.key), &output?);
        if !self.custom.is_unchanged() && run.findings.values().all(|finding| !finding.failed) {
            return Err(format!("`{}` changed while it ran", self.name()));
        }
        let mut failed = run
            .findings
            .iter()
            .filter(|(_, it)| it.failed && !it.gave_up);
        let stray = failed.find(|(name, _)| !self.harnesses.contains(*name));
        run.failure = run
            .failure
            .or(stray.map(|(name, _)| format!("fails in `{name}`")));
        if let Some(failure) = &run.failure {
            errand
                .compiler
                .host
                .note(Event::Warning(format!("your own harness {failure}")));
        }
        Ok(run)
    }

    /// Returns the output. The program and its crashes stay among the builds.
    fn fuzz(&self, errand: &Errand, run: &mut Run, cancel: &Cancel) -> Result<String, String> {
        let key = Key::of(
            "fuzzer",
            &(errand.compiler.key(), &errand.tool, self.custom.key),
        );
        let builds = &errand.compiler.host.installation().builds;
        let folder = Folder::get_or_make(builds, key, |folder| {
            afl::build(
                errand,
                &afl::fuzzer(errand),
                &self.custom.folder,
                &folder.join("harness"),
                cancel,
            )
            .map_err(std::io::Error::other)
        });
        let folder = folder.map_err(|error| error.to_string())?;
        let scratch = std::path::absolute(&folder.path).and_then(tempfile::tempdir_in);
        let mut scratch = scratch.map_err(|error| error.to_string())?;
        let (program, settings) = (
            scratch.path().with_file_name("harness"),
            afl::settings(&self.checks),
        );
        let campaign = afl::fuzzer(errand).fuzz(&program, &settings, scratch.path(), cancel)?;
        scratch.disable_cleanup(!campaign.unexplained.is_empty());
        let crash = campaign.unexplained.first();
        run.failure = crash.map(|crash| format!("crashes on `{}`", crash.display()));
        run.was_cut_short = !campaign.is_repeatable;
        run.findings = campaign.findings;
        run.tool = format!("AFL++ for {} executions", campaign.executions);
        Ok(campaign.output)
    }

    fn judge(&self, errand: &Errand, run: &Run, cancel: &Cancel) -> Evidence {
        let harness = errand.subject.harness_name();
        let finding = run.findings.get(&harness).cloned().unwrap_or_default();
        let report = run.reports.get(&harness);
        let mut cases: Vec<Case> = report.map(|it| kani::cases(errand, it)).unwrap_or_default();
        cases.extend(
            finding
                .inputs
                .iter()
                .filter_map(|bytes| errand.subject.decode(bytes)),
        );
        // Such a harness also fails where both sides panic, which is no difference.
        // A cover's input says nothing of why it fails.
        let fails_on_panics = report.is_some_and(|it| !it.inputs.is_empty())
            || errand.kind == Kind::Afl && !self.checks.outside.afl.catch_panic;
        let is_excused = |replays: &[Replayed]| {
            fails_on_panics && !replays.is_empty() && replays.iter().all(|it| *it == Replayed::Same)
        };
        let suspect = |reason| Verdict::Unknown {
            reason,
            suspect: true,
        };
        let verdict = match (
            errand.replay(cases, cancel),
            &run.failure,
            report.map(|it| it.ending),
        ) {
            (Err(verdict), ..) => verdict,
            (Ok(replays), ..) if finding.failed && !finding.gave_up && !is_excused(&replays) => {
                suspect(format!(
                    "your own harness fails on it, but {}",
                    excuse(&replays)
                ))
            }
            (_, Some(failure), _) => suspect(format!(
                "your own harness {failure}, and does not say for which function"
            )),
            (.., Some(Ending::Verified)) => Verdict::unknown(
                "Kani verifies your own harness, but veq cannot tell what that assumes",
            ),
            (Ok(replays), _, Some(Ending::Counterexample)) => Verdict::unknown(format!(
                "Kani fails your own harness, but {}",
                excuse(&replays)
            )),
            (.., Some(ending)) => Verdict::unknown(kani::why_unfinished(ending)),
            _ if finding.cases.compared > 0 => Verdict::Tested,
            _ => Verdict::unknown(
                "your own harness reports no difference, but not that it compared any input either",
            ),
        };
        Evidence {
            cases: Some(finding.cases).filter(|cases| cases.compared > 0),
            ..errand.evidence(verdict, &[])
        }
    }
}
