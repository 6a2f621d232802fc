//! What is known of std. Generic code may call any impl of the types that it is given, so each list
//! here names code that surely does not. Leaving something out only makes more things "changed".

use crate::mir::{Path, Qualifier};

pub const CRATES: [&str; 3] = ["alloc", "core", "std"];

/// The types and traits that need no import.
pub const PRELUDE: [&str; 58] = [
    "AsMut",
    "AsRef",
    "AsyncFn",
    "AsyncFnMut",
    "AsyncFnOnce",
    "Box",
    "Clone",
    "Copy",
    "Default",
    "DoubleEndedIterator",
    "Drop",
    "Eq",
    "ExactSizeIterator",
    "Extend",
    "Fn",
    "FnMut",
    "FnOnce",
    "From",
    "FromIterator",
    "Future",
    "Into",
    "IntoFuture",
    "IntoIterator",
    "Iterator",
    "Option",
    "Ord",
    "PartialEq",
    "PartialOrd",
    "Result",
    "Send",
    "Sized",
    "String",
    "Sync",
    "ToOwned",
    "ToString",
    "TryFrom",
    "TryInto",
    "Unpin",
    "Vec",
    "bool",
    "char",
    "f16",
    "f32",
    "f64",
    "f128",
    "i8",
    "i16",
    "i32",
    "i64",
    "i128",
    "isize",
    "str",
    "u8",
    "u16",
    "u32",
    "u64",
    "u128",
    "usize",
];

/// The modules in which std has no other item under a name of the prelude.
const PRELUDE_MODULES: [&str; 15] = [
    "borrow",
    "boxed",
    "clone",
    "cmp",
    "convert",
    "default",
    "future",
    "iter",
    "marker",
    "ops",
    "option",
    "primitive",
    "result",
    "string",
    "vec",
];

/// A path of std without what only depends on the way to its item.
pub fn canonical(path: &[String]) -> &[String] {
    let is_among = |names: &[&str], name: &String| names.contains(&name.as_str());
    match path {
        [_, module, name] if is_among(&PRELUDE_MODULES, module) && is_among(&PRELUDE, name) => {
            &path[2..]
        }
        // `core` and `std` each have a `PanicInfo` of their own.
        [first, module, _, ..] if is_among(&CRATES, first) && module != "panic" => &path[1..],
        _ => path,
    }
}

/// The types that do nothing with what they hold, when they are dropped, but drop it.
const CONTAINERS: [&str; 27] = [
    "Arc",
    "BTreeMap",
    "BTreeSet",
    "Bound",
    "Box",
    "Cell",
    "ControlFlow",
    "HashMap",
    "HashSet",
    "IntoIter",
    "Iter",
    "IterMut",
    "ManuallyDrop",
    "MaybeUninit",
    "Mutex",
    "NonNull",
    "Option",
    "PhantomData",
    "Pin",
    "Poll",
    "Range",
    "Rc",
    "RefCell",
    "Result",
    "UnsafeCell",
    "Vec",
    "VecDeque",
];

/// The types and modules whose functions in [`UNBOUNDED`] need no trait of their parameters.
const OWNERS: [&str; 8] = [
    "Box",
    "ControlFlow",
    "Option",
    "Result",
    "Vec",
    "mem",
    "ptr",
    "slice",
];

const UNBOUNDED: [&str; 58] = [
    "Break",
    "Continue",
    "Err",
    "None",
    "Ok",
    "Some",
    "and_then",
    "as_mut",
    "as_mut_ptr",
    "as_mut_slice",
    "as_ptr",
    "as_ref",
    "as_slice",
    "capacity",
    "clear",
    "drop",
    "first",
    "first_mut",
    "forget",
    "from_raw",
    "get",
    "get_mut",
    "insert",
    "into_raw",
    "is_empty",
    "is_err",
    "is_none",
    "is_ok",
    "is_some",
    "iter",
    "iter_mut",
    "last",
    "last_mut",
    "len",
    "map",
    "map_err",
    "map_or",
    "map_or_else",
    "new",
    "ok",
    "ok_or",
    "ok_or_else",
    "pop",
    "push",
    "remove",
    "replace",
    "reserve",
    "reserve_exact",
    "size_of",
    "split_at",
    "split_at_mut",
    "split_first",
    "split_last",
    "swap",
    "swap_remove",
    "truncate",
    "unwrap_or",
    "with_capacity",
];

/// As (type, trait, method), the impls that need no trait of the type's parameters.
const UNBOUNDED_IMPLS: [(&str, &str, &str); 9] = [
    ("Iter", "Iterator", "next"),
    ("IterMut", "Iterator", "next"),
    ("Option", "FromResidual", "from_residual"),
    ("Option", "Try", "branch"),
    ("Result", "Try", "branch"),
    ("Vec", "Deref", "deref"),
    ("Vec", "DerefMut", "deref_mut"),
    ("Vec", "Index", "index"),
    ("Vec", "IndexMut", "index_mut"),
];

/// As (trait, method), those that every impl must write. Where std has a blanket impl, as for
/// references, it calls the same method or nothing.
const REQUIRED: [(&str, &str); 22] = [
    ("Add", "add"),
    ("AsRef", "as_ref"),
    ("Clone", "clone"),
    ("Debug", "fmt"),
    ("Default", "default"),
    ("Deref", "deref"),
    ("DerefMut", "deref_mut"),
    ("Display", "fmt"),
    ("DoubleEndedIterator", "next_back"),
    ("Extend", "extend"),
    ("From", "from"),
    ("FromIterator", "from_iter"),
    ("Hash", "hash"),
    ("Index", "index"),
    ("IndexMut", "index_mut"),
    ("IntoIterator", "into_iter"),
    ("Iterator", "next"),
    ("Mul", "mul"),
    ("Ord", "cmp"),
    ("PartialEq", "eq"),
    ("PartialOrd", "partial_cmp"),
    ("Sub", "sub"),
];

/// For a trait, every method that std's impls of it for containers, references, slices and tuples
/// may call on their contents, and that its provided methods may call.
const FORWARDED: [(&str, &[&str]); 9] = [
    ("Clone", CLONING),
    ("Debug", FORMATTING),
    ("Default", &["default"]),
    ("Display", FORMATTING),
    ("Hash", &["hash", "hash_slice"]),
    ("Ord", ORDERING),
    ("PartialEq", &["eq", "ne"]),
    ("PartialOrd", ORDERING),
    ("ToString", FORMATTING),
];
const CLONING: &[&str] = &["clone", "clone_from"];
const FORMATTING: &[&str] = &["fmt", "to_string"];
const ORDERING: &[&str] = &[
    "clamp",
    "cmp",
    "eq",
    "ge",
    "gt",
    "le",
    "lt",
    "max",
    "min",
    "ne",
    "partial_cmp",
];

/// The containers whose impls of those traits call no other trait.
const FORWARDING: [&str; 9] = [
    "Arc", "BTreeMap", "BTreeSet", "Box", "Option", "Rc", "Result", "Vec", "VecDeque",
];

/// As (type or module, function), those that only format their arguments.
const FORMATTERS: [(&str, &str); 5] = [
    ("Argument", "new_debug"),
    ("Argument", "new_display"),
    ("Result", "expect"),
    ("Result", "unwrap"),
    ("panicking", "assert_failed"),
];

/// Which of a type's impls may be called by the code that it is given to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Escape {
    /// Only its `Drop`.
    None,
    /// Those of other crates' traits that have these methods.
    Methods(&'static [&'static str]),
    Any,
}

impl Escape {
    pub const CLONED: Escape = Escape::Methods(CLONING);
    pub const FORMATTED: Escape = Escape::Methods(FORMATTING);
}

/// The names through which code can learn a source position other than by a macro.
const POSITIONS: [&str; 5] = [
    "Backtrace",
    "Location",
    "PanicHookInfo",
    "PanicInfo",
    "caller_location",
];

/// No code of std does otherwise for a type because it has one of these traits.
pub const UNSPECIALISED: [&str; 13] = [
    "AsMut",
    "AsRef",
    "Debug",
    "Default",
    "Display",
    "Error",
    "From",
    "FromStr",
    "Hash",
    "Ord",
    "PartialEq",
    "PartialOrd",
    "StructuralPartialEq",
];

/// Whether a type of std holds no cell and only frees memory when dropped, if that is so of its arguments.
pub fn is_inert_type(path: &[String]) -> bool {
    const NAMES: [&str; 16] = [
        "BTreeMap",
        "BTreeSet",
        "Box",
        "Duration",
        "HashMap",
        "HashSet",
        "Option",
        "PathBuf",
        "PhantomData",
        "Range",
        "RangeInclusive",
        "Result",
        "String",
        "Vec",
        "VecDeque",
        "Wrapping",
    ];
    // `io::Result` hides an error that may be the user's.
    let is_alias =
        path.len() > 1 && path[path.len() - 1] == "Result" && path[path.len() - 2] != "result";
    let name = path[path.len() - 1].as_str();
    !is_alias && (is_primitive(name) || NAMES.contains(&name))
}

pub fn is_container(name: &str) -> bool {
    CONTAINERS.contains(&name)
}

pub fn reads_positions(path: &Path) -> bool {
    path.names().any(|name| POSITIONS.contains(&name))
}

/// How the generic arguments of a path into std escape, if the whole escapes so.
pub fn escape_of_arguments(path: &Path, whole: Escape) -> Escape {
    let names: Vec<&str> = path.names().collect();
    match (whole, &names[..]) {
        (Escape::None, _) if is_inert(path) => Escape::None,
        (Escape::None, &[.., owner, name]) if FORMATTERS.contains(&(owner, name)) => {
            Escape::FORMATTED
        }
        (Escape::Methods(_), [.., name]) if FORWARDING.contains(name) => whole,
        _ => Escape::Any,
    }
}

/// How the type in `<Type as Trait>::method` escapes, for a trait of std with no arguments.
pub fn forwarded(of_trait: &Path) -> Option<Escape> {
    let own = of_trait.segments.last()?;
    let (_, methods) = FORWARDED.iter().find(|(name, _)| *name == own.name)?;
    Some(Escape::Methods(methods)).filter(|_| own.arguments.is_empty())
}

/// Whether a path into std is a type or a function that calls no impl of its arguments.
fn is_inert(path: &Path) -> bool {
    let names: Vec<&str> = path.names().collect();
    match names[..] {
        [_, "slice" | "vec", "Iter" | "IterMut" | "IntoIter"] => true,
        [.., "Iter" | "IterMut" | "IntoIter"] => false,
        [.., name] if is_container(name) => true,
        [_, "slice", "", name] => UNBOUNDED.contains(&name),
        [.., owner, name] => OWNERS.contains(&owner) && UNBOUNDED.contains(&name),
        _ => false,
    }
}

/// The same for a method of a trait of std, on a type of std.
pub fn is_inert_impl(qualifier: &Qualifier, method: &str) -> bool {
    let (Some(own), Some(of_trait)) = (qualifier.head(), qualifier.of_trait.first()) else {
        return false;
    };
    let names = (last(own), last(of_trait), method);
    if names == ("Result", "FromResidual", "from_residual") {
        // `?` converts an error to its own type by doing nothing.
        return qualifier.ends_alike;
    }
    is_inert(own) && UNBOUNDED_IMPLS.contains(&names)
}

/// Whether a method that the lists above name is of a trait like `PartialEq<Rhs = Self>`.
pub fn defaults_to_self(method: &str) -> bool {
    ORDERING.contains(&method) || ["add", "mul", "sub"].contains(&method)
}

pub fn is_required(of_trait: &Path, method: &str) -> bool {
    REQUIRED.contains(&(last(of_trait), method))
}

fn last<'a>(path: &Path<'a>) -> &'a str {
    path.names().last().unwrap_or_default()
}

pub fn is_primitive(name: &str) -> bool {
    name.starts_with(char::is_lowercase) && PRELUDE.contains(&name)
}
