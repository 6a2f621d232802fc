//! The pairs of states that have been explored from, so that a path which reaches one can end.
//!
//! A cut is a pair of states with variables, and facts about them. It covers a path if some values of
//! the variables make it that path's state, and the path implies its facts. What is guessed is checked so.

use crate::algebra::Algebra;
use crate::guess;
use crate::machine::{Effort, Machine};
use crate::pair::Pair;
use crate::stop::Flow;
use crate::thread::{Position, Thread};
use crate::value::{Record, Root, Shared, Value};
use rustc_hash::FxHashMap;
use std::rc::Rc;
use veq_core::work::prover::Unit;
use veq_terms::Term;

/// How many cuts a site may have before unrelated paths must share one, and at all.
const SEPARATE_CUTS: usize = 8;
const MOST_CUTS: usize = 64;
/// How often one cut may be generalised.
const MOST_ROUNDS: u32 = 64;

/// Where both sides are.
pub type Site = [(Vec<Position>, [bool; 2]); 2];

#[derive(Default)]
pub struct Cuts<'a> {
    all: Vec<Cut<'a>>,
    by_site: FxHashMap<Site, Vec<usize>>,
}

#[derive(Clone)]
struct Cut<'a> {
    pair: Pair<'a>,
    variables: Vec<Term>,
    rounds: u32,
}

pub enum Passage<'a> {
    Covered,
    /// A state that includes the path's, from which to go on.
    From(Box<Pair<'a>>),
    TooMany,
}

pub fn site(pair: &Pair) -> Site {
    pair.threads.each_ref().map(|thread| {
        let positions = thread.frames.iter().map(|frame| frame.position()).collect();
        (positions, [thread.is_unwinding, thread.has_own_panic])
    })
}

impl<'a> Cuts<'a> {
    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// Both sides must have moved since the path's last cut.
    pub fn pass(&mut self, machine: &mut Machine<'a>, mut pair: Pair<'a>) -> Passage<'a> {
        for thread in &mut pair.threads {
            thread.drop_dead_values();
            thread.has_moved = false;
            thread.deaths.clear();
        }
        pair.lone_iterations = 0;
        let known = self.by_site.entry(site(&pair)).or_default();
        if known
            .iter()
            .any(|id| covers(machine, &self.all[*id], &pair))
        {
            return Passage::Covered;
        }
        let own = pair.cuts.iter().rev().filter(|id| known.contains(id));
        let mut candidates = Vec::from_iter(own.map(|&id| (id, false)));
        let is_crowded = known.len() >= SEPARATE_CUTS;
        if is_crowded || machine.policy.effort == Effort::Quick {
            candidates.extend(known.iter().rev().map(|&id| (id, false)));
        }
        if is_crowded {
            candidates.extend(known.iter().rev().map(|&id| (id, true)));
        }
        for (id, collapses) in candidates {
            let cut = &self.all[id];
            if cut.rounds == MOST_ROUNDS {
                return Passage::TooMany;
            }
            let Some(mut wider) = generalise(machine, cut, &pair, collapses) else {
                continue;
            };
            if covers(machine, &wider, &pair) {
                wider.pair.cuts.retain(|other| *other != id);
                wider.pair.cuts.push(id);
                self.all[id] = wider.clone();
                return Passage::From(Box::new(wider.pair));
            }
        }
        if known.len() == MOST_CUTS {
            return Passage::TooMany;
        }
        known.push(self.all.len());
        pair.cuts.push(self.all.len());
        self.all.push(Cut {
            pair: pair.clone(),
            variables: Vec::new(),
            rounds: 0,
        });
        Passage::From(Box::new(pair))
    }
}

fn covers<'a>(machine: &mut Machine<'a>, cut: &Cut<'a>, pair: &Pair<'a>) -> bool {
    let threads = conform(
        &mut machine.algebra,
        &pair.threads,
        &cut.pair.threads,
        false,
    );
    let Some(leaves) = zip(&mut machine.algebra, &cut.pair.threads, &threads) else {
        return false;
    };
    let mut values = FxHashMap::default();
    for &(general, actual) in &leaves {
        if cut.variables.contains(&general) {
            values.entry(general).or_insert(actual);
        }
    }
    let terms = &mut machine.algebra.terms;
    let general = Vec::from_iter(leaves.iter().map(|leaf| leaf.0));
    let instances = terms.substitute(&general, &values).into_iter().zip(&leaves);
    let mut guessed = Vec::new();
    let mut repeated = Vec::new();
    for (instance, &(general, actual)) in instances {
        let list = if values.contains_key(&general) {
            &mut repeated
        } else {
            &mut guessed
        };
        list.push(terms.eq(instance, actual));
    }
    guessed.extend(terms.substitute(cut.pair.facts.all(), &values));
    let mut is_open = |it: &Term| pair.facts.plainly(terms, *it) != Some(true);
    guessed.retain(&mut is_open);
    repeated.retain(is_open);
    let [guessed, repeated] = [guessed, repeated].map(|conditions| terms.all(conditions));
    machine.seems_to_imply(&pair.facts, guessed) && machine.implies(&pair.facts, repeated)
}

fn generalise<'a>(
    machine: &mut Machine<'a>,
    cut: &Cut<'a>,
    pair: &Pair<'a>,
    collapses: bool,
) -> Option<Cut<'a>> {
    let algebra = &mut machine.algebra;
    let earlier = conform(algebra, &cut.pair.threads, &pair.threads, collapses);
    let later = conform(algebra, &pair.threads, &earlier, collapses);
    let leaves = zip(algebra, &earlier, &later)?;
    let guess = guess::generalise(
        machine,
        [&cut.pair.facts, &pair.facts],
        &cut.variables,
        &leaves,
    );
    let mut leaves = guess.leaves.into_iter();
    let threads = later.map(|thread| thread.map(&mut |term| leaves.next().unwrap_or(term)));
    Some(Cut {
        pair: Pair {
            threads,
            stops: [None, None],
            facts: guess.facts,
            cuts: pair.cuts.clone(),
            lone_iterations: 0,
        },
        variables: guess.variables,
        rounds: cut.rounds + 1,
    })
}

/// The terms of two states side by side, if the states differ in nothing else.
fn zip(algebra: &mut Algebra, a: &[Thread; 2], b: &[Thread; 2]) -> Option<Vec<(Term, Term)>> {
    let mut leaves = [Vec::new(), Vec::new()];
    for (a, b) in a.iter().zip(b) {
        let mut blank = |thread: &Thread, leaves: &mut Vec<Term>| {
            let blank = thread.map(&mut |term| {
                leaves.push(term);
                algebra.terms.zero(algebra.terms.width(term))
            });
            Vec::from_iter(blank.frames.into_iter().map(|frame| frame.slots))
        };
        let shapes = [blank(a, &mut leaves[0]), blank(b, &mut leaves[1])];
        let size = shapes[0].iter().map(|slots| slots.len()).sum::<usize>();
        algebra
            .terms
            .count(Unit::VisitedTerm, size + leaves[0].len());
        if shapes[0] != shapes[1] {
            return None;
        }
    }
    let [a, b] = leaves;
    Some(a.into_iter().zip(b).collect())
}

/// The same states, with values opened or closed as those of others at the same site are.
fn conform<'a>(
    algebra: &mut Algebra,
    threads: &[Thread<'a>; 2],
    models: &[Thread<'a>; 2],
    collapses: bool,
) -> [Thread<'a>; 2] {
    let mut threads = threads.clone();
    for (thread, model) in threads.iter_mut().zip(models) {
        for (frame, model) in thread.frames.iter_mut().zip(&model.frames) {
            let slots = Rc::make_mut(&mut frame.slots).iter_mut();
            for (slot, model) in slots.zip(model.slots.iter()) {
                slot.value = reshape(algebra, &slot.value, &model.value, collapses);
            }
        }
    }
    threads
}

/// The same value, in the form of `model` as far as it can be. With `collapses`, a variant other than
/// the model's becomes a token.
fn reshape(algebra: &mut Algebra, value: &Value, model: &Value, collapses: bool) -> Value {
    use Value::*;
    let reshaped = match (value, model) {
        (Token(_), Scalar(known)) => algebra
            .scalar(value, algebra.terms.width(*known))
            .map(Scalar),
        (Record(own), Record(other)) if own.variant != other.variant => {
            if !collapses && other.variant.is_some() {
                return value.clone();
            }
            algebra.encode(value).map(Token)
        }
        (Record(own), Token(_)) if own.variant.is_some() => algebra.encode(value).map(Token),
        (Token(_), Record(other)) if other.variant.is_some() => return value.clone(),
        (Token(_) | Record(_), Record(other)) => reshape_record(algebra, value, other, collapses),
        (List(own), List(other)) if own.len() == other.len() => {
            let pairs = own.iter().zip(other.iter());
            let items = pairs.map(|(own, other)| reshape(algebra, own, other, collapses));
            Ok(List(Rc::new(items.collect())))
        }
        (List(_), List(_) | Token(_)) | (Token(_) | List(_), Sequence(_)) => {
            algebra.sequence(value).map(Sequence)
        }
        (Token(_) | Shared(_), Shared(other)) => algebra.shared(value).map(|own| {
            Shared(Rc::new(self::Shared {
                address: own.address,
                target: reshape(algebra, &own.target, &other.target, collapses),
            }))
        }),
        (Unique(own), Unique(other))
            if matches!(own.root, Root::Heap(_))
                && !own.is_from_raw
                && own.steps.len() != other.steps.len() =>
        {
            algebra.encode(value).map(Token)
        }
        (Unique(own), Token(_)) if !own.is_from_raw => algebra.encode(value).map(Token),
        _ => return value.clone(),
    };
    reshaped.unwrap_or_else(|_| value.clone())
}

fn reshape_record(
    algebra: &mut Algebra,
    value: &Value,
    model: &Record,
    collapses: bool,
) -> Flow<Value> {
    let mut record = Record::clone(&*algebra.record(value)?);
    for (field, other) in &model.fields {
        let own = algebra.field(value, field)?;
        let own = reshape(algebra, &own, other, collapses);
        record.fields.insert(field.clone(), own);
    }
    // A model without a base has every field that the type has.
    if model.base.is_none() && record.fields.len() == model.fields.len() {
        record.base = None;
    }
    Ok(Value::Record(Rc::new(record)))
}
