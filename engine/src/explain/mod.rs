//! `veq explain`.

pub mod history;

use crate::report::Status;
use veq_queries::{Failure, Fallible};

#[derive(Debug, clap::Args)]
pub struct Options {}

pub fn explain(_: &Options) -> Fallible<Status> {
    Err(Failure::Message(
        "`veq explain` is not available in this build".into(),
    ))
}
