//! Signals, terminals and standard outputs that are not as usual.

use crate::command_line::assert_refused;
use crate::project::{Project, Ran, wait_for, with_signal};
use crate::revisions::ONE;
use crate::store::sample;
use crate::watch::Watcher;
use rustix::process::{Pid, Signal, kill_process};
use std::fs::File;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::ptr::null_mut;

#[test]
fn a_result_that_cannot_be_written_is_an_error() {
    let project = sample(1);
    let full = || File::options().write(true).open("/dev/full").unwrap();
    for line in [
        "check old.rs old.rs",
        "check old.rs new.rs --format=json",
        "check old.rs old.rs --format=junit",
        "check old.rs old.rs --format=sarif",
        "check old.rs old.rs --format=markdown",
        "watch old.rs old.rs --format=json",
        "explain f0",
        "cache stats",
        "completions bash",
        "--version",
    ] {
        let mut command = project.command(&Vec::from_iter(line.split(' ')));
        let ran = Ran::from(command.stdout(full()).output().unwrap());
        assert_refused(&ran, &["cannot write to standard output"]);
    }

    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = project.command(&["old.rs", "new.rs", "--log=brief"]);
    let ran = Ran::from(command.stdout(writer).output().unwrap());
    assert_eq!((ran.code, ran.stderr.as_str()), (1, ""));
}

#[test]
fn a_signal_that_was_ignored_stays_ignored() {
    let project = Project::new(ONE, ONE);
    let mut command = project.command(&["watch", "old.rs", "new.rs", "--format=json"]);
    with_signal(&mut command, libc::SIGHUP, libc::SIG_IGN);
    with_signal(&mut command, libc::SIGTERM, libc::SIG_DFL);
    let mut watcher = Watcher::start(command);
    assert_eq!(watcher.next().code, 0);
    let veq = Pid::from_child(&watcher.child);
    kill_process(veq, Signal::HUP).unwrap();
    project.edit("new.rs", "1", "2");
    assert_eq!(watcher.next().code, 1);
    kill_process(veq, Signal::TERM).unwrap();
    assert_eq!(watcher.child.wait().unwrap().code(), Some(130));
}

#[test]
fn a_build_script_does_not_outlive_a_killed_run() {
    let project = Project::empty();
    // The script and its own child hold a lock for as long as either runs, and end with the folder.
    let script = format!(
        r#"fn main() {{
            let held = std::fs::File::create({held:?}).unwrap();
            held.lock().unwrap();
            let script = "touch started; while [ -e \"$PWD/started\" ]; do sleep 0.1; done";
            std::process::Command::new("sh").args(["-c", script]).stdin(held).status().unwrap();
        }}"#,
        held = project.path("held")
    );
    project
        .package("app", "", ONE)
        .write("app/build.rs", script);
    // A cache of its own, as cargo's folder is locked while the script runs.
    let mut command = project.command(&["app", "app"]);
    command.env("XDG_CACHE_HOME", project.path("cache"));
    let mut veq = command.stderr(Stdio::null()).spawn().unwrap();
    wait_for("the build script", || project.path("app/started").exists());
    veq.kill().unwrap();
    veq.wait().unwrap();
    let held = File::open(project.path("held")).unwrap();
    wait_for("its end", || held.try_lock().is_ok());
}

/// Gives a command a terminal of its own, which lasts as long as the result.
fn in_terminal(command: &mut Command) -> [OwnedFd; 2] {
    let (mut outer, mut inner) = (0, 0);
    // SAFETY: `openpty` fills in two new descriptors, and the child makes only system calls.
    unsafe {
        let opened = libc::openpty(&mut outer, &mut inner, null_mut(), null_mut(), null_mut());
        assert_eq!(opened, 0);
        let ends = [outer, inner].map(|end| OwnedFd::from_raw_fd(end));
        for end in &ends {
            libc::fcntl(end.as_raw_fd(), libc::F_SETFD, libc::FD_CLOEXEC);
        }
        command.pre_exec(move || {
            if libc::setsid() < 0 || libc::ioctl(inner, libc::TIOCSCTTY as _, 0) < 0 {
                return Err(std::io::Error::last_os_error());
            }
            Ok(())
        });
        ends
    }
}

#[test]
fn git_fails_with_advice_where_it_would_ask_for_a_passphrase() {
    let project = Project::with_history();
    project.write(".git/info/attributes", "*.rs filter=vault");
    project.shell("git config filter.vault.smudge 'read -r passphrase </dev/tty && cat'");
    let mut command = project.command(&["--base=HEAD", "lib.rs"]);
    let _terminal = in_terminal(&mut command);
    let mut veq = command.stderr(Stdio::piped()).spawn().unwrap();
    wait_for("the end of veq", || veq.try_wait().unwrap().is_some());
    assert_refused(&veq.wait_with_output().unwrap().into(), &["ssh-agent"]);
}

#[test]
fn a_foreign_function_that_nothing_defines_stops_only_its_callers() {
    let [old, new] = [1, 2].map(|number| {
        format!(
            "unsafe extern \"C\" {{ fn from_the_host(x: u8) -> u8; }}
            pub fn calling(x: u8) -> u8 {{ unsafe {{ from_the_host(x ^ {number}) }} }}
            pub fn plain(x: u8) -> u8 {{ x ^ {number} }}"
        )
    });
    let ran = Project::new(&old, &new).check(&[]);
    assert_eq!(ran.verdict("calling"), "unknown", "{ran}");
    assert_eq!(ran.verdict("plain"), "different");
}
