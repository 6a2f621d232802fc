//! `veq init`, `veq doctor` and `veq completions`.

use crate::project::{Project, Ran};

#[test]
fn init_writes_a_configuration_whose_every_key_loads() {
    let project = Project::new("pub fn f() {}", "pub fn f() {}");
    assert_eq!(project.run(&["init"]).code, 0);
    let as_written = project.check(&["--components=identical"]);
    assert_eq!(as_written.code, 0, "{as_written}");

    let template = project.read("workflow.toml");
    let lines = template.lines().map(|line| {
        let setting = line.strip_prefix('#').filter(|rest| !rest.starts_with(' '));
        format!("{}\n", setting.unwrap_or(line))
    });
    let switched_on: String = lines.collect();
    assert!(switched_on.contains("\n[[pair]]\n") && switched_on.contains("\nmemory_mb ="));
    project.write("workflow.toml", switched_on);
    let ran = project.check(&["--components=identical"]);
    assert_eq!(ran.code, 0, "{ran}");
}

#[test]
fn init_never_overwrites() {
    let project = Project::empty();
    let ran = project.write("workflow.toml", "# mine").run(&["init"]);
    assert!(ran.code == 2 && ran.stderr.contains("it exists"), "{ran}");
    assert_eq!(project.read("workflow.toml"), "# mine");
}

#[test]
fn doctor_says_how_to_get_what_is_missing() {
    let project = Project::empty();
    let mut command = project.command(&["doctor"]);
    command.env("PATH", project.path("")).env_remove("RUSTC");
    let bare = Ran::from(command.output().unwrap());
    assert!(
        bare.code == 2 && bare.stdout.contains("cargo install cargo-afl"),
        "{bare}"
    );

    let ran = project.run(&["doctor"]);
    assert!(
        ran.code == 0 && ran.stdout.contains("found    rustc 1."),
        "{ran}"
    );
}

#[test]
fn completions_know_the_options() {
    for shell in ["bash", "zsh", "fish"] {
        let ran = Project::empty().run(&["completions", shell]);
        assert!(ran.code == 0 && ran.stdout.contains("old-adapter"), "{ran}");
    }
}
