//! Runs the solver's inputs, so that only what really happens is reported.

use veq_core::work::Budget;
use veq_core::{Case, Counterexample, Harness, Replay, Replayed, Side, Verdict};
use veq_ir::Program;
use veq_kernel::agreement::Goal;
use veq_kernel::concrete::{self, Admitted, Outcome};
use veq_kernel::machine::End;
use veq_kernel::rules::bounded::{Examiner, Failure, Suspect};
use veq_kernel::trace::ClauseId;
use veq_runtime::Stage;

/// The operations in which a loop's state must repeat, beyond those of the symbolic run.
pub const REPEAT_STEPS: u64 = 400_000;

pub struct Replayer<'a> {
    pub harness: &'a Harness,
    pub programs: [&'a Program; 2],
    pub replay: &'a mut dyn Replay,
    pub budget: &'a Budget,
    /// What a replay has shown against the pair, short of a counterexample.
    pub suspicion: Option<String>,
}

impl Examiner for Replayer<'_> {
    fn examine(&mut self, suspect: Suspect) -> Result<String, Failure> {
        let Suspect {
            goal,
            case,
            ends,
            assumed,
        } = suspect;
        let mut unobservable = 0;
        for (side, end) in ends {
            match (goal, end) {
                (Goal::Undefined, End::Undefined(what, _)) => {
                    return self.examine_undefined(case, side, what, assumed);
                }
                (Goal::Unmodelled, End::Unsupported(what)) => {
                    self.admit(&case, assumed)?;
                    return Err(Failure::Open(concrete::unmodelled(what)));
                }
                (Goal::Unmodelled, End::Panic(Stage::Observing)) => unobservable += 1,
                _ => {}
            }
        }
        if unobservable < self.harness.sides().len() {
            return self.examine_difference(&case, assumed);
        }
        // The call has returned, so its results may differ unseen.
        self.admit(&case, assumed)?;
        Err(Failure::Open(match self.harness.claim {
            Some(_) => concrete::unmodelled("a postcondition whose value is unspecified"),
            None => "on some input, both sides panic while their outcome is observed".into(),
        }))
    }

    /// Such an input may break a clause, or never finish.
    fn examine_overrun(
        &mut self,
        case: &Case,
        side: Side,
        steps: u64,
        assumed: &[ClauseId],
    ) -> Result<(), Failure> {
        self.admit(case, assumed)?;
        self.examine_repeat(case, side, REPEAT_STEPS + 2 * steps, self.budget)
    }

    fn confirms(&mut self, case: &Case) -> bool {
        self.replay.replay(case, self.budget) == Replayed::Same
    }
}

impl Replayer<'_> {
    /// Fails with the difference, or else says why the case shows none.
    fn examine_difference(&mut self, case: &Case, assumed: &[ClauseId]) -> Result<String, Failure> {
        match self.replay.replay(case, self.budget) {
            Replayed::Different(counterexample) => Err(Failure::Final(Verdict::Different(counterexample))),
            Replayed::Excluded { step, clause } => require((case.steps[step].call, clause), assumed).map(|()| "the prover cannot follow a clause of the precondition".into()),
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
        assumed: &[ClauseId],
    ) -> Result<String, Failure> {
        if !self.admit(&case, assumed)? {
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

    pub fn examine_repeat(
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
    fn admit(&self, case: &Case, assumed: &[ClauseId]) -> Result<bool, Failure> {
        match concrete::admitted(
            self.harness,
            self.programs[Side::New as usize],
            case,
            self.budget,
        ) {
            Admitted::No(clause) => require(clause, assumed).map(|()| false),
            admitted => Ok(admitted == Admitted::Yes),
        }
    }
}

fn require(clause: ClauseId, assumed: &[ClauseId]) -> Result<(), Failure> {
    if assumed.contains(&clause) {
        Ok(())
    } else {
        Err(Failure::Needs(clause))
    }
}
