//! `veq cache`.

use crate::report::Status;
use veq_queries::{Failure, Fallible};

#[derive(Debug, clap::Args)]
pub struct Options {}

pub fn cache(_: &Options) -> Fallible<Status> {
    Err(Failure::Message(
        "`veq cache` is not available in this build".into(),
    ))
}
