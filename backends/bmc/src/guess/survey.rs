//! Collects what the guesses about a loop are made from.

use rustc_hash::FxHashSet;
use std::rc::Rc;
use veq_kernel::machine::summary::{Kind, Summary};
use veq_kernel::paths::Meaning;
use veq_kernel::rules::induction::{Line, Loops, Read, Role, Summarised};
use veq_terms::{Relation, Term, Terms};

/// The most subterms in an operand of a comparison that is worth a guess.
const MAX_SIZE: usize = 40;
const MAX_COMPARISONS: usize = 24;
const MAX_LIMITS: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Comparison {
    pub relation: Relation,
    pub operands: [Term; 2],
}

pub struct Survey {
    pub id: usize,
    /// The comparisons of the loop's variables, in it or after it.
    pub comparisons: Vec<Comparison>,
    /// What its variables are compared with, but for each other.
    pub limits: Vec<Term>,
    /// Its reads at offsets that move.
    pub reads: Vec<Read>,
    /// The comparisons of arrays' elements, anywhere.
    pub tests: Rc<[Comparison]>,
}

impl Comparison {
    /// The comparison that a boolean is, or was before it was simplified.
    fn of(runs: &mut Summarised, term: Term) -> Option<Comparison> {
        let negation = runs.terms.not(term);
        let (relation, a, b) = match runs.paths.meaning(term).or(runs.paths.meaning(negation)) {
            Some(Meaning::Less(a, b)) => (Relation::Below, a, b),
            Some(Meaning::Equal(a, b)) => (Relation::Equal, a, b),
            None => runs.terms.as_comparison(term)?,
        };
        let is_modest = |term| {
            let parts = runs.terms.subterms(&[term], |_| false);
            parts.len() <= MAX_SIZE
                && parts
                    .iter()
                    .all(|&part| runs.terms.var_name(part) != Some("address"))
        };
        ((2..=128).contains(&runs.terms.width(a)) && is_modest(a) && is_modest(b)).then_some(
            Comparison {
                relation,
                operands: [a, b],
            },
        )
    }

    /// Whether the operands, in this order, are in order. Equality is taken as unsigned.
    pub fn less(self, terms: &mut Terms, a: Term, b: Term) -> Term {
        match self.relation {
            Relation::Less => terms.slt(a, b),
            _ => terms.ult(a, b),
        }
    }

    /// The ways in which the operands may always be related.
    pub fn outcomes(self, terms: &mut Terms) -> Vec<Term> {
        let [a, b] = self.operands;
        let positive = match self.relation {
            Relation::Equal => vec![terms.eq(a, b)],
            _ => vec![self.less(terms, a, b), self.less(terms, b, a)],
        };
        positive
            .into_iter()
            .flat_map(|term| [term, terms.not(term)])
            .collect()
    }
}

impl Survey {
    pub fn of_each(runs: &mut Summarised, loops: &Loops) -> Vec<Survey> {
        let mut roots = Vec::from_iter(loops.all.iter().flat_map(body));
        roots.extend(runs.uses);
        let mut booleans = runs.terms.subterms(&roots, |_| false);
        let mentions = loops.mentions(&*runs.terms, &booleans);
        booleans.retain(|&term| runs.terms.width(term) == 1 && mentions[&term] != 0);
        let mut seen = FxHashSet::default();
        let found = booleans
            .into_iter()
            .filter_map(|term| Comparison::of(runs, term));
        let mut found = Vec::from_iter(found.filter(|&comparison| seen.insert(comparison)));
        let terms = &*runs.terms;
        found.retain(|comparison| !terms.variables(&comparison.operands).contains(&loops.probe));
        // A test for overflow has one element on both sides.
        let has_reads = |comparison: &&Comparison| {
            let [a, b] = comparison
                .operands
                .map(|operand| loops.reads(terms, &[operand]));
            a.len() + b.len() > 0 && a.iter().all(|read| !b.contains(read))
        };

        let tests: Rc<[Comparison]> = found.iter().filter(has_reads).copied().collect();
        let survey = |id: usize| {
            let moves = |roots: &[Term]| loops.latest(terms, roots) == Some(id);
            let has_cursor_read = |roots: &[Term]| {
                let by_count =
                    |read: &Read| moves(&[read.offset]) && !loops.has_state(terms, read.offset, id);
                loops.reads(terms, roots).iter().any(by_count)
            };
            let own = found
                .iter()
                .filter(|it| moves(&it.operands) && !has_cursor_read(&it.operands));
            let comparisons = Vec::from_iter(own.take(MAX_COMPARISONS).copied());
            let mut seen = FxHashSet::default();
            let operands = comparisons
                .iter()
                .flat_map(|comparison| comparison.operands);
            let limits =
                operands.filter(|&term| !moves(&[term]) && terms.as_const(term) != Some(0));
            let read = loops.reads(terms, &body(&loops.all[id]));
            let lengths = read.iter().filter_map(|read| match read.role {
                Role::List(index) => Some(runs.input.lists[index].length),
                _ => None,
            });
            let limits = lengths.chain(limits).filter(|&term| seen.insert(term));
            let is_own = |read: &&Read| {
                moves(&[read.offset]) && !terms.variables(&[read.offset]).contains(&loops.probe)
            };
            Survey {
                id,
                limits: limits.take(MAX_LIMITS).collect(),
                reads: read.iter().filter(is_own).copied().collect(),
                comparisons,
                tests: Rc::clone(&tests),
            }
        };
        (0..loops.all.len()).map(survey).collect()
    }

    /// The reads by which the loop decides to go on, at offsets that the count alone moves.
    pub fn patterns(&self, loops: &Loops, terms: &mut Terms) -> Vec<(Role, Line)> {
        let deciding = loops.reads(terms, &[loops.all[self.id].continues]);
        let reads = self.reads.iter().filter(|read| deciding.contains(read));
        reads
            .filter_map(|read| Some((read.role, self.line(loops, terms, read.offset)?)))
            .collect()
    }

    /// How an offset moves, if the count alone moves it.
    pub fn line(&self, loops: &Loops, terms: &mut Terms, offset: Term) -> Option<Line> {
        let is_plain = !loops.has_state(terms, offset, self.id)
            && loops.latest(terms, &[offset]) == Some(self.id);
        is_plain.then(|| Line::of(terms, offset, loops.all[self.id].leaf))?
    }

    /// The offsets at which the loop deals with the elements of a list, or with those that replace them.
    /// If it writes there, its reads are left out.
    pub fn places_in(&self, loops: &Loops, terms: &Terms, list: usize) -> Vec<Term> {
        let is_list = |read: &Read| read.role == Role::List(list);
        let stores =
            loops.all[self.id]
                .variables
                .iter()
                .flat_map(|variable| match &variable.kind {
                    Kind::Array { stores, .. }
                        if loops
                            .read(terms, variable.initial)
                            .as_ref()
                            .is_some_and(is_list) =>
                    {
                        &stores[..]
                    }
                    _ => &[],
                });
        match Vec::from_iter(stores.copied()) {
            stores if stores.is_empty() => self
                .reads
                .iter()
                .filter(|read| is_list(read))
                .map(|read| read.offset)
                .collect(),
            stores => stores,
        }
    }

    /// The offsets that the loop reads and writes at, each with the size of an element there.
    pub fn frontiers(&self, loops: &Loops, terms: &Terms) -> Vec<(Term, usize)> {
        let mut frontiers = Vec::new();
        for variable in &loops.all[self.id].variables {
            if let Kind::Array { unit, stores, .. } = &variable.kind {
                frontiers.extend(stores.iter().map(|&offset| (offset, *unit)));
            }
        }
        frontiers.retain(|&(offset, _)| loops.latest(terms, &[offset]) == Some(self.id));
        frontiers.extend(self.reads.iter().map(|read| (read.offset, read.unit)));
        frontiers
    }
}

/// The terms that an iteration computes.
fn body(summary: &Summary) -> Vec<Term> {
    let next = summary.variables.iter().map(|variable| variable.next);
    next.chain([summary.continues]).collect()
}
