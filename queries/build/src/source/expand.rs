//! Asks rustc for what parsing cannot see: items made by macros, included files and variables.

use super::Source;
use crate::package::Package;
use crate::rustc::Compiler;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use veq_core::Key;
use veq_db as db;
use veq_db::paths::locate;
use veq_db::persist::Persisted;
use veq_db::reads::{EVERY_VARIABLE, Reads};
use veq_db::secrets::{Secrets, may_be_secret};
use veq_db::{Db, Failure, Fallible};
use veq_items::syntax::cfg::Cfg;
use veq_items::syntax::items::{Impl, Items, Position, Signature};
use veq_items::syntax::marks::REFUSES;
use veq_items::syntax::modules::ModuleFile;
use veq_items::syntax::outline::{Mark, Outline};
use veq_items::syntax::parse;

/// What the expansion of the side's macros read, beyond the files in `source`, and the items in it.
pub fn expansion(
    db: &dyn Db,
    compiler: &Compiler,
    root: &Path,
    source: &Source,
) -> Fallible<Expansion> {
    let host = &**db.host();
    let is_current = |stored: &Expansion| stored.reads.are_current(db, root);
    let expand = || {
        let mut expansion = expand(db, compiler, root, &source.root)?;
        let files = &mut expansion.reads.files;
        files.retain(|file, _| !source.skeletons.contains_key(file));
        // Once these are known, the record is kept apart.
        host.secrets().add(expansion.values.clone());
        Fallible::Ok(expansion)
    };
    let expansion = Persisted::new(host, "expansion", &(compiler.key(), source.skeleton()))
        .current_or(is_current, expand)?;
    host.secrets().add(expansion.values.clone());
    Ok(expansion)
}

#[derive(Serialize, Deserialize)]
pub struct Expansion {
    pub reads: Reads,
    pub items: Items,
    pub has_unsafe: bool,
    /// The variables that were read, and that may be secrets.
    values: Vec<(String, String)>,
}

fn expand(db: &dyn Db, compiler: &Compiler, root: &Path, file: &Path) -> Fallible<Expansion> {
    let start = SystemTime::now();
    let (text, dependencies) = compiler.expand(db, root, file)?;
    let by_macros = &dependencies.by_macros;
    let mut reads = Reads::default();
    let package = compiler.package.as_deref();
    for name in dependencies.variables.iter().chain(&by_macros.variables) {
        match package.and_then(|package| package.variable(name)) {
            None => reads.variable(name),
            Some(_) if Package::is_place(name) => reads.note_place(root),
            Some(_) => {}
        }
    }
    let mut names = dependencies.variables.clone();
    if reads.variables.contains_key(EVERY_VARIABLE) {
        names.extend(Secrets::variables_in(&text));
    }
    let with_value = |name: String| {
        let given = package.and_then(|package| package.variable(&name));
        let value = given.or_else(|| std::env::var_os(&name))?;
        Some((name, value.into_string().ok()?))
    };
    let mut values = Vec::from_iter(names.into_iter().filter_map(with_value));
    values.extend(by_macros.values.iter().cloned());
    values.retain(|(name, value)| may_be_secret(name, value));
    let is_outside = |file: &&PathBuf| package.is_none_or(|package| !package.holds(file));
    for file in dependencies.files.iter().filter(is_outside) {
        let is_root = Some(file.as_os_str()) == root.file_name();
        reads.file(db, root, if is_root { Path::new("") } else { file })?;
    }
    for file in by_macros.files.iter().filter(is_outside) {
        // A macro may have looked for it in vain.
        let _ = reads.file(db, root, file);
    }
    for folder in by_macros.folders.iter().filter(is_outside) {
        let is_package = locate(root, folder).join("Cargo.toml").exists();
        reads.folder(db, root, folder, is_package);
    }
    // rustc read the disk, which must have held what the database does.
    for (file, known) in &reads.files {
        let path = locate(root, file);
        let modified = path.metadata().and_then(|metadata| metadata.modified());
        let written_since = modified.is_ok_and(|time| (start..SystemTime::now()).contains(&time));
        if written_since && !by_macros.files.contains(file)
            || db::read(&path).as_deref().ok().map(Key::of_bytes) != *known
        {
            db.report_untracked_read();
            return Err(Failure::io(
                "read",
                &path,
                "it changed while veq was reading it; run veq again",
            ));
        }
    }
    // `pin!` expands to unstable syntax that syn does not read.
    let (text, origin) = (text.replace("super let ", "let "), ModuleFile::default());
    let parsed = parse::parse(&text, &origin, &Cfg(compiler.cfg()));
    let parsed = parsed
        .map_err(|(message, _)| Failure::io("parse the macro expansion of", root, message))?;
    Ok(Expansion {
        reads,
        items: parsed.items,
        has_unsafe: parsed.has_unsafe,
        values,
    })
}

/// The expanded items, each at the place where it is written, or else at its module's first macro.
pub fn placed(mut expanded: Items, written: &Items, outline: &Outline) -> Items {
    let (marked_types, marked_functions) = (by_name(&outline.types), by_name(&outline.functions));
    let marked_ends: HashMap<_, _> = outline.ends.iter().cloned().collect();
    let modules: HashMap<_, _> = written
        .modules
        .iter()
        .map(|module| (&module.path[..], module))
        .collect();
    let at_macro = |module: &[String]| {
        let enclosing = (0..=module.len())
            .rev()
            .find_map(|length| modules.get(&module[..length])?.first_macro.clone());
        let root = modules.get(&[][..]).and_then(|root| root.end.clone());
        enclosing.unwrap_or(Position {
            file: root.map(|(file, _)| file).unwrap_or_default(),
            line: 1,
            column: 1,
        })
    };
    for module in &mut expanded.modules {
        module.end = modules
            .get(&module.path[..])
            .and_then(|found| found.end.clone())
            .or_else(|| marked_ends.get(&module.path).cloned());
    }
    let types: HashMap<_, _> = written
        .types
        .iter()
        .map(|declared| (&declared.path, declared))
        .collect();
    for declared in &mut expanded.types {
        let found = types
            .get(&declared.path)
            .map(|found| (&found.position, &found.derives));
        let marks = marked_types.get(&(declared.module(), declared.name()));
        let mark = marks
            .into_iter()
            .flatten()
            .find(|mark| mark.header.is_empty());
        (declared.position, declared.derives) =
            match found.or(mark.map(|mark| (&mark.position, &mark.derives))) {
                Some((position, derives)) => (position.clone(), derives.clone()),
                None => (at_macro(declared.module()), Vec::new()),
            };
    }
    let header = |block: &Impl| {
        let names = [block.trait_name.clone(), Some(block.self_type.clone())];
        (
            block.module.clone(),
            names.map(|name| name.map(|it| it.shown)),
        )
    };
    let impls = written.impls.iter().chain(&written.enclosed);
    let impls: HashMap<_, _> = impls.map(|it| (header(it), &it.position)).collect();
    for block in expanded.impls.iter_mut().chain(&mut expanded.enclosed) {
        let found = impls.get(&header(block)).copied().cloned();
        block.position = found.unwrap_or_else(|| at_macro(&block.module));
    }
    let types = expanded.types.iter();
    let types: HashMap<_, _> = types.map(|it| (&it.path, &it.position)).collect();
    for block in &mut expanded.derived {
        let path = [&block.module[..], &block.self_type.head].concat();
        let found = types.get(&path).copied().cloned();
        block.position = found.unwrap_or_else(|| at_macro(&block.module));
        for method in &mut block.methods {
            method.position = block.position.clone();
        }
    }
    let mut copy = written.clone();
    let (mut positions, mut refusing) = (HashMap::new(), HashMap::new());
    for (name, signature) in signatures(&mut copy) {
        positions.insert(name, signature.position.clone());
        *refusing.entry(signature.identity).or_insert(true) &=
            signature.marks.contains_key(REFUSES);
    }
    for (name, signature) in signatures(&mut expanded) {
        // An expanded assertion no longer looks like one.
        if refusing.get(&signature.identity) == Some(&true) {
            signature.marks.insert(REFUSES.into(), String::new());
        }
        let (module, owner, function) = &name;
        let owner: Vec<&str> = owner.iter().map(String::as_str).collect();
        let marks = marked_functions.get(&(&module[..], &function[..]));
        let marks = marks.into_iter().flatten().rev();
        let fitting = marks.filter_map(|mark| Some((mark.fit(&owner)?, &mark.position)));
        let marked = fitting
            .max_by_key(|(fit, _)| *fit)
            .map(|(_, position)| position);
        signature.position = positions
            .get(&name)
            .or(marked)
            .cloned()
            .unwrap_or_else(|| at_macro(module));
    }
    expanded
}

fn by_name(marks: &[Mark]) -> HashMap<(&[String], &str), Vec<&Mark>> {
    let mut named: HashMap<_, Vec<_>> = HashMap::new();
    for mark in marks {
        named
            .entry((&mark.module[..], &mark.name[..]))
            .or_default()
            .push(mark);
    }
    named
}

/// A function's module, the trait and the type that own it, and its name.
type FullName = (Vec<String>, Vec<String>, String);

fn signatures(items: &mut Items) -> impl Iterator<Item = (FullName, &mut Signature)> {
    let free = items
        .functions
        .iter_mut()
        .map(|(module, signature)| (module.clone(), Vec::new(), signature));
    let defaults = items.traits.iter_mut().flat_map(|declared| {
        let (module, name) = declared.path.split_at(declared.path.len() - 1);
        let defaults = declared.defaults.iter_mut();
        defaults.map(|signature| (module.to_vec(), name.to_vec(), signature))
    });
    let methods = (items.impls.iter_mut().chain(&mut items.enclosed)).flat_map(|block| {
        let owner = block.trait_name.iter().chain([&block.self_type]);
        let owner: Vec<String> = owner.map(|name| name.shown.clone()).collect();
        let module = &block.module;
        let methods = block.methods.iter_mut();
        methods.map(move |signature| (module.clone(), owner.clone(), signature))
    });
    let all = free.chain(defaults).chain(methods);
    all.map(|(module, owner, signature)| ((module, owner, signature.name.clone()), signature))
}
