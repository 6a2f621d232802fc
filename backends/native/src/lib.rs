//! Runs harnesses on the compiled code: crash-proof workers, replay, `pbt` and `difffuzz`.
//!
//! Three kinds of process take part:
//!
//! - veq sends jobs to a *worker* (`client`), one for each of its threads.
//! - The worker loads both sides but never calls them, so it outlives anything they do.
//! - For each piece of work it forks a *sandbox*, which has limits on work, stack and memory. A
//!   search runs both sides in one sandbox, for speed. Whatever the search finds is judged again
//!   with each side in a fresh sandbox of its own (`examine`).
//!
//! The sides count the blocks that they run, and every search is steered by that count (`meter`).
//! So a job gives the same result on any machine, and one that was disturbed is simply run again.

mod claim;
mod client;
mod domain;
mod examine;
mod fuzz;
mod generate;
mod instance;
mod journal;
mod library;
mod meter;
mod node;
mod outcome;
mod pace;
mod protocol;
mod repair;
mod runner;
mod sandbox;
mod search;
mod shared;
mod shrink;
mod tally;
mod testing;
#[cfg(test)]
mod tests;
mod worker;

pub use client::{DescribeError, Replayer, describe, fuzz, pbt, survey};
pub use fuzz::{Fuzzed, Fuzzing, Visit};
pub use worker::serve;

use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::sync::Arc;
use veq_core::work::Work;
use veq_core::{Cancel, Case, Harness};

/// How to start a worker: a program that calls [`serve`] when given these arguments.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launcher {
    pub program: PathBuf,
    pub arguments: Vec<String>,
}

/// The two sides as dynamic libraries, built on demand.
pub trait Libraries: Send + Sync {
    /// Unoptimised, and usually built already.
    fn quick(&self, cancel: &Cancel) -> Result<[PathBuf; 2], String>;
    /// Slow to build the first time. That wait is not charged to the pair that asks.
    fn optimised(&self, cancel: &Cancel) -> Result<[PathBuf; 2], String>;
    /// Notes why a job on them had no result. Whatever is concluded without that result says
    /// nothing of the pair, and must not be stored.
    fn note_fault(&self, reason: &str);
}

/// A harness, and the code to run it on.
#[derive(Clone)]
pub struct Target {
    pub launcher: Launcher,
    pub libraries: Arc<dyn Libraries>,
    pub harness: Arc<Harness>,
}

/// What [`pbt`] is asked to do.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    /// How many cases to compare.
    pub cases: u64,
    pub seed: u64,
    /// The work after which one call is set aside.
    pub case_limit: Work,
    /// Numeric constants from the code.
    pub numbers: Vec<u128>,
    /// Text and byte constants from the code.
    pub texts: Vec<Vec<u8>>,
    /// Cases to try first, and to mutate. Those that do not fit the harness are ignored.
    pub first: Vec<Case>,
    /// Whether this is the short run that comes before the prover's turn.
    pub burst: bool,
}
