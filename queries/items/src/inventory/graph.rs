//! The graph of what each item's behaviour rests on, as it is built.

use super::scopes::ItemId;
use rustc_hash::{FxHashMap, FxHashSet};

/// An item, or a hub that stands for a set of them. With hubs, the edges grow with the size of the
/// code and not with the number of callers times the number of impls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node<'a> {
    /// An item. A type stands for its layout and its drop glue.
    Item(ItemId),
    /// All that generic code can call on a type, or through a trait.
    Behaviour(ItemId),
    /// A type's inherent items of this name.
    Inherent(ItemId, &'a str),
    /// Any type's inherent items of this name.
    AnyInherent(&'a str),
    /// The items of this name in a type's impls of other crates' traits.
    Foreign(ItemId, &'a str),
    /// The item of this name in some impls of one of the side's own traits.
    Member(ItemId, &'a str, Implementors),
    /// What may bear on any code.
    Global,
    /// The side's dependencies.
    Dependencies,
    /// Code that reaches this can learn the source position of a call.
    Positions,
    /// Every item, for code that could not be read.
    Everything,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Implementors {
    All,
    Type(ItemId),
    /// Those that are not for one of the side's own types by name, and the trait's default.
    Open,
}

#[derive(Default)]
pub struct Graph<'a> {
    pub edges: FxHashMap<Node<'a>, FxHashSet<Node<'a>>>,
}

impl<'a> Graph<'a> {
    pub fn link(&mut self, from: Node<'a>, to: Node<'a>) {
        self.edges.entry(from).or_default().insert(to);
    }
}
