//! The edges that the paths in a body's MIR give.
//!
//! A direct call reaches its callee. Generic code can call any impl of the types that it is given,
//! so a type among generic arguments *escapes*: it reaches all of the type's [`Node::Behaviour`].

use super::Kind;
use super::declarations::Declarations;
use super::graph::{Graph, Implementors, Node};
use super::scopes::{Binding, ItemId, ROOT, Target};
use super::standard::{self, Escape};
use super::uses::Context;
use crate::mir::{IMPL, Path, Qualifier, Role, Segment};
use rustc_hash::FxHashSet;

pub struct Linker<'d, 'a> {
    pub declarations: &'d Declarations,
    /// The names of the dependencies.
    pub crates: &'d [String],
    /// It has the impls already.
    pub graph: &'d Graph<'a>,
    pub edges: FxHashSet<Node<'a>>,
}

/// An item that a path may name, and how many of the path's segments that takes.
type Hit = (ItemId, usize);

impl<'a> Linker<'_, 'a> {
    pub fn mention(&mut self, path: &Path<'a>, role: Role) {
        let escape = match role {
            Role::Plain => Escape::None,
            _ if self.declarations.is_unstable => Escape::Any,
            Role::Captured => Escape::CLONED,
            Role::Formatted => Escape::FORMATTED,
            Role::Hidden => Escape::Any,
        };
        self.path(path, escape);
    }

    fn path(&mut self, path: &Path<'a>, escape: Escape) {
        let hits = self.hits(path);
        let is_std = self.note_crate(path, &hits);
        for &(item, length) in &hits {
            self.item(item, &path.segments[length..], escape);
        }
        self.anonymous(path);
        let arguments_escape = if is_std && !self.declarations.is_unstable {
            standard::escape_of_arguments(path, escape)
        } else {
            Escape::Any
        };
        for (index, segment) in path.segments.iter().enumerate() {
            self.paths(&segment.arguments, arguments_escape);
            let Some(qualifier) = &segment.qualifier else {
                continue;
            };
            let member = first_name(&path.segments[index..]);
            match qualifier.of_trait.first() {
                Some(of_trait) => self.trait_member(qualifier, of_trait, member, escape),
                None if is_std => self.paths(&qualifier.own, arguments_escape),
                None => self.inherent(qualifier, member),
            }
        }
    }

    fn paths(&mut self, paths: &[Path<'a>], escape: Escape) {
        paths.iter().for_each(|path| self.path(path, escape));
    }

    /// MIR writes the side's own items by their paths from the root, never through an import.
    fn hits(&self, path: &Path) -> Vec<Hit> {
        let mut hits = Vec::new();
        let mut scope = Some(ROOT);
        for (index, segment) in path.segments.iter().enumerate() {
            let Some(module) = scope.take() else {
                break;
            };
            let bindings = self.declarations.scopes[module].names.get(segment.name);
            for (binding, _) in bindings.into_iter().flatten() {
                match binding {
                    Binding::Declared(Target::Module(inner)) if *inner != ROOT => {
                        scope = Some(*inner)
                    }
                    Binding::Declared(Target::Type(item) | Target::Value(item)) => {
                        hits.push((*item, index + 1))
                    }
                    _ => {}
                }
            }
        }
        hits
    }

    /// An associated type can take a type out of a `const _`, and MIR then writes it as `_::Type`.
    fn anonymous(&mut self, path: &Path) {
        let declared = &self.declarations.anonymous;
        let mut names = path.names().peekable();
        while names.any(|name| name == "_") {
            let constants: Vec<_> = match names.peek() {
                Some(name) => declared.get(*name).into_iter().flatten().collect(),
                // It goes on with something like `{closure#0}`.
                None => declared.values().flatten().collect(),
            };
            self.edges
                .extend(constants.into_iter().map(|item| Node::Item(*item)));
        }
    }

    /// Adds the edges of a path that may lead into another crate. Says whether it is surely std's.
    fn note_crate(&mut self, path: &Path, hits: &[Hit]) -> bool {
        let [first, _, ..] = &path.segments[..] else {
            return false;
        };
        let inner_crates = &self.declarations.inner_crates;
        if path.names().skip(1).any(|name| inner_crates.contains(name)) {
            self.edges.insert(Node::Dependencies);
            if standard::reads_positions(path) {
                self.edges.insert(Node::Positions);
            }
        }
        if first.qualifier.is_some() {
            return false;
        }
        let is_dependency = self.crates.iter().any(|name| name == first.name);
        let is_std = standard::CRATES.contains(&first.name) && !is_dependency;
        // A module's name before `<impl ..>` gives no hit.
        let is_own = !hits.is_empty() || self.is_own_impl(path);
        if (is_std || !is_own) && standard::reads_positions(path) {
            self.edges.insert(Node::Positions);
        }
        if is_dependency || !is_own && !is_std && !standard::PRELUDE.contains(&first.name) {
            self.edges.insert(Node::Dependencies);
        }
        is_std && !is_own
    }

    /// Whether it starts with the path of one of the side's modules, and goes on with `<impl ..>`.
    fn is_own_impl(&self, path: &Path) -> bool {
        let mut scope = ROOT;
        for segment in &path.segments {
            if segment.qualifier.is_some() {
                return true;
            }
            let mut bindings = self.declarations.scopes[scope]
                .names
                .get(segment.name)
                .into_iter()
                .flatten();
            let inner = bindings.find_map(|(binding, _)| match binding {
                Binding::Declared(Target::Module(inner)) => Some(*inner),
                _ => None,
            });
            let Some(inner) = inner else {
                return false;
            };
            scope = inner;
        }
        false
    }

    fn item(&mut self, item: ItemId, rest: &[Segment<'a>], escape: Escape) {
        self.edges.insert(Node::Item(item));
        let edge = match (self.declarations.items[item].kind, first_name(rest)) {
            (Kind::Trait, Some(name)) => Node::Member(item, name, Implementors::All),
            // It is the trait of a trait object.
            (Kind::Trait, None) => Node::Behaviour(item),
            (Kind::Type, Some(name)) => Node::Inherent(item, name),
            (Kind::Type, None) => return self.escape(item, escape),
            _ => return,
        };
        self.edges.insert(edge);
    }

    fn escape(&mut self, own: ItemId, escape: Escape) {
        match escape {
            Escape::None => {}
            Escape::Methods(names) => {
                // std picks some of its own code by markers such as `Copy`.
                let names = names.iter().chain([&IMPL]);
                self.edges
                    .extend(names.map(|name| Node::Foreign(own, name)));
            }
            Escape::Any => _ = self.edges.insert(Node::Behaviour(own)),
        }
    }

    /// The side's own type that a qualifier is surely for.
    fn own_type(&self, qualifier: &Qualifier) -> Option<ItemId> {
        let path = qualifier.head()?;
        let first = path.segments.first()?.name;
        let is_other = path.segments.len() == 1 && self.declarations.parameters.contains(first)
            || standard::PRELUDE.contains(&first) && first.starts_with(char::is_lowercase)
            || standard::CRATES.contains(&first)
            || self.crates.iter().any(|name| name == first);
        match self.hits(path)[..] {
            [(item, length)] if length == path.segments.len() && !is_other => {
                Some(item).filter(|item| self.declarations.items[*item].kind == Kind::Type)
            }
            _ => None,
        }
    }

    fn inherent(&mut self, qualifier: &Qualifier<'a>, member: Option<&'a str>) {
        let own = self.own_type(qualifier);
        self.paths(
            &qualifier.own,
            if own.is_some() {
                Escape::None
            } else {
                Escape::Any
            },
        );
        self.edges.extend(member.map(|name| match own {
            Some(own) => Node::Inherent(own, name),
            None => Node::AnyInherent(name),
        }));
    }

    fn may_be_foreign(&self, path: &Path) -> bool {
        let first = path.names().next().unwrap_or_default();
        standard::CRATES.contains(&first) || self.crates.iter().any(|name| name == first)
    }

    /// Whether a call of a trait's member may run code that is generic over `Self`: a default, a
    /// blanket impl, or an impl for an argument that MIR leaves out because it is the default.
    fn has_generic_self(&self, of_trait: ItemId, name: &'a str) -> bool {
        let items = &self.declarations.items;
        let is_generic = |node: &Node| match node {
            Node::Item(item) => items[*item].parent != Some(of_trait) || items[*item].has_body,
            _ => true,
        };
        let open = self
            .graph
            .edges
            .get(&Node::Member(of_trait, name, Implementors::Open));
        items[of_trait].kind != Kind::Trait
            || items[of_trait]
                .uses
                .iter()
                .any(|used| used.context == Context::Exposed)
            || open.is_none_or(|open| open.iter().any(is_generic))
    }

    fn trait_member(
        &mut self,
        qualifier: &Qualifier<'a>,
        of_trait: &Path<'a>,
        member: Option<&'a str>,
        escape: Escape,
    ) {
        let own = self.own_type(qualifier);
        let hits = self.hits(of_trait);
        let is_std = self.note_crate(of_trait, &hits) && !self.declarations.is_unstable;
        let is_concrete = match (&hits[..], own, member) {
            (&[(item, _)], Some(_), Some(name)) => {
                !self.has_generic_self(item, name) && !self.may_be_foreign(of_trait)
            }
            _ => false,
        };
        for (item, _) in hits {
            self.edges.insert(Node::Item(item));
            match (member, own) {
                _ if self.declarations.items[item].kind != Kind::Trait => {}
                (None, _) => _ = self.edges.insert(Node::Behaviour(item)),
                (Some(name), None) => {
                    _ = self
                        .edges
                        .insert(Node::Member(item, name, Implementors::All))
                }
                (Some(name), Some(own)) => self.edges.extend(
                    [Implementors::Type(own), Implementors::Open]
                        .map(|it| Node::Member(item, name, it)),
                ),
            }
        }

        let name = member.unwrap_or_default();
        let head = qualifier.head().filter(|_| own.is_none());
        let is_std_type = head.is_some_and(|head| self.note_crate(head, &self.hits(head)));
        let is_inert = is_std && is_std_type && standard::is_inert_impl(qualifier, name);
        let others_escape = if is_inert && escape == Escape::None {
            Escape::None
        } else {
            Escape::Any
        };
        let forwarded = standard::forwarded(of_trait).filter(|_| is_std && escape == Escape::None);
        match own.filter(|_| is_std && standard::is_required(of_trait, name)) {
            Some(own) => {
                self.edges.insert(Node::Foreign(own, name));
                self.paths(&qualifier.own, Escape::None);
            }
            None if is_concrete => self.paths(&qualifier.own, Escape::None),
            None => self.paths(&qualifier.own, forwarded.unwrap_or(others_escape)),
        }
        for segment in &of_trait.segments {
            self.paths(&segment.arguments, others_escape);
            // The trait is declared inside a method.
            if let Some(qualifier) = &segment.qualifier {
                self.paths(&qualifier.own, Escape::Any);
            }
        }
        self.paths(&qualifier.of_trait[1..], Escape::Any);
    }
}

fn first_name<'a>(segments: &[Segment<'a>]) -> Option<&'a str> {
    let named = segments.iter().find(|segment| segment.qualifier.is_none());
    named.map(|segment| segment.name)
}
