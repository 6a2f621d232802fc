//! Models, and the values that they give to terms.

use crate::arena::{Node, Term, Terms};
use crate::value::{fold, mask, signed};
use ethnum::U256;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use veq_core::work::prover::Unit;

/// Values for variables and uninterpreted functions. Whatever it does not mention is 0, but for
/// float arithmetic, which is then the machine's.
#[derive(Clone, Default, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "StoredModel", into = "StoredModel")]
pub struct Model {
    variables: FxHashMap<Term, U256>,
    pub(crate) results: FxHashMap<(u32, Vec<U256>), U256>,
}

/// A model with each value as its two halves. It means something only in an arena built alike.
#[derive(Serialize, Deserialize)]
struct StoredModel {
    variables: Vec<(Term, Halves)>,
    results: Vec<(u32, Vec<Halves>, Halves)>,
}

type Halves = (u128, u128);

impl From<Model> for StoredModel {
    fn from(model: Model) -> StoredModel {
        let variables = model
            .variables
            .into_iter()
            .map(|(term, value)| (term, value.into_words()));
        let results = model
            .results
            .into_iter()
            .map(|((function, arguments), result)| {
                let arguments = arguments.into_iter().map(U256::into_words).collect();
                (function, arguments, result.into_words())
            });
        StoredModel {
            variables: variables.collect(),
            results: results.collect(),
        }
    }
}

impl From<StoredModel> for Model {
    fn from(stored: StoredModel) -> Model {
        let join = |(high, low): Halves| U256::from_words(high, low);
        let variables = stored
            .variables
            .into_iter()
            .map(|(term, value)| (term, join(value)));
        let results = stored
            .results
            .into_iter()
            .map(|(function, arguments, result)| {
                let arguments = arguments.into_iter().map(join).collect();
                ((function, arguments), join(result))
            });
        Model {
            variables: variables.collect(),
            results: results.collect(),
        }
    }
}

impl Model {
    /// The model in which every variable is 0.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives a variable a value, which is cut to its width when it is read.
    pub fn set(&mut self, variable: Term, value: u128) {
        self.set_wide(variable, value.into());
    }

    /// As [`Model::set`], for values of more than 128 bits.
    pub fn set_wide(&mut self, variable: Term, value: U256) {
        self.variables.insert(variable, value);
    }

    /// Gives a function a result on some arguments.
    pub fn set_result(&mut self, function: u32, arguments: Vec<U256>, result: U256) {
        self.results.insert((function, arguments), result);
    }

    /// Whether float arithmetic has the machine's results in it.
    pub fn computes_floats(&self, terms: &Terms) -> bool {
        let mut calls = self.results.keys();
        calls.all(|&(function, _)| terms.functions[function].float.is_none())
    }

    /// The same model, with the machine's results of float arithmetic.
    pub fn with_real_floats(&self, terms: &Terms) -> Model {
        let mut real = self.clone();
        (real.results).retain(|&(function, _), _| terms.functions[function].float.is_none());
        real
    }

    /// This model of the arena `from`, as one of the arena `to`. Each of `originals` takes the value
    /// of its copy, and functions of the same name and widths correspond.
    pub fn carried_over(
        &self,
        from: &Terms,
        copies: &[Term],
        to: &Terms,
        originals: &[Term],
    ) -> Model {
        let mut model = Model::new();
        for (&copy, &original) in copies.iter().zip(originals) {
            model.set_wide(original, self.eval_wide(from, copy));
        }
        for ((function, arguments), &result) in &self.results {
            if let Some(function) = to.functions.find(&from.functions[*function]) {
                model.results.insert((function, arguments.clone()), result);
            }
        }
        model
    }

    /// The lowest 128 bits of a term's value. For many terms, an [`Evaluator`] is quicker.
    pub fn eval(&self, terms: &Terms, term: Term) -> u128 {
        self.eval_wide(terms, term).as_u128()
    }

    /// A term's value.
    pub fn eval_wide(&self, terms: &Terms, term: Term) -> U256 {
        self.eval_cached(terms, term, &mut FxHashMap::default())
    }

    fn eval_cached(&self, terms: &Terms, root: Term, cache: &mut FxHashMap<Term, U256>) -> U256 {
        let mut pending = vec![root];
        let mut value = U256::ZERO;
        while let Some(&term) = pending.last() {
            let known = |term| {
                terms
                    .as_wide_const(term)
                    .or_else(|| cache.get(&term).copied())
            };
            if let Some(known) = known(term) {
                value = known;
                pending.pop();
                continue;
            }
            let waiting = pending.len();
            terms.for_operands(term, |operand| {
                pending.extend(known(operand).is_none().then_some(operand))
            });
            if pending.len() == waiting {
                value = self.step(terms, term, |operand| known(operand).unwrap_or_default());
                cache.insert(term, value);
                pending.pop();
            }
        }
        value
    }

    /// A term's value, from those of its operands.
    pub fn step(&self, terms: &Terms, term: Term, of: impl Fn(Term) -> U256) -> U256 {
        terms.count(Unit::EvaluatedTerm, 1);
        let value = match terms.node(term) {
            Node::Const => of(term),
            Node::Var(_) => self.variables.get(&term).copied().unwrap_or_default(),
            Node::Not(a) => !of(a),
            Node::Binary(op, a, b) => fold(op, terms.width(a), of(a), of(b)),
            Node::Ite(condition, a, b) => of(if of(condition) == 1 { a } else { b }),
            Node::Extract(a, low, _) => of(a) >> low,
            Node::Concat(high, low) => of(high) << terms.width(low) | of(low),
            Node::Sext(a, _) => signed(of(a), terms.width(a)).as_u256(),
            Node::Lookup(table, index, _) => {
                let entry = usize::try_from(of(index))
                    .ok()
                    .and_then(|index| terms.tables[table].get(index));
                entry.copied().unwrap_or(0).into()
            }
            Node::Apply(function, list) => {
                let call: (u32, Vec<U256>) = (
                    function,
                    terms.arguments[list].iter().map(|&term| of(term)).collect(),
                );
                match (self.results.get(&call), terms.functions[function].float) {
                    (Some(&result), _) => result,
                    (None, Some(op)) => op
                        .compute(terms.width(term), |at| call.1[at].as_u128())
                        .into(),
                    (None, None) => U256::ZERO,
                }
            }
        };
        value & mask(terms.width(term))
    }
}

/// A model with a cache, so that testing a longer path condition costs only its new part.
#[derive(Clone, Default, Debug)]
pub struct Evaluator {
    model: Model,
    cache: FxHashMap<Term, U256>,
}

impl Evaluator {
    /// An evaluator for the terms of one arena.
    pub fn new(model: Model) -> Self {
        Self {
            model,
            cache: FxHashMap::default(),
        }
    }

    /// The model that it evaluates under.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The lowest 128 bits of a term's value.
    pub fn eval(&mut self, terms: &Terms, term: Term) -> u128 {
        self.eval_wide(terms, term).as_u128()
    }

    /// A term's value.
    pub fn eval_wide(&mut self, terms: &Terms, term: Term) -> U256 {
        self.model.eval_cached(terms, term, &mut self.cache)
    }

    /// Whether a boolean is true.
    pub fn holds(&mut self, terms: &Terms, condition: Term) -> bool {
        self.eval_wide(terms, condition) == 1
    }

    /// An estimate of the memory that the cache holds.
    pub fn memory_bytes(&self) -> usize {
        self.cache.capacity() * size_of::<(Term, U256)>()
    }
}
