//! One try at a pair's proof, on given states, clauses and lemmas.

use super::layout::Layout;
use super::questions::Questions;
use super::records::Store;
use super::{Failure, Used, fixed_input};
use crate::agreement::{PANIC, different_outputs, joined_disagreements};
use crate::input::Widths;
use crate::machine::{Machine, Watch, Watched};
use crate::memory::Object;
use crate::rules::induction::{Guesser, Invariants};
use crate::statement::{TOKEN_BITS, VERSION_BITS};
use crate::trace::{ClauseId, Plan, Trace};
use crate::word::Word;
use veq_core::{Harness, Side};
use veq_solvers::Answer;
use veq_terms::{Evaluator, Term};

/// Both sides' runs on every state and argument.
pub struct Attempt<'a> {
    pub machine: Machine<'a>,
    questions: Questions<'a>,
    /// The state's values.
    pub before: Vec<Term>,
    pub variables: Vec<Term>,
    pub sides: [Run; 2],
    pub panics: Term,
    /// The inputs for which the outputs differ.
    pub unequal: Term,
    pub assumed: Vec<Term>,
    pub invariants: Option<Invariants>,
    /// The inputs that must not exist, whatever the state is afterwards.
    pub faults: Vec<Term>,
}

pub struct Run {
    pub receiver: Option<Word>,
    /// The receiver, before and after.
    pub states: Option<[Object; 2]>,
    pub calls: Vec<Watched>,
    /// How many places there are at which it may panic.
    pub panics: usize,
}

impl<'a> Attempt<'a> {
    /// Gives the machine its input.
    pub fn prepare(
        machine: &mut Machine,
        harness: &Harness,
        widths: &Widths,
    ) -> Result<(), Failure> {
        machine.input = fixed_input(machine, harness, &[0], widths)?;
        Ok(())
    }

    /// Runs both sides on a machine that is prepared. The getters are left to whoever made the layout.
    pub fn run(
        mut machine: Machine<'a>,
        store: &'a dyn Store,
        harness: &Harness,
        layout: Option<&Layout>,
        clauses: &[ClauseId],
    ) -> Result<Attempt<'a>, Failure> {
        let mut harness = harness.clone();
        (harness.receiver.iter_mut()).for_each(|receiver| receiver.state = None);
        let harness = &harness;
        let before = layout.map_or(Vec::new(), |layout| layout.first_values(&mut machine.terms));
        let mut assumed = machine.input.valid.clone();
        assumed.extend(layout.map(|layout| layout.cells(&mut machine.terms, &before).0));
        let mut run = |side, clauses| {
            let (plan, mut initial) = (
                Plan {
                    side,
                    assumed: &assumed,
                    clauses,
                    finishes: true,
                },
                None,
            );
            machine.watch = Some(Watch::new(&harness.calls[0].entry));
            let trace = Trace::on(&mut machine, harness, &plan, |machine| {
                let pointer = layout
                    .expect("a receiver has a layout")
                    .build(machine, side, &before);
                initial = machine.object(pointer.base).cloned();

                pointer
            })?;
            let receiver = trace.receiver.filter(|_| layout.is_some());
            let last = receiver.and_then(|pointer| machine.object(pointer.base).cloned());
            let calls = machine
                .watch
                .take()
                .map(|watch| watch.calls)
                .unwrap_or_default();
            assumed.extend(trace.admissions.iter().map(|admission| admission.possibly));
            let run = Run {
                receiver,
                states: initial.zip(last).map(Into::into),
                calls,
                panics: trace
                    .events
                    .iter()
                    .filter(|event| event.end == PANIC)
                    .count(),
            };
            Ok::<_, Failure>((trace, run))
        };
        let (new, old) = (run(Side::New, clauses)?, run(Side::Old, &[])?);
        let (traces, sides) = ([old.0, new.0], [old.1, new.1]);
        let panics = traces[0].ends(&mut machine.terms, |end| *end == PANIC);
        let unequal = different_outputs(&mut machine, &traces);
        let faults = joined_disagreements(&mut machine, &traces, &[PANIC]);
        assumed.retain(|&condition| condition != Term::TRUE);
        let variables = machine.input.variables.clone();
        Ok(Attempt {
            questions: Questions::new(store, &machine),
            machine,
            before,
            variables,
            sides,
            panics,
            unequal,
            assumed,
            invariants: None,
            faults,
        })
    }

    /// The state's values afterwards. That they are right is one more thing to show.
    pub fn read_back(
        &mut self,
        layout: Option<&Layout>,
        mutates: bool,
    ) -> Result<Vec<Term>, Failure> {
        let (Some(layout), [Some(old), Some(new)]) =
            (layout, self.sides.each_ref().map(|run| &run.states))
        else {
            return Ok(Vec::new());
        };
        if [old, new]
            .iter()
            .all(|[before, after]| before.is_same(after))
        {
            return Ok(self.before.clone());
        }
        let objects = [old[1].clone(), new[1].clone()];
        let read = layout
            .read_back(&mut self.machine, &self.before, &objects)
            .ok();
        let (after, broken) = read
            .filter(|_| mutates)
            .ok_or("the state that it leaves cannot be read")?;
        let returns = self.machine.terms.not(self.panics);
        self.faults.push(self.machine.terms.and(returns, broken));
        Ok(after)
    }

    /// A caller may call on one side alone, so it is not enough that the loops end together.
    pub fn infer_invariants(&mut self, guesser: &dyn Guesser) -> Result<(), Failure> {
        let budget = self.machine.limits.budget.clone();
        let invariants =
            Invariants::infer(&mut self.machine, &self.assumed, guesser, true, &budget);
        self.invariants = Some(
            invariants
                .filter(|it| it.all_end)
                .ok_or("a loop may not end")?,
        );
        Ok(())
    }

    pub fn refute_faults(&mut self) -> Result<(), Failure> {
        for fault in self.faults.clone() {
            match self.ask(&[fault], None) {
                Answer::Unsat => {}
                Answer::Sat(model) => {
                    return Err(Failure::Refuted(self.used_by(Evaluator::new(model))));
                }
                Answer::Unknown(reason) => return Err(Failure::Open(reason.to_string())),
            }
        }
        Ok(())
    }

    pub fn has_uncovered_call(&mut self) -> bool {
        let machine = &mut self.machine;
        let some = machine.terms.any(machine.lemmas.uncovered.iter().copied());
        matches!(self.ask(&[some], None), Answer::Sat(_))
    }

    /// Fails unless the pair returns on some input.
    pub fn find_return(&mut self) -> Result<(), Failure> {
        let returns = self.machine.terms.not(self.panics);
        match self.ask(&[returns], None) {
            Answer::Sat(_) => Ok(()),
            _ => Err("it never returns".into()),
        }
    }

    /// Whether some input that is assumed meets the conditions.
    pub fn ask(&mut self, conditions: &[Term], effort: Option<u64>) -> Answer {
        let machine = &mut self.machine;
        if machine.terms.len() >> VERSION_BITS > 0 {
            return Answer::Unknown(veq_solvers::Reason::Memory);
        }
        let conditions = &machine.terms.lift_choices(conditions, TOKEN_BITS)[..];
        if let Some(invariants) = &self.invariants {
            return invariants.check(machine, conditions, &machine.limits.budget.clone());
        }
        let conditions = [&self.assumed[..], &machine.axioms, conditions].concat();
        self.questions.decide(machine, &conditions, effort)
    }

    /// The lemmas that a model's input comes to.
    fn used_by(&self, mut model: Evaluator) -> Vec<Used> {
        let uses = self
            .machine
            .lemmas
            .uses
            .iter()
            .filter(|(_, when)| model.holds(&self.machine.terms, *when));
        let used = uses.map(|(lemma, _)| Used {
            name: lemma.name.clone(),
            mutates: lemma.mutates,
            takes_arguments: !lemma.variables.is_empty(),
        });
        used.collect()
    }
}
