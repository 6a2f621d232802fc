//! Damaged text gives errors, never a panic or a hang.

use std::sync::Arc;

use veq_ir::{Module, Origin, Program, SymbolRef, closure};
use veq_mutation::{damaged_text, seeds};

use crate::reader::{SAMPLE, read_all};
use crate::{VARIANTS, compile, module, program};

const PIECES: &[&str] = &[
    "\n",
    "\n}\n",
    "\"",
    "\\",
    "%",
    "@",
    "!",
    "#",
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    "<",
    ">",
    ",",
    ":",
    " ",
    "=",
    "0",
    "-1",
    "é",
    " i0 ",
    " i1 ",
    " i65536 ",
    " void ",
    " to ",
    " label ",
    " undef ",
    " zeroinitializer ",
    "4294967295",
    "18446744073709551615",
    "9223372036854775807",
    "Cs",
    "_R",
];

#[test]
fn mutated_modules_never_panic() {
    let source =
        "static mut N: u8 = 0; #[no_mangle] pub fn f(x: &[u8]) -> u8 { x[1] + unsafe { N } }";
    let samples = [SAMPLE.to_owned(), compile(source, VARIANTS[1])];
    let mut closures = 0;
    for seed in seeds(5000) {
        let Ok(module) = Module::from_text("fuzz", damaged_text(&samples, PIECES, seed)) else {
            continue;
        };
        read_all(&module);
        let module = Arc::new(module);
        let program = Program::new([(module.clone(), Origin::User)]);
        for (reference, symbol) in (0..).map(SymbolRef).zip(module.symbols()) {
            program.lookup(&symbol.name).unwrap();
            if let Ok(closure) = closure(&program, &[&symbol.name]) {
                closure.functions(&program);
                closure.dictionary(&program);
                closures += 1;
            }
            let blocks = module
                .function(reference)
                .into_iter()
                .flat_map(|function| &function.blocks);
            for debug in blocks
                .flat_map(|block| &block.instructions)
                .filter_map(|i| i.debug)
            {
                module.positions(debug);
            }
        }
    }
    assert!(closures > 5000);
}

#[test]
fn nesting_is_limited() {
    let deep = 100_000;
    for text in [
        format!(
            "@g = global {}i8{} undef",
            "[1 x ".repeat(deep),
            "]".repeat(deep)
        ),
        format!("@g = global i64 {}", "add (i64 ".repeat(deep)),
        "%T = type { %T, %T }\n@g = global %T undef".into(),
    ] {
        assert!(read_all(&module(&text))[0].ends_with("nested more than 256 deep"));
    }
    assert!(
        closure(
            &program("%T = type { %T, %T }\n@g = global %T undef"),
            &["g"]
        )
        .is_err()
    );
    assert!(
        program("@a = alias i8, ptr @b\n@b = alias i8, ptr @a")
            .lookup("a")
            .is_some()
    );
}

#[test]
fn shared_types_are_not_expanded() {
    let doubling = |n: u32| format!("%T{} = type {{ %T{n}, %T{n} }}\n", n + 1);
    let types: String = (0..60).map(doubling).collect();
    let text =
        format!("%T0 = type {{}}\n{types}@g = global %T60 undef\n@v = global <2 x %T60> undef");
    assert_eq!(read_all(&module(&text)).len(), 1);
    assert!(closure(&program(&text), &["g"]).is_ok());
}
