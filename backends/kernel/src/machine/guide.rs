//! Keeps a run to the branches that one input, the *seed*, takes.

use veq_terms::{Evaluator, Model, Term, Terms};

const LONGEST_PATH: usize = 1000;

/// A hash of an edge, its side and its nearest callers.
pub type Branch = u64;

/// The path of a seed through one side.
pub struct Guide {
    seed: Evaluator,
    pub path: Vec<Term>,
    pub taken: Vec<Branch>,
    /// Each branch that was passed by, its condition, and the length of the path before it.
    pub turns: Vec<(Branch, Term, usize)>,
}

impl Guide {
    pub fn new(seed: Model) -> Guide {
        Guide {
            seed: Evaluator::new(seed),
            path: Vec::new(),
            taken: Vec::new(),
            turns: Vec::new(),
        }
    }

    /// Whether the path was short enough to be followed to its end.
    pub fn is_whole(&self) -> bool {
        self.path.len() <= LONGEST_PATH
    }

    /// Which of some branches the seed takes. `None` if the path is too long to go on with.
    pub fn choose(&mut self, terms: &Terms, branches: &[(Branch, Term)]) -> Option<usize> {
        let holds = |&(_, condition): &(Branch, Term)| self.seed.holds(terms, condition);
        let chosen = branches.iter().position(holds)?;
        let length = self.path.len();
        let others = (branches.iter().enumerate()).filter(|(index, _)| *index != chosen);
        (self.turns).extend(others.map(|(_, &(branch, condition))| (branch, condition, length)));
        self.taken.push(branches[chosen].0);
        self.path.push(branches[chosen].1);
        (length < LONGEST_PATH).then_some(chosen)
    }
}
