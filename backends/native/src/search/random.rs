//! Rounds whose cases are drawn at random.

use super::{Doubts, Next, Report, Search};
use crate::journal::MOST_STEPS;
use crate::node::{Integer, Node, weight};
use crate::pace::Mix;
use crate::repair::Repair;
use veq_core::work::Work;
use veq_core::work::native::{COSTLY_INVARIANT, INVARIANT_ALLOWANCE, LEAN_WAGE, SEQUENCES, WAGE};
use veq_core::{Case, ShapeId, Shapes, Step, Value};

/// How the current receiver is being used.
#[derive(Default)]
pub struct State {
    /// How many more calls it should serve, and how many rounds in a row it has served none.
    uses_left: u64,
    failures: u32,
    /// Numbers that describe it, such as where its runs of bits begin.
    related: Vec<u128>,
    /// How many calls to try on fresh receivers, without their invariants, before the next check.
    exploration: u64,
}

impl Search<'_> {
    pub(super) fn random_round(&mut self) -> Option<Report> {
        let wage = self.guide.as_ref().map_or(WAGE, |_| LEAN_WAGE);
        let (generator, tally) = (&mut self.generator, &mut *self.tally);
        let mut mix = (tally.pace).choose(generator, tally.drawn, self.settings.burst, wage);
        tally.drawn += 1;
        generator.scale = mix.scale;
        let template = match &mut self.guide {
            Some(guide) => guide.propose(self.harness, generator, &mut mix, tally.drawn),
            None => self.mutant(mix),
        };
        let (receiver, planned) =
            template.map_or((None, Vec::new()), |case| (case.receiver, case.steps));
        let is_fresh = self.choose_receiver(receiver);
        let explores = is_fresh && self.state.exploration > 0;

        let (length, calls) = self.plan(planned.len());
        let mut planned = planned.into_iter();
        let (mut doubts, before) = (Doubts::default(), *self.tally);
        for _ in 0..length {
            // A costly invariant that a call has not promised is not checked again after it.
            self.runner.skips_invariants = explores
                || !self.case.steps.is_empty()
                    && self.state.uses_left > 8
                    && self.orders.may_skip_invariants;
            let (step, is_drawn) = planned
                .next()
                .map_or_else(|| (self.draw_step(&calls, mix), true), |step| (step, false));
            self.case.steps.push(step);
            let mut repair = Repair {
                harness: self.harness,
                runner: &mut self.runner,
                generator: &mut self.generator,
                bounds: &mut self.bounds,
                owns_receiver: is_fresh && self.case.steps.len() == 1,
                case: &mut self.case,
            };
            let admission = repair.run(is_drawn);
            match self.step(admission, &mut doubts) {
                Next::Step => self.relate_result(),
                Next::Retry => {}
                Next::Case => break,
                Next::Report(report) => return Some(report),
            }
            if self
                .runner
                .journal
                .as_ref()
                .is_some_and(|journal| journal.is_filling())
                || self.inside.meter.is_spent()
            {
                break;
            }
        }
        let compared = self.tally.cases.compared - before.cases.compared;
        if compared > 0 && self.guide.is_none() {
            self.remember();
        }
        self.review_receiver(
            is_fresh,
            explores,
            compared + self.tally.unchecked - before.unchecked,
        );
        None
    }

    fn mutant(&mut self, mix: Mix) -> Option<Case> {
        let template = self.generator.pick(&self.pool);
        let mut case = template.filter(|_| mix.mutates)?.clone();
        for _ in 0..1 + self.generator.below(2) {
            let roots = Node::roots(self.harness, &case);
            self.generator.mutate(&mut case, roots);
        }
        Some(case)
    }

    /// How many different cases one receiver has.
    pub(super) fn uses_of_a_state(&self) -> u64 {
        match self.harness.sequences {
            true => u64::MAX,
            false => self.generator.domain.count(self.harness.calls[0].input),
        }
    }

    /// Starts a case with the last receiver or a fresh one, and says which.
    fn choose_receiver(&mut self, offered: Option<Value>) -> bool {
        self.case.steps.clear();
        if self.state.uses_left > 0 {
            self.generator.related.clone_from(&self.state.related);
            self.runner.rewind();
            return false;
        }
        let receiver = self.harness.receiver.as_ref();
        self.case.receiver = offered.or_else(|| receiver.map(|it| self.generator.value(it.input)));
        self.state.related.clone_from(&self.generator.related);
        self.runner.change_receiver(&self.case);
        true
    }

    /// Decides how long to keep a receiver, which has just served this many calls.
    fn review_receiver(&mut self, is_fresh: bool, explored: bool, served: u64) {
        let (cost, target) = (self.runner.invariant_work, self.orders.target);
        if explored {
            self.state.exploration = self.state.exploration.saturating_sub(served.max(1));
        } else if is_fresh && let Some(receiver) = &self.harness.receiver {
            self.tally.states += u64::from(cost > Work::ZERO);
            let for_size = (self.generator.domain.size(receiver.input).unwrap_or(0) / 4096).min(4);
            let owed = match cost > COSTLY_INVARIANT && served > 0 {
                true => (cost * target).as_nanos() / INVARIANT_ALLOWANCE.as_nanos(),
                false => 0,
            };
            let owed = owed.min(target / 6);
            let uses = owed.max(for_size).min(self.uses_of_a_state());
            self.state.uses_left = if served > 0 { uses } else { 0 };
            self.state.exploration = if self.orders.may_skip_invariants {
                owed / 4
            } else {
                0
            };
        }
        self.state.failures = if served == 0 {
            self.state.failures + 1
        } else {
            0
        };
        self.state.uses_left = match self.state.failures {
            0..4 => self.state.uses_left.saturating_sub(served),
            _ => 0,
        };
    }

    /// How many steps to try, and from which calls.
    fn plan(&mut self, planned: usize) -> (usize, Vec<usize>) {
        if !self.harness.sequences {
            return (1, Vec::new());
        }
        // Leaving calls out lets the others drive the state to its extremes.
        let odds = [100, 100, 60, 35][self.generator.below(4)];
        let mut calls = self.callable.clone();
        calls.retain(|_| self.generator.chance(odds));
        let longest = match self.generator.below(100) {
            0..65 => 6,
            65..97 => 30,
            _ if self.tally.work > SEQUENCES / 2 && self.tally.drawn < 200 => 30,
            _ => 400,
        };
        (
            (planned + 2 + self.generator.below(longest)).min(MOST_STEPS),
            calls,
        )
    }

    fn draw_step(&mut self, calls: &[usize], mix: Mix) -> Step {
        let call = *self
            .generator
            .pick(if calls.is_empty() {
                &self.callable
            } else {
                calls
            })
            .unwrap_or(&0);
        let fields = self.harness.shapes.fields(self.harness.calls[call].input);
        let mut arguments = Vec::with_capacity(fields.len());
        for (index, field) in fields.iter().enumerate() {
            let exception = mix
                .exception
                .filter(|(parameter, _)| parameter % fields.len() == index % 4);
            self.generator.scale.bits = exception.map_or(mix.scale.bits, |(_, bits)| bits);
            arguments.push(self.generator.value(field.shape));
        }
        self.generator.scale = mix.scale;
        Step { call, arguments }
    }

    /// Lets later arguments be related to what the last call returned.
    fn relate_result(&mut self) {
        fn numbers(shapes: &Shapes, id: ShapeId, value: &Value, found: &mut Vec<i128>) {
            found.extend(Integer::of(&shapes[id]).and_then(|integer| integer.number(value)));
            match value {
                Value::Variant(index, record) => {
                    numbers(shapes, shapes.part(id, *index), record, found)
                }
                _ => (value.elements(shapes, id).iter().enumerate())
                    .for_each(|(index, part)| numbers(shapes, shapes.part(id, index), part, found)),
            }
        }
        let (shapes, output) = (&self.harness.shapes, &self.runner.outcomes[0].call.output);
        let Some(step) = self
            .case
            .steps
            .last()
            .filter(|_| self.harness.sequences && output.len() <= 128)
        else {
            return;
        };
        let (id, mut found) = (self.harness.calls[step.call].output, Vec::new());
        if let Some(value) = Value::decode(shapes, id, output) {
            numbers(shapes, id, &value, &mut found);
        }
        found
            .into_iter()
            .for_each(|number| self.generator.relate(number as u128));
    }

    fn remember(&mut self) {
        const POOL_SIZE: usize = 64;
        const HEAVIEST: usize = 2048;
        if (self.pool.len() < POOL_SIZE || self.generator.chance(10))
            && weight(&self.case) <= HEAVIEST
        {
            // The given cases stay.
            let kept = self.settings.first.len().min(POOL_SIZE / 2);
            if self.pool.len() >= POOL_SIZE {
                self.pool
                    .swap_remove(kept + self.generator.below(POOL_SIZE - kept));
            }
            self.pool.push(self.case.clone());
        }
    }
}
