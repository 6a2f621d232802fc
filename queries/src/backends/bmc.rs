//! `bmc`: the built-in prover.

use super::{Found, Stage, Turn};
use crate::compile::build::Form;
use crate::compile::shadow::ROOT;
use crate::compile::side_build;
use crate::db::{Comparison, Db, unwind_if_cancelled};
use crate::failure::Fallible;
use crate::key::Key;
use crate::plan::plan;
use crate::record::Kind;
use crate::task::TaskName;
use std::path::Path;
use veq_core::{Budget, Case, Place, Side};

#[salsa::tracked]
pub fn bmc_verdict(db: &dyn Db, comparison: Comparison, name: TaskName) -> Found {
    let turn = Turn::new(db, comparison, name, Stage::Bmc)?;
    turn.stored_or(&turn.checks.bmc, || {
        let (target, builds) = turn.target()?;
        let witness = turn
            .earlier(Stage::Burst)?
            .and_then(|burst| burst.witness.clone());
        let (time, memory_limit) = (turn.time(), turn.checks.bmc.memory_limit);
        Ok(Box::new(move |cancel| {
            let unlimited = Budget::unlimited(cancel.clone());
            let [old, new] = builds.sides.each_ref().map(|side| {
                side.whole_program(&unlimited)
                    .map_err(|error| error.to_string())
            });
            let settings = veq_bmc::Settings {
                witness,
                memory_limit,
                ..Default::default()
            };
            let (harness, mut replayer) =
                (target.harness.clone(), veq_native::Replayer::new(target));
            let budget = Budget::new(time, cancel.clone());
            builds.vouch_for(veq_bmc::check(
                &harness,
                [&*old?, &*new?],
                &settings,
                &mut replayer,
                &budget,
            ))
        }))
    })
}

/// The innermost line of the user's code on the way to the undefined behaviour that a case reaches.
/// Its file is named as [`Reads`](crate::reads::Reads) names it.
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
    let address = Kind::Build.at(Key::of("place", &(key, reads, case, side)));
    if let Some(place) = address.load(&**db.host()) {
        return Ok(place);
    }
    let turn = Turn::new(db, comparison, name.clone(), Stage::Bmc)?;
    let build = side_build(db, comparison, side).as_ref()?;
    let program = build.program(Form::Lines, true, &Budget::unlimited(db.host().cancel()));
    let harness = turn.harness()?;
    let budget = Budget::new(turn.checks.timeout, db.host().cancel());
    let stack = program
        .map(|program| veq_bmc::locate(&harness, &program, case, &budget))
        .unwrap_or_default();
    unwind_if_cancelled(db);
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

// Stands in for the prover's crate, which has the same three items.
mod veq_bmc {
    use veq_core::*;
    use veq_ir::Program;

    #[derive(Default)]
    #[allow(dead_code)]
    pub struct Settings {
        pub witness: Option<Case>,
        pub memory_limit: usize,
        pub rest: (),
    }

    pub fn check(
        _: &Harness,
        _: [&Program; 2],
        _: &Settings,
        _: &mut dyn Replay,
        _: &Budget,
    ) -> Evidence {
        Evidence::new(Component::Bmc, Verdict::unknown("this build has no prover"))
    }

    pub fn locate(_: &Harness, _: &Program, _: &Case, _: &Budget) -> Vec<Place> {
        Vec::new()
    }
}
