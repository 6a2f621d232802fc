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
mod explain;
mod export;
mod history;
mod host;
mod last;
mod prove;
mod report;
mod run;
mod setup;
mod sides;
mod terminal;
mod watch;

use cli::{Cli, Command};
use report::Status;
use std::process::ExitCode;

/// The hidden first argument that makes veq a worker.
const WORKER: &str = "--worker";

pub fn main() -> ExitCode {
    if std::env::args_os()
        .nth(1)
        .is_some_and(|argument| argument == WORKER)
    {
        return veq_native::serve();
    }
    if let Some(code) = veq_queries::cargo::wrapper::serve() {
        return code;
    }
    let _ = ctrlc::set_handler(|| {
        store::flush_all();
        veq_core::process::kill_all();
        host::remove_scratch();
        std::process::exit(Status::INTERRUPTED);
    });
    let status = match Cli::command_line() {
        Command::Check(options) => check::check(&options),
        Command::Prove(options) => check::check(&options.into_check()),
        Command::Watch(options) => watch::watch(&options.into_check()),
        Command::Explain(options) => explain::explain(&options),
        Command::Accept(options) => accept::accept(&options),
        Command::Export(options) => export::export(&options),
        Command::Cache(options) => cache::cache(&options),
        Command::Doctor(options) => setup::doctor::doctor(&options),
        Command::Init(options) => setup::init::init(&options),
        Command::Completions(options) => setup::completions::completions(&options),
    };
    let status = status.unwrap_or_else(|failure| {
        terminal::print_failure(&failure);
        Status::BadInput
    });
    veq_core::process::kill_all();
    ExitCode::from(status as u8)
}
