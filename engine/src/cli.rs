//! The command line.

use crate::options::{CheckOptions, prove, watch};
use crate::setup::{completions, doctor, init};
use crate::{accept, cache, explain, export};
use clap::{Parser, Subcommand};

/// Checks that two pieces of Rust code behave exactly alike.
///
/// `veq OLD NEW` is short for `veq check OLD NEW`.
#[derive(Debug, Parser)]
#[command(
    name = "veq",
    version,
    args_conflicts_with_subcommands = true,
    arg_required_else_help = true
)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    check: CheckOptions,
}

#[derive(Debug, Subcommand)]
#[allow(clippy::large_enum_variant, reason = "a process has one")]
pub enum Command {
    /// Compare two implementations, function by function
    Check(CheckOptions),
    /// Check one implementation against its Kani harnesses, Verus postconditions or assertions
    Prove(prove::Options),
    /// Check again after every save
    Watch(watch::Options),
    /// Show the stored evidence for one function
    Explain(explain::Options),
    /// Record an intended difference in workflow.toml
    Accept(accept::Options),
    /// Write a counterexample as a test, or the harnesses as a proptest, afl.rs or Kani project
    Export(export::Options),
    /// Inspect, trim, export or import the store
    Cache(cache::Options),
    /// Show which tools were found, and how to install the others
    Doctor(doctor::Options),
    /// Write a commented workflow.toml
    Init(init::Options),
    /// Print shell completions
    Completions(completions::Options),
}

impl Cli {
    pub fn into_command(self) -> Command {
        self.command.unwrap_or(Command::Check(self.check))
    }
}
