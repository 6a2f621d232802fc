//! Ends veq tidily on SIGINT, SIGTERM or SIGHUP.

use crate::report::Status;
use crate::sync::lock;
use crate::{scratch, store};
use std::sync::Mutex;

const SIGNALS: [libc::c_int; 3] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP];

/// Whether an interrupt ends the process. The handler holds the lock until it has.
static IS_ARMED: Mutex<bool> = Mutex::new(true);

/// A signal that veq was started with ignored, as by `nohup`, stays ignored. No other thread may
/// be running yet.
pub fn handle() {
    // SAFETY: zeroes are a valid `sigaction` and `sigset_t`, and every pointer is to a local.
    unsafe {
        let mut ignored = Vec::new();
        let mut blocked: libc::sigset_t = std::mem::zeroed();
        libc::sigemptyset(&mut blocked);
        for signal in SIGNALS {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action);
            if action.sa_sigaction == libc::SIG_IGN {
                ignored.push(signal);
                libc::sigaddset(&mut blocked, signal);
            }
        }
        // ctrlc takes all three, so these are held back until they are ignored again.
        let mut before: libc::sigset_t = std::mem::zeroed();
        libc::pthread_sigmask(libc::SIG_BLOCK, &blocked, &mut before);
        let _ = ctrlc::set_handler(|| exit(Status::INTERRUPTED));
        for signal in ignored {
            libc::signal(signal, libc::SIG_IGN);
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, std::ptr::null_mut());
    }
}

/// For when the command is over. If an interrupt came first, this never returns.
pub fn disarm() {
    *lock(&IS_ARMED) = false;
}

/// Ends the process from another thread, unless the command is over.
pub fn exit(code: i32) {
    let is_armed = lock(&IS_ARMED);
    if *is_armed {
        store::flush_all();
        veq_core::process::interrupt_all();
        scratch::remove();
        std::process::exit(code);
    }
}
