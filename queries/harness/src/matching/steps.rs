//! The steps of sequences that are no plain calls: callers also make a value anew, pass it to other
//! functions, assign its public fields, and write through what its methods return.

use super::{Matching, Pair};
use std::collections::{BTreeMap, HashMap, HashSet};
use veq_items::syntax::definitions::Definitions;
use veq_items::syntax::functions::Function;
use veq_items::syntax::items::{Body, Field, ItemPath, Items, Mentions, Type, absolute};
use veq_items::words::words;

/// The words in a result's type by which a caller may be able to write through it.
const WRITABLE: [&str; 8] = [
    "mut",
    "Cell",
    "RefCell",
    "Mutex",
    "MutexGuard",
    "RwLock",
    "Entry",
    "Drain",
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
    /// Passes the value as this parameter.
    Pass(usize, Passing),
    WriteThrough,
    /// Assigns this field. The pair only says where the type can be named.
    Assign(String),
    /// The function may make or change a value in a way that no step follows.
    Unsupported,
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub enum Passing {
    Shared,
    Mutable,
    Owned,
}

/// A type that has sequences, or may get them.
struct Subject<'a> {
    name: &'a str,
    declared: [&'a Type; 2],
    methods: Vec<&'a Pair>,
    has_constructor: bool,
}

/// Adds a pair for each step, after all the others.
pub fn add(matching: &mut Matching, items: [&Items; 2]) {
    let pairs = Vec::from_iter(matching.pairs.iter().filter(|pair| is_usable(pair)));
    let mut subjects = subjects(matching, &pairs, items);
    // Every value of a plain type is an input anyway.
    subjects.retain(|subject| subject.has_constructor || !subject.is_plain());
    if subjects.is_empty() {
        return;
    }
    let results = items.map(Results::new);
    let mut steps = Vec::new();
    for subject in &subjects {
        if subject.has_constructor {
            steps.extend(pairs.iter().filter_map(|pair| subject.use_of(pair)));
        }
        for method in &subject.methods {
            if results
                .iter()
                .zip(&method.functions)
                .any(|(all, it)| all.is_writable(it))
            {
                steps.push(step(
                    method,
                    subject.name,
                    owner_codes(method),
                    Action::WriteThrough,
                ));
            }
        }
        steps.extend(subject.assignments());
    }
    matching.pairs.extend(steps);
}

fn subjects<'a>(
    matching: &'a Matching,
    pairs: &[&'a Pair],
    items: [&'a Items; 2],
) -> Vec<Subject<'a>> {
    let types: [HashMap<&ItemPath, &Type>; 2] =
        items.map(|items| items.types.iter().map(|it| (&it.path, it)).collect());
    let subject = |name: &'a str, functions: &[Function; 2], has_constructor| {
        let declared = |side: usize| types[side].get(functions[side].definition()?).copied();
        Some(Subject {
            name,
            declared: [declared(0)?, declared(1)?],
            methods: Vec::new(),
            has_constructor,
        })
    };
    let mut subjects = BTreeMap::new();
    for (name, adapters) in &matching.adapters {
        if let Some(functions) = &adapters.constructor {
            subjects.insert(name.as_str(), subject(name, functions, true));
        }
    }
    for &pair in pairs {
        if let Some(name) = pair.sequenced_type()
            && let Some(known) = subjects
                .entry(name)
                .or_insert_with(|| subject(name, &pair.functions, false))
        {
            known.methods.push(pair);
        }
    }
    subjects.into_values().flatten().collect()
}

impl Subject<'_> {
    fn is_plain(&self) -> bool {
        let mut sides = self.declared.iter();
        sides.all(|it| fields(it).all(|field| is_public(it, field)))
    }

    /// The step for a function that makes or takes the type, other than as a method that borrows it.
    fn use_of(&self, pair: &Pair) -> Option<Pair> {
        let [old, new] = &pair.functions;
        let is_own = old
            .owner
            .as_ref()
            .is_some_and(|owner| owner.name == self.name);
        let is_generic = self.declared.iter().any(|it| it.generics.needs_arguments);
        let own_name = words(self.name.split('<').next()?).last()?;
        let is_it = |word: &str| word == own_name || is_own && word == "Self";
        let mentions = |code: &String| words(code).any(is_it);

        let mut sides = pair.functions.iter().zip(self.declared);
        let makes =
            sides.all(|(function, declared)| function.makes.as_ref() == Some(&declared.path));
        let has_self = is_own && old.signature.receiver.is_some();
        let mut taken = old.signature.argument_types.iter().enumerate();
        let taken = taken.find(|(index, code)| mentions(code) && !(has_self && *index == 0));
        let result = &old.signature.result.code;
        let action = match taken {
            // Another type's function may well make another instance of a generic one.
            _ if makes && (is_own || !is_generic) => Action::Restart {
                takes_value: has_self,
            },
            _ if mentions(result) && !(has_self && result.starts_with('&')) => Action::Unsupported,
            _ if has_self && pair.borrows_receiver() => return None,
            _ if has_self => Action::Pass(0, Passing::Owned),
            None => return None,
            Some((index, code)) => {
                let tokens = Vec::from_iter(code.split(' ').filter(|it| !it.starts_with('\'')));
                match tokens[..] {
                    ["&", "mut", _] => Action::Pass(index, Passing::Mutable),
                    ["&", _] => Action::Pass(index, Passing::Shared),
                    [_] => Action::Pass(index, Passing::Owned),
                    _ => Action::Unsupported,
                }
            }
        };
        let are_alike = old.signature.receiver.is_some() == new.signature.receiver.is_some();
        let action = if are_alike && (is_own || !is_generic) {
            action
        } else {
            Action::Unsupported
        };
        let codes = if is_own {
            owner_codes(pair)
        } else {
            self.declared.map(|it| absolute(&it.path))
        };
        Some(step(pair, self.name, codes, action))
    }

    fn assignments(&self) -> Vec<Pair> {
        let Some(first) = self.methods.first() else {
            return Vec::new();
        };
        let [old, new] = self
            .declared
            .map(|it| fields(it).filter(|field| is_public(it, field)));
        let new = Vec::from_iter(new.map(|field| &field.member));
        let assign = |field: &Field| {
            step(
                first,
                self.name,
                owner_codes(first),
                Action::Assign(field.member.clone()),
            )
        };
        old.filter(|field| new.contains(&&field.member))
            .map(assign)
            .collect()
    }
}

/// What one side's results may hold.
struct Results<'a> {
    definitions: Definitions<'a>,
    /// The names of the types that have a lifetime, and a part that can be written through.
    writable: HashSet<&'a str>,
}

impl<'a> Results<'a> {
    fn new(items: &'a Items) -> Self {
        let is_writable = |declared: &&Type| {
            let mut codes = declared.held_codes().into_iter();
            codes.any(|code| code.contains('\'') && spells_writing(code))
        };
        Results {
            definitions: Definitions::new(items),
            writable: items
                .types
                .iter()
                .filter(is_writable)
                .map(Type::name)
                .collect(),
        }
    }

    fn is_writable(&self, function: &Function) -> bool {
        let code = &function.signature.result.code;
        let mut named = Mentions::default();
        named.names.extend(words(code).map(String::from));
        spells_writing(code)
            || !self.writable.is_empty()
                && !self.definitions.reach(&named).is_disjoint(&self.writable)
    }
}

fn spells_writing(code: &str) -> bool {
    words(code)
        .any(|word| WRITABLE.contains(&word) || word.starts_with("Atomic") || word.ends_with("Mut"))
}

fn step(pair: &Pair, type_name: &str, type_codes: [String; 2], action: Action) -> Pair {
    let name = match &action {
        Action::Restart { .. } => format!("self = {}", pair.name),
        Action::Pass(..) | Action::Unsupported => format!("{} on {type_name}", pair.name),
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
