//! Proves a recursive pair from its own lemma, by induction on one argument.
//!
//! The lemma starts by admitting nothing, and is weakened until the pair keeps it.

use super::attempt::Attempt;
use super::pair::{Choices, Found, Pair};
use super::{Failure, distil};
use crate::machine::Watch;
use crate::statement::{Lemma, Parameter};
use crate::trace::{Plan, Trace};
use std::sync::Arc;
use veq_core::Side;

/// Enough operations to get from an entry point into its function.
const ENTRY_STEPS: u64 = 20_000;

impl Pair<'_> {
    pub(super) fn by_induction(&self, choices: &Choices) -> Result<Found, Failure> {
        let first = self
            .first_hypothesis(choices)
            .ok_or("its recursion is on more than numbers")?;
        let mut failure = Failure::from("it has no argument");
        for falls in [true, false] {
            for variable in 0..first.variables.len() {
                match self.induct_on(choices, first.clone(), variable, falls) {
                    Err(Failure::Refuted(used)) => failure = Failure::Refuted(used),
                    settled => return settled,
                }
            }
        }
        Err(failure)
    }

    fn induct_on(
        &self,
        choices: &Choices,
        mut lemma: Lemma,
        variable: usize,
        falls: bool,
    ) -> Result<Found, Failure> {
        for round in 0.. {
            let hypothesis = Arc::new(lemma);
            let found = self.attempt_with(choices, Some((&hypothesis, variable, falls)))?;
            lemma = found
                .lemma
                .clone()
                .ok_or("its two sides return their results differently")?;
            if lemma == *hypothesis {
                return Ok(found);
            }
            // A bound that is still growing is unlikely to stop.
            for (now, then) in lemma.results.iter_mut().zip(&hypothesis.results) {
                if round > 1 && now.greatest > then.greatest {
                    now.greatest = u128::MAX >> (128 - now.width);
                }
            }
        }
        unreachable!("a lemma can be weakened only so often")
    }

    fn first_hypothesis(&self, choices: &Choices) -> Option<Lemma> {
        let (harness, machine) = (self.harness, &mut self.machine(choices));
        Attempt::prepare(machine, harness, &choices.widths)
            .ok()
            .filter(|_| self.layout.is_none())?;
        let variables = machine.input.variables.clone();
        let [old, new] = Side::BOTH.map(|side| {
            let program = self.context.programs[side as usize];
            (machine.watch, machine.limits.iterations) =
                (Some(Watch::new(&harness.calls[0].entry)), 0);
            machine.limits.steps = machine.steps + ENTRY_STEPS;
            // Only the start of the call is wanted.
            let _ = Trace::of(machine, harness, &Plan::whole(side));
            let call = machine.watch.take()?.calls.into_iter().next()?;
            let target = distil::target(machine, program, &call, None, &variables)?;
            let widths = crate::code::lower(program, call.symbol, &mut machine.terms)
                .ok()?
                .result_widths;
            let is_plain = target
                .parameters
                .iter()
                .all(|parameter| *parameter == Parameter::Number)
                && widths.iter().all(|&width| width <= 128);
            is_plain.then_some((vec![target], widths))
        });
        let (old, new) = old.zip(new).filter(|(old, new)| old.1 == new.1)?;
        Some(Lemma {
            variables: variables
                .iter()
                .map(|&variable| machine.terms.width(variable))
                .collect(),
            results: distil::unseen(old.1.into_iter()),
            ..self.blank_lemma(choices, [old.0, new.0])
        })
    }
}
