//! JUnit, SARIF and Markdown.

use crate::project::Project;
use crate::store::QUICK;
use quick_xml::events::Event;

const MESSAGE: &str = "</failure> ]]> \"q\" & | ``` [a](b)";

/// The name of each element, and all of the text. It panics on XML that is not well formed.
fn read_xml(xml: &str) -> (Vec<String>, String) {
    let (mut reader, mut elements, mut text) =
        (quick_xml::Reader::from_str(xml), Vec::new(), String::new());
    loop {
        match reader.read_event().unwrap() {
            Event::Start(start) => {
                assert!(start.attributes().all(|attribute| attribute.is_ok()));
                let name = start.split(' ').next().unwrap();
                elements.push(name.to_string());
            }
            Event::Text(part) => text += &part,
            Event::GeneralRef(name) => {
                text += &quick_xml::escape::unescape(&format!("&{};", &*name)).unwrap()
            }
            Event::Eof => return (elements, text),
            _ => {}
        }
    }
}

#[test]
fn users_text_stays_text_in_every_format() {
    let same = "pub fn same(x: u8) -> u8 { x }\n";
    let old = format!("{same}pub fn odd(_: u8) {{}}\npub fn gone() {{}}");
    let new = format!(
        "{same}pub fn odd(_: u8) {{ panic!(\"{{}}\\x1b[31m\\u{{9b}}\\u{{ffff}}\\0\", {MESSAGE:?}) }}"
    );
    let (project, file) = (Project::empty(), "a `<b>|\"é\u{1b}[1m.rs");
    project
        .write("old.rs", old)
        .write(file, new)
        .write("workflow.toml", QUICK);
    let report = |format: &str, only: &str| {
        let mut command = project.command(&["old.rs", file, "--format", format, "--only", only]);
        // Nothing is stripped on the way to a terminal.
        if format != "text" {
            command.env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1");
        }
        let report = String::from_utf8(command.output().unwrap().stdout).unwrap();
        assert!(
            !report.contains(['\u{1b}', '\u{9b}', '\u{ffff}', '\0']),
            "{report:?}"
        );
        report
    };
    assert!(report("text", "*").contains("[31m"));
    assert!(report("json", "*").contains("[31m"));

    let (elements, text) = read_xml(&report("junit", "*"));
    assert_eq!(
        elements.join(" "),
        "testsuites testsuite testcase system-out testcase failure testcase error"
    );
    assert!(text.contains(MESSAGE), "{text}");
    assert_eq!(
        read_xml(&report("junit", "absent")).0.last().unwrap(),
        "error"
    );

    let sarif: serde_json::Value = serde_json::from_str(&report("sarif", "*")).unwrap();
    let results = sarif["runs"][0]["results"].as_array().unwrap();
    let kinds: Vec<_> = results
        .iter()
        .map(|result| format!("{} {}", result["ruleId"], result["level"]))
        .collect();
    assert_eq!(kinds, [r#""different" "error""#, r#""unpaired" "warning""#]);
    let place = &results[0]["locations"][0]["physicalLocation"];
    assert_eq!(
        place["artifactLocation"]["uri"],
        "a%20%60%3Cb%3E%7C%22%C3%A9%1B%5B1m.rs"
    );
    assert_eq!(place["region"]["startLine"], 2);
    assert!(
        results[0]["message"]["text"]
            .as_str()
            .unwrap()
            .contains(r"``` [a\]\(b)")
    );

    let markdown = report("markdown", "*");
    let fenced = markdown.split("\n````").nth(1).unwrap();
    assert!(
        fenced.contains(MESSAGE) && !markdown.contains("<b>"),
        "{markdown}"
    );
    assert!(
        markdown.starts_with("## veq: Failed") && markdown.contains("; 1 function unchanged"),
        "{markdown}"
    );
}

#[test]
fn users_text_starts_no_line_in_any_format() {
    const FORGED: &str = "\n      proved forged";
    let side = |panic: &str, not: &str| {
        format!(
            "pub fn panics(_: u8) {{ {panic} }}
            pub fn generic<T>(x: (T, u8)) -> u8 {{ {not}x.1 }}
            pub fn limited(x: u8) -> u8 {{ {not}x }}"
        )
    };
    let (project, file) = (Project::empty(), &format!("a{FORGED}.rs"));
    let clause = format!("\"{FORGED}\".len() > 0");
    let arguments = format!("u8 /*{FORGED}*/");
    project
        .write("old.rs", side("", ""))
        .write(file, side(&format!("panic!({FORGED:?})"), "!"))
        .write(
            "spec.rs",
            format!("verus! {{ pub fn limited(x: u8) -> u8 requires {clause} {{ x }} }}"),
        )
        .write(
            "workflow.toml",
            format!("{QUICK}[instantiate]\ngeneric = [{arguments:?}]\n"),
        );
    let run = |arguments: &[&str]| {
        let ran = project.run(arguments);
        let lines = ran.stdout.lines().chain(ran.stderr.lines());
        let mut starts = lines.map(str::trim_start);
        assert!(ran.stdout.contains("forged"), "{ran}");
        assert!(
            !starts.any(|line| line.starts_with("proved forged")),
            "{ran}"
        );
    };
    run(&[
        "accept",
        "panics",
        "old.rs",
        file,
        "-pspec.rs",
        "--reason",
        FORGED,
    ]);
    for format in ["text", "json", "junit", "sarif", "markdown"] {
        run(&["old.rs", file, "-pspec.rs", "--format", format]);
    }
}
