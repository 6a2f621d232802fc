//! The `veq` command: options, scheduling, the store and reports. It knows nothing of how a backend
//! decides.

/// Public for the end-to-end tests, which damage rows and archives.
pub mod store;

mod accept;
mod acceptance;
mod cache;
mod check;
mod cli;
mod config;
mod database;
mod deadline;
mod explain;
mod export;
mod history;
mod host;
mod interrupt;
mod jobs;
mod last;
mod location;
mod memory;
mod options;
mod report;
mod run;
mod scratch;
mod setup;
mod sides;
mod sync;
mod terminal;
mod toml_file;
mod user_cache;
mod variation;
mod watch;

use clap::{CommandFactory, Parser};
use cli::{Cli, Command};
use report::Status;
use std::process::ExitCode;
use veq_db::Fallible;

pub fn main() -> ExitCode {
    if std::env::args_os()
        .nth(1)
        .is_some_and(|argument| argument == host::WORKER)
    {
        return veq_native::serve();
    }
    if let Some(code) = veq_build::cargo::wrapper::serve() {
        return code;
    }
    interrupt::handle();
    let result = match Cli::try_parse() {
        Ok(line) => {
            scratch::create();
            run(line.into_command())
        }
        Err(usage) if usage.use_stderr() => usage.exit(),
        Err(help) => {
            terminal::note_written(help.print());
            Ok(Status::Passed)
        }
    };
    interrupt::disarm();
    veq_core::process::kill_all();
    scratch::remove();
    let mut status = result.unwrap_or_else(|failure| {
        terminal::print_failure(&failure);
        Status::BadInput
    });
    if let Some(failure) = terminal::output_failure() {
        terminal::print_failure(&failure);
        status = Status::BadInput;
    }
    ExitCode::from(status as u8)
}

fn run(command: Command) -> Fallible<Status> {
    match command {
        Command::Check(options) => check::check(&options),
        Command::Prove(options) => check::check(&options.into_check()),
        Command::Watch(options) => watch::watch(&options.into_check()),
        Command::Explain(options) => explain::explain(&options),
        Command::Accept(options) => accept::accept(&options),
        Command::Export(options) => export::export(&options),
        Command::Cache(options) => cache::cache(&options),
        Command::Doctor(options) => setup::doctor::doctor(&options),
        Command::Init(options) => setup::init::init(&options),
        Command::Completions(options) => setup::completions::completions(&options, Cli::command()),
    }
}
