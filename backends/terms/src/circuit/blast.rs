//! Gives each term its bits, once.

use super::{Gate, Graph, Lit};
use crate::arena::{Node, Term, Terms};
use crate::solve::{Limit, Reason};
use crate::value::bit;
use rustc_hash::FxHashMap;

/// How many bits or gates are made between two looks at the limit.
const POLL_INTERVAL: usize = 1 << 14;

#[derive(Default)]
pub(crate) struct Blaster {
    pub graph: Graph,
    /// Where each term's bits start in `bits`.
    starts: FxHashMap<Term, usize>,
    bits: Vec<Lit>,
    next_poll: usize,
}

impl Blaster {
    /// The bits of a term. An application of a function is a word of free bits.
    pub fn blast(&mut self, terms: &Terms, root: Term, limit: &Limit) -> Result<Vec<Lit>, Reason> {
        for term in terms.reachable(&[root], |term| self.starts.contains_key(&term)) {
            let mut word = self.circuit(terms, term, limit)?;
            let facts = terms.facts(term);
            if facts.zeros | facts.ones != 0 {
                for (index, lit) in (0..).zip(&mut word) {
                    if bit(facts.zeros | facts.ones, index) {
                        *lit = Lit::FALSE ^ bit(facts.ones, index);
                    }
                }
            }
            self.starts.insert(term, self.bits.len());
            self.bits.extend(word);
            self.poll(0, limit)?;
        }
        Ok(self.word(terms, root))
    }

    /// The bits of a constant, or of a term that has been blasted.
    pub fn word(&self, terms: &Terms, term: Term) -> Vec<Lit> {
        let width = terms.width(term);
        match terms.as_wide_const(term) {
            Some(value) => (0..width)
                .map(|index| Lit::FALSE ^ bit(value, index))
                .collect(),
            None => self.bits[self.starts[&term]..][..width as usize].to_vec(),
        }
    }

    pub fn memory_bytes(&self) -> usize {
        self.graph.memory_bytes()
            + self.starts.capacity() * size_of::<(Term, usize)>()
            + self.bits.capacity() * size_of::<Lit>()
    }

    fn poll(&mut self, other_work: usize, limit: &Limit) -> Result<(), Reason> {
        self.next_poll = self.next_poll.saturating_sub(other_work);
        let made = self.bits.len() + self.graph.gates.len();
        if made >= self.next_poll {
            limit.check_with_memory(self.memory_bytes())?;
            self.next_poll = made + POLL_INTERVAL;
        }
        Ok(())
    }

    fn circuit(&mut self, terms: &Terms, term: Term, limit: &Limit) -> Result<Vec<Lit>, Reason> {
        let word = |term| self.word(terms, term);
        Ok(match terms.node(term) {
            Node::Const => word(term),
            Node::Var(_) | Node::Apply(..) => (0..terms.width(term))
                .map(|index| self.graph.add(Gate::Input(index)))
                .collect(),
            Node::Not(a) => word(a).into_iter().map(|lit| !lit).collect(),
            Node::Binary(op, a, b) => {
                let (a, b) = (word(a), word(b));
                self.graph.binary(op, &a, &b)
            }
            Node::Ite(condition, a, b) => {
                let (condition, arms) = (word(condition)[0], word(a).into_iter().zip(word(b)));
                arms.map(|(a, b)| self.graph.mux(condition, a, b)).collect()
            }
            Node::Extract(a, low, width) => word(a)[low as usize..][..width as usize].to_vec(),
            Node::Concat(high, low) => [word(low), word(high)].concat(),
            Node::Sext(a, width) => {
                let mut word = word(a);
                word.resize(width as usize, word[word.len() - 1]);
                word
            }
            Node::Lookup(table, index, width) => {
                let (table, index, mut result) = (&terms.tables[table], word(index), Vec::new());
                for position in 0..width {
                    let column = table
                        .iter()
                        .map(|&entry| Lit::FALSE ^ bit(entry.into(), position));
                    result.push(self.graph.select(column.collect(), &index));
                    self.poll(table.len(), limit)?;
                }
                result
            }
        })
    }
}
