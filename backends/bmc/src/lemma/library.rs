//! The pairs of one comparison, each proved at most once, and only if the store has no proof.

use super::calls::{Reach, weight};
use super::layout::Layout;
use super::records::{Key, Store, key};
use super::relation::relate;
use super::search::Search;
use super::survey::{Candidate, survey};
use super::{Bench, Failure};
use crate::Settings;
use crate::precondition::translated;
use crate::statement::Lemma;
use crate::trace::ClauseId;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};
use veq_core::{Budget, Harness, Side};
use veq_ir::Program;
use veq_terms::Terms;

/// A receiver of fewer bits is no burden to the prover, so it gains nothing from a layout.
const HEAVY: u64 = 256;

/// The pairs of two programs that may be lemmas. It is for those programs alone.
pub struct Library {
    pub(super) pairs: Vec<Pair>,
    store: Box<dyn Store>,
    /// What each proof may take.
    time: Duration,
}

pub(super) struct Pair {
    pub(super) harness: Arc<Harness>,
    pub(super) weight: u64,
    /// The last segment of the path of each function that it reaches.
    pub(super) reached: BTreeSet<String>,
    pub(super) reach: OnceLock<[Reach; 2]>,
    proof: Memo<Result<Arc<Proof>, String>>,
    /// Only the first pair of each receiver type has one.
    layout: Memo<Result<Arc<Layout>, String>>,
}

/// That a pair, or every sequence of calls, agrees on the inputs that meet some clauses.
#[derive(Clone, Serialize, Deserialize)]
pub struct Proof {
    pub(crate) clauses: Vec<ClauseId>,
    pub(crate) facts: Vec<(String, String)>,
    lemma: Option<Arc<Lemma>>,
}

#[derive(Serialize, Deserialize)]
struct Record {
    /// By side, the functions with a lemma that were run all the same.
    run: [BTreeSet<String>; 2],
    /// The key of all the code that was run.
    code: Key,
    proof: Proof,
}

type Memo<T> = Mutex<Option<T>>;

/// One visit to a library.
pub(crate) struct Visit<'a> {
    pub(super) library: &'a Library,
    pub(super) bench: Bench<'a>,
}

impl Library {
    /// Each harness is for one call, and covers all its inputs. It comes with the names of the
    /// functions that it reaches, without their paths.
    pub fn new(
        harnesses: impl IntoIterator<Item = (Arc<Harness>, BTreeSet<String>)>,
        store: Box<dyn Store>,
        time: Duration,
    ) -> Library {
        let pair = |(harness, reached): (Arc<Harness>, _)| {
            let weight = weight(&harness).filter(|_| !harness.prints && harness.claim.is_none())?;
            Some(Pair {
                harness,
                weight,
                reached,
                reach: OnceLock::new(),
                proof: Memo::default(),
                layout: Memo::default(),
            })
        };
        Library {
            pairs: harnesses.into_iter().filter_map(pair).collect(),
            store,
            time,
        }
    }

    pub(crate) fn visit<'a>(
        &'a self,
        programs: [&'a Program; 2],
        settings: &'a Settings,
        budget: &Budget,
    ) -> Visit<'a> {
        let bench = Bench {
            programs,
            settings,
            store: &*self.store,
            budget: budget.clone(),
        };
        Visit {
            library: self,
            bench,
        }
    }
}

impl std::fmt::Debug for Library {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter
            .debug_list()
            .entries(self.pairs.iter().map(|pair| &pair.harness.name))
            .finish()
    }
}

impl<'a> Visit<'a> {
    /// A proof of a harness that leans on other pairs, each of which has a budget of its own.
    /// `spent` gains the time that goes on the harness itself. If `is_hurried`, none may.
    pub fn prove(
        &self,
        harness: &Harness,
        is_hurried: bool,
        spent: &mut Duration,
    ) -> Option<Proof> {
        let index = |entry: &String| {
            self.all()
                .find(|&pair| self.harness(pair).calls[0].entry == *entry)
        };
        let pairs: Vec<usize> = harness
            .calls
            .iter()
            .map(|call| index(&call.entry))
            .collect::<Option<_>>()?;
        if harness.sequences {
            let by_lemmas = self.sequences(harness, &pairs, is_hurried);
            return if is_hurried {
                by_lemmas
            } else {
                by_lemmas.or_else(|| self.relate(harness, &pairs, spent))
            };
        }
        let pair = pairs[0];
        let gains = self.library.pairs[pair].weight > HEAVY
            || self.is_recursive(pair)
            || self.callees(pair).any(|callee| self.can_help(pair, callee));
        (gains && self.harness(pair) == harness).then_some(())?;
        self.proof(pair, is_hurried, spent)
            .map(Arc::unwrap_or_clone)
    }

    /// Each method takes a state of the layout to another, so no sequence can leave them.
    fn sequences(&self, harness: &Harness, pairs: &[usize], is_hurried: bool) -> Option<Proof> {
        let mut clauses = Vec::new();
        for (call, &pair) in pairs.iter().enumerate() {
            for &(_, index) in &self
                .proof(pair, is_hurried, &mut Duration::default())?
                .clauses
            {
                // Such a clause is not always checked, so a proof cannot count on it.
                harness.calls[call]
                    .clauses
                    .get(index)?
                    .promised_by
                    .is_empty()
                    .then_some(())?;
                clauses.push((call, index));
            }
        }
        let names = Vec::from_iter(pairs.iter().map(|&pair| self.harness(pair).name.as_str()));
        let relation = "both sides hold what their constructors build from the same arguments";
        let facts = vec![
            ("relation".into(), relation.into()),
            ("lemmas".into(), names.join(", ")),
        ];
        Some(Proof {
            clauses,
            facts,
            lemma: None,
        })
    }

    fn relate(&self, harness: &Harness, pairs: &[usize], spent: &mut Duration) -> Option<Proof> {
        let is_checked =
            |&(call, index): &ClauseId| harness.calls[call].clauses[index].promised_by.is_empty();
        let clauses = Vec::from_iter(translated(harness, false).into_iter().filter(is_checked));
        let method = |(call, &pair): (usize, &usize)| {
            let own = clauses.iter().filter(|clause| clause.0 == call);
            (
                self.harness(pair),
                own.map(|&(_, index)| (0, index)).collect(),
            )
        };
        let (methods, first) = (
            Vec::from_iter(pairs.iter().enumerate().map(method)),
            self.layout(pairs[0])?.ok()?,
        );
        let start = Instant::now();
        let relation = relate(&self.bench(1), &methods, &first);
        *spent += start.elapsed();
        Some(Proof {
            clauses,
            facts: vec![("relation".into(), relation.ok()?)],
            lemma: None,
        })
    }

    fn proof(&self, pair: usize, is_hurried: bool, spent: &mut Duration) -> Option<Arc<Proof>> {
        let search = || self.search(pair, is_hurried, spent).transpose();
        self.once(&self.library.pairs[pair].proof, search)?.ok()
    }

    fn lemma(&self, pair: usize) -> Option<Arc<Lemma>> {
        self.proof(pair, false, &mut Duration::default())?
            .lemma
            .clone()
    }

    /// Others wait while one does the work. That cannot deadlock, as work leans only on lower ranks.
    fn once<T: Clone>(&self, memo: &Memo<T>, work: impl FnOnce() -> Option<T>) -> Option<T> {
        let mut memo = memo.lock().unwrap_or_else(PoisonError::into_inner);
        if memo.is_none() {
            *memo = work().filter(|_| !self.is_cancelled());
        }
        memo.clone()
    }

    /// `Ok(None)` if the store has no proof, and there is no time to make one.
    fn search(
        &self,
        pair: usize,
        is_hurried: bool,
        spent: &mut Duration,
    ) -> Result<Option<Arc<Proof>>, String> {
        let harness = self.harness(pair);
        let layout = harness
            .receiver
            .as_ref()
            .map(|_| self.layout(pair).unwrap_or(Err(String::new())))
            .transpose()?;
        let is_called = self
            .all()
            .any(|caller| self.calls(caller, pair) && self.can_help(caller, pair));
        let observers = self
            .observers(pair, pair)
            .filter(|(_, lemma)| is_called && lemma.results[0].width == 1);
        let observers: Vec<usize> = observers.map(|(observer, _)| observer).collect();
        let is_inside = |callee: usize| {
            let name = self
                .harness(callee)
                .receiver
                .as_ref()
                .map(|receiver| &receiver.entry);
            let types = layout.iter().flat_map(|layout| {
                layout
                    .parts
                    .iter()
                    .map(|part| &part.0)
                    .chain([&layout.opaque])
            });
            name.is_none_or(|name| types.into_iter().any(|opaque| opaque.name == *name))
        };
        let callees = BTreeSet::from_iter(
            observers
                .iter()
                .chain([&pair])
                .flat_map(|&caller| self.callees(caller)),
        );
        let mut lemmas = Vec::new();
        for callee in callees.into_iter().filter(|&callee| is_inside(callee)) {
            match self.lemma(callee) {
                Some(lemma) => lemmas.push(lemma),
                None if self.library.pairs[callee].weight < self.library.pairs[pair].weight
                    && self.harness(callee).calls[0].mutates =>
                {
                    return Err(format!("`{}` is not proved", self.harness(callee).name));
                }
                None => {}
            }
        }

        let observers: Vec<&Harness> = observers
            .into_iter()
            .map(|observer| self.harness(observer))
            .collect();
        let entries: Vec<&str> = observers
            .iter()
            .chain([&harness])
            .map(|harness| &*harness.calls[0].entry)
            .collect();
        let roots = [entries.clone(), entries];
        let context = key(&(
            harness,
            &observers,
            &layout,
            &lemmas,
            is_called,
            self.admission_key(harness, false)?,
            // With less memory a proof can fail, or give a weaker lemma.
            self.bench.settings.memory_limit,
        ));

        let code = |run: &[BTreeSet<String>; 2], lemma: Option<&Lemma>| {
            let named = |side: usize| {
                lemma
                    .into_iter()
                    .flat_map(move |lemma| &lemma.targets[side])
                    .map(|target| &*target.symbol)
            };
            let roots = [0, 1].map(|side| roots[side].iter().copied().chain(named(side)).collect());
            self.code_key(&roots, &lemmas, run)
        };
        let address = key(&("proof", context, code(&Default::default(), None)?));
        let stands =
            |record: &Record| code(&record.run, record.proof.lemma.as_deref()) == Ok(record.code);
        if let Some(Record { mut proof, .. }) = self.load(address).filter(stands) {
            proof.facts.push(("proof".into(), "from the store".into()));
            return Ok(Some(Arc::new(proof)));
        }
        let failure = key(&(
            "failure",
            context,
            self.code_key(&roots, &[], &Default::default())?,
            self.library.time,
        ));
        if let Some(reason) = self.load(failure) {
            return Err(reason);
        } else if is_hurried {
            return Ok(None);
        }

        let start = Instant::now();
        let search = Search {
            bench: self.bench(1),
            harness,
            layout: layout.as_deref(),
            callees: &lemmas,
            observers,
            is_called,
            is_recursive: self.is_recursive(pair),
            time: self.library.time,
        };
        let found = search.prove().map_err(Failure::reason);
        *spent += start.elapsed();
        let found = found.inspect_err(|reason| self.save(failure, reason))?;
        let run = Side::BOTH.map(|side| {
            let symbols = found.run.iter().filter(|run| run.0 == side);
            symbols
                .map(|run| {
                    self.bench.programs[side as usize]
                        .symbol(run.1)
                        .name
                        .to_string()
                })
                .collect()
        });
        let proof = Proof {
            clauses: found.clauses,
            facts: found.facts,
            lemma: found.lemma.map(Arc::new),
        };
        let record = Record {
            code: code(&run, proof.lemma.as_deref())?,
            run,
            proof,
        };
        if !found.was_hurried {
            self.save(address, &record);
        }
        Ok(Some(Arc::new(record.proof)))
    }

    /// The layout of a pair's receiver.
    fn layout(&self, pair: usize) -> Option<Result<Arc<Layout>, String>> {
        let first = self.siblings(pair).next()?;
        self.once(&self.library.pairs[first].layout, || {
            Some(self.survey(first))
        })
    }

    fn survey(&self, pair: usize) -> Result<Arc<Layout>, String> {
        let (harness, weight) = (self.harness(pair), |pair: usize| {
            self.library.pairs[pair].weight
        });
        let callees = self.siblings(pair).flat_map(|method| self.callees(method));
        let inner = callees.filter(|&callee| (1..weight(pair)).contains(&weight(callee)));
        let inner = BTreeSet::from_iter(
            inner.filter_map(|callee| Some((weight(callee), self.siblings(callee).next()?))),
        );
        let candidate = |&(_, inner): &(u64, usize)| {
            let layout = self.layout(inner)?.ok()?;
            let observers = self
                .observers(inner, pair)
                .map(|(observer, lemma)| (self.harness(observer), lemma));
            Some(Candidate {
                harness: self.harness(inner),
                layout,
                observers: observers.collect(),
            })
        };
        let candidates: Vec<Candidate> = inner.iter().rev().filter_map(candidate).collect();

        let builders = candidates
            .iter()
            .map(|candidate| candidate.harness)
            .chain([harness]);
        let (mut entries, mut context) = (Vec::new(), Vec::new());
        for builder in builders {
            entries.extend(builder.receiver.iter().map(|receiver| &*receiver.entry));
            context.push(key(&(&builder.receiver, &builder.shapes)));
        }
        for Candidate {
            layout, observers, ..
        } in &candidates
        {
            entries.extend(
                observers
                    .iter()
                    .map(|(harness, _)| &*harness.calls[0].entry),
            );
            context.push(key(&(layout, observers)));
        }
        let code = self.code_key(&[entries.clone(), entries], &[], &Default::default())?;
        let address = key(&("layout", context, code, self.bench.settings.memory_limit));
        let failure = key(&(address, self.library.time));
        if let Some(stored) = self
            .load(address)
            .map(Ok)
            .or_else(|| self.load(failure).map(Err))
        {
            return stored;
        }
        let bench = self.bench(2);
        let layout = survey(&bench, harness, &candidates).map_err(Failure::reason);
        let layout = layout.inspect_err(|reason| self.save(failure, reason))?;
        // More time might have found more parts.
        if !bench.budget.is_spent() {
            self.save(address, &layout);
        }
        Ok(Arc::new(layout))
    }

    /// The methods that are total functions of a pair's receiver, and rank below `user`.
    fn observers(&self, pair: usize, user: usize) -> impl Iterator<Item = (usize, Arc<Lemma>)> {
        let plain = self
            .siblings(pair)
            .filter(move |&other| self.takes_nothing(other) && self.rank(other) < self.rank(user));

        plain.filter_map(|other| {
            Some((
                other,
                self.lemma(other)
                    .filter(|lemma| lemma.is_observer(&mut Terms::new()))?,
            ))
        })
    }

    /// A bench with a new budget.
    fn bench(&self, shares: u32) -> Bench<'a> {
        Bench {
            budget: Budget::new(self.library.time * shares, self.bench.budget.cancel.clone()),
            ..self.bench.clone()
        }
    }

    pub(super) fn is_cancelled(&self) -> bool {
        self.bench.budget.cancel.is_cancelled()
    }
}

impl Failure {
    fn reason(self) -> String {
        match self {
            Failure::Refuted(_) | Failure::Uncovered => "the sides may differ".into(),
            Failure::Unbounded => crate::machine::Halt::Unbounded.to_string(),
            Failure::Open(reason) => reason,
        }
    }
}
