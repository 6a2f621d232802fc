//! Gets a side's resolved items from rustdoc, or from the store if only bodies have changed.

use super::rustdoc;
use crate::piece::{Piece, Role};
use crate::rustc::{CompileError, Compiler};
use crate::source::{Source, source};
use std::sync::Arc;
use veq_core::{Key, Side};
use veq_db::persist::Persisted;
use veq_db::{Comparison, Db, Failure, Fallible, unwind_if_cancelled};
use veq_items::api::{Api, Type};
use veq_items::syntax::items::Static;

/// The items, or why rustdoc gave none that veq can read.
pub type Resolution = Result<Arc<Api>, String>;

#[salsa::tracked]
pub fn resolution(db: &dyn Db, comparison: Comparison, side: Side) -> Fallible<Resolution> {
    let key = resolution_key(db, comparison, side)?;
    // The old side's is the one that stays in the store.
    if side == Side::New && resolution_key(db, comparison, Side::Old) == Ok(key) {
        return resolution(db, comparison, Side::Old).clone();
    }
    let resolved =
        Persisted::new(&**db.host(), "resolution", &key).get_or(|| resolve(db, comparison, side));
    match resolved {
        Ok(api) => Ok(Ok(api)),
        Err(Unresolved::Unreadable(why)) => Ok(Err(why)),
        Err(Unresolved::Failed(failure)) => Err(failure),
    }
}

enum Unresolved {
    /// The comparison goes on without it.
    Unreadable(String),
    Failed(Failure),
}

fn resolve(db: &dyn Db, comparison: Comparison, side: Side) -> Result<Arc<Api>, Unresolved> {
    let source = source(db, comparison, side).as_ref();
    let source = source.map_err(|failure| Unresolved::Failed(failure.clone()))?;
    let compiler = Compiler::of_side(db, comparison, side).with(&source.package);
    let probes = probes(source);
    let mut json = rustdoc::json(&compiler, source, &probes);
    if !probes.is_empty() && matches!(json, Err(CompileError::Rejected(_))) {
        json = rustdoc::json(&compiler, source, &[]);
    }
    unwind_if_cancelled(db);
    let json = match json {
        Ok(json) => json,
        // If rustc rejects it too, compiling will say so.
        Err(CompileError::Rejected(errors)) => {
            let first = errors.first().map_or("", |error| &error.message);
            return Err(Unresolved::Unreadable(format!(
                "rustdoc rejects it: {first}"
            )));
        }
        Err(error) => {
            db.report_untracked_read();
            return Err(Unresolved::Failed(Failure::io(
                "run",
                &compiler.toolchain.rustdoc(),
                error,
            )));
        }
    };
    let imports = source.items.modules.iter().flat_map(|it| &it.imports);
    let renames = imports.filter(|it| it.name.as_ref() != it.path.last());
    let renamed = Vec::from_iter(renames.filter_map(|it| it.name.as_deref()));
    Api::read(&json, &renamed).map(Arc::new).map_err(|error| {
        Unresolved::Unreadable(format!("rustdoc's output cannot be read: {error}"))
    })
}

/// Two sides with one key declare the same items.
#[salsa::tracked(returns(clone))]
pub fn resolution_key(db: &dyn Db, comparison: Comparison, side: Side) -> Fallible<Key> {
    let source = source(db, comparison, side).as_ref()?;
    let compiler = Compiler::of_side(db, comparison, side).with(&source.package);
    Ok(Key::of("resolution", &(compiler.key(), source.skeleton())))
}

/// rustdoc omits a static inside a block, so its module gets a function that takes its type.
fn probes(source: &Source) -> Vec<Piece> {
    let mut pieces = Vec::new();
    for (index, declared) in source.items.statics.iter().enumerate() {
        let path = probe_path(index, declared);
        if let Some((name, module)) = path.split_last()
            && let Some(held) = declared.type_code.as_ref().filter(|_| declared.is_in_block)
        {
            pieces.push(Piece {
                role: Role::Codec(name.clone()),
                module: module.into(),
                code: format!("fn {name}(_: {held}) {{}}"),
            });
        }
    }
    pieces
}

fn probe_path(index: usize, declared: &Static) -> Vec<String> {
    let module = &declared.path[..declared.path.len() - 1];
    [module, &[format!("veq_static_{index}")]].concat()
}

/// `index` is the static's place among the side's.
pub fn type_of_static<'a>(api: &'a Api, index: usize, declared: &Static) -> Option<&'a Type> {
    if !declared.is_in_block {
        return Some(&api.values.get(&declared.path)?.output);
    }
    let probe = api.values.get(&probe_path(index, declared))?;
    Some(&probe.inputs.first()?.1)
}
