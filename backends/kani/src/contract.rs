//! What the code of `requires` and `ensures` calls.
//!
//! Every call of a function with a contract asserts it. The exception is a `proof_for_contract`
//! harness's call of its target, where the preconditions are assumed.

use crate::hooks::veq_subject;

/// What the subject is once the target has been called. No function has this identity.
const CALLED: u64 = 1;

/// Whether this is the harness's first call of its target.
#[inline]
pub fn enter(identity: u64) -> bool {
    // SAFETY: the subject is a static, and a harness has one thread.
    let subject = unsafe { &mut *veq_subject() };
    let is_target = *subject == identity;
    if is_target {
        *subject = CALLED;
    }
    is_target
}

#[inline]
#[track_caller]
pub fn require(is_target: bool, holds: bool, message: &'static str) {
    crate::assume(holds | !is_target);
    crate::assert(holds, message);
}

/// Gives a postcondition's closure the type of its parameter.
#[inline]
#[track_caller]
pub fn ensure<T>(result: &T, holds: impl FnOnce(&T) -> bool, message: &'static str) {
    crate::assert(holds(result), message);
}

/// Makes a function's body a closure that may give away what it borrows.
#[inline]
pub fn run<T>(body: impl FnOnce() -> T) -> T {
    body()
}

/// A run that never called the target says nothing of its contract.
#[inline]
pub fn finish() {
    // SAFETY: as in `enter`.
    crate::assume(unsafe { *veq_subject() } == CALLED);
}
