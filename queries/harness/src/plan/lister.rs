//! Sorts pairs and sequences into a plan's tasks and what is unchanged.

use super::callers::Reachers;
use super::{Lockstep, Plan, Planned, Rechecks};
use crate::changes::{Change, Impact, Settled, impact};
use crate::code::side_code;
use crate::matching::{Pair, Unpaired, matching};
use crate::task::{Task, Tasks, has_sequences, takes_mut, tasks};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use veq_build::piece::Role;
use veq_build::rustc::Compiler;
use veq_build::source::source;
use veq_core::{Key, Side};
use veq_db::settings::Extent;
use veq_db::{Comparison, Db, Event, Fallible, Host, TaskName};
use veq_items::syntax::items::{ItemPath, Position};

pub fn list(db: &dyn Db, comparison: Comparison, plan: &mut Plan) -> Fallible<()> {
    let tasks = tasks(db, comparison).as_ref()?;
    let matching = matching(db, comparison).as_ref()?;
    let impact = impact(db, comparison).as_ref()?;
    let mut types = Vec::new();
    for side in Side::BOTH {
        let declared = source(db, comparison, side).as_ref()?.items.types.iter();
        types.push(declared.map(|it| (&it.path, &it.position)).collect());
    }
    let mut lister = Lister {
        host: &**db.host(),
        compiler: Compiler::new(db, comparison).key(),
        tasks,
        impact,
        same_code: HashMap::new(),
        reachers: Reachers::new(&matching.pairs, tasks),
        types,
    };
    if !tasks.by_name.is_empty() {
        lister.same_code = same_code(db, comparison, &matching.pairs)?;
    }
    lister.add_pairs(&matching.pairs, plan);
    lister.add_sequences(&matching.pairs, plan);
    if comparison.rules(db).extent == Extent::Audit {
        plan.warnings
            .extend(matching.functions().map(|pair| lister.audit(pair)));
    }
    Ok(())
}

/// For each pair that both sides have compiled, whether its code keys are equal.
fn same_code<'a>(
    db: &dyn Db,
    comparison: Comparison,
    pairs: &'a [Pair],
) -> Fallible<HashMap<&'a str, bool>> {
    let [old, new] = Side::BOTH.map(|side| side_code(db, comparison, side).as_ref());
    let (old, new) = (old?, new?);
    let compare = |pair: &'a Pair| {
        let role = Role::Call(pair.name.clone());
        Some((
            pair.name.as_str(),
            old.entries.get(&role)?.key == new.entries.get(&role)?.key,
        ))
    };
    Ok(pairs.iter().filter_map(compare).collect())
}

fn rechecks(task: &Task, pairs: &[&Pair]) -> Rechecks {
    let claim = task.harness.as_ref().ok().and_then(|it| it.claim.as_ref());
    let mut rechecks = Rechecks {
        is_for_debug_alone: claim.is_some_and(|claim| claim.must_panic),
        trials: BTreeSet::new(),
    };
    // Only a caller from outside can choose arguments that the code does not spell out.
    for pair in pairs.iter().filter(|pair| pair.functions[0].public) {
        if task.claim.is_none() {
            rechecks.trials.extend(&pair.functions[0].trials);
        }
    }
    rechecks
}

struct Lister<'a> {
    host: &'a dyn Host,
    compiler: Key,
    tasks: &'a Tasks,
    impact: &'a Impact,
    same_code: HashMap<&'a str, bool>,
    reachers: Reachers<'a>,
    /// For each side, where each type is declared.
    types: Vec<HashMap<&'a ItemPath, &'a Position>>,
}

impl Lister<'_> {
    /// Its key, if it is unchanged. Where its code has been compiled, that has the last word.
    fn unchanged(&self, pair: &Pair) -> Option<Key> {
        let differs = self.same_code.get(pair.name.as_str()) == Some(&false);
        match self.impact.pairs.get(pair.source())? {
            Change::None(key) if !differs => Some(Key::of("pair", &(self.compiler, key))),
            _ => None,
        }
    }

    /// What `lockstep` has proved of it.
    fn settled(&self, pair: &Pair) -> Option<&Settled> {
        self.impact.proved.get(pair.source())
    }

    /// Whether it was edited, and what else was that it reaches. With no word from the inventory,
    /// it is its own cause.
    fn causes(&self, pair: &Pair) -> (bool, Vec<String>) {
        match self.impact.pairs.get(pair.source()) {
            Some(Change::Reached { edited, because_of }) => (*edited, because_of.clone()),
            _ if self.same_code.get(pair.name.as_str()) == Some(&true) => (false, Vec::new()),
            _ => (true, Vec::new()),
        }
    }

    /// Whether another instance of its generic impl answers for it.
    fn is_needless(&self, pair: &Pair) -> bool {
        let name = TaskName {
            sequences: false,
            name: pair.source().into(),
        };
        if !self.impact.selection.has_pair(&pair.name) {
            return pair
                .functions
                .iter()
                .all(|function| function.reserve.is_some());
        }
        !self.tasks.by_name.contains_key(&name)
            && !self.tasks.mismatched.contains_key(pair.source())
    }

    fn add_pairs(&self, pairs: &[Pair], plan: &mut Plan) {
        for (order, pair) in pairs.iter().enumerate() {
            let name = TaskName {
                sequences: false,
                name: pair.name.clone(),
            };
            let positions = pair
                .functions
                .each_ref()
                .map(|function| function.signature.position.clone());
            let public = pair.functions[0].public;
            if pair.step.is_some() || self.is_needless(pair) {
                continue;
            }
            if let Some(key) = self.unchanged(pair) {
                plan.unchanged
                    .insert(name, Planned::unchanged(key, order, positions, public));
            } else if let Some(settled) = self.settled(pair) {
                let (edited, because_of) = self.causes(pair);
                let key = Key::of("pair", &(self.compiler, settled.key));
                if settled.is_new {
                    self.host.note(Event::Proved(name.clone(), key));
                }
                let planned = Planned {
                    edited,
                    because_of,
                    lockstep: Some(Lockstep::Settled(settled.verdict.clone())),
                    ..Planned::unchanged(key, order, positions, public)
                };
                plan.tasks.insert(name, planned);
            } else if let Some(how) = self.tasks.mismatched.get(&pair.name) {
                let unpaired = Unpaired {
                    name: pair.name.clone(),
                    side: Side::Old,
                    reason: how.clone(),
                    is_gap: public,
                };
                plan.unpaired.push((unpaired, positions[0].clone()));
            } else if let Some(task) = self.tasks.by_name.get(&name) {
                let (edited, because_of) = self.causes(pair);
                let reserve = self
                    .impact
                    .reserves
                    .get(&pair.name)
                    .cloned()
                    .map(Lockstep::Reserve);
                let obstacle = self
                    .impact
                    .obstacles
                    .get(pair.source())
                    .cloned()
                    .map(Lockstep::Obstacle);
                let planned = Planned {
                    key: task.key,
                    code: task.code,
                    order,
                    positions,
                    public,
                    callers: self.reachers.callers(pair),
                    edited,
                    because_of,
                    rechecks: rechecks(task, &[pair]),
                    lockstep: reserve.or(obstacle),
                };
                plan.tasks.insert(name, planned);
            }
        }
    }

    fn add_sequences(&self, pairs: &[Pair], plan: &mut Plan) {
        let mut by_type: BTreeMap<&str, (usize, Vec<&Pair>)> = BTreeMap::new();
        for (order, pair) in pairs.iter().enumerate() {
            if let Some(name) = pair.sequenced_type().filter(|_| !self.is_needless(pair)) {
                by_type
                    .entry(name)
                    .or_insert((order, Vec::new()))
                    .1
                    .push(pair);
            }
        }
        for (name, (order, methods)) in by_type {
            let name = TaskName {
                sequences: true,
                name: name.into(),
            };
            let positions = [0, 1].map(|side| {
                let function = &methods[0].functions[side];
                let path = function
                    .owner
                    .as_ref()
                    .and_then(|owner| owner.definition.as_ref());
                let declared = path.and_then(|path| self.types[side].get(path));
                declared
                    .copied()
                    .unwrap_or(&function.signature.position)
                    .clone()
            });
            let keys: Option<Vec<Key>> = methods.iter().map(|pair| self.unchanged(pair)).collect();
            let task = self.tasks.by_name.get(&name);
            let is_mutated = methods.iter().any(|pair| takes_mut(pair));
            if task.is_none() && !(is_mutated && has_sequences(methods.iter().copied())) {
                continue;
            }
            if let Some(keys) = keys {
                let planned =
                    Planned::unchanged(Key::of("sequences", &keys), order, positions, true);
                plan.unchanged.insert(name, planned);
                continue;
            }
            let changed =
                Vec::from_iter(methods.iter().filter(|pair| self.unchanged(pair).is_none()));
            let mut because_of = BTreeSet::new();
            for pair in &changed {
                let (edited, causes) = self.causes(pair);
                because_of.extend(causes);
                if edited {
                    because_of.insert(pair.source().into());
                }
            }
            let settled: Option<Vec<_>> = changed.iter().map(|pair| self.settled(pair)).collect();
            let mut planned = match (settled, task) {
                (Some(settled), _) => {
                    let keys = Vec::from_iter(settled.iter().map(|it| it.key));
                    let key = Key::of("sequences", &(self.compiler, keys));
                    if settled.iter().any(|it| it.is_new) {
                        self.host.note(Event::Proved(name.clone(), key));
                    }
                    Planned {
                        lockstep: Some(Lockstep::Settled(settled[0].verdict.clone())),
                        ..Planned::unchanged(key, order, positions, true)
                    }
                }
                (None, Some(task)) => Planned {
                    code: task.code,
                    rechecks: rechecks(task, &methods),
                    ..Planned::unchanged(task.key, order, positions, true)
                },
                (None, None) => continue,
            };
            planned.because_of = because_of.into_iter().collect();
            plan.tasks.insert(name, planned);
        }
    }

    /// What the inventory and the code keys each say of a pair.
    fn audit(&self, pair: &Pair) -> String {
        let inventory = match self.impact.pairs.get(pair.source()) {
            Some(Change::None(_)) => "unchanged",
            Some(Change::Reached { .. }) => "changed",
            None => "missing",
        };
        let keys = match self.same_code.get(pair.name.as_str()) {
            Some(true) => "equal",
            Some(false) => "different",
            None => "missing",
        };
        format!("audit: inventory {inventory}, keys {keys}: {}", pair.name)
    }
}
