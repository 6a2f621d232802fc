//! Reads the shapes that an entry point writes when asked to describe itself.

use crate::facets::Facet;
use crate::shape::{Field, Obstacle, Shape, ShapeId, Shapes, Style};
use crate::value::Stream;
use veq_runtime::describe as wire;
use wire::Tag;

/// The deepest nesting of types in one parameter or result.
const NESTING_LIMIT: usize = 200;

/// What an entry point says of itself.
pub struct Description {
    /// The record of its inputs.
    pub input: ShapeId,
    /// The record of its outputs.
    pub output: ShapeId,
    /// What its codecs cover, where they do not build every value of an input.
    pub input_limits: Vec<String>,
    /// The same, where they do not observe all of an output.
    pub output_limits: Vec<String>,
}

impl Shapes {
    /// Adds an entry point's shapes. `None` means that they are damaged or nested too deeply.
    pub fn add_description(&mut self, description: &[u8]) -> Option<Description> {
        let mut reader = Reader {
            shapes: self,
            stream: Stream(description),
            named: Vec::new(),
            limits: Vec::new(),
            facets: 0,
        };
        let input = reader.shape(0)?;
        let input_limits = std::mem::take(&mut reader.limits);
        reader.named.clear();
        let output = reader.shape(0)?;
        if !reader.stream.0.is_empty() {
            return None;
        }
        Some(Description {
            input,
            output,
            input_limits,
            output_limits: reader.limits,
        })
    }
}

struct Reader<'a> {
    shapes: &'a mut Shapes,
    stream: Stream<'a>,
    /// `None` while a named type has not begun its own shape.
    named: Vec<Option<ShapeId>>,
    limits: Vec<String>,
    /// How many facets the current shape is inside. They are no levels of its type.
    facets: usize,
}

const TAGS: [Tag; 14] = {
    use Tag::*;
    [
        Integer,
        Bool,
        Char,
        Float,
        Text,
        Array,
        List,
        Record,
        Choice,
        Opaque,
        Named,
        Again,
        Limit,
        Tag::Facet,
    ]
};

impl Reader<'_> {
    fn shape(&mut self, depth: usize) -> Option<ShapeId> {
        if depth > NESTING_LIMIT {
            return None;
        }
        // A type that is observed through its getter has no shape of its own, so names can stack.
        let first_name = self.named.len();
        let mut tag = self.tag()?;
        loop {
            match tag {
                Tag::Named => self.named.push(None),
                Tag::Limit => {
                    let limit = self.text()?;
                    self.limits.push(limit);
                }
                _ => break,
            }
            tag = self.tag()?;
        }
        let id = match tag {
            Tag::Again => (*self.named.get(self.stream.size()?)?)?,
            _ => self.shapes.add(Shape::Bool),
        };
        self.named[first_name..].fill(Some(id));
        if tag != Tag::Again {
            self.shapes[id] = self.body(tag, depth + 1)?;
            // A facet that is its own value would have no end.
            let mut inner = id;
            while self.shapes.facet(inner).is_some() {
                inner = self.shapes.part(inner, 0);
                if inner == id {
                    return None;
                }
            }
        }
        Some(id)
    }

    fn body(&mut self, tag: Tag, depth: usize) -> Option<Shape> {
        Some(match tag {
            Tag::Integer => Shape::Integer {
                bits: self.bits()?,
                signed: self.flag()?,
                nonzero: self.flag()?,
            },
            Tag::Bool => Shape::Bool,
            Tag::Char => Shape::Char,
            Tag::Float => Shape::Float { bits: self.bits()? },
            Tag::Text => Shape::Text,
            Tag::Array => Shape::Array {
                length: self.stream.size()?,
                element: self.shape(depth)?,
            },
            Tag::List => Shape::List {
                unordered: self.flag()?,
                element: self.shape(depth)?,
            },
            Tag::Record => Shape::Record {
                name: self.text()?,
                style: self.one_of([
                    (wire::Style::Tuple as usize, Style::Tuple),
                    (wire::Style::Struct as usize, Style::Struct),
                    (wire::Style::Range as usize, Style::Range),
                    (wire::Style::Constructor as usize, Style::Constructor),
                ])?,
                fields: (0..self.stream.size()?)
                    .map(|_| self.field(depth))
                    .collect::<Option<_>>()?,
            },
            Tag::Choice => Shape::Choice {
                variants: (0..self.stream.size()?)
                    .map(|_| self.shape(depth))
                    .collect::<Option<_>>()?,
            },
            Tag::Opaque => Shape::Opaque {
                type_name: self.text()?,
                obstacle: self.one_of([
                    (wire::Obstacle::Unsupported as usize, Obstacle::Unsupported),
                    (
                        wire::Obstacle::PrivateFields as usize,
                        Obstacle::PrivateFields,
                    ),
                    (
                        wire::Obstacle::NestedBorrow as usize,
                        Obstacle::NestedBorrow,
                    ),
                    (wire::Obstacle::LostVariant as usize, Obstacle::LostVariant),
                    (wire::Obstacle::Address as usize, Obstacle::Address),
                ])?,
            },
            Tag::Facet => {
                let facet = self.one_of(Facet::ALL.map(|facet| (facet as usize, facet)))?;
                let field = |shape| Field {
                    name: String::new(),
                    private: false,
                    shape,
                };
                self.facets += 1;
                if self.facets > NESTING_LIMIT {
                    return None;
                }
                let fields = vec![field(self.shape(depth - 1)?), field(self.shape(depth - 1)?)];
                self.facets -= 1;
                Shape::Record {
                    name: format!("With{facet:?}"),
                    style: Style::Facet(facet),
                    fields,
                }
            }
            Tag::Named | Tag::Again | Tag::Limit => return None,
        })
    }

    fn field(&mut self, depth: usize) -> Option<Field> {
        Some(Field {
            name: self.text()?,
            private: self.flag()?,
            shape: self.shape(depth)?,
        })
    }

    fn tag(&mut self) -> Option<Tag> {
        self.one_of(TAGS.map(|tag| (tag as usize, tag)))
    }

    fn bits(&mut self) -> Option<u32> {
        self.one_of([8, 16, 32, 64, 128].map(|bits| (bits as usize, bits)))
    }

    fn flag(&mut self) -> Option<bool> {
        self.one_of([(0, false), (1, true)])
    }

    fn one_of<T, const N: usize>(&mut self, options: [(usize, T); N]) -> Option<T> {
        let number = self.stream.size()?;
        options
            .into_iter()
            .find_map(|(code, option)| (code == number).then_some(option))
    }

    fn text(&mut self) -> Option<String> {
        let length = self.stream.size()?;
        String::from_utf8(self.stream.take(length)?.to_vec()).ok()
    }
}
