//! `veq doctor`.

use crate::report::Status;
use veq_queries::{Failure, Fallible};

#[derive(Debug, clap::Args)]
pub struct Options {}

pub fn doctor(_: &Options) -> Fallible<Status> {
    Err(Failure::Message(
        "`veq doctor` is not available in this build".into(),
    ))
}
