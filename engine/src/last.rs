//! The command lines of earlier runs in this folder.

use crate::options::{CheckOptions, watch};
use crate::report::Report;
use crate::store::Store;
use clap::Parser;
use std::ffi::OsString;
use veq_core::Key;
use veq_db::record::{Address, Kind};

/// Which earlier run in this folder is meant.
#[derive(Clone, Copy, serde::Serialize)]
pub enum Last {
    Check,
    Difference,
}

/// As much of veq's command line as compares two sides.
#[derive(Parser)]
#[command(args_conflicts_with_subcommands = true)]
struct Line {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    check: CheckOptions,
}

#[derive(clap::Subcommand)]
#[allow(clippy::large_enum_variant, reason = "a process has one")]
enum Command {
    Check(CheckOptions),
    Watch(watch::Options),
}

/// Keeps the command line of a run, so that `veq accept` and `veq export` need no sides.
pub fn remember(store: &Store, report: Option<&Report>) {
    let compares = |report: &&Report| report.entries.iter().all(|it| it.outcome.claim.is_none());
    let report = report.filter(compares);
    let mut entries = report.iter().flat_map(|report| &report.entries);
    let differs = entries.any(|entry| entry.outcome.verdict.is_refuted());
    let arguments = Vec::from_iter(std::env::args_os().skip(1));
    let kinds = [
        report.map(|_| Last::Check),
        differs.then_some(Last::Difference),
    ];
    for address in kinds.into_iter().flatten().map(last_command) {
        let record = address.encode(&arguments);
        if store.get(address).as_ref() != Some(&record) {
            store.put(address, record);
        }
    }
}

/// The options of an earlier run.
pub fn remembered(store: &Store, given: &CheckOptions, last: Last) -> Option<CheckOptions> {
    let mut arguments: Vec<OsString> = store.load(last_command(last))?;
    arguments.insert(0, "veq".into());
    let line = Line::try_parse_from(arguments).ok()?;
    let last = match line.command.unwrap_or(Command::Check(line.check)) {
        Command::Check(options) => options,
        Command::Watch(options) => Some(options.into_check()).filter(|it| !it.sides.proves)?,
    };
    let chooser = if given.has_both_profiles() {
        &last
    } else {
        given
    };
    Some(CheckOptions {
        debug: chooser.debug,
        release: chooser.release,
        config: given.config.clone().or(last.config),
        ..last
    })
}

fn last_command(last: Last) -> Address {
    let folder = std::env::current_dir().unwrap_or_default();
    Kind::History.at(Key::of("last command", &(last, folder.as_os_str())))
}
