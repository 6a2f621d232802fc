//! One side's code, and which of its bodies a path leads to.

use crate::standard;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use veq_mir::{Bindings, BodyId, Definition, Definitions, Home, Kind, Owner, Program, Type};

pub struct Side {
    pub(crate) program: Program,
    pub(crate) definitions: Definitions,
    by_name: FxHashMap<String, Vec<usize>>,
}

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
    pub fn new(program: Program, definitions: Definitions) -> Side {
        let mut by_name: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (index, definition) in definitions.values.iter().enumerate() {
            let named = by_name.entry(definition.name.clone()).or_default();
            named.push(index);
        }
        Side {
            program,
            definitions,
            by_name,
        }
    }

    /// That of an item of the side's inventory.
    pub(crate) fn definition(&self, item: usize) -> Option<&Definition> {
        let values = &self.definitions.values;
        let found = values.binary_search_by_key(&item, |it| it.item).ok()?;
        Some(&values[found])
    }

    /// The item whose body a closure's follows, and whose name it starts with.
    pub(crate) fn item_around(&self, closure: BodyId) -> Option<usize> {
        let values = &self.definitions.values;
        let before = values.partition_point(|it| self.program.at_offset(it.offset) < Some(closure));
        let definition = values.get(before.checked_sub(1)?)?;
        let outer = self
            .program
            .name(self.program.at_offset(definition.offset)?);
        let rest = self.program.name(closure).strip_prefix(outer)?;
        rest.starts_with("::").then_some(definition.item)
    }

    /// Whether only closures and async blocks lie between a body and an item.
    pub(crate) fn is_directly_in(&self, body: BodyId, item: usize) -> bool {
        let outer = self
            .definition(item)
            .and_then(|it| self.program.at_offset(it.offset));
        let rest = outer.and_then(|it| self.program.name(body).strip_prefix(self.program.name(it)));
        self.item_around(body) == Some(item)
            && rest.is_some_and(|it| it.split("::").skip(1).all(|it| it.starts_with("{closure#")))
    }

    /// Whether a path may lead to a function that is nested in one of some items. If so, its body,
    /// unless that cannot be told.
    pub(crate) fn nested(
        &self,
        path: &Type,
        items: &BTreeSet<usize>,
    ) -> Option<Option<(BodyId, Bindings)>> {
        let found = self.nested_definition(path, items)?;
        let body = || {
            let only = found?;
            let id = self.program.at_offset(only.offset)?;
            let is_vague = |ty: &Type| ty.contains(&|it| it.kind() == Kind::Opaque);
            let own = path.arguments().len().checked_sub(only.generics.len())?;
            let arguments = path.arguments()[own..].iter().cloned();
            let names = only.generics.iter().map(|name| name.as_str().into());
            let is_clear = !self.program.body(id)?.locals.iter().any(is_vague);
            is_clear.then(|| (id, names.zip(arguments).collect()))
        };
        Some(body())
    }

    /// The same for a constant. Also gives the hashes of what it may be made from, if it is plain data.
    pub(crate) fn nested_constant(
        &self,
        path: &Type,
        items: &BTreeSet<usize>,
    ) -> Option<(Option<BodyId>, Option<String>)> {
        let only = self.nested_definition(path, items)?;
        let sources = self.nested_namesakes(path, items).map(|it| {
            let body = self.program.body(self.program.at_offset(it.offset)?)?;
            match &it.home {
                Home::Nested { sources, .. } if standard::is_plain(&body.locals[0]) => {
                    Some(sources.as_str())
                }
                _ => None,
            }
        });
        Some((
            only.and_then(|it| self.program.at_offset(it.offset)),
            sources.collect(),
        ))
    }

    fn nested_definition(
        &self,
        path: &Type,
        items: &BTreeSet<usize>,
    ) -> Option<Option<&Definition>> {
        let (prefix, _) = path.name().rsplit_once("::")?;
        let mut meant = self.nested_namesakes(path, items);
        let only = meant.next()?;
        let outer = self.definition(only.item);
        let is_in_method = |outer: &Definition| {
            let is_unique = matches!(
                only.home,
                Home::Nested {
                    is_unique: true,
                    ..
                }
            );
            is_unique
                && prefix.starts_with("<_ as ")
                && prefix.ends_with(&format!(">::{}", outer.name))
        };
        let is_clear = outer.is_some_and(|it| self.leads_to(prefix, path, it) || is_in_method(it));
        Some((is_clear && meant.next().is_none()).then_some(only))
    }

    fn nested_namesakes<'s>(
        &'s self,
        path: &Type,
        items: &BTreeSet<usize>,
    ) -> impl Iterator<Item = &'s Definition> {
        let (prefix, name) = path.name().rsplit_once("::").unwrap_or_default();
        self.definitions.nested.iter().filter(move |it| {
            let outer = self.definition(it.item).filter(|_| it.name == name);
            let is_inside = |outer: &Definition| prefix.split("::").any(|word| word == outer.name);
            items.contains(&it.item) && outer.is_some_and(is_inside)
        })
    }

    /// Whether the start of a path is that of a function, and of no namesake.
    fn leads_to(&self, prefix: &str, path: &Type, function: &Definition) -> bool {
        let is_only = self
            .by_name
            .get(&function.name)
            .is_some_and(|all| all.len() == 1);
        match &function.home {
            Home::Free(whole) => whole == prefix,
            Home::Impl { owner, .. } => {
                let is_own = prefix.starts_with(&format!("{owner}::"))
                    || path.arguments().first().is_some_and(|it| it.is_path(owner));
                is_only && is_own
            }
            Home::Method { .. } | Home::Nested { .. } | Home::Other => false,
        }
    }

    pub(crate) fn defines(&self, name: &str) -> bool {
        self.by_name.contains_key(name)
    }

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

    pub(crate) fn closure(&self, closure: &Type) -> Option<(BodyId, Bindings)> {
        let bodies = self.program.closures(closure).iter();
        let mut fitting = bodies.filter_map(|(pattern, body)| {
            let mut bindings = Bindings::new();
            let is_variable = |ty: &Type| !self.definitions.types.contains_key(ty.name());
            let fits = pattern.unify(closure, &is_variable, &mut bindings);
            fits.then_some((*body, bindings))
        });
        let only = fitting.next()?;
        fitting.next().is_none().then_some(only)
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
