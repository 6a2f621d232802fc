//! Pairs by public path: an item that has moved, and what a path now leads to with what it led to.

use super::instances::Instances;
use super::unwritten::is_only_noted;
use super::{Matching, Renames, Sides, is_adapter, losses, renamed, renamed_path};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use veq_build::source::Source;
use veq_core::Side;
use veq_db::settings::Rules;
use veq_items::api::{Comparison, Route, Target, is_in_std};
use veq_items::syntax::derives::signature;
use veq_items::syntax::functions::{Function, Origin, Supply};
use veq_items::syntax::items::{Body, ItemPath, Kind, Mentions, Signature, absolute};
use veq_items::syntax::lister::Lister;
use veq_items::words::any_glob_matches;

/// The old and the new path of each item that only its own side declares, and that a public path
/// leads to on both.
pub fn moves(sides: &Sides, paths: &Comparison) -> Vec<(String, String)> {
    let declared = sides.sources.map(declared_paths);
    let mut taken = HashSet::new();
    let mut moves = Vec::new();
    for Route { targets, .. } in &paths.routes {
        let [old, new] = targets.each_ref().map(|target| target.path.join("::"));
        if targets.iter().all(|target| !target.is_foreign)
            && !declared[1].contains(&old)
            && !declared[0].contains(&new)
            && taken.insert(new.clone())
        {
            moves.push((old, new));
        }
    }
    moves
}

/// The old and the new name of each public constant that has become a function of no arguments, as
/// `CAP` becomes `cap()` where constants are not allowed; and notes that say so.
pub fn constants_made_functions(sides: &Sides) -> (Renames, BTreeSet<String>) {
    let [old, new] = sides.surfaces.map(|surface| {
        let functions = surface.functions.iter();
        functions
            .map(|it| (it.name.as_str(), it))
            .collect::<HashMap<_, _>>()
    });
    let mut renames = Renames::new();
    let mut notes = BTreeSet::new();
    for (&name, constant) in &old {
        if constant.signature.kind != Kind::Constant || !constant.public {
            continue;
        }
        let own_name = &constant.signature.name;
        let lower = own_name.to_lowercase();
        let kept = renamed(name, &sides.renames);
        let Some(prefix) = kept.strip_suffix(own_name.as_str()) else {
            continue;
        };
        let wanted = format!("{prefix}{lower}");
        let function = new.get(wanted.as_str());
        if function.is_some_and(|it| it.public && it.signature.parameters.is_empty())
            && !new.contains_key(kept.as_str())
            && !old.contains_key(wanted.as_str())
        {
            renames.insert(name.into(), wanted);
            notes.insert(format!(
                "the constant `{own_name}` is the function `{lower}` in new"
            ));
        }
    }
    (renames, notes)
}

fn declared_paths(source: &Source) -> HashSet<String> {
    let types = source.items.types.iter().filter(|it| it.is_data());
    let traits = source.items.traits.iter().map(|it| &it.path);
    let free = source.functions.iter().filter(|it| it.owner.is_none());
    let paths = types
        .map(|it| &it.path)
        .chain(traits)
        .map(|path| path.join("::"));
    paths
        .chain(free.map(|function| function.name.clone()))
        .collect()
}

/// Adds the pairs that names alone do not give.
pub fn add(
    matching: &mut Matching,
    sides: &Sides,
    paths: &Comparison,
    rules: &Rules,
    instances: &Instances,
) {
    let mut router = Router {
        matching,
        sides,
        listers: sides.sources.map(|source| Lister::new(&source.items)),
        rules,
        instances,
    };
    let mut followed = HashSet::new();
    for route in &paths.routes {
        let [old, new] = &route.targets;
        if !router.may_lead_elsewhere(route) || !followed.insert((&old.path, &new.path)) {
            continue;
        }
        match old.kind {
            Kind::Type => router.add_methods(route),
            Kind::Trait => {
                let reason = losses::redirection(&[old.path.clone(), new.path.clone()]);
                router.lose(&route.path.join("::"), &old.path, reason);
            }
            _ => router.add_value(route),
        }
    }
    router.add_shadowed();
    for paths in &paths.renumbered {
        router.add_discriminant(paths);
    }
    for path in &paths.beside_globs {
        router.add_globbed(path);
    }
}

struct Router<'a, 'db> {
    matching: &'a mut Matching,
    sides: &'a Sides<'a>,
    listers: [Lister<'a>; 2],
    rules: &'a Rules,
    instances: &'a Instances<'db>,
}

impl Router<'_, '_> {
    fn may_lead_elsewhere(&self, Route { targets, .. }: &Route) -> bool {
        let [old, new] = targets;
        if !old.is_foreign && !new.is_foreign {
            return renamed_path(&old.path, &self.sides.renames) != new.path;
        }
        let [before, after] = self.sides.sources.map(|source| source.package.as_ref());
        let is_same_library = is_in_std(&old.path)
            || before
                .zip(after)
                .is_some_and(|(before, after)| before.has_same_libraries(after));
        old != new || !is_same_library
    }

    fn add_value(&mut self, route: &Route) {
        let name = route.path.join("::");
        let own = [0, 1].map(|side| self.own_value(side, &route.targets[side]));
        let model = own.iter().flatten().next();
        let functions = [0, 1].map(|side| match &own[side] {
            Some(function) => function.clone(),
            None => self.through_path(side, route, model),
        });
        self.add(name, functions);
    }

    fn own_value(&self, side: usize, target: &Target) -> Option<Function> {
        let name = target.path.join("::");
        let mut functions = self.sides.surfaces[side].functions.iter();
        let found = functions.find(|function| function.owner.is_none() && function.name == name);
        found.filter(|_| !target.is_foreign).cloned()
    }

    /// A value that the side does not declare. `model` is the other side's, if that declares its own.
    fn through_path(&self, side: usize, route: &Route, model: Option<&Function>) -> Function {
        let kind = route.targets[side].kind;
        let mut callee = absolute(&route.path);
        let mut made_up = match model {
            Some(model) => model.signature.clone(),
            None if kind == Kind::Function => {
                callee = format!("(|all| ::veq_runtime::stand_ins::Apply::apply({callee}, all))");
                signature("fn value(arguments: Tuple) -> Value")
            }
            None => signature("fn value() -> Value"),
        };
        made_up.kind = kind;
        made_up.position = losses::position(self.sides.sources[side], &route.path);
        // It may be generic, and then only the model's types say which instance is meant.
        let is_simple = made_up.generics.is_empty() && made_up.mentions.is_simple();
        let types = made_up
            .argument_types
            .iter()
            .filter(|_| model.is_some() && is_simple);
        let supplies = types.cloned().map(Supply::Typed).collect();
        made_up.generics.clear();
        let name = route.path.join("::");
        Function {
            supplies,
            public: true,
            public_name: Some(name.clone()),
            lazy: model.map(|model| model.lazy.clone()).unwrap_or_default(),
            ..self.listers[side].function(name, callee, &[], &made_up, None)
        }
    }

    fn add_methods(&mut self, route: &Route) {
        let path = route.path.join("::");
        let [old, new] = [0, 1].map(|side| {
            let definition = Some(&route.targets[side].path);
            let functions = self.sides.surfaces[side].functions.iter();
            let methods = functions.filter(|it| it.definition() == definition && it.public);
            methods
                .filter(|it| !is_adapter(it) && it.reserve.is_none())
                .collect::<Vec<_>>()
        });
        let trait_text = |function: &Function| function.header.as_ref()?.trait_text.clone();
        // What follows the type's path, such as `<u8>`, or else the alias that supplies its arguments.
        let instance = |function: &Function| {
            let owner = function.owner.as_ref()?;
            let rest = owner.name.strip_prefix(&function.definition()?.join("::"));
            let alias = || format!(" as {}", owner.name.rsplit("::").next().unwrap_or_default());
            Some(rest.map_or_else(alias, String::from))
        };
        let member = |it: &Function| (it.signature.name.clone(), trait_text(it), instance(it));
        for &before in &old {
            let owner = format!("{path}{}", instance(before).unwrap_or_default());
            let method = &before.signature.name;
            let is_ambiguous = old.iter().filter(|it| it.name == before.name).count() > 1;
            let name = match trait_text(before).filter(|_| is_ambiguous) {
                Some(implemented) => format!("<{owner} as {implemented}>::{method}"),
                None => format!("{owner}::{method}"),
            };
            let Some(&after) = new.iter().find(|after| member(after) == member(before)) else {
                self.lose(&name, &route.targets[0].path, "not in new".into());
                continue;
            };
            if is_only_noted(before) && is_only_noted(after) {
                continue;
            }
            let mut functions = [before.clone(), after.clone()];
            // Receivers go by their type's name, and its namesake has others.
            for own in functions
                .iter_mut()
                .flat_map(|function| &mut function.owner)
            {
                own.name = owner.clone();
            }
            self.add(name, functions);
        }
        let has_own = |it: &Function| it.trait_name.is_some() && it.origin == Origin::Written;
        for &after in new.iter().filter(|after| has_own(after)) {
            let mut of_trait = old.iter().filter(|it| trait_text(it) == trait_text(after));
            if of_trait.clone().next().is_some() && of_trait.all(|it| member(it) != member(after)) {
                let name = format!("{path}::{}", after.signature.name);
                let reason = "its type is another in new, and overrides it".into();
                self.lose(&name, &route.targets[0].path, reason);
            }
        }
    }

    /// A call of a trait's method goes to an inherent method of that name, once the type has one.
    fn add_shadowed(&mut self) {
        let [old, new] = [0, 1].map(|side| {
            let mut by_name: HashMap<String, Vec<&Function>> = HashMap::new();
            for function in &self.sides.surfaces[side].functions {
                if function.public && function.owner.is_some() && function.reserve.is_none() {
                    let name = match side {
                        0 => renamed(&function.name, &self.sides.renames),
                        _ => function.name.clone(),
                    };
                    by_name.entry(name).or_default().push(function);
                }
            }
            by_name
        });
        for (name, after) in BTreeMap::from_iter(new) {
            if let Some([before]) = old.get(&name).map(Vec::as_slice)
                && let Some(&inherent) = after.iter().find(|it| it.trait_name.is_none())
                && before.trait_name.is_some()
                && after.len() > 1
            {
                self.add(before.name.clone(), [(*before).clone(), inherent.clone()]);
            }
        }
    }

    fn add_discriminant(&mut self, paths: &[ItemPath; 2]) {
        let name = format!("{} as integer", paths[0].join("::"));
        let cast = |side: usize| {
            let mut types = self.sides.sources[side].items.types.iter();
            let declared = types.find(|declared| declared.path == paths[side])?;
            let Body::Enum(variants) = &declared.body else {
                return None;
            };
            if variants.iter().any(|(_, fields)| !fields.list.is_empty()) {
                return None;
            }
            let callee = format!("(|value: {}| value as i128)", absolute(&declared.path));
            let made_up = Signature {
                mentions: Mentions::of(declared.name()),
                position: declared.position.clone(),
                ..signature("fn discriminant(value: Enum) -> i128")
            };
            let lister = &self.listers[side];
            Some(lister.function(name.clone(), callee, declared.module(), &made_up, None))
        };
        match [0, 1].map(cast) {
            [Some(old), Some(new)] => self.add(name, [old, new]),
            _ => self.lose(
                &name,
                &paths[0],
                "a variant has another discriminant in new".into(),
            ),
        }
    }

    /// The pair is dropped if rustc does not find the path on the old side.
    fn add_globbed(&mut self, path: &[String]) {
        let name = path.join("::");
        let import = |side: usize| {
            let callee = format!("(|| {{ use {} as _; }})", absolute(path));
            let made_up = Signature {
                position: losses::position(self.sides.sources[side], path),
                ..signature("fn import()")
            };
            Function {
                public: true,
                origin: Origin::Globbed,
                ..self.listers[side].function(name.clone(), callee, &[], &made_up, None)
            }
        };
        let functions = [0, 1].map(import);
        self.add(name, functions);
    }

    fn add(&mut self, name: String, mut functions: [Function; 2]) {
        // It now has a partner.
        let [old, _] = &functions;
        let is_it = |other: &Function| other.qualified_name == old.qualified_name;
        (self.matching.unpaired).retain(|(left, other)| !(left.is_gap && is_it(other)));
        if any_glob_matches(&self.rules.skip, &name) {
            return (self.matching).leave(name, Side::Old, old, "listed in `skip`", false);
        }
        for function in &mut functions {
            function.is_redirected = true;
            function.exported = false;
        }
        let [old, new] = &functions;
        for (mut name, functions) in self.instances.of(&name, [old, new]) {
            while self.matching.pairs.iter().any(|pair| pair.name == name) {
                name += "#2";
            }
            self.matching.join(name, functions);
        }
    }

    fn lose(&mut self, name: &str, item: &[String], reason: String) {
        let mut unpaired = self.matching.unpaired.iter();
        if unpaired.all(|(left, _)| left.name != name || left.side != Side::Old) {
            let position = losses::position(self.sides.sources[0], item);
            self.matching
                .lose(name.into(), reason, position, self.rules);
        }
    }
}
