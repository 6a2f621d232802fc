//! Finds the real rustc behind any proxy, without starting it when nothing has changed.

use crate::failure::{Failure, Fallible};
use crate::record::{Address, Kind};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;
use veq_core::{Cancel, Key, process};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Toolchain {
    pub rustc: PathBuf,
    /// The output of `rustc -vV`, which stands for the toolchain in keys.
    pub version: String,
    /// The lines of `rustc --print cfg`.
    pub cfg: Vec<String>,
}

impl Toolchain {
    /// The toolchain that `$RUSTC` or `rustc` selects in the current folder.
    pub fn find(shared_builds: &Path) -> Fallible<Toolchain> {
        if let Some(toolchain) = Toolchain::noted(shared_builds) {
            return Ok(toolchain);
        }
        let (proxy, address, note) = selected(shared_builds)?;
        let toolchain = Toolchain::ask(&proxy)?;
        // Without the note, the next run asks again.
        let record = address.encode(&(&toolchain, stamp(&toolchain.rustc)));
        let _ = std::fs::create_dir_all(shared_builds).and_then(|()| std::fs::write(note, record));
        Ok(toolchain)
    }

    /// The same, if an earlier run has found it. This starts no process.
    pub fn noted(shared_builds: &Path) -> Option<Toolchain> {
        let (_, address, note) = selected(shared_builds).ok()?;
        let (toolchain, noted): (Toolchain, Stamp) = address.decode(&std::fs::read(note).ok()?)?;
        (noted == stamp(&toolchain.rustc)).then_some(toolchain)
    }

    /// The cargo that came with this rustc, or else the one on the `PATH`.
    pub fn cargo(&self) -> PathBuf {
        let beside = Some(self.rustc.with_file_name("cargo"));
        beside
            .filter(|cargo| cargo.exists())
            .unwrap_or("cargo".into())
    }

    /// Only the rustdoc that came with this rustc can read its libraries.
    pub fn rustdoc(&self) -> PathBuf {
        self.rustc.with_file_name("rustdoc")
    }

    /// The target triple.
    pub fn target(&self) -> &str {
        self.field("host: ")
    }

    pub fn release(&self) -> &str {
        self.field("release: ")
    }

    pub fn llvm_major(&self) -> Option<u32> {
        self.field("LLVM version: ").split('.').next()?.parse().ok()
    }

    fn field(&self, label: &str) -> &str {
        self.version
            .lines()
            .find_map(|line| line.strip_prefix(label))
            .unwrap_or("unknown")
    }

    fn ask(proxy: &Path) -> Fallible<Toolchain> {
        let printed = output(proxy, &["--print=sysroot", "--print=cfg"])?;
        let mut lines = printed.lines();
        let rustc = Path::new(lines.next().unwrap_or_default()).join("bin/rustc");
        let version = output(&rustc, &["-vV"])?;
        Ok(Toolchain {
            rustc,
            version,
            cfg: lines.map(String::from).collect(),
        })
    }
}

/// The program to ask, and the address and the file of the note of its answer.
fn selected(shared_builds: &Path) -> Fallible<(PathBuf, Address, PathBuf)> {
    let name = std::env::var_os("RUSTC").unwrap_or("rustc".into());
    let proxy =
        which::which(&name).map_err(|error| Failure::io("find", Path::new(&name), error))?;
    let address = Kind::Build.at(selection(&proxy));
    let note = shared_builds.join(format!("toolchain-{}", address.key.short()));
    Ok((proxy, address, note))
}

type Stamp = Option<(u64, SystemTime)>;

/// A file's size, and when it was last written.
pub fn stamp(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}

/// Everything that rustup looks at when it picks a toolchain.
fn selection(proxy: &Path) -> Key {
    let folder = std::env::current_dir().unwrap_or_default();
    let rustup = std::env::var_os("RUSTUP_HOME").map(PathBuf::from);
    let rustup = rustup
        .or_else(|| Some(std::env::home_dir()?.join(".rustup")))
        .unwrap_or_default();
    let settings = std::fs::read_to_string(rustup.join("settings.toml")).unwrap_or_default();
    let overridden: Vec<_> = folder
        .ancestors()
        .filter_map(Path::to_str)
        .filter(|folder| settings.contains(&format!("{folder:?}")))
        .collect();
    let pinned: Vec<_> = folder
        .ancestors()
        .flat_map(|folder| ["rust-toolchain", "rust-toolchain.toml"].map(|name| folder.join(name)))
        .filter_map(|file| std::fs::read(file).ok())
        .collect();
    let variable = std::env::var_os("RUSTUP_TOOLCHAIN");
    let places = (proxy.as_os_str(), stamp(proxy), rustup.as_os_str());
    Key::of(
        "toolchain",
        &(places, variable, &settings, overridden, pinned),
    )
}

fn output(program: &Path, arguments: &[&str]) -> Fallible<String> {
    let cancel = Cancel::default();
    match process::run(Command::new(program).args(arguments), &cancel) {
        Ok(Some(output)) if output.status.success() => {
            Ok(String::from_utf8_lossy(&output.stdout).into())
        }
        Ok(output) => {
            let errors = output.map(|output| output.stderr).unwrap_or_default();
            Err(Failure::io(
                "run",
                program,
                String::from_utf8_lossy(&errors).trim(),
            ))
        }
        Err(error) => Err(Failure::io("run", program, error)),
    }
}
