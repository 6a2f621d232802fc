//! The values of the executor. They follow Rust's types, and have no bytes.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;
use veq_terms::Term;

/// The width of a token. A real run has fewer distinct values than it can name.
pub const TOKEN: u32 = 32;
/// The width of a length or an index.
pub const WORD: u32 = usize::BITS;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// What a dead local holds. To use it ends the proof.
    Missing,
    /// A number, a `bool` or a `char`.
    Scalar(Term),
    /// Any value of any type. Equal tokens are equal values, whose parts are functions of the token.
    Token(Term),
    Record(Rc<Record>),
    /// An array or a slice whose elements are all known.
    List(Rc<Vec<Value>>),
    Sequence(Sequence),
    Shared(Rc<Shared>),
    /// A `&mut` to a known place.
    Unique(Rc<Location>),
}

/// A struct, a tuple, a closure or an enum, or the owner of a buffer.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Record {
    /// The token that it is but for `fields`. With none, those are all that it has.
    pub base: Option<Term>,
    pub variant: Option<Variant>,
    pub fields: BTreeMap<Field, Value>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Variant {
    pub name: Arc<str>,
    /// A constant, if it is known.
    pub discriminant: Option<Term>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Field {
    Member(Option<Arc<str>>, u32),
    /// A field of what may be a union, so that writing it may change the others.
    Overlapping(u32),
    /// What a `Box`, a `Vec` or a `String` owns.
    Contents,
}

/// `length` elements from `start` on, of an endless array that is the token `items`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sequence {
    pub items: Term,
    pub start: Term,
    pub length: Term,
}

/// A `&`. What it points to cannot change while it lives, apart from the insides of cells, which only
/// events can reach. So it carries that value with it.
#[derive(Clone, Debug, PartialEq)]
pub struct Shared {
    pub address: Address,
    pub target: Value,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Address {
    /// The local that it lies in or hangs from. Then `base` is only the way from there.
    pub slot: Option<SlotId>,
    pub base: Term,
    /// How many elements further on it is.
    pub start: Term,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SlotId {
    pub frame: usize,
    pub local: usize,
}

/// A place that can be written.
#[derive(Clone, Debug, PartialEq)]
pub struct Location {
    pub root: Root,
    pub steps: Vec<Step>,
    /// Whether no type says that it can be accessed.
    pub is_from_raw: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Root {
    Slot(SlotId),
    /// What this pointer points to. It may overlap anything else in the heap.
    Heap(Term),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Field(Field),
    Index(Term),
    /// Always the last step.
    Range {
        start: Term,
        length: Term,
    },
}

impl Value {
    pub fn record(fields: impl IntoIterator<Item = Value>) -> Value {
        Value::Record(Rc::new(Record::whole(None, fields)))
    }

    pub fn unit() -> Value {
        Value::record([])
    }

    /// The same value with each term replaced, always in the same order.
    pub fn map(&self, image: &mut impl FnMut(Term) -> Term) -> Value {
        match self {
            Value::Missing => Value::Missing,
            Value::Scalar(term) => Value::Scalar(image(*term)),
            Value::Token(term) => Value::Token(image(*term)),
            Value::Record(record) => Value::Record(Rc::new(Record {
                base: record.base.map(&mut *image),
                variant: record.variant.clone(),
                fields: (record.fields.iter())
                    .map(|(field, value)| (field.clone(), value.map(image)))
                    .collect(),
            })),
            Value::List(items) => {
                Value::List(Rc::new(items.iter().map(|it| it.map(image)).collect()))
            }
            Value::Sequence(sequence) => Value::Sequence(Sequence {
                items: image(sequence.items),
                start: image(sequence.start),
                length: image(sequence.length),
            }),
            Value::Shared(shared) => Value::Shared(Rc::new(Shared {
                address: Address {
                    slot: shared.address.slot,
                    base: image(shared.address.base),
                    start: image(shared.address.start),
                },
                target: shared.target.map(image),
            })),
            Value::Unique(location) => Value::Unique(Rc::new(location.map(image))),
        }
    }
}

impl Record {
    pub fn whole(variant: Option<Variant>, fields: impl IntoIterator<Item = Value>) -> Record {
        let name = variant.as_ref().map(|variant| &variant.name);
        let keys = (0..).map(|index| Field::Member(name.cloned(), index));
        Record {
            base: None,
            fields: keys.zip(fields).collect(),
            variant,
        }
    }

    pub fn based_on(token: Term) -> Record {
        Record {
            base: Some(token),
            ..Record::default()
        }
    }
}

impl Field {
    pub fn at(index: u32) -> Field {
        Field::Member(None, index)
    }

    /// The name of the function that gives this field of a token. To read one is the same whether or
    /// not fields overlap.
    pub fn label(&self) -> String {
        match self {
            Field::Member(Some(variant), index) => format!("field {variant}.{index}"),
            Field::Member(None, index) | Field::Overlapping(index) => format!("field {index}"),
            Field::Contents => "contents".into(),
        }
    }
}

impl Location {
    pub fn new(root: Root) -> Location {
        Location {
            root,
            steps: Vec::new(),
            is_from_raw: false,
        }
    }

    fn map(&self, image: &mut impl FnMut(Term) -> Term) -> Location {
        let root = match self.root {
            Root::Heap(pointer) => Root::Heap(image(pointer)),
            root => root,
        };
        let step = |step: &Step| match *step {
            Step::Index(index) => Step::Index(image(index)),
            Step::Range { start, length } => Step::Range {
                start: image(start),
                length: image(length),
            },
            Step::Field(_) => step.clone(),
        };
        Location {
            root,
            steps: self.steps.iter().map(step).collect(),
            is_from_raw: self.is_from_raw,
        }
    }
}
