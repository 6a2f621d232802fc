//! What a crate's source says of its items, and MIR's text does not.

use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Definitions {
    /// The functions, constants and statics that stand in a module, an impl or a trait.
    pub values: Vec<Definition>,
    /// The functions and constants in their bodies that may differ though all else outside their MIR is the same. Each
    /// has the `item` of the one around it.
    pub nested: Vec<Definition>,
    /// The names of which MIR's paths may mean several items.
    pub ambiguous: Vec<String>,
    /// The names of the members in its impls of traits. A `clone` is left out if it is `*self`, or is
    /// for a type that is not `Copy`.
    pub written: BTreeSet<String>,
    /// The structs, enums and unions that stand in a module, by their paths.
    pub types: BTreeMap<String, TypeDefinition>,
}

impl Definitions {
    /// What stays the same when only bodies are edited.
    pub fn without_offsets(&self) -> Definitions {
        let mut copy = self.clone();
        for definition in copy.values.iter_mut().chain(&mut copy.nested) {
            definition.offset = 0;
            if let Home::Nested { sources, .. } = &mut definition.home {
                sources.clear();
            }
        }
        copy
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Definition {
    /// Its index in the side's inventory.
    pub item: usize,
    /// Where its body starts in the text.
    pub offset: usize,
    pub name: String,
    pub home: Home,
    /// The type and const parameters of its impl or trait.
    pub outer_generics: Vec<String>,
    pub generics: Vec<String>,
}

/// What a path to a function or a constant looks like.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Home {
    /// Its whole path.
    Free(String),
    /// It is in an impl for one of the crate's types, which is not behind a reference. No other
    /// impl can answer a path that fits it.
    Impl {
        owner: String,
        /// For each of the type's arguments, the impl's parameter if it is one.
        arguments: Vec<Option<String>>,
        /// The path of the trait. For one of std's, `std::` and its last name.
        of_trait: Option<String>,
        /// If so, the types of the member's parameters tell them, and the impl is not generic.
        has_trait_arguments: bool,
    },
    /// It is in an impl of a trait, for a type that is known.
    Method {
        of_trait: String,
        trait_arguments: usize,
        owner: Owner,
        /// How many impls of that trait the crate has.
        impls: usize,
    },
    /// It is in a function's body.
    Nested {
        /// The hash of all there that the value of a constant may come from.
        sources: String,
        /// Whether no namesake of that function has a namesake of it.
        is_unique: bool,
    },
    /// No path is known to lead to it.
    Other,
}

/// What shows the type that an impl is for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Owner {
    /// Its name.
    Primitive(String),
    Receiver,
    /// The first parameter is a reference to it.
    BorrowedReceiver,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TypeDefinition {
    pub is_union: bool,
    /// Whether it holds no cell and dropping it only frees memory, if that is so of its arguments.
    pub is_inert: bool,
    /// Whether dropping it does nothing at all.
    pub has_no_buffer: bool,
    /// For an enum whose discriminants are all known.
    pub variants: Option<Variants>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variants {
    /// The width of the discriminant.
    pub bits: u32,
    pub discriminants: Vec<(String, i128)>,
}
