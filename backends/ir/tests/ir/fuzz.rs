//! Damaged text gives errors, never a panic or a hang. `VEQ_FUZZ_RUNS` makes the test longer.

use std::sync::Arc;

use veq_ir::{Module, Origin, Program, SymbolRef, closure};

use crate::reader::{SAMPLE, read_all};
use crate::{Random, VARIANTS, compile, module, program};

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

fn mutate(text: &mut Vec<u8>, random: &mut Random) {
    let mut range = || {
        let start = random.below(text.len());
        let limit = [1, 4, 12, 80][random.below(4)];
        start..text.len().min(start + random.below(limit + 1))
    };
    let (target, source) = (range(), range());
    let insert = match random.below(3) {
        0 => Vec::new(),
        1 => text[source].to_vec(),
        _ => PIECES[random.below(PIECES.len())].into(),
    };
    text.splice(target, insert);
}

#[test]
fn mutations() {
    let runs = std::env::var("VEQ_FUZZ_RUNS").map_or(5000, |runs| runs.parse().unwrap());
    let source =
        "static mut N: u8 = 0; #[no_mangle] pub fn f(x: &[u8]) -> u8 { x[1] + unsafe { N } }";
    let seeds = [SAMPLE.to_owned(), compile(source, VARIANTS[1])];
    let (mut random, mut closures) = (Random(7), 0);
    for run in 0..runs {
        let mut text = seeds[run % 2].clone().into_bytes();
        (0..=random.below(4)).for_each(|_| mutate(&mut text, &mut random));
        let Ok(module) = Module::from_text("fuzz", String::from_utf8_lossy(&text).into()) else {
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
    assert!(closures > runs);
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
