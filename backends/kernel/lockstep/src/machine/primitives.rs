//! The primitives that the library's models are built from.

use super::Runner;
use super::calls::Invocation;
use super::places::Target;
use crate::stop::{Flow, Stop, unsupported};
use crate::value::{Field, Location, Record, Sequence, Step, Value, WORD};
use std::rc::Rc;
use veq_mir::{Kind, Type};
use veq_terms::Term;

impl Runner<'_, '_> {
    pub(super) fn primitive(&mut self, name: &str, call: &Invocation) -> Flow<Value> {
        let first = match (call.arguments.first(), call.signature.parameters.first()) {
            (Some(pointer), Some(Some(ty))) if !["identity", "is_known"].contains(&name) => {
                Some(self.deref(pointer, ty)?)
            }
            _ => None,
        };
        match (name, first, &call.arguments[..]) {
            ("impossible", ..) => Err(Stop::Impossible),
            ("identity", _, [value]) => Ok(value.clone()),
            ("is_known", _, [number]) => {
                let number = self.algebra().scalar(number, WORD)?;
                let is_known = self.terms().is_const(number);
                Ok(Value::Scalar(self.terms().constant(1, is_known.into())))
            }
            ("copy", Some(place), _) => self.read(&place),
            ("subslice" | "subslice_mut", Some(slice), [_, from, to]) => {
                let start = self.algebra().scalar(from, WORD)?;
                let end = self.algebra().scalar(to, WORD)?;
                let length = self.terms().sub(end, start);
                let part = self.extend(slice, Step::Range { start, length });
                part.map(Self::reference)
            }
            ("contents" | "contents_mut", Some(owner), _) => {
                let Some(ty) = &call.signature.result else {
                    return unsupported("a primitive of an unknown type");
                };
                let contents = Self::reference(self.contents(owner)?);
                let slice = self.deref(&contents, ty)?;
                match name {
                    "contents" => self.borrow(slice),
                    _ => Ok(Self::reference(slice)),
                }
            }
            ("replace", Some(Target::Mutable(place)), [_, value]) => {
                let old = self.load(&place)?;
                self.store(&place, value.clone())?;
                Ok(old)
            }
            ("swap", Some(Target::Mutable(a)), [_, b]) => {
                let ty = Type::reference(true, call.callee.arguments()[0].clone());
                let Target::Mutable(b) = self.deref(b, &ty)? else {
                    return unsupported("a swap through a `&`");
                };
                let [first, second] = [self.load(&a)?, self.load(&b)?];
                self.store(&a, second)?;
                self.store(&b, first)?;
                Ok(Value::unit())
            }
            _ if self.has_unsafe() => unsupported("a buffer that unsafe code may reach"),
            ("entry" | "entry_mut", Some(map), [_, key]) => {
                let ty = &call.callee.arguments()[1];
                let key = self.target(key, ty)?;
                let key = self.key(key, ty)?;
                let entries = self.extend(map, Step::Field(Field::Contents))?;
                self.extend(entries, Step::Index(key)).map(Self::reference)
            }
            ("to_vec", Some(items), _) => {
                let items = self.read(&items)?;
                self.owner_of(items)
            }
            ("empty", ..) => self.owner_of(Value::List(Rc::default())),
            (_, Some(Target::Mutable(owner)), [_, rest @ ..]) => self.resize(name, &owner, rest),
            _ => unsupported(format!("the primitive `{name}`")),
        }
    }

    /// A map is an endless array of options. This is where a key's is.
    fn key(&mut self, key: Value, ty: &Type) -> Flow<Term> {
        let mut key = self.coerce(key, ty)?;
        if ty.is_path("std::string::String") {
            key = self.algebra().field(&key, &Field::Contents)?;
        } else if ty.kind() == Kind::Tuple {
            let mut parts = Vec::new();
            for (index, ty) in (0..).zip(ty.arguments()) {
                let part = self.algebra().field(&key, &Field::at(index))?;
                parts.push(self.coerce(part, ty)?);
            }
            key = Value::record(parts);
        }
        let key = self.algebra().encode(&key)?;
        Ok(self.terms().apply("key", &[key], WORD))
    }

    /// `push`, `append` or `pop`.
    fn resize(&mut self, name: &str, place: &Location, arguments: &[Value]) -> Flow<Value> {
        let owner = self.load(place)?;
        let contents = self.algebra().field(&owner, &Field::Contents)?;
        let mut owner = Record::clone(&*self.algebra().record(&owner)?);
        let mut sequence: Sequence = self.algebra().sequence(&contents)?;
        let one = self.algebra().word(1);
        let end = self.terms().add(sequence.start, sequence.length);
        let mut result = Value::unit();
        let added = match (name, arguments) {
            ("push", [item]) => {
                sequence.items = self.algebra().store(sequence.items, end, item)?;
                one
            }
            ("append", [bytes]) => {
                let bytes = self.target(bytes, &Type::tuple(Vec::new()))?;
                let token = self.algebra().encode(&bytes)?;
                sequence.items = (self.algebra()).apply("append", &[sequence.items, end, token]);
                self.algebra().length(&bytes)?
            }
            ("pop", []) => {
                let last = self.terms().sub(sequence.length, one);
                result = self.algebra().element(&contents, last)?;
                self.terms().neg(one)
            }
            _ => return unsupported(format!("the primitive `{name}`")),
        };
        sequence.length = self.terms().add(sequence.length, added);
        owner.base.take_if(|_| !self.machine.algebra.keeps_capacity);
        if let (Some(base), true) = (&mut owner.base, name != "pop") {
            *base = self.algebra().apply("reserve", &[*base, sequence.length]);
        }
        owner
            .fields
            .insert(Field::Contents, Value::Sequence(sequence));
        self.store(place, Value::Record(Rc::new(owner)))?;
        Ok(result)
    }
}
