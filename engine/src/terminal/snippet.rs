//! Shows a line of a user's file, as rustc does.

use super::escape::{is_plain, plain, plain_lines};
use crate::location::Location;
use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

pub fn error_at(message: &str, location: &Location) -> String {
    let source = Source::read(location);
    let group = Group::with_title(Level::ERROR.primary_title(plain_lines(message, "\n")));
    render(source.point(group, AnnotationKind::Primary, ""))
}

pub fn render(group: Group) -> String {
    Renderer::styled().render(&[group]) + "\n\n"
}

/// The line that a location names.
pub struct Source {
    file: String,
    number: usize,
    column: usize,
    text: Option<String>,
}

impl Source {
    pub fn read(location: &Location) -> Source {
        let contents = std::fs::read_to_string(&location.file).unwrap_or_default();
        let text = contents
            .trim_start_matches('\u{feff}')
            .lines()
            .nth(location.line.saturating_sub(1));
        Source {
            file: plain(&location.name()),
            number: location.line,
            column: location.column,
            text: text.map(|text| text.replace(|it| !is_plain(it), "\u{fffd}")),
        }
    }

    /// Underlines the word at the column, or all of the line if no word is there.
    pub fn point<'a>(
        &'a self,
        group: Group<'a>,
        kind: AnnotationKind,
        label: &'a str,
    ) -> Group<'a> {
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
            .find(|character: char| !character.is_alphanumeric() && !"_#".contains(character))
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
