//! Picks an argument for a generic parameter from its bounds. A poor pick does not compile.

use super::{SERIALIZER, STD, VISITOR, closure_bound};
use veq_items::api::Reach;
use veq_items::syntax::functions::Function;
use veq_items::syntax::items::{Bound, Impl, Items, Mentions, Parameter, Visibility, absolute};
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
    implementors: Vec<Implementor<'a>>,
}

impl<'a> Chooser<'a> {
    pub fn new(items: &'a Items, public: &Reach) -> Self {
        let resolver = Resolver::new(items);
        Chooser {
            implementors: implementors(items, public, &resolver),
            resolver,
        }
    }

    /// A type or constant that is likely to meet a parameter's bounds, and to show differences.
    pub fn suitable(&self, parameter: &Parameter, function: &Function) -> String {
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
        let is_own = |bound: &&Bound| {
            self.resolver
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
        "BuildHasher" => format!("{STD}hash::RandomState"),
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
