//! Looks for undefined behaviour behind a difference, of which garbage or a crash is only a symptom.

use super::{Found, Stage, Turn};
use veq_bmc::Outcome;
use veq_core::work::Budget;
use veq_core::work::prover::UNDEFINED_BEHIND;
use veq_core::{Case, Component, Evidence, Side, Verdict};
use veq_db::{Comparison, Db, TaskName};

/// Runs a counterexample in the prover's machine.
pub fn undefined_behind(db: &dyn Db, comparison: Comparison, name: TaskName, case: &Case) -> Found {
    let turn = Turn {
        is_follow_up: true,
        ..Turn::new(db, comparison, name, Stage::Bmc)?
    };
    turn.stored_or(case, || {
        let ((target, builds), case) = (turn.target()?, case.clone());
        Ok(Box::new(move |cancel| {
            for side in [Side::New, Side::Old] {
                let program = builds.sides[side as usize].whole_program(cancel);
                let program = program.map_err(|error| error.to_string())?;
                let budget = Budget::new(UNDEFINED_BEHIND, cancel.clone());
                if let Outcome::Undefined { what, .. } =
                    veq_bmc::run(&target.harness, &program, &case, &budget)
                {
                    let input = target.harness.show_input(&case);
                    return Ok(Evidence::new(
                        Component::Bmc,
                        Verdict::Undefined {
                            case,
                            input,
                            side,
                            what,
                            place: None,
                        },
                    ));
                }
            }
            Ok(Evidence::new(
                Component::Bmc,
                Verdict::unknown("no undefined behaviour was found"),
            ))
        }))
    })
}
