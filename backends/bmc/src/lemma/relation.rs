//! Proves every sequence of calls on a small type whose methods leave its constructor's states.
//!
//! The relation between the sides says which bits are constant, equal or opposite, and has some
//! inequalities and sums over the counters. It starts as strong as can be, and is weakened until
//! the constructors establish it and every method keeps it.

use super::attempt::Attempt;
use super::layout::{Layout, cells_of};
use super::statement::Opaque;
use super::{Bench, Failure, survey};
use crate::input::Widths;
use crate::machine::Machine;
use crate::memory::{Byte, Object};
use crate::trace::ClauseId;
use crate::word::{Base, Word};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use veq_core::Harness;
use veq_terms::{Answer, Evaluator, Term, Terms};

/// The largest state, in bytes.
const MAX_SIZE: u64 = 2048;
/// The most counters on each side, and the most limits that they are compared with.
const MAX_COUNTERS: usize = 4;
const MAX_LIMITS: usize = 4;
/// No counter starts above this, and no limit is.
const SMALL: u128 = 1 << 16;
/// A byte's signals: its bits, and whether it is undefined.
const SIGNALS: usize = 9;

/// A method, and the clauses that are checked before each call of it.
pub type Method<'a> = (&'a Harness, Vec<ClauseId>);

struct Relation {
    opaque: Opaque,
    /// For each signal of the old side and then the new: its class, and whether it is the opposite
    /// of that. Class 0 is false. Empty until a state has been seen.
    signals: Vec<(usize, bool)>,
    /// The first byte of each counter, counting on from the old side to the new, and its size.
    counters: Vec<(usize, usize)>,
    guesses: Vec<Guess>,
}

/// A claim about some counters, by their positions.
#[derive(Clone, Copy)]
enum Guess {
    AtMost(usize, u128),
    Ordered(usize, usize),
    /// The first is ahead of the second by at most this, modulo 2^64.
    Near(usize, usize, u128),
    /// The first two add up to the third, or to this much more.
    Sum([usize; 3], u128),
}

/// Says in words what was found.
pub fn relate(bench: &Bench, methods: &[Method], first: &Layout) -> Result<String, Failure> {
    if first.opaque.sizes.iter().any(|&size| size > MAX_SIZE) || !first.parts.is_empty() {
        return Err("its state is too large".into());
    }
    let mut relation = Relation::guess(bench, methods, first)?;
    let machine = &mut bench.machine(&methods[0].0.shapes);
    let built = survey::build(machine, methods[0].0, false)?;
    relation.weaken(machine, &[built.valid], &built.objects)?;
    loop {
        let layout = relation.layout();
        let (mut attempts, mut is_kept) = (Vec::new(), true);
        for method in methods {
            let (mut attempt, objects) = call(bench, method, &layout)?;
            let returns = attempt.machine.terms.not(attempt.panics);
            let faulty = attempt.machine.terms.any(attempt.faults.clone());
            let reached = [
                &attempt.assumed[..],
                &[returns, attempt.machine.terms.not(faulty)],
            ]
            .concat();
            is_kept &= !relation.weaken(&mut attempt.machine, &reached, &objects)?;
            attempts.push(attempt);
        }
        if is_kept {
            attempts.iter_mut().try_for_each(Attempt::refute_faults)?;
            return Ok(relation.describe());
        }
    }
}

/// Runs a method on a layout, and gives the states that it leaves.
fn call<'a>(
    bench: &Bench<'a>,
    (harness, clauses): &Method<'a>,
    layout: &Layout,
) -> Result<(Attempt<'a>, [Object; 2]), Failure> {
    let mut machine = bench.machine(&harness.shapes);
    machine.limits.allow_work(0);
    Attempt::prepare(&mut machine, harness, &Widths::default())?;
    let attempt = Attempt::run(machine, harness, Some(layout), clauses)?;
    let [old, new] = attempt
        .sides
        .each_ref()
        .map(|run| run.states.as_ref().map(|[_, after]| after.clone()));
    Ok((
        attempt,
        old.zip(new).ok_or("a method loses its receiver")?.into(),
    ))
}

impl Relation {
    /// A counter is a cell that is small after one call, and not the same after all.
    fn guess(bench: &Bench, methods: &[Method], first: &Layout) -> Result<Relation, Failure> {
        let (sizes, mut ranges) = (
            first.opaque.sizes,
            [FxHashMap::default(), FxHashMap::default()],
        );
        for method in methods {
            let (Attempt { mut machine, .. }, objects) = call(bench, method, first)?;
            for side in 0..2 {
                for (offset, word) in
                    cells_of(&mut machine, &objects[side], sizes[side] as usize).unwrap_or_default()
                {
                    let (size, (low, high)) = (
                        machine.terms.width(word.bits) as usize / 8,
                        machine.terms.range(word.bits),
                    );
                    let range = ranges[side]
                        .entry((side * sizes[0] as usize + offset, size))
                        .or_insert((low, high));
                    *range = (range.0.min(low), range.1.max(high));
                }
            }
        }
        let counters = Vec::from_iter(ranges.into_iter().flat_map(|ranges| {
            let small = ranges.into_iter().filter(|&((_, size), (low, high))| {
                size <= 8 && high < SMALL && (low < high || size > 1)
            });
            let mut small: Vec<_> = small.collect();
            small.sort_by_key(|&((offset, size), (_, high))| (8 - size, high, offset));
            small
                .into_iter()
                .take(MAX_COUNTERS)
                .map(|(counter, _)| counter)
        }));
        let limits = limits(bench, methods);
        let mut guesses = Vec::new();
        for a in 0..counters.len() {
            guesses.extend(
                limits
                    .iter()
                    .flat_map(|&limit| [Guess::AtMost(a, limit), Guess::AtMost(a, limit - 1)]),
            );
            for b in (0..counters.len()).filter(|&b| b != a) {
                guesses.push(Guess::Ordered(a, b));
                guesses.extend(limits.iter().map(|&limit| Guess::Near(a, b, limit)));
                for c in (0..counters.len()).filter(|&c| a < b && c != a && c != b) {
                    guesses.extend(
                        limits
                            .iter()
                            .chain([&0])
                            .map(|&limit| Guess::Sum([a, b, c], limit)),
                    );
                }
            }
        }
        Ok(Relation {
            opaque: first.opaque.clone(),
            signals: Vec::new(),
            counters,
            guesses,
        })
    }

    /// Makes it hold of the states that some inputs leave. Says whether that changed it.
    fn weaken(
        &mut self,
        machine: &mut Machine,
        inputs: &[Term],
        objects: &[Object; 2],
    ) -> Result<bool, Failure> {
        let mut signals = Vec::new();
        for (object, size) in objects.iter().zip(self.opaque.sizes) {
            let mut bytes: Vec<Byte> = Vec::new();
            object.read(0, size as usize, &mut bytes);
            for byte in bytes {
                (byte.word.base == Base::NONE)
                    .then_some(())
                    .ok_or("its state holds a pointer")?;
                let word = machine.compose(&[byte]);
                let undefined = machine.any_undefined(word);
                for bit in 0..8 {
                    let bit = machine.terms.extract(word.bits, bit, 1);
                    signals.push(machine.terms.ite(undefined, Term::FALSE, bit));
                }
                signals.push(undefined);
            }
        }
        let (mut claims, mut has_changed) = (self.claims(&mut machine.terms, &signals), false);
        loop {
            let terms = &mut machine.terms;
            let (mut firsts, mut all) = (FxHashMap::from_iter([(0, Term::FALSE)]), claims.clone());
            for (&(class, is_opposite), &signal) in self.signals.iter().zip(&signals) {
                let value = terms.xor(signal, is_opposite.into());
                all.push(terms.eq(value, *firsts.entry(class).or_insert(value)));
            }
            let holds = terms.all(
                all.into_iter()
                    .chain([Term::from(!self.signals.is_empty())]),
            );
            let conditions = [inputs, &machine.axioms, &[terms.not(holds)]].concat();
            let mut model =
                match machine
                    .oracle
                    .decide(terms, &conditions, None, &machine.limits.budget)
                {
                    Answer::Unsat if !self.signals.is_empty() => return Ok(has_changed),
                    Answer::Sat(model) => Evaluator::new(model),
                    _ => return Err("no relation was found in time".into()),
                };
            let values: Vec<bool> = signals
                .iter()
                .map(|&signal| model.holds(terms, signal))
                .collect();
            if self.signals.is_empty() {
                self.signals = values.iter().map(|&value| (0, value)).collect();
            }
            let mut classes = FxHashMap::from_iter([((0, false), 0)]);
            for ((class, is_opposite), value) in self.signals.iter_mut().zip(values) {
                let next = classes.len();
                *class = *classes
                    .entry((*class, value != *is_opposite))
                    .or_insert(next);
            }
            let kept = self
                .guesses
                .iter()
                .copied()
                .zip(claims)
                .filter(|&(_, claim)| model.holds(terms, claim));
            ((self.guesses, claims), has_changed) = (kept.unzip(), true);
        }
    }

    /// Whether each guess holds.
    fn claims(&self, terms: &mut Terms, signals: &[Term]) -> Vec<Term> {
        let counter = |&(first, size): &(usize, usize)| {
            let bits = number(terms, &signals[first * SIGNALS..][..size * SIGNALS]);
            terms.zext(bits, 64)
        };
        let counters: Vec<Term> = self.counters.iter().map(counter).collect();
        let claim = |&guess: &Guess| {
            let (Guess::AtMost(_, limit) | Guess::Near(.., limit) | Guess::Sum(_, limit)) = guess
            else {
                let Guess::Ordered(a, b) = guess else {
                    unreachable!("the others have limits")
                };
                return terms.ule(counters[a], counters[b]);
            };
            let limit = terms.constant(64, limit);
            match guess {
                Guess::Near(a, b, _) => {
                    let distance = terms.sub(counters[a], counters[b]);
                    terms.ule(distance, limit)
                }
                Guess::Sum([a, b, c], _) => {
                    let (sum, wrapped) = (
                        terms.add(counters[a], counters[b]),
                        terms.add(counters[c], limit),
                    );
                    let either = [terms.eq(sum, counters[c]), terms.eq(sum, wrapped)];
                    terms.any(either)
                }
                Guess::AtMost(a, _) | Guess::Ordered(a, _) => terms.ule(counters[a], limit),
            }
        };
        self.guesses.iter().map(claim).collect()
    }

    /// The states that it relates, with a field for each class.
    fn layout(&self) -> Layout {
        let terms = &mut Terms::new();
        let count = self
            .signals
            .iter()
            .map(|signal| signal.0)
            .max()
            .unwrap_or(0);
        let fields = Vec::from_iter((0..count).map(|_| terms.var("class", 1)));
        let signal = |&(class, is_opposite): &(usize, bool)| {
            terms.xor(
                class
                    .checked_sub(1)
                    .map_or(Term::FALSE, |class| fields[class]),
                is_opposite.into(),
            )
        };
        let signals: Vec<Term> = self.signals.iter().map(signal).collect();
        let (old, new) = signals.split_at(self.opaque.sizes[0] as usize * SIGNALS);
        let cells = [old, new].map(|signals| {
            let byte = |byte: &[Term]| Word {
                undefined: byte[8],
                ..Word::plain(number(terms, byte))
            };
            signals.chunks(SIGNALS).map(byte).enumerate().collect()
        });
        let claims = self.claims(terms, &signals);
        let valid = terms.all(claims);
        Layout::new(
            terms,
            self.opaque.clone(),
            Vec::new(),
            &fields,
            valid,
            &cells,
        )
        .expect("every variable is a field")
    }

    fn describe(&self) -> String {
        let classes = BTreeSet::from_iter(
            self.signals
                .iter()
                .map(|signal| signal.0)
                .filter(|&class| class > 0),
        );
        format!(
            "the bits of both states follow from {} shared ones, with {} bounds and sums over their counters",
            classes.len(),
            self.guesses.len()
        )
    }
}

/// The little-endian number that some bytes' signals make.
fn number(terms: &mut Terms, signals: &[Term]) -> Term {
    let bits = signals.chunks(SIGNALS).flat_map(|byte| &byte[..8]).copied();
    bits.reduce(|low, high| terms.concat(high, low))
        .expect("there is a byte")
}

/// The small constants of the methods, first of all those that they compare with.
fn limits(bench: &Bench, methods: &[Method]) -> Vec<u128> {
    let entries = Vec::from_iter(methods.iter().map(|method| &*method.0.calls[0].entry));
    let of_side = |program| {
        let closure = veq_ir::closure(program, &entries).ok();
        let integers = closure
            .into_iter()
            .flat_map(move |closure| closure.dictionary(program).integers);
        integers
            .map(|(value, _)| value)
            .filter(|value| (2..SMALL).contains(value))
            .take(MAX_LIMITS)
    };
    Vec::from_iter(BTreeSet::from_iter(
        bench.programs.into_iter().flat_map(of_side),
    ))
}
