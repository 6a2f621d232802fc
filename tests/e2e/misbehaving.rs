//! Code that hangs, crashes or has effects costs its own verdict and nothing else.

use crate::project::{Project, WITH_HARNESS};
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

#[test]
fn a_hang_or_crash_costs_only_its_own_verdict() {
    let names = ["hangs", "aborts", "overflows", "hoards", "fine"];
    let old: String = names
        .map(|name| format!("pub fn {name}(x: u8) -> u8 {{ x }}\n"))
        .concat();
    let new = "
        use std::hint::black_box;
        pub fn hangs(x: u8) -> u8 { while black_box(x) == 7 {} x }
        pub fn aborts(x: u8) -> u8 { if x == 7 { std::process::abort() } x }
        pub fn overflows(x: u8) -> u8 { if x == 7 { black_box(overflows(black_box(x))) } else { x } }
        pub fn hoards(x: u8) -> u8 { let mut all = Vec::new(); while x == 7 { all.push(black_box(vec![1u8; 1 << 20])); } x }
        pub fn fine(x: u8) -> u8 { x.reverse_bits().reverse_bits() }";
    let verdicts = Project::new(&old, new)
        .check(&["--components=pbt", "--timeout=20"])
        .verdicts();
    let expected = ["unknown", "different", "unknown", "unknown", "tested"];
    assert_eq!(names.map(|name| verdicts[name].as_str()), expected);
}

#[test]
fn code_that_deletes_files_is_never_run_unless_allowed() {
    let side = |result: &str| {
        format!("pub fn clean(x: u8) -> u8 {{ let _ = std::fs::remove_file(VICTIM); {result} }}")
    };
    let project = Project::empty();
    let victim = format!("const VICTIM: &str = {:?};", project.path("victim.txt"));
    project
        .write("victim.txt", "here")
        .write("old.rs", side("x") + &victim)
        .write("new.rs", side("x.reverse_bits().reverse_bits()") + &victim);
    let ran = project.check(&[WITH_HARNESS]);
    assert_eq!((ran.code, ran.verdict("clean").as_str()), (3, "unknown"));
    assert!(
        ran.entry("clean")["reason"]
            .as_str()
            .unwrap()
            .contains("std::"),
        "{ran}"
    );
    assert_eq!(project.read("victim.txt"), "here");

    project.write("workflow.toml", "allow = [\"clean\"]");
    assert_eq!(project.check(&[WITH_HARNESS]).verdict("clean"), "tested");
    assert!(!project.path("victim.txt").exists());
}

#[test]
fn a_constructor_that_runs_on_load_is_never_run() {
    let project = Project::new("pub fn f(x: u8) -> u8 { x }", "");
    let new = format!(
        "extern \"C\" fn start() {{ let _ = std::fs::remove_file({:?}); }}
         #[used] #[unsafe(link_section = \".init_array\")] static START: extern \"C\" fn() = start;
         pub fn f(x: u8) -> u8 {{ x.reverse_bits().reverse_bits() }}",
        project.path("victim.txt")
    );
    assert_eq!(
        project
            .write("victim.txt", "here")
            .write("new.rs", new)
            .check(&[])
            .verdict("f"),
        "unknown"
    );
    assert_eq!(project.read("victim.txt"), "here");
}

#[test]
fn an_interrupt_leaves_no_child_and_loses_no_verdict() {
    let old =
        "pub fn quick(x: u8) -> u8 { x / 2 }\npub fn slow(x: u64) -> u64 { x.rotate_left(1) }";
    let project = Project::new(
        old,
        &old.replace("x / 2", "x >> 1")
            .replace("left(1)", "right(63)"),
    );
    project.write(
        "workflow.toml",
        "components = [\"pbt\"]\ntimeout_secs = 600\n[pbt]\ntest_cases = 1000000000000",
    );
    let mut command = project.command(&["old.rs", "new.rs", "-j2"]);
    crate::project::with_signal(&mut command, libc::SIGINT, libc::SIG_DFL);
    let mut veq = command
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(veq.stdout.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().contains("tested quick")));
    assert!(
        Command::new("kill")
            .args(["-INT", &veq.id().to_string()])
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(veq.wait().unwrap().code(), Some(130));

    let folder = project.path("").canonicalize().unwrap();
    let is_left = |process: &std::fs::DirEntry| {
        let maps = std::fs::read_to_string(process.path().join("maps")).unwrap_or_default();
        maps.contains(folder.to_str().unwrap())
            || process
                .path()
                .join("cwd")
                .read_link()
                .is_ok_and(|cwd| cwd.starts_with(&folder))
    };
    // A killed process takes a moment to go.
    let any_left = || {
        std::fs::read_dir("/proc")
            .unwrap()
            .flatten()
            .any(|process| is_left(&process))
    };
    assert!((0..600).any(|_| !any_left() || {
        std::thread::sleep(std::time::Duration::from_millis(50));
        false
    }));
    assert_eq!(
        project.check(&["--only=quick"]).entry("quick")["cached"],
        true
    );
}

#[test]
fn two_sides_with_one_source_keep_their_receivers_apart() {
    let side = "pub struct Log { pub text: String }
        impl Log { pub fn add(&mut self, it: u8) -> String { self.text.push('a'); it.to_string() } }";
    let ran = Project::new(side, side).check(&["--components=pbt"]);
    for name in ["Log::add", "sequences of Log"] {
        assert_eq!(ran.verdict(name), "tested", "{ran}");
    }
}
