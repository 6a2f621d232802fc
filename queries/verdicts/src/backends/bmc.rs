//! `bmc`: the built-in prover.

use super::lemmas::LEMMAS;
use super::native::Builds;
use super::{Finding, Found, Stage, Turn};
use std::path::Path;
use std::sync::Arc;
use veq_bmc::{Checked, Dump, DumpFormat, Hints, OutsideSolver, Role, Settings};
use veq_build::library::Form;
use veq_build::rustc::CRATE_NAME;
use veq_build::shadow::ROOT;
use veq_core::work::{Budget, Work};
use veq_core::{Cancel, Case, Harness, Key, Place, Side, Verdict};
use veq_db::record::Kind;
use veq_db::settings::{Checks, QueryFormat};
use veq_db::{Comparison, Db, Fallible, TaskName, unwind_if_cancelled};
use veq_harness::code::side_build;
use veq_harness::plan::plan;
use veq_ir::Program;
use veq_native::Libraries;

#[salsa::tracked]
pub fn bmc_verdict(db: &dyn Db, comparison: Comparison, name: TaskName) -> Found {
    let turn = Turn::new(db, comparison, name, Stage::Bmc)?;
    turn.stored_or(&turn.checks.bmc, || {
        let (target, builds) = turn.target()?;
        let burst = turn.earlier(Stage::Burst)?;
        // The search goes another way without the witness that a burst would have given.
        let has_lost_burst = burst.is_none() && Stage::Burst.applies(turn.task, turn.checks);
        let witness = burst.and_then(|burst| burst.witness.clone());
        let settings = settings(turn.checks);
        let hints = Hints {
            witness,
            library: turn.library()?,
        };
        let (work, host, leaning) = (turn.work(), db.host().clone(), turn.leaning());
        Ok(Box::new(move |cancel| {
            let [old, new] = builds.programs(cancel)?;

            let (harness, mut replayer) =
                (target.harness.clone(), veq_native::Replayer::new(target));
            let budget = Budget::new(work, cancel.clone());
            let Checked {
                mut evidence,
                mut proof,
            } = veq_bmc::check(
                &harness,
                [&old, &new],
                &settings,
                &hints,
                &mut replayer,
                &budget,
            );
            for (_, text) in &mut evidence.facts {
                *text = text.replace(&format!("{CRATE_NAME}::"), "");
            }
            if let Some(solver) = &settings.solver {
                if solver.has_disputed() {
                    proof = None;
                    evidence.verdict = disputed(evidence.verdict);
                } else if solver.confirmed() > 0 {
                    let text = match solver.confirmed() {
                        1 => "1 answer".into(),
                        count => format!("{count} answers"),
                    };
                    evidence
                        .facts
                        .push((veq_core::facts::CONFIRMED.into(), text));
                }
            }
            if evidence.facts.iter().any(|(label, _)| label == LEMMAS) {
                leaning.save(&*host, &());
            }
            Ok(Finding {
                proof,
                is_repeatable: evidence.verdict.is_final()
                    || settings.is_repeatable() && !has_lost_burst,
                evidence: builds.vouch_for(evidence)?,
            })
        }))
    })
}

/// A fault that was replayed stands, whatever the solvers say.
fn disputed(verdict: Verdict) -> Verdict {
    if verdict.is_refuted() {
        return verdict;
    }
    Verdict::Unknown {
        reason: "the outside solver satisfies a query that the built-in one refutes, which is a fault in veq".into(),
        suspect: true,
    }
}

/// The innermost line of the user's code on the way to the undefined behaviour that a case reaches.
/// Its file is named as [`Reads`](veq_db::reads::Reads) names it.
pub fn locate_undefined(
    db: &dyn Db,
    comparison: Comparison,
    name: &TaskName,
    case: &Case,
    side: Side,
) -> Fallible<Option<Place>> {
    let plan = plan(db, comparison).as_ref()?;
    let key = plan.tasks.get(name).map(|planned| planned.key);
    let reads = &plan.reads[side as usize];
    let work = Work::from(comparison.checks(db).timeout);
    let address = Kind::Build.at(Key::of("place", &(key, reads, case, side, work)));
    if let Some(place) = address.load(&**db.host()) {
        return Ok(place);
    }
    let turn = Turn::new(db, comparison, name.clone(), Stage::Bmc)?;
    let build = side_build(db, comparison, side, turn.span()?).as_ref()?;
    let program = build.program(Form::Lines, true, &db.host().cancel());
    let harness = turn.harness()?;
    let budget = Budget::new(work, db.host().cancel());
    let stack = program.map(|program| veq_bmc::locate(&harness, &program, case, &budget));
    unwind_if_cancelled(db);
    let Ok(stack) = stack else {
        return Ok(None);
    };
    let in_source = |place: Place| Place {
        file: if place.file == ROOT {
            String::new()
        } else {
            place.file
        },
        ..place
    };
    let place = stack
        .into_iter()
        .map(in_source)
        .find(|place| reads.files.contains_key(Path::new(&place.file)));
    address.save(&**db.host(), &place);
    Ok(place)
}

impl Builds {
    pub(super) fn programs(&self, cancel: &Cancel) -> Result<[Arc<Program>; 2], String> {
        let [old, new] = (self.sides.each_ref()).map(|side| {
            side.whole_program(cancel)
                .map_err(|error| error.to_string())
        });
        Ok([old?, new?])
    }
}

/// Inputs that meet the precondition, for testing that could draw few.
pub(super) fn solved_inputs(harness: &Harness, builds: &Builds, budget: &Budget) -> Vec<Case> {
    const COUNT: usize = 64;
    let new = builds.sides[Side::New as usize].whole_program(&budget.cancel);
    new.inspect_err(|error| builds.note_fault(&error.to_string()))
        .map(|new| veq_bmc::find_inputs(harness, &new, COUNT, &Settings::default(), budget))
        .unwrap_or_default()
}

pub(super) fn settings(checks: &Checks) -> Settings {
    let bmc = &checks.bmc;
    let solver = bmc.solver.clone().map(|solver| {
        let role = match solver.confirms {
            true => Role::Confirms(checks.timeout.into()),
            false => Role::Replaces,
        };
        OutsideSolver::new(solver.path, solver.arguments, role)
    });
    let dump = bmc.dump.clone().map(|(folder, format)| Dump {
        folder,
        format: match format {
            QueryFormat::SmtLib => DumpFormat::SmtLib,
            QueryFormat::Dimacs => DumpFormat::Dimacs,
        },
    });
    Settings {
        memory_limit: bmc.memory_limit,
        solver,
        dump,
    }
}
