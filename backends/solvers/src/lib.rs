//! Decides whether some booleans can hold together. Every procedure is behind [`Solver::check`].
//!
//! ```
//! use veq_solvers::{Answer, Limit, Method, Solver};
//!
//! let mut terms = veq_terms::Terms::new();
//! let x = terms.var("x", 32);
//! let three = terms.constant(32, 3);
//! let (tripled, one) = (terms.mul(x, three), terms.constant(32, 1));
//! let goal = terms.eq(tripled, one);
//! let answer = Solver::new().check(Method::Bits, &terms, &[goal], &Limit::default());
//! let Answer::Sat(model) = answer else {
//!     panic!("3 has an inverse");
//! };
//! assert_eq!(model.eval(&terms, x), 0xaaaa_aaab);
//! ```

mod bdd;
mod circuit;
mod diagram;
mod dimacs;
mod embedded;
mod exact;
mod goal;
mod integers;
mod limit;
mod outside;
mod patterns;
mod reply;
mod sat;
mod search;
mod smtlib;
mod solver;
mod sweep;
#[cfg(test)]
mod tests;

pub use dimacs::to_dimacs;
pub use limit::{Limit, Reason};
pub use outside::{OutsideSolver, Role};
pub use smtlib::to_smtlib;
pub use solver::{Answer, Method, Solver, Statistics};
