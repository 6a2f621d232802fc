//! What procedural macros read. They need not tell rustc, so each is linked with hooks that log it.

use object::Object;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};
use veq_db::reads::EVERY_VARIABLE;

/// Names the log. The hooks have the same name for it.
const VARIABLE: &str = "VEQ_MACRO_READS";
const HOOKS: &str = include_str!("templates/macro_hooks.rs");
/// The functions of libc through which std looks at files and variables.
const HOOKED: [&str; 5] = ["getenv", "open64", "opendir", "stat64", "statx"];

/// Paths are as the macros gave them, so a relative one starts at rustc's folder.
#[derive(Debug, Default)]
pub struct MacroReads {
    /// The regular files that were looked at, and the paths at which there is nothing.
    pub files: Vec<PathBuf>,
    pub folders: Vec<PathBuf>,
    pub variables: Vec<String>,
    /// The values that they got, which a macro may have set itself.
    pub values: Vec<(String, String)>,
}

impl MacroReads {
    /// Has the macros of a run of rustc write to a new log.
    pub fn log_to(rustc: &mut Command, log: &Path) {
        let _ = fs::remove_file(log);
        rustc.env(VARIABLE, log);
    }

    /// There is no log if nothing was read. `folder` is where rustc ran.
    pub fn read(log: &Path, folder: &Path) -> MacroReads {
        let mut reads = MacroReads::default();
        let entries = fs::read(log).unwrap_or_default();
        let entries: std::collections::BTreeSet<&[u8]> = entries.split(|&byte| byte == 0).collect();
        for (kind, name) in entries.into_iter().filter_map(<[u8]>::split_first) {
            let path = Path::new(OsStr::from_bytes(name));
            match kind {
                b'v' => {
                    let entry = String::from_utf8_lossy(name);
                    let (name, value) = entry.split_once('=').unwrap_or((&entry, ""));
                    reads.variables.push(name.into());
                    reads.values.push((name.into(), value.into()));
                }
                b'm' if may_list_variables(path) => reads.variables.push(EVERY_VARIABLE.into()),
                b'm' => {}
                b'd' if folder.join(path).is_dir() => reads.folders.push(path.into()),
                _ if folder.join(path).metadata().is_ok_and(|it| !it.is_file()) => {}
                // The kernel's files differ each time that they are read.
                _ if path.starts_with("/proc") || path.starts_with("/sys") => {}
                _ => reads.files.push(path.into()),
            }
        }
        reads
    }
}

/// No hook sees a macro go through the whole environment, but the linker keeps a reference to it
/// only for one that can.
fn may_list_variables(library: &Path) -> bool {
    let imports_environment = |file| {
        let data = object::ReadCache::new(file);
        let imports = object::File::parse(&data).ok()?.imports().ok()?;
        Some(
            imports
                .iter()
                .any(|import| import.name().ends_with(b"environ")),
        )
    };
    fs::File::open(library)
        .ok()
        .and_then(imports_environment)
        .unwrap_or(true)
}

/// Compiles the hooks to `object`, and returns the flags that link a macro with them.
pub fn link_flags(rustc: &OsStr, object: &Path) -> io::Result<Vec<OsString>> {
    let source = object.with_extension("rs");
    fs::write(&source, HOOKS)?;
    let mut command = Command::new(rustc);
    command.args([
        "--crate-name=veq_hooks",
        "--crate-type=lib",
        "--edition=2024",
        "--emit=obj",
    ]);
    command
        .args(["-O", "-Cpanic=abort", "-o"])
        .arg(object)
        .arg(source);
    if !command.status()?.success() {
        return Err(io::Error::other(
            "the hooks for procedural macros do not compile",
        ));
    }
    let wraps = HOOKED.map(|name| format!("-Clink-arg=-Wl,--wrap={name}").into());
    let object = OsString::from_iter(["-Clink-arg=".as_ref(), object.as_os_str()]);
    Ok(wraps.into_iter().chain([object]).collect())
}
