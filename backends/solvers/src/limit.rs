//! When a solver gives up.

use std::fmt;
use veq_core::work::prover::Unit;
use veq_core::work::{Budget, Work};

/// The bounds on one query. The default has none.
#[derive(Clone, Copy, Default)]
pub struct Limit<'a> {
    /// What the solver's work is charged to. It also says when the query is cancelled.
    pub budget: Option<&'a Budget>,
    /// How many conflicts the built-in solver may spend. Its other methods get work in proportion.
    pub conflicts: Option<u64>,
    /// A cap on the estimated memory of the built-in solver's circuits and clauses.
    pub memory_bytes: Option<usize>,
}

/// Why a query has no answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    /// The budget is spent.
    Budget,
    /// The conflicts ran out.
    Conflicts,
    /// The query needs more memory than it may have.
    Memory,
    /// The caller cancelled it.
    Cancelled,
    /// The solver failed, gave up by itself, or gave a wrong model.
    Failed(String),
}

impl Limit<'_> {
    /// Fails if the query is cancelled or the budget is spent.
    pub fn check(&self) -> Result<(), Reason> {
        match self.budget {
            Some(budget) if budget.cancel.is_cancelled() => Err(Reason::Cancelled),
            Some(budget) if budget.is_spent() => Err(Reason::Budget),
            _ => Ok(()),
        }
    }

    pub(crate) fn count(&self, unit: Unit, times: usize) {
        if let Some(budget) = self.budget {
            budget.count(unit, times as u64);
        }
    }

    pub(crate) fn remaining(&self) -> Work {
        self.budget.map_or(Work::MAX, Budget::remaining)
    }

    pub(crate) fn check_with_memory(&self, bytes: usize) -> Result<(), Reason> {
        self.check()?;
        if self.memory_bytes.is_some_and(|cap| bytes > cap) {
            Err(Reason::Memory)
        } else {
            Ok(())
        }
    }

    /// The limit that is left once some memory is taken.
    pub(crate) fn less_memory(&self, bytes: usize) -> Self {
        Self {
            memory_bytes: self.memory_bytes.map(|cap| cap.saturating_sub(bytes)),
            ..*self
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Reason::Budget => "the solver ran out of time",
            Reason::Conflicts => "the solver ran out of conflicts",
            Reason::Memory => "the solver ran out of memory",
            Reason::Cancelled => "the solver was cancelled",
            Reason::Failed(message) => message,
        })
    }
}

impl std::error::Error for Reason {}
