//! The flags that make a side, and its dependencies, count their work and note their coverage.

use super::support::{OPTIMISED, write};
use super::{CompileError, Compiler};
use crate::folder::Folder;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;
use veq_core::{Cancel, Key};
use veq_runtime::meter::WRAPPED;

/// Starts every block of unoptimised code with a call to the meter. No edge is split and nothing
/// else is added, so the IR reader has only those calls to leave out.
pub const COUNT_BLOCKS: [&str; 2] = [
    "-Cpasses=sancov-module",
    "-Cllvm-args=-sanitizer-coverage-level=2 -sanitizer-coverage-trace-pc -sanitizer-coverage-prune-blocks=0",
];

/// Short texts are compared as integers, whose operands are noted.
const PASSES: &str = "function(expand-memcmp),sancov-module";
const OPTIONS: [&str; 6] = [
    "-sanitizer-coverage-level=3",
    "-sanitizer-coverage-trace-pc-guard",
    "-sanitizer-coverage-trace-compares",
    "-sanitizer-coverage-prune-blocks=0",
    // A chain of conditions stays a chain of blocks, so that meeting each one shows.
    "-simplifycfg-branch-fold-threshold=0",
    "-memcmp-num-loads-per-block=1",
];

/// An optimised library that counts its work, with as few calls as cover every loop that can end.
pub fn optimise(command: &mut Command) -> &mut Command {
    // With more units, the calls would be added before the optimiser had finished.
    command.args(OPTIMISED).args([
        "--emit=link",
        "-Ccodegen-units=1",
        "-Cpasses=sancov-module",
        "-Cllvm-args=-sanitizer-coverage-level=3 -sanitizer-coverage-trace-pc",
    ])
}

/// Links the hooks of `veq_runtime::meter`, which are built once for a toolchain. Returns their folder.
pub fn link_meter(
    command: &mut Command,
    compiler: &Compiler,
    cancel: &Cancel,
) -> Result<Folder, CompileError> {
    const FLAGS: [&str; 7] = [
        "meter.rs",
        "--cfg=veq_meter",
        "--crate-type=lib",
        "--emit=obj",
        "-Cpanic=abort",
        "-Cdebug-assertions=off",
        "-Coverflow-checks=off",
    ];
    let key = Key::of(
        "meter",
        &(&compiler.toolchain.version, FLAGS, veq_runtime::SOURCES),
    );
    let folder = Folder::get_or_make(&compiler.host.installation().shared_builds, key, |folder| {
        write(folder, veq_runtime::SOURCES)?;
        let mut command = compiler.command(folder, "2024");
        command.args(FLAGS).args(OPTIMISED);
        compiler
            .run("build the meter", &mut command, cancel)
            .map(drop)
    })?;
    let mut object = OsString::from("-Clink-arg=");
    object.push(folder.path.join("meter.o"));
    command.arg(object);
    command.args(WRAPPED.map(|name| format!("-Clink-arg=-Wl,--wrap={name}")));
    Ok(folder)
}

pub fn instrument<'a>(command: &'a mut Command, compiler: &Compiler) -> &'a mut Command {
    // With one unit and nothing discarded, the guards lie in the order of the IR's blocks.
    command.args(OPTIMISED).args([
        "--emit=dep-info,llvm-ir,link",
        "-Ccodegen-units=1",
        "-Clink-arg=-Wl,--no-gc-sections",
        &format!("-Cpasses={PASSES}"),
        &format!("-Cllvm-args={}", OPTIONS.join(" ")),
    ]);
    let Some(package) = compiler.package.as_ref().filter(|_| has_own_lld(compiler)) else {
        return command;
    };
    // LLD compiles the dependencies' bitcode. It comes before their rlibs, so it takes their place.
    for module in package.modules() {
        let bitcode = module.with_extension("bc");
        let parts = [
            ("-Lnative=", bitcode.parent().map(Path::as_os_str)),
            ("-ldylib:+verbatim=", bitcode.file_name()),
        ];
        for (flag, value) in parts {
            command.arg(OsString::from_iter([
                OsStr::new(flag),
                value.unwrap_or_default(),
            ]));
        }
    }
    let passes = format!("--lto-newpm-passes=default<O2>,{PASSES}");
    // An edit leaves most dependencies as they were. LLD prunes this folder itself.
    let kept = compiler
        .host
        .installation()
        .shared_builds
        .join("instrumented");
    let mut cache = OsString::from("-Clink-arg=--thinlto-cache-dir=");
    cache.push(kept.join(Key::of("options", &OPTIONS).short()));
    command.arg("-Clink-arg=-Xlinker").arg(cache);
    for argument in OPTIONS
        .map(|it| format!("-mllvm={it}"))
        .into_iter()
        .chain([passes])
    {
        command.args(["-Clink-arg=-Xlinker", &format!("-Clink-arg={argument}")]);
    }
    command
}

/// Only the LLD that comes with rustc is sure to read its bitcode.
fn has_own_lld(compiler: &Compiler) -> bool {
    const TARGET: &str = "x86_64-unknown-linux-gnu";
    let (toolchain, package) = (&compiler.toolchain, compiler.package.as_deref());
    let lld = format!("../lib/rustlib/{TARGET}/bin/rust-lld");
    toolchain.target() == TARGET
        && toolchain.rustc.with_file_name(lld).exists()
        && !package.is_some_and(|package| package.chooses_linker())
}
