//! A written item: the unit that is matched between the sides.

use super::attributes::Attribute;
use super::condition::Condition;
use super::tokens::{Name, Point, Token};
use std::path::Path;
use std::sync::Arc;

/// A path from the crate root.
pub type ModulePath = Arc<[Name]>;

/// The name of a glob import.
pub const GLOB: &str = "*";
/// The name of an import that its module never spells, which can only bring in a trait's methods.
pub const UNNAMED: &str = "_";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ItemKind {
    /// A function with a body.
    Function,
    /// A constant, a static or a member of an `extern` block.
    Value,
    /// A type, an alias, the header of a trait or impl, or a method with no body.
    Declaration,
    Macro,
    /// A macro call in the place of an item.
    Call,
    /// One name of a `use` or an `extern crate`.
    Import,
    /// A module's attribute, or text that is no item.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    Private,
    Restricted,
    Public,
}

#[derive(Clone, Debug)]
pub struct Item {
    pub kind: ItemKind,
    pub name: Name,
    pub module: ModulePath,
    pub owner: Option<Arc<Owner>>,
    pub visibility: Visibility,
    /// When it is compiled, by its own attributes and those of all that is around it.
    pub condition: Condition,
    pub attributes: Vec<Attribute>,
    /// Without its attributes and visibility.
    pub tokens: Vec<Token>,
    /// For an import, its path.
    pub target: Vec<Name>,
    pub file: Arc<Path>,
    pub start: Point,
    pub end: Point,
    pub contents: Contents,
}

/// The impl, trait or `extern` block around an item.
#[derive(Debug)]
pub struct Owner {
    /// The last name of an impl's type, or a trait's own name.
    pub name: Name,
    /// The last name of the trait that is implemented or declared.
    pub trait_name: Option<Name>,
    pub is_impl: bool,
    pub header: Vec<Token>,
    /// The hash of the header.
    pub identity: u64,
}

/// What an item's tokens come to.
#[derive(Clone, Debug, Default)]
pub struct Contents {
    pub segments: Vec<Segment>,
    pub mentions: Vec<Mention>,
    /// The conditions under which a `cfg!` that guards no block has its other value.
    pub switches: Vec<Condition>,
}

/// A run of tokens, about a statement long, under one condition.
#[derive(Clone, Debug)]
pub struct Segment {
    pub hash: u64,
    pub condition: Condition,
    pub start: Point,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mention {
    pub name: Name,
    pub condition: Condition,
    /// Whether it is looked up in the item's scope, as it follows no `.` or `::`.
    pub is_in_scope: bool,
}

impl Item {
    /// Such as `arch::Page::map`.
    pub fn path(&self) -> String {
        let owner = self.owner.iter().map(|owner| &owner.name);
        let own = [&self.name].into_iter();
        let names = self.module.iter().chain(owner).chain(own);
        let names = names.map(|name| &**name).filter(|name| !name.is_empty());
        Vec::from_iter(names).join("::")
    }

    pub fn has_attribute(&self, names: &[&str]) -> bool {
        let mut attributes = self.attributes.iter();
        attributes.any(|attribute| attribute.tokens[0].is_any(names))
    }

    pub fn mentions(&self, name: &str) -> bool {
        let mentions = &self.contents.mentions;
        let found = mentions.binary_search_by(|mention| (*mention.name).cmp(name));
        found.is_ok()
    }

    /// The trait whose impl it is in.
    pub fn implemented_trait(&self) -> Option<&Name> {
        let owner = self.owner.as_ref().filter(|owner| owner.is_impl)?;
        owner.trait_name.as_ref()
    }
}
