//! An explanation for people.

use super::Explanation;
use super::meaning::meaning;
use super::unreached::Line;
use crate::history::Moment;
use crate::report::Violation;
use crate::report::text::{assignments, count, plain, refutation, shortened};
use crate::store::row::now;
use crate::terminal::{BAD, DOUBTFUL, GOOD, QUIET, field, line};
use anstyle::Style;
use std::collections::BTreeSet;
use veq_core::{Evidence, Side, Verdict};
use veq_verdicts::outcome::basis::{Basis, Clause};

const LABEL: Style = Style::new().bold();
/// Longer lists are cut short. The JSON has them whole.
const MOST_FUNCTIONS: usize = 30;
const MOST_LINES: usize = 40;
const MOST_CAUSES: usize = 4;

pub fn explanation(explanation: &Explanation, others: &[Explanation]) -> String {
    let Explanation { record, entry, .. } = explanation;
    let (outcome, settings) = (&record.outcome, &record.settings);
    let style = match outcome.verdict {
        Verdict::Proved | Verdict::Bounded { .. } | Verdict::Tested => GOOD,
        Verdict::Different(_) | Verdict::Undefined { .. } => BAD,
        _ => DOUBTFUL,
    };
    let name = plain(&entry.name.to_string());
    let mut text = line(style, entry.verdict(), &name);
    text += &field(LABEL, "", &[meaning(entry)]);
    text += &field(LABEL, "Reason", entry.reason().as_slice());
    text += &field(LABEL, "Note", entry.acceptance().as_slice());
    if outcome.verdict.is_refuted() {
        text += &counterexample(explanation);
    }
    let is_claim = outcome.claim.is_some();
    let mut sides = match is_claim {
        true => vec![entry.locations[Side::New as usize].to_string()],
        false => {
            Vec::from(Side::BOTH.map(|side| format!("{side}: {}", entry.locations[side as usize])))
        }
    };
    sides.push(format!(
        "{} profile, rustc {}",
        settings.profile(),
        settings.rustc
    ));
    text += &field(
        LABEL,
        if is_claim { "Claimed at" } else { "Compared" },
        &sides,
    );
    let found = outcome
        .evidence
        .iter()
        .flat_map(|found| evidence(found, outcome.word(&found.verdict)));
    let is_told = |fact| outcome.evidence.iter().any(|it| it.facts.contains(fact));
    let limits = outcome.facts.iter().filter(|fact| !is_told(*fact));
    let found: Vec<String> = found.chain(limits.map(fact)).collect();
    text += &field(LABEL, "Evidence", &found);
    text += &not_reached(&explanation.unreached);
    text += &precondition(&record.basis.precondition);
    text += &field(LABEL, "Depends on", &dependencies(&record.basis, is_claim));

    let doubts = &explanation.currency.doubts;
    text += &match doubts.is_empty() {
        true => field(
            LABEL,
            "Current",
            &["yes: nothing that it rests on has changed"],
        ),
        false => {
            let doubts = shortlist(doubts, MOST_CAUSES).join("; ");
            let command = if is_claim { "prove" } else { "check" };
            let advice = format!("`veq {command}` will tell whether it still holds");
            field(DOUBTFUL, "Not current", &[doubts, advice])
        }
    };
    if let [latest, earlier @ ..] = &record.timeline[..] {
        text += &field(LABEL, "Checked", &[occasion(latest)]);
        let verdict = |moment: &Moment| format!("{} {}", moment.verdict, occasion(moment));
        text += &field(
            LABEL,
            "Earlier",
            &Vec::from_iter(earlier.iter().map(verdict)),
        );
    }
    let other = |other: &Explanation| {
        let is_current = other.currency.doubts.is_empty();
        let doubt = if is_current { "" } else { " (not current)" };
        let verdict = other.entry.verdict();
        let (label, own) = (&other.snapshot.label, &other.record.settings);
        let profile = match own.release == settings.release {
            true => String::new(),
            false => format!(", in the {} profile", own.profile()),
        };
        format!("{verdict}{doubt} for {label}{profile}")
    };
    text + &field(QUIET, "Also", &Vec::from_iter(others.iter().map(other)))
}

/// With the source lines, unless they may have moved.
fn counterexample(explanation: &Explanation) -> String {
    let (input, outcomes) = match &explanation.entry.outcome.verdict {
        _ if explanation.currency.doubts.is_empty() => {
            return format!("\n{}", refutation(&explanation.entry));
        }
        _ if let Some(violation) = Violation::of(&explanation.entry) => {
            return field(LABEL, "Violation", &violation.lines());
        }
        Verdict::Different(found) => (&found.input[..], &found.outcomes[..]),
        Verdict::Undefined { input, .. } => (&input[..], &[][..]),
        _ => return String::new(),
    };
    let outcomes = Side::BOTH.iter().zip(outcomes);
    let outcomes = outcomes.map(|(side, outcome)| format!("{side} {}", shortened(outcome)));
    field(LABEL, "Input", &assignments(input))
        + &field(LABEL, "Outcomes", &Vec::from_iter(outcomes))
}

fn evidence(evidence: &Evidence, verdict: &str) -> Vec<String> {
    let component = evidence.component.name();
    let mut details = Vec::new();
    match &evidence.verdict {
        Verdict::Bounded { bounds } => {
            details.extend(
                bounds
                    .iter()
                    .map(|(name, bound)| format!("{name} ≤ {bound}")),
            );
        }
        Verdict::Unknown { reason, .. } => details.push(reason.clone()),
        _ => {}
    }
    details.extend(evidence.cases.map(|cases| {
        let compared = count(cases.compared as usize, "case");
        let mut text = format!("{compared} compared, {} rejected", cases.rejected);
        let rare = [
            (cases.both_panicked, "panicked on both sides"),
            (cases.set_aside, "set aside"),
        ];
        let rare = rare.iter().filter(|(count, _)| *count > 0);
        text.extend(rare.map(|(count, what)| format!(", {count} {what}")));
        text
    }));
    details.extend(evidence.facts.iter().map(fact));
    let headline = format!("{component}: {verdict} in {:.3}s", evidence.seconds);
    let details = details.into_iter().map(|detail| format!("  {detail}"));
    std::iter::once(headline).chain(details).collect()
}

fn fact((label, text): &(String, String)) -> String {
    format!("{label}: {text}")
}

fn not_reached(lines: &[Line]) -> String {
    let show = |line: &Line| {
        let number = line
            .line
            .map(|number| format!(":{number}"))
            .unwrap_or_default();
        format!("{}: {}{number}  {}", line.side, line.file, line.text)
    };
    let shown = Vec::from_iter(lines.iter().map(show));
    field(LABEL, "Not reached", &shortlist(&shown, MOST_LINES))
}

fn precondition(clauses: &[Clause]) -> String {
    let mut label = "Precondition";
    if clauses.is_empty() {
        return field(LABEL, label, &["none"]);
    }
    let (mut text, mut shown) = (String::new(), BTreeSet::new());
    for clause in clauses {
        let method = clause.method.as_ref().map(|method| format!("{method}: "));
        let written = method.unwrap_or_default() + &clause.written;
        let written = Vec::from_iter(written.lines());
        text += &field(LABEL, std::mem::take(&mut label), &written);
        match &clause.translated {
            // Methods often share a clause.
            Ok(code) if !shown.insert(code) => {}
            Ok(code) => {
                let styled = |code: &str| format!("{QUIET}  {}{QUIET:#}", plain(code));
                text.extend(code.lines().map(|code| line(QUIET, "", &styled(code))));
            }
            Err(reason) => text += &field(LABEL, "", &[format!("  not translated: {reason}")]),
        }
    }
    text
}

fn dependencies(basis: &Basis, is_claim: bool) -> Vec<String> {
    let functions = |side: Side| shortlist(basis.bodies[side as usize].keys(), MOST_FUNCTIONS);
    if is_claim {
        return functions(Side::New);
    }
    let on_side = |side: Side| {
        let mut label = format!("{side}:");
        let labelled = move |function| format!("{:4} {function}", std::mem::take(&mut label));
        functions(side).into_iter().map(labelled)
    };
    Side::BOTH.into_iter().flat_map(on_side).collect()
}

/// Such as ``2 minutes ago, after `f` changed in new``.
fn occasion(moment: &Moment) -> String {
    let seconds = now().saturating_sub(moment.time) as usize;
    let units = [
        (86_400, "day"),
        (3600, "hour"),
        (60, "minute"),
        (1, "second"),
    ];
    let age = match units.into_iter().find(|(length, _)| seconds >= *length) {
        Some((length, unit)) => format!("{} ago", count(seconds / length, unit)),
        None => "just now".into(),
    };
    match moment.causes.is_empty() {
        true => age,
        false => format!(
            "{age}, after {}",
            shortlist(&moment.causes, MOST_CAUSES).join("; ")
        ),
    }
}

fn shortlist<'a>(items: impl IntoIterator<Item = &'a String>, most: usize) -> Vec<String> {
    let mut items = Vec::from_iter(items.into_iter().cloned());
    if items.len() > most + 1 {
        let more = items.split_off(most).len();
        items.push(format!("and {more} more"));
    }
    items
}
