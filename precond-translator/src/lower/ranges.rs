//! Finds the values of a quantified variable for which a guard can hold.
//!
//! A range may be too wide, as the whole guard is tested again inside the loop, but never too narrow.

use super::Lowerer;
use super::convert::is_unsigned;
use super::integers::{Arithmetic, exactly, machine_constant};
use super::term::{Form, Relation, Shape, Term};
use crate::types::{Kind, Ty};
use crate::{Outcome, RT};

/// A condition, and the value that it must have.
pub(super) type Fact = (Term, bool);

pub(super) enum Domain {
    /// Two saturated `i128`s, both included.
    Between(String, String),
    Among(Vec<Source>),
}

/// A sequence, a variable for its elements, and the value that each element gives.
type Source = (Term, Term, Term);

/// What follows from a condition's having a value.
pub(super) fn facts(condition: &Term, value: bool) -> Vec<Fact> {
    match (&*condition.shape, value) {
        (Shape::Not(inner), _) => facts(inner, !value),
        (Shape::All(parts), true) | (Shape::Any(parts), false) => {
            parts.iter().flat_map(|part| facts(part, value)).collect()
        }
        _ => vec![(condition.clone(), value)],
    }
}

impl Lowerer<'_, '_> {
    /// A variable's domain in terms of none of the `free` variables, and the conditions on other
    /// variables that the guard tests first. With `by_type`, a small type may supply the domain.
    pub(super) fn domain(
        &mut self,
        variable: &Term,
        free: &[&Term],
        facts: &[Fact],
        by_type: bool,
    ) -> Outcome<Option<(Domain, Vec<Term>)>> {
        let mut search = Search {
            free,
            facts,
            sought: Vec::new(),
            last_used: 0,
        };
        let domain = match self.sources(variable, facts, &mut search)? {
            Some(sources) => Some(Domain::Among(sources)),
            None if variable.ty.is_integer() => self.interval(variable, &mut search, by_type)?,
            None if by_type => self
                .every_value(&variable.ty)?
                .map(|values| Domain::Among(vec![self.source(values)])),
            None => None,
        };
        let earlier = facts[..search.last_used]
            .iter()
            .filter(|(condition, _)| search.is_closed(condition));
        let guards = earlier.map(|(condition, value)| {
            if *value {
                condition.clone()
            } else {
                condition.clone().negated()
            }
        });
        Ok(domain.map(|domain| (domain, guards.collect())))
    }

    fn interval(
        &mut self,
        variable: &Term,
        search: &mut Search,
        by_type: bool,
    ) -> Outcome<Option<Domain>> {
        let is_small = by_type && variable.ty.width().is_some_and(|width| width <= 16);
        let mut limits = Vec::new();
        for (upper, clamp) in [(false, "max"), (true, "min")] {
            let of_type = type_limit(&variable.ty, upper).map(|limit| limit.saturated());
            limits.push(
                match (
                    self.limit(variable, upper, search.facts, search)?
                        .map(|limit| limit.saturated()),
                    of_type,
                ) {
                    (Some(guarded), Some(of_type)) => {
                        format!("<i128 as ::core::cmp::Ord>::{clamp}({guarded}, {of_type})")
                    }
                    (Some(guarded), None) => guarded,
                    (None, Some(of_type)) if is_small || (!upper && is_unsigned(&variable.ty)) => {
                        of_type
                    }
                    _ => return Ok(None),
                },
            );
        }
        Ok(Some(Domain::Between(limits.remove(0), limits.remove(0))))
    }

    fn every_value(&mut self, ty: &Ty) -> Outcome<Option<Term>> {
        let values = match ty.kind {
            Kind::Bool => vec!["false".into(), "true".into()],
            Kind::Datatype(id)
                if self.program.datatypes[id].is_enum
                    && self.program.datatypes[id]
                        .variants
                        .iter()
                        .all(|variant| variant.fields.is_empty() && !variant.conditional) =>
            {
                let variants = 0..self.program.datatypes[id].variants.len();
                variants
                    .map(|variant| self.emitter.construction(ty, id, variant, String::new()))
                    .collect::<Outcome<_>>()?
            }
            _ => return Ok(None),
        };
        Ok(Some(self.listed(values.join(", "), ty)))
    }

    fn listed(&self, values: String, ty: &Ty) -> Term {
        Term::new(
            format!("{RT}::list([{values}])"),
            self.program.library_type("Seq", vec![ty.clone()]),
        )
    }

    fn source(&mut self, elements: Term) -> Source {
        let element = self.fresh("candidate", elements.ty.argument(0), Form::Usual);
        (elements, element.clone(), element)
    }

    /// Collections that between them hold the variable.
    fn sources(
        &mut self,
        variable: &Term,
        facts: &[Fact],
        search: &mut Search,
    ) -> Outcome<Option<Vec<Source>>> {
        for (at, fact) in facts.iter().enumerate() {
            self.spend(fact.0.code.len())?;
            let found = match (&*fact.0.shape, fact.1) {
                (Shape::Member(collection, element), true) if search.is_closed(collection) => {
                    match place_of(variable, element) {
                        Some(place) => {
                            let elements =
                                self.method(collection.clone(), "candidates", Vec::new())?;
                            let (elements, candidate, whole) = self.source(elements);
                            let value = place
                                .iter()
                                .try_fold(whole, |part, at| self.field(part, &at.to_string()))?;
                            // A cast of the variable is not the variable.
                            (value.ty == variable.ty).then(|| vec![(elements, candidate, value)])
                        }
                        None => None,
                    }
                }
                (Shape::Equal(left, right), true) => {
                    let other = [(left, right), (right, left)]
                        .into_iter()
                        .find(|(this, other)| {
                            this.code == variable.code && search.is_closed(other)
                        });
                    other.map(|(_, other)| {
                        vec![self.source(self.listed(other.usual(), &variable.ty))]
                    })
                }
                _ => match cases(fact) {
                    Some(cases) => {
                        let each: Vec<_> = cases
                            .iter()
                            .map(|case| self.sources(variable, case, search))
                            .collect::<Outcome<_>>()?;
                        each.into_iter()
                            .collect::<Option<Vec<_>>>()
                            .map(|each| each.concat())
                    }
                    None => None,
                },
            };
            if found.is_some() {
                search.used(facts, at);
                return Ok(found);
            }
        }
        Ok(None)
    }

    /// The least or greatest value that these facts leave a variable.
    fn limit(
        &mut self,
        variable: &Term,
        upper: bool,
        facts: &[Fact],
        search: &mut Search,
    ) -> Outcome<Option<Term>> {
        for (at, fact) in facts
            .iter()
            .enumerate()
            .filter(|(_, (condition, _))| condition.mentions(&variable.code))
        {
            self.spend(fact.0.code.len() * 16)?;
            let mut found = None;
            if let Shape::Compare(relation, left, right) = &*fact.0.shape {
                let relation = if fact.1 {
                    *relation
                } else {
                    relation.negated()
                };
                for limit in solve(&variable.code, upper, relation, left, right) {
                    search.sought.push(variable.code.clone());
                    found = if found.is_none() {
                        self.extreme(&limit, upper, search)?
                    } else {
                        found
                    };
                    search.sought.pop();
                }
            } else if let Some(cases) = cases(fact) {
                let each: Vec<_> = cases
                    .iter()
                    .map(|case| self.limit(variable, upper, case, search))
                    .collect::<Outcome<_>>()?;
                for limit in each
                    .into_iter()
                    .collect::<Option<Vec<_>>>()
                    .unwrap_or_default()
                {
                    found = Some(match found {
                        Some(other) => self.library_call(
                            if upper { "max" } else { "min" },
                            vec![limit, other],
                            &Ty::INT,
                        )?,
                        None => limit,
                    });
                }
            }
            if found.is_some() {
                search.used(facts, at);
                return Ok(found);
            }
        }
        Ok(None)
    }

    /// The least or greatest value of an expression, over the free variables in it.
    fn extreme(&mut self, term: &Term, upper: bool, search: &mut Search) -> Outcome<Option<Term>> {
        if search.is_closed(term) {
            return Ok(Some(term.clone()));
        }
        let is_positive = |factor: &Term| factor.constant().is_some_and(|factor| factor > 0);
        let (operation, left, right, right_upper) = match &*term.shape {
            Shape::Variable(name) if !search.sought.contains(name) => {
                let Some(&variable) = search.free.iter().find(|free| free.code == *name) else {
                    return Ok(None);
                };
                let zero = (!upper && is_unsigned(&variable.ty)).then(|| Term::number(0));
                return Ok(self.limit(variable, upper, search.facts, search)?.or(zero));
            }
            Shape::Sum(left, right) => (Arithmetic::Plus, left, right, upper),
            Shape::Difference(left, right) => (Arithmetic::Minus, left, right, !upper),
            Shape::Product(left, right) if is_positive(left) || is_positive(right) => {
                (Arithmetic::Times, left, right, upper)
            }
            _ => return Ok(None),
        };
        let extremes =
            self.extreme(left, upper, search)?
                .zip(self.extreme(right, right_upper, search)?);
        Ok(extremes.map(|(left, right)| exactly(operation, &left, &right)))
    }
}

struct Search<'s> {
    free: &'s [&'s Term],
    facts: &'s [Fact],
    /// The variables whose limits are being sought already.
    sought: Vec<String>,
    last_used: usize,
}

impl Search<'_> {
    fn is_closed(&self, term: &Term) -> bool {
        !self.free.iter().any(|free| term.mentions(&free.code))
    }

    fn used(&mut self, facts: &[Fact], at: usize) {
        if std::ptr::eq(facts, self.facts) {
            self.last_used = self.last_used.max(at);
        }
    }
}

/// The alternatives of a fact that is a disjunction.
fn cases((condition, value): &Fact) -> Option<Vec<Vec<Fact>>> {
    match (&*condition.shape, value) {
        (Shape::Any(parts), true) | (Shape::All(parts), false) => Some(
            parts
                .iter()
                .map(|part| facts(part, *value))
                .filter(|case| !case.iter().any(is_impossible))
                .collect(),
        ),
        _ => None,
    }
}

fn is_impossible((condition, value): &Fact) -> bool {
    condition.code == (!value).to_string()
}

/// The tuple positions that lead from a value to the variable.
fn place_of(variable: &Term, value: &Term) -> Option<Vec<usize>> {
    match &*value.shape {
        Shape::Tuple(parts) => parts
            .iter()
            .enumerate()
            .find_map(|(at, part)| Some([vec![at], place_of(variable, part)?].concat())),
        _ => (value.variable() == Some(&variable.code)).then(Vec::new),
    }
}

fn type_limit(ty: &Ty, upper: bool) -> Option<Term> {
    let zero = (!upper && ty.kind == Kind::Nat).then(|| Term::number(0));
    machine_constant(ty, if upper { "MAX" } else { "MIN" }).or(zero)
}

/// The upper or lower limits that one comparison sets on a variable.
fn solve(variable: &str, upper: bool, relation: Relation, left: &Term, right: &Term) -> Vec<Term> {
    // Each is `low + gap <= high`.
    let orders = match relation {
        Relation::Less => vec![(left, right, 1)],
        Relation::AtMost => vec![(left, right, 0)],
        Relation::Equal => vec![(left, right, 0), (right, left, 0)],
        Relation::Unequal => Vec::new(),
        Relation::AtLeast => vec![(right, left, 0)],
        Relation::Greater => vec![(right, left, 1)],
    };
    let moved = |term: &Term, by| {
        if by == 0 {
            term.clone()
        } else {
            exactly(Arithmetic::Plus, term, &Term::number(by))
        }
    };
    let limits = orders.into_iter().flat_map(|(low, high, gap)| {
        [
            isolate(variable, low, moved(high, -gap), true),
            isolate(variable, high, moved(low, gap), false),
        ]
    });
    limits
        .flatten()
        .filter(|(_, is_upper)| *is_upper == upper)
        .map(|(limit, _)| limit)
        .collect()
}

/// From a limit on an expression to one on the variable in it, and whether that is an upper one.
fn isolate(variable: &str, side: &Term, limit: Term, upper: bool) -> Option<(Term, bool)> {
    let split = |left: &'_ Term, right: &'_ Term| {
        if left.mentions(variable) {
            (left.clone(), right.clone())
        } else {
            (right.clone(), left.clone())
        }
    };
    match &*side.shape {
        Shape::Variable(name) if name == variable => Some((limit, upper)),
        Shape::Sum(left, right) => {
            let (inner, other) = split(left, right);
            isolate(
                variable,
                &inner,
                exactly(Arithmetic::Minus, &limit, &other),
                upper,
            )
        }
        Shape::Difference(left, right) if left.mentions(variable) => isolate(
            variable,
            left,
            exactly(Arithmetic::Plus, &limit, right),
            upper,
        ),
        Shape::Difference(left, right) => isolate(
            variable,
            right,
            exactly(Arithmetic::Minus, left, &limit),
            !upper,
        ),
        Shape::Product(left, right) => {
            let (inner, factor) = split(left, right);
            factor.constant().filter(|factor| *factor > 0)?;
            isolate(
                variable,
                &inner,
                exactly(Arithmetic::Quotient, &limit, &factor),
                upper,
            )
        }
        _ => None,
    }
}
