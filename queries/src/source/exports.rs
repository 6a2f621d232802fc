//! Finds the paths by which other crates can name a side's items.

use super::items::{ItemPath, Items, Visibility};
use super::resolve::Resolver;
use std::collections::{HashMap, HashSet, VecDeque};

/// The shortest public path of each module, type and function that has one.
pub fn exports(items: &Items, resolver: &Resolver) -> HashMap<ItemPath, String> {
    let mut declared: HashMap<&[String], Vec<ItemPath>> = HashMap::new();
    let modules = items
        .modules
        .iter()
        .filter(|module| module.public)
        .map(|module| module.path.clone());
    let types = items
        .types
        .iter()
        .filter(|found| found.visibility == Visibility::Public)
        .map(|found| found.path.clone());
    let functions = items
        .functions
        .iter()
        .filter(|(_, signature)| signature.visibility == Visibility::Public);
    let functions = functions
        .map(|(module, signature)| [&module[..], std::slice::from_ref(&signature.name)].concat());
    let by_path: HashMap<_, _> = items
        .modules
        .iter()
        .map(|module| (&module.path[..], module))
        .collect();
    for path in modules.chain(types).chain(functions) {
        if let Some((parent, _)) = path
            .split_last()
            .and_then(|(_, parent)| by_path.get_key_value(parent))
        {
            declared.entry(parent).or_default().push(path);
        }
    }

    let (mut exports, mut opened) = (HashMap::new(), HashSet::new());
    // Modules whose public names are reached, each with the prefix that reaches them.
    let mut pending = VecDeque::from([(ItemPath::new(), String::new())]);
    while let Some((path, prefix)) = pending.pop_front() {
        let Some(module) = by_path
            .get(&path[..])
            .filter(|_| opened.insert(path.clone()))
        else {
            continue;
        };
        let own = declared
            .get(&path[..])
            .into_iter()
            .flatten()
            .map(|item| (item.last().cloned(), item.clone()));
        let imports = module.imports.iter().filter(|import| import.public);
        let imported = imports
            .filter_map(|import| Some((import.name.clone(), resolver.find(&path, &import.path)?)));
        for (name, item) in own.chain(imported) {
            let Some(name) = name else {
                pending.push_front((item, prefix.clone()));
                continue;
            };
            pending.push_back((item.clone(), format!("{prefix}{name}::")));
            exports.entry(item).or_insert(format!("{prefix}{name}"));
        }
    }
    exports
}
