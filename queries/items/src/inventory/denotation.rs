//! What an impl's header stands for, once aliases, imports and default arguments are followed.

use super::Kind;
use super::declarations::{Declarations, Impl};
use super::headers::Headers;
use super::scopes::{ItemId, Target};
use super::uses::{Context, Use};
use crate::Digest;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// Two equal ones whose computed parts have not changed are for the same types and the same trait.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Denotation<Part = u32> {
    /// The hash of the last name in each of its paths.
    pub written: Digest,
    /// The hash of the names that those lead to. Impls that differ here are for different things.
    pub names: Digest,
    /// The hash of the text of the aliases and defaults on the way.
    pub definitions: Digest,
    /// The hash of where the names are from.
    pub paths: Digest,
    /// The hashes of the names of its parameters, as its paths have them.
    pub parameters: Vec<Digest>,
    /// Its place among the impls that read alike and have the member, which are paired in order.
    pub ordinal: usize,
    /// What must be evaluated to know the rest, such as a constant or an associated type.
    pub computed: Vec<Part>,
}

impl<Part> Denotation<Part> {
    /// Whether a parameter of the same name stands in another place.
    pub fn reorders(&self, other: &Self) -> bool {
        let shared = |a: &Self, b: &Self| {
            Vec::from_iter(
                a.parameters
                    .iter()
                    .copied()
                    .filter(|it| b.parameters.contains(it)),
            )
        };
        shared(self, other) != shared(other, self)
    }

    pub fn map<Other>(&self, part: impl FnMut(&Part) -> Other) -> Denotation<Other> {
        Denotation {
            written: self.written,
            names: self.names,
            definitions: self.definitions,
            paths: self.paths,
            parameters: self.parameters.clone(),
            ordinal: self.ordinal,
            computed: self.computed.iter().map(part).collect(),
        }
    }
}

/// For each item, those of the impls through which a caller gets to it, each with the member's name.
pub fn of_items<'a>(
    declarations: &'a Declarations,
    headers: &mut Headers<'a>,
) -> FxHashMap<ItemId, Vec<(String, Denotation<ItemId>)>> {
    let mut seen = FxHashSet::default();
    let types = declarations.items.iter();
    let types = types.filter(|it| matches!(it.kind, Kind::Type | Kind::Trait));
    let repeated = FxHashSet::from_iter(types.map(|it| &it.name).filter(|it| !seen.insert(*it)));
    let mut all: FxHashMap<ItemId, Vec<_>> = FxHashMap::default();
    let mut counts: FxHashMap<_, usize> = FxHashMap::default();
    for block in &declarations.impls {
        let denotation = of_impl(declarations, headers, block, &repeated);
        let members = block
            .members
            .iter()
            .map(|(name, member, _)| (name, *member));
        let defaults = headers.defaults_of(block).into_iter();
        for (name, item) in members.chain(defaults.map(|it| (&declarations.items[it].name, it))) {
            let count = counts.entry((denotation.written, name)).or_default();
            let numbered = Denotation {
                ordinal: *count,
                ..denotation.clone()
            };
            all.entry(item).or_default().push((name.clone(), numbered));
            *count += 1;
        }
    }
    all
}

fn of_impl<'a>(
    declarations: &'a Declarations,
    headers: &mut Headers<'a>,
    block: &'a Impl,
    repeated_names: &FxHashSet<&String>,
) -> Denotation<ItemId> {
    let uses = block.header.iter().chain(&block.trait_use);
    let (parameters, mut pending): (Vec<_>, _) =
        uses.partition(|it| is_among(it, &block.parameters));
    let written = Vec::from_iter(pending.iter().map(|used| used.path.segments.last()));
    let (mut names, mut definitions, mut paths) = (Vec::new(), Vec::new(), Vec::new());
    let mut computed = BTreeSet::new();
    let mut followed = FxHashSet::default();
    while let Some(used) = pending.pop() {
        let (mut own_names, mut own_paths) = (BTreeSet::new(), BTreeSet::new());
        let is_plain = !used.is_projection && used.context != Context::Expression;
        for target in &headers.resolve(used.scope, &used.path).targets {
            let item = |id: &ItemId| &declarations.items[*id];
            match target {
                Target::Value(id) if item(id).kind == Kind::Constant => _ = computed.insert(*id),
                // A function or a tuple struct's constructor may share a type's name.
                Target::Value(_) | Target::Module(_) if is_plain => {}
                Target::Type(id) if is_plain => {
                    let declared = item(id);
                    let is_alias = declared.kind == Kind::Alias;
                    if !is_alias {
                        own_names.insert(declared.name.clone());
                        if repeated_names.contains(&declared.name) {
                            own_paths.insert(declared.key);
                        }
                    }
                    let parameters = &declared.details.generics;
                    let count = parameters.len() - usize::from(declared.kind == Kind::Trait);
                    if (is_alias || used.arguments < count) && followed.insert(*id) {
                        let inner = declared.uses.iter().filter(|it| is_alias || it.is_default);
                        pending.extend(inner.filter(|it| !is_among(it, parameters)));
                        definitions.push(match is_alias {
                            true => declared.tokens,
                            false => declared.details.defaults,
                        });
                    }
                }
                Target::Outside(path) if is_plain => {
                    own_names.extend(path.last().cloned());
                    own_paths.insert(headers.meaning(target));
                }
                _ => _ = computed.insert(block.item),
            }
        }
        if !own_names.is_empty() {
            names.push(own_names);
            paths.push(own_paths);
        }
    }
    Denotation {
        written: Digest::of(&written),
        names: Digest::of(&names),
        definitions: Digest::of(&definitions),
        paths: Digest::of(&paths),
        parameters: parameters.iter().map(|it| Digest::of(&it.path)).collect(),
        ordinal: 0,
        computed: computed.into_iter().collect(),
    }
}

fn is_among(used: &Use, parameters: &[String]) -> bool {
    matches!(&used.path.segments[..], [name] if parameters.contains(name))
}
