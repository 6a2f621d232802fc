//! How a claim's counterexample is shown.

use super::text::{assignments, plain, shortened};
use super::{Entry, Location, json};
use crate::terminal::snippet::{Source, render};
use annotate_snippets::{AnnotationKind, Group, Level};
use serde_json::{Value, json};
use veq_core::{Side, Verdict};

/// A claim's counterexample.
pub struct Violation<'a> {
    name: String,
    input: &'a [(String, String)],
    /// What goes wrong.
    failure: String,
    /// Where it does, and then each call on the way there. There is at least one place.
    pub path: &'a [Location],
}

impl Violation<'_> {
    pub fn of(entry: &Entry) -> Option<Violation<'_>> {
        entry.outcome.claim?;
        let (input, failure) = match &entry.outcome.verdict {
            Verdict::Different(found) => (&found.input, found.outcomes[Side::New as usize].clone()),
            Verdict::Undefined { input, what, .. } => {
                (input, format!("undefined behaviour: {what}"))
            }
            _ => return None,
        };
        // `assert_eq!` puts each value on a line of its own.
        let failure = failure
            .replace("\\n  left:", ", left:")
            .replace("\\n right:", ", right:");
        let is_postcondition = |message: &&str| message.starts_with("the postcondition `");
        let message = failure.strip_prefix("panicked: ").filter(is_postcondition);
        Some(Violation {
            name: entry.name.to_string(),
            input,
            failure: message.unwrap_or(&failure).into(),
            path: match &entry.path[..] {
                [] => &entry.locations[Side::New as usize..],
                path => path,
            },
        })
    }

    pub fn text(&self) -> String {
        let (source, failure) = (Source::read(&self.path[0]), shortened(&self.failure));
        let title = plain(&format!("`{}` is violated", self.name));
        let group = Group::with_title(Level::ERROR.primary_title(title));
        let mut group = source.point(group, AnnotationKind::Primary, &failure);
        for (label, lines) in [
            ("input", assignments(self.input)),
            ("called from", self.callers()),
        ] {
            let note = (!lines.is_empty()).then(|| lines.join("\n"));
            group = group.elements(note.map(|note| Level::NOTE.with_name(label).message(note)));
        }
        render(group)
    }

    /// For the formats that show no source.
    pub fn lines(&self) -> Vec<String> {
        let values = assignments(self.input)
            .into_iter()
            .map(|it| format!("input: {it}"));
        let callers = self
            .callers()
            .into_iter()
            .map(|it| format!("called from {it}"));
        let failure = shortened(&self.failure);
        [failure].into_iter().chain(values).chain(callers).collect()
    }

    pub fn json(&self) -> Value {
        json!({
            "input": json::pairs(self.input),
            "failure": self.failure,
            "location": json::location(&self.path[0]),
            "called_from": Vec::from_iter(self.path[1..].iter().map(json::location)),
        })
    }

    fn callers(&self) -> Vec<String> {
        let callers = self.path[1..].iter();
        callers.map(|caller| plain(&caller.to_string())).collect()
    }
}
