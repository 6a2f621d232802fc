//! The edges that the source gives: the paths outside bodies, and where each impl can be chosen.

use super::declarations::{Declarations, Impl};
use super::definitions::{Header, Named};
use super::graph::{Graph, Implementors, Node};
use super::scopes::{ItemId, Path, Resolution, Resolver, ScopeId, Target};
use super::uses::{Context, Use};
use super::{Kind, Surroundings, standard};
use crate::Digest;
use crate::mir::IMPL;
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// The longest chain of aliases that is followed to a type.
const ALIAS_LIMIT: usize = 32;

pub struct Headers<'a> {
    declarations: &'a Declarations,
    surroundings: &'a Surroundings<'a>,
    resolver: Resolver<'a>,
    resolved: FxHashMap<(ScopeId, &'a Path), Rc<Resolution>>,
    /// The items of each trait.
    members: FxHashMap<ItemId, Vec<ItemId>>,
    /// The methods whose trait may give their result as `impl Trait`, whatever type they name.
    pub hidden_results: FxHashSet<ItemId>,
    /// Each name that an impl leaves to its trait's default, with the impl's own type and its item.
    pub inherited: Vec<(String, ItemId, ItemId)>,
    /// Whether a path outside the bodies may mean more than one thing.
    pub has_ambiguous_paths: bool,
}

impl<'a> Headers<'a> {
    pub fn new(declarations: &'a Declarations, surroundings: &'a Surroundings) -> Self {
        let mut members: FxHashMap<ItemId, Vec<ItemId>> = FxHashMap::default();
        for (id, item) in declarations.items.iter().enumerate() {
            if let Some(parent) = item.parent
                && declarations.items[parent].kind == Kind::Trait
            {
                members.entry(parent).or_default().push(id);
            }
        }
        Headers {
            members,
            hidden_results: FxHashSet::default(),
            inherited: Vec::new(),
            has_ambiguous_paths: false,
            declarations,
            surroundings,
            resolver: Resolver::new(
                &declarations.scopes,
                &surroundings.crates,
                &surroundings.absent,
            ),
            resolved: FxHashMap::default(),
        }
    }

    pub fn resolve(&mut self, scope: ScopeId, path: &'a Path) -> Rc<Resolution> {
        let slot = self.resolved.entry((scope, path));
        slot.or_insert_with(|| Rc::new(self.resolver.resolve(scope, path)))
            .clone()
    }

    /// Adds the edges of an item's paths. Returns the hash of what they may mean.
    pub fn link_uses(&mut self, item: ItemId, graph: &mut Graph<'a>) -> Digest {
        let items = &self.declarations.items;
        let from = Node::Item(item);
        let mut meanings = Vec::new();
        // For each use, whether its generic arguments escape.
        let mut exposes: Vec<bool> = Vec::new();
        for used in &items[item].uses {
            let resolution = self.resolve(used.scope, &used.path);
            let is_exposed = used.context == Context::Exposed
                || used.context == Context::Type && used.argument_of.is_some_and(|it| exposes[it]);
            exposes.push(is_exposed || !self.is_container(&resolution));
            for target in &resolution.targets {
                for to in self.edges(used, target, is_exposed).into_iter().flatten() {
                    graph.link(from, to);
                }
            }
            if used.context != Context::Expression {
                let mut targets =
                    Vec::from_iter(resolution.targets.iter().map(|it| self.meaning(it)));
                targets.dedup();
                if resolution.targets.contains(&Target::Unknown) {
                    targets.push(Digest::of(&used.path));
                }
                let rivalry = (targets.len() > 1).then_some(&resolution.visibilities);
                self.has_ambiguous_paths |= rivalry.is_some();
                meanings.push(Digest::of(&(targets, rivalry)));
            }
        }
        Digest::of(&meanings)
    }

    pub fn header(&mut self, block: &'a Impl) -> Header {
        let mut named = |path: &'a Option<Path>| {
            let Some(path) = path else {
                return Named::Unknown;
            };
            let is_std = |this: &Self, it: &Target| matches!(it, Target::Outside(path) if this.is_in_std(path));
            match &self.resolve(block.scope, path).targets[..] {
                &[Target::Type(item)] if self.declarations.items[item].kind != Kind::Alias => {
                    Named::Own(item)
                }
                all @ [_, ..] if all.iter().all(|it| is_std(self, it)) => Named::Std,
                _ => Named::Unknown,
            }
        };
        Header {
            owner: named(&block.head),
            of_trait: named(&block.of_trait),
        }
    }

    /// The items that an impl inherits from one of the side's traits.
    pub fn defaults_of(&mut self, block: &'a Impl) -> Vec<ItemId> {
        let Some(path) = &block.of_trait else {
            return Vec::new();
        };
        let mut members = Vec::new();
        for target in &self.resolve(block.scope, path).targets {
            if let Target::Type(of_trait) = target {
                members.extend(self.members.get(of_trait).into_iter().flatten());
            }
        }
        let name = |id: &ItemId| &self.declarations.items[*id].name;
        members.retain(|id| block.members.iter().all(|it| it.0 != *name(id)));
        members
    }

    /// Whether an impl is of one of std's traits on which nothing specialises.
    pub fn is_harmless_addition(&mut self, block: &'a Impl, has_shared_owners: bool) -> bool {
        let Some(path) = &block.of_trait else {
            return false;
        };
        // A derived `Eq` beside a derived `PartialEq` is as lawful as those of the fields.
        let declarations = self.declarations;
        let is_structural = |other: &Impl| {
            let name = other.of_trait.as_ref().and_then(|it| it.segments.last());
            (other.scope, &other.head) == (block.scope, &block.head)
                && name.is_some_and(|name| name == "StructuralPartialEq")
        };
        let is_derived = declarations.items[block.item].details.is_derived
            && path.segments.last().is_some_and(|name| name == "Eq")
            && declarations.impls.iter().any(is_structural);
        let targets = &self.resolve(block.scope, path).targets;
        let is_harmless = |target: &Target| match target {
            Target::Outside(path) if self.is_in_std(path) => match path[path.len() - 1].as_str() {
                // `Rc<T>` skips the comparison of one `T` with itself.
                "Eq" => !has_shared_owners && is_derived,
                name => standard::UNSPECIALISED.contains(&name),
            },
            _ => false,
        };
        !targets.is_empty() && targets.iter().all(is_harmless)
    }

    /// The side's own types that a type names, if all else that it names is inert.
    pub fn held_types(&mut self, item: ItemId) -> Option<Vec<ItemId>> {
        let declared = &self.declarations.items[item];
        let mut held = Vec::new();
        for used in &declared.uses {
            let is_parameter = matches!(&used.path.segments[..], [name] if declared.details.generics.contains(name));
            if is_parameter {
                continue;
            }
            let resolution = self.resolve(used.scope, &used.path);
            for target in &resolution.targets {
                match target {
                    Target::Type(own) if self.declarations.items[*own].kind == Kind::Type => {
                        held.push(*own)
                    }
                    Target::Value(_) => {}
                    Target::Outside(path)
                        if standard::is_inert_type(path) && !self.is_in_dependency(path) => {}
                    _ => return None,
                }
            }
            if resolution.targets.is_empty() {
                return None;
            }
        }
        Some(held)
    }

    fn edges(&self, used: &Use, target: &Target, is_exposed: bool) -> [Option<Node<'a>>; 2] {
        let kind = |item: ItemId| self.declarations.items[item].kind;
        let one = |node| [Some(node), None];
        let both = |item| [Some(Node::Item(item)), Some(Node::Behaviour(item))];
        match (used.context, target) {
            (Context::Expression, Target::Value(item)) if kind(*item) == Kind::Constant => {
                one(Node::Item(*item))
            }
            (Context::Expression, _) => [None; 2],
            (_, Target::Unknown) => one(Node::Everything),
            (Context::TraitSignature, Target::Type(item)) if kind(*item) == Kind::Trait => {
                both(*item)
            }
            (
                Context::Signature | Context::TraitSignature,
                Target::Type(item) | Target::Member(item),
            ) if kind(*item) == Kind::Trait => one(Node::Item(*item)),
            (Context::Signature | Context::TraitSignature, _) => [None; 2],
            (_, Target::Type(item)) if is_exposed => both(*item),
            (_, Target::Type(item) | Target::Value(item) | Target::Member(item)) => {
                one(Node::Item(*item))
            }
            (_, Target::Outside(path)) if self.is_in_dependency(path) => one(Node::Dependencies),
            (_, Target::Outside(_) | Target::Module(_) | Target::Nested | Target::NestedAlias) => {
                [None; 2]
            }
        }
    }

    fn is_in_dependency(&self, path: &[String]) -> bool {
        let first = path[0].as_str();
        let is_known =
            self.is_in_std(path) || first == "Self" || self.declarations.parameters.contains(first);
        !is_known || self.surroundings.crates.contains(&path[0])
    }

    fn is_in_std(&self, path: &[String]) -> bool {
        let first = path[0].as_str();
        let is_named_so = standard::CRATES.contains(&first) || standard::PRELUDE.contains(&first);
        is_named_so && !self.surroundings.crates.contains(&path[0])
    }

    fn is_container(&self, resolution: &Resolution) -> bool {
        let is_container = |target: &Target| match target {
            Target::Outside(path) => {
                self.is_in_std(path) && standard::is_container(&path[path.len() - 1])
            }
            _ => false,
        };
        !self.declarations.is_unstable
            && !resolution.targets.is_empty()
            && resolution.targets.iter().all(is_container)
    }

    /// A target as both sides know it.
    pub fn meaning(&self, target: &Target) -> Digest {
        match target {
            Target::Module(scope) => Digest::of(&self.declarations.scopes[*scope].module),
            Target::Type(item) | Target::Value(item) | Target::Member(item) => {
                self.declarations.items[*item].key
            }
            Target::Outside(path) if self.is_in_std(path) => Digest::of(standard::canonical(path)),
            other => Digest::of(other),
        }
    }

    /// Links each hub through which one of an impl's items can be chosen. Returns the side's own
    /// types that it is for, unless it may be for others too.
    pub fn link_impl(&mut self, block: &'a Impl, graph: &mut Graph<'a>) -> Option<Vec<ItemId>> {
        let own = block
            .head
            .as_ref()
            .and_then(|head| self.own_types(block.scope, head, 0));
        let Some(path) = &block.of_trait else {
            for anchor in self.anchors(block, &own, graph) {
                for (name, member, _) in &block.members {
                    graph.link(Node::Inherent(anchor, name), Node::Item(*member));
                    graph.link(Node::AnyInherent(name), Node::Item(*member));
                    self.link_companion(anchor, name, *member, graph);
                }
            }
            return own;
        };
        let resolution = self.resolve(block.scope, path);
        let mut is_foreign = resolution.targets.is_empty();
        for target in &resolution.targets {
            let may_hide_results = match target {
                Target::Outside(path) => !self.is_in_std(path),
                Target::Member(_) | Target::NestedAlias | Target::Unknown => true,
                Target::Type(_) | Target::Nested | Target::Module(_) | Target::Value(_) => false,
            };
            if may_hide_results {
                let members = block.members.iter().map(|(_, member, _)| member);
                self.hidden_results.extend(members);
            }
            match target {
                Target::Type(of_trait) => self.link_own_trait(block, *of_trait, &own, graph),
                Target::Nested | Target::Module(_) | Target::Value(_) => {}
                Target::Outside(_) => is_foreign = true,
                Target::Member(_) | Target::NestedAlias | Target::Unknown => {
                    link_all(Node::Global, block, graph)
                }
            }
        }
        if is_foreign {
            let mut arguments = block
                .header
                .iter()
                .filter(|used| used.context == Context::Exposed);
            let is_over_parameter = arguments.any(|used| {
                self.declarations
                    .parameters
                    .contains(&used.path.segments[0])
            });
            for anchor in self.anchors(block, &own, graph) {
                link_all(Node::Behaviour(anchor), block, graph);
                if !block.has_trait_arguments {
                    graph.link(Node::Foreign(anchor, IMPL), Node::Item(block.item));
                }
                for (name, member, _) in &block.members {
                    graph.link(Node::Foreign(anchor, name), Node::Item(*member));
                    self.link_companion(anchor, name, *member, graph);
                    // MIR leaves out an argument that is `Self`, so it is not seen to escape.
                    if is_over_parameter && standard::defaults_to_self(name) {
                        graph.link(Node::Foreign(anchor, name), Node::Behaviour(anchor));
                    }
                    if name == "drop" {
                        graph.link(Node::Item(anchor), Node::Item(*member));
                    }
                }
            }
        }
        own
    }

    fn link_companion(&self, own: ItemId, name: &str, member: ItemId, graph: &mut Graph<'a>) {
        if self.surroundings.companions.contains(&name) {
            graph.link(Node::Item(own), Node::Item(member));
        }
    }

    fn link_own_trait(
        &mut self,
        block: &'a Impl,
        of_trait: ItemId,
        own: &Option<Vec<ItemId>>,
        graph: &mut Graph<'a>,
    ) {
        link_all(Node::Behaviour(of_trait), block, graph);
        let implementors: Vec<_> = match own {
            Some(types) => types.iter().map(|it| Implementors::Type(*it)).collect(),
            None => vec![Implementors::Open],
        };
        for declared in self.members.get(&of_trait).into_iter().flatten() {
            let declared = &self.declarations.items[*declared];
            let name = &declared.name;
            let mut written = block
                .members
                .iter()
                .filter(|(it, ..)| it == name)
                .peekable();
            if written.peek().is_some() {
                if declared.hides_result {
                    self.hidden_results
                        .extend(written.map(|(_, member, _)| member));
                }
                continue;
            }
            // An impl chooses the default too, where a blanket impl might have answered.
            for implementor in implementors.iter().chain([&Implementors::All]) {
                graph.link(
                    Node::Member(of_trait, name, *implementor),
                    Node::Item(block.item),
                );
            }
            for own in own.iter().flatten() {
                self.inherited.push((name.clone(), *own, block.item));
            }
        }
        for (name, member, is_type) in &block.members {
            for implementor in implementors.iter().chain([&Implementors::All]) {
                graph.link(
                    Node::Member(of_trait, name, *implementor),
                    Node::Item(*member),
                );
            }
            // `T::Name` in a field does not say which trait it is from.
            if *is_type {
                graph.link(Node::Item(of_trait), Node::Item(*member));
            }
            for own in own.iter().flatten() {
                self.link_companion(*own, name, *member, graph);
            }
        }
    }

    /// The types that a path surely names one of. One that is declared in a block is left out.
    fn own_types(&mut self, scope: ScopeId, path: &'a Path, depth: usize) -> Option<Vec<ItemId>> {
        let resolution = self.resolve(scope, path);
        let mut types = Vec::new();
        let mut is_found = false;
        for target in &resolution.targets {
            match target {
                Target::Value(_) => continue,
                Target::Nested => {}
                Target::Type(item) => {
                    let found = &self.declarations.items[*item];
                    match (found.kind, &found.head) {
                        (Kind::Type, _) => types.push(*item),
                        (Kind::Alias, Some(head)) if depth < ALIAS_LIMIT => {
                            types.extend(self.own_types(found.scope, head, depth + 1)?);
                        }
                        _ => return None,
                    }
                }
                _ => return None,
            }
            is_found = true;
        }
        Some(types).filter(|_| is_found)
    }

    /// The side's types and traits, of which code must have one to use an impl that is inherent or
    /// is of another crate's trait. By the orphan rule, its header has one. If that cannot be found,
    /// any code may use the impl.
    fn anchors(
        &mut self,
        block: &'a Impl,
        own: &Option<Vec<ItemId>>,
        graph: &mut Graph<'a>,
    ) -> Vec<ItemId> {
        if let Some(own) = own {
            return own.clone();
        }
        let mut anchors = Vec::new();
        let mut seen = FxHashSet::default();
        let mut pending: Vec<&Use> = block.header.iter().collect();
        let mut is_nested = false;
        let mut is_uncertain = false;
        while let Some(used) = pending.pop() {
            if used.context == Context::Expression {
                continue;
            }
            is_uncertain |= used.is_projection;
            for target in &self.resolve(used.scope, &used.path).targets {
                match target {
                    Target::Type(item) if !seen.insert(*item) => {}
                    Target::Type(item) if self.declarations.items[*item].kind == Kind::Alias => {
                        pending.extend(&self.declarations.items[*item].uses);
                    }
                    Target::Type(item) => anchors.push(*item),
                    Target::Nested => is_nested = true,
                    Target::Member(_) | Target::NestedAlias | Target::Unknown => {
                        is_uncertain = true
                    }
                    Target::Module(_) | Target::Value(_) | Target::Outside(_) => {}
                }
            }
        }
        if is_uncertain || anchors.is_empty() && !is_nested {
            link_all(Node::Global, block, graph);
        }
        anchors
    }
}

fn link_all<'a>(from: Node<'a>, block: &Impl, graph: &mut Graph<'a>) {
    graph.link(from, Node::Item(block.item));
    for (_, member, _) in &block.members {
        graph.link(from, Node::Item(*member));
    }
}
