//! One verdict for each task, from all the builds that have checked it: the weakest.

use super::Entry;
use std::sync::Arc;
use veq_core::{Verdict, facts};
use veq_verdicts::outcome::Outcome;

/// The label of the arguments that a proof does not cover, and that were tested.
const ALSO_TESTED: &str = "also tested at";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    Refuted,
    Suspect,
    Unknown,
    Tested,
    Bounded,
    Proved,
}

impl Entry {
    /// Whether this verdict of a recheck must be reported in place of an earlier one. At awkward
    /// arguments, only what speaks against the pair is: they may well allow no call at all.
    pub fn overrules(&self, earlier: &Entry) -> bool {
        let own = strength(&self.outcome.verdict);
        if self.variation.trial.is_some() && own > Strength::Suspect {
            return false;
        }
        own < strength(&earlier.outcome.verdict) || earlier.is_unchanged() && !self.is_unchanged()
    }

    /// Takes in the verdict of a recheck.
    pub fn merge(&mut self, mut later: Entry) {
        let cached = self.cached && later.cached;
        let is_same_arguments = self.variation.trial == later.variation.trial;
        if is_same_arguments && self.outcome.has_reached_every_change() {
            Arc::make_mut(&mut self.outcome).limit_reach_to(&later.outcome);
        } else if is_same_arguments && later.outcome.has_reached_every_change() {
            Arc::make_mut(&mut later.outcome).limit_reach_to(&self.outcome);
        }
        if later.overrules(self) || is_same_arguments && later.is_weaker_than(self) {
            *self = Entry {
                order: self.order,
                ..later
            };
        } else if is_same_arguments {
            narrow(Arc::make_mut(&mut self.outcome), &later.outcome);
        } else {
            add_arguments(Arc::make_mut(&mut self.outcome), &later.outcome);
        }
        self.cached = cached;
    }

    fn is_weaker_than(&self, other: &Entry) -> bool {
        strength(&self.outcome.verdict) < strength(&other.outcome.verdict)
    }
}

/// Leaves the bounds within which both outcomes hold.
fn narrow(outcome: &mut Outcome, other: &Outcome) {
    if let Verdict::Bounded { bounds } = &mut outcome.verdict
        && let Verdict::Bounded { bounds: others } = &other.verdict
    {
        for (name, &other) in others {
            let bound = bounds.entry(name.clone()).or_insert(other);
            *bound = other.min(*bound);
        }
    }
}

/// Notes the arguments at which a trial has passed.
fn add_arguments(outcome: &mut Outcome, trial: &Outcome) {
    let found = strength(&trial.verdict);
    let Some(arguments) = trial.arguments().filter(|_| found >= Strength::Tested) else {
        return;
    };
    let is_covered = match (&outcome.verdict, &trial.verdict) {
        (Verdict::Bounded { bounds }, Verdict::Bounded { bounds: others }) => {
            let mut others = others.iter();
            others.all(|(name, other)| bounds.get(name).is_some_and(|own| own <= other))
        }
        (verdict, _) => *verdict == Verdict::Tested,
    };
    let label = if is_covered {
        facts::ARGUMENTS
    } else {
        ALSO_TESTED
    };
    match outcome.facts.iter_mut().find(|(own, _)| own == label) {
        Some((_, text)) if text.split("; ").any(|known| known == arguments) => {}
        Some((_, text)) => *text += &format!("; {arguments}"),
        None => outcome.facts.push((label.into(), arguments.into())),
    }
}

fn strength(verdict: &Verdict) -> Strength {
    match verdict {
        Verdict::Different(_) | Verdict::Undefined { .. } => Strength::Refuted,
        Verdict::Unknown { suspect: true, .. } => Strength::Suspect,
        Verdict::Unknown { .. } | Verdict::Vacuous { .. } => Strength::Unknown,
        Verdict::Tested => Strength::Tested,
        Verdict::Bounded { .. } => Strength::Bounded,
        Verdict::Proved => Strength::Proved,
    }
}
