//! Proofs that lean on other pairs, across edits.

use crate::project::{Project, repository};

fn page_table() -> Project {
    let read = |file: &str| {
        std::fs::read_to_string(repository("tests/cases/study-page-table").join(file)).unwrap()
    };
    let project = Project::new(&read("old.rs"), &read("new.rs"));
    project.write("spec.rs", read("spec.rs"));
    project.write("workflow.toml", read("workflow.toml"));
    project
}

#[test]
fn a_callers_proof_stands_only_while_its_callee_stays_equivalent() {
    let project = page_table();
    let check = || project.check(&["-p", "spec.rs", "--only=Leaf::unmap", "--only=Root::unmap"]);
    let explained = || project.run(&["explain", "Root::unmap"]).to_string();
    assert_eq!(check().entry("Root::unmap")["verdict"], "proved");
    assert!(explained().contains("lemmas: Upper::is_empty, Upper::unmap"));
    assert!(!explained().contains("from the store"));

    project.edit("new.rs", "entry >> 12 << 12", "entry & 0xffff_f000");
    assert_eq!(check().entry("Root::unmap")["verdict"], "proved");
    assert!(explained().contains("proof: from the store"));

    project.edit("new.rs", "entry & 0xffff_f000", "entry & 0xffff_f800");
    project.edit("workflow.toml", "timeout_secs = 60", "timeout_secs = 3");
    let ran = check();
    assert_eq!(ran.entry("Leaf::unmap")["verdict"], "different");
    assert_ne!(ran.entry("Root::unmap")["verdict"], "proved");
}

#[test]
fn what_failed_for_want_of_memory_is_proved_with_more() {
    let (project, name) = (page_table(), "sequences of Middle");
    let settings = project.read("workflow.toml");
    project.write("workflow.toml", format!("{settings}[bmc]\nmemory_mb = 1\n"));
    assert_eq!(project.check(&["-p", "spec.rs"]).verdict(name), "unknown");
    project.write("workflow.toml", settings);
    assert_eq!(project.check(&["-p", "spec.rs"]).verdict(name), "proved");
}

#[test]
fn explain_shows_the_invariants_of_loops() {
    let sum = |body| format!("pub fn sum(items: &[u8]) -> u8 {{ {body} }}");
    let project = Project::new(
        &sum("items.iter().fold(0, |sum, item| sum ^ item)"),
        &sum("let mut sum = 0; for at in 0..items.len() { sum ^= items[at]; } sum"),
    );
    let ran = project.check(&["--components=bmc", "--timeout=60"]);
    assert_eq!(ran.entry("sum")["verdict"], "proved");
    let explained = project.run(&["explain", "sum"]).to_string();
    for words in ["new side's `sum`, ends", "coupling: iteration"] {
        assert!(explained.contains(words), "{explained}");
    }
}

#[test]
fn a_callee_is_run_where_its_lemma_does_not_cover_the_call() {
    let (project, name) = (
        crate::allocator::case_study("verified_impl.rs"),
        "BitAlloc256::alloc_contiguous",
    );
    let check =
        |timeout| project.check(&["-pspec.rs", "--components=bmc", timeout, "--only", name]);
    // Now `next` is also called one past the end, where it finds nothing.
    project.edit("new.rs", "while offset < cap", "while offset <= cap");
    assert_eq!(check("--timeout=240").verdict(name), "proved");
    // Its lemma stays as it was, but the proof also rests on what it does there.
    let start = "let mut index = key / width;\n        let mut from";
    let finds = format!("if key == Self::cap() {{ return Some(key); }} {start}");
    project.edit("new.rs", start, &finds);
    assert_ne!(check("--timeout=15").verdict(name), "proved");
}

#[test]
fn a_lemma_stands_for_every_copy_of_an_inline_function() {
    let filler: String = (0..16).map(|n| format!("pub fn f{n}() {{}}\n")).collect();
    let [old, new] = ["old.rs", "new.rs"].map(|file| {
        let text = std::fs::read_to_string(repository("tests/cases/lemma-callers").join(file));
        text.unwrap().replace("pub fn gcd", "#[inline] pub fn gcd") + &filler
    });
    let options = ["--components=bmc", "--timeout=60", "--only=reduced"];
    let ran = Project::new(&old, &new).check(&options);
    assert_eq!(ran.verdict("reduced"), "proved", "{ran}");
}
