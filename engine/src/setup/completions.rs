//! `veq completions`.

use crate::cli::Cli;
use crate::report::Status;
use clap::CommandFactory;
use std::io::Write;
use veq_queries::Fallible;

#[derive(Debug, clap::Args)]
pub struct Options {
    /// The shell to print a script for
    shell: clap_complete::Shell,
}

pub fn completions(options: &Options) -> Fallible<Status> {
    let mut script = Vec::new();
    clap_complete::generate(
        options.shell,
        &mut <Cli as CommandFactory>::command(),
        "veq",
        &mut script,
    );
    // The reader may stop early, as `head` does.
    let _ = std::io::stdout().write_all(&script);
    Ok(Status::Passed)
}
