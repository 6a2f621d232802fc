//! Proves that two functions do the same from any state, by running their MIR in lockstep.
//!
//! It builds no input and runs nothing natively, and generic code stays generic. `docs/lockstep.md`
//! says what is proved, and why each rule is sound.

mod agree;
mod algebra;
mod cuts;
mod explore;
mod facts;
mod guess;
mod library;
mod machine;
mod origins;
mod pair;
mod question;
mod side;
mod standard;
mod stop;
mod thread;
mod value;

pub use library::{INLINING, Library, SOURCES};
pub use question::Question;
pub use side::Side;

use explore::{Explorer, Parting};
use machine::{Effort, Machine, Policy};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use thread::Source;
use veq_core::work::Budget;
use veq_mir::Spot;

/// How often a proof is tried again with other calls looked into.
const MOST_ATTEMPTS: usize = 24;

/// That two items do the same from every state and for every generic argument, if all that they
/// rest on does. Only this crate can make one, or the store that has kept it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Simulation {
    assumed: BTreeSet<String>,
    inlined: [BTreeSet<usize>; 2],
    serves_callers: bool,
}

impl Simulation {
    /// Whether a function or a constant of this name may have been taken to be the same on both sides.
    pub fn assumes(&self, name: &str) -> bool {
        self.assumed.contains(name)
    }

    /// The items of a side whose bodies were run, its own among them.
    pub fn inlined(&self, side: usize) -> impl Iterator<Item = usize> {
        self.inlined[side].iter().copied()
    }

    /// False if a caller may tell the two apart: one that outlives a panic, or one that passes an
    /// iterator whose provided methods do something of their own.
    pub fn serves_callers(&self) -> bool {
        self.serves_callers
    }
}

/// Why there is no proof. That is no difference, as no caller may be able to reach the state.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Obstacle {
    pub reason: String,
    /// Where each side was.
    pub spots: Option<[Spot; 2]>,
    /// Some of what the arguments met on the way there.
    pub conditions: Vec<String>,
    /// The numbers in arguments that may lead there.
    pub hints: Vec<u128>,
}

impl Obstacle {
    pub fn without_numbers(self) -> Obstacle {
        Obstacle {
            conditions: Vec::new(),
            hints: Vec::new(),
            ..self
        }
    }
}

impl From<String> for Obstacle {
    fn from(reason: String) -> Obstacle {
        Obstacle {
            reason,
            ..Obstacle::default()
        }
    }
}

pub fn prove(question: &Question, budget: &Budget) -> Result<Simulation, Obstacle> {
    let mut policy = Policy::default();
    let mut obstacle = Obstacle::default();
    for _ in 0..MOST_ATTEMPTS {
        let mut explorer = Explorer::new(Machine::new(question, &policy, budget));
        let parting = match attempt(&mut explorer) {
            Ok(()) => {
                return Ok(Simulation {
                    assumed: explorer.machine.assumed,
                    inlined: explorer.machine.inlined,
                    serves_callers: !explorer.is_open_after_panic
                        && !explorer.has_renamed_result
                        && !explorer.machine.trusts_iterators,
                });
            }
            Err(parting) => parting,
        };
        let has_cuts = !explorer.cuts.is_empty();
        // An attempt that is cut short, or fails inside what is unchanged, says less than the one before.
        if !budget.is_spent() && !parting.is_astray || obstacle.spots.is_none() {
            obstacle = parting.describe(&mut explorer.machine);
        }
        let passed_over = explorer.machine.passed_over;
        if budget.is_spent() || !revise(&mut policy, &parting, passed_over, has_cuts) {
            break;
        }
    }
    Err(obstacle)
}

fn attempt(explorer: &mut Explorer) -> Result<(), Parting> {
    let machine = &mut explorer.machine;
    let question = machine.question;
    let mut root = |side: usize| {
        let code = question.sides[side];
        let definition = code.definition(question.items[side])?;
        let generics = definition.outer_generics.iter().chain(&definition.generics);
        let generics = Vec::from_iter(generics.map(String::as_str));
        if side > 0 && generics != machine.parameters {
            return None;
        }
        machine.parameters = generics;
        machine.inlined[side].insert(definition.item);
        let id = code.program.at_offset(definition.offset)?;
        machine.instance(Source::Side(side), id, Vec::new()).ok()
    };
    let Some((old, new)) = root(0).zip(root(1)) else {
        let reason = "their generic parameters differ, or their MIR cannot be read";
        return Err(Parting::new(&stop::Stop::Parted(reason)));
    };
    explorer.explore([old, new])?;
    let mut ambiguous = question
        .sides
        .iter()
        .flat_map(|it| &it.definitions.ambiguous);
    if ambiguous.any(|name| explorer.machine.assumed.contains(name)) {
        return Err(Parting::new(&stop::Stop::Parted(
            "one name stands for two items",
        )));
    }
    Ok(())
}

/// Changes the policy by what went wrong. False if nothing is left to try.
fn revise(
    policy: &mut Policy,
    parting: &Parting,
    passed_over: BTreeSet<String>,
    has_cuts: bool,
) -> bool {
    if parting.is_unowned && !std::mem::replace(&mut policy.ignores_ownership, true) {
        return true;
    }
    if let Some(callee) = parting.entered.first() {
        return policy.folded.insert(callee.name().into());
    }
    let expandable = parting.events.iter().filter(|it| it.body_size.is_some());
    if let Some(smallest) = expandable.min_by_key(|event| event.body_size) {
        return policy.expanded.insert(smallest.callee.name().into());
    }
    policy.effort = match policy.effort {
        Effort::Quick if has_cuts => Effort::Precise,
        Effort::Precise if has_cuts => Effort::Bounds,
        _ if passed_over.is_empty() => return false,
        _ => {
            policy.expanded.extend(passed_over);
            Effort::Quick
        }
    };
    true
}
