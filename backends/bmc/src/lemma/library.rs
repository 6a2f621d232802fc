//! The pairs of one comparison, each proved at most once, and only if the store has no proof.
//!
//! Each proof has a budget of its own, so it comes out the same whichever task asks for it first.

use super::calls::{Reach, weight};
use super::{counters, search};
use crate::guess::Templates;
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use veq_core::Harness;
use veq_core::work::{Budget, Work};
use veq_ir::Program;
use veq_kernel::rules::lemma::{Context, Part, ProvedPair, Question, States, Store, Unproved};
use veq_kernel::{Proof, Settings};

/// A receiver of fewer bits is no burden to the prover, so it gains nothing from a layout.
const HEAVY: u64 = 256;

/// The pairs of two programs that may be lemmas. It is for those programs alone.
pub struct Library {
    pub(super) pairs: Vec<Pair>,
    /// The steps of sequences that make their receiver anew, and so lose the tokens of its parts.
    restarts: Vec<Arc<Harness>>,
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
    proof: Memo<Result<ProvedPair, Unproved>>,
    /// Only the first pair of each receiver type has one.
    states: Memo<Result<States, String>>,
}

type Memo<T> = Mutex<Option<T>>;

/// One visit to a library.
pub(crate) struct Visit<'a> {
    pub(super) library: &'a Library,
    pub context: Context<'a>,
}

impl Library {
    /// Each harness is for one call, and covers all its inputs. It comes with the names of the
    /// functions that it reaches, without their paths.
    pub fn new(
        harnesses: impl IntoIterator<Item = (Arc<Harness>, BTreeSet<String>)>,
        restarts: Vec<Arc<Harness>>,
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
                states: Memo::default(),
            })
        };
        Library {
            pairs: harnesses.into_iter().filter_map(pair).collect(),
            restarts,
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
        let context = Context {
            programs,
            settings,
            store: &*self.store,
            budget: budget.clone(),
        };
        Visit {
            library: self,
            context,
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
        if harness.sequences {
            return self.sequences(harness, is_hurried);
        }
        let pair = self.pair_at(&harness.calls[0].entry)?;
        let gains = self.weight(pair) > HEAVY
            || self.is_recursive(pair)
            || self.callees(pair).any(|callee| self.can_help(pair, callee));
        if !gains || self.harness(pair) != harness {
            return None;
        }
        match self.proof(pair, is_hurried)? {
            Ok(proved) => Some(proved.proof().clone()),
            Err(unproved) => {
                self.context.budget.charge(unproved.work);
                None
            }
        }
    }

    fn pair_at(&self, entry: &str) -> Option<usize> {
        self.all()
            .find(|&pair| self.harness(pair).calls[0].entry == entry)
    }

    fn sequences(&self, harness: &Harness, is_hurried: bool) -> Option<Proof> {
        let mut methods = Vec::new();
        for call in &harness.calls {
            let pairs = self.library.pairs.iter().map(|pair| &pair.harness);
            let mut all = pairs.chain(&self.library.restarts);
            methods.push(all.find(|method| method.calls[0].entry == call.entry)?);
        }
        let states = self.states(self.pair_at(&harness.calls[0].entry)?)?.ok()?;
        let work = Some(self.library.work).filter(|_| !is_hurried);
        let prove = |method: &&Arc<Harness>| match self.pair_at(&method.calls[0].entry) {
            Some(pair) => self.proof(pair, is_hurried)?.ok(),
            None => self.context.prove_on_whole_states(method, &states, work),
        };
        let proved: Option<Vec<ProvedPair>> = methods.iter().map(prove).collect();
        let by_lemmas = proved.and_then(|all| self.context.sequences_by_lemmas(harness, &all));
        if by_lemmas.is_some() || is_hurried {
            return by_lemmas;
        }
        let methods = Vec::from_iter(methods.into_iter().map(|method| &**method));
        let context = self.context.with_work(self.library.work);
        let guess = |ranges| counters::conjecture(context.programs, harness, ranges);
        let proof = context.sequences_by_relation(harness, &methods, &states, &guess);
        if proof.is_none() {
            self.context.budget.charge(context.budget.spent());
        }
        proof
    }

    fn proof(&self, pair: usize, is_hurried: bool) -> Option<Result<ProvedPair, Unproved>> {
        let search = || self.search(pair, is_hurried).transpose();
        self.once(&self.library.pairs[pair].proof, search)
    }

    fn with_lemma(&self, pair: usize) -> Option<ProvedPair> {
        self.proof(pair, false)?.ok().filter(ProvedPair::has_lemma)
    }

    /// Others wait while one does the work. That cannot deadlock, as work leans only on lower ranks.
    fn once<T: Clone>(&self, memo: &Memo<T>, work: impl FnOnce() -> Option<T>) -> Option<T> {
        let mut memo = memo.lock().unwrap_or_else(PoisonError::into_inner);
        if memo.is_none() && !self.context.is_cut_short() {
            *memo = work().filter(|_| !self.context.is_cut_short());
        }
        memo.clone()
    }

    /// `Ok(None)` if the store has no proof, and `is_hurried` forbids making one.
    fn search(&self, pair: usize, is_hurried: bool) -> Result<Option<ProvedPair>, Unproved> {
        let harness = &self.library.pairs[pair].harness;
        let mut states = None;
        if harness.receiver.is_some() {
            states = Some(self.states(pair).unwrap_or(Err(String::new()))?);
        }
        let is_called = self
            .all()
            .any(|caller| self.calls(caller, pair) && self.can_help(caller, pair));
        let (mut callers, observers): (Vec<usize>, Vec<ProvedPair>) = self
            .observers(pair, pair)
            .filter(|(_, observer)| is_called && observer.observed_width() == Some(1))
            .unzip();
        callers.push(pair);

        let mut callees = Vec::new();
        for callee in BTreeSet::from_iter(callers.into_iter().flat_map(|it| self.callees(it))) {
            let called = self.harness(callee);
            let is_inside = match &states {
                Some(states) => states.holds_receiver_of(called),
                None => called.receiver.is_none(),
            };
            if !is_inside {
                continue;
            }
            match self.with_lemma(callee) {
                Some(proved) => callees.push(proved),
                None if self.weight(callee) < self.weight(pair) && called.calls[0].mutates => {
                    return Err(format!("`{}` is not proved", called.name).into());
                }
                None => {}
            }
        }
        let question = Question {
            harness,
            states,
            callees,
            observers,
            is_called,
            is_recursive: self.is_recursive(pair),
            guesser: &Templates,
            work: self.library.work,
        };
        if is_hurried {
            self.context.prove(question, None)
        } else {
            self.context.prove(question, Some(search::prove))
        }
    }

    /// Those of a pair's receiver.
    fn states(&self, pair: usize) -> Option<Result<States, String>> {
        let first = self.siblings(pair).next()?;
        self.once(&self.library.pairs[first].states, || {
            Some(self.survey(first))
        })
    }

    fn survey(&self, pair: usize) -> Result<States, String> {
        let mut inner = BTreeSet::new();
        for callee in self.siblings(pair).flat_map(|method| self.callees(method)) {
            if (1..self.weight(pair)).contains(&self.weight(callee)) {
                inner.extend(
                    self.siblings(callee)
                        .next()
                        .map(|first| (self.weight(first), first)),
                );
            }
        }
        let part = |&(_, inner): &(u64, usize)| {
            Some(Part {
                harness: self.harness(inner),
                states: self.states(inner)?.ok()?,
                observers: self.observers(inner, pair).map(|(_, it)| it).collect(),
            })
        };
        let parts = Vec::from_iter(inner.iter().rev().filter_map(part));
        self.context
            .states(self.harness(pair), &parts, self.library.work)
    }

    /// The methods that are total functions of a pair's receiver, and rank below `user`.
    fn observers(&self, pair: usize, user: usize) -> impl Iterator<Item = (usize, ProvedPair)> {
        self.siblings(pair)
            .filter(move |&other| self.takes_nothing(other) && self.rank(other) < self.rank(user))
            .filter_map(|other| Some((other, self.with_lemma(other)?)))
            .filter(|(_, proved)| proved.observed_width().is_some())
    }

    fn weight(&self, pair: usize) -> u64 {
        self.library.pairs[pair].weight
    }
}
