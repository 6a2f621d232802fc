//! The user's cache folder: its upkeep, and runs without one.

use crate::command_line::assert_refused;
use crate::project::{Project, Ran, with_signal};
use crate::revisions::ONE;
use crate::store::files;
use crate::watch::Watcher;
use rustix::process::{Pid, Signal, kill_process};
use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::{Duration, SystemTime};

const QUICK: &str = "--components=identical";

/// veq, with its user cache in the project.
fn command(project: &Project, cache: &str, arguments: &[&str]) -> Command {
    let mut command = project.command(arguments);
    command.env("XDG_CACHE_HOME", project.path(cache));
    command
}

fn run(project: &Project, cache: &str, arguments: &[&str]) -> Ran {
    command(project, cache, arguments).output().unwrap().into()
}

fn shared_bytes(project: &Project, cache: &str) -> u64 {
    let stats = run(project, cache, &["cache", "stats", "--format=json"]).json();
    stats["shared"]["bytes"].as_u64().unwrap()
}

fn bytes(project: &Project, folder: &str) -> u64 {
    let files = files(&project.path(folder)).into_iter();
    files.map(|file| file.metadata().unwrap().len()).sum()
}

#[test]
fn the_store_stands_in_for_a_cache_that_cannot_be_written() {
    let project = Project::with_history();
    // With no change, nothing would be built.
    project.write("old.rs", ONE);
    project.edit("lib.rs", "{ 1 }", "{ (1) }");
    fs::create_dir_all(project.path("closed/veq")).unwrap();
    fs::set_permissions(project.path("closed/veq"), PermissionsExt::from_mode(0o555)).unwrap();
    let mut closed = command(&project, "closed", &["old.rs", "lib.rs", QUICK]);
    // SAFETY: `prctl` is async-signal-safe.
    unsafe {
        // Without this capability, root heeds permissions as any user does.
        const CAP_DAC_OVERRIDE: libc::c_ulong = 1;
        closed.pre_exec(|| {
            libc::prctl(libc::PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, 0, 0, 0);
            Ok(())
        });
    }
    let ran = Ran::from(closed.output().unwrap());
    assert_eq!(ran.code, 0, "{ran}");

    let under_a_file = "lib.rs/cache";
    let ran = run(&project, under_a_file, &["--base=HEAD", "lib.rs", QUICK]);
    assert_eq!(ran.code, 0, "{ran}");
    let explained = run(&project, under_a_file, &["explain", "f", "--format=json"]);
    assert_eq!(explained.json()["current"], true, "{explained}");

    // cargo would find this above the copy of the revision.
    project
        .package("app", "", ONE)
        .shell("git add app; git commit -m app");
    project.write(".cargo/config.toml", "build.rustflags = ['--cfg=today']");
    let ran = run(&project, under_a_file, &["--base=HEAD", "app"]);
    assert_refused(&ran, &["config.toml", "XDG_CACHE_HOME"]);

    assert!(shared_bytes(&project, under_a_file) > 100_000);
    assert_eq!(run(&project, under_a_file, &["cache", "clear"]).code, 0);
    assert!(bytes(&project, ".veq/veq-shared") < 10_000);
}

#[test]
fn an_interrupt_leaves_no_temporary_file() {
    let project = Project::new(ONE, ONE);
    project.write("store", "").write("tmp/kept", "");
    // Neither the store nor the user's cache folder can be used, so both need stand-ins.
    let arguments = ["watch", "old.rs", "new.rs", "--format=json", QUICK];
    let mut command = command(&project, "store/cache", &arguments);
    command.arg("--cache-dir=closed");
    fs::create_dir_all(project.path("closed/veq-records.lock")).unwrap();
    command.env("TMPDIR", project.path("tmp"));
    with_signal(&mut command, libc::SIGINT, libc::SIG_DFL);
    let mut watcher = Watcher::start(command);
    assert_eq!(watcher.next().code, 0);
    assert!(bytes(&project, "tmp") > 100_000);
    kill_process(Pid::from_child(&watcher.child), Signal::INT).unwrap();
    assert_eq!(watcher.child.wait().unwrap().code(), Some(130));
    assert_eq!(fs::read_dir(project.path("tmp")).unwrap().count(), 1);
}

#[test]
fn upkeep_covers_revisions_and_cargo_folders_but_spares_what_is_in_use() {
    let project = Project::empty();
    project.package("app", "", ONE);
    project.shell("cd app; git init; git add .; git commit -m first");
    let veq = |arguments: &[&str]| {
        let ran = run(&project, "cache", arguments);
        assert_eq!(ran.code, 0, "{ran}");
    };
    let folders = |parent: &str, prefix: &str| {
        let entries = fs::read_dir(project.path(parent)).unwrap().flatten();
        let named = entries.filter(|it| it.file_name().to_string_lossy().starts_with(prefix));
        Vec::from_iter(named.map(|entry| entry.path()))
    };
    let revisions = || folders("cache/veq/revisions", "");
    let arguments = ["watch", "--base=HEAD", "app", "--format=json", QUICK];
    let watcher = Watcher::start(command(&project, "cache", &arguments));
    assert_eq!(watcher.next().code, 0);
    assert!(shared_bytes(&project, "cache") > bytes(&project, "cache") / 10 * 9);

    let cargo = folders("cache/veq", "cargo-").remove(0);
    let turn = File::open(cargo.join("lock")).unwrap();
    turn.lock().unwrap();
    let products = files(&cargo);
    veq(&["cache", "clear"]);
    assert_eq!((revisions().len(), files(&cargo)), (1, products));
    turn.unlock().unwrap();
    project.edit("app/src/lib.rs", "{ 1 }", "{ 1 } // Edited.");
    assert_eq!(watcher.next().code, 0);
    drop(watcher);

    // What has long been idle goes at the end of a run, and the rest stays.
    let long_ago = SystemTime::now() - Duration::from_secs(100 * 24 * 3600);
    for path in [revisions().remove(0), project.path("cache/veq/collected")] {
        File::open(path).unwrap().set_modified(long_ago).unwrap();
    }
    veq(&["app", "app", QUICK]);
    assert!(revisions().is_empty() && files(&cargo).len() > 1);

    veq(&["cache", "gc", "--max-size-mb=0"]);
    assert_eq!(shared_bytes(&project, "cache"), 0);
    assert!(bytes(&project, "cache") < 10_000);
}
