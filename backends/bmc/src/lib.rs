//! `bmc`, the built-in prover's search. It steers the rules of `veq_kernel`, which check what they
//! are given, so nothing here can make a false proof. `docs/prover.md` says what its verdicts mean.
//!
//! | Module | Job |
//! |---|---|
//! | `prover` | Gives each rule its turn, and then the verdict |
//! | `deepen` | Chooses bounds and clauses |
//! | `examine` | Replays the solver's inputs |
//! | `guess` | Guesses invariants for induction |
//! | `lemma` | Chooses the pairs that a proof leans on |
//! | `inputs` | Solves for inputs that meet a precondition |
//! | `concolic` | Follows a fuzzer's inputs, and solves for others |

#![allow(
    clippy::result_large_err,
    reason = "a verdict travels as an error once in a check"
)]

mod concolic;
mod deepen;
mod examine;
mod guess;
mod inputs;
mod lemma;
mod prover;

pub use concolic::Explorer;
pub use inputs::find_inputs;
pub use lemma::Library;
pub use prover::{Checked, Hints, check, standing};

pub use veq_kernel::concrete::{Observed, Outcome, locate, run};
pub use veq_kernel::rules::lemma::Store;
pub use veq_kernel::{Dump, DumpFormat, Inspection, Proof, Settings, inspect};
pub use veq_solvers::{OutsideSolver, Role};
