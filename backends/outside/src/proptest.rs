//! Runs a project of property tests with `cargo test`.

use crate::journal::{self, Findings};
use crate::{Ran, build, run};
use std::path::Path;
use std::process::Command;
use veq_core::Cancel;

/// `scratch` is an empty folder.
pub fn test(
    cargo: impl Fn() -> Command,
    [project, target, scratch]: [&Path; 3],
    cancel: &Cancel,
) -> Result<(Findings, Ran), String> {
    build(
        cargo().args(["test", "--no-run"]),
        [project, target],
        &[],
        cancel,
    )?;
    let mut command = cargo();
    crate::in_project(&mut command, project).args(["test", "--no-fail-fast"]);
    command
        .env("CARGO_TARGET_DIR", target)
        .env(journal::VARIABLE, scratch);
    let ran = run(&mut command, cancel)?.ok_or("the tests were stopped")?;
    let mut findings = parse(&ran.output);
    journal::read(scratch, &mut findings);
    Ok((findings, ran))
}

/// The tests that libtest's output lists, each by the last part of its name.
pub fn parse(output: &str) -> Findings {
    let mut findings = Findings::new();
    let results = output
        .lines()
        .filter_map(|line| line.strip_prefix("test ")?.split_once(" ... "));
    for (name, result) in results {
        let name = name.rsplit("::").next().unwrap_or(name);
        findings.entry(name.into()).or_default().failed |= result.starts_with("FAILED");
    }
    journal::read_mismatches(output, &mut findings);
    findings
}
