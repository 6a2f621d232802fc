//! Guesses which cells of a state are counters, and how they are related.

use std::collections::BTreeSet;
use veq_core::Harness;
use veq_ir::Program;
use veq_kernel::rules::lemma::{CellRanges, Conjecture, Guess};

/// The most counters on each side, and the most limits that they are compared with.
const MAX_COUNTERS: usize = 4;
const MAX_LIMITS: usize = 4;
/// No counter starts above this, and no limit is.
const SMALL: u128 = 1 << 16;

/// A counter is a cell that is small after one call, and not the same after all.
pub fn conjecture(programs: [&Program; 2], harness: &Harness, ranges: CellRanges) -> Conjecture {
    let counters = Vec::from_iter(ranges.into_iter().flat_map(|ranges| {
        let small = ranges.into_iter().filter(|&((_, size), (low, high))| {
            size <= 8 && high < SMALL.min((1 << (8 * size)) - 1) && (low < high || size > 1)
        });
        let mut small: Vec<_> = small.collect();
        small.sort_by_key(|&((offset, size), (_, high))| (8 - size, high, offset));
        small
            .into_iter()
            .take(MAX_COUNTERS)
            .map(|(counter, _)| counter)
    }));
    let limits = limits(programs, harness);
    let mut guesses = Vec::new();
    for a in 0..counters.len() {
        guesses.extend(
            limits
                .iter()
                .flat_map(|&limit| [Guess::AtMost(a, limit), Guess::AtMost(a, limit - 1)]),
        );
        for b in (0..counters.len()).filter(|&b| b != a) {
            guesses.push(Guess::Ordered(a, b));
            guesses.extend(limits.iter().map(|&limit| Guess::Near(a, b, limit)));
            for c in (0..counters.len()).filter(|&c| a < b && c != a && c != b) {
                guesses.extend(
                    limits
                        .iter()
                        .chain([&0])
                        .map(|&limit| Guess::Sum([a, b, c], limit)),
                );
            }
        }
    }
    Conjecture {
        counters,
        guesses,
        free_bit: limits.last().map_or(7, |limit| limit.ilog2() as usize + 1),
    }
}

/// The small constants of the methods, first of all those that they compare with.
fn limits(programs: [&Program; 2], harness: &Harness) -> Vec<u128> {
    let entries = Vec::from_iter(harness.calls.iter().map(|call| &*call.entry));
    let of_side = |program| {
        let closure = veq_ir::closure(program, &entries).ok();
        let integers = closure
            .into_iter()
            .flat_map(move |closure| closure.dictionary(program).integers);
        integers
            .map(|(value, _)| value)
            .filter(|value| (2..SMALL).contains(value))
            .take(MAX_LIMITS)
    };
    Vec::from_iter(BTreeSet::from_iter(programs.into_iter().flat_map(of_side)))
}
