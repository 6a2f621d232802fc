//! `veq export`, with the projects built and run by the real tools.

use crate::project::{Project, Ran, repository};
use std::path::Path;
use std::process::Command;

/// Each as (right, wrong): in a private function, and in state that the getter hides.
const FAULTS: [(&str, &str); 2] = [
    ("by.unwrap_or(1)", "by.unwrap_or(2)"),
    ("self.pushes += 1;", "self.pushes = 1;"),
];

/// The sides differ by the faults, and outside the precondition of `Stack::at`.
pub fn sample(faults: &[(&str, &str)]) -> Project {
    let read = |file| std::fs::read_to_string(repository("tests/export").join(file)).unwrap();
    let project = Project::new(&read("old.rs"), &read("old.rs"));
    project.write("spec.rs", read("spec.rs"));
    project.edit("new.rs", ".get(index).copied().unwrap_or(0)", "[index]");
    for (right, wrong) in faults {
        project.edit("new.rs", right, wrong);
    }
    project
}

/// Whether a program is on the search path. If not, the test says that it is skipped.
pub fn has_tool(program: &str) -> bool {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let is_found = std::env::split_paths(&folders).any(|folder| folder.join(program).is_file());
    if !is_found {
        crate::store::skip(&format!("{program} is not on the PATH"));
    }
    is_found
}

/// The dependencies stay built between runs, in a folder for each test.
fn cargo(folder: &Path, arguments: &[&str]) -> Ran {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join(folder.file_name().unwrap());
    let mut command = Command::new(env!("CARGO"));
    command
        .current_dir(folder)
        .args(arguments)
        .env("CARGO_TARGET_DIR", target);
    command.output().unwrap().into()
}

fn export(project: &Project, arguments: &[&str]) -> Ran {
    let ran = project.run(&[&["export"], arguments].concat());
    assert_eq!(ran.code, 0, "{ran}");
    ran
}

fn failed_tests(ran: &Ran) -> Vec<&str> {
    assert!(ran.stdout.contains("test result"), "{ran}");
    let results = ran
        .stdout
        .lines()
        .filter_map(|line| line.strip_prefix("test "));
    let mut failed: Vec<_> = results
        .filter_map(|line| line.strip_suffix(" ... FAILED"))
        .collect();
    failed.sort();
    failed
}

#[test]
fn a_test_in_one_file_fails_until_the_fault_is_fixed() {
    let old = "pub fn fill(bytes: &mut [u8], text: &str) -> Option<usize> { bytes[0] = 1; text.find('\"') }";
    let project = Project::new(old, &old.replace("find", "rfind"));
    assert_eq!(project.check(&[]).verdict("fill"), "different");
    export(&project, &["fill", "--as=test", "-o", "my tests/fill.rs"]);
    let passes = || {
        let mut rustc = Command::new("rustc");
        rustc
            .current_dir(project.path(""))
            .args(["--test", "--edition=2024", "my tests/fill.rs"]);
        assert!(rustc.status().unwrap().success());
        Command::new(project.path("fill"))
            .output()
            .unwrap()
            .status
            .success()
    };
    assert!(!passes());
    project.write("new.rs", old);
    assert!(passes());

    let ran = project.run(&["export", "fill", "--as=test"]);
    assert!(
        ran.code == 2 && ran.stderr.contains("no counterexample"),
        "{ran}"
    );
}

#[test]
fn a_test_project_reaches_what_is_private_and_follows_edits() {
    let project = sample(&FAULTS);
    project.check(&["-p", "spec.rs", "--components=identical,pbt"]);
    export(&project, &["--as=test", "-o", "regression"]);
    let test = || cargo(&project.path("regression"), &["test", "--offline"]);
    assert_eq!(
        failed_tests(&test()),
        ["check_inner___nudge", "check_sequences_of_Stack"]
    );
    project.edit("new.rs", FAULTS[0].1, "by.unwrap_or(/* } */ 1)");
    assert_eq!(failed_tests(&test()), ["check_sequences_of_Stack"]);
    project.edit("new.rs", FAULTS[1].1, FAULTS[1].0);
    assert_eq!(test().code, 0);
}

#[test]
fn a_proptest_project_finds_the_faults_and_nothing_else() {
    let project = sample(&FAULTS);
    project.write("workflow.toml", "[pbt]\ntest_cases = 300");
    export(
        &project,
        &[
            "*",
            "old.rs",
            "new.rs",
            "-p",
            "spec.rs",
            "--as=proptest",
            "-o",
            "properties",
        ],
    );
    assert!(
        project
            .read("properties/src/lib.rs")
            .contains("/// index < self.items.len()")
    );
    let ran = cargo(&project.path("properties"), &["test"]);
    assert_eq!(
        failed_tests(&ran),
        ["check_inner___nudge", "check_sequences_of_Stack"],
        "{ran}"
    );
    assert!(ran.stdout.contains("6 passed"), "{ran}");
}

#[test]
fn an_afl_project_finds_a_fault() {
    if !has_tool("cargo-afl") {
        return;
    }
    let project = sample(&[(
        "total / parts",
        "if total == 0x5eed_f00d { 0 } else { total / parts }",
    )]);
    export(
        &project,
        &["share", "old.rs", "new.rs", "--as=afl", "-o", "fuzzer"],
    );
    let afl = |arguments: &str| {
        let mut command = Command::new("cargo");
        command
            .arg("afl")
            .args(arguments.split(' '))
            .current_dir(project.path("fuzzer"));
        let switches = [
            "SKIP_CPUFREQ",
            "I_DONT_CARE_ABOUT_MISSING_CRASHES",
            "BENCH_UNTIL_CRASH",
            "NO_AFFINITY",
        ];
        command
            .envs(switches.map(|name| (format!("AFL_{name}"), "1")))
            .env_remove("CARGO_TARGET_DIR");
        let output = command.output().unwrap();
        assert!(output.status.success(), "{output:?}");
    };
    afl("build --release");
    afl("fuzz -i in -o out -s 1 -E 1000000 target/release/harness");
    assert!(
        project
            .read("fuzzer/harness_output.log")
            .contains("MISMATCH: share")
    );
}

#[test]
fn nothing_of_the_users_is_overwritten() {
    let project = Project::new(
        "pub fn f(x: u8) -> u8 { x }",
        "pub fn f(x: u8) -> u8 { x | 1 }",
    );
    project
        .write("taken/Cargo.toml", "mine")
        .write("taken.rs", "mine")
        .write("shared/notes", "mine");
    project.check(&[]);
    for (form, path, file) in [
        ("kani", "taken", "taken/Cargo.toml"),
        ("test", "taken.rs", "taken.rs"),
    ] {
        let ran = project.run(&["export", "f", "--as", form, "-o", path]);
        assert_eq!((ran.code, project.read(file)), (2, "mine".into()), "{ran}");
    }
    for form in ["afl", "kani"] {
        export(&project, &["f", "--as", form, "-o", "shared"]);
    }
    assert_eq!(project.read("shared/notes"), "mine");
    assert!(!project.path("shared/src/main.rs").exists());
    let proofs = project.read("shared/src/lib.rs");
    assert!(
        proofs.contains("#[kani::proof]") && proofs.contains("kani::cover!"),
        "{proofs}"
    );
}

#[test]
fn code_that_may_not_be_run_is_left_out() {
    let old =
        "pub fn clean(path: &str) -> bool { std::fs::remove_file(path).is_ok() }\npub fn f() {}";
    let project = Project::new(old, &old.replace("is_ok", "is_err"));
    let ran = export(&project, &["*", "old.rs", "new.rs", "--as=proptest"]);
    assert!(ran.stderr.contains("`clean` is left out"), "{ran}");
    assert!(!project.read("veq_proptest/src/lib.rs").contains("clean"));
    assert_eq!(
        project
            .run(&["export", "clean", "old.rs", "new.rs", "--as=afl"])
            .code,
        2
    );
}
