//! Hashes of the definitions that a type's name can lead to, for telling whether two sides declare
//! it alike.
//!
//! Types that share a name are taken together, so a wrong guess can only cost a verdict.

use super::items::{Items, Mentions};
use std::collections::{BTreeSet, HashMap, HashSet};
use veq_core::Key;

pub struct Definitions<'a> {
    /// What each name may stand for: a definition's hash, and the names in it.
    meanings: HashMap<&'a str, Vec<(Key, Mentions)>>,
}

impl<'a> Definitions<'a> {
    pub fn new(items: &'a Items) -> Self {
        let mut meanings: HashMap<_, Vec<_>> = HashMap::new();
        for declared in &items.types {
            let namesakes = meanings.entry(declared.name()).or_default();
            namesakes.push((declared.fingerprint, declared.mentions.clone()));
        }
        for declared in &items.traits {
            meanings
                .entry(declared.path[declared.path.len() - 1].as_str())
                .or_default()
                .push((declared.fingerprint, declared.mentions.clone()));
        }
        for import in items.modules.iter().flat_map(|module| &module.imports) {
            if let Some((name, target)) = import
                .name
                .as_ref()
                .zip(import.path.last())
                .filter(|(name, target)| name != target)
            {
                let mentions = Mentions::of(target);
                meanings
                    .entry(name)
                    .or_default()
                    .push((Key::of("import", target), mentions));
            }
        }
        Definitions { meanings }
    }

    pub fn declares(&self, name: &str) -> bool {
        self.meanings.contains_key(name)
    }

    /// The hash of every definition that these names can lead to.
    pub fn fingerprint(&self, mentions: &Mentions) -> Key {
        let reached = self.reach(mentions);
        let meanings = reached
            .iter()
            .filter_map(|name| self.meanings.get(name))
            .flatten();
        Key::of(
            "definitions",
            &meanings
                .map(|(fingerprint, _)| fingerprint)
                .collect::<BTreeSet<_>>(),
        )
    }

    pub fn fingerprint_of(&self, name: &str) -> Key {
        self.fingerprint(&Mentions::of(name))
    }

    /// These names, and all that their definitions can lead to.
    pub fn reach<'b>(&'b self, mentions: &'b Mentions) -> HashSet<&'b str> {
        let mut pending: Vec<&str> = mentions.names.iter().map(String::as_str).collect();
        let mut reached: HashSet<&str> = pending.iter().copied().collect();
        while let Some(name) = pending.pop() {
            let inner = self
                .meanings
                .get(name)
                .into_iter()
                .flatten()
                .flat_map(|(_, inner)| &inner.names);
            pending.extend(
                inner
                    .map(String::as_str)
                    .filter(|name| reached.insert(name)),
            );
        }
        reached
    }
}
