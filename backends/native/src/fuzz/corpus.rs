//! The inputs that reached something new, and whose turn it is to be mutated.

use crate::generate::Generator;
use crate::node::weight;
use serde::{Deserialize, Serialize};
use veq_core::Case;

/// The most entries, and the most weight in all of them.
const MOST_ENTRIES: usize = 8192;
const MOST_WEIGHT: usize = 16 << 20;
/// The most weight that is stored for the next run.
const STORED_WEIGHT: usize = 256 << 10;

#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    pub case: Case,
    /// Whether it is known to meet the whole precondition.
    pub is_admitted: bool,
    /// The operands that the sides compared, with their size in bytes.
    pub comparisons: Vec<([u64; 2], u8)>,
}

#[derive(Default)]
pub struct Corpus {
    entries: Vec<Entry>,
    /// For each entry, the work that has gone into its mutants.
    spent: Vec<u64>,
    weight: usize,
}

impl Corpus {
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
        self.entries.push(entry);
        self.spent.push(0);
    }

    /// Favours the entries that have had the least work: the new and the cheap.
    pub fn choose(&self, generator: &mut Generator) -> Option<usize> {
        let count = self.len();
        let newest = count.checked_sub(1 + generator.below(count.min(8)))?;
        let rivals = [generator.below(count), generator.below(count), newest];
        let rivals = &rivals[..2 + usize::from(generator.chance(30))];
        rivals.iter().copied().min_by_key(|&at| self.spent[at])
    }

    pub fn charge(&mut self, index: usize, work: u64) {
        self.spent[index] = self.spent[index].saturating_add(work);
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
