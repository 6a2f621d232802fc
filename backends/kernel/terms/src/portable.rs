//! Terms apart from their arena, to be stored and built again on other arguments.

use crate::arena::{Node, Op, Term, Terms};
use ethnum::U256;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use veq_core::work::prover::Unit;

/// Some terms, as functions of their parameters.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Portable {
    /// Operands are positions: first those of the parameters, and then those of the steps.
    steps: Vec<(Step, Vec<u32>)>,
    roots: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Step {
    Constant { width: u32, words: (u128, u128) },
    Not,
    Binary(Op),
    Ite,
    Extract { low: u32, width: u32 },
    Concat,
    Sext { width: u32 },
    Apply { name: Box<str>, width: u32 },
    Lookup { table: Vec<u128>, width: u32 },
}

impl Portable {
    /// The constants in it that are below 2^128.
    pub fn constants(&self) -> impl Iterator<Item = u128> {
        self.steps.iter().filter_map(|(step, _)| match *step {
            Step::Constant {
                words: (0, low), ..
            } => Some(low),
            _ => None,
        })
    }
}

impl Terms {
    /// `None` if the roots have float arithmetic, or a variable that is no parameter.
    pub fn export(&self, parameters: &[Term], roots: &[Term]) -> Option<Portable> {
        let mut positions: FxHashMap<Term, u32> = parameters.iter().copied().zip(0..).collect();
        let mut steps = Vec::new();
        // Depth first, so that the result does not depend on when each term was made.
        let mut pending: Vec<Term> = roots.iter().rev().copied().collect();
        while let Some(&term) = pending.last() {
            let (mut operands, waiting) = (Vec::new(), pending.len());
            if positions.contains_key(&term) {
                pending.pop();
                continue;
            }
            self.for_operands(term, |operand| match positions.get(&operand) {
                Some(&position) => operands.push(position),
                None => pending.push(operand),
            });
            if pending.len() == waiting {
                positions.insert(term, (parameters.len() + steps.len()) as u32);
                steps.push((self.step_of(term)?, operands));
            }
        }
        self.count(Unit::VisitedTerm, steps.len());
        let roots = roots.iter().map(|root| positions[root]).collect();
        Some(Portable { steps, roots })
    }

    /// The roots, with an argument in the place of each parameter.
    pub fn import(&mut self, portable: &Portable, arguments: &[Term]) -> Vec<Term> {
        let mut built = arguments.to_vec();
        for (step, operands) in &portable.steps {
            let of: Vec<Term> = operands.iter().map(|&at| built[at as usize]).collect();
            built.push(match *step {
                Step::Constant {
                    width,
                    words: (high, low),
                } => self.wide_constant(width, U256::from_words(high, low)),
                Step::Not => self.not(of[0]),
                Step::Binary(op) => self.build(op, of[0], of[1]),
                Step::Ite => self.ite(of[0], of[1], of[2]),
                Step::Extract { low, width } => self.extract(of[0], low, width),
                Step::Concat => self.concat(of[0], of[1]),
                Step::Sext { width } => self.sext(of[0], width),
                Step::Apply { ref name, width } => self.apply(name, &of, width),
                Step::Lookup { ref table, width } => self.lookup(table, width, of[0]),
            });
        }
        portable
            .roots
            .iter()
            .map(|&at| built[at as usize])
            .collect()
    }

    fn step_of(&self, term: Term) -> Option<Step> {
        let width = self.width(term);
        Some(match self.node(term) {
            Node::Const => Step::Constant {
                width,
                words: self.as_wide_const(term)?.into_words(),
            },
            Node::Var(_) => return None,
            Node::Not(_) => Step::Not,
            Node::Binary(op, ..) => Step::Binary(op),
            Node::Ite(..) => Step::Ite,
            Node::Extract(_, low, _) => Step::Extract { low, width },
            Node::Concat(..) => Step::Concat,
            Node::Sext(..) => Step::Sext { width },
            Node::Apply(function, _) => {
                let function = &self.functions[function];
                let name = function.float.is_none().then(|| function.name.clone())?;
                Step::Apply { name, width }
            }
            Node::Lookup(table, ..) => Step::Lookup {
                table: self.tables[table].to_vec(),
                width,
            },
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::{Model, Terms};

    #[test]
    fn an_imported_term_has_the_value_of_the_exported_one() {
        let mut terms = Terms::new();
        let [a, b] = ["a", "b"].map(|name| terms.var(name, 8));
        let (product, is_less) = (terms.mul(a, b), terms.slt(a, b));
        let (low, looked_up) = (terms.extract(b, 1, 2), terms.not(a));
        let entry = terms.lookup(&[7, 200, 3, 90], 8, low);
        let chosen = terms.ite(is_less, product, entry);
        let joined = terms.concat(chosen, looked_up);
        let root = terms.sext(joined, 40);
        assert_eq!(terms.export(&[a], &[root]), None);
        let portable = terms.export(&[a, b], &[root]).unwrap();
        for (x, y) in (0..256).flat_map(|x| (0..256).step_by(7).map(move |y| (x, y))) {
            let (mut other, mut model) = (Terms::new(), Model::new());
            let arguments = [x, y].map(|value| other.constant(8, value));
            let imported = other.import(&portable, &arguments)[0];
            model.set(a, x);
            model.set(b, y);
            assert_eq!(other.as_const(imported), Some(model.eval(&terms, root)));
        }
    }
}
