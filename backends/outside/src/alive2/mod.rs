//! Asks alive-tv whether two functions of integers are equal.
//!
//! Alive2 checks refinement in one direction, follows no call and unrolls no loop. So it is asked
//! both ways, only about functions that call nothing, and a loop takes away its proof.

mod module;

pub use module::{Function, Module};

use crate::Ran;
use std::collections::HashMap;
use std::path::Path;
use std::process::Command;
use veq_core::cpu_limit::{self, Ending};
use veq_core::work::Budget;

/// What a function returns for `at` 0. The numbers below these are the stages of a panic.
pub const RETURNED: u64 = 100;
pub const EXCLUDED: u64 = 101;
/// How often a loop is unrolled in the search for a difference.
pub const UNROLLED: u32 = 8;

/// alive-tv's own timeout is by the clock, so it is put out of reach. In milliseconds.
const OWN_TIMEOUT: u32 = 1 << 30;
/// What alive-tv calls it.
const TIMEOUT: &str = "Timeout";

/// The flags with which rustc reduces a function to integer operations, if it can.
pub const RUSTFLAGS: [&str; 9] = [
    "-Zcross-crate-inline-threshold=always",
    "-Zmerge-functions=disabled",
    "-Zub-checks=no",
    "-Cllvm-args=-inline-threshold=100000",
    "-Cllvm-args=-inline-cold-callsite-threshold=1000",
    "-Cllvm-args=-unroll-threshold=4000",
    "-Cno-vectorize-loops",
    "-Cno-vectorize-slp",
    "--cap-lints=allow",
];

#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    Correct,
    /// The value of each parameter, by its name with the `%`.
    Incorrect(HashMap<String, u128>),
    Failed(String),
    /// It crashed, was killed, stalled or met a timeout of its own. Another run might go otherwise.
    Interrupted(String),
}

/// Checks that each function refines the other, and adds what alive-tv prints to `log`. The budget
/// is charged its CPU time.
pub fn equal(
    program: &Path,
    module: &Module,
    functions: [&Function; 2],
    file: &Path,
    log: &mut String,
    budget: &Budget,
) -> Result<Answer, String> {
    let text = module.with(functions)?;
    std::fs::write(file, text)
        .map_err(|error| format!("cannot write `{}`: {error}", file.display()))?;
    for [source, target] in [["first", "second"], ["second", "first"]] {
        let mut command = Command::new(program);
        command.args([format!("--src-fn={source}"), format!("--tgt-fn={target}")]);
        command.arg(format!("--smt-to={OWN_TIMEOUT}"));
        if functions.iter().any(|function| function.has_loop) {
            command.args(["src", "tgt"].map(|side| format!("--{side}-unroll={UNROLLED}")));
        }
        command.arg(file).env("NO_COLOR", "1");
        let (ending, used) = cpu_limit::run(&mut command, budget.remaining(), &budget.cancel)
            .map_err(|error| format!("cannot run `{}`: {error}", program.display()))?;
        budget.charge(used);
        let output = match ending {
            Ending::Exited(output) => output,
            Ending::OutOfTime => return Ok(Answer::Failed(TIMEOUT.into())),
            Ending::Abandoned => return Ok(Answer::Interrupted("it stalled".into())),
        };
        let was_killed = output.status.code().is_none();
        let ran = Ran::from(output);
        *log += &ran.output;
        match parse(&ran.output) {
            _ if was_killed => return Ok(Answer::Interrupted("it was killed".into())),
            Answer::Correct if !ran.succeeded => {
                return Ok(Answer::Interrupted("it crashed".into()));
            }
            Answer::Correct => {}
            other => return Ok(other),
        }
    }
    Ok(Answer::Correct)
}

/// Reads the output for one pair of functions.
pub fn parse(output: &str) -> Answer {
    let starting = |start: &'static str| {
        output
            .lines()
            .find_map(move |line| line.strip_prefix(start))
    };
    let example = output.lines().skip_while(|line| *line != "Example:");
    let values: HashMap<_, _> = example
        .take_while(|line| !line.is_empty())
        .filter_map(value)
        .collect();
    let has_doubts = ["WARNING", "ERROR", "****"]
        .into_iter()
        .any(|it| starting(it).is_some());
    match starting("Transformation ") {
        Some("doesn't verify!") if starting("Example:").is_some() => Answer::Incorrect(values),
        Some(rest) if rest.starts_with("seems to be correct!") && !has_doubts => Answer::Correct,
        _ if starting("ERROR: ") == Some(TIMEOUT) => Answer::Interrupted(TIMEOUT.into()),
        _ => {
            let last = output.lines().rfind(|line| !line.trim().is_empty());
            let reason = starting("ERROR: ").or(starting("WARNING: ")).or(last);
            Answer::Failed(reason.unwrap_or("it printed nothing").trim().into())
        }
    }
}

/// Reads `i8 noundef %a0 = #x05 (5)`.
fn value(line: &str) -> Option<(String, u128)> {
    let (parameter, value) = line.split_once(" = #")?;
    let digits = value.split_whitespace().next()?;
    let number = match digits.strip_prefix('x') {
        Some(digits) => u128::from_str_radix(digits, 16),
        None => u128::from_str_radix(digits.strip_prefix('b')?, 2),
    };
    Some((parameter.rsplit(' ').next()?.into(), number.ok()?))
}
