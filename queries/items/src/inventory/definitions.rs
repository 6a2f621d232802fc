//! Says which body of MIR each item has, and what its types are like, for the proof over any state.

use super::Kind;
use super::declarations::{Declarations, Impl};
use super::scopes::{ItemId, ROOT};
use rustc_hash::{FxHashMap, FxHashSet};
use veq_mir::{Definition, Definitions, Home, TypeDefinition};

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
    /// For each of the declarations' impls.
    pub headers: &'a [Header],
    /// For each type that has no `Drop` and names only std's inert types, the side's own that it names.
    pub holds: FxHashMap<ItemId, Vec<ItemId>>,
}

impl Findings<'_> {
    pub fn definitions(mut self) -> Definitions {
        let declarations = self.declarations;
        let homes = self.homes();
        let mut definitions = Definitions::default();
        let repeated = declarations.anonymous.iter().filter(|(_, it)| it.len() > 1);
        definitions.ambiguous = repeated.map(|(name, _)| name.clone()).collect();
        for item in &declarations.items {
            let mut seen = FxHashSet::default();
            let nested = item.details.nested.iter().flat_map(|it| &it.name);
            (definitions.ambiguous).extend(nested.filter(|name| !seen.insert(*name)).cloned());
        }
        definitions.ambiguous.sort();
        definitions.ambiguous.dedup();
        self.keep_inert();
        for (id, item) in declarations.items.iter().enumerate() {
            if item.kind == Kind::Type {
                let definition = TypeDefinition {
                    is_union: item.details.is_union,
                    is_inert: self.holds.contains_key(&id),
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
            let mut inner = item.details.compared().flat_map(|(_, generics)| generics);
            if generics.any(|name| self.is_declared_at_root(name))
                || inner.any(|name| self.is_declared_at_root(name))
            {
                continue;
            }
            definitions.values.push(definition);
            for (name, generics) in item.details.compared() {
                let offset = self.nested_offsets.get(&(id, name));
                definitions.nested.extend(offset.map(|&offset| Definition {
                    item: id,
                    offset,
                    name: name.into(),
                    home: Home::Other,
                    outer_generics: Vec::new(),
                    generics: generics.to_vec(),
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
        super::is_primitive(name)
            || bindings.any(|(binding, _)| matches!(binding, super::scopes::Binding::Declared(_)))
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
