//! What CI uses: archives, shards, acceptances, report formats and the remote cache.

mod formats;
mod remote;
pub mod servers;

use crate::project::{Project, repository};
use crate::store::{QUICK, assert_right, sample, skip};
use std::collections::BTreeMap;

#[test]
fn shards_merged_in_another_checkout_equal_one_whole_run() {
    let merged = sample(8);
    let mut verdicts = BTreeMap::new();
    for shard in ["1/2", "2/2"] {
        let project = sample(8);
        let part = project.check(&["--shard", shard]).verdicts();
        assert!(!part.is_empty() && part.keys().all(|name| !verdicts.contains_key(name)));
        verdicts.extend(part);
        project.run(&["cache", "export", "shard.veq"]);
        let before = merged.check(&["--cached-only"]);
        assert!(
            before
                .verdicts()
                .values()
                .any(|verdict| verdict == "unknown")
                && before.checked().is_empty()
        );
        assert_eq!(
            merged
                .run(&[
                    "cache",
                    "import",
                    project.path("shard.veq").to_str().unwrap()
                ])
                .code,
            0
        );
    }
    let (cached, whole) = (merged.check(&[]), merged.check(&["--no-cache"]));
    assert_right(&cached, 8);
    assert!(
        cached.checked().is_empty() && cached.logged("rustc").is_empty(),
        "{cached}"
    );
    assert_eq!(verdicts, whole.verdicts());
    for (name, entry) in whole.entries() {
        for field in ["verdict", "component", "counterexample", "cases"] {
            assert_eq!(cached.entry(&name)[field], entry[field], "{name}");
        }
    }
}

#[test]
fn no_shard_fails_where_the_whole_run_passes() {
    let side = |helper: &str, call: &str| {
        format!("fn helper(x: u8) -> u8 {{ {helper} }}\npub fn caller(x: u8) -> u8 {{ {call} }}")
    };
    let project = Project::new(&side("x", "helper(x)"), &side("!x", "!helper(x)"));
    let whole = project.check(&[]);
    assert_eq!(
        (whole.code, whole.verdict("helper")),
        (0, "different".into()),
        "{whole}"
    );
    let mut sizes = Vec::new();
    for shard in 1..=3 {
        let ran = project.check(&[&format!("--shard={shard}/3")]);
        assert_eq!(ran.code, 0, "{ran}");
        sizes.push(ran.entries().len());
    }
    sizes.sort();
    assert_eq!(sizes, [0, 1, 1]);
    assert_eq!(project.check(&["--shard=1/3", "--only=absent"]).code, 3);
}

#[test]
fn an_acceptance_holds_until_either_side_changes() {
    let project = sample(2);
    let written = format!("\u{feff}# Ours.\n{QUICK}# The end.\n").replace('\n', "\r\n");
    project.write("workflow.toml", &written);
    assert!(
        project
            .run(&["accept", "f0"])
            .stderr
            .contains("nothing to check")
    );
    assert_eq!(project.check(&[]).code, 1);
    for (name, cause) in [
        ("f1", "no difference to accept"),
        ("g0", "did you mean `f0`"),
    ] {
        let ran = project.run(&["accept", name]);
        assert!(ran.code == 2 && ran.stderr.contains(cause), "{ran}");
    }
    let reason = "counts \"from\" one";
    let ran = project.run(&["accept", "f0", "--reason", reason]);
    assert_eq!(ran.code, 0, "{ran}");
    assert!(
        project.read("workflow.toml").starts_with(&written),
        "{}",
        project.read("workflow.toml")
    );
    let ran = project.check(&[]);
    assert_eq!((ran.code, ran.verdict("f0")), (0, "different".into()));
    assert_eq!(ran.entry("f0")["accepted_because"], reason);
    for format in ["text", "junit", "sarif", "markdown"] {
        let ran = project.run(&[
            "old.rs",
            "new.rs",
            "--log=brief",
            "--strict",
            "--format",
            format,
        ]);
        assert!(
            ran.code == 0 && ran.stdout.contains("accepted as intended: counts"),
            "{ran}"
        );
    }

    project.edit("new.rs", "pub fn f0", "// Moved down.\npub fn f0");
    assert_eq!(project.check(&[]).code, 0);
    for (file, from, to) in [
        ("new.rs", "f0(x: u8) -> u16 { 1", "f0(x: u8) -> u16 { 2"),
        ("old.rs", "+ 0", "+ 5"),
    ] {
        project.edit(file, from, to);
        let ran = project.run(&["old.rs", "new.rs"]);
        assert!(ran.code == 1 && ran.stdout.contains("lapsed"), "{ran}");
        assert_eq!(project.run(&["accept", "f0", "old.rs", "new.rs"]).code, 0);
        assert_eq!(project.check(&[]).entry("f0")["accepted_because"], reason);
    }
    assert_eq!(
        project.read("workflow.toml").matches("[[accept]]").count(),
        1
    );
    project.edit("old.rs", "+ 5", "+ 2");
    let ran = project.run(&["old.rs", "new.rs"]);
    assert!(ran.code == 0 && ran.stdout.contains("has lapsed"), "{ran}");
}

#[test]
fn acceptances_of_one_name_for_other_sides_are_all_kept() {
    let project = Project::empty();
    let side = |file, value| project.write(file, format!("pub fn f() -> u8 {{ {value} }}"));
    for (file, value) in [("a.rs", 1), ("b.rs", 2), ("c.rs", 3), ("d.rs", 4)] {
        side(file, value);
    }
    let run = |line: &str| project.run(&Vec::from_iter(line.split(' ')));
    let assert_kept = |tables: usize| {
        assert_eq!([run("a.rs b.rs").code, run("c.rs d.rs").code], [0, 0]);
        let written = project.read("workflow.toml");
        assert_eq!(written.matches("[[accept]]").count(), tables, "{written}");
    };
    run("accept f a.rs b.rs");
    let other = run("c.rs d.rs");
    run("accept f c.rs d.rs");
    assert_kept(2);
    assert!(
        other.code == 1 && !other.stdout.contains("lapsed"),
        "{other}"
    );
    side("d.rs", 5);
    run("accept f ./c.rs ./d.rs");
    assert_kept(2);

    // The first release did not write the sides.
    project.edit("workflow.toml", "sides = \"b.rs against a.rs\"\n", "");
    project.edit("workflow.toml", "sides = \"d.rs against c.rs\"\n", "");
    assert_kept(2);
    run("accept f c.rs d.rs");
    side("d.rs", 4);
    run("accept f c.rs d.rs");
    assert_kept(2);
}

#[test]
fn accept_finds_its_sides_in_the_configuration_and_keeps_profiles_apart() {
    let project = sample(1);
    let pair = "[[pair]]\nold = \"../old.rs\"\nnew = \"../new.rs\"\n";
    project.write("ci/veq.toml", format!("accept = []\n{QUICK}{pair}"));
    for profile in [&[][..], &["--release"]] {
        let run = |command: &[&str]| {
            project
                .run(&[command, &["-c", "ci/veq.toml"], profile].concat())
                .code
        };
        assert_eq!(
            [run(&["check"]), run(&["accept", "f0"]), run(&["check"])],
            [1, 0, 0]
        );
    }
    assert_eq!(project.run(&["check", "-c", "ci/veq.toml"]).code, 0);
    assert_eq!(project.read("workflow.toml"), QUICK);
}

#[test]
fn the_example_workflow_passes_actionlint() {
    let Ok(output) = std::process::Command::new("actionlint")
        .arg(repository("docs/github-actions.yml"))
        .output()
    else {
        return skip("actionlint is not on PATH");
    };
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stdout)
    );
}
