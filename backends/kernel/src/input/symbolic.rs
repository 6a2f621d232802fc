//! Builds an input of variables, which stands for every value within an extent.

use super::lists::{between, is_utf8};
use super::{Input, List, Log, Node, Position, Widths};
use crate::array::Source;
use veq_core::{Harness, Shape, ShapeId, Shapes};
use veq_terms::{Term, Terms};

/// The most nodes and numbers in one input.
const MAX_SIZE: usize = 1 << 20;
const MAX_NAMES: usize = 256;
/// No list has two to this power bytes, as no address is that great.
const LENGTH_BITS: u32 = 56;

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
