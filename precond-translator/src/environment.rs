//! The generic parameters and bounds that are in scope at an item.

use crate::program::*;
use crate::syntax::name;
use crate::types::*;
use crate::{Module, Outcome};
use verus_syn::{GenericParam, Generics, Pat, TypeParamBound, WherePredicate};

/// The most trait bounds in scope at an item, with their supertraits.
const BOUND_LIMIT: usize = 64;

impl Program {
    pub fn environment(&self, module: &Module, generics: &Generics) -> Environment {
        let mut environment = Environment {
            module: module.clone(),
            parent: Parent::Module,
            generics: Vec::new(),
            names: Substitution::new(),
            bounds: Vec::new(),
            past_limit: false,
            instance: Instance::default(),
        };
        self.declare(&mut environment, generics);
        environment
    }

    /// The environment inside an impl or a trait.
    pub fn parent_environment(&self, module: &Module, parent: Parent) -> Environment {
        let none = Generics::default();
        let generics = match parent {
            Parent::Module => &none,
            Parent::Impl(id) => &self.impls[id].generics,
            Parent::Trait(id) => &self.traits[id].generics,
        };
        let mut environment = Environment {
            parent,
            ..self.environment(module, generics)
        };
        match parent {
            Parent::Module => {}
            Parent::Impl(id) => drop(
                environment
                    .names
                    .insert("Self".into(), self.impls[id].self_type.clone()),
            ),
            Parent::Trait(id) => {
                let arguments = environment
                    .generics
                    .iter()
                    .map(|generic| environment.names[&generic.name].clone())
                    .collect();
                let self_type = Ty::from(Kind::Parameter("Self".into()));
                environment.generics.insert(
                    0,
                    Generic {
                        name: "Self".into(),
                        constant: None,
                    },
                );
                environment.names.insert("Self".into(), self_type.clone());
                self.add_bound(
                    &mut environment,
                    &self_type,
                    TraitRef {
                        id,
                        arguments,
                        associated: Vec::new(),
                    },
                );
            }
        }
        self.add_bounds(&mut environment, generics);
        environment
    }

    pub fn function_environment(&self, function: &Function) -> Environment {
        let mut environment = self.parent_environment(&function.module, function.parent);
        self.declare(&mut environment, &function.generics);
        self.add_bounds(&mut environment, &function.generics);
        for parameter in &function.parameters {
            let ty = self.resolve(&parameter.ty, &environment);
            if let Pat::Ident(binding) = &parameter.pattern
                && ty.is_generic()
            {
                environment.instance.values.insert(name(&binding.ident), ty);
            }
        }
        environment
    }

    /// The environment of a datatype's fields.
    pub fn datatype_environment(&self, datatype: &Datatype) -> Environment {
        let mut environment = self.environment(&datatype.module, &datatype.generics);
        self.add_bounds(&mut environment, &datatype.generics);
        environment
    }

    fn declare(&self, environment: &mut Environment, generics: &Generics) {
        for parameter in &generics.params {
            let (ident, constant) = match parameter {
                GenericParam::Type(parameter) => (&parameter.ident, None),
                GenericParam::Const(parameter) => (
                    &parameter.ident,
                    Some(self.resolve(&parameter.ty, environment)),
                ),
                GenericParam::Lifetime(_) => continue,
            };
            environment
                .names
                .insert(name(ident), Kind::Parameter(name(ident)).into());
            environment.generics.push(Generic {
                name: name(ident),
                constant,
            });
        }
    }

    fn add_bounds(&self, environment: &mut Environment, generics: &Generics) {
        for parameter in generics.type_params() {
            self.add_written_bounds(
                environment,
                &Kind::Parameter(name(&parameter.ident)).into(),
                &parameter.bounds,
            );
        }
        for predicate in generics
            .where_clause
            .iter()
            .flat_map(|clause| &clause.predicates)
        {
            if let WherePredicate::Type(predicate) = predicate {
                self.add_written_bounds(
                    environment,
                    &self.resolve(&predicate.bounded_ty, environment),
                    &predicate.bounds,
                );
            }
        }
    }

    fn add_written_bounds<'a>(
        &self,
        environment: &mut Environment,
        bounded: &Ty,
        bounds: impl IntoIterator<Item = &'a TypeParamBound>,
    ) {
        for bound in self.traits_of(bounds, environment) {
            self.add_bound(environment, bounded, bound);
        }
    }

    /// Those bounds that name a trait of the specification.
    pub fn traits_of<'a>(
        &self,
        bounds: impl IntoIterator<Item = &'a TypeParamBound>,
        environment: &Environment,
    ) -> Vec<TraitRef> {
        bounds
            .into_iter()
            .filter_map(|bound| match bound {
                TypeParamBound::Trait(bound) => self.resolve_trait(&bound.path, environment),
                _ => None,
            })
            .collect()
    }

    /// Adds a bound and its supertraits.
    fn add_bound(&self, environment: &mut Environment, bounded: &Ty, bound: TraitRef) {
        let entry = (bounded.clone(), bound.clone());
        if !bounded.is_generic() || environment.bounds.contains(&entry) {
            return;
        }
        if environment.bounds.len() == BOUND_LIMIT {
            environment.past_limit = true;
            return;
        }
        environment.bounds.push(entry);
        let declared = &self.traits[bound.id];
        let mut inner = self.environment(&declared.module, &declared.generics);
        inner.names = inner
            .generics
            .iter()
            .map(|generic| generic.name.clone())
            .zip(bound.arguments)
            .collect();
        inner.names.insert("Self".into(), bounded.clone());
        for supertrait in self.traits_of(&declared.supertraits, &inner) {
            self.add_bound(environment, bounded, supertrait);
        }
    }
}

impl Environment {
    /// Fails if the bound that gives a name its meaning may be missing.
    pub fn check_bounds(&self) -> Outcome<()> {
        match self.past_limit {
            true => Err(format!(
                "a function is past the limit of {BOUND_LIMIT} trait bounds"
            )),
            false => Ok(()),
        }
    }

    /// Applies bounds such as `T: View<V = int>`.
    pub fn fixed(&self, ty: Ty) -> Ty {
        if let Kind::Associated(_, member) = &ty.kind {
            let bounds = self
                .bounds
                .iter()
                .filter(|(bounded, _)| ty.arguments.first() == Some(bounded));
            if let Some((_, fixed)) = bounds
                .flat_map(|(_, bound)| &bound.associated)
                .find(|(name, _)| name == member)
            {
                return fixed.clone();
            }
        }
        Ty::new(
            ty.kind,
            ty.arguments
                .into_iter()
                .map(|argument| self.fixed(argument))
                .collect(),
        )
    }
}
