//! What can be looked up about one side: its exports, and who mentions a name. Each answer goes by
//! names alone, and errs towards more exports and more users.

use super::condition::Condition;
use super::item::{GLOB, Item, ItemKind, ModulePath, Owner, Visibility};
use super::outline::Outline;
use super::tokens::Name;
use std::collections::{HashMap, HashSet};

/// The attributes with which an item has an effect though nothing names it.
const ENTRY_POINTS: [&str; 9] = [
    "alloc_error_handler",
    "ctor",
    "export_name",
    "global_allocator",
    "link_section",
    "no_mangle",
    "panic_handler",
    "proc_macro",
    "used",
];

pub struct Index<'a> {
    pub items: &'a [Item],
    modules: &'a HashMap<ModulePath, bool>,
    /// The last name of each `pub use`.
    reexported: HashSet<&'a Name>,
    /// Whether any type or trait of each name is exported.
    types: HashMap<&'a Name, bool>,
    users: HashMap<&'a str, Vec<(usize, &'a Condition)>>,
    /// The last name of each import.
    imported: HashSet<&'a Name>,
    /// The hashes of the impls' headers.
    impls: HashSet<u64>,
    /// The members of the crate's own traits, each after its trait's name.
    members: HashSet<(&'a str, &'a str)>,
}

impl<'a> Index<'a> {
    pub fn new(outline: &'a Outline) -> Self {
        let mut index = Index {
            items: &outline.items,
            modules: &outline.modules,
            reexported: HashSet::new(),
            types: HashMap::new(),
            users: HashMap::new(),
            imported: HashSet::new(),
            impls: HashSet::new(),
            members: HashSet::new(),
        };
        for (number, item) in outline.items.iter().enumerate() {
            for mention in &item.contents.mentions {
                let users = index.users.entry(&mention.name).or_default();
                users.push((number, &mention.condition));
            }
            if let Some(owner) = item.owner.as_ref().filter(|owner| !owner.is_impl) {
                index.members.insert((&owner.name, &item.name));
            }
            index.imported.extend(item.target.last());
            if item.visibility == Visibility::Public {
                index.reexported.extend(item.target.last());
            }
            index
                .impls
                .extend(item.owner.as_ref().map(|it| it.identity));
        }
        let is_type = |item: &&Item| item.kind == ItemKind::Declaration && item.owner.is_none();
        let mut named_by_exports = HashSet::new();
        for item in outline.items.iter().filter(is_type) {
            let is_exported = index.is_exported(item);
            *index.types.entry(&item.name).or_default() |= is_exported;
            if is_exported && item.tokens.first().is_some_and(|first| first.is("type")) {
                named_by_exports.extend(item.contents.mentions.iter().map(|it| &it.name));
            }
        }
        for (name, is_exported) in &mut index.types {
            *is_exported |= named_by_exports.contains(name);
        }
        index
    }

    /// Whether another crate, or the linker, may be able to name it.
    pub fn is_exported(&self, item: &Item) -> bool {
        let is_visible = |name: &Name| self.types.get(name).copied().unwrap_or(true);
        let is_public = item.visibility == Visibility::Public;
        match &item.owner {
            _ if is_entry_point(item) || item.has_attribute(&["macro_export"]) => true,
            Some(owner) if let Some(name) = &owner.trait_name => {
                is_visible(name) && is_visible(&owner.name)
            }
            Some(owner) if owner.is_impl => is_public && is_visible(&owner.name),
            _ if item.kind == ItemKind::Import => is_public && self.is_open(&item.module),
            _ => is_public && (self.is_open(&item.module) || self.reexported.contains(&item.name)),
        }
    }

    fn is_open(&self, module: &[Name]) -> bool {
        let [parent @ .., name] = module else {
            return true;
        };
        self.reexported.contains(name)
            || self.modules.get(module) == Some(&true) && self.is_open(parent)
    }

    /// Each item that spells a name, with the condition under which it does.
    pub fn users(&self, name: &str) -> &[(usize, &'a Condition)] {
        self.users.get(name).map_or(&[], Vec::as_slice)
    }

    /// Whether nothing at all can reach it.
    pub fn is_dead(&self, number: usize) -> bool {
        let item = &self.items[number];
        let needs_name = match item.kind {
            ItemKind::Call | ItemKind::Other => false,
            ItemKind::Import => &*item.name != GLOB && item.visibility != Visibility::Private,
            _ => !matches!(&*item.name, "main" | "_") && item.implemented_trait().is_none(),
        };
        // An attribute that is not known may register the item somewhere.
        let mut attributes = item.attributes.iter();
        needs_name
            && attributes.all(|attribute| attribute.is("derive") || attribute.is("repr"))
            && !self.is_exported(item)
            && !self.imported.contains(&item.name)
            && self.users(&item.name).iter().all(|user| user.0 == number)
    }

    pub fn has_type(&self, name: &Name) -> bool {
        self.types.contains_key(name)
    }

    /// Whether a trait has this member, or is another crate's.
    pub fn may_declare(&self, trait_name: &Name, member: &str) -> bool {
        !self.has_type(trait_name) || self.members.contains(&(trait_name, member))
    }

    pub fn has_impl(&self, owner: &Owner) -> bool {
        self.impls.contains(&owner.identity)
    }
}

pub fn is_entry_point(item: &Item) -> bool {
    item.has_attribute(&ENTRY_POINTS)
}
