//! The operations whose results IEEE 754 fixes, as uninterpreted functions.

use super::Format;
use crate::arena::{Term, Terms};

/// Float arithmetic, which stays uninterpreted unless its operands are constants.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum FloatOp {
    /// `a + b`
    Add,
    /// `a - b`
    Sub,
    /// `a * b`
    Mul,
    /// `a / b`
    Div,
    /// `a % b`
    Rem,
    /// `a.mul_add(b, c)`
    MulAdd,
    /// `a.sqrt()`
    Sqrt,
    /// `a` as a whole number.
    Whole(Rounding),
}

/// Named as Rust's methods are.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[allow(missing_docs)]
pub enum Rounding {
    Floor,
    Ceil,
    Trunc,
    Round,
    RoundTiesEven,
}

impl Terms {
    /// Float arithmetic. A solver may give it any result, so a model
    /// may be spurious, while `Unsat` holds for real floats, but for which NaN a result is.
    pub fn float_arithmetic(&mut self, op: FloatOp, operands: &[Term]) -> Term {
        let format = Format::of(self.width(operands[0]));
        let values = operands.iter().map(|&operand| self.as_const(operand));
        if let Some(values) = values.collect::<Option<Vec<_>>>() {
            return self.constant(format.width, op.compute(format.width, |at| values[at]));
        }
        let mut operands = operands.to_vec();
        if op == FloatOp::Div
            && let Some(divisor) = self.as_const(operands[1])
            && let Some(reciprocal) = format.exact_reciprocal(divisor)
        {
            operands[1] = self.constant(format.width, reciprocal);
            return self.float_arithmetic(FloatOp::Mul, &operands);
        }
        if matches!(op, FloatOp::Add | FloatOp::Mul | FloatOp::MulAdd) {
            (operands[0], operands[1]) = self.ordered(operands[0], operands[1]);
        }
        self.apply_function("float", Some(op), &operands, format.width)
    }
}

impl FloatOp {
    /// What the machine computes, given the bits of each operand by its position.
    pub(crate) fn compute(self, width: u32, operand: impl Fn(usize) -> u128) -> u128 {
        macro_rules! compute {
            ($float:ty) => {{
                let float = |position| <$float>::from_bits(operand(position) as _);
                let a = float(0);
                let result = match self {
                    FloatOp::Add => a + float(1),
                    FloatOp::Sub => a - float(1),
                    FloatOp::Mul => a * float(1),
                    FloatOp::Div => a / float(1),
                    FloatOp::Rem => a % float(1),
                    FloatOp::MulAdd => a.mul_add(float(1), float(2)),
                    FloatOp::Sqrt => a.sqrt(),
                    FloatOp::Whole(Rounding::Floor) => a.floor(),
                    FloatOp::Whole(Rounding::Ceil) => a.ceil(),
                    FloatOp::Whole(Rounding::Trunc) => a.trunc(),
                    FloatOp::Whole(Rounding::Round) => a.round(),
                    FloatOp::Whole(Rounding::RoundTiesEven) => a.round_ties_even(),
                };
                result.to_bits().into()
            }};
        }
        if width == 32 {
            compute!(f32)
        } else {
            compute!(f64)
        }
    }
}
