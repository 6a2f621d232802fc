//! Budgets that count work, so that the same input gives the same verdict on any machine.
//!
//! A backend charges its budget for each thing that it does: a solver conflict, an executor step, a
//! test case. The costs in [`prover`] and [`native`] are calibrated so that one second of [`Work`]
//! takes about a second on an idle core. Nothing here reads a clock.

#[cfg(feature = "calibration")]
mod calibration;
pub mod native;
pub mod prover;

use crate::Cancel;
use serde::{Deserialize, Serialize};
use std::ops::{Add, AddAssign, Div, Mul};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

/// An amount of work, in nominal nanoseconds. Its arithmetic saturates.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Work(u64);

/// A fraction of some work.
#[derive(Clone, Copy, Debug)]
pub struct Share {
    numerator: u64,
    denominator: u64,
}

/// The work that may still be done. Clones, and the parts made by [`Budget::at_most`], share one
/// meter. Only one thread may charge it, or what it allows would depend on the scheduler.
#[derive(Clone, Debug)]
pub struct Budget {
    meter: Arc<AtomicU64>,
    /// The reading of the meter at which this budget is spent.
    limit: Work,
    pub cancel: Cancel,
}

impl Budget {
    pub fn new(work: Work, cancel: Cancel) -> Budget {
        #[cfg(feature = "calibration")]
        calibration::restart();
        Budget {
            meter: Arc::default(),
            limit: work,
            cancel,
        }
    }

    /// Ends only when cancelled.
    pub fn unlimited(cancel: Cancel) -> Budget {
        Budget::new(Work::MAX, cancel)
    }

    /// A part of this budget. What is charged to either is charged to both.
    pub fn at_most(&self, work: Work) -> Budget {
        Budget {
            limit: self.limit.min(self.spent() + work),
            ..self.clone()
        }
    }

    /// A share of what is left of this budget.
    pub fn part(&self, share: Share) -> Budget {
        self.at_most(self.remaining() * share)
    }

    /// Allows this much more on the same meter, even if this budget is spent.
    pub fn renewed(&self, work: Work) -> Budget {
        Budget {
            limit: self.spent() + work,
            ..self.clone()
        }
    }

    /// Charges for some of the things that the prover does.
    #[inline]
    pub fn count(&self, unit: prover::Unit, times: u64) {
        #[cfg(feature = "calibration")]
        calibration::count(unit, times);
        self.charge(unit.cost() * times);
    }

    #[inline]
    pub fn charge(&self, work: Work) {
        self.meter.store((self.spent() + work).0, Ordering::Relaxed);
    }

    /// All that has been charged to the meter.
    pub fn spent(&self) -> Work {
        Work(self.meter.load(Ordering::Relaxed))
    }

    pub fn remaining(&self) -> Work {
        self.limit.saturating_sub(self.spent())
    }

    pub fn is_spent(&self) -> bool {
        #[cfg(feature = "calibration")]
        calibration::print_if_due();
        self.cancel.is_cancelled() || self.spent() >= self.limit
    }
}

impl Work {
    pub const ZERO: Work = Work(0);
    pub const MAX: Work = Work(u64::MAX);

    pub const fn from_nanos(nanos: u64) -> Work {
        Work(nanos)
    }

    pub const fn from_micros(micros: u64) -> Work {
        Work(micros.saturating_mul(1000))
    }

    pub const fn from_millis(millis: u64) -> Work {
        Work(millis.saturating_mul(1_000_000))
    }

    pub const fn as_nanos(self) -> u64 {
        self.0
    }

    /// How many whole times `part` goes into this. Nothing counts as a nanosecond.
    pub fn ratio(self, part: Work) -> u64 {
        self.0 / part.0.max(1)
    }

    pub fn saturating_sub(self, other: Work) -> Work {
        Work(self.0.saturating_sub(other.0))
    }
}

impl Share {
    pub const fn new(numerator: u64, denominator: u64) -> Share {
        Share {
            numerator,
            denominator,
        }
    }
}

/// The work that an idle core does in about that time.
impl From<Duration> for Work {
    fn from(time: Duration) -> Work {
        Work(time.as_nanos().try_into().unwrap_or(u64::MAX))
    }
}

impl std::fmt::Display for Work {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(
            formatter,
            "{:.3} s",
            Duration::from_nanos(self.0).as_secs_f64()
        )
    }
}

impl Add for Work {
    type Output = Work;

    fn add(self, other: Work) -> Work {
        Work(self.0.saturating_add(other.0))
    }
}

impl AddAssign for Work {
    fn add_assign(&mut self, other: Work) {
        *self = *self + other;
    }
}

impl Mul<u64> for Work {
    type Output = Work;

    fn mul(self, count: u64) -> Work {
        Work(self.0.saturating_mul(count))
    }
}

impl Mul<Share> for Work {
    type Output = Work;

    fn mul(self, share: Share) -> Work {
        self / share.denominator * share.numerator
    }
}

impl Div<u64> for Work {
    type Output = Work;

    fn div(self, parts: u64) -> Work {
        Work(self.0 / parts)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_ends_first_and_is_charged_to_the_whole() {
        let whole = Budget::new(Work::from_nanos(10), Cancel::default());
        let part = whole.at_most(Work::from_nanos(4));
        part.charge(Work::from_nanos(4));
        assert!(part.is_spent());
        assert_eq!(whole.remaining(), Work::from_nanos(6));
        assert_eq!(whole.at_most(Work::MAX).remaining(), Work::from_nanos(6));
    }
}
