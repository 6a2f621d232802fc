//! Veri-easy's keys, and the components that run outside tools. Kani is a mock.

use crate::export::{has_tool, sample};
use crate::project::{Project, Ran, repository};
use std::os::unix::fs::PermissionsExt;

const HALF: &str = "pub fn half(x: u32) -> u32 { x / 2 }";
const SHIFTED: &str = "pub fn half(x: u32) -> u32 { x >> 1 }";
/// Differs on the input in the mock's playback.
const NEEDLE: &str = "pub fn half(x: u32) -> u32 { if x == 0x1234_5678 { 0 } else { x / 2 } }";

/// Checks with a `cargo-kani` that notes its arguments and prints one of the parser's samples.
fn with_kani(project: &Project, output: &str, options: &[&str]) -> Ran {
    let sample = repository("backends/outside/tests/kani")
        .join(output)
        .with_extension("txt");
    project.write("bin/output", std::fs::read(sample).unwrap());
    let script = format!(
        "#!/bin/sh\n# {output}\necho \"$@\" > \"${{0%/*}}/arguments\"\ncat \"${{0%/*}}/output\"\n"
    );
    project.write("bin/cargo-kani", script);
    std::fs::set_permissions(
        project.path("bin/cargo-kani"),
        PermissionsExt::from_mode(0o755),
    )
    .unwrap();
    let path = format!(
        "{}:{}",
        project.path("bin").display(),
        std::env::var("PATH").unwrap()
    );
    let sides = if project.path("new").exists() {
        ["old", "new"]
    } else {
        ["old.rs", "new.rs"]
    };
    let mut command = project.command(&sides);
    command
        .args(["--format=json", "--components=kani"])
        .args(options)
        .env("PATH", path)
        .output()
        .unwrap()
        .into()
}

fn reason(ran: &Ran, name: &str) -> String {
    assert_eq!(ran.verdict(name), "unknown", "{ran}");
    ran.entry(name)["reason"].as_str().unwrap().into()
}

#[test]
fn kani_fails_in_ways_that_are_told_apart() {
    let project = Project::new(HALF, SHIFTED);
    project.write(
        "workflow.toml",
        "[kani]\ntimeout_secs = 7\nloop_unwind = 5\nkeep_output = true\nkeep_harness = true",
    );
    for (output, words) in [
        ("timeout", "`timeout_secs`"),
        ("unwinding", "`loop_unwind`"),
        ("unsupported", "does not support"),
        ("crashed", "CBMC failed"),
        ("counterexample", "the compiled sides agree"),
    ] {
        let ran = with_kani(&project, output, &[]);
        assert!(reason(&ran, "half").contains(words), "{ran}");
    }
    assert!(
        project
            .read("bin/arguments")
            .contains("--harness-timeout 7s")
    );
    assert!(
        project
            .read("kani_harness/src/lib.rs")
            .contains("#[kani::unwind(5)]")
    );
    assert!(project.read("kani.tmp").contains("VERIFICATION:- FAILED"));
    let entry = with_kani(&project, "verified", &[]).entry("half");
    assert_eq!([&entry["verdict"], &entry["component"]], ["proved", "kani"]);
}

#[test]
fn kanis_counterexample_is_replayed_and_its_cover_is_read() {
    let project = Project::new(HALF, NEEDLE);
    let entry = with_kani(&project, "counterexample", &[]).entry("half");
    assert_eq!(entry["counterexample"]["input"]["x"], "305419896");
    project.write(
        "spec.rs",
        "verus! { fn half(x: u32) -> u32 requires x < 0, { x / 2 } }",
    );
    let ran = with_kani(&project, "vacuous", &["-p", "spec.rs"]);
    assert_eq!(ran.verdict("half"), "vacuous", "{ran}");
}

#[test]
fn a_proof_of_what_may_be_other_code_is_not_taken() {
    let project = Project::new(HALF, &SHIFTED.replace('{', "{ debug_assert!(true);"));
    assert_eq!(
        with_kani(&project, "verified", &[]).verdict("half"),
        "proved"
    );
    let ran = with_kani(&project, "verified", &["--release"]);
    assert!(reason(&ran, "half").contains("debug_assert"), "{ran}");
    project
        .package("old", "", HALF)
        .package("dep", "", SHIFTED)
        .package(
            "new",
            "[dependencies]\ndep.path = '../dep'",
            "pub fn half(x: u32) -> u32 { dep::half(x) }",
        );
    let ran = with_kani(&project, "verified", &[]);
    assert!(reason(&ran, "half").contains("dependencies"), "{ran}");
}

#[test]
fn an_edited_kani_harness_proves_nothing() {
    let project = Project::new(HALF, NEEDLE);
    project.run(&[
        "export",
        "half",
        "old.rs",
        "new.rs",
        "--as=kani",
        "-o",
        "kani_harness",
    ]);
    project.write("workflow.toml", "[kani]\ngen_harness = false");
    assert!(reason(&with_kani(&project, "verified", &[]), "half").contains("what that assumes"));
    assert_eq!(
        with_kani(&project, "counterexample", &[]).verdict("half"),
        "different"
    );
}

#[test]
fn bmc_stands_in_for_an_absent_tool() {
    let project = Project::new(HALF, SHIFTED);
    project.write(
        "workflow.toml",
        "components = [\"alive2\"]\n[alive2]\nalive2_path = \"no/alive-tv\"\nkeep_output = true",
    );
    let ran = project.check(&[]);
    assert_eq!(ran.entry("half")["component"], "bmc");
    assert_eq!(ran.stderr.matches("`bmc` stands in").count(), 1, "{ran}");
    assert!(project.read("alive2.tmp").contains("half: proved by bmc"));
}

#[test]
fn what_is_kept_costs_a_rerun_nothing_and_replaces_nothing() {
    let project = Project::new(HALF, "pub fn half(x: u32) -> u32 { x / 3 }");
    let keys =
        "components = [\"pbt\"]\n[pbt]\nkeep_harness = true\nkeep_output = true\ntest_cases = 77\n";
    project
        .write("workflow.toml", keys)
        .write("pbt_harness/notes", "mine");
    project.check(&[]);
    assert!(
        project
            .read("pbt_harness/src/lib.rs")
            .contains("CASES: u32 = 77")
    );
    assert!(project.read("pbt.tmp").contains("MISMATCH: half"));
    let again = project.check(&[]);
    assert!(
        !again
            .logged("query")
            .iter()
            .any(|query| query.starts_with("source")),
        "{again}"
    );
    assert_eq!(project.read("pbt_harness/notes"), "mine");

    project.write(
        "workflow.toml",
        format!("{keys}harness_path = \"mine\"\noutput_path = \"old.rs\""),
    );
    let ran = project.write("mine/Cargo.toml", "mine").check(&[]);
    assert_eq!(
        (ran.code, ran.stderr.matches("warning").count()),
        (1, 2),
        "{ran}"
    );
    assert_eq!(
        [project.read("mine/Cargo.toml"), project.read("old.rs")],
        ["mine", HALF]
    );
}

#[test]
fn pre_fuzz_cmd_runs_on_a_fresh_harness_that_is_then_removed() {
    let project = Project::new(HALF, SHIFTED);
    let keys = "components = [\"bmc\", \"difffuzz\"]\n[diff_fuzz]\npre_fuzz_cmd = ";
    let command = "'echo // added >> df_harness/src/main.rs && cp df_harness/src/main.rs seen'";
    project.write(
        "workflow.toml",
        format!("{keys}{command}\nkeep_harness = true"),
    );
    assert_eq!(project.check(&[]).code, 0);
    project.write("workflow.toml", format!("{keys}{command}"));
    assert_eq!(project.check(&[]).code, 0);
    assert_eq!(project.read("seen").matches("// added").count(), 1);
    assert!(!project.path("df_harness").exists());
    let ran = project
        .write("workflow.toml", format!("{keys}'echo broken; false'"))
        .check(&[]);
    assert!(ran.code == 2 && ran.stderr.contains("broken"), "{ran}");
}

#[test]
fn a_failure_of_the_users_own_harness_keeps_a_pair_from_passing() {
    let project = Project::new(HALF, SHIFTED);
    project.write(
        "workflow.toml",
        "components = [\"pbt\"]\n[pbt]\ngen_harness = false",
    );
    assert_eq!(project.check(&[]).code, 2);
    project.write(
        "pbt_harness/Cargo.toml",
        "[package]\nname = \"harness\"\nedition = \"2024\"\n[workspace]",
    );
    project.write("pbt_harness/src/lib.rs", "#[test] fn check_half() {}");
    let ran = project.check(&[]);
    assert_eq!(ran.verdict("half"), "tested", "{ran}");
    assert!(
        ran.entry("half")["notes"]
            .to_string()
            .contains("your own harness"),
        "{ran}"
    );
    assert_eq!(project.check(&[]).entry("half")["cached"], true);

    project.edit("pbt_harness/src/lib.rs", "{}", "{ panic!() }");
    assert!(reason(&project.check(&[]), "half").contains("fails on it"));
    project.edit("pbt_harness/src/lib.rs", "check_half", "anything");
    assert!(reason(&project.check(&[]), "half").contains("fails in `anything`"));

    let clean = "\npub fn clean(path: &str) { let _ = std::fs::remove_file(path); }";
    project
        .write("old.rs", format!("{HALF}{clean}"))
        .write("new.rs", format!("{SHIFTED}{clean}"));
    project.write(
        "pbt_harness/src/lib.rs",
        "#[test] fn all() { mod1::clean(\"\") }",
    );
    assert!(project.check(&[]).stderr.contains("must not be run"));
}

#[test]
fn afl_is_the_engine_when_it_is_asked_for() {
    if !has_tool("cargo-afl") {
        return;
    }
    let project = sample(&[(
        "total / parts",
        "if total == 0x5eed_f00d { std::process::abort() } else { total / parts }",
    )]);
    project.write("workflow.toml", "components = [\"identical\", \"difffuzz\"]\n[diff_fuzz]\nengine = \"afl\"\nexecutions = 5000");
    let ran = project.check(&["-p", "spec.rs", "--only=share", "--only=Stack::at"]);
    for (name, verdict) in [("share", "different"), ("Stack::at", "tested")] {
        assert_eq!(
            [&ran.entry(name)["verdict"], &ran.entry(name)["component"]],
            [verdict, "difffuzz"],
            "{ran}"
        );
    }
    assert!(
        project
            .run(&["explain", "Stack::at"])
            .stdout
            .contains("AFL++")
    );
}

#[test]
fn alive2_proves_only_what_it_has_seen_whole() {
    if !has_tool("alive-tv") {
        return;
    }
    let functions = [
        ("half(x: u32) -> u32", "x / 2", "x >> 1", "proved"),
        (
            "needle(x: Option<u64>) -> bool",
            "x == Some(77)",
            "x == Some(77) || x == Some(1 << 50)",
            "different",
        ),
        (
            "sum(x: u8, y: u8) -> u8",
            "x + y",
            "x.wrapping_add(y)",
            "different",
        ),
        (
            "panics(x: u8, y: u8) -> u8",
            "x + y",
            "x.checked_add(y).unwrap()",
            "proved",
        ),
        (
            "small(x: u8, y: &mut [u8; 2]) -> u8",
            "y[0] = x % 10; x",
            "y[0] = x; x",
            "proved",
        ),
        ("never(x: u8) -> u8", "x", "1", "unknown"),
        (
            "steps(mut x: u64) -> u8",
            "let mut n = 0; while x > 1 { x = x >> 1 ^ x & 1; n += 1 } n",
            "let mut n = 0; while x > 1 && n < 39 { x = x >> 1 ^ x & 1; n += 1 } n",
            "unknown",
        ),
        (
            "calls(x: u8) -> u8",
            "#[inline(never)] fn g(x: u8) -> u8 { x / 3 } g(x)",
            "#[inline(never)] fn g(x: u8) -> u8 { x / 5 } g(x)",
            "unknown",
        ),
    ];
    let [old, new] = [0, 1].map(|side| {
        let code = functions.map(|(signature, old, new, _)| {
            format!("pub fn {signature} {{ {} }}\n", [old, new][side])
        });
        code.concat()
    });
    let project = Project::new(&old, &new);
    let clauses = "fn small(x: u8, y: &mut [u8; 2]) -> u8 requires x < 10, { x } fn never(x: u8) -> u8 requires x > 255, { x }";
    project.write("spec.rs", format!("verus! {{ {clauses} }}"));
    let ran = project.check(&["-p", "spec.rs", "--components=alive2"]);
    for (signature, .., verdict) in functions {
        let name = signature.split('(').next().unwrap();
        assert_eq!(ran.verdict(name), verdict, "{name}: {ran}");
    }
}
