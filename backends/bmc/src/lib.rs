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

mod claim;
mod compare;
mod concolic;
mod deepen;
mod induction;
mod lemma;
mod precondition;
mod prover;

pub use claim::{Inspection, inspect};
pub use concolic::Explorer;
pub use concrete::{Observed, Outcome, locate, run};
pub use lemma::{Library, Store};
pub use precondition::find_inputs;
pub use prover::{Hints, check, standing};

pub use veq_kernel::{Dump, DumpFormat, Settings};
pub use veq_solvers::{OutsideSolver, Role};

use veq_kernel::{
    array, code, concrete, goals, input, machine, memory, oracle, output, paths, statement, trace,
    word,
};
