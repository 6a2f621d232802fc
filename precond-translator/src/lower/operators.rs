//! Unary and binary operators.

use super::convert::as_number;
use super::integers::{Arithmetic, exactly};
use super::term::{Relation, Shape, Term};
use super::{Lowerer, unsupported};
use crate::types::{Kind, Ty};
use crate::{Outcome, RT};
use verus_syn::{BinOp, Expr, ExprBinary, ExprUnary, UnOp};

impl Lowerer<'_, '_> {
    pub(super) fn unary(&mut self, unary: &ExprUnary, hint: &Ty) -> Outcome<Term> {
        let operand = self.expression(&unary.expr, hint)?;
        match unary.op {
            UnOp::Deref(_) => Ok(self.dereference(operand)),
            UnOp::Neg(_) if operand.ty.is_integer() => {
                self.arithmetic(Arithmetic::Minus, Term::number(0), operand)
            }
            UnOp::Not(_) if operand.ty.is_integer() => {
                self.suggest(&operand, hint);
                let ty = operand.ty.refined(hint);
                if ty.machine().is_none() {
                    return Err(format!(
                        "the type of `{}` is not clear: give its literal a suffix",
                        crate::syntax::text(unary)
                    ));
                }
                Ok(Term::new(
                    format!("(!{})", self.coerce(operand, &ty)?.code),
                    ty,
                ))
            }
            UnOp::Not(_) => Ok(self.coerce(operand, &Ty::BOOL)?.negated()),
            _ => Err(unsupported(unary)),
        }
    }

    pub(super) fn binary(&mut self, binary: &ExprBinary, hint: &Ty) -> Outcome<Term> {
        let (left, right) = (&*binary.left, &*binary.right);
        match binary.op {
            BinOp::And(_) => Ok(Term::all(vec![
                self.condition(left)?,
                self.condition(right)?,
            ])),
            BinOp::Or(_) => Ok(Term::any(vec![
                self.condition(left)?,
                self.condition(right)?,
            ])),
            BinOp::Imply(_) => Ok(self.condition(left)?.implies(self.condition(right)?)),
            BinOp::Exply(_) => Ok(self.condition(right)?.implies(self.condition(left)?)),
            BinOp::Equiv(_) => Ok(equivalent(self.condition(left)?, self.condition(right)?)),
            BinOp::Lt(_) | BinOp::Le(_) | BinOp::Gt(_) | BinOp::Ge(_) | BinOp::Eq(_) => {
                self.chain(binary)
            }
            BinOp::BigEq(_) | BinOp::ExtEq(_) | BinOp::ExtDeepEq(_) => {
                self.relation(Relation::Equal, left, right)
            }
            BinOp::Ne(_) | BinOp::BigNe(_) | BinOp::ExtNe(_) | BinOp::ExtDeepNe(_) => {
                self.relation(Relation::Unequal, left, right)
            }
            BinOp::Add(_) => self.calculate(Arithmetic::Plus, left, right, hint),
            BinOp::Sub(_) => self.calculate(Arithmetic::Minus, left, right, hint),
            BinOp::Mul(_) => self.calculate(Arithmetic::Times, left, right, hint),
            BinOp::Div(_) => self.calculate(Arithmetic::Quotient, left, right, hint),
            BinOp::Rem(_) => self.calculate(Arithmetic::Remainder, left, right, hint),
            BinOp::BitAnd(_) | BinOp::BitOr(_) | BinOp::BitXor(_) => {
                let symbol = match binary.op {
                    BinOp::BitAnd(_) => '&',
                    BinOp::BitOr(_) => '|',
                    _ => '^',
                };
                let (left, right) = self.alike(left, right, hint)?;
                self.bitwise(symbol, left, right)
            }
            BinOp::Shl(_) | BinOp::Shr(_) => {
                let value = self.operand(left, hint)?;
                let ty = value.ty.refined(if hint.machine().is_some() {
                    hint
                } else {
                    &value.ty
                });
                let (value, by) = (self.coerce(value, &ty)?, self.operand(right, &Ty::UNKNOWN)?);
                self.shift(matches!(binary.op, BinOp::Shl(_)), value, by)
            }
            _ => Err(unsupported(binary)),
        }
    }

    /// `add`, `sub` and `mul`, which keep their operands' type.
    pub(super) fn truncating(
        &mut self,
        operation: Arithmetic,
        left: &Expr,
        right: &Expr,
        hint: &Ty,
    ) -> Outcome<Term> {
        let (left, right) = self.alike(left, right, hint)?;
        let ty = left.ty.refined(&right.ty).refined(hint);
        let result = exactly(
            operation,
            &self.coerce(left, &Ty::INT)?,
            &self.coerce(right, &Ty::INT)?,
        );
        if ty.kind == Kind::Literal {
            Ok(result)
        } else {
            self.cast(result, ty)
        }
    }

    pub(crate) fn equal(&mut self, left: Term, right: Term) -> Outcome<Term> {
        let (left, right) = (self.unboxed(left), self.unboxed(right));
        self.suggest(&left, &right.ty.clone().non_integer());
        self.suggest(&right, &left.ty.clone().non_integer());
        if left.ty.is_integer() || right.ty.is_integer() {
            return self.order(Relation::Equal, left, right);
        }
        let ty = left.ty.refined(&right.ty);
        let (left, right) = (self.coerce(left, &ty)?, self.coerce(right, &ty)?);
        if ty == Ty::BOOL {
            return Ok(equivalent(left, right));
        }
        self.emitter.compare_whole(&ty)?;
        let code = if self.program.is_library_type(&ty, "Seq") {
            format!("{RT}::same_elements({}, {})", left.code, right.code)
        } else {
            format!("{RT}::Value::equal({}, {})", left.usual(), right.usual())
        };
        Ok(Term::truth(code).shaped(Shape::Equal(left, right)))
    }

    pub(super) fn order(&mut self, relation: Relation, left: Term, right: Term) -> Outcome<Term> {
        let number = |term: Term| {
            if term.ty.kind == Kind::Char {
                as_number(term)
            } else {
                term
            }
        };
        let (left, right) = (number(left), number(right));
        match relation {
            _ if left.ty.is_integer() && right.ty.is_integer() => {
                Ok(self.compare(relation, left, right))
            }
            Relation::AtMost if !left.ty.is_integer() => self.method(left, "spec_le", vec![right]),
            _ => Err(format!(
                "`{}` between `{}` and `{}` is not supported",
                relation.symbol(),
                self.program.describe(&left.ty),
                self.program.describe(&right.ty)
            )),
        }
    }

    fn operand(&mut self, operand: &Expr, hint: &Ty) -> Outcome<Term> {
        let term = self.expression(operand, hint)?;
        Ok(self.unboxed(term))
    }

    /// Two operands of one type, which either may be the one to tell.
    fn alike(&mut self, left: &Expr, right: &Expr, hint: &Ty) -> Outcome<(Term, Term)> {
        let first = self.operand(left, hint);
        let second = self.operand(
            right,
            &first
                .as_ref()
                .map_or(hint.clone(), |first| first.ty.refined(hint)),
        );
        match (first, second) {
            (Ok(first), Ok(second))
                if first.ty == second.ty
                    || first.constant().is_some()
                    || second.constant().is_some() =>
            {
                Ok((first, second))
            }
            (_, Ok(second)) => Ok((self.operand(left, &second.ty.refined(hint))?, second)),
            (Err(reason), _) | (_, Err(reason)) => Err(reason),
        }
    }

    fn calculate(
        &mut self,
        operation: Arithmetic,
        left: &Expr,
        right: &Expr,
        hint: &Ty,
    ) -> Outcome<Term> {
        let hint = if self.context.plain {
            hint.clone()
        } else {
            hint.clone().non_integer()
        };
        let (left, right) = self.operands(left, right, &hint)?;
        if left.ty.is_integer() && right.ty.is_integer() {
            return self.arithmetic(operation, left, right);
        }
        let method =
            ["spec_add", "spec_sub", "spec_mul", "spec_div", "spec_mod"][operation as usize];
        self.method(left, method, vec![right])
    }

    /// Operands that have one type, unless they are integers in a specification.
    fn operands(&mut self, left: &Expr, right: &Expr, hint: &Ty) -> Outcome<(Term, Term)> {
        if self.context.plain {
            return self.alike(left, right, hint);
        }
        let first = self.operand(left, hint)?;
        let inverted = matches!(right, Expr::Unary(unary) if matches!(unary.op, UnOp::Not(_)));
        let second = self.operand(
            right,
            &if inverted {
                first.ty.clone()
            } else {
                first.ty.clone().non_integer()
            },
        )?;
        if first.ty == second.ty || (first.ty.is_integer() && second.ty.is_integer()) {
            return Ok((first, second));
        }
        Ok((self.operand(left, &second.ty)?, second))
    }

    fn relation(&mut self, relation: Relation, left: &Expr, right: &Expr) -> Outcome<Term> {
        let (left, right) = self.operands(left, right, &Ty::UNKNOWN)?;
        match relation {
            Relation::Equal => self.equal(left, right),
            Relation::Unequal if !left.ty.is_integer() || !right.ty.is_integer() => {
                Ok(self.equal(left, right)?.negated())
            }
            _ => self.order(relation, left, right),
        }
    }

    /// `a < b <= c`, which the parser gives as `(a < b) <= c`.
    fn chain(&mut self, mut binary: &ExprBinary) -> Outcome<Term> {
        let mut links = Vec::new();
        while let Some(relation) = chained(&binary.op) {
            match &*binary.left {
                Expr::Binary(before) if chained(&before.op).is_some() => {
                    links.push((relation, &*before.right, &*binary.right));
                    binary = before;
                }
                first => {
                    links.push((relation, first, &*binary.right));
                    break;
                }
            }
        }
        let links = links
            .into_iter()
            .rev()
            .map(|(relation, left, right)| self.relation(relation, left, right));
        Ok(Term::all(links.collect::<Outcome<_>>()?))
    }
}

impl Ty {
    /// Integers of any two types can be compared, so one says nothing of the other.
    fn non_integer(self) -> Ty {
        if self.is_integer() { Ty::UNKNOWN } else { self }
    }
}

fn chained(operator: &BinOp) -> Option<Relation> {
    Some(match operator {
        BinOp::Lt(_) => Relation::Less,
        BinOp::Le(_) => Relation::AtMost,
        BinOp::Eq(_) => Relation::Equal,
        BinOp::Ge(_) => Relation::AtLeast,
        BinOp::Gt(_) => Relation::Greater,
        _ => return None,
    })
}

fn equivalent(left: Term, right: Term) -> Term {
    let code = format!("({} == {})", left.code, right.code);
    Term::truth(code).shaped(Shape::All(vec![
        left.clone().implies(right.clone()),
        right.implies(left),
    ]))
}
