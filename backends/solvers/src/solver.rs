//! The one interface to the decision procedures.

use crate::embedded::Embedded;
use crate::{Limit, OutsideSolver, Reason, Role, integers};
use std::time::{Duration, Instant};
use veq_terms::{Model, Term, Terms};

/// How a query is decided. `Unsat` means the same whichever is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// Bit by bit, with float arithmetic uninterpreted. The built-in solver always answers.
    Bits,
    /// Bit by bit, and a model has the true results of float arithmetic, apart from `%` and from
    /// which NaN a result is. That does not hold of a query with a great deal of it.
    Exact,
    /// As linear arithmetic on integers, which is quick to give up where single bits matter.
    Integers,
}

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
    /// The queries that rewriting had not settled.
    pub queries: u64,
    /// Queries answered `Sat`.
    pub sat: u64,
    /// Queries answered `Unsat`.
    pub unsat: u64,
    /// Calls of CaDiCaL. Many queries need none, and some need many.
    pub solver_calls: u64,
    /// CaDiCaL's conflicts.
    pub conflicts: u64,
    /// Wall time in [`Solver::check`], for reports alone.
    pub time: Duration,
}

/// Answers queries about the terms of one arena, and keeps its work from one query to the next.
#[derive(Default)]
pub struct Solver {
    pub(crate) embedded: Box<Embedded>,
    outside: Option<OutsideSolver>,
    statistics: Statistics,
}

impl Solver {
    /// The built-in solver alone.
    pub fn new() -> Solver {
        Solver::default()
    }

    /// The built-in solver, with an outside one in its role.
    pub fn with(outside: Option<OutsideSolver>) -> Solver {
        Solver {
            outside,
            ..Solver::default()
        }
    }

    /// Whether the boolean `assumptions` can all hold. Nothing stays assumed afterwards.
    pub fn check(
        &mut self,
        method: Method,
        terms: &Terms,
        assumptions: &[Term],
        limit: &Limit,
    ) -> Answer {
        assert!(
            assumptions.iter().all(|&term| terms.width(term) == 1),
            "an assumption has width 1"
        );
        match self.check_once(method, terms, assumptions, limit) {
            Answer::Sat(model) if method == Method::Exact && !model.computes_floats(terms) => {
                self.check_with_circuits(terms, assumptions, model, limit)
            }
            answer => answer,
        }
    }

    /// Whether an outside solver answers in place of the built-in one.
    pub fn is_replaced(&self) -> bool {
        self.outside_as(Role::Replaces).is_some()
    }

    /// What the solver has done so far.
    pub fn statistics(&self) -> Statistics {
        self.statistics
    }

    /// The only place where a solver's answer becomes `Unsat`.
    pub(crate) fn check_once(
        &mut self,
        method: Method,
        terms: &Terms,
        assumptions: &[Term],
        limit: &Limit,
    ) -> Answer {
        if assumptions.contains(&Term::FALSE) {
            return Answer::Unsat;
        }
        if assumptions.iter().all(|&term| term == Term::TRUE) {
            return Answer::Sat(Model::new());
        }
        let start = Instant::now();
        let mut outcome = self.search(method, terms, assumptions, limit);
        if let Ok(None) = outcome
            && let Some(outside) = &self.outside
            && let Role::Confirms(work) = outside.role()
        {
            outcome = outside.confirm(terms, assumptions, work, limit);
        }
        self.statistics.queries += 1;
        self.statistics.sat += u64::from(matches!(outcome, Ok(Some(_))));
        self.statistics.unsat += u64::from(matches!(outcome, Ok(None)));
        self.statistics.time += start.elapsed();
        match outcome {
            Ok(Some(model)) => Answer::Sat(model),
            Ok(None) => Answer::Unsat,
            Err(reason) => Answer::Unknown(reason),
        }
    }

    fn search(
        &mut self,
        method: Method,
        terms: &Terms,
        assumptions: &[Term],
        limit: &Limit,
    ) -> Result<Option<Model>, Reason> {
        limit.check()?;
        match (method, self.outside_as(Role::Replaces)) {
            (Method::Integers, Some(_)) => Err(Reason::Conflicts),
            (Method::Integers, None) => integers::check(terms, assumptions, limit),
            (Method::Exact, Some(outside)) => outside.check(terms, assumptions, limit),
            (Method::Exact | Method::Bits, _) => {
                (self.embedded).check(terms, assumptions, limit, &mut self.statistics)
            }
        }
    }

    fn outside_as(&self, role: Role) -> Option<&OutsideSolver> {
        self.outside.as_ref().filter(|it| it.role() == role)
    }
}
