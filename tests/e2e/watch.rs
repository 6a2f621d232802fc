//! `veq watch`: what it follows, what it survives, and what it does not do again.

use crate::project::{Project, Ran, WITH_HARNESS};
use crate::revisions::{ONE, TWO};
use serde_json::json;
use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(300);

const NEW_SIDE_ALONE: [&str; 3] = [
    "compile new (quick)",
    "list the bodies of new",
    "list the items of new",
];
const HALF: &str = "fn leaf(x: u8) -> u8 { x / 2 }
pub fn half(x: u8) -> u8 { leaf(x) }
pub fn double(x: u8) -> u8 { x.wrapping_mul(2) }
";
const SHIFT: &str = "fn leaf(x: u8) -> u8 { x >> 1 }
pub fn half(x: u8) -> u8 { leaf(x) }
pub fn double(x: u8) -> u8 { x << 1 }
";

/// A running `veq watch`, with both of its streams in one pipe.
pub struct Watcher {
    pub child: Child,
    lines: Receiver<String>,
}

impl Watcher {
    pub fn start(mut command: Command) -> Watcher {
        let (reader, writer) = std::io::pipe().unwrap();
        command.stdout(writer.try_clone().unwrap()).stderr(writer);
        let child = command.spawn().unwrap();
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            let mut lines = BufReader::new(reader).lines().map_while(Result::ok);
            lines.try_for_each(|line| sender.send(line))
        });
        Watcher { child, lines }
    }

    /// Verbose, and with a JSON report.
    fn json(project: &Project, arguments: &[&str]) -> Watcher {
        let common = ["watch", "--format=json", "--log=verbose"];
        Watcher::start(project.command(&[&common, arguments].concat()))
    }

    /// The next document, and what was logged before it.
    pub fn next(&self) -> Ran {
        let mut log = self.until(r#"{"schema""#);
        let mut ran = Ran {
            code: 0,
            stdout: log.pop().unwrap(),
            stderr: log.join("\n"),
        };
        ran.code = ran.json()["exit_code"].as_i64().unwrap() as i32;
        ran
    }

    /// The lines up to one that starts with `start`, without their indentation.
    fn until(&self, start: &str) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        while !lines.last().is_some_and(|line| line.starts_with(start)) {
            match self.lines.recv_timeout(PATIENCE) {
                Ok(line) => lines.push(line.trim_start().into()),
                Err(error) => panic!("no `{start}`: {error}\n{}", lines.join("\n")),
            }
        }
        lines
    }

    fn expect_error(&self, part: &str) {
        let ran = self.next();
        let error = ran.json()["error"].to_string();
        assert!(ran.code == 2 && error.contains(part), "{ran}");
    }

    fn expect_code(&self, code: i32) {
        let ran = self.next();
        assert_eq!(ran.code, code, "{ran}");
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The names of the queries that ran, each as often as it did.
fn queries(ran: &Ran) -> Vec<&str> {
    let logged = ran.logged("query").into_iter();
    logged.filter_map(|query| query.split('(').next()).collect()
}

fn count(ran: &Ran, query: &str) -> usize {
    queries(ran).iter().filter(|name| **name == query).count()
}

#[test]
fn an_edit_reruns_what_reaches_it_and_an_undo_reruns_nothing() {
    let project = Project::new(HALF, SHIFT);
    let watcher = Watcher::json(&project, &["old.rs", "new.rs", WITH_HARNESS]);
    watcher.expect_code(0);

    project.edit("new.rs", "x >> 1", "x >> 2");
    let ran = watcher.next();
    assert_eq!(ran.checked(), BTreeSet::from(["half", "leaf"]), "{ran}");
    assert_eq!(ran.rustc_runs(), NEW_SIDE_ALONE);
    assert_eq!((count(&ran, "source"), count(&ran, "side_code")), (1, 1));
    assert_eq!(ran.entry("double")["cached"], true);
    assert_eq!(ran.entry("half")["counterexample"]["input"]["x"], "2");
    let changes = &ran.json()["changes"];
    assert_eq!(changes["files"], json!(["new.rs"]));
    assert_eq!(changes["newly_different"], json!(["half", "leaf"]));

    project.edit("new.rs", "x >> 2", "x >> 1");
    let ran = watcher.next();
    assert!(
        ran.checked().is_empty() && ran.logged("rustc").is_empty(),
        "{ran}"
    );
    assert!(ran.entries().values().all(|entry| entry["cached"] == true));
    assert_eq!(ran.json()["changes"]["fixed"], json!(["half", "leaf"]));
}

#[test]
fn a_comment_reruns_one_side_and_no_checker() {
    let project = Project::new(HALF, SHIFT);
    assert_eq!(project.check(&[WITH_HARNESS]).code, 0);
    let watcher = Watcher::json(&project, &["old.rs", "new.rs", WITH_HARNESS]);
    watcher.expect_code(0);
    for (comment, line) in [("// One.\n", 3), ("// Two.\n", 4)] {
        project.write("new.rs", comment.to_string() + &project.read("new.rs"));
        let ran = watcher.next();
        assert!(ran.checked().is_empty(), "{ran}");
        assert_eq!(ran.rustc_runs(), NEW_SIDE_ALONE);
        assert_eq!(ran.entry("half")["locations"]["new"]["line"], line);
        for query in ["outcome", "pbt_verdict", "bmc_verdict", "side_build"] {
            assert_eq!(count(&ran, query), 0, "{:?}", queries(&ran));
        }
        // The first run had a stored plan, so the old side is parsed at the first edit.
        assert_eq!(count(&ran, "source"), if line == 3 { 2 } else { 1 });
    }

    project.write("new.rs", project.read("new.rs"));
    project.write("unrelated.rs", "");
    project.write("workflow.toml", "# A comment.");
    let ran = watcher.next();
    assert_eq!(ran.json()["changes"]["files"], json!(["workflow.toml"]));
    assert_eq!(queries(&ran), [""; 0]);
}

#[test]
fn survives_bad_input_of_every_kind() {
    let project = Project::empty();
    project
        .write("old.rs", HALF)
        .write("workflow.toml", "skipp = []");
    let watcher = Watcher::json(&project, &["old.rs", "new.rs", "--components=identical"]);
    watcher.expect_error("did you mean `skip`");
    project.write("workflow.toml", "skip = []");
    watcher.expect_error("cannot read `new.rs`");
    project.write("new.rs", "pub fn half(");
    watcher.expect_error("unclosed delimiter");
    project.write("new.rs", "pub fn half(x: u8) -> u8 { true }");
    watcher.expect_error("mismatched types");
    project.write("new.rs", b"\xff");
    watcher.expect_error("not UTF-8");
    project.write("new.rs", HALF);
    watcher.expect_code(0);
    std::fs::remove_file(project.path("old.rs")).unwrap();
    watcher.expect_error("cannot read `old.rs`");
    project.write("old.rs", HALF);
    watcher.expect_code(0);
}

#[test]
fn follows_a_manifest_that_is_broken_from_the_start() {
    let project = Project::empty();
    project
        .package("old", "", HALF)
        .package("new", "[lib", HALF);
    let watcher = Watcher::json(&project, &["old", "new", "--components=identical"]);
    watcher.expect_error("new/Cargo.toml:5:");
    project.edit("new/Cargo.toml", "[lib", "[lib]");
    watcher.expect_code(0);
}

#[test]
fn follows_files_that_were_missing() {
    let old = "pub mod part { pub fn byte() -> u8 { 7 } }";
    let project = Project::new(old, "pub mod part;");
    let watcher = Watcher::json(&project, &["old.rs", "new.rs", "--components=pbt"]);
    watcher.expect_error("part");
    let part = r#"pub fn byte() -> u8 { include_bytes!("data/a b.bin")[0] }"#;
    project.write("part/mod.rs", part);
    watcher.expect_error("a b.bin");
    project.write("part/data/a b.bin", [7]);
    watcher.expect_code(0);
    project.write("part/data/a b.bin", [8]);
    watcher.expect_code(1);
    project.write("part.rs", "pub fn byte() -> u8 { 7 }");
    watcher.expect_error("part");
    std::fs::remove_dir_all(project.path("part")).unwrap();
    watcher.expect_code(0);
}

#[test]
fn follows_the_base_through_commits_and_rebases() {
    let project = Project::with_history();
    project.shell("git switch -c topic; git pack-refs --all");
    project.write("lib.rs", TWO).shell("git commit -am second");
    let watcher = Watcher::json(&project, &["--base=main", "lib.rs"]);
    watcher.expect_code(1);
    project.shell("git branch --force main topic");
    let ran = watcher.next();
    assert_eq!(ran.code, 0, "{ran}");
    assert_eq!(ran.json()["changes"]["files"], json!(["main"]));

    // The branch is given another past, as by a rebase, and no file changes.
    project.shell("git reset --soft $(git commit-tree -m again -p main~1 'topic^{tree}')");
    watcher.expect_code(1);
    project.shell("git branch -m main trunk");
    watcher.expect_error("no revision `main`");
    project.shell("git branch main");
    watcher.expect_code(0);
}

#[test]
fn shows_a_missing_module_against_a_base() {
    let project = Project::with_history();
    project
        .write("lib.rs", "pub mod part;")
        .write("part.rs", ONE);
    project.shell("git add .; git commit -m part");
    let watcher = Watcher::json(&project, &["--base=main", "lib.rs"]);
    watcher.expect_code(0);
    for _ in 0..4 {
        std::fs::remove_file(project.path("part.rs")).unwrap();
        watcher.expect_error("part");
        project.write("part.rs", ONE);
        watcher.expect_code(0);
        project.write("lib.rs", "pub mod part; mod absent;");
        watcher.expect_error("absent");
        project.write("lib.rs", "pub mod part;");
        watcher.expect_code(0);
    }
}

#[test]
fn shows_the_failure_of_a_build_script_that_touches_its_package() {
    let project = Project::empty();
    let script = r#"fn main() { std::fs::write("made", "same").unwrap(); panic!("no library"); }"#;
    project.package("old", "", ONE).package("new", "", ONE);
    project.write("new/build.rs", script);
    let watcher = Watcher::json(&project, &["old", "new"]);
    watcher.expect_error("no library");
    project.edit("new/build.rs", "no library", "no compiler");
    while !watcher.next().stdout.contains("no compiler") {}
}

#[test]
fn follows_renames_links_and_replaced_folders() {
    let (right, wrong) = (HALF, &HALF.replace("/ 2", "/ 3"));
    let project = Project::empty();
    let rename = |from, to| std::fs::rename(project.path(from), project.path(to)).unwrap();
    project.write("old.rs", right).write("a/b/real.rs", right);
    std::os::unix::fs::symlink("a/b/real.rs", project.path("new.rs")).unwrap();
    let watcher = Watcher::json(&project, &["old.rs", "new.rs", "--components=identical"]);
    watcher.expect_code(0);

    project.write("a/b/draft", wrong);
    rename("a/b/draft", "a/b/real.rs");
    watcher.expect_code(3);

    project.write("other/b/real.rs", right);
    rename("a", "aside");
    rename("other", "a");
    // On a busy machine, the moment with no file may be seen.
    let ran = Some(watcher.next()).filter(|ran| ran.code != 2);
    assert_eq!(ran.unwrap_or_else(|| watcher.next()).code, 0);
    project.write("a/b/real.rs", wrong);
    watcher.expect_code(3);

    std::os::unix::fs::symlink("old.rs", project.path("link")).unwrap();
    rename("link", "new.rs");
    watcher.expect_code(0);
}

#[test]
fn a_save_stops_rustc() {
    let project = Project::new(HALF, HALF);
    let watcher = Watcher::json(&project, &["old.rs", "new.rs"]);
    watcher.expect_code(0);
    let endless = "#[allow(long_running_const_eval)] const N: u8 = loop {};";
    project.write("new.rs", HALF.replace("/ 2", "/ N") + endless);
    watcher.until("rustc list the bodies of new");
    project.write("new.rs", HALF);
    watcher.expect_code(0);
}

#[test]
fn slow_work_carries_on_and_holds_nothing_up() {
    let slow = |body| format!("pub fn slow(x: u64) -> u64 {{ {body} }}\n");
    let project = Project::new(&(slow("x / 2") + HALF), &(slow("x >> 1") + HALF));
    let endless =
        "components = ['identical', 'pbt']\ntimeout_secs = 3600\npbt.test_cases = 1000000000000";
    project.write("workflow.toml", endless);
    let arguments = ["watch", "old.rs", "new.rs", "-j1", "--log=verbose"];
    let watcher = Watcher::start(project.command(&arguments));
    watcher.until("checker pbt slow");

    // The only slot is taken, but for an earlier run's job.
    project.edit("new.rs", "x.wrapping_mul(2)", "x");
    let mut lines = watcher.until("Continuing slow");
    lines.extend(watcher.until("different double"));
    project.edit("new.rs", "pub fn half", "pub fn fn half");
    lines.extend(watcher.until("Watching"));
    project.write("new.rs", slow("x >> 1") + HALF);
    lines.extend(watcher.until("Continuing slow"));
    lines.extend(watcher.until("fixed double"));

    // A run ends only once every job has.
    project.edit("new.rs", "x >> 1", "x / 2");
    lines.extend(watcher.until("Passed"));
    assert!(!lines.contains(&"checker pbt slow".into()), "{lines:#?}");
}

#[test]
fn old_counterexamples_go_first_then_edits_and_provers_last() {
    let functions = |bodies: [&str; 3]| -> String {
        let named = ["plain", "edited", "refuted"].iter().zip(bodies);
        named
            .map(|(name, body)| format!("pub fn {name}(x: u32) -> u32 {{ {body} }}\n"))
            .collect()
    };
    let project = Project::new(
        &functions(["x / 2"; 3]),
        &functions(["x >> 1", "x >> 1", "x"]),
    );
    assert_eq!(project.check(&["--components=pbt"]).code, 1);
    project.write("new.rs", functions(["x >> 1", "(x & !1) >> 1", "x >> 1"]));
    let ran = project.check(&["--components=pbt,bmc", "-j1"]);
    let started = ran.logged("checker");
    assert_eq!(
        started[..3],
        ["pbt refuted", "pbt edited", "pbt plain"],
        "{ran}"
    );
    assert_eq!(started.len(), 6, "{ran}");
}

#[test]
fn ends_when_nothing_reads_its_output() {
    let project = Project::new(HALF, HALF);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = project.command(&["watch", "old.rs", "new.rs"]);
    assert!(command.stdout(writer).output().unwrap().status.success());
}
