//! What a symbol's name says about who wrote it.

use crate::Symbol;

/// The crates that only the toolchain provides.
const TOOLCHAIN: &[&str] = &[
    "core",
    "alloc",
    "std",
    "__rustc",
    "compiler_builtins",
    "std_detect",
];

/// The crates that std bundles, whose names a side's dependencies can have too.
const PUBLISHED: &[&str] = &[
    "hashbrown",
    "addr2line",
    "adler2",
    "cfg_if",
    "gimli",
    "libc",
    "memchr",
    "miniz_oxide",
    "object",
    "panic_unwind",
    "rustc_demangle",
    "unwind",
];

/// The crates in a symbol's name, if all of them are the sysroot's.
///
/// The sysroot uses v0 mangling, which also names the crate that instantiated a generic. A legacy
/// name such as `alloc::vec::Vec<T>::push` is thus another library's instance.
pub(super) fn sysroot_crates(symbol: &str) -> Option<Vec<&'static str>> {
    let known = |name| {
        TOOLCHAIN
            .iter()
            .chain(PUBLISHED)
            .copied()
            .find(|known| *known == name)
    };
    let crates: Vec<_> = crates(symbol).map(known).collect::<Option<_>>()?;
    (!crates.is_empty()).then_some(crates)
}

/// The crates in a v0 name, in order. An identifier that looks like one only adds a stranger.
fn crates(symbol: &str) -> impl Iterator<Item = &str> {
    /// A crate's disambiguator is a 64-bit hash in base 62, which is all but never shorter.
    const HASH_DIGITS: std::ops::RangeInclusive<usize> = 6..=11;
    let mangled = symbol.strip_prefix("_R").unwrap_or_default();
    mangled.match_indices("Cs").filter_map(|(start, _)| {
        let (hash, rest) = mangled[start + 2..].split_once('_')?;
        let (length, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
        let name = match length {
            // Punycode, which no name of the sysroot needs.
            "" if rest.starts_with('u') => rest,
            _ => rest
                .strip_prefix('_')
                .unwrap_or(rest)
                .get(..length.parse().ok()?)?,
        };
        HASH_DIGITS.contains(&hash.len()).then_some(name)
    })
}

pub(super) fn is_published(name: &str) -> bool {
    PUBLISHED.contains(&name)
}

/// Whether std wrote the item, whatever its generic arguments are.
pub(super) fn is_std(symbol: &Symbol) -> bool {
    let is_ours = |path| {
        TOOLCHAIN
            .iter()
            .chain(&["hashbrown"])
            .any(|name| is_within(path, name))
    };
    // A v0 name starts with the crate of the impl, which `<u8 as From<Mine>>::from` does not show.
    if !crates(&symbol.name).next().is_none_or(is_ours) {
        return false;
    }
    let demangled = symbol.demangled();
    // In `<Type as Trait>::method`, either of the two can be the user's.
    let depth = usize::from(demangled.starts_with('<'));
    let mut owners = paths(demangled)
        .filter(|path| path.in_first_brackets && path.depth <= depth)
        .peekable();
    // Only std can give a primitive type a method, as in `<[u8]>::len`.
    (owners.peek().is_some() || depth == 1) && owners.all(|path| is_ours(path.text))
}

/// Whether `path` is `parent` or lies inside it.
pub(super) fn is_within(path: &str, parent: &str) -> bool {
    path.strip_prefix(parent)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
}

/// Whether a name is that of the function `path`, with or without generic arguments.
pub(super) fn is_instance(demangled: &str, path: &str) -> bool {
    let generic = |rest: &str| rest.starts_with("::<") && rest.ends_with('>');
    demangled
        .strip_prefix(path)
        .is_some_and(|rest| rest.is_empty() || generic(rest))
}

/// A path that starts with a crate, inside a demangled name.
pub(super) struct Path<'a> {
    pub text: &'a str,
    /// How many angle brackets enclose it.
    depth: usize,
    /// No outermost bracket has closed before it.
    in_first_brackets: bool,
}

pub(super) fn paths(demangled: &str) -> impl Iterator<Item = Path<'_>> {
    let is_separator = |c: char| c.is_ascii() && !(c.is_ascii_alphanumeric() || "_:-".contains(c));
    let (mut depth, mut in_first_brackets) = (0usize, true);
    demangled
        .split_inclusive(is_separator)
        .filter_map(move |piece| {
            let text = piece.trim_end_matches(is_separator).trim_end_matches(':');
            let path = Path {
                text,
                depth,
                in_first_brackets,
            };
            if piece.ends_with('<') {
                depth += 1;
            } else if piece.ends_with('>') && !piece.ends_with("->") {
                depth = depth.saturating_sub(1);
                in_first_brackets &= depth > 0;
            }
            (text.contains("::") && !text.starts_with(':')).then_some(path)
        })
}
