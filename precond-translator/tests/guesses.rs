//! What a `cfg` or another crate may change is refused. What it cannot change still translates.

use precond_translator::{Host, Wanted, translate};

/// Why each precondition of `f` is untranslated, if it is.
fn refusals(source: &str, code: &str) -> Vec<Option<String>> {
    let mut host = Host::default();
    host.add_file(&[], code).unwrap();
    let translation = translate(source, &host, Wanted::Requires).unwrap();
    let contracts = translation.contracts.iter().filter(|it| it.function == "f");
    let clauses = contracts.flat_map(|it| &it.requires);
    clauses.map(|it| it.check.clone().err()).collect()
}

/// Each row has items, a clause on `x: u8`, and a part of the refusal, or nothing if there is none.
#[track_caller]
fn assert_rows(rows: &[(&str, &str, &str)]) {
    let wrong = rows.iter().filter_map(|(items, clause, reason)| {
        let items = items
            .replace("#A", "#[cfg(a)]")
            .replace("#B", "#[cfg(not(a))]");
        let source = format!("verus! {{ {items} fn f(x: u8) requires ({clause}) {{}} }}");
        match &refusals(&source, "")[..] {
            [None] if reason.is_empty() => None,
            [Some(found)] if !reason.is_empty() && found.contains(reason) => None,
            found => Some(format!("{source}: {found:?}")),
        }
    });
    assert_eq!(wrong.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_name_that_depends_on_cfg_is_not_guessed() {
    let with =
        |rest| format!("mod m {{ pub const C: u8 = 1; }} mod n {{ pub const C: u8 = 2; }} {rest}");
    let several = "several definitions";
    assert_rows(&[
        (&with("#A use m::C; #B use n::C;"), "x < C", several),
        (&with("#A use m::*; #B use n::*;"), "x < C", several),
        (&with("#A use m::C; use n::*;"), "x < C", several),
        (&with("#A const C: u8 = 3; use n::*;"), "x < C", several),
        (
            &with("#A verus! { const C: u8 = 3; } use n::*;"),
            "x < C",
            several,
        ),
        (
            &with("#[cfg_attr(a, cfg(b))] use m::C; use n::*;"),
            "x < C",
            several,
        ),
        (&with("#A use m::C; #B use m::C;"), "x < C", ""),
        (
            &with("#[cfg(all(a, test))] use m::C; use n::C;"),
            "x < C",
            "",
        ),
        (
            &with("#[cfg(any(a, verus_only))] use m::C; use n::*;"),
            "x < C",
            "",
        ),
        ("#A const C: u8 = 1;", "x < C", ""),
        (
            "#A mod m { pub const C: u8 = 1; } #B mod m {}",
            "x < m::C",
            several,
        ),
        (
            "#A const N: u8 = 1; #B const N: u8 = 2;",
            "x matches N",
            several,
        ),
        (
            "#A const n: u8 = 1; #B const n: u8 = 2;",
            "x matches n",
            several,
        ),
        (
            "#A type u16 = u8; #B type u16 = u32;",
            "x as u16 > 0",
            several,
        ),
        (
            "#A spec fn add(a: u8, b: u8) -> int { 1 } #B spec fn add(a: u8, b: u8) -> int { 2 }",
            "add(x, 1) > 0",
            several,
        ),
        (
            "use vstd::prelude::*; #A spec fn add(a: u8, b: u8) -> int { 1 }",
            "add(x, 1) > 0",
            several,
        ),
        (
            "#A macro_rules! seq { ($e:expr) => { true } }",
            "seq![x]",
            several,
        ),
        (
            "#A macro_rules! m { () => { const C: u8 = 1; } } #B macro_rules! m { () => { const C: u8 = 2; } } m!();",
            "x < C",
            "not known",
        ),
    ]);
}

#[test]
fn a_part_that_depends_on_cfg_is_not_guessed() {
    let overriding = |member| {
        format!(
            "trait T {{ spec fn ok(&self) -> bool {{ true }} }} impl T for u8 {{ {member} }} spec fn any<X: T>(x: X) -> bool {{ x.ok() }}"
        )
    };
    let own = overriding("#A spec fn ok(&self) -> bool { false }");
    assert_rows(&[
        ("", "match x { #[cfg(a)] 200 => false, _ => true }", "`cfg`"),
        (
            "spec fn g(n: u8) -> u8 { #A let n = 1; n }",
            "g(x) > 0",
            "`cfg`",
        ),
        (
            "spec fn g(n: u8) -> u8 { #[cfg(test)] let n = 1; n }",
            "g(x) > 0",
            "`cfg`",
        ),
        (
            "spec fn g(n: u8) -> u8 { #[cfg(verus_only)] let n = 1; n }",
            "g(x) > 0",
            "",
        ),
        (
            "macro_rules! m { () => { seq![#A 1, 2] } }",
            "m!().len() > x",
            "`cfg`",
        ),
        (
            "spec fn g(#A n: u8, #B m: u8) -> bool { true }",
            "g(x, x)",
            "`cfg`",
        ),
        (
            "struct P(#A u8, u8); spec fn p() -> P { arbitrary() }",
            "p().0 > x",
            "`cfg`",
        ),
        (
            "struct P { #A v: u8, #B v: u16 } spec fn p() -> P { arbitrary() }",
            "p().v > x",
            "`cfg`",
        ),
        (
            "struct P { #A v: u8 } spec fn p() -> P { arbitrary() }",
            "p() == p()",
            "`cfg`",
        ),
        (
            "struct P { #A v: u8 } spec fn p() -> P { arbitrary() }",
            "p().v > x",
            "",
        ),
        (
            "enum E { One, #A Two }",
            "forall|e: E| e is One",
            "no finite range",
        ),
        (
            "enum E { One, #[cfg(test)] Two }",
            "forall|e: E| e is One",
            "",
        ),
        (&own, "x.ok()", "`cfg`"),
        (
            "struct P; trait T { spec fn ok(&self) -> bool { true } } impl T for P {} impl P { members!(); }",
            "P.ok()",
            "may override",
        ),
        (&own, "any(x)", "`cfg`"),
        (&overriding("members!();"), "x.ok()", "may override"),
        (
            "trait T { type W; } impl T for u8 { #A type W = u8; #B type W = u16; }",
            "(x + 1) as <u8 as T>::W > 0",
            "several definitions",
        ),
    ]);
}

#[test]
fn a_name_from_elsewhere_is_not_taken_for_the_librarys() {
    assert_rows(&[
        ("", "x < pow2(3)", ""),
        (
            "use power2::*; use arithmetic::*; use vstd::*;",
            "x < pow2(3)",
            "",
        ),
        ("use helpers::*;", "x < pow2(3)", "not known"),
        ("use helpers::*;", "add(x, 1) > 0", "not known"),
        ("mod lost; use lost::*;", "x < pow2(3)", "not known"),
        (
            "mod m { pub use helpers::*; } use m::*;",
            "x < pow2(3)",
            "not known",
        ),
        ("mod m { use helpers::*; } use m::*;", "x < pow2(3)", ""),
        (
            "use helpers::*; use vstd::arithmetic::power2::*;",
            "x < pow2(3)",
            "",
        ),
        (
            "use helpers::*; use vstd::prelude::*;",
            "Some(add(x, 1)) != None::<u8> && Seq::<u8>::empty().len() < u8::MAX",
            "",
        ),
        ("use helpers::nat;", "x as nat > 0", "not known"),
        ("", "x as helpers::u16 > 0", "not known"),
        (
            "use vstd::prelude::nat;",
            "x as nat > 0 && x < std::u8::MAX",
            "",
        ),
        ("use helpers::N;", "x matches N", "not known"),
        ("use helpers::*;", "x matches N", "not known"),
        (
            "use helpers::top;",
            "match x { top => false, _ => true }",
            "not known",
        ),
    ]);
}

#[test]
fn a_contract_under_cfg_applies_only_to_code_under_it() {
    let applies = |source: &str, code: &str| refusals(source, code) == [None];
    let (plain, both) = ("fn f(x: u8) {}", "#[cfg(a)] fn f(x: u8) {}");
    let source = "#[cfg(a)] verus! { fn f(x: u8) requires x < 9 {} }";
    assert!(applies(source, both) && !applies(source, plain));
    assert!(applies(
        &format!("{source} {}", source.replace("(a)", "(not(a))")),
        plain
    ));

    let marked =
        |predicate| format!("#[cfg_attr({predicate}, verus_spec(requires x < 9))] {plain}");
    assert!(applies(&marked("verus_keep_ghost"), plain) && !applies(&marked("a"), plain));
    assert_eq!(refusals(&marked("test"), plain), []);

    let source = "verus! { #[cfg(a)] const C: u8 = 1; fn f(x: u8) requires x < C {} }";
    assert!(applies(source, "#[cfg(a)] const C: u8 = 1;") && !applies(source, "const C: u8 = 2;"));
}
