//! From written types to [`Ty`].

use crate::names::Namespace;
use crate::program::*;
use crate::syntax::{self, name, segments};
use crate::types::*;
use crate::{Module, Outcome};
use verus_syn::{
    Expr, GenericArgument, GenericParam, Generics, Path, PathArguments, PathSegment, ReturnType,
    Stmt, Type,
};

const TYPE_DEPTH_LIMIT: usize = 64;
const TYPE_SIZE_LIMIT: usize = 2000;

impl Program {
    /// A type of our model of vstd.
    pub fn library_type(&self, name: &str, arguments: Vec<Ty>) -> Ty {
        let found = self
            .datatypes
            .iter()
            .position(|datatype| datatype.name == name);
        found.map_or(Ty::UNKNOWN, |id| Ty::new(Kind::Datatype(id), arguments))
    }

    pub fn is_library_type(&self, ty: &Ty, name: &str) -> bool {
        matches!(ty.kind, Kind::Datatype(id) if self.datatypes[id].name == name && in_library(&self.datatypes[id].module))
    }

    pub fn resolve_impls(&mut self) {
        for id in 0..self.impls.len() {
            let block = &self.impls[id];
            let mut environment = self.environment(&block.module, &block.generics);
            let self_type = self.resolve(&block.written_type, &environment);
            environment.names.insert("Self".into(), self_type.clone());
            let implements = block
                .written_trait
                .as_ref()
                .and_then(|path| self.resolve_trait(path, &environment));
            (self.impls[id].self_type, self.impls[id].implements) = (self_type, implements);
        }
    }

    pub fn resolve(&self, ty: &Type, environment: &Environment) -> Ty {
        self.limited(|| match ty {
            Type::Reference(inner) => self.resolve(&inner.elem, environment),
            Type::Paren(inner) => self.resolve(&inner.elem, environment),
            Type::Group(inner) => self.resolve(&inner.elem, environment),
            Type::Array(array) => {
                self.library_type("Vec", vec![self.resolve(&array.elem, environment)])
            }
            Type::Slice(slice) => {
                self.library_type("Vec", vec![self.resolve(&slice.elem, environment)])
            }
            Type::Tuple(tuple) => Ty::new(
                Kind::Tuple,
                tuple
                    .elems
                    .iter()
                    .map(|ty| self.resolve(ty, environment))
                    .collect(),
            ),
            Type::Infer(_) => Ty::UNKNOWN,
            Type::FnSpec(function) => {
                let mut arguments: Vec<_> = function
                    .inputs
                    .iter()
                    .map(|input| self.resolve(&input.ty, environment))
                    .collect();
                arguments.push(match &function.output {
                    ReturnType::Type(.., ty) => self.resolve(ty, environment),
                    ReturnType::Default => Kind::Tuple.into(),
                });
                Ty::new(Kind::Function, arguments)
            }
            Type::Path(path) => {
                let steps: Vec<_> = path.path.segments.iter().collect();
                match (&path.qself, steps.split_last()) {
                    (Some(qualified), Some((last, before))) => {
                        let named = self.resolve_trait_steps(before, environment);
                        if named.is_none() && !before.is_empty() {
                            return Ty::opaque(format!(
                                "the trait in `{}` is not known",
                                syntax::text(ty)
                            ));
                        }
                        self.associated(
                            self.resolve(&qualified.ty, environment),
                            None,
                            named,
                            &name(&last.ident),
                            environment,
                        )
                    }
                    _ => self.resolve_steps(&steps, environment),
                }
            }
            other => Ty::opaque(format!(
                "values of type `{}` cannot be evaluated",
                syntax::text(other)
            )),
        })
    }

    pub fn resolve_steps(&self, steps: &[&PathSegment], environment: &Environment) -> Ty {
        let path: Vec<_> = steps.iter().map(|step| name(&step.ident)).collect();
        let Some((last, before)) = steps.split_last() else {
            return Ty::UNKNOWN;
        };
        let last_name = name(&last.ident);
        if let Some(ty) = environment
            .names
            .get(&last_name)
            .filter(|_| before.is_empty())
        {
            return ty.clone();
        }
        if let [first, _] = &path[..]
            && let Some(base) = environment.names.get(first)
        {
            let written = Ty::from(Kind::Parameter(first.clone()));
            return self.associated(base.clone(), Some(&written), None, &last_name, environment);
        }
        let given = |generics: &Generics, module: &Module| {
            let mut arguments = self.type_arguments(last, environment).into_iter();
            let written = !last.arguments.is_none();
            let mut inner = self.environment(module, &Generics::default());
            for parameter in &generics.params {
                let (ident, default) = match parameter {
                    GenericParam::Type(parameter) => (&parameter.ident, parameter.default.as_ref()),
                    GenericParam::Const(parameter) => (&parameter.ident, None),
                    GenericParam::Lifetime(_) => continue,
                };
                let default = || {
                    default
                        .filter(|_| written)
                        .map(|ty| self.resolve(ty, &inner))
                };
                let argument = arguments.next().or_else(default).unwrap_or(Ty::UNKNOWN);
                inner.names.insert(name(ident), argument);
                inner.generics.push(Generic {
                    name: name(ident),
                    constant: None,
                });
            }
            inner
        };
        let found = self.lookup(&environment.module, &path, Namespace::Types);
        match found {
            Some(Definition::Datatype(id)) => {
                let inner = given(&self.datatypes[id].generics, &self.datatypes[id].module);
                Ty::new(
                    Kind::Datatype(id),
                    inner
                        .generics
                        .iter()
                        .map(|generic| inner.names[&generic.name].clone())
                        .collect(),
                )
            }
            Some(Definition::Alias(id)) => self.resolve(
                &self.aliases[id].ty,
                &given(&self.aliases[id].generics, &self.aliases[id].module),
            ),
            _ if last_name == "Ghost" || last_name == "Tracked" => Ty::opaque(format!(
                "a `{last_name}` value is ghost state, which is erased at run time"
            )),
            _ => {
                let primitive = match &found {
                    Some(Definition::Library(name)) => Ty::primitive(name),
                    None | Some(Definition::Unlisted | Definition::Module(_))
                        if before.is_empty() =>
                    {
                        Ty::primitive(&last_name)
                    }
                    _ => None,
                };
                primitive.unwrap_or_else(|| {
                    let path = path.join("::");
                    let refusal = found.and_then(|found| found.refusal(&path));
                    Ty::opaque(refusal.unwrap_or(format!("the type `{path}` is not known")))
                })
            }
        }
    }

    pub fn type_arguments(&self, step: &PathSegment, environment: &Environment) -> Vec<Ty> {
        let PathArguments::AngleBracketed(list) = &step.arguments else {
            return Vec::new();
        };
        list.args
            .iter()
            .filter_map(|argument| self.type_argument(argument, environment))
            .collect()
    }

    pub fn type_argument(
        &self,
        argument: &GenericArgument,
        environment: &Environment,
    ) -> Option<Ty> {
        match argument {
            GenericArgument::Type(ty) => Some(match (self.resolve(ty, environment), ty) {
                (
                    Ty {
                        kind: Kind::Opaque(reason),
                        ..
                    },
                    Type::Path(path),
                ) => self
                    .constant_path(&path.path, environment)
                    .unwrap_or(Ty::opaque(reason)),
                (ty, _) => ty,
            }),
            GenericArgument::Const(value) => Some(self.constant_argument(value, environment)),
            _ => None,
        }
    }

    pub fn resolve_trait_steps(
        &self,
        steps: &[&PathSegment],
        environment: &Environment,
    ) -> Option<TraitRef> {
        let path: Vec<_> = steps.iter().map(|step| name(&step.ident)).collect();
        let Definition::Trait(id) = self.lookup(&environment.module, &path, Namespace::Types)?
        else {
            return None;
        };
        let last = steps.last()?;
        let mut associated = Vec::new();
        if let PathArguments::AngleBracketed(list) = &last.arguments {
            for argument in &list.args {
                if let GenericArgument::AssocType(fixed) = argument {
                    associated.push((name(&fixed.ident), self.resolve(&fixed.ty, environment)));
                }
            }
        }
        Some(TraitRef {
            id,
            arguments: self.type_arguments(last, environment),
            associated,
        })
    }

    /// Replaces parameters, leaving unknown those that are not bound, and looks up the associated
    /// types of what is then concrete.
    pub fn substitute(&self, ty: &Ty, bound: &Substitution) -> Ty {
        self.limited(|| match &ty.kind {
            Kind::Parameter(name) => bound.get(name).cloned().unwrap_or(Ty::UNKNOWN),
            kind => self.normalise(Ty::new(
                kind.clone(),
                ty.arguments
                    .iter()
                    .map(|argument| self.substitute(argument, bound))
                    .collect(),
            )),
        })
    }

    /// The impl of a trait for a type, with what its parameters must be.
    pub fn find_impl(
        &self,
        id: usize,
        self_type: &Ty,
        arguments: &[Ty],
    ) -> Outcome<(usize, Substitution)> {
        let mut found = self.impls.iter().enumerate().filter_map(|(at, block)| {
            let implements = block
                .implements
                .as_ref()
                .filter(|implements| implements.id == id)?;
            let mut bound = Substitution::new();
            let fits = block.self_type.bind(self_type, &mut bound)
                && implements
                    .arguments
                    .iter()
                    .zip(arguments)
                    .all(|(pattern, actual)| pattern.bind(actual, &mut bound));
            fits.then_some((at, bound))
        });
        match (found.next(), found.next()) {
            (Some(only), None) => Ok(only),
            (first, _) => {
                let count = if first.is_some() {
                    "more than one impl"
                } else {
                    "no impl"
                };
                Err(format!(
                    "{count} of `{}` fits `{}`",
                    self.traits[id].name,
                    self.describe(self_type)
                ))
            }
        }
    }

    pub fn field_type(&self, ty: &Ty, id: usize, field: &Field) -> Ty {
        let environment = self.datatype_environment(&self.datatypes[id]);
        let names = environment
            .generics
            .iter()
            .map(|generic| generic.name.clone());
        let arguments = names.zip(ty.arguments.iter().cloned()).collect();
        let mut environment = environment.substituted(self, &arguments);
        environment.names.insert("Self".into(), ty.clone());
        self.resolve(&field.ty, &environment)
    }

    /// A datatype applied to its own parameters.
    pub fn declared_type(&self, id: usize) -> (Ty, Environment) {
        let environment =
            self.environment(&self.datatypes[id].module, &self.datatypes[id].generics);
        let arguments = environment
            .generics
            .iter()
            .map(|generic| environment.names[&generic.name].clone());
        (
            Ty::new(Kind::Datatype(id), arguments.collect()),
            environment,
        )
    }

    /// Stops aliases and associated types that never end, or that double at each step.
    fn limited(&self, resolve: impl FnOnce() -> Ty) -> Ty {
        let too_large = || {
            Ty::opaque(format!(
                "a type is past the limit of {TYPE_DEPTH_LIMIT} levels or of {TYPE_SIZE_LIMIT} parts"
            ))
        };
        let (depth, steps) = self.resolving.get();
        if depth > TYPE_DEPTH_LIMIT || (depth > 0 && steps > TYPE_SIZE_LIMIT) {
            return too_large();
        }
        self.resolving
            .set((depth + 1, if depth == 0 { 0 } else { steps + 1 }));
        let ty = resolve();
        self.resolving.set((depth, self.resolving.get().1));
        if ty.size() > TYPE_SIZE_LIMIT {
            too_large()
        } else {
            ty
        }
    }

    fn constant_argument(&self, value: &Expr, environment: &Environment) -> Ty {
        let known = match value {
            Expr::Lit(literal) => match &literal.lit {
                verus_syn::Lit::Int(number) => {
                    Some(Kind::Constant(number.base10_digits().into()).into())
                }
                verus_syn::Lit::Bool(truth) => Some(Kind::Constant(truth.value.to_string()).into()),
                _ => None,
            },
            Expr::Block(block) => match &block.block.stmts[..] {
                [Stmt::Expr(inner, None)] => Some(self.constant_argument(inner, environment)),
                _ => None,
            },
            Expr::Path(path) => self.constant_path(&path.path, environment),
            _ => None,
        };
        known.unwrap_or_else(|| {
            Ty::opaque(format!(
                "the const argument `{}` is not a literal",
                syntax::text(value)
            ))
        })
    }

    fn constant_path(&self, path: &Path, environment: &Environment) -> Option<Ty> {
        if let Some(parameter) = path
            .get_ident()
            .and_then(|ident| environment.names.get(&name(ident)))
        {
            return Some(parameter.clone());
        }
        let Definition::Function(id) =
            self.lookup(&environment.module, &segments(path), Namespace::Values)?
        else {
            return None;
        };
        let constant = &self.functions[id];
        let body = constant.body.as_ref().filter(|_| constant.is_constant())?;
        Some(self.limited(|| {
            self.constant_argument(
                body,
                &self.environment(&constant.module, &constant.generics),
            )
        }))
    }

    fn associated(
        &self,
        base: Ty,
        written: Option<&Ty>,
        named: Option<TraitRef>,
        member: &str,
        environment: &Environment,
    ) -> Ty {
        let declares = |bound: &TraitRef| self.traits[bound.id].types.iter().any(|it| it == member);
        let enclosing = match environment.parent {
            Parent::Impl(id) if self.impls[id].self_type == base => {
                self.impls[id].implements.clone()
            }
            _ => None,
        };
        let of_instance = environment
            .instance
            .bounds
            .iter()
            .filter(|it| Some(&it.written) == written);
        let bounds = environment
            .bounds
            .iter()
            .filter(|(bounded, _)| *bounded == base);
        // A supertrait's type, or one that is named where no bounds are in scope.
        let anywhere = (0..self.traits.len())
            .map(|id| TraitRef {
                id,
                arguments: Vec::new(),
                associated: Vec::new(),
            })
            .filter(|it| {
                declares(it) && (base.is_generic() || self.find_impl(it.id, &base, &[]).is_ok())
            });
        if named.is_none()
            && let Err(reason) = environment.check_bounds()
        {
            return Ty::opaque(reason);
        }
        if base.is_unknown() {
            return Ty::UNKNOWN;
        }
        let tiers: [Vec<TraitRef>; 5] = [
            named.into_iter().collect(),
            of_instance.map(|it| it.implements.clone()).collect(),
            enclosing.into_iter().collect(),
            bounds.map(|(_, bound)| bound.clone()).collect(),
            anywhere.collect(),
        ];
        let mut found = tiers
            .iter()
            .find(|tier| tier.iter().any(declares))
            .into_iter()
            .flatten()
            .filter(|it| declares(it));
        let Some(bound) = found.next().cloned() else {
            return Ty::opaque(format!("the associated type `{member}` is not known"));
        };
        if found.any(|other| !other.is_same(&bound)) {
            return Ty::opaque(format!("several traits have a type `{member}`"));
        }
        let ty = self.normalise(Ty::new(
            Kind::Associated(bound.id, member.into()),
            [vec![base], bound.arguments].concat(),
        ));
        environment.fixed(ty)
    }

    fn normalise(&self, ty: Ty) -> Ty {
        let (Kind::Associated(id, member), Some((base, arguments))) =
            (&ty.kind, ty.arguments.split_first())
        else {
            return ty;
        };
        if base.is_generic() {
            return ty;
        }
        if base.is_unknown() {
            return Ty::UNKNOWN;
        }
        match self.find_impl(*id, base, arguments) {
            Ok((at, bound)) => {
                let block = &self.impls[at];
                let Some(written) = block.types.get(member) else {
                    return Ty::opaque(format!("an impl lacks the type `{member}`"));
                };
                let Some(written) = written else {
                    return Ty::opaque(format!("the type `{member}` has several definitions"));
                };
                self.limited(|| {
                    self.substitute(
                        &self.resolve(
                            written,
                            &self.parent_environment(&block.module, Parent::Impl(at)),
                        ),
                        &bound,
                    )
                })
            }
            Err(reason) => Ty::opaque(reason),
        }
    }

    pub fn resolve_trait(&self, path: &Path, environment: &Environment) -> Option<TraitRef> {
        self.resolve_trait_steps(&path.segments.iter().collect::<Vec<_>>(), environment)
    }
}
