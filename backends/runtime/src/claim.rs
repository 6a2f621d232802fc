//! What the entry points of `veq prove` and the `kani` library call.
//!
//! A run that panics in [`Stage::Building`] was no input, one that panics in [`Stage::Calling`]
//! violates the claim, and one that panics in [`Stage::Observing`] leaves it undecided. The prover
//! has its own model of each `veq_` function here but [`veq_subject`].

use crate::hooks::Stage;
use crate::native::session;
use std::fmt::Debug;

/// How a process ends if it panics while it leaves a run that an assumption has excluded.
pub const EXCLUDED: i32 = 77;
/// What the message of a false postcondition starts with.
pub const POSTCONDITION: &str = "the postcondition `";

/// Makes the input start again, so that a value can be built twice.
#[cfg_attr(veq_side, unsafe(no_mangle))]
#[inline(never)]
pub extern "C" fn veq_rewind() {
    session().seek(0);
}

/// Skips the length of the input, which is a list of words for [`veq_draw`].
#[cfg_attr(veq_side, unsafe(no_mangle))]
#[inline(never)]
pub extern "C" fn veq_begin_draws() {
    session().seek(size_of::<u64>());
}

/// The low bits of the next word, or 0 after the last.
#[cfg_attr(veq_side, unsafe(no_mangle))]
#[inline(never)]
pub extern "C-unwind" fn veq_draw(bits: u32) -> u64 {
    let word = session().input.split_off(..size_of::<u64>());
    let word = word.and_then(|word| word.try_into().ok());
    word.map_or(0, u64::from_le_bytes) & u64::MAX >> (u64::BITS - bits)
}

/// Ends the run as no input, unless the condition holds or the run has already panicked.
#[cfg_attr(veq_side, unsafe(no_mangle))]
#[inline(never)]
pub extern "C-unwind" fn veq_assume(condition: bool) {
    if !condition && !std::thread::panicking() {
        session().is_excluded = true;
        std::panic::resume_unwind(Box::new(()));
    }
}

/// Makes the run no input. It must be about to panic, or be panicking.
#[cfg_attr(veq_side, unsafe(no_mangle))]
#[inline(never)]
pub extern "C" fn veq_refuse() {
    session().stage = Stage::Building;
}

/// Only the prover looks at covers.
#[cfg_attr(veq_side, unsafe(no_mangle))]
#[inline(never)]
pub extern "C-unwind" fn veq_cover(_: bool, _: *const u8, _: usize, _: *const u8, _: usize) {}

/// Only the prover's machine shows drawn values.
#[cfg_attr(veq_side, unsafe(no_mangle))]
#[inline(never)]
pub extern "C-unwind" fn veq_note_text(_note: u32, _text: *const u8, _length: usize) {}

/// As [`veq_note_text`].
#[cfg_attr(veq_side, unsafe(no_mangle))]
#[inline(never)]
pub extern "C-unwind" fn veq_note_number(_note: u32, _low: u64, _high: u64) {}

/// Where the identity of the function under check is. It is 0 if no function is told apart.
#[cfg_attr(veq_side, unsafe(no_mangle))]
#[inline(never)]
pub extern "C-unwind" fn veq_subject() -> *mut u64 {
    static mut SUBJECT: u64 = 0;
    &raw mut SUBJECT
}

/// Panics with a false postcondition.
#[cfg_attr(veq_side, unsafe(no_mangle))]
#[inline(never)]
pub fn veq_violate(clause: &str, result: Option<&dyn Debug>) -> ! {
    let result = result.map(|result| format!("{result:?}"));
    match result.filter(|result| result != "()") {
        Some(result) => panic!("{POSTCONDITION}{clause}` is false of the result {result}"),
        None => panic!("{POSTCONDITION}{clause}` is false"),
    }
}

/// Every entry point calls this just before the function that it checks.
#[inline]
pub fn set_subject(identity: u64) {
    // SAFETY: a side runs on one thread.
    unsafe { *veq_subject() = identity };
}

/// This is a call so that the prover's paths have met again before the next stage.
#[inline(never)]
pub fn promise(holds: bool, clause: &str, result: Option<&dyn Debug>) {
    if !holds {
        veq_violate(clause, result)
    }
}

/// Goes before a deliberate panic of the function with this identity.
#[inline]
pub fn refuse(identity: u64) {
    // SAFETY: a side runs on one thread.
    if unsafe { *veq_subject() } == identity {
        veq_refuse();
    }
}

/// Lives while the function with this identity checks its arguments.
pub struct Guard(pub u64);

impl Guard {
    #[inline]
    pub fn pass(self) {
        std::mem::forget(self);
    }
}

impl Drop for Guard {
    #[inline]
    fn drop(&mut self) {
        refuse(self.0);
    }
}

/// `Shown(&value).veq_debug()` is the value if it is `Debug`, and else comes from [`Unshown`].
pub struct Shown<'a, T>(pub &'a T);

impl<'a, T: Debug> Shown<'a, T> {
    #[inline(always)]
    pub fn veq_debug(self) -> Option<&'a dyn Debug> {
        Some(self.0)
    }
}

pub trait Unshown: Sized {
    #[inline(always)]
    fn veq_debug(self) -> Option<&'static dyn Debug> {
        None
    }
}

impl<T> Unshown for Shown<'_, T> {}
