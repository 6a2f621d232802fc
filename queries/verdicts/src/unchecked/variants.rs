//! Further comparisons of the same two packages: with other features, or of a binary.

use super::Coverage;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeSet, HashSet};
use veq_db::settings::{Features, Library, Subjects};
use veq_items::diff::manifest::Manifests;
use veq_items::diff::{Condition, Options, Reason, Unchecked, feature_option};

/// The most sets of features that one target is built with, beyond the user's own.
const FEATURE_SET_LIMIT: usize = 4;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variant {
    features: Features,
    binary: Option<String>,
}

impl Variant {
    /// The same sides, built in this way.
    pub fn of(&self, subjects: &Subjects) -> Subjects {
        let mut subjects = subjects.clone();
        let mut is_other_target = false;
        for setup in &mut subjects.setups {
            if let Some(library) = &mut setup.library {
                is_other_target = library.binary != self.binary;
                library.features = self.features.clone();
                library.binary.clone_from(&self.binary);
            }
            // An adapter and a specification are written for one target.
            setup.adapter.take_if(|_| is_other_target);
        }
        subjects.preconditions.take_if(|_| is_other_target);
        subjects.variant = Some(self.to_string());
        subjects
    }

    pub fn is_of_other_target(&self, coverage: &Coverage) -> bool {
        self.binary != coverage.binary
    }
}

impl std::fmt::Display for Variant {
    /// As cargo's options.
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let features = &self.features;
        let mut options = Vec::from_iter(self.binary.iter().map(|name| format!("--bin {name}")));
        if features.no_default {
            options.push("--no-default-features".into());
        }
        if features.all {
            options.push("--all-features".into());
        }
        if !features.named.is_empty() {
            let names = Vec::from_iter(features.named.iter().map(String::as_str));
            options.push(format!("--features {}", names.join(",")));
        }
        formatter.write_str(&options.join(" "))
    }
}

/// What none of these comparisons of one package covers. The first is the one that the user named.
pub fn remaining<'a>(coverages: &[&'a Coverage]) -> Vec<&'a Unchecked> {
    let mut seen = HashSet::new();
    let mut found = Vec::new();
    for own in coverages {
        for change in &own.unchecked {
            let covers = |other: &&Coverage| match &change.reason {
                Reason::Binary(name) => other.binary.as_ref() == Some(name),
                reason => {
                    let is_built = |it: &Condition| other.options.iter().all(|set| it.holds(set));
                    other.binary == own.binary && reason.wanted().is_some_and(is_built)
                }
            };
            let identity = (change.side, &change.name, change.reason.to_string());
            if !coverages.iter().any(covers) && seen.insert(identity) {
                found.push(change);
            }
        }
    }
    found
}

pub(super) fn wanted(
    unchecked: &[Unchecked],
    library: &Library,
    manifests: &[Manifests; 2],
    options: [&Options; 2],
) -> Vec<Variant> {
    let chooser = Chooser::new(manifests, options);
    let conditions = unchecked.iter().filter_map(|change| change.reason.wanted());
    // As few builds as will do: each set of features serves all the conditions that it can.
    let mut sets: Vec<(Features, Condition)> = Vec::new();
    for condition in BTreeSet::from_iter(conditions) {
        let is_served = sets.iter_mut().any(|(features, served)| {
            let both = served.and(condition);
            let widened = chooser.satisfy(&both, features);
            widened
                .map(|it| (*features, *served) = (it, both))
                .is_some()
        });
        if !is_served && sets.len() < FEATURE_SET_LIMIT {
            let features = chooser.satisfy(condition, &library.features);
            sets.extend(features.map(|features| (features, condition.clone())));
        }
    }
    let with_features = sets.into_iter().map(|(features, _)| Variant {
        features,
        binary: library.binary.clone(),
    });
    let mut variants = Vec::from_iter(with_features.filter(|it| it.features != library.features));
    for change in unchecked {
        if let Reason::Binary(name) = &change.reason {
            let mut features = library.features.clone();
            let required = manifests.iter().flat_map(|it| it.required_features(name));
            features.named.extend(required);
            variants.push(Variant {
                features,
                binary: Some(name.clone()),
            });
        }
    }
    variants
}

/// Works out which features make a condition hold on both sides.
struct Chooser<'a> {
    manifests: &'a [Manifests; 2],
    /// The features that both sides have.
    shared: BTreeSet<String>,
    /// Each side's options, less its features.
    fixed: [Options; 2],
}

impl<'a> Chooser<'a> {
    fn new(manifests: &'a [Manifests; 2], options: [&Options; 2]) -> Self {
        let names = manifests.each_ref().map(Manifests::features);
        let names = names.map(|features| BTreeSet::from_iter(features.into_keys()));
        let fixed = [0, 1].map(|side| {
            let features = names[side].iter().map(|name| feature_option(name));
            options[side] - &features.collect()
        });
        Chooser {
            manifests,
            shared: &names[0] & &names[1],
            fixed,
        }
    }

    /// The features that cargo turns on.
    fn enabled(&self, side: usize, features: &Features) -> BTreeSet<String> {
        let mut named = features.named.clone();
        if !features.no_default {
            named.insert("default".into());
        }
        if features.all {
            named.extend(self.manifests[side].features().into_keys());
        }
        self.manifests[side].implied(named)
    }

    fn options(&self, side: usize, features: &Features) -> Options {
        let enabled = self.enabled(side, features);
        &self.fixed[side] | &enabled.iter().map(|name| feature_option(name)).collect()
    }

    /// The nearest features to `start` with which the condition holds.
    fn satisfy(&self, condition: &Condition, start: &Features) -> Option<Features> {
        let mut features = start.clone();
        for side in [1, 0] {
            let shared = self.shared.iter().map(String::as_str);
            let switched = condition.features_to_switch(&self.options(side, &features), shared)?;
            let enabled = self.enabled(side, &features);
            let (off, on): (Vec<&str>, _) = switched.iter().partition(|it| enabled.contains(**it));
            if !off.is_empty() {
                let keeps_off = |name: &String| {
                    let implied = self.manifests.iter().map(|it| it.implied([name.clone()]));
                    implied.flatten().all(|it| !off.contains(&it.as_str()))
                };
                features = Features {
                    named: (&enabled & &self.shared)
                        .into_iter()
                        .filter(keeps_off)
                        .collect(),
                    no_default: true,
                    all: false,
                };
            }
            features.named.extend(on.into_iter().map(String::from));
        }
        let holds = |side| condition.holds(&self.options(side, &features));
        (holds(0) && holds(1)).then_some(features)
    }
}
