//! `veq completions`.

use crate::cli::Cli;
use crate::report::Status;
use clap::CommandFactory;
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
    crate::terminal::print(&String::from_utf8_lossy(&script));
    Ok(Status::Passed)
}
