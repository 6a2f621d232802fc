//! Every child process starts here, so that none outlives veq.

mod guardian;

use crate::Cancel;
use guardian::Guardian;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::process::{Pid, Signal, kill_process_group};
use std::io::{self, Read};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus, Output, Stdio};
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

/// A child in a process group of its own, with no terminal. Dropping it kills the group.
#[derive(Debug)]
pub struct Child(std::process::Child);

/// How often a wait asks whether to give up.
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// How long children get to delete their temporary files on an interrupt.
const INTERRUPT_GRACE: Duration = Duration::from_millis(50);

/// `None` once they have all been killed.
static GROUPS: Mutex<Option<Groups>> = Mutex::new(Some(Groups {
    live: Vec::new(),
    guardian: None,
}));

/// The children's process groups.
struct Groups {
    live: Vec<Pid>,
    /// Started with the first child.
    guardian: Option<Guardian>,
}

impl Child {
    /// On Linux, the child is also killed when the calling thread ends.
    pub fn spawn(command: &mut Command) -> io::Result<Child> {
        command.process_group(0);
        // SAFETY: it makes only system calls that are async-signal-safe.
        unsafe {
            command.pre_exec(|| {
                leave_terminal();
                #[cfg(target_os = "linux")]
                rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
                Ok(())
            });
        }
        let mut groups = groups();
        let groups = groups.as_mut().ok_or(io::ErrorKind::Interrupted)?;
        if groups.guardian.is_none() {
            groups.guardian = Guardian::start().ok();
        }
        let child = command.spawn()?;
        groups.live.push(Pid::from_child(&child));
        groups.tell_guardian();
        Ok(Child(child))
    }

    /// For the child's pipes and status.
    pub fn inner(&mut self) -> &mut std::process::Child {
        &mut self.0
    }

    /// Kills the group, and says how the child ended, which may have been earlier.
    pub fn kill(&mut self) -> io::Result<ExitStatus> {
        let group = Pid::from_child(&self.0);
        if let Some(groups) = groups().as_mut()
            && let Some(index) = groups.live.iter().position(|&live| live == group)
        {
            groups.live.swap_remove(index);
            let _ = kill_process_group(group, Signal::KILL);
            groups.tell_guardian();
        }
        self.0.wait()
    }
}

impl Groups {
    fn tell_guardian(&mut self) {
        if let Some(guardian) = &mut self.guardian {
            guardian.guard(&self.live);
        }
    }

    fn signal(&self, signal: Signal) {
        for &group in &self.live {
            let _ = kill_process_group(group, signal);
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        let _ = self.kill();
    }
}

/// Runs a command with no standard input, to its end. `None` means that it was cancelled.
pub fn run(command: &mut Command, cancel: &Cancel) -> io::Result<Option<Output>> {
    run_until(command, |_| cancel.is_cancelled())
}

/// The same, giving up once `is_over` holds of the child.
pub fn run_until(
    command: &mut Command,
    is_over: impl Fn(Pid) -> bool + Sync,
) -> io::Result<Option<Output>> {
    command.stdin(Stdio::null());
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = Child::spawn(command)?;
    let pipes = child.0.stdout.take().zip(child.0.stderr.take());
    let (mut stdout, mut stderr) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
    let pid = Pid::from_child(&child.0);
    let is_over = || is_over(pid);
    std::thread::scope(|scope| {
        let stdout = scope.spawn(move || read_all(&mut stdout, is_over));
        let stderr = read_all(&mut stderr, is_over)?;
        let stdout = stdout.join().map_err(|_| io::ErrorKind::Other)??;
        let Some((stdout, stderr)) = stdout.zip(stderr) else {
            return Ok(None);
        };
        while !is_over() {
            if let Some(status) = child.0.try_wait()? {
                return Ok(Some(Output {
                    status,
                    stdout,
                    stderr,
                }));
            }
            std::thread::sleep(Duration::from_micros(200));
        }
        Ok(None)
    })
}

/// Waits until a pipe has data or is closed. False means that `is_over` held first.
pub fn wait_readable(pipe: impl AsFd, is_over: impl Fn() -> bool) -> io::Result<bool> {
    let wait = Timespec::try_from(POLL_INTERVAL).unwrap_or_default();
    while !is_over() {
        match poll(&mut [PollFd::new(&pipe, PollFlags::IN)], Some(&wait)) {
            Ok(0) | Err(rustix::io::Errno::INTR) => {}
            Ok(_) => return Ok(true),
            Err(error) => return Err(error.into()),
        }
    }
    Ok(false)
}

/// Kills every child and refuses new ones. For use just before veq exits.
pub fn kill_all() {
    if let Some(groups) = groups().take() {
        groups.signal(Signal::KILL);
    }
}

/// The same on an interrupt. From here on, a thread that starts or reaps a child waits for good, so
/// none takes a child's death for its answer.
pub fn interrupt_all() {
    let mut held = groups();
    if let Some(groups) = held.take() {
        if !groups.live.is_empty() {
            groups.signal(Signal::TERM);
            std::thread::sleep(INTERRUPT_GRACE);
        }
        groups.signal(Signal::KILL);
    }
    std::mem::forget(held);
}

fn groups() -> MutexGuard<'static, Option<Groups>> {
    GROUPS.lock().unwrap_or_else(|poison| poison.into_inner())
}

/// A background group is stopped when it reads the terminal, as git and ssh do for a password. With
/// no terminal they fail instead. A new session would do too, but it would escape `nice`, as Linux
/// can schedule each session as a group.
fn leave_terminal() {
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    if let Ok(terminal) = rustix::fs::open(c"/dev/tty", flags, Mode::empty()) {
        // SAFETY: the descriptor is open, and the request takes no argument.
        unsafe { libc::ioctl(terminal.as_raw_fd(), libc::TIOCNOTTY as _) };
    }
}

fn read_all(
    pipe: &mut (impl Read + AsFd),
    is_over: impl Fn() -> bool,
) -> io::Result<Option<Vec<u8>>> {
    let (mut all, mut chunk) = (Vec::new(), [0; 16 * 1024]);
    while wait_readable(&*pipe, &is_over)? {
        match pipe.read(&mut chunk)? {
            0 => return Ok(Some(all)),
            count => all.extend_from_slice(&chunk[..count]),
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(script: &str, cancel: &Cancel) -> Option<Output> {
        run(Command::new("sh").args(["-c", script]), cancel).unwrap()
    }

    #[test]
    fn collects_both_streams_and_the_status() {
        let output = shell("echo out; echo err >&2; exit 3", &Cancel::default()).unwrap();
        assert_eq!(
            (&output.stdout[..], &output.stderr[..]),
            (&b"out\n"[..], &b"err\n"[..])
        );
        assert_eq!(output.status.code(), Some(3));
    }

    #[test]
    fn gives_up_when_cancelled() {
        let cancel = Cancel::default();
        cancel.cancel();
        assert!(shell("sleep 600", &cancel).is_none());
    }
}
