//! Takes a case through both sides, as `veq_core::harness` lays down.

use crate::instance::{Ending, Instance, Operation, Reply};
use crate::journal::Journal;
use crate::meter::Meter;
use crate::outcome::{self, Agreement, Outcome};
use veq_core::work::Work;
use veq_core::work::native::CASE_BYTE;
use veq_core::{Case, Clause, Harness, Side};

/// The work that each kind of operation may do.
#[derive(Clone, Copy)]
pub struct Limits {
    pub call: [Work; 2],
    pub clause: Work,
    /// For a clause that [`is_invariant`].
    pub invariant: Work,
}

/// What the precondition says about one step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Admission {
    Met,
    /// Met, but for an invariant that was skipped.
    Unchecked,
    /// No clause is false, but this one is neither true nor false.
    Undecided(usize),
    /// This clause is false, and these are the last integers that it compared.
    Broken(usize, Option<[i128; 3]>),
}

/// How a whole case ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Judgement {
    pub step: usize,
    pub agreement: Agreement,
    /// The call and the index of a clause that was undecided on the way.
    pub doubt: Option<(usize, usize)>,
}

/// Whether a clause is costly and depends on the receiver alone, as `self.wf()` does.
pub fn is_invariant(clause: &Clause) -> bool {
    clause.costly && clause.uses.is_empty()
}

pub struct Runner<'a, I> {
    pub limits: Limits,
    pub skips_invariants: bool,
    /// The work that invariants have done so far.
    pub invariant_work: Work,
    /// Of the last step that was run.
    pub outcomes: [Outcome; 2],
    pub journal: Option<&'a mut Journal>,
    pub meter: &'a Meter,
    harness: &'a Harness,
    sides: [I; 2],
    /// For each side, how building the receiver went, if it has been tried.
    built: [Option<Reply>; 2],
    /// For each call and clause, a number that equal clauses on the receiver alone share.
    identities: Vec<Vec<usize>>,
    /// What is known of those clauses: for the receiver as built, and as it is now.
    known: [Vec<(usize, Admission)>; 2],
    mutated: bool,
    /// The last call that mutated the receiver, and every call since.
    promises: Vec<usize>,
    input: Vec<u8>,
    reply: Reply,
}

impl<'a, I: Instance> Runner<'a, I> {
    pub fn new(
        harness: &'a Harness,
        sides: [I; 2],
        limits: Limits,
        meter: &'a Meter,
    ) -> Runner<'a, I> {
        let mut seen = Vec::new();
        let mut identify = |clause: &'a Clause| {
            let key = (
                clause.text.replace("old(self)", "self"),
                &clause.promised_by,
            );
            seen.iter()
                .position(|seen| *seen == key)
                .unwrap_or_else(|| {
                    seen.push(key);
                    seen.len() - 1
                })
        };
        let calls = harness.calls.iter();
        Runner {
            identities: calls
                .map(|call| call.clauses.iter().map(&mut identify).collect())
                .collect(),
            limits,
            skips_invariants: false,
            invariant_work: Work::ZERO,
            outcomes: Default::default(),
            journal: None,
            meter,
            harness,
            sides,
            built: [None, None],
            known: Default::default(),
            mutated: false,
            promises: Vec::new(),
            input: Vec::new(),
            reply: Reply::default(),
        }
    }

    /// Runs a case from its start, until the sides visibly disagree or it cannot go on.
    pub fn judge(&mut self, case: &Case) -> Judgement {
        self.change_receiver(case);
        let mut judgement = Judgement {
            step: 0,
            agreement: Agreement::Same,
            doubt: None,
        };
        let mut hidden = None;
        for step in 0..case.steps.len() {
            let admission = self.admit(case, step);
            if let Admission::Undecided(clause) = admission {
                judgement
                    .doubt
                    .get_or_insert((case.steps[step].call, clause));
            }
            judgement.step = step;
            judgement.agreement = match admission {
                Admission::Broken(clause, _) => Agreement::Excluded(clause),
                _ => self.run(case, step),
            };
            match judgement.agreement {
                Agreement::Same => {}
                Agreement::Hidden => hidden = hidden.or(Some(judgement)),
                Agreement::Different => return judgement,
                _ => break,
            }
        }
        hidden.unwrap_or(judgement)
    }

    /// Starts a case whose receiver may not be that of the last one.
    pub fn change_receiver(&mut self, case: &Case) {
        self.rewind();
        self.built = [None, None];
        self.known[0].clear();
        if let Some(journal) = &mut self.journal {
            self.meter
                .charge(CASE_BYTE * journal.write_receiver(case) as u64);
        }
    }

    /// Starts a case with the receiver of the last one, which is rebuilt only if it has changed.
    pub fn rewind(&mut self) {
        if std::mem::take(&mut self.mutated) {
            self.built = [None, None];
        }
        self.promises.clear();
    }

    /// Checks the precondition of the next step, cheap clauses first.
    pub fn admit(&mut self, case: &Case, step: usize) -> Admission {
        let clauses = &self.harness.calls[case.steps[step].call].clauses;
        let mut admission = Admission::Met;
        for costly in [false, true] {
            for index in (0..clauses.len()).filter(|&index| clauses[index].costly == costly) {
                match (self.check(case, step, index), admission) {
                    (broken @ Admission::Broken(..), _) => return broken,
                    (Admission::Met, _) | (_, Admission::Undecided(_)) => {}
                    (weaker, _) => admission = weaker,
                }
            }
        }
        admission
    }

    /// Checks one clause of the next step.
    pub fn check(&mut self, case: &Case, step: usize, index: usize) -> Admission {
        let call = case.steps[step].call;
        let clause = &self.harness.calls[call].clauses[index];
        if !clause.uses.is_empty() {
            return self.evaluate(case, step, index);
        }
        if self
            .promises
            .iter()
            .any(|call| clause.promised_by.contains(call))
        {
            return Admission::Met;
        }
        let (identity, era) = (self.identities[call][index], usize::from(self.mutated));
        match self.known[era].iter().find(|known| known.0 == identity) {
            Some((_, Admission::Undecided(_))) => Admission::Undecided(index),
            Some(&(_, Admission::Broken(_, comparison))) => Admission::Broken(index, comparison),
            Some(_) => Admission::Met,
            None if clause.costly && self.skips_invariants && clause.entry.is_ok() => {
                Admission::Unchecked
            }
            None => {
                let admission = self.evaluate(case, step, index);
                self.known[era].push((identity, admission));
                admission
            }
        }
    }

    /// Runs the next step on both sides.
    pub fn run(&mut self, case: &Case, step: usize) -> Agreement {
        let harness = self.harness;
        let index = case.steps[step].call;
        let call = &harness.calls[index];
        if self.mutated && self.sides.iter().any(Instance::has_died) {
            return Agreement::Incomparable("a clause crashed or did not finish");
        }
        self.write_step(case, step);
        let built =
            Side::BOTH.map(|side| harness.sides().contains(&side) && self.build(case, side));
        self.encode_arguments(case, step, 0..call.parameters.len());
        let observes = call.mutates
            && harness
                .receiver
                .as_ref()
                .is_some_and(|it| it.state.is_some());
        for side in harness.sides().iter().map(|&side| side as usize) {
            let is_built = built[side];
            let (instance, outcome) = (&mut self.sides[side], &mut self.outcomes[side]);
            let limit = self.limits.call[side];
            match &self.built[side] {
                Some(failure) if !is_built => outcome.call.clone_from(failure),
                _ => instance.perform(
                    Operation::Call(index),
                    &self.input,
                    limit,
                    &mut outcome.call,
                ),
            }
            outcome.observed = observes && outcome.call.ending == Ending::Returned;
            if outcome.observed {
                instance.perform(Operation::Observe, &[], limit, &mut outcome.state);
            }
        }
        if call.mutates {
            self.mutated = true;
            self.known[1].clear();
            self.promises.clear();
        }
        if !self.promises.contains(&index) {
            self.promises.push(index);
        }
        match &harness.claim {
            Some(claim) => {
                crate::claim::judge(claim, self.outcomes[Side::New as usize].call.ending)
            }
            None => match outcome::compare(harness, call, &self.outcomes) {
                Agreement::Different | Agreement::Hidden if self.is_builder_to_blame(case) => {
                    Agreement::Incomparable(
                        "a public function that builds the receiver gives another one on each side",
                    )
                }
                agreement => agreement,
            },
        }
    }

    /// Whether the sides' receivers differed before the call. It builds them afresh, which ends the case.
    fn is_builder_to_blame(&mut self, case: &Case) -> bool {
        let harness = self.harness;
        let Some(receiver) = harness.receiver.as_ref().filter(|it| it.state.is_some()) else {
            return false;
        };
        // With random seeds, even one builder may leave two states.
        if harness.hash_seeds || !outcome::builders_answer(harness) {
            return false;
        }
        self.built = [None, None];
        // A getter may change a cell.
        self.mutated = true;
        let mut states: [Reply; 2] = Default::default();
        for side in Side::BOTH {
            if !self.build(case, side) {
                return false;
            }
            let side = side as usize;
            let limit = self.limits.call[side];
            self.sides[side].perform(Operation::Observe, &[], limit, &mut states[side]);
        }
        outcome::are_built_unlike(harness, receiver, &states)
    }

    fn write_step(&mut self, case: &Case, step: usize) {
        if let Some(journal) = &mut self.journal {
            self.meter
                .charge(CASE_BYTE * journal.write_step(case, step) as u64);
        }
    }

    fn evaluate(&mut self, case: &Case, step: usize, index: usize) -> Admission {
        let call = case.steps[step].call;
        let clause = &self.harness.calls[call].clauses[index];
        self.write_step(case, step);
        if clause.entry.is_err() || (clause.uses_receiver && !self.build(case, Side::New)) {
            return Admission::Undecided(index);
        }
        self.encode_arguments(case, step, clause.uses.iter().copied());
        if let Some(journal) = &mut self.journal {
            journal.checking = Some((call, index));
        }
        let started = self.meter.now();
        let limit = match is_invariant(clause) {
            true => self.limits.invariant,
            false => self.limits.clause,
        };
        let operation = Operation::Check {
            call,
            clause: index,
        };
        self.sides[Side::New as usize].perform(operation, &self.input, limit, &mut self.reply);
        if is_invariant(clause) {
            self.invariant_work += self.meter.since(started);
        }
        match self.reply.ending {
            Ending::Returned if self.reply.holds => Admission::Met,
            Ending::Returned => Admission::Broken(index, self.reply.comparison),
            Ending::Died(_) if !self.mutated => {
                self.built[Side::New as usize] = None;
                Admission::Undecided(index)
            }
            _ => Admission::Undecided(index),
        }
    }

    /// Builds the receiver unless that has been tried, and says whether it is there.
    fn build(&mut self, case: &Case, side: Side) -> bool {
        let (Some(receiver), Some(value)) = (&self.harness.receiver, &case.receiver) else {
            return true;
        };
        let (instance, limit) = (
            &mut self.sides[side as usize],
            self.limits.call[side as usize],
        );
        let reply = self.built[side as usize].get_or_insert_with(|| {
            let mut reply = Reply::default();
            instance.perform(Operation::Clear, &[], limit, &mut reply);
            self.input.clear();
            value.encode(&self.harness.shapes, receiver.input, &mut self.input);
            instance.perform(Operation::Build, &self.input, limit, &mut reply);
            reply
        });
        reply.ending == Ending::Returned && !instance.has_died()
    }

    fn encode_arguments(&mut self, case: &Case, step: usize, which: impl Iterator<Item = usize>) {
        let (shapes, step) = (&self.harness.shapes, &case.steps[step]);
        let fields = shapes.fields(self.harness.calls[step.call].input);
        self.input.clear();
        for index in which {
            step.arguments[index].encode(shapes, fields[index].shape, &mut self.input);
        }
    }
}
