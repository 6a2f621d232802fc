//! Proves every sequence of calls on a small type whose methods leave its constructor's states.
//!
//! The relation between the sides says which bits are constant, equal or opposite, and has some
//! inequalities and sums over the counters. It starts as strong as can be, and is weakened until
//! the constructors establish it and every method keeps it.

use super::attempt::Attempt;
use super::layout::{Layout, cells_of};
use super::{Context, Failure, survey};
use crate::agreement::joined_disagreements;
use crate::input::Widths;
use crate::machine::Machine;
use crate::memory::{Byte, Object};
use crate::statement::Opaque;
use crate::trace::{ClauseId, Plan, Trace};
use crate::word::{Base, Word};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use veq_core::{Harness, Side};
use veq_solvers::{Answer, Reason};
use veq_terms::{Evaluator, Term, Terms};

/// The largest state, in bytes.
const MAX_SIZE: u64 = 2048;
/// The conflicts for a question about a relation that may yet change.
const BRIEF_EFFORT: u64 = 200;
/// A byte's signals: its bits, and whether it is undefined.
const SIGNALS: usize = 9;

/// A method, and the clauses that are checked before each call of it.
pub type Method<'a> = (&'a Harness, Vec<ClauseId>);

/// For each side, the least and greatest value that one call leaves in each cell. A cell is its first
/// byte, counting on from the old side to the new, and its size.
pub type CellRanges = [FxHashMap<(usize, usize), (u128, u128)>; 2];

/// What may hold of the counters in a state. The rule keeps what does.
pub struct Conjecture {
    /// Cells of at most 8 bytes.
    pub counters: Vec<(usize, usize)>,
    pub guesses: Vec<Guess>,
    /// A counter that has come to this bit is past every limit, and is taken to have none.
    pub free_bit: usize,
}

struct Relation {
    opaque: Opaque,
    /// For each signal of the old side and then the new: its class, and whether it is the opposite
    /// of that. Class 0 is false. Empty until a state has been seen.
    signals: Vec<(usize, bool)>,
    counters: Vec<(usize, usize)>,
    guesses: Vec<Guess>,
    free_bit: usize,
}

/// A claim about some counters, by their positions.
#[derive(Clone, Copy)]
pub enum Guess {
    AtMost(usize, u128),
    Ordered(usize, usize),
    /// The first is ahead of the second by at most this, where the first wraps round.
    Near(usize, usize, u128),
    /// The first two add up to the third or to this much more, where the third wraps round.
    Sum([usize; 3], u128),
}

/// Says in words what was found.
pub fn relate(
    context: &Context,
    methods: &[Method],
    first: &Layout,
    guess: &dyn Fn(CellRanges) -> Conjecture,
) -> Result<String, Failure> {
    if first.opaque.sizes.iter().any(|&size| size > MAX_SIZE) || !first.parts.is_empty() {
        return Err("its state is too large".into());
    }
    let Conjecture {
        counters,
        guesses,
        free_bit,
    } = guess(cell_ranges(context, methods, first)?);
    let mut relation = Relation {
        opaque: first.opaque.clone(),
        signals: Vec::new(),
        counters,
        guesses,
        free_bit,
    };
    let machine = &mut context.machine(&methods[0].0.shapes);
    let built = survey::build(machine, methods[0].0, false)?;
    relation.weaken(machine, &[built.valid], &built.objects, None)?;
    'search: loop {
        relation.free_running_counters();
        let layout = relation.layout();
        let calls = methods.iter().map(|method| call(context, method, &layout));
        let mut calls: Vec<_> = calls.collect::<Result<_, _>>()?;
        // Showing that a method keeps the relation costs the most, and is wasted if another does not.
        for effort in [Some(BRIEF_EFFORT), None] {
            let mut is_kept = true;
            for (attempt, objects) in &mut calls {
                let terms = &mut attempt.machine.terms;
                let stops = terms.any(attempt.faults.iter().copied().chain([attempt.panics]));
                let reached = [&attempt.assumed[..], &[terms.not(stops)]].concat();
                is_kept &= !relation.weaken(&mut attempt.machine, &reached, objects, effort)?;
            }
            if !is_kept {
                continue 'search;
            }
        }
        (calls.iter_mut()).try_for_each(|(attempt, _)| attempt.refute_faults())?;
        check_getters(context, methods[0].0, &layout)?;
        return Ok(relation.describe());
    }
}

/// Fails unless the getters agree on every state of a layout, and leave it as it is.
fn check_getters(context: &Context, harness: &Harness, layout: &Layout) -> Result<(), Failure> {
    let machine = &mut context.machine(&harness.shapes);
    machine.limits.allow_work(0);
    let values = layout.first_values(&mut machine.terms);
    let assumed = [layout.cells(&mut machine.terms, &values).0];
    let [old, new] = Side::BOTH.map(|side| {
        let plan = Plan {
            side,
            assumed: &assumed,
            clauses: &[],
            finishes: false,
        };
        let stand_in = |machine: &mut Machine| layout.build(machine, side, &values);
        let mut trace = Trace::on(machine, harness, &plan, stand_in)?;
        survey::observe_state(machine, harness, &mut trace).map(|()| trace)
    });
    let traces = [old?, new?];
    let faults = joined_disagreements(machine, &traces, &[]);
    let agrees = |fault| super::is_impossible(machine, &assumed, fault);
    (faults.into_iter().all(agrees))
        .then_some(())
        .ok_or("its getters may differ".into())
}

/// Runs a method on a layout, and gives the states that it leaves.
fn call<'a>(
    context: &Context<'a>,
    (harness, clauses): &Method<'a>,
    layout: &Layout,
) -> Result<(Attempt<'a>, [Object; 2]), Failure> {
    let mut machine = context.machine(&harness.shapes);
    machine.limits.allow_work(0);
    Attempt::prepare(&mut machine, harness, &Widths::default())?;
    let attempt = Attempt::run(machine, context.store, harness, Some(layout), clauses)?;
    let [old, new] = attempt
        .sides
        .each_ref()
        .map(|run| run.states.as_ref().map(|[_, after]| after.clone()));
    Ok((
        attempt,
        old.zip(new).ok_or("a method loses its receiver")?.into(),
    ))
}

fn cell_ranges(
    context: &Context,
    methods: &[Method],
    first: &Layout,
) -> Result<CellRanges, Failure> {
    let sizes = first.opaque.sizes;
    let mut ranges = CellRanges::default();
    for method in methods {
        let (Attempt { mut machine, .. }, objects) = call(context, method, first)?;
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
    Ok(ranges)
}

impl Relation {
    /// Frees the high bits of the counters that keep growing, which would take a round for each bit.
    fn free_running_counters(&mut self) {
        let mut fresh = FxHashMap::default();
        let first_free = self.signals.iter().map(|signal| signal.0 + 1).max();
        for &(first, size) in self.counters.iter().filter(|it| self.free_bit < 8 * it.1) {
            let place = |bit: usize| (first + bit / 8) * SIGNALS + bit % 8;
            // Counters that agree so far get the same classes.
            let class = self.signals[place(self.free_bit)].0;
            for bit in self.free_bit..8 * size {
                if class != 0 && self.signals[place(bit)].0 == 0 {
                    let next = first_free.unwrap_or(1) + fresh.len();
                    self.signals[place(bit)].0 = *fresh.entry((class, bit)).or_insert(next);
                }
            }
        }
    }

    /// Makes it hold of the states that some inputs leave, as far as the effort shows. Says whether
    /// that changed it.
    fn weaken(
        &mut self,
        machine: &mut Machine,
        inputs: &[Term],
        objects: &[Object; 2],
        effort: Option<u64>,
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
                    .decide(terms, &conditions, effort, &machine.limits.budget)
                {
                    Answer::Unsat if !self.signals.is_empty() => return Ok(has_changed),
                    Answer::Unknown(Reason::Conflicts) if effort.is_some() => {
                        return Ok(has_changed);
                    }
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
        let counters =
            Vec::from_iter((0..self.counters.len()).map(|at| self.value(terms, signals, at)));
        let wrapped = |terms: &mut Terms, value: Term, counter: usize| {
            let low = terms.extract(value, 0, 8 * self.counters[counter].1 as u32);
            terms.zext(low, 64)
        };
        let claim = |&guess: &Guess| match guess {
            Guess::Ordered(a, b) => terms.ule(counters[a], counters[b]),
            Guess::AtMost(a, limit) => {
                let limit = terms.constant(64, limit);
                terms.ule(counters[a], limit)
            }
            Guess::Near(a, b, limit) => {
                let distance = terms.sub(counters[a], counters[b]);
                let (distance, limit) = (wrapped(terms, distance, a), terms.constant(64, limit));
                terms.ule(distance, limit)
            }
            Guess::Sum([a, b, c], limit) => {
                let (sum, limit) = (
                    terms.add(counters[a], counters[b]),
                    terms.constant(64, limit),
                );
                let either = [sum, terms.sub(sum, limit)].map(|sum| {
                    let sum = wrapped(terms, sum, c);
                    terms.eq(sum, counters[c])
                });
                terms.any(either)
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
        let mut signals: Vec<Term> = self.signals.iter().map(signal).collect();
        let definition = self.define_sum(terms, &mut signals);
        let (old, new) = signals.split_at(self.opaque.sizes[0] as usize * SIGNALS);
        let cells = [old, new].map(|signals| {
            let byte = |byte: &[Term]| Word::number(number(terms, byte), byte[8]);
            signals.chunks(SIGNALS).map(byte).enumerate().collect()
        });
        let claims = self.claims(terms, &signals);
        let valid = terms.all(claims.into_iter().chain([definition]));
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

    /// Writes a counter that is the sum of two others as that sum, so that rewriting can cancel it.
    /// Gives the condition that this changes no signal.
    fn define_sum(&self, terms: &mut Terms, signals: &mut [Term]) -> Term {
        let mut sums = self.guesses.iter().filter_map(|guess| match *guess {
            Guess::Sum(counters, 0) => Some(counters),
            _ => None,
        });
        let Some([a, b, c]) = sums.next_back() else {
            return Term::TRUE;
        };
        let ((first, size), mut same) = (self.counters[c], Vec::new());
        let [a, b] = [a, b].map(|counter| {
            let value = self.value(terms, signals, counter);
            terms.extract(value, 0, 8 * size as u32)
        });
        let sum = terms.add(a, b);
        for bit in 0..8 * size {
            let signal = &mut signals[(first + bit / 8) * SIGNALS + bit % 8];
            let defined = terms.extract(sum, bit as u32, 1);
            same.push(terms.eq(std::mem::replace(signal, defined), defined));
        }
        terms.all(same)
    }

    /// A counter, in 64 bits.
    fn value(&self, terms: &mut Terms, signals: &[Term], counter: usize) -> Term {
        let (first, size) = self.counters[counter];
        let bits = number(terms, &signals[first * SIGNALS..][..size * SIGNALS]);
        terms.zext(bits, 64)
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
