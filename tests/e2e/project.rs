//! A scratch folder to run veq in.

use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// For a test of the harness, which a change that `lockstep` proves does not get.
pub const WITH_HARNESS: &str = "--components=identical,pbt,bmc,difffuzz";

pub struct Project(tempfile::TempDir);

/// What one run of veq printed.
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

/// A path from the top of the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// This build of veq, unless `VEQ_UNDER_TEST` names another, such as a release.
pub fn binary() -> PathBuf {
    let named = std::env::var_os("VEQ_UNDER_TEST");
    named.map_or(env!("CARGO_BIN_EXE_veq").into(), PathBuf::from)
}

/// Starts a command with a signal ignored or not, whichever the tests were started with.
pub fn with_signal(command: &mut Command, signal: libc::c_int, action: libc::sighandler_t) {
    // SAFETY: `signal` is async-signal-safe.
    unsafe {
        command.pre_exec(move || {
            libc::signal(signal, action);
            Ok(())
        });
    }
}

/// Only a hang takes long enough to fail this.
pub fn wait_for(what: &str, mut holds: impl FnMut() -> bool) {
    for _ in 0..6000 {
        if holds() {
            return;
        }
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    panic!("waited in vain for {what}");
}

impl Project {
    pub fn empty() -> Project {
        Project(tempfile::tempdir().unwrap())
    }

    /// With `old.rs` and `new.rs`.
    pub fn new(old: &str, new: &str) -> Project {
        let project = Project::empty();
        project.write("old.rs", old).write("new.rs", new);
        project
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.0.path().join(file)
    }

    pub fn read(&self, file: &str) -> String {
        std::fs::read_to_string(self.path(file)).unwrap()
    }

    pub fn write(&self, file: &str, contents: impl AsRef<[u8]>) -> &Project {
        let path = self.path(file);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
        self
    }

    /// Replaces text that occurs exactly once.
    pub fn edit(&self, file: &str, from: &str, to: &str) -> &Project {
        let text = self.read(file);
        assert_eq!(text.matches(from).count(), 1, "`{from}` in {file}");
        self.write(file, text.replace(from, to))
    }

    /// veq, to be run in this folder. All tests share one folder of toolchain builds, which
    /// `veq cache` is kept away from.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(binary());
        command.current_dir(self.0.path()).args(arguments);
        command
            .env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"))
            .env_remove("VEQ_CACHE_REMOTE")
            .env("NO_COLOR", "1");
        if arguments.first() == Some(&"cache") {
            command.env("XDG_CACHE_HOME", self.path("cache"));
        }
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        self.command(arguments).output().unwrap().into()
    }

    /// `veq check old.rs new.rs`, verbose and with a JSON report. It has one profile, so that the
    /// work in its log is that of one build.
    pub fn check(&self, options: &[&str]) -> Ran {
        self.run(
            &[
                &[
                    "check",
                    "old.rs",
                    "new.rs",
                    "--format=json",
                    "--log=verbose",
                    "--debug",
                ],
                options,
            ]
            .concat(),
        )
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Ran {
        Ran {
            code: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl Ran {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("no JSON report:\n{self}"))
    }

    /// The report's entries by name, where a type's sequences are `sequences of TYPE`.
    pub fn entries(&self) -> BTreeMap<String, Value> {
        let report = self.json();
        let named = |(list, prefix): (&str, &'static str)| {
            let entries = report[list].as_array().cloned().unwrap_or_default();
            entries.into_iter().map(move |entry| {
                (
                    format!("{prefix}{}", entry["name"].as_str().unwrap()),
                    entry,
                )
            })
        };
        [("functions", ""), ("sequences", "sequences of ")]
            .into_iter()
            .flat_map(named)
            .collect()
    }

    pub fn entry(&self, name: &str) -> Value {
        self.entries()
            .remove(name)
            .unwrap_or_else(|| panic!("no `{name}` in the report:\n{self}"))
    }

    pub fn verdict(&self, name: &str) -> String {
        self.entry(name)["verdict"].as_str().unwrap().into()
    }

    pub fn verdicts(&self) -> BTreeMap<String, String> {
        let verdict =
            |(name, entry): (String, Value)| (name, entry["verdict"].as_str().unwrap().into());
        self.entries().into_iter().map(verdict).collect()
    }

    /// What the verbose log says of one kind of work: `query`, `rustc` or `checker`.
    pub fn logged(&self, kind: &str) -> Vec<&str> {
        self.stderr
            .lines()
            .filter_map(|line| line.trim_start().strip_prefix(kind)?.strip_prefix(' '))
            .collect()
    }

    /// What rustc was started for, in the order of the alphabet, as some runs overlap.
    pub fn rustc_runs(&self) -> Vec<&str> {
        let mut runs = self.logged("rustc");
        runs.sort();
        runs
    }

    /// The names for which any checker ran.
    pub fn checked(&self) -> BTreeSet<&str> {
        self.logged("checker")
            .into_iter()
            .filter_map(|line| Some(line.split_once(' ')?.1))
            .collect()
    }
}

impl std::fmt::Display for Ran {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let log: Vec<&str> = self
            .stderr
            .lines()
            .filter(|line| !line.trim_start().starts_with("query "))
            .collect();
        write!(
            formatter,
            "exit code {}\n{}\n{}",
            self.code,
            self.stdout,
            log.join("\n")
        )
    }
}
