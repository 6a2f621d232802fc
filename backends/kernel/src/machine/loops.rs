//! Unrolls loops: finds where they end, and bounds or summarises them where they do not.

mod bits;
mod counters;

pub use counters::Hint;

use super::flow::State;
use super::summary::Attempt;
use super::{Bound, End, Machine, Mode, Step};
use crate::code::{Code, Pc};
use crate::memory::{Memory, Object};
use crate::paths::Guard;
use bits::Scan;
use counters::{Counter, MAX_COUNTER_VALUES};
use veq_terms::Term;

/// One run of a loop, from its head to its exits.
pub struct Activation {
    /// The iterations of the current path whose end depended on the input.
    pub iterations: u64,
    /// The turn that the current path has, by the value of its counter.
    pub rank: u64,
    /// The times that the latch was passed, and those of them that depended on the input.
    passes: u64,
    decided: u64,
    /// The guard at the start of this iteration.
    guard: Guard,
    /// The state at the start of this iteration, while a counter is sought.
    earlier: Option<State>,
    /// The state after the last number of passes that was a power of two.
    checkpoint: Option<State>,
    /// The numbers of events, of draws and of parked paths when the loop was entered.
    marks: (usize, usize, u64),
    searches: u32,
    /// Whether some constant changes from one iteration to the next.
    steady: bool,
    counter: Option<Counter>,
    scan: Option<Scan>,
    /// With one, the loop can be started again, to be summarised.
    pub attempt: Option<Box<Attempt>>,
}

impl Activation {
    fn new(guard: Guard) -> Activation {
        Activation {
            iterations: 0,
            rank: 0,
            passes: 0,
            decided: 0,
            guard,
            earlier: None,
            checkpoint: None,
            marks: (0, 0, 0),
            searches: 0,
            steady: false,
            counter: None,
            scan: None,
            attempt: None,
        }
    }

    /// The iterations in which the loop's counter, if it has one, goes through all its values.
    pub fn values_to_visit(&self) -> u64 {
        match self.counter.is_some() || self.scan.is_some() {
            true => MAX_COUNTER_VALUES as u64,
            false => 0,
        }
    }
}

impl Machine<'_> {
    pub(super) fn enter_loop(&mut self, code: &Code, index: usize) -> Step {
        *self.activation(code, index) = Activation::new(self.paths.current());
        if self.mode == Mode::Concrete || self.prepare_summary(code, index)? {
            return Ok(());
        }
        if let Some(counter) = self.recalled_counter(code, index)
            && let Some(word) = self.word_at(counter.location)
        {
            let start = self.refine(word).bits;
            if self.terms.as_const(start).is_none() && self.has_few_values(start)? {
                self.activation(code, index).counter = Some(counter.clone());
                return Err(self.distribute(code, index, &counter));
            }
        }
        let earlier = Some(self.snapshot()?);
        let marks = (self.events.len(), self.input.log.draws.len(), self.parkings);
        let activation = self.activation(code, index);
        (activation.earlier, activation.marks) = (earlier, marks);
        Ok(())
    }

    /// Called when the paths that have waited for their turn go on.
    pub(super) fn take_turn(&mut self, code: &Code, index: usize) -> Step<Pc> {
        match self.activation(code, index).scan {
            Some(scan) => self.test_bit(code, index, scan),
            None => Ok(self.start_iteration(code, index)),
        }
    }

    fn start_iteration(&mut self, code: &Code, index: usize) -> Pc {
        self.activation(code, index).guard = self.paths.current();
        code.loops[index].head + 1
    }

    pub(super) fn end_iteration(&mut self, code: &Code, index: usize) -> Step<Pc> {
        self.spend(0)?;
        let activation = self.activation(code, index);
        if activation
            .attempt
            .as_ref()
            .is_some_and(|attempt| attempt.is_summarising())
        {
            return self.end_pass(code, index);
        }
        activation.passes += 1;
        let (passes, start, has_counter) = (
            activation.passes,
            activation.guard,
            activation.counter.is_some() || activation.scan.is_some(),
        );
        if self.mode != Mode::Concrete
            && self.paths.decisions(start) != self.paths.decisions(self.paths.current())
        {
            if !has_counter && code.loops[index].reducible {
                self.search_for_counter(code, index)?;
            }
            self.count_iteration(code, index)?;
            if self.lose_patience(code, index)? {
                return Ok(code.loops[index].head + 1);
            }
        } else {
            self.activation(code, index).earlier = None;
            if passes >= 64 {
                self.watch_for_repeat(code, index, passes)?;
            }
            if passes >= 1024 && passes.is_power_of_two() {
                self.prune()?;
            }
        }
        let activation = self.activation(code, index);
        match (activation.counter.clone(), activation.scan) {
            (Some(counter), _) => Err(self.distribute(code, index, &counter)),
            (None, Some(scan)) => self.advance_scan(code, index, scan),
            (None, None) => Ok(self.start_iteration(code, index)),
        }
    }

    #[inline]
    pub(super) fn activation(&mut self, code: &Code, index: usize) -> &mut Activation {
        let frame = self.frame();
        if frame.loops.is_empty() {
            frame
                .loops
                .resize_with(code.loops.len(), || Activation::new(Guard::ROOT));
        }
        &mut frame.loops[index]
    }

    /// Drops the path if no input goes round again, and cuts it at the bound.
    fn count_iteration(&mut self, code: &Code, index: usize) -> Step {
        let activation = self.activation(code, index);
        (activation.iterations, activation.decided) =
            (activation.iterations + 1, activation.decided + 1);
        // A loop that moves a constant along is likely to end by itself.
        let (count, iterations) = (activation.decided - 1, activation.iterations);
        let asks = match activation.steady || activation.counter.is_some() {
            true if !self.input.lists.is_empty() => count.is_power_of_two(),
            true => count >= 16 && count.is_power_of_two(),
            false => count < 16 || count.is_multiple_of(1 << (count.ilog2() - 2)),
        };
        self.longest_loop = self.longest_loop.max(iterations);
        if iterations > self.limits.iterations {
            self.cut_if(Term::TRUE, Bound::Iterations)
        } else if asks {
            self.prune()
        } else {
            Ok(())
        }
    }

    /// Brent's method: compares each state with the one at the last power of two.
    fn watch_for_repeat(&mut self, code: &Code, index: usize, passes: u64) -> Step {
        if let Some(earlier) = self.activation(code, index).checkpoint.take() {
            let mut live = code.live[&code.loops[index].head].iter();
            let same = live.all(|&register| {
                earlier.registers[register as usize] == self.registers[register as usize]
            });
            if same
                && self.paths.decisions(earlier.guard) == self.paths.decisions(self.paths.current())
                && same_contents(&earlier.memory, &self.memory)
            {
                // The prover then runs one of these inputs concretely, on both sides.
                if self.mode != Mode::Concrete {
                    self.cut_if(Term::TRUE, Bound::Iterations)?;
                }
                return Err(self.end(End::Repeats));
            }
            self.activation(code, index).checkpoint = Some(earlier);
        }
        if passes.is_power_of_two() {
            self.activation(code, index).checkpoint = Some(self.snapshot()?);
        }
        Ok(())
    }
}

fn same_contents(a: &Memory, b: &Memory) -> bool {
    let same = |a: &Object, b: &Object| {
        let same_bytes = |(offset, count)| {
            let (mut left, mut right) = (Vec::new(), Vec::new());
            a.read(offset, count, &mut left);
            b.read(offset, count, &mut right);
            left == right
        };
        a.is_same(b)
            || ((a.live, a.size) == (b.live, b.size)
                && a.array.is_none()
                && b.array.is_none()
                && a.unshared(b).into_iter().all(same_bytes))
    };
    // An object that was made and freed in between leaves no trace.
    let same_on_heap = |index| match (a.heap.get(index), b.heap.get(index)) {
        (Some(a), Some(b)) => same(a, b),
        (a, b) => a.or(b).is_none_or(|object| object.live == Term::FALSE),
    };
    a.stack.iter().zip(&b.stack).rev().all(|(a, b)| same(a, b))
        && a.heap.unshared(&b.heap).into_iter().all(same_on_heap)
        && a.statics.keys().eq(b.statics.keys())
        && a.statics
            .values()
            .zip(b.statics.values())
            .all(|(a, b)| same(a, b))
}
