//! The moment at which a whole run ends. It is the only clock that can stop a search, and it does so
//! as a cancellation does, so nothing that it cuts short is stored.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

static IS_SET: AtomicBool = AtomicBool::new(false);
static HAS_PASSED: AtomicBool = AtomicBool::new(false);

/// Cancels all of the process's work after `time`, and then calls `then` on a thread of its own.
pub fn set(time: Duration, then: impl FnOnce() + Send + 'static) {
    IS_SET.store(true, Ordering::Relaxed);
    std::thread::spawn(move || {
        std::thread::sleep(time);
        HAS_PASSED.store(true, Ordering::Relaxed);
        then();
    });
}

pub fn is_set() -> bool {
    IS_SET.load(Ordering::Relaxed)
}

pub fn has_passed() -> bool {
    HAS_PASSED.load(Ordering::Relaxed)
}
