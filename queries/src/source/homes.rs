//! Tells whether a path in a type leads to the side's own types or to std's, and errs towards neither.

use super::items::{ItemPath, Items, Module, Visibility};
use super::resolve::Resolver;
use std::collections::{HashMap, HashSet};

/// The crates that give std's names std's meanings.
const STD: [&str; 4] = ["std", "core", "alloc", "vstd"];
/// The most imports that one path is followed through, as they can form cycles.
const STEP_LIMIT: usize = 64;

/// From the best known to the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Home {
    Own,
    /// One of the types of std that the caller knows.
    Std,
    Other,
}

pub struct Homes<'a> {
    resolver: Resolver<'a>,
    modules: HashMap<&'a [String], &'a Module>,
    /// Each item's home, and whether the whole crate sees it.
    declared: HashMap<&'a [String], (Home, bool)>,
}

/// One question, and the steps that it has left.
struct Search<'a> {
    homes: &'a Homes<'a>,
    steps: usize,
}

type IsKnown = fn(&str) -> bool;

impl<'a> Homes<'a> {
    pub fn new(items: &'a Items) -> Self {
        let modules = items.modules.iter();
        let types = (items.types.iter()).map(|it| {
            (
                &it.path[..],
                (Home::Own, it.visibility >= Visibility::Crate),
            )
        });
        // As a type, a trait is a trait object.
        let traits = (items.traits.iter()).map(|it| (&it.path[..], (Home::Other, true)));
        Homes {
            resolver: Resolver::new(items),
            modules: modules.clone().map(|it| (&it.path[..], it)).collect(),
            declared: modules
                .map(|it| (&it.path[..], (Home::Own, it.public)))
                .chain(types)
                .chain(traits)
                .collect(),
        }
    }

    pub fn has_module(&self, module: &[String]) -> bool {
        self.modules.contains_key(module)
    }

    /// `is_known` takes the name that std gives a type.
    pub fn of(&self, module: &[String], path: &[String], is_known: IsKnown) -> Home {
        let mut search = Search {
            homes: self,
            steps: STEP_LIMIT,
        };
        search.path(module, path, is_known)
    }
}

impl Search<'_> {
    fn path(&mut self, module: &[String], path: &[String], is_known: IsKnown) -> Home {
        let Some((name, prefix)) = path.split_last() else {
            return Home::Other;
        };
        match self.homes.resolver.find(module, prefix) {
            _ if prefix.is_empty() => self.member(module, name, is_known),
            Some(inner) if self.homes.has_module(&inner) => self.member(&inner, name, is_known),
            _ if is_known(name) && self.is_std(module, prefix) => Home::Std,
            _ => Home::Other,
        }
    }

    /// Whether a path leads to std, or to something inside it.
    fn is_std(&mut self, module: &[String], path: &[String]) -> bool {
        let is_own = |length: &usize| self.homes.resolver.find(module, &path[..*length]).is_some();
        let own = (1..path.len()).take_while(is_own).count();
        let inner = self.homes.resolver.find(module, &path[..own]);
        let (inner, name) = (inner.as_deref().unwrap_or(module), &path[own]);
        match self.named(inner, name, |_| true) {
            Some((home, _)) => home == Home::Std,
            None => STD.contains(&name.as_str()),
        }
    }

    fn member(&mut self, module: &[String], name: &str, is_known: IsKnown) -> Home {
        let in_std = if is_known(name) {
            Home::Std
        } else {
            Home::Other
        };
        // A module that globs lead to, the module that must see its names, and whether it sees the globs.
        let mut pending: Vec<(ItemPath, usize, bool)> = vec![(module.into(), module.len(), true)];
        let (mut opened, mut worst) = (HashSet::new(), None);
        while let Some((from, depth, is_sure)) = pending.pop() {
            let sees_all = module[..depth].starts_with(&from);
            if let Some((home, is_public)) = self.named(&from, name, is_known) {
                // Any other meaning would be hidden or ambiguous.
                if is_sure && (sees_all || is_public) {
                    return home;
                }
                worst = worst.max(Some(home));
                continue;
            }
            let imports = self.homes.modules.get(&from[..]).map(|it| &it.imports);
            for glob in imports.into_iter().flatten().filter(|it| it.name.is_none()) {
                match self.homes.resolver.find(&from, &glob.path) {
                    Some(next) => {
                        let shared = module[..depth].iter().zip(&from);
                        let depth = shared.take_while(|(a, b)| a == b).count();
                        let step = (next, depth, is_sure && (sees_all || glob.public));
                        pending.extend(opened.insert(step.clone()).then_some(step));
                    }
                    None if !glob.path.is_empty() && self.is_std(&from, &glob.path) => {
                        worst = worst.max(Some(in_std))
                    }
                    None if is_primitive(name) => {}
                    None => worst = Some(Home::Other),
                }
            }
        }
        worst.unwrap_or(in_std)
    }

    /// What a module declares or imports by this name, and whether the whole crate surely sees it.
    fn named(&mut self, module: &[String], name: &str, is_known: IsKnown) -> Option<(Home, bool)> {
        let homes = self.homes;
        if let Some(&found) = homes.declared.get(&[module, &[name.into()]].concat()[..]) {
            return Some(found);
        }
        let imports = homes.modules.get(module)?.imports.iter();
        let mut follow = |path: &[String]| {
            let Some(steps) = self.steps.checked_sub(1) else {
                return Home::Other;
            };
            self.steps = steps;
            match path {
                [only] if STD.contains(&only.as_str()) => Home::Std,
                // In the 2015 edition, imports start from the root.
                [only] if only == name && !module.is_empty() => {
                    let root = self.named(&[], name, is_known);
                    root.map_or(Home::Other, |(home, _)| home)
                }
                [only] => {
                    let renamed = self.named(module, only, is_known);
                    renamed.map_or(Home::Other, |(home, _)| home)
                }
                _ => self.path(module, path, is_known),
            }
        };
        imports
            .filter(|import| import.name.as_deref() == Some(name))
            .map(|import| (follow(&import.path), import.public))
            .reduce(|a, b| (a.0.max(b.0), a.1 && b.1))
    }
}

/// No library is taken to export a type of such a name.
fn is_primitive(name: &str) -> bool {
    name == "Self" || super::type_facts::PRIMITIVE.contains(&name)
}

#[cfg(test)]
mod tests {
    use crate::source::cfg::Cfg;
    use crate::source::modules::ModuleFile;
    use crate::source::parse::parse;
    use crate::source::type_facts::TypeFacts;

    const PLAIN: &str = "pub struct Count(u8); mod plain { struct Hidden; pub struct Shown; }";

    fn is_frozen(imports: &str, held: &str) -> bool {
        let text = format!("{PLAIN} mod m {{ {imports} struct Holder({held}); }}");
        let parsed = parse(&text, &ModuleFile::default(), &Cfg(Default::default()));
        TypeFacts::new(&parsed.unwrap().items).is_frozen("Holder")
    }

    #[test]
    fn a_type_is_frozen_only_if_its_paths_lead_to_plain_types() {
        for (imports, held) in [
            ("", "Vec<crate::Count>"),
            ("use super::*; use dep::*;", "(Count, u8)"),
            ("use Count;", "Count"),
            ("use crate::plain::*; use vstd::prelude::*;", "Vec<Shown>"),
            ("use std::collections::*;", "BTreeMap<u8, u8>"),
            (
                "use std::collections::{self, BTreeSet as Set};",
                "(Set<u8>, collections::VecDeque<u8>)",
            ),
            (
                "mod lib { pub use core::ops::Range; }",
                "(lib::Range<u8>, crate::alloc::rc::Rc<u8>)",
            ),
        ] {
            assert!(is_frozen(imports, held), "{imports} {held}");
        }
        for (imports, held) in [
            ("", "dep::Count"),
            ("", "dep::Vec<u8>"),
            ("use dep::Count;", "Count"),
            ("use dep::Duration as Time;", "Time"),
            ("use dep::*;", "Count"),
            ("use dep::*;", "Vec<u8>"),
            ("use dep::*; use crate::plain::*;", "Hidden"),
            ("use dep as std;", "std::Vec<u8>"),
            ("mod lib { pub use dep::*; }", "lib::Count"),
            ("mod other { struct Cell; } use std::cell::*;", "Cell<u8>"),
            ("use self::Count;", "Count"),
        ] {
            assert!(!is_frozen(imports, held), "{imports} {held}");
        }
    }
}
