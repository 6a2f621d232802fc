//! Pairs the functions of the two sides by name.

use crate::db::{Comparison, Db};
use crate::failure::Fallible;
use crate::instantiate::Instantiator;
use crate::settings::{Rules, any_glob_matches};
use crate::source::functions::{Function, Origin};
use crate::source::source;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap, HashSet};
use veq_core::Side;

pub const CONSTRUCTOR: &str = "verieasy_new";
pub const GETTER: &str = "verieasy_get";

#[derive(Debug, Default, PartialEq)]
pub struct Matching {
    /// In the old side's order.
    pub pairs: Vec<Pair>,
    pub unpaired: Vec<(Unpaired, Function)>,
    /// The `Default` impls that both sides derive. They are not compared, but they make values.
    pub defaults: Vec<Pair>,
    /// By the type's name on the old side.
    pub adapters: BTreeMap<String, Adapters>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pair {
    /// Its name on the old side.
    pub name: String,
    pub functions: [Function; 2],
}

/// A type's `verieasy_new` and `verieasy_get`, each only if both sides have it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Adapters {
    pub constructor: Option<[Function; 2]>,
    pub getter: Option<[Function; 2]>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unpaired {
    pub name: String,
    pub side: Side,
    pub reason: String,
    /// Whether it is a public function of the old side that nothing answers for.
    pub is_gap: bool,
}

#[salsa::tracked]
pub fn matching(db: &dyn Db, comparison: Comparison) -> Fallible<Matching> {
    let old = source(db, comparison, Side::Old).as_ref()?;
    let new = source(db, comparison, Side::New).as_ref()?;
    let rules = comparison.rules(db);
    let instantiator = Instantiator::new([&old.items, &new.items], &rules.instantiate);
    Ok(match_functions(
        [&old.functions, &new.functions],
        rules,
        &instantiator,
    ))
}

fn match_functions(
    sides: [&[Function]; 2],
    rules: &Rules,
    instantiator: &Instantiator,
) -> Matching {
    let [old, new] = without_lone_derives(sides, rules);
    let new_name = |name: &str| renamed(name, rules);
    let mut ambiguous = repeated(old.iter().map(|function| new_name(&function.name)));
    ambiguous.extend(repeated(new.iter().map(|function| function.name.clone())));
    let unique = |function: &Function, short: &str| {
        if ambiguous.contains(short) {
            function.qualified_name.clone()
        } else {
            function.name.clone()
        }
    };
    let new_names = numbered(new.iter().map(|function| unique(function, &function.name)));
    let old_names = numbered(
        old.iter()
            .map(|function| unique(function, &new_name(&function.name))),
    );
    let mut partners: HashMap<&str, &Function> = new_names
        .iter()
        .map(String::as_str)
        .zip(new.iter().copied())
        .collect();

    let mut found: Vec<Option<&Function>> = old_names
        .iter()
        .map(|name| partners.remove(new_name(name).as_str()))
        .collect();
    let moved: HashMap<&String, &str> = partners
        .iter()
        .filter_map(|(name, function)| Some((function.public_name.as_ref()?, *name)))
        .collect();
    for (partner, function) in found
        .iter_mut()
        .zip(&old)
        .filter(|(partner, _)| partner.is_none())
    {
        *partner = function
            .public_name
            .as_ref()
            .and_then(|name| partners.remove(moved.get(name)?));
    }

    let mut matching = Matching {
        defaults: derived_defaults(sides, rules, instantiator),
        ..Matching::default()
    };
    for ((name, function), partner) in old_names.into_iter().zip(old).zip(found) {
        match partner {
            _ if any_glob_matches(&rules.skip, &name) => {
                matching.leave(name, Side::Old, function, "listed in `skip`", false)
            }
            Some(partner) => {
                for (name, functions) in instantiator.instances(&name, [function, partner]) {
                    matching.join(name, functions);
                }
            }
            None => matching.leave(
                name,
                Side::Old,
                function,
                "not in new",
                function.public && !is_adapter(function),
            ),
        }
    }
    for name in &new_names {
        if let Some(function) = partners.get(name.as_str()) {
            matching.leave(name.clone(), Side::New, function, "not in old", false);
        }
    }
    matching
}

impl Matching {
    fn join(&mut self, name: String, functions: [Function; 2]) {
        let old = functions[0].clone();
        let Some(owner) = old.owner.as_ref().filter(|_| is_adapter(&old)) else {
            return self.pairs.push(Pair { name, functions });
        };
        let adapters = self.adapters.entry(owner.name.clone()).or_default();
        let (slot, reason) = match old.signature.name.as_str() {
            CONSTRUCTOR => (
                &mut adapters.constructor,
                "builds the inputs of other functions",
            ),
            _ => (
                &mut adapters.getter,
                "observes the outcomes of other functions",
            ),
        };
        slot.get_or_insert(functions);
        self.leave(name, Side::Old, &old, reason, false);
    }

    fn leave(&mut self, name: String, side: Side, function: &Function, reason: &str, is_gap: bool) {
        self.unpaired.push((
            Unpaired {
                name,
                side,
                reason: reason.into(),
                is_gap,
            },
            function.clone(),
        ));
    }
}

fn is_adapter(function: &Function) -> bool {
    function.owner.is_some() && [CONSTRUCTOR, GETTER].contains(&function.signature.name.as_str())
}

fn derived_defaults(
    sides: [&[Function]; 2],
    rules: &Rules,
    instantiator: &Instantiator,
) -> Vec<Pair> {
    let [old, new] = sides.map(|side| {
        side.iter().filter(|function| {
            function.origin == Origin::Derived && function.signature.name == "default"
        })
    });
    let new: HashMap<&str, &Function> = new
        .map(|function| (function.name.as_str(), function))
        .collect();
    let paired = old.filter_map(|function| {
        Some([function, *new.get(renamed(&function.name, rules).as_str())?])
    });
    let instances =
        paired.flat_map(|functions| instantiator.instances(&functions[0].name, functions));
    instances
        .map(|(name, functions)| Pair { name, functions })
        .collect()
}

/// Keeps a derived method only where the other side writes that impl out.
fn without_lone_derives<'a>(sides: [&'a [Function]; 2], rules: &Rules) -> [Vec<&'a Function>; 2] {
    let identity = |side: Side, function: &Function| {
        let name = if side == Side::Old {
            renamed(&function.name, rules)
        } else {
            function.name.clone()
        };
        (name, function.trait_name.clone())
    };
    let is_written = |function: &&Function| function.origin != Origin::Derived;
    Side::BOTH.map(|side| {
        let others = sides[side.other() as usize].iter().filter(is_written);
        let written: HashSet<_> = others
            .map(|function| identity(side.other(), function))
            .collect();
        let own = sides[side as usize].iter();
        own.filter(|function| is_written(function) || written.contains(&identity(side, function)))
            .collect()
    })
}

/// Applies the longest rule that names the function, or a type or module around it.
pub fn renamed(name: &str, rules: &Rules) -> String {
    let (bracket, path) = name.split_at(name.starts_with('<').into());
    let rule = rules.rename.iter().rev().find_map(|(old, new)| {
        let rest = path.strip_prefix(old.as_str())?;
        (rest.is_empty() || rest.starts_with([':', ' '])).then(|| format!("{bracket}{new}{rest}"))
    });
    rule.unwrap_or_else(|| name.into())
}

fn repeated(names: impl Iterator<Item = String>) -> HashSet<String> {
    let mut seen = HashSet::new();
    names.filter(|name| !seen.insert(name.clone())).collect()
}

/// Tells apart names that are still equal, such as those of two traits called `Write`.
fn numbered(names: impl Iterator<Item = String>) -> Vec<String> {
    let mut counts: HashMap<String, usize> = HashMap::new();
    let number = |name: String| match *counts
        .entry(name.clone())
        .and_modify(|count| *count += 1)
        .or_insert(1)
    {
        1 => name,
        count => format!("{name}#{count}"),
    };
    names.map(number).collect()
}
