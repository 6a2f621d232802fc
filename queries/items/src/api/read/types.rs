//! Reads types and bounds, and spells out the crate's own aliases and default arguments.

use super::Reader;
use super::json::{Read, Unreadable, field, flag, list, tagged, text, unknown};
use crate::api::{Condition, Head, Kind, Parameter, Slot, Type};
use serde_json::Value;
use std::collections::HashMap;

/// The most parts of one type. Aliases of aliases can double them at each step.
const PART_LIMIT: usize = 400;

/// What `Self` and the names of parameters stand for.
pub type Scope<'a> = HashMap<&'a str, Type>;

/// The names in a list of parameters, but for the lifetimes.
pub fn parameter_names(generics: &Value) -> Read<Vec<&str>> {
    let mut names = Vec::new();
    for parameter in list(generics, "params")? {
        if tagged(field(parameter, "kind")?)?.0 != "lifetime" {
            names.push(text(parameter, "name")?);
        }
    }
    Ok(names)
}

/// Gives each name the slot of its place.
pub fn numbered<'a>(names: &[&'a str], slot: fn(usize) -> Slot) -> Scope<'a> {
    let places = names.iter().enumerate();
    places
        .map(|(place, name)| (*name, Type::parameter(slot(place))))
        .collect()
}

impl Reader<'_> {
    /// The traits and types that a list of parameters and its `where` clause name.
    pub fn generics(&self, generics: &Value, scope: &Scope) -> Read<Vec<Type>> {
        let mut found = Vec::new();
        for parameter in list(generics, "params")? {
            if let ("type", inner) = tagged(field(parameter, "kind")?)? {
                found.extend(self.whole_bounds(inner, scope)?);
            }
        }
        for predicate in list(generics, "where_predicates")? {
            if let ("bound_predicate", inner) = tagged(predicate)? {
                found.push(self.whole(field(inner, "type")?, scope)?);
                found.extend(self.whole_bounds(inner, scope)?);
            }
        }
        Ok(found)
    }

    pub fn conditions(&self, generics: &Value, scope: &Scope) -> Read<Vec<Condition>> {
        let mut bounded = Vec::new();
        let mut place = 0;
        for parameter in list(generics, "params")? {
            let (sort, inner) = tagged(field(parameter, "kind")?)?;
            if sort == "type" {
                let name = text(parameter, "name")?;
                // Each `impl Trait` is a parameter of that name, so two can have the same.
                let subject = if name.starts_with("impl ") {
                    Type::parameter(Slot::Inner(place))
                } else {
                    scope.get(name).ok_or_else(|| unknown(name))?.clone()
                };
                bounded.push((subject, inner));
            }
            place += usize::from(sort != "lifetime");
        }
        for predicate in list(generics, "where_predicates")? {
            if let ("bound_predicate", inner) = tagged(predicate)? {
                bounded.push((self.whole(field(inner, "type")?, scope)?, inner));
            }
        }
        let mut conditions = Vec::new();
        for (subject, written) in bounded {
            for bound in self.whole_bounds(written, scope)? {
                let subject = subject.clone();
                conditions.push(Condition { subject, bound });
            }
        }
        Ok(conditions)
    }

    pub fn parameters(&self, generics: &Value, scope: &Scope) -> Read<Vec<Parameter>> {
        let mut parameters = Vec::new();
        for parameter in list(generics, "params")? {
            let (sort, details) = tagged(field(parameter, "kind")?)?;
            if sort == "lifetime" {
                continue;
            }
            let default = match field(details, "default")? {
                Value::Null => None,
                written @ Value::Object(_) => Some(self.whole(written, scope)?),
                written => Some(self.constant(written, scope)),
            };
            let name = text(parameter, "name")?.into();
            parameters.push(Parameter { name, default });
        }
        Ok(parameters)
    }

    /// Those of a parameter, a trait or an associated type.
    pub fn whole_bounds(&self, bounded: &Value, scope: &Scope) -> Read<Vec<Type>> {
        self.parts_left.set(PART_LIMIT);
        self.bounds(list(bounded, "bounds")?, scope)
    }

    fn bounds(&self, bounds: &[Value], scope: &Scope) -> Read<Vec<Type>> {
        let traits = bounds.iter().filter_map(|bound| bound.get("trait_bound"));
        traits
            .map(|bound| self.named(field(bound, "trait")?, scope))
            .collect()
    }

    /// A type that is no part of another.
    pub fn whole(&self, written: &Value, scope: &Scope) -> Read<Type> {
        self.parts_left.set(PART_LIMIT);
        self.part(written, scope)
    }

    fn part(&self, written: &Value, scope: &Scope) -> Read<Type> {
        if written.is_null() {
            return Ok(Type::new(Head::Tuple, Vec::new()));
        }
        self.spend(1)?;
        let inside = |inner: &Value| Ok(vec![self.part(field(inner, "type")?, scope)?]);
        let (tag, inner) = tagged(written)?;
        let (head, parts) = match tag {
            "resolved_path" => return self.named(inner, scope),
            "pat" => return self.part(field(inner, "type")?, scope),
            "generic" => match scope.get(inner.as_str().unwrap_or_default()) {
                Some(meaning) => {
                    self.spend(meaning.all().count())?;
                    return Ok(meaning.clone());
                }
                None => (Head::Parameter, Vec::new()),
            },
            "primitive" => (Head::Primitive(text(written, tag)?.into()), Vec::new()),
            "borrowed_ref" if flag(inner, "is_mutable")? => {
                (Head::MutableReference, inside(inner)?)
            }
            "borrowed_ref" => (Head::Reference, inside(inner)?),
            "raw_pointer" => (Head::RawPointer, inside(inner)?),
            "array" => {
                // The harness sees an array's length, whatever expression gives it.
                let mut length = self.constant(field(inner, "len")?, scope);
                if length.head == Head::Computed {
                    length.head = Head::Parameter;
                }
                (Head::List, [inside(inner)?, vec![length]].concat())
            }
            "slice" => (Head::List, vec![self.part(inner, scope)?]),
            "tuple" => (Head::Tuple, self.each(list(written, tag)?, scope)?),
            "function_pointer" => {
                let signature = field(inner, "sig")?;
                let inputs = list(signature, "inputs")?.iter().map(|input| &input[1]);
                let all = inputs.chain([field(signature, "output")?]);
                (Head::FunctionPointer, self.each(all, scope)?)
            }
            "impl_trait" => (Head::Erased, self.bounds(list(written, tag)?, scope)?),
            "dyn_trait" => {
                let traits = list(inner, "traits")?.iter();
                let traits = traits.map(|bound| self.named(field(bound, "trait")?, scope));
                (Head::Erased, traits.collect::<Read<_>>()?)
            }
            "qualified_path" => {
                let mut parts = vec![self.part(field(inner, "self_type")?, scope)?];
                if let path @ Value::Object(_) = field(inner, "trait")? {
                    parts.push(self.named(path, scope)?);
                }
                (Head::Unknown, parts)
            }
            "infer" => (Head::Unknown, Vec::new()),
            other => return Err(unknown(other)),
        };
        Ok(Type::new(head, parts))
    }

    fn each<'v>(
        &self,
        written: impl IntoIterator<Item = &'v Value>,
        scope: &Scope,
    ) -> Read<Vec<Type>> {
        let written = written.into_iter();
        written.map(|part| self.part(part, scope)).collect()
    }

    fn spend(&self, parts: usize) -> Read<()> {
        let Some(left) = self.parts_left.get().checked_sub(parts) else {
            return Err(Unreadable(format!(
                "a type has more parts than the limit of {PART_LIMIT}"
            )));
        };
        self.parts_left.set(left);
        Ok(())
    }

    /// A type or trait that a path names, with its arguments.
    pub fn named(&self, path: &Value, scope: &Scope) -> Read<Type> {
        let id = field(path, "id")?.as_u64().ok_or_else(|| unknown("id"))?;
        let mut parts = self.arguments(field(path, "args")?, scope)?;
        let Some(own) = self.own.get(&id) else {
            let head = match self.document.paths.get(&id) {
                Some(summary) if summary.crate_id == 0 => Head::Unknown,
                Some(summary) if summary.kind == "type_alias" => {
                    Head::ForeignAlias(summary.path.clone())
                }
                Some(summary) => Head::Foreign(summary.path.clone()),
                None => Head::Unknown,
            };
            return Ok(Type::new(head, parts));
        };
        let (tag, inner) = tagged(&self.item(id)?.inner)?;
        if own.kind == Kind::Trait || tag == "extern_type" {
            return Ok(Type::new(Head::Own(own.path.clone()), parts));
        }
        let mut given = Scope::new();
        for parameter in list(field(inner, "generics")?, "params")? {
            let (sort, details) = tagged(field(parameter, "kind")?)?;
            if sort == "lifetime" {
                continue;
            }
            if given.len() == parts.len() {
                parts.push(match field(details, "default")? {
                    default @ Value::Object(_) => self.part(default, &given)?,
                    Value::Null => Type::new(Head::Parameter, Vec::new()),
                    default => self.constant(default, &given),
                });
            }
            given.insert(text(parameter, "name")?, parts[given.len()].clone());
        }
        if own.kind == Kind::Alias {
            return self.part(field(inner, "type")?, &given);
        }
        Ok(Type::new(Head::Own(own.path.clone()), parts))
    }

    /// All but the lifetimes.
    fn arguments(&self, arguments: &Value, scope: &Scope) -> Read<Vec<Type>> {
        if arguments.is_null() {
            return Ok(Vec::new());
        }
        let written = match tagged(arguments)? {
            ("angle_bracketed", written) => written,
            ("parenthesized", call) => {
                let all = list(call, "inputs")?.iter().chain([field(call, "output")?]);
                return self.each(all, scope);
            }
            ("return_type_notation", _) => return Ok(Vec::new()),
            (other, _) => return Err(unknown(other)),
        };
        let mut parts = Vec::new();
        for argument in list(written, "args")? {
            match tagged(argument)? {
                ("lifetime", _) => {}
                ("type", given) => parts.push(self.part(given, scope)?),
                ("const", given) => parts.push(self.constant(&given["expr"], scope)),
                ("infer", _) => parts.push(Type::new(Head::Parameter, Vec::new())),
                (other, _) => return Err(unknown(other)),
            }
        }
        for constraint in list(written, "constraints")? {
            match tagged(field(constraint, "binding")?)? {
                ("equality", term) => parts.extend(self.each(term.get("type"), scope)?),
                ("constraint", Value::Array(bounds)) => parts.extend(self.bounds(bounds, scope)?),
                (other, _) => return Err(unknown(other)),
            }
        }
        Ok(parts)
    }

    fn constant(&self, expression: &Value, scope: &Scope) -> Type {
        let written = expression.as_str().unwrap_or_default();
        let meaning = scope.get(written).cloned();
        meaning.unwrap_or_else(|| Type::new(self.constants.head(written), Vec::new()))
    }
}
