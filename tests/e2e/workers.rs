//! Testing counts its work, so nothing that happens to its processes changes what it finds.

use crate::project::{Project, Ran};
use serde_json::Value;
use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

const POLL_INTERVAL: Duration = Duration::from_millis(2);
const CHECK: [&str; 5] = [
    "check",
    "old.rs",
    "new.rs",
    "--format=json",
    "--log=verbose",
];

/// A pair that is tested until a second of work is done.
fn endless() -> Project {
    let project = Project::new(
        "pub fn f(x: u64) -> u64 { x.rotate_left(1) }",
        "pub fn f(x: u64) -> u64 { x.rotate_right(63) }",
    );
    project.write(
        "workflow.toml",
        "components = [\"pbt\"]\ntimeout_secs = 1\n[pbt]\ntest_cases = 1000000000",
    );
    project
}

/// Runs veq, and gives it to `disturb` once testing has begun.
fn disturbed(project: &Project, disturb: impl FnOnce(&mut Child)) -> Ran {
    let mut command = project.command(&CHECK);
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut veq = command.spawn().unwrap();
    let mut log = BufReader::new(veq.stderr.take().unwrap());
    let mut stderr = String::new();
    while !stderr.contains("checker pbt") {
        assert_ne!(log.read_line(&mut stderr).unwrap(), 0, "{stderr}");
    }
    disturb(&mut veq);
    log.read_to_string(&mut stderr).unwrap();
    Ran {
        stderr,
        ..veq.wait_with_output().unwrap().into()
    }
}

/// The children of a process that are veq too, and so no compiler.
fn children(parent: u32) -> Vec<u32> {
    let status = |process: u32| std::fs::read_to_string(format!("/proc/{process}/stat")).ok();
    let is_child = |&process: &u32| {
        let status = status(process).unwrap_or_default();
        let fields: Vec<&str> = status.split(' ').collect();
        matches!(fields[..], [_, "(veq)", state, its_parent, ..]
            if state != "Z" && its_parent == parent.to_string())
    };
    let entries = std::fs::read_dir("/proc").unwrap().flatten();
    let processes = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    processes.filter(is_child).collect()
}

/// A worker of this veq and its sandbox, once there are both. `None` if veq ends first.
fn worker_and_sandbox(veq: &mut Child) -> Option<[u32; 2]> {
    while veq.try_wait().unwrap().is_none() {
        for worker in children(veq.id()) {
            if let Some(&sandbox) = children(worker).first() {
                return Some([worker, sandbox]);
            }
        }
        std::thread::sleep(POLL_INTERVAL);
    }
    None
}

/// Says whether the process was still there.
fn signal(name: &str, process: u32) -> bool {
    let mut command = Command::new("kill");
    command.args(["-s", name, &process.to_string()]);
    command.output().unwrap().status.success()
}

#[track_caller]
fn tested_cases(ran: &Ran, name: &str) -> Value {
    assert_eq!(ran.verdict(name), "tested", "{ran}");
    ran.entry(name)["cases"].clone()
}

#[test]
fn a_killed_worker_or_sandbox_changes_nothing() {
    let expected = tested_cases(&endless().check(&[]), "f");
    for (name, victim) in [("KILL", 0), ("TERM", 1)] {
        let project = endless();
        let ran = disturbed(&project, |veq| {
            let mut is_killed = false;
            while !is_killed {
                is_killed = signal(name, worker_and_sandbox(veq).unwrap()[victim]);
            }
        });
        assert_eq!(tested_cases(&ran, "f"), expected, "{ran}");
        assert_eq!(tested_cases(&project.check(&[]), "f"), expected);
    }
}

#[test]
fn workers_that_are_always_killed_leave_nothing_in_the_store() {
    let project = endless();
    let ran = disturbed(&project, |veq| {
        while let Some([worker, _]) = worker_and_sandbox(veq) {
            signal("KILL", worker);
        }
    });
    assert_eq!(ran.verdict("f"), "unknown", "{ran}");

    let again = project.check(&[]);
    assert_eq!(again.verdict("f"), "tested", "{again}");
    assert!(
        ran.stderr.contains("warning: pbt cannot check `f`"),
        "{ran}"
    );
}

#[test]
fn a_pause_changes_nothing() {
    // Longer than the budget, and than a call may sleep.
    const PAUSE: Duration = Duration::from_millis(2500);
    let expected = tested_cases(&endless().check(&[]), "f");
    let ran = disturbed(&endless(), |veq| {
        let [worker, sandbox] = worker_and_sandbox(veq).unwrap();
        for stopped in [&[sandbox][..], &[veq.id(), worker, sandbox]] {
            for &process in stopped {
                signal("STOP", process);
            }
            std::thread::sleep(PAUSE);
        }
        for process in [sandbox, worker, veq.id()] {
            signal("CONT", process);
        }
    });
    assert_eq!(tested_cases(&ran, "f"), expected, "{ran}");
}

#[test]
fn the_same_cases_are_run_whatever_else_is_checked_or_built() {
    let old = "pub fn cheap(x: u64, y: u32) -> u64 { x.rotate_left(y) ^ 1 }
        pub fn slow(n: u64) -> u64 {
            let mut sum = 1u64;
            for i in 0..n { sum = sum.wrapping_mul(31) ^ i; }
            sum
        }
        pub fn fills(n: u32) -> usize { std::hint::black_box(vec![1u8; n as usize]).len() }
        pub fn hashes(keys: &[u16]) -> usize {
            keys.iter().collect::<std::collections::HashSet<_>>().len()
        }
        pub fn copies(text: &str, bytes: &[u8]) -> Vec<u8> {
            [text.replace(\"ab\", \"c\").as_bytes(), bytes, b\"end\"].concat()
        }";
    let project = || {
        let project = Project::new(old, old);
        project.write(
            "workflow.toml",
            "timeout_secs = 1\n[pbt]\ntest_cases = 1000000000",
        );
        project
    };
    let together = project();
    let in_turn = project();
    for component in ["--components=pbt", "--components=difffuzz"] {
        let all = together.check(&[component, "-j4"]);
        for name in ["slow", "hashes", "fills", "copies", "cheap"] {
            let alone = in_turn.check(&[component, "-j1", "--only", name]);
            let expected = tested_cases(&all, name);
            assert_eq!(tested_cases(&alone, name), expected, "{component} {name}");
        }
    }
}

#[test]
fn a_call_that_waits_for_ever_is_ended() {
    let side = "pub fn f(waits: bool) -> bool {
        let lock = std::sync::Mutex::new(waits);
        let first = lock.lock().unwrap();
        if *first { *lock.lock().unwrap() } else { false }
    }";
    let ran = Project::new(side, side).check(&["--components=pbt", "--timeout=2"]);
    let cases = tested_cases(&ran, "f");
    assert_eq!(cases["compared"], 1, "{ran}");
}
