//! veq's end of the connection to a worker.

use crate::protocol::{self, Answer, Description, Job, Optimised, Subject};
use crate::{Fuzzed, Fuzzing, Launcher, Libraries, Settings, Target};
use std::cell::RefCell;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant, SystemTime};
use veq_core::process::{self, Child};
use veq_core::{Budget, Case, Component, Evidence, Replay, Replayed, Verdict};

/// The output and the result of `Request::Describe`, for each entry point.
pub fn describe(
    launcher: &Launcher,
    library: &Path,
    entries: &[String],
    budget: &Budget,
) -> Result<Vec<Description>, String> {
    let job = Job::Describe {
        library: library.to_path_buf(),
        entries: entries.to_vec(),
        time: budget.remaining(),
    };
    match Worker::start(launcher)?.ask(&job, None, None, budget)? {
        Answer::Described(descriptions) => Ok(descriptions),
        _ => Err(OUT_OF_TURN.into()),
    }
}

/// Compares the sides on generated inputs that meet the precondition.
pub fn pbt(target: &Target, settings: &Settings, budget: &Budget) -> Evidence {
    let job = |subject| Job::Pbt(subject, settings.clone());
    let unknown = |reason| Evidence::new(Component::Pbt, Verdict::unknown(reason));
    match run(target, job, None, budget) {
        Ok(Answer::Tested(evidence)) => *evidence,
        Ok(_) => unknown(OUT_OF_TURN.into()),
        Err(reason) => unknown(reason),
    }
}

/// Makes more cases from some that reached new code, within a budget.
pub type Solver<'a> = &'a mut dyn FnMut(Vec<Case>, &Budget) -> Vec<Case>;

/// As [`pbt`], but steered by the coverage of the `instrumented` libraries.
pub fn fuzz(
    target: &Target,
    instrumented: [PathBuf; 2],
    settings: &Settings,
    fuzzing: Fuzzing,
    solver: Solver,
    budget: &Budget,
) -> Result<Fuzzed, String> {
    let job = |subject| Job::Fuzz(subject, settings.clone(), fuzzing, instrumented);
    run(target, job, Some(solver), budget).and_then(fuzzed)
}

/// Sees what the cases that [`fuzz`] admitted reach in other `instrumented` libraries, and searches
/// briefly for what they miss. The cases come in `settings`, and are not checked again.
pub fn survey(
    target: &Target,
    instrumented: [PathBuf; 2],
    settings: &Settings,
    fuzzing: Fuzzing,
    budget: &Budget,
) -> Result<Fuzzed, String> {
    let job = |subject| Job::Survey(subject, settings.clone(), fuzzing, instrumented);
    run(target, job, None, budget).and_then(fuzzed)
}

fn fuzzed(answer: Answer) -> Result<Fuzzed, String> {
    match answer {
        Answer::Fuzzed(fuzzed) => Ok(*fuzzed),
        _ => Err(OUT_OF_TURN.into()),
    }
}

/// Runs single cases for other backends. It starts no worker until it is first used.
pub struct Replayer(Target);

impl Replayer {
    pub fn new(target: Target) -> Replayer {
        Replayer(target)
    }
}

impl Replay for Replayer {
    fn replay(&mut self, case: &Case, budget: &veq_core::work::Budget) -> Replayed {
        let time = Duration::from_nanos(budget.remaining().as_nanos());
        let budget = &Budget::new(time, budget.cancel.clone());
        if !self.0.harness.admits(case) {
            return Replayed::Undecided("the input does not fit the parameters' types".into());
        }
        let job = |subject| Job::Replay(subject, case.clone());
        match run(&self.0, job, None, budget) {
            Ok(Answer::Replayed(replayed)) => replayed,
            Ok(_) => Replayed::Undecided(OUT_OF_TURN.into()),
            Err(reason) => Replayed::Undecided(reason),
        }
    }
}

const OUT_OF_TURN: &str = "the worker answered another question";
/// How long after its budget a worker may take to confirm what it has found.
const GRACE: Duration = Duration::from_secs(20);
/// A worker never unloads a library, so it is replaced once it has this many.
const MOST_LIBRARIES: usize = 16;

thread_local! {
    /// A child dies with the thread that started it, so threads cannot share workers.
    static IDLE: RefCell<Option<Worker>> = const { RefCell::new(None) };
}

fn run(
    target: &Target,
    job: impl FnOnce(Subject) -> Job,
    solver: Option<Solver>,
    budget: &Budget,
) -> Result<Answer, String> {
    let time = budget.remaining();
    let optimised = target.libraries.is_optimised();
    let building = Budget::unlimited(budget.cancel.clone());
    let libraries = match optimised {
        true => target.libraries.optimised(&building)?,
        false => target.libraries.quick(&building)?,
    };
    let idle = IDLE.take();
    let mut worker = match idle.filter(|worker| worker.is_fit_for(&target.launcher)) {
        Some(worker) => worker,
        None => Worker::start(&target.launcher)?,
    };
    worker.note(&libraries);
    let job = job(Subject {
        harness: target.harness.clone(),
        libraries,
        optimised,
        time,
    });
    if let Job::Fuzz(.., instrumented) | Job::Survey(.., instrumented) = &job {
        worker.note(instrumented);
    }
    let budget = Budget::new(time, budget.cancel.clone());
    let answer = worker.ask(&job, Some(&*target.libraries), solver, &budget)?;
    IDLE.set(Some(worker));
    Ok(answer)
}

struct Worker {
    launcher: Launcher,
    child: Child,
    socket: UnixStream,
    /// Each library that it has loaded, and when that file was written.
    loaded: Vec<(PathBuf, Option<SystemTime>)>,
}

impl Worker {
    fn start(launcher: &Launcher) -> Result<Worker, String> {
        let start = || {
            let (socket, theirs) = UnixStream::pair()?;
            let mut command = Command::new(&launcher.program);
            command.args(&launcher.arguments).env("RUST_BACKTRACE", "0");
            command.stdin(OwnedFd::from(theirs));
            command.stdout(Stdio::null()).stderr(Stdio::null());
            io::Result::Ok(Worker {
                launcher: launcher.clone(),
                child: Child::spawn(&mut command)?,
                socket,
                loaded: Vec::new(),
            })
        };
        let program = launcher.program.display();
        start().map_err(|error| format!("cannot start {program} as a worker: {error}"))
    }

    /// A library that was rebuilt under its old name would not be loaded again.
    fn is_fit_for(&self, launcher: &Launcher) -> bool {
        self.launcher == *launcher
            && self.loaded.len() < MOST_LIBRARIES
            && (self.loaded.iter()).all(|(path, written)| modified(path) == *written)
    }

    fn note(&mut self, libraries: &[PathBuf; 2]) {
        for path in libraries {
            if self.loaded.iter().all(|(loaded, _)| loaded != path) {
                self.loaded.push((path.clone(), modified(path)));
            }
        }
    }

    fn ask(
        &mut self,
        job: &Job,
        libraries: Option<&dyn Libraries>,
        mut solver: Option<Solver>,
        budget: &Budget,
    ) -> Result<Answer, String> {
        let mut wait = Budget::new(budget.remaining() + GRACE, budget.cancel.clone());
        let mut converse = || {
            protocol::send(&self.socket, job)?;
            while process::wait_readable(&self.socket, || wait.is_spent())? {
                match protocol::receive(&self.socket)? {
                    Answer::Optimise => {
                        let started = Instant::now();
                        let building = Budget::unlimited(budget.cancel.clone());
                        let built: Optimised =
                            libraries.and_then(|it| it.optimised(&building).ok());
                        built.iter().for_each(|paths| self.note(paths));
                        wait.deadline += started.elapsed();
                        protocol::send(&self.socket, &built)?;
                    }
                    Answer::Stalled(cases, time) => {
                        let budget = Budget::new(time, budget.cancel.clone());
                        let solved = solver.as_mut().map(|solver| solver(cases, &budget));
                        protocol::send(&self.socket, &solved.unwrap_or_default())?;
                    }
                    Answer::Failed(reason) => return Ok(Err(reason)),
                    answer => return Ok(Ok(answer)),
                }
            }
            io::Result::Ok(Err("the worker ran out of time".into()))
        };
        converse().unwrap_or_else(|error| {
            Err(match self.child.kill() {
                Ok(status) => format!("the worker stopped ({status})"),
                Err(_) => format!("the worker stopped: {error}"),
            })
        })
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|file| file.modified()).ok()
}
