//! Proves changed functions from their MIR, before any harness is built.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;
use veq_build::mir::{line, program};
use veq_build::rustc::{Compiler, support};
use veq_core::work::Budget;
use veq_core::work::prover::LOCKSTEP;
use veq_core::{Key, Side};
use veq_db::persist::Persisted;
use veq_db::{Comparison, Db, Event, unwind_if_cancelled};
use veq_items::changes::{Changes, Equivalence, Goal, Proofs};
use veq_items::inventory::Inventory;
use veq_lockstep::{Library, Obstacle, Question, Simulation};
use veq_mir::Definitions;
use veq_solvers::{OutsideSolver, Role};

pub struct Proved {
    pub simulation: Simulation,
    /// Whether the store did not have it.
    pub is_new: bool,
}

impl Equivalence for Proved {
    type Obstacle = Obstacle;

    fn assumes(&self, name: &str) -> bool {
        self.simulation.assumes(name)
    }

    fn inlined(&self, side: usize) -> Vec<usize> {
        self.simulation.inlined(side).collect()
    }

    fn serves_callers(&self) -> bool {
        self.simulation.serves_callers()
    }
}

pub struct Attempts {
    pub proofs: Proofs<Proved>,
    /// False if something that may pass, such as a full disk, stood in the way of a proof.
    pub is_repeatable: bool,
}

/// What every proof of one comparison reads.
struct Code {
    sides: [veq_lockstep::Side; 2],
    library: Library,
}

/// `None` where the proof does not apply.
pub fn prove(
    db: &dyn Db,
    comparison: Comparison,
    changes: &Changes,
    inventories: [&Inventory; 2],
) -> Option<Attempts> {
    let settings = comparison.rules(db).lockstep.as_ref()?;
    let [Some(old), Some(new)] = inventories.map(|it| it.definitions.as_ref()) else {
        return None;
    };
    let load = || -> Option<Code> {
        let side = |side, definitions: &Definitions| {
            let program = program(db, comparison, side)?;
            Some(veq_lockstep::Side::new(program, definitions.clone()))
        };
        Some(Code {
            sides: [side(Side::Old, old)?, side(Side::New, new)?],
            library: library(&Compiler::new(db, comparison))?,
        })
    };
    let solver = settings.confirmed_by.as_ref().map(|solver| {
        let role = Role::Confirms(LOCKSTEP);
        OutsideSolver::new(solver.path.clone(), solver.arguments.clone(), role)
    });
    let sees = inventories[0].sees.or(inventories[1].sees);
    let surroundings = Key::of(
        "surroundings",
        &(
            Compiler::new(db, comparison).key(),
            [old, new].map(Definitions::without_offsets),
            inventories.map(|it| it.bodies),
            sees,
            settings,
        ),
    );
    let mut code = None;
    let mut is_repeatable = true;
    let mut prove = |goal: &Goal| {
        let inputs = (
            surroundings,
            goal.items,
            goal.contents,
            goal.unshared,
            goal.has_unsafe,
        );
        let stored = Persisted::new(&**db.host(), "lockstep", &inputs);
        let proved = |is_new| move |simulation| Proved { simulation, is_new };
        if let Some(found) = stored.load::<Result<Simulation, Obstacle>>() {
            return found.map(proved(false));
        }
        let start = Instant::now();
        let code = db
            .host()
            .runs_checkers()
            .then(|| code.get_or_insert_with(load).as_ref());
        let Some(code) = code.flatten() else {
            is_repeatable = false;
            return Err(String::from("it did not run").into());
        };
        let question = Question {
            sides: code.sides.each_ref(),
            items: goal.items,
            library: &code.library,
            unshared: goal.unshared,
            has_unsafe: goal.has_unsafe,
            sees,
            checks_overflow: !comparison.profile(db).release,
            solver: solver.clone(),
        };
        let found = attempt(db, &question);
        let label = &inventories[1].items[goal.items[1]].label;
        db.host()
            .note(Event::Attempted(label.clone(), start.elapsed()));
        // An outside solver is timed by the clock.
        if found.is_ok() || solver.is_none() {
            stored.save(&found);
        } else {
            is_repeatable = false;
        }
        found.map(proved(true))
    };
    // An obstacle is published with the plan, and the numbers in it may come from a secret.
    let has_secrets = db.host().secrets().key().is_some();
    let proofs = changes.prove(|goal| {
        prove(goal).map_err(|obstacle| match has_secrets {
            true => obstacle.without_numbers(),
            false => obstacle,
        })
    });
    if !is_repeatable {
        db.report_untracked_read();
    }
    Some(Attempts {
        proofs,
        is_repeatable,
    })
}

/// A fault in veq costs this one proof.
fn attempt(db: &dyn Db, question: &Question) -> Result<Simulation, Obstacle> {
    let budget = Budget::new(LOCKSTEP, db.host().cancel());
    let found = catch_unwind(AssertUnwindSafe(|| veq_lockstep::prove(question, &budget)));
    unwind_if_cancelled(db);
    let is_disputed = question
        .solver
        .as_ref()
        .is_some_and(OutsideSolver::has_disputed);
    match found {
        Ok(found) if !is_disputed => found,
        _ => Err(String::from("veq itself failed; please report this").into()),
    }
}

/// Says where the sides part, and how. It runs rustc for the lines.
pub fn explain(db: &dyn Db, comparison: Comparison, obstacle: &Obstacle) -> String {
    let place = |side: Side| {
        let (file, line) = line(db, comparison, side, obstacle.spots?[side as usize])?;
        Some(match file.as_str() {
            veq_build::shadow::ROOT => format!("line {line} of {side}"),
            _ => format!("{file}:{line} of {side}"),
        })
    };
    let mut text = match Side::BOTH.map(place) {
        [Some(old), Some(new)] => format!("at {old} and {new}, "),
        _ => String::new(),
    };
    if !obstacle.conditions.is_empty() {
        text += &format!("where `{}`, ", obstacle.conditions.join("` and `"));
    }
    text + &obstacle.reason
}

fn library(compiler: &Compiler) -> Option<Library> {
    let [plain, inlined] = [&[][..], &veq_lockstep::INLINING]
        .map(|flags| support::mir_of(compiler, veq_lockstep::SOURCES, flags).ok());
    Library::new(plain?, inlined?)
}
