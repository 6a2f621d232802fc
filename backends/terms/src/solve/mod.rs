//! Deciding whether some booleans can hold together.

mod bdd;
mod diagram;
mod dimacs;
mod embedded;
mod exact;
mod goal;
mod integers;
mod limit;
mod patterns;
mod reply;
mod sat;
mod search;
mod smtlib;
mod sweep;
#[cfg(test)]
mod tests;

pub use limit::{Limit, Reason};

use crate::{Model, Term, Terms};
use embedded::Embedded;
use std::time::{Duration, Instant};

/// The result of a query.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// The assumptions hold in this model, which has been checked by evaluating them.
    Sat(Model),
    /// The assumptions never hold together.
    Unsat,
    /// The solver gave up. It can still be used.
    Unknown(Reason),
}

/// Totals over a solver's life.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Statistics {
    /// Calls of [`Solver::check`].
    pub queries: u64,
    /// Queries answered `Sat`.
    pub sat: u64,
    /// Queries answered `Unsat`.
    pub unsat: u64,
    /// Calls of CaDiCaL or of the outside solver. Many queries need none, and some need many.
    pub solver_calls: u64,
    /// CaDiCaL's conflicts.
    pub conflicts: u64,
    /// Wall time in [`Solver::check`], for reports alone.
    pub time: Duration,
}

/// Answers queries about the terms of one arena, and keeps its work from one query to the next.
pub struct Solver<'a> {
    engine: Engine<'a>,
    statistics: Statistics,
}

impl Default for Solver<'_> {
    fn default() -> Self {
        Self::new()
    }
}

impl<'a> Solver<'a> {
    /// The built-in solver.
    pub fn new() -> Self {
        Self {
            engine: Engine::Embedded(Box::default()),
            statistics: Statistics::default(),
        }
    }

    /// An outside SMT-LIB 2 solver. `run` gives it a script within the limit, and returns its
    /// standard output whatever the exit status: after `unsat`, the request for values fails.
    pub fn outside(run: impl Fn(&str, &Limit) -> Result<String, String> + 'a) -> Self {
        Self {
            engine: Engine::Outside(Box::new(run)),
            statistics: Statistics::default(),
        }
    }

    /// Whether the boolean `assumptions` can all hold. Nothing stays assumed afterwards.
    pub fn check(&mut self, terms: &Terms, assumptions: &[Term], limit: &Limit) -> Answer {
        assert!(
            assumptions.iter().all(|&term| terms.width(term) == 1),
            "an assumption has width 1"
        );
        let start = Instant::now();
        let outcome = self.search(terms, assumptions, limit);
        self.statistics.queries += 1;
        self.statistics.sat += u64::from(matches!(outcome, Ok(Some(_))));
        self.statistics.unsat += u64::from(matches!(outcome, Ok(None)));
        self.statistics.time += start.elapsed();
        outcome.map_or_else(Answer::Unknown, |model| {
            model.map_or(Answer::Unsat, Answer::Sat)
        })
    }

    /// What the solver has done so far.
    pub fn statistics(&self) -> Statistics {
        self.statistics
    }

    fn search(
        &mut self,
        terms: &Terms,
        assumptions: &[Term],
        limit: &Limit,
    ) -> Result<Option<Model>, Reason> {
        if assumptions.contains(&Term::FALSE) {
            return Ok(None);
        }
        if assumptions.iter().all(|&term| term == Term::TRUE) {
            return Ok(Some(Model::new()));
        }
        limit.check()?;
        match &mut self.engine {
            Engine::Embedded(embedded) => {
                embedded.check(terms, assumptions, limit, &mut self.statistics)
            }
            Engine::Outside(run) => {
                self.statistics.solver_calls += 1;
                let outcome = run(&terms.to_smtlib(assumptions), limit)
                    .and_then(|output| reply::read_model(terms, assumptions, &output));
                outcome.map_err(|message| limit.check().err().unwrap_or(Reason::Failed(message)))
            }
        }
    }
}

type Run<'a> = dyn Fn(&str, &Limit) -> Result<String, String> + 'a;

enum Engine<'a> {
    Embedded(Box<Embedded>),
    Outside(Box<Run<'a>>),
}
