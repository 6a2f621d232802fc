//! The reader on what rustc writes, whole and damaged.

use std::io::Write;
use std::process::{Command, Stdio};
use veq_mir::{Kind, Program, Rvalue, Statement, Terminator};
use veq_mutation::{damaged_text, seeds};

const SOURCE: &str = r#"
pub struct S<T> { a: u32, b: u32, t: T, boxed: Box<(u8, u8)> }
pub enum E { A, B(u8), C { c: i64 } }
static N: u8 = 1;
const n: u32 = 3 + 4;
impl<T: Clone> S<T> {
    pub fn two_fields(&mut self, o: Option<u32>) -> Option<u32> { self.boxed.1 = N; o.map(|x| x + self.a + self.b) }
    pub fn g(&self, q: impl Fn(u8) -> u8, s: &[u8], d: &mut dyn FnMut(&u8)) -> (T, String) {
        if let [a, rest @ .., b] = s { d(&q(*a + *b + rest[0])); }
        let _all = (&5, n, -1.5f32, -3i8, u32::MAX, '\'', [0u8; 3], b"a\xff", E::A, E::B(1), E::C { c: 2 });
        (self.t.clone(), format!("{} -> \"é\" {:>4}", self.a, self.b))
    }
}
pub fn f(p: for<'a> fn(&'a u8) -> &'a u8, mut i: usize) -> u8 { while i > 0 { i >>= 1; } *p(&0) }
"#;

const PIECES: &[&str] = &[
    "\n",
    "\n}\n",
    "\"",
    "'",
    "\\",
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    "<",
    ">",
    "::",
    ", ",
    " as ",
    "_",
    "0",
    "é",
    "bb999",
    "_99",
    "18446744073709551616",
    " -> ",
    "const ",
    "&",
    "{closure@",
];

fn mir() -> String {
    let mut rustc = Command::new("rustc");
    rustc.env("RUSTC_BOOTSTRAP", "1").args(veq_mir::FLAGS);
    rustc.args([
        "-",
        "--edition=2024",
        "--crate-type=lib",
        "--cap-lints=allow",
        "--emit=mir=-",
    ]);
    let mut child = rustc
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(SOURCE.as_bytes())
        .unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn every_line_is_read() {
    let program = Program::new(mir());
    let mut captures = Vec::new();
    for id in program.ids() {
        let name = program.name(id);
        let body = program.body(id).expect(name);
        let is_constant =
            ["N", "n"].contains(&name) || name.contains("promoted") || name.contains("constant");
        assert_eq!(body.is_function, !is_constant, "{name}");
        for block in &body.blocks {
            assert!(
                !matches!(block.terminator, Terminator::Unsupported(_)),
                "{block:?}"
            );
            for statement in &block.statements {
                match statement {
                    Statement::Unsupported(line) => panic!("{line}"),
                    Statement::Assign(place, Rvalue::Aggregate(_, operands))
                        if place.ty.kind() == Kind::Closure =>
                    {
                        captures.push(operands.len());
                    }
                    _ => {}
                }
            }
        }
    }
    // rustc prints only one of the two fields that the closure borrows.
    assert_eq!(captures, [2]);
}

#[test]
fn damaged_text_gives_no_panic() {
    let sample = [mir()];
    for seed in seeds(1000) {
        let program = Program::new(damaged_text(&sample, PIECES, seed));
        for id in program.ids() {
            program.body(id);
            program.first_callee(id);
            program.captured_types(id);
            program.promoted(id, 0);
        }
    }
}
