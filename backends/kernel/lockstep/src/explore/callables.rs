//! When a type of one side is the same as one of the other.
//!
//! The code of a closure, an async body or a nested function is part of the item that is being compared, so its name
//! says nothing. Two are taken to be the same, and their bodies are then explored as a pair too.

use super::Explorer;
use crate::pair::Pair;
use crate::standard;
use crate::stop::{Event, Flow, parted, unsupported};
use crate::thread::{Instance, Source};
use std::rc::Rc;
use veq_mir::{Bindings, Kind, Type};

impl<'a> Explorer<'a> {
    /// Adds two bodies that must do the same.
    pub(super) fn add(&mut self, bodies: [Rc<Instance<'a>>; 2]) -> Flow<()> {
        let [old, new] = bodies
            .each_ref()
            .map(|instance| Type::tuple(signature(instance)));
        let pair = Pair::start(&mut self.machine, bodies)?;
        self.pending.push(pair);
        if !self.are_same(&old, &new)? {
            return parted("their signatures differ");
        }
        Ok(())
    }

    /// Two functions that call themselves under other names are the same if their bodies then are.
    pub(super) fn are_same_calls(&mut self, old: &Event, new: &Event) -> Flow<bool> {
        let both = [old.callee.clone(), new.callee.clone()];
        let (Some(old), Some(new)) = (&old.recursion, &new.recursion) else {
            let [old, new] = match self.machine.question.sees.type_names {
                true => both,
                false => both.each_ref().map(standard::with_copies),
            };
            return self.are_same(&old, &new);
        };
        let mut instance = |side, (id, bindings): &(_, Bindings)| {
            (self.machine).instance(Source::Side(side), *id, bindings.clone())
        };
        let bodies = [instance(0, old)?, instance(1, new)?];
        self.is_root_called |= bodies[0].number == self.root;
        if self
            .recursions
            .insert(bodies.each_ref().map(|it| it.number))
        {
            self.add(bodies)?;
        }
        Ok(true)
    }

    pub(super) fn are_same(&mut self, old: &Type, new: &Type) -> Flow<bool> {
        let both = [old.clone(), new.clone()];
        if self.callables.contains(&both) {
            return Ok(true);
        }
        if self.machine.question.sees.type_names && !old.has_head_of(new) {
            return Ok(false);
        }
        match [self.own_body(0, old)?, self.own_body(1, new)?] {
            [Some(old), Some(new)] if both[0].kind() == both[1].kind() => {
                let captures = [
                    self.captures(&old, &both[0])?,
                    self.captures(&new, &both[1])?,
                ];
                self.callables.insert(both);
                self.add([old, new])?;
                return self.are_same(&captures[0], &captures[1]);
            }
            [Some(closure), None] | [None, Some(closure)] => {
                return self.are_same_by_calls(both, &closure);
            }
            [None, None] if old.has_head_of(new) => {}
            _ => return Ok(false),
        }
        self.machine.origins.require(old)?;
        self.machine.assume_shared(old.name());
        if old.is_async_block() {
            self.shared_blocks.insert(old.clone());
        }
        let is_anonymous = matches!(old.kind(), Kind::Closure | Kind::Coroutine);
        if is_anonymous && self.is_declared_here(old) {
            return unsupported("an async body, or a closure that has no body of its own");
        }
        for (old, new) in old.arguments().iter().zip(new.arguments()) {
            if !self.are_same(old, new)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// That of a closure or a nested function, if it is in an item that has been run.
    fn own_body(&mut self, side: usize, ty: &Type) -> Flow<Option<Rc<Instance<'a>>>> {
        let (code, run) = (
            self.machine.question.sides[side],
            &self.machine.inlined[side],
        );
        let found = match ty.kind() {
            // Its type does not say what the generic parameters around it stand for.
            Kind::Coroutine if ty.is_async_block() => {
                let root = self.machine.question.items[side];
                code.closure(ty)
                    .filter(|(id, _)| code.is_directly_in(*id, root))
            }
            Kind::Closure | Kind::Coroutine => code.closure(ty).filter(|(id, _)| {
                code.item_around(*id)
                    .is_some_and(|item| run.contains(&item))
            }),
            Kind::Path => match code.nested(ty, run) {
                Some(None) => return unsupported(format!("the nested function `{ty}`")),
                found => found.flatten(),
            },
            _ => None,
        };
        let instance = |(id, bindings)| self.machine.instance(Source::Side(side), id, bindings);
        found.map(instance).transpose()
    }

    fn captures(&self, instance: &Instance, ty: &Type) -> Flow<Type> {
        if ty.kind() == Kind::Path {
            return Ok(Type::tuple(Vec::new()));
        }
        let program = self.machine.program(instance.source);
        match program.captured_types(instance.id) {
            Some(types) => Ok(Type::tuple(types).substitute(&instance.bindings)),
            None => unsupported("what a closure captures"),
        }
    }

    /// A closure that captures nothing is the same as a function that answers each call alike.
    fn are_same_by_calls(&mut self, both: [Type; 2], closure: &Instance) -> Flow<bool> {
        let function = both.iter().find(|ty| ty.kind() == Kind::FunctionItem);
        let own = both.iter().find(|ty| ty.kind() == Kind::Closure);
        let (Some(function), Some(own)) = (function, own) else {
            return Ok(false);
        };
        let mut types = signature(closure);
        types.remove(1);
        types.rotate_left(1);
        let library = self.machine.question.library;
        let caller = library.caller(types.len() - 1);
        let is_alike = types == function.arguments()[1].arguments()
            && self.captures(closure, own)?.arguments().is_empty();
        let (Some(caller), true) = (caller, is_alike) else {
            return Ok(false);
        };
        let mut instance = |callable: &Type| {
            let names = ["A", "B", "C"]
                .into_iter()
                .take(types.len() - 1)
                .chain(["R", "F"]);
            let bindings = names
                .map(Box::from)
                .zip(types.iter().chain([callable]).cloned());
            self.machine
                .instance(Source::Models, caller, bindings.collect())
        };
        let bodies = [instance(&both[0])?, instance(&both[1])?];
        self.callables.insert(both);
        self.add(bodies).map(|()| true)
    }

    /// Whether a name may lead into an item whose body has been run.
    pub(super) fn is_declared_here(&self, ty: &Type) -> bool {
        let sides = self.machine.question.sides.iter();
        sides.zip(&self.machine.inlined).any(|(side, items)| {
            let mut definitions = items.iter().filter_map(|item| side.definition(*item));
            let mut bodies = side
                .program
                .closures(ty)
                .iter()
                .filter(|_| ty.is_async_block());
            definitions.any(|it| ty.name().split("::").any(|word| word == it.name))
                || bodies.any(|it| side.item_around(it.1).is_none_or(|it| items.contains(&it)))
        })
    }
}

/// The types of the result and of the parameters.
fn signature(instance: &Instance) -> Vec<Type> {
    let types = instance.body.locals[..=instance.body.parameters].iter();
    types.map(|ty| ty.substitute(&instance.bindings)).collect()
}
