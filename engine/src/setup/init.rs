//! `veq init`.

use crate::config::DEFAULT_FILE;
use crate::report::Status;
use std::io::{ErrorKind, Write};
use std::path::Path;
use veq_queries::{Failure, Fallible};

/// A line that starts with `#` and no space is a setting, switched off.
const TEMPLATE: &str = include_str!("workflow.toml");

#[derive(Debug, clap::Args)]
pub struct Options {}

pub fn init(_: &Options) -> Fallible<Status> {
    let path = Path::new(DEFAULT_FILE);
    let written =
        std::fs::File::create_new(path).and_then(|mut file| file.write_all(TEMPLATE.as_bytes()));
    written.map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => Failure::io("write", path, "it exists, and is left as it is"),
        _ => Failure::io("write", path, error),
    })?;
    eprintln!("Wrote {DEFAULT_FILE}");
    Ok(Status::Passed)
}
