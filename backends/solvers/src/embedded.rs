//! The built-in solver: blasts a query, searches, and adds congruence where a model breaks it.

use crate::circuit::Blaster;
use crate::sat::Allowance;
use crate::search::Search;
use crate::{Limit, Reason, Statistics};
use veq_terms::Model;
use veq_terms::{Node, Term, Terms};

use ethnum::U256;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(crate) struct Embedded {
    blaster: Blaster,
    search: Search,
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
        let subterms = terms.subterms(assumptions, |_| false);
        self.blaster.confine_links(&subterms);
        let mut allowance = Allowance {
            limit: *limit,
            conflicts: limit.conflicts.unwrap_or(u64::MAX),
            statistics,
        };
        let mut is_first = true;
        loop {
            let roots = self.blaster.blast(terms, assumptions, limit)?;
            if !self
                .search
                .is_satisfiable(&mut self.blaster.graph, &roots, &mut allowance)?
            {
                return Ok(None);
            }
            let coincidences = match assemble(terms, assumptions, &subterms, |leaf| {
                self.value(terms, leaf)
            }) {
                Ok(model) => return Ok(Some(model)),
                Err(coincidences) => coincidences,
            };
            // Arguments that agree on random values most likely always agree. Their links come
            // first, since those that one odd model suggests only obscure the circuit.
            if std::mem::take(&mut is_first) {
                match assemble(terms, assumptions, &subterms, |leaf| terms.sample(leaf)) {
                    Ok(model) => return Ok(Some(model)),
                    Err(likely) => {
                        if self.blaster.link(likely) {
                            continue;
                        }
                    }
                }
            }
            // The circuit and the terms can disagree only about applications that are not linked.
            if !self.blaster.link(coincidences) {
                return Err(Reason::Failed(
                    "the built-in solver gave a wrong model".into(),
                ));
            }
            limit.check()?;
        }
    }

    fn value(&self, terms: &Terms, leaf: Term) -> U256 {
        let bits = self.blaster.inputs(terms, leaf).rev();
        bits.fold(U256::ZERO, |value, bit| {
            value << 1u32 | U256::from(self.search.value(bit))
        })
    }
}

/// Makes a model from a value for each variable and application, and checks it by evaluation.
/// Of applications with equal arguments the oldest decides; those pairs are the error.
pub(crate) fn assemble(
    terms: &Terms,
    assumptions: &[Term],
    subterms: &[Term],
    leaf: impl Fn(Term) -> U256,
) -> Result<Model, Vec<(Term, Term)>> {
    let (mut model, mut coincidences, mut calls) = (Model::new(), Vec::new(), FxHashMap::default());
    let mut values = FxHashMap::with_capacity_and_hasher(subterms.len(), Default::default());
    let read = |values: &FxHashMap<Term, U256>, term| {
        terms.as_wide_const(term).unwrap_or_else(|| values[&term])
    };
    for &term in subterms {
        match terms.node(term) {
            Node::Var(_) => model.set_wide(term, leaf(term)),
            Node::Apply(function, _) => {
                let arguments = terms
                    .arguments(term)
                    .iter()
                    .map(|&argument| read(&values, argument));
                let call = (function, arguments.collect::<Vec<_>>());
                let oldest = *calls.entry(call.clone()).or_insert(term);
                coincidences.extend((oldest != term).then_some((oldest, term)));
                model.set_result(function, call.1, leaf(oldest));
            }
            _ => {}
        }
        values.insert(
            term,
            model.step(terms, term, |operand| read(&values, operand)),
        );
    }
    let holds = assumptions
        .iter()
        .all(|&assumption| read(&values, assumption) == 1);
    if holds { Ok(model) } else { Err(coincidences) }
}
