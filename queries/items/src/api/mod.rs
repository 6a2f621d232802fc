//! A crate's items with every name resolved, as rustdoc's JSON gives them.
//!
//! The model holds no positions and nothing from inside a function's body, so it outlives edits to
//! bodies. rustdoc omits the types, functions and statics that a block declares. Every question
//! here has a cautious answer for an item that the model lacks.

mod bounds;
mod calls;
mod compare;
mod exports;
mod frozen;
mod lending;
mod meaning;
mod parameters;
mod reach;
mod read;

pub use compare::{Comparison, Loss, Lost, Route};
pub use meaning::{PRELUDE_VALUES, Shift, may_name_variable};
pub use reach::Reach;
pub use read::Unreadable;

use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// Where an item is declared, without `r#`: from the crate root, or with another crate's name first.
pub type ItemPath = Vec<String>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Api {
    pub modules: BTreeMap<ItemPath, Module>,
    /// Structs, enums, unions, aliases and traits.
    pub definitions: BTreeMap<ItemPath, Definition>,
    /// The functions, constants and statics of modules.
    pub values: BTreeMap<ItemPath, Signature>,
    pub impls: Vec<Impl>,
    /// The values that the linker can name, whatever their visibility.
    pub symbols: BTreeSet<ItemPath>,
}

/// The public names of a module, those that it imports by a glob too.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Module {
    pub names: BTreeMap<(String, Namespace), Target>,
    /// The modules and enums of other crates whose names it exports. rustdoc does not list those.
    pub foreign_globs: BTreeSet<ItemPath>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Namespace {
    Type,
    Value,
    Macro,
}

/// What a name leads to, past every import.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Target {
    pub kind: Kind,
    pub path: ItemPath,
    pub is_foreign: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Kind {
    Module,
    /// A struct, enum or union.
    Type,
    /// An associated type too.
    Alias,
    Trait,
    Variant,
    Function,
    Constant,
    Static,
    Macro,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Definition {
    pub kind: Kind,
    pub parameters: Vec<Parameter>,
    /// The traits and types that its generics and supertraits name.
    pub bounds: Vec<Type>,
    pub conditions: Vec<Condition>,
    /// Those of a variant are called `Variant.field`.
    pub fields: Vec<Field>,
    pub variants: Vec<Variant>,
    /// Whether a `repr` puts the discriminant where callers can read it.
    pub has_integer_repr: bool,
    /// A trait's items.
    pub members: Vec<Signature>,
    pub aliased: Option<Type>,
}

/// A type or const parameter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    pub default: Option<Type>,
}

/// One bound on one type, whether it is written beside a parameter or under `where`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Condition {
    pub subject: Type,
    pub bound: Type,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    pub public: bool,
    pub held: Type,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variant {
    pub name: String,
    /// Wrapped round, if it is a `u128`.
    pub discriminant: i128,
}

/// The types of a function, a constant, a static or an associated type.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Signature {
    pub name: String,
    pub kind: Kind,
    pub public: bool,
    pub parameters: Vec<Parameter>,
    pub inputs: Vec<(String, Type)>,
    pub output: Type,
    pub bounds: Vec<Type>,
    pub conditions: Vec<Condition>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Impl {
    pub self_type: Type,
    pub implemented: Option<Type>,
    /// As in `impl !Sync`, which is also how rustdoc says that a type lacks an auto trait.
    pub is_negative: bool,
    pub is_derived: bool,
    pub bounds: Vec<Type>,
    pub conditions: Vec<Condition>,
    pub members: Vec<Signature>,
    /// The names of the trait's methods that have a default.
    pub provided: Vec<String>,
}

/// A type or a trait, with the crate's own aliases and default arguments spelled out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Type {
    pub head: Head,
    pub parts: Vec<Type>,
    /// Which parameter it is, if it is one that a list declares.
    pub slot: Option<Slot>,
}

/// A type or const parameter by its place, as callers do not see its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Slot {
    /// Of a definition. Those of an impl count in the order in which its type and then its trait use them.
    Outer(usize),
    /// Of a function or an associated type.
    Inner(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Head {
    Own(ItemPath),
    Foreign(ItemPath),
    /// rustdoc does not say what another crate's alias stands for.
    ForeignAlias(ItemPath),
    Primitive(String),
    Parameter,
    Reference,
    MutableReference,
    RawPointer,
    /// A slice, or an array, whose second part is its length.
    List,
    Tuple,
    FunctionPointer,
    /// `dyn Trait` or `impl Trait`. The parts are the traits.
    Erased,
    /// A const argument whose value rustdoc does not give.
    Computed,
    /// An associated type, or a type that a block declares.
    Unknown,
}

impl Kind {
    pub fn namespace(self) -> Namespace {
        match self {
            Kind::Module | Kind::Type | Kind::Alias | Kind::Trait | Kind::Variant => {
                Namespace::Type
            }
            Kind::Function | Kind::Constant | Kind::Static => Namespace::Value,
            Kind::Macro => Namespace::Macro,
        }
    }
}

impl Type {
    fn new(head: Head, parts: Vec<Type>) -> Type {
        Type {
            head,
            parts,
            slot: None,
        }
    }

    fn parameter(slot: Slot) -> Type {
        Type {
            head: Head::Parameter,
            parts: Vec::new(),
            slot: Some(slot),
        }
    }

    /// The parameters that it uses, from left to right.
    fn slots(&self) -> Vec<Slot> {
        let inner = self.parts.iter().flat_map(Type::slots);
        self.slot.into_iter().chain(inner).collect()
    }

    fn is_reference(&self) -> bool {
        matches!(self.head, Head::Reference | Head::MutableReference)
    }

    /// Itself, and every type inside it.
    fn all(&self) -> impl Iterator<Item = &Type> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            pending.extend(&next.parts);
            Some(next)
        })
    }

    /// The crate's own types and traits that it names.
    fn own_paths(&self) -> impl Iterator<Item = &ItemPath> {
        self.all().filter_map(|part| match &part.head {
            Head::Own(path) => Some(path),
            _ => None,
        })
    }

    /// Its name, if std declares it.
    fn std_name(&self) -> Option<&str> {
        let (Head::Foreign(path) | Head::ForeignAlias(path)) = &self.head else {
            return None;
        };
        if !is_in_std(path) {
            return None;
        }
        path.last().map(String::as_str)
    }
}

/// Whether the path of another crate's item leads into the standard library.
pub fn is_in_std(path: &[String]) -> bool {
    matches!(
        path.first().map(String::as_str),
        Some("core" | "alloc" | "std")
    )
}

impl std::fmt::Display for Type {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let parts: Vec<String> = self.parts.iter().map(Type::to_string).collect();
        let list = parts.join(", ");
        let name = match &self.head {
            Head::Own(path) => path.join("::"),
            Head::Foreign(path) | Head::ForeignAlias(path) => match self.std_name() {
                Some(name) => name.into(),
                None => path.join("::"),
            },
            Head::Primitive(name) => name.clone(),
            Head::Parameter | Head::Unknown => return formatter.write_str("_"),
            Head::Computed => return formatter.write_str("{..}"),
            Head::Reference => return write!(formatter, "&{list}"),
            Head::MutableReference => return write!(formatter, "&mut {list}"),
            Head::RawPointer => return write!(formatter, "*{list}"),
            Head::List => return write!(formatter, "[{}]", parts.join("; ")),
            Head::Tuple => return write!(formatter, "({list})"),
            Head::FunctionPointer => return formatter.write_str("fn(..)"),
            Head::Erased => return write!(formatter, "dyn {}", parts.join(" + ")),
        };
        if parts.is_empty() {
            return formatter.write_str(&name);
        }
        write!(formatter, "{name}<{list}>")
    }
}

impl Signature {
    fn types(&self) -> impl Iterator<Item = &Type> {
        let inputs = self.inputs.iter().map(|(_, input)| input);
        inputs.chain([&self.output]).chain(&self.bounds)
    }
}

impl Impl {
    /// The name of its trait, if std declares that.
    fn std_trait(&self) -> Option<&str> {
        self.implemented.as_ref()?.std_name()
    }

    fn header(&self) -> impl Iterator<Item = &Type> {
        self.implemented.iter().chain([&self.self_type])
    }
}
