//! What a verdict says, and what it does not.

use crate::report::Entry;
use veq_core::Verdict;
use veq_harness::claims::ClaimKind;

pub fn meaning(entry: &Entry) -> String {
    let what = match entry.name.sequences {
        true => "sequence of calls",
        false => "input",
    };
    let claim = entry.outcome.claim;
    if let Some(meaning) = claim.and_then(|kind| of_claim(kind, &entry.outcome.verdict)) {
        return meaning;
    }
    match &entry.outcome.verdict {
        Verdict::Proved => {
            format!(
                "Both sides have the same outcome for every {what} that meets the precondition."
            )
        }
        Verdict::Bounded { .. } => format!(
            "Both sides have the same outcome for every {what} within the bounds that meets the \
             precondition. Nothing is proved beyond the bounds."
        ),
        Verdict::Tested => format!(
            "The sides agreed on each {what} that was tried. This is not a proof: they may differ \
             on another."
        ),
        Verdict::Different(_) => {
            format!(
                "The sides differ on the {what} below, which was replayed on the compiled code."
            )
        }
        Verdict::Undefined { side, .. } => format!(
            "The {what} below reaches undefined behaviour in {side}, so there is no outcome to \
             compare."
        ),
        Verdict::Vacuous { .. } => {
            "The precondition excludes everything, so nothing was compared.".into()
        }
        Verdict::Unknown { .. } => "There is no evidence either way.".into(),
    }
}

/// What a verdict says of a claim, unless it says the same of a pair.
fn of_claim(kind: ClaimKind, verdict: &Verdict) -> Option<String> {
    let (claim, input) = match kind {
        ClaimKind::Harness => ("The harness passes", "run that meets its assumptions"),
        ClaimKind::Contract => (
            "It does not fail, and its postconditions hold,",
            "input that meets the precondition",
        ),
        ClaimKind::Safety => (
            "It has no undefined behaviour and no unintended panic",
            "input",
        ),
    };
    Some(match verdict {
        Verdict::Proved => format!("{claim} on every {input}."),
        Verdict::Bounded { .. } => {
            format!("{claim} on every {input}, within the bounds. Nothing is proved beyond them.")
        }
        Verdict::Tested => format!("{claim} on each input that was tried. This is not a proof."),
        Verdict::Different(_) => "The input below violates the claim.".into(),
        Verdict::Undefined { .. } => "The input below reaches undefined behaviour.".into(),
        Verdict::Vacuous { .. } => format!("There is no {input}, so nothing was checked."),
        Verdict::Unknown { .. } => return None,
    })
}
