//! The functions and constants in the bodies of the items that are being compared.

use super::Side;
use crate::standard;
use std::collections::BTreeSet;
use veq_mir::{Bindings, BodyId, Definition, Home, Kind, Type};

impl Side {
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
}
