//! What the prover and its solvers are charged, and how a proof shares its budget.
