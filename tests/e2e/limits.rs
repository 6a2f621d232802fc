//! Input past a limit, and files and names as people really write them.

use crate::command_line::assert_refused;
use crate::project::{Project, Ran};
use serde_json::json;
use std::process::Command;

const DOUBLES: &str = "pub fn f(x: u8) -> u8 { x * 2 }";
const SHIFTS: &str = "pub fn f(x: u8) -> u8 { x << 1 }";

/// With a byte order mark and CRLF.
pub fn untidy(text: &str) -> String {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
}

/// Runs a test on the files as they are, and then untidy in a folder with spaces and accents.
fn tidy_and_untidy(files: &[(&str, &str)], test: impl Fn(&Project, &dyn Fn(&str) -> String)) {
    for (folder, is_tidy) in [("plain", true), ("mes fichiers/été 1", false)] {
        let (project, path) = (Project::empty(), |file: &str| format!("{folder}/{file}"));
        for &(file, text) in files {
            let text = if is_tidy { text.into() } else { untidy(text) };
            project.write(&path(file), text);
        }
        test(&project, &path);
    }
}

fn module(text: &str, double: &str) -> String {
    format!(
        "pub fn text() -> usize {{\n{text}\n}}\n/// Größe.\npub fn double(x: u8) -> u8 {{\n{double}\n}}\n// end"
    )
}

/// They agree on `text` only if the line end in a literal is read as rustc reads it.
fn modules() -> [String; 2] {
    [module("3", "x * 2"), module("\"a\nb\".len()", "x << 1")]
}

/// Two crates whose code is in a module, each named by its folder and then `side`.
fn check_crates(side: &str) {
    let manifest = "[package]\nname = \"app\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";
    let (root, [old, new]) = ("//! Größe.\npub mod part;\n", modules());
    let files = [
        ("old/Cargo.toml", manifest),
        ("old/src/lib.rs", root),
        ("old/src/part.rs", &old),
        ("new/Cargo.toml", manifest),
        ("new/src/lib.rs", root),
        ("new/src/part.rs", &new),
    ];
    tidy_and_untidy(&files, |project, path| {
        let [old, new] = ["old", "new"].map(|folder| path(&format!("{folder}{side}")));
        let ran = project.run(&[&old, &new, "--format=json"]);
        assert_eq!(ran.verdict("part::text"), "proved", "{ran}");
        let double = ran.entry("part::double");
        assert_eq!(double["counterexample"]["input"]["x"], "128", "{ran}");
        assert_eq!(
            double["locations"]["new"],
            json!({"file": path("new/src/part.rs"), "line": 6})
        );
    });
}

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn each_limit_on_a_file_is_named() {
    let deep =
        |open: &str, close: &str, depth| format!("{}1{}", open.repeat(depth), close.repeat(depth));
    let body = |code: String| format!("pub fn f(x: u8) -> u8 {{ {code} }}");
    for (file, text, limit) in [
        ("new.rs", body(deep("(", ")", 300)), "256 brackets"),
        ("new.rs", body(deep("!", "", 300_000)), "32768 tokens"),
        ("new.rs", body(deep("x ^ ", "", 100_000)), "32768 tokens"),
        ("module.rs", " ".repeat((64 << 20) + 1), "64 MiB"),
        ("clauses.rs", body(deep("(", ")", 200)), "128 brackets"),
        (
            "workflow.toml",
            format!("skip = {}", deep("[", "]", 100)),
            "80 tables",
        ),
    ] {
        let project = Project::new(DOUBLES, &format!("mod module; {SHIFTS}"));
        project
            .write("module.rs", "")
            .write("spec.rs", "mod clauses;")
            .write("clauses.rs", "");
        let ran = project.write(file, text).check(&["-p", "spec.rs"]);
        assert_refused(&ran, &[file, "limit of", limit]);
    }
}

#[test]
fn each_limit_on_a_function_is_named_and_spares_the_others() {
    let side = |value: &str| {
        format!(
            "pub fn deep(x: {}u8{}) -> u8 {{ {value} }}
            pub fn large(x: &[u8; 1 << 30]) -> u8 {{ {value} }}
            pub fn small() -> u8 {{ {value} }}",
            "Option<".repeat(110),
            ">".repeat(110)
        )
    };
    let ran = Project::new(&side("1"), &side("2")).check(&["--components=pbt"]);
    for (name, limit) in [("deep", "200 levels"), ("large", "16 MiB")] {
        assert!(
            ran.entry(name)["reason"].as_str().unwrap().contains(limit),
            "{ran}"
        );
    }
    assert_eq!(ran.verdict("small"), "different");
}

#[test]
fn the_limit_on_a_quantifier_is_named() {
    let project = Project::new("pub fn f(x: u8) -> u8 { 1 }", "pub fn f(x: u8) -> u8 { 2 }");
    let clause = "forall|i: u64| i < 0x100_0000_0000 ==> i + x != -1";
    project.write(
        "spec.rs",
        format!("verus! {{ fn f(x: u8) requires {clause} {{}} }}"),
    );
    let ran = project.check(&["-p", "spec.rs", "--components=pbt"]);
    let reason = ran.entry("f")["reason"].to_string();
    assert!(reason.contains("2^26 steps"), "{ran}");
}

#[test]
fn utf16_is_named_in_any_file_with_or_without_its_mark() {
    for file in ["new.rs", "spec.rs", "clauses.rs", "workflow.toml"] {
        for mark in ["", "\u{feff}"] {
            let project = Project::new(DOUBLES, SHIFTS);
            project
                .write("spec.rs", "mod clauses;")
                .write("clauses.rs", "");
            project.write(file, utf16(&format!("{mark}\n")));
            assert_refused(&project.check(&["-p", "spec.rs"]), &[file, "UTF-16"]);
        }
    }
}

#[test]
fn an_untidy_module_gives_the_same_verdicts() {
    check_crates("/src/lib.rs");
}

#[test]
fn an_untidy_crate_gives_the_same_verdicts() {
    check_crates("");
}

#[test]
fn untidy_claims_give_the_same_verdicts() {
    let claims = "#[kani::proof]\nfn holds() {\nassert!(\"a\nb\".len() == 3)\n}\n\
        #[kani::proof]\nfn fails() {\nlet value: u8 = kani::any();\nassert!(value != 201)\n}\n// end";
    tidy_and_untidy(&[("claims.rs", claims)], |project, path| {
        let ran = project.run(&["prove", &path("claims.rs"), "--format=json"]);
        assert_eq!(ran.verdict("holds"), "proved", "{ran}");
        let found = &ran.entry("fails")["counterexample"];
        assert_eq!(found["input"], json!({"value": "201"}), "{ran}");
        assert_eq!(
            found["location"],
            json!({"file": path("claims.rs"), "line": 9})
        );
    });
}

#[test]
fn a_test_of_untidy_files_fails_until_the_fault_is_fixed() {
    let [old, new] = modules();
    tidy_and_untidy(&[("old.rs", &old), ("new.rs", &new)], |project, path| {
        let [old, new, test] = ["old.rs", "new.rs", "tests/double.rs"].map(path);
        let ran = project.run(&["export", "double", &old, &new, "--as=test", "-o", &test]);
        assert_eq!(ran.code, 0, "{ran}");
        let run_test = || {
            let mut rustc = Command::new("rustc");
            rustc.current_dir(project.path(""));
            let built = rustc.args(["--test", "--edition=2024", &test]).status();
            assert!(built.unwrap().success());
            Ran::from(Command::new(project.path("double")).output().unwrap()).stdout
        };
        assert!(run_test().contains("0 passed; 1 failed"));
        project.edit(&new, "x << 1", "x * 2");
        assert!(run_test().contains("1 passed; 0 failed"));
    });
}

#[test]
fn a_name_means_the_same_raw_or_with_its_accents_apart() {
    let project = Project::new(
        "pub fn r#type(x: u8) -> u8 { x } pub fn r#in() -> u8 { 1 } pub fn caf\u{e9}() {}",
        "pub fn r#match(x: u8) -> u8 { x / 2 } pub fn r#in() -> u8 { 2 } pub fn cafe\u{301}() {}",
    );
    project.write(
        "workflow.toml",
        "skip = ['r#in']\n[rename]\n'r#type' = 'r#match'",
    );
    let ran = project.check(&[]);
    assert_eq!(ran.verdict("caf\u{e9}"), "proved", "{ran}");
    assert_eq!(
        ran.stdout.matches("\"verdict\": \"different\"").count(),
        1,
        "{ran}"
    );
    let exported = project.run(&["export", "r#type", "--as=test", "-oTEST.RS"]);
    assert!(project.path("TEST.RS").is_file(), "{exported}");
}

#[test]
fn a_path_cannot_steer_the_terminal_from_an_error() {
    let (project, file) = (Project::new(DOUBLES, SHIFTS), "a\u{1b}[35;5m.rs");
    project.write(file, "pub fn f(x: u8) -> u8 { true }");
    let mut command = project.command(&["old.rs", file]);
    let output = command
        .env_remove("NO_COLOR")
        .env("CLICOLOR_FORCE", "1")
        .output()
        .unwrap();
    let shown = String::from_utf8_lossy(&output.stderr);
    assert!(
        shown.contains("does not compile") && !shown.contains("\u{1b}[35;5m"),
        "{shown}"
    );
}

#[test]
fn a_moved_module_of_a_specification_is_not_taken_from_its_usual_place() {
    let project = Project::new(DOUBLES, SHIFTS);
    project
        .write("spec.rs", "#[path = \"other.rs\"] mod clauses;")
        .write("other.rs", "")
        .write("clauses.rs", "verus! { fn f(x: u8) requires x < 9 {} }");
    let ran = project.check(&["-p", "spec.rs"]);
    assert_eq!(ran.verdict("f"), "different", "{ran}");
    assert!(ran.stderr.contains("`mod clauses`"), "{ran}");
}
