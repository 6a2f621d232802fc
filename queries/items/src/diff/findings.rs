//! What the check is told of a comparison, and what it reports.

use super::condition::Condition;
use serde::{Deserialize, Serialize};
use std::collections::HashSet;
use std::fmt;
use std::path::PathBuf;
use veq_core::Side;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place {
    pub file: PathBuf,
    pub line: usize,
    pub column: usize,
}

/// What a comparison says of each side. An item is known by any place inside it.
#[derive(Default)]
pub struct Answers {
    /// What has a verdict, or is reported as a gap.
    pub compared: [Vec<Place>; 2],
    /// What it leaves out of the old side on purpose, such as a private function with no partner.
    pub private: Vec<Place>,
    /// Each word in the names of what is compared.
    pub names: HashSet<String>,
}

/// A change that no verdict covers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unchecked {
    pub place: Place,
    pub side: Side,
    pub reason: Reason,
    /// The item's path, a manifest's key, or a target's name.
    pub name: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Reason {
    /// It is compiled only under a condition that does not hold.
    Inactive(Condition),
    /// It has no verdict of its own, and is used under a condition that does not hold.
    InactiveUser(Condition),
    /// The old and the new condition of the same code.
    Condition([Condition; 2]),
    ExportedMacro,
    Layout,
    NoVerdict,
    /// This item uses it, and has no verdict.
    User(String),
    BuildScript,
    /// A key of a manifest whose effect is not built.
    Setting,
    RemovedFeature,
    /// cargo builds the package for the first target, and veq for the second.
    Target([String; 2]),
    /// It is in this binary.
    Binary(String),
    RemovedBinary(String),
    /// It is in this package.
    Package(String),
}

impl Reason {
    /// The condition under which a comparison would cover the change.
    pub fn wanted(&self) -> Option<&Condition> {
        match self {
            Reason::Inactive(condition) | Reason::InactiveUser(condition) => Some(condition),
            _ => None,
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let shown = |condition: &Condition| match condition.is_always() {
            true => "no cfg".into(),
            false => format!("cfg({condition})"),
        };
        let text = match self {
            Reason::Inactive(condition) => format!("under {}", shown(condition)),
            Reason::InactiveUser(condition) => format!("used under {}", shown(condition)),
            Reason::Condition([old, new]) => {
                format!("under {} in old and {} in new", shown(old), shown(new))
            }
            Reason::ExportedMacro => "an exported macro, which only its users can expand".into(),
            Reason::Layout => "the layout of a public type with a `repr`".into(),
            Reason::NoVerdict => "no verdict covers it".into(),
            Reason::User(user) => format!("`{user}` uses it, and has no verdict"),
            Reason::BuildScript => "a build script, which ran for this target alone".into(),
            Reason::Setting => "a setting that veq does not build with".into(),
            Reason::RemovedFeature => "a feature that the new side lacks".into(),
            Reason::Target([target, host]) => format!(
                "cargo's `build.target` is {target}, but veq compiles only for {host}; if that code is enough, set CARGO_BUILD_TARGET={host}"
            ),
            Reason::Binary(name) => format!("in the binary `{name}`, which is not compared"),
            Reason::RemovedBinary(name) => {
                format!("in the binary `{name}`, which the new side lacks")
            }
            Reason::Package(name) => format!("in the package `{name}`, which is not compared"),
        };
        formatter.write_str(&text)
    }
}
