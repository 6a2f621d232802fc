//! Compares the sides on one symbolic input, and checks whatever the solver finds.

use crate::concrete::{self, Admitted, Outcome};
use crate::goals::{Goal, either, goals};
use crate::machine::{Bound, End, Halt};
use crate::precondition;
use crate::prover::Prover;
use crate::trace::{ClauseId, Plan, Trace};
use std::collections::BTreeSet;
use veq_core::work::Budget;
use veq_core::work::prover::REPEAT_INPUTS;
use veq_core::{Case, Counterexample, Replayed, Side, Verdict};
use veq_runtime::Stage;
use veq_solvers::Answer;
use veq_terms::{Evaluator, Model, Term};

/// The conflicts that each goal gets before any gets more, so that a hard one hides no easy fault.
const FIRST_EFFORT: u64 = 1500;
/// The conflicts that a goal gets when no proof is sought.
const HUNTING_EFFORT: u64 = 50;
/// How many inputs that do not replay are passed over before giving up.
const MAX_SPURIOUS: usize = 6;
/// The operations in which a loop's state must repeat, beyond those of the symbolic run.
const REPEAT_STEPS: u64 = 400_000;

/// What holds of the inputs on which the sides were shown to agree.
#[derive(Default)]
pub struct Agreement {
    /// The bounds that some inputs pass. Nothing is known of those inputs.
    pub cuts: BTreeSet<Bound>,
    /// Whether both sides return on some input.
    pub returns: bool,
    /// Whether both panic or abort in the call on some input. Only sought until one returns.
    pub panics: bool,
}

/// Why the sides were not shown to agree.
pub enum Failure {
    /// A verdict that no other bounds would change.
    Final(Verdict),
    /// The solver's input breaks a clause that was not assumed.
    Needs(ClauseId),
    Halted(Halt),
    /// The solver gave up, or the inputs reach what the machine lacks.
    Open(String),
}

impl Prover<'_> {
    /// Compares the sides on the machine's input, and adds to what is known.
    pub fn compare(&mut self, agreement: &mut Agreement, budget: &Budget) -> Result<(), Failure> {
        let mut assumed = self.machine.input.valid.clone();
        self.machine.axioms.clear();
        self.is_solving = false;
        let mut new = self.trace(Side::New, &assumed)?;
        assumed.extend(new.admissions.iter().map(|admission| admission.possibly));
        let old = match &self.harness.claim {
            Some(claim) => self.reference(claim, &mut new),
            None => self.trace(Side::Old, &assumed)?,
        };
        let mut traces = [old, new];
        self.is_solving = true;
        assumed.append(&mut self.machine.axioms);
        assumed.retain(|&condition| condition != Term::TRUE);

        self.drop_impossible(&mut traces, &assumed, budget);

        let stops = either(&mut self.machine.terms, &traces, |_| true);
        let returns = self.machine.terms.not(stops);
        let goals = goals(&mut self.machine, &traces);

        let goals = goals
            .into_iter()
            .map(|(goal, conditions)| (goal, [&assumed[..], &conditions].concat()));
        self.refute(
            goals
                .filter(|(_, conditions)| !conditions.contains(&Term::FALSE))
                .collect(),
            &traces,
            budget,
        )?;

        let cuts = traces
            .iter()
            .flat_map(|trace| &trace.events)
            .filter_map(|event| {
                if let End::Cut(bound) = event.end {
                    Some(bound)
                } else {
                    None
                }
            });
        agreement.cuts.extend(cuts);
        let mut events = traces.iter().flat_map(|trace| &trace.events);
        self.may_panic |= events.any(|event| matches!(event.end, End::Panic(_) | End::Abort));
        if !agreement.returns {
            let panics = traces.each_ref().map(|trace| {
                trace.ends(&mut self.machine.terms, |end| {
                    matches!(end, End::Panic(Stage::Calling) | End::Abort)
                })
            });
            let mut exists = |conditions: &[Term]| {
                matches!(
                    self.machine.oracle.decide(
                        &self.machine.terms,
                        &[&assumed[..], conditions].concat(),
                        None,
                        budget
                    ),
                    Answer::Sat(_)
                )
            };
            agreement.returns = exists(&[returns]);
            agreement.panics = agreement.panics || (!agreement.returns && exists(&panics));
            if !agreement.returns && budget.is_spent() {
                return Err(Failure::Halted(Halt::Time));
            }
        }
        match &self.harness.claim {
            Some(claim) => self.review(
                claim,
                &traces[Side::New as usize],
                &assumed,
                agreement,
                budget,
            ),
            None => Ok(()),
        }
    }

    fn trace(&mut self, side: Side, assumed: &[Term]) -> Result<Trace, Failure> {
        let clauses = if side == Side::New {
            &self.assumed[..]
        } else {
            &[]
        };
        let (steps, plan) = (
            self.machine.steps,
            Plan {
                side,
                assumed,
                clauses,
                finishes: true,
            },
        );
        self.machine.overrun = None;
        let trace = Trace::of(&mut self.machine, self.harness, &plan);
        if let (Err(Halt::Unbounded), Some(model)) = (&trace, self.machine.overrun.take()) {
            let case = self.machine.input.case(
                self.harness,
                &self.machine.terms,
                &mut Evaluator::new(model),
            );
            self.examine_overrun(&case, side, REPEAT_STEPS + 2 * (self.machine.steps - steps))?;
        }
        trace.map_err(Failure::Halted)
    }

    /// Most events never happen. If that is quickly shown, the other queries need not mention them.
    fn drop_impossible(&mut self, traces: &mut [Trace; 2], assumed: &[Term], budget: &Budget) {
        // A dump or the user's solver should get the whole question.
        if self.is_hunting || self.settings.dump.is_some() || self.settings.solver.is_some() {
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

    /// Shows that no input meets any of the goals.
    fn refute(
        &mut self,
        mut goals: Vec<(Goal, Vec<Term>)>,
        traces: &[Trace; 2],
        budget: &Budget,
    ) -> Result<(), Failure> {
        for (goal, conditions) in &goals {
            self.dumped += 1;
            let name = format!("{}-{}-{goal:?}", self.harness.name, self.dumped);
            self.machine
                .oracle
                .dump(&self.machine.terms, conditions, &name, budget)
                .map_err(|cause| Failure::Final(Verdict::unknown(cause)))?;
        }
        if self.is_hunting {
            for (goal, conditions) in goals.into_iter().rev() {
                if let Err(Some(failure @ (Failure::Final(_) | Failure::Needs(_)))) =
                    self.refute_goal(goal, conditions, Some(HUNTING_EFFORT), traces, budget)
                {
                    return Err(failure);
                }
            }
            return Err(Failure::Halted(Halt::Time));
        }
        let mut failure = None;
        for effort in [Some(FIRST_EFFORT), None] {
            let (count, mut open) = (goals.len(), Vec::new());
            for (position, (goal, conditions)) in goals.into_iter().enumerate() {
                let is_last_open = position + 1 == count && open.is_empty();
                match self.refute_goal(
                    goal,
                    conditions.clone(),
                    effort.filter(|_| !is_last_open),
                    traces,
                    budget,
                ) {
                    Ok(()) => {}
                    Err(None) if effort.is_some() && !is_last_open => open.push((goal, conditions)),
                    Err(None) => {
                        return Err(Failure::Halted(if budget.is_spent() {
                            Halt::Time
                        } else {
                            Halt::Size
                        }));
                    }
                    Err(Some(Failure::Open(reason))) => {
                        failure = failure.or(Some(Failure::Open(reason)))
                    }
                    Err(Some(other)) => return Err(other),
                }
            }
            goals = if failure.is_some() { Vec::new() } else { open };
        }
        failure.map_or(Ok(()), Err)
    }

    /// `Err(None)` means that the solver ran out of something.
    fn refute_goal(
        &mut self,
        goal: Goal,
        mut conditions: Vec<Term>,
        effort: Option<u64>,
        traces: &[Trace; 2],
        budget: &Budget,
    ) -> Result<(), Option<Failure>> {
        let mut doubt = String::new();
        for _ in 0..MAX_SPURIOUS {
            let model: Model =
                match self
                    .machine
                    .oracle
                    .decide(&self.machine.terms, &conditions, effort, budget)
                {
                    Answer::Sat(model) => model,
                    Answer::Unsat if doubt.is_empty() => return Ok(()),
                    Answer::Unknown(veq_solvers::Reason::Failed(cause)) => {
                        return Err(Some(Failure::Open(cause)));
                    }
                    Answer::Unknown(_) if doubt.is_empty() => return Err(None),
                    _ => break,
                };
            let mut model = Evaluator::new(model);
            let case = self
                .machine
                .input
                .case(self.harness, &self.machine.terms, &mut model);
            let ends = traces.each_ref().map(|trace| {
                trace
                    .events
                    .iter()
                    .find(|event| model.holds(&self.machine.terms, event.when))
                    .map(|event| &event.end)
            });
            doubt = match (goal, ends) {
                (Goal::Undefined, [Some(End::Undefined(what, _)), _]) => {
                    self.examine_undefined(case, Side::Old, what)?
                }
                (Goal::Undefined, [_, Some(End::Undefined(what, _))]) => {
                    self.examine_undefined(case, Side::New, what)?
                }
                (
                    Goal::Unmodelled,
                    [Some(End::Unsupported(what)), _] | [_, Some(End::Unsupported(what))],
                ) => {
                    self.admit(&case)?;
                    return Err(Some(Failure::Open(concrete::unmodelled(what))));
                }
                // The call has returned, so its results may differ unseen.
                (
                    Goal::Unmodelled,
                    [
                        Some(End::Panic(Stage::Observing)),
                        Some(End::Panic(Stage::Observing)),
                    ],
                ) => {
                    self.admit(&case)?;
                    let reason = "on some input, both sides panic while their outcome is observed";
                    return Err(Some(Failure::Open(reason.into())));
                }
                _ => self.examine_difference(&case)?,
            };
            // An input that differs in every variable is likelier to show a real fault.
            let (terms, variables) = (&mut self.machine.terms, &self.machine.input.variables);
            let mentioned = terms.variables(&conditions[conditions.len() - 1..]);
            let wide: Vec<Term> = variables
                .iter()
                .copied()
                .filter(|&variable| {
                    terms.width(variable) > 4 && mentioned.binary_search(&variable).is_ok()
                })
                .take(8)
                .collect();
            if wide.is_empty() {
                break;
            }
            for variable in wide {
                let value = model.eval(terms, variable);
                let (value, half) = (
                    terms.constant(terms.width(variable), value),
                    terms.width(variable) / 2,
                );
                let [high, value] = [variable, value].map(|term| terms.extract(term, half, half));
                conditions.insert(0, terms.ne(high, value));
            }
        }
        Err(Some(Failure::Open(doubt)))
    }

    /// Fails with the difference, or else says why the case shows none.
    fn examine_difference(&mut self, case: &Case) -> Result<String, Failure> {
        match self.replay.replay(case, self.budget) {
            Replayed::Different(counterexample) => Err(Failure::Final(Verdict::Different(counterexample))),
            Replayed::Excluded { step, clause } => self.require((case.steps[step].call, clause)).map(|()| "the prover cannot follow a clause of the precondition".into()),
            Replayed::Same => Ok("the sides differ in the prover's model but not when run, perhaps over floats, addresses or the order of a collection".into()),
            Replayed::Unfinished { side, .. } => Ok(format!("the {side} side does not finish on an input on which the sides may differ")),
            Replayed::Suspect(reason) => Ok(self.suspicion.get_or_insert(reason).clone()),
            Replayed::Undecided(reason) => Ok(format!("a possible difference could not be replayed: {reason}")),
        }
    }

    /// Undefined behaviour cannot be replayed natively, so the machine runs the case on its own,
    /// with real addresses and no merging.
    fn examine_undefined(
        &mut self,
        case: Case,
        side: Side,
        suspected: &str,
    ) -> Result<String, Failure> {
        if !self.admit(&case)? {
            return Ok(format!(
                "on an input that the precondition may exclude, {suspected} in the {side} side"
            ));
        }
        match concrete::run(
            self.harness,
            self.programs[side as usize],
            &case,
            self.budget,
        ) {
            Outcome::Undefined { what, .. } => {
                let input = self.harness.show_input(&case);
                Err(Failure::Final(Verdict::Undefined {
                    case,
                    input,
                    side,
                    what,
                    place: None,
                }))
            }
            _ => Ok(format!(
                "the prover cannot rule out that {suspected} in the {side} side"
            )),
        }
    }

    /// An input that takes many iterations may break a clause, or never finish.
    fn examine_overrun(&mut self, case: &Case, side: Side, steps: u64) -> Result<(), Failure> {
        self.admit(case)?;
        self.examine_repeat(case, side, steps, self.budget)
    }

    /// A loop whose terms keep growing may still repeat on plain numbers, so a few are tried.
    pub fn seek_repeat(&mut self, budget: &Budget) -> Option<Verdict> {
        self.renew_machine();
        self.machine.limits.budget = budget.part(REPEAT_INPUTS);
        let clauses = precondition::on_arguments(self.harness);
        let cases = precondition::search(&mut self.machine, self.harness, &clauses, 2);
        let mut trials = cases
            .iter()
            .flat_map(|case| Side::BOTH.map(|side| (case, side)));
        trials.find_map(|(case, side)| {
            match self.examine_repeat(case, side, REPEAT_STEPS, budget) {
                Err(Failure::Final(verdict)) => Some(verdict),
                _ => None,
            }
        })
    }

    fn examine_repeat(
        &mut self,
        case: &Case,
        side: Side,
        steps: u64,
        budget: &Budget,
    ) -> Result<(), Failure> {
        let repeats = |side: Side| {
            concrete::run_for(
                self.harness,
                self.programs[side as usize],
                case,
                steps,
                budget,
            ) == Outcome::Repeats
        };
        if !repeats(side) || repeats(side.other()) {
            return Ok(());
        }
        match self.replay.replay(case, budget) {
            Replayed::Unfinished { side: slow, other } if slow == side => {
                let mut outcomes = [other.clone(), other];
                outcomes[side as usize] =
                    "never finishes: a loop comes back to an earlier state".into();
                let counterexample = Counterexample {
                    case: case.clone(),
                    input: self.harness.show_input(case),
                    outcomes,
                    detail: None,
                };
                Err(Failure::Final(Verdict::Different(counterexample)))
            }
            Replayed::Different(counterexample) => {
                Err(Failure::Final(Verdict::Different(counterexample)))
            }
            _ => Ok(()),
        }
    }

    /// Whether a case meets the precondition for certain.
    fn admit(&mut self, case: &Case) -> Result<bool, Failure> {
        match concrete::admitted(
            self.harness,
            self.programs[Side::New as usize],
            case,
            self.budget,
        ) {
            Admitted::No(clause) => self.require(clause).map(|()| false),
            admitted => Ok(admitted == Admitted::Yes),
        }
    }

    fn require(&self, clause: ClauseId) -> Result<(), Failure> {
        if self.assumed.contains(&clause) {
            Ok(())
        } else {
            Err(Failure::Needs(clause))
        }
    }
}
