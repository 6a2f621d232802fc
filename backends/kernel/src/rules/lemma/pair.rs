//! Proves one pair from the lemmas of those that it calls.

use super::attempt::Attempt;
use super::layout::Layout;
use super::{Context, Failure, distil, observation};
use crate::input::Widths;
use crate::machine::{Machine, Scope, Usable};
use crate::precondition;
use crate::rules::induction::Guesser;
use crate::statement::{Behaviour, Lemma, Target, result};
use crate::trace::{ClauseId, Plan, Trace};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;
use std::sync::Arc;

use veq_core::work::Work;
use veq_core::{Harness, Side};
use veq_ir::SymbolId;
use veq_terms::{Portable, Term};

/// The operations that a clause, or a method on a closed state, may take.
const QUICK_STEPS: u64 = 400_000;

/// A pair, and what its proof may lean on.
pub struct Pair<'a> {
    pub(super) context: Context<'a>,
    pub(super) harness: &'a Harness,
    pub(super) layout: Option<&'a Layout>,
    /// The same, with the whole state as one part.
    pub(super) closed: Option<Layout>,
    pub(super) callees: &'a [Arc<Lemma>],
    /// The pairs that give a `bool` about the same receiver.
    pub(super) observers: Vec<&'a Harness>,
    /// Whether another pair calls this one, and so needs a lemma.
    pub(super) is_called: bool,
    pub(super) is_recursive: bool,
    pub(super) guesser: &'a dyn Guesser,
    /// What stating the lemma may take, once the pair is proved.
    pub(super) statement_work: Work,
}

/// The choices of one attempt.
#[derive(Clone)]
pub struct Choices {
    pub(super) clauses: Vec<ClauseId>,
    pub(super) widths: Widths,
    /// The clauses as a lemma states them.
    requires: Portable,
    /// Whether the whole receiver is opaque.
    pub is_closed: bool,
    /// The callees whose lemmas proved too weak.
    pub inlined: BTreeSet<String>,
    /// Whether a long loop is proved by induction.
    pub summarises: bool,
    /// Whether a callee is run on the inputs that its lemma does not cover.
    pub runs_uncovered: bool,
}

/// A successful attempt.
pub struct Found {
    pub(super) clauses: Vec<ClauseId>,
    pub(super) may_panic: bool,
    pub(super) lemma: Option<Lemma>,
    /// The functions with a lemma that were run all the same.
    pub(super) run: FxHashSet<(Side, SymbolId)>,
    pub(super) facts: Vec<(String, String)>,
    /// Whether more work might have given a stronger lemma.
    pub(super) was_hurried: bool,
}

impl<'a> Pair<'a> {
    pub fn harness(&self) -> &'a Harness {
        self.harness
    }

    /// Whether it may pass its whole receiver, with arguments, to a method that has a lemma.
    pub fn calls_own_methods(&self) -> bool {
        let Some(layout) = self.layout else {
            return false;
        };
        self.callees.iter().any(|lemma| {
            lemma.receiver.as_ref() == Some(&layout.opaque) && !lemma.variables.is_empty()
        })
    }

    pub fn attempt(&self, choices: &Choices) -> Result<Found, Failure> {
        if self.is_recursive {
            self.by_induction(choices)
        } else {
            self.attempt_with(choices, None)
        }
    }

    fn chosen_layout(&self, choices: &Choices) -> Option<&Layout> {
        if choices.is_closed {
            self.closed.as_ref()
        } else {
            self.layout
        }
    }

    /// `None` if the clauses are too costly to state.
    pub fn choices(&self, clauses: Vec<ClauseId>) -> Option<Choices> {
        let harness = self.harness;
        let on_arguments = Vec::from_iter(
            clauses
                .iter()
                .copied()
                .filter(|&(call, index)| !harness.calls[call].clauses[index].uses_receiver),
        );
        let widths = precondition::widths(
            &mut self.context.machine(&harness.shapes),
            harness,
            &on_arguments,
        );
        let machine = &mut self.context.machine(&harness.shapes);
        let closed = &self.closed;
        (machine.uses_arrays, machine.limits.steps) = (true, QUICK_STEPS);
        Attempt::prepare(machine, harness, &widths).ok()?;
        let mut inputs = closed
            .as_ref()
            .map_or(Vec::new(), |closed| closed.any_values(&mut machine.terms));
        let mut all = machine.input.valid.clone();
        let plan = Plan {
            side: Side::New,
            assumed: &all,
            clauses: &clauses,
            finishes: false,
        };
        let stand_in = |machine: &mut Machine| {
            closed
                .as_ref()
                .expect("a receiver has a layout")
                .build(machine, Side::New, &inputs)
        };
        let trace = Trace::on(machine, harness, &plan, stand_in).ok()?;
        all.extend(trace.admissions.iter().map(|admission| admission.surely));
        inputs.extend(&machine.input.variables);
        let requires = machine.terms.all(all);
        let requires = machine.terms.export(&inputs, &[requires])?;
        Some(Choices {
            is_closed: false,
            clauses,
            widths,
            requires,
            inlined: BTreeSet::new(),
            summarises: false,
            runs_uncovered: false,
        })
    }

    /// A machine with the callees' lemmas.
    pub(super) fn machine(&self, choices: &Choices) -> Machine<'a> {
        let mut machine = self.context.machine(&self.harness.shapes);
        machine.uses_arrays = true;
        machine.lemmas.runs_uncovered = choices.runs_uncovered;
        machine.limits.allow_work(0);
        if choices.is_closed {
            machine.limits.steps = QUICK_STEPS;
        }
        for lemma in self.callees {
            let scope = if choices.inlined.contains(&lemma.name) {
                Scope::Nowhere
            } else {
                Scope::Everywhere
            };
            self.offer(&mut machine, lemma, scope);
        }
        machine
    }

    fn offer(&self, machine: &mut Machine, lemma: &Arc<Lemma>, scope: Scope) {
        for (side, symbol, target) in self.context.targets(lemma) {
            machine.lemmas.offer(
                side,
                symbol,
                Usable {
                    lemma: lemma.clone(),
                    target,
                    scope,
                },
            );
        }
    }

    /// `hypothesis` is the pair's own lemma, for calls in which one variable falls or rises.
    pub(super) fn attempt_with(
        &self,
        choices: &Choices,
        hypothesis: Option<(&Arc<Lemma>, usize, bool)>,
    ) -> Result<Found, Failure> {
        let (harness, layout, mut machine) = (
            self.harness,
            self.chosen_layout(choices),
            self.machine(choices),
        );
        let observations = self.observations(choices, &mut machine.lemmas.inlined);
        Attempt::prepare(&mut machine, harness, &choices.widths)?;
        if let Some((lemma, variable, falls)) = hypothesis {
            let start = machine.input.variables[variable];
            self.offer(
                &mut machine,
                lemma,
                Scope::Inductive {
                    variable,
                    start,
                    falls,
                },
            );
        }
        if choices.summarises {
            machine.summaries.enable();
            machine.summaries.is_hasty = layout.is_some_and(Layout::is_closed);
        }
        let mut attempt = Attempt::run(
            machine,
            self.context.store,
            harness,
            layout,
            &choices.clauses,
        )?;
        let after = attempt.read_back(layout, harness.calls[0].mutates)?;
        if choices.summarises {
            attempt.infer_invariants(self.guesser)?;
        }
        if let Err(failure) = attempt.refute_faults() {
            // A callee cannot be inlined whole on a closed state, but may not read it outside its precondition.
            let may_help = layout.is_some_and(Layout::is_closed)
                && !choices.runs_uncovered
                && hypothesis.is_none();
            return Err(match failure {
                Failure::Refuted(_) if may_help && attempt.has_uncovered_call() => {
                    Failure::Uncovered
                }
                failure => failure,
            });
        }
        attempt.find_return()?;
        let start = hypothesis.map(|(lemma, ..)| &**lemma);
        if start.is_none() {
            attempt.machine.limits.budget = self.context.budget.renewed(self.statement_work);
        }
        let lemma = (self.is_called || start.is_some())
            .then(|| self.lemma(&mut attempt, choices, &after, observations, start));
        let may_panic = match &lemma {
            Some(Some(lemma)) => lemma.may_panic,
            _ => distil::may_panic(&mut attempt),
        };
        let is_total = !may_panic && self.layout.is_none_or(|layout| layout.is_total);
        let invariants = attempt
            .invariants
            .iter()
            .flat_map(|invariants| invariants.facts());
        let lemmas = attempt.machine.lemmas;
        let used = BTreeSet::from_iter(lemmas.uses.iter().map(|(lemma, _)| lemma.name.clone()));
        let facts = [("lemmas", used), ("inlined", choices.inlined.clone())]
            .into_iter()
            .filter(|(_, names)| !names.is_empty());
        let facts = facts
            .map(|(label, names)| (label.into(), Vec::from_iter(names).join(", ")))
            .chain(invariants)
            .collect();
        Ok(Found {
            clauses: choices.clauses.clone(),
            may_panic: !is_total,
            lemma: lemma.flatten(),
            run: lemmas.inlined,
            facts,
            was_hurried: attempt.machine.limits.budget.is_spent(),
        })
    }

    /// Each observer's name, and its result as a function of the state's values.
    fn observations(
        &self,
        choices: &Choices,
        run: &mut FxHashSet<(Side, SymbolId)>,
    ) -> Vec<(String, Portable)> {
        let Some(layout) = self.chosen_layout(choices).filter(|_| self.is_called) else {
            return Vec::new();
        };
        let observe = |harness: &&Harness| {
            let mut machine = self.machine(choices);
            let values = layout.any_values(&mut machine.terms);
            let value = match layout.is_closed() {
                true => result(&mut machine.terms, &harness.name, 0, &values, 1),
                false => observation(&mut machine, harness, Side::Old, |machine| {
                    layout.build(machine, Side::Old, &values)
                })
                .ok()?,
            };
            run.extend(&machine.lemmas.inlined);
            Some((
                harness.name.clone(),
                machine.terms.export(&values, &[value])?,
            ))
        };
        self.observers.iter().filter_map(observe).collect()
    }

    fn lemma(
        &self,
        attempt: &mut Attempt,
        choices: &Choices,
        after: &[Term],
        observations: Vec<(String, Portable)>,
        start: Option<&Lemma>,
    ) -> Option<Lemma> {
        let targets = distil::targets(attempt, self.context.programs)?;
        let results = distil::results(attempt, &targets)?;
        let (terms, mutates) = (&mut attempt.machine.terms, self.harness.calls[0].mutates);
        let mut lemma = match start {
            Some(start) => start.clone(),
            None => Lemma {
                observers: observations.iter().map(|(name, _)| name.clone()).collect(),
                results: distil::unseen(results.iter().map(|word| terms.width(word.bits))),
                variables: attempt
                    .variables
                    .iter()
                    .map(|&variable| terms.width(variable))
                    .collect(),
                ..self.blank_lemma(choices, targets)
            },
        };
        let same = Vec::from_iter(
            attempt
                .before
                .iter()
                .zip(after)
                .map(|(&before, &after)| terms.eq(before, after)),
        );
        let states = [&attempt.before[..], after];
        let observed = states[..1 + usize::from(mutates)]
            .iter()
            .flat_map(|state| observations.iter().map(move |(_, value)| (value, state)));
        let behaviour = Behaviour {
            variables: attempt.variables.clone(),
            panics: attempt.panics,
            results,
            observed: observed
                .map(|(value, state)| terms.import(value, state)[0])
                .collect(),
            is_unchanged: terms.all(same),
        };
        distil::widen(attempt, &mut lemma, &behaviour);
        Some(lemma)
    }

    /// A lemma that admits nothing.
    pub(super) fn blank_lemma(&self, choices: &Choices, targets: [Vec<Target>; 2]) -> Lemma {
        Lemma {
            name: self.harness.name.clone(),
            receiver: self.layout.map(|layout| layout.opaque.clone()),
            mutates: self.harness.calls[0].mutates && self.layout.is_some(),
            variables: Vec::new(),
            targets,
            requires: choices.requires.clone(),
            results: Vec::new(),
            may_panic: false,
            observers: Vec::new(),
            valuations: Some(Vec::new()),
        }
    }
}
