//! What a search offers to the rule of induction.

use super::alignment::Alignment;
use super::loops::{Line, Loops, Role};
use crate::input::Input;
use crate::paths::Paths;
use veq_terms::{Term, Terms};

pub trait Guesser {
    /// Without `tests_elements`, no guess need say that the elements in a range pass a test.
    fn guess(&self, runs: &mut Summarised, loops: &Loops, tests_elements: bool) -> Guesses;
}

/// What a guesser sees of the runs. It can add terms, and change nothing.
pub struct Summarised<'a> {
    pub terms: &'a mut Terms,
    pub input: &'a Input,
    pub paths: &'a Paths,
    /// What the sides do with the loops' results.
    pub uses: &'a [Term],
}

pub struct Guesses {
    /// One for each loop, in order.
    pub loops: Vec<LoopGuesses>,
    /// Of the outermost loops.
    pub couplings: Vec<Coupling>,
}

pub struct LoopGuesses {
    /// What may hold in each iteration.
    pub claims: Vec<Term>,
    /// The reads by which the loop decides to go on.
    pub patterns: Vec<(Role, Line)>,
    /// The indices at which the ranges in its claims may end.
    pub bounds: Vec<[Term; 2]>,
}

/// What may hold in each iteration of a loop, while a loop of the other side keeps up.
pub struct Coupling {
    pub leader: usize,
    pub alignment: Alignment,
    pub claims: Vec<Term>,
    /// Of the loops directly inside the two, if those go in lockstep.
    pub inner: Vec<Coupling>,
}
