//! Joins paths into one, whose values choose between theirs.

use super::flow::State;
use super::{Machine, Step, Stop};
use crate::array::Array;
use crate::code::Register;
use crate::memory::{Memory, Object};
use crate::paths::{Guard, given};
use crate::word::{Base, Word};
use veq_terms::Term;

/// A path on its way up the tree of guards.
struct Climber {
    state: State,
    /// The highest decision that it has passed, and the conjunction of the others.
    top: Term,
    below: Term,
}

impl Machine<'_> {
    /// Merges paths in the reverse of the order in which they parted, so that choices nest as
    /// the branches did and depend on nothing above them.
    pub(super) fn merge(&mut self, states: Vec<State>, live: &[Register]) -> Step<State> {
        let mut climbers: Vec<Climber> = states
            .into_iter()
            .map(|state| Climber {
                state,
                top: Term::TRUE,
                below: Term::TRUE,
            })
            .collect();
        climbers.sort_by_key(|climber| climber.state.guard);
        let mut climber = climbers.pop().ok_or(Stop::Ended)?;
        while let Some(next) = climbers.last() {
            if next.state.guard == climber.state.guard {
                let other = climbers.pop().ok_or(Stop::Ended)?;
                climber = self.join(other, climber, live)?;
            } else if next.state.guard > climber.state.guard {
                let place =
                    climbers.partition_point(|other| other.state.guard < climber.state.guard);
                climbers.insert(place, climber);
                climber = climbers.pop().ok_or(Stop::Ended)?;
            } else {
                let (parent, decision): (Guard, _) = self.paths.step_up(climber.state.guard);
                climber.state.guard = parent;
                if let Some(decision) = decision {
                    (climber.top, climber.below) =
                        (decision, self.terms.and(climber.top, climber.below));
                }
            }
        }
        let either = self.terms.and(climber.top, climber.below);
        let guard = self
            .paths
            .child(&mut self.terms, climber.state.guard, either, true);
        Ok(State {
            guard,
            ..climber.state
        })
    }

    fn join(&mut self, a: Climber, b: Climber, live: &[Register]) -> Step<Climber> {
        let (selector, either) = if a.top == self.terms.not(b.top) {
            (a.top, self.terms.ite(a.top, a.below, b.below))
        } else {
            let (first, second) = (
                self.terms.and(a.top, a.below),
                self.terms.and(b.top, b.below),
            );
            (first, self.terms.or(first, second))
        };
        let (a, mut state) = (a.state, b.state);
        for register in live.iter().map(|&register| register as usize) {
            state.registers[register] =
                self.choose(selector, a.registers[register], state.registers[register]);
        }
        self.spend(4 * live.len() + a.memory.stack.len())?;
        self.join_memory(selector, &a.memory, &mut state.memory)?;
        Ok(Climber {
            state,
            top: Term::TRUE,
            below: either,
        })
    }

    fn join_memory(&mut self, selector: Term, then: &Memory, memory: &mut Memory) -> Step {
        for (then, object) in then.stack.iter().zip(&mut memory.stack) {
            if !then.is_same(object) {
                self.join_objects(selector, then, object)?;
            }
        }
        // A static that one path has not used still has its first value there.
        let used = then.statics.keys().chain(memory.statics.keys());
        for symbol in used.copied().collect::<std::collections::BTreeSet<_>>() {
            let first = self.image.global(symbol, &mut self.terms).first.clone();
            let first = first.expect("only a static with a first value is in memory");
            let object = memory
                .statics
                .entry(symbol)
                .or_insert_with(|| first.clone());
            let then = then.statics.get(&symbol).unwrap_or(&first);
            if !then.is_same(object) {
                self.join_objects(selector, then, object)?;
            }
        }
        // Objects in one place of the heap become one, so that a pointer to either needs no choice.
        for index in then.heap.unshared(&memory.heap) {
            match (then.heap.get(index), memory.heap.get_mut(index)) {
                (Some(then), Some(object)) => self.join_objects(selector, then, object)?,
                // The other path has no pointer to it.
                (Some(then), None) => memory.heap.push(then.clone()),
                (None, _) => {}
            }
        }
        Ok(())
    }

    fn join_objects(&mut self, selector: Term, then: &Object, object: &mut Object) -> Step {
        let (live, size) = (
            self.terms.ite(selector, then.live, object.live),
            self.terms.ite(selector, then.size, object.size),
        );
        if object.live == Term::FALSE {
            *object = then.clone();
        } else if then.live != Term::FALSE && (then.array.is_some() || object.array.is_some()) {
            object.set_array(Array::choice(selector, then.contents(), object.contents()));
        } else if then.live != Term::FALSE {
            let blank = self.choose(selector, then.blank, object.blank);
            let stretches = if then.blank == object.blank {
                then.unshared(object)
            } else {
                vec![(0, then.extent().max(object.extent()))]
            };
            let (mut new, mut bytes) = (Vec::new(), Vec::new());
            self.spend(object.extent() / 256)?;
            for (offset, count) in stretches {
                new.clear();
                bytes.clear();
                then.read(offset, count, &mut new);
                object.read(offset, count, &mut bytes);
                if self.blend(&mut bytes, &new, usize::MAX, |_, _| selector)?
                    || blank != object.blank
                {
                    object.write(offset, &bytes, 0);
                }
            }
            object.blank = blank;
        }
        (object.live, object.size) = (live, size);
        Ok(())
    }

    /// `then` where the condition holds, and `otherwise` elsewhere.
    pub(super) fn choose(&mut self, condition: Term, then: Word, otherwise: Word) -> Word {
        if then == otherwise || condition == Term::TRUE {
            return then;
        }
        if condition == Term::FALSE {
            return otherwise;
        }
        let undefined = match (then.undefined, otherwise.undefined) {
            (a, b) if self.terms.width(a) == self.terms.width(b) => self.terms.ite(condition, a, b),
            _ => {
                let (a, b) = (self.undefined_mask(then), self.undefined_mask(otherwise));
                self.terms.ite(condition, a, b)
            }
        };
        match (then.undefined, otherwise.undefined) {
            (Term::TRUE, _) => {
                return Word {
                    undefined,
                    ..otherwise
                };
            }
            (_, Term::TRUE) => return Word { undefined, ..then },
            _ => {}
        }
        let base: Base = if then.base == otherwise.base {
            then.base
        } else {
            self.choose_base(condition, then.base, otherwise.base)
        };
        Word {
            bits: self.choose_bits(condition, then.bits, otherwise.bits),
            undefined,
            base,
        }
    }

    fn choose_bits(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        let negation = self.terms.not(condition);
        let (then, otherwise) = (
            given(&self.terms, condition, then),
            given(&self.terms, negation, otherwise),
        );
        // Where only one of many paths changed a value, the others need not be told apart.
        for (unchanged, chosen, changed) in
            [(then, condition, otherwise), (otherwise, negation, then)]
        {
            if self.terms.as_ite(changed).is_some()
                && given(&self.terms, chosen, changed) == unchanged
            {
                return changed;
            }
        }
        self.choose_one_bit(condition, then, otherwise)
            .unwrap_or_else(|| self.terms.ite(condition, then, otherwise))
    }

    /// Setting or clearing a bit by a branch gives the same term as writing the condition to it.
    fn choose_one_bit(&mut self, condition: Term, then: Term, otherwise: Term) -> Option<Term> {
        let (width, terms) = (self.terms.width(then), &mut self.terms);
        let (a, b) = (terms.known_bits(then), terms.known_bits(otherwise));
        let opposed = (a.ones & b.zeros) | (a.zeros & b.ones);
        if !opposed.is_power_of_two()
            || terms.as_const(then).is_some()
            || terms.as_const(otherwise).is_some()
        {
            return None;
        }
        let position = opposed.trailing_zeros();
        let mut shared = |low: u32, count: u32| match count {
            0 => Some(None),
            _ => Some(terms.extract(then, low, count))
                .filter(|&part| part == terms.extract(otherwise, low, count))
                .map(Some),
        };
        let (below, above) = (
            shared(0, position)?,
            shared(position + 1, width - position - 1)?,
        );
        let bit = if a.ones & opposed == 0 {
            terms.not(condition)
        } else {
            condition
        };
        [below, Some(bit), above]
            .into_iter()
            .flatten()
            .reduce(|low, high| terms.concat(high, low))
    }
}
