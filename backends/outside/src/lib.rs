//! Runs outside tools on exported projects, and reads what they say. It gives no verdicts: each
//! input that a tool blames goes back to its caller, to be replayed.

pub mod afl;
pub mod alive2;
pub mod journal;
pub mod kani;
pub mod proptest;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use veq_core::{Cancel, process};

/// How many of a failed command's last lines its error shows.
const SHOWN_LINES: usize = 40;

/// What a command printed on both streams, and how it ended.
#[derive(Clone, Debug)]
pub struct Ran {
    pub output: String,
    pub succeeded: bool,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Ran {
        Ran {
            output: [output.stdout, output.stderr]
                .map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
                .join("\n"),
            succeeded: output.status.success(),
        }
    }
}

impl Ran {
    /// An error that ends with the output's last lines.
    pub fn complaint(&self, what: &str) -> String {
        let lines = self.output.trim_end().lines();
        let lines: Vec<&str> = lines.filter(|line| !line.starts_with('{')).collect();
        let last = &lines[lines.len().saturating_sub(SHOWN_LINES)..];
        format!("{what}\n{}", last.join("\n")).trim_end().into()
    }
}

/// A program, to be run without these variables.
pub fn command(program: &Path, unset: &[OsString]) -> Command {
    let mut command = Command::new(program);
    for name in unset {
        command.env_remove(name);
    }
    command
}

/// Runs cargo in a project, and with that project's own lock file, wherever the user's is.
fn in_project<'a>(cargo: &'a mut Command, project: &Path) -> &'a mut Command {
    cargo
        .current_dir(project)
        .env("CARGO_RESOLVER_LOCKFILE_PATH", "Cargo.lock")
}

/// `None` means that it was cancelled.
pub fn run(command: &mut Command, cancel: &Cancel) -> Result<Option<Ran>, String> {
    run_until(command, || cancel.is_cancelled())
}

/// `None` means that `is_over` held first.
fn run_until(
    command: &mut Command,
    is_over: impl Fn() -> bool + Sync,
) -> Result<Option<Ran>, String> {
    let program = command.get_program().display().to_string();
    let output = process::run_until(command.env("NO_COLOR", "1"), |_| is_over());
    let output = output.map_err(|error| format!("cannot run `{program}`: {error}"))?;
    Ok(output.map(Ran::from))
}

/// Runs a cargo command that builds `project` in `target`, and returns the programs that it made.
/// `last` follows all other arguments.
pub fn build(
    command: &mut Command,
    [project, target]: [&Path; 2],
    last: &[&OsString],
    cancel: &Cancel,
) -> Result<Vec<PathBuf>, String> {
    in_project(command, project).env("CARGO_TARGET_DIR", target);
    command
        .args(["--quiet", "--message-format=json-render-diagnostics"])
        .args(last);
    let ran = run(command, cancel)?.ok_or("the build was stopped")?;
    if !ran.succeeded {
        return Err(ran.complaint("the harness does not build"));
    }
    let messages = ran.output.lines().flat_map(serde_json::from_str);
    let program = |message: serde_json::Value| Some(message.get("executable")?.as_str()?.into());
    Ok(messages.filter_map(program).collect())
}
