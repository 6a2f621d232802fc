//! Checks one side against its claim, as a comparison with a reference that never fails.

mod inspect;

pub use inspect::{Inspection, inspect};

use crate::compare::{Agreement, Failure};
use crate::input::Cover;
use crate::machine::{End, Event, Halt};
use crate::prover::Prover;
use crate::trace::Trace;
use std::collections::BTreeMap;
use veq_core::work::Budget;
use veq_core::{Case, Claim, Counterexample, Replayed, Verdict};
use veq_runtime::Stage;
use veq_solvers::Answer;
use veq_terms::{Evaluator, Term};

const EXCLUDED: End = End::Panic(Stage::Building);
const PANICKED: End = End::Panic(Stage::Calling);

impl Prover<'_> {
    /// The trace of a side that ends as `trace` does where that is allowed, and else returns.
    pub fn reference(&mut self, claim: &Claim, trace: &mut Trace) -> Trace {
        for event in &mut trace.events {
            if event.end == End::Panic(Stage::Observing) {
                event.end = End::Unsupported("a postcondition whose value is unspecified".into());
            }
        }
        let allowed = [Some(EXCLUDED), claim.must_panic.then_some(PANICKED)];
        let event = |end: End| Event {
            when: trace.ends(&mut self.machine.terms, |other| *other == end),
            end,
        };
        Trace {
            events: allowed.into_iter().flatten().map(event).collect(),
            roots: trace.roots.clone(),
            ..Trace::default()
        }
    }

    /// Once no run of a harness is known to fail, asks what else it needs: that some run gets
    /// through, that some run panics if one must, and that each cover can be met.
    pub fn review(
        &mut self,
        claim: &Claim,
        trace: &Trace,
        assumed: &[Term],
        agreement: &mut Agreement,
        budget: &Budget,
    ) -> Result<(), Failure> {
        if !claim.draws {
            return Ok(());
        }
        let is_whole = agreement.cuts.is_empty();
        let terms = &mut self.machine.terms;
        let (stops, panics) = (
            trace.ends(terms, |_| true),
            trace.ends(terms, |end| *end == PANICKED),
        );
        let returns = terms.not(stops);
        if claim.must_panic
            && let Some(case) = self.example(assumed, panics, budget)?
        {
            if self.replay.replay(&case, self.budget) != Replayed::Same {
                let doubt = "the panic that the prover found does not happen when it is run";
                return Err(Failure::Open(doubt.into()));
            }
            agreement.returns = true;
        } else if claim.must_panic || !agreement.returns {
            agreement.returns = false;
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

    /// The witness is a run that gets as far as any, and so shows which assumption is one too many.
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
        self.witness = None;
        while self.witness.is_none()
            && let Some(ending) = endings.pop()
        {
            self.witness = self.example(assumed, ending, budget)?;
        }
        Ok(Failure::Final(Verdict::Vacuous {
            clause: "kani::assume".into(),
        }))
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
        for (label, covers) in Claim::COVER_FACTS.into_iter().zip([impossible, undecided]) {
            self.facts.retain(|(other, _)| other != label);
            self.facts
                .extend((!covers.is_empty()).then(|| (label.into(), covers.join("; "))));
        }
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
