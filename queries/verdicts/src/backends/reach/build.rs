//! A side compiled to count lines: instrumented, and not optimised, so each line keeps its own code.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use veq_build::folder::Folder;
use veq_build::library::{Build, is_harness};
use veq_build::rustc::{CRATE_NAME, CompileError, Compiler, coverage, support};
use veq_build::source::source;
use veq_core::{Cancel, Key, Side};
use veq_db::{Comparison, Db, Fallible};
use veq_harness::code::{Span, side_build};
use veq_ir::{Module, Origin, Program};

/// With one unit and nothing discarded, the guards lie in the order of the IR's blocks.
const FLAGS: [&str; 10] = [
    "--crate-type=cdylib",
    "--emit=llvm-ir,link",
    "-Copt-level=0",
    "-Cdebuginfo=line-tables-only",
    "-Ccodegen-units=1",
    "-Cstrip=symbols",
    "-Clink-arg=-Wl,--no-gc-sections,-Bsymbolic",
    "-Cpasses=sancov-module",
    "-Cllvm-args=-sanitizer-coverage-level=3 -sanitizer-coverage-prune-blocks=0",
    "-Cllvm-args=-sanitizer-coverage-trace-pc-guard -sanitizer-coverage-trace-compares",
];

pub struct LineBuild {
    side: Side,
    compiler: Compiler,
    plain: Arc<Build>,
    built: OnceLock<(Folder, Program)>,
}

#[salsa::tracked(no_eq)]
pub fn line_build(
    db: &dyn Db,
    comparison: Comparison,
    side: Side,
    span: Span,
) -> Fallible<Arc<LineBuild>> {
    let package = &source(db, comparison, side).as_ref()?.package;
    Ok(Arc::new(LineBuild {
        side,
        compiler: Compiler::new(db, comparison).with(package),
        plain: side_build(db, comparison, side, span).clone()?,
        built: OnceLock::new(),
    }))
}

impl LineBuild {
    /// The library and its IR, which all pairs share.
    pub fn get(&self, cancel: &Cancel) -> Result<(PathBuf, &Program), CompileError> {
        let (folder, program) = match self.built.get() {
            Some(built) => built,
            None => {
                let key = Key::of("lines", &(self.compiler.key(), self.plain.shadow.key()));
                let builds = &self.compiler.host.installation().builds;
                let folder = Folder::get_or_make(builds, key, |it| self.compile(it, cancel))?;
                let module = Module::open(folder.path.join(CRATE_NAME).with_extension("ll"))?;
                let program = Program::new([(Arc::new(module), Origin::User)])
                    .with_harness(|name| is_harness(name) || name.starts_with(super::HOOKS));
                self.built.get_or_init(|| (folder, program))
            }
        };
        let name = format!("{DLL_PREFIX}{CRATE_NAME}{DLL_SUFFIX}");
        Ok((folder.path.join(name), program))
    }

    fn compile(&self, folder: &Path, cancel: &Cancel) -> Result<(), CompileError> {
        let (compiler, shadow) = (&self.compiler, &self.plain.shadow);
        let root_folder = shadow.write(folder)?;
        let mut command = compiler.side_command(&root_folder, &shadow.edition)?;
        command.arg(&shadow.root).args(FLAGS);
        command.arg(support::remap(&root_folder, ""));
        command.arg("--out-dir").arg(folder);
        let _meter = coverage::link_meter(&mut command, compiler, cancel)?;
        for runtime in &shadow.runtimes {
            let (name, built) = (runtime.name(), runtime.build(compiler, true, cancel)?);
            let library = built.path.join(format!("lib{name}.rlib"));
            command.arg(format!("--extern={name}={}", library.display()));
        }
        let purpose = format!("compile {} (counting lines)", self.side);
        compiler.run(&purpose, &mut command, cancel).map(drop)
    }
}
