//! What a path refers to.

use super::calls::Callee;
use super::integers::machine_constant;
use super::members::Access;
use super::{Lowerer, Term};
use crate::Outcome;
use crate::names::Namespace;
use crate::program::{Definition, Parent};
use crate::syntax::{self, name, segments};
use crate::types::{Kind, Substitution, Ty};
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
        if let Some((ty, variant)) = self
            .constructor(&written.path)
            .filter(|_| written.qself.is_none())
        {
            return self.construct(&ty, variant, Vec::new(), hint);
        }
        let owner = written.qself.as_ref().map_or_else(
            || self.owner(&written.path),
            |qualified| self.resolve(&qualified.ty),
        );
        let is_inherent = match &written.qself {
            Some(qualified) => qualified.position == 0,
            None => !matches!(self.value(&written.path), Some(Definition::Function(_))),
        };
        if let Some(constant) = machine_constant(&owner, &syntax::last_name(&written.path))
            .filter(|_| is_inherent && !self.is_through_parameter(written))
        {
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
        // Generic code cannot name a variant of what a parameter has become.
        if self
            .environment
            .instance
            .arguments
            .contains_key(&name(&steps[0].ident))
        {
            return None;
        }
        let found =
            variant_of(self.owner(path), &name(&last.ident)).or_else(|| match self.value(path) {
                Some(Definition::Variant(id, variant)) => {
                    let mut arguments = program.type_arguments(last, &self.environment);
                    arguments.resize(program.declared_type(id).0.arguments.len(), Ty::UNKNOWN);
                    Some((variant, Ty::new(Kind::Datatype(id), arguments)))
                }
                None | Some(Definition::Unlisted) => {
                    variant_of(program.resolve_steps(&steps, &self.environment), "")
                }
                Some(_) => None,
            });
        found.map(|(variant, ty)| (ty, variant))
    }

    /// The function or constant that a path names. `Trait::method` goes by the first argument.
    pub(super) fn callee(&mut self, written: &ExprPath, first: Option<&Expr>) -> Outcome<Callee> {
        let program = self.program;
        let steps: Vec<_> = written.path.segments.iter().collect();
        let (last, before) = steps.split_last().ok_or("an empty path")?;
        let named_trait = program.resolve_trait_steps(before, &self.environment);
        let member = name(&last.ident);
        let mut callee = match self
            .value(&written.path)
            .filter(|_| written.qself.is_none())
        {
            Some(Definition::Function(function)) => Callee::direct(function, Substitution::new()),
            Some(Definition::Ambiguous(_) | Definition::PastLimit) => {
                return Err(self.unknown(&written.path));
            }
            _ => {
                let owner = match (&written.qself, &named_trait, first) {
                    (Some(_), None, _) if !before.is_empty() => {
                        return Err(self.unknown(&written.path));
                    }
                    (Some(qualified), ..) => self.resolve(&qualified.ty),
                    (None, Some(named), Some(first)) if self.takes_self(named.id, &member) => {
                        self.expression(first, &Ty::UNKNOWN)?.ty
                    }
                    _ => self.owner(&written.path),
                };
                let parameter = match (&written.qself, before) {
                    (Some(qualified), []) => Some(syntax::printed(&qualified.ty)),
                    (None, [only]) => Some(name(&only.ident)),
                    _ => None,
                };
                let parameter = parameter.map(|name| Ty::from(Kind::Parameter(name)));
                let access = Access {
                    only: named_trait.as_ref(),
                    written: parameter.as_ref(),
                    is_method: false,
                };
                self.member(&owner, &member, access)?
                    .ok_or_else(|| self.unknown(&written.path))?
            }
        };
        callee.explicit = program.type_arguments(last, &self.environment);
        Ok(callee)
    }

    /// Whether the first argument of a trait's function tells its impl.
    fn takes_self(&mut self, id: usize, name: &str) -> bool {
        let declared = self.program.member(&self.program.traits[id].members, name);
        declared.is_some_and(|function| {
            let signature = self.emitter.signature(function);
            signature.parameters.first() == Some(&Kind::Parameter("Self".into()).into())
        })
    }

    /// Whether a path's type is written with a parameter that has been replaced.
    fn is_through_parameter(&self, written: &ExprPath) -> bool {
        let mut parameters = self.environment.instance.arguments.keys();
        parameters.any(|parameter| syntax::mentions(written, parameter))
    }

    /// The item that a path names, unless it starts at a type parameter.
    pub(super) fn value(&self, path: &Path) -> Option<Definition> {
        let path = segments(path);
        if path.len() > 1 && self.environment.names.contains_key(&path[0]) {
            return None;
        }
        self.program
            .lookup(&self.environment.module, &path, Namespace::Values)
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
        function.check()?;
        if syntax::attributes_named(&function.attributes, "when_used_as_spec").len() > 1 {
            return Err(format!("`{}` stands for several functions", function.name));
        }
        let path: Path = mark
            .require_list()
            .and_then(|list| list.parse_args())
            .map_err(|error| error.to_string())?;
        let owner = match function.parent {
            Parent::Module => Ty::UNKNOWN,
            Parent::Impl(id) => program.substitute(&program.impls[id].self_type, &callee.bound),
            Parent::Trait(_) => callee.bound.get("Self").cloned().unwrap_or(Ty::UNKNOWN),
        };
        // The name is that of a function beside the marked one, so the same trait's if it has one.
        let (name, steps) = (syntax::last_name(&path), segments(&path));
        let beside = match function.parent {
            Parent::Module => None,
            Parent::Impl(id) => program.impls[id].implements.clone(),
            Parent::Trait(id) => program
                .parent_environment(&function.module, Parent::Trait(id))
                .bounds
                .into_iter()
                .next()
                .map(|(_, own)| own),
        };
        let beside = beside
            .filter(|it| {
                program
                    .member(&program.traits[it.id].members, &name)
                    .is_some()
            })
            .map(|it| it.substituted(program, &callee.bound));
        let access = Access {
            only: beside.as_ref(),
            ..Access::default()
        };
        let found = match (
            self.member(&owner, &name, access)?,
            program.lookup(&function.module, &steps, Namespace::Values),
        ) {
            (member, Some(Definition::Function(function)))
                if member.is_none() || steps.len() > 1 =>
            {
                Callee::direct(function, Substitution::new())
            }
            (Some(member), _) => member,
            _ => return Err(self.unknown(&path)),
        };
        Ok(Callee {
            explicit: callee.explicit,
            ..found
        })
    }

    pub(super) fn unknown(&self, path: &Path) -> String {
        let text = segments(path).join("::");
        let refusal = self.value(path).and_then(|found| found.refusal(&text));
        refusal.unwrap_or(format!("`{text}` is not known"))
    }

    /// The type before a path's last segment.
    fn owner(&self, path: &Path) -> Ty {
        let steps: Vec<&PathSegment> = path.segments.iter().collect();
        self.program
            .resolve_steps(&steps[..steps.len().saturating_sub(1)], &self.environment)
    }
}
