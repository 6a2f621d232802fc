//! Veri-easy's keys, and the components that run outside tools. Kani is a mock.

use crate::export::{has_tool, sample};
use crate::project::{Project, Ran, repository};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

const HALF: &str = "pub fn half(x: u32) -> u32 { x / 2 }";
const SHIFTED: &str = "pub fn half(x: u32) -> u32 { x >> 1 }";
/// Differs on the input in the mock's playback.
const NEEDLE: &str = "pub fn half(x: u32) -> u32 { if x == 0x1234_5678 { 0 } else { x / 2 } }";

fn kani_sample(name: &str) -> String {
    std::fs::read_to_string(repository(&format!(
        "backends/outside/tests/kani/{name}.txt"
    )))
    .unwrap()
}

/// Checks with a `cargo-kani` that prints one of the parser's samples.
fn with_kani(project: &Project, output: &str, options: &[&str]) -> Ran {
    let mut command = kani_command(project, output, &kani_sample(output));
    command.args(options).output().unwrap().into()
}

fn write_program(project: &Project, file: &str, script: &str) {
    project.write(file, format!("#!/bin/sh\n{script}\n"));
    std::fs::set_permissions(project.path(file), PermissionsExt::from_mode(0o755)).unwrap();
}

/// The mock notes its arguments and its flags for rustc. Each `version` is another tool to veq.
fn kani_command(project: &Project, version: &str, output: &str) -> Command {
    project.write("bin/output", output);
    let script = format!(
        "# {version}\ncd \"${{0%/*}}\"\necho \"$@ $RUSTFLAGS $CARGO_ENCODED_RUSTFLAGS\" > arguments\ncat output"
    );
    write_program(project, "bin/cargo-kani", &script);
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
        .args(["--debug", "--format=json", "--components=kani"])
        .env("PATH", path);
    command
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
fn a_doubt_comes_and_goes_with_code_that_the_pair_does_not_reach() {
    let project = Project::new(HALF, SHIFTED);
    let with = |more: &str| {
        project.write("new.rs", format!("{SHIFTED} const _: () = {more};"));
        with_kani(&project, "verified", &[])
    };
    assert!(reason(&with("unsafe {}"), "half").contains("`unsafe`"));
    assert_eq!(with("if false { panic!() }").verdict("half"), "proved");
    let ran = with("{ cfg!(panic = \"unwind\"); }");
    assert!(reason(&ran, "half").contains("`panic`"), "{ran}");
}

#[test]
fn kani_gets_no_flags_that_veq_ignores() {
    let project = Project::new(HALF, SHIFTED);
    let mut command = kani_command(&project, "", &kani_sample("verified"));
    let flags = ["RUSTFLAGS", "CARGO_ENCODED_RUSTFLAGS"].map(|name| (name, "--cfg=fast"));
    let ran: Ran = command.envs(flags).output().unwrap().into();
    assert_eq!(ran.verdict("half"), "proved");
    assert!(!project.read("bin/arguments").contains("fast"));
}

#[test]
fn a_playback_that_kani_prints_for_a_cover_alone_is_replayed() {
    let project = Project::new(HALF, NEEDLE);
    let merged = kani_sample("counterexample").replace("`assertion`", "`cover`");
    let ran: Ran = kani_command(&project, "", &merged).output().unwrap().into();
    assert_eq!(ran.verdict("half"), "different", "{ran}");
}

#[test]
fn an_outside_solvers_proof_does_not_outlive_it() {
    let project = Project::new(HALF, NEEDLE);
    write_program(&project, "solver", "echo unsat");
    project.write("workflow.toml", "[bmc]\nsolver_path = './solver'");
    let verdict = || project.check(&["--components=bmc"]).verdict("half");
    assert_eq!(verdict(), "proved");
    project.write("workflow.toml", "");
    assert_eq!(verdict(), "different");
}

#[test]
fn an_outside_solver_is_not_charged_for_waiting() {
    let project = Project::new(HALF, NEEDLE);
    write_program(&project, "solver", "sleep 1; echo unsat");
    project.write("workflow.toml", "[bmc]\nsolver_path = './solver'");
    let ran = project.check(&["--components=bmc", "--timeout=0.5"]);
    assert_eq!(ran.verdict("half"), "proved", "{ran}");
}

#[test]
fn a_killed_solver_leaves_nothing_in_the_store() {
    let project = Project::new(HALF, NEEDLE);
    let script = "[ -e \"$0.ran\" ] || { touch \"$0.ran\"; kill -9 $$; }; echo unsat";
    write_program(&project, "solver", script);
    project.write("workflow.toml", "[bmc]\nsolver_path = './solver'");
    let check = || project.check(&["--components=bmc"]);
    assert!(reason(&check(), "half").contains("gave no answer"));
    assert_eq!(check().verdict("half"), "proved");
}

#[test]
fn kanis_timeout_is_not_stored() {
    let project = Project::new(HALF, SHIFTED);
    let mut command = kani_command(&project, "one", "");
    for (output, verdict) in [("timeout", "unknown"), ("verified", "proved")] {
        project.write("bin/output", kani_sample(output));
        let ran = Ran::from(command.output().unwrap());
        assert_eq!(ran.verdict("half"), verdict, "{ran}");
    }
}

#[test]
fn a_clause_that_reaches_no_function_is_warned_of() {
    let project = Project::empty();
    let module = "pub trait Size { fn size() -> u8; } impl Size for u8 { fn size() -> u8 { 1 } }";
    let clauses = "fn halve(x: u32) -> (y: u32) ensures y <= x { x }
        trait Size { fn size() -> (y: u8) ensures y > 0; }";
    project
        .write(
            "lib.rs",
            format!("{HALF} mod a {{ {module} }} mod b {{ {module} }}"),
        )
        .write("spec.rs", format!("verus! {{ {clauses} }}"));
    let ran = project.run(&["prove", "lib.rs", "-p", "spec.rs"]);
    for warning in [
        "a postcondition of `halve`, which new does not have",
        "a postcondition of `size`, and names no one impl",
    ] {
        assert!(ran.stderr.contains(warning), "{ran}");
    }
}

#[test]
fn what_a_dependency_declares_is_not_taken_for_the_sides_own() {
    let project = Project::empty();
    let dependency = "pub struct Count(pub std::cell::Cell<u8>);
        pub fn store(value: u8) {
            static TABLE: std::sync::atomic::AtomicU8 = std::sync::atomic::AtomicU8::new(0);
            TABLE.store(value, std::sync::atomic::Ordering::Relaxed)
        }
        #[macro_export] macro_rules! method {
            ($owner:ty, $value:expr) => { impl $owner { pub fn made() -> u8 { $value } } };
        }";
    let side = "pub struct Count(pub u8);
        pub static TABLE: std::sync::OnceLock<u8> = std::sync::OnceLock::new();
        pub struct Meter(dep::Count);
        impl Meter {
            pub fn verieasy_new() -> Meter { Meter(dep::Count(0.into())) }
            pub fn verieasy_get(&self) -> u8 { self.0.0.get() }
            pub fn touch(&self) { self.0.0.set(VALUE) }
        }
        pub fn store() { dep::store(VALUE) }
        const _: () = { dep::method!(Count, VALUE); };";
    project.package("dep", "", dependency);
    for (name, value) in [("old", "1"), ("new", "2")] {
        let manifest = "[dependencies]\ndep.path = '../dep'";
        project.package(name, manifest, &side.replace("VALUE", value));
    }
    let ran = project.run(&["old", "new", "--format=json"]);
    for name in ["Meter::touch", "Count::made"] {
        assert_eq!(ran.verdict(name), "different", "{ran}");
    }
    assert!(
        reason(&ran, "store").contains("`dep::store::TABLE`"),
        "{ran}"
    );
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
