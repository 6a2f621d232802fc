//! The other builds in which a comparison's verdicts are checked again.

use serde::Serialize;
use veq_core::Component;
use veq_core::Trial;
use veq_db::settings::{Checks, Profile, Rules};

/// A trial gets this part of a function's budget.
const TRIAL_PARTS: u32 = 3;

/// How a build departs from the one that the user asked for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Variation {
    /// The release profile, after debug.
    pub release: bool,
    pub trial: Option<Trial>,
    /// With the Kani harnesses that are under `cfg(test)`.
    pub tests: bool,
}

impl Variation {
    pub fn profile(self, asked: &Profile) -> Profile {
        Profile {
            release: asked.release || self.release,
            tests: self.tests,
            ..asked.clone()
        }
    }

    pub fn rules(self, asked: &Rules) -> Rules {
        Rules {
            trial: self.trial,
            ..asked.clone()
        }
    }

    pub fn checks(self, asked: &Checks) -> Checks {
        let mut checks = asked.clone();
        if self == Variation::default() {
            return checks;
        }
        // The files that the user keeps or edits are for the first build.
        checks.bmc.dump = None;
        checks.outside.forget_kept();
        if self.trial.is_some() {
            checks.timeout /= TRIAL_PARTS;
            if checks.components.contains(&Component::Pbt) {
                checks.components.remove(&Component::DiffFuzz);
            }
        }
        checks
    }
}
