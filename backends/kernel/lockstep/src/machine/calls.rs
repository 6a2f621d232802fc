//! Calls: each is done here, looked into, or an event.

use super::Runner;
use super::places::Target;
use crate::library::Class;
use crate::side::Signature;
use crate::standard;
use crate::stop::{Event, Flow, Stop, operation, unsupported};
use crate::thread::{Frame, Instance, Source};
use crate::value::{Field, Location, Record, Root, Value};
use std::rc::Rc;
use veq_mir::{BodyId, Call, Constant, Kind, Operand, Type};

/// How many calls may be under way.
const DEEPEST: usize = 48;

/// A call whose arguments have been evaluated.
pub struct Invocation {
    pub callee: Type,
    pub arguments: Vec<Value>,
    pub signature: Signature,
}

/// How a closure takes itself, or is given to a call.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Receiver {
    Shared,
    Mutable,
    Owned,
}

impl<'a> Runner<'_, 'a> {
    pub(super) fn call(&mut self, call: &Call) -> Flow<()> {
        let arguments = call.arguments.iter();
        let arguments = arguments.map(|argument| self.operand_of_type(argument, None));
        let (mut arguments, parameters): (Vec<_>, _) = arguments.collect::<Flow<_>>()?;
        let signature = Signature {
            parameters,
            result: Some(self.ty(&call.destination.ty)),
        };
        let callee = match &call.callee {
            Operand::Constant(Constant::Function(path)) => self.ty(path),
            operand => match self.operand(operand)? {
                (_, Some(ty)) if ty.kind() == Kind::FunctionItem => ty.arguments()[0].clone(),
                (pointer, ty) => {
                    arguments.insert(0, pointer);
                    return operation("call", Vec::from_iter(ty), arguments);
                }
            },
        };
        let invocation = Invocation {
            callee,
            arguments,
            signature,
        };
        if let Operand::Constant(Constant::Function(path)) = &call.callee
            && let Some(name) = path.name().strip_prefix("primitive::")
            && self.is_in_library()
        {
            let result = self.primitive(name, &invocation)?;
            return self.finish(result);
        }
        self.invoke(invocation)
    }

    fn invoke(&mut self, call: Invocation) -> Flow<()> {
        if standard::is_panic(&call.callee) {
            return self.panic();
        }
        let receiver = match call.callee.name() {
            "<_ as std::ops::Fn>::call" => Some(Receiver::Shared),
            "<_ as std::ops::FnMut>::call_mut" => Some(Receiver::Mutable),
            "<_ as std::ops::FnOnce>::call_once" => Some(Receiver::Owned),
            _ => None,
        };
        if let Some(receiver) = receiver {
            return self.call_value(receiver, call);
        }
        if let Some(result) = self.builtin(&call)? {
            return self.finish(result);
        }
        if let Some(result) = self.construct(&call) {
            return self.finish(result);
        }
        let (question, policy) = (self.machine.question, self.machine.policy);
        let name = call.callee.name();
        let is_expanded = policy.expanded.contains(name);
        let run = &self.machine.inlined[self.thread.side];
        let (mut body_size, mut recursion) = (None, None);
        let source = Source::Side(self.thread.side);
        if let Some((entry, bindings)) = self.model(&call) {
            if !entry.class.is_lazy() || is_expanded {
                self.machine.trusts_iterators |= self.trusts_iterator(entry, &bindings);
                let source = match entry.class {
                    Class::Revealed => Source::Revealed,
                    _ => Source::Models,
                };
                let instance = self.machine.instance(source, entry.body, bindings)?;
                return self.enter(instance, call.callee, call.arguments);
            }
            if let Some(result) = self.pure(&call)? {
                self.machine.passed_over.insert(name.into());
                return self.finish(result);
            }
            body_size = Some(0);
        } else if let Some(Some((id, bindings))) = self.side().nested(&call.callee, run) {
            if !self.is_running(source, id) {
                if is_expanded {
                    let instance = self.machine.instance(source, id, bindings)?;
                    return self.enter(instance, call.callee, call.arguments);
                }
                body_size = Some(self.side().program.size(id));
            } else {
                recursion = Some((id, bindings));
            }
        } else if (is_expanded || question.unshared.contains(call.callee.last_name()))
            && let Some(found) =
                (self.side()).resolve(&call.callee, &call.signature, &self.machine.parameters)
        {
            if !self.is_running(source, found.body) {
                self.machine.inlined[self.thread.side].insert(found.item);
                let instance = self.machine.instance(source, found.body, found.bindings)?;
                return self.enter(instance, call.callee, call.arguments);
            }
            recursion = Some((found.body, found.bindings));
        } else if let Some(result) = self.pure(&call)? {
            return self.finish(result);
        } else if !is_expanded {
            let bodies = self.side().candidates(&call.callee);
            let bodies = bodies.filter(|id| !self.is_running(source, *id));
            body_size = bodies.map(|id| self.side().program.size(id)).min();
        }
        Err(Stop::Event(Event {
            callee: call.callee,
            arguments: call.arguments,
            body_size,
            recursion,
        }))
    }

    fn is_running(&self, source: Source, id: BodyId) -> bool {
        let mut frames = self.thread.frames.iter();
        frames.any(|it| (it.instance.source, it.instance.id) == (source, id))
    }

    /// A variant or a tuple struct that is called as a function.
    fn construct(&mut self, call: &Invocation) -> Option<Value> {
        let variant = self.variant_at(&call.callee);
        let is_struct = self
            .side()
            .definitions
            .types
            .contains_key(call.callee.name())
            && !self.side().defines(call.callee.last_name())
            && (call.signature.result.as_ref()).is_some_and(|it| it.is_path(call.callee.name()));
        if variant.is_none() && !is_struct {
            return None;
        }
        let record = Record::whole(variant, call.arguments.iter().cloned());
        Some(Value::Record(Rc::new(record)))
    }

    fn enter(&mut self, instance: Rc<Instance<'a>>, callee: Type, values: Vec<Value>) -> Flow<()> {
        if self.thread.frames.len() > DEEPEST || values.len() != instance.body.parameters {
            return unsupported(format!("this call of `{callee}`"));
        }
        self.thread.frames.push(Frame {
            callee: Some(callee),
            ..Frame::new(instance, values)
        });
        Ok(())
    }

    /// A call through one of the `Fn` traits.
    fn call_value(&mut self, given: Receiver, call: Invocation) -> Flow<()> {
        let ([ty, types], [function, tuple]) = (call.callee.arguments(), &call.arguments[..])
        else {
            return unsupported(format!("this call of `{}`", call.callee));
        };
        let mut arguments = Vec::new();
        for index in 0..types.arguments().len() as u32 {
            arguments.push(self.algebra().field(tuple, &Field::at(index))?);
        }
        match ty.kind() {
            _ if types.kind() != Kind::Tuple => {}
            Kind::Reference { mutable } => {
                let mut function = function.clone();
                if given != Receiver::Owned {
                    let outer = Type::reference(given == Receiver::Mutable, ty.clone());
                    let target = self.deref(&function, &outer)?;
                    function = self.read(&target)?;
                }
                let name = match mutable {
                    true => "<_ as std::ops::FnMut>::call_mut",
                    false => "<_ as std::ops::Fn>::call",
                };
                return self.invoke(Invocation {
                    callee: Type::path(name, vec![ty.arguments()[0].clone(), types.clone()]),
                    arguments: vec![function, tuple.clone()],
                    signature: call.signature,
                });
            }
            Kind::FunctionItem => {
                let mut declared = ty.arguments()[1].arguments().to_vec();
                let signature = Signature {
                    result: declared.pop(),
                    parameters: declared.into_iter().map(Some).collect(),
                };
                return self.invoke(Invocation {
                    callee: ty.arguments()[0].clone(),
                    arguments,
                    signature,
                });
            }
            Kind::Closure => {
                if let Some((id, bindings)) = self.side().closure(ty)
                    && self.is_in_run_body(id)
                {
                    let source = Source::Side(self.thread.side);
                    let instance = self.machine.instance(source, id, bindings)?;
                    return self.call_closure(instance, given, ty, function, arguments);
                }
            }
            _ => {}
        }
        Err(Stop::Event(Event {
            callee: call.callee,
            arguments: call.arguments,
            body_size: None,
            recursion: None,
        }))
    }

    /// Whether a closure's body belongs to an item that has been run, whose changes are accounted for.
    pub fn is_in_run_body(&self, closure: BodyId) -> bool {
        let item = self.side().item_around(closure);
        item.is_some_and(|item| self.machine.inlined[self.thread.side].contains(&item))
    }

    fn call_closure(
        &mut self,
        instance: Rc<Instance<'a>>,
        given: Receiver,
        ty: &Type,
        closure: &Value,
        mut arguments: Vec<Value>,
    ) -> Flow<()> {
        let taken = match instance.body.locals.get(1).map(Type::kind) {
            Some(Kind::Reference { mutable: false }) => Receiver::Shared,
            Some(Kind::Reference { mutable: true }) => Receiver::Mutable,
            _ => Receiver::Owned,
        };
        let spare = instance.body.locals.len();
        if given == Receiver::Owned && taken != given && self.has_something_to_drop(ty) {
            return unsupported("a closure that is dropped after its call");
        }
        arguments.insert(0, closure.clone());
        self.enter(instance, ty.clone(), arguments)?;
        let target = match given {
            _ if given == taken => return Ok(()),
            Receiver::Mutable => self.deref(closure, &Type::reference(true, ty.clone()))?,
            Receiver::Owned => {
                let location = Location::new(Root::Slot(self.thread.local(spare)));
                self.store(&location, closure.clone())?;
                Target::Mutable(location)
            }
            Receiver::Shared => return unsupported("a closure of an unexpected kind"),
        };
        let receiver = match taken {
            Receiver::Shared => self.borrow(target)?,
            _ => Self::reference(target),
        };
        self.slot_mut(self.thread.local(1))?.value = receiver;
        Ok(())
    }
}
