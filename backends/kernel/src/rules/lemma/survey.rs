//! Finds a type's [`Layout`] by running its constructors and getters on both sides.
//!
//! A stretch of the constructor's input is a part if some bytes on each side are exactly what the
//! part's own constructor makes of that stretch.

use super::layout::{Cell, Layout, cells_of};
use super::{Context, Failure};
use crate::agreement::{REFUSAL, joined_disagreements};
use crate::input::Widths;
use crate::machine::{Halt, Machine};
use crate::memory::Object;
use crate::statement::{Lemma, Opaque, TOKEN_BITS};
use crate::trace::{Plan, Trace};
use crate::word::Word;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;
use veq_core::{Harness, Side};
use veq_solvers::Answer;
use veq_terms::Term;

/// A smaller value is often copied as a number, which would lose its token.
const SMALLEST_PART: u64 = 17;
/// The conflicts that go into showing that two ways of building a part agree.
const EFFORT: u64 = 2000;

/// A type that may be a part, with each of its observers.
pub struct Candidate<'a> {
    pub harness: &'a Harness,
    pub layout: Arc<Layout>,
    pub observers: Vec<(&'a Harness, Arc<Lemma>)>,
}

/// What a constructor builds on each side.
pub struct Built {
    pub variables: Vec<Term>,
    pub valid: Term,
    /// Whether it panics on no arguments.
    pub is_total: bool,
    pub objects: [Object; 2],
    pub cells: [Vec<Cell>; 2],
    pub opaque: Opaque,
}

/// The parts that have been found.
#[derive(Default)]
struct Parts {
    places: Vec<(Opaque, [u64; 2])>,
    tokens: Vec<Term>,
    variables: FxHashSet<Term>,
    /// For what an observer computes from a part's variables, the same in terms of its token.
    observations: FxHashMap<Term, Term>,
}

/// `candidates` has the largest types first.
pub fn survey(
    context: &Context,
    harness: &Harness,
    candidates: &[Candidate],
) -> Result<Layout, Failure> {
    let machine = &mut context.machine(&harness.shapes);
    let built = build(machine, harness, true)?;
    let mut parts = Parts::default();
    for candidate in candidates {
        if candidate
            .layout
            .opaque
            .sizes
            .iter()
            .all(|&size| size >= SMALLEST_PART)
        {
            // One whose constructor cannot be followed here is simply no part.
            let _ = parts.find(machine, &built, candidate);
        }
    }
    let layout = parts.layout(machine, &built);
    let mut layout = layout
        .or_else(|| Parts::default().layout(machine, &built))
        .ok_or("its state depends on more than its constructor's arguments")?;
    layout.is_total = built.is_total;
    Ok(layout)
}

/// Runs the constructors. With `observes`, also shows that the getters agree on all they build.
pub fn build(machine: &mut Machine, harness: &Harness, observes: bool) -> Result<Built, Failure> {
    machine.input = super::fixed_input(machine, harness, &[], &Widths::default())?;
    let assumed = machine.input.valid.clone();
    let mut run = |side| {
        let mut trace = Trace::of(
            machine,
            harness,
            &Plan {
                side,
                assumed: &assumed,
                clauses: &[],
                finishes: false,
            },
        )?;
        let base = trace.receiver.ok_or("its constructor never returns")?.base;
        let object = machine
            .object(base)
            .ok_or("its constructor gives no object")?
            .clone();
        if observes {
            observe_state(machine, harness, &mut trace)?;
        }
        Ok::<_, Failure>((trace, object, base.align()))
    };
    let (old, new) = (run(Side::Old)?, run(Side::New)?);
    let (traces, objects, aligns) = ([old.0, new.0], [old.1, new.1], [old.2, new.2]);

    let refused = traces[0].ends(&mut machine.terms, |end| *end == REFUSAL);
    let accepted = machine.terms.not(refused);
    let faults = joined_disagreements(machine, &traces, &[REFUSAL]);
    let mut is_impossible = |condition| super::is_impossible(machine, &assumed, condition);
    if !faults.into_iter().all(&mut is_impossible) {
        return Err("its constructors or getters may differ".into());
    }
    let accepted = if is_impossible(refused) {
        Term::TRUE
    } else {
        accepted
    };

    let sizes = objects
        .each_ref()
        .map(|object| machine.terms.as_const(object.size).unwrap_or(0) as u64);
    let [old, new] = [0, 1].map(|side| cells_of(machine, &objects[side], sizes[side] as usize));
    let cells: [Vec<Cell>; 2] = old.zip(new).ok_or("its state holds a pointer")?.into();
    let defined_bytes = |cells: &Vec<Cell>| {
        let defined = cells.iter().filter(|cell| cell.1.undefined == Term::FALSE);
        defined
            .map(|cell| u64::from(machine.terms.width(cell.1.bits) / 8))
            .sum::<u64>()
    };
    let opaque = Opaque {
        name: harness
            .receiver
            .as_ref()
            .map(|receiver| receiver.entry.clone())
            .unwrap_or_default(),
        sizes,
        aligns,
        is_defined: cells.each_ref().map(defined_bytes) == sizes,
        is_shared: sizes[0] == sizes[1] && aligns[0] == aligns[1] && cells[0] == cells[1],
    };
    let valid = machine.terms.all(assumed.into_iter().chain([accepted]));
    Ok(Built {
        variables: machine.input.variables.clone(),
        valid,
        is_total: accepted == Term::TRUE,
        objects,
        cells,
        opaque,
    })
}

/// Runs the getter on the receiver of a trace, and fails if that may change it.
pub fn observe_state(
    machine: &mut Machine,
    harness: &Harness,
    trace: &mut Trace,
) -> Result<(), Failure> {
    let object =
        |machine: &mut Machine, trace: &Trace| machine.object(trace.receiver?.base).cloned();
    let before = object(machine, trace);
    trace.observe(machine, harness)?;
    match before.zip(object(machine, trace)) {
        Some((before, after)) if before.is_same(&after) => Ok(()),
        _ => Err("its getter changes it".into()),
    }
}

impl Parts {
    fn find<'a>(
        &mut self,
        machine: &mut Machine<'a>,
        whole: &Built,
        candidate: &Candidate<'a>,
    ) -> Result<(), Failure> {
        let part = build(machine, candidate.harness, false)?;
        let count = part.variables.len();
        if part.valid != Term::TRUE || count == 0 {
            return Ok(());
        }
        let mut observed = Vec::new();
        for (harness, lemma) in &candidate.observers {
            for side in Side::BOTH {
                observed.push((lemma, observe(machine, harness, side, &part)?));
            }
        }
        let offsets = whole.cells.each_ref().map(|cells| {
            let mut offsets: FxHashMap<Term, Vec<usize>> = FxHashMap::default();
            cells
                .iter()
                .for_each(|&(offset, word)| offsets.entry(word.bits).or_default().push(offset));
            offsets
        });
        let mut start = 0;
        while let Some(stretch) = whole.variables.get(start..start + count) {
            let pairs = part.variables.iter().copied().zip(stretch.iter().copied());
            let is_free = |(own, other)| {
                machine.terms.width(own) == machine.terms.width(other)
                    && !self.variables.contains(&other)
            };
            if machine.limits.budget.is_spent() {
                return Err(Halt::Time.into());
            }
            start += 1;
            if !pairs.clone().all(is_free) {
                continue;
            }
            let renaming: FxHashMap<Term, Term> = pairs.collect();
            let mut locate =
                |side: usize| self.locate(machine, side, whole, &part, &offsets[side], &renaming);
            let Some(places) = locate(0).and_then(|old| Some([old, locate(1)?])) else {
                continue;
            };
            let token = machine.terms.var("part", TOKEN_BITS);
            for &(lemma, term) in &observed {
                let own = machine.terms.substitute(&[term], &renaming)[0];
                let opaque = lemma.result(&mut machine.terms, 0, &[token]).bits;
                if machine.terms.as_const(own).is_none() {
                    self.observations.extend([
                        (own, opaque),
                        (machine.terms.not(own), machine.terms.not(opaque)),
                    ]);
                }
            }
            self.places.push((candidate.layout.opaque.clone(), places));
            self.tokens.push(token);
            self.variables.extend(stretch);
            start += count - 1;
        }
        Ok(())
    }

    /// The offset at which a side has the part, once its variables are renamed.
    fn locate(
        &self,
        machine: &mut Machine,
        side: usize,
        whole: &Built,
        part: &Built,
        offsets: &FxHashMap<Term, Vec<usize>>,
        renaming: &FxHashMap<Term, Term>,
    ) -> Option<u64> {
        let (cells, size) = (&part.cells[side], part.opaque.sizes[side]);
        let verbatim = cells
            .iter()
            .find(|cell| renaming.contains_key(&cell.1.bits));
        let &(within, anchor) = verbatim.or(cells
            .iter()
            .find(|cell| machine.terms.as_const(cell.1.bits).is_none()))?;
        let anchor = machine.terms.substitute(&[anchor.bits], renaming)[0];
        let is_clear = |&offset: &u64| {
            let is_apart = |(other, at): &(Opaque, [u64; 2])| {
                offset + size <= at[side] || at[side] + other.sizes[side] <= offset
            };
            offset + size <= whole.opaque.sizes[side] && self.places.iter().all(is_apart)
        };
        let offset = offsets
            .get(&anchor)?
            .iter()
            .filter_map(|offset| Some(offset.checked_sub(within)? as u64))
            .find(is_clear)?;
        let roots: Vec<Term> = cells
            .iter()
            .flat_map(|(_, word)| [word.bits, word.undefined])
            .collect();
        let (expected, mut same, mut bytes) = (
            machine.terms.substitute(&roots, renaming),
            Vec::new(),
            Vec::new(),
        );
        for (&(within, _), expected) in cells.iter().zip(expected.chunks(2)) {
            bytes.clear();
            whole.objects[side].read(
                offset as usize + within,
                machine.terms.width(expected[0]) as usize / 8,
                &mut bytes,
            );
            let found = machine.compose(&bytes);
            same.push(machine.refines(found, Word::number(expected[0], expected[1])));
        }
        let same = machine.terms.all(same);
        let differs = [whole.valid, machine.terms.not(same)];
        let answer = machine.oracle.decide(
            &machine.terms,
            &differs,
            Some(EFFORT),
            &machine.limits.budget,
        );
        (answer == Answer::Unsat).then_some(offset)
    }

    /// `None` if a cell outside the parts depends on more of them than their observers show.
    fn layout(&self, machine: &mut Machine, whole: &Built) -> Option<Layout> {
        let mut cells = [Vec::new(), Vec::new()];
        for (side, own) in cells.iter_mut().enumerate() {
            for &(offset, word) in &whole.cells[side] {
                let (first, size) = (offset as u64, u64::from(machine.terms.width(word.bits) / 8));
                let overlap = |(part, at): &(Opaque, [u64; 2])| {
                    (first + size)
                        .min(at[side] + part.sizes[side])
                        .saturating_sub(first.max(at[side]))
                };
                match self.places.iter().map(overlap).sum() {
                    0 => {
                        let new = machine
                            .terms
                            .substitute(&[word.bits, word.undefined], &self.observations);
                        own.push((offset, Word::number(new[0], new[1])));
                    }
                    inside => (size == inside).then_some(())?,
                }
            }
        }
        let fields = whole
            .variables
            .iter()
            .filter(|variable| !self.variables.contains(variable));
        let values: Vec<Term> = self.tokens.iter().chain(fields).copied().collect();
        let is_shared = |(part, at): &(Opaque, [u64; 2])| part.is_shared && at[0] == at[1];
        let Opaque { sizes, aligns, .. } = whole.opaque;
        let opaque = Opaque {
            is_shared: sizes[0] == sizes[1]
                && aligns[0] == aligns[1]
                && self.places.iter().all(is_shared)
                && are_equal(machine, &cells),
            is_defined: whole.opaque.is_defined
                && self.places.iter().all(|(part, _)| part.is_defined),
            ..whole.opaque.clone()
        };
        Layout::new(
            &machine.terms,
            opaque,
            self.places.clone(),
            &values,
            whole.valid,
            &cells,
        )
    }
}

/// Whether the sides have the same cells.
fn are_equal(machine: &mut Machine, [old, new]: &[Vec<Cell>; 2]) -> bool {
    let mut unequal = Vec::new();
    for (&(a, old), &(b, new)) in old.iter().zip(new) {
        if (a, machine.terms.width(old.bits), old.undefined)
            != (b, machine.terms.width(new.bits), new.undefined)
        {
            return false;
        }
        unequal.push(machine.terms.ne(old.bits, new.bits));
    }
    let unequal = [machine.terms.any(unequal)];
    old.len() == new.len()
        && machine.oracle.decide(
            &machine.terms,
            &unequal,
            Some(EFFORT),
            &machine.limits.budget,
        ) == Answer::Unsat
}

/// What an observer returns for a value that has just been built.
fn observe<'a>(
    machine: &mut Machine<'a>,
    harness: &'a Harness,
    side: Side,
    built: &Built,
) -> Result<Term, Failure> {
    super::observation(machine, harness, side, |machine| built.place(machine, side))
}

impl Built {
    /// Puts a copy on a side's heap.
    pub fn place(&self, machine: &mut Machine, side: Side) -> Word {
        let object = &self.objects[side as usize];
        let pointer = machine.new_object(object.size, self.opaque.aligns[side as usize], false);
        if let Some(place) = machine.object_mut(pointer.base) {
            *place = object.clone();
        }
        pointer
    }
}
