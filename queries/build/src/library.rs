//! One side's compiled code, each form of it made when it is first needed.

use crate::dep_info::Dependencies;
use crate::folder::Folder;
use crate::folder::workbench::{INCREMENTAL, Workbench};
use crate::rustc::support::Runtime;
use crate::rustc::{CRATE_NAME, CompileError, Compiler, coverage, support};
use crate::shadow::Shadow;
use serde::Serialize;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use veq_core::{Cancel, Key, Side};
use veq_ir::{Module, Origin, Program};

pub struct Build {
    side: Side,
    compiler: Compiler,
    pub shadow: Shadow,
    manner: Manner,
    /// Builds for different purposes have different caches.
    pub purpose: &'static str,
    /// Stays the same from edit to edit.
    name: OsString,
    key: Key,
    folders: [OnceLock<Folder>; 4],
    whole_program: Mutex<Option<Arc<Program>>>,
    instrumented_program: OnceLock<Program>,
}

/// How both sides of a comparison are compiled.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Manner {
    /// Whether locals must stay in memory. Moving one to a register erases a read of it through a
    /// dangling pointer, unless a debug assertion looks at that pointer first. No assertion guards
    /// an intrinsic, whose undefined result would be erased in the same way.
    pub keeps_locals: bool,
    /// Whether rustc keeps a cache, in a [`Workbench`].
    pub is_incremental: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Form {
    /// Unoptimised IR, and a library made from it.
    Quick,
    /// A library for long test runs.
    Optimised,
    /// Unoptimised IR with source positions.
    Lines,
    /// An optimised library that notes its coverage, and its IR with source positions.
    Instrumented,
}

impl Build {
    pub fn new(
        side: Side,
        label: &str,
        compiler: Compiler,
        shadow: Shadow,
        manner: Manner,
    ) -> Build {
        let key = Key::of("build", &(compiler.key(), shadow.key(), manner));
        let package = compiler.package.as_ref();
        let name = package.and_then(|package| package.variable("CARGO_PKG_NAME"));
        Build {
            side,
            name: name.unwrap_or(label.into()),
            compiler,
            shadow,
            manner,
            purpose: "harness",
            key,
            folders: Default::default(),
            whole_program: Mutex::default(),
            instrumented_program: OnceLock::new(),
        }
    }

    pub fn library(&self, form: Form, cancel: &Cancel) -> Result<PathBuf, CompileError> {
        let name = format!(
            "{}{CRATE_NAME}{}",
            std::env::consts::DLL_PREFIX,
            std::env::consts::DLL_SUFFIX
        );
        Ok(self.folder(form, cancel)?.join(name))
    }

    /// Stands for the code behind the symbols that the IR only declares.
    pub fn native_libraries(&self) -> Option<Key> {
        self.compiler.package.as_ref()?.recipe.native_libraries
    }

    pub fn is_built(&self, form: Form) -> bool {
        self.folders[form as usize].get().is_some()
            || Folder::get(self.builds(), self.key_of(form)).is_some()
    }

    /// The IR of the side and of its libraries. Keys need no more, but the prover also needs std's.
    pub fn program(
        &self,
        form: Form,
        with_sysroot: bool,
        cancel: &Cancel,
    ) -> Result<Program, CompileError> {
        let open = |folder: &Path, name: &str, origin| {
            Ok::<_, CompileError>((
                Arc::new(Module::open(folder.join(name).with_extension("ll"))?),
                origin,
            ))
        };
        let mut units = Vec::new();
        for entry in std::fs::read_dir(self.folder(form, cancel)?)? {
            units
                .extend(Some(entry?.path()).filter(|file| file.extension() == Some("ll".as_ref())));
        }
        units.sort();
        let (count, mut modules) = (units.len(), Vec::new());
        for file in units {
            modules.push((Arc::new(Module::open(file)?), Origin::User));
        }
        for runtime in &self.shadow.runtimes {
            modules.push(open(
                &runtime.build(&self.compiler, false, cancel)?.path,
                runtime.name(),
                Origin::User,
            )?);
        }
        for file in self
            .compiler
            .package
            .iter()
            .flat_map(|package| package.modules())
        {
            modules.push((Arc::new(Module::open(file)?), Origin::User));
        }
        if self.compiler.proves {
            modules.push(open(
                &crate::rustc::kani::library(&self.compiler)?.path,
                crate::rustc::kani::NAME,
                Origin::User,
            )?);
        }
        if with_sysroot {
            modules.push(open(
                &support::sysroot(&self.compiler, cancel)?.path,
                "sysroot",
                Origin::Sysroot,
            )?);
        }
        Ok(Program::new(modules)
            .with_units(count)
            .with_harness(is_harness))
    }

    /// What the prover executes. All pairs share it, and so the bodies that it has parsed.
    pub fn whole_program(&self, cancel: &Cancel) -> Result<Arc<Program>, CompileError> {
        let mut slot = self
            .whole_program
            .lock()
            .unwrap_or_else(|poison| poison.into_inner());
        if let Some(program) = &*slot {
            return Ok(program.clone());
        }
        Ok(slot
            .insert(Arc::new(self.program(Form::Quick, true, cancel)?))
            .clone())
    }

    /// The IR of the instrumented side alone, which all pairs share.
    pub fn instrumented_program(&self, cancel: &Cancel) -> Result<&Program, CompileError> {
        if let Some(program) = self.instrumented_program.get() {
            return Ok(program);
        }
        let file = self.folder(Form::Instrumented, cancel)?.join(CRATE_NAME);
        let module = Arc::new(Module::open(file.with_extension("ll"))?);
        let program = Program::new([(module, Origin::User)])
            .with_harness(|name| is_harness(name) || name.starts_with("__sanitizer_cov_"));
        Ok(self.instrumented_program.get_or_init(|| program))
    }

    fn folder(&self, form: Form, cancel: &Cancel) -> Result<&Path, CompileError> {
        let slot = &self.folders[form as usize];
        if let Some(folder) = slot.get() {
            return Ok(&folder.path);
        }
        let folder = Folder::get_or_make(self.builds(), self.key_of(form), |folder| {
            self.compile(form, folder, cancel)
        })?;
        Ok(&slot.get_or_init(|| folder).path)
    }

    fn compile(&self, form: Form, folder: &Path, cancel: &Cancel) -> Result<(), CompileError> {
        let workbench = match form {
            Form::Quick => self.workbench()?,
            _ => None,
        };
        let place = workbench.as_ref().map_or(folder.into(), Workbench::place);
        let root_folder = self.shadow.write(&place)?;
        let mut command = self
            .compiler
            .side_command(&root_folder, &self.shadow.edition)?;
        command.arg(&self.shadow.root).arg("--crate-type=cdylib");
        Dependencies::request(&mut command, &place);
        // Without -Bsymbolic, a side's `#[no_mangle] fn abs` would call libc's.
        command
            .arg(support::remap(&root_folder, ""))
            .arg("-Clink-arg=-Wl,-Bsymbolic");
        // Functions are then bound at their first call, so one that nothing defines stops only its callers.
        command.arg("-Crelro-level=partial");
        // The quick library's symbols say what would run as it is loaded.
        command.arg(match form {
            Form::Quick => "-Cstrip=debuginfo",
            _ => "-Cstrip=symbols",
        });
        let keeps_locals = self.manner.keeps_locals;
        match form {
            Form::Quick => support::unoptimised(&mut command, keeps_locals)
                .arg("--emit=llvm-ir,link")
                .arg(support::quick_machine_code(&self.compiler.toolchain)),
            Form::Optimised => coverage::optimise(&mut command),
            Form::Instrumented => coverage::instrument(&mut command, &self.compiler),
            Form::Lines => support::unoptimised(&mut command, keeps_locals)
                .args(["--emit=llvm-ir", "-Cdebuginfo=line-tables-only"]),
        };
        let _meter = coverage::link_meter(&mut command, &self.compiler, cancel)?;
        if let Some(workbench) = &workbench {
            command.args(INCREMENTAL).arg(workbench.flag());
        }
        let is_optimised = matches!(form, Form::Optimised | Form::Instrumented);
        for runtime in &self.shadow.runtimes {
            let library = runtime.build(&self.compiler, is_optimised, cancel)?.path;
            let library = library.join(format!("lib{}.rlib", runtime.name()));
            command
                .arg("--extern")
                .arg(format!("{}={}", runtime.name(), library.display()));
        }
        let purpose = format!("compile {} ({form:?})", self.side).to_lowercase();
        let result = self.compiler.run(&purpose, &mut command, cancel);
        workbench.iter().try_for_each(Workbench::seal_cache)?;
        result?;
        let read = Dependencies::read(&place, &root_folder)?;
        if let Some(workbench) = workbench {
            workbench.deliver(folder)?;
        }
        self.check_reads(&read)
    }

    pub(super) fn workbench(&self) -> std::io::Result<Option<Workbench>> {
        let Compiler {
            toolchain,
            profile,
            proves,
            ..
        } = &self.compiler;
        let user = (&self.name, self.side, proves, self.purpose);
        let key = Key::of("crate", &(user, &toolchain.version, profile));
        self.manner
            .is_incremental
            .then(|| Workbench::take(self.builds(), key))
            .transpose()
    }

    /// The build's key is sound only if rustc read nothing but what the key covers.
    pub(super) fn check_reads(&self, read: &Dependencies) -> Result<(), CompileError> {
        let package = self.compiler.package.as_deref();
        // A macro that reads through `CARGO_MANIFEST_DIR` gets the file as it is now.
        let by_macros = read
            .by_macros
            .files
            .iter()
            .filter(|file| self.shadow.files.contains_key(*file));
        for file in read.files.iter().chain(by_macros) {
            if package.is_some_and(|package| package.holds(file)) {
                continue;
            }
            let covered = self.shadow.files.get(file);
            if covered.is_none_or(|contents| {
                file.is_absolute() && veq_db::read(file).as_ref() != Ok(contents)
            }) {
                return Err(CompileError::Other(format!(
                    "`{}` is not as it was when veq read the sources",
                    file.display()
                )));
            }
        }
        match read
            .variables
            .iter()
            .filter(|name| package.is_none_or(|package| package.variable(name).is_none()))
            .find(|name| !self.shadow.variables.contains_key(*name))
        {
            Some(name) => Err(CompileError::Other(format!(
                "veq did not see that the variable {name} is read"
            ))),
            None => Ok(()),
        }
    }

    fn builds(&self) -> &Path {
        &self.compiler.host.installation().builds
    }

    fn key_of(&self, form: Form) -> Key {
        Key::of("form", &(self.key, form))
    }
}

/// Whether a demangled symbol is an entry point or belongs to one of veq's runtimes.
pub fn is_harness(name: &str) -> bool {
    let name = name.trim_start_matches('<');
    let is_exported = name.starts_with("veq_") && !name.contains("::");
    is_exported
        || Runtime::ALL
            .iter()
            .any(|runtime| name.split("::").next() == Some(runtime.name()))
}
