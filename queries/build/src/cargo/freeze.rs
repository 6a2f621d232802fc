//! Turns cargo's products, which its next run may overwrite, into a folder that never changes.

use super::inputs::{Inputs, library_extension};
use super::messages::Products;
use super::project::Project;
use crate::folder::Folder;
use crate::package::{Conduct, FROZEN, Recipe};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};
use veq_core::Key;

/// The codegen options from the user's `rustflags` that bear on what the code does or links to.
const KEPT_OPTIONS: [&str; 5] = [
    "link-arg",
    "link-args",
    "linker",
    "target-cpu",
    "target-feature",
];

/// The recipe's file in the frozen folder. It holds the values of variables, so it is in no record.
const RECIPE: &str = "recipe.json";

/// The recipe of a frozen folder.
pub fn recipe(folder: &Folder) -> Option<Recipe> {
    serde_json::from_slice(&fs::read(folder.path.join(RECIPE)).ok()?).ok()
}

/// The recipe, and the frozen folder with its key.
pub fn freeze(
    project: &Project,
    products: &Products,
    inputs: &mut Inputs,
    parent: &Path,
) -> io::Result<(Recipe, Key, Folder)> {
    let mut recipe = Recipe {
        root: project.root.clone(),
        ..Recipe::default()
    };
    // By their names in the frozen folder. Only rustc's own products are safe to link to.
    let mut files: BTreeMap<PathBuf, PathBuf> = BTreeMap::new();
    let mut copies: BTreeMap<PathBuf, PathBuf> = BTreeMap::new();
    let mut libraries = Vec::new();
    for artifact in &products.artifacts {
        let Some(file) = artifact.filenames.first() else {
            continue;
        };
        let library = file.with_extension(library_extension(artifact));
        let name = library.file_name().unwrap_or_default().to_string_lossy();
        let ir = Path::new(name.strip_prefix("lib").unwrap_or(&name)).with_extension("ll");
        if artifact.target.is("proc-macro") {
            recipe.needs_expansion = true;
        } else if library.with_file_name(&ir).exists() {
            recipe.modules.push(ir.to_string_lossy().into());
            libraries.push((artifact, library.clone(), library.with_file_name(&ir)));
            for ir in [ir.with_extension("bc"), ir] {
                files.insert(ir.clone(), library.with_file_name(ir));
            }
        } else {
            continue;
        }
        files.insert(name.as_ref().into(), library.clone());
    }
    recipe.conduct = Conduct::of(&libraries)?;

    // What a build script made, under a name that does not depend on where the package is.
    let mut outputs: Vec<(String, String)> = Vec::new();
    let mut native = Vec::new();
    for (index, script) in products.scripts.iter().enumerate() {
        let mut artifacts = products.artifacts.iter();
        let is_own = artifacts.any(|artifact| {
            artifact.package_id == script.package_id && artifact.folder() == project.wanted
        });
        let name = if is_own {
            "out".into()
        } else {
            format!("out-{index}")
        };
        if is_own || !script.linked_paths.is_empty() {
            for file in veq_db::reads::list(&script.out_dir, false) {
                if is_own || is_native_library(&file) {
                    copies.insert(Path::new(&name).join(&file), script.out_dir.join(file));
                }
            }
            let folder = script.out_dir.to_string_lossy().into();
            outputs.push((folder, format!("{FROZEN}/{name}")));
        }
        if is_own {
            recipe
                .variables
                .insert("OUT_DIR".into(), format!("{FROZEN}/out"));
            recipe.variables.extend(script.env.iter().cloned());
        }
        recipe.set_variables.extend(script.env.iter().cloned());
        for folder in &script.linked_paths {
            let folder = Path::new(folder.split_once('=').map_or(folder.as_str(), |(_, it)| it));
            for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                let file = PathBuf::from(entry.file_name());
                let path = folder.join(&file);
                let contents = if !is_native_library(&file) {
                    continue;
                } else if project.holds(folder) {
                    fs::read(path).ok().map(|bytes| Key::of_bytes(&bytes))
                } else if script.linked_libs.is_empty() || is_named(&file, &script.linked_libs) {
                    inputs.file(&path).as_deref().map(Key::of_bytes)
                } else {
                    continue;
                };
                native.push((file.to_string_lossy().into_owned(), contents));
            }
        }
        native.extend(script.linked_libs.iter().map(|name| (name.clone(), None)));
    }
    native.sort();
    recipe.native_libraries = (!native.is_empty()).then(|| Key::of("native", &native));

    recipe.set_variables.append(&mut inputs.values);

    let moved = |text: &str| {
        let replace = |text: String, (from, to): &(String, String)| text.replace(from, to);
        outputs.iter().fold(text.to_string(), replace)
    };
    recipe
        .variables
        .values_mut()
        .chain(recipe.set_variables.iter_mut().map(|(_, value)| value))
        .for_each(|value| *value = moved(value));
    recipe.set_variables.sort();
    recipe.set_variables.dedup();
    if project.root.is_some() {
        recipe
            .variables
            .extend(products.invocation.variables.clone());
    }
    recipe.arguments = vec![
        format!("-Ldependency={FROZEN}"),
        format!("--remap-path-prefix={FROZEN}="),
    ];
    for (flag, value) in &products.invocation.arguments {
        let (name, rest) = value.split_once('=').unwrap_or((value, ""));
        let value = match flag.as_str() {
            "--extern" if !rest.is_empty() => {
                let file = Path::new(rest).file_name().unwrap_or_default();
                let file = file.to_string_lossy().replace(".rmeta", ".rlib");
                format!("{name}={FROZEN}/{file}")
            }
            "--cfg" => {
                let (name, rest) = (name.trim(), rest.trim());
                recipe.cfg.push(if rest.is_empty() {
                    name.into()
                } else {
                    format!("{name}={rest}")
                });
                value.clone()
            }
            "-C" if KEPT_OPTIONS.contains(&name) => {
                recipe.needs_expansion |= name.starts_with("target-");
                moved(value)
            }
            "-L" if name != "dependency" => moved(value),
            "-l" | "--extern" => value.clone(),
            _ => continue,
        };
        recipe.arguments.extend([flag.clone(), value]);
    }

    let mut contents = Vec::new();
    for (name, path) in files.iter().chain(&copies) {
        contents.push((name.as_os_str(), Key::of_file(path)?));
    }
    let key = Key::of("frozen", &(contents, &recipe));
    let folder = Folder::get_or_make(parent, key, |folder| {
        for (name, path) in &files {
            fs::hard_link(path, folder.join(name))?;
        }
        for (name, path) in &copies {
            let copy = folder.join(name);
            fs::create_dir_all(copy.parent().unwrap_or(folder))?;
            fs::copy(path, copy)?;
        }
        fs::write(folder.join(RECIPE), serde_json::to_vec(&recipe)?)
    })?;
    Ok((recipe, key, folder))
}

fn is_native_library(file: &Path) -> bool {
    let extension = file.extension().unwrap_or_default();
    extension == "a" || extension == std::env::consts::DLL_EXTENSION
}

/// Whether one of a script's `[KIND=]NAME[:RENAME]` values means this file.
fn is_named(file: &Path, libraries: &[String]) -> bool {
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    let mut words = libraries
        .iter()
        .flat_map(|library| library.split(['=', ':']));
    words.any(|word| Some(word) == stem.strip_prefix("lib") || Path::new(word) == file)
}
