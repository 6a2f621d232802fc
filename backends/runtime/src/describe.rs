//! Writes shapes in prefix order, for `veq-core` to read back.

use crate::hooks::{At, veq_write, veq_write_size};

/// What follows in a description. Numbers are sizes; text is a size and then its bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tag {
    /// Bits, whether signed, whether never zero.
    Integer,
    Bool,
    Char,
    /// Bits.
    Float,
    Text,
    /// Length, element.
    Array,
    /// Whether unordered, element.
    List,
    /// Name, style, number of fields, then for each its name, whether private, and its shape.
    Record,
    /// Number of variants, then a record for each.
    Choice,
    /// Type name, reason.
    Opaque,
    /// A shape that [`Tag::Again`] may refer to, from inside it too.
    Named,
    /// The index of an earlier [`Tag::Named`].
    Again,
}

/// How a record is written in Rust.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// `Name(a, b)`, or `(a, b)` without a name.
    Tuple,
    /// `Name { x: a }`.
    Struct,
    /// `a..b`, where the name is the operator and the fields are `start` and `end`.
    Range,
    /// `Name::verieasy_new(a, b)`.
    Constructor,
}

/// Why a type has no shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// veq has no codec for it.
    Unsupported,
    /// It has private fields and no `verieasy_new`.
    PrivateFields,
    /// The caller could see it change, and it is not itself a parameter.
    NestedBorrow,
    /// It is an enum, one of whose variants the new side lacks.
    LostVariant,
}

/// Describes the types on one end of a call.
pub struct Describer {
    /// Whether the types are built, rather than observed.
    pub input: bool,
    named: Vec<&'static str>,
}

// Nothing here is generic or inlined, so that a side compiles none of it.
impl Describer {
    #[inline(never)]
    pub fn new(input: bool) -> Self {
        let named = Vec::new();
        Describer { input, named }
    }

    #[inline(never)]
    pub fn tag(&mut self, tag: Tag, numbers: &[usize]) {
        number(tag as usize);
        numbers.iter().copied().for_each(number);
    }

    /// Starts a record. Each of its fields follows.
    #[inline(never)]
    pub fn record(&mut self, name: &str, style: Style, fields: usize) {
        self.tag(Tag::Record, &[]);
        text(name);
        number(style as usize);
        number(fields);
    }

    #[inline(never)]
    pub fn field(&mut self, name: &str, private: bool, describe: fn(&mut Describer)) {
        text(name);
        number(private.into());
        describe(self);
    }

    /// A record with unnamed, public fields.
    #[inline(never)]
    pub fn tuple(&mut self, name: &str, style: Style, fields: &[fn(&mut Describer)]) {
        self.record(name, style, fields.len());
        for &describe in fields {
            self.field("", false, describe);
        }
    }

    /// Starts a choice. The record of each variant follows.
    #[inline(never)]
    pub fn choice(&mut self, variants: usize) {
        self.tag(Tag::Choice, &[variants]);
    }

    #[inline(never)]
    pub fn opaque(&mut self, type_name: &str, obstacle: Obstacle) {
        self.tag(Tag::Opaque, &[]);
        text(type_name);
        number(obstacle as usize);
    }

    /// Starts a type that may contain itself. Its shape must follow only if this returns true.
    #[inline(never)]
    pub fn is_new(&mut self, type_name: &'static str) -> bool {
        let earlier = self.named.iter().position(|&name| name == type_name);
        match earlier {
            Some(index) => self.tag(Tag::Again, &[index]),
            None => {
                self.named.push(type_name);
                self.tag(Tag::Named, &[]);
            }
        }
        earlier.is_none()
    }
}

/// Describes an entry point: the record of its inputs, then that of its outputs.
#[inline(never)]
pub fn entry(inputs: &[fn(&mut Describer)], outputs: &[fn(&mut Describer)]) {
    Describer::new(true).tuple("", Style::Tuple, inputs);
    Describer::new(false).tuple("", Style::Tuple, outputs);
}

fn number(number: usize) {
    veq_write_size(At(0), number);
}

fn text(text: &str) {
    number(text.len());
    // SAFETY: the bytes of a `str`.
    unsafe { veq_write(At(0), text.as_ptr(), text.len()) };
}
