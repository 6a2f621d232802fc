//! Runs `cargo kani`, and reads its regular output format.

use crate::{Ran, run};
use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::time::Duration;
use veq_core::Cancel;

/// What Kani says of one harness.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    pub ending: Ending,
    /// How many of its covers were satisfied, and how many it has.
    pub covers: Option<(usize, usize)>,
    /// The description of each check that failed.
    pub failed_checks: Vec<String>,
    /// For each failed check that has a playback, the bytes of its values in order.
    pub inputs: Vec<Vec<u8>>,
    /// The same for its covers. Kani prints equal playbacks once, so a failed check's may be here.
    pub covering_inputs: Vec<Vec<u8>>,
}

/// From the weakest claim on the harness to the strongest reason to doubt a failure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ending {
    /// The output stops before any result.
    #[default]
    Unfinished,
    Verified,
    Counterexample,
    Unwinding,
    Unsupported,
    CbmcFailed,
    Timeout,
}

impl Ending {
    /// Whether the code alone decided it. Kani's timeout is by the clock, and CBMC may be killed.
    pub fn is_repeatable(self) -> bool {
        matches!(
            self,
            Ending::Verified | Ending::Counterexample | Ending::Unwinding | Ending::Unsupported
        )
    }
}

/// Checks one harness, or all. `time` is for each, and does not count compiling.
pub fn check(
    mut command: Command,
    [project, target]: [&Path; 2],
    harness: Option<&str>,
    time: Duration,
    cancel: &Cancel,
) -> Result<(BTreeMap<String, Report>, Ran), String> {
    crate::in_project(&mut command, project)
        .args(["kani", "--target-dir"])
        .arg(target);
    command.args(["-Z", "unstable-options", "--harness-timeout"]);
    command.arg(format!("{}s", time.as_secs_f64().ceil()));
    command.args(["-Z", "concrete-playback", "--concrete-playback=print"]);
    command.args(
        harness
            .iter()
            .flat_map(|name| ["--harness", name, "--exact"]),
    );
    let ran = run(&mut command, cancel)?.ok_or("Kani was stopped")?;
    let reports = parse(&ran.output);
    match reports.is_empty() {
        true => Err(ran.complaint("Kani checked no harness")),
        false => Ok((reports, ran)),
    }
}

/// Each harness's report, by the last part of its name.
pub fn parse(output: &str) -> BTreeMap<String, Report> {
    let mut sections: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    let mut current = None;
    for line in output.lines() {
        let started = line
            .strip_prefix("Checking harness ")
            .and_then(|it| it.strip_suffix("..."));
        if let Some(name) = started {
            current = name.rsplit("::").next();
        }
        if let Some(name) = current {
            sections.entry(name.into()).or_default().push(line);
        }
    }
    let sections = sections.into_iter();
    sections
        .map(|(name, lines)| (name, report(&lines)))
        .collect()
}

fn report(lines: &[&str]) -> Report {
    let mut report = Report::default();
    let (mut playback, mut is_cover) = (None::<Vec<u8>>, false);
    for line in lines {
        report.ending = report.ending.max(ending(line));
        let line = line.trim();
        if let Some(check) = line.strip_prefix("Failed Checks: ") {
            report.failed_checks.push(check.into());
        } else if let Some(class) = line.strip_prefix("/// Check for ") {
            is_cover = class.starts_with("`cover`");
        } else if line.starts_with("let concrete_vals") {
            playback = Some(Vec::new());
        } else if line.starts_with("kani::concrete_playback_run(") {
            match is_cover {
                true => report.covering_inputs.extend(playback.take()),
                false => report.inputs.extend(playback.take()),
            }
        } else if let Some(list) = line.strip_prefix("vec![") {
            let bytes = list
                .trim_end_matches([']', ','])
                .split(',')
                .map(|it| it.trim().parse());
            let bytes = bytes.collect::<Result<Vec<u8>, _>>().ok();
            playback = playback
                .zip(bytes)
                .map(|(earlier, bytes)| [earlier, bytes].concat());
        }
        report.covers = covers(line).or(report.covers);
    }
    report
}

/// Only whole lines count, as the list of checks also describes those that passed.
fn ending(line: &str) -> Ending {
    let is_failure = line.starts_with("Failed Checks: ") || line.starts_with("** WARNING: ");
    match line {
        _ if line.starts_with("CBMC timed out") => Ending::Timeout,
        _ if line.starts_with("CBMC failed") => Ending::CbmcFailed,
        _ if is_failure && line.contains("is not currently supported by Kani") => {
            Ending::Unsupported
        }
        _ if line.starts_with("Failed Checks: unwinding assertion") => Ending::Unwinding,
        _ if line.starts_with("[Kani]") && line.contains("unwinding failures") => Ending::Unwinding,
        _ if line.starts_with("VERIFICATION:- FAILED") => Ending::Counterexample,
        "VERIFICATION:- SUCCESSFUL" => Ending::Verified,
        _ => Ending::Unfinished,
    }
}

/// Reads `** 1 of 2 cover properties satisfied`.
fn covers(line: &str) -> Option<(usize, usize)> {
    let (counts, _) = line
        .strip_prefix("** ")?
        .split_once(" cover properties satisfied")?;
    let (satisfied, all) = counts.split_once(" of ")?;
    satisfied.parse().ok().zip(all.parse().ok())
}
