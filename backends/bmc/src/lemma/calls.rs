//! Which pairs call which.

use rustc_hash::FxHashSet;
use veq_core::{Harness, Shape, ShapeId, Shapes};
use veq_ir::{Program, SymbolId, closure};
use veq_kernel::code::{Builtin, Callee, Op, lower};
use veq_runtime::Stage;
use veq_terms::Terms;

/// A pair's function on one side, and all that it reaches.
#[derive(Default)]
pub struct Reach {
    pub function: Option<SymbolId>,
    pub below: FxHashSet<SymbolId>,
}

impl Reach {
    pub fn of(program: &Program, entry: &str) -> Reach {
        let function = called_by(program, entry);
        let below = function.and_then(|function| {
            let code = lower(program, function, &mut Terms::new()).ok()?;
            let callees = code.ops.iter().filter_map(|op| match op {
                Op::Call(call) if let Callee::Direct(symbol) = call.callee => {
                    Some(program.symbol(symbol))
                }
                _ => None,
            });
            let is_own = |name: &&str| {
                program
                    .lookup(name)
                    .is_some_and(|id| program.origin(id) == veq_ir::Origin::User)
            };
            let names = Vec::from_iter(
                callees
                    .filter(|symbol| symbol.defined)
                    .map(|symbol| &*symbol.name)
                    .filter(is_own),
            );
            Some(
                closure(program, &names)
                    .ok()?
                    .symbols()
                    .iter()
                    .copied()
                    .collect(),
            )
        });
        Reach {
            function,
            below: below.unwrap_or_default(),
        }
    }

    pub fn calls(&self, other: &Reach) -> bool {
        other
            .function
            .is_some_and(|function| self.below.contains(&function))
    }
}

/// The first function that an entry point calls once it has built its arguments. A wrong answer
/// costs only a lemma.
fn called_by(program: &Program, entry: &str) -> Option<SymbolId> {
    let mut terms = Terms::new();
    let code = lower(program, program.lookup(entry)?, &mut terms).ok()?;
    let mut calls = code.ops.iter().filter_map(|op| match op {
        Op::Call(call) if let Callee::Direct(symbol) = call.callee => {
            Some((symbol, &call.arguments))
        }
        _ => None,
    });
    calls.find(|&(symbol, arguments)| {
        let stage = arguments
            .first()
            .filter(|slot| slot.register().is_none())
            .map(|slot| slot.read(&code, &[]).bits);
        Builtin::of(program, symbol) == Some(Builtin::Stage)
            && stage.and_then(|stage| terms.as_const(stage)) == Some(Stage::Calling as u128)
    })?;
    calls
        .next()
        .map(|(symbol, _)| symbol)
        .filter(|&symbol| Builtin::of(program, symbol).is_none())
}

/// The bits in a pair's receiver, or `None` if that or an argument has no fixed size.
pub fn weight(harness: &Harness) -> Option<u64> {
    bits(&harness.shapes, harness.calls[0].input, 0)?;
    harness.receiver.as_ref().map_or(Some(0), |receiver| {
        Some(1 + bits(&harness.shapes, receiver.input, 0)?)
    })
}

fn bits(shapes: &Shapes, shape: ShapeId, depth: usize) -> Option<u64> {
    // No value of a fixed size nests this deep, and a recursive one ends here at once.
    const DEEPEST: usize = 32;
    let sum = |parts: Vec<ShapeId>| {
        parts.into_iter().try_fold(0u64, |sum, part| {
            sum.checked_add(bits(shapes, part, depth + 1)?)
        })
    };
    match &shapes[shape] {
        _ if depth > DEEPEST => None,
        &Shape::Array { element, length } => {
            bits(shapes, element, depth + 1)?.checked_mul(length as u64)
        }
        Shape::Record { fields, .. } => sum(fields.iter().map(|field| field.shape).collect()),
        Shape::Choice { variants } => sum(variants.clone())?.checked_add(1),
        _ => shapes.scalar_size(shape).map(|size| 8 * size as u64),
    }
}
