//! When work has to stop.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// Tells work that its result is no longer wanted. Clones share the flag.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed) || crate::deadline::has_passed()
    }
}

/// The time that one piece of work may take. Every loop that can run long polls it.
#[derive(Clone, Debug)]
pub struct Budget {
    pub deadline: Instant,
    pub cancel: Cancel,
}

impl Budget {
    pub fn new(time: Duration, cancel: Cancel) -> Budget {
        let deadline = Instant::now() + time.min(Self::LONGEST);
        Budget { deadline, cancel }
    }

    /// Ends only when cancelled.
    pub fn unlimited(cancel: Cancel) -> Budget {
        Budget::new(Self::LONGEST, cancel)
    }

    /// A part of this budget: at most `time` from now.
    pub fn at_most(&self, time: Duration) -> Budget {
        Budget::new(time.min(self.remaining()), self.cancel.clone())
    }

    pub fn remaining(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    pub fn is_spent(&self) -> bool {
        self.cancel.is_cancelled() || Instant::now() >= self.deadline
    }

    const LONGEST: Duration = Duration::from_secs(365 * 24 * 3600);
}
