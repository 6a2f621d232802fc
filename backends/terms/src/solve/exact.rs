//! Brings in the circuits of float arithmetic where a model rests on results that it made up.

use super::embedded::assemble;
use super::{Answer, Engine, Limit, Reason, Solver};
use crate::arena::{Node, Term, Terms};
use crate::eval::{Evaluator, Model};
use crate::float::FloatOp;
use rustc_hash::FxHashMap;

/// Larger circuits than these are seldom solved, and the arithmetic stays uninterpreted.
const MOST_GATES: u64 = 500_000;

impl Model {
    /// Whether float arithmetic has the machine's results in it.
    pub fn computes_floats(&self, terms: &Terms) -> bool {
        let mut calls = self.results.keys();
        calls.all(|&(function, _)| terms.functions[function].float.is_none())
    }
}

impl Solver<'_> {
    /// As [`Solver::check`], but a model has the true results of float arithmetic, apart from `%`
    /// and from which NaN a result is. That does not hold of a query with a great deal of it.
    pub fn check_exactly(&mut self, terms: &Terms, assumptions: &[Term], limit: &Limit) -> Answer {
        let model = match self.check(terms, assumptions, limit) {
            Answer::Sat(model) if !model.computes_floats(terms) => model,
            answer => return answer,
        };
        let mut real = model.clone();
        (real.results).retain(|&(function, _), _| terms.functions[function].float.is_none());
        let mut real = Evaluator::new(real);
        if assumptions.iter().all(|&term| real.holds(terms, term)) {
            return Answer::Sat(real.model().clone());
        }
        let subterms = terms.subterms(assumptions, |_| false);
        let gates =
            (subterms.iter()).filter_map(|&it| terms.float_op(it)?.0.gates(terms.width(it)));
        if !(1..=MOST_GATES).contains(&gates.map(u64::from).sum()) {
            return Answer::Sat(model);
        }

        let mut exact = terms.clone();
        let images = exact.with_circuits(&subterms);
        let roots: Vec<Term> = assumptions.iter().map(|&it| image(&images, it)).collect();
        // What the built-in solver has kept is about another arena.
        let kept = matches!(self.engine, Engine::Embedded(_))
            .then(|| std::mem::replace(&mut self.engine, Solver::new().engine));
        let answer = self.check(&exact, &roots, limit);
        if let Some(kept) = kept {
            self.engine = kept;
        }
        match answer {
            Answer::Sat(found) => {
                let found = std::cell::RefCell::new(Evaluator::new(found));
                let value = |leaf| found.borrow_mut().eval_wide(&exact, image(&images, leaf));
                Answer::Sat(assemble(terms, assumptions, &subterms, value).unwrap_or(model))
            }
            Answer::Unknown(Reason::Memory) => Answer::Sat(model),
            answer => answer,
        }
    }
}

impl Terms {
    fn float_op(&self, term: Term) -> Option<(FloatOp, &[Term])> {
        let Node::Apply(function, list) = self.node(term) else {
            return None;
        };
        Some((self.functions[function].float?, &self.arguments[list]))
    }

    /// Each of the terms, which must come after their operands, with circuits for its arithmetic.
    pub(crate) fn with_circuits(&mut self, subterms: &[Term]) -> FxHashMap<Term, Term> {
        let mut images = FxHashMap::default();
        for &term in subterms {
            let mut has_changed = false;
            self.for_operands(term, |operand| has_changed |= images.contains_key(&operand));
            let mut new = match has_changed {
                true => self.rebuild(term, |operand| image(&images, operand)),
                false => term,
            };
            if self.float_op(term).is_some()
                && let Some((op, operands)) = self.float_op(new)
            {
                let operands = operands.to_vec();
                new = self.float_circuit(op, &operands, new);
            }
            images.extend((new != term).then_some((term, new)));
        }
        images
    }
}

fn image(images: &FxHashMap<Term, Term>, term: Term) -> Term {
    *images.get(&term).unwrap_or(&term)
}
