//! Which of a type's functions and constants a name means.

use super::Lowerer;
use super::calls::Callee;
use crate::Outcome;
use crate::program::{Function, Impl, Parent, in_library};
use crate::syntax::{name, printed};
use crate::types::{Kind, Substitution, TraitRef, Ty};
use verus_syn::{Expr, Type, UnOp};

/// How a member is named.
#[derive(Clone, Copy, Default)]
pub(super) struct Access<'a> {
    /// The trait, if it is written.
    pub only: Option<&'a TraitRef>,
    /// The generic type that it is sought in, if that has been replaced since.
    pub written: Option<&'a Ty>,
    pub is_method: bool,
}

impl Lowerer<'_, '_> {
    /// A type's function or constant: an inherent one or a bound's first, as in Rust.
    pub(super) fn member(&self, ty: &Ty, name: &str, access: Access) -> Outcome<Option<Callee>> {
        let (program, environment) = (self.program, &self.environment);
        if ty.is_unknown() || matches!(ty.kind, Kind::Opaque(_)) {
            return Ok(None);
        }
        if ty.is_generic() || self.is_argument(ty) {
            environment.check_bounds()?;
        }
        let several = || {
            format!(
                "`{}` has several functions called `{name}`",
                program.describe(ty)
            )
        };
        let declared = |bound: &TraitRef| program.member(&program.traits[bound.id].members, name);
        let sole = |bounds: Vec<&TraitRef>| match bounds.split_first() {
            Some((first, rest)) if rest.iter().any(|other| !other.is_same(first)) => Err(several()),
            found => Ok(found.map(|(first, _)| (*first).clone())),
        };

        let written = environment
            .instance
            .bounds
            .iter()
            .filter(|it| access.only.is_none() && Some(&it.written) == access.written);
        let chosen = sole(
            written
                .map(|it| &it.implements)
                .filter(|it| declared(it).is_some())
                .collect(),
        )?;
        let only = access.only.or(chosen.as_ref());
        let allowed = |found: &TraitRef| {
            only.is_none_or(|only| {
                only.id == found.id
                    && (only.arguments.is_empty() || only.arguments == found.arguments)
            })
        };
        let bounds = environment.bounds.iter().filter(|(bounded, bound)| {
            bounded == ty && allowed(bound) && declared(bound).is_some()
        });
        let bound = sole(bounds.map(|(_, bound)| bound).collect())?;

        let (mut inherent, mut from_traits) = (Vec::new(), Vec::new());
        for (id, block) in program.impls.iter().enumerate() {
            let mut bound = Substitution::new();
            let function = program
                .member(&block.members, name)
                .or(block.implements.as_ref().and_then(declared));
            // The library cannot see the specification's traits.
            let is_seen =
                in_library(&block.module) || !in_library(&environment.module) || only.is_some();
            if let Some(function) = function
                && is_seen
                && block.self_type.bind(ty, &mut bound)
                && (only.is_none()
                    || block
                        .implements
                        .as_ref()
                        .is_some_and(|it| allowed(&it.substituted(program, &bound))))
            {
                let found = if block.written_trait.is_some() {
                    &mut from_traits
                } else {
                    &mut inherent
                };
                found.push((id, function, bound));
            }
        }
        let takes_otherwise = |first: usize| {
            access.is_method
                && from_traits.iter().any(|(id, rival, _)| {
                    let rival = &program.functions[*rival];
                    rival.has_receiver()
                        && (receiver(rival) != receiver(&program.functions[first])
                            || matches!(program.impls[*id].written_type, Type::Reference(_)))
                })
        };
        if let Some(bound) = bound
            && let Some(function) = declared(&bound)
        {
            if only.is_none() && takes_otherwise(function) {
                return Err(several());
            }
            return Ok(Some(Callee {
                dispatched: true,
                ..Callee::direct(function, program.trait_substitution(&bound, ty))
            }));
        }
        let may_hide = |block: &Impl| {
            block.incomplete && block.written_trait.is_none() && block.self_type.kind == ty.kind
        };
        let (id, _, bound) = match (&inherent[..], &from_traits[..]) {
            ([], []) => return Ok(None),
            ([], _) if only.is_none() && program.impls.iter().any(may_hide) => {
                return Err(format!(
                    "a macro that was not expanded may override `{name}`"
                ));
            }
            ([only], []) | ([], [only]) => only,
            ([first], rivals)
                if !takes_otherwise(first.1)
                    && self.comes_first(ty, first.0, first.1, access)
                    && !(self.is_instance()
                        && rivals
                            .iter()
                            .any(|it| program.impls[it.0].self_type.is_generic())) =>
            {
                first
            }
            _ => return Err(several()),
        };
        let (function, bound) = program.implementation(*id, name, bound.clone())?;
        Ok(Some(Callee::direct(function, bound)))
    }

    /// The generic type that a receiver had before it was replaced, if the receiver is a parameter.
    pub(super) fn written_receiver(&self, receiver: &Expr) -> Option<Ty> {
        match receiver {
            Expr::Paren(inner) => self.written_receiver(&inner.expr),
            Expr::Reference(inner) => self.written_receiver(&inner.expr),
            Expr::Final(state) => self.written_receiver(&state.arg),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
                self.written_receiver(&unary.expr)
            }
            Expr::Call(call) if printed(&call.func) == "old" => {
                self.written_receiver(call.args.first()?)
            }
            Expr::Path(path) => {
                let name = name(path.path.get_ident()?);
                let is_unshadowed = self
                    .locals
                    .iter()
                    .filter(|local| local.name == name)
                    .count()
                    == 1;
                self.environment
                    .instance
                    .values
                    .get(&name)
                    .filter(|_| is_unshadowed)
                    .cloned()
            }
            _ => None,
        }
    }

    /// Whether Rust is sure to prefer this inherent function to a trait's.
    fn comes_first(&self, ty: &Ty, block: usize, function: usize, access: Access) -> bool {
        let (program, module) = (self.program, &self.environment.module);
        let (block, function) = (&program.impls[block], &program.functions[function]);
        // The library's other types stand for several each, and its receivers are not std's.
        let is_exact = !in_library(&function.module)
            || !access.is_method
            || ty.machine().is_some()
            || ["Seq", "Set", "Map", "Multiset"]
                .iter()
                .any(|name| program.is_library_type(ty, name));
        // Generic code could not see it, if it is only for what a parameter has become.
        let is_special = block.self_type.arguments.iter().any(|it| !it.is_generic());
        let was_hidden =
            self.is_argument(ty) || (is_special && ty.any(&|part| self.is_argument(part)));
        is_exact
            && !was_hidden
            && module.starts_with(&function.visible)
            && function
                .conditions
                .is_subset(&program.scopes[module].conditions)
    }

    fn is_instance(&self) -> bool {
        !self.environment.instance.arguments.is_empty()
    }

    /// Whether a generic type has been replaced by this one.
    fn is_argument(&self, ty: &Ty) -> bool {
        let instance = &self.environment.instance;
        let bounded = instance.bounds.iter().map(|bound| &bound.actual);
        instance
            .arguments
            .values()
            .chain(bounded)
            .any(|actual| actual.kind == ty.kind && !ty.is_generic())
    }

    /// Whether a function comes from an impl for all types, whose bounds we do not check.
    pub(super) fn is_blanket(&self, callee: &Callee, ty: &Ty) -> bool {
        let program = self.program;
        let is_for_all = |id: usize| program.impls[id].self_type.is_generic();
        match program.functions[callee.function].parent {
            Parent::Impl(id) => is_for_all(id),
            Parent::Trait(id) => program
                .find_impl(id, ty, &[])
                .is_ok_and(|(id, _)| is_for_all(id)),
            Parent::Module => false,
        }
    }
}

/// The form of a method's receiver, such as `&Self`.
fn receiver(function: &Function) -> Option<String> {
    let first = function
        .parameters
        .first()
        .filter(|_| function.has_receiver())?;
    Some(match &first.ty {
        Type::Reference(it) => format!("&{}{}", printed(&it.mutability), printed(&it.elem)),
        other => printed(other),
    })
}
