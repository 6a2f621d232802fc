//! The entry points whose compiled code an edit cannot have changed. They are not compiled again.
//!
//! A side is compared with itself as it was last compiled, by the rules that compare two sides.

use super::{EntryCode, SideCode, depends_on_bodies, manner};
use crate::changes::{FEWEST_NARROWED_PAIRS, effect_on_side};
use crate::matching::Pair;
use crate::pieces::{built_pairs, surviving_pieces};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use veq_build::inventory::{earlier_inventory, inventory, inventory_key};
use veq_build::piece::Role;
use veq_build::surface::resolution_key;
use veq_core::{Key, Side};
use veq_db::persist::Persisted;
use veq_db::settings::Extent;
use veq_db::{Comparison, Db, Fallible};
use veq_items::changes::Changes;
use veq_items::words::words;

/// What still holds of a side's last build.
#[derive(Debug, PartialEq)]
pub struct Recalled {
    pub code: SideCode,
    /// The entry points that it says nothing of.
    pub stale: BTreeSet<Role>,
}

#[derive(Serialize, Deserialize)]
struct LastBuild {
    inputs: Inputs,
    code: SideCode,
}

/// What a side's entry points are compiled from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Inputs {
    /// The declarations, the codecs, the specification and the flags.
    shared: Key,
    inventory: Key,
    entries: BTreeMap<Role, Key>,
}

#[salsa::tracked]
pub fn recalled(db: &dyn Db, comparison: Comparison, side: Side) -> Fallible<Option<Recalled>> {
    let Some(now) = inputs(db, comparison, side).as_ref()? else {
        return Ok(None);
    };
    let last = persisted(db, comparison, side).load::<LastBuild>();
    let Some(last) = last.filter(|last| last.inputs.shared == now.shared) else {
        return Ok(None);
    };
    let mut current = now.entries.clone();
    current.retain(|role, piece| last.inputs.entries.get(role) == Some(piece));
    if last.inputs.inventory != now.inventory {
        let earlier = earlier_inventory(db, last.inputs.inventory);
        let (Some(before), Ok(after)) = (&earlier, inventory(db, comparison, side).as_ref()?)
        else {
            return Ok(None);
        };
        let changes = Changes::new([before, after]);
        let Some(changed) = changes.changed_functions() else {
            return Ok(None);
        };
        let pairs = built_pairs(db, comparison)?.into_iter();
        let pairs: HashMap<&str, &Pair> = pairs.map(|pair| (pair.name.as_str(), pair)).collect();
        let is_call_unchanged = |name: &str| {
            let effect = pairs
                .get(name)
                .and_then(|pair| effect_on_side(&changes, pair, side));
            effect.is_some_and(|effect| !effect.is_changed)
        };
        current.retain(|role, _| match (role, last.code.entries.get(role)) {
            (Role::Call(name), _) if !is_call_unchanged(name) => false,
            (_, Some(entry)) => !entry.may_reach(&changed),
            (_, None) => true,
        });
    }
    let mut code = last.code;
    code.entries.retain(|role, _| current.contains_key(role));
    for round in &mut code.rounds {
        round.retain(|(role, _)| !role.is_entry() || current.contains_key(role));
    }
    code.rounds.retain(|round| !round.is_empty());
    let stale = now
        .entries
        .keys()
        .filter(|role| !current.contains_key(role));
    Ok(Some(Recalled {
        code,
        stale: stale.cloned().collect(),
    }))
}

/// Notes a side's code for the next edit.
pub fn remember(db: &dyn Db, comparison: Comparison, side: Side, code: &SideCode) -> Fallible<()> {
    let Some(inputs) = inputs(db, comparison, side).as_ref()? else {
        return Ok(());
    };
    let mut messages = code.rounds.iter().flatten();
    if !messages.any(|(_, message)| depends_on_bodies(message)) {
        persisted(db, comparison, side).save(&LastBuild {
            inputs: inputs.clone(),
            code: code.clone(),
        });
    }
    Ok(())
}

/// `None` where the whole harness is always compiled.
#[salsa::tracked]
fn inputs(db: &dyn Db, comparison: Comparison, side: Side) -> Fallible<Option<Inputs>> {
    let rules = comparison.rules(db);
    if rules.extent != Extent::Changes
        || built_pairs(db, comparison)?.len() < FEWEST_NARROWED_PAIRS
        || inventory(db, comparison, side).as_ref()?.is_err()
    {
        return Ok(None);
    }
    let pieces = surviving_pieces(db, comparison, side, &[])?;
    let (entries, shared): (Vec<_>, Vec<_>) = pieces.iter().partition(|it| it.role.is_entry());
    let declarations = resolution_key(db, comparison, side)?;
    let settings = (manner(db, comparison)?, &rules.allow);
    let entries = entries
        .iter()
        .map(|piece| (piece.role.clone(), Key::of("piece", piece)));
    Ok(Some(Inputs {
        shared: Key::of("shared", &(declarations, shared, settings)),
        inventory: inventory_key(db, comparison, side)?,
        entries: entries.collect(),
    }))
}

fn persisted(db: &dyn Db, comparison: Comparison, side: Side) -> Persisted<'_> {
    Persisted::new(&**db.host(), "last build", &(comparison.identity(db), side))
}

impl EntryCode {
    /// Codecs and clauses call the user's code too, so this goes by what the IR reached.
    fn may_reach(&self, functions: &BTreeSet<&str>) -> bool {
        let mut names = self.reached.iter().flat_map(|(path, _)| words(path));
        names.any(|name| functions.contains(name))
    }
}
