//! Names the checker by its source, so that no verdict outlives the code that gave it.

use std::path::Path;

/// Everything that can change a verdict.
const CHECKER: [&str; 4] = ["backends", "queries", "precond-translator", "Cargo.lock"];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // A published package has no siblings, but then its version fixes theirs.
    let mut hasher = blake3::Hasher::new();
    hasher.update(env!("CARGO_PKG_VERSION").as_bytes());
    println!("cargo::rerun-if-changed=build.rs");
    let workspace = Path::new("..");
    for part in CHECKER
        .iter()
        .filter(|_| workspace.join("queries/Cargo.toml").exists())
    {
        println!("cargo::rerun-if-changed=../{part}");
        let walk = walkdir::WalkDir::new(workspace.join(part))
            .sort_by_file_name()
            .into_iter();
        for entry in walk.filter_entry(|entry| entry.file_name() != "tests") {
            let path = entry?.into_path();
            if path
                .extension()
                .is_some_and(|extension| extension == "rs" || extension == "lock")
            {
                hasher.update(blake3::hash(&std::fs::read(path)?).as_bytes());
            }
        }
    }
    println!("cargo::rustc-env=VEQ_CHECKER={}", hasher.finalize());
    Ok(())
}
