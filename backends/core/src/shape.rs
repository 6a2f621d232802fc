//! What values an input or an outcome can take, with no reference to Rust.

use crate::facets::{Facet, StoredFacet};
use serde::{Deserialize, Serialize};
use std::collections::HashSet;

/// A table of shapes that refer to one another, so that a shape can contain itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shapes(Vec<Shape>);

/// A shape's place in its [`Shapes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ShapeId(pub u32);

/// References and boxes have the shape of what they point to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Shape {
    Integer {
        bits: u32,
        signed: bool,
        nonzero: bool,
    },
    /// One byte, 0 or 1.
    Bool,
    /// Four bytes, a Unicode scalar value.
    Char,
    Float {
        bits: u32,
    },
    /// Valid UTF-8.
    Text,
    Array {
        element: ShapeId,
        length: usize,
    },
    /// A map is an unordered list of two-field records.
    List {
        element: ShapeId,
        unordered: bool,
    },
    Record {
        name: String,
        style: Style,
        fields: Vec<Field>,
    },
    /// Each variant is a record. A choice, or one of its variants, may have no values at all.
    Choice {
        variants: Vec<ShapeId>,
    },
    /// A type that the harness cannot build or observe. No backend is given one.
    Opaque {
        type_name: String,
        obstacle: Obstacle,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Field {
    /// Empty in a tuple.
    pub name: String,
    /// Whether callers cannot see it. Outcomes that differ only here are no proof of a difference.
    pub private: bool,
    pub shape: ShapeId,
}

/// How a record is written in Rust.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Style {
    Tuple,
    Struct,
    Range,
    /// The arguments of `verieasy_new`.
    Constructor,
    /// A value, and the state of one of its facets.
    Facet(#[serde(with = "StoredFacet")] Facet),
}

/// Why a type has no shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Obstacle {
    Unsupported,
    PrivateFields,
    NestedBorrow,
    LostVariant,
    Address,
}

impl Shapes {
    pub fn add(&mut self, shape: Shape) -> ShapeId {
        self.0.push(shape);
        ShapeId(self.0.len() as u32 - 1)
    }

    /// Every shape in the table.
    pub fn ids(&self) -> impl ExactSizeIterator<Item = ShapeId> + use<> {
        (0..self.0.len() as u32).map(ShapeId)
    }

    /// The fields of a record; nothing for any other shape.
    pub fn fields(&self, id: ShapeId) -> &[Field] {
        match &self[id] {
            Shape::Record { fields, .. } => fields,
            _ => &[],
        }
    }

    /// The size in bytes of an integer, bool, char or float.
    pub fn scalar_size(&self, id: ShapeId) -> Option<usize> {
        match self[id] {
            Shape::Integer { bits, .. } | Shape::Float { bits } => Some(bits as usize / 8),
            Shape::Bool => Some(1),
            Shape::Char => Some(4),
            _ => None,
        }
    }

    /// The size of an element, if arrays and lists of it are packed into bytes.
    pub fn packed_size(&self, element: ShapeId) -> Option<usize> {
        match self[element] {
            Shape::Integer {
                bits,
                nonzero: false,
                ..
            } => Some(bits as usize / 8),
            _ => None,
        }
    }

    /// `root` and every shape inside it, once each.
    pub fn reachable(&self, root: ShapeId) -> Vec<ShapeId> {
        let (mut found, mut seen) = (vec![root], HashSet::from([root]));
        let mut next = 0;
        while let Some(&id) = found.get(next) {
            found.extend(
                self[id]
                    .parts()
                    .into_iter()
                    .filter(|&part| seen.insert(part)),
            );
            next += 1;
        }
        found
    }

    /// The opaque types inside `root`.
    pub fn obstacles(&self, root: ShapeId) -> impl Iterator<Item = (&str, Obstacle)> {
        self.reachable(root)
            .into_iter()
            .filter_map(|id| match &self[id] {
                Shape::Opaque {
                    type_name,
                    obstacle,
                } => Some((type_name.as_str(), *obstacle)),
                _ => None,
            })
    }

    /// Whether the same bytes mean the same value in both shapes. Types may be named differently.
    /// Facets are left out, as those in which the two differ are never kept.
    pub fn alike(&self, left: ShapeId, right: ShapeId) -> bool {
        let (mut pending, mut seen) = (vec![(left, right)], HashSet::new());
        while let Some((left, right)) = pending.pop() {
            let (left, right) = (self.bare(left), self.bare(right));
            if !self.alike_at_top(&self[left], &self[right]) {
                return false;
            }
            let parts = self[left].parts().into_iter().zip(self[right].parts());
            pending.extend(parts.filter(|&pair| seen.insert(pair)));
        }
        true
    }

    fn alike_at_top(&self, left: &Shape, right: &Shape) -> bool {
        use Shape::{Array, Choice, List, Record};
        match (left, right) {
            (Array { length: a, .. }, Array { length: b, .. }) => a == b,
            (List { unordered: a, .. }, List { unordered: b, .. }) => a == b,
            (
                Record {
                    name,
                    style,
                    fields,
                },
                Record {
                    name: other_name,
                    style: other_style,
                    fields: others,
                },
            ) => {
                // A range's name is its operator.
                style == other_style
                    && (*style != Style::Range || name == other_name)
                    && fields
                        .iter()
                        .map(|field| &field.name)
                        .eq(others.iter().map(|field| &field.name))
            }
            (Choice { variants: a }, Choice { variants: b }) => {
                let name = |&id: &ShapeId| self.variant_name(id);
                a.iter().map(name).eq(b.iter().map(name))
            }
            _ => left == right,
        }
    }

    fn variant_name(&self, id: ShapeId) -> Option<&str> {
        match &self[id] {
            Shape::Record { name, .. } => name.rsplit("::").next(),
            _ => None,
        }
    }
}

impl Shape {
    /// The shapes directly inside this one.
    pub fn parts(&self) -> Vec<ShapeId> {
        match self {
            Shape::Array { element, .. } | Shape::List { element, .. } => vec![*element],
            Shape::Record { fields, .. } => fields.iter().map(|field| field.shape).collect(),
            Shape::Choice { variants } => variants.clone(),
            _ => Vec::new(),
        }
    }
}

impl std::ops::Index<ShapeId> for Shapes {
    type Output = Shape;

    fn index(&self, id: ShapeId) -> &Shape {
        &self.0[id.0 as usize]
    }
}

impl std::ops::IndexMut<ShapeId> for Shapes {
    fn index_mut(&mut self, id: ShapeId) -> &mut Shape {
        &mut self.0[id.0 as usize]
    }
}
