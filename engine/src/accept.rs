//! `veq accept`.

use crate::report::Status;
use veq_queries::{Failure, Fallible};

#[derive(Debug, clap::Args)]
pub struct Options {}

/// One `[[accept]]` table of the configuration.
#[derive(Clone, Debug, PartialEq, serde::Deserialize)]
pub struct Acceptance {}

pub fn accept(_: &Options) -> Fallible<Status> {
    Err(Failure::Message(
        "`veq accept` is not available in this build".into(),
    ))
}
