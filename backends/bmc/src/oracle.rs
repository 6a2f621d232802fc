//! Every question to a solver goes through here.

use crate::{Dump, DumpFormat, OutsideSolver, Settings};
use std::io::Write;
use std::process::Command;
use std::time::Duration;
use veq_core::{Budget, process};
use veq_terms::{Answer, Evaluator, Limit, Model, Reason, Solver, Term, Terms};

/// How many models are kept to answer later questions without a solver.
const KEPT_MODELS: usize = 4;
/// A query is hopeless, and is not tried, if it has more terms than these allow.
const MODEST_TERMS: usize = 30_000;
const TERMS_A_SECOND: f64 = 18_000.0;

pub struct Oracle<'a> {
    embedded: Solver<'static>,
    outside: Option<Solver<'a>>,
    settings: &'a Settings,
    /// The most recently useful first.
    models: Vec<Evaluator>,
}

impl<'a> Oracle<'a> {
    pub fn new(settings: &'a Settings, budget: &Budget) -> Oracle<'a> {
        let cancel = budget.cancel.clone();
        let outside = settings.solver.as_ref().map(|solver| {
            Solver::outside(move |script, limit| {
                let unlimited = Budget::unlimited(cancel.clone());
                run_outside(
                    solver,
                    script,
                    &Budget {
                        deadline: limit.deadline.unwrap_or(unlimited.deadline),
                        ..unlimited
                    },
                )
            })
        });
        Oracle {
            embedded: Solver::new(),
            outside,
            settings,
            models: vec![Evaluator::new(Model::new())],
        }
    }

    /// A question that steers execution. The built-in solver answers it.
    pub fn explore(
        &mut self,
        terms: &Terms,
        conditions: &[Term],
        conflicts: u64,
        budget: &Budget,
    ) -> Answer {
        self.ask(terms, conditions, Some(conflicts), budget, false)
    }

    /// A question that the verdict rests on. The user's solver answers it, if there is one.
    pub fn decide(
        &mut self,
        terms: &Terms,
        conditions: &[Term],
        conflicts: Option<u64>,
        budget: &Budget,
    ) -> Answer {
        self.ask(terms, conditions, conflicts, budget, true)
    }

    /// Tries to settle a question as arithmetic on integers, unless the user's solver is to answer it.
    pub fn decide_as_integers(
        &self,
        terms: &Terms,
        conditions: &[Term],
        conflicts: u64,
        budget: &Budget,
    ) -> Answer {
        if self.outside.is_some() {
            return Answer::Unknown(Reason::Conflicts);
        }
        let limit = Limit {
            deadline: Some(budget.deadline),
            conflicts: Some(conflicts),
            memory_bytes: None,
            cancelled: Some(&|| budget.cancel.is_cancelled()),
        };
        terms.check_as_integers(conditions, &limit)
    }

    /// Writes a query to the dump folder, if there is one.
    pub fn dump(
        &self,
        terms: &Terms,
        conditions: &[Term],
        name: &str,
        budget: &Budget,
    ) -> Result<(), String> {
        let Some(Dump { folder, format }) = &self.settings.dump else {
            return Ok(());
        };
        let limit = Limit {
            deadline: Some(budget.deadline),
            memory_bytes: Some(self.settings.memory_limit),
            ..Limit::default()
        };
        let (text, extension) = match format {
            DumpFormat::SmtLib => (terms.to_smtlib(conditions), "smt2"),
            DumpFormat::Dimacs => (
                terms
                    .to_dimacs(conditions, &limit)
                    .map_err(|reason| reason.to_string())?,
                "cnf",
            ),
        };
        let name: String = name
            .chars()
            .map(|letter| {
                if letter.is_alphanumeric() {
                    letter
                } else {
                    '-'
                }
            })
            .collect();
        let path = folder.join(format!("{name}.{extension}"));
        let written = std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&path, text));
        written.map_err(|error| format!("cannot write {}: {error}", path.display()))
    }

    /// The number of queries, and the time that they took.
    pub fn totals(&self) -> (u64, Duration) {
        let each = [Some(&self.embedded), self.outside.as_ref()]
            .into_iter()
            .flatten()
            .map(Solver::statistics);
        each.fold((0, Duration::ZERO), |(queries, time), each| {
            (queries + each.queries, time + each.time)
        })
    }

    pub fn memory_bytes(&self) -> usize {
        self.models.iter().map(Evaluator::memory_bytes).sum()
    }

    fn ask(
        &mut self,
        terms: &Terms,
        conditions: &[Term],
        conflicts: Option<u64>,
        budget: &Budget,
        is_final: bool,
    ) -> Answer {
        if conditions.contains(&Term::FALSE) {
            return Answer::Unsat;
        }
        if budget.is_spent() {
            return Answer::Unknown(Reason::Deadline);
        }
        let tried = if is_final { 1 } else { KEPT_MODELS };
        let fits = |model: &mut Evaluator| {
            (!is_final || model.model().computes_floats(terms))
                && conditions
                    .iter()
                    .all(|&condition| model.holds(terms, condition))
        };
        if let Some(index) = self.models.iter_mut().take(tried).position(fits) {
            self.models[..=index].rotate_right(1);
            return Answer::Sat(self.models[0].model().clone());
        }
        let affordable =
            MODEST_TERMS + (budget.remaining().as_secs_f64() * TERMS_A_SECOND) as usize;
        let is_embedded = self.outside.is_none() || !is_final;
        if is_embedded && terms.len() > affordable && terms.size(conditions) > affordable {
            return Answer::Unknown(Reason::Memory);
        }
        let limit = Limit {
            deadline: Some(budget.deadline),
            conflicts,
            memory_bytes: Some(
                self.settings
                    .memory_limit
                    .saturating_sub(terms.memory_bytes())
                    / 3
                    * 2,
            ),
            cancelled: Some(&|| budget.cancel.is_cancelled()),
        };
        let answer = match &mut self.outside {
            Some(outside) if is_final => outside.check_exactly(terms, conditions, &limit),
            _ if is_final => self.embedded.check_exactly(terms, conditions, &limit),
            _ => self.embedded.check(terms, conditions, &limit),
        };
        if let Answer::Sat(model) = &answer {
            self.models.insert(0, Evaluator::new(model.clone()));
            self.models.truncate(KEPT_MODELS);
        }
        answer
    }
}

/// Gives the solver the script as a file, after its own arguments.
fn run_outside(solver: &OutsideSolver, script: &str, budget: &Budget) -> Result<String, String> {
    let run = || {
        let mut file = tempfile::Builder::new()
            .prefix("veq-")
            .suffix(".smt2")
            .tempfile()?;
        file.write_all(script.as_bytes())?;
        process::run_until(
            Command::new(&solver.path)
                .args(&solver.arguments)
                .arg(file.path()),
            |_| budget.is_spent(),
        )
    };
    match run() {
        Ok(Some(output)) if output.stdout.is_empty() => {
            let complaint = String::from_utf8_lossy(&output.stderr);
            Err(format!(
                "{} gave no answer ({}): {}",
                solver.path.display(),
                output.status,
                complaint.lines().next().unwrap_or("")
            ))
        }
        Ok(Some(output)) => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        Ok(None) => Err(Reason::Deadline.to_string()),
        Err(error) => Err(format!("cannot run {}: {error}", solver.path.display())),
    }
}
