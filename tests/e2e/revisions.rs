//! `--base`: which commit it stands for, and what goes into the old side.

use crate::command_line::assert_refused;
use crate::project::{Project, Ran};
use std::process::Command;

pub const ONE: &str = "pub fn f() -> u8 { 1 }\n";
pub const TWO: &str = "pub fn f() -> u8 { 2 }\n";

impl Project {
    /// A repository in this folder, with `lib.rs` on `main`.
    pub fn with_history() -> Project {
        let project = Project::empty();
        project.write("lib.rs", ONE).commit_first();
        project
    }

    fn commit_first(&self) {
        self.shell("git init -b main && git add . && git commit -m first");
    }

    /// Runs a script in this folder, apart from the user's own settings for git.
    pub fn shell(&self, script: &str) -> String {
        let mut command = Command::new("sh");
        command.args(["-ec", script]).current_dir(self.path(""));
        let settings = "'user.name=Test' 'user.email=test@example.invalid' \
                        'protocol.file.allow=always'";
        command.env("GIT_CONFIG_PARAMETERS", settings);
        command.env("GIT_CONFIG_GLOBAL", "/dev/null");
        let ran = Ran::from(command.output().unwrap());
        assert_eq!(ran.code, 0, "{script}: {ran}");
        ran.stdout.trim().into()
    }

    fn against(&self, revision: &str, path: &str) -> Ran {
        let options = ["--format=json", "--components=identical,pbt"];
        self.run(&[&["check", "--base", revision, path], &options[..]].concat())
    }

    /// On `topic`, which changes only a README, while `main` has gone on to change `f`.
    fn forked() -> Project {
        let project = Project::with_history();
        project.shell("git tag v1; git branch topic");
        project.write("lib.rs", TWO).shell("git commit -am second");
        project.write("README", "");
        project.shell("git switch topic; git add README; git commit -m readme");
        project
    }
}

#[test]
fn the_base_is_where_the_branch_left_the_revision() {
    let project = Project::forked();
    let fork = project.shell("git rev-parse --short=7 v1");
    let ran = project.against("main", "lib.rs");
    assert_eq!(ran.code, 0, "{ran}");
    let heading = format!("lib.rs against main ({fork}, where this branch left main)");
    assert_eq!(ran.logged("Checking"), [heading]);
    for (revision, code) in [("v1", 0), ("HEAD~1", 0), (&fork, 0), ("main^{tree}", 1)] {
        let ran = project.against(revision, "lib.rs");
        assert_eq!(ran.code, code, "{revision}: {ran}");
    }
    project.write("lib.rs", TWO);
    assert_eq!(project.against("main", "lib.rs").code, 1);

    project.shell("git checkout --orphan apart; git commit -m apart");
    let ran = project.against("main", "lib.rs");
    assert_refused(&ran, &["no commit in common", "main^{tree}"]);
}

#[test]
fn a_clone_needs_no_branch_of_its_own() {
    let project = Project::forked();
    project.shell("git clone . clone");
    let ran = project.against("main", "clone/lib.rs");
    assert!(
        ran.code == 0 && ran.stderr.contains("left origin/main"),
        "{ran}"
    );
}

#[test]
fn the_advice_for_a_partial_history_works() {
    let project = Project::forked();
    for (options, revision) in [
        ("--depth=1", "main"),
        ("--depth=1", "origin/main"),
        ("--depth=1", "HEAD~1"),
        ("--depth=1", "v1"),
        ("--depth=1 --no-single-branch", "main"),
        ("--single-branch --origin=upstream", "main"),
    ] {
        project.shell(&format!(
            "rm -rf clone; git clone {options} \"file://$PWD\" clone"
        ));
        let ran = project.against(revision, "clone/lib.rs");
        assert_refused(&ran, &["git fetch"]);
        let advice = ran.stderr.lines().find(|line| line.contains("git fetch"));
        project.shell(&format!("cd clone; {}", advice.unwrap()));
        let ran = project.against(revision, "clone/lib.rs");
        assert_eq!(ran.code, 0, "{options}, {revision}: {ran}");
    }
}

#[test]
fn explain_notices_that_the_base_has_moved() {
    let project = Project::with_history();
    project.write("lib.rs", TWO);
    let explained = || project.run(&["explain", "f", "--format=json"]).json();
    assert_eq!(project.against("HEAD", "lib.rs").code, 1);
    assert_eq!(explained()["current"], true);
    project.shell("git commit -am second");
    let stale = explained();
    assert_eq!(stale["current"], false);
    assert!(stale["changed_since"].to_string().contains("the base"));
    assert_eq!(project.against("HEAD", "lib.rs").code, 0);
    assert_eq!(explained()["current"], true);
}

/// A clone whose submodule `part`, of the package `part`, is not checked out.
fn with_submodule(fill: impl Fn(&Project)) -> Project {
    let project = Project::empty();
    project.package("part", "", ONE);
    project.shell("cd part; git init; git add .; git commit -m first");
    fill(&project);
    project.shell(
        "cd repo; git init; git submodule add \"$PWD/../part\" parts/part; git add .; git commit -m first
         git clone . ../clone",
    );
    project
}

#[test]
fn a_copy_that_lacks_a_submodule_is_not_used_once_it_is_there() {
    let root = "#[path = \"parts/part/src/lib.rs\"] pub mod part;";
    let project = with_submodule(|project| _ = project.write("repo/lib.rs", root));
    assert_eq!(project.against("HEAD", "clone/lib.rs").code, 2);
    project.shell("cd clone; git submodule update --init");
    project.write("clone/parts/part/src/lib.rs", TWO);
    let ran = project.against("HEAD", "clone/lib.rs");
    assert_eq!(ran.verdict("part::f"), "different", "{ran}");

    // The old side still has a submodule that has been removed since.
    project.shell("cd clone; git rm -f parts/part");
    project.write("clone/lib.rs", format!("pub mod part {{ {ONE} }}"));
    assert_eq!(project.against("HEAD", "clone/lib.rs").code, 0);
}

#[test]
fn a_changed_submodule_that_cannot_be_had_is_no_pass() {
    let project = with_submodule(|project| {
        project.package("repo/app", "[workspace]", ONE);
    });
    let ran = project.against("HEAD", "clone/app");
    assert_eq!(ran.code, 0, "{ran}");

    project.write("part/src/lib.rs", TWO);
    let commit = project.shell("cd part; git commit -qam second; git rev-parse HEAD");
    project.shell(&format!(
        "cd clone; git update-index --cacheinfo 160000,{commit},parts/part"
    ));
    let ran = project.against("HEAD", "clone/app");
    let gap = &ran.json()["unpaired"][0];
    assert_eq!((ran.code, &gap["name"]), (3, &"parts/part".into()), "{ran}");
    let advice = gap["reason"].as_str().unwrap().rsplit('`').nth(1).unwrap();
    project.shell(&format!("cd clone; {advice}"));
    assert_eq!(project.against("HEAD", "clone/app").code, 0);
}

#[test]
fn the_old_side_has_todays_ignored_lock_file_and_vendored_packages() {
    let project = Project::empty();
    let code = "pub fn f() -> u8 { dep::f() }";
    let sources = "[source.crates-io]\nreplace-with = 'ours'\n[source.ours]\ndirectory = 'vendor'";
    project
        .package("app", "[dependencies]\ndep = '0.1'\n[workspace]", code)
        .write(".cargo/config.toml", sources)
        .write(".gitignore", "/vendor/\nCargo.lock\n");
    for (version, code) in [("0.1.0", ONE), ("0.1.1", TWO)] {
        let folder = format!("vendor/dep-{version}");
        let manifest = format!("[package]\nname = 'dep'\nversion = '{version}'\nedition = '2021'");
        project
            .write(&format!("{folder}/Cargo.toml"), manifest)
            .write(&format!("{folder}/src/lib.rs"), code)
            .write(&format!("{folder}/.cargo-checksum.json"), r#"{"files":{}}"#);
    }
    project.commit_first();
    project.write("app/src/lib.rs", ONE);
    let lock = |version| {
        let text = format!(
            "version = 4
            [[package]]\nname = 'app'\nversion = '0.1.0'\ndependencies = ['dep']
            [[package]]\nname = 'dep'\nversion = '{version}'
            source = 'registry+https://github.com/rust-lang/crates.io-index'"
        );
        project.write("app/Cargo.lock", text);
    };
    lock("0.1.0");
    let ran = project.against("HEAD", "app");
    assert_eq!(ran.code, 0, "{ran}");
    lock("0.1.1");
    assert_eq!(project.against("HEAD", "app").code, 1);
    project.write("vendor/dep-0.1.1/src/lib.rs", ONE);
    let ran = project.against("HEAD", "app");
    assert_eq!(ran.code, 0, "{ran}");
}

#[test]
fn a_member_with_nothing_to_compare_stops_no_other() {
    let project = Project::empty();
    let members = "[workspace]\nmembers = ['app', 'checks', 'demos', 'tools']\nresolver = '2'";
    project.write("Cargo.toml", members).package("app", "", ONE);
    for file in [
        "checks/tests/it.rs",
        "demos/examples/it.rs",
        "demos/benches/speed.rs",
        "tools/src/bin/one.rs",
        "tools/src/bin/two.rs",
    ] {
        let name = file.split('/').next().unwrap();
        let manifest = format!("[package]\nname = '{name}'\nedition = '2021'");
        project.write(&format!("{name}/Cargo.toml"), manifest);
        project.write(file, "fn main() {}");
    }
    project.commit_first();
    let ran = project.against("HEAD", ".");
    assert_eq!((ran.code, ran.verdict("f")), (3, "proved".into()), "{ran}");
    let unpaired = ran.json()["unpaired"].clone();
    assert_eq!(unpaired.as_array().unwrap().len(), 1, "{ran}");
    assert_eq!(unpaired[0]["name"], "tools");
    project.write("workflow.toml", "skip = ['tools']");
    assert_eq!(project.against("HEAD", ".").code, 0);
}
