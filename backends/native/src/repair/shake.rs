//! Repairs for when there is no comparison to follow.

use super::{Repair, at_step};
use crate::instance::Instance;
use crate::node::{Integer, Node, Root};
use veq_core::{Shape, Value};

impl<I: Instance> Repair<'_, '_, I> {
    /// Tries what quantified clauses commonly ask for, or leaves it to chance.
    pub(super) fn shake(&mut self, nodes: &[Node]) {
        let shapes = &self.harness.shapes;
        // Changing an argument keeps the receiver, which may have been costly to check.
        let spares_receiver =
            nodes.iter().any(|node| node.root != Root::Receiver) && self.generator.chance(60);
        let nodes: Vec<&Node> = nodes
            .iter()
            .filter(|node| !spares_receiver || node.root != Root::Receiver)
            .collect();
        let is_list = |node: &&Node| {
            matches!(shapes[node.shape], Shape::List { .. } | Shape::Array { .. })
                && (2..=1 << 13).contains(&node.length(shapes, self.case))
        };
        let lists: Vec<&Node> = nodes.iter().copied().filter(is_list).collect();
        let rearranges = !lists.is_empty() && self.generator.chance(70);
        let Some(&node) = self
            .generator
            .pick(if rearranges { &lists } else { &nodes })
        else {
            return;
        };
        let value = match self.bounds.range(self.call(), &at_step(node, 0)) {
            _ if rearranges => self.rearranged(node),
            Some(range) if self.integer(node).is_some() => {
                let number = self.generator.between(range);
                return self.set(node, number);
            }
            _ => self.generator.value(node.shape),
        };
        node.write(shapes, self.case, value);
        self.changed(node);
    }

    fn rearranged(&mut self, node: &Node) -> Value {
        let (shapes, generator) = (&self.harness.shapes, &mut *self.generator);
        let mut elements = node
            .get(self.case)
            .map_or(Vec::new(), |list| list.elements(shapes, node.shape));
        let can_shorten = matches!(shapes[node.shape], Shape::List { .. });
        match (
            generator.below(100),
            Integer::of(&shapes[shapes.part(node.shape, 0)]),
        ) {
            (0..20, Some(integer)) => {
                // Into a range, whose ends may be constants of the clause.
                let known = generator
                    .known_number()
                    .unwrap_or(0)
                    .min(integer.mask() >> 1);
                let count = if generator.chance(70) {
                    known.max(2)
                } else {
                    2 + generator.magnitude(6)
                };
                let least = generator.below(2) as u128;
                for element in &mut elements {
                    let number = integer.number(element).unwrap_or(0).unsigned_abs();
                    *element = integer.value((number % count).max(least));
                }
            }
            (20..28, _) if can_shorten => elements.truncate(elements.len() / 2),
            (kind, integer) => {
                generator.sort(node.shape, &mut elements);
                if kind >= 70 && can_shorten {
                    elements.dedup();
                } else if let (70.., Some(integer)) = (kind, integer) {
                    for index in 1..elements.len() {
                        let [before, here] =
                            [index - 1, index].map(|at| integer.number(&elements[at]).unwrap_or(0));
                        elements[index] = integer.value(here.max(before.saturating_add(1)) as u128);
                    }
                }
                if generator.chance(15) {
                    elements.reverse();
                }
            }
        }
        generator.domain.collect(node.shape, elements)
    }
}
