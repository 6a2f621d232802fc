//! What a backend answers. These types are stored, so a change to them is a change of format.

use crate::Side;
use crate::harness::Case;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// What users list in `components`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Component {
    Identical,
    Pbt,
    Bmc,
    DiffFuzz,
    Kani,
    Alive2,
    Lockstep,
}

/// One component's finding about one harness.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    pub component: Component,
    pub verdict: Verdict,
    pub seconds: f64,
    pub cases: Option<Cases>,
    /// A case that is known to meet the whole precondition, which rules out vacuity.
    pub witness: Option<Case>,
    /// Anything else worth showing, as (label, text): solver time, assumptions, limits reached.
    pub facts: Vec<(String, String)>,
    /// Whether a clock or a killed process may have decided it, so that nothing may store it.
    #[serde(skip)]
    pub is_unrepeatable: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Verdict {
    Proved,
    /// Proved for inputs within these bounds, such as `length` and `iterations`.
    Bounded {
        bounds: BTreeMap<String, u64>,
    },
    Tested,
    Different(Counterexample),
    Undefined {
        case: Case,
        input: Vec<(String, String)>,
        side: Side,
        what: String,
        place: Option<Place>,
    },
    /// No input meets this clause together with those before it.
    Vacuous {
        clause: String,
    },
    /// `suspect` is set when something speaks against the pair, such as one side never finishing:
    /// weaker evidence from another component then does not make it pass.
    Unknown {
        reason: String,
        suspect: bool,
    },
}

/// An input on which the compiled sides were seen to differ.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Counterexample {
    pub case: Case,
    /// From [`Harness::show_input`](crate::Harness::show_input).
    pub input: Vec<(String, String)>,
    /// Such as `returned (), self = [1]` or `panicked: bit index out of range`.
    pub outcomes: [String; 2],
    /// Where long outcomes first differ, such as `self[4095] is 0 in old and 1 in new`.
    pub detail: Option<String>,
}

impl Counterexample {
    pub fn differs_only_in_printing(&self) -> bool {
        let detail = self.detail.as_deref().unwrap_or_default();
        let [old, new] = self
            .outcomes
            .each_ref()
            .map(|it| it.split(", printed \"").next());
        detail.starts_with("from byte ") || old == new && self.outcomes[0] != self.outcomes[1]
    }
}

/// A line of a side's source.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Place {
    pub file: String,
    pub line: u32,
    /// From 1, or 0 if it is not known.
    pub column: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cases {
    /// Met the whole precondition, and returned on both sides.
    pub compared: u64,
    pub rejected: u64,
    pub both_panicked: u64,
    /// Exhausted time, stack or memory, or left a clause undecided.
    pub set_aside: u64,
}

impl Component {
    pub const ALL: [Component; 7] = {
        use Component::*;
        [Identical, Lockstep, Pbt, Bmc, DiffFuzz, Kani, Alive2]
    };

    pub fn name(self) -> &'static str {
        [
            "identical",
            "pbt",
            "bmc",
            "difffuzz",
            "kani",
            "alive2",
            "lockstep",
        ][self as usize]
    }
}

impl Evidence {
    pub fn new(component: Component, verdict: Verdict) -> Evidence {
        Evidence {
            component,
            verdict,
            seconds: 0.0,
            cases: None,
            witness: None,
            facts: Vec::new(),
            is_unrepeatable: false,
        }
    }
}

impl Verdict {
    pub fn unknown(reason: impl Into<String>) -> Verdict {
        Verdict::Unknown {
            reason: reason.into(),
            suspect: false,
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Verdict::Proved => "proved",
            Verdict::Bounded { .. } => "bounded",
            Verdict::Tested => "tested",
            Verdict::Different(_) => "different",
            Verdict::Undefined { .. } => "undefined",
            Verdict::Vacuous { .. } => "vacuous",
            Verdict::Unknown { .. } => "unknown",
        }
    }

    /// Whether this shows a fault.
    pub fn is_refuted(&self) -> bool {
        matches!(self, Verdict::Different(_) | Verdict::Undefined { .. })
    }

    /// Whether no larger budget could change it.
    pub fn is_final(&self) -> bool {
        self.is_refuted() || matches!(self, Verdict::Proved | Verdict::Vacuous { .. })
    }
}
