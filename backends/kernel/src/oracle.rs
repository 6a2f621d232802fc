//! Every question to a solver goes through here.

use crate::{Dump, DumpFormat, Settings};
use std::time::Duration;
use veq_core::work::Budget;
use veq_core::work::prover::{QUERY_TERMS, Unit};
use veq_solvers::{Answer, Limit, Method, Reason, Solver, to_dimacs, to_smtlib};
use veq_terms::{Evaluator, Model, Term, Terms};

/// How many models are kept to answer later questions without a solver.
const KEPT_MODELS: usize = 4;

pub struct Oracle<'a> {
    solver: Solver,
    settings: &'a Settings,
    /// The most recently useful first.
    models: Vec<Evaluator>,
}

impl<'a> Oracle<'a> {
    pub fn new(settings: &'a Settings) -> Oracle<'a> {
        Oracle {
            solver: Solver::with(settings.solver.clone()),
            settings,
            models: vec![Evaluator::new(Model::new())],
        }
    }

    /// An oracle with the same settings that has learned nothing.
    pub fn renewed(&self) -> Oracle<'a> {
        Oracle::new(self.settings)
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

    /// As [`Oracle::decide`], but with no regard to earlier models, to the memory that the arena
    /// holds, or to whether the budget is likely to suffice.
    pub fn decide_regardless(
        &mut self,
        terms: &Terms,
        conditions: &[Term],
        conflicts: Option<u64>,
        budget: &Budget,
    ) -> Answer {
        let limit = self.limit(0, conflicts, budget);
        self.solver.check(Method::Exact, terms, conditions, &limit)
    }

    /// Whether the user's solver answers in place of the built-in one.
    pub fn is_replaced(&self) -> bool {
        self.solver.is_replaced()
    }

    /// Whether [`Oracle::decide`] would not even try a question.
    pub fn is_hopeless(&self, terms: &Terms, conditions: &[Term], budget: &Budget) -> bool {
        !self.solver.is_replaced() && is_too_large(terms, conditions, budget)
    }

    /// Tries to settle a question as arithmetic on integers, unless the user's solver is to answer it.
    pub fn decide_as_integers(
        &mut self,
        terms: &Terms,
        conditions: &[Term],
        conflicts: u64,
        budget: &Budget,
    ) -> Answer {
        let limit = Limit {
            budget: Some(budget),
            conflicts: Some(conflicts),
            memory_bytes: None,
        };
        self.solver
            .check(Method::Integers, terms, conditions, &limit)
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
            budget: Some(budget),
            memory_bytes: Some(self.settings.memory_limit),
            ..Limit::default()
        };
        let (text, extension) = match format {
            DumpFormat::SmtLib => (to_smtlib(terms, conditions), "smt2"),
            DumpFormat::Dimacs => (
                to_dimacs(terms, conditions, &limit).map_err(|reason| reason.to_string())?,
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
        let statistics = self.solver.statistics();
        (statistics.queries, statistics.time)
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
        budget.count(Unit::Query, 1);
        if conditions.contains(&Term::FALSE) {
            return Answer::Unsat;
        }
        if budget.is_spent() {
            return Answer::Unknown(Reason::Budget);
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
        let is_embedded = !self.solver.is_replaced() || !is_final;
        if is_embedded && is_too_large(terms, conditions, budget) {
            return Answer::Unknown(Reason::Memory);
        }
        let limit = self.limit(terms.memory_bytes(), conflicts, budget);
        let method = if is_final {
            Method::Exact
        } else {
            Method::Bits
        };
        let answer = self.solver.check(method, terms, conditions, &limit);
        if let Answer::Sat(model) = &answer {
            self.models.insert(0, Evaluator::new(model.clone()));
            self.models.truncate(KEPT_MODELS);
        }
        answer
    }

    fn limit<'b>(
        &self,
        held_bytes: usize,
        conflicts: Option<u64>,
        budget: &'b Budget,
    ) -> Limit<'b> {
        let free_bytes = self.settings.memory_limit.saturating_sub(held_bytes);
        Limit {
            budget: Some(budget),
            conflicts,
            memory_bytes: Some(free_bytes / 3 * 2),
        }
    }
}

fn is_too_large(terms: &Terms, conditions: &[Term], budget: &Budget) -> bool {
    let affordable = QUERY_TERMS.within(budget.remaining());
    terms.len() > affordable && terms.size(conditions) > affordable
}
