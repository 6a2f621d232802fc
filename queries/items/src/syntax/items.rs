//! What veq keeps of a side's syntax. It is owned text, as syn's trees cannot cross threads.

use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::path::PathBuf;
use veq_core::Key;

pub use crate::api::{ItemPath, Kind};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Items {
    pub modules: Vec<Module>,
    pub types: Vec<Type>,
    pub traits: Vec<Trait>,
    pub impls: Vec<Impl>,
    /// The impls inside blocks that the harness cannot name.
    pub enclosed: Vec<Impl>,
    /// The impls that derives made, which only an expansion shows.
    pub derived: Vec<Impl>,
    /// Constants and statics too, as functions of no arguments.
    pub functions: Vec<(ItemPath, Signature)>,
    /// Whether it may export what has no list here, such as a macro or a foreign function.
    pub has_other_exports: bool,
    /// How many Kani harnesses there are, those inside functions too.
    pub harnesses: usize,
    /// Those inside functions too, each filed under its module.
    pub statics: Vec<Static>,
    /// Each name that the code gives plain generic arguments, with those arguments.
    pub uses: Vec<(String, String)>,
    /// Each function name that a doc comment calls with a string, with that string.
    pub examples: Vec<(String, String)>,
}

/// A line of a file that is named from the folder of the side's root file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    pub file: PathBuf,
    pub line: usize,
    pub column: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Module {
    pub path: ItemPath,
    pub public: bool,
    /// The file and byte offset at which code can be added. A module made by a macro has none.
    pub end: Option<(PathBuf, usize)>,
    pub imports: Vec<Import>,
    /// The first macro call that may declare items.
    pub first_macro: Option<Position>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Import {
    /// `None` for a glob.
    pub name: Option<String>,
    pub path: Vec<String>,
    pub public: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Static {
    pub path: ItemPath,
    pub is_mutable: bool,
    pub is_in_block: bool,
    /// Its type in the terms of its module, unless a block declares a part of it.
    pub type_code: Option<String>,
}

/// From narrowest to widest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Visibility {
    Private,
    Restricted,
    Crate,
    Public,
}

/// The names in some types.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mentions {
    /// The last segment of each path, generic parameters aside.
    pub names: BTreeSet<String>,
    /// Whether there is a raw pointer, a trait object or anything else that no name describes.
    pub unnamed: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Type {
    pub path: ItemPath,
    pub visibility: Visibility,
    pub generics: Generics,
    pub body: Body,
    pub derives: Vec<String>,
    pub mentions: Mentions,
    /// The hash of the definition, less its comments and derives.
    pub fingerprint: Key,
    pub position: Position,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Body {
    Struct {
        fields: Fields,
        packed: bool,
    },
    /// By name, so that their order does not matter.
    Enum(Vec<(String, Fields)>),
    Alias(TypeName),
    /// A union, or the value of an associated type.
    Other,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fields {
    pub named: bool,
    /// Named fields are sorted, so that their order does not matter.
    pub list: Vec<Field>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    /// A name or an index.
    pub member: String,
    pub visibility: Visibility,
    pub type_code: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Generics {
    /// As after `impl`, with the angle brackets.
    pub declaration: String,
    /// As after the type's name.
    pub arguments: String,
    pub predicates: Vec<String>,
    /// The same, with each lifetime `'static`.
    pub static_arguments: String,
    pub parameters: Vec<Parameter>,
    /// Whether there are type or const parameters.
    pub needs_arguments: bool,
}

/// A type or trait as an impl or alias names it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TypeName {
    /// For an expression: each lifetime is `'static`.
    pub code: String,
    /// For people: compact, and without lifetimes or leading modules.
    pub shown: String,
    /// The segments of its path, if it is one.
    pub head: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trait {
    pub path: ItemPath,
    pub visibility: Visibility,
    pub defaults: Vec<Signature>,
    /// The names of its methods that are `#[doc(hidden)]`.
    pub hidden: Vec<String>,
    pub mentions: Mentions,
    /// The hash of its methods' signatures, in order.
    pub fingerprint: Key,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Impl {
    pub module: ItemPath,
    pub parameters: Vec<Parameter>,
    pub self_type: TypeName,
    pub trait_name: Option<TypeName>,
    pub mentions: Mentions,
    /// Its constants too.
    pub methods: Vec<Signature>,
    pub position: Position,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Signature {
    pub name: String,
    /// A function, a constant or a static.
    pub kind: Kind,
    pub visibility: Visibility,
    pub receiver: Option<Receiver>,
    /// Their names, `self` included.
    pub parameters: Vec<String>,
    /// Their types, in which each `impl Trait` is named as one of `generics`.
    pub argument_types: Vec<String>,
    pub generics: Vec<Parameter>,
    pub returns: Returns,
    pub result: ResultType,
    pub is_unsafe: bool,
    /// For an associated constant, the code of its value.
    pub formula: Option<String>,
    /// Whether it is `#[doc(hidden)]`.
    pub is_hidden: bool,
    /// For a method that a derive made, the hash of its whole impl.
    pub derived_code: Option<Key>,
    pub marks: super::marks::Marks,
    /// What its [`guards`](super::guards) know it by.
    pub identity: u64,
    pub mentions: Mentions,
    pub position: Position,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Receiver {
    Shared,
    Mutable,
    /// `self`, `Box<Self>` and the like.
    Owned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Returns {
    Value,
    Never,
    /// `impl Trait`, or a future: a value whose code runs after the call.
    Deferred,
}

/// What a function returns, inside any `Option` or `Result`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ResultType {
    /// The whole type, as it is written.
    pub code: String,
    /// The segments of its path, if it is one.
    pub head: Vec<String>,
    pub wrapper: Wrapper,
    /// Of the whole type.
    pub lazy: super::lazy::Lazy,
    /// Whether there is one, made only of numbers, text and std's containers.
    pub simple: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Wrapper {
    #[default]
    None,
    Option,
    Result,
}

/// A type or const parameter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    /// Whether it is declared in angle brackets, rather than by an `impl Trait`.
    pub explicit: bool,
    /// The type of a const parameter.
    pub constant: Option<String>,
    /// As code.
    pub default: Option<String>,
    pub bounds: Vec<Bound>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bound {
    pub path: Vec<String>,
    /// Its first type argument, or its `Item`.
    pub argument: Option<String>,
    pub calls: Option<Calls>,
}

/// What an `Fn` bound takes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calls {
    pub arity: usize,
    /// Whether its arguments are encoded alike on any two sides, so that they can pick its answer.
    pub simple: bool,
}

impl Bound {
    pub fn name(&self) -> &str {
        self.path.last().map_or("", String::as_str)
    }
}

impl Items {
    pub fn extend(&mut self, other: Items) {
        self.modules.extend(other.modules);
        self.types.extend(other.types);
        self.traits.extend(other.traits);
        self.impls.extend(other.impls);
        self.enclosed.extend(other.enclosed);
        self.derived.extend(other.derived);
        self.functions.extend(other.functions);
        self.has_other_exports |= other.has_other_exports;
        self.harnesses += other.harnesses;
        self.statics.extend(other.statics);
        self.uses.extend(other.uses);
        self.examples.extend(other.examples);
    }
}

/// The types that are encoded alike wherever they are named.
const SIMPLE: &str = "bool char str f32 f64 u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize Option Box String Vec";

impl Mentions {
    /// Whether the types are made only of numbers, text and std's containers.
    pub fn is_simple(&self) -> bool {
        let is_listed = |name: &String| SIMPLE.split(' ').any(|simple| simple == name);
        !self.unnamed && self.names.iter().all(is_listed)
    }

    pub fn of(name: &str) -> Mentions {
        Mentions {
            names: [name.into()].into(),
            ..Mentions::default()
        }
    }

    pub fn with(mut self, other: &Mentions) -> Mentions {
        self.names.extend(other.names.iter().cloned());
        self.unnamed |= other.unnamed;
        self
    }
}

impl Type {
    /// Whether it is a struct or an enum.
    pub fn is_data(&self) -> bool {
        matches!(self.body, Body::Struct { .. } | Body::Enum(_))
    }

    pub fn name(&self) -> &str {
        self.path.last().map_or("", String::as_str)
    }

    pub fn module(&self) -> &[String] {
        &self.path[..self.path.len() - 1]
    }
}

/// A name as code. Any name may be written raw, so keywords need no list.
pub fn identifier(name: &str) -> String {
    if name.starts_with(|first: char| first.is_ascii_digit()) {
        name.into()
    } else {
        format!("r#{name}")
    }
}

/// An item's path as code.
pub fn absolute(path: &[String]) -> String {
    path.iter().fold("crate".into(), |code, segment| {
        code + "::" + &identifier(segment)
    })
}

impl Type {
    /// The types of its fields as they are written, or the one that it is an alias of.
    pub fn held_codes(&self) -> Vec<&String> {
        match &self.body {
            Body::Struct { fields, .. } => fields.list.iter().map(|it| &it.type_code).collect(),
            Body::Enum(variants) => {
                let fields = variants.iter().flat_map(|(_, fields)| &fields.list);
                fields.map(|field| &field.type_code).collect()
            }
            Body::Alias(target) => vec![&target.code],
            Body::Other => Vec::new(),
        }
    }
}
