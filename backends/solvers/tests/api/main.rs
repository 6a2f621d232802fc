//! The crate as its users see it.

mod floats;
mod limits;
mod miters;
mod outside;
#[allow(dead_code, reason = "the rest is for the tests of the terms")]
#[path = "../../../kernel/terms/tests/api/word.rs"]
mod word;

use veq_solvers::{Answer, Limit, Method, Solver};
use word::{Word, with};

fn check(solver: &mut Solver, condition: Word, limit: &Limit) -> Answer {
    with(|terms| solver.check(Method::Exact, terms, &[condition.0], limit))
}
