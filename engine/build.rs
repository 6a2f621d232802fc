//! Names the checker by its source, so that no verdict outlives the code that gave it.

use std::path::Path;

/// Everything that can change a verdict.
const CHECKER: [&str; 4] = ["backends", "queries", "precond-translator", "Cargo.lock"];

/// A file counts unless it is known not to: one too many costs a recheck, and one too few a stale
/// verdict.
fn counts(entry: &walkdir::DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    !(name.starts_with('.') || name.ends_with(".md") || name == "tests" || name == "target")
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // A published package has no siblings, but then its version fixes theirs.
    let mut hasher = blake3::Hasher::new();
    hasher.update(env!("CARGO_PKG_VERSION").as_bytes());
    println!("cargo::rerun-if-changed=build.rs");
    let workspace = Path::new("..");
    for part in CHECKER
        .iter()
        .filter(|_| workspace.join("queries/db/Cargo.toml").exists())
    {
        println!("cargo::rerun-if-changed=../{part}");
        let walk = walkdir::WalkDir::new(workspace.join(part))
            .sort_by_file_name()
            .into_iter();
        for entry in walk.filter_entry(counts) {
            let path = entry?.into_path();
            if path.is_file() {
                hasher.update(blake3::hash(&std::fs::read(path)?).as_bytes());
            }
        }
    }
    println!("cargo::rustc-env=VEQ_CHECKER={}", hasher.finalize());
    Ok(())
}
