//! The right-hand sides of assignments.

use super::Runner;
use super::constants::Typed;
use super::places::{Access, Target};
use crate::stop::{Flow, operation, unsupported};
use crate::value::{Location, Record, Root, Step, Value};
use std::rc::Rc;
use veq_mir::{Aggregate, Borrow, Cast, Constant, Kind, Operand, Rvalue, Type};
use veq_terms::Term;

impl Runner<'_, '_> {
    pub(super) fn rvalue(&mut self, rvalue: &Rvalue, ty: &Type) -> Flow<Value> {
        match rvalue {
            Rvalue::Use(operand) => self.operand_of_type(operand, Some(ty)).map(|it| it.0),
            Rvalue::Borrow(Borrow::Shared, place) => {
                let target = self.locate(place, Access::Read)?;
                self.borrow(target)
            }
            Rvalue::Borrow(Borrow::Mutable, place) => {
                self.locate(place, Access::Write).map(Self::reference)
            }
            Rvalue::Borrow(Borrow::Raw, place) => {
                let target = self.locate(place, Access::None)?;
                self.raw_pointer(target, ty)
            }
            Rvalue::BoxContents(place) => {
                let owner = self.locate(place, Access::Read)?;
                self.contents(owner).map(Self::reference)
            }
            Rvalue::ThreadLocal(path) => operation("thread-local", vec![path.clone()], Vec::new()),
            Rvalue::Cast(cast, operand) => self.cast(*cast, operand, ty),
            Rvalue::Binary(op, left, right) => {
                let operands = [self.operand(left)?, self.operand(right)?];
                self.binary(*op, operands, ty)
            }
            Rvalue::Unary(op, operand) => {
                let operand = self.operand(operand)?;
                self.unary(*op, operand, ty)
            }
            Rvalue::Discriminant(place) => {
                let target = self.locate(place, Access::Read)?;
                let value = self.read(&target)?;
                let discriminant = self.discriminant(&value, &self.ty(&place.ty), ty.bits());
                discriminant.map(Value::Scalar)
            }
            Rvalue::Aggregate(aggregate, operands) => self.aggregate(aggregate, operands, ty),
            Rvalue::Repeat(operand, length) => {
                let (element, _) = self.operand_of_type(operand, ty.arguments().first())?;
                let length = self.const_length(&self.ty(length))?;
                self.algebra().repeat(&element, length)
            }
        }
    }

    /// An operand that is moved somewhere. Each use of a constant with a cell makes another cell, which
    /// its token would not tell from the last. `ty` is that of the operand, or of a value that holds it.
    pub(super) fn operand_of_type(&mut self, operand: &Operand, ty: Option<&Type>) -> Flow<Typed> {
        let typed = self.operand(operand)?;
        if let Operand::Constant(Constant::Named(path)) = operand
            && has_token(&typed.0)
            && self.thread.top().instance.body.is_function
            && !ty.is_some_and(|ty| self.is_inert(ty))
            && !self.is_inert_constant(&self.ty(path))
        {
            return unsupported(format!("the constant `{path}`, which may hold a cell"));
        }
        Ok(typed)
    }

    fn aggregate(&mut self, aggregate: &Aggregate, operands: &[Operand], ty: &Type) -> Flow<Value> {
        let typed = operands.iter().map(|it| self.operand_of_type(it, Some(ty)));
        let typed = typed.collect::<Flow<Vec<_>>>()?;
        if let (Aggregate::Record, [(value, field)]) = (aggregate, &typed[..])
            && self.may_be_union(ty)
        {
            // MIR names a union's first field, whichever is given.
            let Some(field) = field else {
                return unsupported("what may be a union");
            };
            let name = format!("union of {}", self.machine.name_of(field)?);
            let value = self.algebra().encode(value)?;
            return Ok(self.algebra().applied(&name, &[value]));
        }
        let values = typed.into_iter().map(|(value, _)| value);
        Ok(match aggregate {
            Aggregate::Array => Value::List(Rc::new(values.collect())),
            Aggregate::Record => Value::record(values),
            Aggregate::Variant(name) => {
                let variant = self.variant(ty.name(), name);
                Value::Record(Rc::new(Record::whole(Some(variant), values)))
            }
        })
    }

    pub(super) fn discriminant(
        &mut self,
        value: &Value,
        ty: &Type,
        bits: Option<u32>,
    ) -> Flow<Term> {
        let record = self.algebra().record(value)?;
        let Some(bits) = bits else {
            return unsupported("the discriminant of a type parameter");
        };
        let discriminant = match (&record.variant, record.base) {
            (Some(variant), _) => match variant.discriminant {
                Some(known) => known,
                None => {
                    let name = format!("discriminant {}::{}", ty.name(), variant.name);
                    self.machine.assume_shared(ty.name());
                    self.terms().apply(&name, &[], bits)
                }
            },
            (None, Some(token)) => {
                let unknown = self.algebra().discriminant(token, bits);
                self.assume_valid(unknown, ty)?;
                unknown
            }
            (None, None) => return unsupported("the discriminant of a struct"),
        };
        if self.terms().width(discriminant) != bits {
            return unsupported("a discriminant of an unexpected type");
        }
        Ok(discriminant)
    }

    fn assume_valid(&mut self, discriminant: Term, ty: &Type) -> Flow<()> {
        let Some(variants) = self.variants(ty.name()).filter(|it| !it.is_empty()) else {
            return Ok(());
        };
        let known = Vec::from_iter(variants.into_iter().map(|(_, known)| known));
        let terms = self.terms();
        let width = terms.width(discriminant);
        if known.iter().any(|it| terms.width(*it) != width) {
            return unsupported("a discriminant of an unexpected type");
        }
        let cases = Vec::from_iter(known.into_iter().map(|it| terms.eq(discriminant, it)));
        let is_valid = terms.any(cases);
        self.assume(is_valid);
        Ok(())
    }

    fn raw_pointer(&mut self, target: Target, ty: &Type) -> Flow<Value> {
        if let Target::Mutable(location) = &target
            && let root @ Root::Heap(_) = self.settle(location.root)?
        {
            let pointer = self.algebra().pointer(&Location {
                root,
                ..location.clone()
            });
            return pointer.map(Value::Token);
        }
        let reference = match ty.kind() {
            Kind::Pointer { mutable: false } => Value::Shared(self.share(target)?),
            _ => Self::reference(target),
        };
        match self.algebra().encode(&reference) {
            Ok(token) => Ok(self.algebra().applied("raw", &[token])),
            // What it points to is private until the sides have shown it to each other.
            Err(_) => operation("raw", ty.arguments().to_vec(), vec![reference]),
        }
    }

    fn cast(&mut self, cast: Cast, operand: &Operand, to: &Type) -> Flow<Value> {
        let (value, from) = self.operand(operand)?;
        if cast == Cast::Number {
            return self.convert((value, from), to);
        }
        let from = match (from, operand) {
            (Some(from), _) => from,
            (None, Operand::Constant(Constant::Function(path) | Constant::Named(path))) => {
                self.ty(path)
            }
            (None, _) => return unsupported("a cast of a constant"),
        };
        match (cast, from.target(), to.target()) {
            (Cast::Pointer | Cast::Unsize, Some(a), Some(b)) if a == b => return Ok(value),
            (Cast::Pointer, Some(_), Some(target)) => {
                let name = format!("cast to {}", self.machine.name_of(target)?);
                let pointer = self.algebra().encode(&value)?;
                return Ok(self.algebra().applied(&name, &[pointer]));
            }
            (Cast::Unsize, Some(array), Some(slice))
                if (array.kind(), slice.kind()) == (Kind::Array, Kind::Slice)
                    && matches!(from.kind(), Kind::Reference { .. }) =>
            {
                let start = self.algebra().word(0);
                let length = self.const_length(&array.arguments()[1])?;
                let array = self.deref(&value, &from)?;
                let slice = self.extend(array, Step::Range { start, length });
                return slice.map(Self::reference);
            }
            (Cast::Transmute, ..) if self.is_in_library() => {
                return self.reinterpret(&value, &from, to);
            }
            _ => {}
        }
        operation(&format!("{cast:?}"), vec![from, to.clone()], vec![value])
    }

    /// Between numbers and arrays of bytes, on a little-endian target.
    fn reinterpret(&mut self, value: &Value, from: &Type, to: &Type) -> Flow<Value> {
        let is_bytes = |ty: &Type| ty.kind() == Kind::Array && ty.arguments()[0].bits() == Some(8);
        match (from.bits(), to.bits()) {
            (Some(from), Some(to)) if from == to => Ok(value.clone()),
            (Some(bits), None) if is_bytes(to) && cfg!(target_endian = "little") => {
                let number = self.algebra().scalar(value, bits)?;
                let byte = |at| Value::Scalar(self.terms().extract(number, at * 8, 8));
                Ok(Value::List(Rc::new((0..bits / 8).map(byte).collect())))
            }
            (None, Some(bits)) if is_bytes(from) && cfg!(target_endian = "little") => {
                let mut number = None;
                for at in 0..bits / 8 {
                    let at = self.algebra().word(at.into());
                    let byte = self.algebra().element(value, at)?;
                    let byte = self.algebra().scalar(&byte, 8)?;
                    number = Some(number.map_or(byte, |low| self.terms().concat(byte, low)));
                }
                Ok(number.map_or(Value::Missing, Value::Scalar))
            }
            _ => unsupported(format!("a transmute from `{from}` to `{to}`")),
        }
    }
}

fn has_token(value: &Value) -> bool {
    match value {
        Value::Scalar(_) | Value::Shared(_) => false,
        Value::Record(record) if record.base.is_none() => record.fields.values().any(has_token),
        Value::List(items) => items.iter().any(has_token),
        _ => true,
    }
}
