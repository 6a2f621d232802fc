//! The constants in reached code, which make good test inputs.

use std::hash::Hash;

use rustc_hash::FxHashSet;

use super::Graph;
use super::node::Node;
use crate::{Constant, ConstantKind, Op, Operand, SymbolId, TypeKind};

/// Constants of the functions in [`Closure::functions`](crate::Closure::functions), without repeats.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Dictionary {
    /// Integers as zero-extended value and width in bits. Those that are compared with or switched
    /// on come first.
    pub integers: Vec<(u128, u32)>,
    /// Strings and small tables, of at most [`Self::MAX_STRING`] bytes.
    pub strings: Vec<Vec<u8>>,
}

impl Dictionary {
    /// The length of the longest string that is listed.
    pub const MAX_STRING: usize = 64;

    pub(super) fn new<'p>(
        graph: Graph<'p>,
        functions: impl Iterator<Item = (SymbolId, &'p Node)>,
    ) -> Self {
        let (mut compared, mut others, mut strings) = (Vec::new(), Vec::new(), Vec::new());
        for (id, node) in functions {
            let Ok(function) = graph.program.function(id) else {
                continue;
            };
            let constant = |operand| match operand {
                Operand::Constant(id) => integer(&function.constants[id.index()]),
                Operand::Value(_) => None,
            };
            for block in &function.blocks {
                let inputs = block.phis.iter().flat_map(|phi| &phi.incoming);
                others.extend(inputs.filter_map(|input| constant(input.1)));
                for instruction in &block.instructions {
                    match &instruction.op {
                        Op::Compare { left, right, .. } => {
                            compared.extend([*left, *right].into_iter().filter_map(constant));
                        }
                        Op::Switch { value, cases, .. } => {
                            let bits = function.type_of(*value).bits().unwrap_or(0);
                            compared.extend(cases.iter().map(|case| (case.0, bits)));
                        }
                        op => op.for_each_operand(|operand| others.extend(constant(operand))),
                    }
                }
            }
            let globals = graph.body(id, node).globals.iter();
            for global in globals.filter_map(|&id| graph.program.global(id).ok()) {
                if let Some(data) = &global.initializer
                    && global.constant
                    && (data.relocations.is_empty() && data.undefined.is_empty())
                    && (1..=Self::MAX_STRING).contains(&data.bytes.len())
                {
                    strings.push(data.bytes.clone());
                }
            }
        }
        compared.append(&mut others);
        compared.retain(|&(_, bits)| bits > 1);
        Dictionary {
            integers: distinct(compared),
            strings: distinct(strings),
        }
    }
}

fn integer(constant: &Constant) -> Option<(u128, u32)> {
    match (&constant.kind, &constant.ty.kind) {
        (&ConstantKind::Bits(value), &TypeKind::Int(bits)) => Some((value, bits)),
        _ => None,
    }
}

fn distinct<T: Clone + Eq + Hash>(mut items: Vec<T>) -> Vec<T> {
    let mut seen = FxHashSet::default();
    items.retain(|item| seen.insert(item.clone()));
    items
}
