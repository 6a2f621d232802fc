//! Runs both sides in lockstep along every path.
//!
//! Each path ends where both sides end alike, or at a cut that covers it. Between two cuts both sides
//! move, so if one side runs for ever then so does the other, through the same events.

mod callables;
mod parting;

pub use parting::Parting;

use crate::agree::Comparison;
use crate::cuts::{Cuts, Passage, Site, site};
use crate::machine::{Effort, Machine};
use crate::pair::Pair;
use crate::stop::{Event, Flow, Stop, parted};
use crate::thread::Instance;
use crate::value::Value;
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;
use veq_mir::{Kind, Type};
use veq_terms::Term;

/// How many iterations one side may start while the other stands still.
const LONE_ITERATIONS: u32 = 64;
/// What one counts as if it has branched on an unknown.
const BRANCHING_ITERATION: u32 = 16;
/// How many paths may pass a site outside a loop's head before they are merged.
const UNMERGED_PATHS: u32 = 4;

const UNSAFE_ACCESS: &str = "the new side may reach memory that is not there for the old one";

pub struct Explorer<'a> {
    pub machine: Machine<'a>,
    pub cuts: Cuts<'a>,
    /// Whether the sides may leave other states behind a panic, or raise other panics.
    pub is_open_after_panic: bool,
    pub has_renamed_result: bool,
    pending: Vec<Pair<'a>>,
    /// The instance that the old side starts in.
    root: usize,
    /// Whether a call of that has been taken to be the same as another.
    is_root_called: bool,
    visits: FxHashMap<Site, u32>,
    /// The pairs of closures and nested functions that are taken to be the same, and so are explored too.
    callables: FxHashSet<[Type; 2]>,
    /// The async blocks that are taken to be parts of functions which are not run.
    shared_blocks: FxHashSet<Type>,
    /// Like `callables`, for the instances of functions that call themselves.
    recursions: FxHashSet<[usize; 2]>,
}

impl<'a> Explorer<'a> {
    pub fn new(machine: Machine<'a>) -> Self {
        Explorer {
            machine,
            cuts: Cuts::default(),
            is_open_after_panic: false,
            has_renamed_result: false,
            pending: Vec::new(),
            root: 0,
            is_root_called: false,
            visits: FxHashMap::default(),
            callables: FxHashSet::default(),
            shared_blocks: FxHashSet::default(),
            recursions: FxHashSet::default(),
        }
    }

    pub fn explore(&mut self, bodies: [Rc<Instance<'a>>; 2]) -> Result<(), Parting> {
        self.root = bodies[0].number;
        let distinct = self.machine.origins.note_parameters(bodies[0].body);
        // A caller reaches a nested function in the result by its name, which has another meaning.
        let [old, new] = bodies.each_ref().map(|it| &it.body.locals[0]);
        self.has_renamed_result = old != new && old.contains(&|ty| ty.kind() == Kind::FunctionItem);
        distinct
            .and_then(|()| self.add(bodies))
            .map_err(|stop| Parting::new(&stop))?;
        while let Some(mut pair) = self.pending.pop() {
            self.machine.doubt = None;
            let Err(stop) = self.follow(&mut pair) else {
                continue;
            };
            let Machine {
                oracle, algebra, ..
            } = &mut self.machine;
            if !oracle.is_absurd(&algebra.terms, &pair.facts) {
                return Err(Parting::on(&self.machine, &pair, &stop));
            }
        }
        if self
            .shared_blocks
            .iter()
            .any(|it| self.is_declared_here(it))
        {
            return Err(Parting::new(&Stop::Unsupported(
                "another function's async block".into(),
            )));
        }
        if self.is_root_called && self.is_open_after_panic {
            return Err(Parting::new(&Stop::Parted(
                "their own panics may be told apart",
            )));
        }
        Ok(())
    }

    /// Follows one path to its end, and leaves its branches for later.
    fn follow(&mut self, pair: &mut Pair<'a>) -> Flow<()> {
        loop {
            for side in 0..2 {
                if pair.stops[side].is_none() {
                    pair.stops[side] = Some(pair.runner(&mut self.machine, side).run());
                }
            }
            let [Some(old), Some(new)] = pair.stops.clone() else {
                return parted("a side has not stopped");
            };
            if self.is_cut(pair, [&old, &new]) {
                match self.cuts.pass(&mut self.machine, pair.clone()) {
                    Passage::Covered => return Ok(()),
                    Passage::From(general) => *pair = *general,
                    Passage::TooMany => return parted("their loops do not go in step"),
                }
                self.resume_after_cut(pair, [&old, &new]);
                continue;
            }
            match (old, new) {
                (Stop::Impossible, _) | (_, Stop::Impossible) => return Ok(()),
                (stop @ (Stop::Unsupported(_) | Stop::Unowned | Stop::Parted(_)), _)
                | (_, stop @ (Stop::Unsupported(_) | Stop::Unowned | Stop::Parted(_))) => {
                    return Err(stop);
                }
                (Stop::Fork(condition), _) | (_, Stop::Fork(condition)) => {
                    self.split(pair, condition)
                }
                (Stop::LoopHead, _) | (_, Stop::LoopHead) => {
                    let has_branched = pair.threads.iter().all(|it| it.fresh_heads.is_empty());
                    pair.lone_iterations += if has_branched { BRANCHING_ITERATION } else { 1 };
                    if pair.lone_iterations > LONE_ITERATIONS {
                        return parted("one side loops where the other does not");
                    }
                    self.enter_loops(pair);
                }
                (Stop::Event(old), Stop::Event(new)) => self.meet(pair, [old, new])?,
                (Stop::Returned(old), Stop::Returned(new)) => return self.end(pair, [old, new]),
                (Stop::Unwound, Stop::Unwound) => return self.end_in_panic(pair),
                (Stop::Aborted, Stop::Aborted) => return self.require_accesses(pair),
                _ => return parted("one side calls, returns or panics where the other does not"),
            }
        }
    }

    fn is_cut(&mut self, pair: &mut Pair<'a>, stops: [&Stop; 2]) -> bool {
        let can_resume = |it: &&Stop| matches!(it, Stop::LoopHead | Stop::Fork(_) | Stop::Event(_));
        if !stops.iter().all(can_resume) || !pair.threads.iter().all(|it| it.has_moved) {
            return false;
        }
        let is_wanted = match stops {
            // The side that branches is on its way to a loop's head too.
            [Stop::LoopHead, Stop::Fork(_)] | [Stop::Fork(_), Stop::LoopHead] => false,
            [Stop::LoopHead, _] | [_, Stop::LoopHead] => true,
            _ if self.machine.policy.effort == Effort::Quick => {
                let visits = self.visits.entry(site(pair)).or_default();
                *visits += 1;
                *visits > UNMERGED_PATHS
            }
            _ => false,
        };
        is_wanted && pair.settle(&mut self.machine)
    }

    /// The state may be more general now, so a side that was not at a loop's head stops anew.
    fn resume_after_cut(&mut self, pair: &mut Pair<'a>, stops: [&Stop; 2]) {
        pair.stops = stops.map(|stop| matches!(stop, Stop::LoopHead).then_some(Stop::LoopHead));
        self.enter_loops(pair);
    }

    fn enter_loops(&mut self, pair: &mut Pair<'a>) {
        for side in 0..2 {
            if let Some(Stop::LoopHead) = pair.stops[side] {
                pair.runner(&mut self.machine, side).enter_loop();
                pair.stops[side] = None;
            }
        }
    }

    fn split(&mut self, pair: &mut Pair<'a>, condition: Term) {
        let negation = self.machine.algebra.terms.not(condition);
        let is_shared = pair.stops.iter().all(
            |stop| matches!(stop, Some(Stop::Fork(own)) if [condition, negation].contains(own)),
        );
        for stop in &mut pair.stops {
            stop.take_if(|stop| matches!(stop, Stop::Fork(_)));
        }
        // Where both sides branch alike, a path that no state takes does no harm.
        for fact in [condition, negation].into_iter().filter(|_| !is_shared) {
            if self.machine.implies(&pair.facts, fact) {
                return pair.facts.add(&self.machine.algebra.terms, fact);
            }
        }
        let terms = &self.machine.algebra.terms;
        let mut other = pair.clone();
        other.facts.branch(terms, negation);
        pair.facts.branch(terms, condition);
        self.pending.push(other);
    }

    /// Equal events on equal heaps have equal results, and leave equal heaps.
    fn meet(&mut self, pair: &mut Pair<'a>, [old, new]: [Event; 2]) -> Flow<()> {
        let [is_unwinding, other] = pair.threads.each_ref().map(|it| it.is_unwinding);
        if is_unwinding != other
            || old.arguments.len() != new.arguments.len()
            || !self.are_same_calls(&old, &new)?
        {
            return parted("they make different calls");
        }
        if !pair.settle(&mut self.machine) {
            return parted(UNSAFE_ACCESS);
        }
        let has_unsafe = self.machine.algebra.has_unsafe;
        let mut comparison = Comparison::new(&mut self.machine, pair);
        comparison.heaps();
        for (old, new) in old.arguments.iter().zip(&new.arguments) {
            comparison.values(old, new)?;
        }
        // Unsafe code may keep a pointer, so the whole of each slot that it sees joins the heap.
        let mut exposed = Vec::new();
        while let Some(&slots) = comparison.seen.get(exposed.len()).filter(|_| has_unsafe) {
            exposed.push(slots);
            comparison.slots(slots)?;
        }
        if !comparison.holds() {
            return parted("they make a call with different arguments, or after different writes");
        }
        let lent = std::mem::take(&mut comparison.lent);

        // A place's owner cannot look at it until the loan has ended, so its value then can be named now.
        for locations in lent.into_iter().filter(|_| !has_unsafe) {
            let value = Value::Token(self.machine.algebra.fresh());
            for (side, location) in locations.iter().enumerate() {
                let mut runner = pair.runner(&mut self.machine, side);
                runner.store(location, value.clone())?;
            }
        }
        let heap = self.machine.algebra.fresh();
        for side in 0..2 {
            let mut runner = pair.runner(&mut self.machine, side);
            for ids in &exposed {
                let slot = runner.slot_mut(ids[side])?;
                slot.value = Value::Missing;
                slot.is_exposed = true;
            }
            runner.thread.heap = heap;
            runner.thread.has_moved = true;
            runner.thread.fresh_heads.clear();
        }
        pair.lone_iterations = 0;
        if (0..2).any(|side| pair.runner(&mut self.machine, side).may_unwind()) {
            let mut panicked = pair.clone();
            panicked.stops =
                [0, 1].map(|side| panicked.runner(&mut self.machine, side).unwind().err());
            self.pending.push(panicked);
        }
        let result = Value::Token(self.machine.algebra.fresh());
        pair.stops = [0, 1].map(|side| {
            let mut runner = pair.runner(&mut self.machine, side);
            runner.finish(result.clone()).err()
        });
        Ok(())
    }

    fn require_accesses(&mut self, pair: &mut Pair<'a>) -> Flow<()> {
        if !pair.are_accesses_covered(&mut self.machine) {
            return parted(UNSAFE_ACCESS);
        }
        Ok(())
    }

    fn end(&mut self, pair: &mut Pair<'a>, [old, new]: [Value; 2]) -> Flow<()> {
        self.require_accesses(pair)?;
        let mut comparison = Comparison::new(&mut self.machine, pair);
        comparison.values(&old, &new)?;
        if !comparison.holds() {
            return parted("they return different values");
        }
        comparison.heaps();
        comparison.arguments()?;
        if !comparison.holds() {
            return parted("they leave different values behind");
        }
        Ok(())
    }

    fn end_in_panic(&mut self, pair: &mut Pair<'a>) -> Flow<()> {
        self.require_accesses(pair)?;
        let has_message = pair.threads.iter().any(|thread| thread.has_own_panic);
        let is_root = pair.threads[0].frames[0].instance.number == self.root;
        if is_root && self.is_open_after_panic {
            return Ok(());
        }
        let is_read = has_message && self.machine.question.sees.panics;
        let mut comparison = Comparison::new(&mut self.machine, pair);
        comparison.heaps();
        let is_open = is_read || comparison.arguments().is_err() || !comparison.holds();
        // The function that hands out a closure can outlive its panic.
        if is_open && !is_root {
            return parted("a closure's panics may be told apart");
        }
        self.is_open_after_panic |= is_open;
        Ok(())
    }
}
