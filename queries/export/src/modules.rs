//! The sides as `mod1` and `mod2`, with a `verieasy_pre_` function for each precondition. A fuzzing
//! harness that was written for Veri-easy expects them beside its `main.rs`.

use crate::code::pretty;
use crate::folder::Files;
use crate::graft::tokens;
use crate::side;
use crate::side::Additions;
use precond_translator::Contract;
use std::collections::{BTreeSet, HashSet};
use veq_build::piece::{Piece, Role};
use veq_build::source::Source;
use veq_core::Side;
use veq_harness::matching::Pair;
use veq_harness::specification::Contracts;
use veq_items::syntax::functions::Function;
use veq_items::syntax::items::Receiver;
use veq_items::words::unraw;

/// Only a loose file can be a module.
pub fn add(source: &Source, side: Side, additions: &Additions, files: &mut Files) {
    let name = ["mod1", "mod2"][side as usize];
    let (folder, root) = match source.files.len() {
        1 => ("src".into(), format!("{name}.rs")),
        _ => (format!("src/{name}"), "mod.rs".into()),
    };
    let mut own = Files::new();
    side::copy(source, additions, [&folder, &root, name], &mut own);
    for (file, contents) in &mut own {
        if file.extension().is_some_and(|extension| extension == "rs") {
            *contents = rerooted(&String::from_utf8_lossy(contents), name).into_bytes();
        }
    }
    files.extend(own);
}

/// The translated specification, and the functions that check it.
pub fn preconditions(pieces: &[Piece], pairs: &[Pair], contracts: &Contracts) -> Additions {
    let items = pieces
        .iter()
        .filter(|piece| matches!(piece.role, Role::Specification(_)));
    let mut additions: Additions = items
        .map(|it| (it.module.clone(), pretty(&it.code)))
        .collect();
    let roles: BTreeSet<&Role> = pieces.iter().map(|piece| &piece.role).collect();
    let mut written = HashSet::new();
    for pair in pairs {
        let function = &pair.functions[Side::New as usize];
        let compiles = |index| roles.contains(&Role::Clause(pair.name.clone(), index));
        let owner = function.owner.as_ref().map(|owner| &owner.code);
        if let Some(contract) = contracts.of(function)
            && (0..contract.requires.len()).all(compiles)
            && function.signature.generics.is_empty()
            && owner.is_none_or(|_| pair.receiver().is_some())
            && written.insert((owner, &function.module, &function.signature.name))
        {
            additions.extend(checker(function, contract));
        }
    }
    additions
}

fn checker(function: &Function, contract: &Contract) -> Option<(Vec<String>, String)> {
    let signature = &function.signature;
    let borrows = matches!(
        signature.receiver,
        Some(Receiver::Shared | Receiver::Mutable)
    );
    let count = signature.parameters.len() - usize::from(borrows);
    let types = &signature.argument_types[signature.argument_types.len().checked_sub(count)?..];
    let parameters = types
        .iter()
        .enumerate()
        .map(|(index, code)| format!("a{index}: {code},"));
    let parameters: String = borrows
        .then(|| "&self,".into())
        .into_iter()
        .chain(parameters)
        .collect();
    let arguments = (0..count).map(|index| format!("&a{index}"));
    let arguments: Vec<String> = borrows
        .then(|| "&self".into())
        .into_iter()
        .chain(arguments)
        .collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let owner = function.owner.as_ref().map(|owner| owner.code.as_str());
    let mut clauses: Vec<_> = contract.requires.iter().collect();
    clauses.sort_by_key(|clause| clause.costly);
    let checks = clauses
        .iter()
        .map(|it| Some(it.check.as_ref().ok()?.call(owner, &arguments)));
    let all = checks.collect::<Option<Vec<_>>>()?.join(" && ");
    let all = if all.is_empty() { "true" } else { &all };
    let name = &unraw(&signature.name);
    // A clause that cannot be decided panics, and does not hold.
    let body = format!(
        "::std::panic::catch_unwind(::std::panic::AssertUnwindSafe(|| {all})).unwrap_or(false)"
    );
    let item =
        |name: &str| format!("pub fn verieasy_pre_{name}({parameters}) -> bool {{ {body} }}");
    let code = owner.map_or_else(
        || item(name),
        |owner| format!("impl {owner} {{ {} }}", item(name)),
    );
    Some((function.module.clone(), pretty(code)))
}

/// Makes `crate::` start at the module.
fn rerooted(text: &str, module: &str) -> String {
    let (mut changed, mut next) = (String::new(), 0);
    for pair in tokens(text).windows(2) {
        if &text[pair[0].clone()] == "crate" && text[pair[1].start..].starts_with("::") {
            changed += &format!("{}::{module}", &text[next..pair[0].end]);
            next = pair[0].end;
        }
    }
    changed + &text[next..]
}
