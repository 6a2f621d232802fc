//! Steers a search by what its cases reach, and says when it has stalled.
//!
//! A sandbox works on a copy of the guide. What has been reached is in shared memory, and each new
//! entry is sent to the worker, so a crash loses neither.

use super::corpus::{Corpus, Entry, Feature};
use super::havoc::Havoc;
use super::mutate::Mutation;
use super::operands::Compared;
use super::{Fuzzed, Fuzzing, Visit};
use crate::Settings;
use crate::generate::Generator;
use crate::node::weight;
use crate::pace::Mix;
use crate::shared::Shared;
use crate::tally::Tally;
use crate::worker::Bench;
use std::io;
use veq_core::work::Work;
use veq_core::work::native::{LONGEST_STALL, MOST_PATIENCE, STALL_PARTS};
use veq_core::{Case, Evidence, Harness};
use veq_runtime::coverage::{Coverage, MOST_BLOCKS};

/// Where a block's [`Visit`]s are marked, above the magnitudes of its counts.
const VISITS: u32 = 30;

/// A mutant is a *leap* if it takes this many times the work of its parent.
const LEAP: u64 = 16;
/// Leaps get this part of the work, beyond what it takes to try a few dozen of the longest.
const LEAP_SHARE: u64 = 8;
const LEAP_ADVANCE: u64 = 16 << 20;
const MOST_COMPARISONS: usize = 256;
const LONGEST_INITIAL_LIST: usize = 1 << 20;

pub struct Guide {
    pub corpus: Corpus,
    fuzzing: Fuzzing,
    coverage: [*mut Coverage; 2],
    progress: Shared<Progress>,
    havoc: Havoc,
    /// The entry that the current case is a mutant of.
    parent: Option<usize>,
    help: Help,
}

struct Progress {
    /// The search's work when it last reached something new.
    last_gain: Work,
    /// The work of all cases, and of the leaps among them.
    work: u64,
    leap_work: u64,
    /// For each side and block, a bit for each magnitude of count that it has had.
    seen: [[u32; MOST_BLOCKS]; 2],
}

/// What the solver has been asked so far.
#[derive(Default)]
struct Help {
    /// How many entries it has been given.
    given: usize,
    /// Whether it had nothing to offer last time.
    is_idle: bool,
    spent: Work,
    /// The search's work before which it is not asked again.
    rests_until: Work,
}

impl Guide {
    pub fn new(bench: &Bench, settings: &Settings, fuzzing: Fuzzing) -> io::Result<Guide> {
        let sides = bench.searched().each_ref();
        let [Some(old), Some(new)] = sides.map(|side| side.library.coverage) else {
            return Err(io::Error::other("a side is not instrumented"));
        };
        Ok(Guide {
            corpus: Corpus::new()?,
            fuzzing,
            coverage: [old, new],
            // SAFETY: it is made of plain numbers.
            progress: unsafe { Shared::zeroed() }?,
            havoc: Havoc::new(&settings.texts).map_err(|it| io::Error::other(it.to_string()))?,
            parent: None,
            help: Help::default(),
        })
    }

    /// A mutant for the next round, or `None` if a fresh case is to be drawn from `mix`.
    pub fn propose(
        &mut self,
        harness: &Harness,
        generator: &mut Generator,
        mix: &mut Mix,
        round: u64,
    ) -> Option<Case> {
        if round <= self.fuzzing.initial_inputs {
            if let Some(length) = self.fuzzing.input_len {
                (mix.scale.shortest, mix.scale.longest) = (0, length.min(LONGEST_INITIAL_LIST));
                generator.scale = mix.scale;
            }
            return None;
        }
        // Code with many paths has little to gain from fresh inputs.
        let fresh = if mix.scale.shortest > 0 { 60 } else { 15 };
        if generator.chance(fresh / (1 + self.corpus.len() / 128).min(5)) {
            return None;
        }
        self.parent = self.corpus.choose(generator);
        let mutation = Mutation {
            harness,
            donor: &self.corpus.entries()[self.corpus.draw(generator)?].case,
            parent: &self.corpus.entries()[self.parent?],
            havoc: &mut self.havoc,
            may_leap: self.progress.leap_work < LEAP_ADVANCE + self.progress.work / LEAP_SHARE,
            generator,
        };
        Some(mutation.run())
    }

    /// Looks at what a round has reached, and gives an entry for its case if any of that is new.
    /// `visit` is what the case makes of the blocks that it entered.
    pub fn review(&mut self, case: &Case, visit: Visit, now: Work) -> Option<Entry> {
        let (size, parent) = (weight(case), self.parent.take());
        let (mut work, reached) = (200 + size as u64, ((1 << visit as u32) - 1) << VISITS);
        let heavier = parent.map(|at| &self.corpus.entries()[at]);
        let heavier = heavier.filter(|it| size < weight(&it.case) && !case.steps.is_empty());
        let inherited = heavier.map_or(&[][..], |entry| &entry.features);
        let (mut features, mut kept, mut is_favoured) = (Vec::<Feature>::new(), 0, false);

        let sides = self.coverage.map(Some);
        let sides = [sides[0], sides[1].filter(|_| !self.is_one_library())];
        // SAFETY: the libraries are distinct and stay loaded, and neither is running.
        let mut sides = sides.map(|side| side.map(|coverage| unsafe { &mut *coverage }));
        for ((side, coverage), seen) in (0..)
            .zip(sides.iter_mut().flatten())
            .zip(&mut self.progress.seen)
        {
            coverage.drain(|block, count| {
                let marks = 1 << magnitude(count) | reached;
                let feature = (side, block as u32, marks);
                work += u64::from(count);
                kept += usize::from(inherited.binary_search(&feature).is_ok());
                if seen[block] & marks != marks && !case.steps.is_empty() {
                    is_favoured |= seen[block] == 0 || seen[block] & reached != reached;
                    seen[block] |= marks;
                    features.push(feature);
                }
            });
        }
        if !features.is_empty() {
            self.progress.last_gain = now;
        }
        let replaced = heavier.filter(|_| kept == inherited.len());
        let is_kept = replaced.is_some() || !features.is_empty() && !self.corpus.is_full();
        let entry = is_kept.then(|| {
            features.extend(replaced.iter().flat_map(|entry| &entry.features));
            features.sort_unstable();
            Entry {
                is_admitted: visit > Visit::Never,
                is_favoured: is_favoured || replaced.is_some_and(|entry| entry.is_favoured),
                replaces: replaced.and(parent),
                features,
                work,
                ..Entry::new(
                    case.clone(),
                    comparisons(sides.iter().flatten().map(|side| &**side)),
                )
            }
        });
        sides
            .into_iter()
            .flatten()
            .for_each(Coverage::forget_comparisons);
        self.progress.work += work;
        if let Some(parent) = parent {
            let is_leap = work > LEAP * self.corpus.entries()[parent].work;
            self.progress.leap_work += if is_leap { work } else { 0 };
            self.corpus.charge(parent, work);
        }
        entry
    }

    pub fn keep(&mut self, entry: Entry) {
        if entry.replaces.is_none() {
            self.havoc.learn(&entry.case);
        }
        self.corpus.add(entry);
    }

    /// Whether the search should end, or wait for the solver.
    pub fn pauses(&self, tally: &Tally) -> bool {
        let stall = (self.fuzzing.patience / STALL_PARTS).min(LONGEST_STALL);
        let is_stalled = tally.work > self.help.rests_until.max(self.progress.last_gain + stall);
        self.is_finished(tally) || is_stalled && self.wants_help()
    }

    pub fn is_finished(&self, tally: &Tally) -> bool {
        let patience = self.fuzzing.patience;
        // One input that never finishes can take all the patience.
        let has_begun = tally.timeouts == 0 || tally.rounds > self.fuzzing.initial_inputs;
        let is_saturated = has_begun
            && tally.work > (self.progress.last_gain + patience).min(patience * MOST_PATIENCE);
        match self.fuzzing.executions {
            Some(executions) if tally.cases.compared > 0 => tally.cases.compared >= executions,
            _ => is_saturated,
        }
    }

    pub fn wants_help(&self) -> bool {
        let has_work = !self.help.is_idle || self.help.given < self.corpus.len();
        has_work && self.solver_work_left() > self.fuzzing.solver_work / 8
    }

    pub fn solver_work_left(&self) -> Work {
        self.fuzzing.solver_work.saturating_sub(self.help.spent)
    }

    /// The cases that the solver has not been given yet, the most promising last.
    pub fn take_news(&mut self) -> Vec<Case> {
        let given = std::mem::replace(&mut self.help.given, self.corpus.len());
        let mut news: Vec<&Entry> = self.corpus.entries()[given..].iter().collect();
        news.sort_by_key(|entry| (entry.is_favoured, std::cmp::Reverse(entry.work)));
        news.iter().map(|entry| entry.case.clone()).collect()
    }

    /// The search gets at least as long as the solver took, before that is asked again.
    pub fn note_help(&mut self, now: Work, took: Work, offered: usize) {
        self.help.spent += took;
        (self.help.rests_until, self.help.is_idle) = (now + took, offered == 0);
    }

    pub fn conclude(self, evidence: Evidence) -> Fuzzed {
        let visits = [0, usize::from(!self.is_one_library())].map(|side| {
            // SAFETY: the sides stay loaded.
            let blocks = unsafe { &*self.coverage[side] }.blocks();
            let visit = |marks: &u32| match marks >> VISITS {
                0 => Visit::Never,
                1 => Visit::Entered,
                _ => Visit::Finished,
            };
            self.progress.seen[side][..blocks]
                .iter()
                .map(visit)
                .collect()
        });
        Fuzzed {
            evidence,
            corpus: self.corpus.stored(),
            admitted: self.corpus.admitted(),
            visits,
        }
    }

    /// Sides with the same source share a build, and so their counts.
    fn is_one_library(&self) -> bool {
        self.coverage[0] == self.coverage[1]
    }
}

/// A sample of the different comparisons that the sides have noted.
fn comparisons<'a>(sides: impl Iterator<Item = &'a Coverage>) -> Vec<Compared> {
    let noted = sides.flat_map(Coverage::comparisons);
    let mut all: Vec<_> = noted.map(|it| (it.operands, it.bytes)).collect();
    all.sort_unstable();
    all.dedup();
    let stride = all.len().div_ceil(MOST_COMPARISONS).max(1);
    all.into_iter().step_by(stride).collect()
}

/// Small counts stand apart, so that each step of a short loop shows. The rest go by powers of four.
fn magnitude(count: u32) -> u32 {
    match count {
        0..16 => count,
        _ => 16 + (count.ilog2() - 4) / 2,
    }
}
