//! `veq init`.

use crate::report::Status;
use veq_queries::{Failure, Fallible};

#[derive(Debug, clap::Args)]
pub struct Options {}

pub fn init(_: &Options) -> Fallible<Status> {
    Err(Failure::Message(
        "`veq init` is not available in this build".into(),
    ))
}
