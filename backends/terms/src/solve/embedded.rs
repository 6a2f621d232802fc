//! The built-in solver: blasts a query, searches, and adds congruence where a model breaks it.

use super::sat::Budget;
use super::search::Search;
use super::{Limit, Reason, Statistics};
use crate::arena::{Node, Term, Terms};
use crate::circuit::{Blaster, Lit};
use crate::eval::Model;
use ethnum::U256;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(super) struct Embedded {
    blaster: Blaster,
    search: Search,
    /// For an application, the earlier ones that a model has confused it with.
    clashes: FxHashMap<Term, Vec<(Term, Lit)>>,
}

impl Embedded {
    pub fn check(
        &mut self,
        terms: &Terms,
        assumptions: &[Term],
        limit: &Limit,
        statistics: &mut Statistics,
    ) -> Result<Option<Model>, Reason> {
        let held = self.blaster.memory_bytes() + self.search.memory_bytes();
        if limit.memory_bytes.is_some_and(|cap| held > cap / 2) {
            *self = Self::default();
        }
        let mut roots = Vec::new();
        for &assumption in assumptions {
            roots.extend(self.blaster.blast(terms, assumption, limit)?);
        }
        let subterms = terms.reachable(assumptions, |_| false);
        let known = subterms
            .iter()
            .filter_map(|term| self.clashes.get(term))
            .flatten();
        roots.extend(
            known
                .filter(|(other, _)| subterms.binary_search(other).is_ok())
                .map(|&(_, lemma)| lemma),
        );

        let mut budget = Budget {
            limit: *limit,
            conflicts: limit.conflicts.unwrap_or(u64::MAX),
            statistics,
        };
        while self
            .search
            .is_satisfiable(&mut self.blaster.graph, &roots, &mut budget)?
        {
            let leaf = |term| self.value(terms, term);
            let clashes = match assemble(terms, assumptions, &subterms, leaf) {
                Assembled::Model(model) => return Ok(Some(model)),
                Assembled::Clashes(clashes) => clashes,
                Assembled::Wrong => {
                    return Err(Reason::Failed(
                        "the built-in solver gave a wrong model".into(),
                    ));
                }
            };
            for (earlier, later) in clashes {
                let lemma = congruence(&mut self.blaster, terms, earlier, later);
                self.clashes
                    .entry(later)
                    .or_default()
                    .push((earlier, lemma));
                roots.push(lemma);
            }
            limit.check_with_memory(self.blaster.memory_bytes())?;
        }
        Ok(None)
    }

    fn value(&self, terms: &Terms, leaf: Term) -> U256 {
        let bits = self.blaster.word(terms, leaf).into_iter().rev();
        bits.fold(U256::ZERO, |value, bit| {
            value << 1u32 | U256::from(self.search.value(bit))
        })
    }
}

/// Ackermann's constraint on two applications of one function: equal arguments, equal results.
pub(super) fn congruence(blaster: &mut Blaster, terms: &Terms, a: Term, b: Term) -> Lit {
    let [left, right] = [a, b].map(|application| {
        let mut bits = Vec::new();
        terms.for_operands(application, |argument| {
            bits.extend(blaster.word(terms, argument))
        });
        bits
    });
    let (a, b) = (blaster.word(terms, a), blaster.word(terms, b));
    let (arguments, results) = (
        blaster.graph.equal(&left, &right),
        blaster.graph.equal(&a, &b),
    );
    blaster.graph.or(!arguments, results)
}

pub(super) enum Assembled {
    /// The assumptions hold in it.
    Model(Model),
    /// Pairs of applications with equal arguments and different results.
    Clashes(Vec<(Term, Term)>),
    Wrong,
}

/// Makes a model from a value for each variable and application, and checks it by evaluation.
pub(super) fn assemble(
    terms: &Terms,
    assumptions: &[Term],
    subterms: &[Term],
    leaf: impl Fn(Term) -> U256,
) -> Assembled {
    let (mut model, mut clashes, mut calls) = (Model::new(), Vec::new(), FxHashMap::default());
    let mut values = FxHashMap::with_capacity_and_hasher(subterms.len(), Default::default());
    let read = |values: &FxHashMap<Term, U256>, term| {
        terms.as_wide_const(term).unwrap_or_else(|| values[&term])
    };
    for &term in subterms {
        match terms.node(term) {
            Node::Var(_) => model.set_wide(term, leaf(term)),
            Node::Apply(function, list) => {
                let call = (
                    function,
                    terms.arguments[list]
                        .iter()
                        .map(|&argument| read(&values, argument))
                        .collect(),
                );
                let result = leaf(term);
                let (first, expected) = *calls.entry(Clone::clone(&call)).or_insert((term, result));
                clashes.extend((expected != result).then_some((first, term)));
                model.results.insert(call, result);
            }
            _ => {}
        }
        values.insert(
            term,
            model.step(terms, term, |operand| read(&values, operand)),
        );
    }
    if !assumptions
        .iter()
        .all(|&assumption| read(&values, assumption) == 1)
    {
        Assembled::Wrong
    } else if clashes.is_empty() {
        Assembled::Model(model)
    } else {
        Assembled::Clashes(clashes)
    }
}
