//! The values that both the command line and the configuration take.

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use std::time::Duration;
use veq_core::Component;

pub const EDITIONS: [&str; 4] = ["2015", "2018", "2021", "2024"];

#[derive(Clone, Copy, Debug)]
pub struct Seconds(pub Duration);

impl<'de> Deserialize<'de> for Seconds {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        positive_seconds(f64::deserialize(deserializer)?)
            .map(Seconds)
            .map_err(Error::custom)
    }
}

/// A component by any of its names, in any letter case.
pub fn component(name: &str) -> Result<Component, String> {
    let plain = name
        .trim()
        .to_lowercase()
        .replace("diff-fuzz", "difffuzz")
        .replace("diff_fuzz", "difffuzz");
    let found = Component::ALL
        .into_iter()
        .find(|component| component.name() == plain);
    let nearest = || nearest(&plain, Component::ALL.map(Component::name)).unwrap_or_default();
    found.ok_or_else(|| format!("unknown component `{name}`; did you mean `{}`?", nearest()))
}

pub fn positive_seconds(seconds: f64) -> Result<Duration, String> {
    let time = Duration::try_from_secs_f64(seconds)
        .ok()
        .filter(|time| !time.is_zero());
    time.ok_or_else(|| "expected a positive number of seconds".into())
}

/// The known name that is the fewest edits away.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    known.into_iter().min_by_key(|known| {
        strsim::damerau_levenshtein(&name.to_lowercase(), &known.to_lowercase())
    })
}
