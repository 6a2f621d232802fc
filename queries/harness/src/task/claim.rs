//! What a claim adds to its task.

use crate::claims::{Claim, Instance, Refusals};
use crate::code::EntryCode;
use crate::code::symbols::{last_segment, shown};
use precond_translator::Contract;
use veq_core::Harness;
use veq_items::words::one_line;
use veq_kani::hooks::COVER;

/// The runtime of an exported project, in which no outcome depends on an earlier run.
const EXPORTED_RUNTIME: &str = "veq_support::";

impl Claim {
    /// The harness with this claim, or why the claim cannot be checked.
    pub fn harness(
        &self,
        mut harness: Harness,
        contract: Option<&Contract>,
        entries: &[EntryCode],
    ) -> Result<Harness, String> {
        if let Some(lack) = entries.iter().flat_map(|entry| &entry.lacks).next() {
            return Err(format!(
                "veq does not support Kani's {}",
                lack.replace('_', " ")
            ));
        }
        let mut ensures = contract.into_iter().flat_map(|contract| &contract.ensures);
        let mut claim = veq_core::Claim {
            unchecked: ensures.find_map(|clause| {
                let (text, reason) = (one_line(&clause.text), clause.check.as_ref().err()?);
                Some(format!(
                    "the postcondition `{text}` could not be translated: {reason}"
                ))
            }),
            ..veq_core::Claim::default()
        };
        if let Claim::Harness(proof) = self {
            let mut statics = entries.iter().flat_map(|entry| &entry.mutable_statics);
            let shared = statics.find(|name| !name.starts_with(EXPORTED_RUNTIME));
            if let Some(name) = shared.filter(|_| proof.target.is_some()) {
                return Err(format!(
                    "a contract must hold whatever the static `{}` holds, and veq does not make up statics",
                    shown(name)
                ));
            }
            if let Some(Instance { path, name }) = &proof.instance {
                let reached = entries.iter().flat_map(|entry| &entry.reached);
                if reached.filter(|(it, _)| last_segment(it) == name).count() != 1 {
                    return Err(format!(
                        "it can reach another `{name}` than `{path}`, and veq cannot tell their calls apart"
                    ));
                }
            }
            let texts = entries.iter().flat_map(|entry| &entry.texts);
            let covers = texts.filter_map(|text| String::from_utf8(text.clone()).ok());
            claim = veq_core::Claim {
                draws: true,
                must_panic: proof.should_panic,
                iterations: proof.unwind,
                covers: covers.filter(|text| text.starts_with(COVER)).collect(),
                uses_statics: shared.is_some(),
                ..claim
            };
        }
        harness.claim = Some(claim);
        harness
            .receiver
            .iter_mut()
            .for_each(|receiver| receiver.state = None);
        Ok(harness)
    }

    /// Why it cannot be checked, whatever its code is.
    pub fn obstacle(&self) -> Option<String> {
        match self {
            Claim::Harness(proof) => proof.obstacle.clone(),
            _ => None,
        }
    }

    /// What users should know about the verdict, as (label, text).
    pub fn fact(&self) -> Option<(String, String)> {
        let Claim::Safety { refusals } = self else {
            return None;
        };
        let text = match (*refusals)? {
            Refusals::All => "its panics",
            Refusals::Marked => "its deliberate panics",
        };
        Some(("except".into(), text.into()))
    }
}
