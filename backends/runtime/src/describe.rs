//! Writes shapes in prefix order, for `veq-core` to read back.

use crate::codec::{Codec, Scope};
use crate::facet::Facet;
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
    /// Text that says what a codec covers, if that is not all. Its shape follows.
    Limit,
    /// The index of a [`Facet`], the shape of the value, and that of the state.
    Facet,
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
    /// The caller could see it change, and it is neither plain nor itself a parameter.
    NestedBorrow,
    /// It is an enum, one of whose variants the new side lacks.
    LostVariant,
    /// It is a raw pointer.
    Address,
}

/// Describes the types on one end of a call.
pub struct Describer {
    /// Whether the types are built, rather than observed.
    pub input: bool,
    named: Vec<&'static str>,
    /// Whether equal values of all the types so far have equal bytes, and others do not.
    is_plain: bool,
    /// Whether a getter makes the value, whose pointers are then no outcome.
    is_made_by_getter: bool,
}

// Nothing here is generic or inlined, so that a side compiles none of it.
impl Describer {
    #[inline(never)]
    pub fn new(input: bool) -> Self {
        Describer {
            input,
            named: Vec::new(),
            is_plain: true,
            is_made_by_getter: false,
        }
    }

    #[inline(never)]
    pub fn tag(&mut self, tag: Tag, numbers: &[usize]) {
        self.is_plain &= !matches!((tag, numbers), (Tag::Opaque, _) | (Tag::List, [1]));
        number(tag as usize);
        numbers.iter().copied().for_each(number);
    }

    #[inline(never)]
    pub fn scoped(&mut self, scope: Scope, outline: fn(&mut Describer)) {
        if let Some(limit) = if self.input { scope.builds } else { scope.sees } {
            self.tag(Tag::Limit, &[]);
            text(limit);
        }
        outline(self);
    }

    #[inline(never)]
    pub fn facet(&mut self, facet: Facet, value: fn(&mut Describer), state: fn(&mut Describer)) {
        self.tag(Tag::Facet, &[facet as usize]);
        value(self);
        state(self);
    }

    /// A facet of inputs. An outcome has the shape of the value.
    #[inline(never)]
    pub(crate) fn input_facet(
        &mut self,
        facet: Facet,
        value: fn(&mut Describer),
        state: fn(&mut Describer),
    ) {
        if self.input {
            self.facet(facet, value, state);
        } else {
            value(self);
        }
    }

    /// A facet with no state.
    #[inline(never)]
    pub(crate) fn marked(&mut self, facet: Facet, value: fn(&mut Describer)) {
        self.facet(facet, value, <()>::veq_describe);
    }

    /// A pointer in an outcome.
    #[inline(never)]
    pub(crate) fn pointer(&mut self, pointee: fn(&mut Describer)) {
        if self.is_made_by_getter {
            pointee(self);
        } else {
            self.marked(Facet::Pointer, pointee);
        }
    }

    /// What a type's getter returns.
    #[inline(never)]
    pub fn getter(&mut self, result: fn(&mut Describer)) {
        let outer = std::mem::replace(&mut self.is_made_by_getter, true);
        result(self);
        self.is_made_by_getter = outer;
    }

    /// A choice of variants with no fields.
    #[inline(never)]
    pub(crate) fn names(&mut self, names: &[&str]) {
        self.choice(names.len());
        for name in names {
            self.record(name, Style::Tuple, 0);
        }
    }

    /// Whether an outcome of this shape can be compared by its bytes. It writes nothing.
    #[inline(never)]
    pub(crate) fn is_plain_outcome(&self, describe: fn(&mut Describer)) -> bool {
        let describer = std::cell::RefCell::new(Describer::new(false));
        crate::native::capture(&|| describe(&mut describer.borrow_mut()));
        describer.into_inner().is_plain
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
        self.is_plain &= !private;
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

/// The same for a call, whose first output is its result. That has the facets of the whole outcome.
#[inline(never)]
pub fn call(inputs: &[fn(&mut Describer)], outputs: &[fn(&mut Describer)], has_places: bool) {
    Describer::new(true).tuple("", Style::Tuple, inputs);
    let mut describer = Describer::new(false);
    describer.record("", Style::Tuple, outputs.len());
    describer.field("", false, |it| {
        it.tag(Tag::Facet, &[Facet::Changes as usize])
    });
    if has_places {
        describer.tag(Tag::Facet, &[Facet::Places as usize]);
    }
    outputs[0](&mut describer);
    if has_places {
        crate::walk::describe_places(&mut describer);
    }
    crate::loans::describe_changes(&mut describer);
    for &describe in &outputs[1..] {
        describer.field("", false, describe);
    }
}

fn number(number: usize) {
    veq_write_size(At(0), number);
}

fn text(text: &str) {
    number(text.len());
    // SAFETY: the bytes of a `str`.
    unsafe { veq_write(At(0), text.as_ptr(), text.len()) };
}
