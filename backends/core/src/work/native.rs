//! What native test runs are charged, and how a search shares its budget.
