//! Runs every folder in `tests/cases`. A new case is a new folder; see its README.

use crate::project::{Project, Ran, WITH_HARNESS, repository};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::Path;

const CONFIRMED: [&str; 6] = [
    "cases/bits-page-align",
    "cases/bits-saturating-dsp",
    "cases/lemma-callers",
    "cases/loops-linear-search",
    "cases/spec-midpoint",
    "prove/verus-clauses",
];

#[derive(Deserialize)]
struct Case {
    expect: BTreeMap<String, String>,
    /// Words that a function's entry in the report must contain.
    #[serde(default)]
    mentions: BTreeMap<String, String>,
    /// Functions that may get a weaker verdict than expected, as they are at the edge of the budget.
    #[serde(default)]
    hard: Vec<String>,
    exit_code: Option<i32>,
    /// `debug` or `release`, to check in that profile alone.
    profile: Option<String>,
}

macro_rules! groups {
    ($($group:ident)*) => {
        $(#[test]
        fn $group() {
            run_group(stringify!($group));
        })*

        #[test]
        fn every_case_is_in_a_group() {
            for name in names() {
                assert!([$(stringify!($group)),*].contains(&name.split('-').next().unwrap()), "{name}");
            }
        }
    };
}

groups!(api bits generic harness iter lemma lockstep loops needle panic prover scope seq spec state study trap types);

fn names() -> Vec<String> {
    let folders = std::fs::read_dir(repository("tests/cases"))
        .unwrap()
        .map(Result::unwrap);
    let mut names: Vec<_> = folders
        .filter(|entry| entry.path().is_dir())
        .map(|entry| entry.file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

fn run_group(group: &str) {
    let only = std::env::var("VEQ_CASE").unwrap_or_default();
    let names: Vec<_> = names()
        .into_iter()
        .filter(|name| name.split('-').next() == Some(group))
        .collect();
    assert!(!names.is_empty());
    let chosen = names.iter().filter(|name| name.contains(&only));
    let faults: Vec<String> = chosen
        .flat_map(|name| faults(name, &repository("tests/cases").join(name)))
        .collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// Path pruning, induction and lemmas all ask the solver, and so does a claim.
#[test]
fn an_outside_solver_confirms_each_answer_that_proofs_rest_on() {
    if !crate::export::has_tool("z3") {
        return;
    }
    for name in CONFIRMED {
        let project = Project::empty();
        project.write("workflow.toml", "[bmc]\nconfirm = true\n");
        let folder = repository("tests").join(name);
        let (ran, faults) = check(&project, name, &folder);
        assert!(faults.is_empty(), "{}", faults.join("\n"));
        assert!(
            ran.stdout.contains("outside solver confirmed"),
            "{name}: {ran}"
        );
    }
}

pub fn faults(name: &str, folder: &Path) -> Vec<String> {
    check(&Project::empty(), name, folder).1
}

fn check(project: &Project, name: &str, folder: &Path) -> (Ran, Vec<String>) {
    let case: Case =
        toml::from_str(&std::fs::read_to_string(folder.join("case.toml")).unwrap()).unwrap();
    let ran = run(project, folder, case.profile.as_deref());
    let entries = ran.entries();
    let mut faults = Vec::new();
    for (function, expected) in &case.expect {
        let entry = entries.get(function).cloned().unwrap_or_default();
        let got = entry["verdict"].as_str().unwrap_or("missing");
        let is_honest =
            ["bounded", "tested", "unknown"].contains(&got) && case.hard.contains(function);
        let mentioned = case
            .mentions
            .get(function)
            .is_none_or(|words| entry.to_string().contains(words));
        if !(meets(expected, got) && mentioned || is_honest) {
            faults.push(format!(
                "{name} {function}: expected {expected}, got {entry}"
            ));
        }
    }
    let refutes = case.expect.iter().any(|(function, expected)| {
        ["different", "undefined", "violated"].contains(&expected.as_str())
            && !case.hard.contains(function)
    });
    let code_fits = match case.exit_code {
        Some(code) => ran.code == code,
        None => refutes == (ran.code == 1) || !case.hard.is_empty(),
    };
    if !code_fits {
        faults.push(format!("{name}: {ran}"));
    }
    (ran, faults)
}

fn run(project: &Project, folder: &Path, profile: Option<&str>) -> Ran {
    let (verb, files) = match folder.join("prove.rs").exists() {
        true => ("prove", &["prove.rs"][..]),
        false => ("check", &["old.rs", "new.rs"][..]),
    };
    let mut command = project.command(&[verb, "--format=json"]);
    command.args(files.iter().map(|file| folder.join(file)));
    command.args(profile.map(|profile| format!("--{profile}")));
    // `lockstep` has a group of its own, and would leave the other provers little to do.
    let settings = std::fs::read_to_string(folder.join("workflow.toml")).unwrap_or_default();
    if verb == "check" && !settings.contains("components") {
        command.arg(WITH_HARNESS);
    }
    for (option, file) in [("-p", "spec.rs"), ("-c", "workflow.toml")] {
        if folder.join(file).exists() && !project.path(file).exists() {
            command.arg(option).arg(folder.join(file));
        }
    }
    command.output().unwrap().into()
}

fn meets(expected: &str, got: &str) -> bool {
    match expected {
        "holds" => ["proved", "bounded", "tested"].contains(&got),
        "bounded" => ["proved", "bounded"].contains(&got),
        "unproved" => ["bounded", "tested", "unknown"].contains(&got),
        "different" => ["different", "undefined"].contains(&got),
        _ => expected == got,
    }
}
