//! A run starts from the change: what no change reaches gets no harness, and fails nothing.

use crate::project::{Project, Ran, binary, repository};
use std::collections::BTreeSet;
use std::process::Command;

/// No harness can call the first two.
const LIBRARY: &str = "pub fn apply<T: Sealed>(value: T) -> u8 { value.get() + half(2) }
    pub async fn later(a: *const u8) -> bool { a.is_null() }
    pub trait Sealed { fn get(&self) -> u8; }
    fn half(a: u8) -> u8 { a / 2 }
    fn third(a: u8) -> u8 { a / 3 }
    pub fn ninth(a: u8) -> u8 { third(third(a)) }";

fn compiles(ran: &Ran) -> bool {
    let runs = ran.logged("rustc");
    runs.iter().any(|purpose| purpose.starts_with("compile "))
}

#[test]
fn comments_and_layout_build_no_harness() {
    let moved = format!("// A comment.\n{}", LIBRARY.replace("{ ", "{\n"));
    let project = Project::new(LIBRARY, &moved);
    let ran = project.check(&[]);
    assert!(ran.code == 0 && !compiles(&ran), "{ran}");
    assert_eq!(ran.entry("apply")["component"], "identical");
    assert!(ran.verdicts().values().all(|verdict| verdict == "proved"));
    assert!(project.check(&[]).logged("rustc").is_empty());

    let explained = project.run(&["explain", "later"]);
    assert!(
        explained.code == 0 && explained.stdout.contains("proved"),
        "{explained}"
    );
    let exported = project.run(&["export", "ninth", "--as=proptest", "--output=project"]);
    assert!(
        exported.code == 0 && project.path("project/Cargo.toml").exists(),
        "{exported}"
    );
}

#[test]
fn an_edit_reruns_rustc_for_its_own_side_alone() {
    let project = Project::new(LIBRARY, &LIBRARY.replace("a / 3", "a / 3 + 0"));
    assert_eq!(project.check(&[]).code, 0);
    let ran = project
        .edit("new.rs", "a / 3 + 0", "(a as u16 / 3) as u8")
        .check(&[]);
    assert_eq!(ran.code, 0, "{ran}");
    assert!(!ran.logged("rustc").concat().contains("old"), "{ran}");
    assert_eq!(ran.checked(), BTreeSet::from(["ninth", "third"]));
    assert_eq!(ran.logged("Found"), ["1 edited item: third"]);
}

#[test]
fn a_private_function_that_is_reshaped_is_answered_by_its_callers() {
    let reshaped = |divisor: u8| {
        let parts = format!(
            "mod parts {{ pub fn divide(a: u8, by: u8) -> u8 {{ a / by }} }} const BY: u8 = {divisor};"
        );
        let source = LIBRARY.replace("fn third(a: u8) -> u8 { a / 3 }", &parts);
        source.replace("third(third(a))", "parts::divide(a, BY)")
    };
    let ran = Project::new(LIBRARY, &reshaped(9)).check(&[]);
    assert_eq!(ran.code, 0, "{ran}");
    let ran = Project::new(LIBRARY, &reshaped(8)).check(&[]);
    assert!(
        ran.code == 1 && ran.verdict("ninth") == "different",
        "{ran}"
    );
}

#[test]
fn a_private_change_whose_callers_have_no_verdict_does_not_pass() {
    let edited = LIBRARY.replace(
        "fn half(a: u8) -> u8 { a / 2 }",
        "fn part(a: u8) -> u8 { a }",
    );
    let ran = Project::new(LIBRARY, &edited.replace("half(", "part(")).check(&[]);
    assert!(ran.code == 3 && ran.verdict("apply") == "unknown", "{ran}");
    let constant =
        |value: u8| format!("const N: u8 = {value}; {}", LIBRARY.replace("half(2)", "N"));
    let ran = Project::new(&constant(1), &constant(2)).check(&[]);
    assert!(ran.code == 3 && ran.verdict("apply") == "unknown", "{ran}");
}

#[test]
fn included_files_and_positions_are_changes() {
    let source = |file: &str| {
        format!(
            "pub fn text<T>(_: *const T) -> &'static str {{ include_str!(\"{file}\") }}
        #[track_caller] fn here() -> u32 {{ std::panic::Location::caller().line() }}
        pub fn line() -> u32 {{ here() }}"
        )
    };
    let project = Project::new(&source("a.txt"), &source("b.txt"));
    project.write("a.txt", "same").write("b.txt", "same");
    assert_eq!(project.check(&[]).verdict("text"), "proved");
    project
        .write("b.txt", "other")
        .edit("new.rs", "pub fn line", "\npub fn line");
    let ran = project.check(&[]);
    assert_ne!(ran.verdict("text"), "proved");
    assert_eq!(ran.verdict("line"), "different");
}

#[test]
fn a_changed_dependency_reaches_only_its_users() {
    let project = Project::empty();
    let library = format!("{LIBRARY} pub fn uses<T: Sealed>(_: T) -> u8 {{ dep::one() }}");
    for side in ["old", "new"] {
        project.package(
            &format!("{side}/app"),
            "[dependencies]\ndep = { path = \"../dep\" }\n",
            &library,
        );
        project.package(&format!("{side}/dep"), "", "pub fn one() -> u8 { 1 }");
    }
    let check = || {
        project.run(&[
            "check",
            "old/app",
            "new/app",
            "--format=json",
            "--log=verbose",
        ])
    };
    let ran = check();
    assert!(ran.code == 0 && !compiles(&ran), "{ran}");

    project.edit("new/dep/src/lib.rs", "{ 1 }", "{ 2 }");
    let ran = check();
    assert_eq!(
        [ran.verdict("uses"), ran.verdict("apply")],
        ["unknown", "proved"]
    );

    // Any code may call this one.
    project.write(
        "new/dep/src/lib.rs",
        "pub fn one() -> u8 { 1 } #[no_mangle] pub fn bcmp() {}",
    );
    assert_eq!(check().verdict("apply"), "unknown");
}

#[test]
fn a_comment_in_a_path_dependency_is_no_change() {
    let project = Project::empty();
    for (side, start) in [("old", ""), ("new", "// A comment.\n")] {
        let needs = |name| format!("[dependencies]\n{name} = {{ path = '../{name}' }}");
        let inner = format!("{start}pub fn next<T>(a: u8) -> u8 {{ a + 1 }}");
        project.package(&format!("{side}/inner"), "", &inner);
        project.package(
            &format!("{side}/dep"),
            &needs("inner"),
            "pub use inner::next;",
        );
        project.package(
            &format!("{side}/app"),
            &needs("dep"),
            "pub fn f(a: u8) -> u8 { dep::next::<()>(a) }",
        );
    }
    let check = || {
        project.run(&[
            "check",
            "old/app",
            "new/app",
            "--format=json",
            "--log=verbose",
        ])
    };
    let ran = check();
    assert!(ran.code == 0 && !compiles(&ran), "{ran}");
    project.edit("new/inner/src/lib.rs", "a + 1", "a + 2");
    assert_eq!(check().verdict("f"), "different");
}

#[test]
fn a_dependency_can_read_the_position_of_its_caller() {
    let project = Project::empty();
    project.package(
        "dep",
        "",
        "#[track_caller] pub fn here<T>() -> u32 { std::panic::Location::caller().line() }",
    );
    for (side, start) in [("old", ""), ("new", "\n")] {
        let library = format!("{start}pub fn line() -> u32 {{ dep::here::<u8>() }}");
        project.package(
            side,
            "[dependencies]\ndep = { path = \"../dep\" }\n",
            &library,
        );
    }
    project.edit("new/Cargo.toml", "\"new\"", "\"old\"");
    let ran = project.run(&["check", "old", "new", "--format=json"]);
    assert_eq!(ran.verdict("line"), "different");
}

#[test]
fn seeded_edits_change_no_key_that_the_inventory_calls_unchanged() {
    let output = Command::new("python3")
        .arg(repository("bench/inventory.py"))
        .args(["--edits=8".as_ref(), binary().as_os_str()])
        .arg(repository("tests/inventory"))
        .env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"))
        .output()
        .unwrap();
    let ran = Ran::from(output);
    assert!(ran.code == 0 && ran.stdout.contains("\n8 edits"), "{ran}");
    assert!(ran.stdout.contains("The median ratio is 1."), "{ran}");
}
