//! Chooses the bounds and the clauses for each comparison, and gives the verdict.

use crate::Settings;
use crate::compare::{Agreement, Failure};
use crate::input::{Extent, Input, Widths};
use crate::lemma::Proof;
use crate::machine::{Bound, Halt, Machine};
use crate::precondition;
use crate::trace::{self, ClauseId};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};
use veq_core::{Budget, Case, Component, Evidence, Harness, Replay, Replayed, Verdict};
use veq_ir::Program;

/// A loop that some input takes round more often than this is treated as having no end in sight.
const MOST_ITERATIONS: u64 = 300;
/// The bounds that are tried in turn.
const LEVELS: [usize; 8] = [1, 2, 3, 4, 6, 8, 12, 16];
/// The level that is worth the whole budget.
const USEFUL_LEVEL: usize = 3;
/// The level after which only a trifling cost is paid for the next.
const AMPLE_LEVEL: usize = 8;
/// The longest sequences of calls.
const MOST_CALLS: usize = 3;
/// The terms after which the next comparison starts on a new machine.
const STALE_TERMS: usize = 100_000;

/// Checks that two sides of a harness behave alike. `programs` holds the old side, then the new.
pub fn check(
    harness: &Harness,
    programs: [&Program; 2],
    settings: &Settings,
    replay: &mut dyn Replay,
    budget: &Budget,
) -> Evidence {
    let (start, time, mut spent) = (Instant::now(), budget.remaining(), Duration::ZERO);
    let visit = settings
        .library
        .as_ref()
        .map(|library| library.visit(programs, settings, budget));
    let by_lemmas = || visit.as_ref()?.prove(harness, false, &mut spent);
    let proof = catch_unwind(AssertUnwindSafe(by_lemmas)).unwrap_or_default();
    let budget = &Budget::new(time.saturating_sub(spent), budget.cancel.clone());
    let is_by_lemmas = proof.is_some();
    let mut prover = Prover {
        harness,
        programs,
        settings,
        replay,
        budget,
        machine: Machine::new(programs, &harness.shapes, settings, budget),
        assumed: precondition::translated(harness, false),
        witness: settings.witness.clone(),
        widths: Widths::default(),
        settled: FxHashSet::default(),
        facts: Vec::new(),
        spent: Spent::default(),
        dumped: 0,
        suspicion: None,
        is_solving: false,
        is_hunting: false,
    };
    // A fault in the prover must cost no more than this verdict.
    let verdict =
        catch_unwind(AssertUnwindSafe(|| prover.verdict(proof))).unwrap_or_else(|payload| {
            let message = payload
                .downcast_ref::<String>()
                .map(String::as_str)
                .or(payload.downcast_ref::<&str>().copied());
            Verdict::unknown(format!(
                "the prover failed, which is a fault in veq: {}",
                message.unwrap_or("it panicked")
            ))
        });
    prover.renew_machine();
    let Prover {
        mut facts,
        witness,
        spent,
        ..
    } = prover;
    if let Some(visit) = visit.filter(|_| is_by_lemmas) {
        witness
            .iter()
            .for_each(|witness| visit.keep_witness(harness, witness));
        return Evidence {
            witness,
            facts,
            ..Evidence::new(Component::Bmc, verdict)
        };
    }
    facts.push((
        "solver".into(),
        format!(
            "{} queries in {:.3} s",
            spent.queries,
            spent.solving.as_secs_f64()
        ),
    ));
    facts.push((
        "execution".into(),
        format!("{} operations, {} terms", spent.steps, spent.terms),
    ));
    Evidence {
        seconds: start.elapsed().as_secs_f64(),
        witness,
        facts,
        ..Evidence::new(Component::Bmc, verdict)
    }
}

/// The evidence, if a stored proof still stands once the pairs that it leans on are proved again.
pub fn standing(
    harness: &Harness,
    programs: [&Program; 2],
    settings: &Settings,
    budget: &Budget,
) -> Option<Evidence> {
    let visit = settings.library.as_ref()?.visit(programs, settings, budget);
    let witness = visit.witness(harness);
    (witness.is_some() || trace::clauses(harness).next().is_none()).then_some(())?;
    let by_lemmas = || visit.prove(harness, true, &mut Duration::default());
    let Proof {
        clauses, mut facts, ..
    } = catch_unwind(AssertUnwindSafe(by_lemmas)).ok()??;
    facts.extend(assumptions(harness, &clauses));
    Some(Evidence {
        witness,
        facts,
        ..Evidence::new(Component::Bmc, Verdict::Proved)
    })
}

/// The fact that lists the clauses that a proof leans on.
fn assumptions(harness: &Harness, clauses: &[ClauseId]) -> Option<(String, String)> {
    let texts = clauses
        .iter()
        .map(|&(call, index)| harness.calls[call].clauses[index].text.as_str());
    (!clauses.is_empty()).then(|| ("assumed".into(), Vec::from_iter(texts).join(", ")))
}

pub(crate) struct Prover<'a> {
    pub harness: &'a Harness,
    pub programs: [&'a Program; 2],
    pub replay: &'a mut dyn Replay,
    pub budget: &'a Budget,
    pub machine: Machine<'a>,
    /// The clauses that the proof leans on, in order.
    pub assumed: Vec<ClauseId>,
    /// How many queries have been offered to the dump folder.
    pub dumped: usize,
    /// What a replay has shown against the pair, short of a counterexample.
    pub suspicion: Option<String>,
    /// Whether the last comparison got as far as the solver.
    pub is_solving: bool,
    /// Whether only a fault is sought, so that no query is worth much effort.
    pub is_hunting: bool,
    pub settings: &'a Settings,
    pub witness: Option<Case>,
    pub widths: Widths,
    /// The calls and lengths for which the sides agree with no other bound.
    settled: FxHashSet<(Vec<usize>, Vec<usize>)>,
    pub facts: Vec<(String, String)>,
    spent: Spent,
}

/// The work of the machines that were given up.
#[derive(Default)]
struct Spent {
    queries: u64,
    solving: Duration,
    steps: u64,
    terms: usize,
}

type Bounds = BTreeMap<String, u64>;

impl Prover<'_> {
    fn verdict(&mut self, proof: Option<Proof>) -> Verdict {
        let harness = self.harness;
        let lacks_witness = self.witness.is_none() && trace::clauses(harness).next().is_some();
        if lacks_witness && let Some(verdict) = self.vacuity(false) {
            return verdict;
        }
        self.widths = precondition::widths(&mut self.machine, harness, &self.assumed);
        let (share, overtime) = (
            if harness.sequences { 12 } else { 1 },
            self.budget.remaining() / 4,
        );
        let budget = self
            .budget
            .at_most(self.budget.remaining() / share / 10 * if lacks_witness { 9 } else { 10 });
        let mut verdict = match proof {
            Some(Proof { clauses, facts, .. }) => {
                (self.assumed, self.facts) = (clauses, facts);
                Verdict::Proved
            }
            None => self.deepen(&budget),
        };
        // Induction alone could prove what no input gets through.
        let has_input = matches!(verdict, Verdict::Bounded { .. })
            || (self.witness.is_some() && !harness.draws());
        if !harness.sequences && has_input && !verdict.is_final() && self.suspicion.is_none() {
            verdict = self.induct(&budget).unwrap_or(verdict);
        }
        if harness.sequences && matches!(verdict, Verdict::Unknown { .. }) {
            verdict = self.hunt().unwrap_or(verdict);
        } else if matches!(verdict, Verdict::Unknown { .. })
            && self.witness.is_none()
            && harness.claim.is_none()
        {
            let budget = Budget::new(overtime, self.budget.cancel.clone());
            verdict = self.seek_repeat(&budget).unwrap_or(verdict);
        }
        if verdict.is_refuted() {
            return verdict;
        }
        if let Some(reason) = self.suspicion.take() {
            return Verdict::Unknown {
                reason,
                suspect: true,
            };
        }
        let is_proof = !matches!(verdict, Verdict::Unknown { .. });
        if lacks_witness && (is_proof || !harness.sequences) {
            if let Err(refuted) = self.find_witness(is_proof) {
                return refuted;
            }
            if self.witness.is_none() && is_proof && !self.assumed.is_empty() {
                return Verdict::unknown(
                    "the sides agree under the precondition, but no input was found that meets it",
                );
            }
        }
        self.facts
            .extend(assumptions(harness, &self.assumed).filter(|_| is_proof));

        verdict
    }

    fn vacuity(&mut self, builds: bool) -> Option<Verdict> {
        let (call, index) = (!self.harness.sequences)
            .then(|| precondition::impossible_clause(&mut self.machine, self.harness, builds))??;
        Some(Verdict::Vacuous {
            clause: self.harness.calls[call].clauses[index].text.clone(),
        })
    }

    /// Looks for a case that meets the precondition. Fails if none can, or one shows a difference.
    fn find_witness(&mut self, is_needed: bool) -> Result<(), Verdict> {
        self.renew_machine();
        self.machine.limits.budget = self
            .budget
            .at_most(self.budget.remaining() / if is_needed { 1 } else { 16 });
        let all = precondition::translated(self.harness, true);
        // A few random receivers cost far less than a symbolic one.
        let on_arguments = precondition::on_arguments(self.harness);
        let mut attempts = vec![(on_arguments, 8), (self.assumed.clone(), 2), (all, 2)];
        attempts.dedup_by(|a, b| a.0 == b.0);
        for (clauses, count) in attempts {
            for case in precondition::search(&mut self.machine, self.harness, &clauses, count) {
                // With no proof at stake, it is enough that the prover's own search succeeds.
                match if is_needed {
                    self.replay.replay(&case, self.budget)
                } else {
                    break;
                } {
                    Replayed::Same => {
                        self.witness = Some(case);
                        return Ok(());
                    }
                    Replayed::Different(counterexample) => {
                        return Err(Verdict::Different(counterexample));
                    }
                    _ => {}
                }
            }
        }
        self.vacuity(true).map_or(Ok(()), Err)
    }

    /// First tries to follow every loop to its end. Then raises the bounds while that is cheap.
    fn deepen(&mut self, budget: &Budget) -> Verdict {
        let mut budget = budget.clone();
        let (mut best, mut agreement) = (None, Agreement::default());
        let (mut position, mut cuts, mut last_cost) = (0, false, Duration::MAX);
        // The yardstick for what is cheap: a second, with the default budget.
        let unit = self.budget.remaining() / 8;
        let failure = loop {
            let (level, start) = (LEVELS[position], Instant::now());
            let is_useful = position > 0 && LEVELS[position - 1] >= USEFUL_LEVEL;
            let allowed = if is_useful {
                budget.at_most(unit)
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
                    let cost = start.elapsed();
                    let next_cost = cost.mul_f64(cost.div_duration_f64(last_cost).clamp(2.0, 8.0));
                    let limit = if level >= AMPLE_LEVEL {
                        unit / 16
                    } else {
                        unit
                    };
                    if is_last || (level >= USEFUL_LEVEL && best.is_some() && next_cost > limit) {
                        break None;
                    }
                    (position, last_cost) = (position + 1, cost.max(Duration::from_micros(1)));
                }
                Err(Failure::Final(verdict)) => return verdict,
                Err(Failure::Needs(clause)) => self.assume(clause),
                Err(Failure::Halted(Halt::Unbounded)) if !cuts => {
                    (cuts, last_cost) = (true, Duration::MAX)
                }
                // Fewer iterations may still show a fault, or give a weaker proof.
                Err(Failure::Halted(halt))
                    if !cuts
                        && !is_useful
                        && self.machine.longest_loop > 2 * level as u64
                        && !self.is_solving
                        && halt == Halt::Time =>
                {
                    (cuts, budget) = (true, budget.at_most(unit * 3 / 2));
                    self.renew_machine();
                }
                Err(Failure::Halted(halt)) => break Some(halt.to_string()),
                Err(Failure::Open(reason)) => break Some(reason),
            }
        };
        self.conclude(best, failure, &agreement)
    }

    /// Gives each sequence of two calls a moment, in which a fault in hidden state often shows.
    fn hunt(&mut self) -> Option<Verdict> {
        let (harness, unit) = (self.harness, self.budget.remaining() / 8);
        let (budget, mut too_large) = (
            self.budget.at_most(2 * unit),
            vec![false; harness.calls.len()],
        );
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
                &budget.at_most(unit / 8),
            ) {
                Err(Failure::Final(verdict)) => return Some(verdict),
                Err(Failure::Needs(clause)) => self.assume(clause),
                Err(_) if calls.len() == 1 => too_large[calls[0]] = !self.is_solving,
                _ => {}
            }
        }
        None
    }

    pub fn assume(&mut self, clause: ClauseId) {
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
        // A formula that takes much of the time to build will not be solved in the rest.
        limits.budget = budget.at_most(self.budget.remaining() * 3 / 8);
        limits.allow_work(self.machine.terms.len());
        self.compare(agreement, budget)
    }

    /// Frees the terms and what the solver has learned of them.
    pub fn renew_machine(&mut self) {
        let old = std::mem::replace(
            &mut self.machine,
            Machine::new(
                self.programs,
                &self.harness.shapes,
                self.settings,
                self.budget,
            ),
        );
        let (queries, solving) = old.oracle.totals();
        let spent = &self.spent;
        self.spent = Spent {
            queries: spent.queries + queries,
            solving: spent.solving + solving,
            steps: spent.steps + old.steps,
            terms: spent.terms + old.terms.len(),
        };
        (self.machine.limits.iterations, self.machine.longest_loop) =
            (old.limits.iterations, old.longest_loop);
    }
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
