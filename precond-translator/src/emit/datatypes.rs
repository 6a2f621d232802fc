//! The mirrors of structs and enums, and the conversions to them from the host's values.

use super::{Emitter, generic_name, turbofish};
use crate::graph::Node;
use crate::host::HostType;
use crate::lower::{Form, Lowerer, tuple};
use crate::program::{Field, in_library};
use crate::types::{Kind, Ty};
use crate::{Outcome, RT};
use std::collections::BTreeSet;

impl<'p> Emitter<'p> {
    /// The name in the mirror of a field that is read or written.
    pub fn use_field(&mut self, id: usize, variant: usize, field: usize) -> Outcome<String> {
        self.check_field(id, variant, field)?;
        self.reached.datatypes.insert(id);
        self.reached.fields.insert((id, variant, field));
        Ok(self.field_name(id, variant, field))
    }

    /// Notes that values of this type are compared, which reads all their fields.
    pub fn compare_whole(&mut self, ty: &Ty) -> Outcome<()> {
        if ty.any(&|part| part.kind == Kind::Function) {
            return Err("two functions cannot be compared".into());
        }
        self.reached.generic_equality |= ty.any(&Ty::is_generic);
        self.use_every_field(ty.datatypes())
    }

    /// The path of a struct or a variant, for a pattern.
    pub fn constructor(&mut self, id: usize, variant: usize) -> String {
        self.variant_path(id, variant, &[])
    }

    pub fn construction(
        &mut self,
        ty: &Ty,
        id: usize,
        variant: usize,
        mut fields: String,
    ) -> Outcome<String> {
        let datatype = &self.program.datatypes[id];
        if datatype.native.is_none() && !datatype.is_enum {
            fields += "marker: ::core::marker::PhantomData";
        }
        let arguments = self.render_all(&ty.arguments)?;
        Ok(format!(
            "({} {{ {fields} }})",
            self.variant_path(id, variant, &arguments)
        ))
    }

    pub(super) fn mirror(&mut self, id: usize) -> String {
        self.reached.datatypes.insert(id);
        format!("crate::{}", self.mirror_name(id))
    }

    /// The nodes that convert the host's values of a type.
    pub(super) fn lifts(&mut self, ty: &Ty) -> Outcome<Vec<String>> {
        // Its own conversion tells whether the fields that are used can be read.
        match ty.kind {
            Kind::Datatype(id) if self.declared_in_host(id).is_ok() => ty
                .arguments
                .iter()
                .try_for_each(|argument| self.check_executable(argument))?,
            _ => self.check_executable(ty)?,
        }
        let mirrored: Vec<_> = ty
            .datatypes()
            .into_iter()
            .filter(|&id| self.program.datatypes[id].native.is_none())
            .collect();
        self.reached.datatypes.extend(&mirrored);
        Ok(mirrored.into_iter().map(lift_name).collect())
    }

    /// The conversions of all the types that a caller may give for a type parameter.
    pub(super) fn all_lifts(&mut self) -> Vec<String> {
        let all: Vec<_> = (0..self.program.datatypes.len())
            .filter(|&id| self.is_named_in_host(id) && self.host_type(id).is_ok())
            .collect();
        self.reached.datatypes.extend(&all);
        self.reached.type_arguments.extend(&all);
        all.into_iter().map(lift_name).collect()
    }

    pub(super) fn emit_datatype(&mut self, id: usize) {
        let datatype = &self.program.datatypes[id];
        if datatype.native.is_some() {
            return;
        }
        if self.reached.generic_equality && self.reached.type_arguments.contains(&id) {
            // A field that cannot be read leaves the comparison undecided, if it is ever made.
            let _ = self.use_every_field(vec![id]);
        }
        let node = Node::new(
            format!("the type `{}`", datatype.name),
            self.mirror_code(id),
        );
        self.graph.nodes.insert(self.mirror_name(id), node);
        let what = format!("reading the fields of `{}`", datatype.name);
        let node = self
            .lift_node(id, &what)
            .unwrap_or_else(|reason| Node::new(what, Err(reason)));
        self.graph.nodes.insert(lift_name(id), node);
    }

    /// Whether this is the one declaration that the host's type of its name belongs to.
    fn is_named_in_host(&self, id: usize) -> bool {
        let datatype = &self.program.datatypes[id];
        let host = |other: &crate::program::Datatype| {
            self.host
                .find_type(&other.module, &other.name)
                .map(|found| &found.module)
        };
        let rivals = self.program.datatypes[..id]
            .iter()
            .filter(|other| other.name == datatype.name && !in_library(&other.module));
        rivals.map(host).all(|other| other != host(datatype))
    }

    fn declared_in_host(&self, id: usize) -> Outcome<&'p HostType> {
        let datatype = &self.program.datatypes[id];
        if datatype.ghost || in_library(&datatype.module) {
            return Err(ghost_type(&datatype.name));
        }
        self.host
            .find_type(&datatype.module, &datatype.name)
            .ok_or_else(|| format!("the code declares no struct or enum `{}`", datatype.name))
    }

    /// The host's version of a type, unless the type serves only specifications.
    fn host_type(&self, id: usize) -> Outcome<&'p HostType> {
        let (datatype, found) = (&self.program.datatypes[id], self.declared_in_host(id)?);
        let (declared, _) = self.program.declared_type(id);
        for variant in &datatype.variants {
            for field in variant.fields.iter().filter(|field| !field.ghost) {
                let in_host = found
                    .variants
                    .get(&variant.name)
                    .and_then(|fields| fields.get(&field.name));
                if in_host.is_some_and(|ty| machine_type(ty).is_none())
                    && self
                        .program
                        .field_type(&declared, id, field)
                        .any(&|part| self.is_mathematical(part))
                {
                    return Err(ghost_type(&datatype.name));
                }
            }
        }
        Ok(found)
    }

    fn is_mathematical(&self, ty: &Ty) -> bool {
        ty.is_unbounded()
            || ty.kind == Kind::Function
            || ["Seq", "Set", "Map", "Multiset"]
                .iter()
                .any(|name| self.program.is_library_type(ty, name))
    }

    fn check_executable(&self, ty: &Ty) -> Outcome<()> {
        match ty.kind {
            _ if self.is_mathematical(ty) => Err(ghost_type(&self.program.describe(ty))),
            Kind::Datatype(id) if self.program.datatypes[id].native.is_none() => {
                self.host_type(id).map(drop)
            }
            _ => ty.check(),
        }?;
        ty.arguments
            .iter()
            .try_for_each(|argument| self.check_executable(argument))
    }

    fn check_field(&self, id: usize, variant: usize, field: usize) -> Outcome<()> {
        let datatype = &self.program.datatypes[id];
        let (variant, field) = (
            &datatype.variants[variant],
            &datatype.variants[variant].fields[field],
        );
        let ty = self.declared_field_type(id, field);
        let checked = ty.check().and_then(|()| {
            if field.ambiguous {
                return Err("a `cfg` decides which field that is".into());
            }
            match self.host_type(id).map(|host| {
                host.variants
                    .get(&variant.name)
                    .and_then(|fields| fields.get(&field.name))
            }) {
                Err(_) => Ok(()),
                Ok(_) if field.ghost => {
                    Err("it is ghost state, which is erased at run time".into())
                }
                Ok(None) => Err("the code has no such field".into()),
                Ok(Some(in_host)) if ty.is_integer() && machine_type(in_host).is_some() => Ok(()),
                Ok(Some(_)) => self.check_executable(&ty),
            }
        });
        checked.map_err(|reason| {
            format!(
                "the field `{}` of `{}` cannot be read: {reason}",
                field.name, datatype.name
            )
        })
    }

    /// Uses all the fields that can be read, and fails if there are others.
    fn use_every_field(&mut self, mut pending: Vec<usize>) -> Outcome<()> {
        let program = self.program;
        let (mut seen, mut outcome) = (BTreeSet::new(), Ok(()));
        while let Some(id) = pending.pop() {
            if !seen.insert(id) || in_library(&program.datatypes[id].module) {
                continue;
            }
            for (at, variant) in program.datatypes[id].variants.iter().enumerate() {
                for (position, field) in variant.fields.iter().enumerate() {
                    if field.conditional {
                        let name = &field.name;
                        outcome = outcome.and(Err(format!(
                            "a `cfg` decides whether the field `{name}` is compared"
                        )));
                    }
                    outcome = outcome.and(self.use_field(id, at, position).map(drop));
                    pending.extend(self.declared_field_type(id, field).datatypes());
                }
            }
        }
        outcome
    }

    fn declared_field_type(&self, id: usize, field: &Field) -> Ty {
        self.program
            .field_type(&self.program.declared_type(id).0, id, field)
    }

    fn mirror_name(&self, id: usize) -> String {
        format!("__veq_{}_type{id}", self.program.datatypes[id].name)
    }

    fn field_name(&self, id: usize, variant: usize, field: usize) -> String {
        let datatype = &self.program.datatypes[id];
        let prefix = if datatype.native.is_some() { "" } else { "f_" };
        format!("{prefix}{}", datatype.variants[variant].fields[field].name)
    }

    fn variant_path(&mut self, id: usize, variant: usize, arguments: &[String]) -> String {
        let datatype = &self.program.datatypes[id];
        let (base, prefix) = match &datatype.native {
            Some(template) => (
                template
                    .replace("RT", RT)
                    .split('<')
                    .next()
                    .unwrap_or_default()
                    .into(),
                "",
            ),
            None => (self.mirror(id), "V_"),
        };
        let variant = if datatype.is_enum {
            format!("::{prefix}{}", datatype.variants[variant].name)
        } else {
            String::new()
        };
        format!("{base}{}{variant}", turbofish(arguments))
    }

    /// The position, mirror's name and type of each field of a variant that is used.
    fn used_fields(&self, id: usize, variant: usize) -> Vec<(&'p Field, String, Ty)> {
        let fields = self.program.datatypes[id].variants[variant]
            .fields
            .iter()
            .enumerate();
        let used = fields.filter(|(at, _)| self.reached.fields.contains(&(id, variant, *at)));
        used.map(|(at, field)| {
            (
                field,
                self.field_name(id, variant, at),
                self.declared_field_type(id, field),
            )
        })
        .collect()
    }

    fn mirror_code(&mut self, id: usize) -> Outcome<String> {
        let datatype = &self.program.datatypes[id];
        let (ty, environment) = self.program.declared_type(id);
        let type_parameters = environment
            .generics
            .iter()
            .filter(|generic| generic.constant.is_none());
        let marker = format!(
            "::core::marker::PhantomData<{}>",
            tuple(type_parameters.map(|generic| generic_name(&generic.name)))
        );
        let (mut body, mut arms) = (String::new(), String::new());
        for (at, variant) in datatype.variants.iter().enumerate() {
            let used = self.used_fields(id, at);
            let visibility = if datatype.is_enum { "" } else { "pub " };
            let fields: String = used
                .iter()
                .map(|(_, name, ty)| Ok(format!("{visibility}{name}: {}, ", self.render(ty)?)))
                .collect::<Outcome<_>>()?;
            body += &if datatype.is_enum {
                format!("V_{} {{ {fields}}}, ", variant.name)
            } else {
                fields
            };
            let path = self.constructor(id, at);
            let pattern = |side: &str| {
                format!(
                    "{path} {{ {}.. }}",
                    used.iter()
                        .map(|(_, name, _)| format!("{name}: __veq{side}_{name}, "))
                        .collect::<String>()
                )
            };
            let tests: String = used
                .iter()
                .map(|(_, name, _)| {
                    format!("{RT}::Value::equal(__veqleft_{name}, __veqright_{name}) && ")
                })
                .collect();
            let rest = if variant.fields.iter().any(|field| field.conditional) {
                format!("{RT}::unspecified(\"the equality of fields under a `cfg`\")")
            } else if used.len() == variant.fields.len() {
                "true".into()
            } else {
                format!("{RT}::unspecified(\"the equality of ghost fields\")")
            };
            arms += &format!(
                "({}, {}) => {tests}{rest}, ",
                pattern("left"),
                pattern("right")
            );
        }
        let mut equality = format!("match (self, __veqother) {{ {arms}_ => false }}");
        if in_library(&datatype.module) {
            let mut lowerer = Lowerer::new(self, environment.clone());
            let (left, right) = (
                lowerer.fresh("left", ty.clone(), Form::Usual),
                lowerer.fresh("right", ty.clone(), Form::Usual),
            );
            equality = format!("let ({}, {}) = (self, __veqother); ", left.code, right.code);
            equality += &lowerer.method(left, "equal", vec![right])?.code;
        }
        let (keyword, last) = if datatype.is_enum {
            (
                "enum",
                format!("Never(::core::convert::Infallible, {marker})"),
            )
        } else {
            ("struct", format!("pub marker: {marker}"))
        };
        let (name, generics, applied) = (
            self.mirror_name(id),
            self.declare_generics(&environment.generics)?,
            self.render(&ty)?,
        );
        Ok(format!(
            "#[doc(hidden)] pub {keyword} {name}{generics} {{ {body}{last} }} \
             impl{generics} ::core::marker::Copy for {applied} {{}} \
             impl{generics} ::core::clone::Clone for {applied} {{ fn clone(&self) -> Self {{ *self }} }} \
             impl{generics} {RT}::Value for {applied} {{ #[inline] fn equal(self, __veqother: Self) -> bool {{ {equality} }} }}"
        ))
    }

    fn lift_node(&mut self, id: usize, what: &str) -> Outcome<Node> {
        let (datatype, host) = (&self.program.datatypes[id], self.declared_in_host(id)?);
        let (mut arms, mut needs) = (String::new(), Vec::new());
        for (at, variant) in datatype.variants.iter().enumerate() {
            let in_host = host.variants.get(&variant.name);
            if in_host.is_none() && datatype.is_enum {
                continue;
            }
            let (mut pattern, mut fields) = (String::new(), String::new());
            for (field, name, ty) in self.used_fields(id, at) {
                let raw = if field.name.starts_with(char::is_numeric) {
                    ""
                } else {
                    "r#"
                };
                pattern += &format!("{raw}{}: __veq{name}, ", field.name);
                let mut value = format!("{RT}::Lift::lift(__veq{name})");
                match in_host.and_then(|fields| machine_type(fields.get(&field.name)?)) {
                    Some(actual) if ty.is_integer() => {
                        let mut lowerer = Lowerer::new(self, self.program.declared_type(id).1);
                        value = lowerer
                            .coerce(crate::lower::Term::new(value, actual), &ty)?
                            .usual();
                    }
                    _ => needs.extend(self.lifts(&ty)?),
                }
                fields += &format!("{name}: {value}, ");
            }
            let path = if datatype.is_enum {
                format!("Self::r#{}", variant.name)
            } else {
                "Self".into()
            };
            arms += &format!(
                "{path} {{ {pattern}.. }} => {}, ",
                self.construction(&Ty::UNKNOWN, id, at, fields)?
            );
        }
        let code = format!(
            "{} {{ type Spec = {}{}; #[inline] fn lift(&self) -> <Self as {RT}::Lift>::Spec {{ match self {{ {arms}_ => {RT}::unspecified(\"a variant that the specification lacks\") }} }} }}",
            host.lift_header,
            self.mirror(id),
            super::angled(&host.arguments),
        );
        let mut node = Node {
            module: host.module.clone(),
            ..Node::new(what.into(), Ok(code))
        };
        node.needs.extend(needs);
        Ok(node)
    }
}

/// The integer type that the host writes, behind any references.
pub(super) fn machine_type(written: &str) -> Option<Ty> {
    let mut words = written
        .split(['&', ' '])
        .filter(|word| !["", "mut"].contains(word) && !word.starts_with('\''));
    Ty::primitive(words.next()?).filter(|ty| ty.machine().is_some() && words.next().is_none())
}

fn lift_name(id: usize) -> String {
    format!("__veq_lift{id}")
}

fn ghost_type(name: &str) -> String {
    format!("`{name}` is a ghost type, which has no values at run time")
}
