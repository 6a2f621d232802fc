//! Building and reading structs, enums, tuples and sequences.

use super::calls::Argument;
use super::control::common_type;
use super::term::{Form, Shape, Term};
use super::{Lowerer, unsupported};
use crate::syntax::name;
use crate::types::{Kind, Substitution, Ty};
use crate::{Outcome, RT};
use proc_macro2::Ident;
use verus_syn::{Expr, ExprIndex, ExprRange, ExprStruct, ExprTuple, Member, RangeLimits};

impl Lowerer<'_, '_> {
    pub(super) fn field(&mut self, base: Term, field: &str) -> Outcome<Term> {
        let base = self.unboxed(base);
        match (&base.ty.kind, field.parse::<usize>()) {
            (Kind::Tuple, Ok(at)) if at < base.ty.arguments.len() => Ok(match &*base.shape {
                Shape::Tuple(parts) => parts[at].clone(),
                _ => Term::new(format!("{}.{at}", base.code), base.ty.argument(at)),
            }),
            _ => self.variant_field(base, field),
        }
    }

    /// `base->field` or `base->Variant_field`.
    pub(super) fn variant_field(&mut self, base: Term, wanted: &str) -> Outcome<Term> {
        let base = self.unboxed(base);
        let mut places = Vec::new();
        if let Kind::Datatype(id) = base.ty.kind {
            for (at, variant) in self.program.datatypes[id].variants.iter().enumerate() {
                let qualified = wanted
                    .strip_prefix(&variant.name)
                    .and_then(|rest| rest.strip_prefix('_'))
                    .filter(|_| !variant.name.is_empty());
                let found = variant.fields.iter().position(|field| {
                    field.name == wanted || Some(field.name.as_str()) == qualified
                });
                places.extend(found.map(|field| (at, field)));
            }
        }
        self.read(&base, &places).unwrap_or_else(|| {
            Err(format!(
                "`{}` has no field `{wanted}`",
                self.program.describe(&base.ty)
            ))
        })
    }

    /// A field that is at one of these places, each a variant and a position in it.
    pub(super) fn read(&mut self, base: &Term, places: &[(usize, usize)]) -> Option<Outcome<Term>> {
        let (Kind::Datatype(id), &(variant, field)) = (&base.ty.kind, places.first()?) else {
            return None;
        };
        let datatype = &self.program.datatypes[*id];
        let ty = self
            .program
            .field_type(&base.ty, *id, &datatype.variants[variant].fields[field]);
        let code = if datatype.is_enum {
            let arms = places.iter().map(|&(variant, field)| {
                let field = self.emitter.use_field(*id, variant, field)?;
                Ok(format!(
                    "{} {{ {field}: __veqfield, .. }} => __veqfield, ",
                    self.emitter.constructor(*id, variant)
                ))
            });
            arms.collect::<Outcome<String>>().map(|arms| {
                format!(
                    "(match {} {{ {arms}_ => {RT}::unspecified(\"a field of another variant\") }})",
                    base.code
                )
            })
        } else {
            self.emitter
                .use_field(*id, variant, field)
                .map(|field| format!("{}.{field}", base.code))
        };
        Some(code.map(|code| Term::new(code, ty)))
    }

    pub(super) fn is_variant(&mut self, base: &Expr, variant: &Ident) -> Outcome<Term> {
        let base = self.expression(base, &Ty::UNKNOWN)?;
        self.has_variant(base, &name(variant))
    }

    pub(super) fn has_variant(&mut self, base: Term, variant: &str) -> Outcome<Term> {
        let base = self.unboxed(base);
        if let Kind::Datatype(id) = base.ty.kind
            && let Some(at) = self.program.datatypes[id]
                .variants
                .iter()
                .position(|each| each.name == variant)
        {
            let constructor = self.emitter.constructor(id, at);
            return Ok(Term::truth(if variant.is_empty() {
                "true".into()
            } else {
                format!(
                    "(match {} {{ {constructor} {{ .. }} => true, _ => false }})",
                    base.code
                )
            }));
        }
        Err(format!(
            "`{}` has no variant `{variant}`",
            self.program.describe(&base.ty)
        ))
    }

    pub(super) fn struct_literal(&mut self, literal: &ExprStruct, hint: &Ty) -> Outcome<Term> {
        let (ty, variant) = self
            .constructor(&literal.path)
            .ok_or_else(|| self.unknown(&literal.path))?;
        let mut given: Vec<_> = literal
            .fields
            .iter()
            .map(|field| (member_name(&field.member), Argument::Written(&field.expr)))
            .collect();
        if let (Some(rest), Kind::Datatype(id)) = (&literal.rest, &ty.kind) {
            let rest = self.expression(rest, &ty.refined(hint))?;
            for field in &self.program.datatypes[*id].variants[variant].fields {
                if given.iter().all(|(name, _)| *name != field.name) {
                    given.push((
                        field.name.clone(),
                        Argument::Lowered(self.field(rest.clone(), &field.name)?),
                    ));
                }
            }
        }
        self.construct(&ty, variant, given, hint)
    }

    pub(super) fn construct(
        &mut self,
        ty: &Ty,
        variant: usize,
        mut given: Vec<(String, Argument)>,
        hint: &Ty,
    ) -> Outcome<Term> {
        let program = self.program;
        let Kind::Datatype(id) = ty.kind else {
            return Err("only a struct or an enum has a constructor".into());
        };
        let (declared, _) = program.declared_type(id);
        let (mut names, mut types, mut arguments) = (Vec::new(), Vec::new(), Vec::new());
        for (at, field) in program.datatypes[id].variants[variant]
            .fields
            .iter()
            .enumerate()
        {
            let position = given
                .iter()
                .position(|(name, _)| *name == field.name)
                .ok_or_else(|| format!("the field `{}` has no value", field.name))?;
            arguments.push(given.swap_remove(position).1);
            names.push(self.emitter.use_field(id, variant, at)?);
            types.push(program.field_type(&declared, id, field));
        }
        if !given.is_empty()
            || (program.datatypes[id].native.is_some()
                && !program.datatypes[id].is_enum
                && names.is_empty())
        {
            return Err(format!(
                "`{}` has other fields than these",
                program.describe(ty)
            ));
        }
        let mut bound = Substitution::new();
        declared.bind(ty, &mut bound);
        let values = self.arguments(&types, arguments, &mut bound, (&declared, hint), false)?;
        let fields = names
            .iter()
            .zip(&values)
            .map(|(name, value)| format!("{name}: {}, ", value.term.usual()))
            .collect();
        let ty = program.substitute(&declared, &bound);
        Ok(Term::new(
            self.emitter.construction(&ty, id, variant, fields)?,
            ty,
        ))
    }

    pub(super) fn range(&mut self, range: &ExprRange, hint: &Ty) -> Outcome<Term> {
        let (Some(start), RangeLimits::HalfOpen(_), Some(end)) =
            (&range.start, &range.limits, &range.end)
        else {
            return Err(unsupported(range));
        };
        let given = vec![
            ("start".into(), Argument::Written(start)),
            ("end".into(), Argument::Written(end)),
        ];
        self.construct(
            &self.program.library_type("Range", vec![Ty::UNKNOWN]),
            0,
            given,
            hint,
        )
    }

    pub(super) fn tuple(&mut self, written: &ExprTuple, hint: &Ty) -> Outcome<Term> {
        let mut parts = Vec::new();
        for (at, part) in written.elems.iter().enumerate() {
            let hint = if hint.kind == Kind::Tuple {
                hint.argument(at)
            } else {
                Ty::UNKNOWN
            };
            let part = self.expression(part, &hint)?;
            self.suggest(&part, &hint);
            let ty = if part.ty.is_integer() && hint.is_integer() {
                hint
            } else {
                part.ty.refined(&Ty::INT)
            };
            parts.push(self.coerce(part, &ty)?);
        }
        Ok(Term::tuple(parts))
    }

    /// An array or a `seq![..]`.
    pub(super) fn list<'e>(
        &mut self,
        collection: &str,
        written: impl Iterator<Item = &'e Expr>,
        hint: &Ty,
    ) -> Outcome<Term> {
        let expected = hint.argument(0);
        let elements: Vec<_> = written
            .map(|element| self.expression(element, &expected))
            .collect::<Outcome<_>>()?;
        let ty = match common_type(&elements, &expected) {
            found if found.is_integer() && expected.is_integer() => expected,
            found if found.is_integer() => found.refined(&Ty::INT),
            found => found,
        };
        let codes: Vec<_> = elements
            .into_iter()
            .map(|element| Ok(self.coerce(element, &ty)?.usual()))
            .collect::<Outcome<_>>()?;
        let code = format!(
            "{RT}::list::<{}, {}>([{}])",
            self.emitter.render(&ty)?,
            codes.len(),
            codes.join(", ")
        );
        Ok(Term::new(
            code,
            self.program.library_type(collection, vec![ty]),
        ))
    }

    pub(super) fn repeat(
        &mut self,
        collection: &str,
        element: &Expr,
        length: &Expr,
        hint: &Ty,
    ) -> Outcome<Term> {
        let only = self.list(collection, [element].into_iter(), hint)?;
        let length = self.expression(length, &Ty::UNKNOWN)?;
        let length = self.cast(length, Kind::Nat.into())?;
        let code = format!(
            "({{ let __veqonly = {}; {RT}::generate({}, move |_| {RT}::at(__veqonly, 0)) }})",
            only.code,
            length.as_int()
        );
        Ok(Term::new(
            Term {
                form: Form::Lazy,
                ..Term::new(code, Ty::UNKNOWN)
            }
            .usual(),
            only.ty,
        ))
    }

    pub(super) fn index(&mut self, index: &ExprIndex) -> Outcome<Term> {
        let Expr::Range(ExprRange {
            start,
            limits: RangeLimits::HalfOpen(_),
            end,
            ..
        }) = &*index.index
        else {
            return self.method_on(&index.expr, "spec_index", [&*index.index]);
        };
        let whole = self.expression(&index.expr, &Ty::UNKNOWN)?;
        let mut part = self.unboxed(whole);
        if !self.program.is_library_type(&part.ty, "Seq") {
            return Err(unsupported(index));
        }
        for (method, limit) in [("take", end), ("skip", start)] {
            if let Some(limit) = limit {
                let limit = self.expression(limit, &Ty::INT)?;
                part = self.method(part, method, vec![limit])?;
            }
        }
        Ok(part)
    }
}

pub(super) fn member_name(member: &Member) -> String {
    match member {
        Member::Named(ident) => name(ident),
        Member::Unnamed(position) => position.index.to_string(),
    }
}
