//! What a verdict rests on, in terms that users know: their functions and their clauses.

use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use veq_core::{Key, Side};
use veq_db::{Comparison, Db, Fallible, TaskName};
use veq_harness::code::side_code;
use veq_harness::matching::matching;
use veq_harness::pieces::surviving_translation;
use veq_harness::plan::is_unchanged;
use veq_harness::specification::Contracts;
use veq_harness::task::task;

/// Starts the names that veq makes up, such as those of a translated specification.
const GENERATED: &str = "__veq";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Basis {
    /// On each side, the user's functions that are reached, each with the hash of its body.
    pub bodies: [BTreeMap<String, Key>; 2],
    pub precondition: Vec<Clause>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Clause {
    /// Among sequences, the method that it is a precondition of.
    pub method: Option<String>,
    pub written: String,
    /// As Rust, or why it could not be translated.
    pub translated: Result<String, String>,
}

/// Parses both sides, unless that has been done.
pub fn basis(db: &dyn Db, comparison: Comparison, name: &TaskName) -> Fallible<Basis> {
    if is_unchanged(db, comparison, name.clone())? {
        return Ok(Basis::default());
    }
    let Some(task) = task(db, comparison, name.clone()).as_ref()? else {
        return Ok(Basis::default());
    };
    let bodies = task.entries.each_ref().map(|entries| {
        // Instances of one generic function can share a name.
        let mut instances: BTreeMap<&String, BTreeSet<Key>> = BTreeMap::new();
        let reached = entries.iter().flat_map(|entry| &entry.reached);
        for (function, body) in reached.filter(|(function, _)| !function.contains(GENERATED)) {
            instances.entry(function).or_default().insert(*body);
        }
        let joined = instances.into_iter();
        joined
            .map(|(function, bodies)| (function.clone(), Key::of("bodies", &bodies)))
            .collect()
    });
    let precondition = preconditions(db, comparison).as_ref()?.get(name);
    Ok(Basis {
        bodies,
        precondition: precondition.cloned().unwrap_or_default(),
    })
}

impl Basis {
    /// As for a pair that is unchanged.
    pub fn is_empty(&self) -> bool {
        self.bodies.iter().all(BTreeMap::is_empty)
    }

    /// The clauses as written. The names in a translation change with unrelated edits.
    pub fn written(&self) -> impl Iterator<Item = &String> {
        self.precondition.iter().map(|clause| &clause.written)
    }
}

#[salsa::tracked]
fn preconditions(db: &dyn Db, comparison: Comparison) -> Fallible<BTreeMap<TaskName, Vec<Clause>>> {
    let code = side_code(db, comparison, Side::New).as_ref()?;
    let translation = surviving_translation(db, comparison, &code.rounds)?;
    let contracts = Contracts::new(&translation);
    // Laying a clause out is slow, and the instances of a generic impl share theirs.
    let mut readable = HashMap::new();
    let mut all: BTreeMap<TaskName, Vec<Clause>> = BTreeMap::new();
    for pair in matching(db, comparison).as_ref()?.functions() {
        let contract = contracts.of(&pair.functions[Side::New as usize]);
        for clause in contract.into_iter().flat_map(|contract| &contract.requires) {
            let translated = clause.check.as_ref().map_err(String::clone).map(|check| {
                let text = readable.entry(check).or_insert_with(|| check.readable());
                text.trim_end().to_string()
            });
            let mut add = |sequences: bool, name: &str| {
                let name = name.into();
                let clauses = all.entry(TaskName { sequences, name }).or_default();
                clauses.push(Clause {
                    method: sequences.then(|| pair.name.clone()),
                    written: clause.text.clone(),
                    translated: translated.clone(),
                });
            };
            add(false, &pair.name);
            if let Some(receiver) = pair.receiver().filter(|_| pair.functions[0].public) {
                add(true, receiver);
            }
        }
    }
    Ok(all)
}
