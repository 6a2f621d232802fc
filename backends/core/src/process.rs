//! Every child process starts here, so that none outlives veq.

use crate::Cancel;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process_group};
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus, Output, Stdio};
use std::sync::Mutex;
use std::time::Duration;

/// A child in a process group of its own. Dropping it kills the group.
#[derive(Debug)]
pub struct Child(std::process::Child);

/// How often a wait asks whether to give up.
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// The groups to kill on an interrupt, or `None` once that has happened.
static GROUPS: Mutex<Option<Vec<Pid>>> = Mutex::new(Some(Vec::new()));

impl Child {
    /// The child is also killed when the calling thread ends, which covers a `SIGKILL` to veq.
    pub fn spawn(command: &mut Command) -> io::Result<Child> {
        command.process_group(0);
        #[cfg(target_os = "linux")]
        // SAFETY: `prctl` is async-signal-safe.
        unsafe {
            command.pre_exec(|| {
                Ok(rustix::process::set_parent_process_death_signal(Some(
                    Signal::KILL,
                ))?)
            });
        }
        let mut groups = GROUPS.lock().unwrap_or_else(|poison| poison.into_inner());
        let groups = groups.as_mut().ok_or(io::ErrorKind::Interrupted)?;
        let child = command.spawn()?;
        groups.push(Pid::from_child(&child));
        Ok(Child(child))
    }

    /// For the child's pipes and status.
    pub fn inner(&mut self) -> &mut std::process::Child {
        &mut self.0
    }

    /// Kills the group, and says how the child ended, which may have been earlier.
    pub fn kill(&mut self) -> io::Result<ExitStatus> {
        let group = Pid::from_child(&self.0);
        let mut groups = GROUPS.lock().unwrap_or_else(|poison| poison.into_inner());
        if let Some(groups) = groups.as_mut()
            && let Some(index) = groups.iter().position(|&live| live == group)
        {
            groups.swap_remove(index);
            let _ = kill_process_group(group, Signal::KILL);
        }
        drop(groups);
        self.0.wait()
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

/// Kills every child and refuses new ones. For use just before veq exits on an interrupt.
pub fn kill_all() {
    let mut groups = GROUPS.lock().unwrap_or_else(|poison| poison.into_inner());
    for group in groups.take().unwrap_or_default() {
        let _ = kill_process_group(group, Signal::KILL);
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
