//! Puts an inventory together from the source's items and MIR's bodies.

use super::declarations::Declarations;
use super::graph::{Graph, Implementors, Node};
use super::headers::Headers;
use super::layout::{Layout, Part};
use super::scopes::{self, Binding, ItemId, ROOT, Target};
use super::standard::{self, is_primitive};
use super::{Inventory, Item, Kind, Surroundings, Vertex, bodies, denotation, owners};
use crate::{Digest, mir};
use rustc_hash::{FxHashMap, FxHashSet};

pub fn build(
    declarations: &Declarations,
    bodies: &[mir::Body],
    surroundings: &Surroundings,
) -> Inventory {
    let mut builder = Builder {
        declarations,
        surroundings,
        graph: Graph::default(),
        parts: FxHashMap::default(),
        keys: Vec::new(),
        layout: Layout::new(declarations),
    };
    let mut headers = Headers::new(declarations, surroundings);
    builder.add_items(&mut headers);
    let own_types = declarations
        .impls
        .iter()
        .map(|block| headers.link_impl(block, &mut builder.graph));
    let own_types: Vec<_> = own_types.collect();
    builder.add_bodies(bodies, &headers.hidden_results);
    builder.add_surroundings();
    let is_readable = !surroundings.has_namesake_crates && !builder.shadows_a_crate();
    let definitions = builder
        .layout
        .definitions(&mut headers, &builder.graph)
        .filter(|_| is_readable);
    let mut inventory = builder.finish(own_types);
    let denotations = denotation::of_items(declarations, &mut headers);
    for (id, item) in inventory.items.iter().enumerate() {
        let own = denotations.get(&id).into_iter().flatten();
        let own =
            own.map(|(name, it)| (name.clone(), it.map(|part| inventory.items[*part].vertex)));
        (inventory.vertices[item.vertex as usize].denotations).extend(own);
    }
    let has_shared_owners = bodies.iter().any(mir::Body::has_shared_owners);
    for block in &declarations.impls {
        let item = &mut inventory.items[block.item];
        item.is_harmless_addition = item.kind == Kind::Impl
            && !declarations.is_unstable
            && headers.is_harmless_addition(block, has_shared_owners);
    }
    Inventory {
        definitions,
        inherited: headers.inherited,
        has_ambiguous_paths: headers.has_ambiguous_paths,
        ..inventory
    }
}

/// The hashes of one vertex's parts. Items that share a key share a vertex.
#[derive(Default)]
struct Parts {
    texts: Vec<Digest>,
    meanings: Vec<Digest>,
}

struct Builder<'a> {
    declarations: &'a Declarations,
    surroundings: &'a Surroundings<'a>,
    graph: Graph<'a>,
    parts: FxHashMap<Node<'a>, Parts>,
    /// For each item, what names it on both sides.
    keys: Vec<Digest>,
    layout: Layout<'a>,
}

impl<'a> Builder<'a> {
    fn parts(&mut self, node: Node<'a>) -> &mut Parts {
        self.parts.entry(node).or_default()
    }

    fn add_items(&mut self, headers: &mut Headers<'a>) {
        let items = &self.declarations.items;
        for (id, item) in items.iter().enumerate() {
            let node = Node::Item(id);
            let meaning = headers.link_uses(id, &mut self.graph);
            // An impl is the same wherever it stands, and however its paths are written.
            self.keys.push(match item.parent {
                None if item.kind == Kind::Impl => Digest::of(&(item.tokens, meaning)),
                Some(parent) if items[parent].kind == Kind::Impl => {
                    Digest::of(&(self.keys[parent], item.kind, &item.name))
                }
                _ => item.key,
            });
            self.parts(node).texts.push(item.tokens);
            self.parts(node).meanings.push(meaning);
            if item.details.nested.len() > item.details.compared().count() {
                self.layout.nested.entry(id).or_default().push(meaning);
            }
            if item.is_global {
                self.graph.link(Node::Global, node);
            }
            if item.is_foreign {
                self.graph.link(node, Node::Dependencies);
            }
            match item.kind {
                Kind::Unread => self.graph.link(node, Node::Everything),
                Kind::Type | Kind::Alias => self.graph.link(Node::Behaviour(id), node),
                Kind::Trait => self.add_trait(id),
                _ => {}
            }
            let Some(parent) = item.parent else {
                continue;
            };
            self.graph.link(node, Node::Item(parent));
            if items[parent].kind == Kind::Trait {
                for implementors in [Implementors::All, Implementors::Open] {
                    self.graph
                        .link(Node::Member(parent, &item.name, implementors), node);
                }
                self.graph.link(Node::Behaviour(parent), node);
                // The order of a trait's methods is that of its vtable.
                self.parts(Node::Behaviour(parent)).meanings.push(item.key);
            }
        }
    }

    /// A trait object can be used as any of its supertraits.
    fn add_trait(&mut self, id: ItemId) {
        let named = self.graph.edges.get(&Node::Item(id)).into_iter().flatten();
        let behaviours = named.filter_map(|node| match node {
            Node::Item(other) => Some(Node::Behaviour(*other)),
            _ => None,
        });
        for node in behaviours.chain([Node::Item(id)]).collect::<Vec<_>>() {
            self.graph.link(Node::Behaviour(id), node);
        }
    }

    fn add_bodies(&mut self, bodies: &[mir::Body<'a>], hidden_results: &FxHashSet<ItemId>) {
        let items = &self.declarations.items;
        let mut found = FxHashSet::default();
        let (owners, is_exact) = owners::owners(self.declarations, bodies);
        for (body, owners) in bodies.iter().zip(owners) {
            let mut linker = bodies::Linker {
                declarations: self.declarations,
                crates: &self.surroundings.crates,
                graph: &self.graph,
                edges: FxHashSet::default(),
            };
            let hides_result = owners
                .iter()
                .any(|owner| items[*owner].hides_result || hidden_results.contains(owner));
            let (digest, is_whole) =
                body.read(hides_result, |path, role| linker.mention(path, role));
            let mut edges = linker.edges;
            if !is_whole {
                edges.insert(Node::Everything);
            }
            for &owner in owners.iter().filter(|_| is_exact) {
                let digests = match self.layout.place(owner, body) {
                    Part::Compared => continue,
                    Part::Constant => &mut self.layout.constants,
                    Part::Fixed => &mut self.layout.nested,
                };
                digests.entry(owner).or_default().push(digest);
                let names = Vec::from_iter(edges.iter().filter_map(|to| self.called_as(*to)));
                (self.layout.nested_uses.entry(owner).or_default()).extend(names);
            }
            if body.has_raw_pointers() {
                self.layout.with_pointers.extend(&owners);
            }
            let mut nodes: Vec<_> = owners.iter().map(|owner| Node::Item(*owner)).collect();
            if nodes.is_empty() {
                nodes.push(Node::Global);
            }
            for node in nodes {
                self.parts(node).meanings.push(digest);
                self.graph.edges.entry(node).or_default().extend(&edges);
            }
            found.extend(owners);
        }
        for (id, item) in items.iter().enumerate() {
            if item.has_body && !found.contains(&id) {
                self.graph.link(Node::Item(id), Node::Everything);
            }
        }
    }

    fn add_surroundings(&mut self) {
        let surroundings = self.surroundings;
        let declarations = self.declarations;
        let has_namesakes = surroundings.has_namesake_crates || self.shadows_a_crate();
        let global = self.parts(Node::Global);
        global.texts.push(surroundings.flags);
        global.texts.extend(&declarations.global);
        // Then a body's MIR may stay the same though an import makes it call something else.
        if has_namesakes {
            global.texts.extend(&declarations.imports);
        }
        self.parts(Node::Dependencies)
            .texts
            .push(surroundings.dependencies);
        self.parts(Node::Positions);
        if surroundings.reads_positions {
            self.graph.link(Node::Dependencies, Node::Positions);
        }
        let hubs = [Node::Dependencies, Node::Positions];
        let all = (0..declarations.items.len()).map(Node::Item).chain(hubs);
        if self
            .graph
            .edges
            .values()
            .any(|edges| edges.contains(&Node::Everything))
        {
            all.for_each(|node| self.graph.link(Node::Everything, node));
        }
    }

    /// Whether a name at the root is also that of a crate, whose items MIR then writes alike.
    fn shadows_a_crate(&self) -> bool {
        let crates = self.surroundings.crates.iter().map(String::as_str);
        crates.chain(standard::CRATES).any(|name| {
            let mut bindings = self.declarations.scopes[ROOT]
                .names
                .get(name)
                .into_iter()
                .flatten();
            bindings.any(|(binding, _)| match binding {
                Binding::Declared(Target::Outside(path)) => {
                    let is_std = |name| standard::CRATES.contains(&name);
                    is_std(name) && !is_std(&path[0])
                }
                Binding::Declared(Target::Module(_) | Target::Type(_)) => true,
                _ => false,
            })
        })
    }

    fn key(&self, node: Node) -> Digest {
        let key = |item: ItemId| self.keys[item];
        let tag = std::mem::discriminant(&node);
        match node {
            Node::Item(item) => key(item),
            Node::Behaviour(item) => Digest::of(&(tag, key(item))),
            Node::Inherent(item, name) | Node::Foreign(item, name) => {
                Digest::of(&(tag, key(item), name))
            }
            Node::Member(item, name, Implementors::Type(own)) => {
                Digest::of(&(tag, key(item), name, key(own)))
            }
            Node::Member(item, name, implementors) => {
                Digest::of(&(tag, key(item), name, implementors))
            }
            Node::AnyInherent(_)
            | Node::Global
            | Node::Dependencies
            | Node::Positions
            | Node::Everything => Digest::of(&node),
        }
    }

    fn called_as(&self, node: Node<'a>) -> Option<&'a str> {
        let items = &self.declarations.items;
        match node {
            Node::Inherent(_, name) | Node::AnyInherent(name) => Some(name),
            Node::Item(id) if items[id].parent.is_none() && items[id].name != "_" => {
                let is_named = matches!(items[id].kind, Kind::Function | Kind::Constant);
                is_named.then_some(&items[id].name)
            }
            _ => None,
        }
    }

    fn finish(self, own_types: Vec<Option<Vec<ItemId>>>) -> Inventory {
        let declared = &self.declarations.items;
        let items = (0..declared.len()).map(Node::Item);
        let hubs = self
            .parts
            .keys()
            .chain(self.graph.edges.keys())
            .chain(self.graph.edges.values().flatten());
        let mut inventory = Inventory::default();
        let mut by_key = FxHashMap::default();
        let mut indices: FxHashMap<Node, u32> = FxHashMap::default();
        let mut all_parts: Vec<Vec<Digest>> = Vec::new();
        for node in items.chain(hubs.copied()) {
            if indices.contains_key(&node) {
                continue;
            }
            let key = self.key(node);
            let index = *by_key.entry(key).or_insert_with(|| {
                inventory.vertices.push(Vertex {
                    key,
                    ..Vertex::default()
                });
                all_parts.push(Vec::new());
                inventory.vertices.len() as u32 - 1
            });
            indices.insert(node, index);
            inventory.vertices[index as usize].called_as = self.called_as(node).map(String::from);
            let Some(parts) = self.parts.get(&node) else {
                continue;
            };
            // Splitting an impl in two changes nothing.
            let (text, meaning) = (Digest::of(&parts.texts), Digest::of(&parts.meanings));
            let both = Digest::of(&(text, meaning));
            if all_parts[index as usize].last() == Some(&both) {
                continue;
            }
            all_parts[index as usize].push(both);
            let vertex = &mut inventory.vertices[index as usize];
            if !parts.texts.is_empty() {
                vertex.text = Digest::of(&(vertex.text, text));
            }
            vertex.meaning = Digest::of(&(vertex.meaning, meaning));
        }
        for (from, edges) in &self.graph.edges {
            let vertex = &mut inventory.vertices[indices[from] as usize];
            vertex.edges.extend(edges.iter().map(|to| indices[to]));
        }
        for vertex in &mut inventory.vertices {
            vertex.edges.sort();
            vertex.edges.dedup();
        }
        inventory.attributes = Digest::of(&self.declarations.global);
        inventory.imports = Digest::of(&self.declarations.imports);
        inventory.names = scopes::digest(&self.declarations.scopes);
        inventory.vertices[indices[&Node::Dependencies] as usize].place =
            self.surroundings.dependency_places;
        inventory.global = indices[&Node::Global];
        inventory.positions = indices[&Node::Positions];
        for (node, label) in [
            (Node::Global, "the crate's settings"),
            (Node::Dependencies, "the dependencies"),
        ] {
            inventory.vertices[indices[&node] as usize].label = Some(label.into());
        }
        self.list_items(&indices, own_types, &mut inventory);
        inventory
    }

    fn list_items(
        &self,
        indices: &FxHashMap<Node, u32>,
        own_types: Vec<Option<Vec<ItemId>>>,
        inventory: &mut Inventory,
    ) {
        let mut places = FxHashMap::default();
        for (id, declared) in self.declarations.items.iter().enumerate() {
            let module = &self.declarations.scopes[declared.scope].module;
            let vertex = indices[&Node::Item(id)];
            let place = places
                .entry(declared.scope)
                .or_insert_with(|| (self.surroundings.place)(module));
            let known = &mut inventory.vertices[vertex as usize].place;
            *known = Digest::of(&(*known, *place));
            inventory.items.push(Item {
                kind: declared.kind,
                module: module.clone(),
                name: declared.name.clone(),
                label: declared.label.clone(),
                parent: declared.parent,
                own_types: None,
                primitive: None,
                is_trait_impl: false,
                trait_name: Some(declared.name.clone()).filter(|_| declared.kind == Kind::Trait),
                vertex,
                behaviour: indices.get(&Node::Behaviour(id)).copied(),
                nested_uses: (self.layout.nested_uses.get(&id).into_iter().flatten())
                    .map(|it| it.to_string())
                    .collect(),
                has_nested_items: !declared.details.nested.is_empty(),
                is_harmless_addition: false,
                outside_body: self.layout.outside_body(id),
                has_unsafe: declared.details.has_unsafe
                    || declared.is_foreign
                    || self.layout.with_pointers.contains(&id),
            });
        }
        for (block, own_types) in self.declarations.impls.iter().zip(own_types) {
            let item = &mut inventory.items[block.item];
            if item.kind != Kind::Impl {
                inventory.enclosed.extend(
                    block
                        .members
                        .iter()
                        .map(|(name, ..)| (name.clone(), own_types.clone(), block.item)),
                );
                continue;
            }
            item.is_trait_impl = block.of_trait.is_some();
            let written = block
                .of_trait
                .as_ref()
                .and_then(|path| path.segments.last());
            item.trait_name = written
                .filter(|name| !self.declarations.renames.contains(*name))
                .cloned();
            let head = block.head.as_ref().map_or(&[][..], |head| &head.segments);
            if let ([name], None) = (head, &own_types) {
                item.primitive = Some(name.clone()).filter(|name| is_primitive(name));
            }
            item.own_types = own_types;
        }
    }
}
