//! What is known of one of a side's functions from how it is written.

use super::items::*;
use super::lazy::Lazy;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::sync::Arc;
use veq_core::{Key, Trial};

/// A function, a constant or a static, perhaps of one concrete type.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Function {
    /// `module::function` or `Type::method`.
    pub name: String,
    /// `<Type as Trait>::method` for a trait's method, and otherwise the same as `name`.
    pub qualified_name: String,
    /// The module in which `callee` is valid and the function is visible.
    pub module: ItemPath,
    pub callee: String,
    pub owner: Option<Owner>,
    /// The trait's own name.
    pub trait_name: Option<String>,
    /// For a method, the impl that it is listed under.
    pub header: Option<Arc<Header>>,
    /// The impls that give a method of its name to a type of its type's name, its own among them.
    #[serde(skip)]
    pub namesakes: Vec<Arc<Header>>,
    /// The traits of its trait's name that the side declares or implements, its own among them.
    #[serde(skip)]
    pub trait_namesakes: Arc<BTreeSet<ItemPath>>,
    pub signature: Signature,
    /// Whether it is declared `pub`. The side's surface has the compiler's answer.
    pub public: bool,
    /// Whether it is public and is meant to be: it is not `#[doc(hidden)]`.
    pub exported: bool,
    /// Its path for other crates.
    pub public_name: Option<String>,
    pub origin: Origin,
    /// Set for a method of a generic impl that aliases instantiate, which is checked only if none of
    /// them meets the impl's bounds.
    pub reserve: Option<Reserve>,
    /// Whether it is paired for what the compiler says has changed around it, such as where a public
    /// path leads. Then the pair may differ though neither function has been edited.
    pub is_redirected: bool,
    /// Whether it is the default of one of the side's traits, which other types may inherit too.
    pub is_default: bool,
    /// The impl's parameters, unless an alias supplies them. `callee` and the owner's code name them.
    pub impl_parameters: Vec<Parameter>,
    /// The impl's parameters that an alias supplies, which rustc infers.
    pub inferred: Vec<String>,
    /// Such as `T = i32`, for each generic argument that was chosen.
    pub instantiation: Vec<String>,
    /// The trials that choose some of those arguments otherwise.
    pub trials: BTreeSet<Trial>,
    /// Whether an argument counts its drops, and their number is part of the outcome.
    pub counts_drops: bool,
    /// How each argument is made; those past the end are inferred.
    pub supplies: Vec<Supply>,
    /// The struct or enum that it returns, perhaps in an `Option` or `Result`.
    pub makes: Option<ItemPath>,
    /// The iterators in its result.
    pub lazy: Lazy,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Supply {
    /// Decoded as the type that rustc infers.
    Inferred,
    Typed(String),
    /// A made-up closure, after `borrow`.
    Closure {
        borrow: String,
        calls: Calls,
        /// Whether it is called at most once, so that its answer needs no `Clone`.
        once: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Origin {
    Written,
    Derived,
    /// What the compiler or another crate's trait supplies, where the other side writes it out.
    Inherited,
    /// What a call of a new method's name comes to on the old side, if it comes to anything.
    Hidden,
    /// Only names a new path on the old side, where a glob may have given it another meaning.
    Globbed,
    /// In an impl that only the block around it can name, so it cannot be called.
    Enclosed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reserve {
    pub aliases: Vec<String>,
    /// Whether the impl asks more of its arguments than the type does.
    pub is_narrower: bool,
    /// Whether the crate has arguments for it other than types of its own that meet its own trait.
    pub is_open: bool,
}

/// The type that a method belongs to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Owner {
    pub name: String,
    /// Valid in the function's module.
    pub code: String,
    /// The struct or enum behind it, if the side declares one.
    pub definition: Option<ItemPath>,
}

/// What tells a method from others of its name.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub module: ItemPath,
    /// Before any generic argument is chosen.
    pub owner: Owner,
    /// The trait's own name.
    pub trait_name: Option<String>,
    /// The trait with its arguments.
    pub trait_text: Option<String>,
    /// Where the trait is declared. Another crate's is as it is imported or written.
    pub trait_path: Option<ItemPath>,
    /// Whether the trait is one of std's formatting traits.
    pub is_formatting: bool,
}

impl Function {
    /// Stands for all but its place among the side's lines and functions.
    pub fn key(&self) -> Key {
        let mut placeless = self.clone();
        placeless.signature.position = Position::default();
        Key::of("function", &placeless)
    }

    /// Gives a stored instance of `generic` what the [`key`](Self::key) leaves out.
    pub fn placed_as(mut self, generic: &Function) -> Function {
        self.signature.position = generic.signature.position.clone();
        self.namesakes = generic.namesakes.clone();
        self.trait_namesakes = generic.trait_namesakes.clone();
        self
    }

    /// Whether it is a method of a formatting trait, which is called with some format options only.
    pub fn is_formatting(&self) -> bool {
        self.header.as_ref().is_some_and(|it| it.is_formatting)
    }

    /// Whether an alias supplies its impl's arguments, and so may not meet the impl's bounds.
    pub fn is_of_alias(&self) -> bool {
        !self.inferred.is_empty()
    }

    pub fn is_generic(&self) -> bool {
        !self.impl_parameters.is_empty() || !self.signature.generics.is_empty()
    }

    /// The struct or enum that it belongs to, if the side declares one.
    pub fn definition(&self) -> Option<&ItemPath> {
        self.owner.as_ref()?.definition.as_ref()
    }

    /// Whether callers can use its generic impl at arguments that no alias has.
    pub fn is_beyond_aliases(&self) -> bool {
        self.public && self.reserve.as_ref().is_some_and(|it| it.is_open)
    }

    pub fn takes_closure(&self) -> bool {
        self.supplies
            .iter()
            .any(|supply| matches!(supply, Supply::Closure { .. }))
    }
}
