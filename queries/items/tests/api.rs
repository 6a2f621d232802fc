//! Reads what the rustdoc on the `PATH` writes, or the one that `RUSTDOC` names.

use std::process::Command;
use veq_items::api::{Api, Comparison, Lost, Reach, Shift};

fn json(text: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("side.rs"), text).unwrap();
    let output = Command::new(std::env::var_os("RUSTDOC").unwrap_or("rustdoc".into()))
        .current_dir(folder.path())
        .env("RUSTC_BOOTSTRAP", "1")
        .args(["side.rs", "--edition=2021", "--crate-type=lib", "-o", "."])
        .args(["-Zunstable-options", "--output-format=json"])
        .args(["--document-private-items", "--document-hidden-items"])
        .output()
        .unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{errors}");
    std::fs::read(folder.path().join("side.json")).unwrap()
}

fn read(text: &str) -> Api {
    Api::read(&json(text), &[]).unwrap()
}

fn joined<'a>(paths: impl IntoIterator<Item = &'a Vec<String>>) -> Vec<String> {
    paths.into_iter().map(|path| path.join("::")).collect()
}

#[test]
fn what_the_exports_reach_is_public() {
    let api = read(
        "mod m {
            pub struct Returned { pub shown: Field, hidden: Held }
            pub struct Field; pub struct Held; pub struct Unused; pub struct Item; pub struct Linked;
            pub trait Sealed {}
            impl Iterator for Returned { type Item = Item; fn next(&mut self) -> Option<Item> { None } }
            impl Unused { pub fn held() -> Held { Held } }
            pub fn make() -> Returned { loop {} }
            pub fn hidden_by_a_private_name() {}
            #[no_mangle] fn symbol(_: &Linked) {}
            pub mod deep { pub const r#type: u8 = 1; pub use crate::cycle::*; }
        }
        mod cycle { pub use crate::m::deep::*; pub use crate::m::{make as made, hidden_by_a_private_name}; }
        pub use cycle::*;
        fn hidden_by_a_private_name() {}
        #[doc(hidden)] pub trait Open: m::Sealed {}",
    );
    let public = Reach::of(&api);
    assert_eq!(
        joined(public.value_paths.keys()),
        ["m::deep::type", "m::make"]
    );
    assert_eq!(joined(public.value_paths.values()), ["type", "made"]);
    assert_eq!(
        joined(&public.types),
        [
            "Open",
            "m::Field",
            "m::Item",
            "m::Linked",
            "m::Returned",
            "m::Sealed"
        ]
    );
    assert!(!public.has_erased_types);
}

#[test]
fn a_type_is_frozen_only_if_all_behind_its_pointers_is() {
    let api = read(
        "use std::{cell::*, collections::{self, BTreeSet as Set}, rc::Rc};
        mod own { pub struct Cell<T>(T); pub struct Vec<T>(std::cell::Cell<T>); }
        type Pair<T> = (T, T);
        struct Defaulted<T = Cell<u8>>(T);
        struct Plain(Pair<u8>, Set<u8>, collections::VecDeque<own::Cell<u8>>, Defaulted<u8>, fn(&Cell<u8>));
        enum List { End, Link(Box<Self>, &'static str) }

        struct Direct(Cell<u8>);
        struct Shared(Rc<RefCell<u8>>);
        struct Borrowed(&'static [Direct]);
        struct Aliased(Pair<Cell<u8>>);
        struct ByDefault(Defaulted);
        struct Namesake(own::Vec<u8>);
        struct Raw(*const u8);
        struct Object(Box<dyn Fn()>);
        struct Projected<I: Iterator>(I::Item);
        struct Unlisted(std::io::Result<u8>);
        union Either { plain: u8, thawed: std::mem::ManuallyDrop<Cell<u8>> }",
    );
    assert_eq!(
        joined(&api.frozen_types()),
        ["Defaulted", "List", "Pair", "Plain", "own::Cell"]
    );
}

#[test]
fn what_a_block_declares_is_left_out_but_its_impls_are_not() {
    let api = read(
        "pub struct Outer;
        pub trait Has { type Inner; }
        pub struct Holder(<Outer as Has>::Inner);
        pub fn f() {
            pub struct Local(std::cell::Cell<u8>);
            impl Local { pub fn method() {} }
            impl Has for Outer { type Inner = Local; }
            static NESTED: u8 = 0;
            fn nested() {}
        }",
    );
    assert_eq!(joined(api.definitions.keys()), ["Has", "Holder", "Outer"]);
    assert_eq!(joined(api.values.keys()), ["f"]);
    assert!(api.impls.iter().any(|it| it.trait_name() == Some("Has")));
    assert_eq!(joined(&api.frozen_types()), ["Outer"]);
}

#[test]
fn each_public_path_is_followed_on_both_sides() {
    let common = "mod v1 { pub fn f() {} } mod v2 { pub fn f() {} } pub struct Metres(pub u8); pub struct Feet(pub u8);";
    let old = read(&format!(
        "{common} pub use v1::f; pub use std::cmp::max as pick; pub use std::collections::*;
        pub extern crate core as library;
        #[derive(Clone, Copy)] pub struct Moved {{ pub kept: u8, pub hidden: u8 }}
        pub enum Level {{ Low, High, Gone }}
        pub enum Stable {{ A = 1, B }}
        pub type Count = std::num::Wrapping<u8>;
        pub fn length(_: &[u8], _: &str, _: Moved) -> Metres {{ loop {{}} }}
        pub fn same(_: &[u8], _: Box<str>, _: Moved, _: u8) {{}}
        #[macro_export] macro_rules! gone {{ () => {{}} }}"
    ));
    let new = read(&format!(
        "{common} pub use v2::f; pub use std::cmp::min as pick;
        pub extern crate std as library;
        mod inner {{ #[derive(Clone)] pub struct Renamed {{ pub kept: u8, hidden: std::cell::Cell<u8> }} }}
        pub type Moved = inner::Renamed;
        pub enum Level {{ High, Low }}
        pub enum Stable {{ B = 2, A = 3 - 2, C = 7 }}
        pub type Count = std::num::Saturating<u8>;
        pub fn length(_: &[u8], _: &str, _: Moved) -> Feet {{ loop {{}} }}
        pub fn same(_: &Vec<u8>, _: String, _: &Moved, _: impl Into<u8>) {{}}"
    ));
    let comparison = Comparison::new([&old, &new], &Reach::of(&old), &|path| path.into());
    let routes = comparison.routes.iter();
    let changed: Vec<String> = routes
        .filter(|route| route.targets[0] != route.targets[1])
        .map(|route| joined([&route.path, &route.targets[1].path]).join(" = "))
        .collect();
    assert_eq!(
        changed,
        [
            "Moved = inner::Renamed",
            "f = v2::f",
            "pick = core::cmp::min"
        ]
    );
    let mut losses: Vec<String> = (comparison.losses.iter())
        .map(|loss| match &loss.what {
            Lost::Retyped { types, .. } => format!("{}: {}", loss.name, types.join(" to ")),
            Lost::Redirected(paths) => format!("{}: {}", loss.name, joined(paths).join(" to ")),
            _ => loss.name.clone(),
        })
        .collect();
    losses.sort();
    assert_eq!(
        losses,
        [
            "* (from std::collections)",
            "Count: Wrapping<u8> to Saturating<u8>",
            "Level::Gone",
            "Moved::hidden",
            "gone",
            "impl Copy for Moved",
            "impl Sync for Moved",
            "length: Metres to Feet",
            "library: core to std",
        ]
    );
    assert_eq!(joined(comparison.renumbered.iter().flatten()), ["Level"; 2]);
    let itself = Comparison::new([&old, &old], &Reach::of(&old), &|path| path.into());
    assert_eq!(itself.losses, []);
}

/// Each row becomes a module, so that rustdoc runs once for a side.
#[test]
fn a_declaration_is_shifted_only_if_callers_code_may_mean_something_else() {
    let wrapper = "pub struct W<T>(pub T);
        impl<T> std::ops::Deref for W<T> { type Target = T; fn deref(&self) -> &T { &self.0 } }";
    let pair = "pub struct P<A, B>(pub A, pub B);";
    let preset = "pub trait Preset { const AUTO: u8 = 0; type Error; } impl Preset for E { type Error = (); }";
    let moved = Some(Shift::MovedArguments);
    let rival = Some(Shift::RivalMethod);
    let prelude = Some(Shift::HiddenPrelude);
    // `«old¦new»` is what differs.
    #[rustfmt::skip]
    let rows = [
        ("", "pub type R<T, E> = Result<«T, E¦E, T»>;", &moved),
        ("", "pub type R<T> = Result<«T, u8¦u8, T»>;", &moved),
        ("", "pub type R<«T, E¦A, B»> = Result<«T, E¦A, B»>;", &None),
        ("", "pub type R<T«¦, E = u8»> = Result<T, «u8¦E»>;", &None),
        ("", "pub «use std::result::Result as R¦type R<T, E> = Result<E, T>»;", &moved),
        (pair, "pub type Q<A, B> = P<«A, B¦B, A»>;", &moved),
        ("", "pub struct S<A, B>(«pub A, pub B¦pub B, pub A»);", &moved),
        ("", "pub struct S«(pub u8)¦<T = u16>(pub T)»;", &moved),
        ("", "pub struct S«(pub u8)¦<T = u8>(pub T)»;", &None),
        ("", "pub fn f<A, B>() -> «(A, B)¦(B, A)» { loop {} }", &moved),
        ("", "pub fn f<T>(_: «&[T]¦T») {}", &None),
        (pair, "impl<A, B> Iterator for P<A, B> { type Item = «A¦B»; fn next(&mut self) -> Option<Self::Item> { None } }", &moved),
        (pair, "impl<«A, B¦B, A»> P<A, B> { pub fn a(self) -> A { self.0 } }", &None),
        ("", "pub trait C { type W: std::fmt::«LowerHex¦UpperHex»; }", &Some(Shift::AssociatedBounds)),
        ("", "pub trait C { type W: «Clone + Ord¦Ord + Clone»; }", &None),
        ("", "«¦pub mod u8 { pub const MAX: u8 = 9; }»", &prelude),
        ("", "«¦pub use std::println as dbg;»", &prelude),
        ("", "«¦pub mod vec {} pub fn format() {} pub use std::matches;»", &None),
        (preset, "pub enum E { A, «¦AUTO» }", &Some(Shift::HiddenByVariant)),
        (preset, "pub enum E { A, «¦Error» }", &None),
        ("pub struct J(pub String);", "«¦impl Drop for J { fn drop(&mut self) {} }»", &Some(Shift::Capture)),
        ("pub struct J(pub String);", "«impl Drop for J { fn drop(&mut self) {} }¦»", &Some(Shift::Capture)),
        ("pub struct J(pub u8, String);", "«¦impl Drop for J { fn drop(&mut self) {} }»", &None),
        ("pub struct S; impl K for S {} impl K for &S {}", "pub trait K: Sized { fn k(«self¦&self») {} }", &rival),
        ("pub struct S; impl K for S {}", "pub trait K: Sized { fn k(«self¦&self») {} }", &None),
        (wrapper, "impl<T> W<T> { pub fn len(«&mut self¦&self») {} }", &None),
        (wrapper, "impl<T«: Copy¦»> W<T> { pub fn len(&self) {} }", &rival),
        (wrapper, "impl<T«¦: Copy»> W<T> { pub fn len(&self) {} }", &rival),
        (wrapper, "impl«¦<T>» W<«u8¦T»> { pub fn len(&self) {} }", &rival),
        (wrapper, "impl«<T: Copy> W<T>¦<U> W<U> where U: Copy» { pub fn len(&self) {} }", &None),
        (pair, "impl<A«: Copy¦», B> P<A, B> { pub fn len(&self) {} }", &None),
    ];
    let [old, new] = [0, 1].map(|side| {
        let mut text = String::new();
        for (index, (shared, edited, _)) in rows.iter().enumerate() {
            let pieces = edited.split(['«', '»']);
            let own = pieces.map(|piece| piece.split('¦').nth(side).unwrap_or(piece));
            text += &format!("pub mod m{index} {{ {shared} {} }}", String::from_iter(own));
        }
        read(&text)
    });
    let comparison = Comparison::new([&old, &new], &Reach::of(&old), &|path| path.into());
    for (index, (_, edited, shift)) in rows.iter().enumerate() {
        let module = format!("m{index}");
        let losses = comparison.losses.iter();
        let mut own = losses.filter(|it| {
            it.item.first() == Some(&module) || it.name.starts_with(&format!("{module}::"))
        });
        let expected = (*shift).clone().map(Lost::Shifted);
        assert_eq!(own.next().map(|it| &it.what), expected.as_ref(), "{edited}");
    }
}

#[test]
fn a_format_that_has_moved_is_refused_rather_than_misread() {
    let text = json("pub struct S { pub cell: &'static std::cell::Cell<u8> } pub use S as T;");
    let text = String::from_utf8(text).unwrap();
    for name in [
        "fields",
        "borrowed_ref",
        "is_glob",
        "struct",
        "visibility",
        "args",
        "blanket_impl",
    ] {
        let moved = text.replace(&format!("\"{name}\":"), "\"moved\":");
        assert!(Api::read(moved.as_bytes(), &[]).is_err(), "{name}");
    }
    assert!(Api::read(&text.as_bytes()[..text.len() / 2], &[]).is_err());
    let later = text.replace("\"format_version\":", "\"added\":0,\"format_version\":9");
    assert_eq!(
        Api::read(later.as_bytes(), &[]),
        Api::read(text.as_bytes(), &[])
    );
}
