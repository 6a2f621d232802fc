//! The store under crashes, damage, full disks and runs at once, and `veq cache`.
//!
//! `VEQ_STORE_FULL=1` asks for the long runs.

use crate::project::{Project, Ran};
use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, SystemTime};

pub const QUICK: &str = "components = [\"identical\", \"pbt\"]\n\n[pbt]\ntest_cases = 100\n";

/// Functions `f0`, `f1` and so on, of which every third differs.
pub fn sample(count: usize) -> Project {
    let side = |body: fn(usize) -> String| -> String {
        (0..count)
            .map(|n| format!("pub fn f{n}(x: u8) -> u16 {{ {} }}\n", body(n)))
            .collect()
    };
    let old = side(|n| format!("x as u16 + {n}"));
    let project = Project::new(
        &old,
        &side(|n| format!("{} + x as u16", n + usize::from(n % 3 == 0))),
    );
    project.write("workflow.toml", QUICK);
    project
}

/// Asserts that a run of [`sample`] gave every verdict, and gave it right.
pub fn assert_right(ran: &Ran, count: usize) {
    let expected: BTreeMap<String, String> = (0..count)
        .map(|n| (format!("f{n}"), verdict(n).into()))
        .collect();
    assert_eq!((ran.verdicts(), ran.code), (expected, 1), "{ran}");
}

pub fn warnings(ran: &Ran) -> Vec<&str> {
    assert!(!ran.stderr.contains("panicked"), "{ran}");
    ran.logged("warning:")
}

/// Is seen even though the test passes.
pub fn skip(why: &str) {
    let thread = std::thread::current();
    let name = thread.name().unwrap_or_default();
    // The test runner captures `eprintln!`.
    let _ = writeln!(std::io::stderr(), "SKIPPED {name}: {why}");
}

pub fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .flatten();
    entries
        .filter(|entry| entry.file_type().is_file())
        .map(|entry| entry.into_path())
        .collect()
}

fn verdict(n: usize) -> &'static str {
    if n.is_multiple_of(3) {
        "different"
    } else {
        "tested"
    }
}

fn rounds(short: u64, full: u64) -> u64 {
    if std::env::var_os("VEQ_STORE_FULL").is_some() {
        full
    } else {
        short
    }
}

fn start(project: &Project, options: &[&str]) -> Child {
    let mut command = project.command(&[&["check", "old.rs", "new.rs"], options].concat());
    crate::project::with_signal(&mut command, libc::SIGINT, libc::SIG_DFL);
    command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .process_group(0)
        .spawn()
        .unwrap()
}

fn stats(project: &Project, options: &[&str]) -> serde_json::Value {
    project
        .run(&[&["cache", "stats", "--format=json"], options].concat())
        .json()
}

#[test]
fn an_unchanged_rerun_writes_nothing() {
    let project = sample(4);
    let state = || -> Vec<(PathBuf, SystemTime)> {
        let stamped = |file: PathBuf| (file.clone(), file.metadata().unwrap().modified().unwrap());
        files(&project.path(".veq"))
            .into_iter()
            .map(stamped)
            .collect()
    };
    assert_right(&project.check(&[]), 4);
    let before = state();
    let again = project.check(&[]);
    assert_right(&again, 4);
    assert!(
        again.checked().is_empty() && again.logged("rustc").is_empty(),
        "{again}"
    );
    assert_eq!(state(), before);
}

#[test]
fn a_killed_run_loses_no_verdict_that_it_reported() {
    const COUNT: usize = 12;
    let project = sample(COUNT);
    let (mut killed, mut reported_in_all) = (0, 0);
    for round in 0u64.. {
        if killed == rounds(6, 100) {
            break;
        }
        let random = *blake3::hash(&round.to_le_bytes()).as_bytes();
        // Now and then the kill comes while the store, or a build, is being made.
        if round % 10 == 9 {
            std::fs::remove_dir_all(project.path(".veq")).unwrap();
        }
        // Another seed makes another key for every `tested`.
        let seed = format!("--seed={round}");
        let mut child = start(&project, &[&seed]);
        let mut lines = BufReader::new(child.stdout.take().unwrap())
            .lines()
            .map(Result::unwrap);
        let mut reported = BTreeSet::new();
        let mut note = |line: String| {
            let mut words = line.split_whitespace();
            let (said, name) = (words.next()?, words.next()?);
            assert_eq!(said, verdict(name.strip_prefix('f')?.parse().ok()?));
            reported.insert(name.to_string()).then_some(())
        };
        let awaited = usize::from(random[0]) % (2 * COUNT);
        lines
            .by_ref()
            .filter_map(&mut note)
            .take(awaited.saturating_sub(COUNT / 2))
            .count();
        std::thread::sleep(Duration::from_micros(
            u64::from(random[1]) << (random[2] % 10),
        ));
        child.kill().unwrap();
        lines.filter_map(&mut note).count();
        killed += u64::from(child.wait().unwrap().code().is_none());

        let next = project.check(&[&seed]);
        assert_right(&next, COUNT);
        assert_eq!(warnings(&next), [""; 0]);
        assert!(
            next.checked().iter().all(|name| !reported.contains(*name)),
            "{reported:?}\n{next}"
        );
        reported_in_all += reported.len();
    }
    assert!(reported_in_all > 0);
}

#[test]
fn finished_evidence_survives_ctrl_c() {
    let project = sample(12);
    let mut child = start(&project, &["-j1"]);
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let first = lines.next().unwrap().unwrap();
    rustix::process::kill_process(
        rustix::process::Pid::from_child(&child),
        rustix::process::Signal::INT,
    )
    .unwrap();
    child.wait().unwrap();
    let next = project.check(&[]);
    assert_right(&next, 12);
    assert_eq!(
        next.entry(first.split_whitespace().nth(1).unwrap())["cached"],
        true
    );
}

#[test]
fn eight_runs_at_once_share_one_store() {
    for round in 0..rounds(1, 10) {
        let project = sample(6);
        let seeds: Vec<String> = (0..8)
            .map(|run| format!("--seed={}", run % (round + 4)))
            .collect();
        let children: Vec<Child> = seeds
            .iter()
            .map(|seed| start(&project, &[seed, "--format=json"]))
            .collect();
        for action in ["stats", "gc", "stats", "gc"] {
            assert_eq!(project.run(&["cache", action]).code, 0);
            std::thread::sleep(Duration::from_millis(300));
        }
        for child in children {
            let ran: Ran = child.wait_with_output().unwrap().into();
            assert_right(&ran, 6);
            assert_eq!(warnings(&ran), [""; 0]);
        }
        for seed in &seeds {
            assert_right(&project.check(&[seed, "--cached-only"]), 6);
        }
    }
}

#[test]
fn a_damaged_store_is_set_aside_with_one_message() {
    let project = sample(2);
    project.check(&[]);
    for garbage in [&b""[..], &[0x5a; 4096]] {
        let records = files(&project.path(".veq")).into_iter();
        for file in records.filter(|file| file.to_string_lossy().contains("veq-records")) {
            std::fs::write(file, garbage).unwrap();
        }
        let ran = project.check(&[]);
        assert_right(&ran, 2);
        assert!(
            matches!(warnings(&ran)[..], [only] if only.contains("set aside")),
            "{ran}"
        );
        let next = project.check(&[]);
        assert!(
            next.checked().is_empty() && warnings(&next).is_empty(),
            "{next}"
        );
    }
    assert_ne!(stats(&project, &[])["bytes"]["set_aside"], 0);
    project.run(&["cache", "gc"]);
    assert_eq!(stats(&project, &[])["bytes"]["set_aside"], 0);
}

#[test]
fn a_damaged_record_is_a_miss_and_a_later_format_is_not_damage() {
    use veq::store::row::Row;
    let project = sample(2);
    let rewrite = |change: fn(&mut Row)| {
        std::fs::remove_file(project.path(".veq/veq-records.recent")).unwrap();
        let db = sled::open(project.path(".veq/veq-records")).unwrap();
        for (name, value) in db.iter().flatten().collect::<Vec<_>>() {
            if let Some(mut row) = Row::parse(&name, &value) {
                change(&mut row);
                db.insert(name, row.value()).unwrap();
            }
        }
        db.flush().unwrap();
        drop(db);
        let ran = project.check(&[]);
        assert_right(&ran, 2);
        assert_eq!(ran.checked().len(), 2);
        warnings(&ran).join("\n")
    };
    project.check(&[]);
    assert_eq!(
        rewrite(|row| *row.record.last_mut().unwrap() ^= 1),
        "a record in the store is damaged, so its work is redone"
    );
    assert_eq!(
        rewrite(|row| row.record = row.address().unwrap().frame(200, b"later")),
        ""
    );
}

/// A small disk of its own.
struct Disk(PathBuf);

impl Disk {
    fn mount(&self, options: &str) -> bool {
        let mut command = Command::new("mount");
        command
            .args(["-t", "tmpfs", "-o", options, "tmpfs"])
            .arg(&self.0);
        command.output().is_ok_and(|output| output.status.success())
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        let _ = Command::new("umount").arg("--lazy").arg(&self.0).output();
    }
}

#[test]
fn a_full_or_read_only_disk_costs_no_verdict() {
    let project = sample(12);
    let disk = Disk(project.path(".veq"));
    std::fs::create_dir(&disk.0).unwrap();
    if !disk.mount("size=96m") {
        return skip("cannot mount a tmpfs");
    }
    let fill = || {
        std::io::copy(
            &mut std::io::repeat(1),
            &mut std::fs::File::create(disk.0.join("filler")).unwrap(),
        )
    };
    let check_without_writing = || {
        let ran = project.check(&["--seed=1"]);
        assert_right(&ran, 12);
        assert!(
            matches!(warnings(&ran)[..], [only] if only.contains("not kept")),
            "{ran}"
        );
        assert_right(&project.check(&["--cached-only"]), 12);
    };
    project.check(&[]);
    fill().unwrap_err();
    check_without_writing();
    assert_eq!(project.run(&["cache", "export", "all.veq"]).code, 0);

    // It fills up after the run has begun.
    for round in 0..rounds(1, 20) {
        std::fs::remove_file(disk.0.join("filler")).unwrap();
        let child = start(&project, &[&format!("--seed=1{round}"), "--format=json"]);
        std::thread::sleep(Duration::from_millis(10 * round));
        fill().unwrap_err();
        let ran: Ran = child.wait_with_output().unwrap().into();
        assert_right(&ran, 12);
        assert!(warnings(&ran).len() <= 1, "{ran}");
    }
    std::fs::remove_file(disk.0.join("filler")).unwrap();
    assert!(disk.mount("remount,ro"));
    check_without_writing();
    assert!(disk.mount("remount,rw"));
    assert_right(&project.check(&["--seed=2"]), 12);
    let next = project.check(&[]);
    assert!(
        next.checked().is_empty() && warnings(&next).is_empty(),
        "{next}"
    );
}

#[test]
fn a_write_that_fails_inside_the_database_costs_no_verdict() {
    let project = sample(6);
    project.check(&[]);
    let veq = project.command(&[]);
    let mut limited = Command::new("sh");
    let script =
        "trap '' XFSZ; ulimit -f 16; exec \"$0\" check old.rs new.rs --format=json --seed=1";
    limited
        .args(["-c", script])
        .arg(veq.get_program())
        .current_dir(project.path(""));
    limited.envs(
        veq.get_envs()
            .filter_map(|(name, value)| Some((name, value?))),
    );
    let ran: Ran = limited.output().unwrap().into();
    assert!(
        warnings(&ran)
            .iter()
            .any(|warning| warning.contains("not kept")),
        "{ran}"
    );
    let next = project.check(&[]);
    assert_right(&next, 6);
    assert!(
        next.checked().is_empty() && warnings(&next).is_empty(),
        "{next}"
    );
}

#[test]
fn only_what_veq_made_is_deleted() {
    let project = sample(2);
    let mine = [
        "db",
        "conf",
        "blobs/1",
        "builds/a",
        "veq-notes.txt",
        ".gitignore",
    ];
    for file in mine {
        project.write(&format!("mixed/{file}"), file);
    }
    let folder = "--cache-dir=mixed";
    assert_eq!(stats(&project, &[folder])["records"], 0);
    assert_eq!(project.run(&["cache", "clear", folder]).code, 0);
    assert_eq!(files(&project.path("mixed")).len(), mine.len());
    for emptying in [
        &["cache", "gc", "--max-size-mb=0", folder][..],
        &["cache", "clear", folder],
    ] {
        assert_eq!(project.check(&[folder]).checked().len(), 2);
        assert_eq!(stats(&project, &[folder])["kinds"]["outcome"], 2);
        assert_eq!(project.run(emptying).code, 0);
        assert_eq!(stats(&project, &[folder])["bytes"]["total"], 0);
    }
    for file in mine {
        assert_eq!(project.read(&format!("mixed/{file}")), file);
    }
    let ran = project.run(&["cache", "export", "old.rs"]);
    assert!(
        ran.code == 2 && project.read("old.rs").starts_with("pub fn"),
        "{ran}"
    );
}

#[test]
fn a_bad_archive_is_an_error_and_imports_nothing() {
    let project = Project::empty();
    let fixture = format!("tests/store/format-{}.veq", veq_db::record::FORMAT);
    let whole = std::fs::read(crate::project::repository(&fixture)).unwrap();
    project
        .write("whole.veq", &whole)
        .write("cut.veq", &whole[..whole.len() / 2])
        .write("text.veq", "hello");
    for (file, cause) in [
        ("cut.veq", "damaged"),
        ("text.veq", "not an archive"),
        ("absent.veq", "No such file"),
    ] {
        let ran = project.run(&["cache", "import", "whole.veq", file]);
        assert!(
            ran.code == 2 && ran.stderr.contains(file) && ran.stderr.contains(cause),
            "{ran}"
        );
    }
    assert!(!project.path(".veq").exists());
    assert!(
        project
            .run(&["cache", "import", "whole.veq"])
            .stdout
            .contains("0 already here")
    );
    assert!(
        project
            .run(&["cache", "import", "whole.veq"])
            .stdout
            .contains("(0 new, 0 merged")
    );
    project.run(&["cache", "export", "again.veq"]);
    assert!(std::fs::read(project.path("again.veq")).unwrap() == whole);
}
