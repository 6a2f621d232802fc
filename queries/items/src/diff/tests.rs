use super::manifest::{self, Manifests};
use super::*;
use std::collections::HashMap;
use std::sync::Arc;

/// Files by their names. A line `//- name` starts one, and the text before the first is `first`.
fn files(text: &str, first: &str) -> HashMap<PathBuf, Arc<[u8]>> {
    let whole = format!("{first}\n{text}");
    let parts = whole.split("//- ").filter_map(|part| part.split_once('\n'));
    let file = |(name, text): (&str, &str)| (name.into(), text.as_bytes().into());
    parts.map(file).collect()
}

fn options() -> Options {
    Options::from(["unix", "debug_assertions", "feature=\"std\""].map(String::from))
}

fn with_diff<T>(sides: [&str; 2], work: impl FnOnce(&Diff) -> T) -> T {
    let [old, new] = sides.map(|text| files(text, "lib.rs"));
    let options = &options();
    let compiled = &BTreeSet::from(["lib.rs", "compiled.rs"].map(PathBuf::from));
    let mut read_old = |file: &Path| old.get(file).cloned();
    let mut read_new = |file: &Path| new.get(file).cloned();
    let readers: [Reader; 2] = [&mut read_old, &mut read_new];
    let crates = readers.map(|read| Crate {
        root: Path::new("lib.rs"),
        read,
        compiled,
    });
    work(&Diff::new(
        crates,
        [options; 2],
        &[feature_option("fresh")].into(),
    ))
}

/// Each active function that both sides have gets a verdict, unless it is called `unlisted`.
fn answers(diff: &Diff) -> Answers {
    let functions = diff.sides.each_ref().map(|side| {
        let items = side.items.iter();
        Vec::from_iter(items.filter(|item| {
            item.kind == item::ItemKind::Function
                && item.condition.holds(&options())
                && &*item.name != "unlisted"
        }))
    });
    let compared = [0, 1].map(|side| {
        let names = BTreeSet::from_iter(functions[1 - side].iter().map(|item| &item.name));
        let paired = functions[side].iter().filter(|it| names.contains(&it.name));
        paired.map(|item| place(item, item.start)).collect()
    });
    Answers {
        compared,
        ..Answers::default()
    }
}

fn found(old: &str, new: &str) -> Vec<String> {
    let found = with_diff([old, new], |diff| diff.unchecked(&answers(diff)));
    let shown = |it: &Unchecked| format!("{}: {}", it.name, it.reason);
    let mut shown = Vec::from_iter(found.iter().map(shown));
    shown.dedup();
    shown
}

/// The two sides of a text in which `«old¦new»` marks each difference.
fn sides(text: &str) -> [String; 2] {
    [0, 1].map(|side| {
        let parts = text.split(['«', '»']).enumerate();
        let chosen = parts.map(|(index, part)| match part.split_once('¦') {
            Some(both) if index % 2 == 1 => [both.0, both.1][side],
            _ => part,
        });
        chosen.collect()
    })
}

#[track_caller]
fn check(text: &str, expected: &[&str]) {
    let [old, new] = sides(text);
    assert_ne!(old, new);
    assert_eq!(found(&old, &new), expected, "{text}");
}

const UNDER_WINDOWS: [&str; 27] = [
    "#[cfg(windows)] pub fn f() -> u8 { «1¦2» }",
    "pub fn f(x: u8) -> u8 { #[cfg(windows)] let x = x / «2¦3»; x }",
    "pub fn f() { «¦#[cfg(windows)] g();» h(); }",
    "pub fn f() { «#[cfg(windows)] g(); h();¦h(); #[cfg(windows)] g();» }",
    "pub fn f() { #[cfg(windows)] if a { b() } else { «c¦d»() } h(); }",
    "pub fn f() { #[cfg(windows)] g::<A, «B¦C»>(); }",
    "pub fn f() { match x { #[cfg(windows)] A { a } if a => «1¦2», _ => 0 } }",
    "pub fn f() -> S { S { #[cfg(windows)] a: |x, y| «x¦y», b: 1 } }",
    "pub struct f { #[cfg(windows)] pub a: Map<u8, «u8¦u16»>, b: u8 }",
    "#[cfg_attr(windows, derive(Ord))] pub enum f { «A, B¦B, A» }",
    "#[cfg_attr(windows, «track_caller¦no_mangle»)] pub fn f() {}",
    "pub fn f() -> u8 { if cfg!(windows) { «1¦2» } else { 3 } }",
    "pub fn f() -> u8 { if !cfg!(windows) { 1 } else if a { 3 } else { «1¦2» } }",
    "pub fn f() -> u8 { if cfg!(windows) && «a¦b» { 1 } else { 3 } }",
    "pub fn f() -> u8 { if !cfg!(windows) { return 1; } «1¦2» }",
    "pub fn f() -> u8 { #[cfg(not(windows))] return 1; «1¦2» }",
    "pub fn f() -> u8 { let other = cfg!(windows); if other { «1¦2» } else { 3 } }",
    "const OTHER: bool = cfg!(windows); pub fn f() -> u8 { if OTHER { «1¦2» } else { 3 } }",
    "cfg_if::cfg_if! { if #[cfg(windows)] { pub fn f() { «a¦b»() } } else { pub fn f() {} } }",
    "pub fn f() { cfg_select! { windows => { «a¦b»() } _ => { c() } } }",
    "macro_rules! only { ($($i:item)*) => { $(#[cfg(windows)] $i)* } } only! { pub fn f() { «a¦b» } }",
    "macro_rules! say { ($x:expr) => { #[cfg(windows)] log($x); } } pub fn f() { say!(«1¦2»); }",
    "#[cfg(windows)] pub fn f() -> &str { include_str!(\"a.txt\") } //- a.txt\n«1¦2»",
    "#[cfg(windows)] include!(\"a.rs\"); //- a.rs\npub fn f() { «a¦b»() }",
    "use «a¦b»::g; #[cfg(target_os = \"windows\")] pub fn f() { g() }",
    "«#[cfg(windows)] pub fn f() {}¦»",
    "#[cfg(windows)] «pub ¦»fn f() {}",
];

#[test]
fn a_change_under_an_inactive_condition_is_not_checked() {
    for text in UNDER_WINDOWS {
        check(text, &["f: under cfg(windows)"]);
    }
}

#[test]
fn every_file_that_a_condition_could_bring_in_is_read() {
    let body = "\npub fn f() { «a¦b»() }";
    for declaration in [
        "#[cfg(windows)] pub mod m; //- m.rs",
        "#[cfg(windows)] pub mod m; //- m/mod.rs",
        "pub mod m; //- m.rs\n#![cfg(windows)]",
        "#[cfg_attr(windows, path = \"w/x.rs\")] pub mod m; //- m.rs\n//- w/x.rs",
        "cfg_if! { if #[cfg(windows)] { pub mod m; } } //- m.rs",
    ] {
        check(
            &(declaration.to_string() + body),
            &["m::f: under cfg(windows)"],
        );
    }
    let text =
        format!("other! {{ pub mod m; pub mod compiled; }} //- m.rs{body}//- compiled.rs{body}");
    check(&text, &["m::f: under cfg(other!)"]);
    let text =
        format!("macro_rules! all {{ ($m:ident) => {{ pub mod $m; }} }} all!(m); //- m.rs{body}");
    check(&text, &["m::f: under cfg(all!)"]);
    check(
        "#[cfg(windows)] mod m; //- m.rs\n«(¦[»",
        &["m: under cfg(windows)"],
    );
}

#[test]
fn a_changed_condition_is_not_checked() {
    let widened = ["f: under cfg(unix) in old and no cfg in new"];
    check("«#[cfg(unix)]¦» pub fn f() {}", &widened);
    check("pub fn f() { «#[cfg(unix)]¦» a(); }", &widened);
    check("pub fn f() { «#[cfg(unix)] a(1)¦a(2)»; }", &widened);
    check(
        "pub fn f() { #[cfg(unix)] { a(); «b(); }¦} b();» }",
        &widened,
    );
    let reworded = "#[cfg(«all(a, not(any(b, c)))¦all(not(c), a, not(b))»)] pub fn f() {}";
    check(reworded, &[]);
    check("pub fn f() { a(); «¦#[cfg(debug_assertions)] b();» }", &[]);
}

#[test]
fn what_has_no_verdict_is_answered_by_all_its_users_or_not_at_all() {
    let private = "const A: u8 = «1¦2»; pub fn f() -> u8 { A }";
    check(private, &[]);
    for (user, reason) in [
        ("pub const B: u8 = A;", "`B` uses it, and has no verdict"),
        (
            "const C: u8 = A; pub static B: u8 = C;",
            "`B` uses it, and has no verdict",
        ),
        (
            "#[cfg(windows)] pub fn g() { print!(\"{A}\") }",
            "used under cfg(windows)",
        ),
    ] {
        check(&format!("{private} {user}"), &[&format!("A: {reason}")]);
    }
    for (text, name) in [
        ("pub const A: u8 = «1¦2»;", "A"),
        ("mod m { pub const A: u8 = «1¦2»; } pub use m::*;", "m::A"),
        (
            "pub trait T { fn unlisted() -> u8 { «1¦2» } }",
            "T::unlisted",
        ),
        (
            "pub struct S; impl Iterator for S { «¦fn unlisted() {}» }",
            "S::unlisted",
        ),
        (
            "pub struct S; «¦impl Drop for S { fn drop(&mut self) {} }»",
            "S::drop",
        ),
        (
            "pub trait T { const A: u8 = 0; } impl T for u8 { «const A: u8 = 1;¦» }",
            "u8::A",
        ),
        ("pub use std::cmp::«min¦max» as pick;", "pick"),
        ("global_asm!(«\"nop\"¦\"ret\"»);", "global_asm"),
        ("«¦#[global_allocator] static A: B = B;»", "A"),
        (
            "pub struct S { #[serde(«skip¦flatten»)] a: u8 } pub fn f(_: S) {}",
            "S",
        ),
    ] {
        check(text, &[&format!("{name}: no verdict covers it")]);
    }
    let exported = "#[macro_export] macro_rules! m { () => { «1¦2» } }";
    check(
        exported,
        &["m: an exported macro, which only its users can expand"],
    );
    check(
        &format!("wrapper! {{ {exported} }}"),
        &["wrapper: an exported macro, which only its users can expand"],
    );
    check(
        "macro_rules! inner { ($v:expr) => { #[macro_export] macro_rules! m { () => { $v } } } }
        macro_rules! outer { ($v:expr) => { inner!($v); } } outer!(«1¦2»);",
        &["outer: an exported macro, which only its users can expand"],
    );
    check(
        "#[unsafe(export_name = \"«a¦b»\")] pub extern \"C\" fn f() {}",
        &["f: no verdict covers it"],
    );
    check(
        "«#[no_mangle]¦#[unsafe(export_name = \"f\")]» pub fn f() {}",
        &[],
    );
    let alias = "type W = «u8¦u16»; pub fn f(_: W) {} #[cfg(windows)] pub fn g(_: W) {}";
    check(alias, &["W: used under cfg(windows)"]);
    let layout = "#[repr(C)] pub struct S { «pub a: u8, pub b: u8¦pub b: u8, pub a: u8» }";
    check(layout, &["S: the layout of a public type with a `repr`"]);
    let aligned = "«¦#[repr(align(16))]» pub struct S(u8);";
    check(aligned, &["S: the layout of a public type with a `repr`"]);
}

#[test]
fn what_cannot_matter_raises_no_alarm() {
    for text in [
        "«¦/// Docs.\n#[allow(unused)] #[inline]» #[cfg(windows)] pub fn f() { «¦// Why.\n» }",
        "«¦#![cfg_attr(docsrs, feature(doc_cfg))] #![doc = include_str!(\"a.md\")]»",
        "#[cfg(test)] mod tests { fn f() { «a¦b»() } } #[tokio::test] async fn g() { «a¦b» }",
        "pub fn f() { #[cfg(all(test, windows))] «a¦b»(); }",
        "#[cfg(windows)] fn dead() { «a¦b»() }",
        "mod m { pub const PRIVATE: u8 = «1¦2»; }",
        "«¦#[cfg(windows)] pub fn added() {} #[macro_export] macro_rules! m { () => {} }»",
        "pub struct S; «¦#[cfg(windows)] impl Clone for S { fn clone(&self) -> S { S } }»",
        "pub fn f() { «¦#[cfg(feature = \"fresh\")] a();» }",
        "use «std¦core»::mem::swap; #[cfg(windows)] pub fn f() { swap() }",
        "«#[cfg(unix)] use std::fmt; #[cfg(windows)]¦» use core::fmt; pub fn f(_: fmt::Error) {}",
        "«¦#[cfg(windows)] use alloc::vec::Vec;» pub fn f(_: Vec<u8>) {}",
        "pub fn f() { «a¦b»(); #[cfg(windows)] g(); «c¦d»(); }",
        "pub fn f() -> u8 { if cfg!(windows) { 1 } else { «2¦3» } }",
        "pub trait T { «const A: u8¦fn a()»; } impl T for u8 { «const A: u8 = 1;¦fn a() {}» }",
    ] {
        check(text, &[]);
    }
}

#[test]
fn moving_an_item_or_a_file_is_no_change() {
    let f = "#[cfg(windows)] pub fn f() { g() }";
    let g = "#[cfg(windows)] pub(crate) fn g() { h() }";
    for (old, new) in [
        (format!("{f} {g}"), format!("{g} {f}")),
        (
            format!("{f} {g}"),
            format!("mod m; use m::g; {f} //- m.rs\n{g}"),
        ),
        (
            format!("mod a; #[cfg(windows)] use a::*; {f} //- a.rs\n{g}"),
            format!("mod b; #[cfg(windows)] use b::*; {f} //- b/mod.rs\n{g}"),
        ),
    ] {
        assert_eq!(found(&old, &new), [""; 0], "{new}");
    }
    let swapped =
        "#![cfg(windows)] pub mod «a¦b» { pub fn f() { 1 } } pub mod «b¦a» { pub fn f() { 2 } }";
    check(
        swapped,
        &["b::f: under cfg(windows)", "a::f: under cfg(windows)"],
    );
}

#[test]
fn reformatting_is_no_change() {
    let text = "#![cfg(windows)]
        «use b::{Y, X}; use a::{Z};¦use a::Z; use b::{X, Y,};»
        «#[derive(A)] #[derive(B)]¦#[derive(A, B,)]» pub struct S<T«¦,»> where T: X«¦,» { a: Y«¦,» }
        pub extern «¦\"C\"» fn f(a: Z«¦,») {
            «use d::e; use c::{b, a};¦use c::{a, b}; use d::e;»
            let x«=-¦ = -»g(|a, b| «a + b¦{ a + b }», vec!«(1, 2)¦[1, 2,]», «((1, 2))¦(1, 2,)»);
            match x { «|¦» A => «{ b() }¦b(),» B => «return,¦{ return; }» C => {}«,¦» #[cfg(a)] «|¦» D => a.0« ¦».1«¦,» }
        }
        #[macro_export] macro_rules! m { ($a:expr) => «( f($a) )¦{ f($a,) };» }";
    check(text, &[]);
    for text in [
        "(a«¦,»)",
        "a «&&¦& &» b",
        "{ a«¦;» }",
        "a || «{ b == c }¦b == c»",
    ] {
        let text = format!("#[cfg(windows)] pub fn f() {{ let x = {text}; }}");
        check(&text, &["f: under cfg(windows)"]);
    }
}

#[test]
fn a_function_that_code_with_no_verdict_reaches_is_exposed() {
    let text = "fn a() {}\nfn b() {}\nfn c() { b() }\nfn d() {}\npub const T: () = c();
        pub fn f() { a(); #[cfg(windows)] d(); }";
    let lines = |skips: bool| {
        let is_skipped = |condition: &Condition| skips && !condition.is_always();
        let exposed = with_diff([text; 2], |diff| diff.exposed(&answers(diff), &is_skipped));
        BTreeSet::from_iter(exposed.iter().map(|[start, _]| start.line))
    };
    assert_eq!(lines(false), [2, 3, 4].into());
    assert_eq!(lines(true), [2, 3].into());
}

#[test]
fn the_fewest_features_are_switched() {
    let switched = |text: &str| {
        let condition = Condition::from_text(text).unwrap();
        condition.features_to_switch(&options(), ["std", "a", "b"])
    };
    let either = "cfg(any(not(feature = \"std\"), feature = \"a\"))";
    assert_eq!(switched(either), Some(vec!["a"]));
    assert_eq!(
        switched("cfg(all(unix, not(feature = \"std\")))"),
        Some(vec!["std"])
    );
    assert_eq!(switched("cfg(all(windows, feature = \"a\"))"), None);
    assert_eq!(switched("cfg(feature = \"undeclared\")"), None);
}

fn manifests(text: &str) -> [Manifests; 2] {
    sides(text).map(|text| {
        let files = files(&format!("[package]\nname = \"p\"\n{text}"), "");
        Manifests::read(
            &mut |file| files.get(file).cloned(),
            Some(Path::new("/top/p")),
        )
    })
}

const LOCKED: &str = "[target.'cfg(windows)'.dependencies]\nw = \"1\"\n//- Cargo.lock
    [[package]]\nname = \"p\"\ndependencies = [\"w\", \"t\"]
    [[package]]\nname = \"w\"\nsource = \"r\"\ndependencies = [\"inner\"]
    [[package]]\nsource = \"r\"\nversion = «\"1\"¦\"2\"»\nname = ";

#[test]
fn a_changed_manifest_is_built_or_not_checked() {
    let check = |text: &str, expected: &[&str]| {
        let found = manifest::unchecked(manifests(text).each_ref(), [&options(); 2]);
        let shown = |it: &Unchecked| format!("{}:{} {}", it.name, it.place.line, it.reason);
        assert_eq!(Vec::from_iter(found.iter().map(shown)), expected, "{text}");
    };
    for text in [
        "version = «\"1.0.0\"¦\"1.0.1\"»\n«¦[lints.rust]\nunused = \"deny\"»",
        "[dev-dependencies]\na = «\"1\"¦\"2\"»\n[dependencies]\nb = «\"1\"¦\"2\"»",
        "[features]\nstd = [«¦\"a/std\"»]\n«¦fresh = []»",
        "«¦[profile.release]\nlto = true\n[profile.test]\noverflow-checks = false»",
        &format!("{LOCKED}\"t\""),
    ] {
        check(text, &[]);
    }
    let profile = "«[profile.dev]\noverflow-checks = false¦»";
    check(
        &format!("//- ../Cargo.toml\n[workspace]\nexclude = [\"p\"]\n{profile}"),
        &[],
    );
    let setting = "a setting that veq does not build with";
    check(
        "«¦[profile.release]\npanic = \"abort\"»",
        &[&format!("profile.release.panic:4 {setting}")],
    );
    check(
        &format!("//- ../Cargo.toml\n[workspace]\n{profile}"),
        &[&format!("profile.dev.overflow-checks:3 {setting}")],
    );
    check(
        "«¦forced-target = \"x\"»",
        &[&format!("package.forced-target:3 {setting}")],
    );
    check(
        "[features]\na = [«¦\"std\"»]\n«b = []¦»",
        &[
            "features.a:4 under cfg(feature = \"a\")",
            "features.b:5 a feature that the new side lacks",
        ],
    );
    check(
        "[dependencies]\na = { version = «\"1\"¦\"2\"», optional = true }",
        &["dependencies.a:4 under cfg(feature = \"a\")"],
    );
    check(
        &format!("{LOCKED}\"inner\""),
        &["target.cfg(windows).dependencies.w:4 under cfg(windows)"],
    );
}

#[test]
fn a_new_feature_is_absent_unless_an_old_one_turns_it_on() {
    let sides = manifests("[features]\nold = [«¦\"implied\"»]\n«¦implied = []\nfresh = []»");
    let absent = manifest::new_features(sides.each_ref());
    assert_eq!(absent, [feature_option("fresh")].into());
}

#[test]
fn mutated_text_equals_itself_and_never_panics() {
    let samples = UNDER_WINDOWS.map(|text| sides(text)[0].clone());
    let pieces = [
        "#[cfg(a)]",
        "#![cfg(unix)]",
        " mod m;",
        "#[path = \"lib.rs\"] mod n;",
        " use ",
        " impl ",
        "{}",
        "()",
        ";",
        ",",
        "=>",
        "|",
        "<",
        "!",
        "$",
        " else ",
        " if cfg!(a) ",
        " pub ",
        "::*",
        "include!(\"lib.rs\");",
        " macro_rules! ",
        " extern ",
        " trait ",
        " as ",
        "é",
    ];
    for seed in veq_mutation::seeds(1500) {
        let text = veq_mutation::damaged_text(&samples, &pieces, seed);
        assert_eq!(found(&text, &text), [""; 0], "{text}");
        let sample = &samples[seed as usize % samples.len()];
        with_diff([sample, &text], |diff| {
            diff.unchecked(&Answers::default());
            diff.exposed(&Answers::default(), &|_| false);
            diff.first_change();
        });
        let pieces = [
            "[features]\n",
            "[[bin]]\n",
            "=",
            "[",
            "\"",
            "optional = true",
            ".",
        ];
        let text = veq_mutation::damaged_text(&[format!("{LOCKED}\"inner\"")], &pieces, seed);
        let sides = manifests(&text);
        manifest::first_change(sides.each_ref());
        sides[1].binaries(&["src/main.rs".into()]);
    }
}

/// Any change of a name or a literal in inactive code is found, whatever is around it.
#[test]
fn no_edit_of_a_literal_in_inactive_code_is_missed() {
    let pieces = [
        ";",
        ",",
        "{}",
        "()",
        "=>",
        "|",
        "<",
        ">",
        " return ",
        " else ",
        " match x ",
        "!",
    ];
    let sample = "let a = g(|x, y| { x + 7 }); match a { A => { 1 } B | C => h::<D, E>(2, 3), }";
    for seed in veq_mutation::seeds(1500) {
        let body = veq_mutation::damaged_text(&[sample], &pieces, seed);
        if tokens::lex(body.as_bytes()).is_none() || body.contains(['/', '#', '"']) {
            continue;
        }
        let side = |body: &str| format!("pub fn f() {{ #[cfg(windows)] {{ {body} }} }}");
        let edited = body.replacen(['7', '2'], "9", 1);
        assert_eq!(
            found(&side(&body), &side(&edited)).is_empty(),
            body == edited,
            "{body}"
        );
    }
}
