//! Compares the sides within ever larger bounds, assuming each clause once it is needed.

use crate::compare::{Agreement, Failure};
use crate::input::{Extent, Input};
use crate::machine::{Bound, Halt};
use crate::prover::Prover;
use crate::trace::ClauseId;
use std::collections::BTreeMap;
use veq_core::work::prover::{
    FORMULA, FURTHER_LEVEL, HUNT, HUNTED_SEQUENCE, RETRY_WITH_CUTS, TRIFLING_LEVEL, Unit,
};

use veq_core::work::{Budget, Work};
use veq_core::{Harness, Verdict};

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
/// The terms after which the next comparison starts on a new machine.
const STALE_TERMS: usize = 100_000;

type Bounds = BTreeMap<String, u64>;

impl Prover<'_> {
    /// First tries to follow every loop to its end. Then raises the bounds while that is cheap.
    pub fn deepen(&mut self, budget: &Budget) -> Verdict {
        let mut budget = budget.clone();
        let (mut best, mut agreement) = (None, Agreement::default());
        let (mut position, mut cuts, mut last_cost) = (0, false, Work::MAX);
        let whole = self.budget.remaining();
        let failure = loop {
            let level = LEVELS[position];
            let start = budget.spent();
            let is_useful = position > 0 && LEVELS[position - 1] >= USEFUL_LEVEL;
            let allowed = if is_useful {
                budget.at_most(whole * FURTHER_LEVEL)
            } else {
                budget.clone()
            };
            agreement.cuts.clear();
            self.machine.longest_loop = 0;
            match self.try_level(level, cuts, &mut agreement, &allowed) {
                Ok(bounds) => {
                    let is_last = bounds.is_empty()
                        || position + 1 == LEVELS.len()
                        || (self.harness.sequences && level == MOST_CALLS);
                    // The first level alone says too little to be worth a verdict.
                    best = Some(bounds).filter(|bounds| {
                        (bounds.is_empty() || level > 1) && (agreement.returns || agreement.panics)
                    });
                    let cost = budget.spent().saturating_sub(start);
                    let next_cost = next_cost(last_cost, cost);
                    let limit = if level >= AMPLE_LEVEL {
                        whole * TRIFLING_LEVEL
                    } else {
                        whole * FURTHER_LEVEL
                    };
                    if is_last || (level >= USEFUL_LEVEL && best.is_some() && next_cost > limit) {
                        break None;
                    }
                    (position, last_cost) = (position + 1, cost);
                }
                Err(Failure::Final(verdict)) => return verdict,
                Err(Failure::Needs(clause)) => self.assume(clause),
                Err(Failure::Halted(Halt::Unbounded)) if !cuts => {
                    (cuts, last_cost) = (true, Work::MAX)
                }
                // Fewer iterations may still show a fault, or give a weaker proof.
                Err(Failure::Halted(halt))
                    if !cuts
                        && !is_useful
                        && self.machine.longest_loop > 2 * level as u64
                        && !self.is_solving
                        && halt == Halt::Time =>
                {
                    (cuts, budget) = (true, budget.at_most(whole * RETRY_WITH_CUTS));
                    self.renew_machine();
                }
                Err(Failure::Halted(halt)) => break Some(halt.to_string()),
                Err(Failure::Open(reason)) => break Some(reason),
            }
        };
        self.conclude(best, failure, &agreement)
    }

    /// Gives each sequence of two calls a moment, in which a fault in hidden state often shows.
    pub fn hunt(&mut self) -> Option<Verdict> {
        let harness = self.harness;
        let each = self.budget.remaining() * HUNTED_SEQUENCE;
        let budget = self.budget.part(HUNT);
        let mut too_large = vec![false; harness.calls.len()];
        let mut sequences = call_sequences(harness, 2);
        sequences.sort_by_key(|calls| {
            (
                calls.len(),
                calls
                    .iter()
                    .filter(|&&call| harness.calls[call].mutates)
                    .count(),
            )
        });
        self.is_hunting = true;
        for calls in sequences {
            if budget.is_spent() || calls.iter().any(|&call| too_large[call]) {
                continue;
            }
            self.renew_machine();
            let extent = Extent {
                calls: &calls,
                has_receiver: true,
                lengths: Some(&|_| 1),
                depth: 2,
                widths: &self.widths,
            };
            self.machine.input = Input::symbolic(harness, &extent, &mut self.machine.terms)?;
            match self.compare_within(
                MOST_ITERATIONS,
                true,
                &mut Agreement::default(),
                &budget.at_most(each),
            ) {
                Err(Failure::Final(verdict)) => return Some(verdict),
                Err(Failure::Needs(clause)) => self.assume(clause),
                Err(_) if calls.len() == 1 => too_large[calls[0]] = !self.is_solving,
                _ => {}
            }
        }
        None
    }

    fn assume(&mut self, clause: ClauseId) {
        self.assumed.push(clause);
        self.assumed.sort_unstable();
    }

    fn conclude(
        &mut self,
        bounds: Option<Bounds>,
        failure: Option<String>,
        agreement: &Agreement,
    ) -> Verdict {
        let Some(bounds) = bounds else {
            let no_input = "no input within the prover's bounds can be built, meets the precondition and has an outcome to compare";
            return Verdict::unknown(failure.unwrap_or(no_input.into()));
        };
        if !agreement.returns {
            self.facts
                .push(("note".into(), "both sides panic on every input".into()));
        }
        if bounds.is_empty() {
            return Verdict::Proved;
        }
        self.facts
            .extend(failure.map(|reason| ("beyond the bounds".into(), reason)));
        Verdict::Bounded { bounds }
    }

    /// Compares the sides on all inputs up to a level, and gives the bounds that left some out.
    fn try_level(
        &mut self,
        level: usize,
        cuts: bool,
        agreement: &mut Agreement,
        budget: &Budget,
    ) -> Result<Bounds, Failure> {
        let (harness, mut bounds) = (self.harness, Bounds::new());
        let iterations = if cuts {
            2 * level as u64
        } else {
            MOST_ITERATIONS
        };
        let iterations = iterations.max(harness.claim.as_ref().map_or(0, |claim| claim.iterations));
        for calls in call_sequences(harness, level) {
            let mut lengths = Vec::new();
            loop {
                if self.machine.terms.len() > STALE_TERMS {
                    self.renew_machine();
                }
                let length = |list: usize| lengths.get(list).copied().unwrap_or(0);
                let extent = Extent {
                    calls: &calls,
                    has_receiver: true,
                    lengths: Some(&length),
                    depth: level,
                    widths: &self.widths,
                };
                let input = Input::symbolic(harness, &extent, &mut self.machine.terms)
                    .ok_or(Failure::Halted(Halt::Size))?;
                budget.count(Unit::Run, 1);
                let is_shallow = input.is_shallow;
                lengths.clone_from(&input.lengths);
                bounds.extend((!lengths.is_empty()).then(|| ("length".into(), level as u64)));
                bounds.extend(is_shallow.then(|| ("depth".into(), level as u64)));
                let key = (calls.clone(), lengths.clone());
                if !self.settled.contains(&key) {
                    self.machine.input = input;
                    self.compare_within(iterations, cuts, agreement, budget)?;
                    self.settled
                        .extend((!is_shallow && agreement.cuts.is_empty()).then_some(key));
                } else if budget.is_spent() {
                    return Err(Failure::Halted(Halt::Time));
                }
                // Later lengths may be those of lists inside an earlier one, so they start again.
                let Some(last) = lengths.iter().rposition(|&length| length < level) else {
                    break;
                };
                lengths.truncate(last + 1);
                lengths[last] += 1;
            }
        }
        for bound in &agreement.cuts {
            let (name, value) = match bound {
                Bound::Iterations => ("iterations", iterations),
                Bound::Depth => ("depth", iterations),
                Bound::Bytes => ("bytes", self.machine.limits.bytes()),
            };
            bounds.entry(name.into()).or_insert(value);
        }
        bounds.extend(harness.sequences.then(|| ("calls".into(), level as u64)));
        Ok(bounds)
    }

    fn compare_within(
        &mut self,
        iterations: u64,
        cuts: bool,
        agreement: &mut Agreement,
        budget: &Budget,
    ) -> Result<(), Failure> {
        let limits = &mut self.machine.limits;
        (limits.iterations, limits.must_finish) = (iterations, !cuts);

        limits.budget = budget.at_most(self.budget.remaining() * FORMULA);
        limits.allow_work(self.machine.terms.len());
        self.compare(agreement, budget)
    }
}

/// What the next level is likely to cost, if costs go on growing as they did from the last to this.
fn next_cost(last: Work, this: Work) -> Work {
    let growth = this.as_nanos() as f64 / last.as_nanos().max(1) as f64;
    Work::from_nanos((this.as_nanos() as f64 * growth.clamp(LEAST_GROWTH, MOST_GROWTH)) as u64)
}

/// The sequences of up to `count` calls. Only a last call need be one that changes nothing.
fn call_sequences(harness: &Harness, count: usize) -> Vec<Vec<usize>> {
    let mut sequences: Vec<Vec<usize>> = (0..harness.calls.len()).map(|call| vec![call]).collect();
    let mut next = 0;
    while let Some(sequence) = sequences.get(next).filter(|_| harness.sequences).cloned() {
        if sequence.len() < count && sequence.iter().all(|&call| harness.calls[call].mutates) {
            sequences
                .extend((0..harness.calls.len()).map(|call| [&sequence[..], &[call]].concat()));
        }
        next += 1;
    }
    sequences
}
