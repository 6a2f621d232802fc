//! Which of MIR's bodies are an item's own, and which are of the items nested in it.

use super::Kind;
use super::declarations::{Declarations, Declared};
use super::definitions::{Findings, Named};
use super::details::{Nested, Role};
use super::graph::{Graph, Node};
use super::headers::Headers;
use super::scopes::{Binding, ItemId, ROOT, Target};
use super::standard::is_primitive;
use crate::{Digest, mir};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// How a proof sees to it that a body is the same on both sides.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Compared,
    /// It is evaluated, or else goes by its hash.
    Constant,
    /// Its hash must be.
    Fixed,
}

pub struct Layout<'a> {
    declarations: &'a Declarations,
    /// Where the body of each item starts in the text.
    offsets: FxHashMap<ItemId, usize>,
    nested_offsets: FxHashMap<(ItemId, &'a str), usize>,
    /// The hashes of what the items inside each item mean.
    pub nested: FxHashMap<ItemId, Vec<Digest>>,
    /// The same for those that a constant's value may come from.
    pub constants: FxHashMap<ItemId, Vec<Digest>>,
    /// The functions and constants that either name.
    pub nested_uses: FxHashMap<ItemId, BTreeSet<&'a str>>,
    pub with_pointers: FxHashSet<ItemId>,
}

impl<'a> Layout<'a> {
    pub fn new(declarations: &'a Declarations) -> Self {
        Layout {
            declarations,
            offsets: FxHashMap::default(),
            nested_offsets: FxHashMap::default(),
            nested: FxHashMap::default(),
            constants: FxHashMap::default(),
            nested_uses: FxHashMap::default(),
            with_pointers: FxHashSet::default(),
        }
    }

    /// Notes where a body is if a proof may run it.
    pub fn place(&mut self, owner: ItemId, body: &mir::Body) -> Part {
        let item = &self.declarations.items[owner];
        let path = match body.part_of(&self.declarations.mir_name(owner)) {
            mir::Part::Nested(path) => path,
            mir::Part::Whole if item.has_body => {
                self.offsets.entry(owner).or_insert(body.offset);
                return Part::Compared;
            }
            mir::Part::Whole | mir::Part::Anonymous => return Part::Compared,
        };
        let named = path.iter().rev().find(|part| !mir::is_anonymous(&[part]));
        let mut compared = item.details.compared();
        let Some((nested, Some(name))) = compared
            .find(|it| it.name.as_deref() == named.copied())
            .map(|it| (it, it.name.as_deref()))
        else {
            return Part::Fixed;
        };
        if path.last() == Some(&name) {
            self.nested_offsets
                .entry((owner, name))
                .or_insert(body.offset);
        }
        if nested.is_const() {
            Part::Constant
        } else {
            Part::Compared
        }
    }

    /// `None` if one of MIR's paths may mean two things.
    pub fn definitions(
        &self,
        headers: &mut Headers<'a>,
        graph: &Graph,
    ) -> Option<veq_mir::Definitions> {
        let declarations = self.declarations;
        let items = &declarations.items;
        let is_module_too = |item: &Declared| {
            let bindings = declarations.scopes[item.scope].names.get(&item.name);
            let mut bindings = bindings.into_iter().flatten();
            bindings
                .any(|it| matches!(it.0, Binding::Declared(Target::Module(_) | Target::Type(_))))
        };
        let is_ambiguous = |item: &Declared| {
            item.parent.is_none() && !item.details.nested.is_empty() && is_module_too(item)
                || item.scope == ROOT && (is_primitive(&item.name) && item.kind != Kind::Function)
        };
        if declarations.is_unstable || items.iter().any(is_ambiguous) {
            return None;
        }
        let named = Vec::from_iter(declarations.impls.iter().map(|block| headers.header(block)));
        let has_stray_drop = declarations
            .impls
            .iter()
            .zip(&named)
            .any(|(block, header)| {
                let is_nested = items[block.item].kind != Kind::Impl;
                let head = block.head.as_ref().and_then(|head| head.segments.last());
                let mut beside = items[block.item].details.nested.iter();
                let is_for_nested = is_nested
                    && beside
                        .any(|it| matches!(it.role, Role::Type(_)) && it.name.as_ref() == head);
                header.owner == Named::Unknown
                    && !is_for_nested
                    && block.members.iter().any(|(name, ..)| name == "drop")
            });
        let mut holds = FxHashMap::default();
        for (id, _) in items
            .iter()
            .enumerate()
            .filter(|(_, it)| it.kind == Kind::Type)
        {
            if !has_stray_drop && !graph.edges.contains_key(&Node::Foreign(id, "drop")) {
                holds.extend(headers.held_types(id).map(|held| (id, held)));
            }
        }
        let findings = Findings {
            declarations,
            offsets: &self.offsets,
            nested_offsets: &self.nested_offsets,
            constants: &self.constants,
            headers: &named,
            holds,
        };
        Some(findings.definitions())
    }

    /// The hash of all that an item's own MIR does not show.
    pub fn outside_body(&self, id: ItemId) -> Option<Digest> {
        let details = &self.declarations.items[id].details;
        let mut names = FxHashSet::default();
        let mut nested = details.nested.iter().flat_map(|it| &it.name);
        let compared = Vec::from_iter(details.compared().filter_map(|it| it.name.as_deref()));
        let is_fixed = |it: &&Nested| {
            it.name
                .as_deref()
                .is_none_or(|name| !compared.contains(&name))
        };
        let fixed = Vec::from_iter(details.nested.iter().filter(is_fixed).map(|it| it.tokens));
        let parts = (details.header, fixed, self.nested.get(&id));
        let is_found = self.offsets.contains_key(&id)
            && compared
                .iter()
                .all(|name| self.nested_offsets.contains_key(&(id, name)));
        (is_found && nested.all(|name| names.insert(name))).then(|| Digest::of(&parts))
    }
}
