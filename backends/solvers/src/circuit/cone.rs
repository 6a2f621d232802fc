//! The part of a graph that one query depends on, and its simulation, 64 patterns at a time.

use super::{Gate, Graph, Lit};
use crate::{Limit, Reason};
use std::collections::BTreeSet;
use veq_core::work::prover::Unit;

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
    pub fn new(graph: &mut Graph, roots: &[Lit], limit: &Limit) -> Result<Cone, Reason> {
        Cone::above(graph, roots, 0, limit)
    }

    /// The newest gates under the roots: as many as can be had, up to `gates`, with at most
    /// `inputs` older nodes that feed them. Those become free, so only `Unsat` carries over.
    pub fn window(
        graph: &mut Graph,
        roots: &[Lit],
        gates: usize,
        inputs: usize,
        limit: &Limit,
    ) -> Result<Cone, Reason> {
        let mut frontier: BTreeSet<usize> = roots.iter().map(|root| root.node()).collect();
        let (mut floor, mut free) = (usize::MAX, 0);
        for _ in 0..gates {
            let Some(newest) = frontier.pop_last() else {
                break;
            };
            let operands = graph.gates[newest].operands();
            frontier.extend(operands.iter().map(|operand| operand.node()));
            free += usize::from(operands.is_empty());
            if free + frontier.len() <= inputs {
                floor = newest;
            }
        }
        Cone::above(graph, roots, floor, limit)
    }

    /// The cone in which each node before `floor` is an input.
    fn above(
        graph: &mut Graph,
        roots: &[Lit],
        floor: usize,
        limit: &Limit,
    ) -> Result<Cone, Reason> {
        let mut cone = Cone {
            gates: vec![Gate::False],
            nodes: vec![0],
            inputs: Vec::new(),
            roots: Vec::new(),
        };
        let positions = &mut graph.positions;
        positions.resize(graph.gates.len(), 0);
        let mut pending: Vec<usize> = roots.iter().rev().map(|root| root.node()).collect();
        while let Some(node) = pending.pop() {
            let is_new = |node: usize| cone.nodes.get(positions[node] as usize) != Some(&node);
            if !is_new(node) {
                continue;
            }
            let gate = if node < floor {
                Gate::Input(0)
            } else {
                graph.gates[node]
            };
            if let Some(operand) = gate.operands().iter().find(|lit| is_new(lit.node())) {
                pending.push(node);
                pending.push(operand.node());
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
                .push(gate.map(|operand| Lit::of(positions[operand] as usize)));
            cone.nodes.push(node);
            positions[node] = position as u32;
        }
        limit.count(Unit::ConeGate, cone.gates.len());
        cone.roots = roots
            .iter()
            .map(|root| Lit::of(positions[root.node()] as usize) ^ root.is_negated())
            .collect();
        Ok(cone)
    }

    pub fn memory_bytes(&self) -> usize {
        self.gates.len() * (size_of::<Gate>() + size_of::<usize>())
    }

    /// Given an image in the graph for each of the first gates, builds the image of the next.
    pub fn rebuild_next(&self, graph: &mut Graph, images: &[Lit]) -> Lit {
        match self.gates[images.len()] {
            Gate::Input(_) => Lit::of(self.nodes[images.len()]),
            gate => graph.add(gate.map(|operand| images[operand])),
        }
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
