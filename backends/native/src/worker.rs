//! The worker's main loop.

use crate::library::{Library, Linked};
use crate::meter::Meter;
use crate::protocol::{self, Answer, Description, Fault, Job, Message, Optimised, Solved, Subject};
use crate::sandbox::{Death, Inside, Resource, Room, Sandbox, WHOLE_STACK};
use crate::{examine, fuzz, testing};
use rustix::process::{DumpableBehavior, set_dumpable_behavior};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::rc::Rc;
use std::sync::Arc;
use veq_core::work::Work;
use veq_core::work::native::{INSTRUMENTED_BLOCK, OPTIMISED_BLOCK, QUICK_BLOCK};
use veq_core::{Case, Harness};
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
    pub meter: Rc<Meter>,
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
        let sent = protocol::send(self.veq, &Message::Optimise);
        let paths = sent.and_then(|()| protocol::receive::<Optimised>(self.veq));
        let sides = match paths {
            Ok(Ok(paths)) => link(&self.harness, &paths, OPTIMISED_BLOCK),
            Ok(Err(reason)) => Err(Fault::Failed(reason)),
            Err(error) => Err(error.into()),
        };
        match sides {
            Ok(sides) => self.sides = sides,
            Err(fault) => self.meter.abandon(fault),
        }
        true
    }

    /// The sides that a search runs.
    pub fn searched(&self) -> &[Linked; 2] {
        self.instrumented.as_ref().unwrap_or(&self.sides)
    }

    /// Whether a search has no faster build to ask for.
    pub fn searches_optimised(&self) -> bool {
        self.optimised || self.instrumented.is_some()
    }

    /// The cases that the solver makes of these, within `budget`.
    pub fn ask_solver(&self, cases: Vec<Case>, budget: Work) -> Vec<Case> {
        let sent = protocol::send(self.veq, &Message::Stalled(cases, budget));
        let solved = sent.and_then(|()| protocol::receive::<Solved>(self.veq));
        let (cases, work) = solved.unwrap_or_default();
        self.meter.charge(work);
        cases
    }

    fn new(subject: Subject, meter: &Rc<Meter>, veq: &'a UnixStream) -> Result<Bench<'a>, Fault> {
        Ok(Bench {
            sides: link(&subject.harness, &subject.libraries, QUICK_BLOCK)?,
            instrumented: None,
            harness: subject.harness,
            meter: meter.clone(),
            optimised: false,
            veq,
        })
    }
}

fn link(harness: &Harness, paths: &[PathBuf; 2], block: Work) -> Result<[Linked; 2], Fault> {
    Linked::both(harness, paths, block).map_err(Fault::Disturbed)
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
        protocol::send(&veq, &finish(job, &veq).unwrap_or_else(Message::Fault))?;
    }
}

fn finish(job: Job, veq: &UnixStream) -> Result<Message, Fault> {
    let meter = Rc::new(Meter::new(job.subject().map_or(Work::MAX, |it| it.budget))?);
    let answer = answer(job, &meter, veq);
    match meter.fault() {
        Some(fault) => Err(fault.clone()),
        None => Ok(Message::Done(answer?, meter.now())),
    }
}

fn answer(job: Job, meter: &Rc<Meter>, veq: &UnixStream) -> Result<Answer, Fault> {
    let bench = |subject| Bench::new(subject, meter, veq);
    Ok(match job {
        Job::Describe { library, entries } => describe(&library, &entries, meter)?,
        Job::Pbt(subject, settings) => {
            Answer::Tested(Box::new(testing::test(&mut bench(subject)?, settings)?))
        }
        Job::Fuzz(subject, settings, fuzzing, instrumented) => {
            let mut bench = bench(subject)?;
            bench.instrumented = Some(link(&bench.harness, &instrumented, INSTRUMENTED_BLOCK)?);
            Answer::Fuzzed(Box::new(fuzz::search(&mut bench, settings, fuzzing)?))
        }
        Job::Survey(subject, settings, fuzzing, instrumented) => {
            let mut bench = bench(subject)?;
            let mut sides = link(&bench.harness, &instrumented, INSTRUMENTED_BLOCK)?;
            sides
                .iter_mut()
                .for_each(|side| side.counts_receiver = false);
            bench.instrumented = Some(sides);
            Answer::Fuzzed(Box::new(fuzz::survey(&mut bench, settings, fuzzing)?))
        }
        Job::Replay(subject, case) => {
            Answer::Replayed(examine::replay(&mut bench(subject)?, &case))
        }
    })
}

fn describe(path: &Path, symbols: &[String], meter: &Rc<Meter>) -> Result<Answer, Fault> {
    let library = Library::load(path, QUICK_BLOCK).map_err(Fault::Disturbed)?;
    let entries = symbols.iter().map(|symbol| library.entry(symbol));
    let entries = entries
        .collect::<Result<Vec<_>, _>>()
        .map_err(Fault::Disturbed)?;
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
    let mut sandbox = Sandbox::start(meter, Work::MAX, Room::GENEROUS, false, work)?;
    match sandbox.receive::<Result<Vec<Description>, String>>() {
        Ok(described) => described.map(Answer::Described).map_err(Fault::Failed),
        Err(Death::Exhausted(Resource::Stack)) => Ok(Answer::Overflowed),
        Err(death) => Err(Fault::Disturbed(format!(
            "cannot describe the types: the worker {death}"
        ))),
    }
}
