//! Stands one iteration of a loop in for them all.
//!
//! What a loop changes becomes a function of the iteration's number, and the body runs once, as the
//! last iteration. The paths that leave the loop go on. The one that comes to the latch says how an
//! iteration leads to the next, and ends in [`End::Repeats`]. Nothing is known of those functions
//! here: `induction` finds out.

mod buffers;
mod comparison;
mod shape;
mod state;

use super::flow::State;
use super::{End, Halt, Machine, Step, Stop};
use crate::code::{Code, Pc};
use rustc_hash::FxHashSet;
use shape::Shape;
use std::rc::Rc;
use veq_core::Side;
use veq_ir::SymbolId;
use veq_terms::Term;

/// The iterations that depend on the input after which a loop is summarised.
const PATIENCE: u64 = 17;
/// The same for a loop that has a summarised one in it, or whose calls are opaque.
const SHORT_PATIENCE: u64 = 3;
/// The most runs of a body in which the changes must settle.
const MAX_PASSES: u32 = 12;
/// More loops than this are beyond the search for invariants.
const MAX_SUMMARIES: usize = 48;

const GIVE_UP: Stop = Stop::Halted(Halt::Unbounded);

#[derive(Default)]
pub struct Summaries {
    /// In the order in which they start, so a loop comes before those in it.
    pub loops: Vec<Summary>,
    /// What the sides do with the loops' results: the conditions of their events, and their outputs.
    pub uses: Vec<Term>,
    /// The width of a loop's count. It is 0 while loops are only unrolled.
    count_bits: u32,
    /// Whether a loop that leans on lemmas is summarised almost at once.
    pub is_hasty: bool,
    probe: Option<Term>,
    /// The loops that unrolling has failed to end.
    endless: FxHashSet<(Side, SymbolId, usize)>,
    /// How many names have been given.
    names: u32,
}

/// One run of a loop. Its terms speak of the last iteration, whose number is `count`, and of the
/// last iteration of each loop around it.
#[derive(Clone)]
pub struct Summary {
    pub side: Side,
    /// The function that it is in.
    pub place: String,
    pub parent: Option<usize>,
    /// Whether it only evaluates a precondition.
    pub is_clause: bool,
    /// The inputs that come to it without having stopped.
    pub entered: Term,
    /// A variable, or a function of the counts around it.
    pub leaf: Term,
    /// `leaf` in 64 bits.
    pub count: Term,
    /// The inputs that go on to another iteration.
    pub continues: Term,
    pub variables: Vec<Variable>,
    /// The variables that were made between these two may differ in each iteration.
    pub span: (Term, Term),
}

/// Something that a loop changes.
#[derive(Clone)]
pub struct Variable {
    pub kind: Kind,
    /// Unless this is a cursor, a function of the counts, and for an array also of the probe.
    pub current: Term,
    pub initial: Term,
    pub next: Term,
    /// The variable that says whether this one is undefined.
    pub undefined: Option<Term>,
}

#[derive(Clone, PartialEq)]
pub enum Kind {
    /// It moves by a constant, so it is known in every iteration.
    Cursor,
    /// With the step that it takes in some iteration.
    Scalar(Option<Term>),
    /// The `unit` bytes at the probe. `stores` has the offsets that an iteration writes to.
    Array {
        unit: usize,
        size: Term,
        stores: Rc<[Term]>,
    },
}

/// What it takes to start a loop again.
pub struct Attempt {
    entry: State,
    events: usize,
    parkings: u64,
    summaries: usize,
    calls: usize,
    /// Older than all that the loop has made.
    first: Term,
    pass: Option<Pass>,
}

/// A run of the body on functions of the count.
struct Pass {
    number: u32,
    shape: Shape,
    start: state::Start,
}

impl Summaries {
    /// Forgets all loops, and from now on summarises those that unrolling does not soon end.
    pub fn enable(&mut self) {
        self.enable_with(64);
    }

    /// As [`Summaries::enable`]. Narrow counts cannot overflow, but must be shown to suffice.
    pub fn enable_with(&mut self, count_bits: u32) {
        *self = Summaries {
            count_bits,
            names: self.names,
            ..Summaries::default()
        };
    }

    pub fn is_enabled(&self) -> bool {
        self.count_bits > 0
    }

    /// The variable that stands for any offset into an array.
    pub fn probe(&self) -> Option<Term> {
        self.probe
    }

    /// A loop and those around it, the outermost first.
    pub fn nest(&self, id: usize) -> Vec<usize> {
        let mut nest = Vec::from_iter(std::iter::successors(Some(id), |&id| self.loops[id].parent));
        nest.reverse();
        nest
    }

    fn name(&mut self, kind: &str) -> Rc<str> {
        self.names += 1;
        format!("{kind} {}", self.names).into()
    }
}

impl Summary {
    /// The variables that are neither known in every iteration nor arrays.
    pub fn scalars(&self) -> impl Iterator<Item = &Variable> {
        self.variables
            .iter()
            .filter(|variable| matches!(variable.kind, Kind::Scalar(_)))
    }
}

impl Attempt {
    pub fn is_summarising(&self) -> bool {
        self.pass.is_some()
    }
}

impl Machine<'_> {
    /// Called at a loop's head. Says whether its summary has begun.
    pub(super) fn prepare_summary(&mut self, code: &Code, index: usize) -> Step<bool> {
        if !self.summaries.is_enabled() || !code.loops[index].reducible || self.guide.is_some() {
            return Ok(false);
        }
        self.probe();
        let attempt = Attempt {
            entry: self.snapshot()?,
            events: self.events.len(),
            parkings: self.parkings,
            summaries: self.summaries.loops.len(),
            calls: self.lemmas.call_count(),
            first: self.terms.var("mark", 1),
            pass: None,
        };
        self.activation(code, index).attempt = Some(Box::new(attempt));
        let is_endless = (self.summaries.endless).contains(&(self.side, code.symbol, index));
        if is_endless {
            self.start_pass(code, index, Shape::default(), 0)?;
        }
        Ok(is_endless)
    }

    /// Called at the latch of a loop that is being unrolled. Says whether its summary has begun.
    pub(super) fn lose_patience(&mut self, code: &Code, index: usize) -> Step<bool> {
        let (summaries, calls) = (self.summaries.loops.len(), self.lemmas.call_count());
        let is_hasty = self.summaries.is_hasty;
        let activation = self.activation(code, index);
        let patience = match &activation.attempt {
            None => return Ok(false),
            Some(attempt) if attempt.summaries < summaries => SHORT_PATIENCE,
            Some(attempt) if is_hasty && attempt.calls < calls => SHORT_PATIENCE,
            Some(_) => activation.values_to_visit().max(PATIENCE),
        };
        if activation.iterations <= patience {
            return Ok(false);
        }
        self.prune()?;
        (self.summaries.endless).insert((self.side, code.symbol, index));
        self.start_pass(code, index, Shape::default(), 0)
            .map(|()| true)
    }

    /// Called at the latch of a loop that is being summarised.
    pub(super) fn end_pass(&mut self, code: &Code, index: usize) -> Step<Pc> {
        let mut attempt = self.activation(code, index).attempt.take().ok_or(GIVE_UP)?;
        let mut pass = attempt.pass.take().ok_or(GIVE_UP)?;
        let (id, events) = (attempt.summaries, attempt.events);
        self.activation(code, index).attempt = Some(attempt);
        let stopped = self.stopped_since(events);
        let running = self.terms.not(stopped);
        let live = &code.live[&code.loops[index].head];
        let Some(variables) = self.widen(&mut pass.shape, &pass.start, live, running)? else {
            self.start_pass(code, index, pass.shape, pass.number + 1)?;
            return Ok(code.loops[index].head + 1);
        };
        let here = self.paths.decisions(self.paths.current());
        self.complete_summary(id, here, running, variables);
        Err(self.end(End::Repeats))
    }

    /// Undoes what the loop has done, and puts the machine at the start of its last iteration.
    fn start_pass(&mut self, code: &Code, index: usize, shape: Shape, number: u32) -> Step {
        let mut attempt = self.activation(code, index).attempt.take().ok_or(GIVE_UP)?;
        if number == MAX_PASSES {
            return Err(GIVE_UP);
        }
        self.events.truncate(attempt.events);
        self.summaries.loops.truncate(attempt.summaries);
        self.lemmas.forget_calls(attempt.calls, &mut self.axioms);
        let frame = self.frame();
        (frame.parked).retain(|parked| parked.sequence <= attempt.parkings);
        frame.fork = None;
        self.restore(attempt.entry.clone());
        self.pc = code.loops[index].head;
        let place = self.image.program.symbol(code.symbol).demangled();
        let keys = self.open_summary(place.to_string(), attempt.first)?;
        let start = self.generalise(&shape, &keys)?;
        attempt.pass = Some(Pass {
            number,
            shape,
            start,
        });
        self.activation(code, index).attempt = Some(attempt);
        Ok(())
    }

    /// Adds the summary of a loop that never goes round. Gives its count after those around it.
    fn open_summary(&mut self, place: String, first: Term) -> Step<Vec<Term>> {
        if self.summaries.loops.len() == MAX_SUMMARIES {
            return Err(GIVE_UP);
        }
        let parent = self.enclosing_summary();
        let nest = parent.map_or(Vec::new(), |parent| self.summaries.nest(parent));
        let mut keys = Vec::from_iter(nest.iter().map(|&id| self.summaries.loops[id].count));
        let (name, bits) = (self.summaries.name("count"), self.summaries.count_bits);
        let leaf = match parent {
            Some(_) => self.terms.apply(&name, &keys, bits),
            None => self.terms.var(&name, bits),
        };
        let (count, stopped) = (self.terms.zext(leaf, 64), self.stopped_since(0));
        let here = self.paths.decisions(self.paths.current());
        self.summaries.loops.push(Summary {
            side: self.side,
            place,
            parent,
            is_clause: false,
            entered: self.terms.ite(stopped, Term::FALSE, here),
            leaf,
            count,
            continues: Term::FALSE,
            variables: Vec::new(),
            span: (first, first),
        });
        keys.push(count);
        Ok(keys)
    }

    fn complete_summary(&mut self, id: usize, here: Term, running: Term, variables: Vec<Variable>) {
        let summary = &mut self.summaries.loops[id];
        summary.continues = self.terms.and(here, running);
        (summary.variables, summary.span.1) = (variables, self.terms.var("mark", 1));
    }

    /// The innermost summarised loop whose body the current path is in.
    fn enclosing_summary(&self) -> Option<usize> {
        let frames = self.frames.iter().rev().enumerate();
        let around = frames.flat_map(|(depth, frame)| {
            let pc = if depth == 0 { self.pc } else { frame.pc };
            (frame.loops.iter().zip(&frame.code.loops))
                .filter(move |(_, extent)| extent.head < pc && pc <= extent.latch)
                .filter_map(|(activation, _)| activation.attempt.as_ref())
                .filter(|attempt| attempt.is_summarising())
        });
        around.map(|attempt| attempt.summaries).max()
    }

    fn probe(&mut self) -> Term {
        *(self.summaries.probe).get_or_insert_with(|| self.terms.var("probe", 64))
    }
}
