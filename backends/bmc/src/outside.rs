//! Runs the user's SMT solver. It cannot count its work, so it is charged its CPU time.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use veq_core::cpu_limit::{self, Ending};
use veq_core::work::Budget;
use veq_core::work::prover::OUTSIDE_QUERY;
use veq_terms::Reason;

/// An SMT-LIB 2 solver. It gets its arguments, and then the path of a script.
#[derive(Clone, Debug)]
pub struct OutsideSolver {
    path: PathBuf,
    arguments: Vec<String>,
    has_failed: Arc<AtomicBool>,
}

impl OutsideSolver {
    pub fn new(path: PathBuf, arguments: Vec<String>) -> OutsideSolver {
        OutsideSolver {
            path,
            arguments,
            has_failed: Arc::default(),
        }
    }

    /// Whether a run of it, or of a clone, gave no answer though it had CPU time left: it could not
    /// start, was killed, stalled, or met a timeout of its own. Another run might go otherwise.
    pub fn has_failed(&self) -> bool {
        self.has_failed.load(Ordering::Relaxed)
    }

    pub(crate) fn note_failure(&self) {
        self.has_failed.store(true, Ordering::Relaxed);
    }

    /// What the solver prints for a script.
    pub(crate) fn run(&self, script: &str, budget: &Budget) -> Result<String, String> {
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
