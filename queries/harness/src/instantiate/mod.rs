//! Makes generic functions concrete: with the arguments that the configuration lists or the code
//! uses, or else with ones that suit their bounds.

mod awkward;
mod choose;
mod siblings;

use choose::Chooser;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use veq_core::Trial;
use veq_db::settings::Rules;
use veq_items::api::Reach;
use veq_items::syntax::functions::{Function, Supply};
use veq_items::syntax::items::{Calls, Items, Parameter};
use veq_items::words::{compact, replace_words, words};

/// A type in the crate root, whose `Ok` is a text of all that it was given.
pub const SERIALIZER: &str = "VeqSerializer";
/// A type in the crate root, whose `Value` is a text of all that it was shown.
pub const VISITOR: &str = "VeqVisitor";

/// The most instantiations of one name that are taken from the code.
const USE_LIMIT: usize = 4;
const RUNTIME: &str = "::veq_runtime::";
const STD: &str = "::veq_runtime::std::";

pub struct Instantiator<'a> {
    listed: &'a BTreeMap<String, Vec<String>>,
    /// By the last segment of a name, the arguments that either side gives it.
    used: HashMap<&'a str, Vec<&'a str>>,
    choosers: [Chooser<'a>; 2],
    trial: Option<Trial>,
}

/// Arguments for a function's impl and for the function itself. `None` leaves the choice to veq.
type Choice<'a> = [Option<&'a str>; 2];

impl<'a> Instantiator<'a> {
    pub fn new(items: [&'a Items; 2], public: [&Reach; 2], rules: &'a Rules) -> Self {
        let mut used: HashMap<_, Vec<_>> = HashMap::new();
        for (name, arguments) in items.iter().flat_map(|items| &items.uses) {
            let known = used.entry(name.as_str()).or_default();
            if known.len() < USE_LIMIT && !known.contains(&arguments.as_str()) {
                known.push(arguments.as_str());
            }
        }
        Instantiator {
            listed: &rules.instantiate,
            trial: rules.trial,
            used,
            choosers: [0, 1].map(|side| Chooser::new(items[side], public[side])),
        }
    }

    /// The concrete forms of a pair. The first keeps the pair's name.
    pub fn instances(&self, name: &str, functions: [&Function; 2]) -> Vec<(String, [Function; 2])> {
        let old = functions[0];
        let owner = old.owner.as_ref().map_or("", |owner| &owner.name);
        let mut of_impl = match old.reserve {
            // What the code uses are its aliases' arguments.
            Some(_) if !self.listed.contains_key(owner) => vec![None],
            _ => self.wanted(owner, &old.impl_parameters),
        };
        let is_listed = [owner, name].map(|name| self.listed.contains_key(name));
        let has_default = |parameter| self.choosers[0].has_default(parameter, old);
        if !is_listed[0] && of_impl != [None] && old.impl_parameters.iter().any(has_default) {
            of_impl.insert(0, None);
        }
        let of_function = self.wanted(name, &old.signature.generics);
        let choices = of_impl
            .iter()
            .flat_map(|&first| of_function.iter().map(move |&second| [first, second]));
        let first = [of_impl[0], of_function[0]];
        let instance = |(index, choice): (usize, Choice)| {
            let [for_impl, for_function] =
                choice.map(|given| given.map(|given| format!("<{given}>")));
            let name = match index {
                0 => name.to_string(),
                _ => {
                    name.replacen(
                        owner,
                        &format!("{owner}{}", for_impl.unwrap_or_default()),
                        1,
                    ) + &for_function.map_or(String::new(), |given| format!("::{given}"))
                }
            };
            // Only the first instance has trials, and not of the arguments that the user lists.
            let is_open = [0, 1].map(|group| !is_listed[group] && choice[group] == first[group]);
            let instance = |side: usize| {
                let generic = functions[side];
                let mut function = self.instance(side, generic, choice, None);
                if index == 0 {
                    function.trials = self.trials(side, generic, is_open);
                }
                match self.trial.filter(|_| generic.is_generic()) {
                    Some(trial) => {
                        let tried = self.instance(side, generic, choice, Some((trial, is_open)));
                        in_place_of(function, tried)
                    }
                    None => function,
                }
            };
            (name, [0, 1].map(instance))
        };
        choices.enumerate().map(instance).collect()
    }

    fn wanted(&self, name: &str, parameters: &[Parameter]) -> Vec<Option<&'a str>> {
        let count = parameters
            .iter()
            .filter(|parameter| is_named_by_users(parameter))
            .count();
        let mut wanted: Vec<&str> = match self.listed.get(name) {
            Some(listed) => listed.iter().map(String::as_str).collect(),
            None => {
                let used = self
                    .used
                    .get(name.rsplit("::").next().unwrap_or(name))
                    .into_iter()
                    .flatten();
                used.copied()
                    .filter(|arguments| split(arguments).len() == count)
                    .collect()
            }
        };
        wanted.retain(|_| count > 0);
        if wanted.is_empty() {
            vec![None]
        } else {
            wanted.into_iter().map(Some).collect()
        }
    }

    /// The trials that have an argument for some parameter in the groups that are open.
    fn trials(&self, side: usize, generic: &Function, is_open: [bool; 2]) -> BTreeSet<Trial> {
        let groups = [&generic.impl_parameters, &generic.signature.generics];
        let open = groups
            .into_iter()
            .zip(is_open)
            .filter(|(_, is_open)| *is_open);
        let mut trials = BTreeSet::new();
        for parameter in open.flat_map(|(parameters, _)| parameters) {
            let awkward = |trial| self.choosers[side].awkward(trial, parameter, generic);
            trials.extend(Trial::ALL.into_iter().filter(|it| awkward(*it).is_some()));
        }
        trials
    }

    /// A trial comes with the groups of parameters that it may choose for.
    fn instance(
        &self,
        side: usize,
        generic: &Function,
        choice: Choice,
        trial: Option<(Trial, [bool; 2])>,
    ) -> Function {
        let mut function = generic.clone();
        let signature = &generic.signature;
        if generic.impl_parameters.is_empty()
            && signature.generics.is_empty()
            && generic.inferred.is_empty()
            && !generic.callee.contains("Self")
        {
            return function;
        }
        let groups = [&generic.impl_parameters, &signature.generics];
        let mut chosen: Vec<(&Parameter, String)> = Vec::new();
        let chooser = &self.choosers[side];
        for (group, (parameters, given)) in groups.into_iter().zip(choice).enumerate() {
            let mut given = split(given.unwrap_or_default()).into_iter();
            let trial = trial.filter(|(_, is_open)| is_open[group]);
            for parameter in parameters {
                let given = is_named_by_users(parameter).then(|| given.next()).flatten();
                let tried = trial.and_then(|(trial, _)| chooser.awkward(trial, parameter, generic));
                function.counts_drops |= tried == Some(awkward::COUNTED);
                let argument = match tried.or(given) {
                    Some(argument) => argument.into(),
                    None => chooser.ordinary(parameter, generic),
                };
                chosen.push((parameter, argument));
            }
        }

        // One choice may be written in terms of others, as `Vec<T>` is for `I: IntoIterator<Item = T>`.
        let concrete = |code: &str| {
            let owner = generic.owner.iter().map(|owner| ("Self", &owner.code));
            let arguments = chosen
                .iter()
                .map(|(parameter, argument)| (&parameter.name[..], argument));
            let meanings: Vec<(&str, &String)> = owner.chain(arguments).collect();
            let step = |code: String, _| {
                if !meanings.iter().any(|(name, _)| code.contains(name)) {
                    return code;
                }
                replace_words(&code, |word| {
                    let found = meanings.iter().find(|(name, _)| *name == word);
                    found.map(|(_, meaning)| meaning.as_str())
                })
            };
            replace_words(&(0..=meanings.len()).fold(code.into(), step), |word| {
                generic
                    .inferred
                    .iter()
                    .any(|name| name == word)
                    .then_some("_")
            })
        };

        let explicit = signature
            .generics
            .iter()
            .filter(|parameter| parameter.explicit);
        let explicit: Vec<String> = explicit
            .map(|parameter| concrete(&parameter.name))
            .collect();
        function.callee = concrete(&generic.callee)
            + &if explicit.is_empty() {
                String::new()
            } else {
                format!("::<{}>", explicit.join(", "))
            };
        function.supplies = signature
            .argument_types
            .iter()
            .map(|written| supply(written, &signature.generics, concrete))
            .collect();
        if let Some(owner) = function
            .owner
            .as_mut()
            .filter(|owner| concrete(&owner.code) != owner.code)
        {
            let arguments: Vec<String> = generic
                .impl_parameters
                .iter()
                .map(|parameter| shown(&concrete(&parameter.name)))
                .collect();
            owner.name = format!("{}<{}>", owner.name, arguments.join(", "));
            owner.code = concrete(&owner.code);
        }
        for (parameter, _) in chosen
            .iter()
            .filter(|(parameter, _)| closure_bound(parameter).is_none())
        {
            let argument = shown(&concrete(&parameter.name));
            function
                .signature
                .mentions
                .names
                .extend(words(&argument).map(String::from));
            let label = match parameter.bounds.first().filter(|_| !parameter.explicit) {
                Some(bound) => format!("impl {}", bound.name()),
                None => parameter.name.clone(),
            };
            function.instantiation.push(format!("{label} = {argument}"));
        }
        function
    }
}

/// A trial's instance under the names of the ordinary one, whose verdict it bears on.
fn in_place_of(ordinary: Function, mut tried: Function) -> Function {
    if let (Some(owner), Some(named)) = (&mut tried.owner, ordinary.owner) {
        owner.name = named.name;
    }
    tried.trials = ordinary.trials;
    tried
}

/// How the argument of this type is made.
fn supply(written: &str, parameters: &[Parameter], concrete: impl Fn(&str) -> String) -> Supply {
    for parameter in parameters {
        let borrow = written
            .strip_suffix(parameter.name.as_str())
            .map(|before| before.replace("'static", "").replace(' ', ""));
        if let (Some(calls), Some(borrow @ ("" | "&" | "&mut"))) =
            (closure_bound(parameter), borrow.as_deref())
        {
            let has = |name| parameter.bounds.iter().any(|bound| bound.name() == name);
            return Supply::Closure {
                borrow: borrow.into(),
                calls,
                once: has("FnOnce") && !has("Clone") && !has("Copy"),
            };
        }
    }
    let is_anonymous = |word: &str| {
        parameters
            .iter()
            .any(|parameter| !parameter.explicit && parameter.name == word)
    };
    if words(written).any(is_anonymous) {
        Supply::Typed(concrete(written))
    } else {
        Supply::Inferred
    }
}

fn closure_bound(parameter: &Parameter) -> Option<Calls> {
    parameter.bounds.iter().find_map(|bound| bound.calls)
}

fn is_named_by_users(parameter: &Parameter) -> bool {
    parameter.explicit && closure_bound(parameter).is_none()
}

/// The arguments in a list, which may have commas of their own.
fn split(list: &str) -> Vec<&str> {
    let mut depth = 0;
    let is_separator = |character: char| {
        depth += i32::from("<([".contains(character)) - i32::from(">)]".contains(character));
        character == ',' && depth == 0
    };
    list.split(is_separator)
        .map(str::trim)
        .filter(|argument| !argument.is_empty())
        .collect()
}

/// A type's code, without the paths that make it valid anywhere.
fn shown(code: &str) -> String {
    let mut plain = String::new();
    let mut pieces = code.split(RUNTIME);
    plain.extend(pieces.next());
    for mut piece in pieces {
        while let Some((module, rest)) = piece.split_once("::")
            && module.chars().all(|it| it.is_lowercase() || it == '_')
        {
            piece = rest;
        }
        plain += piece;
    }
    let noise = ["crate::", "r#", "'static "].into_iter();
    compact(&noise.fold(plain, |code, noise| code.replace(noise, "")))
}
