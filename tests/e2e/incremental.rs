//! What a rerun does, and does not do.

use crate::project::{Project, Ran, WITH_HARNESS};
use std::collections::BTreeSet;

const OLD: &str = "
pub fn leaf(x: u8) -> u8 { x / 2 }
pub fn caller(x: u8) -> u8 { leaf(x) + 1 }
pub fn apart(x: u8) -> u8 { x % 4 }
";
const NEW: &str = "
pub fn leaf(x: u8) -> u8 { x >> 1 }
pub fn caller(x: u8) -> u8 { 1 + leaf(x) }
pub fn apart(x: u8) -> u8 { x & 3 }
";

fn checked_once() -> Project {
    let project = Project::new(OLD, NEW);
    let first = project.check(&[WITH_HARNESS]);
    assert_eq!(first.code, 0, "{first}");
    assert!(
        first
            .entries()
            .values()
            .all(|entry| entry["cached"] == false)
    );
    project
}

fn queries(ran: &Ran) -> BTreeSet<&str> {
    ran.logged("query")
        .into_iter()
        .filter_map(|line| line.split('(').next())
        .collect()
}

#[test]
fn a_second_run_parses_nothing_and_starts_nothing() {
    let again = checked_once().check(&[WITH_HARNESS]);
    assert_eq!(
        (again.logged("rustc"), again.logged("checker")),
        (vec![], vec![])
    );
    assert!(
        again
            .entries()
            .values()
            .all(|entry| entry["cached"] == true)
    );
    let ran = queries(&again);
    assert!(
        ran.contains("stored_plan") && ran.contains("outcome"),
        "{ran:?}"
    );
    for query in [
        "source",
        "matching",
        "harness_pieces",
        "side_code",
        "pbt_verdict",
        "bmc_verdict",
    ] {
        assert!(!ran.contains(query), "{query} ran");
    }
}

#[test]
fn a_comment_compiles_one_side_and_reruns_no_checker() {
    let project = checked_once();
    let again = project
        .edit(
            "new.rs",
            "pub fn leaf",
            "// Moves every line.\n\npub fn leaf",
        )
        .check(&[WITH_HARNESS]);
    assert!(
        again
            .logged("rustc")
            .iter()
            .all(|run| run.starts_with("compile new") || run.ends_with("of new")),
        "{again}"
    );
    assert_eq!(again.logged("checker"), Vec::<&str>::new());
    assert!(queries(&again).contains("side_code") && !queries(&again).contains("bmc_verdict"));
    assert_eq!(again.entry("leaf")["locations"]["new"]["line"], 4);
}

#[test]
fn an_edit_reruns_the_pairs_that_reach_it() {
    let project = checked_once();
    let broken = project
        .edit("new.rs", "x >> 1", "x >> 2")
        .check(&[WITH_HARNESS]);
    assert_eq!(broken.checked(), BTreeSet::from(["caller", "leaf"]));
    assert_eq!(
        broken.verdicts().into_values().collect::<Vec<_>>(),
        ["proved", "different", "different"]
    );
    let undone = project
        .edit("new.rs", "x >> 2", "x >> 1")
        .check(&[WITH_HARNESS]);
    assert_eq!((undone.code, undone.checked()), (0, BTreeSet::new()));
}

#[test]
fn a_leaf_method_of_the_allocator_reruns_only_its_callers() {
    let project = crate::allocator::case_study("verified_impl.rs");
    project.write(
        "workflow.toml",
        "components = [\"pbt\"]\n[pbt]\ntest_cases = 5",
    );
    let options = ["-p", "spec.rs", "--only", "BitAlloc{16,256}::*"];
    assert_eq!(project.check(&options).code, 0);
    let text = project.read("new.rs");
    let leaf_impl = text.find("for BitAlloc16 {\n    fn alloc(").unwrap();
    let body =
        leaf_impl + text[leaf_impl..].find("Option<usize> {").unwrap() + "Option<usize> {".len();
    project.write(
        "new.rs",
        format!(
            "{} std::hint::black_box(0u8); {}",
            &text[..body],
            &text[body..]
        ),
    );
    assert_eq!(
        project.check(&options).checked(),
        BTreeSet::from(["BitAlloc16::alloc", "BitAlloc256::alloc"])
    );
}

#[test]
fn a_proof_outlives_a_change_of_budget_and_a_test_does_not() {
    let project = checked_once();
    assert_eq!(
        project
            .check(&[WITH_HARNESS, "--timeout=7", "--seed=3"])
            .checked(),
        BTreeSet::new()
    );
    project.check(&["--components=pbt"]);
    assert_eq!(
        project
            .check(&["--components=pbt", "--seed=3"])
            .checked()
            .len(),
        3
    );
}

#[test]
fn the_profile_and_the_precondition_are_part_of_the_key() {
    let project = Project::new(
        "pub fn f(x: u8) -> u8 { x + 1 }",
        "pub fn f(x: u8) -> u8 { x.wrapping_add(1) }",
    );
    project.write(
        "spec.rs",
        "verus! { fn f(x: u8) -> u8 requires x < 255 { 0 } }",
    );
    assert_eq!(project.check(&["--release"]).verdict("f"), "proved");
    assert_eq!(project.check(&["-p", "spec.rs"]).verdict("f"), "proved");
    assert_eq!(project.check(&[]).verdict("f"), "different");
    assert_eq!(
        project
            .edit("spec.rs", "< 255", "<= 255")
            .check(&["-p", "spec.rs"])
            .verdict("f"),
        "different"
    );
}

#[test]
fn no_cache_leaves_no_store() {
    let project = Project::new(OLD, NEW);
    assert_eq!(project.check(&["--no-cache"]).code, 0);
    assert!(!project.path(".veq").exists());
}
