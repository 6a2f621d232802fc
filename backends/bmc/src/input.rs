//! The input of a harness as a tree of terms, which both sides and the clauses read.

mod lists;
mod log;

pub use lists::List;
pub use log::{Cover, Log};

use crate::array::Source;
use lists::{between, is_utf8};
use rustc_hash::FxHashMap;
use veq_core::{Case, Harness, Shape, ShapeId, Shapes, Step, Value};
use veq_terms::{Evaluator, Term, Terms};

/// The most nodes and numbers in one input.
const MAX_SIZE: usize = 1 << 20;
const MAX_NAMES: usize = 256;
/// No list has two to this power bytes, as no address is that great.
const LENGTH_BITS: u32 = 56;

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

/// Which values a symbolic input stands for.
pub struct Extent<'a> {
    pub calls: &'a [usize],
    pub has_receiver: bool,
    /// The length of the `n`th list, or `None` to leave it open.
    pub lengths: Option<&'a dyn Fn(usize) -> usize>,
    /// How often a shape may lie inside itself, counting the outermost.
    pub depth: usize,
    pub widths: &'a Widths,
}

impl Input {
    /// `None` if it is too large.
    pub fn symbolic(harness: &Harness, extent: &Extent, terms: &mut Terms) -> Option<Input> {
        if harness.draws() {
            return Some(Input::drawn(Log::symbolic()));
        }
        let input = Input {
            is_open: extent.lengths.is_none(),
            ..Input::default()
        };
        let mut builder = Builder {
            shapes: &harness.shapes,
            extent,
            terms,
            input,
            enclosing: Vec::new(),
            path: Vec::new(),
            parameters: &[],
        };
        if let Some(receiver) = harness.receiver.as_ref().filter(|_| extent.has_receiver) {
            builder.input.receiver = Some(builder.root(receiver.input, None)?);
        }
        for &call in extent.calls {
            builder.parameters = &harness.calls[call].parameters;
            let node = builder.root(harness.calls[call].input, Some(vec![call]))?;
            builder.input.steps.push((call, node));
        }
        Some(builder.input)
    }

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

fn below(position: &Option<Position>, index: usize) -> Option<Position> {
    position
        .as_ref()
        .map(|position| [&position[..], &[index]].concat())
}

struct Builder<'a> {
    shapes: &'a Shapes,
    extent: &'a Extent<'a>,
    terms: &'a mut Terms,
    input: Input,
    enclosing: Vec<ShapeId>,
    /// The fields on the way to the current node.
    path: Vec<String>,
    /// The names of the outermost fields, if they are a call's parameters.
    parameters: &'a [String],
}

impl Builder<'_> {
    fn root(&mut self, shape: ShapeId, position: Option<Position>) -> Option<usize> {
        let (node, valid) = self.node(shape, position)?;
        self.input.valid.push(valid);
        Some(node)
    }

    /// A node, and what makes it valid.
    fn node(&mut self, shape: ShapeId, position: Option<Position>) -> Option<(usize, Term)> {
        if self.input.nodes.len() > MAX_SIZE {
            return None;
        }
        // Every cycle has a choice or a list in it.
        let is_deep = self
            .enclosing
            .iter()
            .filter(|&&outer| outer == shape)
            .count()
            >= self.extent.depth;
        self.enclosing.push(shape);
        let (node, valid) = match self.shapes[shape] {
            Shape::Choice { .. } if is_deep => {
                self.input.is_shallow = true;
                (Node::Absent, Term::from(self.input.is_open))
            }
            Shape::Choice { ref variants } => self.choice(variants, position)?,
            Shape::Record { ref fields, .. } => {
                let mut parts = Vec::new();
                for (index, field) in fields.iter().enumerate() {
                    let parameter = self.parameters.get(index).filter(|_| self.path.is_empty());
                    let name = parameter
                        .or(Some(&field.name))
                        .filter(|name| !name.is_empty());
                    self.path
                        .push(name.cloned().unwrap_or_else(|| index.to_string()));
                    parts.push(self.node(field.shape, below(&position, index))?);
                    self.path.pop();
                }
                self.all_of(parts)
            }
            Shape::Array { element, length } => self.elements(Some(element), length)?,
            Shape::List { element, unordered } => {
                self.input.has_other_lists |= unordered;
                self.list(Some(element), is_deep)?
            }
            Shape::Text => self.list(None, false)?,
            Shape::Opaque { .. } => (Node::Absent, Term::FALSE),
            ref scalar => {
                let (number, valid) = self.scalar(scalar, position);
                (
                    Node::Numbers {
                        size: self.terms.constant(64, 1),
                        numbers: vec![number],
                    },
                    valid,
                )
            }
        };
        self.enclosing.pop();
        Some((self.input.add(node), valid))
    }

    fn scalar(&mut self, shape: &Shape, position: Option<Position>) -> (Term, Term) {
        match *shape {
            Shape::Integer { bits, nonzero, .. } => {
                let width = position
                    .as_ref()
                    .and_then(|position| self.extent.widths.get(position));
                let number = self.variable(*width.unwrap_or(&bits), bits);
                self.input
                    .integers
                    .extend(position.map(|position| (position, number)));
                let is_zero = if nonzero {
                    self.terms.is_zero(number)
                } else {
                    Term::FALSE
                };
                (number, self.terms.not(is_zero))
            }
            Shape::Float { bits } => (self.variable(bits, bits), Term::TRUE),
            Shape::Char => {
                let number = self.variable(21, 32);
                let either = [
                    between(self.terms, number, 0, 0xd7ff),
                    between(self.terms, number, 0xe000, 0x10_ffff),
                ];
                (number, self.terms.any(either))
            }
            _ => (self.variable(1, 8), Term::TRUE),
        }
    }

    fn choice(&mut self, variants: &[ShapeId], position: Option<Position>) -> Option<(Node, Term)> {
        let parts = self.parts(variants.iter().copied(), position)?;
        let last = variants.len().saturating_sub(1) as u128;
        let (free, last_index) = (
            self.variable(last.max(1).ilog2() + 1, 64),
            self.terms.constant(64, last),
        );
        let size = self.terms.umin(free, last_index);
        let mut valid = Term::from(!variants.is_empty());
        for (index, &(_, variant_is_valid)) in
            (0..).zip(&parts).filter(|(_, part)| part.1 != Term::TRUE)
        {
            let is_chosen = between(self.terms, size, index, index);
            let holds = self.terms.implies(is_chosen, variant_is_valid);
            valid = self.terms.and(valid, holds);
        }
        Some((
            Node::Parts {
                size,
                parts: parts.into_iter().map(|(node, _)| node).collect(),
            },
            valid,
        ))
    }

    /// A list, or text if it has no element.
    fn list(&mut self, element: Option<ShapeId>, is_deep: bool) -> Option<(Node, Term)> {
        let Some(lengths) = self.extent.lengths else {
            return Some((self.open_list(element), Term::TRUE));
        };
        if is_deep {
            self.input.is_shallow = true;
            return self.elements(element, 0);
        }
        let length = lengths(self.input.lengths.len());
        self.input.lengths.push(length);
        self.elements(element, length)
    }

    fn open_list(&mut self, element: Option<ShapeId>) -> Node {
        let unit = element.map_or(Some(1), |element| self.shapes.packed_size(element));
        self.path.push("len()".into());
        let size = self.variable(LENGTH_BITS - unit.unwrap_or(1).ilog2(), 64);
        self.path.pop();
        let list = unit.map(|_| self.input.lists.len());
        self.input.has_other_lists |= unit.is_none();
        self.input.lists.extend(unit.map(|unit| List {
            name: self.path.join("."),
            source: Source {
                name: format!("list {size:?}").into(),
                keys: Vec::new(),
                unit,
                is_defined: true,
            },
            length: size,
            is_text: element.is_none(),
        }));
        Node::Open { size, list }
    }

    fn elements(&mut self, element: Option<ShapeId>, length: usize) -> Option<(Node, Term)> {
        if length.saturating_add(self.input.variables.len()) > MAX_SIZE {
            return None;
        }
        let bits = match element.map(|element| (element, self.shapes.packed_size(element))) {
            Some((element, None)) => {
                let parts = self.parts(std::iter::repeat_n(element, length), None)?;
                return Some(self.all_of(parts));
            }
            Some((_, Some(size))) => size as u32 * 8,
            None => 8,
        };
        let numbers: Vec<Term> = (0..length).map(|_| self.variable(bits, bits)).collect();
        let valid = if element.is_none() {
            is_utf8(self.terms, &numbers)
        } else {
            Term::TRUE
        };
        Some((
            Node::Numbers {
                size: self.terms.constant(64, length as u128),
                numbers,
            },
            valid,
        ))
    }

    fn parts(
        &mut self,
        shapes: impl Iterator<Item = ShapeId>,
        position: Option<Position>,
    ) -> Option<Vec<(usize, Term)>> {
        shapes
            .enumerate()
            .map(|(index, shape)| self.node(shape, below(&position, index)))
            .collect()
    }

    fn all_of(&mut self, parts: Vec<(usize, Term)>) -> (Node, Term) {
        let (parts, valid): (Vec<usize>, Vec<Term>) = parts.into_iter().unzip();
        (
            Node::Parts {
                size: self.terms.constant(64, parts.len() as u128),
                parts,
            },
            self.terms.all(valid),
        )
    }

    /// A variable of `free` bits, extended with zeros.
    fn variable(&mut self, free: u32, width: u32) -> Term {
        let variable = self.terms.var("input", free);
        self.input.variables.push(variable);
        if self.input.is_open && self.input.names.len() < MAX_NAMES {
            self.input.names.insert(variable, self.path.join("."));
        }
        self.terms.zext(variable, width)
    }
}
