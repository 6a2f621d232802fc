//! Tests of the reader and its analyses, on written IR and on what the real rustc emits.

mod control_flow;
mod effects;
mod fuzz;
mod keys;
mod linking;
mod reader;

use std::process::Command;
use std::sync::Arc;

use veq_ir::{Module, Origin, Program};

/// Both manglings, one of them with debug info.
const VARIANTS: [&[&str]; 2] = [
    &[],
    &[
        "-Csymbol-mangling-version=v0",
        "-Cdebuginfo=line-tables-only",
    ],
];

/// Compiles source as a side, in `directory`, and returns its IR.
fn compile_in(directory: &std::path::Path, name: &str, source: &str, arguments: &[&str]) -> String {
    let file = format!("{name}.rs");
    std::fs::write(directory.join(&file), source).unwrap();
    let mut rustc = Command::new("rustc");
    rustc.current_dir(directory).args([
        &file,
        "--cap-lints=allow",
        "--emit=llvm-ir",
        "-Ccodegen-units=1",
    ]);
    rustc.args([
        "-Copt-level=1",
        "-Cno-prepopulate-passes",
        "-Cpasses=function(sroa)",
        "-Cdebug-assertions=on",
    ]);
    for (option, default) in [("--edition", "2021"), ("--crate-type", "cdylib")] {
        if !arguments
            .iter()
            .any(|argument| argument.starts_with(option))
        {
            rustc.args([option, default]);
        }
    }
    let output = rustc.args(arguments).output().unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    std::fs::read_to_string(directory.join(format!("{name}.ll"))).unwrap()
}

fn compile(source: &str, arguments: &[&str]) -> String {
    compile_in(
        tempfile::tempdir().unwrap().path(),
        "side",
        source,
        arguments,
    )
}

fn module(text: &str) -> Arc<Module> {
    Arc::new(Module::from_text("test.ll", text.into()).unwrap())
}

/// A program of one module, whose entry points start with `case_`.
fn program(text: &str) -> Program {
    Program::new([(module(text), Origin::User)]).with_harness(|name| name.starts_with("case_"))
}

/// Puts each case in a module, and exports its `fn f` as `case_<name>`. Every case gets the same
/// number of lines, so that none moves another.
fn batch<'a>(cases: impl Iterator<Item = (&'a str, String)>) -> String {
    let wrap = |(name, code): (&str, String)| {
        let code = code.replace(
            "pub fn f(",
            &format!("#[export_name = \"case_{name}\"] pub fn f("),
        );
        format!(
            "pub mod {name} {{ {code} }}{}",
            "\n".repeat(20 - code.matches('\n').count())
        )
    };
    cases.map(wrap).collect()
}
