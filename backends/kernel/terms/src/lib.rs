//! Bit-vector terms that simplify as they are built.
//!
//! [`Terms`] is an arena of hash-consed terms, 1 to [`MAX_WIDTH`] bits wide. A boolean is a term
//! of width 1. Operators mean what they mean in SMT-LIB, also on division by zero and on long
//! shifts. Mixing widths is a fault in the caller, and panics.
//!
//! ```
//! let mut terms = veq_terms::Terms::new();
//! let (x, y) = (terms.var("x", 32), terms.var("y", 32));
//! let sum = terms.add(x, y);
//! assert_eq!(terms.sub(sum, y), x);
//! ```

// The tests of the solvers share the pool of expressions, which so names this crate from outside.
#[cfg(test)]
extern crate self as veq_terms;

mod arena;
mod derived;
mod eval;
mod facts;
mod float;
mod inspect;
mod lifting;
mod portable;
mod rules;
mod show;
#[cfg(test)]
mod tests;
pub mod value;
mod walk;

pub use arena::{Function, MAX_WIDTH, Node, Op, Term, Terms};
pub use ethnum::U256;
pub use eval::{Evaluator, Model};
pub use facts::{Facts, KnownBits};
pub use float::{FloatOp, Rounding};
pub use inspect::Relation;
pub use portable::Portable;
