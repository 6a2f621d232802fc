//! The inventory of a side: each item's hash, and the items that its behaviour rests on.
//!
//! Bodies come from MIR, where rustc has resolved every name and type. All else comes from the tokens
//! of the expanded source. An inventory holds names and hashes, and never a literal.

mod bodies;
mod build;
mod declarations;
mod definitions;
mod denotation;
mod details;
mod graph;
mod headers;
mod layout;
mod owners;
mod scopes;
pub(crate) mod standard;
mod tokens;
mod uses;

pub(crate) use denotation::Denotation;
pub(crate) use standard::is_primitive;

use crate::{Digest, mir};
use declarations::Declarations;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

pub use scopes::OutsidePaths;
pub use veq_mir::FLAGS as MIR_FLAGS;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Inventory {
    pub items: Vec<Item>,
    /// For each member of an impl that is in a body: its name, the impl's own types, and the index
    /// of that body's item.
    pub(crate) enclosed: Vec<(String, Option<Vec<usize>>, usize)>,
    /// For each member that an impl leaves to its trait's default: its name, the index of the impl's
    /// own type, and that of the impl's item.
    pub(crate) inherited: Vec<(String, usize, usize)>,
    pub(crate) vertices: Vec<Vertex>,
    /// The hash of all its imports.
    pub(crate) imports: Digest,
    /// The hash of what each module declares and imports, and how visibly.
    pub(crate) names: Digest,
    /// The vertex that all code reaches.
    pub(crate) global: u32,
    /// The vertex that code reaches if it can learn the position of a call.
    pub(crate) positions: u32,
    /// The hash of the MIR that it was taken from.
    pub source: Digest,
    /// The hash of the list of its bodies, which gives each its number.
    pub bodies: Digest,
    pub edition: String,
    /// Whether a path outside the bodies may mean more than one thing.
    pub(crate) has_ambiguous_paths: bool,
    /// The hash of the surroundings' flags without the edition.
    pub flags: Digest,
    /// The hash of the rest of what bears on all code.
    pub(crate) attributes: Digest,
    /// There are none if one of MIR's paths may mean two things.
    pub definitions: Option<veq_mir::Definitions>,
    pub sees: veq_mir::Sees,
}

/// What stands in a module, an impl or a trait, with whatever is declared in its body.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub kind: Kind,
    pub module: Vec<String>,
    pub name: String,
    /// Such as `module::function` or `<Type as Trait>::method`.
    pub label: String,
    /// The index of the impl or trait that it is in.
    pub parent: Option<usize>,
    /// For an impl: the side's own types that it is for, unless it may be for others too.
    pub(crate) own_types: Option<Vec<usize>>,
    /// For an impl: its type, if that is a primitive.
    pub(crate) primitive: Option<String>,
    pub(crate) is_trait_impl: bool,
    /// For a trait, its name. For an impl, its trait's, unless an import may have renamed that.
    pub(crate) trait_name: Option<String>,
    pub(crate) vertex: u32,
    /// For a type or trait, the vertex of all that generic code can call on it.
    pub(crate) behaviour: Option<u32>,
    /// For an item with a body: the hash of all that its own MIR does not show, the items in its body
    /// among that. There is none if MIR cannot tell those apart.
    pub outside_body: Option<Digest>,
    pub(crate) has_nested_items: bool,
    /// The functions and constants that those name, apart from the ones that a proof compares.
    pub(crate) nested_uses: Vec<String>,
    /// For an impl: whether code that compiled without it does the same with it.
    pub(crate) is_harmless_addition: bool,
    /// Whether it has unsafe code or a raw pointer.
    pub has_unsafe: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Kind {
    Function,
    Constant,
    Static,
    /// A struct, an enum or a union.
    Type,
    /// Also an associated type.
    Alias,
    Trait,
    /// An impl's header.
    Impl,
    /// Such as `global_asm!`.
    Unread,
}

/// An item, or a set of them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Vertex {
    /// Names it on both sides.
    pub key: Digest,
    /// The hash of its own text, or of what it stands for outside the side.
    pub text: Digest,
    /// The hash of its MIR, and of what its paths mean.
    pub meaning: Digest,
    /// The hash of the files that its source positions depend on.
    pub place: Digest,
    /// What people call it, unless it is an item or only a set of them.
    pub label: Option<String>,
    pub edges: Vec<u32>,
    /// For functions and constants that code gets to only by naming them, that name.
    pub called_as: Option<String>,
    /// Those of the impls through which a caller gets to it, each with the member's name.
    pub denotations: Vec<(String, Denotation)>,
}

/// What a side's code rests on, apart from its own items.
pub struct Surroundings<'a> {
    /// The hash of whatever bears on all code, such as the edition and rustc's flags.
    pub flags: Digest,
    /// The hash of the dependencies' code.
    pub dependencies: Digest,
    /// The same, with their source positions.
    pub dependency_places: Digest,
    /// The names by which MIR or the source may know a dependency.
    pub crates: Vec<String>,
    /// Those of [`Expanded::globbed`] that lead to nothing.
    pub absent: OutsidePaths,
    /// Whether two dependencies have one name, so that MIR writes their items alike.
    pub has_namesake_crates: bool,
    /// Whether a dependency can learn the position of its caller.
    pub reads_positions: bool,
    /// The names of the methods that belong to a type as its `drop` does.
    pub companions: &'a [&'a str],
    /// For a module, the hash of the files that hold its code.
    pub place: &'a dyn Fn(&[String]) -> Digest,
}

/// The items of a crate whose macros have been expanded.
pub struct Expanded(Declarations);

impl Expanded {
    /// From what `-Zunpretty=expanded` prints. syn recurses on it, so this needs a deep stack.
    pub fn parse(text: &str) -> syn::Result<Expanded> {
        // `pin!` expands to unstable syntax that syn does not read. MIR shows what it does.
        let file = syn::parse_file(&text.replace("super let ", "let "))?;
        Ok(Expanded(Declarations::of(&file)))
    }

    /// What the names outside its bodies would be if they came from its globs of other crates.
    pub fn globbed(&self, crates: &[String]) -> OutsidePaths {
        let none = OutsidePaths::new();
        let mut resolver = scopes::Resolver::new(&self.0.scopes, crates, &none);
        let uses = self.0.items.iter().flat_map(|item| &item.uses);
        for used in uses.filter(|it| it.context != uses::Context::Expression) {
            resolver.resolve(used.scope, &used.path);
        }
        resolver.guessed
    }
}

impl Inventory {
    /// `mir` is what rustc writes under [`MIR_FLAGS`].
    pub fn new(expanded: &Expanded, mir: &str, surroundings: &Surroundings) -> Inventory {
        let bodies = mir::bodies(mir);
        Inventory {
            source: Digest::of(&mir),
            sees: veq_mir::Sees::in_text(mir),
            bodies: Digest::of(&Vec::from_iter(bodies.iter().map(|body| &body.name))),
            ..build::build(&expanded.0, &bodies, surroundings)
        }
    }

    /// Two crates with one digest have the same code, but for its source positions. There is none for
    /// a crate that can read those.
    pub fn digest(&self) -> Option<Digest> {
        let mut edges = self.vertices.iter().flat_map(|vertex| &vertex.edges);
        if edges.any(|to| *to == self.positions) {
            return None;
        }
        let key = |index: &u32| self.vertices[*index as usize].key;
        let vertices = self.vertices.iter().map(|vertex| {
            let edges = BTreeSet::from_iter(vertex.edges.iter().map(key));
            (vertex.key, vertex.text, vertex.meaning, edges)
        });
        Some(Digest::of(&(BTreeSet::from_iter(vertices), self.names)))
    }
}
