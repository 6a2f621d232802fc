//! A fork of the worker in which the user's code may crash, hang or eat memory.

use crate::meter::Meter;
use crate::protocol::{self, Fault};
use crate::shared::Shared;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::mm::MprotectFlags;
use rustix::process::{Pid, Resource as Rlimit, Signal, WaitOptions};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::ffi::CStr;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null_mut;
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicPtr, AtomicU64, AtomicUsize};
use std::time::Duration;
use veq_core::work::Work;
use veq_core::work::native::{
    CAPTURE, CPU_TIME_FACTOR, LEAST_CPU_TIME, LONGEST_SLEEP, SANDBOX, nominal_time,
};

/// The stack of the thread that starts sandboxes, which they inherit.
pub const WHOLE_STACK: usize = Room::GENEROUS.stack + (64 << 20);

/// The bytes that a sandbox may use beyond what it inherits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Room {
    stack: usize,
    memory: usize,
}

impl Room {
    pub const TIGHT: Room = Room::new(2 << 20, 4 << 20);
    pub const NORMAL: Room = Room::new(32 << 20, 256 << 20);
    pub const GENEROUS: Room = Room::new(100 * Room::TIGHT.stack, 100 * Room::TIGHT.memory);

    const fn new(stack: usize, memory: usize) -> Room {
        Room { stack, memory }
    }
}

/// Why a sandbox ended before its work did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Death {
    Exhausted(Resource),
    Exited(i32),
    Signalled(i32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Resource {
    Time,
    Stack,
    Memory,
    /// Room for what it prints.
    Output,
}

impl std::fmt::Display for Death {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match *self {
            Death::Exhausted(Resource::Time) => write!(formatter, "did not finish"),
            Death::Exhausted(Resource::Stack) => write!(formatter, "overflowed its stack"),
            Death::Exhausted(Resource::Memory) => write!(formatter, "ran out of memory"),
            Death::Exhausted(Resource::Output) => {
                write!(formatter, "printed more than {} MiB", MOST_PRINTED >> 20)
            }
            Death::Exited(code) => write!(formatter, "exited with code {code}"),
            Death::Signalled(libc::SIGABRT) => write!(formatter, "aborted"),
            Death::Signalled(libc::SIGSEGV) => write!(formatter, "crashed: segmentation fault"),
            Death::Signalled(signal) => write!(formatter, "crashed: signal {signal}"),
        }
    }
}

/// The worker's handle on a sandbox. Dropping it kills the sandbox.
pub struct Sandbox {
    /// `None` once it has been waited for.
    pid: Option<Pid>,
    socket: UnixStream,
    monitor: Shared<Monitor>,
    /// `None` unless what it prints is captured.
    stdout: Option<File>,
    stderr: File,
    meter: Rc<Meter>,
    /// Its CPU time when that was last read.
    cpu_time: Duration,
}

/// What the code inside a sandbox has.
pub struct Inside<'a> {
    pub socket: &'a UnixStream,
    pub meter: &'a Meter,
    /// The reading of the meter past which no call goes on.
    deadline: Work,
    monitor: &'a Monitor,
    /// Standard output and standard error, if they are captured.
    printed: Option<[&'a File; 2]>,
}

impl Sandbox {
    /// Runs `work` in a copy of this process. Call it only on a thread with [`WHOLE_STACK`], while
    /// no other thread is running. No call goes on once the meter has reached `deadline`.
    pub fn start(
        meter: &Rc<Meter>,
        deadline: Work,
        room: Room,
        capture: bool,
        work: impl FnOnce(&Inside),
    ) -> io::Result<Sandbox> {
        meter.charge(SANDBOX);
        let worker = rustix::process::getpid();
        let (socket, theirs) = UnixStream::pair()?;
        let monitor = Shared::new(Monitor::default())?;
        let (stdout, stderr) = (capture.then(memory_file).transpose()?, memory_file()?);
        // SAFETY: no other thread runs, so none holds a lock that the copy would need.
        match unsafe { libc::fork() } {
            -1 => Err(io::Error::last_os_error()),
            0 => {
                let _ = catch_unwind(AssertUnwindSafe(|| {
                    stdout.iter().try_for_each(rustix::stdio::dup2_stdout)?;
                    rustix::stdio::dup2_stderr(&stderr)?;
                    confine(worker, room, &monitor)?;
                    work(&Inside {
                        socket: &theirs,
                        meter,
                        deadline,
                        monitor: &monitor,
                        printed: stdout.as_ref().map(|stdout| [stdout, &stderr]),
                    });
                    io::Result::Ok(())
                }));
                // SAFETY: the copy must not return into the worker's own code.
                unsafe { libc::_exit(0) }
            }
            pid => Ok(Sandbox {
                pid: Pid::from_raw(pid),
                socket,
                monitor,
                stdout,
                stderr,
                meter: meter.clone(),
                cpu_time: Duration::ZERO,
            }),
        }
    }

    /// A failure to send shows in the next [`Sandbox::receive`].
    pub fn send(&self, message: &impl Serialize) {
        let _ = protocol::send(&self.socket, message);
    }

    /// Waits for a message. If the sandbox dies instead, its last call is charged.
    ///
    /// A call ends itself when it has done its work. The limits here are for code whose work is not
    /// counted. They read no clock on the wall, so a sandbox that is stopped or starved is left alone.
    pub fn receive<T: DeserializeOwned>(&mut self) -> Result<T, Death> {
        let interval = Timespec::try_from(WATCH_INTERVAL).unwrap_or_default();
        let mut watch = Watch::default();
        while self.meter.fault().is_none() {
            let mut sockets = [PollFd::new(&self.socket, PollFlags::IN)];
            match poll(&mut sockets, Some(&interval)) {
                Ok(0) => {}
                Ok(_) => return protocol::receive(&self.socket).map_err(|_| self.on_death()),
                Err(_) => continue,
            }
            let (ran, slept) = self.sample();
            watch.update(&self.monitor, ran, slept);
            let limit = nominal_time(self.monitor.limit());
            let is_stuck = match self.is_in_user_code() {
                true => watch.has_overrun(limit),
                false => watch.busy > LONGEST_OWN_STEP,
            };
            if is_stuck {
                return Err(self.stop(limit.max(LEAST_CPU_TIME)));
            }
            if watch.asleep > limit.max(LONGEST_SLEEP) {
                return Err(self.stop(limit.max(LONGEST_SLEEP)));
            }
        }
        Err(self.stop(Duration::ZERO))
    }

    /// Whether it is, or died, inside [`Inside::watched`].
    pub fn is_in_user_code(&self) -> bool {
        self.monitor.entries.load(Relaxed) % 2 == 1
    }

    /// What it printed before it died, and had not taken.
    pub fn last_printed(&self) -> [Vec<u8>; 2] {
        let mut printed = Default::default();
        if let Some(stdout) = &self.stdout {
            take_printed([stdout, &self.stderr], &mut printed);
        }
        printed
    }

    /// How long it has run since the last sample, and how long it is taken to have slept.
    fn sample(&mut self) -> (Duration, Duration) {
        let cpu_time = self.read_cpu_time();
        let ran = cpu_time.saturating_sub(self.cpu_time);
        self.cpu_time = cpu_time;
        let mut slept = Duration::ZERO;
        if self.is_asleep().unwrap_or(ran.is_zero()) {
            slept = WATCH_INTERVAL;
        }
        self.meter.note_real_time(ran + slept);
        (ran, slept)
    }

    fn read_cpu_time(&self) -> Duration {
        let (mut clock, mut time) = (0, libc::timespec::default());
        // SAFETY: both calls only write to the places given. If they fail, the time stays zero.
        unsafe {
            if libc::clock_getcpuclockid(Pid::as_raw(self.pid), &mut clock) == 0 {
                libc::clock_gettime(clock, &mut time);
            }
        }
        Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
    }

    /// Whether it waits of its own accord, and not for a core, a disk or `SIGCONT`.
    fn is_asleep(&self) -> Option<bool> {
        // The clock decides how often this runs, so it must leave the heap, which sandboxes
        // inherit, alone.
        let mut path = [0; 32];
        write!(&mut path[..], "/proc/{}/stat", Pid::as_raw(self.pid)).ok()?;
        let path = CStr::from_bytes_until_nul(&path).ok()?;
        let file = rustix::fs::open(path, OFlags::RDONLY, Mode::empty()).ok()?;
        let mut status = [0; 64];
        rustix::io::read(file, &mut status).ok()?;
        let after_name = status.rsplit(|&byte| byte == b')').next()?;
        Some(after_name.starts_with(b" S"))
    }

    fn stop(&mut self, cost: Duration) -> Death {
        self.reap();
        self.meter.charge(cost.into());
        Death::Exhausted(Resource::Time)
    }

    fn on_death(&mut self) -> Death {
        let death = self.cause_of_death();
        if self.is_in_user_code() {
            self.meter.charge(self.monitor.used());
        }
        death
    }

    fn cause_of_death(&mut self) -> Death {
        let status = self.reap();
        if self.monitor.left.load(Relaxed) < 0 {
            return Death::Exhausted(Resource::Time);
        }
        if self.monitor.overflowed.load(Relaxed) {
            return Death::Exhausted(Resource::Stack);
        }
        match status.and_then(|status| status.terminating_signal()) {
            Some(libc::SIGABRT) if self.failed_to_allocate() => Death::Exhausted(Resource::Memory),
            Some(libc::SIGXFSZ) => Death::Exhausted(Resource::Output),
            Some(signal) if CRASHES.contains(&signal) => Death::Signalled(signal),
            Some(signal) => {
                let reason = format!("a test process was killed by signal {signal}");
                self.meter.abandon(Fault::Disturbed(reason));
                Death::Exhausted(Resource::Time)
            }
            None => Death::Exited(status.and_then(|status| status.exit_status()).unwrap_or(0)),
        }
    }

    /// std's last words are the only sign that an abort came from the allocator.
    fn failed_to_allocate(&self) -> bool {
        let mut tail = [0; 256];
        let length = self.stderr.metadata().map_or(0, |file| file.len());
        let start = length.saturating_sub(tail.len() as u64);
        let _ = self.stderr.read_at(&mut tail, start);
        String::from_utf8_lossy(&tail).contains("memory allocation of ")
    }

    fn reap(&mut self) -> Option<rustix::process::WaitStatus> {
        let pid = self.pid.take()?;
        // A process that is already exiting keeps its own status.
        let _ = rustix::process::kill_process(pid, Signal::KILL);
        Some(
            rustix::process::waitpid(Some(pid), WaitOptions::empty())
                .ok()??
                .1,
        )
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        self.reap();
    }
}

impl Inside<'_> {
    /// Runs the user's code, which may do `limit` of work, and charges for what it did.
    pub fn watched<T>(&self, limit: Work, code: impl FnOnce() -> T) -> T {
        let Monitor { entries, .. } = self.monitor;
        let limit = limit.min(self.meter.until(self.deadline));
        let limit = i64::try_from(limit.as_nanos()).unwrap_or(i64::MAX);
        self.monitor.limit.store(limit, Relaxed);
        self.monitor.left.store(limit, Relaxed);
        entries.store(entries.load(Relaxed) + 1, Relaxed);
        let result = code();
        entries.store(entries.load(Relaxed) + 1, Relaxed);
        self.meter.charge(self.monitor.used());
        result
    }

    /// Where a side counts down the work of a call.
    pub fn work_left(&self) -> *mut i64 {
        self.monitor.left.as_ptr()
    }

    /// Moves what was printed to standard output and standard error into `printed`.
    pub fn take_printed(&self, printed: &mut [Vec<u8>; 2]) {
        if let Some(files) = self.printed {
            self.meter.charge(CAPTURE);
            take_printed(files, printed);
        }
    }
}

fn take_printed(files: [&File; 2], printed: &mut [Vec<u8>; 2]) {
    for (file, text) in files.into_iter().zip(printed) {
        text.resize(rustix::fs::tell(file).unwrap_or(0) as usize, 0);
        if !text.is_empty() {
            let _ = file.read_exact_at(text, 0);
            let _ = file.set_len(0);
            let _ = rustix::fs::seek(file, rustix::fs::SeekFrom::Start(0));
        }
    }
}

const WATCH_INTERVAL: Duration = Duration::from_millis(10);
/// The CPU time after which a sandbox is taken to be stuck between two calls.
const LONGEST_OWN_STEP: Duration = Duration::from_secs(20);
/// The signals that code brings on itself. Any other came from outside, and says nothing of it.
const CRASHES: [i32; 7] = [
    libc::SIGABRT,
    libc::SIGBUS,
    libc::SIGFPE,
    libc::SIGILL,
    libc::SIGSEGV,
    libc::SIGSYS,
    libc::SIGTRAP,
];
const MOST_PRINTED: u64 = 16 << 20;
/// A multiple of every page size.
const GUARD_SIZE: usize = 64 << 10;

#[derive(Default)]
struct Monitor {
    /// Counts entries into the user's code and returns from it, so it is odd while inside.
    entries: AtomicU64,
    /// The work that the current entry may do, and what is left of that.
    limit: AtomicI64,
    left: AtomicI64,
    overflowed: AtomicBool,
}

impl Monitor {
    fn limit(&self) -> Work {
        Work::from_nanos(self.limit.load(Relaxed) as u64)
    }

    fn used(&self) -> Work {
        let left = self.left.load(Relaxed).max(0);
        self.limit().saturating_sub(Work::from_nanos(left as u64))
    }
}

/// What the worker has seen of a sandbox since that last entered or left the user's code.
#[derive(Default)]
struct Watch {
    entries: Option<u64>,
    left: i64,
    busy: Duration,
    /// The CPU time since it last counted any work.
    uncounted: Duration,
    asleep: Duration,
}

impl Watch {
    fn update(&mut self, monitor: &Monitor, ran: Duration, slept: Duration) {
        let entries = Some(monitor.entries.load(Relaxed));
        let left = monitor.left.load(Relaxed);
        if entries != self.entries {
            *self = Watch {
                entries,
                left,
                ..Watch::default()
            };
            return;
        }
        self.busy += ran;
        self.asleep += slept;
        self.uncounted += ran;
        if left != self.left {
            self.left = left;
            self.uncounted = Duration::ZERO;
        }
    }

    fn has_overrun(&self, limit: Duration) -> bool {
        let most = limit.saturating_mul(CPU_TIME_FACTOR).max(LEAST_CPU_TIME);
        self.uncounted > LEAST_CPU_TIME || self.busy > most
    }
}

/// For the signal handler.
static MONITOR: AtomicPtr<Monitor> = AtomicPtr::new(null_mut());
static GUARD: AtomicUsize = AtomicUsize::new(0);

fn memory_file() -> io::Result<File> {
    Ok(rustix::fs::memfd_create("printed", rustix::fs::MemfdFlags::CLOEXEC)?.into())
}

fn confine(worker: Pid, room: Room, monitor: &Monitor) -> io::Result<()> {
    rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
    // A worker that is dead already sends no signal.
    if rustix::process::getppid() != Some(worker) {
        return Err(io::ErrorKind::BrokenPipe.into());
    }
    let sizes = std::fs::read_to_string("/proc/self/statm")?;
    let pages = sizes.split(' ').next().and_then(|pages| pages.parse().ok());
    let inherited = pages.unwrap_or(0usize) * rustix::param::page_size();
    let limits = [
        (Rlimit::As, (inherited + room.memory) as u64),
        (Rlimit::Fsize, MOST_PRINTED),
    ];
    for (resource, most) in limits {
        let mut limit = rustix::process::getrlimit(resource);
        limit.current = Some(most.min(limit.current.unwrap_or(most)));
        rustix::process::setrlimit(resource, limit)?;
    }

    // Only the offset within a page is the same in every worker.
    let page = rustix::param::page_size();
    let guard = ((&raw const room).addr() - room.stack) / page * page - GUARD_SIZE;
    GUARD.store(guard, Relaxed);
    MONITOR.store(std::ptr::from_ref(monitor).cast_mut(), Relaxed);
    // SAFETY: the guard lies in the unused part of this thread's stack. The handler runs on the
    // alternate stack that std gives every thread.
    unsafe {
        rustix::mm::mprotect(guard as *mut _, GUARD_SIZE, MprotectFlags::empty())?;
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = note_overflow as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESETHAND;
        libc::sigaction(libc::SIGSEGV, &action, null_mut());
    }
    Ok(())
}

/// When this returns the fault repeats, and kills the process.
extern "C" fn note_overflow(_signal: i32, fault: &libc::siginfo_t, _context: *mut ()) {
    // SAFETY: a segmentation fault has an address, and `confine` has set the monitor.
    let (address, monitor) = unsafe { (fault.si_addr().addr(), &*MONITOR.load(Relaxed)) };
    let in_guard = address.wrapping_sub(GUARD.load(Relaxed)) < GUARD_SIZE;
    monitor.overflowed.store(in_guard, Relaxed);
}
