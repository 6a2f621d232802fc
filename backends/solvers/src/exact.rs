//! Brings in the circuits of float arithmetic where a model rests on results that it made up.

use crate::embedded::assemble;
use crate::{Answer, Limit, Method, Reason, Solver};
use std::cell::RefCell;
use veq_terms::{Evaluator, Model, Term, Terms};

/// Larger circuits than these are seldom solved, and the arithmetic stays uninterpreted.
const MOST_GATES: u64 = 500_000;

impl Solver {
    /// `model` meets the assumptions, with float arithmetic uninterpreted.
    pub(crate) fn check_with_circuits(
        &mut self,
        terms: &Terms,
        assumptions: &[Term],
        model: Model,
        limit: &Limit,
    ) -> Answer {
        let mut real = Evaluator::new(model.with_real_floats(terms));
        if assumptions.iter().all(|&term| real.holds(terms, term)) {
            return Answer::Sat(real.model().clone());
        }
        let subterms = terms.subterms(assumptions, |_| false);
        if !(1..=MOST_GATES).contains(&terms.float_gates(&subterms)) {
            return Answer::Sat(model);
        }

        let mut exact = terms.clone();
        let images = exact.with_circuits(&subterms);
        let image = |term| *images.get(&term).unwrap_or(&term);
        let roots: Vec<Term> = assumptions.iter().copied().map(image).collect();
        // What the built-in solver has kept is about another arena.
        let kept = std::mem::take(&mut self.embedded);
        let answer = self.check_once(Method::Exact, &exact, &roots, limit);
        self.embedded = kept;
        match answer {
            Answer::Sat(found) => {
                let found = RefCell::new(Evaluator::new(found));
                let value = |leaf| found.borrow_mut().eval_wide(&exact, image(leaf));
                Answer::Sat(assemble(terms, assumptions, &subterms, value).unwrap_or(model))
            }
            Answer::Unknown(Reason::Memory) => Answer::Sat(model),
            answer => answer,
        }
    }
}
