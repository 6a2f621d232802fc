//! The JSON report.

use super::{Entry, Location, Report, Violation};
use crate::accept::Standing;
use crate::cli::Requirement;
use serde_json::{Map, Value, json};
use veq_core::Verdict;

const SCHEMA: u32 = 1;

pub fn document(report: &Report, required: Requirement) -> Value {
    let entries = |sequences: bool| -> Vec<Value> {
        report
            .entries
            .iter()
            .filter(|entry| entry.name.sequences == sequences)
            .map(entry)
            .collect()
    };
    let unpaired = report.unpaired.iter().map(|entry| {
        json!({
            "name": entry.unpaired.name,
            "side": entry.unpaired.side.to_string(),
            "reason": entry.unpaired.reason,
            "location": location(&entry.location),
        })
    });
    json!({
        "schema": SCHEMA,
        "profile": report.profile,
        "target": report.target,
        "rustc": report.rustc,
        "exit_code": report.status(required) as u8,
        "functions": entries(false),
        "sequences": entries(true),
        "unpaired": unpaired.collect::<Vec<_>>(),
    })
}

/// A document as it is printed.
pub fn text(document: &Value) -> String {
    escaped(&format!("{document:#}\n"))
}

/// The same on one line.
pub fn line(document: &Value) -> String {
    escaped(&format!("{document}\n"))
}

/// JSON allows some characters that would steer a terminal, or that some readers take for line ends.
fn escaped(json: &str) -> String {
    let mut text = String::new();
    for character in json.chars() {
        match character == '\n' || super::text::is_plain(character) {
            true => text.push(character),
            false => text += &format!("\\u{:04x}", character as u32),
        }
    }
    text
}

pub fn entry(entry: &Entry) -> Value {
    let outcome = &entry.outcome;
    let bounds = match &outcome.verdict {
        Verdict::Bounded { bounds } => Some(bounds),
        _ => None,
    };
    let mut object = json!({
        "name": entry.name.name,
        "verdict": entry.verdict(),
        "component": outcome.component.map(|component| component.name()),
        "cached": entry.cached,
        "public": entry.public,
        "seconds": (outcome.seconds() * 1e4).round() / 1e4,
        "cases": outcome.cases(),
        "bounds": bounds,
        "reason": entry.reason(),
        "counterexample": counterexample(entry),
        "covered_by": entry.excused.then_some(&entry.callers),
        "accepted": entry.is_accepted().then_some(true),
        "accepted_because": match &entry.standing {
            Standing::Accepted { reason } if entry.is_accepted() => reason.as_ref(),
            _ => None,
        },
        "acceptance_lapsed": (entry.standing == Standing::Lapsed).then_some(true),
        "notes": (!outcome.facts.is_empty()).then(|| pairs(&outcome.facts)),
        "locations": {"old": location(&entry.locations[0]), "new": location(&entry.locations[1])},
    });
    drop_nulls(&mut object);
    object
}

fn counterexample(entry: &Entry) -> Option<Value> {
    if let Some(violation) = Violation::of(entry) {
        return Some(violation.json());
    }
    let mut object = match &entry.outcome.verdict {
        Verdict::Different(found) => {
            json!({"input": pairs(&found.input), "old": found.outcomes[0], "new": found.outcomes[1], "detail": found.detail})
        }
        Verdict::Undefined {
            input, side, what, ..
        } => json!({
            "input": pairs(input),
            side.to_string(): format!("undefined behaviour: {what}"),
            "location": entry.undefined_at.as_ref().map(location),
        }),
        _ => return None,
    };
    drop_nulls(&mut object);
    Some(object)
}

pub fn pairs(pairs: &[(String, String)]) -> Map<String, Value> {
    pairs
        .iter()
        .map(|(name, text)| (name.clone(), text.as_str().into()))
        .collect()
}

pub fn location(location: &Location) -> Value {
    json!({"file": location.file.to_string_lossy(), "line": location.line})
}

fn drop_nulls(object: &mut Value) {
    if let Value::Object(fields) = object {
        fields.retain(|_, value| !value.is_null());
    }
}
