//! Finds the pairs whose compiled code reaches a private function.

use crate::code::symbols::last_segment;
use crate::matching::Pair;
use crate::task::Tasks;
use std::collections::{BTreeSet, HashMap};
use veq_core::Side;
use veq_db::TaskName;
use veq_items::syntax::functions::Function;
use veq_items::words::words;

/// For each side and function name, the compiled functions of that name and the pairs that reach them.
pub struct Reachers<'a>(HashMap<(Side, &'a str), Vec<(&'a str, &'a Pair)>>);

impl<'a> Reachers<'a> {
    pub fn new(pairs: &'a [Pair], tasks: &'a Tasks) -> Self {
        let mut reachers: HashMap<_, Vec<_>> = HashMap::new();
        for pair in pairs {
            let Some(task) = tasks.by_name.get(&TaskName {
                sequences: false,
                name: pair.name.clone(),
            }) else {
                continue;
            };
            for side in Side::BOTH {
                for (path, _) in task.entries[side as usize]
                    .iter()
                    .flat_map(|entry| &entry.reached)
                {
                    reachers
                        .entry((side, last_segment(path)))
                        .or_default()
                        .push((path.as_str(), pair));
                }
            }
        }
        Reachers(reachers)
    }

    pub fn callers(&self, pair: &Pair) -> Vec<String> {
        if pair.functions.iter().any(|function| function.public) {
            return Vec::new();
        }
        let on_side = |side: Side| {
            let function = &pair.functions[side as usize];
            let named = self
                .0
                .get(&(side, function.signature.name.as_str()))
                .into_iter()
                .flatten();
            named
                .filter(move |(path, _)| is_compiled_as(function, path))
                .map(|(_, caller)| *caller)
        };
        let callers: Vec<&Pair> = Side::BOTH
            .into_iter()
            .flat_map(on_side)
            .filter(|caller| caller.name != pair.name)
            .collect();
        let any_public = callers.iter().any(|caller| caller.functions[0].public);
        let chosen = callers
            .iter()
            .filter(|caller| caller.functions[0].public == any_public);
        chosen
            .map(|caller| caller.name.clone())
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect()
    }
}

/// Whether a demangled path is likely to be that of the function.
fn is_compiled_as(function: &Function, path: &str) -> bool {
    if last_segment(path) != function.signature.name {
        return false;
    }
    let Some(owner) = &function.owner else {
        return path.split("::<").next() == Some(&function.name);
    };
    let type_name = owner
        .definition
        .as_ref()
        .and_then(|path| path.last())
        .unwrap_or(&owner.name);
    words(path).any(|word| word == type_name || Some(word) == function.trait_name.as_deref())
}
