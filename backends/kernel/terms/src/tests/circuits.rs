//! The circuits of float arithmetic against the machine.

use crate::value::Random;
use crate::{FloatOp, Model, Rounding, Term, Terms};

const OPERATIONS: [(FloatOp, usize); 11] = [
    (FloatOp::Add, 2),
    (FloatOp::Sub, 2),
    (FloatOp::Mul, 2),
    (FloatOp::Div, 2),
    (FloatOp::MulAdd, 3),
    (FloatOp::Sqrt, 1),
    (FloatOp::Whole(Rounding::Floor), 1),
    (FloatOp::Whole(Rounding::Ceil), 1),
    (FloatOp::Whole(Rounding::Trunc), 1),
    (FloatOp::Whole(Rounding::Round), 1),
    (FloatOp::Whole(Rounding::RoundTiesEven), 1),
];

struct Floats {
    width: u32,
    fraction: u32,
    random: Random,
}

impl Floats {
    fn below(&mut self, limit: u64) -> u64 {
        self.random.word() % limit
    }

    fn greatest_exponent(&self) -> u64 {
        (1 << (self.width - self.fraction - 1)) - 1
    }

    fn join(&self, sign: u64, exponent: u64, fraction: u64) -> u128 {
        let fraction = fraction & ((1 << self.fraction) - 1);
        (sign << (self.width - 1) | exponent << self.fraction | fraction).into()
    }

    /// Zeros, subnormal numbers, ones, the greatest, infinities and NaNs.
    fn special(&self) -> Vec<u128> {
        let top = self.greatest_exponent();
        let mut all = Vec::new();
        for exponent in [0, top / 2, top - 1, top] {
            for fraction in [0, u64::MAX] {
                all.extend([0, 1].map(|sign| self.join(sign, exponent, fraction)));
            }
        }
        all
    }

    /// Fractions with few bits, or few clear, make ties and long carries likely.
    fn near(&mut self, exponent: u64) -> u128 {
        let (top, places) = (self.greatest_exponent(), u64::from(self.fraction));
        let spread = [1, 3, places + 5, 2 * places + 8][self.below(4) as usize];
        let exponent = (exponent + self.below(2 * spread + 1)).saturating_sub(spread);
        let few = (0..self.below(4)).fold(0, |bits, _| bits | 1 << self.below(places));
        let (noise, run) = (self.random.word(), u64::MAX << self.below(places + 1));
        let fraction = [few, !few, noise, noise & run, run ^ few, !run][self.below(6) as usize];
        let sign = self.below(2);
        self.join(sign, exponent.min(top), fraction)
    }

    fn exponent(&mut self) -> u64 {
        let top = self.greatest_exponent();
        [0, top / 4, top / 2, top / 2, top, self.below(top)][self.below(6) as usize]
    }

    /// Operands that often overlap or cancel.
    fn operands(&mut self, op: FloatOp) -> [u128; 3] {
        let [first, other, third] = [(); 3].map(|()| self.exponent());
        let second = [first, other][self.below(2) as usize];
        let (a, mut b) = (self.near(first), self.near(second));
        if self.below(8) == 0 {
            b = a ^ u128::from(self.below(4)) ^ self.join(b as u64 & 1, 0, 0);
        }
        let product = FloatOp::Mul.compute(self.width, |at| [a, b][at]);
        let c = match self.below(3) {
            0 => self.near((product >> self.fraction) as u64 & self.greatest_exponent()),
            1 => product ^ self.join(1, 0, b as u64 & 1),
            _ => self.near(third),
        };
        if op == FloatOp::Sqrt && self.below(3) == 0 {
            return [FloatOp::Mul.compute(self.width, |_| a); 3];
        }
        [a, b, c]
    }
}

fn circuit(terms: &mut Terms, op: FloatOp, operands: &[Term]) -> Term {
    let result = terms.float_arithmetic(op, operands);
    let images = terms.with_circuits(&terms.subterms(&[result], |_| false));
    images[&result]
}

fn check_circuits(width: u32, fraction: u32) {
    let mut floats = Floats {
        width,
        fraction,
        random: Random::default(),
    };
    let special = floats.special();
    let infinity = floats.join(0, floats.greatest_exponent(), 0);
    let plain = |bits: u128| (bits & ((1 << (width - 1)) - 1) <= infinity).then_some(bits);
    for (op, arity) in OPERATIONS {
        let mut terms = Terms::new();
        let variables: Vec<Term> = (0..arity).map(|_| terms.var("operand", width)).collect();
        let general = circuit(&mut terms, op, &variables);
        let count = special.len();
        let edges = (0..count.pow(arity as u32))
            .map(|index| [0, 1, 2].map(|at| special[index / count.pow(at) % count]));
        let others = super::seeds(2000).map(|_| floats.operands(op));
        for (index, values) in edges.chain(others).enumerate() {
            let (mut model, mut results) = (Model::new(), vec![general]);
            (variables.iter().zip(values))
                .for_each(|(&variable, value)| model.set(variable, value));
            // A constant operand makes other rules fire.
            if arity > 1 && index % 50 == 0 {
                let (mut operands, at) = (variables.clone(), index / 50 % arity);
                operands[at] = terms.constant(width, values[at]);
                results.push(circuit(&mut terms, op, &operands));
            }
            let expected = plain(op.compute(width, |at| values[at]));
            for result in results {
                let found = plain(model.eval(&terms, result));
                assert_eq!(found, expected, "{op:?} of {values:x?}");
            }
        }
    }
}

#[test]
fn single_precision_is_the_machines() {
    check_circuits(32, 23);
}

#[test]
fn double_precision_is_the_machines() {
    check_circuits(64, 52);
}
