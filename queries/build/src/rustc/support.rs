//! The libraries that every side links, and std's own IR. Each is built once for a toolchain.

use super::coverage::COUNT_BLOCKS;
use super::{CompileError, Compiler};
use crate::folder::Folder;
use serde::Serialize;
use std::path::Path;
use std::process::Command;
use veq_core::{Cancel, Key};
use veq_db::toolchain::Toolchain;
use veq_items::inventory::MIR_FLAGS;

/// The flags that give the IR in which keys are taken and proofs are made. No pass runs that could
/// erase undefined behaviour; level 1 is there for the lifetime markers.
pub const UNOPTIMISED: &[&str] = &[
    "-Cembed-bitcode=no",
    "-Copt-level=1",
    "-Cno-prepopulate-passes",
    TO_REGISTERS,
    COUNT_BLOCKS[0],
    COUNT_BLOCKS[1],
    "-Ccodegen-units=1",
];
/// Moves locals to registers, which makes proofs much quicker.
const TO_REGISTERS: &str = "-Cpasses=function(sroa)";
pub const OPTIMISED: &[&str] = &["-Copt-level=2"];

/// Level 1 also optimises the machine code, after the IR is written. This flag halves that time.
pub fn quick_machine_code(toolchain: &Toolchain) -> String {
    let lasting = "-fast-isel -disable-cgp -disable-copyprop -disable-lsr -disable-machine-cse -disable-machine-dce";
    // LLVM refuses an option that it does not know, and later releases drop these.
    let dropped = match toolchain.llvm_major() {
        Some(..=22) => " -optimize-regalloc=0 -disable-peephole",
        _ => "",
    };
    format!("-Cllvm-args={lasting}{dropped}")
}

/// Adds [`UNOPTIMISED`]. If locals are kept, neither LLVM nor rustc may move one to a register.
pub fn unoptimised(command: &mut Command, keeps_locals: bool) -> &mut Command {
    if !keeps_locals {
        return command.args(UNOPTIMISED);
    }
    command
        .args(UNOPTIMISED.iter().filter(|flag| **flag != TO_REGISTERS))
        .env("RUSTC_BOOTSTRAP", "1")
        .arg("-Zmir-opt-level=1")
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Runtime {
    Harness,
    Specification,
}

impl Runtime {
    pub const ALL: [Runtime; 2] = [Runtime::Harness, Runtime::Specification];

    pub fn name(self) -> &'static str {
        ["veq_runtime", "precond_runtime"][self as usize]
    }

    /// A folder with its rlib, and its IR unless it is optimised.
    pub fn build(
        self,
        compiler: &Compiler,
        optimised: bool,
        cancel: &Cancel,
    ) -> Result<Folder, CompileError> {
        let sources = [veq_runtime::SOURCES, precond_runtime::SOURCES][self as usize];
        let flags = if optimised { OPTIMISED } else { UNOPTIMISED };
        let key = Key::of(
            "runtime",
            &(
                &compiler.toolchain.version,
                compiler.profile.release,
                flags,
                sources,
            ),
        );
        Folder::get_or_make(&compiler.host.installation().shared_builds, key, |folder| {
            write(folder, sources)?;
            let mut command = compiler.command(folder, "2024");
            command
                .args([
                    "--crate-type=rlib",
                    "--cfg=veq_side",
                    "--crate-name",
                    self.name(),
                    sources[0].0,
                ])
                .args(flags);
            command
                .args(optimised.then_some("--cfg=veq_optimised"))
                .arg(if optimised {
                    "--emit=link"
                } else {
                    "--emit=link,llvm-ir"
                })
                .arg(remap(folder, self.name()));
            compiler
                .run(&format!("build {}", self.name()), &mut command, cancel)
                .map(drop)
        })
    }
}

/// Writes embedded files, which are given as (path, text).
pub fn write(folder: &Path, sources: &[(&str, &str)]) -> std::io::Result<()> {
    sources.iter().try_for_each(|(file, text)| {
        let path = folder.join(file);
        std::fs::create_dir_all(path.parent().unwrap_or(folder))?;
        std::fs::write(path, text)
    })
}

/// A folder with `sysroot.ll`, which has the bodies of the std functions that sides only declare.
pub fn sysroot(compiler: &Compiler, cancel: &Cancel) -> Result<Folder, CompileError> {
    let key = Key::of(
        "sysroot",
        &(&compiler.toolchain.version, veq_ir::SYSROOT_ARGUMENTS),
    );
    Folder::get_or_make(&compiler.host.installation().shared_builds, key, |folder| {
        std::fs::write(folder.join("sysroot.rs"), "")?;
        let mut command = compiler.command(folder, "2024");
        compiler
            .run(
                "read std",
                command.arg("sysroot.rs").args(veq_ir::SYSROOT_ARGUMENTS),
                cancel,
            )
            .map(drop)
    })
}

/// The MIR of one of veq's own crates, whose files are given with its root first.
pub fn mir_of(
    compiler: &Compiler,
    sources: &[(&str, &str)],
    flags: &[&str],
) -> Result<String, CompileError> {
    const FILE: &str = "library.mir";
    let flags = [&MIR_FLAGS[..], flags].concat();
    let key = Key::of("mir", &(&compiler.toolchain.version, sources, &flags));
    let folder = Folder::get_or_make(&compiler.host.installation().shared_builds, key, |folder| {
        write(folder, sources)?;
        let mut command = compiler.command(folder, "2024");
        command.env("RUSTC_BOOTSTRAP", "1").args(&flags).args([
            "--crate-type=lib",
            "--emit=mir",
            "-Zno-codegen",
            // The executor skips them for a release build.
            "-Coverflow-checks=on",
            "-o",
            FILE,
            sources[0].0,
        ]);
        let cancel = compiler.host.cancel();
        compiler.run("read std", &mut command, &cancel).map(drop)
    })?;
    Ok(std::fs::read_to_string(folder.path.join(FILE))?)
}

/// The flag that keeps a build folder's path out of the compiled code.
pub fn remap(folder: &Path, name: &str) -> std::ffi::OsString {
    [
        "--remap-path-prefix=".as_ref(),
        folder.as_os_str(),
        "=".as_ref(),
        name.as_ref(),
    ]
    .into_iter()
    .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_llvm_that_has_an_option_is_given_it() {
        for (version, has_it) in [("22.1.2", true), ("23.1.0", false), ("", false)] {
            let toolchain = Toolchain {
                rustc: "rustc".into(),
                version: format!("release: 1.95.0\nLLVM version: {version}\n"),
                cfg: Vec::new(),
            };
            let flag = quick_machine_code(&toolchain);
            assert_eq!(flag.contains("-optimize-regalloc"), has_it, "{version}");
        }
    }
}
