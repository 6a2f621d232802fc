//! Compares types and bounds with each generic parameter told from the others by its place.

use super::compare::{Comparison, behind_pointers, pointee};
use super::{Condition, Head, Impl, Parameter, Signature, Slot, Type};

impl Comparison<'_> {
    /// Whether an old type and a new one are the same for all generic arguments.
    pub(super) fn are_same(&self, old: &Type, new: &Type) -> bool {
        let heads_agree = match (&old.head, &new.head) {
            (Head::Own(before), Head::Own(after)) => self.is_successor(before, after),
            (before, after) => before == after,
        };
        let mut parts = old.parts.iter().zip(&new.parts);
        heads_agree
            && old.slot == new.slot
            && old.parts.len() == new.parts.len()
            && parts.all(|(before, after)| self.are_same(before, after))
    }

    /// Whether the arguments that callers give a definition go to other places in one of its types.
    /// A parameter that only the new side has takes its default.
    pub(super) fn moves_arguments(&self, types: [&Type; 2], lists: [&[Parameter]; 2]) -> bool {
        any_leaves(types, &|old, new| match new.slot {
            Some(Slot::Outer(place)) if place >= lists[0].len() => {
                let default = lists[1].get(place).and_then(|it| it.default.as_ref());
                default.is_some_and(|it| !self.agree(old, it) || any_leaves([old, it], &is_moved))
            }
            _ => is_moved(old, new),
        })
    }

    /// The same for a function or an associated item. One that takes its arguments in a new way, as in
    /// `I` for `&[T]`, has parameters that stand for other things.
    pub(super) fn moves_arguments_of(&self, [old, new]: [&Signature; 2]) -> bool {
        if old.parameters.len() != new.parameters.len() || old.inputs.len() != new.inputs.len() {
            return false;
        }
        let both = old.inputs.iter().zip(&new.inputs);
        let inputs = Vec::from_iter(both.map(|((_, before), (_, after))| [before, after]));
        let is_swapped =
            |old: &Type, new: &Type| old.slot.zip(new.slot).is_some_and(|(a, b)| a != b);
        if inputs.iter().any(|types| any_leaves(*types, &is_swapped)) {
            return true;
        }
        let is_reworked = inputs.iter().any(|types| any_leaves(*types, &is_moved));
        !is_reworked && any_leaves([&old.output, &new.output], &is_moved)
    }

    /// Whether an old impl and a new one give their methods to the same types.
    pub(super) fn cover_alike(&self, [old, new]: [&Impl; 2]) -> bool {
        let [before, after] = [old, new].map(|block| {
            let conditions = block.conditions.iter();
            Vec::from_iter(conditions.filter(|it| !block.is_on_trait_argument(it)))
        });
        let is_same = |old: &Condition, new: &Condition| {
            self.are_same(&old.subject, &new.subject) && self.are_same(&old.bound, &new.bound)
        };
        // Every type that the old side's callers can write meets these.
        let given = match &old.self_type.head {
            Head::Own(path) if old.self_type.has_plain_arguments() => {
                let declared = self.sides[0].definitions.get(path);
                declared.map_or(&[][..], |it| &it.conditions)
            }
            _ => &[],
        };
        let is_kept = |a: &&Condition| given.contains(a) || after.iter().any(|b| is_same(a, b));
        let is_known = |b: &&Condition| before.iter().any(|a| is_same(a, b));
        self.are_same(&old.self_type, &new.self_type)
            && before.iter().all(is_kept)
            && after.iter().all(is_known)
    }
}

impl Impl {
    /// rustc picks a method before it knows those arguments.
    fn is_on_trait_argument(&self, condition: &Condition) -> bool {
        condition.subject.slot.is_some_and(|slot| {
            let has = |written: &Type| written.slots().contains(&slot);
            self.implemented.as_ref().is_some_and(has) && !has(&self.self_type)
        })
    }
}

impl Type {
    /// Whether its arguments are the parameters around it, in their order.
    pub(super) fn has_plain_arguments(&self) -> bool {
        let mut parts = self.parts.iter().enumerate();
        parts.all(|(place, part)| part.slot == Some(Slot::Outer(place)))
    }
}

/// Whether a parameter stands where another does, or a type that is surely not it.
pub(super) fn is_moved(old: &Type, new: &Type) -> bool {
    let is_known = |it: &Type| {
        it.slot.is_some() || !matches!(it.head, Head::Parameter | Head::Erased | Head::Unknown)
    };
    old.slot != new.slot && is_known(old) && is_known(new)
}

/// Walks two types in step, and tests each place where either has a parameter.
pub(super) fn any_leaves(types: [&Type; 2], test: &dyn Fn(&Type, &Type) -> bool) -> bool {
    let [old, new] = types.map(behind_pointers);
    if old.slot.is_some() || new.slot.is_some() {
        return test(old, new);
    }
    let [(old_head, old_parts), (new_head, new_parts)] = [old, new].map(pointee);
    let is_alike = match (&old_head, &new_head) {
        (Head::Own(_), Head::Own(_)) => true,
        // Their parts are traits, whose order means nothing.
        (Head::Erased, Head::Erased) => {
            return old_parts.iter().any(|before| {
                let mut namesakes = new_parts
                    .iter()
                    .filter(|it| it.head == before.head)
                    .peekable();
                namesakes.peek().is_some()
                    && namesakes.all(|after| any_leaves([before, after], test))
            });
        }
        _ => old_head == new_head,
    };
    let mut parts = old_parts.iter().zip(new_parts);
    is_alike && parts.any(|(before, after)| any_leaves([before, after], test))
}
