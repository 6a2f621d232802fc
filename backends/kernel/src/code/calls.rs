//! Lowers calls, and checks them against their callees.

use super::lower::{Lowered, Lowering, lanes};
use super::{Builtin, Call, Callee, Op, Slot};
use veq_ir::{self as ir, BlockId, Facts, Origin, Signature, Type, TypeKind};

/// What a call and its callee must agree on, or the callee finds its arguments elsewhere.
#[derive(Debug, PartialEq)]
pub struct Abi {
    convention: Option<Box<str>>,
    /// The result, then the arguments.
    values: Vec<Passing>,
}

#[derive(Debug, PartialEq)]
struct Passing {
    ty: Type,
    extensions: [bool; 2],
    byval: Option<u64>,
    sret: Option<u64>,
}

impl Abi {
    pub const MISMATCH: &str = "a call that does not match its callee";

    pub fn of(signature: &Signature) -> Abi {
        let result = Passing::new(&signature.return_type, &signature.return_facts);
        let parameters = signature
            .parameters
            .iter()
            .map(|(ty, facts)| Passing::new(ty, facts));
        Abi {
            convention: signature.convention.clone(),
            values: [result].into_iter().chain(parameters).collect(),
        }
    }

    fn of_call(caller: &ir::Function, call: &ir::Call) -> Abi {
        let result = Passing::new(&call.return_type, &call.return_facts);
        let arguments = call
            .arguments
            .iter()
            .map(|it| Passing::new(caller.type_of(it.value), &it.facts));
        Abi {
            convention: call.convention.clone(),
            values: [result].into_iter().chain(arguments).collect(),
        }
    }
}

impl Passing {
    fn new(ty: &Type, facts: &Facts) -> Passing {
        Passing {
            ty: ty.clone(),
            extensions: [facts.zeroext, facts.signext],
            byval: facts.byval,
            sret: facts.sret,
        }
    }
}

impl Lowering<'_> {
    pub fn call(&mut self, call: &ir::Call, unwind: Option<BlockId>) -> Lowered<Vec<Slot>> {
        let callee = match &call.callee {
            &ir::Callee::Direct(reference) => {
                let symbol = self.program.resolve(self.code.symbol, reference);
                let ir::Symbol { name, defined, .. } = self.program.symbol(symbol);
                if let Some(name) = name.strip_prefix("llvm.") {
                    return self.intrinsic(name, call);
                }
                // rustc marks the result `noundef` where the code declares the function itself.
                let by_std = self.code.optimised || !call.return_facts.noundef;
                match &**name {
                    "memcmp" | "bcmp" if by_std && !defined => {
                        Callee::Builtin(Builtin::CompareBytes { by_std })
                    }
                    _ => Callee::Direct(symbol),
                }
            }
            &ir::Callee::Indirect(pointer) => Callee::Indirect(self.scalar(pointer)?),
            ir::Callee::Assembly { template, .. }
                if template.is_empty() && call.return_type.kind == TypeKind::Void =>
            {
                return Ok(Vec::new());
            }
            ir::Callee::Assembly { .. } => return Err("inline assembly".into()),
        };
        // A transmuted pointer or an `extern` block can give a function any type.
        let (program, abi) = (self.program, Abi::of_call(self.function, call));
        let known = match callee {
            Callee::Direct(symbol) if !self.code.optimised && program.symbol(symbol).defined => {
                let signature = program
                    .signature(symbol)
                    .map_err(|error| error.to_string())?;
                if abi != Abi::of(signature) {
                    return Err(Abi::MISMATCH.into());
                }
                // The optimiser has changed what std's functions promise.
                Some(signature).filter(|_| program.origin(symbol) == Origin::User)
            }
            _ => None,
        };
        let is_indirect = matches!(callee, Callee::Indirect(_));
        let checks = is_indirect || known.is_some();
        let mut arguments = Vec::new();
        for (index, argument) in call.arguments.iter().enumerate() {
            let slots = self.slots(argument.value)?;
            if checks {
                let facts = known.map(|callee| &callee.parameters[index].1);
                self.promise_at_call(&slots, &argument.facts, facts);
            }
            arguments.extend(slots);
        }
        let unwind = unwind.map(|pad| self.edge(pad)).transpose()?;
        let results = self.registers(lanes(&call.return_type)?.len());
        self.emit(Op::Call(Box::new(Call {
            callee,
            abi: is_indirect.then_some(abi),
            arguments: arguments.into(),
            results: results.clone(),
            unwind,
            may_unwind: !call.attributes.nounwind,
        })));
        let results = Vec::from_iter(results.map(Slot));
        if checks {
            let facts = known.map(|callee| &callee.return_facts);
            self.promise_at_call(&results, &call.return_facts, facts);
        }
        Ok(results)
    }

    pub fn call_builtin(&mut self, builtin: Builtin, arguments: Vec<Slot>) {
        let callee = Callee::Builtin(builtin);
        self.emit(Op::Call(Box::new(Call {
            callee,
            arguments: arguments.into(),
            results: 0..0,
            abi: None,
            unwind: None,
            may_unwind: false,
        })));
    }

    /// Checks what a call promises of a value, unless its callee is known to check as much.
    fn promise_at_call(&mut self, slots: &[Slot], facts: &Facts, callee: Option<&Facts>) {
        let is_checked = callee.is_some_and(|callee| {
            callee.noundef
                && facts.nonnull <= callee.nonnull
                && facts.align <= callee.align
                && facts.dereferenceable <= callee.dereferenceable
                && facts.dereferenceable_or_null <= callee.dereferenceable_or_null
                && (facts.ranges.is_empty() || facts.ranges == callee.ranges)
        });
        if facts.noundef && !is_checked && !self.code.optimised {
            self.emit(Op::Defined(slots.into()));
            self.promise(slots, facts);
        }
    }
}
