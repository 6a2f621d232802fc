//! Intended differences, each of which holds for one version of both sides' code.

use veq_queries::{Key, TaskName};

/// One `[[accept]]` table of the configuration.
#[derive(Clone, Debug, PartialEq, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Acceptance {
    name: String,
    /// The hash of both sides' code when it was accepted.
    code: String,
    reason: Option<String>,
    /// Each profile compiles to other code, so it has acceptances of its own.
    #[serde(default)]
    release: bool,
}

/// What the acceptances say about one pair.
#[derive(Clone, Debug, PartialEq)]
pub enum Standing {
    Unmentioned,
    Accepted {
        reason: Option<String>,
    },
    /// It was accepted for other code.
    Lapsed,
}

impl Standing {
    pub fn of(acceptances: &[Acceptance], name: &TaskName, code: Key) -> Standing {
        let mut named = acceptances
            .iter()
            .filter(|acceptance| acceptance.name == name.name)
            .peekable();
        if named.peek().is_none() {
            return Standing::Unmentioned;
        }
        let current = named.find(|acceptance| acceptance.code == code.short());
        current.map_or(Standing::Lapsed, |current| Standing::Accepted {
            reason: current.reason.clone(),
        })
    }
}

/// The acceptances that are for one profile.
pub fn for_profile(acceptances: &[Acceptance], release: bool) -> Vec<Acceptance> {
    acceptances
        .iter()
        .filter(|acceptance| acceptance.release == release)
        .cloned()
        .collect()
}
