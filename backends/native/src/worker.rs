//! The worker's main loop.

use crate::library::{Library, Linked};
use crate::protocol::{self, Answer, Description, Job, Optimised, Subject};
use crate::sandbox::{Inside, Room, Sandbox, WHOLE_STACK};
use crate::{examine, fuzz, testing};
use rustix::process::{DumpableBehavior, set_dumpable_behavior};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};
use veq_core::{Budget, Cancel, Case, Harness};
use veq_runtime::Request;

/// Serves the jobs that arrive on standard input, which must be a socket, until it closes.
pub fn serve() -> ExitCode {
    #[cfg(target_env = "gnu")]
    // SAFETY: these only tune the allocator. One arena makes the limit on memory exact, and a heap
    // that is kept saves large inputs their page faults.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 4 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 16 << 20);
    }
    let thread = std::thread::Builder::new().stack_size(WHOLE_STACK);
    match thread.spawn(serve_jobs).map(|thread| thread.join()) {
        Ok(Ok(Ok(()))) => ExitCode::SUCCESS,
        _ => ExitCode::FAILURE,
    }
}

/// One job's harness, loaded.
pub struct Bench<'a> {
    pub harness: Arc<Harness>,
    pub sides: [Linked; 2],
    instrumented: Option<[Linked; 2]>,
    pub budget: Budget,
    /// When the job began, not counting any wait for the compiler.
    pub started: Instant,
    /// Whether there is no faster build to ask for.
    pub optimised: bool,
    veq: &'a UnixStream,
}

impl<'a> Bench<'a> {
    /// Switches to the optimised libraries, and says whether that changed anything.
    pub fn optimise(&mut self) -> bool {
        if std::mem::replace(&mut self.optimised, true) {
            return false;
        }
        let asked = Instant::now();
        let sent = protocol::send(self.veq, &Answer::Optimise);
        let paths = sent.and_then(|()| protocol::receive::<Optimised>(self.veq));
        let waited = asked.elapsed();
        self.budget.deadline += waited;
        self.started += waited;
        let sides =
            (paths.ok().flatten()).and_then(|paths| Linked::both(&self.harness, &paths).ok());
        sides.map(|sides| self.sides = sides).is_some()
    }

    /// The sides that a search runs.
    pub fn searched(&self) -> &[Linked; 2] {
        self.instrumented.as_ref().unwrap_or(&self.sides)
    }

    /// Whether a search has no faster build to ask for.
    pub fn searches_optimised(&self) -> bool {
        self.optimised || self.instrumented.is_some()
    }

    /// The cases that the solver makes of these, in about this much time.
    pub fn ask_solver(&self, cases: Vec<Case>, time: Duration) -> Vec<Case> {
        let sent = protocol::send(self.veq, &Answer::Stalled(cases, time));
        (sent.and_then(|()| protocol::receive(self.veq))).unwrap_or_default()
    }

    fn new(subject: Subject, veq: &'a UnixStream) -> Result<Bench<'a>, String> {
        Ok(Bench {
            sides: Linked::both(&subject.harness, &subject.libraries)?,
            instrumented: None,
            harness: subject.harness,
            budget: Budget::new(subject.time, Cancel::default()),
            started: Instant::now(),
            optimised: subject.optimised,
            veq,
        })
    }
}

fn serve_jobs() -> io::Result<()> {
    let veq = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    rustix::stdio::dup2_stdin(std::fs::File::open("/dev/null")?)?;
    set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    loop {
        let job = match protocol::receive(&veq) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(()),
            job => job?,
        };
        protocol::send(&veq, &answer(job, &veq).unwrap_or_else(Answer::Failed))?;
    }
}

fn answer(job: Job, veq: &UnixStream) -> Result<Answer, String> {
    Ok(match job {
        Job::Describe {
            library,
            entries,
            time,
        } => Answer::Described(describe(&library, &entries, time)?),
        Job::Pbt(subject, settings) => {
            let evidence = testing::test(&mut Bench::new(subject, veq)?, settings);
            Answer::Tested(Box::new(
                evidence.map_err(|error| format!("testing failed: {error}"))?,
            ))
        }
        Job::Fuzz(subject, settings, fuzzing, instrumented) => {
            let mut bench = Bench::new(subject, veq)?;
            bench.instrumented = Some(Linked::both(&bench.harness, &instrumented)?);
            fuzzed(fuzz::search(&mut bench, settings, fuzzing))?
        }
        Job::Survey(subject, settings, fuzzing, instrumented) => {
            let mut bench = Bench::new(subject, veq)?;
            let mut sides = Linked::both(&bench.harness, &instrumented)?;
            sides
                .iter_mut()
                .for_each(|side| side.counts_receiver = false);
            bench.instrumented = Some(sides);
            fuzzed(fuzz::survey(&mut bench, settings, fuzzing))?
        }

        Job::Replay(subject, case) => {
            Answer::Replayed(examine::replay(&mut Bench::new(subject, veq)?, &case))
        }
    })
}

fn fuzzed(result: io::Result<fuzz::Fuzzed>) -> Result<Answer, String> {
    let fuzzed = result.map_err(|error| format!("fuzzing failed: {error}"))?;
    Ok(Answer::Fuzzed(Box::new(fuzzed)))
}

fn describe(path: &Path, symbols: &[String], time: Duration) -> Result<Vec<Description>, String> {
    let library = Library::load(path)?;
    let entries = symbols.iter().map(|symbol| library.entry(symbol));
    let entries = entries.collect::<Result<Vec<_>, _>>()?;
    let work = |inside: &Inside| {
        let describe = |(&entry, symbol)| {
            let (receiver, mut output) = (std::ptr::null_mut(), Vec::new());
            // SAFETY: this request reads no input and no receiver.
            let done =
                unsafe { library.enter(entry, Request::Describe, receiver, &[], &mut output) };
            match done.panicked {
                true => Err(format!(
                    "{symbol} panicked: {}",
                    String::from_utf8_lossy(&output)
                )),
                false => Ok((output, done.result)),
            }
        };
        let described: Result<Vec<_>, _> = entries.iter().zip(symbols).map(describe).collect();
        let _ = protocol::send(inside.socket, &described);
    };
    let mut sandbox = Sandbox::start(Room::GENEROUS, false, work)
        .map_err(|error| format!("cannot fork the worker: {error}"))?;
    let described = sandbox.receive(Budget::new(time, Cancel::default()).deadline);
    described.map_err(|death| format!("cannot describe the types: the worker {death}"))?
}
