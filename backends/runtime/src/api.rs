//! Builds and observes a type with private fields through its own public functions.
//!
//! Each such function has an entry point, whose symbol is a prefix and an index. It is looked up
//! while the harness runs, so that its code is in the key of only the pairs that are run with it.

use crate::Request;
use crate::hooks::{At, veq_part, veq_read_size};
use crate::native::session;
use std::mem::MaybeUninit;

/// Decodes a choice with one variant for each entry point that makes a `T`.
pub fn make<T>(prefix: &str, at: At) -> T {
    let mut made = MaybeUninit::<T>::uninit();
    let index = veq_read_size(at);
    // SAFETY: veq offers only the variants whose entry points write a `T`.
    unsafe {
        let found = call(
            prefix,
            index,
            made.as_mut_ptr().cast(),
            veq_part(at, index),
            at,
        );
        assert!(found, "every backend picks a variant that exists");
        made.assume_init()
    }
}

/// Encodes a record with one field for each entry point that observes a `T`.
pub fn observe<T>(prefix: &str, value: &T, at: At) {
    let mut index = 0;
    // SAFETY: veq runs this only if all of those entry points read a `T`.
    while unsafe {
        call(
            prefix,
            index,
            &raw const *value as *mut u8,
            at,
            veq_part(at, index),
        )
    } {
        index += 1;
    }
}

/// Hands a made value back to [`make`].
///
/// # Safety
/// `slot` must be what the entry point was given as its receiver.
pub unsafe fn deliver<T>(made: T, slot: *mut u8) {
    // SAFETY: the caller's promise.
    unsafe { slot.cast::<T>().write(made) }
}

/// A constructor that refuses its arguments makes no input.
pub fn some<T>(made: Option<T>) -> T {
    made.unwrap_or_else(|| refused())
}

/// The same for a constructor that returns a `Result`.
pub fn ok<T, E>(made: Result<T, E>) -> T {
    some(made.ok())
}

#[inline(never)]
fn refused() -> ! {
    panic!("a constructor refused its arguments")
}

#[inline(never)]
unsafe fn call(prefix: &str, index: usize, value: *mut u8, input: At, output: At) -> bool {
    let entry = session().find.and_then(|find| find(prefix, index));
    // SAFETY: the caller's promise.
    entry
        .map(|entry| unsafe { entry(Request::Run, value, input, output) })
        .is_some()
}
