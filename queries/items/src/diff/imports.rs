//! Gives an item a segment for each name that it takes from elsewhere, so that an item changes with
//! what its names mean, and not with where it or they are written.

use super::condition::Condition;
use super::item::{GLOB, Item, ItemKind, ModulePath, Segment, UNNAMED, Visibility};
use super::outline::Outline;
use super::tokens::{Name, hash_of};
use std::collections::{HashMap, HashSet};

/// What std's prelude has, and a crate without std imports.
const PRELUDE: [&str; 7] = [
    "std::borrow::ToOwned",
    "std::boxed::Box",
    "std::format",
    "std::string::String",
    "std::string::ToString",
    "std::vec",
    "std::vec::Vec",
];

/// What a name stands for.
#[derive(Clone, PartialEq, Hash)]
enum Meaning {
    /// The crate's one item of that name, or else what the prelude has.
    Plain(Name),
    /// One of several items of its name, by the hash of its tokens.
    Definition(u64),
    /// A path that is not followed.
    Path(String),
}

type Scoped = (ModulePath, Name);

pub fn bind(sides: &mut [Outline; 2]) {
    let definitions = sides.each_ref().map(definitions);
    let mut ambiguous = HashSet::new();
    for side in &definitions {
        let mut seen = HashSet::new();
        let names = side.keys().map(|(_, name)| name);
        ambiguous.extend(names.filter(|name| !seen.insert(*name)).cloned());
    }
    let modules = sides.each_ref().map(|side| side.modules.clone());
    for (index, side) in sides.iter_mut().enumerate() {
        let names = Names {
            all: definitions[index].keys().map(|(_, name)| name).collect(),
            definitions: &definitions[index],
            ambiguous: &ambiguous,
            modules: &modules[index],
            other_modules: &modules[1 - index],
        };
        names.bind(&mut side.items);
    }
}

/// The hash of the tokens of each module's items of one name.
fn definitions(outline: &Outline) -> HashMap<Scoped, u64> {
    let mut found: HashMap<Scoped, u64> = HashMap::new();
    for item in &outline.items {
        let is_named = !matches!(
            item.kind,
            ItemKind::Import | ItemKind::Call | ItemKind::Other
        );
        if is_named && item.owner.as_ref().is_none_or(|it| it.name.is_empty()) {
            let hashes = item.contents.segments.iter().map(|segment| segment.hash);
            let sum = found.entry((item.module.clone(), item.name.clone()));
            let sum = sum.or_default();
            *sum = sum.wrapping_add(hash_of(&Vec::from_iter(hashes)));
        }
    }
    for module in outline.modules.keys() {
        if let [parent @ .., name] = &module[..] {
            let entry = found.entry((parent.into(), name.clone()));
            entry.or_insert(hash_of(module));
        }
    }
    found
}

struct Names<'a> {
    definitions: &'a HashMap<Scoped, u64>,
    all: HashSet<&'a Name>,
    /// The names that several modules of either side define.
    ambiguous: &'a HashSet<Name>,
    modules: &'a HashMap<ModulePath, bool>,
    other_modules: &'a HashMap<ModulePath, bool>,
}

impl Names<'_> {
    fn bind(&self, items: &mut [Item]) {
        let mut imports: HashMap<Scoped, Vec<(Condition, Meaning)>> = HashMap::new();
        let mut inheriting = HashSet::new();
        for item in items.iter_mut().filter(|it| it.kind == ItemKind::Import) {
            let meaning = self.imported(item);
            item.contents.segments.push(Segment {
                hash: hash_of(&meaning),
                condition: item.condition.clone(),
                start: item.start,
            });
            if &*item.name == GLOB && matches!(&item.target[..], [only] if &**only == "super") {
                inheriting.insert(item.module.clone());
            }
            let meanings = imports.entry((item.module.clone(), item.name.clone()));
            let meanings = meanings.or_default();
            meanings.push((item.condition.clone(), meaning));
        }
        for meanings in imports.values_mut() {
            if meanings.iter().all(|(_, it)| *it == meanings[0].1) {
                meanings.truncate(1);
                meanings[0].0 = Condition::always();
            }
        }

        let mut spelled = HashSet::new();
        for item in items.iter_mut().filter(|it| it.kind != ItemKind::Import) {
            let mut bindings = Vec::new();
            for mention in item.contents.mentions.iter().filter(|it| it.is_in_scope) {
                let mut scoped = (item.module.clone(), mention.name.clone());
                while !imports.contains_key(&scoped)
                    && !self.definitions.contains_key(&scoped)
                    && inheriting.contains(&scoped.0)
                    && let [parent @ .., _] = &scoped.0[..]
                {
                    scoped.0 = parent.into();
                }
                let own = [(Condition::always(), self.defined(&scoped))];
                let meanings = imports.get(&scoped).map_or(&own[..], Vec::as_slice);
                for (condition, meaning) in meanings {
                    let condition = mention.condition.and(condition);
                    if *meaning != Meaning::Plain(mention.name.clone()) && !condition.is_never() {
                        bindings.push((hash_of(&(&mention.name, meaning)), condition));
                    }
                }
                spelled.insert(scoped);
            }
            bindings.sort();
            let start = item.start;
            let segments = bindings.into_iter().map(|(hash, condition)| Segment {
                hash,
                condition,
                start,
            });
            item.contents.segments.extend(segments);
        }

        for item in items.iter_mut().filter(|it| it.kind == ItemKind::Import) {
            let is_spelled = spelled.contains(&(item.module.clone(), item.name.clone()));
            if item.visibility == Visibility::Private && !is_spelled && &*item.name != GLOB {
                item.name = UNNAMED.into();
            }
        }
    }

    fn defined(&self, scoped: &Scoped) -> Meaning {
        match self.definitions.get(scoped) {
            Some(&hash) if self.ambiguous.contains(&scoped.1) => Meaning::Definition(hash),
            _ => Meaning::Plain(scoped.1.clone()),
        }
    }

    fn imported(&self, import: &Item) -> Meaning {
        let Some(path) = self.in_crate(import) else {
            return outside(&import.target);
        };
        let path = ModulePath::from(path);
        if &*import.name == GLOB {
            // The items of a module that was renamed are compared one by one.
            if self.modules.contains_key(&path) && !self.other_modules.contains_key(&path) {
                return Meaning::Path(String::new());
            }
        } else if let [module @ .., name] = &path[..] {
            let scoped = (module.into(), name.clone());
            let is_only = self.all.contains(name) && !self.ambiguous.contains(name);
            if is_only || self.definitions.contains_key(&scoped) {
                return self.defined(&scoped);
            }
        }
        Meaning::Path(format!("crate::{}", path.join("::")))
    }

    /// The path from the root, if the import is of something in the crate.
    fn in_crate(&self, import: &Item) -> Option<Vec<Name>> {
        let first = import.target.first()?;
        let defines = |module: &ModulePath| {
            let scoped = (module.clone(), first.clone());
            self.definitions.contains_key(&scoped)
        };
        let mut path = match &**first {
            "crate" => Vec::new(),
            "self" | "super" => import.module.to_vec(),
            _ if defines(&import.module) => import.module.to_vec(),
            // In the 2015 edition, imports start from the root.
            _ if self.modules.contains_key(&import.target[..1]) => Vec::new(),
            _ => return None,
        };
        for name in &import.target {
            match &**name {
                "crate" | "self" => {}
                "super" => _ = path.pop(),
                _ => path.push(name.clone()),
            }
        }
        Some(path)
    }
}

fn outside(path: &[Name]) -> Meaning {
    let names = path.iter().map(|name| &**name).filter(|it| !it.is_empty());
    let mut names = Vec::from_iter(names);
    if let Some(first @ &mut ("core" | "alloc")) = names.first_mut() {
        *first = "std";
    }
    let text = names.join("::");
    match names[..] {
        [only] => Meaning::Plain(only.into()),
        [.., last] if PRELUDE.contains(&text.as_str()) => Meaning::Plain(last.into()),
        _ => Meaning::Path(text),
    }
}
