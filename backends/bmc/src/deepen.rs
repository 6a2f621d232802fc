//! Compares the sides within ever larger bounds, assuming each clause once it is needed.

use crate::prover::Prover;
use veq_core::Verdict;
use veq_core::work::prover::{
    FURTHER_LEVEL, HUNT, HUNTED_SEQUENCE, RETRY_WITH_CUTS, TRIFLING_LEVEL,
};
use veq_core::work::{Budget, Work};
use veq_kernel::Proof;
use veq_kernel::machine::Halt;
use veq_kernel::rules::bounded::{Failure, Level, call_sequences};

/// A loop that some input takes round more often than this is treated as having no end in sight.
const MOST_ITERATIONS: u64 = 300;
/// The bounds that are tried in turn.
const LEVELS: [usize; 8] = [1, 2, 3, 4, 6, 8, 12, 16];
/// The level that is worth the whole budget.
const USEFUL_LEVEL: usize = 3;
/// The level after which only a trifling cost is paid for the next.
const AMPLE_LEVEL: usize = 8;
/// How many times the cost of one level the next is taken to cost.
const LEAST_GROWTH: f64 = 2.0;
const MOST_GROWTH: f64 = 8.0;
/// The longest sequences of calls.
const MOST_CALLS: usize = 3;

const NO_INPUT: &str = "no input within the prover's bounds can be built, meets the precondition and has an outcome to compare";

impl Prover<'_> {
    /// First tries to follow every loop to its end. Then raises the bounds while that is cheap.
    pub fn deepen(&mut self, budget: &Budget) -> Result<Proof, Verdict> {
        let mut budget = budget.clone();
        let mut best = None;
        let mut position = 0;
        let mut cuts = false;
        let mut last_cost = Work::MAX;
        let whole = self.budget.remaining();
        let obstacle = loop {
            let size = LEVELS[position];
            let level = Level {
                size,
                iterations: if cuts {
                    2 * size as u64
                } else {
                    MOST_ITERATIONS
                },
                cuts,
            };
            let start = budget.spent();
            let is_useful = position > 0 && LEVELS[position - 1] >= USEFUL_LEVEL;
            let allowed = if is_useful {
                budget.at_most(whole * FURTHER_LEVEL)
            } else {
                budget.clone()
            };
            match self.comparison.cover(level, &mut self.replayer, &allowed) {
                Ok(covered) => {
                    let is_last = covered.is_whole
                        || position + 1 == LEVELS.len()
                        || self.harness.sequences && size == MOST_CALLS;
                    // The first level alone says too little to be worth a verdict.
                    best = covered.proof.filter(|proof| proof.is_whole() || size > 1);
                    let cost = budget.spent().saturating_sub(start);
                    let share = if size >= AMPLE_LEVEL {
                        TRIFLING_LEVEL
                    } else {
                        FURTHER_LEVEL
                    };
                    let is_too_costly = next_cost(last_cost, cost) > whole * share;
                    if is_last || size >= USEFUL_LEVEL && best.is_some() && is_too_costly {
                        break None;
                    }
                    position += 1;
                    last_cost = cost;
                }
                Err(Failure::Final(verdict)) => return Err(verdict),
                Err(Failure::Vacuous(furthest)) => {
                    self.witness = furthest;
                    return Err(Verdict::Vacuous {
                        clause: "kani::assume".into(),
                    });
                }
                Err(Failure::Needs(clause)) => self.comparison.assume(clause),
                Err(Failure::Halted(Halt::Unbounded)) if !cuts => {
                    cuts = true;
                    last_cost = Work::MAX;
                }
                // Fewer iterations may still show a fault, or give a weaker proof.
                Err(Failure::Halted(Halt::Time))
                    if !cuts
                        && !is_useful
                        && self.comparison.longest_loop() > 2 * size as u64
                        && !self.comparison.has_reached_solver() =>
                {
                    cuts = true;
                    budget = budget.at_most(whole * RETRY_WITH_CUTS);
                    self.comparison.renew_machine();
                }
                Err(Failure::Halted(halt)) => break Some(halt.to_string()),
                Err(Failure::Open(reason)) => break Some(reason),
            }
        };
        let Some(proof) = best else {
            return Err(Verdict::unknown(obstacle.unwrap_or(NO_INPUT.into())));
        };
        self.beyond_bounds = obstacle;
        Ok(proof)
    }

    /// Gives each sequence of two calls a moment, in which a fault in hidden state often shows.
    pub fn hunt(&mut self) -> Option<Verdict> {
        let harness = self.harness;
        let each = self.budget.remaining() * HUNTED_SEQUENCE;
        let budget = self.budget.part(HUNT);
        let level = Level {
            size: 2,
            iterations: MOST_ITERATIONS,
            cuts: true,
        };
        let mut too_large = vec![false; harness.calls.len()];
        let mut sequences = call_sequences(harness, level.size);
        sequences.sort_by_key(|calls| {
            let mutating = calls.iter().filter(|&&call| harness.calls[call].mutates);
            (calls.len(), mutating.count())
        });
        for calls in sequences {
            if budget.is_spent() || calls.iter().any(|&call| too_large[call]) {
                continue;
            }
            let share = budget.at_most(each);
            match self
                .comparison
                .hunt(&calls, level, &mut self.replayer, &share)
            {
                Err(Failure::Final(verdict)) => return Some(verdict),
                Err(Failure::Needs(clause)) => self.comparison.assume(clause),
                _ if calls.len() == 1 => {
                    too_large[calls[0]] = !self.comparison.has_reached_solver()
                }
                _ => {}
            }
        }
        None
    }
}

/// What the next level is likely to cost, if costs go on growing as they did from the last to this.
fn next_cost(last: Work, this: Work) -> Work {
    let growth = this.as_nanos() as f64 / last.as_nanos().max(1) as f64;
    Work::from_nanos((this.as_nanos() as f64 * growth.clamp(LEAST_GROWTH, MOST_GROWTH)) as u64)
}
