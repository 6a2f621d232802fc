//! How far a search has got. It lives in shared memory, so it outlasts each sandbox.

use crate::pace::Pace;
use veq_core::Cases;
use veq_core::work::Work;

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub cases: Cases,
    /// Steps on which the sides agreed, but with an invariant unchecked or a clause undecided.
    pub unchecked: u64,
    pub undecided: u64,
    /// The call and the index of the last clause that was undecided.
    pub doubt: Option<(usize, usize)>,
    /// The call and the index of the clause that was reached last of those that rejected an input.
    pub obstacle: Option<(usize, usize)>,
    /// The highest index of a clause that rejected an input.
    pub last_broken: usize,
    /// Whether some input met every clause, and could then not be built or was refused.
    pub was_refused: bool,
    /// Why the last outcomes that could not be compared could not be.
    pub incomparable: Option<&'static str>,
    /// A bit for each call that was compared; the last bit stands for all that follow it.
    pub calls_compared: u128,
    /// How many cases were begun: in all, of the given ones, of an enumeration, and at random.
    pub rounds: u64,
    pub given: usize,
    pub enumerated: u64,
    pub drawn: u64,
    /// How many receivers had their invariants checked, and the work that took.
    pub states: u64,
    pub invariant_work: Work,
    /// Whether that work was done on the optimised libraries.
    pub optimised: bool,
    pub timeouts: u64,
    /// The work of all cases.
    pub work: Work,
    /// How many cases came to their end, and the sum of the logarithms of their work.
    pub finished: u64,
    pub log_work: u64,
    /// The meter's reading when the current case began.
    pub round_began: Work,
    pub pace: Pace,
}

impl Tally {
    pub fn note_finished(&mut self, work: Work) {
        self.work += work;
        self.finished += 1;
        self.log_work += u64::from(work.as_nanos().max(1).ilog2());
    }

    /// The geometric mean, which the few costly cases hardly move.
    pub fn typical_work(&self) -> Work {
        let mean = self.log_work as f64 / self.finished.max(1) as f64;
        Work::from_nanos((mean + 0.5).exp2() as u64)
    }

    pub fn note_compared(&mut self, call: usize) {
        self.cases.compared += 1;
        self.calls_compared |= 1 << call.min(127);
    }

    /// Whether both sides have run any input to its end.
    pub fn has_run(&self) -> bool {
        self.cases.compared + self.cases.both_panicked + self.unchecked + self.undecided > 0
    }

    pub fn has_compared(&self, call: usize) -> bool {
        self.calls_compared >> call.min(127) & 1 == 1
    }
}
