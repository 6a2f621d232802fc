//! `difffuzz`: what coverage and the solver find, what is reported as reached, and the corpus.

use crate::project::{Project, Ran};
use serde_json::Value;

const WITHOUT_SOLVER: &str = "[diff_fuzz]\nsolver_help = false\nexecutions = 2000000\n";

/// No constant in the code is a byte of the word that opens it.
const LOCK: &str = "pub fn open(word: &[u8]) -> u8 {
    let mut expected = 0x5bu8;
    for (index, &byte) in word.iter().enumerate() {
        if byte != expected {
            return 0;
        }
        if index == 7 {
            return 1;
        }
        expected = std::hint::black_box(expected).wrapping_mul(29) ^ 0x47;
    }
    0
}
";

const MIXER: &str = "pub fn tag(key: u64) -> u8 {
    if (key ^ key << 13).rotate_left(9) ^ key >> 60 == 0x4d59_5df4_d0f3_3173 {
        return std::hint::black_box(1);
    }
    0
}
";

fn fuzz(project: &Project) -> Ran {
    project.check(&["--components=difffuzz", "--timeout=20"])
}

fn explain(project: &Project, name: &str) -> Value {
    project.run(&["explain", name, "--format=json"]).json()
}

#[test]
fn coverage_leads_through_a_chain_of_comparisons() {
    let project = Project::new(LOCK, &LOCK.replace("return 1", "return 2"));
    project.write("workflow.toml", WITHOUT_SOLVER);
    let found = fuzz(&project).entry("open");
    assert_eq!(found["verdict"], "different");
    assert_eq!(found["component"], "difffuzz");
    let word = found["counterexample"]["input"]["word"].as_str().unwrap();
    assert!(word.len() < 50, "{word} is not shrunk");
    let random = project.check(&["--components=pbt", "--no-cache"]);
    assert_eq!(random.verdict("open"), "tested");
}

#[test]
fn the_solver_takes_a_branch_that_mutation_cannot_and_the_corpus_keeps_it() {
    let project = Project::new(MIXER, MIXER);
    assert_eq!(fuzz(&project).verdict("tag"), "tested");
    assert_eq!(explain(&project, "tag")["not_reached"], Value::Null);

    let few = WITHOUT_SOLVER.replace("2000000", "3000");
    project.write("workflow.toml", few);
    project.edit("new.rs", "box(1)", "box(2)");
    assert_eq!(fuzz(&project).verdict("tag"), "different");
    let afresh = project.check(&["--components=difffuzz", "--no-cache"]);
    assert_eq!(afresh.verdict("tag"), "unknown");
    assert_eq!(afresh.entry("tag")["cases"]["compared"], 3000);
}

#[test]
fn lines_that_were_not_reached_are_listed_where_they_are_now() {
    let project = Project::new(MIXER, MIXER);
    project.write("workflow.toml", WITHOUT_SOLVER.replace("2000000", "100"));
    let reached = fuzz(&project).entry("tag")["notes"]["reached"].clone();
    assert!(reached.as_str().unwrap().contains("lines of old"));
    let lines = || {
        let missed = explain(&project, "tag")["not_reached"].clone();
        let missed = missed.as_array().unwrap().iter();
        let line = |missed: &Value| {
            assert_eq!(missed["text"], "return std::hint::black_box(1);");
            missed["line"].as_u64().unwrap()
        };
        missed.map(line).collect::<Vec<_>>()
    };
    assert_eq!(lines(), [3, 3]);

    project.write("new.rs", format!("// Moved.\n\n{MIXER}"));
    assert!(fuzz(&project).checked().is_empty());
    assert_eq!(lines(), [3, 5]);
    let text = project.run(&["explain", "tag"]).stdout;
    assert!(text.contains("new.rs:5"), "{text}");
}

/// The optimiser would turn `pick` into one block, and only the constructor calls `clamp` with 9.
const BRANCHES: &str = "pub struct Dial(u8);
impl Dial {
    pub fn verieasy_new(at: u8) -> Dial { Dial(at.min(clamp(9))) }
    pub fn verieasy_get(&self) -> u8 { self.0 }
    pub fn read(&self) -> u8 { clamp(self.0) }
}
fn clamp(at: u8) -> u8 {
    if at > 8 {
        return 8; // missed by read
    }
    at
}
pub fn pick(x: u64) -> u64 {
    let text = String::from(\"dropped\");
    if x & 0xff == 7 {
        1
    } else if x & 1 == 0 && x & 3 == 3 {
        2 // missed by pick
    } else {
        text.len() as u64
    }
}
fn fail(x: u8) -> u8 {
    [1][usize::from(x)]
}
fn never() -> u8 {
    todo!() // missed by stop
}
fn always() -> u8 {
    unimplemented!()
}
pub fn stop(x: u8) -> u8 {
    if x > 200 {
        let first = fail(x);
        return first ^ never(); // missed by stop
    }
    if x == 100 {
        return always();
    }
    x
}
";

#[test]
fn a_line_is_reached_only_if_the_function_ran_it() {
    let project = Project::new(BRANCHES, BRANCHES);
    project.check(&["--components=difffuzz", "--timeout=5"]);
    for (name, mark) in [
        ("Dial::read", "by read"),
        ("pick", "by pick"),
        ("stop", "by stop"),
    ] {
        let missed = explain(&project, name)["not_reached"].clone();
        let missed = missed
            .as_array()
            .unwrap()
            .iter()
            .filter(|it| it["side"] == "old");
        let missed: Vec<_> = missed.map(|it| it["text"].as_str().unwrap()).collect();
        let marked = BRANCHES.lines().filter(|line| line.ends_with(mark));
        assert_eq!(missed, marked.map(str::trim).collect::<Vec<_>>(), "{name}");
    }
}

#[test]
fn only_inputs_that_meet_the_precondition_count() {
    let old = "pub fn half(n: u64) -> u64 { n / 2 }";
    let new = "pub fn half(n: u64) -> u64 { if n >= 70_001 { 0 } else { n >> 1 } }";
    let project = Project::new(old, new);
    let specification = "use vstd::prelude::*;\nverus! { pub fn half(n: u64) -> u64 requires n < 70_001 { n / 2 } }";
    project.write("spec.rs", specification);
    let check = || project.check(&["--components=difffuzz", "--timeout=5", "-p", "spec.rs"]);
    assert_eq!(check().verdict("half"), "tested");
    project.write("workflow.toml", "[diff_fuzz]\nuse_preconditions = false\n");
    assert_eq!(check().verdict("half"), "different");
}

#[test]
fn the_first_inputs_are_as_long_as_asked() {
    let old = "pub fn long(bytes: &[u8]) -> bool { bytes.len() > 200_000 }";
    let project = Project::new(old, "pub fn long(_: &[u8]) -> bool { false }");
    let settings = "[diff_fuzz]\nexecutions = 40\ninitial_inputs = 40\ninput_len = ";
    project.write("workflow.toml", format!("{settings}100"));
    assert_eq!(fuzz(&project).verdict("long"), "tested");
    project.write("workflow.toml", format!("{settings}400000"));
    assert_eq!(fuzz(&project).verdict("long"), "different");
}

#[test]
fn coverage_reaches_into_a_drivers_library() {
    let project = Project::empty();
    for (side, code) in [("old", LOCK.into()), ("new", LOCK.replace("n 1", "n 2"))] {
        let manifest = "[package]\nname = \"lock\"\nversion = \"1.0.0\"\nedition = \"2021\"\n";
        project.write(&format!("{side}/Cargo.toml"), manifest);
        project.write(&format!("{side}/src/lib.rs"), code);
    }
    let driver = "pub fn open(word: &[u8]) -> u8 { lock::open(word) }";
    project.write("driver.rs", driver);
    project.write("workflow.toml", WITHOUT_SOLVER);
    let sides = ["check", "old", "new", "--driver=driver.rs"];
    let ran = project.run(&[&sides[..], &["--components=difffuzz", "--format=json"]].concat());
    assert_eq!(ran.verdict("open"), "different");
}
