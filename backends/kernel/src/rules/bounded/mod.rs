//! The rule of exhaustion: runs both sides on every input within some bounds.

mod claims;
mod compare;

use crate::agreement::Goal;
use crate::input::{Extent, Input, Widths};
use crate::machine::{Bound, End, Halt, Machine};
use crate::trace::ClauseId;
use crate::{Bounds, Proof, Settings, precondition};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;
use std::time::Duration;
use veq_core::work::Budget;
use veq_core::work::prover::{FORMULA, Unit};
use veq_core::{Case, Harness, Side, Verdict};
use veq_ir::Program;

/// The terms after which the next comparison starts on a new machine.
const STALE_TERMS: usize = 100_000;

/// The work on one harness. What it has shown at one level it keeps for the next.
pub struct Comparison<'a> {
    pub(super) harness: &'a Harness,
    programs: [&'a Program; 2],
    settings: &'a Settings,
    budget: &'a Budget,
    pub(super) machine: Machine<'a>,
    /// The clauses that are assumed, in order. None is ever taken back.
    pub(super) clauses: Vec<ClauseId>,
    /// What those clauses leave of each integer.
    pub(super) widths: Widths,
    /// The calls and lengths for which the sides agree with no other bound.
    settled: FxHashSet<(Vec<usize>, Vec<usize>)>,
    pub(super) seen: Seen,
    may_panic: bool,
    /// How many queries have been offered to the dump folder.
    dumped: usize,
    is_solving: bool,
    /// The work of the machines that were given up.
    spent: Spent,
}

/// What holds of the inputs on which the sides were shown to agree.
#[derive(Default)]
pub(super) struct Seen {
    /// The bounds that some inputs pass. Nothing is known of those inputs.
    cuts: BTreeSet<Bound>,
    /// Whether the sides return on some input, or panic where they must.
    pub returns: bool,
    /// Whether both panic or abort in the call on some input. Only sought until one returns.
    panics: bool,
    /// The covers that no run meets, and those that are undecided.
    pub covers: Vec<(String, String)>,
}

/// Which inputs to cover.
#[derive(Clone, Copy)]
pub struct Level {
    /// The greatest length, depth and number of calls.
    pub size: usize,
    /// The most iterations of a loop that may depend on the input.
    pub iterations: u64,
    /// Whether an input that needs more is left out. Otherwise it ends the attempt.
    pub cuts: bool,
}

/// What the comparison at one level has shown.
pub struct Covered {
    /// `None` if no input there has an outcome, so that the agreement is vacuous.
    pub proof: Option<Proof>,
    /// Whether it has left out no input.
    pub is_whole: bool,
}

/// Why the sides were not shown to agree.
pub enum Failure {
    /// A verdict against the pair that no other bounds would change.
    Final(Verdict),
    /// No run of a Kani harness gets past its assumptions. This one gets as far as any.
    Vacuous(Option<Case>),
    /// The solver's input breaks a clause that was not assumed.
    Needs(ClauseId),
    Halted(Halt),
    /// The solver gave up, or the inputs reach what the machine lacks.
    Open(String),
}

/// An input that meets a goal in the prover's model.
pub struct Suspect<'a> {
    pub goal: Goal,
    pub case: Case,
    /// How each side ends that does not return.
    pub ends: Vec<(Side, &'a End)>,
    pub assumed: &'a [ClauseId],
}

/// Looks into the solver's inputs. Whatever it says of a suspect, the attempt has failed.
pub trait Examiner {
    /// Fails with a fault, or else says why the input shows none.
    fn examine(&mut self, suspect: Suspect) -> Result<String, Failure>;

    /// For an input that takes a side past the iterations, after so many operations.
    fn examine_overrun(
        &mut self,
        case: &Case,
        side: Side,
        steps: u64,
        assumed: &[ClauseId],
    ) -> Result<(), Failure>;

    /// Whether the compiled code does what the claim says on this input.
    fn confirms(&mut self, case: &Case) -> bool;
}

#[derive(Clone, Copy, Default)]
pub struct Spent {
    pub queries: u64,
    pub solving: Duration,
    pub steps: u64,
    pub terms: usize,
}

impl<'a> Comparison<'a> {
    /// It starts by assuming the clauses that are cheap to follow.
    pub fn new(
        harness: &'a Harness,
        programs: [&'a Program; 2],
        settings: &'a Settings,
        budget: &'a Budget,
    ) -> Comparison<'a> {
        Comparison {
            harness,
            programs,
            settings,
            budget,
            machine: Machine::new(programs, &harness.shapes, settings, budget),
            clauses: precondition::translated(harness, false),
            widths: Widths::default(),
            settled: FxHashSet::default(),
            seen: Seen::default(),
            may_panic: false,
            dumped: 0,
            is_solving: false,
            spent: Spent::default(),
        }
    }

    pub fn assume(&mut self, clause: ClauseId) {
        self.clauses.push(clause);
        self.clauses.sort_unstable();
    }

    /// Leaves out the bits of integers that the assumed clauses rule out.
    pub fn narrow_integers(&mut self) {
        self.widths = precondition::widths(&mut self.machine, self.harness, &self.clauses);
    }

    /// The first clause of the only call that no input meets together with those before it. Without
    /// `builds`, nothing is known of the receiver, which is quick.
    pub fn impossible_clause(&mut self, builds: bool, budget: &Budget) -> Option<ClauseId> {
        if self.harness.sequences {
            return None;
        }
        self.machine.limits.budget = budget.clone();
        precondition::impossible_clause(&mut self.machine, self.harness, builds)
    }

    /// Compares the sides on all inputs up to a level.
    pub fn cover(
        &mut self,
        mut level: Level,
        examiner: &mut dyn Examiner,
        budget: &Budget,
    ) -> Result<Covered, Failure> {
        let unwinding = self.harness.claim.as_ref().map(|claim| claim.iterations);
        level.iterations = level.iterations.max(unwinding.unwrap_or(0));
        self.seen.cuts.clear();
        self.machine.longest_loop = 0;
        let mut bounds = Bounds::new();
        for calls in call_sequences(self.harness, level.size) {
            self.cover_calls(&calls, level, &mut bounds, examiner, budget)?;
        }
        for bound in &self.seen.cuts {
            let (name, value) = match bound {
                Bound::Iterations => ("iterations", level.iterations),
                Bound::Depth => ("depth", level.iterations),
                Bound::Bytes => ("bytes", self.machine.limits.bytes()),
            };
            bounds.entry(name.into()).or_insert(value);
        }
        if self.harness.sequences {
            bounds.insert("calls".into(), level.size as u64);
        }
        Ok(Covered {
            is_whole: bounds.is_empty(),
            proof: self.proof(bounds),
        })
    }

    /// Looks briefly for a fault in one sequence of calls, on lists of one element.
    pub fn hunt(
        &mut self,
        calls: &[usize],
        level: Level,
        examiner: &mut dyn Examiner,
        budget: &Budget,
    ) -> Result<(), Failure> {
        self.renew_machine();
        self.machine.input = self.input(calls, &|_| 1, level.size)?;
        self.limit(level, budget);
        self.glance(examiner, budget)
    }

    /// Whether the last comparison got as far as the solver.
    pub fn has_reached_solver(&self) -> bool {
        self.is_solving
    }

    /// The most iterations that depended on the input in one loop, at the last level.
    pub fn longest_loop(&self) -> u64 {
        self.machine.longest_loop
    }

    pub fn spent(&self) -> Spent {
        let (queries, solving) = self.machine.oracle.totals();
        Spent {
            queries: self.spent.queries + queries,
            solving: self.spent.solving + solving,
            steps: self.spent.steps + self.machine.steps,
            terms: self.spent.terms + self.machine.terms.len(),
        }
    }

    /// Frees the terms and what the solver has learned of them.
    pub fn renew_machine(&mut self) {
        self.spent = self.spent();
        let fresh = Machine::new(
            self.programs,
            &self.harness.shapes,
            self.settings,
            self.budget,
        );
        let used = std::mem::replace(&mut self.machine, fresh);
        self.machine.limits.iterations = used.limits.iterations;
        self.machine.longest_loop = used.longest_loop;
    }

    /// Goes through every combination of lengths.
    fn cover_calls(
        &mut self,
        calls: &[usize],
        level: Level,
        bounds: &mut Bounds,
        examiner: &mut dyn Examiner,
        budget: &Budget,
    ) -> Result<(), Failure> {
        let mut lengths = Vec::new();
        loop {
            if self.machine.terms.len() > STALE_TERMS {
                self.renew_machine();
            }
            let length = |list: usize| lengths.get(list).copied().unwrap_or(0);
            let input = self.input(calls, &length, level.size)?;
            budget.count(Unit::Run, 1);
            let is_shallow = input.is_shallow;
            lengths.clone_from(&input.lengths);
            if !lengths.is_empty() {
                bounds.insert("length".into(), level.size as u64);
            }
            if is_shallow {
                bounds.insert("depth".into(), level.size as u64);
            }
            let key = (calls.to_vec(), lengths.clone());
            if !self.settled.contains(&key) {
                self.machine.input = input;
                self.limit(level, budget);
                self.compare(examiner, budget)?;
                if !is_shallow && self.seen.cuts.is_empty() {
                    self.settled.insert(key);
                }
            } else if budget.is_spent() {
                return Err(Failure::Halted(Halt::Time));
            }
            // Later lengths may be those of lists inside an earlier one, so they start again.
            let Some(last) = lengths.iter().rposition(|&length| length < level.size) else {
                return Ok(());
            };
            lengths.truncate(last + 1);
            lengths[last] += 1;
        }
    }

    fn input(
        &mut self,
        calls: &[usize],
        length: &dyn Fn(usize) -> usize,
        depth: usize,
    ) -> Result<Input, Failure> {
        let extent = Extent {
            calls,
            has_receiver: true,
            lengths: Some(length),
            depth,
            widths: &self.widths,
        };
        Input::symbolic(self.harness, &extent, &mut self.machine.terms)
            .ok_or(Failure::Halted(Halt::Size))
    }

    fn limit(&mut self, level: Level, budget: &Budget) {
        let limits = &mut self.machine.limits;
        limits.iterations = level.iterations;
        limits.must_finish = !level.cuts;
        limits.budget = budget.at_most(self.budget.remaining() * FORMULA);
        limits.allow_work(self.machine.terms.len());
    }

    fn proof(&self, bounds: Bounds) -> Option<Proof> {
        if !self.seen.returns && !self.seen.panics {
            return None;
        }
        let mut facts = self.seen.covers.clone();
        if !self.seen.returns {
            facts.push(("note".into(), "both sides panic on every input".into()));
        }
        Some(Proof {
            clauses: self.clauses.clone(),
            bounds,
            may_panic: self.may_panic,
            facts,
        })
    }
}

/// The sequences of up to `count` calls. Only a last call need be one that changes nothing.
pub fn call_sequences(harness: &Harness, count: usize) -> Vec<Vec<usize>> {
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
