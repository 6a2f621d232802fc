//! Programs of several modules.

use veq_ir::{Error, Module, Origin, Program, SymbolKind, closure};

use crate::{VARIANTS, compile_in, module};

#[test]
fn symbols_resolve_as_a_linker_would() {
    let define =
        |linkage: &str, name: &str| format!("define {linkage} void @{name}() {{\nret void\n}}\n");
    let declare = |name: &str| format!("declare void @{name}()\n");
    let side = [
        declare("in_std"),
        declare("aliased"),
        declare("nowhere"),
        declare("hidden"),
        define("", "malloc"),
        define("internal", "own"),
        define("weak", "weak"),
    ];
    let library = [
        define("internal", "hidden"),
        define("", "weak"),
        declare("nowhere"),
        "@aliased = alias void (), ptr @hidden\n".into(),
    ];
    let std = [
        define("internal", "in_std"),
        define("internal", "malloc"),
        define("internal", "own"),
    ];
    let program = Program::new([
        (module(&side.concat()), Origin::User),
        (module(&std.concat()), Origin::Sysroot),
        (module(&library.concat()), Origin::User),
    ]);
    let [side, std, library] =
        ["malloc", "in_std", "weak"].map(|name| program.lookup(name).unwrap());
    let resolve = |from, name| program.resolve(from, program.locate(from).0.lookup(name).unwrap());
    assert_eq!(
        [side, std].map(|id| program.origin(id)),
        [Origin::User, Origin::Sysroot]
    );
    assert_eq!(resolve(side, "in_std"), std);
    assert_eq!(resolve(std, "malloc"), side);
    assert_eq!(resolve(side, "weak"), library);
    assert_eq!(resolve(side, "aliased"), resolve(library, "hidden"));
    assert_eq!(resolve(side, "nowhere"), resolve(library, "nowhere"));
    assert_ne!(resolve(side, "own"), resolve(std, "own"));
    assert_eq!(
        program.function(resolve(side, "hidden")).unwrap_err(),
        Error::Undefined("hidden".into())
    );
}

#[test]
fn a_library_is_followed_or_listed() {
    // The crate shares its name with a function of libm, and instantiates a generic of std.
    let library = |value: u8| {
        format!("pub struct S(pub u8); pub static mut N: u8 = 0;
            #[inline(never)] pub fn g(v: &mut Vec<S>) {{ v.push(S(unsafe {{ N }} + {value})); std::panic::set_hook(Box::new(|_| ())) }}")
    };
    let side = "#[no_mangle] pub fn f(v: &mut Vec<log::S>) { log::g(v); v.push(log::S(0)) }";
    for arguments in VARIANTS {
        let directory = tempfile::tempdir().unwrap();
        let compile = |name, source: &str, more: &[&str]| {
            module(&compile_in(
                directory.path(),
                name,
                source,
                &[arguments, more].concat(),
            ))
        };
        let [old, new] =
            [1, 2].map(|n| compile("log", &library(n), &["--crate-type=rlib", "--emit=link"]));
        let side = compile("side", side, &["--extern=log=liblog.rlib"]);
        let link = |modules: &[_]| Program::new(modules.iter().cloned().map(|m| (m, Origin::User)));

        let alone = closure(&link(std::slice::from_ref(&side)), &["f"]).unwrap();
        assert!(
            alone
                .undefined
                .iter()
                .any(|symbol| symbol.contains("5alloc")),
            "{:?}",
            alone.undefined
        );
        assert!(alone.effects.outside.contains(&"log::g".into()));

        let [old, new] = [old, new].map(|library| link(&[side.clone(), library]));
        let [before, after] = [&old, &new].map(|program| closure(program, &["f"]).unwrap());
        assert_ne!(before.key, after.key);
        assert_eq!(before.undefined, [""; 0]);
        assert_eq!(before.effects.mutable_statics, ["log::N"]);
        assert_eq!(before.effects.outside, ["std::panicking::set_hook"]);
        let as_harness =
            closure(&old.with_harness(|name| name.starts_with("log::")), &["f"]).unwrap();
        assert_eq!(as_harness.effects, Default::default());
    }
}

#[test]
fn the_sysroot_defines_what_a_side_declares_and_leaves_its_key_alone() {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("empty.rs"), "").unwrap();
    let mut rustc = std::process::Command::new("rustc");
    rustc
        .current_dir(&directory)
        .arg("empty.rs")
        .args(veq_ir::SYSROOT_ARGUMENTS);
    assert!(rustc.status().unwrap().success());
    let std = Module::open(directory.path().join("empty.ll")).unwrap();
    let source = "#[no_mangle] pub fn f(s: &str, x: f64) -> String {
        let map = std::collections::HashMap::from([(s.to_uppercase(), vec![x])]); format!(\"{map:?}\") }";
    let side = (
        module(&compile_in(directory.path(), "side", source, &[])),
        Origin::User,
    );
    let (alone, linked) = (
        Program::new([side.clone()]),
        Program::new([side, (std.into(), Origin::Sysroot)]),
    );

    let [alone, with_std] = [&alone, &linked].map(|program| closure(program, &["f"]).unwrap());
    assert_eq!(
        (alone.key, &alone.effects),
        (with_std.key, &with_std.effects)
    );
    assert_eq!(alone.undefined, [""; 0]);
    assert!(alone.namesakes.contains(&"hashbrown".into()));
    for symbol in linked.modules()[0]
        .0
        .symbols()
        .iter()
        .filter(|s| s.name.starts_with("_R"))
    {
        assert!(
            linked.symbol(linked.lookup(&symbol.name).unwrap()).defined,
            "{}",
            symbol.demangled()
        );
    }
    for (module, _) in linked.modules() {
        assert!(
            module
                .symbols()
                .iter()
                .any(|symbol| symbol.kind == SymbolKind::Global)
        );
        assert_eq!(crate::reader::read_all(module), [""; 0]);
    }
}
