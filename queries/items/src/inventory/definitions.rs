//! Says which body of MIR each item has, and what its types are like, for the proof over any state.

use super::Kind;
use super::declarations::{Declarations, Impl};
use super::scopes::{Binding, ItemId, ROOT, Target};
use crate::Digest;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use veq_mir::{Definition, Definitions, Home, Owner, TypeDefinition};

/// What a path in an impl's header surely names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Named {
    /// A struct, an enum, a union or a trait, and not through an alias.
    Own(ItemId),
    Std,
    Unknown,
}

pub struct Header {
    pub owner: Named,
    pub of_trait: Named,
}

/// What the rest of the inventory has found out.
pub struct Findings<'a> {
    pub declarations: &'a Declarations,
    /// Where the body of each item starts in the text.
    pub offsets: &'a FxHashMap<ItemId, usize>,
    pub nested_offsets: &'a FxHashMap<(ItemId, &'a str), usize>,
    /// The hashes of the bodies that each item's nested constants may come from.
    pub constants: &'a FxHashMap<ItemId, Vec<Digest>>,
    /// For each of the declarations' impls.
    pub headers: &'a [Header],
    /// For each type that has no `Drop` and names only std's inert types, the side's own that it names.
    pub holds: FxHashMap<ItemId, Vec<ItemId>>,
}

impl Findings<'_> {
    pub fn definitions(mut self) -> Definitions {
        let declarations = self.declarations;
        let mut homes = self.method_homes();
        homes.extend(self.homes());
        let mut definitions = Definitions::default();
        let repeated = declarations.anonymous.iter().filter(|(_, it)| it.len() > 1);
        definitions.ambiguous = repeated.map(|(name, _)| name.clone()).collect();
        for item in &declarations.items {
            let mut seen = FxHashSet::default();
            let nested = item.details.nested.iter().flat_map(|it| &it.name);
            (definitions.ambiguous).extend(nested.filter(|name| !seen.insert(*name)).cloned());
        }
        let mut nested_names: FxHashMap<_, usize> = FxHashMap::default();
        for item in &declarations.items {
            for name in item.details.nested.iter().flat_map(|it| &it.name) {
                *nested_names
                    .entry((item.name.as_str(), name.as_str()))
                    .or_default() += 1;
            }
        }
        definitions.ambiguous.sort();
        definitions.ambiguous.dedup();
        definitions.written = self.written();
        self.keep_inert();
        for (id, item) in declarations.items.iter().enumerate() {
            if item.kind == Kind::Type {
                let definition = TypeDefinition {
                    is_union: item.details.is_union,
                    is_inert: self.holds.contains_key(&id),
                    has_no_buffer: self.holds.get(&id).is_some_and(Vec::is_empty)
                        && item.details.is_flat,
                    variants: item.details.variants.clone(),
                };
                definitions.types.insert(self.path(id), definition);
            }
            let Some(&offset) = self.offsets.get(&id) else {
                continue;
            };
            let parent = item.parent.map(|parent| &declarations.items[parent]);
            let definition = Definition {
                item: id,
                offset,
                name: item.name.clone(),
                home: match parent {
                    None => Home::Free(self.path(id)),
                    Some(_) => homes.get(&id).cloned().unwrap_or(Home::Other),
                },
                outer_generics: parent.map_or(Vec::new(), |it| it.details.generics.clone()),
                generics: item.details.generics.clone(),
            };
            // MIR writes a parameter just as it does a primitive type or an item at the root.
            let mut generics = definition.outer_generics.iter().chain(&definition.generics);
            let mut inner = item.details.compared().flat_map(|it| it.generics());
            if generics.any(|name| self.is_declared_at_root(name))
                || inner.any(|name| self.is_declared_at_root(name))
            {
                continue;
            }
            definitions.values.push(definition);
            let constants = item.details.compared().filter(|it| it.is_const());
            let texts = Vec::from_iter(constants.map(|it| it.tokens));
            let sources = format!("{:x?}", Digest::of(&(texts, self.constants.get(&id))));
            for nested in item.details.compared() {
                let name = nested.name.as_deref().unwrap_or_default();
                let offset = self.nested_offsets.get(&(id, name));
                definitions.nested.extend(offset.map(|&offset| Definition {
                    item: id,
                    offset,
                    name: name.into(),
                    home: Home::Nested {
                        sources: sources.clone(),
                        is_unique: nested_names[&(item.name.as_str(), name)] == 1,
                    },
                    outer_generics: Vec::new(),
                    generics: nested.generics().to_vec(),
                }));
            }
        }
        definitions
    }

    fn path(&self, item: ItemId) -> String {
        self.declarations.mir_name(item).join("::")
    }

    fn is_declared_at_root(&self, name: &str) -> bool {
        let bindings = self.declarations.scopes[ROOT].names.get(name);
        let mut bindings = bindings.into_iter().flatten();
        let is_in_mir = |target: &Target| match target {
            Target::Type(item) => self.declarations.items[*item].kind != Kind::Alias,
            _ => true,
        };
        super::is_primitive(name)
            || bindings
                .any(|(binding, _)| matches!(binding, Binding::Declared(it) if is_in_mir(it)))
    }

    fn written(&self) -> BTreeSet<String> {
        let declarations = self.declarations;
        let impls = || declarations.impls.iter().zip(self.headers);
        let may_be_copy = |name: &str| name == "Copy" || declarations.renames.contains(name);
        let copies =
            impls().filter(|(block, _)| rival_names(block).any(|it| it.0 && may_be_copy(it.1)));
        let copies = Vec::from_iter(copies.map(|(_, header)| header.owner));
        let mut names = BTreeSet::new();
        for (block, header) in impls().filter(|(block, _)| block.of_trait.is_some()) {
            let is_copy = header.owner == Named::Unknown
                || copies
                    .iter()
                    .any(|it| [header.owner, Named::Unknown].contains(it));
            let is_lawful_clone = |(name, member, _): &&(String, ItemId, bool)| {
                let member = &declarations.items[*member];
                name == "clone"
                    && (!is_copy
                        || member.parent.is_some()
                            && member.details.returns_self
                            && member.details.nested.is_empty())
            };
            names.extend(
                block
                    .members
                    .iter()
                    .filter(|it| !is_lawful_clone(it))
                    .map(|it| it.0.clone()),
            );
        }
        names
    }

    fn keep_inert(&mut self) {
        loop {
            let inert = FxHashSet::from_iter(self.holds.keys().copied());
            (self.holds).retain(|_, held| held.iter().all(|it| inert.contains(it)));
            if self.holds.len() == inert.len() {
                return;
            }
        }
    }

    /// The methods of the crate's own traits and of `IntoIterator`, if their impl's type is known.
    fn method_homes(&self) -> FxHashMap<ItemId, Home> {
        let declarations = self.declarations;
        let mut by_trait: FxHashMap<Option<ItemId>, Vec<_>> = FxHashMap::default();
        let mut uncertain = FxHashSet::default();
        for (block, header) in declarations.impls.iter().zip(self.headers) {
            let written = rival_names(block).next().filter(|name| name.0);
            match (header.of_trait, written) {
                (Named::Own(of_trait), _) => by_trait
                    .entry(Some(of_trait))
                    .or_default()
                    .push((block, header)),
                (Named::Std, Some((_, INTO_ITERATOR))) => {
                    by_trait.entry(None).or_default().push((block, header))
                }
                (Named::Std, Some((_, name))) if declarations.renames.contains(name) => {
                    _ = uncertain.insert(INTO_ITERATOR)
                }
                (Named::Unknown, Some((_, name))) if declarations.renames.contains(name) => {
                    return FxHashMap::default();
                }
                (Named::Unknown, Some((_, name))) => _ = uncertain.insert(name),
                _ => {}
            }
        }
        let mut homes = FxHashMap::default();
        for (of_trait, blocks) in by_trait {
            let (path, trait_arguments) = match of_trait {
                Some(own) => (
                    self.path(own),
                    declarations.items[own].details.generics.len() - 1,
                ),
                None => (format!("std::iter::{INTO_ITERATOR}"), 0),
            };
            let is_uncertain = path
                .rsplit("::")
                .next()
                .is_some_and(|it| uncertain.contains(it));
            if is_uncertain || trait_arguments > 0 && blocks.len() > 1 {
                continue;
            }
            for (block, header) in &blocks {
                let item = &declarations.items[block.item];
                let name = block.head.as_ref().and_then(|it| it.segments.last());
                let is_bare = header.owner == Named::Std && item.details.own_arguments.is_some();
                let primitive = name
                    .filter(|it| is_bare && super::is_primitive(it))
                    .cloned()
                    .map(Owner::Primitive);
                for (_, member, _) in block.members.iter().filter(|_| item.kind == Kind::Impl) {
                    let owner = primitive
                        .as_ref()
                        .or(declarations.items[*member].details.receiver.as_ref());
                    let home = |owner: &Owner| Home::Method {
                        of_trait: path.clone(),
                        trait_arguments,
                        owner: owner.clone(),
                        impls: blocks.len(),
                    };
                    homes.extend(owner.map(|it| (*member, home(it))));
                }
            }
        }
        homes
    }

    /// A path is followed into an impl only if no other impl may answer it.
    fn homes(&self) -> FxHashMap<ItemId, Home> {
        let declarations = self.declarations;
        let impls = || declarations.impls.iter().zip(self.headers);
        // By the last name of their trait or else by that of a member, the types that impls may be for.
        let mut rivals: FxHashMap<(bool, &str), Vec<Named>> = FxHashMap::default();
        for (block, header) in impls() {
            for name in rival_names(block) {
                rivals.entry(name).or_default().push(header.owner);
            }
        }
        let has_renamed_trait = impls().any(|(block, _)| {
            rival_names(block).any(|it| it.0 && declarations.renames.contains(it.1))
        });
        let mut homes = FxHashMap::default();
        for (block, header) in impls() {
            let item = &declarations.items[block.item];
            let (Named::Own(owner), Some(arguments), Kind::Impl) =
                (header.owner, &item.details.own_arguments, item.kind)
            else {
                continue;
            };
            let is_alone = |name| {
                let is_rival = |it: &&Named| [header.owner, Named::Unknown].contains(it);
                rivals[&name].iter().filter(is_rival).count() == 1
            };
            let is_generic = !item.details.generics.is_empty();
            let written = rival_names(block).next().filter(|name| name.0);
            let of_trait = match (written, header.of_trait) {
                (None, _) => None,
                _ if has_renamed_trait => continue,
                (Some(name), Named::Std) if TOLD_BY_SIGNATURE.contains(&name.1) && !is_generic => {
                    Some(format!("std::{}", name.1))
                }
                (Some(name), _) if block.has_trait_arguments || !is_alone(name) => continue,
                (Some((_, name)), Named::Std) if !is_generic || WITHOUT_BLANKET.contains(&name) => {
                    Some(format!("std::{name}"))
                }
                (_, Named::Own(of_trait)) => Some(self.path(of_trait)),
                _ => continue,
            };
            let home = Home::Impl {
                owner: self.path(owner),
                arguments: arguments.clone(),
                of_trait,
                has_trait_arguments: block.has_trait_arguments,
            };
            for (name, member, _) in &block.members {
                if written.is_some() || is_alone((false, name.as_str())) {
                    homes.insert(*member, home.clone());
                }
            }
        }
        homes
    }
}

/// The name of an impl's trait with `true`, or else those of its members.
fn rival_names(block: &Impl) -> impl Iterator<Item = (bool, &str)> {
    let of_trait = block
        .of_trait
        .as_ref()
        .and_then(|path| path.segments.last());
    let members = block.members.iter().filter(move |_| of_trait.is_none());
    let members = members.map(|(name, ..)| (false, name.as_str()));
    of_trait
        .map(|name| (true, name.as_str()))
        .into_iter()
        .chain(members)
}

const INTO_ITERATOR: &str = "IntoIterator";

/// std's traits whose argument is that of their method.
const TOLD_BY_SIGNATURE: [&str; 10] = [
    "Add",
    "AddAssign",
    "Div",
    "From",
    "Index",
    "IndexMut",
    "Mul",
    "PartialEq",
    "Sub",
    "TryFrom",
];

/// std's traits that no impl of std's gives to another crate's type.
const WITHOUT_BLANKET: [&str; 10] = [
    "Clone",
    "Default",
    "Deref",
    "DerefMut",
    "DoubleEndedIterator",
    "ExactSizeIterator",
    "Iterator",
    "Ord",
    "PartialEq",
    "PartialOrd",
];
