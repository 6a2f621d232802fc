//! The source lines that the fuzzer did not reach, where they are now.

use crate::history::Record;
use crate::report::Root;
use crate::store::Store;
use serde::Serialize;
use veq_core::{Component, Evidence, Side, Verdict};
use veq_db as db;
use veq_items::syntax::items::Position;
use veq_verdicts::Unreached;

#[derive(Serialize)]
pub struct Line {
    pub side: String,
    pub file: String,
    /// `None` if the file has changed, and the text does not tell.
    pub line: Option<usize>,
    pub text: String,
}

pub fn lines(store: &Store, record: &Record, roots: &[Root; 2]) -> Vec<Line> {
    let is_fuzzed = |found: &Evidence| {
        found.component == Component::DiffFuzz && found.verdict == Verdict::Tested
    };
    let stored = store.load::<[Vec<Unreached>; 2]>(Unreached::address(record.key));
    let stored = stored.filter(|_| record.outcome.evidence.iter().any(is_fuzzed));
    let mut lines = Vec::new();
    for (side, files) in Side::BOTH.into_iter().zip(stored.unwrap_or_default()) {
        for unreached in files {
            let place = roots[side as usize].locate(&Position {
                file: unreached.file.clone(),
                ..Position::default()
            });
            let contents = db::read(&place.file).unwrap_or_default();
            let found = unreached.lines_in(&contents).into_iter();
            lines.extend(found.map(|(line, text)| Line {
                side: side.to_string(),
                file: place.name(),
                line,
                text: text.into(),
            }));
        }
    }
    lines
}
