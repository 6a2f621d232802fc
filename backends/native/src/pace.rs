//! Shares a search's time between scales of input, by what each has been seen to cost.
//!
//! Every scale earns a little time whenever its turn comes, and sits out while it is in debt. On
//! cheap code none ever is, so the mix depends on the seed alone. On code that is slow for large
//! numbers or long lists, those still get their share of the time, but fewer cases.

use crate::generate::{Generator, Scale};
use std::time::Duration;

/// One way to draw a case.
#[derive(Clone, Copy)]
pub struct Mix {
    weight: usize,
    pub scale: Scale,
    /// A parameter whose numbers have another size, in bits, than the rest.
    pub exception: Option<(usize, u32)>,
    /// Whether the case starts as a copy of an earlier one.
    pub mutates: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Pace {
    spent: [Duration; MIXES.len()],
    turns: [u32; MIXES.len()],
    /// The mix of the case that is being run.
    current: usize,
}

const MIXES: [Mix; 22] = [
    mix(4, 3, 0, 3),
    mix(4, 6, 0, 8),
    mix(4, 9, 0, 20),
    mix(3, 13, 0, 70),
    mix(2, 17, 0, 8),
    mix(1, 33, 0, 8),
    mix(16, 128, 0, 6),
    mix(10, 128, 0, 40),
    mix(4, 128, 0, 300),
    mix(4, 128, 1025, 4200),
    mix(2, 128, 65_537, 70_000),
    mix(1, 6, 300, 1100),
    // With these, a loop's count can be small while the other arguments are not.
    except(0, 128, 6),
    except(1, 128, 6),
    except(2, 128, 6),
    except(3, 128, 6),
    except(0, 6, 128),
    except(1, 6, 128),
    except(2, 6, 128),
    except(3, 6, 128),
    Mix {
        mutates: true,
        ..mix(6, 128, 0, 8)
    },
    Mix {
        mutates: true,
        ..mix(3, 6, 0, 8)
    },
];

/// What a mix earns in a turn, and what it starts with for each unit of its weight.
const WAGE: Duration = Duration::from_micros(100);
const ADVANCE: Duration = Duration::from_millis(4);
/// The longest lists cost milliseconds, and it takes a few dozen to see their patterns.
const ADVANCE_FOR_LONGEST: Duration = Duration::from_millis(80);

impl Pace {
    /// The mix for the next case. The first cases are small, and a burst has no long lists.
    pub fn choose(&mut self, generator: &mut Generator, round: u64, burst: bool) -> Mix {
        let total = MIXES.iter().map(|mix| mix.weight).sum();
        loop {
            let mut ticket = if round < 4 { 0 } else { generator.below(total) };
            let holder = MIXES.iter().position(|mix| {
                ticket
                    .checked_sub(mix.weight)
                    .map(|rest| ticket = rest)
                    .is_none()
            });
            self.current = holder.unwrap_or(0);
            let mix = MIXES[self.current];
            let is_longest = mix.scale.shortest > 1 << 16;
            let advance = if is_longest {
                ADVANCE_FOR_LONGEST
            } else {
                ADVANCE * mix.weight as u32
            };
            self.turns[self.current] = self.turns[self.current].saturating_add(1);
            if self.spent[self.current] <= advance + WAGE * self.turns[self.current]
                && !(burst && is_longest)
            {
                return mix;
            }
        }
    }

    /// Charges the last mix that was chosen.
    pub fn charge(&mut self, time: Duration) {
        self.spent[self.current] += time;
    }
}

const fn mix(weight: usize, bits: u32, shortest: usize, longest: usize) -> Mix {
    Mix {
        weight,
        scale: Scale {
            bits,
            shortest,
            longest,
        },
        exception: None,
        mutates: false,
    }
}

const fn except(parameter: usize, its_bits: u32, bits: u32) -> Mix {
    Mix {
        exception: Some((parameter, its_bits)),
        ..mix(1, bits, 0, 12)
    }
}
