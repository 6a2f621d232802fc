//! Imports run one way between the top modules of these crates.

use crate::project::repository;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

const LAYERED: [&str; 7] = [
    "engine",
    "queries/build",
    "queries/db",
    "queries/export",
    "queries/harness",
    "queries/items",
    "queries/verdicts",
];

type Imports = BTreeMap<String, BTreeSet<String>>;

/// The first name of each path that follows `prefix`, also where several are in braces.
fn first_names<'a>(text: &'a str, prefix: &'a str) -> Vec<&'a str> {
    let name = |rest: &'a str| {
        let mut words = rest
            .trim_start()
            .split(|it: char| !it.is_alphanumeric() && it != '_');
        words.next().unwrap_or_default()
    };
    let mut names = Vec::new();
    for rest in text.split(prefix).skip(1) {
        names.push(name(rest));
        let mut depth = 0;
        for (index, mark) in rest.char_indices() {
            depth += i32::from(mark == '{') - i32::from(mark == '}');
            match (depth, mark) {
                (0, _) => break,
                (1, '{' | ',') => names.push(name(&rest[index + 1..])),
                _ => {}
            }
        }
    }
    names
}

fn imports(folder: &Path) -> Imports {
    let mut imports = Imports::new();
    for file in veq_db::reads::list(folder, false) {
        let module = file.with_extension("");
        let mut path = Vec::from_iter(module.iter().map(|part| part.to_str().unwrap()));
        path.pop_if(|last| *last == "mod");
        let text = std::fs::read_to_string(folder.join(&file)).unwrap();
        let lines = text.lines().filter(|it| !it.trim_start().starts_with("//"));
        let code = Vec::from_iter(lines).join("\n");
        let to_root = "super::".repeat(path.len());
        let names = [first_names(&code, "crate::"), first_names(&code, &to_root)].concat();
        let others = names.into_iter().filter(|name| *name != path[0]);
        let known = imports.entry(path[0].into()).or_default();
        known.extend(others.map(String::from));
    }
    imports
}

/// The modules that are on a cycle, or that import one which is.
fn tangled(mut imports: Imports) -> Imports {
    loop {
        let left = BTreeSet::from_iter(imports.keys().cloned());
        for imported in imports.values_mut() {
            imported.retain(|module| left.contains(module));
        }
        imports.retain(|_, imported| !imported.is_empty());
        if imports.len() == left.len() {
            return imports;
        }
    }
}

#[test]
fn no_top_module_imports_one_that_imports_it() {
    for folder in LAYERED {
        let imports = imports(&repository(folder).join("src"));
        assert!(imports.len() > 1, "{folder}");
        assert_eq!(tangled(imports), Imports::new(), "{folder}");
    }
}

#[test]
fn a_cycle_is_found_however_its_imports_are_written() {
    let project = crate::project::Project::empty();
    project.write("a.rs", "use crate::{free, b::{self, X}};");
    project.write("b/inner.rs", "fn f() { super::super::a::g() }");
    project.write("free.rs", "// See crate::a.");
    let tangled = tangled(imports(&project.path("")));
    assert_eq!(Vec::from_iter(tangled.keys()), ["a", "b"]);
}
