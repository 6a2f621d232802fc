//! `bmc`, the built-in prover: a bit-precise symbolic executor of rustc's LLVM IR, and the
//! equivalence check over it. `docs/prover.md` says what its verdicts mean.
//!
//! | Module | Job |
//! |---|---|
//! | `code` | Lowers a function to scalar operations |
//! | `machine` | Runs them on terms, merging paths |
//! | `input`, `output`, `trace` | Runs a harness on the machine |
//! | `goals`, `compare` | Asks the solver about two traces, and checks what it finds |
//! | `claim` | Stands in for the old side where one side is checked against its claim |
//! | `statement` | Says what a proved pair promises, for the machine to put in place of a call |
//! | `lemma` | Proves a pair from the proofs of those that it calls |
//! | `induction` | Proves loops that unrolling cannot |
//! | `deepen` | Chooses bounds and clauses |
//! | `prover` | Gives each method its turn, and then the verdict |
//! | `concolic` | Follows a fuzzer's inputs, and solves for others |

#![allow(
    clippy::result_large_err,
    reason = "a verdict travels as an error once in a check"
)]

mod array;
mod claim;
mod code;
mod compare;
mod concolic;
mod concrete;
mod deepen;
mod goals;
mod induction;
mod input;
mod lemma;
mod machine;
mod memory;
mod oracle;
mod output;
mod outside;
mod paths;
mod precondition;
mod prover;
mod statement;
mod trace;
mod word;

pub use claim::{Inspection, inspect};
pub use concolic::Explorer;
pub use concrete::{Observed, Outcome, locate, run};
pub use lemma::{Library, Store};
pub use outside::OutsideSolver;
pub use precondition::find_inputs;
pub use prover::{check, standing};

use std::path::PathBuf;
use veq_core::Case;

/// How the prover works, besides its budget.
#[derive(Clone, Debug)]
pub struct Settings {
    /// A case that is known to meet the whole precondition.
    pub witness: Option<Case>,
    /// Roughly the most bytes that one check may hold.
    pub memory_limit: usize,
    /// Decides the queries that a verdict rests on, in place of the built-in solver.
    pub solver: Option<OutsideSolver>,
    /// Where to write those queries.
    pub dump: Option<Dump>,
    /// The other pairs, whose proofs this one may lean on.
    pub library: Option<std::sync::Arc<Library>>,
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
            witness: None,
            memory_limit: 1 << 30,
            solver: None,
            dump: None,
            library: None,
        }
    }
}
