//! What is taken for granted of std's types and functions. Every list says what is allowed.

use veq_mir::{Kind, Type};

/// These hold no cell and only free memory when dropped, if that is so of their arguments. Their
/// impls of std's traits depend on nothing but the value.
const PLAIN: [&str; 30] = [
    "std::array::TryFromSliceError",
    "std::borrow::Cow",
    "std::boxed::Box",
    "std::cmp::Ordering",
    "std::cmp::Reverse",
    "std::collections::BTreeMap",
    "std::collections::BTreeSet",
    "std::collections::VecDeque",
    "std::convert::Infallible",
    "std::fmt::Error",
    "std::io::ErrorKind",
    "std::num::NonZero",
    "std::num::ParseFloatError",
    "std::num::ParseIntError",
    "std::num::TryFromIntError",
    "std::num::Wrapping",
    "std::ops::ControlFlow",
    "std::ops::Range",
    "std::ops::RangeFrom",
    "std::ops::RangeFull",
    "std::ops::RangeInclusive",
    "std::ops::RangeTo",
    "std::option::Option",
    "std::path::Path",
    "std::path::PathBuf",
    "std::result::Result",
    "std::str::Utf8Error",
    "std::string::String",
    "std::time::Duration",
    "std::vec::Vec",
];

/// The same but for the impls.
const CONTAINERS: [&str; 6] = [
    "std::array::IntoIter",
    "std::iter::Repeat",
    "std::iter::RepeatN",
    "std::collections::HashMap",
    "std::collections::HashSet",
    "std::vec::IntoIter",
];

/// These own nothing, whatever their arguments are.
const BORROWERS: [&str; 13] = [
    "std::slice::Chunks",
    "std::slice::ChunksExact",
    "std::slice::Windows",
    "std::str::Lines",
    "std::str::SplitWhitespace",
    "std::fmt::Arguments",
    "std::marker::PhantomData",
    "std::ptr::NonNull",
    "std::slice::Iter",
    "std::slice::IterMut",
    "std::str::Bytes",
    "std::str::CharIndices",
    "std::str::Chars",
];

/// The library keeps the arguments of these in their first fields, and they drop them in that order.
const ADAPTERS: [&str; 9] = [
    "std::iter::Cloned",
    "std::iter::Copied",
    "std::iter::Enumerate",
    "std::iter::Filter",
    "std::iter::FilterMap",
    "std::iter::Map",
    "std::iter::Rev",
    "std::iter::Take",
    "std::iter::Zip",
];

/// Iterators that only step through memory or numbers, and cannot panic.
const INDEXED: [&str; 6] = [
    "std::ops::Range",
    "std::ops::RangeInclusive",
    "std::slice::Iter",
    "std::slice::IterMut",
    "std::str::Bytes",
    "std::str::Chars",
];

/// Further iterators whose provided methods do what their defaults do.
const SOURCES: [&str; 16] = [
    "std::array::IntoIter",
    "std::ops::RangeFrom",
    "std::collections::btree_map::Iter",
    "std::collections::btree_set::Iter",
    "std::collections::hash_map::Iter",
    "std::collections::hash_map::Keys",
    "std::collections::hash_map::Values",
    "std::collections::hash_set::Iter",
    "std::collections::vec_deque::Iter",
    "std::slice::Chunks",
    "std::slice::ChunksExact",
    "std::slice::Windows",
    "std::str::CharIndices",
    "std::str::Lines",
    "std::str::SplitWhitespace",
    "std::vec::IntoIter",
];

/// These start a panic.
const PANICS: [&str; 12] = [
    "std::option::expect_failed",
    "std::option::unwrap_failed",
    "std::panicking::assert_failed",
    "std::panicking::panic",
    "std::panicking::panic_display",
    "std::panicking::panic_explicit",
    "std::panicking::panic_fmt",
    "std::panicking::panic_str_2015",
    "std::panicking::unreachable_display",
    "std::rt::begin_panic",
    "std::rt::panic_display",
    "std::rt::panic_fmt",
];

/// On plain types these always return, change nothing, and give a number or a plain enum that depends
/// only on what their arguments hold.
const PURE: [&str; 36] = [
    "<_ as std::cmp::Ord>::cmp",
    "<_ as std::cmp::PartialEq>::eq",
    "<_ as std::cmp::PartialOrd>::ge",
    "<_ as std::cmp::PartialOrd>::gt",
    "<_ as std::cmp::PartialOrd>::le",
    "<_ as std::cmp::PartialOrd>::lt",
    "<_ as std::cmp::PartialOrd>::partial_cmp",
    "std::char::methods::<_>::from_u32",
    "std::char::methods::<_>::is_alphabetic",
    "std::char::methods::<_>::is_alphanumeric",
    "std::char::methods::<_>::is_control",
    "std::char::methods::<_>::is_lowercase",
    "std::char::methods::<_>::is_numeric",
    "std::char::methods::<_>::is_uppercase",
    "std::char::methods::<_>::is_whitespace",
    "std::collections::BTreeMap::contains_key",
    "std::collections::BTreeMap::len",
    "std::collections::BTreeSet::contains",
    "std::collections::BTreeSet::len",
    "std::collections::HashMap::contains_key",
    "std::collections::HashMap::len",
    "std::collections::HashSet::contains",
    "std::collections::HashSet::len",
    "std::collections::VecDeque::len",
    "std::slice::<_>::contains",
    "std::slice::<_>::ends_with",
    "std::slice::<_>::starts_with",
    "std::str::<_>::contains",
    "std::str::<_>::ends_with",
    "std::str::<_>::eq_ignore_ascii_case",
    "std::str::<_>::find",
    "std::str::<_>::is_ascii",
    "std::str::<_>::is_char_boundary",
    "std::str::<_>::parse",
    "std::str::<_>::rfind",
    "std::str::<_>::starts_with",
];

/// The same, of the methods of floats.
const MATHS: [&str; 28] = [
    "abs", "acos", "asin", "atan", "atan2", "cbrt", "ceil", "copysign", "cos", "cosh", "exp",
    "exp2", "floor", "hypot", "ln", "log10", "log2", "mul_add", "powf", "powi", "round", "signum",
    "sin", "sinh", "sqrt", "tan", "tanh", "trunc",
];

/// These always return and change nothing. Their results borrow from their arguments.
const VIEWS: [&str; 14] = [
    "std::str::<_>::char_indices",
    "std::str::<_>::chars",
    "std::str::<_>::lines",
    "std::str::<_>::rsplit_once",
    "std::str::<_>::split_once",
    "std::str::<_>::split_whitespace",
    "std::str::<_>::strip_prefix",
    "std::str::<_>::strip_suffix",
    "std::str::<_>::trim",
    "std::str::<_>::trim_end",
    "std::str::<_>::trim_end_matches",
    "std::str::<_>::trim_matches",
    "std::str::<_>::trim_start",
    "std::str::<_>::trim_start_matches",
];

/// A step of these always returns, and depends on nothing but the iterator.
const STEPPERS: [&str; 7] = [
    "std::slice::Chunks",
    "std::slice::ChunksExact",
    "std::slice::Windows",
    "std::str::CharIndices",
    "std::str::Chars",
    "std::str::Lines",
    "std::str::SplitWhitespace",
];

/// The traits whose one argument is `Self` unless it is written.
const BINARY_TRAITS: [&str; 12] = [
    "std::cmp::PartialEq",
    "std::cmp::PartialOrd",
    "std::ops::Add",
    "std::ops::AddAssign",
    "std::ops::BitAnd",
    "std::ops::BitOr",
    "std::ops::BitXor",
    "std::ops::Div",
    "std::ops::Mul",
    "std::ops::Rem",
    "std::ops::Sub",
    "std::ops::SubAssign",
];

fn is_among(ty: &Type, names: &[&str]) -> bool {
    ty.kind() == Kind::Path && names.contains(&ty.name())
}

/// Whether dropping it does no more than dropping its arguments would.
pub fn is_container(ty: &Type) -> bool {
    // A `Cow` owns something other than its argument.
    let is_own = !ty.is_path("std::borrow::Cow") || is_plain(ty);
    matches!(ty.kind(), Kind::Tuple | Kind::Array | Kind::Slice)
        || is_own && is_among(ty, &PLAIN)
        || is_among(ty, &CONTAINERS)
        || is_adapter(ty)
}

pub fn owns_nothing(ty: &Type) -> bool {
    use Kind::*;
    let is_simple = matches!(
        ty.kind(),
        Str | Never | Literal | Reference { .. } | Pointer { .. } | FunctionPointer | FunctionItem
    );
    is_simple || ty.bits().is_some() || is_among(ty, &BORROWERS)
}

/// Whether it is made of std's plain types alone, so that no code of the user's runs for it.
pub fn is_plain(ty: &Type) -> bool {
    use Kind::*;
    let is_plain_head = ty.bits().is_some()
        || matches!(ty.kind(), Str | Literal | Tuple | Array | Slice)
        || ty.kind() == Reference { mutable: false }
        || is_among(ty, &PLAIN);
    is_plain_head && ty.arguments().iter().all(is_plain)
}

/// Whether two of its values are equal as keys just if they hold the same, and nothing else tells them apart.
pub fn is_key(ty: &Type) -> bool {
    match ty.kind() {
        Kind::Int { .. } | Kind::Bool | Kind::Char | Kind::Str => true,
        Kind::Tuple => ty.arguments().iter().all(|it| it.bits().is_some()),
        _ => ty.is_path("std::string::String"),
    }
}

/// Whether it is a guard or a handle whose target cannot change unless it is borrowed mutably itself.
pub fn is_handle(ty: &Type) -> bool {
    let names = [
        "std::cell::Ref",
        "std::cell::RefMut",
        "std::path::PathBuf",
        "std::rc::Rc",
        "std::sync::Arc",
        "std::sync::MutexGuard",
        "std::sync::RwLockReadGuard",
        "std::sync::RwLockWriteGuard",
    ];
    is_among(ty, &names)
}

/// Whether all that it drops lies elsewhere.
pub fn is_owning_pointer(ty: &Type) -> bool {
    let names = [
        "std::boxed::Box",
        "std::collections::HashMap",
        "std::collections::HashSet",
        "std::fs::File",
        "std::io::Error",
        "std::string::String",
        "std::vec::IntoIter",
        "std::vec::Vec",
    ];
    is_handle(ty) || is_among(ty, &names)
}

/// An entry of a map owns only its key.
pub fn key_of_entry(ty: &Type) -> Option<&Type> {
    let (module, name) = ty.name().rsplit_once("::")?;
    let is_entry = ["std::collections::hash_map", "std::collections::btree_map"].contains(&module)
        && ["Entry", "OccupiedEntry", "VacantEntry"].contains(&name);
    ty.arguments().first().filter(|_| is_entry)
}

pub fn is_adapter(ty: &Type) -> bool {
    is_among(ty, &ADAPTERS)
}

/// Whether its provided methods count an item only after the closure has returned.
pub fn counts_late(ty: &Type) -> bool {
    ty.is_path("std::iter::Enumerate")
}

pub fn is_indexed(ty: &Type) -> bool {
    is_among(ty, &INDEXED)
}

pub fn is_source(ty: &Type) -> bool {
    is_indexed(ty) || is_among(ty, &SOURCES)
}

pub fn is_panic(callee: &Type) -> bool {
    is_among(callee, &PANICS)
}

pub fn is_pure(callee: &Type) -> bool {
    let of_float = ["std::f32::<_>::", "std::f64::<_>::"]
        .iter()
        .find_map(|it| callee.name().strip_prefix(it));
    (is_among(callee, &PURE) || of_float.is_some_and(|it| MATHS.contains(&it)))
        && callee.arguments().iter().all(is_plain)
}

pub fn is_view(callee: &Type) -> bool {
    let is_count = callee.is_path("<_ as std::iter::Iterator>::count");
    is_among(callee, &VIEWS) && callee.arguments().iter().all(is_plain)
        || is_count && callee.arguments().iter().all(|it| is_among(it, &STEPPERS))
}

pub fn is_step(callee: &Type) -> bool {
    let steps = [
        "<_ as std::iter::Iterator>::next",
        "<_ as std::iter::DoubleEndedIterator>::next_back",
    ];
    is_among(callee, &steps) && callee.arguments().iter().all(|it| is_among(it, &STEPPERS))
}

pub fn is_repetition(ty: &Type) -> bool {
    is_among(ty, &["std::iter::Repeat", "std::iter::RepeatN"])
}

pub fn is_vector(ty: &Type) -> bool {
    is_among(ty, &["std::string::String", "std::vec::Vec"])
}

/// Whether its `clone` only copies its bits.
pub fn is_copied_by_clone(ty: &Type) -> bool {
    match ty.kind() {
        Kind::Tuple => ty.arguments().iter().all(is_copied_by_clone),
        kind => ty.bits().is_some() || kind == Kind::Reference { mutable: false },
    }
}

/// The same call with `Copied` for each `Cloned` that only copies, unless the callee can tell them apart.
pub fn with_copies(callee: &Type) -> Type {
    fn replaced(ty: &Type) -> Type {
        match ty.arguments() {
            [inner]
                if ty.is_path("std::iter::Cloned")
                    && inner.is_path("std::slice::Iter")
                    && inner.arguments().iter().all(is_copied_by_clone) =>
            {
                Type::path("std::iter::Copied", vec![inner.clone()])
            }
            inner if ty.name().starts_with("std::iter::") => {
                ty.with_arguments(inner.iter().map(replaced).collect())
            }
            _ => ty.clone(),
        }
    }
    match ["<_ as std::iter::", "std::{drop"]
        .iter()
        .any(|it| callee.name().starts_with(it))
    {
        true => callee.with_arguments(callee.arguments().iter().map(replaced).collect()),
        false => callee.clone(),
    }
}

/// Whether it is a member of a trait that may be written without its argument.
pub fn is_of_binary_trait(path: &Type) -> bool {
    let written = path.name().strip_prefix("<_ as ");
    let name = written.and_then(|rest| rest.split_once('>'));
    name.is_some_and(|(name, _)| BINARY_TRAITS.contains(&name))
}

/// The width of an enum's discriminant, and each variant's.
pub fn variants(name: &str) -> Option<(u32, &'static [(&'static str, i128)])> {
    let variants: &[_] = match name {
        "std::borrow::Cow" => &[("Borrowed", 0), ("Owned", 1)],
        "std::cmp::Ordering" => return Some((8, &[("Less", -1), ("Equal", 0), ("Greater", 1)])),
        "std::collections::btree_map::Entry" => &[("Vacant", 0), ("Occupied", 1)],
        "std::collections::hash_map::Entry" => &[("Occupied", 0), ("Vacant", 1)],
        "std::ops::Bound" => &[("Included", 0), ("Excluded", 1), ("Unbounded", 2)],
        "std::ops::ControlFlow" => &[("Continue", 0), ("Break", 1)],
        "std::option::Option" => &[("None", 0), ("Some", 1)],
        "std::result::Result" => &[("Ok", 0), ("Err", 1)],
        "std::task::Poll" => &[("Ready", 0), ("Pending", 1)],
        _ => return None,
    };
    Some((usize::BITS, variants))
}

/// For an enum whose variants each hold one of its arguments or nothing: each of the former.
pub fn payloads(ty: &Type) -> Option<&'static [(&'static str, usize)]> {
    match ty.name() {
        "std::ops::ControlFlow" => Some(&[("Continue", 1), ("Break", 0)]),
        "std::option::Option" => Some(&[("Some", 0)]),
        "std::result::Result" => Some(&[("Ok", 0), ("Err", 1)]),
        _ => None,
    }
}

/// The bits and the type of `u8::MAX` and the like, however its path is written.
pub fn limit(path: &Type) -> Option<(u128, Type)> {
    let (owner, name) = path.name().rsplit_once("::")?;
    let ty = match (owner, path.arguments()) {
        ("std::num::<_>", [ty]) => ty.clone(),
        (_, []) => Type::primitive(owner.strip_prefix("std::").unwrap_or(owner))?,
        _ => return None,
    };
    let Kind::Int { bits, signed } = ty.kind() else {
        return None;
    };
    let most = u128::MAX >> (128 - bits + u32::from(signed));
    match name {
        "MAX" => Some((most, ty)),
        "MIN" if signed => Some((most + 1, ty)),
        "MIN" => Some((0, ty)),
        "BITS" => Some((bits.into(), Type::primitive("u32")?)),
        _ => None,
    }
}

/// The plain types that have no buffer, among those that are often dropped by std's generic code.
pub fn is_marker(ty: &Type) -> bool {
    let names = [
        "std::cmp::Ordering",
        "std::convert::Infallible",
        "std::fmt::Error",
        "std::num::ParseIntError",
        "std::num::TryFromIntError",
    ];
    is_among(ty, &names)
}
