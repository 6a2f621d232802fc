//! The SARIF 2.1.0 report: a result for each finding that needs a look.

use super::findings::{Finding, Weight, findings};
use super::{Location, Report, summary, text};
use crate::options::Requirement;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};

const SCHEMA: &str = "https://json.schemastore.org/sarif-2.1.0.json";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');
const RULES: [(&str, &str); 9] = [
    ("different", "The two sides differ on an input"),
    ("undefined", "An input reaches undefined behaviour"),
    ("violated", "An input violates a claim"),
    ("vacuous", "No input meets the precondition"),
    ("unknown", "There is no evidence either way"),
    (
        "unpaired",
        "A public function of the old side has no partner",
    ),
    ("not-checked", "No verdict covers a change"),
    ("tested", "The pair is only tested, and more is required"),
    (
        "bounded",
        "The pair is proved only within bounds, and more is required",
    ),
];

pub fn document(report: &Report, required: Requirement) -> Value {
    let rules = RULES.map(|(id, text)| json!({"id": id, "shortDescription": {"text": text}}));
    let findings = findings(report, required);
    let results = findings
        .iter()
        .filter(|finding| finding.weight <= Weight::Waived)
        .map(result);
    let lapsed = report.lapsed().map(|entry| {
        let message = format!("the acceptance of {} has lapsed", entry.name);
        json!({"level": "note", "message": self::message(&text::plain(&message))})
    });
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "veq", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{
                "executionSuccessful": true,
                "exitCode": report.status(required) as u8,
                "exitCodeDescription": summary::counts(report),
                "toolConfigurationNotifications": lapsed.collect::<Vec<_>>(),
            }],
            "columnKind": "unicodeCodePoints",
            "results": results.collect::<Vec<_>>(),
        }],
    })
}

fn result(finding: &Finding) -> Value {
    let places = finding.places.iter().map(|(side, place)| {
        let text = match place.in_origin() {
            Some(_) => text::plain(&format!("in {side}, at {place}")),
            None => format!("in {side}"),
        };
        json!({"physicalLocation": physical(place), "message": message(&text)})
    });
    let places: Vec<Value> = places.collect();
    let is_waived = finding.weight == Weight::Waived;
    let suppression =
        is_waived.then(|| json!({"kind": "external", "justification": finding.details.last()}));
    json!({
        "ruleId": finding.word.replace(' ', "-"),
        "level": match finding.weight {
            Weight::Refuted => "error",
            Weight::Inconclusive => "warning",
            _ => "note",
        },
        "message": message(&finding.message()),
        "locations": places[..1],
        "relatedLocations": places[1..],
        "partialFingerprints": {"name/v1": finding.name},
        "suppressions": Vec::from_iter(suppression),
    })
}

/// Even in plain text, SARIF reads `[text](target)` as a link.
fn message(text: &str) -> Value {
    json!({"text": text.replace("](", r"\]\(")})
}

/// Code hosts want paths from the top of the checkout, which is taken to be the current folder.
fn physical(place: &Location) -> Value {
    let folder = std::env::current_dir().unwrap_or_default();
    let file = place
        .in_origin()
        .map_or(place.file.clone(), |(_, path)| path);
    let path = file.strip_prefix(folder).or(file.strip_prefix("."));
    let path = path.unwrap_or(&file);
    let scheme = if path.is_absolute() { "file://" } else { "" };
    let uri = format!(
        "{scheme}{}",
        percent_encode(path.as_os_str().as_encoded_bytes(), ESCAPED)
    );
    json!({
        "artifactLocation": {"uri": uri},
        "region": {"startLine": place.line.max(1), "startColumn": place.column.max(1)},
    })
}
