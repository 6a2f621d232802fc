//! MIR names an `impl Trait` by its bounds alone, so no two of one text may come from different places.

use crate::stop::{Flow, unsupported};
use rustc_hash::FxHashMap;
use veq_mir::{Bindings, Body, Constant, Kind, Operand, Terminator, Type};

/// For each, the function that returns it, unless it is a parameter's.
#[derive(Default)]
pub struct Origins(FxHashMap<Type, Option<Type>>);

impl Origins {
    pub fn note_parameters(&mut self, function: &Body) -> Flow<()> {
        let parameters = function.locals[1..=function.parameters].to_vec();
        self.note(&Type::tuple(parameters), None)
    }

    /// Notes the result of each function that a body names, whether or not it comes to be called.
    pub fn note_calls(&mut self, body: &Body, bindings: &Bindings) -> Flow<()> {
        let mut pending = body.locals.clone();
        let mut results = Vec::new();
        for block in &body.blocks {
            if let Terminator::Call(call) = &block.terminator
                && let Operand::Constant(Constant::Function(callee)) = &call.callee
            {
                pending.push(callee.clone());
                results.push((callee.clone(), call.destination.ty.clone()));
            }
        }
        while let Some(ty) = pending.pop() {
            if let (Kind::FunctionItem, [path, pointer]) = (ty.kind(), ty.arguments()) {
                results.extend(
                    pointer
                        .arguments()
                        .last()
                        .map(|it| (path.clone(), it.clone())),
                );
            }
            pending.extend_from_slice(ty.arguments());
        }
        // std makes none of its own, and what a parameter stands for has been noted.
        let is_std = |callee: &Type| {
            callee
                .name()
                .trim_start_matches("<_ as ")
                .starts_with("std::")
        };
        for (callee, result) in results.iter().filter(|(callee, _)| !is_std(callee)) {
            self.note(result, Some(&callee.substitute(bindings)))?;
        }
        Ok(())
    }

    fn note(&mut self, ty: &Type, origin: Option<&Type>) -> Flow<()> {
        let mut found = Vec::new();
        let mut pending = vec![ty];
        while let Some(ty) = pending.pop() {
            pending.extend(ty.arguments());
            if ty.kind() != Kind::Opaque {
                continue;
            }
            let known = self.0.entry(ty.clone()).or_insert(origin.cloned());
            if known.as_ref() != origin || found.contains(&ty) {
                return unsupported(format!("two types that are both `{ty}`"));
            }
            found.push(ty);
        }
        Ok(())
    }

    /// Fails for an `impl Trait` that has not been noted.
    pub fn require(&self, ty: &Type) -> Flow<()> {
        if ty.kind() == Kind::Opaque && !self.0.contains_key(ty) {
            return unsupported(format!("the type `{ty}`"));
        }
        Ok(())
    }
}
