//! `veq completions`.

use crate::report::Status;
use veq_db::Fallible;

#[derive(Debug, clap::Args)]
pub struct Options {
    /// The shell to print a script for
    shell: clap_complete::Shell,
}

pub fn completions(options: &Options, mut command: clap::Command) -> Fallible<Status> {
    let mut script = Vec::new();
    clap_complete::generate(options.shell, &mut command, "veq", &mut script);
    crate::terminal::print(&String::from_utf8_lossy(&script));
    Ok(Status::Passed)
}
