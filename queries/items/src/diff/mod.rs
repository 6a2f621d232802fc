//! The independent check that every change is answered.
//!
//! It reads only the written tokens of the two sides, under every `cfg`, and shares nothing with the
//! compiler's inventory. Each changed item either cannot matter, lies under a verdict, or is
//! [`Unchecked`].
//!
//! ```text
//! files → tokens, less formatting → items → segments → pairs of items → edits → judged
//! ```

pub mod manifest;

mod attributes;
mod condition;
mod edits;
mod extent;
mod files;
mod findings;
mod format;
mod imports;
mod index;
mod item;
mod judge;
mod outline;
mod pairing;
mod segments;
mod tokens;
mod uses;

#[cfg(test)]
mod tests;

pub use condition::{Condition, Options, feature_option};
pub use files::Reader;
pub use findings::{Answers, Place, Reason, Unchecked};

use files::{Files, Lexed};
use index::Index;
use judge::{Judge, place};
use outline::Outline;
use pairing::{Change, Pairing};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use veq_core::Side;

/// The options that only tests, documentation and analysers set.
const TOOL_OPTIONS: [&str; 15] = [
    "bench",
    "clippy",
    "coverage",
    "coverage_nightly",
    "doc",
    "doc_cfg",
    "docsrs",
    "doctest",
    "fuzzing",
    "kani",
    "loom",
    "miri",
    "rust_analyzer",
    "test",
    "verus_keep_ghost",
];

/// One side of a crate. Its paths are as its reader takes them.
pub struct Crate<'a> {
    pub root: &'a Path,
    pub read: Reader<'a>,
    /// The files that the compiler read.
    pub compiled: &'a BTreeSet<PathBuf>,
}

/// The changed items of a crate.
pub struct Diff<'a> {
    sides: [Outline; 2],
    options: [&'a Options; 2],
    pairing: Pairing,
}

impl<'a> Diff<'a> {
    /// The sides are compiled with `options`. No user of the old side can set the `absent` ones.
    pub fn new(crates: [Crate; 2], options: [&'a Options; 2], absent: &Options) -> Self {
        let tools = TOOL_OPTIONS.map(String::from);
        let mut absent = Options::from_iter(absent.iter().cloned().chain(tools));
        absent.retain(|option| options.iter().all(|set| !set.contains(option)));
        let mut lexed = Lexed::new();
        let mut sides = crates.map(|side| {
            let mut files = Files::new(side.read, &mut lexed);
            let mut outline = outline::outline(side.root, &mut files, &absent, side.compiled);
            // By one side's options, so that equal text gives equal segments.
            segments::fill(&mut outline.items, &mut files, options[1], &absent);
            outline
        });
        imports::bind(&mut sides);
        let pairing = pairing::pair(sides.each_ref().map(|side| &side.items[..]));
        Diff {
            sides,
            options,
            pairing,
        }
    }

    /// The changes that these answers leave open, in the order of their places.
    pub fn unchecked(&self, answers: &Answers) -> Vec<Unchecked> {
        let mut found = self.judge(answers).unchecked();
        found.sort_by(|a, b| (&a.place, &a.reason).cmp(&(&b.place, &b.reason)));
        found.dedup();
        found
    }

    /// The first and last place of each function of the new side that code with no verdict can reach.
    /// The verdicts of its callers do not answer for such a function.
    pub fn exposed(
        &self,
        answers: &Answers,
        is_skipped: &dyn Fn(&Condition) -> bool,
    ) -> Vec<[Place; 2]> {
        self.judge(answers).exposed(is_skipped)
    }

    /// The place of some change that may matter, for a crate that has no verdicts.
    pub fn first_change(&self) -> Option<(Side, Place)> {
        let indices = self.sides.each_ref().map(Index::new);
        self.pairing.changes.iter().find_map(|change| {
            let (side, number) = match *change {
                Change::Edited([_, new]) => (Side::New, new),
                Change::Lone(side, number) => (side, number),
            };
            let item = &self.sides[side as usize].items[number];
            let is_edited = matches!(change, Change::Edited(_));
            let is_import = item.kind == item::ItemKind::Import;
            if is_import && !is_edited || indices[side as usize].is_dead(number) {
                return None;
            }
            Some((side, place(item, item.start)))
        })
    }

    fn judge<'b>(&'b self, answers: &'b Answers) -> Judge<'b> {
        let indices = self.sides.each_ref().map(Index::new);
        Judge::new(indices, self.options, &self.pairing, answers)
    }
}
