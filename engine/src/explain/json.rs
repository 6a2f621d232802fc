//! An explanation as JSON: the function's entry in the JSON report, and more.

use super::Explanation;
use super::meaning::meaning;
use crate::history::Moment;
use crate::report::json::{function, pairs};
use serde_json::{Value, json};
use veq_core::{Evidence, Verdict};
use veq_verdicts::outcome::basis::Clause;

pub fn document(first: &Explanation, others: &[Explanation]) -> Value {
    let others: Vec<Value> = others.iter().map(explanation).collect();
    let (start, end) = (json!({"schema": 1}), json!({"other_comparisons": others}));
    joined([start, explanation(first), end])
}

fn explanation(explanation: &Explanation) -> Value {
    let (record, doubts) = (&explanation.record, &explanation.currency.doubts);
    let [old, new] = (record.basis.bodies.each_ref()).map(|bodies| Vec::from_iter(bodies.keys()));
    let latest = record.timeline.first();
    let more = json!({
        "sequences": explanation.entry.name.sequences,
        "comparison": explanation.snapshot.label,
        "meaning": meaning(&explanation.entry),
        "profile": record.settings.profile(),
        "rustc": record.settings.rustc,
        "evidence": Value::from_iter(record.outcome.evidence.iter().map(|found| evidence(found, record.outcome.word(&found.verdict)))),
        "not_reached": Some(&explanation.unreached).filter(|lines| !lines.is_empty()),
        "precondition": Value::from_iter(record.basis.precondition.iter().map(clause)),
        "depends_on": {"old": old, "new": new},
        "current": doubts.is_empty(),
        "changed_since": doubts,
        "time": latest.map(|moment| moment.time),
        "rerun_because": latest.map(|moment| &moment.causes),
        "earlier": Value::from_iter(record.timeline.iter().skip(1).map(moment)),
    });
    joined([json!(function(&explanation.entry)), more])
}

fn evidence(evidence: &Evidence, verdict: &str) -> Value {
    let (bounds, reason) = match &evidence.verdict {
        Verdict::Bounded { bounds } => (Some(bounds), None),
        Verdict::Unknown { reason, .. } => (None, Some(reason)),
        _ => (None, None),
    };
    joined([json!({
        "component": evidence.component.name(),
        "verdict": verdict,
        "seconds": evidence.seconds,
        "cases": evidence.cases,
        "bounds": bounds,
        "reason": reason,
        "facts": pairs(&evidence.facts),
    })])
}

fn clause(clause: &Clause) -> Value {
    joined([json!({
        "method": clause.method,
        "written": clause.written,
        "translated": clause.translated.as_ref().ok(),
        "untranslated_because": clause.translated.as_ref().err(),
    })])
}

fn moment(moment: &Moment) -> Value {
    joined([json!({
        "time": moment.time,
        "verdict": moment.verdict,
        "component": moment.component.map(|component| component.name()),
        "rerun_because": moment.causes,
    })])
}

/// One object with the fields of all, less those that are null.
fn joined<const N: usize>(objects: [Value; N]) -> Value {
    let fields = objects.into_iter().flat_map(|object| match object {
        Value::Object(fields) => fields,
        _ => Default::default(),
    });
    fields.filter(|(_, value)| !value.is_null()).collect()
}
