//! Names one part of a case, so that mutation, repair and shrinking can read and change it.

use std::ops::RangeInclusive;
use veq_core::{Case, Harness, Shape, ShapeId, Shapes, Value};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub root: Root,
    /// The index of a field, element or variant at each level.
    pub path: Vec<usize>,
    pub shape: ShapeId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Root {
    Receiver,
    Argument { step: usize, index: usize },
}

/// An integer type, seen as numbers. A `u128` above `i128::MAX` counts as that.
#[derive(Clone, Copy)]
pub struct Integer {
    pub bits: u32,
    pub signed: bool,
    pub nonzero: bool,
}

impl Node {
    pub fn receiver(harness: &Harness) -> Option<Node> {
        harness.receiver.as_ref().map(|receiver| Node {
            root: Root::Receiver,
            path: Vec::new(),
            shape: receiver.input,
        })
    }

    pub fn arguments(harness: &Harness, case: &Case, step: usize) -> Vec<Node> {
        let fields = harness
            .shapes
            .fields(harness.calls[case.steps[step].call].input);
        let node = |index: usize| Node {
            root: Root::Argument { step, index },
            path: Vec::new(),
            shape: fields[index].shape,
        };
        (0..fields.len()).map(node).collect()
    }

    /// The receiver, and the arguments of every step.
    pub fn roots(harness: &Harness, case: &Case) -> Vec<Node> {
        let arguments = (0..case.steps.len()).flat_map(|step| Node::arguments(harness, case, step));
        Node::receiver(harness)
            .into_iter()
            .chain(arguments)
            .collect()
    }

    /// These nodes and some inside them, outermost first. Long lists show only their ends.
    pub fn with_insides(mut nodes: Vec<Node>, shapes: &Shapes, case: &Case) -> Vec<Node> {
        const MOST_NODES: usize = 96;
        const ELEMENTS_AT_EACH_END: usize = 4;
        let mut next = 0;
        while next < nodes.len() && nodes.len() < MOST_NODES {
            let node = nodes[next].clone();
            next += 1;
            let count = node.length(shapes, case);
            let shown = match (&shapes[node.shape], node.get(case)) {
                (_, Some(&Value::Variant(index, _))) => [index..index + 1, 0..0],
                (Shape::Record { .. }, _) => [0..count, 0..0],
                (Shape::Array { .. } | Shape::List { .. }, _) => {
                    let head = count.min(ELEMENTS_AT_EACH_END);
                    [0..head, head.max(count - head)..count]
                }
                _ => continue,
            };
            nodes.extend(
                shown
                    .into_iter()
                    .flatten()
                    .map(|index| node.part(shapes, index)),
            );
        }
        nodes
    }

    pub fn part(&self, shapes: &Shapes, index: usize) -> Node {
        Node {
            root: self.root,
            path: [&self.path[..], &[index]].concat(),
            shape: shapes.part(self.shape, index),
        }
    }

    /// `None` if the case has no such node, or if it is an element of a packed list.
    pub fn get<'a>(&self, case: &'a Case) -> Option<&'a Value> {
        self.follow(case, &self.path)
    }

    /// A copy of the value, if the case has this node.
    pub fn read(&self, shapes: &Shapes, case: &Case) -> Option<Value> {
        self.get(case).cloned().or_else(|| {
            let (index, above) = self.path.split_last()?;
            let (Value::Bytes(bytes), Some(size)) =
                (self.follow(case, above)?, shapes.packed_size(self.shape))
            else {
                return None;
            };
            bytes.chunks(size).nth(*index).map(Value::from_le_bytes)
        })
    }

    /// Replaces the value and returns the earlier one, if the case has this node.
    pub fn write(&self, shapes: &Shapes, case: &mut Case, value: Value) -> Option<Value> {
        let mut here = match self.root {
            Root::Receiver => case.receiver.as_mut()?,
            Root::Argument { step, index } => case.steps.get_mut(step)?.arguments.get_mut(index)?,
        };
        for &index in &self.path {
            here = match (here, &value) {
                (Value::Parts(parts), _) => parts.get_mut(index)?,
                (Value::Variant(variant, record), _) => (*variant == index).then_some(record)?,
                (Value::Bytes(bytes), Value::Scalar(bits)) => {
                    let size = shapes.packed_size(self.shape)?;
                    let element = bytes.chunks_mut(size).nth(index)?;
                    let earlier = Value::from_le_bytes(element);
                    element.copy_from_slice(&bits.to_le_bytes()[..size]);
                    return Some(earlier);
                }
                _ => return None,
            };
        }
        Some(std::mem::replace(here, value))
    }

    /// How many fields, elements or characters it has.
    pub fn length(&self, shapes: &Shapes, case: &Case) -> usize {
        match (self.get(case), &shapes[self.shape]) {
            (Some(Value::Parts(parts)), _) => parts.len(),
            (Some(Value::Bytes(text)), Shape::Text) => {
                String::from_utf8_lossy(text).chars().count()
            }
            (Some(Value::Bytes(bytes)), _) => {
                bytes.len() / shapes.packed_size(shapes.part(self.shape, 0)).unwrap_or(1)
            }
            _ => 0,
        }
    }

    /// The value of an integer, or the length of a list or a text.
    pub fn number(&self, shapes: &Shapes, case: &Case) -> Option<i128> {
        match &shapes[self.shape] {
            Shape::List { .. } | Shape::Text => {
                self.get(case).map(|_| self.length(shapes, case) as i128)
            }
            shape => Integer::of(shape)?.number(&self.read(shapes, case)?),
        }
    }

    fn follow<'a>(&self, case: &'a Case, path: &[usize]) -> Option<&'a Value> {
        let root = match self.root {
            Root::Receiver => case.receiver.as_ref()?,
            Root::Argument { step, index } => case.steps.get(step)?.arguments.get(index)?,
        };
        path.iter().try_fold(root, |value, &index| match value {
            Value::Parts(parts) => parts.get(index),
            Value::Variant(variant, record) if *variant == index => Some(&**record),
            _ => None,
        })
    }
}

impl Integer {
    pub fn of(shape: &Shape) -> Option<Integer> {
        match *shape {
            Shape::Integer {
                bits,
                signed,
                nonzero,
            } => Some(Integer {
                bits,
                signed,
                nonzero,
            }),
            _ => None,
        }
    }

    pub fn mask(self) -> u128 {
        u128::MAX >> (128 - self.bits)
    }

    pub fn range(self) -> RangeInclusive<i128> {
        let most = (self.mask() >> u32::from(self.signed)).min(i128::MAX as u128) as i128;
        (if self.signed {
            !most
        } else {
            self.nonzero.into()
        })..=most
    }

    pub fn number(self, value: &Value) -> Option<i128> {
        let spare = 128 - self.bits;
        match *value {
            Value::Scalar(bits) if self.signed => Some((bits << spare) as i128 >> spare),
            Value::Scalar(bits) => Some(bits.min(i128::MAX as u128) as i128),
            _ => None,
        }
    }

    /// Wraps around.
    pub fn value(self, bits: u128) -> Value {
        Value::Scalar((bits & self.mask()).max(self.nonzero.into()))
    }
}

/// A rough measure of how much there is to a case: bits of numbers, and elements of lists.
pub fn weight(case: &Case) -> usize {
    fn of(value: &Value) -> usize {
        match value {
            Value::Scalar(bits) => (128 - bits.leading_zeros()) as usize,
            Value::Bytes(bytes) => bytes.len(),
            Value::Parts(parts) => parts.iter().map(|part| 1 + of(part)).sum(),
            Value::Variant(_, record) => of(record),
        }
    }
    let arguments = case.steps.iter().flat_map(|step| &step.arguments);
    case.steps.len() + case.receiver.iter().chain(arguments).map(of).sum::<usize>()
}

/// How many values a case is made of, which is what it costs to draw or copy.
pub fn count_values(case: &Case) -> u64 {
    fn of(value: &Value) -> u64 {
        match value {
            Value::Scalar(_) | Value::Bytes(_) => 1,
            Value::Parts(parts) => 1 + parts.iter().map(of).sum::<u64>(),
            Value::Variant(_, record) => 1 + of(record),
        }
    }
    let arguments = case.steps.iter().flat_map(|step| &step.arguments);
    case.receiver.iter().chain(arguments).map(of).sum()
}
