//! The terminal report, which reads like rustc's.

use super::{Entry, Location, Report, Status};
use crate::cli::{CheckOptions, LogLevel};
use crate::terminal::{BAD, DOUBTFUL, GOOD, QUIET, line};
use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use veq_core::{Side, Verdict};

/// Longer values are cut in the middle. The JSON report has them whole.
const LONGEST_VALUE: usize = 240;
const VERDICTS: [&str; 7] = [
    "proved",
    "bounded",
    "tested",
    "different",
    "undefined",
    "vacuous",
    "unknown",
];

/// What is printed when a verdict arrives.
pub fn entry(entry: &Entry, options: &CheckOptions) -> String {
    let status = entry.status(options.require);
    if status == Status::Passed && options.log == LogLevel::Brief {
        return String::new();
    }
    let style = match status {
        Status::Passed => GOOD,
        Status::Refuted => BAD,
        _ => DOUBTFUL,
    };
    let (name, verdict) = (plain(&entry.name.to_string()), &entry.outcome.verdict);
    let headline = line(
        style,
        verdict.name(),
        &format!("{name} {QUIET}{}{QUIET:#}", plain(&basis(entry))),
    );
    match entry.reason() {
        _ if verdict.is_refuted() => headline + &refutation(entry),
        Some(reason) => headline + &line(QUIET, "", &plain(&reason)),
        None => headline,
    }
}

/// What follows the last verdict.
pub fn summary(report: &Report, options: &CheckOptions) -> String {
    let mut text = String::new();
    for entry in report
        .unpaired
        .iter()
        .filter(|entry| entry.unpaired.is_gap || options.log == LogLevel::Verbose)
    {
        let style = if entry.unpaired.is_gap {
            DOUBTFUL
        } else {
            QUIET
        };
        text += &line(
            style,
            "unpaired",
            &plain(&format!(
                "{} ({}): {}",
                entry.unpaired.name, entry.location, entry.unpaired.reason
            )),
        );
    }
    for entry in report.entries.iter().filter(|entry| entry.excused) {
        if !matches!(
            entry.outcome.verdict,
            Verdict::Proved | Verdict::Bounded { .. } | Verdict::Tested
        ) {
            text += &line(
                QUIET,
                "note",
                &plain(&format!(
                    "{} is private, and its callers' verdicts answer for it",
                    entry.name
                )),
            );
        }
    }
    let status = report.status(options.require);
    let (style, verb) = match status {
        Status::Passed => (GOOD, "Passed"),
        Status::Refuted => (BAD, "Failed"),
        _ => (DOUBTFUL, "Inconclusive"),
    };
    let stopped = if report.stopped {
        "; stopped at the first difference"
    } else {
        ""
    };
    let cached = report
        .entries
        .iter()
        .filter(|entry| entry.cached && entry.outcome.component.is_some())
        .count();
    text += &line(style, verb, &format!("{}{stopped}", counts(report)));
    let build = format!(
        "{cached} cached, {} profile, {}, in {:.2}s",
        report.profile, report.target, report.seconds
    );
    text + &line(QUIET, "", &format!("{QUIET}{build}{QUIET:#}"))
}

/// Such as `40 functions (38 proved, 2 tested), 5 sequences (5 tested), 3 unpaired`.
pub fn counts(report: &Report) -> String {
    let group = |sequences: bool, noun: &str| {
        let entries: Vec<&Entry> = report
            .entries
            .iter()
            .filter(|entry| entry.name.sequences == sequences)
            .collect();
        let each = VERDICTS.iter().filter_map(|verdict| {
            let count = entries
                .iter()
                .filter(|entry| entry.outcome.verdict.name() == *verdict)
                .count();
            (count > 0).then(|| format!("{count} {verdict}"))
        });
        let plural = if entries.len() == 1 { "" } else { "s" };
        (!entries.is_empty()).then(|| {
            format!(
                "{} {noun}{plural} ({})",
                entries.len(),
                each.collect::<Vec<_>>().join(", ")
            )
        })
    };
    let functions = group(false, "function").or_else(|| Some("nothing to compare".into()));
    let unpaired =
        (!report.unpaired.is_empty()).then(|| format!("{} unpaired", report.unpaired.len()));
    [functions, group(true, "sequence"), unpaired]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(", ")
}

pub fn error_at(message: &str, location: &Location) -> String {
    let source = Source::read(location);
    let group = Group::with_title(Level::ERROR.primary_title(message));
    render(source.point(group, AnnotationKind::Primary, ""))
}

/// Users' text, with the characters that would steer a terminal escaped.
pub fn plain(text: &str) -> String {
    let escape = |character: char| match character {
        '\n' | '\t' => character.to_string(),
        _ if character.is_control() => character.escape_default().to_string(),
        _ => character.to_string(),
    };
    text.chars().map(escape).collect()
}

/// Such as `(pbt, 2000 cases, cached)`.
pub fn basis(entry: &Entry) -> String {
    let outcome = &entry.outcome;
    let Some(component) = outcome.component else {
        return String::new();
    };
    let mut parts = vec![component.name().to_string()];
    if let Verdict::Bounded { bounds } = &outcome.verdict {
        parts.extend(
            bounds
                .iter()
                .map(|(name, bound)| format!("{name} ≤ {bound}")),
        );
    }
    if let (Verdict::Bounded { .. } | Verdict::Tested, Some(cases)) =
        (&outcome.verdict, outcome.cases())
    {
        parts.push(format!(
            "{} case{}",
            cases.compared,
            if cases.compared == 1 { "" } else { "s" }
        ));
    }
    parts.extend(
        outcome
            .facts
            .iter()
            .map(|(label, text)| format!("{label} {text}")),
    );
    parts.extend(entry.cached.then(|| "cached".into()));
    format!("({})", parts.join(", "))
}

/// The input, both outcomes and both places.
pub fn refutation(entry: &Entry) -> String {
    let name = &entry.name;
    let (title, input, places, detail) = match &entry.outcome.verdict {
        Verdict::Different(found) => {
            let label =
                |side: Side| format!("{side} {}", shortened(&found.outcomes[side as usize]));
            let places =
                Side::BOTH.map(|side| (Source::read(&entry.locations[side as usize]), label(side)));
            let title = if name.sequences {
                format!("a sequence of calls on `{}` differs", name.name)
            } else {
                format!("`{name}` differs")
            };
            (
                title,
                &found.input,
                Vec::from(places),
                found.detail.as_deref(),
            )
        }
        Verdict::Undefined {
            input, side, what, ..
        } => {
            let place = entry
                .undefined_at
                .as_ref()
                .unwrap_or(&entry.locations[*side as usize]);
            (
                format!("`{name}` has undefined behaviour in {side}"),
                input,
                vec![(Source::read(place), plain(what))],
                None,
            )
        }
        _ => return String::new(),
    };
    let mut group = Group::with_title(Level::ERROR.primary_title(title));
    for (source, label) in &places {
        group = source.point(group, AnnotationKind::Primary, label);
    }
    let input: Vec<String> = input
        .iter()
        .map(|(name, value)| format!("{name} = {}", shortened(value)))
        .collect();
    let notes = [
        ("input", (!input.is_empty()).then(|| input.join("\n"))),
        ("note", detail.map(shortened)),
    ];
    for (label, note) in notes {
        group = group.elements(note.map(|note| Level::NOTE.with_name(label).message(note)));
    }
    render(group)
}

fn render(group: Group) -> String {
    Renderer::styled().render(&[group]) + "\n\n"
}

fn shortened(value: &str) -> String {
    let characters: Vec<char> = plain(value).chars().collect();
    if characters.len() <= LONGEST_VALUE {
        return characters.into_iter().collect();
    }
    let (start, end) = (
        &characters[..LONGEST_VALUE * 2 / 3],
        &characters[characters.len() - LONGEST_VALUE / 3..],
    );
    start.iter().chain(&[' ', '…', ' ']).chain(end).collect()
}

/// The line that a location names.
struct Source {
    file: String,
    number: usize,
    column: usize,
    text: Option<String>,
}

impl Source {
    fn read(location: &Location) -> Source {
        let contents = std::fs::read_to_string(&location.file).unwrap_or_default();
        let text = contents
            .trim_start_matches('\u{feff}')
            .lines()
            .nth(location.line.saturating_sub(1));
        Source {
            file: location.file.display().to_string(),
            number: location.line,
            column: location.column,
            text: text.map(String::from),
        }
    }

    /// Underlines the word at the column, or all of the line if no word is there.
    fn point<'a>(&'a self, group: Group<'a>, kind: AnnotationKind, label: &'a str) -> Group<'a> {
        let Some(text) = &self.text else {
            let group = group.element(Origin::path(&self.file).line(self.number));
            return group.elements((!label.is_empty()).then(|| Level::NOTE.message(label)));
        };
        let start = text
            .char_indices()
            .nth(self.column.saturating_sub(1))
            .map_or(text.len(), |(offset, _)| offset);
        let rest = &text[start..];
        let word = rest
            .find(|character: char| !character.is_alphanumeric() && character != '_')
            .unwrap_or(rest.len());
        let span = if word > 0 {
            start..start + word
        } else {
            text.len() - rest.trim_start().len()..text.len()
        };
        group.element(
            Snippet::source(text)
                .line_start(self.number)
                .path(&self.file)
                .annotation(kind.span(span).label(label)),
        )
    }
}
