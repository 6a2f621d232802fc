//! Decides a query on a graph. Cheap methods go first; then all take turns, each with an effort
//! that grows, counted in work and not in time, so that every run gives the same answer.

use crate::Reason;
use crate::circuit::{Cone, Graph, Lit};
use crate::goal::{GATES_PER_CONFLICT, Goal, conjuncts, is_contradictory};
use crate::patterns::{exhaust, scatter, surround, witness};
use crate::sat::{Allowance, Outcome, Sat};
use crate::sweep::{Merged, Sweep};
use rustc_hash::FxHashSet;
use veq_terms::value::Random;

/// The effort of the first turn, in conflicts.
const FIRST_EFFORT: u64 = 250;
/// The longest turn. Memory for learned clauses is checked between turns.
const MAX_EFFORT: u64 = 128_000;
/// The most turns in a row that diagrams get.
const MAX_EXTRA_TURNS: usize = 16;
/// A larger circuit takes too long to give to CaDiCaL for a brief try.
const BRIEF_GATES: usize = 60_000;

/// Leaves the function if an outcome settles the query.
macro_rules! settle {
    ($outcome:expr) => {
        match $outcome? {
            Outcome::Open => {}
            settled => return Ok(settled),
        }
    };
}

#[derive(Default)]
pub(crate) struct Search {
    /// The solver that easy queries share, made when it is first needed.
    sat: Option<Sat>,
    merged: Merged,
    /// The inputs that are 1 in the last model.
    ones: FxHashSet<usize>,
    random: Random,
}

impl Search {
    /// An input's value in the last model.
    pub fn value(&self, input: Lit) -> bool {
        self.ones.contains(&input.node())
    }

    pub fn memory_bytes(&self) -> usize {
        self.sat.as_ref().map_or(0, Sat::memory_bytes)
    }

    /// Whether the roots can all be true.
    pub fn is_satisfiable(
        &mut self,
        graph: &mut Graph,
        roots: &[Lit],
        allowance: &mut Allowance,
    ) -> Result<bool, Reason> {
        let limit = allowance.limit;
        let outcome = match self.try_briefly(graph, roots, allowance)? {
            Outcome::Open => {
                self.sat = None;
                persevere(graph, roots, &mut self.merged, allowance)?
            }
            settled => settled,
        };
        allowance.limit = limit;
        let Outcome::Sat(ones) = outcome else {
            return Ok(false);
        };
        self.ones = ones;
        Ok(true)
    }

    fn try_briefly(
        &mut self,
        graph: &mut Graph,
        roots: &[Lit],
        allowance: &mut Allowance,
    ) -> Result<Outcome, Reason> {
        let conjuncts = conjuncts(graph, roots);
        if is_contradictory(&conjuncts) {
            return Ok(Outcome::Unsat);
        }
        let cone = Cone::new(graph, &conjuncts, &allowance.limit)?;
        settle!(self.guess(&cone, allowance));
        settle!(exhaust(&cone, 16 * GATES_PER_CONFLICT, &allowance.limit));
        if cone.gates.len() > BRIEF_GATES && allowance.conflicts > 4 * FIRST_EFFORT {
            return Ok(Outcome::Open);
        }
        self.sat.take_if(|sat| sat.dwarfs(&cone));
        self.sat.get_or_insert_with(Sat::new).solve(
            graph,
            &cone,
            &conjuncts,
            FIRST_EFFORT,
            allowance,
        )
    }

    /// Simulates patterns near the last model, which often meets most of a path condition, and
    /// then random ones.
    fn guess(&mut self, cone: &Cone, allowance: &Allowance) -> Result<Outcome, Reason> {
        let mut values = vec![0; cone.gates.len()];
        for attempt in 0..7usize {
            match attempt.checked_sub(1) {
                None => surround(cone, &self.ones, &mut self.random, &mut values),
                Some(style) => scatter(cone, style, &mut self.random, &mut values),
            }
            let limit = &allowance.limit;
            settle!(limit.check().map(|()| witness(cone, &mut values, limit)));
        }
        Ok(Outcome::Open)
    }
}

/// Goes on until the query is settled or the allowance is spent: the outcome is never `Open`.
pub(crate) fn persevere(
    graph: &mut Graph,
    roots: &[Lit],
    merged: &mut Merged,
    allowance: &mut Allowance,
) -> Result<Outcome, Reason> {
    let (limit, mut effort, mut patience) = (allowance.limit, FIRST_EFFORT, FIRST_EFFORT);
    let Some(mut goal) = Goal::new(graph, roots, &limit)? else {
        return Ok(Outcome::Unsat);
    };
    let mut sweep = Sweep::new(&goal.cone, patience);
    let (diagram_cone, mut race) = goal.race(graph, &limit)?;
    loop {
        effort = (2 * effort).min(MAX_EFFORT);
        allowance.limit = limit.less_memory(goal.memory_bytes());
        settle!(goal.enumerate(effort, &allowance.limit));
        // A conflict costs more in a larger circuit. Diagrams that get on well keep their turn.
        let steps = effort.min(allowance.conflicts)
            * (diagram_cone.gates.len() as u64 / 32).clamp(64, 4096);
        for _ in 0..MAX_EXTRA_TURNS {
            let before = race.progress();
            settle!(race.advance(&diagram_cone, steps, &allowance.limit));
            if race.progress() - before < (1.0 - before) / MAX_EXTRA_TURNS as f64 {
                break;
            }
        }
        let limit = limit.less_memory(race.memory_bytes());
        allowance.limit = limit.less_memory(goal.memory_bytes());
        settle!(sweep.advance(graph, &goal.cone, merged, effort, allowance));
        if let Some(roots) = sweep.roots(&goal.cone) {
            let Some(swept) = Goal::new(graph, &roots, &limit)? else {
                return Ok(Outcome::Unsat);
            };
            // Starting again loses what was learned, which a few merges do not make up for.
            if swept.cone.gates.len() * 10 < goal.cone.gates.len() * 9 {
                goal = swept;
            }
            patience = patience.saturating_mul(8);
            sweep = Sweep::new(&goal.cone, patience.min(MAX_EFFORT));
            sweep.postpone(patience);
        }
        allowance.limit = limit.less_memory(sweep.memory_bytes());
        settle!(goal.advance(graph, effort, allowance));
    }
}
