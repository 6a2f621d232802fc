//! What `proved` and `bounded` rest on. Only this crate can make one.

use crate::trace::ClauseId;
use std::collections::BTreeMap;
use veq_core::{Key, Verdict};
use veq_lockstep::Simulation;

/// Limits on the inputs, such as their `length`.
pub type Bounds = BTreeMap<String, u64>;

/// That the sides of a harness agree, or that its claim holds, on every input that meets some clauses
/// and is within some bounds.
#[derive(Clone, Debug)]
pub struct Proof {
    pub(crate) clauses: Vec<ClauseId>,
    pub(crate) bounds: Bounds,
    pub(crate) may_panic: bool,
    /// For people, as (label, text).
    pub(crate) facts: Vec<(String, String)>,
}

impl Proof {
    /// Each key must cover all the code that its side can run.
    pub fn by_equal_keys([old, new]: [Key; 2]) -> Option<Proof> {
        (old == new).then(|| Proof::bare(Bounds::new()))
    }

    /// For a pair of which every change that it reaches is covered by one of these simulations, as is
    /// all that those rest on.
    pub fn by_simulations<'a>(all: impl IntoIterator<Item = &'a Simulation>) -> Option<Proof> {
        all.into_iter().next().map(|_| Proof::bare(Bounds::new()))
    }

    /// Takes the word of a tool that the user has chosen to trust, if that is `proved` or `bounded`.
    pub fn on_trust(word: &Verdict) -> Option<Proof> {
        match word {
            Verdict::Proved => Some(Proof::bare(Bounds::new())),
            Verdict::Bounded { bounds } => Some(Proof::bare(bounds.clone())),
            _ => None,
        }
    }

    pub fn verdict(&self) -> Verdict {
        if self.is_whole() {
            return Verdict::Proved;
        }
        Verdict::Bounded {
            bounds: self.bounds.clone(),
        }
    }

    /// Whether it has no bounds.
    pub fn is_whole(&self) -> bool {
        self.bounds.is_empty()
    }

    /// The clauses that it assumes.
    pub fn clauses(&self) -> &[ClauseId] {
        &self.clauses
    }

    /// Whether it leaves open that both sides panic on some input.
    pub fn may_panic(&self) -> bool {
        self.may_panic
    }

    pub fn facts(&self) -> &[(String, String)] {
        &self.facts
    }

    fn bare(bounds: Bounds) -> Proof {
        Proof {
            clauses: Vec::new(),
            bounds,
            may_panic: true,
            facts: Vec::new(),
        }
    }
}
