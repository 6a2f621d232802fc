//! The proof over any state: what it must not prove, its models of std, and what it costs.

use crate::project::{Project, repository};
use std::collections::BTreeSet;
use std::fmt::Write;
use std::process::Command;

const ALONE: &str = "--components=identical,lockstep";

/// The text with each `«old¦new»` replaced by one side's part.
fn side(text: &str, side: usize) -> String {
    let parts = text.split(['«', '»']).enumerate();
    let choose = |(index, part): (usize, &str)| match index % 2 {
        0 => part.to_string(),
        _ => part.split('¦').nth(side).unwrap().to_string(),
    };
    parts.map(choose).collect()
}

fn project(text: &str) -> Project {
    Project::new(&side(text, 0), &side(text, 1))
}

fn read(file: &str) -> String {
    std::fs::read_to_string(repository("tests/lockstep").join(file)).unwrap()
}

#[test]
fn no_trap_is_proved() {
    let mut proved = Vec::new();
    for trap in read("traps.txt").split("\n## ").skip(1) {
        let (heading, text) = trap.split_once('\n').unwrap();
        let (about, functions) = heading.split_once(": ").unwrap();
        let ran = project(text).check(&[ALONE, "--edition=2021"]);
        for function in functions.split(' ') {
            let entry = ran.entry(function);
            if entry["verdict"] == "proved" {
                proved.push(format!("{about}: {entry}"));
            }
        }
    }
    assert_eq!(proved, Vec::<String>::new());
}

#[test]
fn the_models_do_what_std_does() {
    const PARAMETERS: &str =
        "mut m: HashMap<u8, u8>, mut b: BTreeMap<u8, u8>, mut s: HashSet<u8>, mut t: BTreeSet<u8>";
    const HEAD: &str =
        "#![allow(warnings, arithmetic_overflow, unconditional_panic)] use std::collections::*;\n";
    let text = read("std.txt");
    let lines = text.lines().filter(|line| !line.starts_with('#'));
    let lines = Vec::from_iter(lines.map(|line| line.split_once(": ").unwrap()));
    let functions = |bodies: &mut dyn Iterator<Item = &str>| {
        let mut text = HEAD.to_string();
        for (index, ((ty, _), body)) in lines.iter().zip(bodies).enumerate() {
            writeln!(text, "pub fn f{index}({PARAMETERS}) -> {ty} {{ {body} }}").unwrap();
        }
        text
    };
    let old = functions(&mut lines.iter().map(|line| line.1));
    let mut native = old.clone() + "fn main() {";
    for index in 0..lines.len() {
        let call = format!("f{index}([(1, 8)].into(), [].into(), [1].into(), [].into())");
        let show = r#"Ok(it) => println!("{it:?}"), Err(_) => println!("panic!()")"#;
        writeln!(
            native,
            "match std::panic::catch_unwind(|| {call}) {{ {show} }}"
        )
        .unwrap();
    }
    let project = Project::new(&old, "");
    project.write("native.rs", native + "}");
    for (profile, checks) in [("--debug", "on"), ("--release", "off")] {
        let mut rustc = Command::new("rustc");
        rustc.args([
            "--edition=2024",
            "native.rs",
            &format!("-Coverflow-checks={checks}"),
        ]);
        assert!(
            rustc
                .current_dir(project.path(""))
                .status()
                .unwrap()
                .success()
        );
        let values = Command::new(project.path("native"))
            .output()
            .unwrap()
            .stdout;
        let values = String::from_utf8(values).unwrap();
        project.write("new.rs", functions(&mut values.lines()));
        let ran = project.run(&["check", "old.rs", "new.rs", "--format=json", ALONE, profile]);
        let entries = ran.entries();
        let open = lines
            .iter()
            .enumerate()
            .map(|(index, line)| (&entries[&format!("f{index}")], line.1));
        let open = open.filter(|(entry, _)| entry["component"] != "lockstep");
        let open = Vec::from_iter(open.map(|(entry, line)| format!("{line}\n{}", entry["reason"])));
        assert!(open.is_empty(), "{profile}\n{}", open.join("\n"));
    }
}

#[test]
fn these_refactorings_are_proved() {
    let ran = project(
        "use std::rc::Rc;
        pub struct Node { «pub(crate) ¦»next: Option<Box<«Node¦Self»>>, value: u8 }
        «¦#[derive(Debug, Default)]» pub struct Pair<'a>(Option<&'a u8>);
        impl«<'a> Pair<'a>¦ Pair<'_>» { pub fn get(&self) -> u8 { «*self.0.unwrap_or(&0)¦self.0.map_or(0, |it| *it)» } }
        pub fn last(mut node: &Node) -> u8 {
            «while let Some(next) = &node.next { node = next; }¦while let Some(next) = node.next.as_deref() { node = next; }»
            node.value
        }
        pub fn f(items: Vec<u8>) -> Vec<u32> { items.into_iter().map(«|it| it as u32¦u32::from»).collect() }
        pub fn depth(n: u32) -> u32 {
            fn inner(n: u32) -> u32 { «if n == 0 { 0 } else { inner(n / 2) + 1 }¦match n { 0 => 0, _ => 1 + inner(n >> 1) }» }
            inner(n)
        }
        pub fn is_even(n: u32) -> bool { «n == 0 || is_odd(n - 1)¦n.checked_sub(1).is_none_or(is_odd)» }
        pub fn is_odd(n: u32) -> bool { «if n == 0 { false } else { is_even(n - 1) }¦n != 0 && is_even(n - 1)» }
        pub fn digits(mut n: u64, k: u64) -> u32 { let mut count = 0; while n > 0 { «n = n / k¦n /= k»; count += 1; } count }
        pub fn scale(items: &mut [u32]) { «for i in 0..items.len() { items[i] ^= 1; }¦for item in items { *item ^= 1; }» }
        pub fn sorted<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) { items.sort_by(|a, b| «key(a).cmp(&key(b))¦Ord::cmp(&key(a), &key(b))») }
        pub fn twice(shared: &Rc<(u8, u8)>) -> u8 { «shared.0 ^ shared.1¦let (a, b) = **shared; b ^ a» }
        pub fn padded<const N: usize>(items: [u8; N]) -> bool { «items.len() == 0¦items.is_empty()» }",
    )
    .run(&["check", "old.rs", "new.rs", "--format=json", "--log=verbose"]);
    for (name, entry) in ran.entries() {
        assert_eq!(entry["component"], "lockstep", "{name}: {ran}");
    }
    assert!(!ran.logged("rustc").concat().contains("compile"), "{ran}");
}

#[test]
fn other_spellings_of_items_and_calls_are_proved() {
    let ran = project(
        r#"«use core::ops::*; use std::fmt::{self, Display};¦use std::ops::Range; use core::fmt;»
        pub struct List<T> { span: Range<usize>, items: Vec<T>, next: Option<Box<«List<T>¦Self»>> }
        impl<T> «Display¦fmt::Display» for List<T> {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result { f.pad(«if self.span.start == 0 { "" } else { "+" }¦if self.span.start > 0 { "+" } else { "" }») }
        }
        «¦#[derive(Default)]» pub enum Mode { «¦#[default]» Off, On }
        «impl Default for Mode { fn default() -> Mode { Mode::Off } }¦»
        pub fn mode<T>(_: T) -> Mode { Mode::default() }
        trait Half { fn half(self) -> u32; }
        impl Half for u32 { fn half(self) -> u32 { self / 2 } }
        impl Half for Option<u32> { fn half(self) -> u32 { self.map_or(0, |it| it / 2) } }
        pub fn halves(a: u32, b: Option<u32>) -> u32 { «a.half() ^ b.half()¦(a ^ b.unwrap_or(0)) >> 1» }
        pub fn limit(x: u32) -> bool { «x < 1024¦const MOST: u32 = 1 << 10; x < MOST» }
        fn «walk¦descend»(n: u32) -> u32 { if n == 0 { 0 } else { «walk¦descend»(n / 2) ^ n } }
        pub fn start(n: u32) -> u32 { «walk¦descend»(n) }
        pub fn later(x: u32) -> impl Future<Output = u32> { async move { «x / 2¦x >> 1» } }
        pub fn doubled(items: &[u8]) -> Vec<u8> {
            «let mut all = Vec::with_capacity(items.len()); for item in items { all.push(item ^ 1); } all¦items.iter().map(|it| it ^ 1).collect()»
        }
        pub fn pad(line: &mut Vec<u8>, n: usize) { line.extend(«std::iter::repeat(0).take(n)¦std::iter::repeat_n(0, n)») }
        pub fn name(text: &str) -> &str { text.trim_start_matches(«"-"¦'-'») }
        pub fn least<T: Ord>(a: &T, b: &T) -> bool { «*a < *b¦*b > *a» }
        pub fn first<T: Copy>(items: &[T]) -> Option<T> { items.first().«cloned¦copied»() }
        pub fn upto(items: &[u8], mut f: impl FnMut(usize)) { for i in «0..items.len() + 1¦0..=items.len()» { f(i) } }
        pub fn pause(x: u64) -> u64 {
            let mut y = «x / 2¦x >> 1»;
            unsafe { std::arch::asm!("/* {0} */", "nop", inout(reg) y) };
            y
        }"#,
    )
    .run(&["check", "old.rs", "new.rs", "--format=json"]);
    for (name, entry) in ran.entries() {
        assert_eq!(entry["verdict"], "proved", "{name}: {ran}");
        let is_unbuilt = entry["component"] == "lockstep" || entry["component"] == "identical";
        assert!(is_unbuilt || name == "Mode::default", "{name}: {ran}");
    }
}

#[test]
fn a_proof_that_fails_leads_the_search_to_its_input() {
    let ran =
        project("pub fn f(x: u64) -> bool { x ^ x >> 7 == 0x1234_5678_9abc_def1 «¦&& x == 0» }")
            .check(&["--components=identical,lockstep,pbt"]);
    assert_eq!(ran.verdict("f"), "different", "{ran}");
}

#[test]
fn a_pair_with_a_precondition_is_proved_unless_that_is_vacuous() {
    let project = project(
        "pub fn f<T>(x: u8, _: T) -> u8 { «x / 2¦x >> 1» }
        pub fn g(x: u8) -> u8 { «x / 2¦x >> 1» }
        pub fn h<T>(x: u8, _: T) -> u8 { «x / 2¦x >> 1» }",
    );
    let specification = "verus! { fn f<T>(x: u8, t: T) -> u8 requires x > 3 { x } fn g(x: u8) -> u8 requires x > 3, x < 2 { x } }";
    let ran = project
        .write("spec.rs", specification)
        .check(&["-p", "spec.rs"]);
    let verdicts = ["f", "g", "h"].map(|name| ran.verdict(name));
    assert_eq!(verdicts, ["proved", "vacuous", "proved"], "{ran}");
}

#[test]
fn an_edit_proves_again_only_what_reaches_it() {
    let project = project(
        "pub fn leaf(x: u8) -> u8 { «x / 2¦x >> 1» }
        pub fn caller<T>(x: u8, _: T) -> u8 { leaf(x) + 1 }
        pub fn apart(x: u8) -> u8 { «x % 4¦x & 3» }",
    );
    let first = project.check(&[]);
    assert_eq!(first.checked(), BTreeSet::from(["apart", "caller", "leaf"]));
    assert_eq!(project.check(&[]).checked(), BTreeSet::new());
    let edited = project.edit("new.rs", "x >> 1", "(x & 254) / 2").check(&[]);
    assert_eq!(edited.checked(), BTreeSet::from(["caller", "leaf"]));
    assert_eq!(edited.entry("apart")["cached"], true);
    assert_eq!(edited.verdict("caller"), "proved");
    let broken = project.edit("new.rs", "254", "252").check(&[]);
    assert_eq!(broken.verdict("caller"), "different");
}

#[test]
fn a_proof_that_fails_names_the_lines_where_the_sides_part() {
    let ran = project(
        "pub fn tidy(path: &str) -> bool {
            let found = path.len() > 3 && std::fs::metadata(path).is_ok();«¦
            let _ = path;»
            let _ = std::fs::«remove_file¦remove_dir»(path);
            found
        }",
    )
    .check(&[]);
    let reason = ran.entry("tidy")["reason"].to_string();
    let expected =
        "at line 3 of old and line 4 of new, where `path.len() < 4`, they make different calls";
    assert!(reason.contains(expected), "{ran}");
}

#[test]
fn another_edition_leaves_unproved_only_what_it_changes() {
    let library = "pub struct Loud(pub u8);
        impl Drop for Loud { fn drop(&mut self) { println!(\"{}\", self.0) } }
        pub fn first<T: Clone>(items: &[T]) -> Option<T> { items.first().cloned() }
        pub fn tail() -> u8 { let _local = Loud(1); Loud(2).0 }";
    let project = Project::twins(|project, side| {
        let edition = if side == "old" { 2021 } else { 2024 };
        let manifest = format!("[package]\nname = 'app'\nversion = '1.0.0'\nedition = '{edition}'");
        project
            .write(&format!("{side}/app/Cargo.toml"), manifest)
            .write(&format!("{side}/app/src/lib.rs"), library);
    });
    let ran = project.apps(&["--debug"]);
    assert_eq!(ran.entry("first")["component"], "lockstep", "{ran}");
    assert_eq!(ran.verdict("tail"), "different");
}
