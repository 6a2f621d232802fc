//! veq's end of the connection to a worker.

use crate::protocol::{self, Answer, Description, Fault, Job, Message, Optimised, Solved, Subject};
use crate::{Fuzzed, Fuzzing, Launcher, Settings, Target};
use std::cell::RefCell;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::time::SystemTime;
use veq_core::process::{self, Child};
use veq_core::work::{Budget, Work};
use veq_core::{Cancel, Case, Component, Evidence, Replay, Replayed, Side, Verdict};

/// Why [`describe`] has no answer.
#[derive(Debug)]
pub enum DescribeError {
    /// The locals of one of the entry points outgrow the stack.
    Overflow,
    /// This says nothing of the code, and must not be stored.
    Fault(String),
}

/// The output and the result of `Request::Describe`, for each entry point.
pub fn describe(
    launcher: &Launcher,
    library: &Path,
    entries: &[String],
    cancel: &Cancel,
) -> Result<Vec<Description>, DescribeError> {
    let job = Job::Describe {
        library: library.to_path_buf(),
        entries: entries.to_vec(),
    };
    let attempt = || Worker::start(launcher)?.ask(&job, &mut Helpers::default(), cancel);
    match persist(attempt).map_err(DescribeError::Fault)?.0 {
        Answer::Described(descriptions) => Ok(descriptions),
        Answer::Overflowed => Err(DescribeError::Overflow),
        _ => Err(DescribeError::Fault(OUT_OF_TURN.into())),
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
    let instrumented = keep_apart(target, instrumented)?;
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
    let instrumented = keep_apart(target, instrumented)?;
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
    fn replay(&mut self, case: &Case, budget: &Budget) -> Replayed {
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
/// How often a job is tried while something disturbs it.
const ATTEMPTS: usize = 3;
/// A worker never unloads a library, so it is replaced once it has this many.
const MOST_LIBRARIES: usize = 16;

thread_local! {
    /// A child dies with the thread that started it, so threads cannot share workers.
    static IDLE: RefCell<Option<Worker>> = const { RefCell::new(None) };
}

/// Charges the budget for the attempt that ends well. If none does, the libraries are told why.
fn run(
    target: &Target,
    job: impl FnOnce(Subject) -> Job,
    solver: Option<Solver>,
    budget: &Budget,
) -> Result<Answer, String> {
    let note_fault = |reason: &String| target.libraries.note_fault(reason);
    let libraries = target.libraries.quick(&budget.cancel);
    let job = job(Subject {
        harness: target.harness.clone(),
        libraries: libraries
            .and_then(|it| keep_apart(target, it))
            .inspect_err(note_fault)?,
        budget: budget.remaining(),
    });
    let mut helpers = Helpers {
        target: Some(target),
        solver,
        solved: Vec::new(),
    };
    let attempt = || {
        // The fuzzer sees the distances between allocations, which earlier jobs would have changed.
        if matches!(job, Job::Fuzz(..) | Job::Survey(..)) {
            return Worker::start(&target.launcher)?.ask(&job, &mut helpers, &budget.cancel);
        }
        let mut worker = match IDLE.take().filter(|it| it.is_fit_for(&target.launcher)) {
            Some(worker) => worker,
            None => Worker::start(&target.launcher)?,
        };
        let done = worker.ask(&job, &mut helpers, &budget.cancel)?;
        IDLE.set(Some(worker));
        Ok(done)
    };
    let (answer, work) = persist(attempt).inspect_err(note_fault)?;
    budget.charge(work);
    Ok(answer)
}

/// Tries again from the start for as long as a job is disturbed, up to [`ATTEMPTS`] times in all.
fn persist<T>(mut attempt: impl FnMut() -> Result<T, Fault>) -> Result<T, String> {
    let mut attempts = 0;
    loop {
        attempts += 1;
        match attempt() {
            Ok(done) => return Ok(done),
            Err(Fault::Disturbed(_)) if attempts < ATTEMPTS => {}
            Err(Fault::Disturbed(reason)) => {
                return Err(format!("{reason}, on the last of {ATTEMPTS} tries"));
            }
            Err(Fault::Failed(reason)) => return Err(reason),
        }
    }
}

/// What a worker may ask for in the middle of a job.
#[derive(Default)]
struct Helpers<'a, 's> {
    target: Option<&'a Target>,
    solver: Option<Solver<'s>>,
    /// The solver's answers so far. Another attempt asks the same questions, and gets these.
    solved: Vec<Solved>,
}

impl Helpers<'_, '_> {
    fn optimise(&self, cancel: &Cancel) -> Optimised {
        let target = self.target.ok_or(OUT_OF_TURN)?;
        keep_apart(target, target.libraries.optimised(cancel)?)
    }

    fn solve(&mut self, turn: usize, cases: Vec<Case>, budget: &Budget) -> &Solved {
        if turn == self.solved.len() {
            let found = self.solver.as_mut().map(|solver| solver(cases, budget));
            self.solved
                .push((found.unwrap_or_default(), budget.spent()));
        }
        &self.solved[turn]
    }
}

struct Worker {
    launcher: Launcher,
    child: Child,
    socket: UnixStream,
    /// Each library that it has loaded, and when that file was written.
    loaded: Vec<(PathBuf, Option<SystemTime>)>,
}

impl Worker {
    fn start(launcher: &Launcher) -> Result<Worker, Fault> {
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
        start().map_err(|error| {
            Fault::Disturbed(format!("cannot start {program} as a worker: {error}"))
        })
    }

    fn is_fit_for(&self, launcher: &Launcher) -> bool {
        self.launcher == *launcher && self.loaded.len() < MOST_LIBRARIES && self.changed().is_none()
    }

    /// A library that is not as it was. It would not be loaded again, and may have lost its pages.
    fn changed(&self) -> Option<&Path> {
        let mut loaded = self.loaded.iter();
        let (path, _) = loaded.find(|(path, written)| modified(path) != *written)?;
        Some(path)
    }

    fn note(&mut self, library: &Path) {
        if self.loaded.iter().all(|(loaded, _)| loaded != library) {
            self.loaded.push((library.into(), modified(library)));
        }
    }

    /// The answer, and the work that it took. The worker keeps to its budget, so there is no limit
    /// on the wait.
    fn ask(
        &mut self,
        job: &Job,
        helpers: &mut Helpers,
        cancel: &Cancel,
    ) -> Result<(Answer, Work), Fault> {
        job.libraries().into_iter().for_each(|path| self.note(path));
        let mut turn = 0;
        let mut converse = || {
            protocol::send(&self.socket, job)?;
            while process::wait_readable(&self.socket, || cancel.is_cancelled())? {
                match protocol::receive(&self.socket)? {
                    Message::Optimise => {
                        let built = helpers.optimise(cancel);
                        built.iter().flatten().for_each(|path| self.note(path));
                        protocol::send(&self.socket, &built)?;
                    }
                    Message::Stalled(cases, work) => {
                        let budget = Budget::new(work, cancel.clone());
                        protocol::send(&self.socket, helpers.solve(turn, cases, &budget))?;
                        turn += 1;
                    }
                    Message::Fault(fault) => return Ok(Err(fault)),
                    Message::Done(answer, work) => return Ok(Ok((answer, work))),
                }
            }
            io::Result::Ok(Err(Fault::Failed("the run was stopped".into())))
        };
        let done = converse().unwrap_or_else(|error| {
            Err(Fault::Disturbed(match self.child.kill() {
                Ok(status) => format!("the worker stopped ({status})"),
                Err(_) => format!("the worker stopped: {error}"),
            }))
        })?;
        match self.changed() {
            Some(_) => Err(Fault::Disturbed(
                "a compiled side changed while it ran".into(),
            )),
            None => Ok(done),
        }
    }
}

/// One file is loaded only once, so two sides in it would share its statics. The old one gets a copy.
fn keep_apart(target: &Target, [old, new]: [PathBuf; 2]) -> Result<[PathBuf; 2], String> {
    if old != new || !target.harness.sides().contains(&Side::Old) {
        return Ok([old, new]);
    }
    let twin = twin(&old).map_err(|error| format!("cannot copy a compiled side: {error}"))?;
    Ok([twin, new])
}

fn twin(library: &Path) -> io::Result<PathBuf> {
    static COPYING: Mutex<()> = Mutex::new(());
    let _turn = COPYING.lock();
    let twin = library.with_extension("twin");
    let contents = std::fs::read(library)?;
    if !std::fs::read(&twin).is_ok_and(|copy| copy == contents) {
        let draft = library.with_extension(std::process::id().to_string());
        std::fs::write(&draft, contents)?;
        std::fs::rename(draft, &twin)?;
    }
    Ok(twin)
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|file| file.modified()).ok()
}
