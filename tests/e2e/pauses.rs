//! Budgets count work, so a pause changes no verdict.

use crate::project::{Project, Ran};
use rustix::process::{Pid, Signal, kill_process};
use std::io::{BufRead, BufReader, Read};
use std::process::Stdio;
use std::thread::sleep;
use std::time::Duration;

const OPTIONS: [&str; 3] = ["--components=bmc", "--timeout=1", "--jobs=1"];
/// Longer than the timeout.
const PAUSE: Duration = Duration::from_millis(1100);
const PAUSES: usize = 3;
/// How long veq runs before each pause.
const BETWEEN_PAUSES: Duration = Duration::from_millis(40);

/// Adds a function with which to fill the store with builds.
fn project(old: &str, new: &str) -> Project {
    Project::new(
        &format!("{old}\npub fn other(x: u8) -> u8 {{ x / 2 }}"),
        &format!("{new}\npub fn other(x: u8) -> u8 {{ x >> 1 }}"),
    )
}

/// Checks `f`, and stops veq a few times once the prover has started.
fn check_with_pauses(project: &Project) -> Ran {
    project.check(&[&OPTIONS[..], &["--only=other"]].concat());
    let mut command = project.command(&["check", "old.rs", "new.rs", "--only=f"]);
    command
        .args(["--format=json", "--log=verbose"])
        .args(OPTIONS);
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut veq = command.spawn().unwrap();
    let mut log = BufReader::new(veq.stderr.take().unwrap());
    let mut stderr = String::new();
    while !stderr.contains("checker bmc") {
        assert_ne!(log.read_line(&mut stderr).unwrap(), 0, "{stderr}");
    }
    for _ in 0..PAUSES {
        sleep(BETWEEN_PAUSES);
        kill_process(Pid::from_child(&veq), Signal::STOP).unwrap();
        sleep(PAUSE);
        kill_process(Pid::from_child(&veq), Signal::CONT).unwrap();
    }
    log.read_to_string(&mut stderr).unwrap();
    Ran {
        stderr,
        ..veq.wait_with_output().unwrap().into()
    }
}

#[test]
fn a_paused_solver_still_finds_the_difference() {
    // Only the factors of a product of two primes tell the sides apart.
    let signature = "pub fn f(a: u32, b: u32) -> bool";
    let factors = "(a & 0xf_ffff) as u64 * (b & 0xf_ffff) as u64 == 1_000_003 * 999_983";
    let project = project(
        &format!("{signature} {{ false }}"),
        &format!("{signature} {{ {factors} }}"),
    );
    let ran = check_with_pauses(&project);
    assert_eq!(ran.verdict("f"), "different", "{ran}");
}

#[test]
fn a_paused_proof_reaches_the_same_bounds() {
    let project = project(
        "pub fn f(bytes: &[u8]) -> Vec<u8> { let mut all = bytes.to_vec(); all.sort(); all }",
        "pub fn f(bytes: &[u8]) -> Vec<u8> {
            let mut all = bytes.to_vec();
            all.sort_by(|a, b| b.cmp(a));
            all.reverse();
            all
        }",
    );
    let unpaused = project.check(&[&OPTIONS[..], &["--only=f", "--no-cache"]].concat());
    assert_eq!(unpaused.verdict("f"), "bounded", "{unpaused}");
    let paused = check_with_pauses(&project);
    assert_eq!(paused.entry("f")["bounds"], unpaused.entry("f")["bounds"]);
}
