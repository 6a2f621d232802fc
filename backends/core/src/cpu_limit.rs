//! Runs an outside solver, which cannot count its work, for a limited CPU time. Unlike the clock,
//! that stands still while the solver is stopped or waits for a core.

use crate::work::Work;
use crate::{Cancel, process};
use rustix::process::{Pid, Resource, Rlimit, setrlimit};
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Command, Output};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

/// A child has stalled once it has been waited for this many times its limit, and a little more.
const PATIENCE: u64 = 20;
const LEAST_PATIENCE: Work = Work::from_millis(10_000);
/// A longer gap between two looks at the child is a pause of veq itself.
const LONGEST_GAP: Duration = Duration::from_millis(100);

#[derive(Debug)]
pub enum Ending {
    Exited(Output),
    OutOfTime,
    /// It was cancelled, or hardly ran for a long while. That says nothing of its input.
    Abandoned,
}

struct Watch {
    used: Work,
    waited: Work,
    last_look: Instant,
}

/// Says how the command ended, and how much CPU time it took.
pub fn run(command: &mut Command, limit: Work, cancel: &Cancel) -> io::Result<(Ending, Work)> {
    // The time of a wrapper's child shows only once it has ended, so the kernel must end it.
    let seconds = Some(limit.ratio(Work::from_millis(1000)) + 1);
    let rlimit = Rlimit {
        current: seconds,
        maximum: seconds,
    };
    // SAFETY: `setrlimit` is async-signal-safe.
    unsafe {
        command.pre_exec(move || {
            // This fails only if a lower limit is in force.
            let _ = setrlimit(Resource::Cpu, rlimit);
            Ok(())
        });
    }
    let watch = Mutex::new(Watch {
        used: Work::ZERO,
        waited: Work::ZERO,
        last_look: Instant::now(),
    });
    let patience = limit * PATIENCE + LEAST_PATIENCE;
    let output = process::run_until(command, |child| {
        let mut watch = watch.lock().unwrap_or_else(PoisonError::into_inner);
        watch.look_at(child);
        cancel.is_cancelled() || watch.used >= limit || watch.waited >= patience
    })?;
    let used = watch.lock().unwrap_or_else(PoisonError::into_inner).used;
    let ending = match output {
        Some(output) => Ending::Exited(output),
        None if used >= limit => Ending::OutOfTime,
        None => Ending::Abandoned,
    };
    Ok((ending, used))
}

impl Watch {
    fn look_at(&mut self, child: Pid) {
        self.used = cpu_time(child).unwrap_or(self.used);
        self.waited += self.last_look.elapsed().min(LONGEST_GAP).into();
        self.last_look = Instant::now();
    }
}

/// That of a process and of the children that it has waited for.
fn cpu_time(process: Pid) -> Option<Work> {
    /// `utime`, `stime`, `cutime` and `cstime`, among the fields after the program's name.
    const TIMES: std::ops::Range<usize> = 11..15;
    let status = std::fs::read(format!("/proc/{}/stat", process.as_raw_nonzero())).ok()?;
    let status = String::from_utf8_lossy(&status);
    let fields = Vec::from_iter(status.rsplit_once(')')?.1.split_whitespace());
    let mut ticks = 0;
    for field in fields.get(TIMES)? {
        ticks += field.parse::<u64>().ok()?;
    }
    Some(Work::from_millis(1000) * ticks / rustix::param::clock_ticks_per_second())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(script: &str) -> Ending {
        let mut command = Command::new("sh");
        command.args(["-c", script]);
        let limit = Work::from_millis(200);
        run(&mut command, limit, &Cancel::default()).unwrap().0
    }

    #[test]
    fn waiting_uses_none_of_the_limit() {
        let ending = shell("sleep 0.5; echo done");
        assert!(matches!(ending, Ending::Exited(output) if output.stdout == b"done\n"));
    }

    #[test]
    fn a_busy_child_runs_out_of_time_also_behind_a_wrapper() {
        for script in ["while :; do :; done", "sh -c 'while :; do :; done'; exit 1"] {
            assert!(matches!(shell(script), Ending::OutOfTime), "{script}");
        }
    }
}
