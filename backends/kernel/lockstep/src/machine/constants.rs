//! Operands and constants.

use super::Runner;
use super::places::Access;
use crate::side::Signature;
use crate::standard;
use crate::stop::{Flow, Stop, unsupported};
use crate::thread::{Frame, Instance, Source, Thread};
use crate::value::{Record, Sequence, Value, WORD};
use std::rc::Rc;
use veq_mir::{BodyId, Constant, Kind, Operand, Type};
use veq_terms::Term;

/// A longer string is a token.
const LONGEST_LIST: usize = 64;

/// A value, and its type unless MIR leaves that out.
pub type Typed = (Value, Option<Type>);

impl<'a> Runner<'_, 'a> {
    pub(super) fn operand(&mut self, operand: &Operand) -> Flow<Typed> {
        let (value, ty) = match operand {
            Operand::Constant(constant) => self.constant(constant)?,
            Operand::Place(place) => {
                let target = self.locate(place, Access::Read)?;
                (self.read(&target)?, Some(self.ty(&place.ty)))
            }
        };
        match &ty {
            Some(known) => Ok((self.coerce(value, known)?, ty)),
            None => Ok((value, None)),
        }
    }

    /// Opens a token whose type leaves nothing hidden.
    pub fn coerce(&mut self, value: Value, ty: &Type) -> Flow<Value> {
        if ty.kind() == Kind::Tuple && ty.arguments().is_empty() {
            return Ok(Value::unit());
        }
        let (Value::Token(_), Some(bits)) = (&value, ty.bits()) else {
            return Ok(value);
        };
        let scalar = self.algebra().scalar(&value, bits)?;
        if ty.kind() == Kind::Char {
            let most = self.terms().constant(bits, u32::from(char::MAX).into());
            let is_valid = self.terms().ule(scalar, most);
            self.assume(is_valid);
        }
        Ok(Value::Scalar(scalar))
    }

    fn constant(&mut self, constant: &Constant) -> Flow<Typed> {
        match constant {
            Constant::Scalar(bits, ty) => Ok(self.number(*bits, ty)),
            Constant::Bytes(bytes, ty) => {
                let bytes = self.bytes(bytes);
                Ok((self.algebra().constant_reference(bytes), Some(ty.clone())))
            }
            Constant::Empty(ty) => Ok((Value::unit(), Some(self.ty(ty)))),
            Constant::Function(_) => Ok((Value::unit(), None)),
            Constant::Named(path) => self.named(&self.ty(path)),
            Constant::Constructed(path, fields) => {
                let variant = self.variant_at(path);
                if variant.is_none() && !self.is_in_library() {
                    return unsupported(format!("a constant `{path}`"));
                }
                let fields = fields.iter().map(|field| Ok(self.constant(field)?.0));
                let record = Record::whole(variant, fields.collect::<Flow<Vec<_>>>()?);
                Ok((Value::Record(Rc::new(record)), None))
            }
            Constant::Promoted(index) => {
                let own = self.thread.top().instance.clone();
                let Some(id) = self.machine.program(own.source).promoted(own.id, *index) else {
                    return unsupported("a promoted constant that has no body");
                };
                let promoted = (self.machine).instance(own.source, id, own.bindings.clone())?;
                let value = self.evaluate(promoted);
                value.map_or_else(|| unsupported("a promoted constant"), Ok)
            }
            Constant::Static(path, ty) => {
                self.machine.assume_shared(path);
                let address = self.algebra().applied(&format!("static {path}"), &[]);
                Ok((address, Some(ty.clone())))
            }
        }
    }

    fn number(&mut self, bits: u128, ty: &Type) -> Typed {
        let term = self.terms().constant(ty.bits().unwrap_or(WORD), bits);
        (Value::Scalar(term), Some(ty.clone()))
    }

    fn bytes(&mut self, bytes: &[u8]) -> Value {
        if bytes.len() > LONGEST_LIST {
            return Value::Sequence(Sequence {
                items: (self.algebra()).apply(&format!("bytes {}", bytes.escape_ascii()), &[]),
                start: self.algebra().word(0),
                length: self.algebra().word(bytes.len() as u64),
            });
        }
        let byte = |byte: &u8| Value::Scalar(self.terms().constant(8, (*byte).into()));
        Value::List(Rc::new(bytes.iter().map(byte).collect()))
    }

    /// The length of an array.
    pub(super) fn const_length(&mut self, length: &Type) -> Flow<Term> {
        if let (Kind::Literal, Ok(length)) = (length.kind(), length.name().parse()) {
            return Ok(self.algebra().word(length));
        }
        let value = self.opaque_constant(length)?;
        self.algebra().scalar(&value, WORD)
    }

    fn named(&mut self, path: &Type) -> Flow<Typed> {
        if let Some((bits, ty)) = standard::limit(path) {
            if !self.is_in_library()
                && self
                    .side()
                    .resolve(path, &Signature::default(), &[])
                    .is_some()
            {
                return unsupported("a module that is named like a primitive type");
            }
            return Ok(self.number(bits, &ty));
        }
        if let Some(variant) = self.variant_at(path) {
            let record = Record::whole(Some(variant), []);
            return Ok((Value::Record(Rc::new(record)), None));
        }
        let side = self.thread.side;
        if let Some((body, sources)) = self
            .side()
            .nested_constant(path, &self.machine.inlined[side])
        {
            return self.nested_constant(path, body, sources);
        }
        if let Some(found) = self.side().resolve(path, &Signature::default(), &[])
            && self.is_worth_evaluating(path, found.body)
            && let Ok(instance) =
                (self.machine).instance(Source::Side(side), found.body, found.bindings)
            && let Some(value) = self.evaluate(instance)
        {
            self.machine.inlined[side].insert(found.item);
            return Ok(value);
        }
        Ok((self.opaque_constant(path)?, None))
    }

    /// One that is part of an item which is being compared, so that its name says nothing.
    fn nested_constant(
        &mut self,
        path: &Type,
        body: Option<BodyId>,
        sources: Option<String>,
    ) -> Flow<Typed> {
        let mut ty = None;
        if let Some(body) = body {
            let source = Source::Side(self.thread.side);
            let instance = self.machine.instance(source, body, Vec::new())?;
            ty = Some(instance.body.locals[0].clone());
            if self.is_worth_evaluating(path, body)
                && let Some(value) = self.evaluate(instance)
            {
                return Ok(value);
            }
        }
        let Some(sources) = sources else {
            return unsupported(format!("the nested constant `{path}`"));
        };
        // The path may be a namesake's after all.
        self.machine.assume_shared(path.last_name());
        let name = format!("constant {path} from {sources}");
        Ok((self.algebra().applied(&name, &[]), ty))
    }

    /// Whether a constant is known to be of a type without cells.
    pub(super) fn is_inert_constant(&self, path: &Type) -> bool {
        let is_parameter = path.kind() == Kind::Literal
            || path.is_bare_name() && self.machine.parameters.contains(&path.name());
        let is_of_number =
            path.name().starts_with("std::f32::") || path.name().starts_with("std::f64::");
        let declared = self.side().resolve(path, &Signature::default(), &[]);
        let declared = declared.and_then(|found| {
            let body = self.side().program.body(found.body)?;
            Some(body.locals[0].substitute(&found.bindings))
        });
        let run = &self.machine.inlined[self.thread.side];
        let nested = self.side().nested_constant(path, run).and_then(|it| it.0);
        let nested = nested.and_then(|id| Some(self.side().program.body(id)?.locals[0].clone()));
        let declared = declared.or(nested);
        is_parameter || is_of_number || declared.is_some_and(|ty| self.is_inert(&ty))
    }

    /// A large table that both sides share is better left a token.
    fn is_worth_evaluating(&self, path: &Type, body: BodyId) -> bool {
        const SMALL: usize = 2000;
        self.side().program.size(body) < SMALL
            || self.machine.question.unshared.contains(path.last_name())
    }

    fn opaque_constant(&mut self, path: &Type) -> Flow<Value> {
        let name = self.machine.name_of(path)?;
        Ok(self.algebra().applied(&format!("constant {name}"), &[]))
    }

    /// The value of a constant whose body runs straight through.
    fn evaluate(&mut self, instance: Rc<Instance<'a>>) -> Option<Typed> {
        const DEEPEST: usize = 16;
        if instance.body.is_function || self.machine.constant_depth == DEEPEST {
            return None;
        }
        let ty = instance.body.locals[0].substitute(&instance.bindings);
        let frames = vec![Frame::new(instance, Vec::new()); 2];
        let mut runner = Runner {
            thread: &mut Thread::new(self.thread.side, frames, self.thread.heap),
            facts: self.facts,
            machine: self.machine,
        };
        runner.machine.constant_depth += 1;
        let stop = runner.run();
        runner.machine.constant_depth -= 1;
        match stop {
            // A `&mut` would lead into a frame that is gone.
            Stop::Returned(value) if self.algebra().encode(&value).is_ok() => {
                Some((value, Some(ty)))
            }
            _ => None,
        }
    }
}
