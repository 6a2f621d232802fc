//! Finds a function in an inventory. Where it cannot tell namesakes apart, it takes them all.

use crate::inventory::{Inventory, Item, Kind, is_primitive};
use rustc_hash::FxHashMap;

/// One side of a pair.
#[derive(Clone, Debug, Default)]
pub struct Subject<'a> {
    /// The module that declares it or its impl.
    pub module: &'a [String],
    pub name: &'a str,
    pub owner: Option<Owner<'a>>,
    /// The words in the code that calls it, among them any alias that gives its generic arguments.
    pub words: Vec<&'a str>,
    /// The names of the types whose impls the harness may call, such as its generic arguments.
    pub arguments: Vec<&'a str>,
}

/// The type that a method or an associated constant belongs to.
#[derive(Clone, Debug, Default)]
pub struct Owner<'a> {
    /// As code.
    pub code: &'a str,
    /// Its struct, enum or union, if the side declares one.
    pub definition: Option<&'a [String]>,
    /// The name of the trait that the item is from.
    pub of_trait: Option<&'a str>,
}

pub struct Found {
    pub own: Vec<u32>,
    pub roots: Vec<u32>,
}

pub struct Index<'a> {
    inventory: &'a Inventory,
    /// The items that stand in a module, by name.
    free: FxHashMap<&'a str, Vec<usize>>,
    /// The items of impls and traits, by name, and by each type that they are surely for.
    members: FxHashMap<(&'a str, Option<usize>), Vec<usize>>,
    /// Those that are surely for some of the side's types, by name.
    of_any_type: FxHashMap<&'a str, Vec<usize>>,
    /// The impls that leave a member to its default, by its name and their type.
    inheriting: FxHashMap<(&'a str, usize), Vec<usize>>,
}

impl<'a> Index<'a> {
    pub fn new(inventory: &'a Inventory) -> Self {
        let mut index = Index {
            inventory,
            free: FxHashMap::default(),
            members: FxHashMap::default(),
            of_any_type: FxHashMap::default(),
            inheriting: FxHashMap::default(),
        };
        for (name, own_type, id) in &inventory.inherited {
            index
                .inheriting
                .entry((name, *own_type))
                .or_default()
                .push(*id);
        }
        let mut add_member = |name, own_types: &Option<Vec<usize>>, id| {
            let mut keys: Vec<_> = own_types.iter().flatten().copied().map(Some).collect();
            if own_types.is_none() {
                keys.push(None);
            } else {
                index.of_any_type.entry(name).or_default().push(id);
            }
            for key in keys {
                index.members.entry((name, key)).or_default().push(id);
            }
        };
        for (id, item) in inventory.items.iter().enumerate() {
            match item.parent {
                Some(parent) => {
                    add_member(item.name.as_str(), &inventory.items[parent].own_types, id)
                }
                None => index.free.entry(&item.name).or_default().push(id),
            }
        }
        for (name, own_types, id) in &inventory.enclosed {
            add_member(name, own_types, *id);
        }
        index
    }

    fn named(&self, name: &str) -> impl Iterator<Item = (usize, &'a Item)> {
        let ids = self.free.get(name).into_iter().flatten();
        ids.map(|&id| (id, &self.inventory.items[id]))
    }

    /// The vertices of the items of this name in any impl or trait.
    pub fn members_named<'s>(&'s self, name: &'s str) -> impl Iterator<Item = u32> {
        let open = self.members.get(&(name, None)).into_iter().flatten();
        let all = open.chain(self.of_any_type.get(name).into_iter().flatten());
        all.map(|id| self.inventory.items[*id].vertex)
    }

    pub fn type_at(&self, path: &[String]) -> Option<usize> {
        let (name, module) = path.split_last()?;
        let mut named = self.named(name);
        let (id, _) = named.find(|(_, item)| item.kind == Kind::Type && item.module == module)?;
        Some(id)
    }

    pub fn find(&self, subject: &Subject) -> Option<Found> {
        let mut found = Found {
            own: Vec::new(),
            roots: vec![self.inventory.global],
        };
        match &subject.owner {
            Some(owner) => self.find_member(subject, owner, &mut found)?,
            None => {
                let declared = self
                    .named(subject.name)
                    .filter(|(_, item)| item.module == subject.module);
                found.own.extend(declared.map(|(_, item)| item.vertex));
            }
        }
        if found.own.is_empty() {
            return None;
        }
        for (_, item) in subject.words.iter().flat_map(|word| self.named(word)) {
            if matches!(item.kind, Kind::Type | Kind::Alias | Kind::Trait) {
                found.roots.push(item.vertex);
            }
        }
        for (_, item) in subject.arguments.iter().flat_map(|word| self.named(word)) {
            found.roots.push(item.behaviour.unwrap_or(item.vertex));
        }
        Some(found)
    }

    fn find_member(&self, subject: &Subject, owner: &Owner, found: &mut Found) -> Option<()> {
        let name = subject.name;
        let items = &self.inventory.items;
        let own_type = match owner.definition {
            Some(path) => Some(self.type_at(path)?),
            None => None,
        };
        let members = |own_type| self.members.get(&(name, own_type)).into_iter().flatten();
        let is_possible = |id: &&usize| {
            let Some(parent) = items[**id].parent.map(|parent| &items[parent]) else {
                return true;
            };
            if parent.kind == Kind::Trait {
                return owner.of_trait.is_some();
            }
            let is_for_another = parent.primitive.as_ref().is_some_and(|primitive| {
                own_type.is_some() || is_primitive(owner.code) && primitive != owner.code
            });
            parent.is_trait_impl == owner.of_trait.is_some() && !is_for_another
        };
        let mut candidates: Vec<usize> = members(None).filter(is_possible).copied().collect();
        match own_type {
            Some(_) => candidates.extend(members(own_type).filter(is_possible)),
            None if is_primitive(owner.code) => {}
            // The owner may be a reference to one of the side's types, or an alias of one.
            None => {
                let named = self.of_any_type.get(name).into_iter().flatten();
                candidates.extend(named.filter(is_possible));
            }
        }
        let trait_of = |id: &usize| items[items[*id].parent?].trait_name.as_deref();
        if owner.of_trait.is_some() && candidates.iter().any(|id| trait_of(id) == owner.of_trait) {
            candidates.retain(|id| trait_of(id).is_none() || trait_of(id) == owner.of_trait);
        }
        // If the owner was mistaken for a namesake, the impl is still in its module.
        let is_here = |id: &&usize| items[**id].module == subject.module;
        if !candidates.iter().any(|id| is_here(&id)) {
            let named = self.of_any_type.get(name).into_iter().flatten();
            candidates.extend(named.filter(is_here).filter(is_possible));
        }
        // An inherited method is generic over its type, so it may call any impl of what that names.
        let is_written =
            |id: &usize| own_type.is_some() && members(own_type).any(|member| member == id);
        let is_default = |id: &usize| {
            items[*id]
                .parent
                .is_some_and(|it| items[it].kind == Kind::Trait)
        };
        let may_inherit = own_type.is_some() || candidates.iter().any(is_default);
        // One impl for a type may write what another, with other arguments, inherits.
        let inheriting = own_type.and_then(|id| self.inheriting.get(&(name, id)));
        let is_surely_written = inheriting.is_none() && candidates.iter().any(is_written);
        if owner.of_trait.is_some() && may_inherit && !is_surely_written {
            let impls = inheriting.into_iter().flatten();
            found.roots.extend(impls.map(|id| items[*id].vertex));
            let named = subject.words.iter().flat_map(|word| self.named(word));
            let types = named.filter(|(_, item)| item.kind == Kind::Type);
            found
                .roots
                .extend(types.filter_map(|(_, item)| item.behaviour));
            found
                .roots
                .extend(own_type.and_then(|id| items[id].behaviour));
            if candidates.is_empty() {
                found.own.extend(own_type.map(|id| items[id].vertex));
            }
        }
        found.roots.extend(own_type.map(|id| items[id].vertex));
        found
            .own
            .extend(candidates.into_iter().map(|id| items[id].vertex));
        Some(())
    }
}
