//! Runs the user's SMT solver. It cannot count its work, so it is charged its CPU time.

use crate::{Limit, Reason, reply, to_smtlib};
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use veq_core::Cancel;
use veq_core::cpu_limit::{self, Ending};
use veq_core::work::prover::OUTSIDE_QUERY;
use veq_core::work::{Budget, Work};
use veq_terms::{Model, Term, Terms};

/// What a query may take if its limit has no budget.
const LONGEST_QUERY: Work = Work::from_millis(3_600_000);

/// What an outside solver is asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The queries of [`Method::Exact`](crate::Method::Exact), in place of the built-in solver.
    Replaces,
    /// Every query that the built-in solver finds unsatisfiable, each with this much CPU time.
    Confirms(Work),
}

/// An SMT-LIB 2 solver. It gets its arguments, and then the path of a script.
#[derive(Clone, Debug)]
pub struct OutsideSolver {
    path: PathBuf,
    arguments: Vec<String>,
    role: Role,
    tally: Arc<Tally>,
}

/// What a solver and its clones have answered.
#[derive(Debug, Default)]
struct Tally {
    has_failed: AtomicBool,
    confirmed: AtomicU64,
    has_disputed: AtomicBool,
}

impl OutsideSolver {
    pub fn new(path: PathBuf, arguments: Vec<String>, role: Role) -> OutsideSolver {
        OutsideSolver {
            path,
            arguments,
            role,
            tally: Arc::default(),
        }
    }

    pub fn role(&self) -> Role {
        self.role
    }

    /// Whether a run gave no answer though it had CPU time left: it could not start, was killed,
    /// stalled, or met a timeout of its own. Another run might go otherwise.
    pub fn has_failed(&self) -> bool {
        self.tally.has_failed.load(Relaxed)
    }

    /// How many of the built-in solver's answers it has confirmed.
    pub fn confirmed(&self) -> u64 {
        self.tally.confirmed.load(Relaxed)
    }

    /// Whether it has found a model where the built-in solver saw none, which is a fault in veq.
    pub fn has_disputed(&self) -> bool {
        self.tally.has_disputed.load(Relaxed)
    }

    /// A model, checked by evaluation, or `None` if there is none.
    pub(crate) fn check(
        &self,
        terms: &Terms,
        assumptions: &[Term],
        limit: &Limit,
    ) -> Result<Option<Model>, Reason> {
        let ample = Budget::new(LONGEST_QUERY, Cancel::default());
        let script = to_smtlib(terms, assumptions);
        let output = self.run(&script, limit.budget.unwrap_or(&ample));
        let cause = match output.and_then(|it| reply::read_model(terms, assumptions, &it)) {
            Ok(model) => return Ok(model),
            Err(cause) => cause,
        };
        limit.check()?;
        self.tally.has_failed.store(true, Relaxed);
        Err(Reason::Failed(cause))
    }

    /// Asks a query that the built-in solver has refuted. A confirmation is free, so the search goes
    /// as it would without one. Any other answer is charged, so the search still ends.
    pub(crate) fn confirm(
        &self,
        terms: &Terms,
        assumptions: &[Term],
        work: Work,
        limit: &Limit,
    ) -> Result<Option<Model>, Reason> {
        let cancel = limit.budget.map(|budget| budget.cancel.clone());
        let own = Budget::new(work, cancel.unwrap_or_default());
        let own_limit = Limit {
            budget: Some(&own),
            ..Limit::default()
        };
        let outcome = self.check(terms, assumptions, &own_limit);
        match outcome {
            Ok(None) => {
                self.tally.confirmed.fetch_add(1, Relaxed);
                return outcome;
            }
            Ok(Some(_)) => self.tally.has_disputed.store(true, Relaxed),
            Err(_) => {}
        }
        if let Some(budget) = limit.budget {
            budget.charge(own.spent().max(OUTSIDE_QUERY));
        }
        outcome
    }

    /// What the solver prints for a script.
    fn run(&self, script: &str, budget: &Budget) -> Result<String, String> {
        let path = self.path.display();
        match self.run_on_file(script, budget) {
            Ok(Ending::Exited(output)) if output.stdout.is_empty() => {
                let complaint = String::from_utf8_lossy(&output.stderr);
                let complaint = complaint.lines().next().unwrap_or("");
                Err(format!(
                    "{path} gave no answer ({}): {complaint}",
                    output.status
                ))
            }
            Ok(Ending::Exited(output)) => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
            Ok(Ending::OutOfTime) => Err(Reason::Budget.to_string()),
            Ok(Ending::Abandoned) => Err(format!("{path} stalled")),
            Err(error) => Err(format!("cannot run {path}: {error}")),
        }
    }

    fn run_on_file(&self, script: &str, budget: &Budget) -> io::Result<Ending> {
        let mut file = tempfile::Builder::new()
            .prefix("veq-")
            .suffix(".smt2")
            .tempfile()?;
        file.write_all(script.as_bytes())?;
        let mut command = Command::new(&self.path);
        command.args(&self.arguments).arg(file.path());
        let (ending, used) = cpu_limit::run(&mut command, budget.remaining(), &budget.cancel)?;
        budget.charge(used.max(OUTSIDE_QUERY));
        Ok(ending)
    }
}
