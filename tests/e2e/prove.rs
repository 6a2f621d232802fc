//! `veq prove`. Each folder in `tests/prove` is a case, as those in `tests/cases` are.

use crate::cases::faults;
use crate::project::{Project, Ran, repository};
use crate::watch::Watcher;
use serde_json::json;

const HALVES: &str = "fn half(value: u8) -> u8 { value / 2 }
fn inner(value: u8) { assert!(value != 201) }
#[kani::proof]
fn halves() { assert!(half(kani::any()) < 128) }
#[kani::proof]
fn fails() {
    let value = kani::any();
    inner(value)
}
";

fn project(text: &str) -> Project {
    let project = Project::empty();
    project.write("lib.rs", text);
    project
}

fn read(path: &str) -> String {
    std::fs::read_to_string(repository(path)).unwrap()
}

fn prove(project: &Project, options: &[&str]) -> Ran {
    project.run(
        &[
            &["prove", "lib.rs", "--format=json", "--log=verbose"],
            options,
        ]
        .concat(),
    )
}

#[test]
fn every_case_gets_its_verdicts() {
    let folders = std::fs::read_dir(repository("tests/prove")).unwrap();
    let folders = folders.map(|folder| folder.unwrap().path());
    let faults: Vec<String> = folders
        .flat_map(|folder| faults(&folder.file_name().unwrap().to_string_lossy(), &folder))
        .collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn names_and_lines_follow_an_edit_that_reruns_nothing() {
    let project = project(HALVES);
    let counterexample = |name: &str, line: u32| {
        json!({
            "input": {name: "201"},
            "failure": "panicked: assertion failed: value != 201",
            "location": {"file": "lib.rs", "line": line},
            "called_from": [{"file": "lib.rs", "line": line + 6}],
        })
    };
    let ran = prove(&project, &[]);
    assert_eq!((ran.code, ran.verdict("halves")), (1, "proved".into()));
    assert_eq!(
        ran.entry("fails")["counterexample"],
        counterexample("value", 2)
    );
    assert!(prove(&project, &[]).logged("rustc").is_empty());

    project.edit("lib.rs", "fn half(", "// A comment.\nfn half(");
    project
        .edit("lib.rs", "let value", "let byte")
        .edit("lib.rs", "inner(value)", "inner(byte)");
    let ran = prove(&project, &[]);
    assert!(ran.checked().is_empty(), "{ran}");
    assert_eq!(
        ran.entry("fails")["counterexample"],
        counterexample("byte", 3)
    );

    let ran = prove(project.edit("lib.rs", "value / 2", "value / 1"), &[]);
    assert_eq!(ran.checked(), ["halves"].into());
    assert_eq!(ran.verdict("halves"), "violated");
}

#[test]
fn an_attribute_is_part_of_the_claim() {
    let project = project(HALVES);
    assert_eq!(prove(&project, &[]).code, 1);
    project.edit("lib.rs", "fn fails", "#[kani::should_panic] fn fails");
    assert_eq!(prove(&project, &[]).code, 0);
    project.edit(
        "lib.rs",
        "fn halves",
        "#[kani::stub(half, inner)] fn halves",
    );
    assert_eq!(prove(&project, &[]).code, 3);
}

#[test]
fn every_report_and_explain_say_violated() {
    let project = project(HALVES);
    let formats = ["text", "junit", "sarif", "markdown"];
    let reports = formats.map(|format| project.run(&["prove", "lib.rs", "--format", format]));
    assert!(reports.iter().all(|ran| ran.code == 1));
    for ran in reports.iter().chain([&project.run(&["explain", "fails"])]) {
        for part in ["violated", "value = 201", "lib.rs:8"] {
            assert!(ran.stdout.contains(part), "no `{part}` in {ran}");
        }
        assert!(!ran.stdout.contains("old:"), "{ran}");
    }
}

#[test]
fn a_claim_is_reported_as_one_side() {
    let project = project(
        "#[kani::proof] fn remainder() {
            let byte: u8 = kani::any();
            assert!(byte as f32 % 2.0 < 2.0);
        }",
    );
    let (ran, explained) = (prove(&project, &[]), project.run(&["explain", "remainder"]));
    assert_eq!(ran.verdict("remainder"), "tested");
    for words in ["sides", "of old"] {
        assert!(!explained.stdout.contains(words), "{explained}");
    }
}

#[test]
fn the_middle_of_a_long_run_of_draws_is_left_out() {
    let project = project(
        "#[kani::proof] fn long() { for _ in 0..300 { let _byte: u8 = kani::any(); } panic!() }",
    );
    let input = &prove(&project, &[]).entry("long")["counterexample"]["input"];
    assert_eq!(
        (&input["not shown"], &input["_byte #300"]),
        (&json!("200 values"), &json!("0"))
    );
}

#[test]
fn watch_proves_again_after_a_save() {
    let project = project(HALVES);
    let watcher = Watcher::start(project.command(&["watch", "prove", "lib.rs", "--format=json"]));
    assert_eq!(watcher.next().verdict("fails"), "violated");
    project.edit("lib.rs", "value != 201", "value as u32 != 300");
    let ran = watcher.next();
    assert_eq!(
        (ran.code, &ran.entry("halves")["cached"]),
        (0, &json!(true))
    );
}

#[test]
fn finds_the_harnesses_of_a_crate() {
    let project = Project::empty();
    let manifest =
        "[package]\nname = \"gate\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[workspace]";
    project.write("Cargo.toml", manifest);
    project.write("src/lib.rs", "#![no_std]\n#[cfg(kani)]\nmod proofs;");
    project.write("src/proofs.rs", HALVES);
    let ran = project.run(&["prove", ".", "--format=json"]);
    assert_eq!(ran.verdict("proofs::halves"), "proved");
    let found = &ran.entry("proofs::fails")["counterexample"];
    assert_eq!(found["input"], json!({"value": "201"}));
    assert_eq!(
        found["location"],
        json!({"file": "src/proofs.rs", "line": 2})
    );
}

#[test]
fn a_harness_that_cannot_be_called_is_no_pass() {
    let ran = prove(
        &project("#[kani::proof] fn outer() { #[kani::proof] fn inner() {} }"),
        &[],
    );
    assert_eq!((ran.code, ran.verdict("outer")), (3, "proved".into()));
    assert!(
        ran.json()["unpaired"]
            .to_string()
            .contains("inside a function")
    );
}

#[test]
fn bad_input_is_refused() {
    let project = project("#[kani::proof]\nfn typed() { let _: String = kani::any(); }");
    for (arguments, cause) in [
        (&["prove", "lib.rs"][..], "lib.rs:2"),
        (&["prove", "lib.rs", "lib.rs"], "takes one file"),
        (&["prove", "absent.rs"], "absent.rs"),
        (&["prove"], "<FILE>"),
    ] {
        let ran = project.run(arguments);
        assert!(ran.code == 2 && ran.stderr.contains(cause), "{ran}");
    }
}

#[test]
fn the_smallest_allocator_keeps_its_postconditions() {
    let project = project(&read("hvisor-verified-allocator/src/verified_proof.rs"));
    let options = ["--only=BitAlloc16::*", "--require=proved", "--timeout=120"];
    let ran = prove(&project, &options);
    assert_eq!((ran.code, ran.entries().len()), (0, 12), "{ran}");

    // The frames are right, but the summary is not, which only `wf` shows.
    project.edit("lib.rs", "self.summary.set(index, true);", "");
    let ran = prove(&project, &["--only=BitAlloc256::dealloc"]);
    let found = &ran.entry("BitAlloc256::dealloc")["counterexample"];
    assert_eq!(
        found["failure"],
        "the postcondition `final(self).wf()` is false"
    );
}

/// Makes each edit in the tutorial's `diff` blocks, and expects the lines of its `console` blocks.
#[test]
fn the_tutorial_shows_what_happens() {
    let (tutorial, project) = (read("docs/tutorial.md"), Project::empty());
    project.write("approvals.rs", read("examples/approvals/approvals.rs"));
    let mut runs = 0;
    for block in tutorial.split("```").skip(1).step_by(2) {
        let (kind, body) = block.split_once('\n').unwrap();
        let marked = |mark: char| {
            let lines = body
                .lines()
                .filter_map(|line| line.strip_prefix([mark, ' ']));
            lines.collect::<Vec<_>>().join("\n")
        };
        match kind {
            "rust" => assert!(project.read("approvals.rs").contains(body), "{body}"),
            "diff" => _ = project.edit("approvals.rs", &marked('-'), &marked('+')),
            _ => {
                let (command, shown) = body.split_once('\n').unwrap();
                let ran = project.run(&command.split(' ').skip(2).collect::<Vec<_>>());
                for line in shown.lines() {
                    assert!(ran.stdout.contains(line.trim()), "no `{line}` in {ran}");
                }
                runs += 1;
            }
        }
    }
    assert_eq!(runs, 4);
}

#[test]
fn exported_harnesses_agree_with_check() {
    let old = "pub fn both(a: u8, b: u8) -> u8 { a / b }
        pub fn only_old(a: u8, b: u8) -> u8 { a / b }
        pub fn only_new(a: u8, b: u8) -> u8 { a.checked_div(b).unwrap_or(0) }
        pub fn differs(a: u8, b: u8) -> u8 { a / b }
        pub fn always(a: u8) -> u8 { panic!() }";
    let new = "pub fn both(a: u8, b: u8) -> u8 { a.checked_div(b).unwrap() }
        pub fn only_old(a: u8, b: u8) -> u8 { a.checked_div(b).unwrap_or(0) }
        pub fn only_new(a: u8, b: u8) -> u8 { a / b }
        pub fn differs(a: u8, b: u8) -> u8 { a.div_ceil(b) }
        pub fn always(a: u8) -> u8 { a / (a & 0) }";
    let project = Project::new(old, new);
    let checked = project.check(&[]);
    assert_eq!(project.run(&["export", "*", "--as=kani"]).code, 0);
    let proved = project.run(&["prove", "veq_kani", "--format=json"]);
    for (name, verdicts) in [
        ("both", ["proved", "proved"]),
        ("always", ["proved", "proved"]),
        ("only_old", ["different", "violated"]),
        ("only_new", ["different", "violated"]),
        ("differs", ["different", "violated"]),
    ] {
        let harness = format!("check_{name}");
        assert_eq!(
            [checked.verdict(name), proved.verdict(&harness)],
            verdicts,
            "{proved}"
        );
    }
    assert_eq!(
        proved.entry("check_only_new")["counterexample"]["input"]["b"],
        "0"
    );
}
