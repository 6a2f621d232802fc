//! Matches the items of the two sides, wherever they are written.

use super::item::{Item, ItemKind, Visibility};
use super::tokens::hash_of;
use std::collections::{HashMap, VecDeque};
use veq_core::Side;

/// Items are given by their indices.
#[derive(Clone, Copy, Debug)]
pub enum Change {
    Edited([usize; 2]),
    /// An item of one side alone.
    Lone(Side, usize),
}

#[derive(Default)]
pub struct Pairing {
    pub changes: Vec<Change>,
    /// The items that are the same on both sides.
    pub same: Vec<[usize; 2]>,
}

/// What two items must share to be matched, beside their kinds and names.
#[derive(Clone, Copy, Hash)]
enum Shared {
    Module,
    Header,
    Condition,
    Contents,
}

/// From the closest match to the loosest. An item is taken as moved only if its place has no other.
const ROUNDS: [&[Shared]; 7] = {
    use Shared::*;
    [
        &[Module, Condition, Contents],
        &[Module, Header, Condition],
        &[Condition, Contents],
        &[Module, Header],
        &[Module],
        &[Condition],
        &[],
    ]
};

pub fn pair(sides: [&[Item]; 2]) -> Pairing {
    let contents = sides.map(|items| Vec::from_iter(items.iter().map(fingerprint)));
    let mut left = sides.map(|items| Vec::from_iter(0..items.len()));
    let mut pairing = Pairing::default();
    for round in ROUNDS {
        let key =
            |side: usize, index: usize| key(&sides[side][index], contents[side][index], round);
        let mut waiting: HashMap<u64, VecDeque<usize>> = HashMap::new();
        for &new in &left[1] {
            waiting.entry(key(1, new)).or_default().push_back(new);
        }
        left[0].retain(|&old| {
            let Some(new) = waiting.get_mut(&key(0, old)).and_then(VecDeque::pop_front) else {
                return true;
            };
            if contents[0][old] == contents[1][new] {
                pairing.same.push([old, new]);
            } else {
                pairing.changes.push(Change::Edited([old, new]));
            }
            false
        });
        left[1] = waiting.into_values().flatten().collect();
        left[1].sort_unstable();
    }
    for (side, left) in Side::BOTH.into_iter().zip(left) {
        let lone = left.into_iter().map(|index| Change::Lone(side, index));
        pairing.changes.extend(lone);
    }
    pairing
}

fn fingerprint(item: &Item) -> u64 {
    let segments = item.contents.segments.iter();
    hash_of(&Vec::from_iter(segments.map(|it| (it.hash, &it.condition))))
}

fn key(item: &Item, contents: u64, round: &[Shared]) -> u64 {
    let owner = item.owner.as_deref();
    let part = |shared: &Shared| match shared {
        Shared::Module => hash_of(&item.module),
        Shared::Header => hash_of(&owner.map(|owner| owner.identity)),
        Shared::Condition => hash_of(&item.condition),
        Shared::Contents => contents,
    };
    // The imports of one module have nothing to do with those of another.
    let is_import = item.kind == ItemKind::Import;
    let home = (is_import && item.visibility == Visibility::Private).then_some(&item.module);
    let is_export = is_import && item.visibility == Visibility::Public;
    let owner = owner.map(|owner| (&owner.name, &owner.trait_name));
    let parts = Vec::from_iter(round.iter().map(part));
    hash_of(&(item.kind, &item.name, owner, home, is_export, parts))
}
