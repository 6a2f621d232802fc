//! Drops. One that only frees memory is nothing. Any other is an event, of the smallest part that has
//! something to drop, so that dropping `Some(x)` is dropping `x`.

use super::Runner;
use super::places::{Access, Target};
use crate::standard;
use crate::stop::{Flow, operation};
use crate::value::{Field, Root, Step, WORD};
use veq_mir::{Kind, Place, Type};

impl Runner<'_, '_> {
    pub(super) fn drop(&mut self, place: &Place) -> Flow<()> {
        let mut ty = self.ty(&place.ty);
        let mut target = self.locate(place, Access::Write)?;
        while self.has_something_to_drop(&ty) {
            let Some(mut parts) = self.parts(&target, &ty)? else {
                return self.drop_whole(target, ty);
            };
            parts.retain(|(_, ty)| self.has_something_to_drop(ty));
            let Some((field, inner)) = parts.pop() else {
                break;
            };
            if !parts.is_empty() {
                return self.drop_whole(target, ty);
            }
            target = self.extend(target, Step::Field(field))?;
            ty = inner;
        }
        Ok(())
    }

    /// Unsafe code can tell when a buffer is freed.
    pub(super) fn has_something_to_drop(&self, ty: &Type) -> bool {
        !self.is_inert(ty) || self.has_unsafe() && self.may_free(ty)
    }

    fn may_free(&self, ty: &Type) -> bool {
        if ty.kind() == Kind::Closure {
            let captures = self.captures(ty);
            return captures.is_none_or(|all| all.iter().any(|ty| self.may_free(ty)));
        }
        let is_inline = matches!(ty.kind(), Kind::Tuple | Kind::Array)
            || standard::payloads(ty).is_some()
            || standard::is_adapter(ty)
            || standard::is_repetition(ty)
            || standard::is_indexed(ty);
        let is_simple = standard::owns_nothing(ty)
            || self.machine.copied.contains(ty)
            || standard::is_marker(ty)
            || (self.side().definitions.types.get(ty.name())).is_some_and(|it| it.has_no_buffer);
        !is_simple && (!is_inline || ty.arguments().iter().any(|ty| self.may_free(ty)))
    }

    /// The fields of a value whose type does nothing but drop those.
    fn parts(&mut self, target: &Target, ty: &Type) -> Flow<Option<Vec<(Field, Type)>>> {
        let numbered = |types: Vec<Type>| Some((0..).map(Field::at).zip(types).collect());
        if ty.kind() == Kind::Tuple || standard::is_adapter(ty) {
            return Ok(numbered(ty.arguments().to_vec()));
        }
        if ty.kind() == Kind::Closure {
            return Ok(self.captures(ty).and_then(numbered));
        }
        let Some(payloads) = standard::payloads(ty) else {
            return Ok(None);
        };
        let value = self.read(target)?;
        let discriminant = self.discriminant(&value, ty, Some(WORD))?;
        for &(name, argument) in payloads {
            let Some(known) = self.variant(ty.name(), name).discriminant else {
                return Ok(None);
            };
            let is_this = self.terms().eq(discriminant, known);
            if self.decide(is_this)? {
                // `ControlFlow<B>` leaves out a `()`.
                let payload = ty.arguments().get(argument).cloned();
                let field = Field::Member(Some(name.into()), 0);
                return Ok(Some(Vec::from_iter(payload.map(|ty| (field, ty)))));
            }
        }
        Ok(Some(Vec::new()))
    }

    /// A `Drop` can tell where its value lies, if other code has seen that place.
    fn drop_whole(&mut self, target: Target, ty: Type) -> Flow<()> {
        let is_seen = match &target {
            Target::Mutable(location) => match location.root {
                Root::Slot(id) => self.slot(id)?.address.is_some(),
                Root::Heap(_) => true,
            },
            Target::Frozen(_) => false,
        };
        if is_seen && !standard::is_owning_pointer(&ty) {
            return operation("drop in place", vec![ty], vec![Self::reference(target)]);
        }
        let value = self.read(&target)?;
        operation("drop", vec![ty], vec![value])
    }
}
