//! The input of a harness as a tree of terms, which both sides and the clauses read.

mod lists;
mod log;
mod symbolic;

pub use lists::List;
pub use log::{Cover, Log};
pub use symbolic::Extent;

use rustc_hash::FxHashMap;
use veq_core::{Case, Harness, Shape, ShapeId, Shapes, Step, Value};
use veq_terms::{Evaluator, Term, Terms};

#[derive(Default)]
pub struct Input {
    pub nodes: Vec<Node>,
    pub receiver: Option<usize>,
    /// For each step, its call and the node of its arguments.
    pub steps: Vec<(usize, usize)>,
    /// What makes the variables a value of the shape.
    pub valid: Vec<Term>,
    pub variables: Vec<Term>,
    /// The integers that are in no array or list.
    pub integers: Vec<(Position, Term)>,
    /// The length of each list, in order.
    pub lengths: Vec<usize>,
    /// Whether some values were left out for being too deep.
    pub is_shallow: bool,
    /// Whether it stands for inputs of every length and depth.
    pub is_open: bool,
    /// The lists of an open input that are arrays.
    pub lists: Vec<List>,
    /// Whether an open input has other lists.
    pub has_other_lists: bool,
    /// What the user calls some variables.
    pub names: FxHashMap<Term, String>,
    pub log: Log,
}

pub enum Node {
    /// A scalar, text, or packed elements. `size` is a length.
    Numbers { size: Term, numbers: Vec<Term> },
    /// `size` is a length, or the index of a variant.
    Parts { size: Term, parts: Vec<usize> },
    /// A list of any length, with its index in [`Input::lists`] if it has one.
    Open { size: Term, list: Option<usize> },
    /// A value that is too deep, or a variant that a concrete value does not have.
    Absent,
}

/// An argument or a part of one: the index of a call, and then of each part on the way to it.
pub type Position = Vec<usize>;

/// The widths that a precondition leaves to some integers.
pub type Widths = FxHashMap<Position, u32>;

impl Input {
    /// Whether the machine can build every value of an open input.
    pub fn is_covered_by_arrays(&self) -> bool {
        !self.is_shallow && !self.has_other_lists
    }

    /// Keeps only the inputs in which one of [`Input::lists`] is empty, or only the others.
    pub fn settle_emptiness(&mut self, terms: &mut Terms, index: usize, is_empty: bool) {
        let zero = terms.zero(64);
        if !is_empty {
            return self.valid.push(terms.ne(self.lists[index].length, zero));
        }
        self.lists[index].length = zero;
        for node in &mut self.nodes {
            if let Node::Open { size, list } = node
                && *list == Some(index)
            {
                *size = zero;
            }
        }
    }

    /// The harness must admit the case.
    pub fn concrete(harness: &Harness, case: &Case, terms: &mut Terms) -> Input {
        if harness.draws() {
            return Input::drawn(Log::concrete(case));
        }
        let mut input = Input::default();
        if let Some((receiver, value)) = harness.receiver.as_ref().zip(case.receiver.as_ref()) {
            input.receiver = Some(input.add_value(&harness.shapes, receiver.input, value, terms));
        }
        for step in &case.steps {
            let node = input.add_value(
                &harness.shapes,
                harness.calls[step.call].input,
                &Value::Parts(step.arguments.clone()),
                terms,
            );
            input.steps.push((step.call, node));
        }
        input
    }

    /// The case that a model picks. The input must not be open.
    pub fn case(&self, harness: &Harness, terms: &Terms, model: &mut Evaluator) -> Case {
        if harness.draws() {
            return self.log.case(terms, model);
        }
        let mut value = |node, shape| self.value(&harness.shapes, node, shape, terms, model);
        let receiver = self
            .receiver
            .zip(harness.receiver.as_ref())
            .map(|(node, receiver)| value(node, receiver.input));
        let step = |&(call, node): &(usize, usize)| {
            let shape = harness.calls[call].input;
            Step {
                call,
                arguments: value(node, shape).elements(&harness.shapes, shape),
            }
        };
        Case {
            receiver,
            steps: self.steps.iter().map(step).collect(),
        }
    }

    /// The input of a call that reads no argument, and draws its values as it runs.
    fn drawn(log: Log) -> Input {
        Input {
            nodes: vec![Node::Absent],
            steps: vec![(0, 0)],
            log,
            ..Input::default()
        }
    }

    fn add(&mut self, node: Node) -> usize {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    fn add_value(
        &mut self,
        shapes: &Shapes,
        shape: ShapeId,
        value: &Value,
        terms: &mut Terms,
    ) -> usize {
        let unit = unit(shapes, shape);
        let node = match value {
            &Value::Scalar(bits) => Node::Numbers {
                size: terms.constant(64, 1),
                numbers: vec![terms.constant(unit as u32 * 8, bits)],
            },
            Value::Bytes(bytes) => {
                let bits = |cell: &[u8]| {
                    cell.iter()
                        .rfold(0, |high, &byte| high << 8 | u128::from(byte))
                };
                let numbers: Vec<Term> = bytes
                    .chunks(unit)
                    .map(|cell| terms.constant(unit as u32 * 8, bits(cell)))
                    .collect();
                Node::Numbers {
                    size: terms.constant(64, numbers.len() as u128),
                    numbers,
                }
            }
            Value::Parts(values) => {
                let parts = values
                    .iter()
                    .enumerate()
                    .map(|(index, value)| {
                        self.add_value(shapes, shapes.part(shape, index), value, terms)
                    })
                    .collect();
                Node::Parts {
                    size: terms.constant(64, values.len() as u128),
                    parts,
                }
            }
            Value::Variant(index, record) => {
                let mut parts = vec![self.add(Node::Absent); *index];
                parts.push(self.add_value(shapes, shapes.part(shape, *index), record, terms));
                Node::Parts {
                    size: terms.constant(64, *index as u128),
                    parts,
                }
            }
        };
        self.add(node)
    }

    fn value(
        &self,
        shapes: &Shapes,
        node: usize,
        shape: ShapeId,
        terms: &Terms,
        model: &mut Evaluator,
    ) -> Value {
        match (&self.nodes[node], &shapes[shape]) {
            (Node::Numbers { numbers, .. }, _) if shapes.scalar_size(shape).is_some() => {
                Value::Scalar(model.eval(terms, numbers[0]))
            }
            (Node::Numbers { numbers, .. }, _) => {
                let unit = unit(shapes, shape);
                Value::Bytes(
                    numbers
                        .iter()
                        .flat_map(|&number| {
                            model
                                .eval(terms, number)
                                .to_le_bytes()
                                .into_iter()
                                .take(unit)
                        })
                        .collect(),
                )
            }
            (Node::Parts { size, parts }, Shape::Choice { variants }) if !parts.is_empty() => {
                let index = (model.eval(terms, *size) as usize).min(parts.len() - 1);
                Value::Variant(
                    index,
                    Box::new(self.value(shapes, parts[index], variants[index], terms, model)),
                )
            }
            (Node::Parts { parts, .. }, _) => Value::Parts(
                parts
                    .iter()
                    .enumerate()
                    .map(|(index, &part)| {
                        self.value(shapes, part, shapes.part(shape, index), terms, model)
                    })
                    .collect(),
            ),
            (Node::Open { .. } | Node::Absent, _) => Value::Parts(Vec::new()),
        }
    }
}

/// The bytes in each number of a node.
pub fn unit(shapes: &Shapes, shape: ShapeId) -> usize {
    match shapes[shape] {
        Shape::Array { element, .. } | Shape::List { element, .. } => shapes.packed_size(element),
        _ => shapes.scalar_size(shape),
    }
    .unwrap_or(1)
}
