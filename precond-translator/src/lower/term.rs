//! Translated expressions.

use crate::RT;
use crate::graph::words;
use crate::types::{Kind, Ty};
use std::rc::Rc;

/// The most bits of an integer that is computed in a bare `i128`.
pub(super) const SMALL_BITS: u32 = 126;

/// A Rust expression, which is safe as an operand and free of effects, and what is known of it.
#[derive(Clone)]
pub(crate) struct Term {
    pub code: String,
    pub ty: Ty,
    pub form: Form,
    pub shape: Rc<Shape>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    /// The code has the one Rust type that stands for `ty`.
    Usual,
    /// An `i128` of magnitude below two to this power, for an `int` or `nat`. It needs no test for
    /// overflow, which spares the prover a branch.
    Small(u32),
    /// Some `Sequence`, for a `Seq`. It needs no allocation.
    Lazy,
}

/// The structure from which a quantifier's range is found.
pub(crate) enum Shape {
    Other,
    Number(i128),
    Variable(String),
    All(Vec<Term>),
    Any(Vec<Term>),
    Not(Term),
    Compare(Relation, Term, Term),
    /// Equality of values that are not integers.
    Equal(Term, Term),
    Sum(Term, Term),
    Difference(Term, Term),
    Product(Term, Term),
    Tuple(Vec<Term>),
    /// The first is a collection that holds the second.
    Member(Term, Term),
}

/// Numbered as the run-time crate numbers them.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Relation {
    Less,
    AtMost,
    Equal,
    Unequal,
    AtLeast,
    Greater,
}

impl Relation {
    pub fn symbol(self) -> &'static str {
        ["<", "<=", "==", "!=", ">=", ">"][self as usize]
    }

    pub fn negated(self) -> Relation {
        use Relation::*;
        [AtLeast, Greater, Unequal, Equal, Less, AtMost][self as usize]
    }
}

impl Term {
    pub fn new(code: String, ty: Ty) -> Term {
        Term {
            code,
            ty,
            form: Form::Usual,
            shape: Rc::new(Shape::Other),
        }
    }

    pub fn truth(code: String) -> Term {
        Term::new(code, Ty::BOOL)
    }

    pub fn number(value: i128) -> Term {
        let bits = 128 - value.unsigned_abs().leading_zeros();
        let term = match bits {
            ..=SMALL_BITS => Term::small(literal(value, "i128"), bits, Kind::Literal.into()),
            _ => Term::new(format!("{RT}::Int::new({value})"), Kind::Literal.into()),
        };
        term.shaped(Shape::Number(value))
    }

    pub fn small(code: String, bits: u32, ty: Ty) -> Term {
        Term {
            form: Form::Small(bits),
            ..Term::new(code, ty)
        }
    }

    pub fn tuple(parts: Vec<Term>) -> Term {
        let ty = Ty::new(
            Kind::Tuple,
            parts.iter().map(|part| part.ty.clone()).collect(),
        );
        Term::new(tuple(parts.iter().map(Term::usual)), ty).shaped(Shape::Tuple(parts))
    }

    pub fn shaped(self, shape: Shape) -> Term {
        Term {
            shape: Rc::new(shape),
            ..self
        }
    }

    pub fn all(mut terms: Vec<Term>) -> Term {
        terms.retain(|term| term.code != "true");
        Term::joined(terms, " && ", "true", Shape::All)
    }

    pub fn any(terms: Vec<Term>) -> Term {
        Term::joined(terms, " || ", "false", Shape::Any)
    }

    pub fn negated(self) -> Term {
        Term::truth(format!("(!{})", self.code)).shaped(Shape::Not(self))
    }

    pub fn implies(self, conclusion: Term) -> Term {
        Term::any(vec![self.negated(), conclusion])
    }

    pub fn constant(&self) -> Option<i128> {
        match *self.shape {
            Shape::Number(value) => Some(value),
            _ => None,
        }
    }

    pub fn variable(&self) -> Option<&str> {
        match &*self.shape {
            Shape::Variable(name) => Some(name),
            _ => None,
        }
    }

    pub fn mentions(&self, variable: &str) -> bool {
        words(&self.code).any(|word| word == variable)
    }

    /// The code in its usual form.
    pub fn usual(&self) -> String {
        match self.form {
            Form::Usual => self.code.clone(),
            Form::Small(_) => format!("{RT}::Int::new({})", self.code),
            Form::Lazy => format!("{RT}::Sequence::erase({})", self.code),
        }
    }

    /// An integer as an `i128`, with its bits, if it is known to be small.
    pub fn as_small(&self) -> Option<(String, u32)> {
        match (
            self.form,
            self.ty.width(),
            self.constant().map(Term::number),
        ) {
            (Form::Small(bits), ..) => Some((self.code.clone(), bits)),
            (
                ..,
                Some(Term {
                    code,
                    form: Form::Small(bits),
                    ..
                }),
            ) => Some((code, bits)),
            (_, Some(bits @ ..=64), _) => Some((format!("({} as i128)", self.code), bits)),
            _ => None,
        }
    }

    /// An integer as an `Int`.
    pub fn as_int(&self) -> String {
        match self.as_small() {
            Some((small, _)) => format!("{RT}::Int::new({small})"),
            None if self.ty.is_unbounded() => self.code.clone(),
            None => format!("{RT}::Machine::to_int({})", self.code),
        }
    }

    /// An integer as the nearest `i128`.
    pub fn saturated(&self) -> String {
        self.as_small().map_or_else(
            || format!("{}.saturated()", self.as_int()),
            |(small, _)| small,
        )
    }

    /// The same integer in an unbounded type.
    pub fn widened(&self, ty: Ty) -> Term {
        let term = match self.as_small() {
            Some((code, bits)) => Term::small(code, bits, ty),
            None => Term::new(self.as_int(), ty),
        };
        Term {
            shape: self.shape.clone(),
            ..term
        }
    }

    fn joined(
        mut terms: Vec<Term>,
        operator: &str,
        empty: &str,
        shape: fn(Vec<Term>) -> Shape,
    ) -> Term {
        if terms.len() <= 1 {
            return terms.pop().unwrap_or_else(|| Term::truth(empty.into()));
        }
        let codes: Vec<_> = terms.iter().map(|term| term.code.as_str()).collect();
        Term::truth(format!("({})", codes.join(operator))).shaped(shape(terms))
    }
}

pub(super) fn literal(value: i128, suffix: &str) -> String {
    if value < 0 {
        format!("({value}{suffix})")
    } else {
        format!("{value}{suffix}")
    }
}

/// A tuple expression, pattern or type.
pub(crate) fn tuple(parts: impl IntoIterator<Item = String>) -> String {
    format!(
        "({})",
        parts.into_iter().map(|part| part + ",").collect::<String>()
    )
}
