//! Everything that a user of the old side can name is compared, or else reported.

use crate::project::{Project, Ran};

fn check(old: &str, edits: &[(&str, &str)]) -> Ran {
    let project = Project::new(old, old);
    for (from, to) in edits {
        project.edit("new.rs", from, to);
    }
    project.check(&["--timeout=2"])
}

fn different(ran: &Ran) -> Vec<String> {
    let verdicts = ran.verdicts().into_iter();
    let different = verdicts.filter(|(_, verdict)| verdict == "different");
    different.map(|(name, _)| name).collect()
}

/// Each as `name: reason`.
fn unpaired(ran: &Ran) -> Vec<String> {
    let report = ran.json();
    let entries = report["unpaired"].as_array().unwrap().iter();
    let mut lines: Vec<String> = entries
        .filter(|entry| entry["side"] == "old")
        .map(|entry| {
            ["name", "reason"]
                .map(|key| entry[key].as_str().unwrap())
                .join(": ")
        })
        .collect();
    lines.sort();
    lines
}

#[test]
fn constants_statics_and_discriminants_are_compared() {
    let ran = check(
        "const BASE: usize = 1500;
        pub const FRAME: usize = BASE + 4;
        pub const KEPT: &str = \"kept\";
        pub static RATES: [u32; 2] = [9600, 38400];
        pub static mut COUNT: u8 = 0;
        pub const DEPTH: u8 = 3;
        pub struct Port;
        impl Port { pub const WIDTH: u8 = 8; }
        pub trait Limited { const LIMIT: u8 = 10; }
        impl Limited for Port {}
        pub enum Code { Ok = BASE as isize, Failed }
        pub enum Stable { A = 1, B = 2 }",
        &[
            ("1500", "1518"),
            ("38400", "34800"),
            ("const DEPTH: u8 = 3;", "fn depth() -> u8 { 4 }"),
            ("u8 = 0", "u8 = 1"),
            ("u8 = 8", "u8 = 9"),
            ("for Port {}", "for Port { const LIMIT: u8 = 11; }"),
            ("A = 1, B = 2", "B = 2, A = 1"),
        ],
    );
    assert_eq!(
        different(&ran),
        [
            "Code as integer",
            "DEPTH",
            "FRAME",
            "Port::LIMIT",
            "Port::WIDTH",
            "RATES"
        ],
        "{ran}"
    );
    assert_eq!(ran.verdict("KEPT"), "proved");
    assert_eq!(ran.verdict("COUNT"), "unknown");
    assert!(!ran.entries().contains_key("BASE"));
}

#[test]
fn a_path_that_leads_elsewhere_is_compared_with_what_it_led_to() {
    let ran = check(
        "mod v1 {
            pub fn sum(a: u8, b: u8) -> u8 { a.wrapping_add(b) }
            pub fn twice(a: u8) -> u8 { a.wrapping_add(a) }
            pub struct Gauge { pub level: u8 }
            impl Gauge { pub fn read(&self) -> u8 { self.level } }
            pub struct Meter { level: u8 }
            impl Meter { pub fn new(level: u8) -> Self { Meter { level } } pub fn read(&self) -> u8 { self.level } }
        }
        mod v2 {
            pub fn sum(a: u8, b: u8) -> u8 { a ^ b }
            pub fn twice(a: u8) -> u8 { a << 1 }
            pub struct Gauge { pub level: u8 }
            impl Gauge { pub fn read(&self) -> u8 { self.level / 2 } }
            pub struct Meter { level: u16 }
            impl Meter { pub fn new(level: u8) -> Self { Meter { level: level.into() } } pub fn read(&self) -> u8 { self.level as u8 / 2 } }
        }
        pub use v1::*;
        pub use std::f64::consts::PI as TURN;
        pub use std::char::from_digit as digit;
        pub use std::path::is_separator as is_mark;
        pub fn larger(a: u8, b: u8) -> u8 { if a > b { a } else { b } }
        pub fn smaller(a: u8, b: u8) -> u8 { if a < b { a } else { b } }",
        &[
            ("use v1::*", "use v2::*"),
            ("::PI", "::TAU"),
            ("std::path::is_separator", "std::convert::identity"),
            ("pub fn larger(a: u8, b: u8) -> u8 { if a > b { a } else { b } }", "pub use std::cmp::max as larger;"),
            ("pub fn smaller(a: u8, b: u8) -> u8 { if a < b { a } else { b } }", "pub use std::cmp::max as smaller;"),
        ],
    );
    for name in ["Gauge::read", "TURN", "smaller", "sum"] {
        assert_eq!(ran.verdict(name), "different", "{name}: {ran}");
    }
    for name in ["twice", "larger"] {
        assert_eq!(ran.verdict(name), "proved", "{name}: {ran}");
    }
    assert_eq!(ran.verdict("is_mark"), "unknown");
    assert!(
        ["different", "unknown"].contains(&ran.verdict("Meter::read").as_str()),
        "{ran}"
    );
    assert_eq!(unpaired(&ran), [""; 0]);
}

#[test]
fn a_trait_method_is_compared_as_it_resolves() {
    let ran = check(
        "#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq, PartialOrd, Ord)]
        pub struct Version { pub major: u8, pub minor: u8 }
        #[derive(Default)]
        pub enum Mode { #[default] Fast, Safe }
        #[derive(Clone, PartialEq)]
        pub struct Untouched<T: std::net::ToSocketAddrs>(pub T);

        pub struct Down { pub left: u8 }
        impl Iterator for Down {
            type Item = u8;
            fn next(&mut self) -> Option<u8> { self.left = self.left.checked_sub(1)?; Some(self.left) }
            fn last(self) -> Option<u8> { Some(0) }
        }
        pub struct Id(pub u8);
        impl PartialEq for Id { fn eq(&self, other: &Id) -> bool { self.0 == other.0 } }",
        &[
            ("pub major: u8, pub minor: u8", "pub minor: u8, pub major: u8"),
            ("#[default] Fast, Safe", "Fast, #[default] Safe"),
            ("fn last(self) -> Option<u8> { Some(0) }", "fn count(self) -> usize { usize::from(self.left) + 1 }"),
            ("other.0 } }", "other.0 } fn ne(&self, other: &Id) -> bool { self.0 != other.0 } }"),
        ],
    );
    assert_eq!(
        different(&ran),
        [
            "Down::count",
            "Down::last",
            "Mode::default",
            "Version::cmp",
            "Version::partial_cmp"
        ],
        "{ran}"
    );
    for name in ["Id::ne", "Version::eq", "Version::clone"] {
        assert_eq!(ran.verdict(name), "proved", "{name}");
    }
    assert!(
        !ran.entries()
            .keys()
            .any(|name| name.contains("Untouched") || name.contains("fmt"))
    );
    for note in ["`Debug` text of `Version`", "`Hash` values of `Version`"] {
        assert!(ran.stderr.contains(note), "{ran}");
    }
}

#[test]
fn a_method_that_hides_a_traits_is_compared_with_it() {
    let ran = check(
        "pub struct Page(pub u8);
        pub trait Counted { fn count(&self) -> u8; }
        impl Counted for Page { fn count(&self) -> u8 { self.0 } }",
        &[(
            "u8);",
            "u8); impl Page { pub fn count(&self) -> u8 { self.0 | 1 } }",
        )],
    );
    assert_eq!(different(&ran), ["Page::count"], "{ran}");
}

#[test]
fn what_another_crate_derives_is_compared_once_the_type_changes() {
    let derive = r##"#[proc_macro_derive(Named, attributes(name))]
        pub fn named(item: proc_macro::TokenStream) -> proc_macro::TokenStream {
            let text = item.to_string();
            let name = text.split('"').nth(1).unwrap();
            format!("const _: () = {{
                #[automatically_derived] impl ::core::fmt::Display for Unit {{
                    fn fmt(&self, f: &mut ::core::fmt::Formatter) -> ::core::fmt::Result {{ f.write_str({name:?}) }}
                }}
            }};").parse().unwrap()
        }"##;
    let project = Project::empty();
    project.package("derive", "[lib]\nproc-macro = true\n", derive);
    for (side, name) in [("old/app", "metre"), ("new/app", "meter")] {
        let manifest = "[dependencies]\nderive = { path = \"../../derive\" }\n";
        let library = format!("#[derive(derive::Named)] #[name = {name:?}] pub struct Unit;");
        project.package(side, manifest, &library);
    }
    let ran = project.run(&["check", "old/app", "new/app", "--format=json"]);
    assert_eq!(different(&ran), ["Unit::fmt"], "{ran}");
}

#[test]
fn dropping_is_as_public_as_its_type() {
    let ran = check(
        "pub struct Batch { pub pending: u8 }
        impl Batch { pub fn begin() -> Batch { Batch { pending: 0 } } }
        impl Drop for Batch { fn drop(&mut self) { assert!(self.pending == 0) } }

        pub struct Plain { pub open: bool }

        struct Guard(u8);
        impl Drop for Guard { fn drop(&mut self) { assert!(self.0 < 200) } }
        pub struct Holder(Guard);
        impl Holder {
            pub fn new() -> Holder { Holder(Guard(0)) }
            pub fn set(&mut self, level: u8) { self.0.0 = level }
        }",
        &[
            ("== 0", "<= 1"),
            (
                "open: bool }",
                "open: bool } impl Drop for Plain { fn drop(&mut self) { assert!(!self.open) } }",
            ),
            ("< 200", "< 100"),
        ],
    );
    for name in ["Batch::drop", "Plain::drop", "Holder::drop"] {
        let entry = ran.entry(name);
        assert!(
            entry["verdict"] == "different" && entry["public"] == true,
            "{name}: {ran}"
        );
    }
}

#[test]
fn what_the_new_side_has_lost_is_a_gap() {
    let old = "#[derive(Clone, Copy)] pub struct Point { pub x: u8 }
        pub type Level = std::num::Wrapping<u8>;
        pub fn level(raw: u8) -> Level { Level { 0: raw } }
        pub fn kept() {}
        pub fn withdrawn() {}
        pub use kept as alias;
        pub const LIMIT: u8 = 1;";
    let project = Project::new(old, old);
    for (from, to) in [
        ("Clone, Copy", "Clone"),
        ("Wrapping", "Saturating"),
        ("pub fn withdrawn", "fn withdrawn"),
        ("pub use kept as alias;", ""),
        ("pub const LIMIT: u8 = 1;", ""),
    ] {
        project.edit("new.rs", from, to);
    }
    let ran = project.check(&[]);
    let retyped = "has another type in new: `Saturating<u8>`, not `Wrapping<u8>`";
    assert_eq!(
        unpaired(&ran),
        [
            "LIMIT: not in new",
            &format!("Level: it {retyped}"),
            "alias: not in new",
            "impl Copy for Point: not in new",
            &format!("level: the result {retyped}"),
            "withdrawn: not in new",
        ]
    );
    assert_eq!(ran.code, 3);
    let skip = r#"skip = ["LIMIT", "Level", "level", "alias", "*Point", "withdrawn"]"#;
    let ran = project.write("workflow.toml", skip).check(&[]);
    assert_eq!(ran.code, 0, "{ran}");
}

#[test]
fn an_impl_that_no_alias_meets_is_still_checked() {
    let ran = check(
        "pub struct Pair<T> { pub left: T, pub right: T }
        pub type Reading = Pair<f32>;
        impl<T: Copy> Pair<T> { pub fn left(&self) -> T { self.left } }
        impl<T: Ord + Copy> Pair<T> { pub fn smaller(&self) -> T { self.left.min(self.right) } }",
        &[(".min(", ".max(")],
    );
    assert_eq!(different(&ran), ["Pair::smaller"], "{ran}");
    assert_eq!(ran.verdict("Reading::left"), "proved");
}

#[test]
fn the_exports_decide_what_is_public() {
    let ran = check(
        "mod inner {
            pub struct Digit(pub u8);
            impl Digit { pub fn doubled(&self) -> u8 { self.0 * 2 } }
            pub struct Unnamed(pub u8);
            impl Unnamed { pub fn get(&self) -> u8 { self.0 } }
            #[cfg(not(doc))] pub fn real() -> u8 { 1 }
            #[cfg(not(doc))] pub fn unexported() -> u8 { 1 }
        }
        #[cfg(not(doc))] pub use inner::real;
        #[cfg(doc)] pub use inner::Digit;
        pub fn unnamed() -> inner::Unnamed { inner::Unnamed(0) }
        pub fn sum(number: u8) -> u8 { inner::Digit(number % 10).doubled() }",
        &[("* 2", "<< 1")],
    );
    assert_eq!(ran.code, 0, "{ran}");
    for (name, public) in [
        ("inner::Digit::doubled", false),
        ("inner::Unnamed::get", true),
        ("inner::real", true),
        ("inner::unexported", false),
    ] {
        assert_eq!(ran.entry(name)["public"], public, "{name}");
    }
}

#[test]
fn a_static_inside_a_function_has_its_type_resolved() {
    let ran = check(
        "use std::sync::{OnceLock, atomic::{AtomicU8, Ordering::Relaxed}};
        type Table = [u8; 2];
        mod shared { pub type Table = std::sync::atomic::AtomicU8; }
        pub fn plain(x: u8) -> u8 {
            static PLAIN: OnceLock<Table> = OnceLock::new();
            PLAIN.get_or_init(|| [1, 2])[0] ^ x
        }
        pub fn imported(x: u8) -> u8 {
            use crate::shared::Table;
            static IMPORTED: OnceLock<Table> = OnceLock::new();
            x ^ IMPORTED.get_or_init(Default::default).swap(x, Relaxed)
        }
        pub fn local(x: u8) -> u8 {
            #[derive(Default)] struct Table(AtomicU8);
            static LOCAL: OnceLock<Table> = OnceLock::new();
            x ^ LOCAL.get_or_init(Default::default).0.swap(x, Relaxed)
        }",
        &[
            ("[0] ^ x", "[1] ^ x"),
            ("x ^ IMPORTED", "!x ^ IMPORTED"),
            ("x ^ LOCAL", "!x ^ LOCAL"),
        ],
    );
    assert_eq!(different(&ran), ["plain"], "{ran}");
    for name in ["imported", "local"] {
        assert!(
            ran.entry(name).to_string().contains("mutable static"),
            "{ran}"
        );
    }
}

#[test]
fn rustdoc_runs_only_for_new_declarations_that_need_it() {
    let runs = |ran: Ran| {
        ran.logged("rustc")
            .iter()
            .filter(|it| **it == "resolve names")
            .count()
    };
    let project = Project::new("pub fn f() -> u8 { 1 }", "pub fn f() -> u8 { 2 - 1 }");
    assert_eq!(runs(project.check(&[])), 0);
    let text = "pub struct S; pub fn f() -> u8 { 1 }";
    project.write("old.rs", text).write("new.rs", text);
    assert_eq!(runs(project.check(&[])), 1);
    assert_eq!(runs(project.edit("new.rs", "1", "3 - 2").check(&[])), 0);
    assert_eq!(
        runs(project.edit("new.rs", "S;", "S; struct T;").check(&[])),
        1
    );
}

#[test]
fn names_that_cannot_be_resolved_are_no_pass() {
    // Its aliases double at each step, past what veq reads.
    let aliases = (1..12).map(|step| format!("type A{step} = (A{0}, A{0});", step - 1));
    let old = format!(
        "type A0 = u8; {} mod m {{ pub struct S; impl S {{ pub fn f() {{}} }} }}",
        String::from_iter(aliases)
    );
    let ran = check(&old, &[]);
    assert!(
        ran.code == 0 && ran.stderr.contains("not resolved"),
        "{ran}"
    );
    let ran = check(&old, &[("pub struct S;", "pub struct S; struct T;")]);
    assert!(
        ran.code == 3 && unpaired(&ran)[0].starts_with("public paths"),
        "{ran}"
    );
    assert_eq!(ran.entry("m::S::f")["public"], true);
}

#[test]
fn a_harness_that_only_tests_compile_is_checked() {
    let project = Project::empty();
    project.write(
        "lib.rs",
        "pub fn one() -> u8 { 1 }
        #[cfg(test)] mod apart;
        #[cfg(test)] mod tests {
            #[test] #[cfg_attr(kani, kani::proof)] fn both() { assert!(super::one() == 2) }
            #[test] fn plain() {}
            #[cfg(any())] #[kani::proof] fn never() {}
        }",
    );
    project.write("apart.rs", "#[kani::proof] fn alone() {}");
    let ran = project.run(&["prove", "lib.rs", "--format=json"]);
    assert_eq!(ran.verdict("tests::both"), "violated", "{ran}");
    assert_eq!(ran.verdict("apart::alone"), "proved", "{ran}");
    assert!(
        !ran.stdout.contains("plain") && !ran.stdout.contains("never"),
        "{ran}"
    );
    project.write("workflow.toml", r#"skip = ["tests::*", "apart::*"]"#);
    assert_eq!(project.run(&["prove", "lib.rs"]).code, 0);
}

#[test]
fn a_declaration_that_gives_callers_code_another_meaning_is_a_gap() {
    let deref = "pub struct Inner { pub x: u8 }
        impl std::ops::Deref for W { type Target = Inner; fn deref(&self) -> &Inner { &self.inner } }";
    let method =
        "pub struct S; pub trait T { fn v(self) -> u8; } impl T for &S { fn v(self) -> u8 { 1 } }";
    let scaled = "pub struct Q<const S: u32>(pub u32); pub fn q(x: u32) -> Q<SCALE> { Q(x) }";
    for (shared, old, new, gap) in [
        (
            "",
            "pub struct P<A, B> { a: A, b: B }",
            "pub struct P<A, B> { b: B, a: A }",
            Some("dropped before"),
        ),
        (
            "pub struct P(Q); type D = Box<dyn Send>;",
            "struct Q { a: D, b: D }",
            "struct Q { b: D, a: D }",
            Some("dropped before"),
        ),
        (
            "",
            "pub struct P<A> { a: A, b: Vec<u8> }",
            "pub struct P<A> { b: Vec<u8>, a: A }",
            None,
        ),
        (
            "",
            "pub struct W<T = u8>(pub T);",
            "pub struct W<T = u16>(pub T);",
            Some("default"),
        ),
        (
            "",
            "pub struct W<A, B>(pub A, pub B);",
            "pub struct W<B, A>(pub A, pub B);",
            Some("another order"),
        ),
        (
            "",
            "pub fn f<const A: u8, const B: u8>() -> u8 { A }",
            "pub fn f<const B: u8, const A: u8>() -> u8 { A }",
            Some("another order"),
        ),
        (
            deref,
            "pub struct W { inner: Inner, x: u8 }",
            "pub struct W { inner: Inner, pub x: u8 }",
            Some("hides"),
        ),
        (
            deref,
            "pub struct W { inner: Inner, y: u8 } pub fn w() -> W { W { inner: Inner { x: 0 }, y: 0 } }",
            "pub struct W { inner: Inner, pub y: u8 } pub fn w() -> W { W { inner: Inner { x: 0 }, y: 0 } }",
            None,
        ),
        (
            method,
            "",
            "impl T for S { fn v(self) -> u8 { 2 } }",
            Some("may take its calls"),
        ),
        (method, "", "impl T for u8 { fn v(self) -> u8 { 2 } }", None),
        (
            scaled,
            "const SCALE: u32 = 10;",
            "const SCALE: u32 = 100;",
            Some("`Q<100>`, not `Q<10>`"),
        ),
        (
            scaled,
            "const SCALE: u32 = 1000;",
            "const SCALE: u32 = 10 * 100;",
            None,
        ),
        (
            scaled,
            "const SCALE: u32 = 1; const OTHER: u32 = 2;",
            "mod m { pub const SCALE: u32 = 1; pub const OTHER: u32 = 2; } use m::OTHER as SCALE;",
            Some("another type"),
        ),
        (
            "pub struct Q<const S: u8>(pub u8); pub fn q() -> Q<{ BASE + 1 }> { Q(0) }",
            "const BASE: u8 = 1;",
            "const BASE: u8 = 2;",
            Some("cannot tell whether the result"),
        ),
        (
            "pub struct Q<const S: bool>(pub u8);",
            "pub fn q() -> Q<true> { Q(0) }",
            "pub fn q() -> Q<false> { Q(0) }",
            Some("another type"),
        ),
        (
            "",
            "pub trait Show: std::fmt::LowerHex {}",
            "pub trait Show: std::fmt::UpperHex {}",
            Some("other supertraits"),
        ),
        (
            "",
            "pub trait T: Clone + Ord {}",
            "pub trait T: Ord + Clone {}",
            None,
        ),
        (
            "pub mod ext { pub trait E { fn len(&self) -> usize { 0 } } impl E for Box<str> {} }",
            "",
            "pub use ext::E;",
            Some("now in scope"),
        ),
        ("", "", "pub type String = Box<str>;", Some("the prelude")),
        ("", "", "pub use std::string::String;", None),
        (
            "",
            "",
            "#[macro_export] macro_rules! vec { () => {} }",
            Some("the prelude"),
        ),
        (
            "pub use std::f32::consts::*;",
            "",
            "pub const E: f32 = 2.7;",
            Some("by a glob"),
        ),
        (
            "pub use std::f32::consts::*;",
            "",
            "pub const THIRD: f32 = 0.3; pub struct Fresh;",
            None,
        ),
        (
            "",
            "pub trait T: Clone {}",
            "pub trait T {}",
            Some("other supertraits"),
        ),
        (
            "",
            "pub trait T {}",
            "pub trait Part {} pub trait T: Part {}",
            None,
        ),
        (
            "pub struct A(pub u8); pub struct B(pub u8);",
            "pub type Id = A;",
            "pub type Id = B;",
            Some("one side alone"),
        ),
        (
            "pub struct A(pub u8);",
            "pub struct B(pub u8);",
            "pub use A as B;",
            Some("one side alone"),
        ),
        (
            "pub type Id = A;",
            "pub struct A(pub u8);",
            "mod m { pub struct A(pub u8); } pub use m::A;",
            None,
        ),
        (
            "",
            "pub type Name = String;",
            "pub type Name = Box<str>;",
            Some("another type"),
        ),
        (
            "",
            "pub fn name() -> String { String::new() }",
            "pub fn name() -> Box<str> { Box::default() }",
            Some("another type"),
        ),
        (
            "",
            "pub struct S { pub v: Vec<u8> }",
            "pub struct S { pub v: Box<[u8]> }",
            Some("another type"),
        ),
        (
            "",
            "pub struct S(pub Box<[u8; 2]>);",
            "pub struct S(pub Box<[u8]>);",
            Some("another type"),
        ),
        (
            "",
            "pub const K: u8 = 1;",
            "pub const K: &u8 = &1;",
            Some("another type"),
        ),
        (
            "pub trait L { type N; }",
            "impl L for u8 { type N = String; }",
            "impl L for u8 { type N = Box<str>; }",
            Some("another type"),
        ),
        (
            "",
            "pub fn n(v: &Vec<u8>) -> usize { v.len() }",
            "pub fn n(v: &[u8]) -> usize { v.len() }",
            None,
        ),
    ] {
        let [old, new] = [old, new].map(|own| format!("pub fn one() -> u8 {{ 1 }} {shared} {own}"));
        let ran = Project::new(&old, &new).check(&[]);
        assert_eq!(ran.code, if gap.is_some() { 3 } else { 0 }, "{new}: {ran}");
        assert!(ran.stdout.contains(gap.unwrap_or_default()), "{new}: {ran}");
    }
}

#[test]
fn a_new_method_is_compared_with_the_one_behind_deref_that_it_hides() {
    let old = "pub struct W(pub u8);
        impl std::ops::Deref for W { type Target = u8; fn deref(&self) -> &u8 { &self.0 } }";
    let new = format!(
        "{old} impl W {{ pub fn count_ones(&self) -> u32 {{ 9 }} pub fn fresh(&self) {{}} }}"
    );
    let project = Project::new(old, &new);
    assert_eq!(project.check(&[]).verdict("W::count_ones"), "different");
    let ran = project.edit("new.rs", "count_ones", "ones").check(&[]);
    assert_eq!(ran.code, 0, "{ran}");
}

const LIST: &str = "#[derive(Default)] pub struct W(pub Vec<u8>);
    impl std::ops::Deref for W { type Target = Vec<u8>; fn deref(&self) -> &Vec<u8> { &self.0 } }";
const EXTENSION: &str = "pub trait Ext { fn id(&self) -> u8 { 1 } } impl<T: ?Sized> Ext for T {}";

/// Runs each `(shared, old, new)`, and lists those whose exit code is not among `codes`.
fn with_other_codes(cases: &[(&str, &str, &str)], codes: &[i32]) -> Vec<String> {
    let runs = cases.iter().filter_map(|(shared, old, new)| {
        let [old, new] = [old, new].map(|own| format!("pub fn one() -> u8 {{ 1 }} {shared} {own}"));
        let ran = Project::new(&old, &new).check(&["--timeout=2"]);
        (!codes.contains(&ran.code)).then(|| format!("{new}: {ran}"))
    });
    runs.collect()
}

#[test]
fn a_method_that_may_take_the_calls_of_another_does_not_pass() {
    let named = "pub struct S(pub u8); pub trait T { fn v(&self) -> u8 { 1 } } impl T for S {}";
    let owned = "#[derive(Clone, Copy)] pub struct S(pub u8);
        pub trait T: Sized { fn v(self) -> u8 { 1 } } impl T for S {}";
    let cases = [
        (
            LIST,
            "impl W { fn len(&self) -> usize { 7 } }",
            "impl W { pub fn len(&self) -> usize { 7 } }",
        ),
        (
            LIST,
            "",
            "impl Clone for W { fn clone(&self) -> W { W(vec![]) } }",
        ),
        (
            LIST,
            "",
            "impl std::ops::Index<usize> for W { type Output = u8; fn index(&self, _: usize) -> &u8 { &0 } }",
        ),
        (
            EXTENSION,
            "pub trait Node {}",
            "pub trait Node {} impl dyn Node { pub fn id(&self) -> u8 { 2 } }",
        ),
        (
            named,
            "impl S { pub fn v(&self) -> u8 { 2 } }",
            "impl S { pub fn v(&mut self) -> u8 { 2 } }",
        ),
        (
            owned,
            "impl S { pub fn v(self) -> u8 { 2 } }",
            "impl S { pub fn v(&self) -> u8 { 2 } }",
        ),
        (
            "pub struct S(pub u8); impl S { pub fn count(&self) -> usize { 9 } }",
            "",
            "impl Iterator for S { type Item = u8; fn next(&mut self) -> Option<u8> { None } }",
        ),
        (
            "impl VecExt for Vec<u8> {}",
            "pub trait VecExt {}",
            "pub trait VecExt { fn first(&self) -> Option<&u8> { None } }",
        ),
        (
            "pub struct S(pub u8); impl From<u8> for S { fn from(x: u8) -> S { S(x) } }",
            "",
            "impl From<i32> for S { fn from(_: i32) -> S { S(0) } }",
        ),
        ("", "", "pub fn size_of<T>() -> usize { 0 }"),
        ("pub trait K { fn k(&self) {} }", "impl<T: Copy> K for T {}", "impl<T> K for T {}"),
        (
            "pub struct B(pub u8); impl IntoIterator for &B { type Item = u8; type IntoIter = std::ops::Range<u8>;
                fn into_iter(self) -> Self::IntoIter { 0..self.0 } }",
            "",
            "impl Iterator for B { type Item = u8; fn next(&mut self) -> Option<u8> { None } }",
        ),
        (
            "#[derive(Clone)] pub struct S(pub u8);",
            "",
            "impl S { pub fn to_owned(&self) -> S { S(0) } }",
        ),
        (
            "impl Drop for G { fn drop(&mut self) { println!() } }",
            "pub struct G(pub u8);",
            "#[derive(Clone)] pub struct G(pub u8);",
        ),
        (
            "",
            "",
            "pub trait E { fn len(&self) -> usize { 0 } } impl E for Box<str> {}",
        ),
        (
            "pub trait Node {}",
            "impl dyn Node { pub fn id() -> u64 { 2 } }",
            "impl dyn Node { pub fn id() -> usize { 2 } }",
        ),
    ];
    assert_eq!(with_other_codes(&cases, &[1, 3]), [""; 0]);
}

#[test]
fn a_new_method_that_takes_no_calls_passes() {
    let narrow = "pub trait Ext { fn id(&self) -> u8 { 1 } } impl Ext for u8 {}";
    let cases = [
        (
            LIST,
            "",
            "impl W { pub fn len(&self) -> usize { self.0.len() } }",
        ),
        (
            LIST,
            "",
            "impl std::fmt::Debug for W { fn fmt(&self, _: &mut std::fmt::Formatter) -> std::fmt::Result { Ok(()) } }",
        ),
        (narrow, "", "impl Ext for u16 {}"),
        ("", "", narrow),
        (
            "impl S { pub fn get(&self) -> u8 { self.0 } }",
            "pub struct S(pub u8);",
            "#[derive(Clone)] pub struct S(pub u8);",
        ),
        (
            "macro_rules! declare { () => { pub struct M(pub u8); } } declare!();",
            "",
            "impl M { pub fn fresh(&self) -> u8 { 0 } }",
        ),
        (
            "impl<I: Iterator> Ext for I {}",
            "pub trait Ext: Iterator {}",
            "pub trait Ext: Iterator { fn tally<B: Default>(self) -> B where Self: Sized { B::default() } }",
        ),
        (
            "impl VecExt for Vec<u8> {}",
            "pub trait VecExt {}",
            "pub trait VecExt { fn fresh(&self) -> u8 { 0 } }",
        ),
    ];
    assert_eq!(with_other_codes(&cases, &[0]), [""; 0]);
}

#[test]
fn a_new_impl_for_pointers_must_pass_every_method_on() {
    let job = "pub trait Job { fn run(&self) -> u8; fn retries(&self) -> u8 { 0 } }";
    let boxed = |more: &str| {
        format!(
            "impl<T: Job + ?Sized> Job for Box<T> {{ fn run(&self) -> u8 {{ T::run(self) }} {more} }}"
        )
    };
    assert_eq!(with_other_codes(&[(job, "", &boxed(""))], &[3]), [""; 0]);
    let whole = boxed("fn retries(&self) -> u8 { T::retries(self) }");
    assert_eq!(with_other_codes(&[(job, "", &whole)], &[0]), [""; 0]);
}

#[test]
fn a_function_that_becomes_generic_is_proved_only_at_the_arguments_tried() {
    let project = Project::new(
        "pub fn empty(text: &str) -> bool { text.is_empty() }",
        "pub fn empty(text: &(impl AsRef<str> + ?Sized)) -> bool { text.as_ref().is_empty() }",
    );
    assert_eq!(project.check(&[]).verdict("empty"), "bounded");
}

const ENCLOSED: &str = "impl N for A { fn n() -> u8 { 1 } } impl N for B { fn n() -> u8 { 2 } }";

#[test]
fn impls_that_swap_their_types_are_not_proved() {
    let impls = |head: &str, [first, second]: [&str; 2]| {
        let public = if head.is_empty() { "pub" } else { "" };
        format!(
            "pub trait N {{ fn n() -> u8; }} pub struct W<T>(pub T); pub struct C<const K: usize>;
            pub struct X; pub struct Y;
            impl {head} {first} {{ {public} fn n() -> u8 {{ 1 }} }}
            impl {head} {second} {{ {public} fn n() -> u8 {{ 2 }} }}"
        )
    };
    let named = |impls: String, names: &str, [a, b]: [&str; 2]| {
        [[a, b], [b, a]].map(|[a, b]| impls.clone() + &names.replace('1', a).replace('2', b))
    };
    let aliases = "type A = 1; type B = 2;";
    let pointers = ["fn(&u8)", "fn(&'static u8)"];
    let cases = [
        named(impls("", ["W<A>", "W<B>"]), aliases, ["u8", "i8"]),
        named(impls("N for", ["A", "B"]), aliases, ["u8", "i8"]),
        named(impls("N for", ["A", "B"]), aliases, ["X", "Y"]),
        named(
            impls("", ["W<A>", "W<B>"]),
            "use core::primitive::{1 as A, 2 as B};",
            ["u8", "i8"],
        ),
        named(
            impls("", ["C<A>", "C<B>"]),
            "const A: usize = 1; const B: usize = 2;",
            ["3", "4"],
        ),
        named(
            impls("N for", ["A", "B"]),
            "use core::primitive::{1 as A, 2 as B};",
            ["u8", "i8"],
        ),
        named(
            impls("", ["W<<X as P>::A>", "W<<X as P>::B>"]),
            "pub trait P { type A; type B; } impl P for X { type A = 1; type B = 2; }",
            ["u8", "i8"],
        ),
        [pointers, [pointers[1], pointers[0]]].map(|types| impls("N for", types)),
        named(
            impls("", ["W<A>", "W<B>"]),
            "type A = <X as P>::A; type B = <X as P>::B;
            pub trait P { type A; type B; } impl P for X { type A = 1; type B = 2; }",
            ["u8", "i8"],
        ),
        named(
            impls("", ["C<{ X::A }>", "C<{ X::B }>"]),
            "impl X { const A: usize = 1; const B: usize = 2; }",
            ["3", "4"],
        ),
        named(impls("N for", ["A", "B"]), aliases, ["[u8; 3]", "[u8; 4]"]),
        named(
            impls("N for", ["V", "V<B>"]),
            "pub struct V<T = 1>(pub T); type B = 2;",
            ["u8", "i8"],
        ),
        named(
            impls("N for", ["a::Error", "b::Error"]),
            "mod a { pub use std::1::Error; } mod b { pub use std::2::Error; }",
            ["fmt", "io"],
        ),
        named(
            format!(
                "{} const _: () = {{ {} }};",
                "pub trait N { fn n() -> u8; }", ENCLOSED
            ),
            aliases,
            ["u8", "i8"],
        ),
    ];
    for [old, new] in cases {
        let ran = Project::new(&old, &new).check(&["--timeout=2"]);
        let verdicts = ran.verdicts();
        assert!(matches!(ran.code, 1 | 3), "{new}: {ran}");
        assert!(verdicts.values().all(|it| it != "proved"), "{new}: {ran}");
    }
}

#[test]
fn an_impl_whose_parameters_change_places_is_not_passed() {
    let [old, new] = ["A, B", "B, A"].map(|order| {
        format!(
            "pub struct Pair<A, B>(pub A, pub B);
            impl<A, B> Pair<{order}> {{ pub fn head() -> usize {{ size_of::<A>() }} }}"
        )
    });
    let ran = Project::new(&old, &new).check(&["--timeout=2"]);
    assert_eq!(ran.code, 3, "{ran}");
}

#[test]
fn a_new_function_that_hides_a_blanket_conversion_is_a_gap() {
    let old = "pub struct S(pub u32); impl From<u8> for S { fn from(x: u8) -> S { S(x.into()) } }";
    let new = format!("{old} impl S {{ pub fn try_from(_: u8) -> Result<S, ()> {{ Err(()) }} }}");
    let ran = Project::new(old, &new).check(&[]);
    assert_eq!(ran.code, 3, "{ran}");
}

const NARROW: &str = "pub trait Narrow {} impl Narrow for u8 {}";

#[test]
fn bounds_that_may_choose_another_type_or_impl_are_a_gap() {
    let cases = [
        (
            "",
            "pub fn f<T: Into<f64>>(x: T) -> T { x }",
            "pub fn f<T: Into<f64> + Into<f32>>(x: T) -> T { x }",
        ),
        (
            "",
            "pub fn f(_: impl Into<f64>) {}",
            "pub fn f(_: impl Into<f64> + Into<f32>) {}",
        ),
        (
            "",
            "pub fn f<T>(x: T) -> T { x }",
            "pub fn f<T>(x: T) -> T where f32: From<T> { x }",
        ),
        (
            "",
            "pub fn f<T: AsRef<str>>(x: T) -> usize { x.as_ref().len() }",
            "pub fn f<T: std::borrow::Borrow<str>>(x: T) -> usize { x.borrow().len() }",
        ),
        (
            NARROW,
            "pub struct S<T: Narrow>(pub T);",
            "pub struct S<T>(pub T);",
        ),
        (
            "pub struct S<T>(pub T); pub trait Tag {}",
            "impl<T: Into<u8>> Tag for S<T> {}",
            "impl<T> Tag for S<T> {}",
        ),
        (
            "pub struct S<T>(pub T);",
            "impl<T: Into<f64>> S<T> { pub fn f(x: T) -> T { x } }",
            "impl<T: Into<f64>> S<T> { pub fn f(x: T) -> T where T: Into<f32> { x } }",
        ),
    ];
    assert_eq!(with_other_codes(&cases, &[3]), [""; 0]);
}

#[test]
fn bounds_that_are_respelled_or_harmlessly_relaxed_pass() {
    let cases = [
        (
            "",
            "pub fn f<T: Copy + Into<f32>>(x: T) -> T { x }",
            "pub fn f<U>(x: U) -> U where U: Into<f32> + Copy { x }",
        ),
        (
            "",
            "pub fn f<A: Into<u8>, B: Into<u8>>(_: A, _: B) {}",
            "pub fn f(_: impl Into<u8>, _: impl Into<u8>) {}",
        ),
        (
            "",
            "pub fn f<T: Copy + std::fmt::Debug + std::hash::Hash>(x: T) -> T { x }",
            "pub fn f<T: Clone>(x: T) -> T { x }",
        ),
        (
            "",
            "pub fn f(g: impl Fn(u8) -> u8) -> u8 { g(1) }",
            "pub fn f(mut g: impl FnMut(u8) -> u8) -> u8 { g(1) }",
        ),
        (
            "pub trait Text: Clone {} impl Text for String {}",
            "pub fn f<T: Text + AsRef<str>>(x: T) -> T { x }",
            "pub fn f<T: Clone + AsRef<str>>(x: T) -> T { x }",
        ),
        (
            "pub struct S<T>(pub T);",
            "impl<T: Into<u8>> S<T> { pub fn f(x: T) -> T { x } }",
            "impl<T> S<T> where T: Into<u8> { pub fn f(x: T) -> T { x } }",
        ),
    ];
    assert_eq!(with_other_codes(&cases, &[0]), [""; 0]);
}

#[test]
fn a_new_item_that_a_variables_pattern_would_match_is_a_gap() {
    let cases = [
        ("", "", "pub const limit: u8 = 9;"),
        ("", "", "pub static floor: u8 = 0;"),
        ("", "", "pub struct _unit;"),
        (
            "#[non_exhaustive]",
            "pub enum E { A }",
            "pub enum E { A, other }",
        ),
    ];
    assert_eq!(with_other_codes(&cases, &[3]), [""; 0]);
    let cases = [(
        "",
        "",
        "pub const LIMIT: u8 = 9; const limit: u8 = 9; pub struct point { pub x: u8 }",
    )];
    assert_eq!(with_other_codes(&cases, &[0]), [""; 0]);
}

#[test]
fn a_result_that_shares_its_value_with_other_holders_does_not_pass() {
    let cases = [
        (
            "",
            "pub fn f(x: &mut u8) -> &mut u8 { x }",
            "pub fn f(x: &mut u8) -> Box<u8> { Box::new(*x) }",
        ),
        (
            "use std::cell::Cell;",
            "pub fn f(x: u8) -> Box<Cell<u8>> { Box::new(Cell::new(x)) }",
            "pub fn f(x: u8) -> std::rc::Rc<Cell<u8>> { Cell::new(x).into() }",
        ),
    ];
    assert_eq!(with_other_codes(&cases, &[1, 3]), [""; 0]);
}

#[test]
fn a_changed_default_method_is_proved_only_for_the_implementors_at_hand() {
    let old =
        "pub trait T { fn a(&self) -> u8 { 1 } fn b(&self) -> u8 { self.a() } } impl T for u8 {}";
    let ran = Project::new(old, &old.replace("self.a()", "1")).check(&[]);
    assert_eq!(
        ran.entry("u8::b")["bounds"]["arguments"],
        "Self = u8",
        "{ran}"
    );
}

#[test]
fn generic_code_is_not_passed_at_arguments_that_hide_its_change() {
    let ran = check(
        "pub trait Page { const WORDS: u8 = 2; const BYTES: u8 = Self::WORDS * 8; const LINES: u8 = 1 + 1; }
        impl Page for u8 {}
        pub struct Two<A, B>(pub A, pub B);
        impl<A: Page, B: Page> Two<A, B> { pub const WORDS: u8 = A::WORDS + B::WORDS; }
        pub fn release<T>(first: T, second: T) { drop(first); drop(second) }
        pub fn empty<T>(mut items: Vec<T>) { items.clear() }",
        &[
            ("Self::WORDS * 8", "16"),
            ("1 + 1", "2"),
            ("A::WORDS + B::WORDS", "B::WORDS * 2"),
            ("drop(first); drop(second)", ""),
            ("items.clear()", "while items.pop().is_some() {}"),
        ],
    );
    let verdicts = ["u8::BYTES", "u8::LINES", "Two::WORDS"].map(|name| ran.verdict(name));
    assert_eq!(verdicts, ["unknown", "proved", "unknown"], "{ran}");
    assert_eq!(different(&ran), ["release"]);
}

#[test]
fn a_panic_in_a_function_that_builds_the_receiver_is_blamed_on_that_function() {
    let ran = check(
        "#[derive(Default)] pub struct Level(u8);
        impl Level {
            pub fn lower(&mut self, by: u8) { self.0 = self.0.checked_sub(by).unwrap() }
            pub fn doubled(&self) -> u16 { u16::from(self.0) * 2 }
        }",
        &[
            ("checked_sub(by).unwrap()", "saturating_sub(by)"),
            (
                "u16::from(self.0) * 2",
                "(0..self.0).fold(0, |sum, _| sum + 2)",
            ),
        ],
    );
    assert_eq!(ran.verdict("Level::lower"), "different");
    assert_eq!(ran.verdict("Level::doubled"), "tested");
}

#[test]
fn a_receiver_that_is_built_unlike_is_blamed_on_its_builder() {
    let ran = check(
        "#[derive(Default)] pub struct Level(u8);
        impl Level {
            pub fn lower(&mut self, by: u8) { self.0 -= by }
            pub fn doubled(&self) -> u16 { u16::from(self.0) * 2 }
        }
        pub struct Recoded(u8);
        impl Recoded {
            pub fn new(x: u8) -> Recoded { Recoded(x) }
            pub fn is_small(&self) -> bool { self.0 < 10 }
        }",
        &[
            ("-= by", "= self.0.saturating_sub(by)"),
            (
                "u16::from(self.0) * 2",
                "(0..self.0).fold(0, |sum, _| sum + 2)",
            ),
            ("Recoded(x)", "Recoded(!x)"),
            ("< 10", "> 246"),
        ],
    );
    let names = ["Level::lower", "Level::doubled", "Recoded::is_small"];
    assert_eq!(
        names.map(|name| ran.verdict(name)),
        ["different", "tested", "different"],
        "{ran}"
    );
}

#[test]
fn a_function_that_gains_a_ghost_parameter_is_unknown() {
    let old = "pub struct Ghost; pub fn half(x: u8) -> u8 { x / 2 }";
    let ran = check(old, &[("x: u8", "x: u8, _: Ghost")]);
    assert_eq!((ran.code, &ran.verdict("half")[..]), (3, "unknown"));
}

#[test]
fn an_alias_does_not_answer_for_the_other_arguments_of_its_type() {
    let ran = check(
        "pub struct Ring<const N: usize>(pub usize);
        impl<const N: usize> Ring<N> { pub fn slot(&self) -> usize { self.0 % N } }
        pub type Ring8 = Ring<8>;
        pub struct Pair<T>(pub T, pub T);
        impl<T: PartialOrd + Copy> Pair<T> {
            pub fn max(&self) -> T { if self.0 > self.1 { self.0 } else { self.1 } }
        }
        pub type Numbers = Pair<i32>;",
        &[
            ("% N", "& (N - 1)"),
            ("self.0 > self.1", "!(self.0 <= self.1)"),
        ],
    );
    assert_eq!(ran.verdict("Ring8::slot"), "proved");
    assert_eq!(ran.verdict("Numbers::max"), "proved");
    assert_eq!(different(&ran), ["Pair::max", "Ring::slot"]);
}

#[test]
fn one_call_site_does_not_answer_for_a_function_that_reads_it() {
    let ran = check(
        "use std::panic::Location;
        #[track_caller] pub fn lost() -> bool { Location::caller().line() > 0 }
        #[track_caller] pub fn capped() -> u32 { Location::caller().column().min(90_000) }
        pub fn inner() -> bool { lost() }
        pub fn panics(x: Option<u8>) -> u8 { x.unwrap() * 2 }",
        &[
            ("#[track_caller] pub fn lost", "pub fn lost"),
            ("90_000", "80_000"),
            ("pub fn panics", "#[track_caller] pub fn panics"),
            ("x.unwrap() * 2", "2 * x.unwrap()"),
        ],
    );
    let verdicts = ["lost", "capped", "inner", "panics"].map(|name| ran.verdict(name));
    assert_eq!(
        verdicts,
        ["unknown", "unknown", "proved", "proved"],
        "{ran}"
    );
}

#[test]
fn a_returned_cow_is_not_proved() {
    let ran = check(
        "use std::borrow::Cow; pub fn name() -> Cow<'static, str> { Cow::Borrowed(\"x\") }",
        &[("Borrowed(\"x\")", "Owned(\"x\".into())")],
    );
    assert_eq!(ran.verdict("name"), "tested");
}
