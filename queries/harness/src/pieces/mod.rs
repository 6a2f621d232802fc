//! Harness generation: the code that is added to each side's shadow copy.

pub mod claims;

pub mod serializer;

pub mod visitor;

mod codecs;
pub(crate) mod outlook;
mod walks;

use crate::changes::impact;
use crate::instantiate::{SERIALIZER, VISITOR};
use crate::matching::{Action, Pair, matching};
use crate::specification::{Contracts, specification};
use crate::{api, entries};
use outlook::Outlook;
use precond_translator::Translation;
use std::collections::BTreeSet;
use veq_build::piece::{Piece, Role};
use veq_build::source::source;
use veq_build::surface::surfaces;
use veq_core::Side;
use veq_db::persist::Persisted;
use veq_db::{Comparison, Db, Fallible};
use veq_items::syntax::functions::Function;

/// The pieces that one run of rustc rejected, with its message for each.
pub type Rejections = Vec<(Role, String)>;

/// A side's codecs, and its entry points for calls and receivers.
#[salsa::tracked]
pub fn harness_pieces(db: &dyn Db, comparison: Comparison, side: Side) -> Fallible<Vec<Piece>> {
    let matching = matching(db, comparison).as_ref()?;
    let [old, new] = Side::BOTH.map(|side| source(db, comparison, side).as_ref());
    let sources = [old?, new?];
    let selection = &impact(db, comparison).as_ref()?.selection;
    let mut pieces = vec![import("veq_runtime")];
    pieces.extend(sources[side as usize].no_std.then(|| import("std")));
    let is_used = |stand_in: &str| {
        let pairs = matching.pairs.iter();
        let mut arguments = pairs.flat_map(|pair| &pair.functions[side as usize].instantiation);
        arguments.any(|argument| argument.contains(stand_in))
    };
    pieces.extend(is_used(VISITOR).then(visitor::piece));
    pieces.extend(is_used(SERIALIZER).then(serializer::piece));
    let apis = api::apis(db, comparison).as_ref()?;
    let surfaces = surfaces(db, comparison)?;
    let outlook = Outlook::new(sources.map(|source| &source.items), surfaces);
    pieces.extend(codecs::codecs(
        sources,
        surfaces,
        &outlook.definitions,
        side,
        matching,
        apis,
    ));
    pieces.extend(
        apis.iter()
            .filter(|(name, _)| selection.has_api(name))
            .flat_map(|(name, api)| api::pieces(name, api, side)),
    );
    // The entry points of claims depend on the translation, so they are added with it.
    if comparison.subjects(db).proves {
        return Ok(pieces);
    }
    let mut receivers = BTreeSet::new();
    let mut calls =
        Persisted::new(&**db.host(), "harness", &(comparison.identity(db), side)).table();
    for pair in built_pairs(db, comparison)? {
        let function = &pair.functions[side as usize];
        if pair.action() == Some(&Action::Unsupported) {
            continue;
        }
        if let Some(name) = pair.receiver().filter(|name| receivers.insert(*name)) {
            pieces.push(entries::receiver(
                name,
                function,
                pair.receiver_code(side),
                false,
            ));
        }
        let functions = pair.functions.each_ref().map(Function::key);
        let extras = outlook.extras(pair);
        let inputs = (&pair.name, functions, &pair.step, &extras);
        let call = calls.get_or(&pair.name, &inputs, || match &pair.step {
            Some(step) => entries::step(pair, step, side),
            None => entries::call(pair, function, &extras),
        });
        pieces.push(call.clone());
    }
    calls.save();
    Ok(pieces)
}

/// The pairs that have entry points.
pub fn built_pairs(db: &dyn Db, comparison: Comparison) -> Fallible<Vec<&Pair>> {
    let selection = &impact(db, comparison).as_ref()?.selection;
    let pairs = matching(db, comparison).as_ref()?.pairs.iter();
    Ok(pairs
        .filter(|pair| selection.has_pair(&pair.name))
        .collect())
}

/// The translation, less what rustc has rejected in each earlier run.
pub fn surviving_translation(
    db: &dyn Db,
    comparison: Comparison,
    rounds: &[Rejections],
) -> Fallible<Translation> {
    let whole = specification(db, comparison).as_ref()?.translation.clone();
    Ok(rounds.iter().fold(whole, |translation, round| {
        let items = round.iter().filter_map(|(role, message)| match role {
            Role::Specification(index) => Some((*index, message)),
            _ => None,
        });
        translation.without(&items.collect::<Vec<_>>())
    }))
}

/// All of a side's pieces, less what rustc has rejected in each earlier run.
pub fn surviving_pieces(
    db: &dyn Db,
    comparison: Comparison,
    side: Side,
    rounds: &[Rejections],
) -> Fallible<Vec<Piece>> {
    let mut pieces = harness_pieces(db, comparison, side).clone()?;
    if side == Side::New {
        let translation = surviving_translation(db, comparison, rounds)?;
        let pairs = &matching(db, comparison).as_ref()?.pairs;
        let claims = crate::claims::claims(db, comparison).as_ref()?;
        let has_unsafe = !claims.is_empty() && source(db, comparison, side).as_ref()?.has_unsafe;
        pieces.extend(claims::pieces(pairs, claims, &translation, has_unsafe));
        pieces.extend(specification_pieces(
            &translation,
            &built_pairs(db, comparison)?,
            !claims.is_empty(),
        ));
    }
    // The specification's items are numbered anew in each round.
    let rejected: BTreeSet<&Role> = rounds.iter().flatten().map(|(role, _)| role).collect();
    pieces.retain(|piece| {
        matches!(piece.role, Role::Specification(_)) || !rejected.contains(&piece.role)
    });
    Ok(pieces)
}

fn specification_pieces(
    translation: &Translation,
    pairs: &[&Pair],
    has_claims: bool,
) -> Vec<Piece> {
    let contracts = Contracts::new(translation);
    let mut pieces = Vec::new();
    for pair in pairs {
        let clauses = pair
            .guarded()
            .and_then(|function| contracts.of(function))
            .into_iter()
            .flat_map(|contract| &contract.requires);
        pieces.extend(
            clauses
                .enumerate()
                .filter_map(|(index, clause)| entries::clause(pair, index, clause)),
        );
    }
    if !pieces.is_empty() || has_claims && !translation.items.is_empty() {
        pieces.push(import("precond_runtime"));
        pieces.extend(
            translation
                .items
                .iter()
                .enumerate()
                .map(|(index, item)| Piece {
                    role: Role::Specification(index),
                    module: item.module.clone(),
                    code: item.code.clone(),
                }),
        );
    }
    pieces
}

fn import(name: &str) -> Piece {
    Piece {
        role: Role::Import(name.into()),
        module: Vec::new(),
        code: format!("extern crate {name};"),
    }
}
