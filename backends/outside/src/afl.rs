//! Builds and runs an afl.rs project with cargo-afl.

use crate::journal::{self, Findings};
use crate::{Ran, run_until};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use veq_core::Cancel;

/// The longest input that AFL++ takes.
pub const LONGEST_INPUT: usize = 1 << 20;
/// How long after its time afl-fuzz may take to stop by itself.
const GRACE: Duration = Duration::from_secs(30);
/// The most crashes that are run again to see what they were.
const TRACED_CRASHES: usize = 32;

/// cargo-afl, and the cargo that it is to use.
#[derive(Clone, Debug)]
pub struct Afl {
    pub program: PathBuf,
    pub cargo: PathBuf,
    /// The variables that it must not inherit.
    pub unset: Vec<std::ffi::OsString>,
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub executions: u64,
    /// The time on the wall after which the campaign is cut short.
    pub time: Option<Duration>,
    pub initial_inputs: usize,
    pub input_len: usize,
    pub seed: u64,
    /// The one harness to run. Without one, the program picks for itself.
    pub harness: Option<String>,
    pub stops_at_a_crash: bool,
}

#[derive(Debug)]
pub struct Campaign {
    pub executions: u64,
    /// False if the clock or a signal ended it early, or a crash is unexplained.
    pub is_repeatable: bool,
    pub findings: Findings,
    /// The inputs on which the program crashed without saying in which harness.
    pub unexplained: Vec<PathBuf>,
    /// The harness's own log, then afl-fuzz's.
    pub output: String,
}

impl Afl {
    /// Returns the instrumented program.
    pub fn build(
        &self,
        project: &Path,
        target: &Path,
        release: bool,
        cancel: &Cancel,
    ) -> Result<PathBuf, String> {
        let mut command = self.command("build");
        // cargo-afl turns the checks on, and `cfg(fuzzing)` could change what the sides do.
        let inherits = !self.unset.contains(&"RUSTFLAGS".into());
        let flags = std::env::var("RUSTFLAGS").ok().filter(|_| inherits);
        let mut flags = flags.unwrap_or_default();
        if release {
            flags += " -Cdebug-assertions=off -Coverflow-checks=off";
        }
        command
            .arg("--release")
            .env("RUSTFLAGS", flags)
            .env("AFL_NO_CFG_FUZZING", "1");
        let programs = crate::build(&mut command, [project, target], &[], cancel)?;
        let named = programs.iter().find(|program| program.ends_with("harness"));
        let program = named.or(programs.first()).cloned();
        program.ok_or("the harness project has no program".into())
    }

    /// `scratch` is an empty folder, in which the crashes stay.
    pub fn fuzz(
        &self,
        program: &Path,
        settings: &Settings,
        scratch: &Path,
        cancel: &Cancel,
    ) -> Result<Campaign, String> {
        let unusable = |error: io::Error| format!("cannot use `{}`: {error}", scratch.display());
        write_seeds(&scratch.join("in"), settings).map_err(unusable)?;
        let notes = scratch.join("journal");
        fs::create_dir(&notes).map_err(unusable)?;

        let mut command = self.command("fuzz");
        command.arg("-E").arg(settings.executions.to_string());
        command.arg("-s").arg(settings.seed.to_string());
        if let Some(time) = settings.time {
            command.arg("-V").arg(time.as_secs().max(1).to_string());
        }
        command
            .args(["-i", "in", "-o", "out", "-t", "1000+", "--"])
            .arg(program);
        let switches = [
            "AFL_SKIP_CPUFREQ",
            "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES",
            "AFL_CRASHING_SEEDS_AS_NEW_CRASH",
            "AFL_NO_AFFINITY",
            "AFL_NO_UI",
        ];
        let stop = settings.stops_at_a_crash.then_some("AFL_BENCH_UNTIL_CRASH");
        command.envs(switches.into_iter().chain(stop).map(|name| (name, "1")));
        prepare(&mut command, settings, scratch, &notes);
        let patience = settings.time.unwrap_or(Duration::MAX).saturating_add(GRACE);
        let ran =
            run_within(&mut command, patience, cancel)?.ok_or("afl-fuzz did not stop in time")?;

        let read = |file: &str| {
            String::from_utf8_lossy(&fs::read(scratch.join(file)).unwrap_or_default()).into_owned()
        };
        let log = read("harness_output.log");
        let executions = executions(&read("out/default/fuzzer_stats")).unwrap_or(0);
        let crashes = files(&scratch.join("out/default/crashes"));
        let has_stopped_at_a_crash = settings.stops_at_a_crash && !crashes.is_empty();
        let mut campaign = Campaign {
            executions,
            is_repeatable: executions >= settings.executions || has_stopped_at_a_crash,
            findings: Findings::new(),
            unexplained: Vec::new(),
            output: format!("{log}\n{}", without_colours(&ran.output)),
        };
        journal::read(&notes, &mut campaign.findings);
        journal::read_mismatches(&log, &mut campaign.findings);
        if !ran.succeeded && crashes.is_empty() && !campaign.findings.values().any(|it| it.failed) {
            let output = without_colours(&ran.output);
            return Err(Ran { output, ..ran }.complaint("afl-fuzz failed"));
        }
        for (number, crash) in crashes.into_iter().enumerate() {
            let folder = scratch.join(format!("trace-{number}"));
            let found = match number < TRACED_CRASHES {
                true => trace(program, &crash, settings, &folder, cancel).map_err(unusable)?,
                false => Findings::new(),
            };
            if found.is_empty() {
                campaign.is_repeatable = false;
                campaign.unexplained.push(crash);
            }
            for (harness, finding) in found {
                let known = campaign.findings.entry(harness).or_default();
                known.failed = true;
                known.inputs.extend(finding.inputs);
            }
        }
        Ok(campaign)
    }

    fn command(&self, subcommand: &str) -> Command {
        let mut command = crate::command(&self.program, &self.unset);
        command.args(["afl", subcommand]).env("CARGO", &self.cargo);
        command
    }
}

/// The count in a `fuzzer_stats` file.
pub fn executions(statistics: &str) -> Option<u64> {
    let mut fields = statistics.lines().filter_map(|line| line.split_once(':'));
    let (_, count) = fields.find(|(name, _)| name.trim() == "execs_done")?;
    count.trim().parse().ok()
}

/// The text without its terminal escape sequences.
pub fn without_colours(text: &str) -> String {
    let mut parts = text.split('\u{1b}');
    let first = parts.next().into_iter();
    let rest = parts.map(|part| {
        part.split_once(|it: char| it.is_ascii_alphabetic())
            .map_or("", |it| it.1)
    });
    first.chain(rest).collect()
}

/// Runs one crash again, and returns the harnesses that it names.
fn trace(
    program: &Path,
    crash: &Path,
    settings: &Settings,
    folder: &Path,
    cancel: &Cancel,
) -> io::Result<Findings> {
    let notes = folder.join("journal");
    fs::create_dir_all(&notes)?;
    let mut command = Command::new("sh");
    command
        .args(["-c", r#"exec "$0" < "$1""#])
        .args([program, crash]);
    prepare(command.env(journal::TRACE, "1"), settings, folder, &notes);
    run_within(&mut command, GRACE, cancel).map_err(io::Error::other)?;
    let (mut findings, log) = (Findings::new(), fs::read(folder.join("harness_output.log")));
    journal::read(&notes, &mut findings);
    journal::read_mismatches(
        &String::from_utf8_lossy(&log.unwrap_or_default()),
        &mut findings,
    );
    findings.retain(|_, finding| finding.failed);
    Ok(findings)
}

/// `None` means that the time ran out, or that it was cancelled.
fn run_within(
    command: &mut Command,
    time: Duration,
    cancel: &Cancel,
) -> Result<Option<Ran>, String> {
    let started = Instant::now();
    run_until(command, || {
        cancel.is_cancelled() || started.elapsed() > time
    })
}

fn prepare(command: &mut Command, settings: &Settings, folder: &Path, notes: &Path) {
    command.current_dir(folder).env(journal::VARIABLE, notes);
    command.env("RUST_BACKTRACE", "0").env_remove("VEQ_HARNESS");
    command.envs(settings.harness.iter().map(|name| ("VEQ_HARNESS", name)));
}

fn write_seeds(folder: &Path, settings: &Settings) -> io::Result<()> {
    fs::create_dir(folder)?;
    let mut random = blake3::Hasher::new()
        .update(&settings.seed.to_le_bytes())
        .finalize_xof();
    let mut bytes = vec![0; settings.input_len.clamp(1, LONGEST_INPUT)];
    (0..settings.initial_inputs.max(1)).try_for_each(|number| {
        random.fill(&mut bytes);
        fs::write(folder.join(format!("input{number}")), &bytes)
    })
}

/// The inputs in one of afl-fuzz's folders, in the order in which they were found.
fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let inputs = entries.filter(|entry| entry.file_name() != "README.txt");
    let mut inputs: Vec<PathBuf> = inputs.map(|entry| entry.path()).collect();
    inputs.sort();
    inputs
}
