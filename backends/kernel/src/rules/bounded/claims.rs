//! What a Kani harness asks beyond having no failing run.

use super::{Comparison, Examiner, Failure};
use crate::agreement::PANIC;
use crate::input::Cover;
use crate::machine::Halt;
use crate::trace::Trace;
use std::collections::BTreeMap;
use veq_core::work::Budget;
use veq_core::{Case, Claim, Counterexample, Verdict};
use veq_solvers::Answer;
use veq_terms::{Evaluator, Term};

impl Comparison<'_> {
    /// Once no run of a harness is known to fail, asks what else it needs: that some run gets
    /// through, that some run panics if one must, and that each cover can be met.
    pub(super) fn review(
        &mut self,
        claim: &Claim,
        trace: &Trace,
        assumed: &[Term],
        examiner: &mut dyn Examiner,
        budget: &Budget,
    ) -> Result<(), Failure> {
        if !claim.draws {
            return Ok(());
        }
        let is_whole = self.seen.cuts.is_empty();
        let terms = &mut self.machine.terms;
        let (stops, panics) = (
            trace.ends(terms, |_| true),
            trace.ends(terms, |end| *end == PANIC),
        );
        let returns = terms.not(stops);
        if claim.must_panic
            && let Some(case) = self.example(assumed, panics, budget)?
        {
            if !examiner.confirms(&case) {
                let doubt = "the panic that the prover found does not happen when it is run";
                return Err(Failure::Open(doubt.into()));
            }
            self.seen.returns = true;
        } else if claim.must_panic || !self.seen.returns {
            self.seen.returns = false;
            return match self.example(assumed, returns, budget)? {
                _ if !is_whole => Ok(()),
                Some(case) if claim.must_panic => Err(self.never_panics(case)),
                Some(_) => Err(Failure::Halted(Halt::Size)),
                None => Err(self.admits_nothing(trace, assumed, budget)?),
            };
        }
        self.review_covers(claim, assumed, is_whole, budget);
        Ok(())
    }

    fn never_panics(&self, case: Case) -> Failure {
        let outcome = "returned, and no run panics, though it has `should_panic`";
        Failure::Final(Verdict::Different(Counterexample {
            input: self.harness.show_input(&case),
            case,
            outcomes: [String::new(), outcome.into()],
            detail: None,
        }))
    }

    /// A run that gets as far as any shows which assumption is one too many.
    fn admits_nothing(
        &mut self,
        trace: &Trace,
        assumed: &[Term],
        budget: &Budget,
    ) -> Result<Failure, Failure> {
        let (mut running, mut endings) = (Term::TRUE, Vec::new());
        for event in &trace.events {
            endings.push(self.machine.terms.and(running, event.when));
            running = self.machine.terms.ite(event.when, Term::FALSE, running);
        }
        while let Some(ending) = endings.pop() {
            if let Some(case) = self.example(assumed, ending, budget)? {
                return Ok(Failure::Vacuous(Some(case)));
            }
        }
        Ok(Failure::Vacuous(None))
    }

    fn review_covers(&mut self, claim: &Claim, assumed: &[Term], is_whole: bool, budget: &Budget) {
        let mut met: BTreeMap<String, Term> = BTreeMap::new();
        let reached = self.machine.input.log.covers.clone();
        for place in &claim.covers {
            if reached.iter().all(|cover| cover.place != *place) {
                met.insert(format!("{place}, which no run reaches"), Term::FALSE);
            }
        }
        for Cover { place, text, when } in reached {
            let any = met.entry(format!("{place}: `{text}`"));
            let any = any.or_insert(Term::FALSE);
            *any = self.machine.terms.or(*any, when);
        }
        let (mut impossible, mut undecided) = (Vec::new(), Vec::new());
        for (cover, when) in met {
            match self.example(assumed, when, budget) {
                Ok(Some(_)) => {}
                Ok(None) if is_whole => impossible.push(cover),
                _ => undecided.push(cover),
            }
        }
        let lists = Claim::COVER_FACTS.into_iter().zip([impossible, undecided]);
        self.seen.covers = lists
            .filter(|(_, covers)| !covers.is_empty())
            .map(|(label, covers)| (label.into(), covers.join("; ")))
            .collect();
    }

    /// A case that meets a condition, or `None` if there is none.
    fn example(
        &mut self,
        assumed: &[Term],
        condition: Term,
        budget: &Budget,
    ) -> Result<Option<Case>, Failure> {
        let (machine, conditions) = (&mut self.machine, [assumed, &[condition]].concat());
        match (machine.oracle).decide(&machine.terms, &conditions, None, budget) {
            Answer::Sat(model) => Ok(Some(machine.input.case(
                self.harness,
                &machine.terms,
                &mut Evaluator::new(model),
            ))),
            Answer::Unsat => Ok(None),
            Answer::Unknown(_) => Err(Failure::Halted(Halt::Time)),
        }
    }
}
