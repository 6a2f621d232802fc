//! Counts the `requires` clauses on executable functions in a folder of Verus files that translate,
//! and names the rest. Each file is its own host.
//!
//! Usage: `cargo run -p precond-translator --example verus_requires -- FOLDER`

use precond_translator::{Host, SyntaxError, Translation, Wanted, translate_with_modules};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = std::env::args_os()
        .nth(1)
        .ok_or("usage: verus_requires FOLDER")?;
    let mut crates = BTreeMap::new();
    let mut modules = Vec::new();
    for file in rust_files(Path::new(&folder))? {
        let translation = translate_crate(&file, &std::fs::read_to_string(&file)?, &mut modules);
        crates.insert(file, translation);
    }
    crates.retain(|file, _| !modules.contains(file));

    let (mut translated, mut on_ghost_arguments, mut on_ghost_fields, mut others) = (0, 0, 0, 0);
    for (file, translation) in &crates {
        let file = file.strip_prefix(&folder)?.display();
        let translation = match translation {
            Ok(translation) => translation,
            Err(error) => {
                println!("{file}: not read: {error}");
                continue;
            }
        };
        for unread in &translation.unread {
            println!("{file}:{}: not read: {}", unread.line, unread.reason);
        }
        let clauses = translation
            .contracts
            .iter()
            .flat_map(|contract| &contract.requires);
        for clause in clauses.filter(|clause| !clause.inherited) {
            match &clause.check {
                _ if clause.ghost => on_ghost_arguments += 1,
                Ok(_) => translated += 1,
                Err(reason) => {
                    *if reason.contains("ghost state") {
                        &mut on_ghost_fields
                    } else {
                        &mut others
                    } += 1;
                    let text = clause.text.split_whitespace().collect::<Vec<_>>().join(" ");
                    println!("{file}:{}: `{text}`: {reason}", clause.line);
                }
            }
        }
    }
    let share = |total: i32| {
        format!(
            "{translated} of {total} ({:.1}%)",
            100.0 * f64::from(translated) / f64::from(total.max(1))
        )
    };
    println!(
        "\n{} crates; {on_ghost_arguments} clauses on ghost or tracked arguments are not counted",
        crates.len()
    );
    println!(
        "translated: {}",
        share(translated + on_ghost_fields + others)
    );
    println!(
        "without the {on_ghost_fields} that read an argument's ghost or tracked fields: {}",
        share(translated + others)
    );
    Ok(())
}

/// Translates the crate with this root, and adds the files of its modules to `modules`.
fn translate_crate(
    root: &Path,
    source: &str,
    modules: &mut Vec<PathBuf>,
) -> Result<Translation, SyntaxError> {
    let loaded = Mutex::new(BTreeMap::new());
    let load = |module: &[String], _| {
        let base = root.with_file_name(module.join("/"));
        let file = [base.with_extension("rs"), base.join("mod.rs")]
            .into_iter()
            .find(|file| file.is_file())?;
        let text = std::fs::read_to_string(&file).ok()?;
        loaded
            .lock()
            .ok()?
            .insert(module.to_vec(), (file, text.clone()));
        Some(text)
    };
    // The first pass only finds the files.
    let mut host = Host::default();
    translate_with_modules(source, &load, &host, Wanted::Requires)?;
    host.add_file(&[], source)?;
    for (module, (file, text)) in loaded.lock().iter().flat_map(|loaded| loaded.iter()) {
        host.add_file(module, text)?;
        modules.push(file.clone());
    }
    translate_with_modules(source, &load, &host, Wanted::Requires)
}

fn rust_files(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in std::fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            files.extend(rust_files(&path)?);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.push(path);
        }
    }
    Ok(files)
}
