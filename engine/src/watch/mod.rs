//! `veq watch`.

use crate::report::Status;
use veq_queries::{Failure, Fallible};

#[derive(Debug, clap::Args)]
pub struct Options {}

pub fn watch(_: &Options) -> Fallible<Status> {
    Err(Failure::Message(
        "`veq watch` is not available in this build".into(),
    ))
}
