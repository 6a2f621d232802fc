//! Pairs what the two sides declare: by name, and by the public paths that lead to it.

mod hidden;
mod instances;
mod losses;
mod routes;
mod steps;
mod unwritten;

pub use steps::{Action, Passing, Step};

use crate::instantiate::Instantiator;
use instances::Instances;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap, HashSet};
use veq_build::source::adapter::{CONSTRUCTOR, GETTER};
use veq_build::source::{Source, source};
use veq_build::surface::{Surface, has_only_functions, resolution, resolution_key, surfaces};
use veq_core::Side;
use veq_db::settings::Rules;
use veq_db::{Comparison, Db, Fallible};
use veq_items::api;
use veq_items::syntax::functions::{Function, Origin};
use veq_items::syntax::items::{ItemPath, Kind, Position, Receiver};
use veq_items::syntax::lazy::Lazy;
use veq_items::words::any_glob_matches;

#[derive(Debug, Default, PartialEq)]
pub struct Matching {
    /// In the old side's order.
    pub pairs: Vec<Pair>,
    pub unpaired: Vec<(Unpaired, Function)>,
    /// What else the old side's callers lose: paths, impls, variants and fields.
    pub lost: Vec<(Unpaired, Position)>,
    /// Changes that are no differences, but that users should know of.
    pub notes: Vec<String>,
    /// The `Default` impls that both sides derive, which make values.
    pub defaults: Vec<Pair>,
    /// By the type's name on the old side.
    pub adapters: BTreeMap<String, Adapters>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pair {
    /// Its name on the old side.
    pub name: String,
    pub functions: [Function; 2],
    /// With one, it is only a step in the sequences of a type, and has no verdict of its own.
    pub step: Option<Step>,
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
    /// Whether it is a public item of the old side that nothing answers for.
    pub is_gap: bool,
}

/// What every step of matching looks at.
struct Sides<'a> {
    sources: [&'a Source; 2],
    surfaces: [&'a Surface; 2],
    /// Whether the sides can differ only inside the bodies of functions.
    declare_alike: bool,
    /// From old names to new: those that the user lists, and those of items that have moved.
    renames: Renames,
}

type Renames = BTreeMap<String, String>;

#[salsa::tracked]
pub fn matching(db: &dyn Db, comparison: Comparison) -> Fallible<Matching> {
    let old = source(db, comparison, Side::Old).as_ref()?;
    let new = source(db, comparison, Side::New).as_ref()?;
    let rules = comparison.rules(db);
    let [old_key, new_key] = Side::BOTH.map(|side| resolution_key(db, comparison, side));
    let declarations = [old_key?, new_key?];
    let mut sides = Sides {
        sources: [old, new],
        surfaces: surfaces(db, comparison)?,
        declare_alike: declarations[0] == declarations[1],
        renames: rules.rename.clone(),
    };
    let instantiator = Instantiator::new(
        [&old.items, &new.items],
        sides.surfaces.map(|surface| &surface.public),
        rules,
    );
    let instances = Instances::new(db, comparison, declarations, instantiator);
    if comparison.subjects(db).proves {
        let functions = sides.surfaces[Side::New as usize].functions.iter();
        let written: Vec<_> = functions
            .filter(|it| it.signature.kind == Kind::Function && it.origin != Origin::Derived)
            .cloned()
            .collect();
        let matching = by_name(&sides, [&written, &written], rules, &instances);
        instances.save();
        return Ok(matching);
    }

    let (rewrites, mut notes) = routes::constants_made_functions(&sides);
    sides.renames.extend(rewrites);
    for why in sides.surfaces.iter().flat_map(|surface| &surface.obstacle) {
        notes.insert(format!(
            "names are not resolved, as {why}; so all that is `pub` counts as public, and no type as immutable"
        ));
    }
    let mut paths = None;
    let mut obstacle = None;
    if !sides.declare_alike && !have_same_signatures(old, new) {
        let [before, after] = Side::BOTH.map(|side| resolution(db, comparison, side).as_ref());
        match (before?, after?) {
            (Ok(before), Ok(after)) => {
                let rename = |path: &[String]| renamed_path(path, &sides.renames);
                let public = &api::Reach::of(before);
                paths = Some(api::Comparison::new([before, after], public, &rename));
            }
            (Err(why), _) => obstacle = Some((Side::Old, why)),
            (_, Err(why)) => obstacle = Some((Side::New, why)),
        }
    }
    for (from, to) in paths
        .iter()
        .flat_map(|paths| routes::moves(&sides, paths))
        .collect::<Vec<_>>()
    {
        sides.renames.entry(from).or_insert(to);
    }
    let candidates = unwritten::candidates(&sides, &mut notes);
    let mut matching = by_name(&sides, [&candidates[0], &candidates[1]], rules, &instances);
    matching.notes = notes.into_iter().collect();
    if let Some(paths) = &paths {
        routes::add(&mut matching, &sides, paths, rules, &instances);
        losses::add(&mut matching, &sides, &paths.losses, rules);
        losses::add_of_trait_objects(&mut matching, &sides, rules);
    }
    if let Some((side, why)) = obstacle {
        losses::add_unresolved(&mut matching, &sides, side, why, rules);
    }
    instances.save();
    steps::add(&mut matching, [&old.items, &new.items]);
    Ok(matching)
}

/// Whether both sides are plain lists of functions, and the public ones are written with the same
/// types and are not generic. Then the compiler has nothing to add.
fn have_same_signatures(old: &Source, new: &Source) -> bool {
    if !has_only_functions(old) || !has_only_functions(new) {
        return false;
    }
    let is_generic = |it: &Function| it.public && !it.signature.generics.is_empty();
    if old.functions.iter().any(is_generic) {
        return false;
    }
    let public = |source: &Source| {
        let functions = source.functions.iter().filter(|function| function.public);
        let types = functions.map(|Function { signature, .. }| {
            let written = (
                signature.argument_types.clone(),
                signature.result.code.clone(),
                Vec::from_iter(signature.generics.iter().map(|it| it.name.clone())),
            );
            (signature.name.clone(), (signature.kind, written))
        });
        types.collect::<HashMap<_, _>>()
    };
    let (before, after) = (public(old), public(new));
    let [old_imports, new_imports] = [old, new].map(|source| &source.items.modules[0].imports);
    let mut added = after.iter().filter(|(name, _)| !before.contains_key(*name));
    let may_hide = |name: &str, kind: Kind| {
        api::PRELUDE_VALUES.contains(&name)
            || kind != Kind::Function && api::may_name_variable(name)
    };
    old_imports == new_imports
        && before.iter().all(|(name, it)| after.get(name) == Some(it))
        && !added.any(|(name, (kind, _))| may_hide(name, *kind))
}

fn by_name(
    sides: &Sides,
    [old, new]: [&[Function]; 2],
    rules: &Rules,
    instances: &Instances,
) -> Matching {
    let new_name = |name: &str| renamed(name, &sides.renames);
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
    let mut partners: HashMap<&str, &Function> =
        new_names.iter().map(String::as_str).zip(new).collect();

    let found: Vec<Option<&Function>> = old_names
        .iter()
        .map(|name| partners.remove(new_name(name).as_str()))
        .collect();

    let mut matching = Matching {
        defaults: derived_defaults(sides, instances),
        ..Matching::default()
    };
    for ((name, function), partner) in old_names.into_iter().zip(old).zip(found) {
        match partner {
            // The aliases of its type answer for it.
            None if function.reserve.is_some() => {}
            Some(partner) if !needs_checking([function, partner], rules) => {}
            _ if any_glob_matches(&rules.skip, &name) => {
                matching.leave(name, Side::Old, function, "listed in `skip`", false)
            }
            Some(partner) => {
                for (name, functions) in instances.of(&name, [function, partner]) {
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
        if let Some(function) = partners.get(name.as_str())
            && function.reserve.is_none()
        {
            matching.leave(name.clone(), Side::New, function, "not in old", false);
        }
    }
    matching
}

impl Pair {
    /// The generic arguments that it is called at. A side that has become generic takes arguments
    /// that the old one coerced, so its choice of them limits the verdict too.
    pub fn instantiation(&self) -> &[String] {
        let [old, new] = self.functions.each_ref().map(|it| &it.instantiation);
        if old.is_empty() { new } else { old }
    }

    /// The type whose entry point builds this pair's receiver, if it has one.
    pub fn receiver(&self) -> Option<&str> {
        match &self.step {
            Some(step) => Some(&step.type_name),
            None => Some(
                &self.functions[0]
                    .owner
                    .as_ref()
                    .filter(|_| self.borrows_receiver())?
                    .name,
            ),
        }
    }

    /// Whether both sides' functions take that receiver by reference, as their first argument.
    pub fn borrows_receiver(&self) -> bool {
        if let Some(Action::Restart { takes_value: false } | Action::Pass(..)) = self.action() {
            return false;
        }
        self.functions.iter().all(|function| {
            matches!(
                function.signature.receiver,
                Some(Receiver::Shared | Receiver::Mutable)
            ) && function
                .owner
                .as_ref()
                .is_some_and(|owner| owner.definition.is_some())
        })
    }

    /// That type, as code that is valid beside one side's function.
    pub fn receiver_code(&self, side: Side) -> &str {
        match (&self.step, &self.functions[side as usize].owner) {
            (Some(step), _) => &step.type_codes[side as usize],
            (None, owner) => owner.as_ref().map_or("", |owner| &owner.code),
        }
    }

    pub fn action(&self) -> Option<&Action> {
        Some(&self.step.as_ref()?.action)
    }

    /// The name of the pair whose verdict is about its functions.
    pub fn source(&self) -> &str {
        self.step.as_ref().map_or(&self.name, |step| &step.source)
    }

    /// The function whose precondition is checked before it.
    pub fn guarded(&self) -> Option<&Function> {
        match self.action() {
            Some(Action::Assign(_) | Action::Unsupported) => None,
            _ => Some(&self.functions[Side::New as usize]),
        }
    }

    /// The type in whose sequences of calls it takes part. A private method may rely on, or break,
    /// what the public ones keep true.
    pub fn sequenced_type(&self) -> Option<&str> {
        self.receiver().filter(|_| self.functions[0].public)
    }

    /// The iterators that both sides have in their results.
    pub fn lazy(&self) -> Lazy {
        if self.step.is_some() {
            return Lazy::Value;
        }
        self.functions[0].lazy.common(&self.functions[1].lazy)
    }

    /// Whether its result is compared by the items that it yields.
    pub fn drains(&self) -> bool {
        self.lazy().has_iterator()
    }
}

impl Matching {
    /// The pairs that are no steps.
    pub fn functions(&self) -> impl Iterator<Item = &Pair> {
        self.pairs.iter().filter(|pair| pair.step.is_none())
    }

    fn join(&mut self, name: String, functions: [Function; 2]) {
        let old = functions[0].clone();
        let Some(owner) = old.owner.as_ref().filter(|_| is_adapter(&old)) else {
            return self.pairs.push(Pair {
                name,
                functions,
                step: None,
            });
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

/// A reserve is of use only if callers have other arguments for it, or an alias may fail to meet its
/// bounds, and the user wants the aliases.
fn needs_checking(functions: [&Function; 2], rules: &Rules) -> bool {
    let [Some(old), Some(new)] = functions.map(|function| function.reserve.as_ref()) else {
        return true;
    };
    let member = &functions[0].signature.name;
    let is_skipped = |alias| any_glob_matches(&rules.skip, &format!("{alias}::{member}"));
    (functions[0].is_beyond_aliases() || old.is_narrower && new.is_narrower)
        && !is_adapter(functions[0])
        && !old.aliases.iter().any(is_skipped)
}

fn is_adapter(function: &Function) -> bool {
    function.owner.is_some() && [CONSTRUCTOR, GETTER].contains(&function.signature.name.as_str())
}

fn derived_defaults(sides: &Sides, instances: &Instances) -> Vec<Pair> {
    let [old, new] = sides.surfaces.map(|surface| {
        surface.functions.iter().filter(|function| {
            function.origin == Origin::Derived && function.signature.name == "default"
        })
    });
    let new: HashMap<&str, &Function> = new
        .map(|function| (function.name.as_str(), function))
        .collect();
    let paired = old.filter_map(|function| {
        Some([
            function,
            *new.get(renamed(&function.name, &sides.renames).as_str())?,
        ])
    });
    paired
        .flat_map(|functions| instances.of(&functions[0].name, functions))
        .map(|(name, functions)| Pair {
            name,
            functions,
            step: None,
        })
        .collect()
}

/// Applies the longest rule that names the function, or a type or module around it.
fn renamed(name: &str, renames: &Renames) -> String {
    let (bracket, path) = name.split_at(name.starts_with('<').into());
    let rule = renames.iter().rev().find_map(|(old, new)| {
        let rest = path.strip_prefix(old.as_str())?;
        (rest.is_empty() || rest.starts_with([':', ' ', '<']))
            .then(|| format!("{bracket}{new}{rest}"))
    });
    rule.unwrap_or_else(|| name.into())
}

fn renamed_path(path: &[String], renames: &Renames) -> ItemPath {
    if renames.is_empty() || path.is_empty() {
        return path.into();
    }
    let name = renamed(&path.join("::"), renames);
    name.split("::").map(String::from).collect()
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
