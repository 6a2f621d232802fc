//! What the user may choose.

use std::path::PathBuf;
use veq_solvers::OutsideSolver;

/// How the prover works, besides its budget.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Roughly the most bytes that one check may hold.
    pub memory_limit: usize,
    /// Replaces the built-in solver, or confirms its answers.
    pub solver: Option<OutsideSolver>,
    /// Where to write the queries that a verdict rests on.
    pub dump: Option<Dump>,
}

/// A folder for queries, one to a file. Each is unsatisfiable if the sides agree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dump {
    pub folder: PathBuf,
    pub format: DumpFormat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DumpFormat {
    SmtLib,
    Dimacs,
}

impl Settings {
    /// Whether the results so far depend on the code and the budget alone.
    pub fn is_repeatable(&self) -> bool {
        !self.solver.as_ref().is_some_and(OutsideSolver::has_failed)
    }
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            memory_limit: 1 << 30,
            solver: None,
            dump: None,
        }
    }
}
