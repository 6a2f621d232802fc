//! With the `calibration` feature, prints samples for `bench/calibrate.py`: how much CPU time a
//! thread took over a short stretch of work, and what it counted in that stretch.

use super::Work;
use super::prover::Unit;
use rustix::time::{ClockId, clock_gettime};
use std::cell::RefCell;
use std::io::Write;

const STRETCH: Work = Work::from_millis(20);
const MOST_UNITS: usize = 32;

#[derive(Default)]
struct Sample {
    /// The thread's CPU time at the first count, in nanoseconds.
    start: Option<i64>,
    work: Work,
    counts: [Option<(Unit, u64)>; MOST_UNITS],
}

thread_local! {
    static SAMPLE: RefCell<Sample> = RefCell::default();
}

/// Drops the sample under way, as the thread has been at other work since.
pub fn restart() {
    SAMPLE.take();
}

pub fn count(unit: Unit, times: u64) {
    SAMPLE.with_borrow_mut(|sample| {
        sample.start.get_or_insert_with(cpu_time);
        sample.work += unit.cost() * times;
        sample.counts[unit as usize].get_or_insert((unit, 0)).1 += times;
    });
}

/// To be called where all that has been done is counted.
pub fn print_if_due() {
    if SAMPLE.with_borrow(|sample| sample.work < STRETCH) {
        return;
    }
    let sample = SAMPLE.take();
    let now = cpu_time();
    let taken = now - sample.start.unwrap_or(now);
    let mut line = format!("calibration {taken} {}", sample.work.as_nanos());
    for (unit, times) in sample.counts.into_iter().flatten() {
        line += &format!(" {unit:?}={times}");
    }
    let _ = writeln!(std::io::stderr().lock(), "{line}");
    SAMPLE.with_borrow_mut(|sample| sample.start = Some(cpu_time()));
}

fn cpu_time() -> i64 {
    let time = clock_gettime(ClockId::ThreadCPUTime);
    time.tv_sec * 1_000_000_000 + time.tv_nsec
}
