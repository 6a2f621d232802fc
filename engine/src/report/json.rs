//! The JSON report.

use super::{Callers, Entry, Location, Report, Violation};
use crate::acceptance::Standing;
use crate::options::Requirement;
use serde::Serialize;
use serde_json::{Map, Value, json};
use veq_core::{Cases, Verdict};

const SCHEMA: u32 = 1;

#[derive(Serialize)]
pub struct Document<'a> {
    schema: u32,
    profile: &'a str,
    profiles: &'a [&'a str],
    target: &'a str,
    rustc: &'a str,
    exit_code: u8,
    functions: Vec<Function<'a>>,
    sequences: Vec<Function<'a>>,
    unpaired: Vec<Value>,
    not_checked: Vec<Value>,
}

#[derive(Serialize)]
pub struct Function<'a> {
    name: &'a str,
    verdict: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    component: Option<&'a str>,
    cached: bool,
    public: bool,
    edited: bool,
    because_of: &'a [String],
    seconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    cases: Option<Cases>,
    #[serde(flatten)]
    details: Map<String, Value>,
    locations: Sides<Place>,
}

#[derive(Serialize)]
struct Sides<T> {
    old: T,
    new: T,
}

#[derive(Serialize)]
pub struct Place {
    file: String,
    line: usize,
}

pub fn document(report: &Report, required: Requirement) -> Document<'_> {
    let entries = |sequences: bool| {
        let entries = report.entries.iter();
        let entries = entries.filter(|entry| entry.name.sequences == sequences);
        entries.map(function).collect()
    };
    let unpaired = report.unpaired.iter().map(|entry| {
        json!({
            "name": entry.unpaired.name,
            "side": entry.unpaired.side.to_string(),
            "reason": entry.unpaired.reason,
            "location": location(&entry.location),
        })
    });
    let not_checked = report.not_checked.iter().map(|change| {
        json!({
            "name": change.name,
            "side": change.side.to_string(),
            "reason": change.reason,
            "location": location(&change.location),
        })
    });
    Document {
        schema: SCHEMA,
        profile: report.profiles.first().unwrap_or(&""),
        profiles: &report.profiles,
        target: &report.target,
        rustc: &report.rustc,
        exit_code: report.status(required) as u8,
        functions: entries(false),
        sequences: entries(true),
        unpaired: unpaired.collect(),
        not_checked: not_checked.collect(),
    }
}

/// A document as it is printed.
pub fn text(document: &impl Serialize) -> String {
    escaped(serde_json::to_string_pretty(document).expect("reports are plain data") + "\n")
}

/// The same on one line.
pub fn line(document: &Value) -> String {
    escaped(format!("{document}\n"))
}

/// JSON allows some characters that would steer a terminal, or that some readers take for line ends.
fn escaped(json: String) -> String {
    if json.is_ascii() && !json.contains('\x7f') {
        return json;
    }
    let mut text = String::new();
    for character in json.chars() {
        match character == '\n' || crate::terminal::escape::is_plain(character) {
            true => text.push(character),
            false => text += &format!("\\u{:04x}", character as u32),
        }
    }
    text
}

pub fn function(entry: &Entry) -> Function<'_> {
    let (outcome, [old, new]) = (&entry.outcome, entry.locations.each_ref().map(location));
    Function {
        name: &entry.name.name,
        verdict: entry.verdict(),
        component: outcome.component.map(|component| component.name()),
        cached: entry.cached,
        public: entry.public,
        edited: entry.edited,
        because_of: &entry.causes.all,
        seconds: (outcome.seconds() * 1e4).round() / 1e4,
        cases: outcome.cases(),
        details: details(entry),
        locations: Sides { old, new },
    }
}

/// The fields that most entries lack.
fn details(entry: &Entry) -> Map<String, Value> {
    let outcome = &entry.outcome;
    let bounds = match &outcome.verdict {
        Verdict::Bounded { bounds } => {
            let mut bounds = json!(bounds);
            if let Some(arguments) = outcome.arguments() {
                bounds["arguments"] = arguments.into();
            }
            Some(bounds)
        }
        _ => None,
    };
    let because = match &entry.standing {
        Standing::Accepted { reason } if entry.is_accepted() => reason.as_ref(),
        _ => None,
    };
    let callers = Some(&entry.callers).filter(|_| entry.answer == Callers::Excuse);
    let notes = (!outcome.facts.is_empty()).then(|| pairs(&outcome.facts));
    let fields = [
        ("bounds", json!(bounds)),
        ("reason", json!(entry.reason())),
        ("counterexample", json!(counterexample(entry))),
        ("covered_by", json!(callers)),
        ("accepted", json!(entry.is_accepted().then_some(true))),
        ("accepted_because", json!(because)),
        (
            "acceptance_lapsed",
            json!((entry.standing == Standing::Lapsed).then_some(true)),
        ),
        (
            "profile",
            json!(entry.variation.release.then_some("release")),
        ),
        ("built_with", json!(entry.variant)),
        ("notes", json!(notes)),
    ];
    let present = fields.into_iter().filter(|(_, value)| !value.is_null());
    present.map(|(name, value)| (name.into(), value)).collect()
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

pub fn location(location: &Location) -> Place {
    Place {
        file: location.name(),
        line: location.line,
    }
}

fn drop_nulls(object: &mut Value) {
    if let Value::Object(fields) = object {
        fields.retain(|_, value| !value.is_null());
    }
}
