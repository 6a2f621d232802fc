//! Asks rustc for what parsing cannot see: items made by macros, included files and variables.

use super::Source;
use super::cfg::Cfg;
use super::items::{Items, Position};
use super::parse::{self, ModuleFile};
use crate::cargo::Package;
use crate::compile::rustc::Compiler;
use crate::db::{self, Db};
use crate::failure::{Failure, Fallible};
use crate::key::Key;
use crate::reads::{Reads, locate};
use crate::record::Kind;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// Adds to `source` what only the expansion of its macros shows.
pub fn complete(
    db: &dyn Db,
    compiler: &Compiler,
    root: &Path,
    source: &mut Source,
) -> Fallible<()> {
    let address = Kind::Build.at(Key::of("expansion", &(compiler.key(), &source.reads)));
    let stored = address.load::<(Reads, Items)>(&**db.host());
    let (reads, items) = match stored.filter(|(reads, _)| reads.are_current(db, root)) {
        Some(stored) => stored,
        None => {
            let expansion = expand(db, compiler, root, &source.root)?;
            address.save(&**db.host(), &expansion);
            expansion
        }
    };
    for file in reads.files.keys() {
        let contents = source.reads.file(db, root, file)?;
        source.files.entry(file.clone()).or_insert(contents);
    }
    source.reads.extend(reads);
    source.items = placed(items, &source.items);
    Ok(())
}

fn expand(db: &dyn Db, compiler: &Compiler, root: &Path, file: &Path) -> Fallible<(Reads, Items)> {
    let start = SystemTime::now();
    let (text, dependencies) = compiler.expand(db, root, file)?;
    let mut reads = Reads::default();
    let package = compiler.package.as_deref();
    for name in &dependencies.variables {
        match package.and_then(|package| package.variable(name)) {
            None => reads.variable(name),
            Some(_) if Package::is_place(name) => reads.note_place(root),
            Some(_) => {}
        }
    }
    for file in &dependencies.files {
        if package.is_some_and(|package| package.holds(file)) {
            continue;
        }
        let file = if Some(file.as_os_str()) == root.file_name() {
            Path::new("")
        } else {
            file
        };
        // rustc read the disk, which must have held what the database does.
        let path = locate(root, file);
        let known = reads.file(db, root, file)?;
        let modified = path.metadata().and_then(|metadata| metadata.modified());
        let written_since = modified.is_ok_and(|time| (start..SystemTime::now()).contains(&time));
        if written_since || db::read(&path) != Ok(known) {
            db.report_untracked_read();
            return Err(Failure::io(
                "read",
                &path,
                "it changed while veq was reading it; run veq again",
            ));
        }
    }
    let origin = ModuleFile::default();
    let parsed = parse::parse(&text, &origin, &Cfg(compiler.cfg()));
    let parsed = parsed
        .map_err(|(message, _)| Failure::io("parse the macro expansion of", root, message))?;
    Ok((reads, parsed.items))
}

/// The expanded items, each at the place where it is written, or else at its module's first macro.
fn placed(mut expanded: Items, written: &Items) -> Items {
    let modules: HashMap<_, _> = written
        .modules
        .iter()
        .map(|module| (&module.path[..], module))
        .collect();
    let at_macro = |module: &[String]| {
        let enclosing = (0..=module.len())
            .rev()
            .find_map(|length| modules.get(&module[..length])?.first_macro.clone());
        enclosing.unwrap_or(Position {
            file: PathBuf::new(),
            line: 1,
            column: 1,
        })
    };
    for module in &mut expanded.modules {
        module.end = modules
            .get(&module.path[..])
            .and_then(|found| found.end.clone());
    }
    let types: HashMap<_, _> = written
        .types
        .iter()
        .map(|declared| (&declared.path, declared))
        .collect();
    for declared in &mut expanded.types {
        let found = types.get(&declared.path);
        declared.position = found.map_or_else(
            || at_macro(declared.module()),
            |found| found.position.clone(),
        );
        declared.derives = found.map(|found| found.derives.clone()).unwrap_or_default();
    }
    let mut copy = written.clone();
    let positions: HashMap<_, _> = signatures(&mut copy)
        .map(|(name, position)| (name, position.clone()))
        .collect();
    for (name, position) in signatures(&mut expanded) {
        *position = positions
            .get(&name)
            .cloned()
            .unwrap_or_else(|| at_macro(&name.0));
    }
    expanded
}

/// Each function's position, under its module and a name that is unique there.
fn signatures(items: &mut Items) -> impl Iterator<Item = ((Vec<String>, String), &mut Position)> {
    let free = items
        .functions
        .iter_mut()
        .map(|(module, signature)| (module.clone(), String::new(), signature));
    let defaults = items.traits.iter_mut().flat_map(|declared| {
        let path = &declared.path;
        declared
            .defaults
            .iter_mut()
            .map(|signature| (path.clone(), String::new(), signature))
    });
    let methods = items.impls.iter_mut().flat_map(|block| {
        let header = format!(
            "{} {:?}",
            block.self_type.shown,
            block.trait_name.as_ref().map(|name| &name.shown)
        );
        let module = &block.module;
        block
            .methods
            .iter_mut()
            .map(move |signature| (module.clone(), header.clone(), signature))
    });
    let all = free.chain(defaults).chain(methods);
    all.map(|(module, header, signature)| {
        ((module, header + &signature.name), &mut signature.position)
    })
}
