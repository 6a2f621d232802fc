//! Starts rustc, and reads what it says.

pub mod coverage;
pub mod kani;
pub mod support;

use crate::dep_info::Dependencies;
use crate::package::Package;
use serde::Deserialize;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::Arc;
use veq_core::{Cancel, Key, Side, process};
use veq_db::secrets::Secrets;
use veq_db::settings::Profile;
use veq_db::toolchain::Toolchain;
use veq_db::{Comparison, Db, Event, Failure, Fallible, Host, unwind_if_cancelled};

/// Both sides are compiled under this name, so that equal code has equal symbols.
pub const CRATE_NAME: &str = "veq_side";

/// A toolchain and a profile. It does not borrow the database, so a checker can use it.
#[derive(Clone)]
pub struct Compiler {
    pub toolchain: Arc<Toolchain>,
    pub profile: Profile,
    pub host: Arc<dyn Host>,
    /// Whether the side is compiled as Kani would, against our `kani` library.
    pub proves: bool,
    /// What the side gets from cargo.
    pub package: Option<Arc<Package>>,
    /// For a loose file, that of the package that it lies in.
    pub package_edition: Option<String>,
    /// The name that the user's own files must be compiled under, if they give one.
    pub crate_name: Option<String>,
}

/// Why there is no compiled code.
#[derive(Clone, Debug)]
pub enum CompileError {
    Rejected(Vec<Diagnostic>),
    /// Nothing to do with the code: a full disk, a missing linker, a cancellation.
    Other(String),
}

/// One of rustc's errors.
#[derive(Clone, Debug, Deserialize)]
pub struct Diagnostic {
    pub message: String,
    pub code: Option<Code>,
    level: String,
    spans: Vec<Span>,
    children: Vec<Diagnostic>,
    rendered: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Code {
    pub code: String,
}

#[derive(Clone, Debug, Deserialize)]
struct Span {
    file_name: PathBuf,
    line_start: usize,
    is_primary: bool,
    expansion: Option<Box<Expansion>>,
}

#[derive(Clone, Debug, Deserialize)]
struct Expansion {
    span: Span,
}

impl Compiler {
    pub fn new(db: &dyn Db, comparison: Comparison) -> Compiler {
        Compiler {
            toolchain: comparison.toolchain(db).clone(),
            profile: comparison.profile(db).clone(),
            host: db.host().clone(),
            proves: comparison.subjects(db).proves,
            package: None,
            crate_name: None,
            package_edition: None,
        }
    }

    /// The same, for whatever tries a side's [`editions`](Self::editions).
    pub fn of_side(db: &dyn Db, comparison: Comparison, side: Side) -> Compiler {
        let found = comparison.subjects(db).setups[side as usize]
            .edition
            .as_ref();
        if let Some(found) = found {
            // Only so that `watch` and `explain` know of it.
            db.file(&found.manifest);
        }
        Compiler {
            package_edition: found.map(|found| found.edition.clone()),
            ..Compiler::new(db, comparison)
        }
    }

    pub fn with(self, package: &Option<Arc<Package>>) -> Compiler {
        Compiler {
            package: package.clone(),
            ..self
        }
    }

    /// Stands for everything but the sources.
    pub fn key(&self) -> Key {
        Key::of(
            "compiler",
            &(
                self.host.installation().checker,
                &self.toolchain.version,
                &self.profile,
                self.proves,
                &self.package_edition,
                self.package.as_ref().map(|package| package.key),
            ),
        )
    }

    pub fn cfg(&self) -> BTreeSet<String> {
        let options = self.toolchain.cfg.iter();
        options
            .filter(|option| !(self.profile.release && *option == "debug_assertions"))
            .chain(self.package.iter().flat_map(|package| &package.recipe.cfg))
            .cloned()
            .chain(self.proves.then(|| "kani".into()))
            .chain(self.profile.tests.then(|| "test".into()))
            .collect()
    }

    /// The editions to try, in order.
    pub fn editions(&self) -> Vec<&str> {
        let declared = self
            .package
            .as_ref()
            .and_then(|package| package.recipe.root.as_ref());
        let declared = declared.map(|(_, edition)| edition.as_str());
        if let Some(edition) = declared.or(self.profile.edition.as_deref()) {
            return vec![edition];
        }
        // A file may lie in a package without being part of it.
        let own = self.package_edition.as_deref();
        let others = ["2024", "2021"].into_iter().filter(|it| Some(*it) != own);
        own.into_iter().chain(others).collect()
    }

    pub fn command(&self, folder: &Path, edition: &str) -> Command {
        let mut command = Command::new(&self.toolchain.rustc);
        command.current_dir(folder).args([
            "--error-format=json",
            "--cap-lints=allow",
            "--edition",
            edition,
        ]);
        command.args(checks(self.profile.release));
        command
    }

    /// The same for the side itself.
    pub fn side_command(&self, folder: &Path, edition: &str) -> Result<Command, CompileError> {
        let mut command = self.command(folder, edition);
        let name = self.crate_name.as_deref().unwrap_or(CRATE_NAME);
        command.args(["--crate-name", name]);
        if let Some(package) = &self.package {
            package.configure(&mut command);
        }
        if self.proves {
            crate::rustc::kani::configure(self, &mut command)?;
        }
        Ok(command)
    }

    pub fn run(
        &self,
        purpose: &str,
        command: &mut Command,
        cancel: &Cancel,
    ) -> Result<Output, CompileError> {
        self.host.note(Event::Rustc(purpose.into()));
        let output = process::run(command, cancel)?
            .ok_or(CompileError::Other("rustc was stopped".into()))?;
        if output.status.success() {
            return Ok(output);
        }
        let mut printed = String::from_utf8_lossy(&output.stderr).into_owned();
        let mut errors: Vec<Diagnostic> = Vec::new();
        for diagnostic in printed
            .lines()
            .filter_map(|line| serde_json::from_str::<Diagnostic>(line).ok())
        {
            // After monomorphisation, only a separate note says where the code was used.
            match (diagnostic.level.as_str(), errors.last_mut()) {
                ("error", _) if !diagnostic.message.starts_with("aborting due to") => {
                    errors.push(diagnostic)
                }
                ("note", Some(error)) => error.children.push(diagnostic),
                _ => {}
            }
        }
        let conceal = |text: &mut String| {
            self.host.secrets().conceal(text);
            *text = Secrets::conceal_output(text, []);
        };
        conceal(&mut printed);
        for error in &mut errors {
            error
                .rendered
                .iter_mut()
                .chain([&mut error.message])
                .for_each(conceal);
        }
        Err(match errors.is_empty() {
            true => CompileError::Other(format!(
                "rustc ended with {}: {}",
                output.status,
                printed.trim()
            )),
            false => CompileError::Rejected(errors),
        })
    }

    /// rustc's errors in the user's own files, if there are any in every edition.
    pub fn blame(&self, db: &dyn Db, root: &Path) -> Option<Failure> {
        let scratch = tempfile::tempdir().ok()?;
        let check = |edition| {
            let mut command = self.side_command(Path::new("."), edition).ok()?;
            command.args(["--crate-type=lib", "--emit=llvm-bc", "--out-dir"]);
            command.arg(scratch.path()).arg("--").arg(root);
            match self.run_in_query(db, "look for errors", &mut command) {
                Err(CompileError::Rejected(errors)) => Some(errors),
                _ => None,
            }
        };
        let errors = self
            .editions()
            .into_iter()
            .map(check)
            .collect::<Option<Vec<_>>>()?;
        Some(Failure::Rustc {
            file: root.into(),
            report: report(&errors.into_iter().min_by_key(Vec::len)?),
        })
    }

    /// The crate with its macros expanded, and what that read, relative to the folder of `anchor`.
    pub fn expand(
        &self,
        db: &dyn Db,
        anchor: &Path,
        file: &Path,
    ) -> Fallible<(String, Dependencies)> {
        let root = &veq_db::paths::locate(anchor, file);
        let file = Some(file.as_os_str()).filter(|file| !file.is_empty());
        let scratch = tempfile::tempdir().map_err(|error| Failure::io("expand", root, error))?;
        let folder = anchor
            .parent()
            .filter(|folder| !folder.as_os_str().is_empty())
            .unwrap_or(Path::new("."));
        let mut last_error = String::new();
        for edition in self.editions() {
            let command = self.side_command(folder, edition);
            unwind_if_cancelled(db);
            let mut command = command.map_err(|error| {
                db.report_untracked_read();
                Failure::io("expand", root, error)
            })?;
            // Stable rustc prints an expansion only when told that it is bootstrapping.
            command
                .env("RUSTC_BOOTSTRAP", "1")
                .arg("-Zunpretty=expanded");
            Dependencies::request(&mut command, scratch.path());
            // A library's expansion would lack the harnesses that are also tests.
            command.arg(match self.profile.tests {
                true => "--test",
                false => "--crate-type=lib",
            });
            match self.run_in_query(
                db,
                "expand macros",
                command.arg("--").args(file.or(anchor.file_name())),
            ) {
                Ok(output) => {
                    let dependencies = Dependencies::read(scratch.path(), folder)
                        .map_err(|error| Failure::io("expand", root, error))?;
                    return Ok((String::from_utf8_lossy(&output.stdout).into(), dependencies));
                }
                Err(error) => last_error = error.to_string(),
            }
        }
        // The fault may be in a file that the database does not know of.
        db.report_untracked_read();
        Err(self
            .blame(db, root)
            .unwrap_or_else(|| Failure::io("expand", root, last_error)))
    }

    fn run_in_query(
        &self,
        db: &dyn Db,
        purpose: &str,
        command: &mut Command,
    ) -> Result<Output, CompileError> {
        let result = self.run(purpose, command, &self.host.cancel());
        unwind_if_cancelled(db);
        result
    }
}

impl Diagnostic {
    pub fn primary_lines(&self) -> impl Iterator<Item = usize> {
        let primary = self.spans.iter().filter(|span| span.is_primary);
        primary.map(|span| span.line_start)
    }

    /// Each (file, line) that it points to: its primary places first, and through macro calls.
    pub fn places(&self) -> Vec<(&Path, usize)> {
        let mut spans: Vec<&Span> = self.spans.iter().collect();
        spans.sort_by_key(|span| !span.is_primary);
        spans.extend(self.children.iter().flat_map(|child| &child.spans));
        let calls = spans.into_iter().flat_map(|span| {
            std::iter::successors(Some(span), |span| Some(&span.expansion.as_ref()?.span))
        });
        calls
            .map(|span| (span.file_name.as_path(), span.line_start))
            .collect()
    }
}

impl From<std::io::Error> for CompileError {
    fn from(error: std::io::Error) -> Self {
        CompileError::Other(error.to_string())
    }
}

impl From<veq_ir::Error> for CompileError {
    fn from(error: veq_ir::Error) -> Self {
        CompileError::Other(error.to_string())
    }
}

impl std::fmt::Display for CompileError {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            CompileError::Rejected(errors) => formatter.write_str(&report(errors)),
            CompileError::Other(message) => formatter.write_str(message),
        }
    }
}

/// The flags that turn debug assertions and overflow checks on or off.
pub fn checks(release: bool) -> [String; 2] {
    let state = if release { "off" } else { "on" };
    ["debug-assertions", "overflow-checks"].map(|option| format!("-C{option}={state}"))
}

fn report(errors: &[Diagnostic]) -> String {
    errors
        .iter()
        .filter_map(|error| error.rendered.as_deref())
        .collect::<String>()
        .trim_end()
        .into()
}
