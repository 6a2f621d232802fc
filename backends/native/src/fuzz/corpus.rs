//! The inputs that reached something new, and whose turn it is to be mutated.

use super::operands::Compared;
use crate::generate::Generator;
use crate::node::weight;
use crate::shared::Shared;
use serde::{Deserialize, Serialize};
use veq_core::Case;

/// The most entries, and the most weight in all of them.
const MOST_ENTRIES: usize = 8192;
const MOST_WEIGHT: usize = 16 << 20;
/// The most weight that is stored for the next run.
const STORED_WEIGHT: usize = 256 << 10;

/// How much more work an entry gets for a new block than for a new count.
const FAVOUR: u64 = 8;

/// A side, one of its blocks, and the marks that a case left there.
pub type Feature = (u8, u32, u32);

#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    pub case: Case,
    /// Whether it is known to meet the whole precondition.
    pub is_admitted: bool,

    pub comparisons: Vec<Compared>,
    /// What it was the first to reach, in order, and whether any of that is a whole block.
    pub features: Vec<Feature>,
    pub is_favoured: bool,
    /// A measure of the time that it takes.
    pub work: u64,
    /// The index of a heavier entry with the same features, whose place it takes.
    pub replaces: Option<usize>,
}

pub struct Corpus {
    entries: Vec<Entry>,
    /// For each entry, the work that has gone into its mutants, in any sandbox.
    spent: Shared<[u64; MOST_ENTRIES]>,
    /// The indices of the entries that are favoured.
    favoured: Vec<usize>,
    /// For each entry, the sum of the odds of it and those before it.
    odds: Vec<usize>,
    weight: usize,
}

impl Entry {
    pub fn new(case: Case, comparisons: Vec<Compared>) -> Entry {
        Entry {
            case,
            comparisons,
            is_admitted: false,
            features: Vec::new(),
            is_favoured: false,
            work: 1,
            replaces: None,
        }
    }

    fn share(&self) -> u64 {
        if self.is_favoured { FAVOUR } else { 1 }
    }

    /// With these odds of a turn, each entry gets its share of the work.
    fn odds(&self) -> usize {
        ((self.share() << 24) / self.work.max(1)).max(1) as usize
    }
}

impl Corpus {
    pub fn new() -> std::io::Result<Corpus> {
        Ok(Corpus {
            entries: Vec::new(),
            // SAFETY: it is made of plain numbers.
            spent: unsafe { Shared::zeroed() }?,
            favoured: Vec::new(),
            odds: Vec::new(),
            weight: 0,
        })
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn is_full(&self) -> bool {
        self.len() >= MOST_ENTRIES || self.weight >= MOST_WEIGHT
    }

    pub fn add(&mut self, entry: Entry) {
        self.weight += weight(&entry.case);
        let odds = entry.odds();
        let Some(index) = entry.replaces else {
            self.odds.push(self.odds.last().unwrap_or(&0) + odds);
            self.favoured
                .extend(entry.is_favoured.then_some(self.len()));
            return self.entries.push(entry);
        };
        let replaced = std::mem::replace(&mut self.entries[index], entry);
        self.weight -= weight(&replaced.case);
        let former = replaced.odds();
        self.odds[index..]
            .iter_mut()
            .for_each(|sum| *sum = *sum + odds - former);
    }

    /// Any entry, but most likely a cheap one that was the first to enter a block.
    pub fn draw(&self, generator: &mut Generator) -> Option<usize> {
        let ticket = generator.below(*self.odds.last()?);
        Some(self.odds.partition_point(|&sum| sum <= ticket))
    }

    /// As [`Corpus::draw`], but favours the entries that have had the least work.
    pub fn choose(&self, generator: &mut Generator) -> Option<usize> {
        let age = generator.magnitude(5) as usize;
        let newest = match self.favoured.iter().rev().nth(age) {
            Some(&favoured) if generator.chance(70) => favoured,
            _ => self.len().checked_sub(1)?.saturating_sub(age),
        };
        let rivals = [self.draw(generator)?, self.draw(generator)?, newest];
        let rivals = &rivals[..2 + usize::from(generator.chance(60))];
        rivals.iter().copied().min_by_key(|&at| self.spent[at])
    }

    pub fn charge(&mut self, index: usize, work: u64) {
        self.spent[index] = self.spent[index].saturating_add(work / self.entries[index].share());
    }

    /// The cases that are known to meet the precondition, lightest first.
    pub fn admitted(&self) -> Vec<Case> {
        lightest_first(self.entries.iter().filter(|entry| entry.is_admitted))
    }

    /// The lightest cases, as many as are worth storing.
    pub fn stored(&self) -> Vec<Case> {
        let mut cases = lightest_first(self.entries.iter());
        let mut total = 0;
        cases.retain(|case| {
            total += weight(case);
            total <= STORED_WEIGHT
        });
        cases
    }
}

fn lightest_first<'a>(entries: impl Iterator<Item = &'a Entry>) -> Vec<Case> {
    let mut cases: Vec<Case> = entries.map(|entry| entry.case.clone()).collect();
    cases.sort_by_cached_key(weight);
    cases
}
