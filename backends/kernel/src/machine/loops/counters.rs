//! Follows the counters of loops.
//!
//! A counter that depends on the input would make every address in the body do so. Where it has few
//! values, each gets its own path, and the paths take turns in the order of the values. Those
//! that come to one value in different iterations merge, so the body runs once for each value.

use crate::code::{Code, Pc, Register};
use crate::machine::flow::State;
use crate::machine::{Machine, Step, Stop};
use crate::memory::Byte;
use crate::paths::given;
use crate::word::{Base, Target, Word};
use veq_terms::Term;

/// The most values of a counter that get a path each.
pub const MAX_COUNTER_VALUES: usize = 65;
/// How many iterations are searched for a counter.
const SEARCHES: u32 = 3;
/// The most changed words that a search looks at.
const MAX_CHANGES: usize = 32;

/// A loop's counter in an earlier run. One in memory is found again through a register.
pub struct Hint {
    counter: Counter,
    anchor: Option<(Register, Word)>,
}

#[derive(Clone)]
pub struct Counter {
    pub location: Location,
    descends: bool,
    /// For a counter that leaps ahead by unknown steps: the value at which the loop ends.
    end: Option<u64>,
    /// The other words that the loop changes.
    companions: Vec<Location>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Location {
    Register(Register),
    Memory {
        object: Target,
        offset: usize,
        size: usize,
    },
}

/// A word, before and after an iteration.
pub struct Change {
    pub location: Location,
    pub old: Word,
    pub new: Word,
}

impl Machine<'_> {
    /// If the first iteration shows a counter that starts at an unknown value, it is undone, and
    /// the loop starts again from each value.
    pub(super) fn search_for_counter(&mut self, code: &Code, index: usize) -> Step {
        if let Some(earlier) = self.activation(code, index).earlier.take() {
            let changes = self.changes(&earlier, &code.live[&code.loops[index].head]);
            let is_steady = |change: &&Change| {
                [change.old, change.new]
                    .iter()
                    .all(|word| self.terms.as_const(word.bits).is_some())
            };
            let steady: Vec<bool> = changes
                .iter()
                .filter(is_steady)
                .map(|change| change.new.base != Base::NONE)
                .collect();
            let found = self.best_counter(&changes, &steady).or_else(|| {
                self.leaping_counter(code, index, &changes)
                    .filter(|_| steady.is_empty())
            });
            let activation = self.activation(code, index);
            (activation.searches, activation.steady) =
                (activation.searches + 1, !steady.is_empty());
            let is_first = activation.passes == 1;
            if is_first && let Some(scan) = self.find_scan(&changes)? {
                self.restore(earlier);
                self.undo_trial(code, index);
                self.activation(code, index).scan = Some(scan);
                return Err(self.park(code.loops[index].latch + 1, 0, 0));
            }
            if let Some((counter, old)) = found {
                if let Some(old) = self.terms.as_const(old) {
                    let activation = self.activation(code, index);
                    (activation.counter, activation.rank) = (Some(counter), old as u64);
                    return Ok(());
                }
                let latest = self.snapshot()?;
                self.restore(earlier);
                if is_first && self.has_few_values(old)? {
                    self.remember_counter(code, index, &counter);
                    self.undo_trial(code, index);
                    self.activation(code, index).counter = Some(counter.clone());
                    return Err(self.distribute(code, index, &counter));
                }
                self.restore(latest);
            }
        }
        if self.activation(code, index).searches < SEARCHES {
            self.activation(code, index).earlier = Some(self.snapshot()?);
        }
        Ok(())
    }

    /// Drops the events, the draws and the paths of the first iteration.
    fn undo_trial(&mut self, code: &Code, index: usize) {
        let (events, draws, parkings) = self.activation(code, index).marks;
        self.events.truncate(events);
        self.input.log.draws.truncate(draws);
        (self.frame().parked).retain(|parked| parked.sequence <= parkings);
    }

    /// Saves the next run of the loop its trial iteration.
    fn remember_counter(&mut self, code: &Code, index: usize, counter: &Counter) {
        let live = &code.live[&code.loops[index].head];
        let anchor = match counter.location {
            Location::Register(_) => None,
            Location::Memory { object, .. } => live
                .iter()
                .find(|&&register| self.registers[register as usize].base.target() == object)
                .copied(),
        };
        let anchor = anchor.map(|register| (register, self.registers[register as usize]));
        self.image.counters.insert(
            (code.symbol, index),
            Hint {
                counter: counter.clone(),
                anchor,
            },
        );
    }

    /// Any word will do as a counter, so a wrong guess costs only time.
    pub(super) fn recalled_counter(&self, code: &Code, index: usize) -> Option<Counter> {
        let Hint { counter, anchor } = self.image.counters.get(&(code.symbol, index))?;
        let moved = |location| match location {
            Location::Register(_) => Some(location),
            Location::Memory {
                object,
                offset,
                size,
            } => {
                let (register, then) = (*anchor)?;
                let now = self.registers[register as usize];
                (object == then.base.target() && now.bits == then.bits).then_some(
                    Location::Memory {
                        object: now.base.target(),
                        offset,
                        size,
                    },
                )
            }
        };
        let companions = counter
            .companions
            .iter()
            .copied()
            .filter_map(moved)
            .collect();
        Some(Counter {
            location: moved(counter.location)?,
            companions,
            ..*counter
        })
    }

    /// The likeliest counter, and its old value. `steady` says of each constant that changed
    /// whether it is a pointer.
    fn best_counter(&mut self, changes: &[Change], steady: &[bool]) -> Option<(Counter, Term)> {
        let mut candidates = Vec::new();
        for change in changes
            .iter()
            .filter(|change| change.old.base == change.new.base)
        {
            let is_pointer = change.new.base != Base::NONE;
            let is_wanted = if is_pointer {
                !steady.contains(&true)
            } else {
                steady.is_empty()
            };
            if is_wanted
                && self.terms.as_const(change.new.bits).is_none()
                && let Some((least, greatest)) = self
                    .strides(change.old.bits, change.new.bits, 4)
                    .or_else(|| self.stride_of_split(change.old.bits, change.new.bits))
                && (least >= 0 || greatest <= 0)
            {
                let in_register = matches!(change.location, Location::Register(_));
                let width = self.terms.width(change.new.bits);
                candidates.push((
                    (
                        !is_pointer,
                        least != greatest,
                        in_register,
                        greatest.max(-least),
                        u32::MAX - width,
                    ),
                    change,
                    least < 0,
                ));
            }
        }
        let (_, change, descends) = candidates.into_iter().min_by_key(|candidate| candidate.0)?;
        let companions = changes
            .iter()
            .map(|other| other.location)
            .filter(|&other| other != change.location)
            .collect();
        Some((
            Counter {
                location: change.location,
                descends,
                end: None,
                companions,
            },
            change.old.bits,
        ))
    }

    /// The register that the loop's head tests, if it has left a constant and its limit is small.
    fn leaping_counter(
        &self,
        code: &Code,
        index: usize,
        changes: &[Change],
    ) -> Option<(Counter, Term)> {
        let (register, limit) = code.loops[index].test?;
        let (location, limit) = (
            Location::Register(register),
            limit.read(code, &self.registers),
        );
        let (end, _) = self
            .small(limit.bits)
            .filter(|&(end, _)| limit.is_plain() && end < MAX_COUNTER_VALUES as u64)?;
        let change = changes.iter().find(|change| {
            change.location == location
                && change.new.is_plain()
                && self.small(change.old.bits).is_some()
        })?;
        Some((
            Counter {
                location,
                descends: false,
                end: Some(end),
                companions: Vec::new(),
            },
            change.old.bits,
        ))
    }

    /// Parks the inputs on which a leaping counter has reached its end or may have fallen back.
    /// For the others it has one of the values that this gives.
    fn values_ahead(
        &mut self,
        again: Pc,
        counter: Term,
        ahead: std::ops::Range<u64>,
        iterations: u64,
    ) -> Step<Vec<u128>> {
        let width = self.terms.width(counter);
        let [next, end] =
            [ahead.start, ahead.end].map(|value| self.terms.constant(width, value.into()));
        let (falls_back, goes_on) = (self.less(counter, next), self.less(counter, end));
        if goes_on == Term::FALSE || self.is_possible(falls_back)? {
            return Err(self.park(again, u64::MAX, iterations));
        }
        let (saved, ends) = (self.snapshot()?, self.terms.not(goes_on));
        self.decide(ends);
        self.park(again, u64::MAX, iterations);
        self.restore(saved);
        self.decide(goes_on);
        Ok(ahead.map(u128::from).collect())
    }

    /// The least and greatest step from `old` to `new`, if it is one of a few small constants.
    fn strides(&mut self, old: Term, new: Term, depth: u32) -> Option<(i64, i64)> {
        let width = self.terms.width(old);
        if let Some((_, then, otherwise)) = self.terms.as_ite(new).filter(|_| new != old) {
            let (a, b) = (
                self.strides(old, then, depth.checked_sub(1)?)?,
                self.strides(old, otherwise, depth - 1)?,
            );
            return Some((a.0.min(b.0), a.1.max(b.1)));
        }
        let step = (2..=128)
            .contains(&width)
            .then(|| self.terms.sub(new, old))?;
        let step = (self.terms.as_const(step)? << (128 - width)) as i128 >> (128 - width);
        i32::try_from(step)
            .ok()
            .map(|step| (step.into(), step.into()))
    }

    /// The step from `old` to `new`, if the iteration split on `old` and stepped each value.
    fn stride_of_split(&mut self, old: Term, new: Term) -> Option<(i64, i64)> {
        let values = self
            .paths
            .values(&self.terms, old, MAX_COUNTER_VALUES)
            .filter(|values| values.len() > 2)?;
        let [first, second] = [values[0], values[1]].map(|value| {
            let value = self.terms.constant(self.terms.width(old), value);
            let is_value = self.terms.eq(old, value);
            self.strides(value, given(&self.terms, is_value, new), 0)
        });
        first.filter(|_| first == second && first != Some((0, 0)))
    }

    pub(super) fn has_few_values(&mut self, term: Term) -> Step<bool> {
        for greatest in [16, MAX_COUNTER_VALUES as u128 - 1] {
            if self
                .paths
                .values(&self.terms, term, greatest as usize + 1)
                .is_some()
            {
                return Ok(true);
            }
            let limit = self.terms.constant(self.terms.width(term), greatest);
            let beyond = self.less(limit, term);
            if !self.is_possible(beyond)? {
                self.exclude(beyond).ok();
                self.paths.narrow(&self.terms, term, (0, greatest));
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Parks the path until its counter's turn comes.
    pub(super) fn distribute(&mut self, code: &Code, index: usize, counter: &Counter) -> Stop {
        let (again, iterations) = (
            code.loops[index].latch + 1,
            self.activation(code, index).iterations,
        );
        let Some(word) = self.word_at(counter.location) else {
            return self.park(again, u64::MAX, iterations);
        };
        let word = self.refine(word);
        let next = self.activation(code, index).rank.saturating_add(1);
        let values = match counter.end.filter(|_| word.is_plain()) {
            Some(end) => self.values_ahead(again, word.bits, next.min(end)..end, iterations),
            None => self
                .paths
                .values(&self.terms, word.bits, MAX_COUNTER_VALUES)
                .ok_or_else(|| self.park(again, u64::MAX, iterations)),
        };
        let values = match values {
            Ok(values) => values,
            Err(stop) => return stop,
        };
        self.split(word.bits, &values, |machine, bits| {
            machine.set_word_at(counter.location, Word { bits, ..word });
            for &location in &counter.companions {
                if let Some(word) = machine.word_at(location)
                    && let refined = machine.refine(word)
                    && refined != word
                {
                    machine.set_word_at(location, refined);
                }
            }
            let rank = machine.terms.as_const(bits).unwrap_or(0) as u64;
            machine.park(
                again,
                if counter.descends { !rank } else { rank },
                iterations,
            );
        })
    }

    /// The defined words that differ from those of an earlier state.
    fn changes(&mut self, earlier: &State, live: &[Register]) -> Vec<Change> {
        let mut pairs: Vec<_> = live
            .iter()
            .map(|&at| {
                (
                    Location::Register(at),
                    earlier.registers[at as usize],
                    self.registers[at as usize],
                )
            })
            .collect();
        let stack = self
            .memory
            .stack
            .iter()
            .zip(&earlier.memory.stack)
            .enumerate()
            .map(|(at, (new, old))| (Target::Stack(at, new.serial), old, new));
        let heap = self.memory.heap.unshared(&earlier.memory.heap).into_iter();
        let heap = heap.filter_map(|at| {
            Some((
                Target::Heap(at),
                earlier.memory.heap.get(at)?,
                self.memory.heap.get(at)?,
            ))
        });
        for (object, old, new) in stack.chain(heap).filter(|(_, old, new)| !old.is_same(new)) {
            for offset in new
                .unshared(old)
                .into_iter()
                .flat_map(|(offset, count)| offset..offset + count)
            {
                let Some(&[Byte { index: 0, size, .. }]) = new.slice(offset, 1) else {
                    continue;
                };
                let words = [old, new]
                    .map(|object| object.slice(offset, size.into()).and_then(Byte::whole));
                if let [Some(old), Some(new)] = words
                    && old != new
                    && pairs.len() < live.len() + MAX_CHANGES
                {
                    pairs.push((
                        Location::Memory {
                            object,
                            offset,
                            size: size.into(),
                        },
                        old,
                        new,
                    ));
                }
            }
        }
        pairs.retain(|(_, old, new)| old != new && old.undefined == Term::FALSE);
        let changes = pairs.into_iter().map(|(location, old, new)| Change {
            location,
            old,
            new: self.refine(new),
        });
        changes
            .filter(|change| change.new.undefined == Term::FALSE && change.old != change.new)
            .collect()
    }

    pub(super) fn word_at(&mut self, location: Location) -> Option<Word> {
        match location {
            Location::Register(register) => Some(self.registers[register as usize]),
            Location::Memory {
                object,
                offset,
                size,
            } => Byte::whole(
                self.object(Base::new(object, 1))
                    .filter(|_| !matches!(object, Target::Global(_)))?
                    .slice(offset, size)?,
            ),
        }
    }

    pub(super) fn set_word_at(&mut self, location: Location, word: Word) {
        match location {
            Location::Register(register) => self.registers[register as usize] = word,
            Location::Memory {
                object,
                offset,
                size,
            } => {
                self.object_mut(Base::new(object, 1))
                    .into_iter()
                    .for_each(|object| object.write_word(offset, word, size, 0));
            }
        }
    }
}
