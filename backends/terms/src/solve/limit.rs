//! When a solver gives up.

use std::fmt;
use std::time::Instant;

/// The bounds on one query. The default has none.
#[derive(Clone, Copy, Default)]
pub struct Limit<'a> {
    /// When to give up.
    pub deadline: Option<Instant>,
    /// How many conflicts the built-in solver may spend. Its other methods get work in proportion.
    pub conflicts: Option<u64>,
    /// A cap on the estimated memory of the built-in solver's circuits and clauses.
    pub memory_bytes: Option<usize>,
    /// Polled often, also from C++, so it must be quick and must not unwind.
    pub cancelled: Option<&'a dyn Fn() -> bool>,
}

/// Why a query has no answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    /// The deadline passed.
    Deadline,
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
    /// Fails if the query is cancelled or the deadline has passed.
    pub fn check(&self) -> Result<(), Reason> {
        if self.cancelled.is_some_and(|cancelled| cancelled()) {
            return Err(Reason::Cancelled);
        }
        if self
            .deadline
            .is_some_and(|deadline| Instant::now() >= deadline)
        {
            return Err(Reason::Deadline);
        }
        Ok(())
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
            Reason::Deadline => "the solver ran out of time",
            Reason::Conflicts => "the solver ran out of conflicts",
            Reason::Memory => "the solver ran out of memory",
            Reason::Cancelled => "the solver was cancelled",
            Reason::Failed(message) => message,
        })
    }
}

impl std::error::Error for Reason {}
