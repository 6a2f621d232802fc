//! Runs one side on one case, with the same machine that proves.

use crate::Settings;
use crate::input::Input;
use crate::machine::{End, Halt, Machine, Mode};
use crate::trace::{self, ClauseId, Plan, Trace};
use veq_core::work::Budget;
use veq_core::{Case, Harness, Place, Side, Value};
use veq_ir::Program;
use veq_runtime::Stage;
use veq_terms::Term;

/// What one side does on one case.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    /// It finishes every step.
    Returned(Vec<Observed>),
    /// It finishes the steps in `before`, and then panics.
    Panicked {
        before: Vec<Observed>,
        stage: Stage,
    },
    Aborted,
    /// `stack` has the calls under way, the innermost first, if the program has line tables.
    Undefined {
        what: String,
        stack: Vec<Place>,
    },
    /// A loop comes back to an earlier state, so it never ends.
    Repeats,
    /// The machine cannot tell, for this reason.
    Unknown(String),
}

/// What one step writes.
#[derive(Clone, Debug, PartialEq)]
pub struct Observed {
    /// A value of [`veq_core::Call::output`].
    pub output: Value,
    /// The receiver's state, after a call that can change it.
    pub state: Option<Value>,
}

/// Whether a case meets the precondition.
#[derive(Clone, Copy, PartialEq)]
pub enum Admitted {
    Yes,
    No(ClauseId),
    Undecided,
}

/// Runs a case on either side, whether or not it meets the precondition.
pub fn run(harness: &Harness, program: &Program, case: &Case, budget: &Budget) -> Outcome {
    run_for(harness, program, case, u64::MAX, budget)
}

/// The call stack, innermost first, of the undefined behaviour that a case reaches. The program
/// must have line tables.
pub fn locate(harness: &Harness, program: &Program, case: &Case, budget: &Budget) -> Vec<Place> {
    match run(harness, program, case, budget) {
        Outcome::Undefined { stack, .. } => stack,
        _ => Vec::new(),
    }
}

/// As [`run`], for at most `steps` operations.
pub fn run_for(
    harness: &Harness,
    program: &Program,
    case: &Case,
    steps: u64,
    budget: &Budget,
) -> Outcome {
    let plan = Plan::whole(Side::Old);
    let outcome = trace(
        harness,
        program,
        case,
        &plan,
        steps,
        budget,
        |machine, trace| {
            let value = |root| machine.outputs.value(&machine.terms, root, &trace.written);
            let observed = |&(output, state): &(usize, Option<usize>)| {
                let state = state.map_or(Some(None), |state| value(state).map(Some))?;
                Some(Observed {
                    output: value(output)?,
                    state,
                })
            };
            let before = trace.roots.iter().map(observed).collect::<Option<_>>()?;
            let Some(event) = trace.events.first() else {
                return (trace.roots.len() == case.steps.len())
                    .then_some(Outcome::Returned(before));
            };
            match event.end.clone() {
                _ if event.when != Term::TRUE => None,
                End::Panic(stage) => Some(Outcome::Panicked { before, stage }),
                End::Abort => Some(Outcome::Aborted),
                End::Undefined(what, stack) => Some(Outcome::Undefined {
                    what: what.to_string(),
                    stack,
                }),
                End::Repeats => Some(Outcome::Repeats),
                End::Unsupported(what) => Some(Outcome::Unknown(unmodelled(&what))),
                End::Cut(_) => None,
            }
        },
    );
    match outcome {
        Ok(outcome) => outcome.unwrap_or_else(|| {
            Outcome::Unknown(
                "the outcome depends on a function that the prover does not compute".into(),
            )
        }),
        Err(reason) => Outcome::Unknown(reason),
    }
}

/// Evaluates the clauses on a case.
pub fn admitted(harness: &Harness, new: &Program, case: &Case, budget: &Budget) -> Admitted {
    let clauses: Vec<ClauseId> = trace::clauses(harness).map(|(id, _)| id).collect();
    if clauses.is_empty() {
        return Admitted::Yes;
    }
    let plan = Plan {
        side: Side::New,
        assumed: &[],
        clauses: &clauses,
        finishes: false,
    };
    let admitted = trace(
        harness,
        new,
        case,
        &plan,
        u64::MAX,
        budget,
        |_, trace| match trace
            .admissions
            .iter()
            .find(|admission| admission.possibly == Term::FALSE)
        {
            Some(admission) => Admitted::No(admission.clause),
            None if trace
                .admissions
                .iter()
                .all(|admission| admission.surely == Term::TRUE) =>
            {
                Admitted::Yes
            }
            None => Admitted::Undecided,
        },
    );
    admitted.unwrap_or(Admitted::Undecided)
}

/// The reason for `unknown` when a path meets something that the machine lacks.
pub fn unmodelled(what: &str) -> String {
    format!("the prover does not model {what}")
}

fn trace<T>(
    harness: &Harness,
    program: &Program,
    case: &Case,
    plan: &Plan,
    steps: u64,
    budget: &Budget,
    read: impl FnOnce(&Machine, Trace) -> T,
) -> Result<T, String> {
    if !harness.admits(case) {
        return Err("the case does not fit the harness".into());
    }
    let settings = Settings::default();
    let mut machine = Machine::new([program; 2], &harness.shapes, &settings, budget);
    (machine.mode, machine.limits.steps) = (Mode::Concrete, steps);
    machine.input = Input::concrete(harness, case, &mut machine.terms);
    let trace = Trace::of(&mut machine, harness, plan).map_err(|halt: Halt| halt.to_string())?;
    Ok(read(&machine, trace))
}
