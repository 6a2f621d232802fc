//! Locking that outlives a panic.

use std::sync::{Mutex, MutexGuard};

/// Nothing that the engine guards is left half-changed by a panic.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(|poison| poison.into_inner())
}
