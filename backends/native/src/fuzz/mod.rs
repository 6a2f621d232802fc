//! The `difffuzz` component: the search of `pbt`, steered by coverage and helped by a solver.
//!
//! The search runs instrumented libraries. Whatever it finds is shrunk and confirmed on the plain
//! ones.

mod corpus;
mod guide;
mod havoc;
mod mutate;
mod operands;
#[cfg(test)]
mod tests;

pub use corpus::Entry;
pub use guide::Guide;

use crate::Settings;
use crate::domain::Domain;
use crate::protocol::Fault;
use crate::testing::{Run, refusal};
use crate::worker::Bench;
use serde::{Deserialize, Serialize};
use veq_core::work::Work;
use veq_core::work::native::{
    LONGEST_SURVEY_PATIENCE, SOLVER_TURN, SURVEY_PATIENCE_PARTS, nominal_time,
};
use veq_core::{Case, Component, Evidence, Verdict};

/// How hard [`fuzz`](crate::fuzz()) tries.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Fuzzing {
    /// How many cases to compare. Without it, the search ends when coverage stops growing.
    pub executions: Option<u64>,
    /// How many inputs are drawn before any is mutated.
    pub initial_inputs: u64,
    /// The most elements in the lists of those inputs.
    pub input_len: Option<usize>,
    /// The work without new coverage after which the search ends.
    pub patience: Work,
    /// The work that the solver may do in all.
    pub solver_work: Work,
}

/// What [`fuzz`](crate::fuzz()) found.
#[derive(Serialize, Deserialize)]
pub struct Fuzzed {
    pub evidence: Evidence,
    /// The inputs that are worth starting from next time.
    pub corpus: Vec<Case>,
    /// Those of them, and some heavier ones, that are known to meet the whole precondition.
    pub admitted: Vec<Case>,
    /// For each side and block.
    pub visits: [Vec<Visit>; 2],
}

/// How far the inputs that met the whole precondition got with one block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Visit {
    Never,
    /// Only on the way to a panic, which may have come in the middle of the block.
    Entered,
    Finished,
}

/// A survey would add too much to a search that is asked for fewer cases than this.
const FEW_EXECUTIONS: u64 = 10_000;

pub fn search(bench: &mut Bench, settings: Settings, fuzzing: Fuzzing) -> Result<Fuzzed, Fault> {
    let harness = bench.harness.clone();
    let domain = Domain::new(&harness.shapes);
    if let Some(reason) = refusal(&harness, &domain) {
        return Ok(Fuzzed {
            evidence: Evidence::new(Component::DiffFuzz, Verdict::unknown(reason)),
            corpus: Vec::new(),
            admitted: Vec::new(),
            visits: Default::default(),
        });
    }
    let mut guide = Guide::new(bench, &settings, fuzzing)?;
    let mut run = Run::new(&harness, &domain, settings)?;
    let (given, mut solved) = (run.settings.first.len(), 0);
    loop {
        run.search(bench, Some(&mut guide))?;
        if run.is_over() || bench.meter.is_spent() {
            break;
        }
        if guide.wants_help() {
            let asked = bench.meter.now();
            let turn = guide.solver_work_left().min(SOLVER_TURN);
            let mut offered =
                bench.ask_solver(guide.take_news(), turn.min(bench.meter.remaining() / 2));
            offered.retain(|case| harness.admits(case));
            guide.note_help(run.tally.work, bench.meter.since(asked), offered.len());
            solved += offered.len();
            run.settings.first.append(&mut offered);
        } else if guide.is_finished(&run.tally) {
            break;
        }
    }
    let searched = nominal_time(run.tally.work).as_secs_f64();
    let mut evidence = run.evidence();
    evidence.component = Component::DiffFuzz;
    let kept = guide.corpus.len();
    evidence.facts.extend([
        ("search".into(), format!("{searched:.3} seconds of work")),
        (
            "corpus".into(),
            format!("{kept} kept, {given} from earlier runs, {solved} from the solver"),
        ),
    ]);
    Ok(guide.conclude(evidence))
}

pub fn survey(bench: &mut Bench, settings: Settings, fuzzing: Fuzzing) -> Result<Fuzzed, Fault> {
    let harness = bench.harness.clone();
    let domain = Domain::new(&harness.shapes);
    // A costly clause is too slow to check on unoptimised code.
    let mut clauses = harness.calls.iter().flat_map(|call| &call.clauses);
    let is_brief = fuzzing
        .executions
        .is_some_and(|count| count < FEW_EXECUTIONS);
    let draws = !is_brief && !clauses.any(|clause| clause.costly);
    let fuzzing = Fuzzing {
        executions: None,
        initial_inputs: 0,
        patience: (fuzzing.patience / SURVEY_PATIENCE_PARTS).min(LONGEST_SURVEY_PATIENCE),
        solver_work: Work::ZERO,
        ..fuzzing
    };
    let mut guide = Guide::new(bench, &settings, fuzzing)?;
    let mut run = Run::again(&harness, &domain, settings, draws)?;
    run.search(bench, Some(&mut guide))?;
    Ok(guide.conclude(run.evidence()))
}
