//! Follows paths and imports to the types and traits that a side declares.
//!
//! It only decides what functions are called in reports. rustc resolves the generated code.

use super::items::{Body, Import, ItemPath, Items, Kind, Trait, Type};
use std::collections::{HashMap, HashSet};

pub struct Resolver<'a> {
    imports: HashMap<&'a [String], &'a [Import]>,
    types: HashMap<&'a [String], &'a Type>,
    traits: HashMap<&'a [String], &'a Trait>,
    functions: HashSet<ItemPath>,
}

/// The lookups under way, as imports can form cycles.
type Visited = HashSet<ItemPath>;

impl<'a> Resolver<'a> {
    pub fn new(items: &'a Items) -> Self {
        Resolver {
            functions: items
                .functions
                .iter()
                .filter(|(_, signature)| signature.kind == Kind::Function)
                .map(|(module, signature)| {
                    [&module[..], std::slice::from_ref(&signature.name)].concat()
                })
                .collect(),
            imports: items
                .modules
                .iter()
                .map(|module| (&module.path[..], &module.imports[..]))
                .collect(),
            types: items
                .types
                .iter()
                .map(|declared| (&declared.path[..], declared))
                .collect(),
            traits: items
                .traits
                .iter()
                .map(|declared| (&declared.path[..], declared))
                .collect(),
        }
    }

    /// The module, type, trait or function that a path names in a module.
    pub fn find(&self, module: &[String], path: &[String]) -> Option<ItemPath> {
        self.path(module, path, &mut Visited::new())
    }

    /// The struct, enum or alias that a path names in a module.
    pub fn find_type(&self, module: &[String], path: &[String]) -> Option<&'a Type> {
        self.types.get(&self.find(module, path)?[..]).copied()
    }

    pub fn find_trait(&self, module: &[String], path: &[String]) -> Option<&'a Trait> {
        self.traits.get(&self.find(module, path)?[..]).copied()
    }

    /// What a path names, or else the path with its first name as the module imports it.
    pub fn spelled_out(&self, module: &[String], path: &[String]) -> ItemPath {
        self.find(module, path).unwrap_or_else(|| {
            let mut imports = self.imports.get(module).copied().into_iter().flatten();
            match imports.find(|it| it.name.is_some() && it.name.as_ref() == path.first()) {
                Some(import) => [&import.path[..], &path[1..]].concat(),
                None => path.into(),
            }
        })
    }

    /// The struct or enum behind any aliases.
    pub fn definition(&self, mut declared: &'a Type) -> Option<&'a Type> {
        for _ in 0..=self.types.len() {
            match &declared.body {
                Body::Alias(target) => {
                    declared = self.find_type(declared.module(), &target.head)?
                }
                _ => return Some(declared),
            }
        }
        None
    }

    fn path(&self, module: &[String], path: &[String], visited: &mut Visited) -> Option<ItemPath> {
        let mut found = module.to_vec();
        for (index, segment) in path.iter().enumerate() {
            match segment.as_str() {
                "crate" => found.clear(),
                "self" => {}
                "super" => drop(found.pop()?),
                // In the 2015 edition, imports start from the root.
                name if index == 0 => {
                    found = self
                        .member(&found, name, visited)
                        .or_else(|| self.member(&[], name, visited))?
                }
                name => found = self.member(&found, name, visited)?,
            }
        }
        (!path.is_empty()).then_some(found)
    }

    fn member(&self, module: &[String], name: &str, visited: &mut Visited) -> Option<ItemPath> {
        let own = [module, &[name.to_string()]].concat();
        if self.functions.contains(&own)
            || self.types.contains_key(&own[..])
            || self.traits.contains_key(&own[..])
            || self.imports.contains_key(&own[..])
        {
            return Some(own);
        }
        if !visited.insert(own) {
            return None;
        }
        let imports = self.imports.get(module)?;
        if let Some(import) = imports
            .iter()
            .find(|import| import.name.as_deref() == Some(name))
        {
            return self.path(module, &import.path, visited);
        }
        imports
            .iter()
            .filter(|import| import.name.is_none())
            .find_map(|glob| {
                let from = self.path(module, &glob.path, visited)?;
                self.member(&from, name, visited)
            })
    }
}
