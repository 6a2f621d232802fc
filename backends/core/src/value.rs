//! Concrete values of a shape, and the byte stream that carries them to and from the harness.

use crate::shape::{Shape, ShapeId, Shapes};
use serde::{Deserialize, Serialize};

/// The deepest value that is read back from an outcome.
pub const DEPTH_LIMIT: usize = 2000;
/// The most elements that take no bytes, in one value that is read back.
const EMPTY_ELEMENT_LIMIT: usize = 1 << 20;

/// A value has meaning only beside its shape.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Value {
    /// The bits of an integer, bool, char or float, zero-extended.
    Scalar(u128),
    /// Text, or the little-endian elements of an array or list that [`Shapes::packed_size`] packs.
    Bytes(#[serde(with = "serde_bytes")] Vec<u8>),
    /// The fields of a record, or the elements of any other array or list.
    Parts(Vec<Value>),
    /// A variant's index, and its record.
    Variant(usize, Box<Value>),
}

impl Value {
    /// Appends the stream that the harness decodes. The value must fit the shape.
    pub fn encode(&self, shapes: &Shapes, id: ShapeId, stream: &mut Vec<u8>) {
        let mut size = |size: usize| stream.extend((size as u64).to_le_bytes());
        match (self, &shapes[id]) {
            (Value::Scalar(bits), _) => {
                let size = shapes.scalar_size(id).unwrap_or(0);
                stream.extend(&bits.to_le_bytes()[..size]);
            }
            (Value::Bytes(bytes), shape) => {
                match *shape {
                    Shape::List { element, .. } => {
                        size(bytes.len() / shapes.packed_size(element).unwrap_or(1))
                    }
                    Shape::Text => size(bytes.len()),
                    _ => {}
                }
                stream.extend(bytes);
            }
            (Value::Parts(parts), shape) => {
                if let Shape::List { .. } = shape {
                    size(parts.len());
                }
                for (index, part) in parts.iter().enumerate() {
                    part.encode(shapes, shapes.part(id, index), stream);
                }
            }
            (Value::Variant(index, record), _) => {
                size(*index);
                record.encode(shapes, shapes.part(id, *index), stream);
            }
        }
    }

    /// Reads a whole stream. Unordered lists come back sorted, so equal outcomes are equal values.
    /// `None` means that the stream does not follow the shape, or is nested past [`DEPTH_LIMIT`].
    pub fn decode(shapes: &Shapes, id: ShapeId, bytes: &[u8]) -> Option<Value> {
        let mut reader = Reader {
            stream: Stream(bytes),
            shapes,
            empty_elements: 0,
        };
        let value = reader.value(id, 0)?;
        reader.stream.0.is_empty().then_some(value)
    }

    /// Whether this is a valid value of the shape, as a stored one need not be after an edit.
    pub fn fits(&self, shapes: &Shapes, id: ShapeId) -> bool {
        let parts_fit = |parts: &[Value]| {
            let mut parts = parts.iter().enumerate();
            parts.all(|(index, part)| part.fits(shapes, shapes.part(id, index)))
        };
        let packed = |element: &ShapeId| shapes.packed_size(*element);
        match (self, &shapes[id]) {
            (&Value::Scalar(value), &Shape::Integer { bits, nonzero, .. }) => {
                value.unbounded_shr(bits) == 0 && !(nonzero && value == 0)
            }
            (&Value::Scalar(value), &Shape::Float { bits }) => value.unbounded_shr(bits) == 0,
            (&Value::Scalar(value), Shape::Bool) => value < 2,
            (&Value::Scalar(value), Shape::Char) => {
                u32::try_from(value).ok().and_then(char::from_u32).is_some()
            }
            (Value::Bytes(bytes), Shape::Text) => str::from_utf8(bytes).is_ok(),
            (Value::Bytes(bytes), Shape::Array { element, length }) => {
                packed(element).is_some_and(|size| Some(bytes.len()) == size.checked_mul(*length))
            }
            (Value::Bytes(bytes), Shape::List { element, .. }) => {
                packed(element).is_some_and(|size| bytes.len().is_multiple_of(size))
            }
            (Value::Parts(parts), Shape::Array { element, length }) => {
                packed(element).is_none() && parts.len() == *length && parts_fit(parts)
            }
            (Value::Parts(parts), Shape::List { element, .. }) => {
                packed(element).is_none() && parts_fit(parts)
            }
            (Value::Parts(parts), Shape::Record { fields, .. }) => {
                parts.len() == fields.len() && parts_fit(parts)
            }
            (Value::Variant(index, record), Shape::Choice { variants }) => variants
                .get(*index)
                .is_some_and(|&variant| record.fits(shapes, variant)),
            _ => false,
        }
    }

    /// The fields or elements, with packed ones unpacked.
    pub fn elements(&self, shapes: &Shapes, id: ShapeId) -> Vec<Value> {
        match (self, &shapes[id]) {
            (Value::Parts(parts), _) => parts.clone(),
            (Value::Bytes(bytes), Shape::Array { element, .. } | Shape::List { element, .. }) => {
                let size = shapes.packed_size(*element).unwrap_or(1);
                bytes.chunks(size).map(Value::from_le_bytes).collect()
            }
            _ => Vec::new(),
        }
    }

    /// A scalar from at most 16 little-endian bytes.
    pub fn from_le_bytes(bytes: &[u8]) -> Value {
        let mut all = [0; 16];
        all[..bytes.len()].copy_from_slice(bytes);
        Value::Scalar(u128::from_le_bytes(all))
    }
}

impl Shapes {
    /// The shape of a field, element or variant.
    ///
    /// # Panics
    /// If the shape has no such part.
    pub fn part(&self, id: ShapeId, index: usize) -> ShapeId {
        match &self[id] {
            Shape::Array { element, .. } | Shape::List { element, .. } => *element,
            Shape::Choice { variants } => variants[index],
            _ => self.fields(id)[index].shape,
        }
    }
}

pub(crate) struct Stream<'a>(pub &'a [u8]);

impl<'a> Stream<'a> {
    pub fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    pub fn size(&mut self) -> Option<usize> {
        u64::from_le_bytes(self.take(8)?.try_into().ok()?)
            .try_into()
            .ok()
    }
}

struct Reader<'a> {
    stream: Stream<'a>,
    shapes: &'a Shapes,
    empty_elements: usize,
}

impl Reader<'_> {
    fn value(&mut self, id: ShapeId, depth: usize) -> Option<Value> {
        if depth > DEPTH_LIMIT {
            return None;
        }
        Some(match &self.shapes[id] {
            Shape::Text => {
                let length = self.stream.size()?;
                Value::Bytes(self.stream.take(length)?.to_vec())
            }
            &Shape::Array { element, length } => self.elements(element, length, false, depth)?,
            &Shape::List { element, unordered } => {
                let length = self.stream.size()?;
                self.elements(element, length, unordered, depth)?
            }
            Shape::Record { fields, .. } => {
                let fields = fields
                    .iter()
                    .map(|field| self.value(field.shape, depth + 1));
                Value::Parts(fields.collect::<Option<_>>()?)
            }
            Shape::Choice { variants } => {
                let index = self.stream.size()?;
                Value::Variant(
                    index,
                    Box::new(self.value(*variants.get(index)?, depth + 1)?),
                )
            }
            _ => Value::from_le_bytes(self.stream.take(self.shapes.scalar_size(id)?)?),
        })
    }

    fn elements(
        &mut self,
        element: ShapeId,
        length: usize,
        sort: bool,
        depth: usize,
    ) -> Option<Value> {
        if let Some(size) = self.shapes.packed_size(element) {
            let bytes = self.stream.take(length.checked_mul(size)?)?;
            if !sort {
                return Some(Value::Bytes(bytes.to_vec()));
            }
            let mut elements: Vec<&[u8]> = bytes.chunks(size).collect();
            elements.sort_by(|a, b| a.iter().rev().cmp(b.iter().rev()));
            return Some(Value::Bytes(elements.concat()));
        }
        let elements = (0..length).map(|_| {
            let left = self.stream.0.len();
            let value = self.value(element, depth + 1)?;
            self.empty_elements += usize::from(self.stream.0.len() == left);
            (self.empty_elements <= EMPTY_ELEMENT_LIMIT).then_some(value)
        });
        let mut elements: Vec<Value> = elements.collect::<Option<_>>()?;
        if sort {
            elements.sort();
        }
        Some(Value::Parts(elements))
    }
}
