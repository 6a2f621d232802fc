//! The case study, and the faults seeded in it.

use crate::project::{Project, Ran, repository};
use serde::Deserialize;

const SIZES: [&str; 5] = [
    "BitAlloc16",
    "BitAlloc256",
    "BitAlloc4K",
    "BitAlloc64K",
    "BitAlloc1M",
];
const METHODS: [&str; 8] = [
    "any",
    "test",
    "next",
    "alloc",
    "dealloc",
    "insert",
    "remove",
    "alloc_contiguous",
];

/// For each size: its methods, its two constants and its sequences.
const ENTRIES: usize = SIZES.len() * (METHODS.len() + 3);

#[derive(Deserialize)]
struct Faults {
    fault: Vec<Fault>,
}

#[derive(Deserialize)]
struct Fault {
    name: String,
    find: String,
    replace: String,
    smallest: String,
}

/// The original as `old.rs`, a rewrite as `new.rs`, and the proof file as `spec.rs`.
pub fn case_study(rewrite: &str) -> Project {
    let read = |file: &str| {
        std::fs::read_to_string(repository("hvisor-verified-allocator/src").join(file)).unwrap()
    };
    let project = Project::new(&read("original.rs"), &read(rewrite));
    project.write("spec.rs", read("verified_proof.rs"));
    project
}

#[test]
fn a_bare_check_at_the_top_of_the_repository_runs_the_case_study() {
    let project = Project::empty();
    let store = project.path("store");
    let mut command = project.command(&[
        "check",
        "--only=BitAlloc16::*",
        "--format=json",
        "--cache-dir",
    ]);
    command.arg(store).current_dir(repository(""));
    let ran = Ran::from(command.output().unwrap());
    for method in METHODS {
        assert_eq!(
            ran.verdict(&format!("BitAlloc16::{method}")),
            "proved",
            "{ran}"
        );
    }
}

fn assert_all_forty_hold(ran: &Ran) {
    let entries = ran.entries();
    assert_eq!((ran.code, entries.len()), (0, ENTRIES), "{ran}");
    for name in SIZES
        .iter()
        .flat_map(|size| METHODS.map(|method| format!("{size}::{method}")))
    {
        assert_eq!(entries[&name]["verdict"], "tested", "{name}");
        assert!(
            entries[&name]["cases"]["compared"].as_u64().unwrap() >= 50,
            "{}",
            entries[&name]
        );
    }
}

#[test]
fn both_rewrites_match_the_original_under_the_preconditions() {
    for rewrite in ["verified_impl.rs", "optimized.rs"] {
        let project = case_study(rewrite);
        project.write(
            "workflow.toml",
            "components = [\"pbt\"]\ntimeout_secs = 120\n[pbt]\ntest_cases = 50",
        );
        assert_all_forty_hold(&project.check(&["-p", "spec.rs"]));
    }
}

#[test]
fn every_method_and_sequence_is_proved() {
    let ran = case_study("verified_impl.rs").check(&[
        "-p",
        "spec.rs",
        "--require=proved",
        "--timeout=240",
    ]);
    assert_eq!((ran.code, ran.entries().len()), (0, ENTRIES), "{ran}");
}

#[test]
fn without_the_preconditions_the_differences_come_with_inputs() {
    let ran =
        case_study("verified_impl.rs").check(&["--only", "BitAlloc16::*", "--components=pbt"]);
    assert_eq!(ran.code, 1, "{ran}");
    for method in [
        "test",
        "next",
        "dealloc",
        "insert",
        "remove",
        "alloc_contiguous",
    ] {
        let entry = ran.entry(&format!("BitAlloc16::{method}"));
        assert_eq!(entry["verdict"], "different", "{method}");
        assert!(
            entry["counterexample"]["input"]["self"]
                .as_str()
                .unwrap()
                .starts_with("BitAlloc16::verieasy_new(")
        );
    }
}

#[test]
fn every_seeded_fault_is_found() {
    let faults: Faults = toml::from_str(
        &std::fs::read_to_string(repository("tests/faults/allocator.toml")).unwrap(),
    )
    .unwrap();
    assert!(faults.fault.len() >= 20);
    let project = case_study("verified_impl.rs");
    let sound = project.read("new.rs");
    let is_missed = |fault: &&Fault| {
        project
            .write("new.rs", &sound)
            .edit("new.rs", &fault.find, &fault.replace);
        let only = format!("--only={}*", fault.smallest);
        project
            .check(&[
                "-p",
                "spec.rs",
                "--components=pbt",
                "--strict",
                "--timeout=120",
                &only,
            ])
            .code
            != 1
    };
    let missed: Vec<&String> = faults
        .fault
        .iter()
        .filter(is_missed)
        .map(|fault| &fault.name)
        .collect();
    assert!(missed.is_empty(), "{missed:?}");
}
