//! Makes generic functions concrete: with the arguments that the configuration lists or the code
//! uses, or else with ones that suit their bounds.

use crate::harness::visitor::VISITOR;
use crate::source::functions::{Function, Supply};
use crate::source::items::{Bound, Impl, Items, Mentions, Parameter, Visibility, absolute};
use crate::source::resolve::{Resolver, exports};
use crate::source::type_facts::is_simple;
use std::collections::{BTreeMap, HashMap};

/// The most instantiations of one name that are taken from the code.
const USE_LIMIT: usize = 4;
const STD: &str = "::veq_runtime::std::";
/// What `i32` implements, so that they say nothing about which type to pick.
const COMMON_TRAITS: &[&str] = &[
    "Sized",
    "Send",
    "Sync",
    "Unpin",
    "Any",
    "Copy",
    "Clone",
    "Debug",
    "Display",
    "ToString",
    "Default",
    "PartialEq",
    "Eq",
    "PartialOrd",
    "Ord",
    "Hash",
    "FromStr",
    "Add",
    "Sub",
    "Mul",
    "Div",
    "Rem",
    "Neg",
    "AddAssign",
    "SubAssign",
    "MulAssign",
    "BitAnd",
    "BitOr",
    "BitXor",
    "Not",
    "Sum",
    "Product",
];

pub struct Instantiator<'a> {
    listed: &'a BTreeMap<String, Vec<String>>,
    /// By the last segment of a name, the arguments that either side gives it.
    used: HashMap<&'a str, Vec<&'a str>>,
    resolvers: [Resolver<'a>; 2],
    implementors: [Vec<Implementor<'a>>; 2],
}

/// Arguments for a function's impl and for the function itself. `None` leaves the choice to veq.
type Choice<'a> = [Option<&'a str>; 2];

impl<'a> Instantiator<'a> {
    pub fn new(items: [&'a Items; 2], listed: &'a BTreeMap<String, Vec<String>>) -> Self {
        let mut used: HashMap<_, Vec<_>> = HashMap::new();
        for (name, arguments) in items.iter().flat_map(|items| &items.uses) {
            let known = used.entry(name.as_str()).or_default();
            if known.len() < USE_LIMIT && !known.contains(&arguments.as_str()) {
                known.push(arguments.as_str());
            }
        }
        let resolvers = items.map(Resolver::new);
        let implementors = [0, 1].map(|side| implementors(items[side], &resolvers[side]));
        Instantiator {
            listed,
            used,
            resolvers,
            implementors,
        }
    }

    /// The concrete forms of a pair. The first keeps the pair's name.
    pub fn instances(&self, name: &str, functions: [&Function; 2]) -> Vec<(String, [Function; 2])> {
        let old = functions[0];
        let owner = old.owner.as_ref().map_or("", |owner| &owner.name);
        let of_impl = self.wanted(owner, &old.impl_parameters);
        let of_function = self.wanted(name, &old.signature.generics);
        let choices = of_impl
            .iter()
            .flat_map(|&first| of_function.iter().map(move |&second| [first, second]));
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
            (
                name,
                [0, 1].map(|side| self.instance(side, functions[side], choice)),
            )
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

    fn instance(&self, side: usize, generic: &Function, choice: Choice) -> Function {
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
        for (parameters, given) in groups.into_iter().zip(choice) {
            let mut given = split(given.unwrap_or_default()).into_iter();
            for parameter in parameters {
                let given = is_named_by_users(parameter).then(|| given.next()).flatten();
                chosen.push((
                    parameter,
                    given.map_or_else(|| self.suitable(side, parameter, generic), String::from),
                ));
            }
        }

        // One choice may be written in terms of others, as `Vec<T>` is for `I: IntoIterator<Item = T>`.
        let concrete = |code: &str| {
            let code = replace_words(code, |word| {
                Some(
                    generic
                        .owner
                        .as_ref()
                        .filter(|_| word == "Self")?
                        .code
                        .as_str(),
                )
            });
            let step = |code: String, _| {
                if !chosen
                    .iter()
                    .any(|(parameter, _)| code.contains(&parameter.name))
                {
                    return code;
                }
                replace_words(&code, |word| {
                    let found = chosen.iter().find(|(parameter, _)| parameter.name == word);
                    found.map(|(_, argument)| argument.as_str())
                })
            };

            replace_words(&(0..=chosen.len()).fold(code, step), |word| {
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

    /// A type or constant that is likely to meet a parameter's bounds, and to show differences.
    fn suitable(&self, side: usize, parameter: &Parameter, function: &Function) -> String {
        match parameter.constant.as_deref() {
            Some("bool") => return "true".into(),
            Some("char") => return "'a'".into(),
            Some(_) => return "4".into(),
            None if closure_bound(parameter).is_some() => return "_".into(),
            None => {}
        }
        // What is written to must be borrowed, so that it can be looked at afterwards.
        let is_borrowed = |written: &String| {
            written.starts_with('&') && written.ends_with(&format!("mut {}", parameter.name))
        };
        let lend = if function.signature.argument_types.iter().any(is_borrowed) {
            ""
        } else {
            "&'static mut "
        };
        let needed: Vec<&str> = parameter
            .bounds
            .iter()
            .map(Bound::name)
            .filter(|name| !COMMON_TRAITS.contains(name))
            .collect();
        let implementor = || {
            let mut all = self.implementors[side]
                .iter()
                .filter(|found| found.is_visible_in(&function.module));
            let found = all.find(|found| {
                !needed.is_empty() && needed.iter().all(|name| found.traits.contains(name))
            })?;
            Some(found.code.clone())
        };
        // The side may have a `Read` of its own.
        let is_own = |bound: &&Bound| {
            self.resolvers[side]
                .find_trait(&function.module, &bound.path)
                .is_some()
        };
        let mut foreign = parameter.bounds.iter().filter(|bound| !is_own(bound));
        let known = foreign.clone().find_map(|bound| std_type(bound, lend));
        known
            .or_else(implementor)
            .or_else(|| foreign.find_map(serde_type))
            .unwrap_or("i32".into())
    }
}

/// A type that needs no generic arguments, and the names of the traits that it implements.
struct Implementor<'a> {
    code: String,
    /// The module inside which `code` can be written.
    scope: &'a [String],
    traits: Vec<&'a str>,
}

impl Implementor<'_> {
    fn is_visible_in(&self, module: &[String]) -> bool {
        module.starts_with(self.scope)
    }
}

/// Most crates that hold data are generic over these, and cannot implement them on simple types.
fn serde_type(bound: &Bound) -> Option<String> {
    match bound.name() {
        "Visitor" | "DeserializeSeed" => Some(format!("crate::{VISITOR}")),
        "Serializer" => Some(format!("&'static mut {STD}fmt::Formatter<'static>")),
        "Deserializer" => {
            Some("::serde::de::value::StringDeserializer<::serde::de::value::Error>".into())
        }
        _ => None,
    }
}

fn std_type(bound: &Bound, lend: &str) -> Option<String> {
    let argument = bound.argument.as_deref().unwrap_or("i32");
    let (vec, string) = (
        |element: &str| format!("{STD}vec::Vec<{element}>"),
        format!("{STD}string::String"),
    );
    let owned = match argument
        .strip_prefix('[')
        .and_then(|rest| rest.strip_suffix(']'))
    {
        Some(element) if !element.contains(';') => vec(element),
        _ if ["str", "Path", "OsStr"]
            .iter()
            .any(|name| argument.ends_with(name) && !argument.starts_with('&')) =>
        {
            string.clone()
        }
        _ => argument.into(),
    };
    Some(match bound.name() {
        "Into" | "From" | "TryInto" | "AsRef" | "Borrow" => owned,
        "AsMut" | "BorrowMut" => format!("{lend}{owned}"),
        "IntoIterator" | "FromIterator" | "Extend" => vec(argument),
        "Iterator" | "DoubleEndedIterator" | "ExactSizeIterator" => {
            format!("{STD}vec::IntoIter<{argument}>")
        }
        "RangeBounds" => format!("({STD}ops::Bound<{argument}>, {STD}ops::Bound<{argument}>)"),
        "Read" | "BufRead" => "&'static [u8]".into(),
        "Write" if bound.path.iter().any(|segment| segment == "fmt") => format!("{lend}{string}"),
        "Write" => format!("{lend}{}", vec("u8")),
        "Hasher" => format!("{lend}::veq_runtime::stand_ins::Recorder"),
        "BuildHasher" => format!("{STD}hash::RandomState"),
        _ => return None,
    })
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

fn closure_bound(parameter: &Parameter) -> Option<crate::source::items::Calls> {
    parameter.bounds.iter().find_map(|bound| bound.calls)
}

fn is_named_by_users(parameter: &Parameter) -> bool {
    parameter.explicit && closure_bound(parameter).is_none()
}

/// The most widely visible come first.
fn implementors<'a>(items: &'a Items, resolver: &Resolver<'a>) -> Vec<Implementor<'a>> {
    let exports = exports(items, resolver);
    let mut found: Vec<Implementor> = Vec::new();
    let (concrete, generic): (Vec<_>, Vec<_>) = items
        .impls
        .iter()
        .partition(|block| block.parameters.is_empty());
    for block in concrete.into_iter().chain(generic) {
        let Some(name) = block.trait_name.as_ref().and_then(|name| name.head.last()) else {
            continue;
        };
        let own = resolver.find_type(&block.module, &block.self_type.head);
        let (code, scope) = match own.filter(|own| !own.generics.needs_arguments) {
            _ if !block.parameters.is_empty() => match std_instance(items, block) {
                Some(code) => (code, &[][..]),
                None => continue,
            },
            Some(own) => match exports.get(&own.path) {
                Some(path) => (
                    absolute(&path.split("::").map(String::from).collect::<Vec<_>>()),
                    &[][..],
                ),
                // A module can name its parent's children, private or not.
                None if own.visibility >= Visibility::Crate => (
                    absolute(&own.path),
                    &own.path[..own.path.len().saturating_sub(2)],
                ),
                None => (absolute(&own.path), own.module()),
            },
            None if words(&block.self_type.code).all(|word| is_simple(&Mentions::of(word))) => {
                (block.self_type.code.clone(), &[][..])
            }
            None => (block.self_type.code.clone(), &block.module[..]),
        };
        match found.iter_mut().find(|known| known.code == code) {
            Some(known) => known.traits.push(name),
            None => found.push(Implementor {
                code,
                scope,
                traits: vec![name],
            }),
        }
    }
    found.sort_by_key(|implementor| implementor.scope.len());
    found
}

/// The type of a generic impl for one of std's types, such as `Range<T>`. rustc infers its arguments.
fn std_instance(items: &Items, block: &Impl) -> Option<String> {
    let (name, arguments) = block.self_type.code.split_once(" < ")?;
    let module = items
        .modules
        .iter()
        .find(|module| module.path == block.module)?;
    let import = module
        .imports
        .iter()
        .find(|import| import.name.as_deref() == Some(name))?;
    let (library, path) = import.path.split_first()?;
    let is_parameter = |word: &str| block.parameters.iter().any(|it| it.name == word);
    let is_plain = words(arguments).all(is_parameter);
    let arguments = replace_words(arguments, |word| is_parameter(word).then_some("_"));
    (is_plain && ["alloc", "core", "std"].contains(&library.as_str()))
        .then(|| format!("{STD}{}<{arguments}", path.join("::")))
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

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|character| !is_in_word(character))
        .filter(|word| !word.is_empty())
}

fn replace_words<'a>(code: &'a str, replacement: impl Fn(&str) -> Option<&'a str>) -> String {
    let replace = |piece: &'a str| {
        let word = piece.trim_end_matches(|character| !is_in_word(character));
        [replacement(word).unwrap_or(word), &piece[word.len()..]]
    };
    code.split_inclusive(|character| !is_in_word(character))
        .flat_map(replace)
        .collect()
}

/// A type's code, without the paths that make it valid anywhere.
fn shown(code: &str) -> String {
    let paths = ["vec::", "marker::", "fmt::", "string::", "ops::", "hash::"]
        .map(|module| format!("{STD}{module}"));
    let noise = paths.iter().map(String::as_str).chain([
        "::veq_runtime::stand_ins::",
        "crate::",
        "r#",
        "'static ",
    ]);
    crate::source::summaries::compact(
        &noise.fold(code.to_string(), |code, noise| code.replace(noise, "")),
    )
}
