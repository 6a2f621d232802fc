//! Options, configuration, exit codes and the reports' wording.

use crate::limits::untidy;
use crate::project::{Project, Ran};

const DOUBLE: &str = "pub fn double(value: u8) -> u8 { value * 2 }\n";
const WRAPS: &str = "pub fn double(value: u8) -> u8 { value << 1 }\n";
const ADDS: &str = "pub fn double(value: u8) -> u8 { value + value }\n";

pub fn assert_refused(ran: &Ran, words: &[&str]) {
    assert_eq!(ran.code, 2, "{ran}");
    for word in words {
        assert!(ran.stderr.contains(word), "no `{word}` in:\n{ran}");
    }
}

#[test]
fn a_difference_shows_the_input_both_outcomes_and_both_places() {
    let ran = Project::new(DOUBLE, &format!("\n{WRAPS}")).run(&["old.rs", "new.rs"]);
    assert_eq!(ran.code, 1);
    for words in [
        "value = 128",
        "old.rs:1:8",
        "new.rs:2:8",
        "panicked: attempt to multiply with overflow",
        "returned 0",
    ] {
        assert!(ran.stdout.contains(words), "no `{words}` in:\n{ran}");
    }
}

#[test]
fn bad_sources_are_named_with_their_place() {
    let project = Project::new(DOUBLE, ADDS);
    assert_refused(
        &project.run(&["old.rs", "absent.rs"]),
        &["absent.rs", "No such file"],
    );
    assert_refused(&project.check(&["-p", "absent.rs"]), &["absent.rs"]);
    assert_refused(
        &project
            .write("spec.rs", "verus! {\nfn f() requires < {} }")
            .check(&["-p", "spec.rs"]),
        &["spec.rs:2"],
    );
    assert_refused(
        &project
            .write("new.rs", "\npub fn double(value u8) {}")
            .check(&[]),
        &["new.rs:2:"],
    );
    assert_refused(
        &project
            .write("new.rs", "\n\npub fn double(value: u8) -> u8 { true }")
            .check(&[]),
        &["new.rs:3:", "mismatched types"],
    );
    assert_refused(
        &project.write("new.rs", "\nmod absent;").check(&[]),
        &["new.rs:2:", "absent"],
    );
    let utf16: Vec<u8> = format!("\u{feff}{ADDS}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert_refused(
        &project.write("new.rs", utf16).check(&[]),
        &["new.rs", "UTF-16"],
    );
    let deep = format!(
        "pub fn double(value: u8) -> u8 {{ {}value{} }}",
        "(".repeat(100_000),
        ")".repeat(100_000)
    );
    assert_refused(
        &project.write("new.rs", deep).check(&[]),
        &["new.rs:1", "limit of 256"],
    );
}

#[test]
fn a_bad_configuration_names_the_line_and_the_nearest_name() {
    let project = Project::new(DOUBLE, ADDS);
    let with = |text: &str| project.write("workflow.toml", text).check(&[]);
    assert_refused(
        &with("[pbt]\ntest_case = 5"),
        &["workflow.toml:2:1", "`test_cases`"],
    );
    assert_refused(
        &with("\ncomponents = [\"pbt\", \"identicle\"]"),
        &["workflow.toml:2:", "`identical`"],
    );
    assert_refused(
        &with("timeout_secs = -1"),
        &["workflow.toml:1:", "positive"],
    );
    assert_refused(&with("[pbt"), &["workflow.toml:1:"]);
    assert_refused(&project.check(&["-c", "absent.toml"]), &["absent.toml"]);
}

#[test]
fn inconclusive_runs_exit_with_3() {
    assert_eq!(Project::new("", "").check(&[]).code, 3);
    let project = Project::new(&format!("{DOUBLE} pub fn gone() {{}}"), ADDS);
    let ran = project.check(&[]);
    assert_eq!(
        (ran.code, &ran.json()["unpaired"][0]["name"]),
        (3, &"gone".into())
    );
    project.write("workflow.toml", "skip = [\"gone\"]");
    assert_eq!(project.check(&[]).code, 0);
    assert_eq!(
        project
            .check(&["--components=pbt", "--require=proved"])
            .code,
        3
    );
}

#[test]
fn pairs_and_renames_come_from_the_configuration() {
    let project = Project::empty();
    project
        .write("code/a.rs", DOUBLE)
        .write("code/b.rs", ADDS.replace("double", "twice"));
    project.write("code/veq.toml", "components = [\"PBT\", \"Identical\"]\n[rename]\ndouble = \"twice\"\n[[pair]]\nold = \"a.rs\"\nnew = \"b.rs\"");
    assert_eq!(
        project
            .run(&["check", "-c", "code/veq.toml", "--format=json"])
            .verdict("double"),
        "tested"
    );
}

#[test]
fn strict_stops_at_the_first_difference() {
    let side = |body: &str| {
        (0..40)
            .map(|index| format!("pub fn f{index}(x: u8) -> u8 {{ {body} }}\n"))
            .collect::<String>()
    };
    let ran = Project::new(&side("x"), &side("!x")).check(&["--strict", "-j1"]);
    assert_eq!(ran.code, 1);
    assert!(ran.entries().len() < 40);
}

#[test]
fn an_existing_harness_folder_keeps_its_contents() {
    let project = Project::new(DOUBLE, ADDS);
    project.write("notes/keep.txt", "mine").write(
        "workflow.toml",
        "components = [\"pbt\"]\n[pbt]\nharness_path = \"notes\"\nkeep_harness = false",
    );
    assert_eq!(project.check(&[]).code, 0);
    assert_eq!(project.read("notes/keep.txt"), "mine");
}

#[test]
fn files_as_people_save_them_give_the_same_verdicts() {
    let side = |body: &str| {
        format!(
            "/// Größe.\npub mod r#type {{\n pub fn größe(r#in: u8) -> u8 {{\n {body}\n }} }} // end"
        )
    };
    let spec =
        "verus! {\npub mod r#type {\nfn größe(r#in: u8) -> u8\nrequires r#in < 128\n{ 0 } } }";
    let project = Project::empty();
    let files = [
        "mes fichiers/été 1.rs",
        "mes fichiers/ÉTÉ 2.RS",
        "mes fichiers/spéc.rs",
    ];
    project
        .write(files[0], untidy(&side("r#in * 2")))
        .write(files[1], untidy(&side("r#in << 1")))
        .write(files[2], untidy(spec));
    project.write("workflow.toml", untidy("[pbt]\ntest_cases = 10"));
    let check = |options: &[&str]| {
        project.run(
            &[
                &[files[0], files[1], "--format=json", "--cache-dir=mon dépôt"],
                options,
            ]
            .concat(),
        )
    };
    assert_eq!(check(&["-p", files[2]]).verdict("type::größe"), "proved");
    assert_eq!(
        check(&[]).entry("type::größe")["counterexample"]["input"]["in"],
        "128"
    );
}
