//! Turns what the user names as sides into what the queries compare.

use crate::config::DEFAULT_FILE;
use std::path::{Path, PathBuf};
use veq_queries::settings::Subjects;
use veq_queries::{Failure, Fallible};

#[derive(Clone, Debug, clap::Args)]
#[group(skip)]
pub struct Options {
    /// The original code. Without it, every [[pair]] in workflow.toml is checked
    #[arg(requires = "new")]
    pub old: Option<PathBuf>,
    /// The code that should behave like it
    pub new: Option<PathBuf>,
    /// A Verus file whose `requires` clauses limit the inputs
    #[arg(short, long, value_name = "FILE", requires = "old")]
    pub preconditions: Option<PathBuf>,
}

/// One `[[pair]]` table of the configuration.
#[derive(Debug, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pair {
    old: PathBuf,
    new: PathBuf,
    preconditions: Option<PathBuf>,
}

/// The sides on the command line, or else the pairs, whose paths start at `folder`.
pub fn subjects(
    options: &crate::cli::CheckOptions,
    pairs: &[Pair],
    folder: &Path,
) -> Fallible<Vec<Subjects>> {
    let named = &options.sides;
    if let Some((old, new)) = named.old.clone().zip(named.new.clone()) {
        return Ok(vec![Subjects {
            sides: [old, new],
            preconditions: named.preconditions.clone(),
        }]);
    }
    if pairs.is_empty() {
        return Err(Failure::Message(format!(
            "nothing to check: name OLD and NEW, or add a [[pair]] to {DEFAULT_FILE}"
        )));
    }
    let subjects = pairs.iter().map(|pair| Subjects {
        sides: [&pair.old, &pair.new].map(|side| folder.join(side)),
        preconditions: pair.preconditions.as_ref().map(|file| folder.join(file)),
    });
    Ok(subjects.collect())
}
