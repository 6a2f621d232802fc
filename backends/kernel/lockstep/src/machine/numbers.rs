//! Arithmetic, comparisons and conversions.

use super::Runner;
use super::constants::Typed;
use crate::stop::{Flow, unsupported};
use crate::value::{Record, Value, WORD};
use veq_mir::{BinaryOp, Kind, Type, UnaryOp};
use veq_terms::{FloatOp, Term, Terms};

impl Runner<'_, '_> {
    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        [(left, left_type), (right, right_type)]: [Typed; 2],
        result: &Type,
    ) -> Flow<Value> {
        use BinaryOp::*;
        let is_shift = matches!(op, Shl | Shr);
        let by_result = match op {
            Eq | Ne | Lt | Le | Gt | Ge | Cmp => None,
            AddWithOverflow | SubWithOverflow | MulWithOverflow => result.arguments().first(),
            _ => Some(result),
        };
        let known = left_type.as_ref().or(by_result);
        let Some(ty) = known.or(right_type.as_ref().filter(|_| !is_shift)) else {
            return self.unknown_operation(&format!("{op:?}"), &[left, right], result);
        };
        if let Kind::Pointer { .. } = ty.kind() {
            return self.compare_pointers(op, [left, right], ty);
        }
        let right_bits = if is_shift {
            right_type.as_ref()
        } else {
            Some(ty)
        };
        let (Some(bits), Some(right_bits)) = (ty.bits(), right_bits.and_then(Type::bits)) else {
            let name = format!("{op:?} on {}", self.machine.name_of(ty)?);
            return self.unknown_operation(&name, &[left, right], result);
        };
        let a = self.algebra().scalar(&left, bits)?;
        let b = self.algebra().scalar(&right, right_bits)?;
        let terms = self.terms();
        if let Kind::Float { .. } = ty.kind() {
            return float(terms, op, a, b).map(Value::Scalar);
        }
        let signed = ty.is_signed();
        let checked = |result, overflows| Value::record([result, overflows].map(Value::Scalar));
        Ok(match (op, signed) {
            (AddWithOverflow, true) => checked(terms.add(a, b), terms.sadd_overflows(a, b)),
            (AddWithOverflow, false) => checked(terms.add(a, b), terms.uadd_overflows(a, b)),
            (SubWithOverflow, true) => checked(terms.sub(a, b), terms.ssub_overflows(a, b)),
            (SubWithOverflow, false) => checked(terms.sub(a, b), terms.usub_overflows(a, b)),
            (MulWithOverflow, true) => checked(terms.mul(a, b), terms.smul_overflows(a, b)),
            (MulWithOverflow, false) => checked(terms.mul(a, b), terms.umul_overflows(a, b)),
            (Cmp, _) => return self.ordering(a, b, signed),
            _ => Value::Scalar(integer(terms, op, signed, a, b)?),
        })
    }

    fn ordering(&mut self, a: Term, b: Term, signed: bool) -> Flow<Value> {
        let is_less = integer(self.terms(), BinaryOp::Lt, signed, a, b)?;
        let is_equal = self.terms().eq(a, b);
        let name = if self.decide(is_less)? {
            "Less"
        } else if self.decide(is_equal)? {
            "Equal"
        } else {
            "Greater"
        };
        let variant = self.variant("std::cmp::Ordering", name);
        Ok(Value::Record(Record::whole(Some(variant), []).into()))
    }

    /// The bits of a thin pointer are its address.
    fn compare_pointers(&mut self, op: BinaryOp, values: [Value; 2], ty: &Type) -> Flow<Value> {
        let [a, b] = &values;
        let [a, b] = [self.algebra().encode(a)?, self.algebra().encode(b)?];
        let null = self.null();
        // Only a thin pointer can be `null()`. Other types may hide a slice at their end.
        let is_thin = [a, b].contains(&null) || ty.target().and_then(Type::bits).is_some();
        if !is_thin {
            let (name, is_negated) = match op {
                BinaryOp::Ne => ("pointers Eq".into(), true),
                _ => (format!("pointers {op:?}"), false),
            };
            let holds = self.terms().apply(&name, &[a, b], 1);
            let negation = self.terms().not(holds);
            return Ok(Value::Scalar(if is_negated { negation } else { holds }));
        }
        let [a, b] = [a, b].map(|pointer| match pointer == null {
            true => self.algebra().word(0),
            false => self.terms().apply("address", &[pointer], WORD),
        });
        integer(self.terms(), op, false, a, b).map(Value::Scalar)
    }

    pub(super) fn null(&mut self) -> Term {
        self.algebra().apply("null", &[])
    }

    /// An operator on constants whose type MIR does not give.
    pub(super) fn unknown_operation(
        &mut self,
        name: &str,
        operands: &[Value],
        result: &Type,
    ) -> Flow<Value> {
        // The token of a constant fixes its type, and the bits of a number do not.
        if !operands.iter().any(|it| matches!(it, Value::Token(_))) {
            return unsupported(format!("`{name}` on a constant"));
        }
        let operands = operands.iter().map(|it| self.algebra().encode(it));
        let operands = operands.collect::<Flow<Vec<_>>>()?;
        let name = format!("{name} giving {}", self.machine.name_of(result)?);
        Ok(self.algebra().applied(&name, &operands))
    }

    pub(super) fn unary(&mut self, op: UnaryOp, (value, ty): Typed, result: &Type) -> Flow<Value> {
        if op == UnaryOp::Length {
            let is_slice = |ty: &Type| matches!(ty.kind(), Kind::Slice | Kind::Str);
            let Some(ty) = ty.filter(|ty| ty.target().is_some_and(is_slice)) else {
                return unsupported("the metadata of a pointer");
            };
            let slice = self.deref(&value, &ty)?;
            let length = self.length(&slice)?;
            // No value is larger than `isize::MAX`.
            let size = match ty.target().and_then(|it| it.arguments().first()) {
                Some(element) => Self::least_size(element),
                None => 1,
            };
            let is_reference = matches!(ty.kind(), Kind::Reference { .. });
            if let Some(most) = (u64::MAX >> 1).checked_div(size).filter(|_| is_reference) {
                let most = self.algebra().word(most);
                let fits = self.terms().ule(length, most);
                self.assume(fits);
            }
            return Ok(Value::Scalar(length));
        }
        let Some(bits) = result.bits() else {
            return unsupported(format!("an operator on `{result}`"));
        };
        let a = self.algebra().scalar(&value, bits)?;
        Ok(Value::Scalar(match (op, result.kind()) {
            (UnaryOp::Neg, Kind::Float { .. }) => self.terms().float_neg(a),
            (UnaryOp::Neg, _) => self.terms().neg(a),
            _ => self.terms().not(a),
        }))
    }

    /// `as`, between numbers.
    pub(super) fn convert(&mut self, (value, from): Typed, to: &Type) -> Flow<Value> {
        let widths = from.as_ref().and_then(Type::bits).zip(to.bits());
        let (Some(from), Some((from_bits, bits))) = (from, widths) else {
            return self.unknown_operation("as", &[value], to);
        };
        let a = self.algebra().scalar(&value, from_bits)?;
        let terms = self.terms();
        Ok(Value::Scalar(match (from.kind(), to.kind()) {
            (Kind::Float { .. }, Kind::Float { .. }) => terms.float_resize(a, bits),
            (Kind::Float { .. }, _) => terms.float_to_int(a, to.is_signed(), bits),
            (_, Kind::Float { .. }) => terms.int_to_float(a, from.is_signed(), bits),
            _ if from.is_signed() && bits > from_bits => terms.sext(a, bits),
            _ => terms.resize(a, bits),
        }))
    }

    /// One of std's intrinsics on integers of this type.
    pub(super) fn intrinsic(&mut self, name: &str, ty: &Type, values: &[Value]) -> Option<Value> {
        let a = self.algebra().scalar(values.first()?, ty.bits()?).ok()?;
        let b = match (name, values.get(1)) {
            (_, None) => a,
            ("rotate_left" | "rotate_right", Some(amount)) => {
                let amount = self.algebra().scalar(amount, u32::BITS).ok()?;
                self.terms().resize(amount, ty.bits()?)
            }
            (_, Some(b)) => self.algebra().scalar(b, ty.bits()?).ok()?,
        };
        let terms = self.terms();
        let count = match (name, ty.is_signed()) {
            ("ctpop", _) => terms.ctpop(a),
            ("ctlz", _) => terms.ctlz(a),
            ("cttz", _) => terms.cttz(a),
            ("bswap", _) => return Some(Value::Scalar(terms.bswap(a))),
            ("bitreverse", _) => return Some(Value::Scalar(terms.bitreverse(a))),
            ("rotate_left", _) => return Some(Value::Scalar(terms.fshl(a, a, b))),
            ("rotate_right", _) => return Some(Value::Scalar(terms.fshr(a, a, b))),
            ("saturating_add", true) => return Some(Value::Scalar(terms.sadd_sat(a, b))),
            ("saturating_add", false) => return Some(Value::Scalar(terms.uadd_sat(a, b))),
            ("saturating_sub", true) => return Some(Value::Scalar(terms.ssub_sat(a, b))),
            ("saturating_sub", false) => return Some(Value::Scalar(terms.usub_sat(a, b))),
            _ => return None,
        };
        Some(Value::Scalar(terms.resize(count, u32::BITS)))
    }
}

/// MIR checks a divisor, and a shift's amount, in statements of their own.
fn integer(terms: &mut Terms, op: BinaryOp, signed: bool, a: Term, b: Term) -> Flow<Term> {
    use BinaryOp::*;
    Ok(match (op, signed) {
        (Add, _) => terms.add(a, b),
        (Sub, _) => terms.sub(a, b),
        (Mul, _) => terms.mul(a, b),
        (Div, true) => terms.sdiv(a, b),
        (Div, false) => terms.udiv(a, b),
        (Rem, true) => terms.srem(a, b),
        (Rem, false) => terms.urem(a, b),
        (And, _) => terms.and(a, b),
        (Or, _) => terms.or(a, b),
        (Xor, _) => terms.xor(a, b),
        (Shl | Shr, _) => {
            let width = terms.width(a);
            let mask = terms.constant(width, u128::from(width - 1));
            let amount = terms.resize(b, width);
            let amount = terms.and(amount, mask);
            match (op, signed) {
                (Shl, _) => terms.shl(a, amount),
                (_, true) => terms.ashr(a, amount),
                (_, false) => terms.lshr(a, amount),
            }
        }
        (Eq, _) => terms.eq(a, b),
        (Ne, _) => terms.ne(a, b),
        (Lt, true) => terms.slt(a, b),
        (Lt, false) => terms.ult(a, b),
        (Le, true) => terms.sle(a, b),
        (Le, false) => terms.ule(a, b),
        (Gt, _) => return integer(terms, Lt, signed, b, a),
        (Ge, _) => return integer(terms, Le, signed, b, a),
        _ => return unsupported(format!("`{op:?}` on pointers")),
    })
}

fn float(terms: &mut Terms, op: BinaryOp, a: Term, b: Term) -> Flow<Term> {
    use BinaryOp::*;
    Ok(match op {
        Add => terms.float_arithmetic(FloatOp::Add, &[a, b]),
        Sub => terms.float_arithmetic(FloatOp::Sub, &[a, b]),
        Mul => terms.float_arithmetic(FloatOp::Mul, &[a, b]),
        Div => terms.float_arithmetic(FloatOp::Div, &[a, b]),
        Rem => terms.float_arithmetic(FloatOp::Rem, &[a, b]),
        Eq => terms.float_eq(a, b),
        Ne => {
            let is_equal = terms.float_eq(a, b);
            terms.not(is_equal)
        }
        Lt => terms.float_lt(a, b),
        Le => terms.float_le(a, b),
        Gt => terms.float_lt(b, a),
        Ge => terms.float_le(b, a),
        _ => return unsupported(format!("`{op:?}` on floats")),
    })
}
