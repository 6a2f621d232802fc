//! Conversions between types, implicit and by `as`.

use super::Lowerer;
use super::term::{Form, Shape, Term, literal};
use crate::types::{Kind, Ty};
use crate::{Outcome, RT};

impl Lowerer<'_, '_> {
    /// The same value with another type. Its form may be any.
    pub fn coerce(&mut self, term: Term, target: &Ty) -> Outcome<Term> {
        self.suggest(&term, target);
        target.check()?;
        if target.is_unknown() {
            return Ok(term);
        }
        if term.ty.is_unknown() {
            return Ok(Term {
                ty: target.clone(),
                ..term
            });
        }
        if term.ty.is_integer() && target.is_integer() {
            return Ok(convert(term, target));
        }
        if box_depth(self, &term.ty) < box_depth(self, target) {
            let contents = self.coerce(term, &target.argument(0))?;
            return Ok(Term::new(
                format!("{RT}::Boxed::new({})", contents.usual()),
                Ty::new(target.kind.clone(), vec![contents.ty]),
            ));
        }
        if box_depth(self, &term.ty) > box_depth(self, target) {
            return self.coerce(self.dereference(term), target);
        }
        if term.ty.kind != target.kind
            && !matches!(term.ty.kind, Kind::Associated(..))
            && !matches!(target.kind, Kind::Associated(..))
        {
            return Err(format!(
                "found `{}` where `{}` is needed",
                self.program.describe(&term.ty),
                self.program.describe(target)
            ));
        }
        Ok(Term {
            ty: target.refined(&term.ty),
            ..term
        })
    }

    /// Notes the type with which a quantified variable is used, if it was written without one.
    pub(super) fn suggest(&mut self, term: &Term, ty: &Ty) {
        let telling = !matches!(ty.kind, Kind::Unknown | Kind::Int | Kind::Literal);
        if let Some(guess @ None) = self.guesses.get_mut(&term.code).filter(|_| telling) {
            *guess = Some(ty.clone());
        }
    }

    pub(super) fn dereference(&self, term: Term) -> Term {
        if self.program.is_library_type(&term.ty, "Box") {
            Term::new(format!("{}.get()", term.code), term.ty.argument(0))
        } else {
            term
        }
    }

    pub(super) fn unboxed(&self, term: Term) -> Term {
        (0..box_depth(self, &term.ty)).fold(term, |term, _| self.dereference(term))
    }

    pub(super) fn cast(&mut self, value: Term, target: Ty) -> Outcome<Term> {
        target.check()?;
        let value = as_number(self.unboxed(value));
        if !value.ty.is_integer() {
            return self.coerce(value, &target);
        }
        Ok(match target.kind {
            Kind::Int => value.widened(target),
            Kind::Nat if is_natural(&value) => value.widened(target),
            Kind::Nat => match value.as_small() {
                Some((_, bits)) => Term::small(
                    format!("{}.natural().saturated()", value.as_int()),
                    bits,
                    target,
                ),
                None => Term::new(format!("{}.natural()", value.as_int()), target),
            },
            Kind::Char => Term::new(format!("{RT}::character({})", value.as_int()), target),
            Kind::Machine(_) if always_fits(&value, &target) => convert(value, &target),
            Kind::Machine(name) if value.form == Form::Usual && value.ty.is_unbounded() => {
                Term::new(
                    format!("<{name} as {RT}::Machine>::truncate({})", value.code),
                    target,
                )
            }
            Kind::Machine(name) => Term::new(format!("({} as {name})", value.code), target),
            _ => {
                return Err(format!(
                    "a cast to `{}` is not supported",
                    self.program.describe(&target)
                ));
            }
        })
    }
}

/// A `char` or a `bool` as the number it stands for.
pub(super) fn as_number(term: Term) -> Term {
    match term.ty.kind {
        Kind::Char | Kind::Bool => Term::new(
            format!("({} as u32)", term.code),
            Kind::Machine("u32").into(),
        ),
        _ => term,
    }
}

pub(super) fn is_unsigned(ty: &Ty) -> bool {
    ty.kind == Kind::Nat || ty.machine().is_some_and(|name| name.starts_with('u'))
}

pub(super) fn is_natural(term: &Term) -> bool {
    is_unsigned(&term.ty) || term.constant().is_some_and(|value| value >= 0)
}

fn box_depth(lowerer: &Lowerer, ty: &Ty) -> usize {
    if lowerer.program.is_library_type(ty, "Box") {
        1 + box_depth(lowerer, &ty.argument(0))
    } else {
        0
    }
}

/// Whether an integer is in a machine type on every target.
pub(super) fn always_fits(term: &Term, target: &Ty) -> bool {
    let least_width = if target.machine().is_some_and(|name| name.ends_with("size")) {
        32
    } else {
        target.width().unwrap_or(0)
    };
    let room = least_width - u32::from(!is_unsigned(target));
    let bits = term.as_small().map_or(u32::MAX, |(_, bits)| bits);
    term.ty == *target || (bits <= room && (is_natural(term) || !is_unsigned(target)))
}

/// The same integer in another type. A well-typed specification never asks for one that is out of
/// range, but the host's types may differ from its own.
fn convert(term: Term, target: &Ty) -> Term {
    let Some(name) = target.machine() else {
        return term.widened(target.clone());
    };
    let code = match term.constant() {
        _ if term.ty == *target => return term,
        Some(value) if always_fits(&term, target) => literal(value, name),
        _ if always_fits(&term, target) => format!("({} as {name})", term.code),
        _ => format!("{RT}::exact::<{name}>({})", term.as_int()),
    };
    match term.constant().filter(|_| always_fits(&term, target)) {
        Some(value) => Term::new(code, target.clone()).shaped(Shape::Number(value)),
        None => Term::new(code, target.clone()),
    }
}
