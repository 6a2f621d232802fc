//! The ways in which a path ends before its entry point returns.

use super::{Halt, Machine, Mode, Step, Stop};
use crate::word::Word;
use std::rc::Rc;
use veq_core::Place;
use veq_runtime::Stage;
use veq_solvers::Answer;
use veq_terms::Term;

/// The conflicts that may go into showing that a path is impossible, to save running it.
const PRUNING_EFFORT: u64 = 600;
/// The conflicts that may go into showing that no input passes a bound.
const BOUND_EFFORT: u64 = 40_000;

#[derive(Clone, Debug)]
pub struct Event {
    /// The inputs that end here, if they have not ended earlier.
    pub when: Term,
    pub end: End,
}

#[derive(Clone, Debug, PartialEq)]
pub enum End {
    Panic(Stage),
    Abort,
    /// What happens; and in concrete mode the calls under way, the innermost first.
    Undefined(Rc<str>, Vec<Place>),
    /// What the prover does not model, as a noun phrase.
    Unsupported(Rc<str>),
    Cut(Bound),
    /// A loop does not end: it has come back to an earlier state, or its summary goes round again.
    Repeats,
}

/// What a run limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Bound {
    Iterations,
    Depth,
    Bytes,
}

impl Machine<'_> {
    /// Ends the inputs on this path that meet a condition.
    pub(super) fn end_if(&mut self, condition: Term, end: impl FnOnce(&Self) -> End) -> Step {
        let condition = self.paths.simplify(&mut self.terms, condition);
        if condition == Term::FALSE {
            return Ok(());
        }
        let decisions = self.paths.decisions(self.paths.current());
        let event = Event {
            when: self.terms.and(decisions, condition),
            end: end(self),
        };
        if self.mode == Mode::Approximate
            && condition == Term::TRUE
            && matches!(
                event.end,
                End::Undefined(..) | End::Unsupported(_) | End::Cut(_)
            )
            && self.skip_call()
        {
            return Err(Stop::Ended);
        }
        self.events.push(event);
        self.exclude(condition)
    }

    /// The inputs that meet one of the events from some position on.
    pub(crate) fn stopped_since(&mut self, first: usize) -> Term {
        self.terms
            .any(self.events[first..].iter().map(|event| event.when))
    }

    /// Ends the whole path.
    pub(super) fn end(&mut self, end: End) -> Stop {
        self.end_if(Term::TRUE, |_| end)
            .err()
            .unwrap_or(Stop::Ended)
    }

    #[inline]
    pub(super) fn undefined_if(&mut self, condition: Term, what: &str) -> Step {
        if condition == Term::FALSE {
            return Ok(());
        }
        self.end_if(condition, |machine| {
            End::Undefined(what.into(), machine.call_stack())
        })
    }

    pub(super) fn undefined(&mut self, what: &str) -> Stop {
        self.end(End::Undefined(what.into(), self.call_stack()))
    }

    pub(super) fn unsupported_if(&mut self, condition: Term, what: &str) -> Step {
        self.end_if(condition, |_| End::Unsupported(what.into()))
    }

    pub(super) fn unsupported(&mut self, what: &str) -> Stop {
        self.end(End::Unsupported(what.into()))
    }

    /// The word without its undefined bits, which it is undefined behaviour to have.
    #[inline]
    pub(super) fn defined(&mut self, word: Word) -> Step<Word> {
        if word.undefined != Term::FALSE {
            let undefined = self.any_undefined(word);
            self.undefined_if(undefined, "an uninitialised value is used")?;
        }
        Ok(Word::pointer(word.base, word.bits))
    }

    /// As [`Machine::defined`], for a word that decides what happens next. Optimised code may
    /// depend on finer rules for undefined bits than the machine has, so there it is no verdict.
    #[inline]
    pub(super) fn needed(&mut self, word: Word) -> Step<Word> {
        if word.undefined != Term::FALSE && self.is_optimised() {
            let undefined = self.any_undefined(word);
            self.unsupported_if(undefined, "an undefined value inside std")?;
            return Ok(Word::pointer(word.base, word.bits));
        }
        self.defined(word)
    }

    /// Whether some input on this path may meet a condition.
    pub(super) fn is_possible(&mut self, condition: Term) -> Step<bool> {
        let conditions = [self.paths.condition(), condition];
        let answer = self.oracle.explore(
            &self.terms,
            &conditions,
            PRUNING_EFFORT,
            &self.limits.budget,
        );
        self.poll()?;
        Ok(answer != Answer::Unsat)
    }

    /// Drops the path if no input takes it.
    pub(super) fn prune(&mut self) -> Step {
        if self.possible != self.paths.current() && !self.is_possible(Term::TRUE)? {
            return Err(Stop::Ended);
        }
        self.possible = self.paths.current();
        Ok(())
    }

    /// Sets aside the inputs on this path that meet a condition, as being past a bound.
    pub(super) fn cut_if(&mut self, condition: Term, bound: Bound) -> Step {
        let end = End::Cut(bound);
        if !self.events.iter().any(|event| event.end == end) {
            let stopped = self.stopped_since(0);
            let conditions = [self.paths.condition(), condition, self.terms.not(stopped)];
            match self
                .oracle
                .explore(&self.terms, &conditions, BOUND_EFFORT, &self.limits.budget)
            {
                Answer::Unsat => return self.exclude(condition),
                Answer::Sat(model) => self.overrun = Some(model),
                Answer::Unknown(_) => self.poll()?,
            }
            if self.limits.must_finish {
                return Err(Stop::Halted(Halt::Unbounded));
            }
        }
        self.end_if(condition, |_| end)
    }

    /// Goes on without the inputs that meet a condition, none of which is still running.
    pub(super) fn exclude(&mut self, condition: Term) -> Step {
        let rest = self.terms.not(condition);
        self.know(rest);
        if self.paths.condition() == Term::FALSE {
            Err(Stop::Ended)
        } else {
            Ok(())
        }
    }

    pub(super) fn call_stack(&self) -> Vec<Place> {
        let frames = self
            .frames
            .iter()
            .rev()
            .enumerate()
            .filter(|_| self.mode == Mode::Concrete);
        let places = frames.filter_map(|(depth, frame)| {
            let debug = frame.code.places[if depth == 0 { self.pc } else { frame.pc }]?;
            Some(self.image.program.positions(frame.code.symbol, debug))
        });
        let positions = places.flatten().filter(|position| position.line > 0);
        positions
            .map(|position| Place {
                file: position.file.display().to_string(),
                line: position.line,
                column: position.column,
            })
            .collect()
    }
}
