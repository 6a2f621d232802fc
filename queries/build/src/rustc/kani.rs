//! Builds our `kani` library, and gives it to a side.

use super::support::{UNOPTIMISED, remap, write};
use super::{CRATE_NAME, CompileError, Compiler};
use crate::folder::Folder;
use std::process::Command;
use veq_core::Key;
use veq_kani::{ASSERT_SOURCES, MACRO_SOURCES, SOURCES};

pub const NAME: &str = "kani";
const MACROS: &str = "kani_macros";
const ASSERTS: &str = "kani_asserts";

/// What ends the root of a crate with harnesses. No `include!` can replace std's macros.
pub fn root_ending() -> String {
    format!(
        "\n#[macro_use(assert_eq, assert_ne, debug_assert_eq, debug_assert_ne)] extern crate {ASSERTS};"
    )
}

/// Makes a run of rustc compile a side as Kani would.
pub fn configure(compiler: &Compiler, command: &mut Command) -> Result<(), CompileError> {
    let folder = library(compiler)?.path;
    let folder = folder.display();
    command.args([
        "--cfg=kani",
        "--cfg=kani=\"veq\"",
        &format!("--extern={NAME}={folder}/lib{NAME}.rlib"),
        &format!("--extern={ASSERTS}={folder}/lib{ASSERTS}.rlib"),
        &format!("-Ldependency={folder}"),
    ]);
    if compiler.profile.tests {
        command.arg("--cfg=test");
    }
    // Kani has a nightly compiler, so its harnesses may ask for unstable features.
    command.env(
        "RUSTC_BOOTSTRAP",
        compiler.crate_name.as_deref().unwrap_or(CRATE_NAME),
    );
    Ok(())
}

/// A folder with the library, its IR and its macros. It is built once for a toolchain.
pub fn library(compiler: &Compiler) -> Result<Folder, CompileError> {
    let settings = (&compiler.toolchain.version, compiler.profile.release);
    let sources = [SOURCES, MACRO_SOURCES, ASSERT_SOURCES];
    let key = Key::of(NAME, &(settings, UNOPTIMISED, sources));
    Folder::get_or_make(&compiler.host.installation().shared_builds, key, |folder| {
        let build = |name: &str, sources: &[(&str, &str)], flags: &[&str]| {
            write(folder, sources)?;
            let mut command = compiler.command(folder, "2024");
            command.args(["--cfg=veq_side", "--crate-name", name, sources[0].0]);
            command.args(flags).arg(remap(folder, name));
            let cancel = compiler.host.cancel();
            compiler.run(&format!("build {name}"), &mut command, &cancel)
        };
        build(
            MACROS,
            MACRO_SOURCES,
            &["--crate-type=proc-macro", "-Cstrip=symbols"],
        )?;
        build(ASSERTS, ASSERT_SOURCES, &["--crate-type=rlib"])?;
        let flags = [
            "--crate-type=rlib",
            "--emit=link,llvm-ir",
            "-L.",
            "--extern",
            MACROS,
        ];
        build(NAME, SOURCES, &[&flags, UNOPTIMISED].concat()).map(drop)
    })
}
