//! The options that name the sides.

use std::path::PathBuf;

#[derive(Clone, Debug, clap::Args)]
#[group(skip)]
pub struct SideOptions {
    /// The original code: a .rs file, a crate folder or crate:NAME@VERSION. With --base, the file,
    /// crate or workspace to check. Without either, every [[pair]] in workflow.toml is checked
    pub old: Option<PathBuf>,
    /// The code that should behave like it
    #[arg(conflicts_with = "base")]
    pub new: Option<PathBuf>,
    /// Compare the working tree with the commit where its branch left this git revision
    #[arg(long, value_name = "REV")]
    pub base: Option<String>,
    /// A Verus file whose `requires` clauses limit the inputs
    #[arg(short, long, value_name = "FILE")]
    pub preconditions: Option<PathBuf>,
    /// Compare the functions in this file, compiled against each side
    #[arg(long, value_name = "FILE")]
    pub driver: Option<PathBuf>,
    /// Items to add to the old side, such as verieasy_new and verieasy_get
    #[arg(long, value_name = "FILE", conflicts_with = "driver")]
    pub old_adapter: Option<PathBuf>,
    /// Items to add to the new side
    #[arg(long, value_name = "FILE", conflicts_with = "driver")]
    pub new_adapter: Option<PathBuf>,
    /// The member of a workspace to check
    #[arg(long, value_name = "NAME")]
    pub package: Option<String>,
    /// Cargo features to turn on
    #[arg(short = 'F', long, value_name = "A,B")]
    pub features: Vec<String>,
    /// Turn the default features off
    #[arg(long)]
    pub no_default_features: bool,
    /// Turn every feature on
    #[arg(long)]
    pub all_features: bool,
    /// Whether `old` is the only side, and is checked against its own claims.
    #[arg(skip)]
    pub proves: bool,
}
