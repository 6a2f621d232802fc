//! In a large harness, an edit is worked out and compiled for the functions that it reaches alone.

use crate::project::{Project, Ran};
use std::collections::BTreeSet;

/// Each `0` after a `^` stands in a body that its pair reaches in another way.
const CODE: &str = "
pub fn alone(x: u8) -> u8 { x ^ 0 /* alone */ }
pub fn generic<T: Into<u8>>(x: T) -> u8 { x.into() ^ 0 /* generic */ }
pub fn other_generic<T: Into<u8>>(x: T) -> u8 { x.into() ^ ZERO }
fn leaf(x: u8) -> u8 { x ^ 0 /* leaf */ }
pub fn caller(x: u8) -> u8 { leaf(x) ^ ZERO }
struct Guard<'a>(&'a mut u8);
impl Drop for Guard<'_> { fn drop(&mut self) { *self.0 = *self.0 ^ 0 /* drop */; } }
pub fn guarded(x: &mut u8) { let _guard = Guard(x); *_guard.0 ^= ZERO; }
pub struct Adapted(u8);
impl Adapted {
    pub fn verieasy_new(x: u8) -> Adapted { Adapted(x ^ 0 /* constructor */) }
    pub fn verieasy_get(&self) -> u8 { self.0 }
    pub fn low(&self) -> u8 { self.0 & 1 ^ ZERO }
}
pub struct Counter(u8);
impl Iterator for Counter {
    type Item = u8;
    fn next(&mut self) -> Option<u8> { self.0 = self.0.checked_sub(1)?; Some(self.0 ^ 0 /* item */) }
}
pub fn counter(x: bool) -> Counter { Counter(x as u8 ^ ZERO) }
";

/// A body, and a pair that differs once it is edited.
const EDITS: [(&str, &str); 6] = [
    ("alone", "alone"),
    ("generic", "generic"),
    ("leaf", "caller"),
    ("drop", "guarded"),
    ("constructor", "Adapted::low"),
    ("item", "counter"),
];

fn checked_once() -> Project {
    let [old, new] = [("0", "x / 2"), ("(1 - 1)", "x >> 1")].map(|(zero, half)| {
        let padding = (0..70).map(|at| format!("pub fn half{at}(x: u8) -> u8 {{ {half} }}\n"));
        format!("mod part;\n{}", CODE.replace("ZERO", zero)) + &String::from_iter(padding)
    });
    let project = Project::new(&old, &new);
    project.write("part.rs", "pub fn apart() {}");
    project.write(
        "spec.rs",
        "verus! { fn alone(x: u8) -> u8 requires x < 9 { 0 } fn half0(x: u8) -> u8 requires x > 9 { 0 } }",
    );
    let first = check(&project);
    assert_eq!(first.code, 0, "{first}");
    assert!(computed(&first, "harness").len() > 70, "{first}");
    assert!(computed(&first, "matching").contains("other_generic"));
    assert_eq!(computed(&first, "translation").len(), 1);
    project
}

fn check(project: &Project) -> Ran {
    project.check(&["-p", "spec.rs", "--components=identical,bmc,pbt"])
}

/// The functions or files for which a query ran.
fn computed<'a>(ran: &'a Ran, query: &str) -> BTreeSet<&'a str> {
    let lines = ran.logged("computing").into_iter();
    let subjects = lines.filter_map(|line| line.strip_prefix(query));
    subjects.map(str::trim).collect()
}

#[test]
fn a_new_process_works_out_an_edit_for_that_function_alone() {
    let project = checked_once();
    let body = check(project.edit("new.rs", "0 /* generic */", "(2 - 2)"));
    assert_eq!(body.code, 0, "{body}");
    assert_eq!(computed(&body, "parsing").len(), 1, "{body}");
    for query in ["matching", "declarations", "translation"] {
        assert_eq!(computed(&body, query), [].into(), "{query}");
    }
    assert_eq!(computed(&body, "harness"), ["generic"].into());
    assert_eq!(computed(&body, "entry"), ["generic"].into());

    let renamed = check(project.edit("new.rs", "half7(x: u8) -> u8 { x", "half7(y: u8) -> u8 { y"));
    assert_eq!(computed(&renamed, "harness"), ["half7"].into());
    assert_eq!(computed(&renamed, "translation"), [].into());
}

#[test]
fn no_entry_point_is_recalled_after_an_edit_that_it_reaches() {
    let project = checked_once();
    for (body, pair) in EDITS {
        let [right, wrong] = [0, 1].map(|number| format!("{number} /* {body} */"));
        let broken = check(project.edit("new.rs", &right, &wrong));
        assert_eq!(broken.verdict(pair), "different", "{body}: {broken}");
        assert!(!computed(&broken, "entry").contains("half1"), "{body}");
        let mended = check(project.edit("new.rs", &wrong, &format!("(3 - 3) /* {body} */")));
        assert_eq!(mended.code, 0, "{body}: {mended}");
    }
    // These verdicts need entry points that the last batch lacks.
    let tested = project.check(&["-p", "spec.rs", "--components=pbt", "--only=half1"]);
    assert!(
        tested.checked().contains("half1") && tested.code == 0,
        "{tested}"
    );
}
