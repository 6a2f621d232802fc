//! Input that veq cannot work with.

use std::path::{Path, PathBuf};

/// Stops a whole comparison.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    Message(String),
    /// `line` and `column` count from 1, the column in characters.
    At {
        message: String,
        file: PathBuf,
        line: usize,
        column: usize,
    },
    /// rustc's own report on the user's files.
    Rustc {
        file: PathBuf,
        report: String,
    },
}

pub type Fallible<T> = Result<T, Failure>;

impl Failure {
    pub fn io(action: &str, path: &Path, error: impl std::fmt::Display) -> Failure {
        Failure::Message(format!("cannot {action} `{}`: {error}", path.display()))
    }
}

impl From<&Failure> for Failure {
    fn from(failure: &Failure) -> Failure {
        failure.clone()
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Failure::Message(message) => formatter.write_str(message),
            Failure::At {
                message,
                file,
                line,
                column,
            } => {
                write!(formatter, "{}:{line}:{column}: {message}", file.display())
            }
            Failure::Rustc { file, report } => {
                write!(formatter, "`{}` does not compile\n{report}", file.display())
            }
        }
    }
}

impl std::error::Error for Failure {}
