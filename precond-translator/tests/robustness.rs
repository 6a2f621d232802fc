//! No input may panic the translator, overflow its stack or keep it busy.

use precond_translator::{Host, SyntaxError, Translation, Wanted, translate};
use veq_mutation::{Rng, damaged_text, seeds};

const CASES: [&str; 8] = [
    include_str!("cases/collections.verus"),
    include_str!("cases/datatypes.verus"),
    include_str!("cases/idioms.verus"),
    include_str!("cases/integers.verus"),
    include_str!("cases/members.verus"),
    include_str!("cases/names.verus"),
    include_str!("cases/quantifiers.verus"),
    include_str!("cases/traits.verus"),
];

fn translated(source: &str) -> Result<Translation, SyntaxError> {
    let mut host = Host::default();
    let outcome = host
        .add_file(&[], source)
        .and_then(|()| translate(source, &host, Wanted::RequiresAndEnsures));
    if let Err(error) = &outcome {
        assert!(!error.message.starts_with("internal error"), "{source}");
    }
    outcome
}

#[test]
fn mutated_specifications_never_panic() {
    let sources = CASES.map(|case| case.split("//- host").next().unwrap());
    let pieces = [
        "(", ")", "{", "}", "<", ">", "|", "@", "&&&", "==>", "::", "$", "#", "\"", "'", "é", "r#",
        "0", " as int", "-",
    ];
    let mut translations = 0;
    for seed in seeds(150) {
        if seed % 7 == 0 {
            let _ = translated(&damaged_text(&sources, &pieces, seed));
            continue;
        }
        let (source, mut random) = (sources[seed as usize % sources.len()], Rng::with_seed(seed));
        let mut below = |limit: usize| random.usize(..limit);
        let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
        let original: Vec<_> = source
            .as_bytes()
            .chunk_by(|left, right| is_word(left) && is_word(right))
            .collect();
        let mut tokens = original.clone();
        // Swapping names keeps most inputs parsing, so that they get further.
        let is_name = |token: &[u8]| {
            is_word(&token[0]) && !"fn spec requires ensures decreases impl for trait struct enum let if else match as const use mod verus forall exists choose".split(' ').any(|keyword| keyword.as_bytes() == token)
        };
        for _ in 0..=below(40) {
            let (at, other) = (below(tokens.len()), original[below(original.len())]);
            if (is_name(tokens[at]) && is_name(other)) || below(40) == 0 {
                tokens[at] = other;
            }
        }
        translations +=
            usize::from(translated(&String::from_utf8(tokens.concat()).unwrap()).is_ok());
    }
    assert!(translations > 25, "only {translations} parsed");
}

#[test]
fn deep_nesting_is_refused() {
    for (open, close) in [
        ("(", ")"),
        ("!", ""),
        ("a + ", ""),
        ("|a, b| ", ""),
        ("", ".f()"),
        ("", "@"),
        ("a ==> ", ""),
        ("if a { a } else ", ""),
        ("a as Vec<u8, ", ">"),
        ("", ".0"),
    ] {
        let source = format!(
            "verus! {{ fn f(a: bool) requires {}a{} {{}} }}",
            open.repeat(20_000),
            close.repeat(20_000)
        );
        assert!(
            translated(&source)
                .unwrap_err()
                .message
                .contains("nested too deeply"),
            "{open}{close}"
        );
    }
}

#[test]
fn what_is_just_shallow_enough_to_parse_is_an_untranslated_clause() {
    for clause in [
        "!".repeat(8000) + "a",
        "a ==> ".repeat(2000) + "a",
        "a && ".repeat(2000) + "a",
        "|a| ".repeat(2000) + "a",
    ] {
        let translation = translated(&format!(
            "verus! {{ fn f(a: bool) requires {clause} {{}} }}"
        ))
        .unwrap();
        assert!(translation.contracts[0].requires[0].check.is_err());
    }
}

#[test]
fn definitions_that_never_end_are_untranslated_clauses() {
    let doubling: String = (0..60)
        .map(|level| format!("type T{level} = (T{0}, T{0});", level + 1))
        .collect();
    let globs: String = (0..12)
        .map(|at| format!("mod m{at} {{ pub use super::*; }} use self::m{at}::*; use x{at}::y::*;"))
        .collect();
    for (items, ty, clause) in [
        ("macro_rules! m { ($e:expr) => { m!($e) } }", "u8", "m!(a)"),
        (
            "macro_rules! m { ($e:expr) => { m!($e + $e) } }",
            "u8",
            "m!(a)",
        ),
        ("type A = Vec<A>;", "A", "a.len() > 0"),
        ("use b as c; use c as b;", "b::T", "a.len() > 0"),
        (&doubling, "T0", "a == a"),
        (&globs, "u8", "nowhere(a)"),
        (
            "trait A: A { type V; } impl A for u8 { type V = <u8 as A>::V; }",
            "<u8 as A>::V",
            "a == a",
        ),
        (
            "struct Nest<T>(Box<Nest<(T, T)>>);",
            "Nest<u8>",
            &format!("a{}.missing", ".0".repeat(60)),
        ),
    ] {
        let translation = translated(&format!(
            "verus! {{ {items} fn f(a: {ty}) requires {clause} {{}} }}"
        ))
        .unwrap();
        assert!(
            translation.contracts[0].requires[0].check.is_err(),
            "{items}"
        );
    }
    assert!(translated("macro_rules! m { () => { m!(); m!(); } } m!();").is_err());
}
