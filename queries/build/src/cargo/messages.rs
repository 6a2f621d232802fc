//! Starts cargo, and reads what it says.

use super::configuration::LOCK_FILE_VARIABLE;
use super::wrapper::Invocation;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use veq_core::{Cancel, process};
use veq_db::toolchain::Toolchain;

/// The output of `cargo metadata`.
#[derive(Deserialize)]
pub struct Metadata {
    pub packages: Vec<Manifest>,
    pub workspace_root: PathBuf,
}

#[derive(Deserialize)]
pub struct Manifest {
    pub name: String,
    pub version: String,
    pub manifest_path: PathBuf,
    pub edition: String,
    pub default_run: Option<String>,
    pub features: BTreeMap<String, Vec<String>>,
    pub targets: Vec<Target>,
    pub dependencies: Vec<Dependency>,
}

#[derive(Clone, Deserialize)]
pub struct Dependency {
    pub name: String,
    pub req: String,
    pub kind: Option<String>,
    pub rename: Option<String>,
    pub optional: bool,
    pub uses_default_features: bool,
    pub features: Vec<String>,
    pub target: Option<String>,
    pub path: Option<String>,
    pub source: Option<String>,
}

#[derive(Clone, Deserialize)]
pub struct Target {
    pub name: String,
    pub kind: Vec<String>,
    pub src_path: PathBuf,
    pub edition: String,
}

/// What one run of `cargo build` made, or found made.
pub(super) struct Products {
    pub artifacts: Vec<Artifact>,
    pub scripts: Vec<ScriptRun>,
    pub invocation: Invocation,
}

#[derive(Deserialize)]
#[serde(tag = "reason", rename_all = "kebab-case")]
pub enum Message {
    CompilerArtifact(Artifact),
    BuildScriptExecuted(ScriptRun),
}

#[derive(Deserialize)]
pub struct Artifact {
    pub package_id: String,
    pub manifest_path: PathBuf,
    pub target: Target,
    pub filenames: Vec<PathBuf>,
}

#[derive(Deserialize)]
pub struct ScriptRun {
    pub package_id: String,
    pub linked_libs: Vec<String>,
    pub linked_paths: Vec<String>,
    pub env: Vec<(String, String)>,
    pub out_dir: PathBuf,
}

impl Target {
    pub fn is(&self, kind: &str) -> bool {
        self.kind.iter().any(|own| own == kind)
    }
}

impl Artifact {
    /// Whether it is named by its path. cargo takes a registry's or a commit's files as fixed.
    pub fn is_local(&self) -> bool {
        self.package_id.starts_with("path+")
    }

    /// Whether its files may change: all but those that cargo keeps, so also a vendored one's.
    pub fn is_editable(&self) -> bool {
        let home = super::configuration::cargo_home();
        self.is_local() || !home.is_some_and(|home| self.folder().starts_with(home))
    }

    /// The hash that cargo puts in the names of its files, or of their folder.
    pub fn hash(&self) -> Option<String> {
        self.filenames.first().and_then(|file| unit_hash(file))
    }

    pub fn folder(&self) -> &Path {
        self.manifest_path.parent().unwrap_or(Path::new(""))
    }
}

/// The hash of the unit that a path in cargo's target folder belongs to.
pub fn unit_hash(path: &Path) -> Option<String> {
    const LENGTH: usize = 16;
    let names = path.iter().rev().take(3).filter_map(|name| name.to_str());
    let mut words = names.flat_map(|name| name.rsplit(['-', '.']));
    let is_hash =
        |word: &&str| word.len() == LENGTH && word.bytes().all(|it| it.is_ascii_hexdigit());
    words.find(is_hash).map(String::from)
}

/// The toolchain's cargo. It finds its configuration from `folder`, and its lock file beside
/// `manifest` whatever that says.
pub fn cargo(toolchain: &Toolchain, folder: &Path, subcommand: &str, manifest: &Path) -> Command {
    let mut command = Command::new(toolchain.cargo());
    command
        .current_dir(folder)
        .env("RUSTC", &toolchain.rustc)
        .env(LOCK_FILE_VARIABLE, manifest.with_file_name("Cargo.lock"))
        .args([subcommand, "--quiet", "--color=never", "--manifest-path"])
        .arg(manifest);
    command
}

/// What it printed, and its complaint if it failed.
pub fn run(command: &mut Command, cancel: &Cancel) -> (String, Result<(), String>) {
    let text = |bytes| String::from_utf8_lossy(bytes).trim().to_string();
    match &process::run(command, cancel) {
        Ok(Some(output)) if output.status.success() => (text(&output.stdout), Ok(())),
        Ok(Some(output)) => (text(&output.stdout), Err(text(&output.stderr))),
        Ok(None) => (String::new(), Err("cargo was stopped".into())),
        Err(error) => (String::new(), Err(format!("cannot start cargo: {error}"))),
    }
}

/// Runs a `cargo metadata` command.
pub fn metadata(command: &mut Command, cancel: &Cancel) -> Result<Metadata, String> {
    let (printed, result) = run(command.arg("--format-version=1"), cancel);
    result?;
    serde_json::from_str(&printed).map_err(|error| error.to_string())
}
