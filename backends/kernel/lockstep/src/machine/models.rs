//! Chooses the library's entry for a call, among those whose class allows it.

use super::Runner;
use super::calls::Invocation;
use crate::library::{Class, Entry};
use crate::standard;
use veq_mir::{Bindings, Kind, Type};

impl<'a> Runner<'_, 'a> {
    pub(super) fn model(&self, call: &Invocation) -> Option<(&'a Entry, Bindings)> {
        let callee = &call.callee;
        if self.machine.policy.folded.contains(callee.name()) {
            return None;
        }
        let question = self.machine.question;
        let mut fitting = (question.library).find_for_call(callee, call.signature.result.as_ref());
        fitting.find(|(entry, bindings)| match entry.class {
            Class::Revealed | Class::Model => true,
            Class::Converting => {
                !callee
                    .arguments()
                    .iter()
                    .any(|ty| ty.contains(&|it| self.is_foreign(it)))
                    && !self.side().defines(callee.last_name())
            }
            Class::Keyed => {
                bound(bindings, &["K", "Q"]).all(standard::is_key)
                    && !self.has_unsafe()
                    && !question.sees.capacity
            }
            Class::Consumer => self.is_consumable(callee, entry, bindings),
            Class::Indexed => bound(bindings, &["A", "B"]).all(|ty| self.is_indexed(ty)),
            Class::Signature => false,
        })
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
