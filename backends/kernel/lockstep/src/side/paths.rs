//! Which of a side's functions or constants a path leads to.

use super::Side;
use veq_mir::{Bindings, BodyId, Definition, Home, Kind, Owner, Type};

/// The types at a call: those of the arguments that have one, and that of the result.
#[derive(Default)]
pub(crate) struct Signature {
    pub parameters: Vec<Option<Type>>,
    pub result: Option<Type>,
}

pub(crate) struct Resolved {
    pub item: usize,
    pub body: BodyId,
    pub bindings: Bindings,
}

impl Side {
    /// The function or constant at a path, if only one of the side's own can be meant. `parameters`
    /// are the generic ones that the path may have.
    pub(crate) fn resolve(
        &self,
        path: &Type,
        signature: &Signature,
        parameters: &[&str],
    ) -> Option<Resolved> {
        let named = self.by_name.get(path.last_name())?.iter();
        let named = named.map(|&index| &self.definitions.values[index]);
        let is_told = |it: &&Definition| match it.home {
            Home::Method { .. } => self.is_told_by_receiver(it, path, parameters),
            _ => true,
        };
        let mut fitting = named
            .filter(is_told)
            .filter_map(|it| self.fit(it, path, signature));
        let only = fitting.next()?;
        fitting.next().is_none().then_some(only)
    }

    /// The bodies that a path may lead to, found without reading them.
    pub(crate) fn candidates(&self, path: &Type) -> impl Iterator<Item = BodyId> {
        let named = self.by_name.get(path.last_name()).into_iter().flatten();
        let named = named.map(|&index| &self.definitions.values[index]);
        let fitting = named.filter(move |it| match &it.home {
            Home::Free(whole) => whole == path.name(),
            Home::Impl {
                owner,
                arguments,
                of_trait,
                ..
            } => split(path, owner, arguments.len(), of_trait.as_deref()).is_some(),
            Home::Method { of_trait, .. } => path.name().starts_with(&format!("<_ as {of_trait}>")),
            Home::Nested { .. } | Home::Other => false,
        });
        fitting.filter_map(|it| self.program.at_offset(it.offset))
    }

    /// The type that a method's impl is for.
    fn receiver(&self, method: &Definition) -> Option<Type> {
        let Home::Method { owner, .. } = &method.home else {
            return None;
        };
        let first = || {
            self.program
                .body(self.program.at_offset(method.offset)?)?
                .locals
                .get(1)
        };
        match owner {
            Owner::Primitive(name) => Type::primitive(name),
            Owner::Receiver => first().cloned(),
            Owner::BorrowedReceiver => first()?.target().cloned(),
        }
    }

    /// Whether no other impl of a method's trait, of this crate or of another, can be for a path's type.
    fn is_told_by_receiver(&self, method: &Definition, path: &Type, parameters: &[&str]) -> bool {
        let (
            Home::Method {
                of_trait,
                trait_arguments,
                impls,
                ..
            },
            Some(own),
        ) = (&method.home, path.arguments().first())
        else {
            return false;
        };
        if path.name() != format!("<_ as {of_trait}>::{}", method.name) {
            return false;
        }
        // Another crate can write an impl for its own type, also behind a pointer.
        let is_unknown = |ty: &Type| {
            ty.kind() == Kind::Opaque
                || is_computed(ty)
                || ty.is_bare_name() && parameters.contains(&ty.name())
        };
        let mut given = path
            .arguments()
            .iter()
            .take(1 + trait_arguments)
            .map(innermost);
        let is_open = given.any(|ty| is_unknown(ty) || ty.kind() == Kind::Dynamic);
        // std has an impl for each iterator, and none for a `&` to a type of this crate's.
        let is_beside_std = own.kind() == (Kind::Reference { mutable: false })
            && self
                .definitions
                .types
                .contains_key(own.arguments()[0].name());
        let is_of_trait = |it: &&Definition| matches!(&it.home, Home::Method { of_trait: other, .. } if other == of_trait);
        let named = self.by_name[&method.name].iter();
        let others = named
            .map(|&index| &self.definitions.values[index])
            .filter(is_of_trait);
        let is_apart = |other: &&Definition| {
            let is_variable =
                |ty: &Type| is_unknown(ty) || other.outer_generics.iter().any(|it| it == ty.name());
            self.receiver(other)
                .is_some_and(|it| !may_be_equal(&it, own, &is_variable))
        };
        let apart = others.filter(|it| it.item != method.item).filter(is_apart);
        !is_open && (is_beside_std || !of_trait.starts_with("std::")) && apart.count() + 1 == *impls
    }

    fn fit(&self, definition: &Definition, path: &Type, signature: &Signature) -> Option<Resolved> {
        let mut bindings = Bindings::new();
        let own_arguments = match &definition.home {
            Home::Free(whole) if whole == path.name() => path.arguments(),
            Home::Impl {
                owner,
                arguments,
                of_trait,
                ..
            } => {
                let (given, rest) = split(path, owner, arguments.len(), of_trait.as_deref())?;
                for (parameter, argument) in arguments.iter().zip(given) {
                    bindings.push((parameter.as_deref()?.into(), argument.clone()));
                }
                rest
            }
            Home::Method {
                trait_arguments, ..
            } => {
                let (own, rest) = path.arguments().split_first()?;
                let is_variable = |ty: &Type| {
                    definition
                        .outer_generics
                        .iter()
                        .any(|name| name == ty.name())
                };
                let fits = self
                    .receiver(definition)?
                    .unify(own, &is_variable, &mut bindings);
                // MIR leaves out a trait's argument that is its default.
                let count = trait_arguments + definition.generics.len();
                if !fits || *trait_arguments > 0 && rest.len() != count {
                    return None;
                }
                &rest[*trait_arguments..]
            }
            _ => return None,
        };
        // A trait's arguments come first. Parameters written `impl Trait` come last.
        let skipped = match definition.home {
            Home::Impl {
                has_trait_arguments,
                ..
            } => usize::from(has_trait_arguments),
            _ => 0,
        };
        let own_arguments = own_arguments.get(skipped..)?;
        let unnamed = own_arguments.len().checked_sub(definition.generics.len())?;
        let own_arguments = own_arguments.iter();
        let names = definition.generics.iter().map(|name| name.as_str().into());
        bindings.extend(names.zip(own_arguments.cloned()));

        let id = self.program.at_offset(definition.offset)?;
        let body = self.program.body(id)?;
        let generics = || definition.outer_generics.iter().chain(&definition.generics);
        let is_variable =
            |ty: &Type| ty.kind() == Kind::Opaque || generics().any(|name| name == ty.name());
        let actual = [&signature.result].into_iter().chain(&signature.parameters);
        for (declared, actual) in body.locals.iter().zip(actual) {
            let is_comparable = !declared.contains(&is_computed) || skipped > 0;
            let fits = match actual {
                Some(actual) => {
                    !is_comparable || declared.unify(actual, &is_variable, &mut bindings)
                }
                None => skipped == 0,
            };
            if !fits {
                return None;
            }
        }
        let is_bound = |name: &str| bindings.iter().any(|(bound, _)| **bound == *name);
        let is_unbound = |ty: &Type| ty.kind() == Kind::Opaque && !is_bound(ty.name());
        let opaque = bindings
            .iter()
            .filter(|(name, _)| name.starts_with("impl "));
        let is_whole = body.parameters == signature.parameters.len()
            && opaque.count() == unnamed
            && generics().all(|name| is_bound(name))
            && !body.locals.iter().any(|ty| ty.contains(&is_unbound));
        is_whole.then_some(Resolved {
            item: definition.item,
            body: id,
            bindings,
        })
    }
}

/// Only paths, pointers and numbers are told apart, by their heads.
fn may_be_equal(a: &Type, b: &Type, is_variable: &impl Fn(&Type) -> bool) -> bool {
    let is_told = |ty: &Type| {
        let is_named = matches!(
            ty.kind(),
            Kind::Path | Kind::Reference { .. } | Kind::Str | Kind::Slice
        );
        (is_named || ty.bits().is_some()) && !is_variable(ty) && !ty.name().contains('{')
    };
    let mut parts = a.arguments().iter().zip(b.arguments());
    // MIR leaves out the arguments that are their defaults.
    !is_told(a)
        || !is_told(b)
        || a.name() == b.name() && parts.all(|(a, b)| may_be_equal(a, b, is_variable))
}

/// A type without the pointers that count as another crate's own if their target is.
fn innermost(mut ty: &Type) -> &Type {
    while let Some(inner) = ty
        .arguments()
        .first()
        .filter(|_| ty.target().is_some() || ty.is_path("std::pin::Pin"))
    {
        ty = inner;
    }
    ty
}

/// An associated type, which a caller may know under another name.
fn is_computed(ty: &Type) -> bool {
    ty.kind() == Kind::Path && ty.name().starts_with("<_ as ")
}

/// The arguments that a path gives to `owner`, and its others, if it leads into an impl for that.
fn split<'a>(
    path: &'a Type,
    owner: &str,
    count: usize,
    of_trait: Option<&str>,
) -> Option<(&'a [Type], &'a [Type])> {
    let (prefix, _) = path.name().rsplit_once("::")?;
    if prefix == owner && of_trait.is_none() {
        return path.arguments().split_at_checked(count);
    }
    let is_qualified = match (prefix.strip_prefix("<_ as "), of_trait) {
        (Some(written), Some(name)) => {
            match (written.strip_suffix('>')?, name.strip_prefix("std::")) {
                (written, Some(last)) => {
                    written.starts_with("std::") && written.rsplit("::").next()? == last
                }
                (written, None) => written == name,
            }
        }
        (None, None) => prefix.ends_with("<_>"),
        _ => false,
    };
    let (own, rest) = path.arguments().split_first()?;
    let is_owner = own.is_path(owner) && own.arguments().len() == count;
    (is_qualified && is_owner).then_some((own.arguments(), rest))
}
