//! The keys under which proofs, layouts and witnesses are stored.
//!
//! A proof's key covers the code that it ran, and of each callee that it did not run, only the
//! lemma. So it stands after an edit that leaves that lemma as it was.

use super::Context;
use crate::statement::Lemma;
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeSet;
use std::sync::Arc;
use veq_core::{Case, Harness, Side};
use veq_ir::labelled_key;

/// In bytes. A damaged length must not be allocated.
const LARGEST_RECORD: usize = 1 << 28;

pub type Key = [u8; 32];

/// Where proofs outlive a run. It must keep those of other checkers and toolchains apart.
pub trait Store: Send + Sync {
    fn load(&self, key: Key) -> Option<Vec<u8>>;
    fn save(&self, key: Key, record: Vec<u8>);
}

impl Context<'_> {
    /// Keeps a case that meets the precondition, for as long as the clauses and the constructor stay.
    pub fn keep_witness(&self, harness: &Harness, witness: &Case) {
        if let Ok(code) = self.admission_key(harness, true) {
            // A later step may be admitted only because of what an earlier one does.
            let steps = witness.steps.iter().take(1).cloned().collect();
            self.save(
                key(&("witness", harness, code)),
                &Case {
                    steps,
                    receiver: witness.receiver.clone(),
                },
            );
        }
    }

    pub fn witness(&self, harness: &Harness) -> Option<Case> {
        self.load(key(&(
            "witness",
            harness,
            self.admission_key(harness, true).ok()?,
        )))
    }

    /// The key of the clauses' code and, if `builds`, of the constructor's.
    pub(super) fn admission_key(&self, harness: &Harness, builds: bool) -> Result<Key, String> {
        let clauses =
            crate::trace::clauses(harness).filter_map(|(_, clause)| clause.entry.as_deref().ok());
        let builder = harness
            .receiver
            .iter()
            .filter(|_| builds)
            .map(|receiver| &*receiver.entry);
        self.code_key(
            &[Vec::new(), clauses.chain(builder).collect()],
            &[],
            &Default::default(),
        )
    }

    /// The key of what some functions reach on each side. One that has a lemma counts by that
    /// alone, unless it was `run`.
    pub(super) fn code_key(
        &self,
        roots: &[Vec<&str>; 2],
        lemmas: &[Arc<Lemma>],
        run: &[BTreeSet<String>; 2],
    ) -> Result<Key, String> {
        let mut labels: FxHashMap<_, Vec<(usize, usize)>> = FxHashMap::default();
        for (position, lemma) in lemmas.iter().enumerate() {
            for (side, symbol, target) in self.targets(lemma) {
                if !run[side as usize].contains(&lemma.targets[side as usize][target].symbol) {
                    labels
                        .entry((side, symbol))
                        .or_default()
                        .push((position, target));
                }
            }
        }
        let [old, new] = Side::BOTH.map(|side| {
            let program = self.programs[side as usize];
            let roots: Option<Vec<_>> = roots[side as usize]
                .iter()
                .map(|name| program.lookup(name))
                .collect();
            let label = |symbol| labels.get(&(side, symbol)).map(|label| key(label).into());
            labelled_key(program, &roots?, &label).ok().map(Key::from)
        });
        Ok(key(&old.zip(new).ok_or("its code cannot be read")?))
    }

    pub(super) fn load<T: DeserializeOwned>(&self, key: Key) -> Option<T> {
        decode(&self.store.load(key)?)
    }

    pub(super) fn save(&self, key: Key, value: &impl Serialize) {
        if !self.is_cut_short() {
            self.store.save(key, encode(value));
        }
    }
}

pub fn decode<T: DeserializeOwned>(record: &[u8]) -> Option<T> {
    let config = bincode::config::standard().with_limit::<LARGEST_RECORD>();
    Some(bincode::serde::decode_from_slice(record, config).ok()?.0)
}

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    bincode::serde::encode_to_vec(value, bincode::config::standard())
        .expect("records are plain data")
}

pub fn key(value: &impl Serialize) -> Key {
    blake3::hash(&encode(value)).into()
}
