//! The pairs of one comparison, each proved at most once, and only if the store has no proof.
//!
//! Each proof has a budget of its own, so it comes out the same whichever task asks for it first.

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
use veq_core::work::prover::LAYOUT;

use veq_core::work::{Budget, Work};
use veq_core::{Harness, Side};
use veq_ir::Program;
use veq_terms::Terms;

/// A receiver of fewer bits is no burden to the prover, so it gains nothing from a layout.
const HEAVY: u64 = 256;

/// The pairs of two programs that may be lemmas. It is for those programs alone.
pub struct Library {
    pub(super) pairs: Vec<Pair>,
    store: Box<dyn Store>,
    /// What each proof may take.
    work: Work,
}

pub(super) struct Pair {
    pub(super) harness: Arc<Harness>,
    pub(super) weight: u64,
    /// The last segment of the path of each function that it reaches.
    pub(super) reached: BTreeSet<String>,
    pub(super) reach: OnceLock<[Reach; 2]>,
    proof: Memo<Result<Arc<Proof>, Unproved>>,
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

/// Why a pair has no proof, and the work that went on the pair itself.
#[derive(Clone, Serialize, Deserialize)]
struct Unproved {
    reason: String,
    work: Work,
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
        work: Work,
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
            work,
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
    /// If `is_hurried`, no work may go on the harness itself.
    ///
    /// The visitor is charged for a failed attempt on the harness, even one that another task made
    /// or that the store remembers. A proof is free, as a stored one may be for code since edited.
    pub fn prove(&self, harness: &Harness, is_hurried: bool) -> Option<Proof> {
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
                by_lemmas.or_else(|| self.relate(harness, &pairs))
            };
        }
        let pair = pairs[0];
        let gains = self.library.pairs[pair].weight > HEAVY
            || self.is_recursive(pair)
            || self.callees(pair).any(|callee| self.can_help(pair, callee));
        (gains && self.harness(pair) == harness).then_some(())?;
        match self.proof(pair, is_hurried)? {
            Ok(proof) => Some(Arc::unwrap_or_clone(proof)),
            Err(unproved) => {
                self.bench.budget.charge(unproved.work);
                None
            }
        }
    }

    /// Each method takes a state of the layout to another, so no sequence can leave them.
    fn sequences(&self, harness: &Harness, pairs: &[usize], is_hurried: bool) -> Option<Proof> {
        let mut clauses = Vec::new();
        let mut is_total = true;
        for (call, &pair) in pairs.iter().enumerate() {
            let proof = self.proof(pair, is_hurried)?.ok()?;
            is_total &= proof.facts.contains(&veq_core::facts::no_panic());
            for &(_, index) in &proof.clauses {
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
        let mut facts = vec![
            ("relation".into(), relation.into()),
            ("lemmas".into(), names.join(", ")),
        ];
        facts.extend(is_total.then(veq_core::facts::no_panic));
        Some(Proof {
            clauses,
            facts,
            lemma: None,
        })
    }

    fn relate(&self, harness: &Harness, pairs: &[usize]) -> Option<Proof> {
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
        let bench = self.bench(self.library.work);
        let Ok(relation) = relate(&bench, &methods, &first) else {
            self.bench.budget.charge(bench.budget.spent());
            return None;
        };
        Some(Proof {
            clauses,
            facts: vec![("relation".into(), relation)],
            lemma: None,
        })
    }

    fn proof(&self, pair: usize, is_hurried: bool) -> Option<Result<Arc<Proof>, Unproved>> {
        let search = || self.search(pair, is_hurried).transpose();
        self.once(&self.library.pairs[pair].proof, search)
    }

    fn lemma(&self, pair: usize) -> Option<Arc<Lemma>> {
        self.proof(pair, false)?.ok()?.lemma.clone()
    }

    /// Others wait while one does the work. That cannot deadlock, as work leans only on lower ranks.
    fn once<T: Clone>(&self, memo: &Memo<T>, work: impl FnOnce() -> Option<T>) -> Option<T> {
        let mut memo = memo.lock().unwrap_or_else(PoisonError::into_inner);
        if memo.is_none() && !self.is_cut_short() {
            *memo = work().filter(|_| !self.is_cut_short());
        }
        memo.clone()
    }

    /// `Ok(None)` if the store has no proof, and `is_hurried` forbids making one.
    fn search(&self, pair: usize, is_hurried: bool) -> Result<Option<Arc<Proof>>, Unproved> {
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
                    return Err(format!("`{}` is not proved", self.harness(callee).name).into());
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
            self.library.work,
        ));
        if let Some(unproved) = self.load(failure) {
            return Err(unproved);
        } else if is_hurried {
            return Ok(None);
        }

        let search = Search {
            bench: self.bench(self.library.work),
            harness,
            layout: layout.as_deref(),
            callees: &lemmas,
            observers,
            is_called,
            is_recursive: self.is_recursive(pair),
            statement_work: self.library.work,
        };
        let found = search.prove().map_err(|failure| Unproved {
            reason: failure.reason(),
            work: search.bench.budget.spent(),
        });
        let found = found.inspect_err(|unproved| self.save(failure, unproved))?;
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
        let failure = key(&(address, self.library.work));
        if let Some(stored) = self
            .load(address)
            .map(Ok)
            .or_else(|| self.load(failure).map(Err))
        {
            return stored;
        }
        let bench = self.bench(self.library.work * LAYOUT);
        let layout = survey(&bench, harness, &candidates).map_err(Failure::reason);
        let layout = layout.inspect_err(|reason| self.save(failure, reason))?;
        // More work might have found more parts.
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
    fn bench(&self, work: Work) -> Bench<'a> {
        Bench {
            budget: Budget::new(work, self.bench.budget.cancel.clone()),
            ..self.bench.clone()
        }
    }

    /// Whether something other than the code and the budget may have ended this visit's work.
    /// What it finds is then neither remembered nor stored.
    pub(super) fn is_cut_short(&self) -> bool {
        self.bench.budget.cancel.is_cancelled() || !self.bench.settings.is_repeatable()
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

impl Failure {
    fn reason(self) -> String {
        match self {
            Failure::Refuted(_) | Failure::Uncovered => "the sides may differ".into(),
            Failure::Unbounded => crate::machine::Halt::Unbounded.to_string(),
            Failure::Open(reason) => reason,
        }
    }
}
