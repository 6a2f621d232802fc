//! Which edits change a code key. In a case, `«old¦new»` is the edit.

use veq_ir::{Closure, Error, Program, closure};

use crate::{VARIANTS, batch, compile, program};

const SAME: &[(&str, &str)] = &[
    (
        "comment",
        "«¦// A remark.\n» pub fn f(x: u8, y: &[u8]) -> u8 { y[x as usize] / x + 1 }",
    ),
    (
        "locals",
        "pub fn f(«x¦y»: u32) -> u32 { let «a¦b» = «x¦y» * 3; «a¦b» ^ 1 }",
    ),
    (
        "callee",
        "fn «g¦h»(x: u32) -> u32 { x + 1 } pub fn f(x: u32) -> u32 { «g¦h»(x) }",
    ),
    (
        "type_name",
        "pub struct «A¦B»(u64, [u8; 9]); pub fn f(x: &[«A¦B»], i: usize) -> u64 { x[i].0 }",
    ),
    (
        "static_name",
        "static «A¦B»: [u8; 3] = [1, 2, 3]; pub fn f(i: usize) -> u8 { «A¦B»[i] }",
    ),
    (
        "elsewhere",
        "#[no_mangle] pub fn unrelated() -> &'static str { «\"a\"¦\"bc\"» } pub fn f() -> u8 { 1 }",
    ),
    (
        "order",
        "«fn g() {} fn h() { g() }¦fn h() { g() } fn g() {}» pub fn f() { h() }",
    ),
    (
        "unwrap",
        "«¦\n» pub fn f(x: Option<u8>, y: Result<u8, u8>) -> u8 { x.unwrap() + y.expect(\"no\") }",
    ),
    (
        "asserts",
        "«¦\n» pub fn f(x: u8) { assert_eq!(x, 1); assert!(x > 0, \"{x}\"); unreachable!() }",
    ),
    (
        "track_caller",
        "#[track_caller] fn g(x: u8) { if x > 0 { g(x - 1) } else { panic!() } } «¦\n» pub fn f(x: u8) { g(x) }",
    ),
    (
        "closure",
        "«¦\n» pub fn f(x: &[u32]) -> Vec<u32> { x.iter().map(|v| v + 1).collect() }",
    ),
    (
        "slices",
        "«¦\n» pub fn f(x: &mut Vec<u8>, s: &str) { x[1..3].copy_from_slice(s[1..].as_bytes()); x.swap(0, 1); x.remove(2); x.insert(1, 1); x.drain(1..); }",
    ),
    (
        "once",
        "«¦\n» pub fn f(x: &std::sync::Once) { x.call_once(|| ()) }",
    ),
    (
        "within",
        "«¦\n» pub fn f(x: &mut [u8]) { x.copy_within(0..=1, 2) }",
    ),
    (
        "cell",
        "«¦\n» pub fn f(x: &std::cell::RefCell<u8>) { *x.borrow_mut() += 1 }",
    ),
    (
        "map",
        "«¦\n» pub fn f(x: &std::collections::BTreeMap<u8, u8>) -> u8 { x[&1] }",
    ),
];

const DIFFERENT: &[(&str, &str)] = &[
    ("body", "pub fn f(x: u32) -> u32 { x «+¦-» 1 }"),
    (
        "operands",
        "pub fn f(x: u32, y: u32) -> u32 { «x.wrapping_sub(y)¦y.wrapping_sub(x)» }",
    ),
    (
        "callee",
        "fn h() -> u8 { «1¦2» } fn g() -> u8 { h() } pub fn f() -> u8 { g() }",
    ),
    (
        "swapped",
        "fn g() -> u8 { «1¦2» } fn h() -> u8 { «2¦1» } pub fn f() -> u8 { g() - h() }",
    ),
    ("constant", "const N: u32 = «1¦2»; pub fn f() -> u32 { N }"),
    (
        "table",
        "static T: [&str; 2] = [\"a\", «\"b\"¦\"c\"»]; pub fn f(i: usize) -> &'static str { T[i] }",
    ),
    (
        "string_like_ir",
        "pub fn f() -> &'static str { «\"; !dbg !1 %a\"¦\"; !dbg !2 %b\"» }",
    ),
    (
        "macros",
        "macro_rules! m { ($x:expr) => { $x «&¦|» 1 } } pub fn f(x: u8) -> u8 { m!(x) }",
    ),
    (
        "import",
        "use std::cmp::«min¦max» as pick; pub fn f(x: u8) -> u8 { pick(x, 3) }",
    ),
    (
        "drop",
        "struct D<'a>(&'a mut u8); impl Drop for D<'_> { fn drop(&mut self) { *self.0 = «1¦2» } } pub fn f(x: &mut u8) { D(x); }",
    ),
    (
        "operator",
        "struct N(u8); impl std::ops::Neg for N { type Output = u8; fn neg(self) -> u8 { «!¦»self.0 } } pub fn f(x: u8) -> u8 { -N(x) }",
    ),
    (
        "field_order",
        "#[derive(PartialEq, PartialOrd)] struct P { «a: u8, b: u8¦b: u8, a: u8» } pub fn f(a: u8, b: u8) -> bool { P { a, b } < P { a: 1, b: 2 } }",
    ),
    (
        "derived_debug",
        "#[derive(Debug)] struct «A¦B»; pub fn f() -> String { format!(\"{:?}\", «A¦B») }",
    ),
    (
        "stride",
        "#[repr(C)] pub struct S(u32, [u32; «2¦3»]); pub fn f(x: *const S, i: usize) -> *const S { x.wrapping_add(i) }",
    ),
    (
        "discriminant",
        "pub enum E { A = 1, B = «2¦3» } pub fn f(x: bool) -> u8 { (if x { E::A } else { E::B }) as u8 }",
    ),
    (
        "vtable",
        "trait T { fn m(&self) -> u8; } impl T for u8 { fn m(&self) -> u8 { «1¦2» } } pub fn f(x: u8) -> u8 { (&x as &dyn T).m() }",
    ),
    (
        "pointer_table",
        "fn g() -> u8 { «1¦2» } static T: [fn() -> u8; 1] = [g]; pub fn f(i: usize) -> u8 { T[i]() }",
    ),
    (
        "static_value",
        "static mut S: u8 = «1¦2»; pub fn f() -> u8 { unsafe { S } }",
    ),
    (
        "static_name",
        "static mut «S¦T»: u8 = 1; pub fn f() -> u8 { unsafe { «S¦T» } }",
    ),
    (
        "one_or_two",
        "static A: u8 = 1; static B: u8 = 1; pub fn f() -> [&'static u8; 2] { [&A, &«A¦B»] }",
    ),
    (
        "thread_local",
        "thread_local!(static «S¦T»: u8 = const { 1 }); pub fn f() -> u8 { «S¦T».with(|x| *x) }",
    ),
    ("line", "«¦\n» pub fn f() -> u32 { line!() }"),
    (
        "caller",
        "«¦\n» pub fn f() -> u32 { std::panic::Location::caller().line() }",
    ),
    (
        "tracked_caller",
        "#[track_caller] fn h() -> u32 { std::panic::Location::caller().column() } #[track_caller] fn g() -> u32 { h() } pub fn f() -> u32 { «¦ »g() }",
    ),
    (
        "read_and_panic",
        "#[track_caller] fn g(x: bool) -> u32 { assert!(x); std::panic::Location::caller().line() } «¦\n» pub fn f(x: bool) -> u32 { g(x) }",
    ),
    (
        "location_in_message",
        "«¦\n» pub fn f() { panic!(\"{}\", std::panic::Location::caller()) }",
    ),
    (
        "location_as_payload",
        "«¦\n» pub fn f() { std::panic::panic_any(std::panic::Location::caller()) }",
    ),
    (
        "hook",
        "pub fn f() { std::panic::set_hook(Box::new(|_| ())); «¦\n» panic!() }",
    ),
    ("message", "pub fn f() { panic!(«\"a\"¦\"b\"») }"),
    (
        "type_id",
        "struct «A¦B»; pub fn f(x: &dyn std::any::Any) -> bool { x.is::<«A¦B»>() }",
    ),
    (
        "external",
        "extern \"C\" { fn «sin¦cos»(x: f64) -> f64; } pub fn f(x: f64) -> f64 { unsafe { «sin¦cos»(x) } }",
    ),
    (
        "assembly",
        "pub fn f() { unsafe { std::arch::asm!(«\"nop\"¦\"nop; nop\"») } }",
    ),
    (
        "valid_range",
        "pub fn f(x: &«u32¦char») -> u32 { *x as u32 }",
    ),
];

/// Edits that change every key, although `f` refers to none of it.
const EVERYWHERE: &[&str] = &[
    "std::arch::global_asm!(«\".byte 1\"¦\".byte 2\"»);",
    "extern \"C\" fn g() -> u8 { «1¦2» } std::arch::global_asm!(\".quad {}\", sym g);",
    "#[no_mangle] pub extern \"C\" fn malloc(n: usize) -> usize { «0¦n» }",
    "#[no_mangle] pub extern \"C\" fn «fmod¦pow»(x: f64, _: f64) -> f64 { x }",
    "static mut S: u8 = 0; extern \"C\" fn g() { unsafe { S = «1¦2» } }
     #[used] #[link_section = \".init_array\"] static I: extern \"C\" fn() = g;",
    "use std::alloc::*; struct A; #[global_allocator] static G: A = A; unsafe impl GlobalAlloc for A {
     unsafe fn alloc(&self, _: Layout) -> *mut u8 { «0¦8» as _ } unsafe fn dealloc(&self, _: *mut u8, _: Layout) {} }",
];

/// The old and the new text.
fn sides(case: &str) -> [String; 2] {
    [1, 2].map(|side| {
        let pieces = case.split(['«', '¦', '»']).enumerate();
        pieces
            .filter(|(index, _)| index % 3 == 0 || index % 3 == side)
            .map(|piece| piece.1)
            .collect()
    })
}

fn programs(cases: &[(&str, &str)], arguments: &[&str]) -> [Program; 2] {
    [0, 1].map(|side| {
        let source = batch(
            cases
                .iter()
                .map(|&(name, case)| (name, sides(case)[side].clone())),
        );
        program(&compile(&source, arguments))
    })
}

fn closures(programs: &[Program; 2], name: &str) -> [Closure; 2] {
    programs
        .each_ref()
        .map(|program| closure(program, &[&format!("case_{name}")]).unwrap())
}

fn check(cases: &[(&str, &str)], arguments: &[&str], equal: bool) {
    let programs = programs(cases, arguments);
    let is_wrong = |name: &&str| {
        let [old, new] = closures(&programs, name);
        (old.key == new.key) != equal
    };
    let wrong: Vec<_> = cases.iter().map(|case| case.0).filter(is_wrong).collect();
    assert!(wrong.is_empty(), "{wrong:?} with {arguments:?}");
}

#[test]
fn edits_that_keep_the_key() {
    VARIANTS
        .iter()
        .for_each(|arguments| check(SAME, arguments, true));
    check(
        &[("panic", "«¦\n» pub fn f() { panic!(\"no\") }")],
        &["--edition=2018"],
        true,
    );
}

#[test]
fn counting_blocks_keeps_the_key() {
    let counting = [
        "-Cpasses=sancov-module",
        "-Cllvm-args=-sanitizer-coverage-level=2 -sanitizer-coverage-trace-pc -sanitizer-coverage-prune-blocks=0",
    ];
    let source = batch(
        SAME.iter()
            .map(|&(name, case)| (name, sides(case)[0].clone())),
    );
    let texts = [&[][..], &counting].map(|arguments| compile(&source, arguments));
    assert!(texts[1].contains("call void @__sanitizer_cov_trace_pc()"));
    let programs = texts.map(|text| program(&text));
    for (name, _) in SAME {
        let [plain, counted] = closures(&programs, name);
        assert_eq!(plain.key, counted.key, "{name}");
    }
}

#[test]
fn edits_that_change_the_key() {
    VARIANTS
        .iter()
        .for_each(|arguments| check(DIFFERENT, arguments, false));
}

#[test]
fn edits_that_change_every_key() {
    for case in EVERYWHERE {
        let source = format!("{case} pub fn f() {{}}");
        let [old, new] = closures(&programs(&[("any", &source)], &[]), "any");
        assert_ne!(old.key, new.key, "{case}");
    }
}

#[test]
fn unseen_code_may_call_any_export() {
    let case = "extern \"C\" { fn unseen(); } #[no_mangle] pub fn callback() -> u8 { «1¦2» } pub fn f() { unsafe { unseen() } }";
    let programs = programs(&[("calls", case), ("pure", "pub fn f() {}")], &[]);
    let ([old, new], pure) = (closures(&programs, "calls"), closures(&programs, "pure"));
    assert_ne!(old.key, new.key);
    assert_eq!(old.undefined, ["unseen"]);
    assert_eq!(pure[0].key, pure[1].key);
}

#[test]
fn body_hashes_name_the_edit_and_the_dictionary_has_its_constants() {
    let case = "fn leaf(s: &str) -> bool { s == «\"needle\"¦\"noodle\"» }
        «¦\n» fn other(x: u32) -> u32 { match x ^ 5 { 77 => 1, 4096 => 2, _ => x + 1 } }
        pub fn f(s: &str) -> bool { leaf(s) && other(s.len() as u32) > 1000 }";
    for arguments in VARIANTS {
        let programs = programs(&[("m", case)], arguments);
        let [old, new] = closures(&programs, "m");
        let (before, after) = (old.functions(&programs[0]), new.functions(&programs[1]));
        let changed: Vec<_> = before
            .iter()
            .zip(&after)
            .map(|(a, b)| (&*a.0, a != b))
            .collect();
        assert_eq!(
            changed,
            [("side::m::leaf", true), ("side::m::other", false)]
        );
        let dictionary = old.dictionary(&programs[0]);
        assert_eq!(dictionary.integers[..3], [(77, 32), (4096, 32), (5, 32)]);
        assert_eq!(dictionary.strings, [b"needle"]);
    }
}

#[test]
fn written_ir() {
    let equal = |case: &str| {
        let key = |text: &String| closure(&program(text), &["f"]).unwrap().key;
        let [old, new] = sides(case);
        key(&old) == key(&new)
    };
    let function = |body: &str, rest: &str| {
        format!("define void @f(ptr %p) {{\n{body}\nret void\n}}\n{rest}\n")
    };
    let load = "%v = load i8, ptr %p";
    assert!(equal(&function(
        &format!("{load}, !range !«1¦7»"),
        "!«1¦7» = !{i8 0, i8 2}"
    )));
    assert!(!equal(&function(
        &format!("{load}, !range !1"),
        "!1 = !{i8 0, i8 «2¦3»}"
    )));
    assert!(!equal(&function(
        &format!("{load}, !novel !1"),
        "!1 = !{!2}\n!2 = !{!\"«a¦b»\"}"
    )));
    let scopes =
        "!1 = !{!2}\n!2 = distinct !{!2, !\"«a¦b»\"}\n!3 = !{!4}\n!4 = distinct !{!4, !\"a\"}";
    assert!(equal(&function(
        &format!("{load}, !alias.scope !1, !noalias !3"),
        scopes
    )));
    assert!(!equal(&function(
        &format!("{load}, !alias.scope !1, !noalias !«1¦3»"),
        scopes
    )));
    assert!(equal(&function(
        "call void %p() #«0¦4»",
        "attributes #«0¦4» = { cold }"
    )));
    assert!(!equal(&function(
        "call void %p() #0",
        "attributes #0 = { «cold¦novel» }"
    )));
    assert!(!equal(&function("novel «1¦2»", "")));
    assert!(!equal(&function(
        "%p2 = alloca %p",
        "%p = type { i«8¦16» }"
    )));
    assert!(!equal(&function("", "target triple = \"«a¦b»\"")));
    assert!(!equal(&function("", "novel «1¦2»")));
    let caller =
        "%l = select i1 undef, ptr @at, ptr null\ncall void @_RNvCs1234567_4core5panic(ptr %l)";
    let rest = r#"@file = private unnamed_addr constant [2 x i8] c"a\00"
@at = private unnamed_addr constant <{ ptr, i64, i32, i32 }> <{ ptr @file, i64 1, i32 «1¦2», i32 1 }>
declare void @_RNvCs1234567_4core5panic(ptr align 8 dereferenceable(24))"#;
    assert!(equal(&function(caller, &format!("{rest} noreturn"))));
    assert!(!equal(&function(caller, rest)));
    assert!(!equal(&function(
        &format!("{caller}\nstore ptr %l, ptr %p"),
        &format!("{rest} noreturn")
    )));
}

#[test]
fn roots_count_by_order_and_must_exist() {
    let function = |name: &str, value: u8| format!("define i8 @{name}() {{\nret i8 {value}\n}}\n");
    let program = program(
        &[
            function("a", 1),
            function("b", 1),
            function("c", 2),
            "declare void @d()".into(),
        ]
        .concat(),
    );
    let key = |roots: &[&str]| closure(&program, roots).map(|closure| closure.key);
    assert_eq!(key(&["a"]), key(&["b"]));
    assert_ne!(key(&["a", "c"]), key(&["c", "a"]));
    assert_eq!(key(&["d"]), Err(Error::Undefined("d".into())));
    assert_eq!(key(&["e"]), Err(Error::Undefined("e".into())));
}
