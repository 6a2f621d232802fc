//! The work that one job has done, which is the only clock that its searches read.
//!
//! The worker and its sandboxes charge the same meter. They take turns, so a reading never depends
//! on the scheduler.

use crate::protocol::Fault;
use crate::shared::Shared;
use std::cell::{Cell, OnceCell};
use std::io;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use veq_core::work::Work;
use veq_core::work::native::{JOB_TIME_FACTOR, JOB_TIME_GRACE, nominal_time};

pub struct Meter {
    counts: Shared<Counts>,
    /// The reading at which the job's budget is spent.
    pub end: Work,
    /// The time that sandboxes were seen to run or sleep.
    real_time: Cell<Duration>,
    fault: OnceCell<Fault>,
}

#[derive(Default)]
struct Counts {
    spent: AtomicU64,
    seeds: AtomicU64,
}

impl Meter {
    pub fn new(budget: Work) -> io::Result<Meter> {
        Ok(Meter {
            counts: Shared::new(Counts::default())?,
            end: budget,
            real_time: Cell::default(),
            fault: OnceCell::new(),
        })
    }

    pub fn now(&self) -> Work {
        Work::from_nanos(self.counts.spent.load(Relaxed))
    }

    pub fn since(&self, reading: Work) -> Work {
        self.now().saturating_sub(reading)
    }

    pub fn until(&self, reading: Work) -> Work {
        reading.saturating_sub(self.now())
    }

    pub fn remaining(&self) -> Work {
        self.until(self.end)
    }

    pub fn is_spent(&self) -> bool {
        self.now() >= self.end
    }

    pub fn charge(&self, work: Work) {
        let spent = self.now() + work;
        self.counts.spent.store(spent.as_nanos(), Relaxed);
    }

    /// A number that no other side or sandbox of this job gets.
    pub fn next_seed(&self) -> u64 {
        self.counts.seeds.fetch_add(1, Relaxed)
    }

    /// Ends the job without a result. All its limits are then past, so it runs nothing more.
    pub fn abandon(&self, fault: Fault) {
        let _ = self.fault.set(fault);
        self.charge(Work::MAX);
    }

    /// Why the job has no result, if it was abandoned.
    pub fn fault(&self) -> Option<&Fault> {
        self.fault.get()
    }

    /// Abandons a job whose code is far slower than its count of work says.
    pub fn note_real_time(&self, time: Duration) {
        self.real_time.set(self.real_time.get() + time);
        let most = nominal_time(self.end).saturating_mul(JOB_TIME_FACTOR);
        if self.real_time.get() > most.saturating_add(JOB_TIME_GRACE) {
            let reason = "the code spends its time asleep, or where veq cannot count its work";
            self.abandon(Fault::Failed(reason.into()));
        }
    }
}
