//! Bit-vector terms that simplify as they are built, and solvers for them.
//!
//! [`Terms`] is an arena of hash-consed terms, 1 to [`MAX_WIDTH`] bits wide. A boolean is a term
//! of width 1. Operators mean what they mean in SMT-LIB, also on division by zero and on long
//! shifts. Mixing widths is a fault in the caller, and panics.
//!
//! ```
//! use veq_terms::{Answer, Limit, Solver, Terms};
//!
//! let mut terms = Terms::new();
//! let x = terms.var("x", 32);
//! let three = terms.constant(32, 3);
//! let (tripled, one) = (terms.mul(x, three), terms.constant(32, 1));
//! let goal = terms.eq(tripled, one);
//! let Answer::Sat(model) = Solver::new().check(&terms, &[goal], &Limit::default()) else {
//!     panic!("3 has an inverse");
//! };
//! assert_eq!(model.eval(&terms, x), 0xaaaa_aaab);
//! ```

mod arena;
mod circuit;
mod derived;
mod eval;
mod facts;
mod float;
mod inspect;
mod lifting;
mod portable;
mod rules;
mod show;
mod solve;
#[cfg(test)]
mod tests;
mod value;
mod walk;

pub use arena::{MAX_WIDTH, Term, Terms};
pub use ethnum::U256;
pub use eval::{Evaluator, Model};
pub use facts::KnownBits;
pub use float::{FloatOp, Rounding};
pub use inspect::Relation;
pub use portable::Portable;
pub use solve::{Answer, Limit, Reason, Solver, Statistics};
