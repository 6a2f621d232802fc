//! Integer arithmetic, bit operations and comparisons.

use super::Lowerer;
use super::convert::{always_fits, is_natural, is_unsigned};
use super::term::{Relation, SMALL_BITS, Shape, Term};
use crate::types::{Kind, Ty};
use crate::{Outcome, RT};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Arithmetic {
    Plus,
    Minus,
    Times,
    Quotient,
    Remainder,
}

impl Lowerer<'_, '_> {
    pub(super) fn integer_literal(&mut self, number: &verus_syn::LitInt) -> Outcome<Term> {
        let digits = number.base10_digits();
        self.spend(digits.len() * 1000)?;
        let value = digits.parse().map(Term::number).unwrap_or_else(|_| {
            digits
                .as_bytes()
                .chunks(36)
                .fold(Term::number(0), |high, chunk| {
                    let low = chunk.iter().fold(0, |sum, digit| {
                        sum * 10 + i128::from(digit.saturating_sub(b'0'))
                    });
                    let scaled = exactly(
                        Arithmetic::Times,
                        &high,
                        &Term::number(10i128.pow(chunk.len() as u32)),
                    );
                    exactly(Arithmetic::Plus, &scaled, &Term::number(low))
                })
        });
        match (number.suffix(), Ty::primitive(number.suffix())) {
            ("", _) => Ok(value),
            (_, Some(ty)) => self.coerce(value, &ty),
            _ => Err(super::unsupported(number)),
        }
    }

    /// An operator, with the type that Verus gives its result.
    pub(super) fn arithmetic(
        &mut self,
        operation: Arithmetic,
        left: Term,
        right: Term,
    ) -> Outcome<Term> {
        let divides = matches!(operation, Arithmetic::Quotient | Arithmetic::Remainder);
        let shared = left.ty.refined(&right.ty);
        let is_shared = |term: &Term| {
            term.ty == shared
                || (term.ty.kind == Kind::Literal
                    && (self.context.plain || always_fits(term, &shared)))
        };
        let machine = shared
            .machine()
            .filter(|_| is_shared(&left) && is_shared(&right));
        if self.context.plain && (machine.is_some() || shared.kind == Kind::Literal) {
            // Rust's division agrees with Euclid's only without negative operands.
            let dividend = if divides {
                self.cast(left, Kind::Nat.into())?
            } else {
                left
            };
            return self.coerce(exactly(operation, &dividend, &right), &shared);
        }
        let keeps_type = operation == Arithmetic::Remainder || (divides && is_unsigned(&shared));
        if machine.is_none() || !keeps_type {
            return Ok(exactly(operation, &left, &right));
        }
        let (left, right) = (self.coerce(left, &shared)?, self.coerce(right, &shared)?);
        if is_unsigned(&shared) && right.constant().is_some_and(|divisor| divisor > 0) {
            let symbol = if operation == Arithmetic::Quotient {
                '/'
            } else {
                '%'
            };
            return Ok(Term::new(
                format!("({} {symbol} {})", left.code, right.code),
                shared,
            ));
        }
        self.cast(exactly(operation, &left, &right), shared)
    }

    pub(super) fn compare(&self, relation: Relation, left: Term, right: Term) -> Term {
        let (number, symbol) = (relation as u8, relation.symbol());
        let code = match (left.as_small(), right.as_small()) {
            _ if self.is_silent() && left.ty == right.ty && left.ty.machine().is_some() => {
                format!("({} {symbol} {})", left.code, right.code)
            }
            (Some((left, _)), Some((right, _))) if self.is_silent() => {
                format!("({left} {symbol} {right})")
            }
            (Some((left, _)), Some((right, _))) => {
                format!("{RT}::compare::<{number}>({left}, {right})")
            }
            _ => {
                let method = if self.is_silent() {
                    "relates"
                } else {
                    "compare"
                };
                format!("{}.{method}::<{number}>({})", left.as_int(), right.as_int())
            }
        };
        Term::truth(code).shaped(Shape::Compare(relation, left, right))
    }

    pub(super) fn bitwise(&mut self, symbol: char, left: Term, right: Term) -> Outcome<Term> {
        let ty = left.ty.refined(&right.ty);
        if ty == Ty::BOOL || ty.machine().is_some() {
            let (left, right) = (self.coerce(left, &ty)?, self.coerce(right, &ty)?);
            return Ok(Term::new(
                format!("({} {symbol} {})", left.code, right.code),
                ty,
            ));
        }
        let (left, right) = (self.coerce(left, &Ty::INT)?, self.coerce(right, &Ty::INT)?);
        Ok(Term::new(
            format!(
                "{RT}::Int::new({}.small() {symbol} {}.small())",
                left.as_int(),
                right.as_int()
            ),
            ty,
        ))
    }

    pub(super) fn shift(&mut self, leftwards: bool, value: Term, by: Term) -> Outcome<Term> {
        let by = self.coerce(by, &Ty::INT)?;
        if value.ty.machine().is_some() {
            let direction = if leftwards { "left" } else { "right" };
            return Ok(Term::new(
                format!(
                    "{RT}::Machine::shift_{direction}({}, {})",
                    value.code,
                    by.saturated()
                ),
                value.ty,
            ));
        }
        let scale = match by.constant() {
            Some(places @ 0..127) => Term::number(1 << places),
            _ => {
                let places = self.cast(by, Kind::Nat.into())?;
                self.library_call("pow2", vec![places], &Ty::UNKNOWN)?
            }
        };
        let ty = value.ty.clone();
        let operation = if leftwards {
            Arithmetic::Times
        } else {
            Arithmetic::Quotient
        };
        let result = exactly(operation, &self.coerce(value, &Ty::INT)?, &scale);
        // Verus takes such a literal as an `i32`, unless it infers a type that we do not.
        if leftwards && ty.kind == Kind::Literal {
            return Ok(self
                .coerce(result, &Kind::Machine("i32").into())?
                .widened(ty));
        }
        Ok(Term { ty, ..result })
    }

    fn is_silent(&self) -> bool {
        self.context.repeated || crate::program::in_library(&self.environment.module)
    }
}

/// The mathematical result.
pub(super) fn exactly(operation: Arithmetic, left: &Term, right: &Term) -> Term {
    use Arithmetic::*;
    let ty: Ty = match (&left.ty.kind, &right.ty.kind) {
        (Kind::Literal, Kind::Literal) => Kind::Literal,
        (Kind::Nat, _) | (_, Kind::Nat)
            if operation != Minus && is_natural(left) && is_natural(right) =>
        {
            Kind::Nat
        }
        _ => Kind::Int,
    }
    .into();
    let folded = left
        .constant()
        .zip(right.constant())
        .and_then(|(left, right)| match operation {
            Plus => left.checked_add(right),
            Minus => left.checked_sub(right),
            Times => left.checked_mul(right),
            Quotient => left.checked_div_euclid(right),
            Remainder => left.checked_rem_euclid(right),
        });
    if let Some(value) = folded {
        return Term {
            ty,
            ..Term::number(value)
        };
    }
    let small = left.as_small().zip(right.as_small()).and_then(
        |((left, left_bits), (right, right_bits))| {
            let (function, bits) = match operation {
                Plus => ("i128::wrapping_add".into(), left_bits.max(right_bits) + 1),
                Minus => ("i128::wrapping_sub".into(), left_bits.max(right_bits) + 1),
                Times => ("i128::wrapping_mul".into(), left_bits + right_bits),
                Quotient => (format!("{RT}::quotient"), left_bits),
                Remainder => (format!("{RT}::remainder"), right_bits),
            };
            (bits <= SMALL_BITS)
                .then(|| Term::small(format!("{function}({left}, {right})"), bits, ty.clone()))
        },
    );
    let method = ["plus", "minus", "times", "quotient", "remainder"][operation as usize];
    let term = small.unwrap_or_else(|| {
        Term::new(
            format!("{}.{method}({})", left.as_int(), right.as_int()),
            ty,
        )
    });
    term.shaped(match operation {
        Plus => Shape::Sum(left.clone(), right.clone()),
        Minus => Shape::Difference(left.clone(), right.clone()),
        Times => Shape::Product(left.clone(), right.clone()),
        Quotient | Remainder => Shape::Other,
    })
}

/// `MIN`, `MAX` or `BITS` of a machine type.
pub(super) fn machine_constant(ty: &Ty, constant: &str) -> Option<Term> {
    let name = ty.machine()?;
    let ty = match constant {
        "MIN" | "MAX" => ty.clone(),
        "BITS" => Kind::Machine("u32").into(),
        _ => return None,
    };
    Some(Term::new(format!("<{name}>::{constant}"), ty))
}
