//! The case that a sandbox is running, kept where the worker can read it after a crash.

use crate::protocol::ENCODING;
use crate::shared::Shared;
use bincode::serde::{decode_from_slice, encode_into_slice};
use veq_core::Case;

/// The most steps in a case that is searched.
pub const MOST_STEPS: usize = 512;

pub struct Journal {
    /// The call and the index of the clause that is being checked, if one is.
    pub checking: Option<(usize, usize)>,
    steps: usize,
    /// Where the receiver ends, and then each step.
    ends: [usize; MOST_STEPS + 1],
    bytes: [u8; 64 << 20],
}

impl Journal {
    pub fn new() -> std::io::Result<Shared<Journal>> {
        // SAFETY: every field is made of plain numbers, and either tag of the option is valid.
        unsafe { Shared::zeroed() }
    }

    /// Returns how many bytes that took.
    pub fn write_receiver(&mut self, case: &Case) -> usize {
        self.checking = None;
        self.steps = 0;
        self.ends[0] = self.write(0, &case.receiver);
        self.ends[0]
    }

    /// Forgets any later steps, and returns how many bytes this one took.
    pub fn write_step(&mut self, case: &Case, step: usize) -> usize {
        self.checking = None;
        self.steps = step + 1;
        self.ends[step + 1] = self.write(self.ends[step], &case.steps[step]);
        self.ends[step + 1] - self.ends[step]
    }

    /// Whether so much is written that the case should get no further step.
    pub fn is_filling(&self) -> bool {
        self.ends[self.steps] > self.bytes.len() / 4
    }

    pub fn read(&self) -> Option<Case> {
        let part = |ends: &[usize]| self.bytes.get(ends[0]..ends[1]);
        let steps = self.ends.get(..=self.steps)?.windows(2);
        let steps = steps.map(|ends| Some(decode_from_slice(part(ends)?, ENCODING).ok()?.0));
        Some(Case {
            receiver: decode_from_slice(part(&[0, self.ends[0]])?, ENCODING)
                .ok()?
                .0,
            steps: steps.collect::<Option<_>>()?,
        })
    }

    /// What does not fit is left empty, and cannot be read back.
    fn write(&mut self, start: usize, part: &impl serde::Serialize) -> usize {
        start + encode_into_slice(part, &mut self.bytes[start..], ENCODING).unwrap_or(0)
    }
}
