//! Input past a limit, and files and names as people really write them.

use crate::command_line::assert_refused;
use crate::project::Project;

const DOUBLES: &str = "pub fn f(x: u8) -> u8 { x * 2 }";
const SHIFTS: &str = "pub fn f(x: u8) -> u8 { x << 1 }";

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
