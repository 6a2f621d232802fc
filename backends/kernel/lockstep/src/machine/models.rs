//! Chooses the library's entry for a call, among those whose class allows it.

use super::Runner;
use super::calls::Invocation;
use crate::library::{Class, Entry};
use crate::standard;
use veq_mir::{Bindings, Kind, Type};

impl<'a> Runner<'_, 'a> {
    pub(super) fn model(&self, call: &Invocation) -> Option<(&'a Entry, Bindings)> {
        let callee = &call.callee;
        // A model that makes its own call again has nothing to say of this one.
        let is_passed_on =
            self.is_in_library() && self.thread.top().callee.as_ref() == Some(callee);
        if is_passed_on || self.machine.policy.folded.contains(callee.name()) {
            return None;
        }
        let question = self.machine.question;
        let mut fitting = (question.library).find_for_call(callee, call.signature.result.as_ref());
        fitting.find(|(entry, bindings)| match entry.class {
            Class::Revealed | Class::Model | Class::Synonym => true,
            Class::Owning => {
                !self.has_unsafe() && bound(bindings, &["P"]).all(|ty| self.is_inert(ty))
            }
            Class::Lawful if self.may_break_law(callee) => false,
            Class::Lawful => match callee.last_name() {
                "clone" => bound(bindings, &["T"])
                    .all(|ty| self.is_parameter(ty) && self.machine.copied.contains(ty)),
                _ => bound(bindings, &["T"]).all(|ty| self.is_chosen_by_caller(ty)),
            },
            Class::Filling
                if callee.last_name() == "collect" && !self.collects_as(entry, callee) =>
            {
                false
            }
            Class::Filling => {
                !self.machine.algebra.keeps_capacity
                    && bound(bindings, &["P"]).all(|ty| self.is_inert(ty))
                    && bound(bindings, &["C"]).all(standard::is_copied_by_clone)
                    && bound(bindings, &["I"])
                        .all(|ty| self.is_lawful(ty, false) && Self::has_few_items(ty))
            }
            Class::Converting => {
                !callee
                    .arguments()
                    .iter()
                    .any(|ty| ty.contains(&|it| self.is_foreign(it)))
                    && !self.side().definitions.written.contains(callee.last_name())
            }
            Class::Keyed => {
                bound(bindings, &["K", "Q"]).all(standard::is_key)
                    && !self.has_unsafe()
                    && !question.sees.capacity
            }
            Class::Consumer => self.is_consumable(callee, entry, bindings),
            Class::Indexed => {
                bound(bindings, &["A", "B"]).all(|ty| self.is_indexed(ty))
                    && bound(bindings, &["C"]).all(standard::is_copied_by_clone)
            }
            Class::Signature => false,
        })
    }

    /// Whether a call's loop is right only if a type parameter's provided methods are their defaults.
    pub(super) fn trusts_iterator(&self, entry: &Entry, bindings: &Bindings) -> bool {
        entry.class == Class::Consumer
            && bound(bindings, &["I"]).any(|ty| self.draws_on_parameter(ty))
    }

    /// Whether one of the crate's own impls may break the law that a call's model rests on.
    fn may_break_law(&self, callee: &Type) -> bool {
        let names: &[&str] = match callee.last_name() {
            "gt" | "ge" => &["partial_cmp", "lt", "le", "gt", "ge"],
            name => &[name],
        };
        let mut sides = self.machine.question.sides.iter();
        sides.any(|side| {
            names
                .iter()
                .any(|it| side.definitions.written.contains(*it))
        })
    }

    /// A path does not say from what items it collects, and any crate may write an impl for its own.
    fn collects_as(&self, entry: &Entry, callee: &Type) -> bool {
        let [iterator, collection] = callee.arguments() else {
            return false;
        };
        let Some(item) = self.item_of(std::slice::from_ref(iterator)) else {
            return false;
        };
        let body = self.machine.question.library.plain.body(entry.body);
        match collection.arguments() {
            [element] => *element == item,
            _ => {
                let taken = Type::path("std::option::Option", vec![item.clone()]);
                standard::is_plain(&item) && body.is_some_and(|it| it.locals.contains(&taken))
            }
        }
    }

    /// Whether a crate other than std and the side may have written impls for it.
    fn is_foreign(&self, ty: &Type) -> bool {
        match ty.kind() {
            Kind::Opaque | Kind::Dynamic => true,
            Kind::Path => {
                !ty.name().starts_with("std::")
                    && !self.side().definitions.types.contains_key(ty.name())
            }
            _ => false,
        }
    }

    fn is_consumable(&self, callee: &Type, entry: &Entry, bindings: &Bindings) -> bool {
        let [iterator, rest @ ..] = callee.arguments() else {
            return false;
        };
        // The user may have written the `Sum` for an item of another type.
        if callee.last_name() == "sum" {
            let Some(item) = self.item_of(std::slice::from_ref(iterator)) else {
                return false;
            };
            if !rest
                .iter()
                .all(|sum| [sum.clone(), Type::reference(false, sum.clone())].contains(&item))
            {
                return false;
            }
        }
        let body = self.machine.question.library.plain.body(entry.body);
        let is_borrowed = body.is_none_or(|body| body.locals[1].target().is_some());
        let is_plain_callable = |ty: &Type| {
            matches!(ty.kind(), Kind::Closure | Kind::FunctionItem) && self.is_inert(ty)
        };
        self.is_lawful(iterator, is_borrowed) && bound(bindings, &["F"]).all(is_plain_callable)
    }
}

/// What those of an entry's parameters stand for that have these names.
fn bound<'b>(bindings: &'b Bindings, names: &'b [&str]) -> impl Iterator<Item = &'b Type> {
    let named = bindings.iter().filter(|(name, _)| names.contains(&&**name));
    named.map(|(_, ty)| ty)
}
