//! The part of a large harness that is compiled after an edit.

use super::recall::recalled;
use crate::api::apis;
use crate::changes::{effect, needed_apis};
use crate::matching::Pair;
use crate::pieces::built_pairs;
use serde::Serialize;
use std::collections::BTreeSet;
use veq_build::inventory::inventory;
use veq_build::piece::Role;
use veq_core::Side;
use veq_db::{Comparison, Db, Fallible};
use veq_items::changes::{Changes, Effect};

/// The stale entry points of both sides, and all else that their checks use.
#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Batch {
    pairs: BTreeSet<String>,
    receivers: BTreeSet<String>,
    apis: BTreeSet<String>,
}

impl Batch {
    pub fn has(&self, role: &Role) -> bool {
        match role {
            Role::Call(name) | Role::Clause(name, _) => self.pairs.contains(name),
            Role::Receiver(name) => self.receivers.contains(name),
            Role::Maker(name, _) | Role::Observer(name, _) => self.apis.contains(name),
            Role::Import(_) | Role::Codec(_) | Role::Specification(_) => true,
        }
    }

    fn add(&mut self, role: &Role) {
        let (names, name) = match role {
            Role::Call(name) | Role::Clause(name, _) => (&mut self.pairs, name),
            Role::Receiver(name) => (&mut self.receivers, name),
            Role::Maker(name, _) | Role::Observer(name, _) => (&mut self.apis, name),
            Role::Import(_) | Role::Codec(_) | Role::Specification(_) => return,
        };
        names.insert(name.clone());
    }
}

/// `None` if the whole harness is compiled.
#[salsa::tracked]
pub fn edited_batch(db: &dyn Db, comparison: Comparison) -> Fallible<Option<Batch>> {
    let mut batch = Batch::default();
    let mut inventories = Vec::new();
    for side in Side::BOTH {
        let Some(recalled) = recalled(db, comparison, side).as_ref()? else {
            return Ok(None);
        };
        recalled.stale.iter().for_each(|role| batch.add(role));
        inventories.extend(inventory(db, comparison, side).as_ref()?);
    }
    let [old, new] = inventories[..] else {
        return Ok(None);
    };
    let changes = Changes::new([old, new]);
    let pairs = built_pairs(db, comparison)?;
    let Some(members) = with_callees_and_sequences(&changes, &pairs, &batch.pairs) else {
        return Ok(None);
    };
    // rustc's cache has the rest of the whole harness.
    if members.len() > pairs.len() / 2 {
        return Ok(None);
    }
    let mut effects = Vec::new();
    for (pair, effect) in members {
        batch.pairs.insert(pair.name.clone());
        batch.receivers.extend(pair.receiver().map(String::from));
        effects.push(Some(effect));
    }
    let apis = apis(db, comparison).as_ref()?;
    batch.apis.extend(needed_apis(&changes, effects, apis));
    Ok(Some(batch))
}

/// The named pairs, those that may be their lemmas, and those that share sequences with any of them.
/// `None` if it is not known what one of them calls.
fn with_callees_and_sequences<'a>(
    changes: &Changes,
    pairs: &[&'a Pair],
    names: &BTreeSet<String>,
) -> Option<Vec<(&'a Pair, Effect)>> {
    let mut others: Vec<_> = pairs.iter().map(|&it| (it, effect(changes, it))).collect();
    let mut members = Vec::new();
    let mut reached = changes.nothing_reached();
    let mut sequenced = BTreeSet::new();
    loop {
        let is_needed = |(pair, effect): &mut (&Pair, Option<Effect>)| {
            names.contains(&pair.name)
                || pair
                    .sequenced_type()
                    .is_some_and(|it| sequenced.contains(it))
                || effect
                    .iter()
                    .flat_map(|it| &it.own)
                    .any(|id| reached.contains(*id))
        };
        let needed: Vec<_> = others.extract_if(.., is_needed).collect();
        if needed.is_empty() {
            return Some(members);
        }
        for (pair, effect) in needed {
            let effect = effect?;
            changes.reach(&effect.roots, &mut reached);
            sequenced.extend(pair.sequenced_type());
            members.push((pair, effect));
        }
    }
}
