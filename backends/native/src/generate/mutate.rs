//! Changes part of a case.

use super::Generator;
use crate::domain::SIZE_LIMIT;
use crate::node::{Integer, Node};
use veq_core::{Case, Shape, Value};

impl Generator<'_> {
    /// Makes one small change inside one of `roots`.
    pub fn mutate(&mut self, case: &mut Case, roots: Vec<Node>) {
        let shapes = self.domain.shapes;
        let nodes = Node::with_insides(roots, shapes, case);
        for number in nodes.iter().filter_map(|node| node.number(shapes, case)) {
            self.relate(number as u128);
        }
        let Some(node) = self.pick(&nodes) else {
            return;
        };
        let Some(value) = node.read(shapes, case) else {
            return;
        };
        self.refuel();
        let shape = &shapes[node.shape];
        let changed = match (value, shape, Integer::of(shape)) {
            _ if self.chance(25) => self.draw(node.shape),
            (Value::Scalar(bits), _, Some(integer)) => integer.value(match self.below(3) {
                0 => bits.wrapping_add(1 + self.magnitude(4)),
                1 => bits.wrapping_sub(1 + self.magnitude(4)),
                _ => bits ^ 1 << self.below(integer.bits.min(self.scale.bits) as usize),
            }),
            (Value::Bytes(text), Shape::Text, _) => {
                Value::Bytes(self.variation(&String::from_utf8_lossy(&text)).into_bytes())
            }
            (list, &(Shape::List { element, .. } | Shape::Array { element, .. }), _)
                if node.length(shapes, case) > 0 =>
            {
                let mut elements = list.elements(shapes, node.shape);
                let (at, other) = (self.below(elements.len()), self.below(elements.len()));
                match self.below(if matches!(shape, Shape::List { .. }) {
                    6
                } else {
                    3
                }) {
                    0 => elements[at] = self.draw(element),
                    1 => elements[at] = elements[other].clone(),
                    2 => elements.swap(at, other),
                    3 => drop(elements.remove(at)),
                    4 => elements.insert(at, elements[other].clone()),
                    _ => elements.insert(at + self.below(2), self.draw(element)),
                }
                self.domain.collect(node.shape, elements)
            }
            _ => self.draw(node.shape),
        };
        node.write(shapes, case, changed);
    }

    /// The most that [`Generator::set_number`] can make of a list or a text.
    pub fn longest(&self, node: &Node) -> i128 {
        const LONGEST: u64 = 1 << 17;
        match self.domain.shapes[node.shape] {
            Shape::List { element, .. } => self
                .domain
                .size(element)
                .map_or(0, |size| LONGEST.min(SIZE_LIMIT / size))
                .into(),
            _ => LONGEST.into(),
        }
    }

    /// Sets the value of an integer, or the length of a list or a text, as nearly as it can be.
    pub fn set_number(&mut self, case: &mut Case, node: &Node, number: i128) {
        let shapes = self.domain.shapes;
        if let Some(integer) = Integer::of(&shapes[node.shape]) {
            let range = integer.range();
            let number = number.clamp(*range.start(), *range.end());
            self.relate(number as u128);
            node.write(shapes, case, integer.value(number as u128));
            return;
        }
        let length = number.clamp(0, self.longest(node)) as usize;
        let missing = length.saturating_sub(node.length(shapes, case));
        self.refuel();
        let resized = match (node.get(case), &shapes[node.shape]) {
            (Some(Value::Bytes(text)), Shape::Text) => {
                let text = String::from_utf8_lossy(text).into_owned() + &self.pieces(missing);
                Value::Bytes(text.chars().take(length).collect::<String>().into_bytes())
            }
            (Some(list), Shape::List { .. }) => {
                let mut elements = list.elements(shapes, node.shape);
                let added = self
                    .elements(node.shape, missing)
                    .elements(shapes, node.shape);
                elements.extend(added);
                elements.truncate(length);
                self.domain.collect(node.shape, elements)
            }
            _ => return,
        };
        node.write(shapes, case, resized);
    }
}
