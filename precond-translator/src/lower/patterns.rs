//! Patterns become a condition, and each variable an expression that reads the matched value.

use super::data::member_name;
use super::term::{Relation, Term};
use super::{Lowerer, unsupported};
use crate::Outcome;
use crate::names::Namespace;
use crate::program::Definition;
use crate::syntax::name;
use crate::types::{Kind, Ty};
use std::collections::BTreeSet;
use verus_syn::{Expr, ExprMatches, MatchesOpToken, Pat, PatIdent, Path, RangeLimits};

impl Lowerer<'_, '_> {
    /// Declares the pattern's variables, and gives the condition for it to match.
    pub fn pattern(&mut self, pattern: &Pat, value: Term) -> Outcome<Term> {
        self.spend(value.code.len())?;
        match pattern {
            Pat::Wild(_) | Pat::Rest(_) => Ok(Term::all(Vec::new())),
            Pat::Paren(inner) => self.pattern(&inner.pat, value),
            Pat::Reference(inner) => self.pattern(&inner.pat, value),
            Pat::Type(typed) => match &*typed.pat {
                // A pattern with a type must match every value, so it is no constant.
                Pat::Ident(binding) if binding.subpat.is_none() => {
                    self.declare(&binding.ident, value);
                    Ok(Term::all(Vec::new()))
                }
                inner => self.pattern(inner, value),
            },
            Pat::Ident(binding) => self.binding(binding, value),
            Pat::Lit(literal) => self.equals(value, &Expr::Lit(literal.clone())),
            Pat::Path(path) if path.qself.is_some() || self.constructor(&path.path).is_none() => {
                self.equals(value, &Expr::Path(path.clone()))
            }
            Pat::Path(path) => self
                .variant_pattern(&path.path, value)
                .map(|(condition, ..)| condition),
            Pat::Or(alternatives) => self.alternatives(alternatives.cases.iter(), &value),
            Pat::Range(range) => {
                let below = if matches!(range.limits, RangeLimits::Closed(_)) {
                    Relation::AtMost
                } else {
                    Relation::Less
                };
                let mut conditions = Vec::new();
                for (relation, limit) in [(Relation::AtLeast, &range.start), (below, &range.end)] {
                    if let Some(limit) = limit {
                        let limit = self.expression(limit, &Ty::UNKNOWN)?;
                        conditions.push(self.order(relation, value.clone(), limit)?);
                    }
                }
                Ok(Term::all(conditions))
            }
            Pat::Tuple(parts) => {
                let places = positions(parts.elems.iter().collect(), value.ty.arguments.len());
                let conditions = places.into_iter().map(|(at, part)| {
                    let field = self.field(value.clone(), &at)?;
                    self.pattern(part, field)
                });
                Ok(Term::all(conditions.collect::<Outcome<_>>()?))
            }
            Pat::TupleStruct(parts) => self.fields(&parts.path, value, |count| {
                positions(parts.elems.iter().collect(), count)
            }),
            Pat::Struct(parts) => self.fields(&parts.path, value, |_| {
                parts
                    .fields
                    .iter()
                    .map(|field| (member_name(&field.member), &*field.pat))
                    .collect()
            }),
            other => Err(unsupported(other)),
        }
    }

    /// `pattern if guard` as a condition.
    pub(super) fn guarded(
        &mut self,
        pattern: &Pat,
        guard: Option<&Expr>,
        value: Term,
    ) -> Outcome<Term> {
        let overlaps = self.overlaps;
        let mut conditions = vec![self.pattern(pattern, value)?];
        // Rust tries the guard again with the bindings of each alternative that matches.
        if guard.is_some() && self.overlaps > overlaps {
            return Err(
                "a guard on alternatives that bind a name and may overlap is not supported".into(),
            );
        }
        conditions.extend(self.conditions(guard.into_iter())?);
        Ok(Term::all(conditions))
    }

    /// `let pattern = value` as a condition.
    pub(super) fn test(&mut self, value: &Expr, pattern: &Pat) -> Outcome<Term> {
        let value = self.expression(value, &Ty::UNKNOWN)?;
        self.pattern(pattern, value)
    }

    pub(super) fn matches(&mut self, test: &ExprMatches) -> Outcome<Term> {
        self.scoped(|this| {
            let condition = this.test(&test.lhs, &test.pat)?;
            let Some(rest) = &test.op_expr else {
                return Ok(condition);
            };
            let then = this.condition(&rest.rhs)?;
            Ok(if matches!(rest.op_token, MatchesOpToken::Implies(_)) {
                condition.implies(then)
            } else {
                Term::all(vec![condition, then])
            })
        })
    }

    fn binding(&mut self, binding: &PatIdent, value: Term) -> Outcome<Term> {
        let path = Path::from(binding.ident.clone());
        let written = name(&binding.ident);
        let found = self.program.lookup(
            &self.environment.module,
            std::slice::from_ref(&written),
            Namespace::Values,
        );
        match found {
            Some(Definition::Variant(..)) => {
                return self
                    .variant_pattern(&path, value)
                    .map(|(condition, ..)| condition);
            }
            Some(Definition::Function(id)) if self.program.functions[id].is_constant() => {
                return self.equals(value, &verus_syn::parse_quote!(#path));
            }
            // An unknown constant would otherwise be taken for a variable, and match everything.
            _ if binding.by_ref.is_none()
                && binding.subpat.is_none()
                && self.may_be_constant(&written, found.as_ref()) =>
            {
                return Err(self.unknown(&path));
            }
            _ => {}
        }
        self.declare(&binding.ident, value.clone());
        match &binding.subpat {
            Some((_, inner)) => self.pattern(inner, value),
            None => Ok(Term::all(Vec::new())),
        }
    }

    fn may_be_constant(&self, name: &str, found: Option<&Definition>) -> bool {
        let program = self.program;
        let is_capitalised = name.trim_start_matches('_').starts_with(char::is_uppercase);
        match found {
            Some(Definition::PastLimit | Definition::Variant(..)) => true,
            Some(Definition::Function(id)) => program.functions[*id].is_constant(),
            Some(Definition::Ambiguous(all)) => {
                all.iter().any(|it| self.may_be_constant(name, Some(it)))
            }
            Some(_) => is_capitalised,
            None if name.chars().count() > 1 => is_capitalised,
            // The code may import it where the specification does not.
            None => {
                is_capitalised
                    && (program.functions.iter().any(|it| it.name == name)
                        || (0..program.datatypes.len())
                            .any(|id| program.variant(id, name).is_some()))
            }
        }
    }

    /// Whether each of these patterns is for a variant of its own.
    fn are_disjoint(&self, cases: &[&Pat]) -> bool {
        let variant = |case: &&Pat| match case {
            Pat::TupleStruct(parts) => Some(self.constructor(&parts.path)?.1),
            Pat::Struct(parts) => Some(self.constructor(&parts.path)?.1),
            _ => None,
        };
        cases
            .iter()
            .filter_map(variant)
            .collect::<BTreeSet<_>>()
            .len()
            == cases.len()
    }

    fn equals(&mut self, value: Term, constant: &Expr) -> Outcome<Term> {
        let constant = self.expression(constant, &value.ty)?;
        self.equal(value, constant)
    }

    fn variant_pattern(&mut self, path: &Path, value: Term) -> Outcome<(Term, Term, usize, usize)> {
        let value = self.unboxed(value);
        match self.constructor(path) {
            Some((
                Ty {
                    kind: Kind::Datatype(id),
                    ..
                },
                variant,
            )) if value.ty.kind == Kind::Datatype(id) => {
                let name = &self.program.datatypes[id].variants[variant].name;
                Ok((self.has_variant(value.clone(), name)?, value, id, variant))
            }
            _ => Err(format!(
                "`{}` is not a form of `{}`",
                crate::syntax::text(path),
                self.program.describe(&value.ty)
            )),
        }
    }

    fn fields<'e>(
        &mut self,
        path: &Path,
        value: Term,
        parts: impl FnOnce(usize) -> Vec<(String, &'e Pat)>,
    ) -> Outcome<Term> {
        let (condition, value, id, variant) = self.variant_pattern(path, value)?;
        let fields = &self.program.datatypes[id].variants[variant].fields;
        let mut conditions = vec![condition];
        for (name, part) in parts(fields.len())
            .into_iter()
            .filter(|(_, part)| !matches!(part, Pat::Wild(_)))
        {
            let field = fields
                .iter()
                .position(|field| field.name == name)
                .and_then(|field| self.read(&value, &[(variant, field)]));
            let field = field.ok_or_else(|| {
                format!("`{}` has no field `{name}`", crate::syntax::text(path))
            })??;
            conditions.push(self.pattern(part, field)?);
        }
        Ok(Term::all(conditions))
    }

    fn alternatives<'e>(
        &mut self,
        cases: impl Iterator<Item = &'e Pat>,
        value: &Term,
    ) -> Outcome<Term> {
        let (cases, mut matched): (Vec<_>, _) = (cases.collect(), Vec::new());
        for case in &cases {
            let outer = self.locals.len();
            matched.push((
                self.pattern(case, value.clone())?,
                self.locals.split_off(outer),
            ));
        }
        let binds = matched.iter().any(|(_, locals)| !locals.is_empty());
        self.overlaps += usize::from(binds && cases.len() > 1 && !self.are_disjoint(&cases));
        for mut local in matched
            .first()
            .map(|(_, locals)| locals.clone())
            .unwrap_or_default()
        {
            let branches = matched.iter().map(|(condition, locals)| {
                let same = locals
                    .iter()
                    .find(|other| other.name == local.name)
                    .ok_or_else(|| format!("`{}` is not bound in every case", local.name))?;
                Ok((condition.clone(), same.value.clone()?))
            });
            local.value = self.choice(branches.collect::<Outcome<_>>()?, None, &Ty::UNKNOWN);
            self.locals.push(local);
        }
        Ok(Term::any(
            matched
                .into_iter()
                .map(|(condition, _)| condition)
                .collect(),
        ))
    }
}

/// Numbers the parts of a tuple pattern, which may skip some with `..`.
fn positions(parts: Vec<&Pat>, count: usize) -> Vec<(String, &Pat)> {
    let rest = parts.iter().position(|part| matches!(part, Pat::Rest(_)));
    let place = |at: usize| {
        if rest.is_some_and(|rest| at > rest) {
            (count + at).saturating_sub(parts.len())
        } else {
            at
        }
    };
    parts
        .iter()
        .enumerate()
        .filter(|(at, _)| Some(*at) != rest)
        .map(|(at, part)| (place(at).to_string(), *part))
        .collect()
}
