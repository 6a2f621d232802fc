//! Path conditions, as a tree of literals, and what the current one says about terms.
//!
//! A literal is a *decision* if the inputs that fail it go on along another path. It is merely
//! *known* if they have stopped, say by a panic. Merges choose by decisions alone, so a side's
//! values do not depend on its assertions, and the two sides build the same terms more often.

use rustc_hash::FxHashMap;
use veq_terms::{Term, Terms};

/// A node of the tree. A parent is less than its children.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Guard(u32);

/// Inclusive bounds on an unsigned value.
pub type Range = (u128, u128);

/// The comparison that a boolean was made from.
#[derive(Clone, Copy)]
pub enum Meaning {
    Less(Term, Term),
    Equal(Term, Term),
}

pub struct Paths {
    nodes: Vec<Node>,
    /// The nodes from the root to the current one, each with the length of the trail before it.
    active: Vec<(Guard, usize)>,
    ranges: FxHashMap<Term, Range>,
    trail: Vec<(Term, Option<Range>)>,
    meanings: FxHashMap<Term, Meaning>,
}

#[derive(Clone, Copy)]
struct Node {
    parent: Guard,
    depth: u32,
    literal: Term,
    is_decision: bool,
    /// The conjunction of the decisions from the root.
    decisions: Term,
    /// The conjunction of all the literals from the root.
    all: Term,
}

impl Guard {
    pub const ROOT: Guard = Guard(0);
}

impl Paths {
    pub(crate) fn new() -> Paths {
        let (literal, decisions, all) = (Term::TRUE, Term::TRUE, Term::TRUE);
        Paths {
            nodes: vec![Node {
                parent: Guard::ROOT,
                depth: 0,
                literal,
                is_decision: false,
                decisions,
                all,
            }],
            active: vec![(Guard::ROOT, 0)],
            ranges: FxHashMap::default(),
            trail: Vec::new(),
            meanings: FxHashMap::default(),
        }
    }

    #[inline]
    pub fn current(&self) -> Guard {
        self.active[self.active.len() - 1].0
    }

    /// Among the inputs that have not stopped, this holds for just those on the guard's path.
    pub fn decisions(&self, guard: Guard) -> Term {
        self.node(guard).decisions
    }

    /// Everything that holds on the current path.
    pub fn condition(&self) -> Term {
        self.node(self.current()).all
    }

    pub fn memory_bytes(&self) -> usize {
        self.nodes.capacity() * size_of::<Node>()
            + self.meanings.capacity() * size_of::<(Term, Meaning)>()
    }

    /// A guard below `parent`.
    pub fn child(
        &mut self,
        terms: &mut Terms,
        parent: Guard,
        literal: Term,
        is_decision: bool,
    ) -> Guard {
        if literal == Term::TRUE {
            return parent;
        }
        let above = self.node(parent);
        let decisions = if is_decision {
            terms.and(above.decisions, literal)
        } else {
            above.decisions
        };
        let all = if above.all == above.decisions && is_decision {
            decisions
        } else {
            terms.and(above.all, literal)
        };
        self.nodes.push(Node {
            parent,
            depth: above.depth + 1,
            literal,
            is_decision,
            decisions,
            all,
        });
        Guard(self.nodes.len() as u32 - 1)
    }

    /// A guard's parent, and its literal if that is a decision.
    pub fn step_up(&self, guard: Guard) -> (Guard, Option<Term>) {
        let node = self.node(guard);
        (node.parent, node.is_decision.then_some(node.literal))
    }

    /// Makes a guard the current one.
    pub fn enter(&mut self, terms: &mut Terms, guard: Guard) {
        let (mut shared, mut below) = (guard, Vec::new());
        while self
            .active
            .get(self.node(shared).depth as usize)
            .is_none_or(|&(active, _)| active != shared)
        {
            below.push(shared);
            shared = self.node(shared).parent;
        }
        let kept = self.node(shared).depth as usize + 1;
        if let Some(&(_, length)) = self.active.get(kept) {
            for (term, earlier) in self.trail.drain(length..).rev() {
                match earlier {
                    Some(range) => self.ranges.insert(term, range),
                    None => self.ranges.remove(&term),
                };
            }
            self.active.truncate(kept);
        }
        for guard in below.into_iter().rev() {
            self.active.push((guard, self.trail.len()));
            self.learn(terms, self.node(guard).literal);
        }
    }

    /// Remembers what a boolean compares, for when a path comes to depend on it.
    pub fn explain(&mut self, condition: Term, meaning: Meaning) {
        self.meanings.insert(condition, meaning);
    }

    pub fn meaning(&self, condition: Term) -> Option<Meaning> {
        self.meanings.get(&condition).copied()
    }

    /// Records bounds that hold on the current path.
    pub fn narrow(&mut self, terms: &Terms, term: Term, (low, high): Range) {
        let known = self.range(terms, term);
        let narrowed = (known.0.max(low), known.1.min(high));
        // The root outlives a run, and what holds in one run need not hold in the next.
        if narrowed != known
            && narrowed.0 <= narrowed.1
            && terms.width(term) <= 128
            && self.active.len() > 1
        {
            self.trail.push((term, self.ranges.insert(term, narrowed)));
        }
    }

    /// Bounds on a term on the current path.
    pub fn range(&self, terms: &Terms, term: Term) -> Range {
        self.narrowed(term).unwrap_or_else(|| terms.range(term))
    }

    /// Bounds on a term, if the current path gives better ones than the term alone does.
    #[inline]
    pub fn narrowed(&self, term: Term) -> Option<Range> {
        self.ranges.get(&term).copied()
    }

    /// The value of a boolean on the current path, if a quick look settles it.
    pub fn truth(&self, terms: &Terms, condition: Term) -> Option<bool> {
        match self.narrowed(condition) {
            Some((value, _)) => Some(value == 1),
            None => terms.decide(self.condition(), condition),
        }
    }

    /// A term that is equal on the current path, and perhaps simpler.
    pub fn simplify(&self, terms: &mut Terms, mut term: Term) -> Term {
        while terms.as_const(term).is_none() {
            if terms.width(term) == 1 {
                return self.truth(terms, term).map_or(term, Term::from);
            }
            if let Some((low, high)) = self.narrowed(term)
                && low == high
            {
                return terms.constant(terms.width(term), low);
            }
            let Some((condition, then, otherwise)) = terms.as_ite(term) else {
                break;
            };
            let Some(holds) = self.truth(terms, condition) else {
                break;
            };
            term = if holds { then } else { otherwise };
        }
        term
    }

    /// A sorted list with every value that the term can take on the current path.
    pub fn values(&self, terms: &Terms, term: Term, limit: usize) -> Option<Vec<u128>> {
        let (low, high) = self.range(terms, term);
        let mut values = match terms.possible_values(term, limit.max(64)) {
            Some(values) => values,
            None => {
                let known = terms.known_bits(term);
                let stride = 1u128 << (!known.zeros).trailing_zeros().min(32);
                let first = low.checked_next_multiple_of(stride)?;
                (high.saturating_sub(first) / stride < limit as u128).then_some(())?;
                (first..=high).step_by(stride as usize).collect()
            }
        };
        values.retain(|value| (low..=high).contains(value));
        (values.len() <= limit).then_some(values)
    }

    fn node(&self, guard: Guard) -> Node {
        self.nodes[guard.0 as usize]
    }

    fn learn(&mut self, terms: &mut Terms, literal: Term) {
        let negation = terms.not(literal);
        for (condition, holds) in [(literal, true), (negation, false)] {
            self.narrow(terms, condition, (holds.into(), holds.into()));
            let (less, more, gap) = match self.meanings.get(&condition) {
                Some(&Meaning::Less(a, b)) if holds => (a, b, 1),
                Some(&Meaning::Less(a, b)) => (b, a, 0),
                Some(&Meaning::Equal(a, b)) => {
                    self.learn_equality(terms, a, b, holds);
                    self.learn_equality(terms, b, a, holds);
                    continue;
                }
                None => continue,
            };
            let (least, greatest) = (self.range(terms, less).0, self.range(terms, more).1);
            self.narrow(terms, less, (0, greatest.saturating_sub(gap)));
            self.narrow(terms, more, (least.saturating_add(gap), u128::MAX));
        }
    }

    fn learn_equality(&mut self, terms: &Terms, term: Term, other: Term, holds: bool) {
        let (low, high) = self.range(terms, term);
        match terms.as_const(other) {
            _ if holds => self.narrow(terms, term, self.range(terms, other)),
            Some(value) if value == low => self.narrow(terms, term, (low.saturating_add(1), high)),
            Some(value) if value == high => self.narrow(terms, term, (low, high - 1)),
            _ => {}
        }
    }
}

/// A term that is equal wherever `condition` holds, and perhaps simpler.
pub fn given(terms: &Terms, condition: Term, mut term: Term) -> Term {
    while let Some((inner, then, otherwise)) = terms.as_ite(term)
        && let Some(holds) = terms.decide(condition, inner)
    {
        term = if holds { then } else { otherwise };
    }
    term
}
