//! Edits small crates, and holds what the inventory calls changed against what each edit can do.
//!
//! `RUSTC` names the compiler, so that the readers can be tried on other releases.

use std::process::Command;
use veq_items::Digest;
use veq_items::changes::{Changes, Owner, Subject};
use veq_items::inventory::{Expanded, Inventory, Kind, MIR_FLAGS, Surroundings};

/// The expansion and the MIR.
fn compiled(source: &str) -> [String; 2] {
    compiled_with(source, None)
}

fn rustc(folder: &std::path::Path, arguments: &[&str]) -> String {
    let output = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()))
        .current_dir(folder)
        .env("RUSTC_BOOTSTRAP", "1")
        .args(["--edition=2021", "--crate-type=lib", "--cap-lints=allow"])
        .args(arguments)
        .args(MIR_FLAGS)
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

/// The same, perhaps beside a crate called `dep`.
fn compiled_with(source: &str, dependency: Option<&str>) -> [String; 2] {
    let folder = tempfile::tempdir().unwrap();
    let mut arguments = vec!["lib.rs"];
    if let Some(dependency) = dependency {
        std::fs::write(folder.path().join("dep.rs"), dependency).unwrap();
        rustc(folder.path(), &["dep.rs"]);
        arguments.push("--extern=dep=libdep.rlib");
    }
    std::fs::write(folder.path().join("lib.rs"), source).unwrap();
    ["-Zunpretty=expanded", "--emit=mir=-"]
        .map(|mode| rustc(folder.path(), &[&arguments[..], &[mode]].concat()))
}

fn read(source: &str, [expanded, mir]: &[String; 2]) -> Option<Inventory> {
    let surroundings = Surroundings {
        flags: Digest::default(),
        dependencies: Digest::default(),
        dependency_places: Digest::default(),
        crates: Vec::new(),
        absent: Default::default(),
        has_namesake_crates: false,
        reads_positions: false,
        companions: &[],
        place: &|_| Digest::of(source),
    };
    Some(Inventory::new(
        &Expanded::parse(expanded).ok()?,
        mir,
        &surroundings,
    ))
}

/// The source with each `[[old|new]]` replaced by one of the two.
fn side(source: &str, side: usize) -> String {
    let mut pieces = source.split("[[");
    let first = pieces.next().unwrap().to_string();
    pieces.fold(first, |text, piece| {
        let (choice, rest) = piece.split_once("]]").unwrap();
        let (old, new) = choice.split_once('|').unwrap();
        text + [old, new][side] + rest
    })
}

fn inventories(source: &str) -> [Inventory; 2] {
    [0, 1].map(|index| {
        let source = side(source, index);
        read(&source, &compiled(&source)).unwrap()
    })
}

fn is_changed(changes: &Changes, name: &str) -> bool {
    let subject = Subject {
        name,
        ..Subject::default()
    };
    changes
        .effect([&subject; 2])
        .is_none_or(|effect| effect.is_changed)
}

/// The edit must reach each function at the root whose name starts with `hit`, and none with `safe`.
#[track_caller]
fn check(source: &str) {
    let [old, new] = &inventories(&format!("{source}\npub fn bystander() {{}}"));
    let changes = Changes::new([old, new]);
    let functions = old
        .items
        .iter()
        .filter(|item| item.kind == Kind::Function && item.parent.is_none());
    let mut count = 0;
    for name in functions.map(|item| &item.name) {
        if name.starts_with("hit") || name.starts_with("safe") {
            assert_eq!(
                is_changed(&changes, name),
                name.starts_with("hit"),
                "`{name}` in {source}"
            );
            count += 1;
        }
    }
    assert!(count > 0);
    // Otherwise any edit would pass by changing everything.
    let is_global = source.contains("hit_all");
    assert_eq!(is_changed(&changes, "bystander"), is_global, "{source}");
}

const EVERYTHING: &str = r#"
    use std::fmt;
    pub struct Pair<T> { pub a: T, pub b: [u8; 1 + 1] }
    impl<T: Clone> Pair<T> { pub fn get(&self) -> T { self.a.clone() } pub const K: usize = 3; }
    #[derive(Clone, Debug, PartialEq)]
    pub enum Sign { Plus = 1 + 2, Minus }
    pub static TABLE: [&str; 2] = ["a", "alloc1 {"];
    thread_local! { static LOCAL: u8 = 2; }
    pub trait Size { const N: usize = 1; fn size(&self) -> usize { Self::N } }
    macro_rules! sized { ($($t:ty),*) => {$( impl Size for $t { fn size(&self) -> usize { 2 } } )*} }
    sized!(u16, u32);
    impl fmt::Display for Sign { fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result { write!(f, "x{}", TABLE[0]) } }
    const _: () = { impl Sign { pub fn shown(&self) -> &dyn fmt::Debug { self } } };
    extern "C" { fn abs(x: i32) -> i32; }
    pub const fn twice(x: u8) -> u8 { x * 2 }
    pub async fn safe_async(x: u8) -> u8 { let f = |y: u8| x + y; async { f(1) }.await }
    pub fn safe_opaque() -> impl Iterator<Item = u8> { (0..3).map(twice) }
    pub fn safe_literals() -> usize { let _ = ('"', '\'', '<', b"x>y", c"hi", &7, 1.5); LOCAL.with(|it| *it as usize) }
    pub fn safe_calls(pair: &Pair<Sign>) -> String { unsafe { abs(1) }; format!("{} {:?} {}", pair.get(), pair.a.shown(), 1u16.size()) }
    pub fn safe_pointers(r#type: for<'a> fn(&'a u8) -> &'a u8) -> u8 { *r#type(&const { 1 + 1 }) }
"#;

#[test]
fn comments_layout_lints_and_new_items_change_nothing() {
    check(&format!(
        "[[|// A comment.\n\n/// Docs.\n#[allow(dead_code)] static FIRST: &str = \"new\"; pub fn new() -> &'static str {{ FIRST }}]] {EVERYTHING}"
    ));
    check("[[|/** Docs. */ #[must_use] ]]pub fn safe(a: u8) -> u8 { [a, 1[[|,]]][0] }");
    check(
        "mod a { pub struct T; } mod b { use crate::[[a::T|a::{T, self}]]; pub struct U(pub T); } pub fn safe(_: b::U) {}",
    );
    check(
        "pub struct S; impl S { fn a() {} [[|} impl S {]] fn b() {} } pub fn safe() { S::a(); S::b() }",
    );
}

#[test]
fn what_rustfmt_adds_changes_nothing() {
    check("pub fn safe(list: &[String]) -> bool { list.iter().any(|it| [[|{]] it.clone() == list[0] [[|}]]) }
        pub fn safe_arm(a: Option<String>) -> usize { match a { Some(a) => [[|{]] a.clone().len() [[,|}]] None => 0 } }
        pub fn safe_jump(a: u8) -> u8 { if a == 0 { return 1[[|;]] } a }");
    check(
        "pub fn hit() -> u8 { let p; [[|{]] let a = 1u8; p = &raw const a; [[|}]] unsafe { *p } }",
    );
}

#[test]
fn a_crate_keeps_its_digest_only_while_its_code_and_names_stay() {
    let is_kept = |source: &str| {
        let [old, new] = inventories(source).map(|inventory| inventory.digest());
        old.is_some() && old == new
    };
    let modules = "mod a { pub fn f() {} } mod b { pub fn f() { panic!() } }";
    assert!(is_kept(&format!(
        "[[|\n]]{modules} pub use {{[[a::f, b::f as g|b::f as g, a::f]]}};"
    )));
    for source in [
        &format!("{modules} pub use [[a|b]]::f;"),
        &format!("{modules} [[pub|]] use a::*; [[|pub]] use b::*;"),
        "pub fn f<T>() -> u8 { [[1|2]] }",
        "[[|\n]] pub fn f() -> u32 { line!() }",
        "pub fn f() -> u32 { std::panic::Location::caller().line() }",
    ] {
        assert!(!is_kept(source), "{source}");
    }
}

#[test]
fn an_edit_reaches_callers_and_nothing_else() {
    check(
        "fn leaf<T>(_: T) -> u8 { [[1|2]] } fn other() {}
        pub fn hit() -> u8 { leaf(()) }
        pub fn hit_twice() -> u8 { hit() }
        pub fn hit_pointer() -> fn(u8) -> u8 { leaf }
        pub fn hit_closure() -> impl Fn() -> u8 { || leaf(1) }
        pub async fn hit_async() -> u8 { leaf(1) }
        pub fn hit_nested() -> u8 { fn inner() -> u8 { leaf(1) } inner() }
        pub fn hit_recursive(n: u8) -> u8 { if n == 0 { leaf(n) } else { hit_recursive(n - 1) } }
        static TABLE: [fn(u8) -> u8; 1] = [leaf];
        pub fn hit_table() -> u8 { TABLE[0](1) }
        pub fn safe() { other() }",
    );
    check(
        "pub struct A; pub struct B; mod m { impl super::A { pub fn f(&self) -> u8 { [[1|2]] } } }
        impl A { fn g(&self) {} } impl B { fn f(&self) {} } pub struct G<T>(T);
        impl<T> G<T> { fn f(&self) -> u8 { A.f() } }
        pub fn hit() -> u8 { A.f() } pub fn hit_opaque(g: G<impl Copy>) -> u8 { g.f() }
        pub fn safe() { A.g(); B.f() }",
    );
}

#[test]
fn constants_and_statics() {
    check("const fn base() -> usize { [[1|2]] } const N: usize = base(); static S: usize = N; static P: &usize = &S;
        pub struct Buffer([u8; N]); pub enum E { A = N as isize } pub struct G<const M: usize>;
        trait T { const K: usize; } impl T for u8 { const K: usize = N; }
        pub fn hit() -> usize { N } pub fn hit_static() -> usize { *P }
        pub fn hit_pattern(a: usize) -> bool { matches!(a, N) }
        pub fn hit_length() -> usize { size_of::<Buffer>() }
        pub fn hit_discriminant(e: E) -> isize { e as isize }
        pub fn hit_argument(_: G<N>) {}
        pub fn hit_promoted() -> &'static usize { &N }
        pub fn hit_associated() -> usize { <u8 as T>::K }");
    check("thread_local! { static L: u8 = [[1|2]]; } pub fn hit() -> u8 { L.with(|it| *it) }");
    check(r#"pub fn hit() -> &'static std::ffi::CStr { [[c"a"|c"b"]] }"#);
}

#[test]
fn layouts_that_mir_does_not_show() {
    let users = "pub struct Outer(Vec<T>); pub fn hit() -> usize { size_of::<T>() } pub fn hit_outer(_: &Outer) {}";
    check(&format!(
        "pub struct T {{ [[a: u8, b: u8|b: u8, a: u8]] }} {users}"
    ));
    check(&format!("pub enum T {{ [[A, B|B, A]] }} {users}"));
    check(&format!(
        "[[|#[repr(C)] ]]pub struct T(u8, u32, u8); {users}"
    ));
    check(&format!(
        "pub struct G<[[A, B|B, A]]>(A, Box<B>); pub struct T(G<u8, u64>); {users}"
    ));
    check(&format!(
        "pub struct G<A = [[u8|u64]]>(A); pub struct T(G); {users}"
    ));
    check(&format!("type A = [[u8|u64]]; pub struct T(A); {users}"));
    check(&format!(
        "pub trait Has {{ type A; }} impl Has for u8 {{ type A = [[u8|u64]]; }}
        pub struct G<X: Has>(X::A); pub struct T(G<u8>); {users}"
    ));
    check(&format!("pub struct S; impl std::ops::Neg for S {{ type Output = [[u8|u64]]; fn neg(self) -> Self::Output {{ 0 }} }}
        pub struct T(<S as std::ops::Neg>::Output); {users}"));
}

#[test]
fn imports_that_resolve_to_something_else() {
    let types = "pub mod a { pub struct X(u8); pub fn f() {} } pub mod b { pub struct X(u64); pub fn f() {} }
        pub fn hit() -> usize { size_of::<T>() }";
    check(&format!(
        "use [[a|b]]::{{X, f}}; pub struct T(X); pub fn hit_call() {{ f() }} {types}"
    ));
    check(&format!("use [[a|b]]::*; pub struct T(X); {types}"));
    check(&format!(
        "mod c {{ pub use crate::[[a|b]] as d; }} use c::*; use d::*; pub struct T(X); {types}"
    ));
    check(&format!(
        "use b::*; [[|use a::X;]] pub struct T(X); {types}"
    ));
    check(&format!("mod c {{ [[pub|]] use crate::a::X; [[|pub]] use crate::b::X as Y; }} mod d {{ [[|pub]] use crate::b::X; }}
        use c::*; use d::*; pub struct T(X); {types}"));
    check(&format!(
        "use std::[[fmt|io]]::Error; pub struct T(Error); {types}"
    ));
    check(&format!(
        "use std::[[fmt|io]]::*; pub struct T(Error); {types}"
    ));
    check(&format!(
        "[[|struct String;]] pub struct T(String); {types}"
    ));
    check(
        "extern crate self as me; pub struct X([[u8|u64]]); mod m { pub struct T(me::X); } pub fn hit(_: m::T) {}",
    );
    check("mod core { pub mod cmp { pub fn max<T>(a: T, _: T) -> T { a } } }
        mod m { use [[|crate]]::core::cmp::max; pub fn f() -> u8 { max(1, 2) } } pub fn hit_all() -> u8 { m::f() }");
}

#[test]
fn namesakes_in_blocks() {
    check("pub struct T([[u8|u64]]); pub fn hit() -> usize { type A = T; struct S(A); size_of::<S>() }
        pub fn safe() -> usize { type A = u8; struct S(A); size_of::<S>() }");
    check(
        "pub struct G; fn unused() { type A = G; [[|impl Drop for A { fn drop(&mut self) {} }]] } pub fn hit_all(_: G) {}",
    );
    check(
        "pub fn hit() -> u8 { ({ fn f() -> u8 { 1 } [[|{]] fn g() -> u8 { 2 } [[|}]] 0 }) + { fn f() -> u8 { 3 } f() } }",
    );
    check(
        "pub fn hit() -> u8 { const C: u8 = 1; let a = { [[const C: u8 = 2;|]] C }; let b = { [[|const C: u8 = 2;]] C }; a - b }",
    );
    check(
        "fn leaf() -> u8 { [[1|2]] } pub fn hit() -> u8 { fn b() -> u8 { leaf() } b() } mod hit { pub fn b() {} }",
    );
}

#[test]
fn which_impl_is_chosen() {
    check(
        "pub trait T { fn f(&self) -> u8 { 1 } fn g(&self) {} } pub struct A; pub struct B;
        impl T for A { [[|fn f(&self) -> u8 { 2 }]] } impl T for B {}
        pub fn hit() -> u8 { A.f() } pub fn hit_generic(t: impl T) -> u8 { t.f() }
        pub fn hit_object() -> Box<dyn T> { Box::new(A) } pub fn hit_opaque() -> impl T { A }
        pub fn safe() -> u8 { A.g(); B.f() }",
    );
    check("trait T { fn f() -> u8; } impl T for [[u8|u16]] { fn f() -> u8 { 1 } } impl T for [[u16|u8]] { fn f() -> u8 { 2 } }
        pub fn hit() -> u8 { u8::f() }");
    check(
        "pub trait T { fn f(&self) -> u8; } pub struct X; pub struct A;
        impl T for A { fn f(&self) -> u8 { [[1|2]] } } pub fn hit<X: T>(x: X) -> u8 { x.f() }",
    );
    check("trait T { fn f(&self) -> u8; } pub struct A; impl<A> T for A { fn f(&self) -> u8 { [[1|2]] } }
        pub struct B; pub fn hit() -> u8 { B.f() }");
    check("fn one() -> u8 { [[1|2]] } fn two() -> u8 { 2 } trait T { fn f() -> u8; } struct A; struct B; struct C;
        macro_rules! make { ($($t:ty => $f:ident),*) => {$( impl T for $t { fn f() -> u8 { $f() } } )*} }
        make!(A => two, B => one); impl T for C { fn f() -> u8 { 0 } }
        pub fn hit() -> u8 { B::f() } pub fn safe() -> u8 { A::f() + C::f() }");
    check("pub trait T { fn f(&self) -> u8; } impl T for u8 { fn f(&self) -> u8 { [[1|2]] } }
        pub trait Visitor { fn visit<V: T>(&self, v: V); } pub fn hit(v: impl Visitor) { v.visit(1u8) }");
    check("pub trait T { fn f(&self) -> u8; } pub trait U: T {} impl U for u8 {} impl T for u8 { fn f(&self) -> u8 { [[1|2]] } }
        pub fn hit() -> &'static dyn U { &1u8 }");
}

#[test]
fn impls_that_generic_code_calls() {
    let users = "pub struct K(u8);
        pub fn hit(list: &[K], key: &K) -> bool { list.contains(key) }
        pub fn hit_direct(a: K, b: K) -> bool { a == b }
        pub fn hit_provided(a: K, b: K) -> bool { a != b }
        pub fn hit_nested(a: &Option<K>, b: &Option<K>) -> bool { a == b }
        fn same<T: PartialEq>(a: &T) -> bool { a == a }
        pub fn hit_own(key: &K) -> bool { same(key) }
        pub fn hit_opaque() -> impl PartialEq { K(1) }
        pub fn safe(mut list: Vec<K>) -> Option<u8> { list.push(K(1)); Some(list.pop()?.0) }";
    let eq = "{ fn eq(&self, _: &Self) -> bool { [[true|false]] } }";
    check(&format!("impl PartialEq for K {eq} {users}"));
    check(&format!(
        "type A = K; use PartialEq as P; impl P for A {eq} {users}"
    ));
    check(&format!(
        "fn unused() {{ use crate::K as Q; impl PartialEq for Q {eq} }} {users}"
    ));
    check(&format!(
        "const _: () = {{ impl PartialEq for K {eq} }}; {users}"
    ));
    check(&format!(
        "pub struct K; pub trait T {{ type A; }} impl T for u8 {{ type A = K; }}
        impl PartialEq for <u8 as T>::A {eq} pub fn hit_all() -> bool {{ K == K }}"
    ));
    check("pub struct I; impl Iterator for I { type Item = u8; fn next(&mut self) -> Option<u8> { None } [[|fn count(self) -> usize { 1 }]] }
        pub fn hit() -> usize { I.count() } pub fn safe() -> Option<u8> { I.next() }");
    check("pub struct I; pub struct K; impl Iterator for I { type Item = K; fn next(&mut self) -> Option<K> { None } }
        impl PartialEq for K { fn eq(&self, _: &K) -> bool { [[true|false]] } } pub fn hit() -> bool { I.eq(I) }");
    check("pub struct A; pub struct B; impl From<A> for B { fn from(_: A) -> B { [[|panic!();]] B } }
        pub fn hit(r: Result<(), A>) -> Result<(), B> { r?; Ok(()) } pub fn hit_into() -> B { A.into() }
        pub fn safe(r: Result<(), B>) -> Result<u8, B> { r?; Ok(1) }");
    check("use std::fmt::*; pub struct A; impl Debug for A { fn fmt(&self, f: &mut Formatter) -> Result { f.write_str([[\"a\"|\"b\"]]) } }
        pub fn hit(a: &A) -> &dyn Debug { a } pub fn hit_box(a: Box<A>) -> Box<dyn Debug> { a }
        const P: *const A = &A; pub fn hit_constant() -> *const dyn Debug { P }
        pub fn hit_unwrap(r: std::result::Result<(), A>) { r.unwrap() }");
}

#[test]
fn std_passes_a_call_on_to_the_same_trait() {
    check("#[derive(Clone, Debug, PartialEq)] pub struct K;
        impl std::str::FromStr for K { type Err = (); fn from_str(_: &str) -> Result<K, ()> { [[Ok(K)|Err(())]] } }
        #[derive(Debug)] pub struct Outer(Vec<K>);
        pub fn hit(text: &str) -> bool { text.parse::<K>().is_ok() }
        pub fn safe(list: &Vec<Option<K>>, outer: Outer) -> String { assert_eq!(list.clone(), *list); format!(\"{outer:?}\") }");
    check(
        "#[derive(Clone)] pub struct K(u8); [[|impl Copy for K {}]] pub fn hit(list: &Vec<K>) -> Vec<K> { list.clone() }",
    );
    check("pub struct K; impl Iterator for K { type Item = u8; fn next(&mut self) -> Option<u8> { [[None|Some(1)]] } }
        impl Default for K { fn default() -> K { K } }
        impl<T: Default + Iterator> PartialEq<T> for K { fn eq(&self, _: &T) -> bool { T::default().next().is_none() } }
        pub fn hit() -> bool { K == K } pub fn hit_list() -> bool { vec![K] == vec![K] }");
    check(
        "pub struct K(u8); impl Clone for K { fn clone(&self) -> K { K([[1|2]]) } }
        pub fn hit(key: K) -> u8 { let get = move || { let key = &key; key.0 }; get.clone()() }",
    );
    check("pub struct P; impl std::ops::Deref for P { type Target = u8; fn deref(&self) -> &u8 { [[&1|&2]] } }
        pub fn hit(a: &std::pin::Pin<P>) -> bool { a == a }");
}

#[test]
fn only_generic_code_of_a_trait_can_call_other_impls() {
    check("pub struct K; impl Default for K { fn default() -> K { [[|panic!();]] K } }
        trait T: Default { fn own(&self); fn provided(&self) { Self::default(); } } impl T for K { fn own(&self) {} }
        trait Blanket { fn blanket(&self); } impl<X: Default> Blanket for X { fn blanket(&self) { X::default(); } }
        trait With<R = Self> { fn with(&self); } impl<R: Default> With<R> for K { fn with(&self) { R::default(); } }
        pub fn safe() { K.own() } pub fn hit() { K.provided() } pub fn hit_blanket() { K.blanket() }
        pub fn hit_default() { <K as With>::with(&K) }");
}

#[test]
fn names_that_are_keywords() {
    check("fn r#move() -> u8 { [[1|2]] } mod r#impl { pub fn f() -> u8 { [[1|2]] } pub fn g() {} }
        pub struct r#as([[u8|u16]]); const r#const: u8 = [[1|2]]; static r#mut: u8 = [[1|2]]; fn r#dyn() -> u8 { [[1|2]] }
        pub fn hit() -> u8 { r#move() } pub fn hit_module() -> u8 { r#impl::f() } pub fn hit_dyn() -> u8 { r#dyn() }
        pub fn hit_type() -> usize { size_of::<r#as>() } pub fn hit_constant() -> u8 { r#const }
        pub fn hit_static() -> u8 { r#mut } pub fn safe() { r#impl::g() }");
    // As the 2015 edition writes it.
    let source = "fn r#dyn() -> u8 { [[1|2]] } pub fn hit() -> u8 { r#dyn() }";
    let [old, new] = &[0, 1].map(|index| {
        let [expanded, mir] = compiled(&side(source, index));
        read("", &[expanded, mir.replace("r#dyn", "dyn")]).unwrap()
    });
    assert!(is_changed(&Changes::new([old, new]), "hit"));
}

#[test]
fn an_impl_that_names_what_its_trait_hides() {
    check("pub struct K; impl Iterator for K { type Item = u8; fn next(&mut self) -> Option<u8> { [[None|Some(1)]] } }
        trait Make { fn make() -> impl Iterator; fn plain() -> K; } impl Make for u8 { fn make() -> K { K } fn plain() -> K { K } }
        fn is_empty<M: Make>() -> bool { M::make().next().is_none() }
        pub fn hit() -> bool { is_empty::<u8>() } pub fn safe() { u8::plain(); }");
    check("use std::{future::Future, pin::Pin, task::*}; pub struct K;
        impl Future for K { type Output = u8; fn poll(self: Pin<&mut K>, _: &mut Context) -> Poll<u8> { Poll::Ready([[1|2]]) } }
        trait Go { async fn go() -> u8; } impl Go for u8 { fn go() -> K { K } }
        async fn run<G: Go>() -> u8 { G::go().await } pub async fn hit() -> u8 { run::<u8>().await }");
}

#[test]
fn an_empty_impl_takes_over_from_a_blanket_one() {
    check("trait Marker {} trait T { fn f() -> u8 { 1 } } impl<X: Marker> T for X { fn f() -> u8 { 2 } }
        struct A; impl [[Marker|T]] for A {} struct B; impl Marker for B {} fn any<X: T>() -> u8 { X::f() }
        pub fn hit() -> u8 { A::f() } pub fn hit_generic() -> u8 { any::<A>() } pub fn safe() -> u8 { B::f() }");
}

#[test]
fn a_type_that_leaves_an_unnamed_constant() {
    check("trait Has { type A; } trait Other { type A; }
        const _: () = { pub struct A; impl Has for u8 { type A = A; } impl A { fn f() -> u8 { [[1|2]] } } };
        const _: () = { pub struct B; impl Other for u16 { type A = B; } impl B { fn f() {} } };
        const _: fn() = || { pub struct C { a: [[u8|u16]] } impl Has for u32 { type A = C; } };
        pub fn hit() -> u8 { <u8 as Has>::A::f() } pub fn safe() { <u16 as Other>::A::f() }
        pub fn hit_closure() -> usize { size_of::<<u32 as Has>::A>() }");
}

#[test]
fn a_length_in_the_namesake_of_a_function() {
    check("const fn length() -> usize { [[1|2]] } fn a() {} mod a { pub struct T { bytes: [u8; super::length()] } }
        fn b() {} struct b { bytes: [u8; length()] } struct A { t: a::T } struct B(b);
        pub fn hit_module() -> usize { size_of::<A>() } pub fn hit_type() -> usize { size_of::<B>() }");
}

#[test]
fn one_impl_inherits_what_another_writes() {
    let [old, new] = &inventories("pub struct G<X>(Option<X>); impl<X> Default for G<X> { fn default() -> Self { [[|panic!();]] G(None) } }
        pub trait T: Default { fn f() { Self::default(); } fn g() { Self::default(); } }
        impl T for G<u8> { fn f() {} fn g() {} } impl T for G<u16> { fn g() {} }");
    let changes = Changes::new([old, new]);
    let path = ["G".to_string()];
    let reached = ["f", "g"].map(|name| {
        let owner = Owner {
            code: "G<u16>",
            definition: Some(&path),
            of_trait: Some("T"),
        };
        let subject = Subject {
            name,
            owner: Some(owner),
            ..Subject::default()
        };
        changes.effect([&subject; 2]).unwrap().is_changed
    });
    assert_eq!(reached, [true, false]);
}

/// Edits a crate and its dependency. That must reach `hit` and not `safe`.
#[track_caller]
fn check_with(source: &str, dependency: &str) {
    let [old, new] = &[0, 1].map(|index| {
        let dependency = side(dependency, index);
        let [expanded, mir] = compiled_with(&side(source, index), Some(&dependency));
        let surroundings = Surroundings {
            flags: Digest::default(),
            dependencies: Digest::of(&dependency),
            dependency_places: Digest::default(),
            crates: vec!["dep".into()],
            absent: Default::default(),
            has_namesake_crates: false,
            reads_positions: false,
            companions: &[],
            place: &|_| Digest::default(),
        };
        Inventory::new(&Expanded::parse(&expanded).unwrap(), &mir, &surroundings)
    });
    let changes = Changes::new([old, new]);
    assert!(is_changed(&changes, "hit") && !is_changed(&changes, "safe"));
}

#[test]
fn a_crate_that_is_declared_in_a_body() {
    check_with(
        "fn f() { extern crate dep; } pub fn hit() -> u8 { dep::g() } pub fn safe() {}",
        "pub fn g() -> u8 { [[1|2]] }",
    );
}

#[test]
fn an_impl_that_names_what_a_dependency_hides() {
    check_with(
        "pub struct K; impl Iterator for K { type Item = u8; fn next(&mut self) -> Option<u8> { [[None|Some(1)]] } }
        pub struct M; impl dep::Make for M { fn make() -> K { K } }
        pub fn hit() -> bool { dep::is_empty::<M>() } pub fn safe() -> M { M }",
        "pub trait Make { fn make() -> impl Iterator; }
        pub fn is_empty<M: Make>() -> bool { M::make().next().is_none() }",
    );
}

#[test]
fn a_panic_hook_learns_positions() {
    check("[[|\n]] pub fn hit() { std::panic::set_hook(Box::new(|info| print!(\"{info}\"))) }");
}

#[test]
fn drop_glue() {
    check("pub struct G; [[|impl Drop for G { fn drop(&mut self) {} }]] pub struct Outer(Option<Box<G>>);
        pub fn hit(_: Outer) {} pub fn hit_list(mut list: Vec<G>) { list.clear() }");
    check("use std::io::*; pub struct W; pub struct Outer(BufWriter<W>);
        impl Write for W { fn write(&mut self, _: &[u8]) -> Result<usize> { Ok([[1|2]]) } fn flush(&mut self) -> Result<()> { Ok(()) } }
        pub fn hit(_: Outer) {} pub fn hit_direct(_: Option<BufWriter<W>>) {} pub fn safe(_: Box<W>) {}");
}

#[test]
fn source_positions_and_names() {
    check(
        "[[|\n]] pub fn hit() -> u32 { line!() } pub fn safe(a: u8) -> u8 { Some(a).unwrap() + 1 }",
    );
    check(
        "#[track_caller] fn here() -> u32 { std::panic::Location::caller().line() } [[|\n]] pub fn hit() -> u32 { here() }",
    );
    check("[[|#[track_caller] ]]fn f() {} pub fn hit() { f() }");
    check(
        "mod [[a|b]] { pub struct T; } use [[a|b]]::T; pub fn hit() -> &'static str { std::any::type_name::<T>() }",
    );
}

#[test]
fn symbols_and_linking() {
    check(
        r#"extern "C" { #[link_name = [["abs"|"ffs"]] ] fn f(a: i32) -> i32; } pub fn hit() -> i32 { unsafe { f(8) } }"#,
    );
    check(r#"#[export_name = [["a"|"b"]] ] pub fn f() {} pub fn hit_all() {}"#);
    check(
        r#"#[no_mangle] pub extern "C" fn sinf(a: f32) -> f32 { [[a|-a]] } pub fn hit_all(a: f32) -> f32 { a.sin() }"#,
    );
    check(
        r#"extern "C" fn start() {} #[used] [[|#[link_section = ".init_array"] ]]static S: extern "C" fn() = start; pub fn hit_all() {}"#,
    );
    check(r##"std::arch::global_asm!([["# a"|"# b"]]); pub fn hit_all() {}"##);
    check(
        "[[|#[global_allocator] ]]static A: std::alloc::System = std::alloc::System; pub fn hit_all() {}",
    );
    check(
        "pub struct G; pub fn hit_all(_: G) {} fn unused() { format_args!(\"{}\", { [[|impl Drop for G { fn drop(&mut self) {} }]] 1 }); }",
    );
}

#[test]
fn a_method_is_told_from_its_namesakes_and_has_its_causes() {
    let [old, new] = &inventories(
        "pub struct A; pub struct B; fn leaf() -> u8 { [[1|2]] }
        impl A { pub fn f() -> u8 { leaf() } } impl B { pub fn f() {} }",
    );
    let changes = Changes::new([old, new]);
    let effect = |name: &str| {
        let path = [name.to_string()];
        let owner = Owner {
            definition: Some(&path),
            ..Owner::default()
        };
        let subject = Subject {
            name: "f",
            owner: Some(owner),
            ..Subject::default()
        };
        changes.effect([&subject; 2])
    };
    let changed = effect("A").unwrap();
    let causes: Vec<_> = changed.causes.iter().map(|id| changes.label(*id)).collect();
    assert_eq!(causes, [Some("leaf")]);
    assert!(changed.is_changed && !changed.is_edited && changed.has_all_causes);
    assert!(!effect("B").unwrap().is_changed);
    assert_eq!(effect("C"), None);
}

#[test]
fn an_import_is_a_cause_beside_an_edited_callee() {
    let [old, new] = &inventories(
        "use std::cmp::[[min|max]] as pick; fn leaf() -> u8 { [[1|2]] } pub fn f() -> u8 { pick(leaf(), 3) }",
    );
    let changes = Changes::new([old, new]);
    let subject = Subject {
        name: "f",
        ..Subject::default()
    };
    let effect = changes.effect([&subject; 2]).unwrap();
    assert!(effect.causes.len() == 2 && effect.causes.contains(&effect.own[0]));
}

#[test]
fn mir_in_another_format_hides_no_change() {
    let source = "fn leaf() -> u8 { [[1|2]] } pub fn hit() -> u8 { leaf() }";
    let sides = [0, 1].map(|index| compiled(&side(source, index)));
    let damages: [fn(&str) -> String; 4] = [
        |_| String::new(),
        |mir| mir.replace("fn ", "function "),
        |mir| mir.replace("= leaf()", "= <<x()"),
        |mir| mir.replace("= leaf()", "= \"x()"),
    ];
    for damage in damages {
        let [old, new] = &sides
            .each_ref()
            .map(|[expanded, mir]| read("", &[expanded.clone(), damage(mir)]).unwrap());
        assert!(is_changed(&Changes::new([old, new]), "hit"));
    }
}

#[test]
fn mutated_mir_never_panics() {
    let [expanded, mir] = compiled(EVERYTHING);
    let whole = read("", &[expanded.clone(), mir.clone()]).unwrap();
    let pieces = [
        "<",
        ">",
        "::",
        "\"",
        "'",
        "'\\",
        "@",
        "é",
        "\n}\n",
        "alloc1",
        "r#",
        " as ",
        "<impl at ",
        "\n",
    ];
    for seed in veq_mutation::seeds(200) {
        let damaged = veq_mutation::damaged_text(&[&mir], &pieces, seed);
        let inventory = read("", &[expanded.clone(), damaged]).unwrap();
        assert_eq!(inventory.items.len(), whole.items.len());
        is_changed(&Changes::new([&whole, &inventory]), "safe_calls");
    }
}
