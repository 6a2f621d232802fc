//! What a path or a method name refers to.

use super::calls::Callee;
use super::integers::machine_constant;
use super::{Lowerer, Term};
use crate::Outcome;
use crate::names::Namespace;
use crate::program::{Definition, Parent};
use crate::syntax::{self, name, segments};
use crate::types::{Kind, Substitution, TraitRef, Ty};
use verus_syn::{Expr, ExprPath, Path, PathSegment};

impl Lowerer<'_, '_> {
    pub(super) fn path(&mut self, written: &ExprPath, hint: &Ty) -> Outcome<Term> {
        if let Some(ident) = written.path.get_ident().filter(|_| written.qself.is_none()) {
            if let Some(local) = self.local(ident) {
                return local.value.clone();
            }
            let generic = self
                .environment
                .generics
                .iter()
                .find(|generic| generic.name == name(ident));
            if let Some(ty) = generic.and_then(|generic| generic.constant.clone()) {
                let value = self.emitter.render(
                    &self
                        .environment
                        .names
                        .get(&name(ident))
                        .cloned()
                        .unwrap_or(Ty::UNKNOWN),
                )?;
                return Ok(Term::new(
                    format!("({value} as {})", self.emitter.render(&ty)?),
                    ty,
                ));
            }
        }
        if let Some((ty, variant)) = self.constructor(&written.path) {
            return self.construct(&ty, variant, Vec::new(), hint);
        }
        let owner = written.qself.as_ref().map_or_else(
            || self.owner(&written.path),
            |qualified| self.resolve(&qualified.ty),
        );
        if let Some(constant) = machine_constant(&owner, &syntax::last_name(&written.path)) {
            return Ok(constant);
        }
        let callee = self.callee(written, None)?;
        if !self.program.functions[callee.function].is_constant() {
            return Err(format!(
                "the function `{}` is used as a value",
                syntax::text(written)
            ));
        }
        self.invoke(callee, Vec::new(), hint)
    }

    /// `old(parameter)` or `final(parameter)`.
    pub(super) fn state(&mut self, parameter: &Expr, on_entry: bool) -> Outcome<Term> {
        let local = match parameter {
            Expr::Path(path) => path.path.get_ident().and_then(|ident| self.local(ident)),
            _ => None,
        };
        match local.map(|local| (&local.value, &local.entry)) {
            Some((Err(reason), _)) => Err(reason.clone()),
            Some((_, Some(entry))) if on_entry => Ok(entry.clone()),
            Some((Ok(exit), Some(entry))) if exit.code != entry.code => Ok(exit.clone()),
            _ if on_entry => Err(format!(
                "`{}` is not a `&mut` parameter, which `old` needs",
                syntax::text(parameter)
            )),
            _ => Err(format!(
                "the final value of `{}` is not known here",
                syntax::text(parameter)
            )),
        }
    }

    /// The type and variant that a path constructs.
    pub(super) fn constructor(&self, path: &Path) -> Option<(Ty, usize)> {
        let program = self.program;
        let steps: Vec<_> = path.segments.iter().collect();
        let last = steps.last()?;
        let variant_of = |ty: Ty, variant: &str| match ty.kind {
            Kind::Datatype(id) => Some((
                program.datatypes[id]
                    .variants
                    .iter()
                    .position(|each| each.name == variant)?,
                ty,
            )),
            _ => None,
        };
        let found = variant_of(self.owner(path), &name(&last.ident)).or_else(|| {
            match program.lookup(&self.environment.module, &segments(path), Namespace::Values) {
                Some(Definition::Variant(id, variant)) => {
                    let mut arguments = program.type_arguments(last, &self.environment);
                    arguments.resize(program.declared_type(id).0.arguments.len(), Ty::UNKNOWN);
                    Some((variant, Ty::new(Kind::Datatype(id), arguments)))
                }
                Some(_) => None,
                None => variant_of(program.resolve_steps(&steps, &self.environment), ""),
            }
        });
        found.map(|(variant, ty)| (ty, variant))
    }

    /// The function or constant that a path names. `Trait::method` goes by the first argument.
    pub(super) fn callee(&mut self, written: &ExprPath, first: Option<&Expr>) -> Outcome<Callee> {
        let program = self.program;
        let steps: Vec<_> = written.path.segments.iter().collect();
        let (last, before) = steps.split_last().ok_or("an empty path")?;
        let named_trait = program.resolve_trait_steps(before, &self.environment);
        let mut callee = match program.lookup(
            &self.environment.module,
            &segments(&written.path),
            Namespace::Values,
        ) {
            Some(Definition::Function(function)) if written.qself.is_none() => {
                Callee::direct(function, Substitution::new())
            }
            Some(Definition::Ambiguous) => {
                return Err(format!(
                    "`{}` has several definitions",
                    syntax::text(written)
                ));
            }
            _ => {
                let owner = match (&written.qself, &named_trait, first) {
                    (Some(qualified), ..) => self.resolve(&qualified.ty),
                    (None, Some(_), Some(first)) => self.expression(first, &Ty::UNKNOWN)?.ty,
                    _ => self.owner(&written.path),
                };
                self.member(&owner, &name(&last.ident), named_trait.as_ref())?
                    .ok_or_else(|| self.unknown(&written.path))?
            }
        };
        callee.explicit = program.type_arguments(last, &self.environment);
        Ok(callee)
    }

    /// A type's function or constant: an inherent one first, as in Rust.
    pub(super) fn member(
        &mut self,
        ty: &Ty,
        name: &str,
        only: Option<&TraitRef>,
    ) -> Outcome<Option<Callee>> {
        let program = self.program;
        if ty.is_unknown() || matches!(ty.kind, Kind::Opaque(_)) {
            return Ok(None);
        }
        let (mut inherent, mut from_traits) = (Vec::new(), Vec::new());
        let allowed = |found: &TraitRef| {
            only.is_none_or(|only| {
                only.id == found.id
                    && (only.arguments.is_empty() || only.arguments == found.arguments)
            })
        };
        for (_, bound) in self
            .environment
            .bounds
            .iter()
            .filter(|(bounded, bound)| bounded == ty && allowed(bound))
        {
            if let Some(function) = program.member(&program.traits[bound.id].members, name) {
                return Ok(Some(Callee {
                    dispatched: true,
                    ..Callee::direct(function, program.trait_substitution(bound, ty))
                }));
            }
        }
        for (id, block) in program.impls.iter().enumerate() {
            let declared = block.implements.as_ref().and_then(|implements| {
                program.member(&program.traits[implements.id].members, name)
            });
            let mut bound = Substitution::new();
            if declared.or(program.member(&block.members, name)).is_none()
                || !block.self_type.bind(ty, &mut bound)
                || (only.is_some()
                    && !block.implements.as_ref().is_some_and(|implements| {
                        allowed(&implements.substituted(program, &bound))
                    }))
            {
                continue;
            }
            let found = if block.written_trait.is_some() {
                &mut from_traits
            } else {
                &mut inherent
            };
            found.extend(
                program
                    .implementation(id, name, bound)
                    .map(|(function, bound)| Callee::direct(function, bound)),
            );
        }
        let mut found = if inherent.is_empty() {
            from_traits
        } else {
            inherent
        };
        if found.len() > 1 {
            return Err(format!(
                "`{}` has several functions called `{name}`",
                program.describe(ty)
            ));
        }
        Ok(found.pop())
    }

    /// What an executable function stands for in a specification.
    pub(super) fn as_specification(&mut self, callee: Callee) -> Outcome<Callee> {
        let program = self.program;
        let function = &program.functions[callee.function];
        let declaration = program
            .declaration(callee.function)
            .map(|declared| &program.functions[declared]);
        let marked = |function: &crate::program::Function| {
            syntax::attribute(&function.attributes, "when_used_as_spec")
        };
        let Some(mark) = marked(function).or_else(|| marked(declaration?)) else {
            return Ok(callee);
        };
        let path: Path = mark
            .require_list()
            .and_then(|list| list.parse_args())
            .map_err(|error| error.to_string())?;
        let owner = match function.parent {
            Parent::Module => Ty::UNKNOWN,
            Parent::Impl(id) => program.substitute(&program.impls[id].self_type, &callee.bound),
            Parent::Trait(_) => callee.bound.get("Self").cloned().unwrap_or(Ty::UNKNOWN),
        };
        let found = match (
            self.member(&owner, &syntax::last_name(&path), None)?,
            program.lookup(&function.module, &segments(&path), Namespace::Values),
        ) {
            (Some(member), _) => member,
            (_, Some(Definition::Function(function))) => {
                Callee::direct(function, Substitution::new())
            }
            _ => return Err(self.unknown(&path)),
        };
        Ok(Callee {
            explicit: callee.explicit,
            ..found
        })
    }

    pub(super) fn unknown(&self, path: &Path) -> String {
        format!("`{}` is not known", segments(path).join("::"))
    }

    /// The type before a path's last segment.
    fn owner(&self, path: &Path) -> Ty {
        let steps: Vec<&PathSegment> = path.segments.iter().collect();
        self.program
            .resolve_steps(&steps[..steps.len().saturating_sub(1)], &self.environment)
    }
}
