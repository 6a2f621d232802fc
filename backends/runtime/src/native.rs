//! How a worker runs an entry point natively. The prover never enters this module.

use crate::facet::Facets;
use crate::hooks::{Release, Stage};
use crate::loans::{Loan, Watch};
use crate::{Entry, Request};
use std::cell::UnsafeCell;
use std::io::Write;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

/// The arguments and results of [`veq_enter`].
#[repr(C)]
pub struct Exchange {
    pub request: Request,
    pub facets: Facets,
    /// What the receiver's entry point returned, or null.
    pub receiver: *mut u8,
    pub input: *const u8,
    pub input_length: usize,
    /// The output, or the message after a panic. Valid until the next call into this side.
    pub output: *const u8,
    pub output_length: usize,
    /// What the entry point returned.
    pub result: usize,
    pub stage: Stage,
    pub panicked: bool,
}

/// The type of [`veq_enter`].
pub type Enter = unsafe extern "C" fn(entry: *const (), exchange: &mut Exchange);
/// The type of [`veq_mark`].
pub type Mark = extern "C" fn() -> usize;
/// The type of [`veq_release`].
pub type ReleaseTo = unsafe extern "C" fn(mark: usize);

/// Runs an entry point, catches its panic, and flushes what it printed.
///
/// # Safety
/// `entry` must be an [`Entry`] of this library, the input must follow its shape, and no other
/// thread may be inside this library.
#[cfg_attr(veq_side, unsafe(no_mangle))]
pub unsafe extern "C" fn veq_enter(entry: *const (), exchange: &mut Exchange) {
    static SILENCE: Once = Once::new();
    SILENCE.call_once(|| panic::set_hook(Box::new(|_| on_panic())));

    // SAFETY: the caller's promise.
    let (entry, input) = unsafe {
        let input = std::slice::from_raw_parts(exchange.input, exchange.input_length);
        (std::mem::transmute::<*const (), Entry>(entry), input)
    };
    session().start(input);
    session().find = Some(find);
    let root = exchange.facets.root();
    // SAFETY: the caller's promise.
    let run = || unsafe { entry(exchange.request, exchange.receiver, root, root) };
    let outcome = panic::catch_unwind(AssertUnwindSafe(run));
    let _ = std::io::stdout().flush();

    let is_excluded = std::mem::take(&mut session().is_excluded);
    if is_excluded {
        session().stage = Stage::Building;
    }
    exchange.panicked = outcome.is_err() || is_excluded;
    match outcome {
        Ok(result) => exchange.result = result,
        Err(payload) => {
            let formatted = payload.downcast_ref::<String>().map(String::as_str);
            let message = formatted.or(payload.downcast_ref::<&str>().copied());
            session().output = message.unwrap_or("a value that is not text").into();
        }
    }
    let session = session();
    exchange.stage = session.stage;
    exchange.output = session.output.as_ptr();
    exchange.output_length = session.output.len();
}

/// A point to which [`veq_release`] can return.
#[cfg_attr(veq_side, unsafe(no_mangle))]
pub extern "C" fn veq_mark() -> usize {
    session().kept.len()
}

/// Drops the receivers and borrowed arguments that were built since `mark`, newest first.
///
/// # Safety
/// None of them may be used again, nor a receiver that was lent one of them.
#[cfg_attr(veq_side, unsafe(no_mangle))]
pub unsafe extern "C" fn veq_release(mark: usize) {
    session().loans.retain(|loan| loan.mark <= mark);
    session().watches.retain(|watch| watch.mark <= mark);
    while session().kept.len() > mark {
        if let Some((address, length, release)) = session().kept.pop() {
            // SAFETY: `release` came with this address. Its panic is no part of any outcome.
            let _ = panic::catch_unwind(|| unsafe { release(address, length) });
        }
    }
    let _ = std::io::stdout().flush();
}

/// A destructor that panics on the way out of an excluded run would abort, as a violation does.
fn on_panic() {
    if session().is_excluded {
        std::process::exit(crate::claim::EXCLUDED);
    }
}

/// An entry point of this library, by the two parts of its symbol.
fn find(prefix: &str, index: usize) -> Option<Entry> {
    unsafe extern "C" {
        fn dlsym(scope: *mut u8, symbol: *const u8) -> *const ();
    }
    // SAFETY: the name ends in a zero byte, and the default scope includes the caller's library.
    // Only entry points have such names.
    unsafe {
        std::mem::transmute(dlsym(
            std::ptr::null_mut(),
            format!("{prefix}{index}\0").as_ptr(),
        ))
    }
}

pub(crate) struct Session {
    whole_input: &'static [u8],
    /// What is yet to be read.
    pub input: &'static [u8],
    /// Whether an assumption has been false.
    pub is_excluded: bool,
    pub output: Vec<u8>,
    pub stage: Stage,
    pub kept: Vec<(*mut u8, usize, Release)>,
    pub loans: Vec<Loan>,
    pub watches: Vec<Watch>,
    /// How many calls of made-up closures there have been in this run of an entry point.
    pub closure_calls: u32,
    pub name_error: Option<crate::errors::NameError>,
    /// A pointer, so that no code key reaches the loader.
    pub find: Option<fn(&str, usize) -> Option<Entry>>,
}

impl Session {
    fn start(&mut self, input: &'static [u8]) {
        (self.whole_input, self.input) = (input, input);
        self.output.clear();
        self.closure_calls = 0;
        self.stage = Stage::Building;
    }

    pub fn seek(&mut self, offset: usize) {
        self.input = &self.whole_input[offset..];
    }

    pub fn take(&mut self, count: usize) -> &'static [u8] {
        let (taken, rest) = self.input.split_at(count);
        self.input = rest;
        taken
    }
}

/// What `write` writes, which is kept out of the output.
#[inline(never)]
pub(crate) fn capture(write: &dyn Fn()) -> Vec<u8> {
    let earlier = std::mem::take(&mut session().output);
    write();
    std::mem::replace(&mut session().output, earlier)
}

pub(crate) fn session() -> &'static mut Session {
    struct Shared(UnsafeCell<Session>);
    // SAFETY: `veq_enter` admits one thread at a time.
    unsafe impl Sync for Shared {}
    static SESSION: Shared = Shared(UnsafeCell::new(Session {
        whole_input: &[],
        input: &[],
        is_excluded: false,
        output: Vec::new(),
        stage: Stage::Building,
        kept: Vec::new(),
        loans: Vec::new(),
        watches: Vec::new(),
        closure_calls: 0,
        name_error: None,
        find: None,
    }));
    // SAFETY: as above, and no caller holds the reference across a call to user code.
    unsafe { &mut *SESSION.0.get() }
}
