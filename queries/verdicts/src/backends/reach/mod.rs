//! How much of a side the fuzzer reached, and which lines it did not.

mod blocks;
mod build;
mod changes;

pub(super) use blocks::Blocks;
pub(super) use build::line_build;
pub(super) use changes::changed_lines;

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use veq_core::Key;
use veq_db::record::{Address, Kind};

/// The label of the fact that says how much was reached.
pub const REACHED: &str = "reached";

/// How the names of the functions that instrumented code calls start.
const HOOKS: &str = "__sanitizer_cov_";

pub(super) struct Reach {
    lines: Share,
    pub unreached: Vec<Unreached>,
    /// For each function, by its demangled name, each line's text and whether it ran.
    functions: BTreeMap<String, Vec<(String, bool)>>,
}

/// The lines of one file that no input reached. A line can move without changing any key, so its
/// number holds only for the contents that it was counted in.
#[derive(Debug, Serialize, Deserialize)]
pub struct Unreached {
    /// As [`Reads`](veq_db::reads::Reads) names it.
    pub file: PathBuf,
    contents: Key,
    lines: Vec<(usize, String)>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Share {
    reached: usize,
    all: usize,
}

impl Reach {
    pub fn new(blocks: &Blocks, sources: &BTreeMap<PathBuf, Arc<[u8]>>) -> Reach {
        let by_function = blocks.lines();
        let mut reach = Reach {
            lines: Share::default(),
            unreached: Vec::new(),
            functions: BTreeMap::new(),
        };
        for (file, contents) in sources {
            let text = String::from_utf8_lossy(contents);
            let texts = Vec::from_iter(text.lines().map(str::trim));
            let mut all: BTreeMap<usize, bool> = BTreeMap::new();
            for (&function, lines) in &by_function {
                for (&number, &has_run) in lines.get(file).into_iter().flatten() {
                    let Some(text) = texts.get(number.wrapping_sub(1)).filter(|it| is_code(it))
                    else {
                        continue;
                    };
                    *all.entry(number).or_default() |= has_run;
                    let own = reach.functions.entry(function.into()).or_default();
                    own.push((text.to_string(), has_run));
                }
            }
            reach.lines.all += all.len();
            reach.lines.reached += all.values().filter(|&&has_run| has_run).count();
            all.retain(|_, has_run| !*has_run);
            if !all.is_empty() {
                reach.unreached.push(Unreached {
                    file: file.clone(),
                    contents: Key::of_bytes(contents),
                    lines: all
                        .into_keys()
                        .map(|it| (it, texts[it - 1].into()))
                        .collect(),
                });
            }
        }
        reach
    }

    /// The first is the one to show with the verdict. Dependencies have no lines, only `blocks`.
    pub fn facts(
        sides: [&Reach; 2],
        blocks: [Option<Share>; 2],
        is_claim: bool,
    ) -> Vec<(String, String)> {
        let of = |(old, new), unit| match is_claim {
            true => format!("{new} {unit}"),
            false => format!("{old} {unit} of old and {new} of new"),
        };
        let blocks = blocks[0].zip(blocks[1]).map(|both| of(both, "blocks"));
        let texts = blocks
            .into_iter()
            .chain([of((sides[0].lines, sides[1].lines), "lines")]);
        [REACHED, "also reached"]
            .map(String::from)
            .into_iter()
            .zip(texts)
            .collect()
    }
}

/// A lone brace stands for drops, or for the jump out of a branch.
fn is_code(line: &str) -> bool {
    line.replace("else", "").contains(char::is_alphanumeric)
}

impl Unreached {
    /// Where the last fuzzing run of a task left a list of these for each side.
    pub fn address(task: Key) -> Address {
        Kind::History.at(Key::of("unreached", &task))
    }

    /// Each line's text, and its number in the file as it is now if that can be told.
    pub fn lines_in(&self, contents: &[u8]) -> Vec<(Option<usize>, &str)> {
        let is_unchanged = Key::of_bytes(contents) == self.contents;
        let contents = String::from_utf8_lossy(contents);
        let mut places: BTreeMap<&str, Option<usize>> = BTreeMap::new();
        for (number, text) in numbered(&contents) {
            let place = places.entry(text).and_modify(|place| *place = None);
            place.or_insert(Some(number));
        }
        let lines = self.lines.iter().map(|(number, text)| {
            let moved = || *places.get(&text[..])?;
            (is_unchanged.then_some(*number).or_else(moved), &text[..])
        });
        lines.collect()
    }
}

fn numbered(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines().map(str::trim))
}

impl FromIterator<bool> for Share {
    fn from_iter<I: IntoIterator<Item = bool>>(all: I) -> Share {
        all.into_iter()
            .fold(Share::default(), |share, is_reached| Share {
                reached: share.reached + usize::from(is_reached),
                all: share.all + 1,
            })
    }
}

impl std::fmt::Display for Share {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}/{}", self.reached, self.all)
    }
}
