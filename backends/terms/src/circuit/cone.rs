//! The part of a graph that one query depends on, and its simulation, 64 patterns at a time.

use super::{Gate, Graph, Lit};
use crate::solve::{Limit, Reason};
use rustc_hash::FxHashMap;

/// A compact copy of some gates, each after its operands, with the constant first.
pub(crate) struct Cone {
    pub gates: Vec<Gate>,
    /// For each gate, its node in the graph.
    pub nodes: Vec<usize>,
    /// The gates that are inputs, in the order in which a depth-first walk meets them.
    pub inputs: Vec<usize>,
    pub roots: Vec<Lit>,
}

impl Cone {
    pub fn new(graph: &Graph, roots: &[Lit], limit: &Limit) -> Result<Cone, Reason> {
        let mut cone = Cone {
            gates: vec![Gate::False],
            nodes: vec![0],
            inputs: Vec::new(),
            roots: Vec::new(),
        };
        let mut positions = FxHashMap::<u32, Lit>::from_iter([(0, Lit::FALSE)]);
        let mut pending: Vec<usize> = roots.iter().rev().map(|root| root.node()).collect();
        while let Some(node) = pending.pop() {
            let is_new = |node: usize| !positions.contains_key(&(node as u32));
            if !is_new(node) {
                continue;
            }
            let gate = graph.gates[node];
            if let Some(operand) = gate.operands().iter().find(|lit| is_new(lit.node())) {
                pending.extend([node, operand.node()]);
                continue;
            }
            let position = cone.gates.len();
            if position.is_multiple_of(1 << 16) {
                limit.check()?;
            }
            if let Gate::Input(_) = gate {
                cone.inputs.push(position);
            }
            cone.gates
                .push(gate.map(|operand| positions[&(operand as u32)]));
            cone.nodes.push(node);
            positions.insert(node as u32, Lit::of(position));
        }
        cone.roots = roots
            .iter()
            .map(|root| positions[&(root.node() as u32)] ^ root.is_negated())
            .collect();
        Ok(cone)
    }

    /// The position of an input in its word.
    pub fn significance(&self, input: usize) -> u32 {
        if let Gate::Input(position) = self.gates[input] {
            position
        } else {
            0
        }
    }

    /// Fills in every gate's value from those of the inputs. Returns the patterns in which all
    /// roots hold.
    pub fn simulate(&self, values: &mut [u64]) -> u64 {
        let read = |values: &[u64], lit: Lit| {
            values[lit.node()] ^ u64::from(lit.is_negated()).wrapping_neg()
        };
        for (position, gate) in self.gates.iter().enumerate() {
            values[position] = match *gate {
                Gate::False => 0,
                Gate::Input(_) => continue,
                Gate::And([a, b]) => read(values, a) & read(values, b),
                Gate::Xor([a, b]) => read(values, a) ^ read(values, b),
                Gate::Mux([c, a, b]) => {
                    (read(values, c) & read(values, a)) | (!read(values, c) & read(values, b))
                }
                Gate::Majority([a, b, c]) => {
                    let (a, b, c) = (read(values, a), read(values, b), read(values, c));
                    (a & b) | (c & (a | b))
                }
            };
        }
        self.roots
            .iter()
            .fold(u64::MAX, |all, &root| all & read(values, root))
    }
}
