//! Resolves glob imports, and finds the paths by which other crates name a crate's items.

use super::{Api, ItemPath, Module, Namespace, Target};
use std::collections::{BTreeMap, BTreeSet, VecDeque};

/// What a module or an enum declares and imports by name, and its public globs.
#[derive(Default)]
pub(super) struct Declared {
    /// Each with whether it is public. A private name still hides a glob's.
    names: BTreeMap<(String, Namespace), (Target, bool)>,
    pub globs: Vec<Target>,
}

impl Declared {
    pub fn add(&mut self, name: String, target: Target, public: bool) {
        // Several traits can be imported as `_`.
        let name = match name.as_str() {
            "_" => format!("{} as _", target.path.last().unwrap_or(&name)),
            _ => name,
        };
        let key = (name, target.kind.namespace());
        self.names.insert(key, (target, public));
    }
}

/// The public names of each. Globs can form cycles, so names spread until no module gains one.
pub(super) fn modules(declared: BTreeMap<ItemPath, Declared>) -> BTreeMap<ItemPath, Module> {
    let mut modules: BTreeMap<ItemPath, Module> = BTreeMap::new();
    for (path, own) in &declared {
        let module = modules.entry(path.clone()).or_default();
        for (name, (target, public)) in &own.names {
            if *public {
                module.names.insert(name.clone(), target.clone());
            }
        }
        let foreign = own.globs.iter().filter(|glob| glob.is_foreign);
        module.foreign_globs = foreign.map(|glob| glob.path.clone()).collect();
    }
    let size = |module: &Module| module.names.len() + module.foreign_globs.len();
    let mut has_grown = true;
    while has_grown {
        has_grown = false;
        for (path, own) in &declared {
            for glob in own.globs.iter().filter(|glob| !glob.is_foreign) {
                let from = modules.get(&glob.path).cloned().unwrap_or_default();
                let module = modules.entry(path.clone()).or_default();
                let before = size(module);
                for (name, target) in from.names {
                    if !own.names.contains_key(&name) {
                        module.names.entry(name).or_insert(target);
                    }
                }
                module.foreign_globs.extend(from.foreign_globs);
                has_grown |= size(module) > before;
            }
        }
    }
    modules
}

impl Api {
    /// The shortest public path of each of the crate's own items that has one.
    pub fn exports(&self) -> BTreeMap<&Target, ItemPath> {
        let mut exports = BTreeMap::new();
        let root = ItemPath::new();
        let mut opened = BTreeSet::from([&root]);
        let mut pending = VecDeque::from([(&root, ItemPath::new())]);
        while let Some((module, prefix)) = pending.pop_front() {
            let Some(module) = self.modules.get(module) else {
                continue;
            };
            let mut names: Vec<_> = module.names.iter().collect();
            // Among paths of one length, an item's own name comes first.
            names.sort_by_key(|((name, _), target)| target.path.last() != Some(name));
            for ((name, _), target) in names {
                if target.is_foreign {
                    continue;
                }
                let path = [&prefix[..], std::slice::from_ref(name)].concat();
                if target.kind == super::Kind::Module && opened.insert(&target.path) {
                    pending.push_back((&target.path, path.clone()));
                }
                exports.entry(target).or_insert(path);
            }
        }
        exports
    }
}
