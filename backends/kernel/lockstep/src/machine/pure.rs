//! The calls of std that are uninterpreted functions, and so no events.

use super::Runner;
use super::calls::Invocation;
use super::places::Target;
use crate::standard;
use crate::stop::Flow;
use crate::value::{Record, Value, WORD};
use std::rc::Rc;
use veq_mir::Type;

impl Runner<'_, '_> {
    /// A function of what its arguments hold.
    pub(super) fn pure(&mut self, call: &Invocation) -> Flow<Option<Value>> {
        if let Some(view) = self.view(call)? {
            return Ok(Some(view));
        }
        let (mut callee, mut is_negated) = (call.callee.clone(), false);
        let opposite = match callee.name().rsplit_once("::") {
            Some((of_trait @ "<_ as std::cmp::PartialEq>", "ne")) => format!("{of_trait}::eq"),
            Some((owner, "is_empty")) => format!("{owner}::len"),
            _ => String::new(),
        };
        if !opposite.is_empty() {
            callee = Type::path(&opposite, callee.arguments().to_vec());
            is_negated = true;
        }
        let Some(result) = &call.signature.result else {
            return Ok(None);
        };
        // Where buffers are in the heap, two calls must not give one.
        if !standard::is_pure(&callee)
            || !standard::is_plain(result)
            || self.has_something_to_drop(result)
        {
            return Ok(None);
        }
        let mut arguments = Vec::from_iter(self.has_unsafe().then_some(self.thread.heap));
        for argument in &call.arguments {
            let contents = self.without_addresses(argument);
            arguments.push(self.algebra().encode(&contents)?);
        }
        let value = self.algebra().applied(&callee.to_string(), &arguments);
        if !is_negated {
            return Ok(Some(value));
        }
        let width = if callee.last_name() == "len" { WORD } else { 1 };
        let value = self.algebra().scalar(&value, width)?;
        Ok(Some(Value::Scalar(self.terms().is_zero(value))))
    }

    /// A function of what its arguments hold and of where that lies, or a step of such a function's result.
    fn view(&mut self, call: &Invocation) -> Flow<Option<Value>> {
        if self.has_unsafe() {
            return Ok(None);
        }
        let mut arguments = call.arguments.clone();
        let mut iterator = None;
        if let (true, [receiver], [ty]) = (
            standard::is_step(&call.callee),
            &call.arguments[..],
            call.callee.arguments(),
        ) && let Target::Mutable(place) =
            self.deref(receiver, &Type::reference(true, ty.clone()))?
        {
            arguments = vec![self.load(&place)?];
            iterator = Some(place);
        } else if !standard::is_view(&call.callee) {
            return Ok(None);
        }
        let arguments = arguments.iter().map(|it| self.machine.algebra.encode(it));
        // What borrows a local, or steps through one, is left to an event.
        let (Ok(arguments), Ok(name)) = (
            arguments.collect::<Flow<Vec<_>>>(),
            self.machine.name_of(&call.callee),
        ) else {
            return Ok(None);
        };
        if let Some(place) = iterator {
            let rest = self.algebra().applied(&format!("after {name}"), &arguments);
            self.store(&place, rest)?;
        }
        Ok(Some(self.algebra().applied(&name, &arguments)))
    }

    fn without_addresses(&mut self, value: &Value) -> Value {
        match value {
            Value::Shared(shared) => {
                let target = self.without_addresses(&shared.target);
                self.algebra().constant_reference(target)
            }
            Value::Record(record) => {
                let mut record = Record::clone(record);
                for field in record.fields.values_mut() {
                    *field = self.without_addresses(field);
                }
                Value::Record(Rc::new(record))
            }
            _ => value.clone(),
        }
    }
}
