//! What a search may do with a machine of its own. No rule takes a machine, or a trace, from outside.

use super::{Guide, Limits, Machine, Mode};
use crate::input::Input;
use crate::output::Outputs;
use veq_core::Shapes;
use veq_core::work::Budget;
use veq_solvers::Answer;
use veq_terms::{Term, Terms};

impl<'a> Machine<'a> {
    pub fn terms(&self) -> &Terms {
        &self.terms
    }

    pub fn terms_mut(&mut self) -> &mut Terms {
        &mut self.terms
    }

    pub fn input(&self) -> &Input {
        &self.input
    }

    pub fn input_mut(&mut self) -> &mut Input {
        &mut self.input
    }

    pub fn budget(&self) -> &Budget {
        &self.limits.budget
    }

    /// Allows as large a formula as the budget suits, and loops of so many iterations.
    pub fn limit(&mut self, mode: Mode, iterations: u64) {
        self.mode = mode;
        self.limits.iterations = iterations;
        self.limits.must_finish = false;
        self.limits.allow_work(self.terms.len());
    }

    /// Keeps the next run to a seed's path, and to so many operations.
    pub fn set_guide(&mut self, guide: Guide, steps: u64) {
        self.guide = Some(guide);
        self.limits.steps = self.steps + steps;
    }

    pub fn take_guide(&mut self) -> Option<Guide> {
        self.guide.take()
    }

    /// Forgets all but the terms and the code that it has prepared.
    pub fn restart(&mut self, shapes: &'a Shapes, budget: &Budget) {
        self.terms.charge_to(budget);
        self.oracle = self.oracle.renewed();
        self.limits = Limits::new(self.limits.memory_bytes, budget);
        self.outputs = Outputs::new(shapes);
        self.axioms.clear();
    }

    /// Whether some conditions can hold together, if so many conflicts show it.
    pub fn explore(&mut self, conditions: &[Term], conflicts: u64, budget: &Budget) -> Answer {
        self.oracle
            .explore(&self.terms, conditions, conflicts, budget)
    }
}
