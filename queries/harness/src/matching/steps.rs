//! The steps of sequences that are no plain calls: callers also make a value anew, assign its public
//! fields, and write through what its methods return.

use super::{Matching, Pair};
use std::collections::{BTreeMap, HashMap};
use veq_items::syntax::functions::Function;
use veq_items::syntax::items::{Body, Field, ItemPath, Items, Type, absolute};
use veq_items::words::words;

/// The words in a result's type by which a caller may be able to write through it.
const WRITABLE: [&str; 7] = [
    "mut",
    "Cell",
    "RefCell",
    "RefMut",
    "IterMut",
    "ValuesMut",
    "ChunksMut",
];

#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Step {
    pub action: Action,
    /// The name of the pair that it is made from.
    pub source: String,
    pub type_name: String,
    /// The type on each side, as code that is valid beside that pair's function.
    pub type_codes: [String; 2],
}

#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub enum Action {
    /// Replaces the value by what the function makes. It may itself take the value as its `self`.
    Restart {
        takes_value: bool,
    },
    WriteThrough,
    /// Assigns this field. The pair only says where the type can be named.
    Assign(String),
}

/// Adds a pair for each step, after all the others.
pub fn add(matching: &mut Matching, items: [&Items; 2]) {
    let types = items.map(|items| HashMap::from_iter(items.types.iter().map(|it| (&it.path, it))));
    let pairs = Vec::from_iter(matching.pairs.iter().filter(|pair| is_usable(pair)));
    let mut methods: BTreeMap<&str, Vec<&Pair>> = BTreeMap::new();
    for &pair in &pairs {
        if let Some(name) = pair.sequenced_type() {
            methods.entry(name).or_default().push(pair);
        }
    }

    let mut steps = Vec::new();
    for (name, methods) in methods {
        let first = methods[0];
        let Some(declared) = declarations(first, &types) else {
            continue;
        };
        let adapters = matching.adapters.get(name);
        let has_constructor = adapters.is_some_and(|it| it.constructor.is_some());
        let is_plain = declared
            .iter()
            .all(|it| fields(it).all(|field| is_public(it, field)));
        // Every value of a plain type is an input anyway.
        if is_plain && !has_constructor {
            continue;
        }
        if has_constructor {
            steps.extend(
                pairs
                    .iter()
                    .filter_map(|pair| restart(pair, name, declared)),
            );
        }
        for method in methods.into_iter().filter(|method| is_writable(method)) {
            steps.push(step(
                method,
                name,
                owner_codes(method),
                Action::WriteThrough,
            ));
        }
        let [old, new] = declared.map(|it| fields(it).filter(|field| is_public(it, field)));
        let new = Vec::from_iter(new.map(|field| &field.member));
        for field in old.filter(|field| new.contains(&&field.member)) {
            let action = Action::Assign(field.member.clone());
            steps.push(step(first, name, owner_codes(first), action));
        }
    }
    matching.pairs.extend(steps);
}

fn restart(pair: &Pair, name: &str, declared: [&Type; 2]) -> Option<Pair> {
    let mut sides = pair.functions.iter().zip(declared);
    if !sides.all(|(function, declared)| function.makes.as_ref() == Some(&declared.path)) {
        return None;
    }
    let [old, new] = &pair.functions;
    if old.owner.as_ref().is_some_and(|owner| owner.name == name) {
        let takes_value = old.signature.receiver.is_some();
        if old.signature.receiver.is_some() != new.signature.receiver.is_some() {
            return None;
        }
        return Some(step(
            pair,
            name,
            owner_codes(pair),
            Action::Restart { takes_value },
        ));
    }
    // Of a generic type, this may make another instance.
    if declared.iter().any(|it| it.generics.needs_arguments) {
        return None;
    }
    let codes = declared.map(|it| absolute(&it.path));
    Some(step(
        pair,
        name,
        codes,
        Action::Restart { takes_value: false },
    ))
}

fn step(pair: &Pair, type_name: &str, type_codes: [String; 2], action: Action) -> Pair {
    let name = match &action {
        Action::Restart { .. } => format!("self = {}", pair.name),
        Action::WriteThrough => format!("write through {}", pair.name),
        Action::Assign(field) => format!("assign {type_name}.{field}"),
    };
    Pair {
        name,
        functions: pair.functions.clone(),
        step: Some(Step {
            action,
            source: pair.name.clone(),
            type_name: type_name.into(),
            type_codes,
        }),
    }
}

fn is_usable(pair: &Pair) -> bool {
    pair.functions[0].public && pair.functions.iter().all(|it| it.reserve.is_none())
}

fn is_writable(method: &Pair) -> bool {
    let mut results = method.functions.iter().map(|it| &it.signature.result.code);
    results.all(|code| words(code).any(|word| WRITABLE.contains(&word)))
}

fn declarations<'a>(
    method: &Pair,
    types: &[HashMap<&ItemPath, &'a Type>; 2],
) -> Option<[&'a Type; 2]> {
    let declared = |side: usize| {
        types[side]
            .get(method.functions[side].definition()?)
            .copied()
    };
    Some([declared(0)?, declared(1)?])
}

fn owner_codes(pair: &Pair) -> [String; 2] {
    let code = |function: &Function| function.owner.iter().map(|it| &*it.code).collect();
    pair.functions.each_ref().map(code)
}

fn fields(declared: &Type) -> impl Iterator<Item = &Field> {
    match &declared.body {
        Body::Struct { fields, .. } => fields.list.iter(),
        _ => [].iter(),
    }
}

fn is_public(declared: &Type, field: &Field) -> bool {
    field.visibility >= declared.visibility
}
