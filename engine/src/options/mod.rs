//! The options of the commands that check, which every layer may read.

pub mod prove;
pub mod values;
pub mod watch;

mod sides;

pub use sides::SideOptions;

use clap::{Args, ValueEnum};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;
use veq_core::Component;

pub const DEFAULT_FILE: &str = "workflow.toml";

#[derive(Clone, Debug, Args)]
pub struct CheckOptions {
    #[command(flatten)]
    pub sides: SideOptions,
    /// The configuration [default: workflow.toml, if there is one]
    #[arg(short, long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// How much to print
    #[arg(
        short,
        long,
        value_name = "LEVEL",
        default_value = "normal",
        ignore_case = true
    )]
    pub log: LogLevel,
    /// Stop at the first difference or error
    #[arg(short, long)]
    pub strict: bool,
    /// Check only the functions that match; may be given again
    #[arg(long, value_name = "GLOB")]
    pub only: Vec<String>,
    /// The components to run, in place of those in the configuration
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = values::component)]
    pub components: Option<Vec<Component>>,
    /// The weakest verdict that passes
    #[arg(long, value_name = "VERDICT", default_value = "tested")]
    pub require: Requirement,
    /// Check only with overflow checks and debug assertions on [default: both profiles]
    #[arg(long, overrides_with = "release")]
    pub debug: bool,
    /// Check only with overflow checks and debug assertions off
    #[arg(long, overrides_with = "debug")]
    pub release: bool,
    /// The edition of loose files [default: their package's, or else 2024 or 2021]
    #[arg(long, value_parser = values::EDITIONS)]
    pub edition: Option<String>,
    /// The whole budget of one function: the work that an idle core does in about that time
    #[arg(long, value_name = "SECS", value_parser = seconds)]
    pub timeout: Option<Duration>,
    /// End the whole run after this long by the clock; what is cut off is unknown
    #[arg(long, value_name = "SECS", value_parser = seconds)]
    pub deadline: Option<Duration>,
    /// The seed of the generated inputs
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
    /// How many pairs to check at once [default: the number of cores]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Where the store is
    #[arg(long, value_name = "DIR", default_value = ".veq")]
    pub cache_dir: PathBuf,
    /// Neither read nor write the store
    #[arg(long)]
    pub no_cache: bool,
    /// Run no checker: what the store lacks is unknown
    #[arg(long, conflicts_with = "no_cache")]
    pub cached_only: bool,
    /// Check only the Kth of N parts, split by the hash of each name
    #[arg(long, value_name = "K/N", value_parser = shard)]
    pub shard: Option<Shard>,
    /// Build every pair, and say for each what the inventory and its code keys make of it
    #[arg(long, hide = true)]
    pub audit_changes: bool,
    /// How to print the report
    #[arg(long, default_value = "text")]
    pub format: Format,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum LogLevel {
    /// Only what needs attention, and the summary
    Brief,
    /// Each verdict too
    Normal,
    /// Each query, rustc run and checker too
    Verbose,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Requirement {
    Tested,
    Bounded,
    Proved,
}

#[derive(Clone, Copy, Debug)]
pub struct Shard {
    index: u64,
    count: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Junit,
    Sarif,
    Markdown,
}

impl CheckOptions {
    pub fn has_both_profiles(&self) -> bool {
        !self.debug && !self.release
    }

    /// The configuration, which need not exist.
    pub fn config_file(&self) -> PathBuf {
        self.config.clone().unwrap_or(DEFAULT_FILE.into())
    }
}

impl Shard {
    pub fn holds(self, name: &str) -> bool {
        let hash = veq_core::Key::of("shard", &name).0;
        u64::from_le_bytes(std::array::from_fn(|index| hash[index])) % self.count == self.index
    }
}

fn seconds(text: &str) -> Result<Duration, String> {
    values::positive_seconds(text.parse().map_err(|_| "expected a number of seconds")?)
}

fn shard(text: &str) -> Result<Shard, String> {
    let numbers = text
        .split_once('/')
        .and_then(|(k, n)| k.parse::<u64>().ok().zip(n.parse().ok()));
    let (number, count) = numbers
        .filter(|&(k, n)| (1..=n).contains(&k))
        .ok_or("expected K/N, with K from 1 to N")?;
    Ok(Shard {
        index: number - 1,
        count,
    })
}
