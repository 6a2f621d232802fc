//! The functions of std that the executor does itself: formatting, texts and sizes.

use super::Runner;
use super::calls::Invocation;
use crate::standard;
use crate::stop::Flow;
use crate::value::{Field, Record, Value, Variant, WORD};
use std::rc::Rc;
use veq_mir::{Kind, Type};
use veq_terms::Term;

impl Runner<'_, '_> {
    pub(super) fn builtin(&mut self, call: &Invocation) -> Flow<Option<Value>> {
        let (name, types) = (call.callee.name(), call.callee.arguments());
        if let (Some(name), [ty]) = (name.strip_prefix("std::intrinsics::"), types) {
            return Ok(self.intrinsic(name, ty, &call.arguments));
        }
        let is_text = |ty: &Type| ty.kind() == Kind::Str;
        Ok(Some(match (name, types, &call.arguments[..]) {
            ("std::intrinsics::cold_path", ..) => Value::unit(),
            // Only an iterator can be its own `IntoIter`.
            ("<_ as std::iter::IntoIterator>::into_iter", [ty], [value])
                if call.signature.result.as_ref() == Some(ty) =>
            {
                value.clone()
            }
            ("std::ptr::null" | "std::ptr::null_mut", ..) => Value::Token(self.null()),
            ("std::mem::size_of", [ty], []) => self.size_of(ty)?,
            ("<_ as std::cmp::PartialEq>::eq", [ty], [a, b]) if is_text(ty) => {
                let [a, b] = [self.target(a, ty)?, self.target(b, ty)?];
                Value::Scalar(self.equal_texts(&a, &b)?)
            }
            ("<_ as std::borrow::ToOwned>::to_owned", [ty], [text])
                if is_text(ty) && !self.has_unsafe() =>
            {
                let text = self.target(text, ty)?;
                self.owner_of(text)?
            }
            ("<_ as std::ops::Deref>::deref", [ty], [handle])
                if standard::is_handle(ty) && !self.has_unsafe() =>
            {
                let handle = self.target(handle, ty)?;
                let handle = self.algebra().encode(&handle)?;
                self.algebra().applied("deref", &[handle])
            }
            ("std::fmt::rt::Argument::new_display", [ty], [value]) => {
                self.formatted("Display", ty, value)?
            }
            ("std::fmt::rt::Argument::new_debug", [ty], [value]) => {
                self.formatted("Debug", ty, value)?
            }
            ("std::fmt::Arguments::new" | "std::fmt::Arguments::from_str", _, parts) => {
                let any = Type::tuple(Vec::new());
                let parts = parts.iter().map(|part| self.target(part, &any));
                tagged(name, parts.collect::<Flow<Vec<_>>>()?)
            }
            _ => return Ok(None),
        }))
    }

    fn size_of(&mut self, ty: &Type) -> Flow<Value> {
        if let Some(bits) = ty.bits() {
            return Ok(Value::Scalar(self.algebra().word(bits.div_ceil(8).into())));
        }
        let name = format!("size of {}", self.machine.name_of(ty)?);
        Ok(Value::Scalar(self.terms().apply(&name, &[], WORD)))
    }

    /// What a `&` points to.
    pub(super) fn target(&mut self, reference: &Value, ty: &Type) -> Flow<Value> {
        let target = self.deref(reference, &Type::reference(false, ty.clone()))?;
        self.read(&target)
    }

    /// An argument of `format_args!`. A reference is formatted as its target is, and std's plain
    /// types are formatted by their contents alone.
    fn formatted(&mut self, how: &str, ty: &Type, reference: &Value) -> Flow<Value> {
        let (mut ty, mut reference) = (ty.clone(), reference.clone());
        while let (Kind::Reference { mutable }, [inner]) = (ty.kind(), ty.arguments()) {
            reference = self.target(&reference, &ty)?;
            if mutable {
                let target = self.deref(&reference, &ty)?;
                reference = self.borrow(target)?;
            }
            ty = inner.clone();
        }
        if standard::is_plain(&ty) && (!self.has_unsafe() || ty.bits().is_some()) {
            reference = self.target(&reference, &ty)?;
            reference = self.coerce(reference, &ty)?;
            if ty.is_path("std::string::String") {
                reference = self.algebra().field(&reference, &Field::Contents)?;
                ty = Type::new(Kind::Str, "str", Vec::new());
            }
        }
        let name = format!("{how} {}", self.machine.name_of(&ty)?);
        Ok(tagged(&name, [reference]))
    }

    fn equal_texts(&mut self, a: &Value, b: &Value) -> Flow<Term> {
        let (bytes, other) = match (a, b) {
            (Value::List(bytes), other) | (other, Value::List(bytes)) => (bytes.clone(), other),
            _ => {
                let mut both = [self.algebra().encode(a)?, self.algebra().encode(b)?];
                both.sort();
                return Ok(self.terms().apply("equal texts", &both, 1));
            }
        };
        let lengths = [
            self.algebra().length(other)?,
            self.algebra().word(bytes.len() as u64),
        ];
        let mut all = vec![self.terms().eq(lengths[0], lengths[1])];
        for (index, byte) in (0..).zip(bytes.iter()) {
            let algebra = self.algebra();
            let index = algebra.word(index);
            let found = algebra.element(other, index)?;
            let both = [algebra.scalar(byte, 8)?, algebra.scalar(&found, 8)?];
            all.push(algebra.terms.eq(both[0], both[1]));
        }
        Ok(self.terms().all(all))
    }

    /// A `Vec` or a `String` with no spare capacity. The base of such an owner stands for its capacity,
    /// where that is kept.
    pub(super) fn owner_of(&mut self, items: Value) -> Flow<Value> {
        let length = self.algebra().length(&items)?;
        let mut owner = Record::based_on(self.algebra().apply("capacity", &[length]));
        owner.base.take_if(|_| !self.machine.algebra.keeps_capacity);
        owner.fields.insert(Field::Contents, items);
        Ok(Value::Record(Rc::new(owner)))
    }
}

/// A value of one of std's opaque types, by how it was made.
fn tagged(name: &str, parts: impl IntoIterator<Item = Value>) -> Value {
    let variant = Variant {
        name: name.into(),
        discriminant: None,
    };
    Value::Record(Rc::new(Record::whole(Some(variant), parts)))
}
