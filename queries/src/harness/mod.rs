//! Harness generation: the code that is added to each side's shadow copy.

pub mod api;

pub mod entries;

pub mod serializer;

pub mod visitor;

mod codecs;

use crate::changes::impact;
use crate::db::{Comparison, Db};
use crate::failure::Fallible;
use crate::key::Key;
use crate::matching::{Pair, matching};
use crate::prove;
use crate::source::items::{ItemPath, Receiver};
use crate::source::source;
use crate::specification::{Contracts, specification};
use crate::surface::surfaces;
use precond_translator::Translation;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use veq_core::Side;

/// One line of generated code. If rustc rejects it, only what rests on it is lost.
#[derive(Clone, Debug, PartialEq)]
pub struct Piece {
    pub role: Role,
    /// The module at whose end it goes.
    pub module: ItemPath,
    pub code: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Role {
    /// An `extern crate`.
    Import(String),
    /// The codec of the named type.
    Codec(String),
    /// The entry point for the named type's receivers.
    Receiver(String),
    /// The entry point of the named pair.
    Call(String),
    /// The entry point of one clause of the named pair.
    Clause(String, usize),
    /// The entry point of one public function that makes values of the named type.
    Maker(String, usize),
    /// The entry point of one public function that observes them.
    Observer(String, usize),
    /// An item of the translated specification.
    Specification(usize),
}

/// The pieces that one run of rustc rejected, with its message for each.
pub type Rejections = Vec<(Role, String)>;

impl Role {
    /// The entry point's symbol, which is the same on both sides.
    pub fn symbol(&self) -> String {
        match self {
            Role::Maker(name, index) => format!("{}{index}", api_prefix(name, true)),
            Role::Observer(name, index) => format!("{}{index}", api_prefix(name, false)),
            _ => format!("veq_entry_{}", Key::of("symbol", self).short()),
        }
    }

    pub fn is_entry(&self) -> bool {
        !matches!(
            self,
            Role::Import(_) | Role::Codec(_) | Role::Specification(_)
        )
    }
}

/// What the symbols of a type's makers, or else of its observers, start with.
fn api_prefix(name: &str, makers: bool) -> String {
    format!("veq_entry_{}_", Key::of("api", &(name, makers)).short())
}

impl Pair {
    /// The type whose entry point builds this pair's receiver, if both sides borrow one.
    pub fn receiver(&self) -> Option<&str> {
        let borrows = self.functions.iter().all(|function| {
            matches!(
                function.signature.receiver,
                Some(Receiver::Shared | Receiver::Mutable)
            ) && function
                .owner
                .as_ref()
                .is_some_and(|owner| owner.definition.is_some())
        });
        Some(&self.functions[0].owner.as_ref().filter(|_| borrows)?.name)
    }

    /// The type in whose sequences of calls it takes part. A private method may rely on, or break,
    /// what the public ones keep true.
    pub fn sequenced_type(&self) -> Option<&str> {
        self.receiver().filter(|_| self.functions[0].public)
    }

    /// Whether its result is compared by the items that it yields.
    pub fn drains(&self) -> bool {
        self.functions
            .iter()
            .all(|function| function.returns_iterator)
    }
}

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
    pieces.extend(is_used(visitor::VISITOR).then(visitor::piece));
    pieces.extend(is_used(serializer::SERIALIZER).then(serializer::piece));
    let apis = api::apis(db, comparison).as_ref()?;
    pieces.extend(codecs::codecs(
        sources,
        surfaces(db, comparison)?,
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
    for pair in built_pairs(db, comparison)? {
        let function = &pair.functions[side as usize];
        if let Some(name) = pair.receiver().filter(|name| receivers.insert(*name)) {
            pieces.push(entries::receiver(name, function, false));
        }
        pieces.push(entries::call(pair, function));
    }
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
        let claims = prove::claims(db, comparison).as_ref()?;
        pieces.extend(prove::entries::pieces(pairs, claims, &translation));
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
        let clauses = contracts
            .of(&pair.functions[Side::New as usize])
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
