//! `veq completions`.

use crate::report::Status;
use veq_queries::{Failure, Fallible};

#[derive(Debug, clap::Args)]
pub struct Options {}

pub fn completions(_: &Options) -> Fallible<Status> {
    Err(Failure::Message(
        "`veq completions` is not available in this build".into(),
    ))
}
