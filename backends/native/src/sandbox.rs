//! A fork of the worker in which the user's code may crash, hang or eat memory.

use crate::protocol;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::mm::{MapFlags, MprotectFlags, ProtFlags};
use rustix::process::{Pid, Resource as Rlimit, Signal, WaitOptions};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::{NonNull, null_mut};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize};
use std::time::{Duration, Instant};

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
}

/// What the code inside a sandbox has.
pub struct Inside<'a> {
    pub socket: &'a UnixStream,
    monitor: &'a Monitor,
    /// Standard output and standard error, if they are captured.
    printed: Option<[&'a File; 2]>,
}

impl Sandbox {
    /// Runs `work` in a copy of this process. Call it only on a thread with [`WHOLE_STACK`], while
    /// no other thread is running.
    pub fn start(room: Room, capture: bool, work: impl FnOnce(&Inside)) -> io::Result<Sandbox> {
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
                    confine(room, &monitor)?;
                    work(&Inside {
                        socket: &theirs,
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
            }),
        }
    }

    /// A failure to send shows in the next [`Sandbox::receive`].
    pub fn send(&self, message: &impl Serialize) {
        let _ = protocol::send(&self.socket, message);
    }

    /// Waits for a message, and kills the sandbox if the user's code overruns its time.
    pub fn receive<T: DeserializeOwned>(&mut self, deadline: Instant) -> Result<T, Death> {
        // The entry that was last seen running, and when the CPU time was last seen to change.
        let (mut watched, mut active) = (None, (Duration::ZERO, Instant::now()));
        loop {
            let limit = Duration::from_nanos(self.monitor.limit.load(Relaxed));
            let pause = (limit / 4).clamp(Duration::from_millis(1), Duration::from_millis(10));
            let pause = Timespec::try_from(pause).unwrap_or_default();
            let mut sockets = [PollFd::new(&self.socket, PollFlags::IN)];
            if poll(&mut sockets, Some(&pause)) == Ok(1) {
                return protocol::receive(&self.socket).map_err(|_| self.cause_of_death());
            }
            let entries = self.monitor.entries.load(Relaxed);
            let limit = Duration::from_nanos(self.monitor.limit.load(Relaxed));
            let (now, used) = (Instant::now(), self.cpu_time());
            if used != active.0 {
                active = (used, now);
            }
            let overran = match watched {
                // Time is CPU time, so that a busy machine changes nothing. The clock on the wall
                // is for code that sleeps or deadlocks.
                Some((seen, before)) if seen == entries && self.is_in_user_code() => {
                    used.saturating_sub(before) > limit || now - active.1 > limit.max(LONGEST_SLEEP)
                }
                _ => {
                    watched = Some((entries, used));
                    false
                }
            };
            if overran || now >= deadline {
                let _ = self
                    .pid
                    .map(|pid| rustix::process::kill_process(pid, Signal::KILL));
                return Err(Death::Exhausted(Resource::Time));
            }
        }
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

    pub fn cpu_time(&self) -> Duration {
        let (mut clock, mut time) = (0, libc::timespec::default());
        // SAFETY: both calls only write to the places given. If they fail, the time stays zero.
        unsafe {
            if libc::clock_getcpuclockid(Pid::as_raw(self.pid), &mut clock) == 0 {
                libc::clock_gettime(clock, &mut time);
            }
        }
        Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
    }

    fn cause_of_death(&mut self) -> Death {
        let status = self.reap();
        if self.monitor.overflowed.load(Relaxed) {
            return Death::Exhausted(Resource::Stack);
        }
        match status.and_then(|status| status.terminating_signal()) {
            Some(libc::SIGABRT) if self.failed_to_allocate() => Death::Exhausted(Resource::Memory),
            // The kernel's answer to a machine that is out of memory.
            Some(libc::SIGKILL) => Death::Exhausted(Resource::Memory),
            Some(libc::SIGXFSZ) => Death::Exhausted(Resource::Output),
            Some(signal) => Death::Signalled(signal),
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
    /// Runs the user's code, which may take `limit` of CPU time.
    pub fn watched<T>(&self, limit: Duration, code: impl FnOnce() -> T) -> T {
        let Monitor { entries, .. } = self.monitor;
        let limit = u64::try_from(limit.as_nanos()).unwrap_or(u64::MAX);
        self.monitor.limit.store(limit, Relaxed);
        entries.store(entries.load(Relaxed) + 1, Relaxed);
        let result = code();
        entries.store(entries.load(Relaxed) + 1, Relaxed);
        result
    }

    /// Moves what was printed to standard output and standard error into `printed`.
    pub fn take_printed(&self, printed: &mut [Vec<u8>; 2]) {
        if let Some(files) = self.printed {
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

/// The CPU time that this thread has used.
pub fn cpu_time() -> Duration {
    let time = rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime);
    Duration::try_from(time).unwrap_or_default()
}

/// A value that a sandbox and its worker both see. It must own no other memory.
pub struct Shared<T>(NonNull<T>);

impl<T> Shared<T> {
    pub fn new(value: T) -> io::Result<Shared<T>> {
        // SAFETY: the zeros are replaced before anything reads them.
        unsafe {
            let shared = Shared::<T>::zeroed()?;
            shared.0.write(value);
            Ok(shared)
        }
    }

    /// Pages that are never touched cost nothing.
    ///
    /// # Safety
    /// All zeros must be a valid `T`.
    pub unsafe fn zeroed() -> io::Result<Shared<T>> {
        let access = ProtFlags::READ | ProtFlags::WRITE;
        let flags = MapFlags::SHARED | MapFlags::NORESERVE;
        // SAFETY: a new mapping, at an address that the kernel chooses.
        let address =
            unsafe { rustix::mm::mmap_anonymous(null_mut(), size_of::<T>(), access, flags) }?;
        Ok(Shared(
            NonNull::new(address.cast()).ok_or(io::ErrorKind::OutOfMemory)?,
        ))
    }
}

impl<T> std::ops::Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: the mapping lives as long as `self`.
        unsafe { self.0.as_ref() }
    }
}

impl<T> std::ops::DerefMut for Shared<T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: as above.
        unsafe { self.0.as_mut() }
    }
}

impl<T> Drop for Shared<T> {
    fn drop(&mut self) {
        // SAFETY: this is the mapping that `zeroed` made.
        let _ = unsafe { rustix::mm::munmap(self.0.as_ptr().cast(), size_of::<T>()) };
    }
}

const LONGEST_SLEEP: Duration = Duration::from_secs(2);
const MOST_PRINTED: u64 = 16 << 20;
/// A multiple of every page size.
const GUARD_SIZE: usize = 64 << 10;

#[derive(Default)]
struct Monitor {
    /// Counts entries into the user's code and returns from it, so it is odd while inside.
    entries: AtomicU64,
    /// The nanoseconds that the current entry may take.
    limit: AtomicU64,
    overflowed: AtomicBool,
}

/// For the signal handler.
static MONITOR: AtomicPtr<Monitor> = AtomicPtr::new(null_mut());
static GUARD: AtomicUsize = AtomicUsize::new(0);

fn memory_file() -> io::Result<File> {
    Ok(rustix::fs::memfd_create("printed", rustix::fs::MemfdFlags::CLOEXEC)?.into())
}

fn confine(room: Room, monitor: &Shared<Monitor>) -> io::Result<()> {
    rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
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

    let guard = ((&raw const room).addr() - room.stack) / GUARD_SIZE * GUARD_SIZE - GUARD_SIZE;
    GUARD.store(guard, Relaxed);
    MONITOR.store(monitor.0.as_ptr(), Relaxed);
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
