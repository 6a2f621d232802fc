//! `veq watch`: its command line.

use super::CheckOptions;

#[derive(Debug, clap::Args)]
#[group(skip)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Options {
    #[command(subcommand)]
    command: Option<Watched>,
    #[command(flatten)]
    check: CheckOptions,
}

#[derive(Debug, clap::Subcommand)]
enum Watched {
    /// Compare two implementations, as with no command
    Check(CheckOptions),
    /// Check one implementation against its claims
    Prove(super::prove::Options),
}

impl Options {
    pub fn into_check(self) -> CheckOptions {
        match self.command {
            None => self.check,
            Some(Watched::Check(options)) => options,
            Some(Watched::Prove(options)) => options.into_check(),
        }
    }
}
