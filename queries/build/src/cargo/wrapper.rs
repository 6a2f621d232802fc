//! veq as cargo's `RUSTC_WRAPPER`. It gives each dependency veq's profile and makes it emit IR. The
//! side itself is not compiled: its arguments are written down.

use super::arguments::flags;
use super::local_digest;
use crate::dep_info::macro_reads;
use crate::dep_info::macro_reads::MacroReads;
use crate::rustc::checks;
use crate::rustc::support::{UNOPTIMISED, remap};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

/// Holds the [`Orders`], and tells veq that cargo has started it.
pub(super) const VARIABLE: &str = "VEQ_RUSTC_WRAPPER";
/// The generated package at the top of every build.
pub(super) const PROJECT: &str = "veq-project";
/// Changes whenever a dependency would be compiled differently.
pub(super) const VERSION: u32 = 5;

/// The extension of the log of what a dependency's macros read, beside its dep-info.
pub(super) const MACRO_READS: &str = "reads";

/// The codegen options that veq's profile decides.
const OVERRIDDEN: [&str; 12] = [
    "codegen-units",
    "debug-assertions",
    "debuginfo",
    "embed-bitcode",
    "incremental",
    "linker-plugin-lto",
    "lto",
    "metadata",
    "opt-level",
    "overflow-checks",
    "panic",
    "split-debuginfo",
];

#[derive(Serialize, Deserialize)]
pub(super) struct Orders {
    /// The folder of the package whose arguments are wanted.
    pub wanted: PathBuf,
    /// Where to write them.
    pub note: PathBuf,
    pub release: bool,
    /// Those that cargo's configuration sets.
    pub variables: BTreeSet<String>,
}

/// One of cargo's runs of rustc.
#[derive(Serialize, Deserialize)]
pub(super) struct Invocation {
    /// Each flag with its value, which is empty if it takes none.
    pub arguments: Vec<(String, String)>,
    /// Those that cargo or a build script set.
    pub variables: BTreeMap<String, String>,
}

impl Orders {
    /// The file that lists the folder of each local package that was compiled.
    pub fn started(&self) -> PathBuf {
        self.note.with_extension("started")
    }
}

/// Does the wrapper's work, if this process is one.
pub fn serve() -> Option<ExitCode> {
    let orders: Orders = serde_json::from_str(&std::env::var(VARIABLE).ok()?).ok()?;
    Some(match wrap(&orders) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: veq cannot stand in for rustc: {error}");
            ExitCode::FAILURE
        }
    })
}

fn wrap(orders: &Orders) -> std::io::Result<()> {
    let variable = |name| std::env::var(name).unwrap_or_default();
    let mut words = std::env::args_os().skip(1);
    let mut command = Command::new(words.next().unwrap_or_default());
    let words: Vec<_> = words.collect();
    let arguments = flags(words.iter().map(|word| word.to_string_lossy().into()));
    let value = |name: &str| {
        let found = arguments.iter().find(|(flag, _)| flag == name);
        found.map(|(_, value)| value.as_str())
    };
    let name = variable("CARGO_CRATE_NAME");
    // A probe has no package.
    if value("--crate-name") != Some(&name) {
        return Err(command.args(words).exec());
    }
    let suffix = arguments
        .iter()
        .find_map(|(_, value)| value.strip_prefix("extra-filename="));
    let stem = format!("{name}{}", suffix.unwrap_or_default());
    let stem = Path::new(value("--out-dir").unwrap_or_default()).join(stem);
    MacroReads::log_to(&mut command, &stem.with_extension(MACRO_READS));
    // Build scripts, procedural macros and what they use have no target.
    if value("--target").is_none() {
        if value("--crate-type") == Some("proc-macro") {
            let flags =
                macro_reads::link_flags(command.get_program(), &stem.with_extension("hooks.o"))?;
            command.args(flags);
        }
        return Err(command.args(words).exec());
    }
    let folder = PathBuf::from(variable("CARGO_MANIFEST_DIR"));
    if folder == orders.wanted {
        let variables = std::env::vars_os()
            .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        let invocation = Invocation {
            arguments,
            variables: variables
                .filter(|(name, _)| is_set_by_cargo(name) || orders.variables.contains(name))
                .collect(),
        };
        return std::fs::write(&orders.note, serde_json::to_vec(&invocation)?);
    }
    if variable("CARGO_PKG_NAME") == PROJECT {
        return Ok(());
    }

    for (flag, value) in &arguments {
        let option = value.split('=').next().unwrap_or_default();
        match flag.as_str() {
            "-C" if OVERRIDDEN.contains(&option) => {}
            // Only an rlib gets linked, and the other kinds would change what the IR exports.
            "--crate-type" | "--cap-lints" | "-O" | "-g" => {}
            "--emit" => _ = command.arg(format!("--emit={value},llvm-ir,llvm-bc")),
            _ if value.is_empty() => _ = command.arg(flag),
            _ => _ = command.args([flag, value]),
        }
    }
    // rustc overwrites the IR in place, and a frozen folder may have a link to it.
    let _ = ["bc", "ll"].map(|extension| std::fs::remove_file(stem.with_extension(extension)));

    // cargo's own metadata holds the package's place, which would reach the keys through `TypeId`.
    let package = variable("CARGO_PKG_NAME");
    let is_local = value("--cap-lints").is_none();
    let version = variable("CARGO_PKG_VERSION");
    if is_local {
        let mut list = File::options()
            .create(true)
            .append(true)
            .open(orders.started())?;
        list.write_all(format!("{}\n", folder.display()).as_bytes())?;
    }
    command
        .args(["--crate-type=rlib", "--cap-lints=allow"])
        .args(UNOPTIMISED)
        .args(checks(orders.release))
        .arg(format!("-Cmetadata={package}-{version}-{is_local}"))
        .arg(remap(&folder, &package));
    if let Some(generated) = std::env::var_os("OUT_DIR") {
        command.arg(remap(Path::new(&generated), &format!("{package}/out")));
    }
    if is_local {
        let library = format!("lib{name}{}", suffix.unwrap_or_default());
        local_digest::write(&command, &stem.with_file_name(library))?;
    }
    Err(command.exec())
}

fn is_set_by_cargo(name: &str) -> bool {
    name.starts_with("CARGO_PKG_") || name == "CARGO_CRATE_NAME"
}
