//! Gives each term its bits, once.

use super::{Gate, Graph, Lit};
use crate::{Limit, Reason};
use rustc_hash::FxHashMap;
use veq_core::work::prover::Unit;
use veq_terms::value::bit;
use veq_terms::{Node, Term, Terms};

/// How many bits or gates are made between two looks at the limit.
const POLL_INTERVAL: usize = 1 << 14;

#[derive(Default)]
pub(crate) struct Blaster {
    pub graph: Graph,
    /// Where each term's bits start in `bits`.
    starts: FxHashMap<Term, usize>,
    bits: Vec<Lit>,
    /// The first free bit of each variable and application; the others follow it.
    inputs: FxHashMap<Term, usize>,
    /// For an application, older ones whose result it takes where the arguments are equal.
    links: FxHashMap<Term, Vec<Term>>,
    /// The bits and gates that were there at the last count.
    counted: usize,
    next_poll: usize,
}

impl Blaster {
    /// The bits of some terms, one word after another.
    pub fn blast(
        &mut self,
        terms: &Terms,
        roots: &[Term],
        limit: &Limit,
    ) -> Result<Vec<Lit>, Reason> {
        self.counted = self.made();
        for term in terms.subterms(roots, |term| self.starts.contains_key(&term)) {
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
        Ok(roots
            .iter()
            .flat_map(|&root| self.word(terms, root))
            .collect())
    }

    /// The free bits of a variable or an application that has been blasted.
    pub fn inputs(
        &self,
        terms: &Terms,
        leaf: Term,
    ) -> impl DoubleEndedIterator<Item = Lit> + use<> {
        (self.inputs[&leaf]..self.inputs[&leaf] + terms.width(leaf) as usize).map(Lit::of)
    }

    /// Makes pairs of applications, the older first, congruent from now on. Returns whether any
    /// pair was new. This is Ackermann's constraint in the form of a circuit, which simulation
    /// respects and sweeping can see through.
    pub fn link(&mut self, pairs: impl IntoIterator<Item = (Term, Term)>) -> bool {
        let new = pairs.into_iter().filter_map(|(older, newer)| {
            let links = self.links.entry(newer).or_default();
            let position = links.binary_search(&older).err()?;
            links.insert(position, older);
            Some(newer)
        });
        let oldest = new.min();
        self.forget_from(oldest);
        oldest.is_some()
    }

    /// Drops the links that lead from a query's sorted subterms to terms outside it.
    pub fn confine_links(&mut self, subterms: &[Term]) {
        let changed = subterms.iter().filter(|term| {
            self.links.get_mut(term).is_some_and(|links| {
                links
                    .extract_if(.., |older| subterms.binary_search(older).is_err())
                    .count()
                    > 0
            })
        });
        let oldest = changed.min().copied();
        self.forget_from(oldest);
    }

    /// Forgets the bits of a term and of all that may use it. Their gates stay, and are found again.
    fn forget_from(&mut self, oldest: Option<Term>) {
        if let Some(oldest) = oldest {
            self.starts.retain(|&term, _| term < oldest);
        }
    }

    fn leaf(&mut self, terms: &Terms, term: Term, limit: &Limit) -> Result<Vec<Lit>, Reason> {
        self.inputs.entry(term).or_insert_with(|| {
            let first = self.graph.gates.len();
            (0..terms.width(term)).for_each(|index| _ = self.graph.add(Gate::Input(index)));
            first
        });
        let mut word: Vec<Lit> = self.inputs(terms, term).collect();
        for older in self.links.get(&term).cloned().unwrap_or_default() {
            let [a, b] = [older, term].map(|application| {
                let mut bits = Vec::new();
                terms.for_operands(application, |argument| {
                    bits.extend(self.word(terms, argument))
                });
                bits
            });
            let (same, result) = (self.graph.equal(&a, &b), self.word(terms, older));
            word.iter_mut()
                .zip(result)
                .for_each(|(own, taken)| *own = self.graph.mux(same, taken, *own));
            self.poll(a.len(), limit)?;
        }
        Ok(word)
    }

    /// The bits of a constant, or of a term that has been blasted.
    fn word(&self, terms: &Terms, term: Term) -> Vec<Lit> {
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

    fn made(&self) -> usize {
        self.bits.len() + self.graph.gates.len()
    }

    fn poll(&mut self, other_work: usize, limit: &Limit) -> Result<(), Reason> {
        self.next_poll = self.next_poll.saturating_sub(other_work);
        let made = self.made();
        limit.count(Unit::BlastedGate, made - self.counted + other_work);
        self.counted = made;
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
            Node::Var(_) | Node::Apply(..) => self.leaf(terms, term, limit)?,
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
                let (table, index, mut result) = (terms.table(table), word(index), Vec::new());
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
