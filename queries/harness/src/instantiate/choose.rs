//! Picks an argument for a generic parameter from its bounds. A poor pick does not compile.

use super::siblings::{Related, Siblings};
use super::{SERIALIZER, STD, VISITOR, awkward, closure_bound};
use veq_core::Trial;
use veq_items::api::Reach;
use veq_items::syntax::functions::Function;
use veq_items::syntax::items::{
    Bound, Impl, Items, Mentions, Parameter, Returns, Visibility, absolute,
};
use veq_items::syntax::resolve::Resolver;
use veq_items::words::{replace_words, words};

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

/// What one side has to choose from.
pub struct Chooser<'a> {
    resolver: Resolver<'a>,
    items: &'a Items,
    implementors: Vec<Implementor<'a>>,
    siblings: Siblings<'a>,
}

impl<'a> Chooser<'a> {
    pub fn new(items: &'a Items, public: &Reach) -> Self {
        let resolver = Resolver::new(items);
        Chooser {
            implementors: implementors(items, public, &resolver),
            siblings: Siblings::new(items, &resolver),
            items,
            resolver,
        }
    }

    pub fn has_default(&self, parameter: &Parameter, function: &Function) -> bool {
        self.related(parameter, function).default.is_some()
    }

    /// What a trial gives the parameter, if anything.
    pub fn awkward(
        &self,
        trial: Trial,
        parameter: &Parameter,
        function: &Function,
    ) -> Option<&'static str> {
        let related = self.related(parameter, function).parameters;
        let bounds = Vec::from_iter(related.iter().flat_map(|(other, _)| &other.bounds));
        let argument = awkward::argument(trial, parameter, &bounds)?;
        // A lazy result may drop its values after the call.
        let is_lazy =
            function.lazy.has_iterator() || function.signature.returns == Returns::Deferred;
        // A hasher or a writer stays what it is for the methods that only pass it on.
        let has_role = bounds
            .iter()
            .any(|bound| !COMMON_TRAITS.contains(&bound.name()));
        let mut own = parameter.bounds.iter();
        if own.any(|bound| self.is_own(bound, &function.module))
            || has_role
            || trial == Trial::Drops && is_lazy
        {
            return None;
        }
        Some(argument)
    }

    /// The declared default, or else what suits the type's other impls too, or else this one.
    pub fn ordinary(&self, parameter: &Parameter, function: &Function) -> String {
        let related = self.related(parameter, function);
        let bounds = || parameter.bounds.iter();
        if let Some(default) = related.default
            && (parameter.constant.is_some() || can_be_built(&default))
            && bounds().all(|bound| self.may_meet(&default, bound, &function.module))
        {
            return default;
        }
        let has_role = |other: &Parameter| {
            let mut bounds = other.bounds.iter();
            bounds.any(|bound| !COMMON_TRAITS.contains(&bound.name()))
        };
        // A bound's arguments are in the terms of its own impl.
        let is_portable = |other: &Parameter| {
            let mut arguments = other.bounds.iter().flat_map(|bound| &bound.argument);
            closure_bound(other).is_none()
                && arguments.all(|it| words(it).all(|word| Mentions::of(word).is_simple()))
        };
        let mut others = related.parameters.into_iter();
        if !has_role(parameter)
            && let Some((other, module)) = others.find(|(it, _)| has_role(it) && is_portable(it))
        {
            let shared = self.suitable(other, module, function);
            if bounds().all(|bound| self.surely_meets(&shared, bound)) {
                return shared;
            }
        }
        self.suitable(parameter, &function.module, function)
    }

    fn related(&self, parameter: &Parameter, function: &Function) -> Related<'a> {
        let related = self.siblings.of(parameter, function, &self.resolver);
        related.unwrap_or_default()
    }

    fn is_own(&self, bound: &Bound, module: &[String]) -> bool {
        self.resolver.find_trait(module, &bound.path).is_some()
    }

    /// Whether nothing that veq knows speaks against it.
    fn may_meet(&self, code: &str, bound: &Bound, module: &[String]) -> bool {
        if self.is_own(bound, module) || code.starts_with("crate") {
            return self.surely_meets(code, bound);
        }
        awkward::implements(code, bound).unwrap_or(true)
    }

    fn surely_meets(&self, code: &str, bound: &Bound) -> bool {
        let name = bound.name();
        let head = words(code.split('<').next().unwrap_or(code)).last();
        let is_of_std = code.starts_with(STD) || code.starts_with("&'static [");
        let is_written = self
            .items
            .impls
            .iter()
            .chain(&self.items.derived)
            .any(|block| {
                let target = block.self_type.head.last().map(String::as_str);
                let is_blanket = block.parameters.iter().any(|it| Some(&*it.name) == target);
                let implemented = block.trait_name.as_ref().and_then(|it| it.head.last());
                implemented.is_some_and(|it| it == name) && (target == head || is_blanket)
            });
        let mut types = self.items.types.iter().filter(|it| Some(it.name()) == head);
        ["Sized", "Send", "Sync", "Unpin", "Any"].contains(&name)
            || is_of_std && ["Clone", "Debug", "Default"].contains(&name)
            || is_written
            || types.any(|declared| declared.derives.iter().any(|it| it == name))
    }

    /// A type or constant that is likely to meet a parameter's bounds, and to show differences.
    /// The bounds are written in `module`.
    fn suitable(&self, parameter: &Parameter, module: &[String], function: &Function) -> String {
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
            let mut all = self
                .implementors
                .iter()
                .filter(|found| found.is_visible_in(&function.module));
            let found = all.find(|found| {
                !needed.is_empty() && needed.iter().all(|name| found.traits.contains(name))
            })?;
            Some(found.code.clone())
        };
        // The side may have a `Read` of its own.
        let bounds = parameter.bounds.iter();
        let mut foreign = bounds.filter(|bound| !self.is_own(bound, module));
        let known = foreign.clone().find_map(|bound| std_type(bound, lend));
        known
            .or_else(implementor)
            .or_else(|| foreign.find_map(serde_type))
            .unwrap_or("i32".into())
    }
}

/// Whether a type is likely to have a codec, which an argument of one of the side's types needs.
fn can_be_built(code: &str) -> bool {
    let head = code.split('<').next().unwrap_or(code).trim_end();
    head.starts_with("crate")
        || head.ends_with("BuildHasherDefault")
        || words(head).all(|word| Mentions::of(word).is_simple())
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
        "Serializer" => Some(format!("crate::{SERIALIZER}")),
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
        "BuildHasher" => format!("{STD}hash::BuildHasherDefault<{STD}hash::DefaultHasher>"),
        _ => return None,
    })
}

/// The most widely visible come first.
fn implementors<'a>(
    items: &'a Items,
    public: &Reach,
    resolver: &Resolver<'a>,
) -> Vec<Implementor<'a>> {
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
            Some(own) => match public.type_paths.get(&own.path) {
                Some(path) => (absolute(path), &[][..]),
                // A module can name its parent's children, private or not.
                None if own.visibility >= Visibility::Crate => (
                    absolute(&own.path),
                    &own.path[..own.path.len().saturating_sub(2)],
                ),
                None => (absolute(&own.path), own.module()),
            },
            None if words(&block.self_type.code).all(|word| Mentions::of(word).is_simple()) => {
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
