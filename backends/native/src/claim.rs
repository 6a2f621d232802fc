//! Judges the one side of a harness that has a claim.

use crate::instance::Ending;
use crate::outcome::Agreement;
use crate::sandbox::Death;
use veq_core::Claim;
use veq_runtime::claim::EXCLUDED;

pub fn judge(claim: &Claim, ending: Ending) -> Agreement {
    match ending {
        // A run that returns is no evidence that some run panics.
        Ending::Returned if claim.must_panic => Agreement::NoInput,
        Ending::Panicked if claim.must_panic => Agreement::Same,
        Ending::Returned => Agreement::Same,
        Ending::PanickedBuilding => Agreement::NoInput,
        Ending::Died(Death::Exited(EXCLUDED)) if claim.draws => Agreement::NoInput,
        Ending::PanickedObserving => {
            Agreement::Incomparable("a postcondition could not be decided")
        }
        Ending::Died(Death::Exhausted(resource)) => Agreement::Unfinished(None, resource),
        Ending::Panicked | Ending::Died(_) => Agreement::Different,
    }
}

/// Why there is no evidence when every run ended as [`Agreement::NoInput`].
pub fn without_inputs(claim: &Claim) -> &'static str {
    match claim {
        Claim {
            must_panic: true, ..
        } => "no run that was tried panicked",
        Claim { draws: true, .. } => "no run that was tried met the assumptions",
        _ => {
            "every input that was tried could not be built, or was refused with a deliberate panic"
        }
    }
}
