//! Proofs and layouts that come from the store, if all that they rest on is as it was.

use super::layout::Layout;
use super::pair::{Found, Pair};
use super::records::{Key, key};
use super::survey::{Candidate, survey};
use super::whole::keeps_built_states;
use super::{Context, Failure};
use crate::precondition::translated;
use crate::rules::induction::Guesser;
use crate::statement::Lemma;
use crate::trace::ClauseId;
use crate::{Bounds, Proof};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::sync::Arc;
use veq_core::work::Work;
use veq_core::work::prover::LAYOUT;
use veq_core::{Harness, Side};
use veq_terms::Terms;

/// Chooses attempts at a pair until one succeeds.
pub type Search = fn(&Pair) -> Result<Found, Failure>;

/// The states that a type's constructor builds on both sides.
#[derive(Clone, PartialEq)]
pub struct States(pub(super) Arc<Layout>);

/// A pair with its proof, on every one of its receiver's states.
#[derive(Clone)]
pub struct ProvedPair {
    pub(super) harness: Arc<Harness>,
    pub(super) states: Option<States>,
    proof: Proof,
    lemma: Option<Arc<Lemma>>,
}

/// A pair to prove, and what may help.
pub struct Question<'a> {
    pub harness: &'a Arc<Harness>,
    /// Those of its receiver, if it has one.
    pub states: Option<States>,
    pub callees: Vec<ProvedPair>,
    /// Methods whose results before and after a call its lemma may speak of.
    pub observers: Vec<ProvedPair>,
    /// Whether it needs a lemma.
    pub is_called: bool,
    pub is_recursive: bool,
    pub guesser: &'a dyn Guesser,
    pub work: Work,
}

/// A type that may lie inside another.
pub struct Part<'a> {
    /// That of any of its methods.
    pub harness: &'a Harness,
    pub states: States,
    pub observers: Vec<ProvedPair>,
}

/// Why a pair has no proof, and the work that went on the pair itself.
#[derive(Clone, Serialize, Deserialize)]
pub struct Unproved {
    pub reason: String,
    pub work: Work,
}

#[derive(Serialize, Deserialize)]
struct Record {
    /// By side, the functions with a lemma that were run all the same.
    run: [BTreeSet<String>; 2],
    /// The key of all the code that was run.
    code: Key,
    clauses: Vec<ClauseId>,
    may_panic: bool,
    facts: Vec<(String, String)>,
    lemma: Option<Arc<Lemma>>,
}

impl States {
    /// Whether a pair's receiver, if it has one, is of this type or of one of its parts.
    pub fn holds_receiver_of(&self, harness: &Harness) -> bool {
        let parts = self.0.parts.iter().map(|part| &part.0);
        let mut types = parts.chain([&self.0.opaque]);
        let receiver = harness.receiver.as_ref();
        receiver.is_none_or(|receiver| types.any(|opaque| opaque.name == receiver.entry))
    }

    pub(super) fn are_of(&self, harness: &Harness) -> bool {
        let receiver = harness.receiver.as_ref();
        receiver.is_some_and(|receiver| receiver.entry == self.0.opaque.name)
    }
}

impl ProvedPair {
    pub fn proof(&self) -> &Proof {
        &self.proof
    }

    pub fn has_lemma(&self) -> bool {
        self.lemma.is_some()
    }

    /// The width of its result, if it is a total function of its receiver alone.
    pub fn observed_width(&self) -> Option<u32> {
        let lemma = self.lemma.as_ref()?;
        let is_observer = lemma.is_observer(&mut Terms::new());
        is_observer.then(|| lemma.results[0].width)
    }
}

impl Context<'_> {
    /// The stored proof, or else the one that `search` finds. With no search, `Ok(None)` means that
    /// the store has no answer.
    pub fn prove(
        &self,
        question: Question,
        search: Option<Search>,
    ) -> Result<Option<ProvedPair>, Unproved> {
        let Question {
            harness,
            states,
            work,
            ..
        } = &question;
        let fits = match states {
            Some(states) => states.are_of(harness),
            None => harness.receiver.is_none(),
        };
        if !fits || harness.sequences || harness.claim.is_some() {
            return Err(String::from("it is no pair on these states").into());
        }
        let lemmas = Vec::from_iter(question.callees.iter().filter_map(|it| it.lemma.clone()));
        let observers = question.observers.iter();
        let observers =
            observers.filter(|it| it.states == *states && it.observed_width() == Some(1));
        let layout = states.as_ref().map(|states| &*states.0);
        let pair = Pair {
            context: self.with_work(*work),
            harness,
            layout,
            closed: layout.map(Layout::closed),
            callees: &lemmas,
            observers: observers.map(|it| &*it.harness).collect(),
            is_called: question.is_called,
            is_recursive: question.is_recursive,
            guesser: question.guesser,
            statement_work: *work,
        };
        let proved = |record: Record| ProvedPair {
            harness: Arc::clone(harness),
            states: states.clone(),
            proof: Proof {
                clauses: record.clauses,
                bounds: Bounds::new(),
                may_panic: record.may_panic,
                facts: record.facts,
            },
            lemma: record.lemma,
        };
        Ok(self.record(&pair, search)?.map(proved))
    }

    /// A proof that a method keeps the states, with no part opaque and no lemma. Without `work`, only
    /// the store is asked.
    pub fn prove_on_whole_states(
        &self,
        harness: &Arc<Harness>,
        states: &States,
        work: Option<Work>,
    ) -> Option<ProvedPair> {
        let receiver = harness
            .receiver
            .as_ref()
            .filter(|_| states.are_of(harness))?;
        let entries = vec![&*harness.calls[0].entry, &*receiver.entry];
        let code = self.code_key(&[entries.clone(), entries], &[], &Default::default());
        let clauses = self.admission_key(harness, false);
        let address = key(&("whole states", harness, code.ok()?, clauses.ok()?));
        let may_panic = match self.load(address) {
            Some(may_panic) => may_panic,
            None => keeps_built_states(&self.with_work(work? * LAYOUT), harness).ok()?,
        };
        self.save(address, &may_panic);
        Some(ProvedPair {
            harness: harness.clone(),
            states: Some(states.clone()),
            proof: Proof {
                clauses: translated(harness, false),
                bounds: Bounds::new(),
                may_panic,
                facts: Vec::new(),
            },
            lemma: None,
        })
    }

    /// Surveys the receiver of a method. `parts` has the largest types first.
    pub fn states(&self, harness: &Harness, parts: &[Part], work: Work) -> Result<States, String> {
        let parts = parts.iter().filter(|part| part.states.are_of(part.harness));
        let candidates = Vec::from_iter(parts.map(candidate));
        let mut entries = Vec::new();
        let mut inputs = Vec::new();
        for builder in candidates.iter().map(|it| it.harness).chain([harness]) {
            entries.extend(builder.receiver.iter().map(|receiver| &*receiver.entry));
            inputs.push(key(&(&builder.receiver, &builder.shapes)));
        }
        for Candidate {
            layout, observers, ..
        } in &candidates
        {
            entries.extend(observers.iter().map(|(it, _)| &*it.calls[0].entry));
            inputs.push(key(&(layout, observers)));
        }
        let code = self.code_key(&[entries.clone(), entries], &[], &Default::default())?;
        let address = key(&("layout", inputs, code, self.settings.memory_limit));
        let failure = key(&(address, work));
        if let Some(layout) = self.load(address) {
            return Ok(States(layout));
        }
        if let Some(reason) = self.load(failure) {
            return Err(reason);
        }
        let own = self.with_work(work * LAYOUT);
        let layout = survey(&own, harness, &candidates).map_err(Failure::reason);
        let layout = layout.inspect_err(|reason| self.save(failure, reason))?;
        // More work might have found more parts.
        if !own.budget.is_spent() {
            self.save(address, &layout);
        }
        Ok(States(Arc::new(layout)))
    }

    fn record(&self, pair: &Pair, search: Option<Search>) -> Result<Option<Record>, Unproved> {
        let harnesses = pair.observers.iter().chain([&pair.harness]);
        let entries = Vec::from_iter(harnesses.map(|harness| &*harness.calls[0].entry));
        let inputs = key(&(
            pair.harness,
            &pair.observers,
            pair.layout,
            pair.callees,
            pair.is_called,
            self.admission_key(pair.harness, false)?,
            // With less memory a proof can fail, or give a weaker lemma.
            self.settings.memory_limit,
        ));
        let code = |run: &[BTreeSet<String>; 2], lemma: Option<&Lemma>| {
            let roots = [0, 1].map(|side| {
                let targets = lemma.into_iter().flat_map(|lemma| &lemma.targets[side]);
                let symbols = targets.map(|target| &*target.symbol);
                entries.iter().copied().chain(symbols).collect()
            });
            self.code_key(&roots, pair.callees, run)
        };

        let address = key(&("proof", inputs, code(&Default::default(), None)?));
        let stands =
            |record: &Record| code(&record.run, record.lemma.as_deref()) == Ok(record.code);
        if let Some(mut record) = self.load(address).filter(stands) {
            record.facts.push(("proof".into(), "from the store".into()));
            return Ok(Some(record));
        }
        let whole = self.code_key(
            &[entries.clone(), entries.clone()],
            &[],
            &Default::default(),
        )?;
        let failure = key(&("failure", inputs, whole, pair.statement_work));
        if let Some(unproved) = self.load(failure) {
            return Err(unproved);
        }
        let Some(search) = search else {
            return Ok(None);
        };

        let found = search(pair).map_err(|failure| Unproved {
            reason: failure.reason(),
            work: pair.context.budget.spent(),
        });
        let found = found.inspect_err(|unproved| self.save(failure, unproved))?;
        let run = Side::BOTH.map(|side| {
            let program = self.programs[side as usize];
            let symbols = found.run.iter().filter(|run| run.0 == side);
            symbols
                .map(|run| program.symbol(run.1).name.to_string())
                .collect()
        });
        let record = Record {
            code: code(&run, found.lemma.as_ref())?,
            run,
            clauses: found.clauses,
            may_panic: found.may_panic,
            facts: found.facts,
            lemma: found.lemma.map(Arc::new),
        };
        if !found.was_hurried {
            self.save(address, &record);
        }
        Ok(Some(record))
    }
}

fn candidate<'a>(part: &'a Part) -> Candidate<'a> {
    let observers = part.observers.iter().filter(|observer| {
        observer.states.as_ref() == Some(&part.states) && observer.observed_width().is_some()
    });
    Candidate {
        harness: part.harness,
        layout: part.states.0.clone(),
        observers: observers
            .filter_map(|it| Some((&*it.harness, it.lemma.clone()?)))
            .collect(),
    }
}

impl From<String> for Unproved {
    fn from(reason: String) -> Unproved {
        Unproved {
            reason,
            work: Work::ZERO,
        }
    }
}
