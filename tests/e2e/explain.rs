//! `veq explain`: what it shows, and that it only reads.

use crate::command_line::assert_refused;
use crate::project::{Project, Ran, repository};
use serde_json::{Value, json};
use std::path::Path;

const OLD: &str = "fn leaf(x: u32) -> u32 { x / 2 }
pub fn half(x: u32) -> u32 { leaf(x) }
pub fn only_here() {}
pub struct Counter { pub count: u8 }
impl Counter {
    pub fn reset(&mut self) { self.count = 0 }
    pub fn half(&self) -> u8 { self.count / 2 }
    pub fn r#type(&self) -> u8 { 1 }
}
";
const SPECIFICATION: &str = "verus! { pub fn half(x: u32) -> u32 requires x < 1000 { x / 2 } }";

fn project() -> Project {
    let new = OLD.replace("x / 2", "x >> 1");
    let project = Project::new(OLD, &new.replace("pub fn only_here() {}", ""));
    project.write("spec.rs", SPECIFICATION);
    project
}

fn check(project: &Project, options: &[&str]) -> Ran {
    project.check(&[&["-p", "spec.rs"], options].concat())
}

fn explain(project: &Project, name: &str) -> Value {
    project.run(&["explain", name, "--format=json"]).json()
}

fn copy(from: &Path, to: &Path) {
    let mut copy = std::process::Command::new("cp");
    assert!(copy.arg("-r").args([from, to]).status().unwrap().success());
}

#[test]
fn shows_the_evidence_and_finds_names() {
    let project = project();
    let refusal = |name| {
        let ran = project.run(&["explain", name]);
        assert_eq!((ran.code, ran.stdout.as_str()), (2, ""), "{ran}");
        ran.stderr
    };
    assert!(refusal("half").contains("run `veq check` first"));
    assert!(!project.path(".veq").exists());
    check(&project, &["--only=half"]);
    assert!(refusal("leaf").contains("no verdict for `leaf`"));
    check(&project, &[]);

    let half = explain(&project, "half");
    assert_eq!(
        (&half["verdict"], &half["current"]),
        (&json!("proved"), &json!(true))
    );
    assert_eq!(half["depends_on"]["new"], json!(["half", "leaf"]));
    assert_eq!(half["precondition"][0]["written"], "x < 1000");
    let translated = half["precondition"][0]["translated"].as_str().unwrap();
    assert!(translated.contains("1000"), "{half:#}");
    assert!(half["evidence"][0]["cases"]["compared"].as_u64() > Some(0));
    assert_eq!(half["evidence"][1]["component"], "bmc");
    assert_eq!(half["evidence"][1]["facts"]["lemmas"], "leaf", "{half:#}");
    let text = project.run(&["explain", "half"]).stdout;
    for part in [
        "proved half",
        "Precondition x < 1000",
        "bmc: proved",
        "Current yes",
    ] {
        assert!(text.contains(part), "no `{part}` in\n{text}");
    }

    for (part, name) in [
        ("reset", "Counter::reset"),
        ("counter::HALF", "Counter::half"),
        ("cou::res", "Counter::reset"),
        ("Counter", "Counter"),
        ("sequences of Counter", "Counter"),
    ] {
        let explained = explain(&project, part);
        assert_eq!(explained["name"], name);
        assert_eq!(explained["sequences"], name == "Counter");
    }
    assert_eq!(explain(&project, "type"), explain(&project, "r#type"));
    assert!(refusal("hal").contains("\n    Counter::half\n    half"));
    assert!(refusal("rseet").contains("did you mean `Counter::reset`?"));
    assert!(!refusal("nothing_like_it").contains("did you mean"));
    assert!(refusal("only_here").contains("unpaired: not in new"));
}

#[test]
fn says_what_changed_and_what_came_before() {
    let project = project();
    let rerun = |options: &[&str]| {
        check(&project, &[&["--only=half"], options].concat());
        explain(&project, "half")
    };
    rerun(&[]);
    project.edit("new.rs", "x >> 1", "x >> 2");
    let half = explain(&project, "half");
    assert_eq!(
        (&half["verdict"], &half["current"]),
        (&json!("proved"), &json!(false))
    );
    assert_eq!(half["changed_since"], json!(["`new.rs` has changed"]));
    check(&project, &["--only=leaf"]);
    assert_eq!(explain(&project, "half")["current"], false);

    let half = rerun(&[]);
    assert_eq!(half["current"], true);
    assert_eq!(half["counterexample"]["input"]["x"], "2");
    assert_eq!(half["rerun_because"], json!(["`leaf` changed in new"]));
    assert!(project.run(&["explain", "half"]).stdout.contains("x = 2"));

    project.edit("spec.rs", "1000", "2");
    assert_eq!(
        rerun(&[])["rerun_because"],
        json!(["the precondition changed"])
    );
    assert_eq!(
        rerun(&["--release"])["rerun_because"],
        json!(["the profile changed"])
    );
    project.edit("new.rs", "pub fn half(x", "// A comment.\npub fn half(x");
    let half = rerun(&["--release"]);
    assert_eq!(
        (&half["current"], &half["locations"]["new"]["line"]),
        (&json!(true), &json!(3))
    );
    let earlier = half["earlier"].as_array().unwrap().iter();
    let earlier: Vec<&Value> = earlier.map(|moment| &moment["verdict"]).collect();
    assert_eq!(earlier, ["proved", "different", "proved"]);

    for seed in 1..20 {
        rerun(&["--seed", &seed.to_string()]);
    }
    assert_eq!(
        explain(&project, "half")["earlier"]
            .as_array()
            .unwrap()
            .len(),
        15
    );
}

#[test]
fn needs_no_compiler_and_survives_a_move() {
    let project = project();
    let [old, new] = ["old.rs", "new.rs"].map(|file| project.path(file).canonicalize().unwrap());
    project.run(&[old.to_str().unwrap(), new.to_str().unwrap()]);
    let before = explain(&project, "half");
    assert_eq!(before["current"], true);

    let mut command = project.command(&["explain", "half", "--format=json"]);
    let ran = Ran::from(
        command
            .env("PATH", "")
            .env_remove("RUSTC")
            .output()
            .unwrap(),
    );
    assert_eq!(ran.json()["evidence"], before["evidence"]);

    let elsewhere = Project::empty();
    let store = format!("--cache-dir={}", project.path(".veq").display());
    let ran = elsewhere.run(&["explain", "half", "--format=json", &store]);
    assert_eq!(ran.json()["current"], true, "{ran}");

    for file in ["old.rs", "new.rs", ".veq"] {
        copy(&project.path(file), &elsewhere.path(file));
    }
    drop(project);
    assert_eq!(explain(&elsewhere, "half"), before);
    assert!(elsewhere.check(&[]).checked().is_empty());
    assert_eq!(explain(&elsewhere, "half"), before);
}

#[test]
fn history_travels_in_an_archive() {
    let (project, elsewhere) = (project(), project());
    check(&project, &[]);
    let archive = project.path("verdicts").display().to_string();
    assert_eq!(project.run(&["cache", "export", &archive]).code, 0);
    assert_eq!(elsewhere.run(&["cache", "import", &archive]).code, 0);
    assert_eq!(explain(&elsewhere, "half"), explain(&project, "half"));
}

#[test]
fn names_the_other_comparisons_of_a_function() {
    let project = project();
    project.write("third.rs", OLD.replace("x / 2", "x"));
    for new in ["new.rs", "third.rs"] {
        project.run(&["old.rs", new, "--only=half"]);
    }
    let half = explain(&project, "half");
    assert_eq!(half["comparison"], "third.rs against old.rs");
    assert_eq!(half["verdict"], "different");
    assert_eq!(half["other_comparisons"][0]["verdict"], "proved");
    // One that is current goes first.
    project.write("third.rs", "");
    assert_eq!(explain(&project, "half")["verdict"], "proved");
}

#[test]
fn history_of_a_later_release_is_left_out_with_its_reason() {
    use veq::store::archive;
    let project = Project::empty();
    let stored = std::fs::read(repository("tests/store/format-1.veq")).unwrap();
    let mut rows = archive::decode(&stored).unwrap();
    for row in &mut rows {
        row.record = row.address().unwrap().frame(200, b"later");
    }
    project.write("later.veq", archive::encode(&rows));
    assert_eq!(project.run(&["cache", "import", "later.veq"]).code, 0);
    assert_refused(
        &project.run(&["explain", "proved"]),
        &["format 200, from a later veq"],
    );
}

#[test]
fn an_acceptance_for_the_other_profile_has_not_lapsed() {
    let project = Project::new(
        "pub fn f(x: u8) -> u8 { x }",
        "pub fn f(x: u8) -> u8 { !x }",
    );
    project.write(
        "workflow.toml",
        "[[accept]]\nname = 'f'\ncode = '0'\nrelease = true",
    );
    assert_eq!(project.check(&[]).code, 1);
    assert_eq!(explain(&project, "f")["acceptance_lapsed"], Value::Null);
}
