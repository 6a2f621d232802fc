//! Reads TOML files, and names a fault by its line and column.

use crate::options::values::nearest;
use serde::de::DeserializeOwned;
use std::path::Path;
use veq_db as db;
use veq_db::{Failure, Fallible, reads};

/// The longest name of the user's that a message about the configuration repeats.
const LONGEST_NAME: usize = 24;

/// A fault is shown with its line of the file.
pub fn read<T: DeserializeOwned>(path: &Path) -> Fallible<T> {
    let bytes = db::read(path).map_err(|error| Failure::io("read", path, error))?;
    let text = reads::text(path, &bytes)?;
    toml::from_str(text).map_err(|error: toml::de::Error| {
        let start = error.span().unwrap_or_default().start;
        let before = text.get(..start).unwrap_or_default();
        let line_before = before.rsplit('\n').next().unwrap_or_default();
        Failure::At {
            message: match error.message().contains("recursion depth") {
                true => "nested too deeply, past the limit of 80 tables and arrays".into(),
                false => with_suggestion(error.message()),
            },
            file: path.into(),
            line: 1 + before.matches('\n').count(),
            column: 1 + line_before.chars().count(),
        }
    })
}

/// For a file that may hold a credential on any line. A fault shows neither the line nor a value.
pub fn read_confidential<T: DeserializeOwned>(path: &Path) -> Fallible<T> {
    read(path).map_err(|mut failure| {
        if let Failure::At { message, .. } = &mut failure {
            *message = without_values(message);
        }
        Failure::Message(failure.to_string())
    })
}

/// serde lists every known name after an unknown one, each in backticks.
fn with_suggestion(message: &str) -> String {
    let (found, expected) = split(message.trim_end());
    let unknown = found.strip_prefix("unknown field `");
    let Some(unknown) = unknown.and_then(|rest| rest.strip_suffix('`')) else {
        return message.trim_end().into();
    };
    match nearest(unknown, expected.split('`').skip(1).step_by(2)) {
        Some(nearest) => format!("unknown key `{unknown}`; did you mean `{nearest}`?"),
        None => format!("unknown key `{unknown}`"),
    }
}

/// Of what a message quotes from the file, only a short name in backticks stays.
fn without_values(message: &str) -> String {
    let (found, expected) = split(message);
    let Some(start) = found.find(['`', '"', '\'']) else {
        return message.into();
    };
    let (words, quoted) = found.split_at(start);
    let name = quoted.strip_prefix('`').and_then(|it| it.strip_suffix('`'));
    let is_name = name.is_some_and(|name| {
        let is_in_name = |it: char| it.is_ascii_alphanumeric() || "_-".contains(it);
        name.len() <= LONGEST_NAME && name.chars().all(is_in_name)
    });
    match is_name {
        true => message.into(),
        false => format!("{}{expected}", words.trim_end()),
    }
}

/// What a message says was found, and what it says was expected.
fn split(message: &str) -> (&str, &str) {
    let marks = [", expected ", "; did you mean "].into_iter();
    let end = marks.filter_map(|mark| message.rfind(mark)).max();
    message.split_at(end.unwrap_or(message.len()))
}
