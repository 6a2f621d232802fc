//! What the executor needs to know of types.

use super::Runner;
use crate::library::is_bound;
use crate::standard;
use crate::thread::Source;
use crate::value::Variant;
use veq_mir::{Kind, Type};
use veq_terms::Term;

const ITEM: &str = "<_ as std::iter::Iterator>::Item";
const NEXT: &str = "<_ as std::iter::Iterator>::next";

impl Runner<'_, '_> {
    /// A type in the current body, as its caller would write it.
    pub(super) fn ty(&self, written: &Type) -> Type {
        let bindings = &self.thread.top().instance.bindings;
        if bindings.is_empty() {
            return written.clone();
        }
        self.normalise(&written.substitute(bindings))
    }

    fn normalise(&self, ty: &Type) -> Type {
        if !ty.contains(&|it| it.name().starts_with('<')) {
            return ty.clone();
        }
        let mut arguments = Vec::from_iter(ty.arguments().iter().map(|it| self.normalise(it)));
        if standard::is_of_binary_trait(ty) && matches!(&arguments[..], [a, b] if a == b) {
            arguments.pop();
        }
        let item = ty.is_path(ITEM).then(|| self.item_of(&arguments)).flatten();
        item.unwrap_or_else(|| ty.with_arguments(arguments))
    }

    /// What one of the library's iterators yields, by the signature of its `next`.
    pub(super) fn item_of(&self, iterator: &[Type]) -> Option<Type> {
        let only = iterator.first()?;
        match (only.name(), only.arguments()) {
            ("std::iter::Map", [_, function]) => return self.result_of(function),
            ("std::iter::FilterMap", [_, function]) => {
                return self.result_of(function)?.arguments().first().cloned();
            }
            ("std::iter::Cloned" | "std::iter::Copied", inner) => {
                return self.item_of(inner)?.target().cloned();
            }
            _ => {}
        }
        let library = self.machine.question.library;
        let next = Type::path(NEXT, iterator.to_vec());
        let (entry, bindings) = library.find(&next).next()?;
        let item = library.plain.body(entry.real)?.locals[0]
            .arguments()
            .first()?;
        is_bound(item, &bindings).then(|| self.normalise(&item.substitute(&bindings)))
    }

    fn result_of(&self, function: &Type) -> Option<Type> {
        if let (Kind::FunctionItem, [_, pointer]) = (function.kind(), function.arguments()) {
            return pointer.arguments().last().cloned();
        }
        let (id, bindings) = self.side().closure(function)?;
        Some(self.side().program.body(id)?.locals[0].substitute(&bindings))
    }

    pub(super) fn is_in_library(&self) -> bool {
        !matches!(self.thread.top().instance.source, Source::Side(_))
    }

    /// Whether it holds no cell, and dropping it does nothing that can be seen.
    pub(super) fn is_inert(&self, ty: &Type) -> bool {
        if standard::owns_nothing(ty) || self.machine.copied.contains(ty) {
            return true;
        }
        if let Some(key) = standard::key_of_entry(ty) {
            return self.is_inert(key);
        }
        if ty.kind() == Kind::Closure {
            let captures = self.captures(ty);
            return captures.is_some_and(|all| all.iter().all(|ty| self.is_inert(ty)));
        }
        let own = self.side().definitions.types.get(ty.name());
        (standard::is_container(ty) || own.is_some_and(|own| own.is_inert))
            && ty.arguments().iter().all(|ty| self.is_inert(ty))
    }

    pub(super) fn captures(&self, closure: &Type) -> Option<Vec<Type>> {
        let (id, bindings) = self.side().closure(closure)?;
        let captures = self.side().program.captured_types(id)?.into_iter();
        Some(captures.map(|ty| ty.substitute(&bindings)).collect())
    }

    /// MIR writes the fields of a union as it does those of a struct.
    pub(super) fn may_be_union(&self, ty: &Type) -> bool {
        if ty.kind() != Kind::Path || self.is_in_library() || ty.name().starts_with("std::") {
            return false;
        }
        let own = self.side().definitions.types.get(ty.name());
        own.is_none_or(|own| own.is_union)
    }

    /// The name and the discriminant of each of an enum's variants.
    pub(super) fn variants(&mut self, name: &str) -> Option<Vec<(&str, Term)>> {
        let own = self.side().definitions.types.get(name);
        let terms = &mut self.machine.algebra.terms;
        let mut constant = |bits, number: i128| terms.constant(bits, number.cast_unsigned());
        if let Some((bits, all)) = standard::variants(name) {
            return Some(Vec::from_iter(
                all.iter().map(|&(name, it)| (name, constant(bits, it))),
            ));
        }
        let own = own?.variants.as_ref()?;
        let all = own.discriminants.iter();
        Some(Vec::from_iter(
            all.map(|(name, it)| (name.as_str(), constant(own.bits, *it))),
        ))
    }

    pub(super) fn variant(&mut self, owner: &str, name: &str) -> Variant {
        let all = self.variants(owner).unwrap_or_default();
        Variant {
            name: name.into(),
            discriminant: all.iter().find(|it| it.0 == name).map(|it| it.1),
        }
    }

    /// The variant that a path names, if its enum is known.
    pub(super) fn variant_at(&mut self, path: &Type) -> Option<Variant> {
        let (owner, name) = path.name().rsplit_once("::")?;
        Some(self.variant(owner, name)).filter(|variant| variant.discriminant.is_some())
    }

    /// Whether it is a parameter, or an associated type of one.
    pub(super) fn is_chosen_by_caller(&self, ty: &Type) -> bool {
        let owner = ty
            .arguments()
            .first()
            .filter(|_| ty.name().starts_with("<_ as "));
        ty.is_bare_name() && self.machine.parameters.contains(&ty.name())
            || owner.is_some_and(|it| self.is_chosen_by_caller(it))
    }

    /// The least size that a value of it has on any target.
    pub(super) fn least_size(ty: &Type) -> u64 {
        match (ty.kind(), ty.bits()) {
            (_, Some(bits)) => bits.div_ceil(8).into(),
            (Kind::Tuple, _) => ty.arguments().iter().map(Self::least_size).sum(),
            _ if ty.target().is_some() || standard::is_vector(ty) => u64::from(usize::BITS / 8),
            _ => 0,
        }
    }

    pub(super) fn is_parameter(&self, ty: &Type) -> bool {
        ty.kind() == Kind::Opaque
            || ty.is_bare_name() && self.machine.parameters.contains(&ty.name())
    }

    /// Whether a lawful iterator's items come from one that the caller chooses.
    pub(super) fn draws_on_parameter(&self, iterator: &Type) -> bool {
        match iterator.arguments().first() {
            Some(inner) if !standard::is_source(iterator) && !standard::is_repetition(iterator) => {
                self.draws_on_parameter(inner)
            }
            _ => self.is_parameter(iterator),
        }
    }

    /// Whether an iterator's provided methods do what their defaults do, and its adapters have
    /// nothing to drop, as std drops those in an order of its own.
    pub(super) fn is_lawful(&self, iterator: &Type, is_borrowed: bool) -> bool {
        match iterator.arguments() {
            _ if self.is_parameter(iterator) || standard::is_source(iterator) => true,
            _ if standard::is_repetition(iterator) => self.is_indexed(iterator),
            [a, b] if iterator.is_path("std::iter::Zip") => {
                self.is_indexed(a) && self.is_indexed(b)
            }
            // Its own methods leave another count behind.
            [inner] if iterator.is_path("std::iter::Take") => {
                !is_borrowed && self.is_indexed(inner)
            }
            [inner, rest @ ..] if standard::is_adapter(iterator) => {
                self.is_lawful(inner, is_borrowed) && rest.iter().all(|ty| self.is_inert(ty))
            }
            [inner] if iterator.kind() == (Kind::Reference { mutable: true }) => {
                self.is_lawful(inner, true) && !inner.contains(&standard::counts_late)
            }
            _ => false,
        }
    }

    /// Whether room for all that it says it has can be asked for. If not, `extend` panics before the
    /// first item, and a loop that pushes does not.
    pub(super) fn has_few_items(iterator: &Type) -> bool {
        let is_range = ["std::ops::Range", "std::ops::RangeInclusive"].contains(&iterator.name());
        match iterator.arguments() {
            [number] if is_range => number.bits().is_some_and(|bits| bits <= u32::BITS),
            [inner, ..] if standard::is_adapter(iterator) => Self::has_few_items(inner),
            _ if !standard::is_source(iterator) || iterator.is_path("std::ops::RangeFrom") => false,
            // Items that take up memory are as few as that is small.
            arguments => arguments.first().is_none_or(|it| Self::least_size(it) > 0),
        }
    }

    pub(super) fn is_indexed(&self, iterator: &Type) -> bool {
        let is_transparent = ["std::iter::Copied", "std::iter::Rev"].contains(&iterator.name());
        match iterator.arguments() {
            [inner] if is_transparent => self.is_indexed(inner),
            [item] if standard::is_repetition(iterator) => standard::is_copied_by_clone(item),
            _ => standard::is_indexed(iterator),
        }
    }
}
