//! How a loop of one side keeps step with a loop of the other.

use super::loops::{Line, Loops, Point};
use veq_terms::{Term, Terms};

/// The most iterations of one loop that match one of another.
pub const MAX_SPAN: u64 = 16;
/// The same, where it varies.
const MAX_VARYING_SPAN: u64 = 4;

/// Which iteration of another loop goes with each of a leading one.
#[derive(Clone, PartialEq)]
pub struct Alignment {
    pub follower: usize,
    pub pace: Pace,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Pace {
    /// `span` iterations for each, after `shift` at the start.
    Linear { span: u64, shift: u64 },
    /// A function of the leader's variables.
    Varying(Term),
}

impl Pace {
    pub const LOCKSTEP: Pace = Pace::Linear { span: 1, shift: 0 };
}

impl Alignment {
    /// Whether no position overflows, if the leader's count has so many bits.
    pub(super) fn fits(&self, count_bits: u32) -> bool {
        match self.pace {
            Pace::LOCKSTEP | Pace::Varying(_) => true,
            Pace::Linear { span, shift } => count_bits < 64 && span.max(shift) <= MAX_SPAN,
        }
    }

    /// The span and the shift, if they are constants.
    pub fn linear(&self) -> Option<(u64, u64)> {
        match self.pace {
            Pace::Linear { span, shift } => Some((span, shift)),
            Pace::Varying(_) => None,
        }
    }

    /// The loops around the two are in lockstep.
    pub fn follower_at(&self, loops: &Loops, terms: &mut Terms, leader: &Point) -> Point {
        let (run, number) = leader.split();
        let position = match self.pace {
            Pace::Varying(position) => loops.at(terms, leader, position),
            Pace::Linear { span, shift } => {
                let [span, shift] = [span, shift].map(|value| terms.constant(64, value.into()));
                let way = terms.mul(number, span);
                terms.add(way, shift)
            }
        };
        Point {
            id: self.follower,
            ..run
        }
        .then(position)
    }

    /// The leader's iteration that takes in one of the follower's.
    pub(super) fn leader_at(&self, terms: &mut Terms, position: Term) -> Option<Term> {
        let (span, shift) = self.linear()?;
        let start = terms.constant(64, shift.into());
        Some(
            Line {
                start,
                stride: span as i64,
            }
            .solve(terms, position),
        )
    }

    /// How many of the follower's steps may lie between two iterations that go together.
    pub(super) fn steps_to_follow(&self) -> u64 {
        match self.pace {
            Pace::Linear { span: 1, .. } => 0,
            Pace::Linear { span, .. } => span,
            Pace::Varying(_) => MAX_VARYING_SPAN,
        }
    }
}
