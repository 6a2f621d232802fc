//! `--deadline` ends a run wherever it is, and what it cuts off is not stored.

use crate::project::Project;

#[test]
fn it_ends_a_build_that_never_would() {
    let project = Project::twins(|project, side| {
        project.package(&format!("{side}/app"), "", "pub fn f() {}");
    });
    project.write(
        "new/app/build.rs",
        "fn main() { loop { std::thread::park() } }",
    );
    let ran = project.apps(&["--deadline=2"]);
    assert!(
        ran.code == 3 && ran.json().to_string().contains("the deadline passed"),
        "{ran}"
    );
    project.write("old/app/build.rs", "fn main() {}");
    project.write("new/app/build.rs", "fn main() {}");
    assert_eq!(project.apps(&[]).code, 0);
}

#[test]
fn a_search_that_it_cuts_off_is_unknown_and_is_run_again() {
    let project = Project::new(
        "pub fn endless(a: u64) -> u64 { a / 2 } pub fn quick(a: u8) -> u8 { a }",
        "pub fn endless(a: u64) -> u64 { a >> 1 } pub fn quick(a: u8) -> u8 { a | 1 }",
    );
    project.write(
        "workflow.toml",
        "components = ['pbt']\ntimeout_secs = 1e6\npbt.test_cases = 1_000_000_000_000",
    );
    assert_eq!(project.check(&["--only=quick"]).code, 1);
    let ran = project.check(&["--deadline=4"]);
    assert_eq!(
        (ran.code, ran.verdict("quick")),
        (1, "different".into()),
        "{ran}"
    );
    assert!(
        ran.entry("endless")["reason"]
            .to_string()
            .contains("deadline"),
        "{ran}"
    );
    let stored = project.check(&["--cached-only"]);
    assert!(
        stored.entry("endless")["reason"]
            .to_string()
            .contains("the store has no verdict"),
        "{stored}"
    );
}
