//! Calls both sides, and compares their outcomes as veq does.
//!
//! The sides declare different types, so values cross over as bytes. `old::Veq` and `new::Veq`
//! have a function for each call, which decodes its arguments and encodes what comes of it.

use std::fmt::{self, Debug};
use std::io::Write;
use std::marker::PhantomData;
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, Once, OnceLock, PoisonError};
use veq_support::native::standalone::{decode, encode, enter, keep_facets, stage};
use veq_support::{Codec, Entry, Request, Stage};

/// Whether a panic is an outcome to compare, rather than a failure.
pub static CATCH_PANIC: AtomicBool = AtomicBool::new(true);
/// Whether to add each difference to `harness_output.log`.
pub static HARNESS_LOG: AtomicBool = AtomicBool::new(false);

/// The two sides, and their receivers, for the length of one case.
pub struct Sides {
    harness: &'static str,
    /// Or the panic that lost it.
    receivers: [Result<*mut u8, String>; 2],
    builders: Option<[Entry; 2]>,
    /// The case so far, encoded: the receiver, then each call.
    case: [Vec<u8>; 2],
    /// For a sequence: the calls so far, and those since the receiver last changed.
    calls: Option<(u64, Vec<usize>)>,
    tally: Tally,
    _turn: MutexGuard<'static, ()>,
}

/// Old's, then new's.
pub type Outcomes<T> = [Outcome<T>; 2];

/// What one side did. Two panics are equal, whatever their messages.
pub struct Outcome<T>(Result<Vec<u8>, String>, PhantomData<T>);

impl Sides {
    pub fn new(harness: &'static str) -> Sides {
        static TURN: Mutex<()> = Mutex::new(());
        static QUIETEN: Once = Once::new();
        QUIETEN.call_once(|| {
            let report = panic::take_hook();
            panic::set_hook(Box::new(move |panic| {
                if !IS_CATCHING.load(Relaxed) {
                    report(panic)
                }
            }));
        });
        let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        keep_facets(0);
        Sides {
            harness,
            receivers: [Ok(std::ptr::null_mut()), Ok(std::ptr::null_mut())],
            builders: None,
            case: Default::default(),
            calls: None,
            tally: Tally::Rejected,
            _turn: turn,
        }
    }

    /// Says what the values have beyond their contents, such as spare capacity. Each is a bit.
    pub fn keep_facets(&mut self, bits: u64) {
        keep_facets(bits);
    }

    /// Builds `self` on each side.
    pub fn build(&mut self, old: Entry, new: Entry, input: impl Codec) {
        self.case[0] = encode(&input);
        self.builders = Some([old, new]);
        self.receivers = [old, new].map(|entry| {
            let built = run(entry, Request::Run, std::ptr::null_mut(), &self.case[0]);
            built.map(|(address, _)| address as *mut u8)
        });
    }

    /// Whether a clause of the precondition holds. One that cannot be decided does not.
    pub fn meet(&self, clause: Entry, arguments: impl Codec) -> bool {
        let holds = |&receiver| run(clause, Request::Run, receiver, &encode(&arguments));
        let receiver = self.receivers[1].as_ref();
        receiver.is_ok_and(|receiver| matches!(holds(receiver), Ok((1, _))))
    }

    /// Whether one of these calls has been made since the receiver last changed.
    pub fn promised_by(&self, calls: &[usize]) -> bool {
        let mut recent = self.calls.iter().flat_map(|(_, recent)| recent);
        recent.any(|call| calls.contains(call))
    }

    /// Says which call of a sequence comes next.
    pub fn step(&mut self, call: usize, mutates: bool) {
        let (count, recent) = self.calls.get_or_insert_default();
        *count += 1;
        recent.retain(|_| !mutates);
        recent.push(call);
        self.case[1].extend((call as u64).to_le_bytes());
    }

    /// The result, followed by each argument that the call can change.
    pub fn call<T: Codec + Debug>(
        &mut self,
        old: Entry,
        new: Entry,
        arguments: impl Codec,
    ) -> Outcomes<T> {
        let input = encode(&arguments);
        self.case[1].extend(&input);
        if let Some((_, true)) = journal() {
            self.note_case();
        }
        let is_input = !self.have_panicked();
        let outcomes = self.both([old, new], Request::Run, &input);
        self.tally = match (&outcomes[0].0, &outcomes[1].0, self.tally) {
            (Ok(_), Ok(_), _) | (_, _, Tally::Compared) => Tally::Compared,
            _ if is_input => Tally::Panicked,
            _ => Tally::Rejected,
        };
        outcomes
    }

    /// What can be seen of `self`.
    pub fn state<T: Codec + Debug>(&mut self) -> Outcomes<T> {
        let builders = self.builders.expect("`build` comes first");
        self.both(builders, Request::Observe, &[])
    }

    /// Whether a panic has ended the case.
    pub fn have_panicked(&self) -> bool {
        self.receivers.iter().any(Result::is_err)
    }

    fn both<T: Codec + Debug>(
        &mut self,
        entries: [Entry; 2],
        request: Request,
        input: &[u8],
    ) -> Outcomes<T> {
        let [old, new] = [0, 1].map(|side| {
            let receiver = self.receivers[side].clone();
            let ran = receiver.and_then(|receiver| run(entries[side], request, receiver, input));
            if let Err(message) = &ran {
                self.receivers[side] = Err(message.clone());
            }
            Outcome(ran.map(|(_, output)| output), PhantomData)
        });
        if old != new {
            self.note_case();
            if HARNESS_LOG.load(Relaxed) {
                let name = self
                    .harness
                    .trim_start_matches("check_")
                    .replace("___", "::");
                let lines = format!("MISMATCH: {name}\nold {old:?}\nnew {new:?}\n");
                append("harness_output.log".into(), lines.as_bytes());
            }
        }
        [old, new]
    }

    fn note_case(&self) {
        let count = self.calls.iter().flat_map(|(count, _)| count.to_le_bytes());
        let [receiver, calls] = self.case.clone();
        let case: Vec<u8> = receiver.into_iter().chain(count).chain(calls).collect();
        if let Some((folder, _)) = journal() {
            let _ = std::fs::write(folder.join(format!("{}.case", self.harness)), case);
        }
    }
}

impl Drop for Sides {
    fn drop(&mut self) {
        IS_CATCHING.store(true, Relaxed);
        // SAFETY: the case is over, so nothing uses its receivers or arguments.
        unsafe { veq_support::native::veq_release(0) };
        IS_CATCHING.store(false, Relaxed);
        count(self.harness, self.tally);
    }
}

impl<T: Codec> Outcome<T> {
    fn value(&self) -> Result<T, &String> {
        // SAFETY: a side wrote these bytes for the shape that `T` has.
        self.0.as_ref().map(|bytes| unsafe { decode(bytes) })
    }
}

impl<T: Codec> PartialEq for Outcome<T> {
    fn eq(&self, other: &Self) -> bool {
        let seen = |outcome: &Self| outcome.value().ok().map(|value| encode(&value));
        self.0 == other.0 || seen(self) == seen(other)
    }
}

impl<T: Codec + Debug> Debug for Outcome<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.value() {
            Ok(value) => write!(formatter, "gives {value:?}"),
            Err(message) => write!(formatter, "{message}"),
        }
    }
}

/// How a case ended, as veq reads it from the journal.
#[derive(Clone, Copy)]
#[repr(u8)]
pub enum Tally {
    Compared = b'c',
    Rejected = b'r',
    Panicked = b'p',
    /// The search gave up, with no difference found.
    GaveUp = b'x',
}

pub fn count(harness: &str, tally: Tally) {
    if let Some((folder, _)) = journal() {
        append(folder.join(format!("{harness}.tally")), &[tally as u8]);
    }
}

static IS_CATCHING: AtomicBool = AtomicBool::new(false);

fn run(
    entry: Entry,
    request: Request,
    receiver: *mut u8,
    input: &[u8],
) -> Result<(usize, Vec<u8>), String> {
    // SAFETY: the harness gives each entry point arguments of the types that it decodes.
    let enter = || unsafe { enter(entry, request, receiver, input) };
    if !CATCH_PANIC.load(Relaxed) {
        return Ok(enter());
    }
    IS_CATCHING.store(true, Relaxed);
    let ran = panic::catch_unwind(AssertUnwindSafe(enter));
    IS_CATCHING.store(false, Relaxed);
    ran.map_err(|payload| {
        let formatted = payload.downcast_ref::<String>().map(String::as_str);
        let message = formatted.or(payload.downcast_ref::<&str>().copied());
        let place = match stage() {
            Stage::Building => " while its input is built",
            Stage::Calling => "",
            Stage::Observing => " while its outcome is read",
        };
        format!("panics{place}: {}", message.unwrap_or("with no message"))
    })
}

/// When veq runs this project: the folder in which it collects counts and failing cases, and
/// whether it wants each case before it is run, in case a side aborts.
fn journal() -> Option<&'static (PathBuf, bool)> {
    static JOURNAL: OnceLock<Option<(PathBuf, bool)>> = OnceLock::new();
    let read = || {
        let traces = std::env::var_os("VEQ_TRACE").is_some();
        Some((std::env::var_os("VEQ_JOURNAL")?.into(), traces))
    };
    JOURNAL.get_or_init(read).as_ref()
}

fn append(path: PathBuf, bytes: &[u8]) {
    let file = std::fs::File::options()
        .create(true)
        .append(true)
        .open(path);
    let _ = file.and_then(|mut file| file.write_all(bytes));
}
