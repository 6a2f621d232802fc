//! Compares the sides on one symbolic input.

use super::{Comparison, Examiner, Failure, Suspect};
use crate::agreement::{Faults, Goal, PANIC, Runs, either};
use crate::machine::{End, Halt};
use crate::trace::{Plan, Trace};
use veq_core::work::Budget;
use veq_core::{Side, Verdict};
use veq_solvers::{Answer, Reason};
use veq_terms::{Evaluator, Term};

/// The conflicts that each goal gets before any gets more, so that a hard one hides no easy fault.
const FIRST_EFFORT: u64 = 1500;
/// The conflicts that a goal gets when no proof is sought.
const HUNTING_EFFORT: u64 = 50;
/// How many inputs that do not replay are passed over before giving up.
const MAX_SPURIOUS: usize = 6;

impl<'a> Comparison<'a> {
    /// Shows that the sides agree on the machine's input, but where they pass a bound.
    pub(super) fn compare(
        &mut self,
        examiner: &mut dyn Examiner,
        budget: &Budget,
    ) -> Result<(), Failure> {
        let (mut runs, assumed) = self.run_sides(examiner)?;
        self.drop_impossible(runs.traces_mut(), &assumed, budget);
        let faults = self.faults(&runs, &assumed);
        self.refute(faults, &runs, examiner, budget)?;

        for event in runs.traces().iter().flat_map(|trace| &trace.events) {
            match event.end {
                End::Cut(bound) => _ = self.seen.cuts.insert(bound),
                End::Panic(_) | End::Abort => self.may_panic = true,
                _ => {}
            }
        }
        if !self.seen.returns {
            self.look_for_outcomes(&runs, &assumed, budget)?;
        }
        match &runs {
            Runs::Claim(trace, claim) => self.review(claim, trace, &assumed, examiner, budget),
            Runs::Pair(_) => Ok(()),
        }
    }

    /// Gives each kind of fault on the machine's input a moment to show.
    pub(super) fn glance(
        &mut self,
        examiner: &mut dyn Examiner,
        budget: &Budget,
    ) -> Result<(), Failure> {
        let (runs, assumed) = self.run_sides(examiner)?;
        let faults = self.faults(&runs, &assumed);
        self.dump(&faults, budget)?;
        for fault in faults.into_iter().rev() {
            if let Err(Some(failure @ (Failure::Final(_) | Failure::Needs(_)))) =
                self.refute_goal(fault, Some(HUNTING_EFFORT), &runs, examiner, budget)
            {
                return Err(failure);
            }
        }
        Ok(())
    }

    /// The runs, and what holds of the inputs that they stand for.
    fn run_sides(&mut self, examiner: &mut dyn Examiner) -> Result<(Runs<'a>, Vec<Term>), Failure> {
        let mut assumed = self.machine.input.valid.clone();
        self.machine.axioms.clear();
        self.is_solving = false;
        let new = self.trace(Side::New, &assumed, examiner)?;
        assumed.extend(new.admissions.iter().map(|admission| admission.possibly));
        let runs = match &self.harness.claim {
            Some(claim) => Runs::Claim(new, claim),
            None => Runs::Pair([self.trace(Side::Old, &assumed, examiner)?, new]),
        };
        self.is_solving = true;
        assumed.append(&mut self.machine.axioms);
        assumed.retain(|&condition| condition != Term::TRUE);
        Ok((runs, assumed))
    }

    fn trace(
        &mut self,
        side: Side,
        assumed: &[Term],
        examiner: &mut dyn Examiner,
    ) -> Result<Trace, Failure> {
        let plan = Plan {
            side,
            assumed,
            clauses: if side == Side::New {
                &self.clauses
            } else {
                &[]
            },
            finishes: true,
        };
        let machine = &mut self.machine;
        let start = machine.steps;
        machine.overrun = None;
        let trace = Trace::of(machine, self.harness, &plan);
        if let (Err(Halt::Unbounded), Some(model)) = (&trace, machine.overrun.take()) {
            let mut model = Evaluator::new(model);
            let case = machine.input.case(self.harness, &machine.terms, &mut model);
            examiner.examine_overrun(&case, side, machine.steps - start, &self.clauses)?;
        }
        trace.map_err(Failure::Halted)
    }

    /// Those that rewriting has not ruled out.
    fn faults(&mut self, runs: &Runs, assumed: &[Term]) -> Faults {
        let mut faults = runs.faults(&mut self.machine);
        for (_, conditions) in &mut faults {
            conditions.splice(0..0, assumed.iter().copied());
        }
        faults.retain(|(_, conditions)| !conditions.contains(&Term::FALSE));
        faults
    }

    fn look_for_outcomes(
        &mut self,
        runs: &Runs,
        assumed: &[Term],
        budget: &Budget,
    ) -> Result<(), Failure> {
        let terms = &mut self.machine.terms;
        let stops = either(terms, runs.traces(), |_| true);
        let returns = terms.not(stops);
        let fails = either(terms, runs.traces(), |end| {
            matches!(*end, PANIC | End::Abort)
        });
        let mut exists = |condition: Term| {
            let conditions = [assumed, &[condition]].concat();
            let answer = self.machine.oracle.decide(terms, &conditions, None, budget);
            matches!(answer, Answer::Sat(_))
        };
        self.seen.returns = exists(returns);
        if self.seen.returns {
            return Ok(());
        }
        self.seen.panics = self.seen.panics || matches!(runs, Runs::Pair(_)) && exists(fails);
        if budget.is_spent() {
            return Err(Failure::Halted(Halt::Time));
        }
        Ok(())
    }

    /// Most events never happen. If that is quickly shown, the other queries need not mention them.
    fn drop_impossible(&mut self, traces: &mut [Trace], assumed: &[Term], budget: &Budget) {
        // A dump or the user's solver should get the whole question.
        if self.settings.dump.is_some() || self.machine.oracle.is_replaced() {
            return;
        }
        let kinds: [fn(&End) -> bool; 2] = [
            |end| matches!(end, End::Undefined(..) | End::Unsupported(_)),
            |end| matches!(end, End::Panic(_) | End::Abort),
        ];
        for is_wanted in kinds {
            for trace in traces.iter_mut() {
                let happens = trace.ends(&mut self.machine.terms, is_wanted);
                if self.machine.oracle.decide(
                    &self.machine.terms,
                    &[assumed, &[happens]].concat(),
                    Some(2 * FIRST_EFFORT),
                    budget,
                ) == Answer::Unsat
                {
                    trace.events.retain(|event| !is_wanted(&event.end));
                }
            }
        }
    }

    fn dump(&mut self, faults: &Faults, budget: &Budget) -> Result<(), Failure> {
        for (goal, conditions) in faults {
            self.dumped += 1;
            let name = format!("{}-{}-{goal:?}", self.harness.name, self.dumped);
            self.machine
                .oracle
                .dump(&self.machine.terms, conditions, &name, budget)
                .map_err(|cause| Failure::Final(Verdict::unknown(cause)))?;
        }
        Ok(())
    }

    /// Shows that no input meets any of the goals.
    fn refute(
        &mut self,
        mut faults: Faults,
        runs: &Runs,
        examiner: &mut dyn Examiner,
        budget: &Budget,
    ) -> Result<(), Failure> {
        self.dump(&faults, budget)?;
        for effort in [Some(FIRST_EFFORT), None] {
            let count = faults.len();
            let mut open = Vec::new();
            let mut doubt = None;
            for (position, fault) in faults.into_iter().enumerate() {
                let is_last_open = position + 1 == count && open.is_empty();
                let effort = effort.filter(|_| !is_last_open);
                match self.refute_goal(fault.clone(), effort, runs, examiner, budget) {
                    Ok(()) => {}
                    Err(None) if effort.is_some() => open.push(fault),
                    Err(None) if budget.is_spent() => return Err(Failure::Halted(Halt::Time)),
                    Err(None) => return Err(Failure::Halted(Halt::Size)),
                    Err(Some(Failure::Open(reason))) => doubt = doubt.or(Some(reason)),
                    Err(Some(other)) => return Err(other),
                }
            }
            if let Some(reason) = doubt {
                return Err(Failure::Open(reason));
            }
            faults = open;
        }
        Ok(())
    }

    /// Only the solver's first answer can refute the goal. `Err(None)` means that it gave up.
    fn refute_goal(
        &mut self,
        (goal, mut conditions): (Goal, Vec<Term>),
        effort: Option<u64>,
        runs: &Runs,
        examiner: &mut dyn Examiner,
        budget: &Budget,
    ) -> Result<(), Option<Failure>> {
        let machine = &mut self.machine;
        let mut doubt = None;
        for _ in 0..MAX_SPURIOUS {
            let terms = &mut machine.terms;
            let mut model = match machine.oracle.decide(terms, &conditions, effort, budget) {
                Answer::Sat(model) => Evaluator::new(model),
                Answer::Unsat if doubt.is_none() => return Ok(()),
                Answer::Unknown(Reason::Failed(cause)) => return Err(Some(Failure::Open(cause))),
                _ => break,
            };
            let mut ends = Vec::new();
            for (&side, trace) in self.harness.sides().iter().zip(runs.traces()) {
                let mut events = trace.events.iter();
                let first = events.find(|event| model.holds(terms, event.when));
                ends.extend(first.map(|event| (side, &event.end)));
            }
            doubt = Some(examiner.examine(Suspect {
                goal,
                case: machine.input.case(self.harness, terms, &mut model),
                ends,
                assumed: &self.clauses,
            })?);

            // An input that differs in every variable is likelier to show a real fault.
            let mentioned = terms.variables(&conditions[conditions.len() - 1..]);
            let mut wide = machine.input.variables.clone();
            wide.retain(|it| terms.width(*it) > 4 && mentioned.binary_search(it).is_ok());
            if wide.is_empty() {
                break;
            }
            for variable in wide.into_iter().take(8) {
                let width = terms.width(variable);
                let value = model.eval(terms, variable);
                let value = terms.constant(width, value);
                let [high, value] =
                    [variable, value].map(|it| terms.extract(it, width / 2, width / 2));
                conditions.insert(0, terms.ne(high, value));
            }
        }
        Err(doubt.map(Failure::Open))
    }
}
