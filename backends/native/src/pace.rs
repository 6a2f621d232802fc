//! Shares a search's work between scales of input, by what each has been seen to cost.
//!
//! Every scale earns a little with each case that is run, and sits out while it is in debt. On cheap
//! code none ever is. On code that is slow for large numbers or long lists, those still get their
//! share of the work, but fewer cases.

use crate::generate::{Generator, Scale};
use veq_core::work::Work;
use veq_core::work::native::{ADVANCE, ADVANCE_FOR_LONGEST};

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
    /// What each mix has spent, for each unit of its weight.
    spent: [Work; MIXES.len()],
    /// What has been earned for each unit of weight.
    earned: Work,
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

impl Pace {
    /// The mix for the next case. The first cases are small, and a burst has no long lists.
    pub fn choose(
        &mut self,
        generator: &mut Generator,
        round: u64,
        burst: bool,
        wage: Work,
    ) -> Mix {
        self.earned += wage;
        let is_open = |index: &usize| !(burst && MIXES[*index].is_longest());
        // If all are in debt, all are paid until one is not.
        let debts = (0..MIXES.len())
            .filter(is_open)
            .map(|index| self.cost(index));
        self.earned = self.earned.max(debts.min().unwrap_or_default());
        let total = MIXES.iter().map(|mix| mix.weight).sum();
        let mut is_small = round < 4;
        loop {
            let mut ticket = if std::mem::take(&mut is_small) {
                0
            } else {
                generator.below(total)
            };
            self.current = 0;
            while ticket >= MIXES[self.current].weight {
                ticket -= MIXES[self.current].weight;
                self.current += 1;
            }
            if is_open(&self.current) && self.cost(self.current) <= self.earned {
                return MIXES[self.current];
            }
        }
    }

    /// Charges the last mix that was chosen.
    pub fn charge(&mut self, work: Work) {
        let mix = MIXES[self.current];
        self.spent[self.current] += work / mix.weight as u64;
    }

    /// What a mix must have earned, for each unit of its weight, to be out of debt.
    fn cost(&self, index: usize) -> Work {
        let advance = if MIXES[index].is_longest() {
            ADVANCE_FOR_LONGEST
        } else {
            ADVANCE
        };
        self.spent[index].saturating_sub(advance)
    }
}

impl Mix {
    fn is_longest(&self) -> bool {
        self.scale.shortest > 1 << 16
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
