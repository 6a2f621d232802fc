//! Every change is under a verdict, or is reported as not checked.

use crate::project::{Project, Ran};
use serde_json::json;

const FEE: &str = "pub fn fee(amount: u32) -> u32 {
    #[cfg(CONDITION)]
    let amount = amount / 2;
    amount / 100
}
pub fn other() {}
";

/// With the packages `old/app` and `new/app`.
fn packages(manifest: &str, library: &str) -> Project {
    let project = Project::empty();
    project.package("old/app", manifest, library);
    project.package("new/app", manifest, library);
    project
}

fn compare(project: &Project) -> Ran {
    project.run(&["check", "old/app", "new/app", "--format=json", "-l=verbose"])
}

fn reasons(ran: &Ran) -> Vec<String> {
    let report = ran.json();
    let changes = report["not_checked"].as_array().unwrap().iter();
    let reason = |change: &serde_json::Value| change["reason"].as_str().unwrap().into();
    changes.map(reason).collect()
}

#[test]
fn a_change_for_another_target_is_not_checked_in_any_format_until_it_is_skipped() {
    let old = FEE.replace("CONDITION", "all(windows, target_arch = \"x86\")");
    let project = Project::new(&old, &old.replace("/ 2", "/ 3"));
    let ran = project.check(&[]);
    assert_eq!(ran.code, 3, "{ran}");
    let expected = json!([{
        "name": "fee",
        "side": "new",
        "reason": "under cfg(all(target_arch = \"x86\", windows))",
        "location": {"file": "new.rs", "line": 3},
    }]);
    assert_eq!(ran.json()["not_checked"], expected);
    for (format, words) in [
        ("text", " not checked new.rs:3, under cfg(all("),
        ("junit", "<error message=\"fee: not checked\""),
        ("sarif", "\"ruleId\": \"not-checked\""),
        ("markdown", "### `fee`: not checked"),
    ] {
        let ran = project.run(&["check", "old.rs", "new.rs", "--format", format]);
        assert!(ran.code == 3 && ran.stdout.contains(words), "{ran}");
    }
    for (skipped, code) in [("cfg(unix)", 3), ("cfg(windows)", 0), ("fee", 0)] {
        project.write("workflow.toml", format!("skip = ['{skipped}']"));
        assert_eq!(project.check(&[]).code, code, "{skipped}");
    }
}

#[test]
fn an_edit_to_a_file_that_is_not_compiled_is_seen_after_a_pass() {
    let root = "#[cfg(windows)] pub mod system; pub fn f() {}";
    let project = packages("", root);
    for side in ["old", "new"] {
        project.write(
            &format!("{side}/app/src/system.rs"),
            "pub fn g() -> u8 { 1 }",
        );
    }
    assert_eq!(compare(&project).code, 0);
    project.edit("new/app/src/system.rs", "{ 1 }", "{\n    // Why.\n    1\n}");
    assert_eq!(compare(&project).code, 0);
    project.edit("new/app/src/system.rs", "1", "2");
    assert_eq!(reasons(&compare(&project)), ["under cfg(windows)"]);
}

#[test]
fn a_change_under_a_feature_is_built_with_that_feature() {
    let features = "[features]\ndefault = [\"std\"]\nstd = []\ndiscount = []\n";
    for (condition, options) in [
        ("feature = \"discount\"", "--features discount"),
        ("not(feature = \"std\")", "--no-default-features"),
    ] {
        let project = packages(features, &FEE.replace("CONDITION", condition));
        let clean = compare(&project);
        assert!(
            clean.code == 0 && !clean.stderr.contains(options),
            "{clean}"
        );

        project.edit("new/app/src/lib.rs", "/ 2", "/ 3");
        let ran = compare(&project);
        assert_eq!((ran.code, reasons(&ran)), (1, vec![]), "{ran}");
        assert_eq!(ran.entry("fee")["built_with"], options);
        assert_eq!(ran.json()["functions"].as_array().unwrap().len(), 2);

        project.edit("new/app/src/lib.rs", "/ 3", ">> 1");
        assert_eq!(compare(&project).code, 0);

        project.edit("new/app/src/lib.rs", ">> 1", ">> missing");
        let broken = compare(&project);
        assert_eq!(reasons(&broken), [format!("under cfg({condition})")]);
        assert!(broken.stderr.contains("cannot compare"), "{broken}");
    }
}

#[test]
fn a_changed_profile_or_build_script_is_not_checked() {
    let project = packages("", "pub fn f() {}");
    project.edit("new/app/Cargo.toml", "0.1.0", "0.1.1");
    assert_eq!(compare(&project).code, 0);
    let profile = "\n[profile.release]\noverflow-checks = true\n";
    project.edit(
        "new/app/Cargo.toml",
        "\"2021\"",
        &format!("\"2021\"{profile}"),
    );
    project.write("new/app/build.rs", "fn main() {}");
    let ran = compare(&project);
    let expected = [
        "a setting that veq does not build with",
        "a build script, which ran for this target alone",
    ];
    assert_eq!(reasons(&ran), expected, "{ran}");
    project.write("workflow.toml", "skip = ['profile.*', 'build.rs']");
    assert_eq!(compare(&project).code, 0);
}

#[test]
fn a_private_function_that_differs_passes_only_if_all_its_users_rule_it_out() {
    let code = |users: &str| {
        let old = format!("fn weight(rank: u8) -> u8 {{ rank.min(6) }}\n{users}");
        let project = Project::new(&old, &old.replace("min(6)", "min(7)"));
        let ran = project.check(&["--components=identical,pbt,bmc"]);
        assert_eq!(ran.verdict("weight"), "different", "{ran}");
        ran.code
    };
    let proved = "pub fn small(rank: u8) -> u8 { weight(rank % 4) }";
    assert_eq!(code(proved), 0);
    assert_eq!(code("pub fn any(rank: u8) -> u8 { weight(rank) }"), 1);
    let inactive = "#[cfg(windows)] pub fn large() -> u8 { weight(9) }";
    assert_eq!(code(&format!("{proved}\n{inactive}")), 3);
    let unknown = "pub fn timed() -> u8 { weight(std::process::id() as u8) }";
    assert_eq!(code(&format!("{proved}\n{unknown}")), 3);
}

#[test]
fn the_old_sides_places_are_named_by_their_revision() {
    let project = Project::empty();
    project.package("repo/app", "", "\npub fn f(a: u8) -> u8 { a / 2 }");
    for command in ["init -b main", "add .", "commit -m first"] {
        project.git(command);
    }
    project.edit("repo/app/src/lib.rs", "/ 2", "/ 3");
    for format in ["text", "json", "junit", "sarif", "markdown"] {
        let ran = project.run(&["check", "--base=main", "repo/app", "--format", format]);
        let has_old_place = format == "junit" || ran.stdout.contains("main:app/src/lib.rs");
        assert!(has_old_place && !ran.stdout.contains("revisions"), "{ran}");
    }
}

#[test]
fn a_changed_binary_is_compared_beside_its_library() {
    let project = packages("", "pub fn width() -> u64 { 80 }");
    let main = "fn columns(width: u64) -> u64 { width / 8 }
        fn main() { println!(\"{}\", columns(app::width())); }";
    for file in ["old/app/src/main.rs", "new/app/src/main.rs"] {
        project.write(file, main);
    }
    let clean = compare(&project);
    assert!(clean.code == 0 && clean.entries().len() == 1, "{clean}");
    project.edit("new/app/src/main.rs", "/ 8", "/ 4");
    let ran = compare(&project);
    assert_eq!((ran.code, reasons(&ran)), (1, vec![]), "{ran}");
    assert_eq!(ran.entry("columns")["built_with"], "--bin app");
    std::fs::remove_file(project.path("new/app/src/main.rs")).unwrap();
    let expected = ["in the binary `app`, which the new side lacks"];
    assert_eq!(reasons(&compare(&project)), expected);
}

#[test]
fn a_loose_file_takes_its_packages_edition() {
    let old = "pub fn cached(known: Option<u8>) -> u8 {
        let cache = std::cell::RefCell::new(known);
        let found = *cache.borrow();
        if let Some(value) = found { return value } else { *cache.borrow_mut() = Some(1) }
        1
    }";
    let project = packages("", old);
    project.edit("new/app/src/lib.rs", "= found", "= *cache.borrow()");
    let command = ["check", "old/app/src/lib.rs", "new/app/src/lib.rs"];
    assert_eq!(project.run(&command).code, 1);
    project.edit("new/app/Cargo.toml", "2021", "2024");
    assert_eq!(project.run(&command).code, 0);
}

#[test]
fn a_member_that_cargo_would_not_build_is_answered_once_it_changes() {
    let project = Project::empty();
    let members = "[workspace]\nmembers = [\"extra\", \"macros\"]\n";
    project.package("repo", members, "pub fn f() {}");
    project.package("repo/extra", "", "pub fn g(a: u8) -> u8 { a / 2 }");
    let derive =
        "#[proc_macro] pub fn m(it: proc_macro::TokenStream) -> proc_macro::TokenStream { it }";
    project.package("repo/macros", "[lib]\nproc-macro = true\n", derive);
    for command in ["init -b main", "add .", "commit -m first"] {
        project.git(command);
    }
    let check = || project.run(&["check", "--base=main", "repo", "--format=json"]);
    let clean = check();
    assert!(clean.code == 0 && clean.entries().len() == 1, "{clean}");
    project.edit("repo/extra/src/lib.rs", "/ 2", "/ 3");
    project.edit("repo/macros/src/lib.rs", "{ it }", "{ it.clone() }");
    let ran = check();
    assert_eq!(ran.verdict("g"), "different");
    let expected = ["in the package `macros`, which is not compared"];
    assert_eq!(reasons(&ran), expected);
}

const CALLERS: &str = "const STEP: u8 = 4;
pub fn round_up(a: u8) -> u8 { a / 2 }
pub fn half(a: u8) -> u8 { a / 2 }
pub fn first(a: u8) -> u8 { round_up(a) ^ 1 }
pub fn second(a: u8) -> u8 { round_up(a) ^ half(a) }
pub fn low(a: u8) -> u8 { a % STEP }
pub fn high(a: u8) -> u8 { a / STEP }
";

#[test]
fn a_passing_edit_prints_a_few_lines_however_many_functions_there_are() {
    let more = |n| format!("pub fn f{n}(a: u8) -> u8 {{ half(a) ^ {n} }} pub fn g{n}() {{}}\n");
    let old = CALLERS.to_string() + &String::from_iter((0..20).map(more));
    let new = old.replace("half(a: u8) -> u8 { a / 2", "half(a: u8) -> u8 { a >> 1");
    let project = Project::new(&old, &new);
    let ran = project.run(&["check", "old.rs", "new.rs"]);
    let lines = Vec::from_iter(ran.stdout.lines().map(str::trim));
    let expected = [
        "proved half (lockstep)",
        "proved 21 callers of half",
        "Passed 1 change (1 proved), 21 callers (21 proved); 24 functions unchanged",
    ];
    assert_eq!(lines[..lines.len() - 1], expected, "{ran}");
    let verbose = project.run(&["check", "old.rs", "new.rs", "-l=verbose"]);
    assert!(verbose.stdout.contains("proved g7 (identical"), "{verbose}");
    let entries = project.check(&[]).entries();
    assert_eq!(entries.len(), 46);
    assert_eq!(entries["half"]["edited"], true);
    assert_eq!(entries["f3"]["edited"], false);
    assert_eq!(entries["f3"]["because_of"], json!(["half"]));
}

#[test]
fn a_cause_is_reported_once_and_its_acceptance_covers_its_callers() {
    let project = Project::new(CALLERS, CALLERS);
    project.edit(
        "new.rs",
        "up(a: u8) -> u8 { a / 2",
        "up(a: u8) -> u8 { helper(a) } fn helper(a: u8) -> u8 { a.div_ceil(2)",
    );
    project.edit(
        "new.rs",
        "half(a: u8) -> u8 { a / 2",
        "half(a: u8) -> u8 { a >> 1",
    );
    let check = || project.run(&["check", "old.rs", "new.rs"]);
    let accept = |name| assert_eq!(project.run(&["accept", name, "old.rs", "new.rs"]).code, 0);
    let ran = check();
    assert_eq!(ran.stdout.matches("error:").count(), 1, "{ran}");
    let counted = "different 2 callers through round_up: first, second";
    assert!(ran.stdout.contains(counted), "{ran}");
    accept("round_*");
    assert_eq!(
        project.read("workflow.toml").matches("[[accept]]").count(),
        1
    );
    assert_eq!(check().code, 0);
    for shard in ["--shard=1/3", "--shard=2/3", "--shard=3/3"] {
        assert_eq!(project.check(&[shard]).code, 0);
    }

    // A caller that also differs through something else is not covered.
    project.edit("new.rs", "a >> 1", "a >> 2");
    let entries = project.check(&[]).entries();
    assert_eq!(entries["first"]["accepted"], true);
    assert!(entries["second"]["accepted"].is_null());
    accept("half");

    project.edit("new.rs", "= 4", "= 5");
    let ran = check();
    assert_eq!(ran.stdout.matches("error:").count(), 1, "{ran}");
    accept("STEP");
    assert_eq!(check().code, 0);
}
