//! Runs checkers on rayon, outside the queries that ask for them, so that they outlive a revision.
//!
//! A query that needs a job unwinds with it. The run queues the job, and asks the query again when
//! the job is done. No thread ever waits for one prover, and the queue sees all the work at once.

use crate::sync::lock;
use crate::terminal::Terminal;
use std::collections::{BTreeMap, HashMap};
use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Condvar, Mutex, OnceLock};
use std::time::{Duration, Instant};
use veq_core::{Cancel, Component, Evidence, Key};
use veq_db::{Failure, Fallible, Job, Pace, TaskName};

/// The prover and syn both recurse on the user's code.
pub const STACK_SIZE: usize = 256 << 20;

/// How often a wait looks for a cancellation.
const POLL_INTERVAL: Duration = Duration::from_millis(2);

pub struct Jobs {
    /// How many jobs may run at once, those of earlier runs aside.
    slots: OnceLock<usize>,
    /// Its threads last, as a child process dies with the thread that started it.
    pool: OnceLock<Result<rayon::ThreadPool, String>>,
    /// Whether jobs are kept from one run to the next.
    keeps: OnceLock<()>,
    state: Mutex<State>,
    changed: Condvar,
    terminal: Arc<Terminal>,
}

/// Of two jobs of one pace, the lesser starts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    pub urgency: Urgency,
    /// What the task has cost so far, which is the best guide to what it will cost.
    pub spent: Duration,
    pub order: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    /// It has had a counterexample, which is tried first.
    Refuted,
    Edited,
    Unedited,
}

#[derive(Default)]
struct State {
    queue: BTreeMap<(Pace, Rank, Key), Job>,
    running: HashMap<Key, Running>,
    /// This run's answers. `Err` is for a checker that panicked.
    answers: HashMap<Key, Result<Option<Evidence>, ()>>,
    /// The jobs that the run has yet to hear are done, and how long each took.
    done: Vec<(Key, Duration)>,
    /// The threads at work, on cancelled jobs too.
    busy: usize,
}

struct Running {
    name: TaskName,
    task: Key,
    component: Component,
    cancel: Cancel,
    /// Whether an earlier run started it.
    is_kept: bool,
}

impl Jobs {
    /// Starts no thread until there is a job.
    pub fn new(slots: Option<NonZeroUsize>, terminal: Arc<Terminal>) -> Jobs {
        Jobs {
            slots: slots.map_or_else(OnceLock::new, |slots| slots.get().into()),
            pool: OnceLock::new(),
            keeps: OnceLock::new(),
            state: Mutex::default(),
            changed: Condvar::new(),
            terminal,
        }
    }

    /// Leaves room for new work beside the jobs that one run leaves to the next.
    pub fn expect_many_runs(&self) {
        let _ = self.keeps.set(());
    }

    /// Runs a job on this thread.
    pub fn perform(&self, job: Job, cancel: &Cancel) -> Option<Evidence> {
        let what = format_args!("{} {}", job.component.name(), job.name);
        self.terminal.detail("checker", what);
        let _shown = (job.pace > Pace::Instant).then(|| self.terminal.running(&job.name));
        (job.work)(cancel)
    }

    /// The answer if the job is done, and otherwise an unwinding whose payload is the job.
    pub fn answer_or_unwind(&self, job: Job) -> Option<Evidence> {
        let answer = lock(&self.state).answers.get(&job.key).cloned();
        match answer {
            Some(Ok(evidence)) => evidence,
            Some(Err(())) => resume_unwind(Box::new("the checker panicked")),
            None => resume_unwind(Box::new(job)),
        }
    }

    pub fn begin_run(&self) {
        let mut state = lock(&self.state);
        state.queue.clear();
        state.answers.clear();
        state.done.clear();
        let running = state.running.values_mut();
        running.for_each(|running| running.is_kept = true);
    }

    /// Queues a job, or joins one with the same key. [`Jobs::wait`] will name it either way.
    pub fn submit(&self, job: Job, rank: Rank) {
        let mut state = lock(&self.state);
        if state.answers.contains_key(&job.key) {
            state.done.push((job.key, Duration::ZERO));
        } else if !state.running.contains_key(&job.key) {
            // The same work under settings that have since changed.
            state.cancel(|old| {
                old.is_kept && (old.task, old.component) == (job.task, job.component)
            });
            state.queue.insert((job.pace, rank, job.key), job);
        }
    }

    /// Starts as many of the queued jobs as there is room for.
    pub fn start(self: &Arc<Self>) -> Fallible<()> {
        while let Some(first) = self.next(&mut lock(&self.state)) {
            let pool = self.pool.get_or_init(|| {
                let threads = self.slots() * if self.keeps.get().is_some() { 3 } else { 1 };
                let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_SIZE);
                let pool = pool.num_threads(threads).build();
                pool.map_err(|error| format!("cannot start {threads} threads: {error}"))
            });
            let (pool, jobs) = (pool.as_ref().map_err(String::clone), self.clone());
            pool.map_err(Failure::Message)?
                .spawn(move || jobs.work(first));
        }
        Ok(())
    }

    /// The jobs that have ended since the last call. It is empty only after a cancellation.
    pub fn wait(&self, cancel: &Cancel) -> Vec<(Key, Duration)> {
        let mut state = lock(&self.state);
        while state.done.is_empty() && !cancel.is_cancelled() {
            let woken = self.changed.wait_timeout(state, POLL_INTERVAL);
            state = woken.unwrap_or_else(|poison| poison.into_inner()).0;
        }
        std::mem::take(&mut state.done)
    }

    /// Cancels the running jobs whose task is not wanted, and returns the others' tasks.
    pub fn retain(&self, is_wanted: impl Fn(&TaskName, Key) -> bool) -> Vec<(TaskName, Key)> {
        let mut state = lock(&self.state);
        state.cancel(|running| !is_wanted(&running.name, running.task));
        let kept = state.running.values();
        kept.map(|running| (running.name.clone(), running.task))
            .collect()
    }

    /// Drops the jobs that have not started.
    pub fn clear_queue(&self) {
        lock(&self.state).queue.clear();
    }

    /// Cancels every job, and waits for the last to end.
    pub fn stop(&self) {
        let mut state = lock(&self.state);
        state.queue.clear();
        state.cancel(|_| true);
        if self.pool.get().is_some_and(Result::is_ok) {
            drop(self.changed.wait_while(state, |state| state.busy > 0));
        }
    }

    fn work(&self, first: (Job, Cancel)) {
        let mut next = Some(first);
        while let Some((job, cancel)) = next {
            let (key, start) = (job.key, Instant::now());
            let answer = catch_unwind(AssertUnwindSafe(|| self.perform(job, &cancel)));
            let mut state = lock(&self.state);
            state.busy -= 1;
            // A cancelled job is forgotten already, and another may have its key.
            if !cancel.is_cancelled() {
                state.running.remove(&key);
                state.answers.insert(key, answer.map_err(drop));
                state.done.push((key, start.elapsed()));
            }
            next = self.next(&mut state);
            self.changed.notify_all();
        }
    }

    /// Takes the first job from the queue, if there is room for it. Jobs of earlier runs never hold
    /// up a quick one, and hold up an edited task's only once they double the load.
    fn next(&self, state: &mut State) -> Option<(Job, Cancel)> {
        let first = state.queue.first_entry()?;
        let (pace, rank, _) = *first.key();
        let (all, slots) = (state.running.len(), self.slots());
        let new = state.running.values().filter(|job| !job.is_kept).count();
        let has_room = match (pace, rank.urgency) {
            (Pace::Slow, Urgency::Unedited) => all < slots,
            (Pace::Slow, _) => new < slots && all < 2 * slots,
            _ => new < slots,
        };
        let (job, cancel) = (has_room.then(|| first.remove())?, Cancel::default());
        let running = Running {
            name: job.name.clone(),
            task: job.task,
            component: job.component,
            cancel: cancel.clone(),
            is_kept: false,
        };
        state.running.insert(job.key, running);
        state.busy += 1;
        Some((job, cancel))
    }

    fn slots(&self) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        *self.slots.get_or_init(cores)
    }
}

impl State {
    fn cancel(&mut self, is_stale: impl Fn(&Running) -> bool) {
        let stale = self.running.extract_if(|_, running| is_stale(running));
        stale.for_each(|(_, running)| running.cancel.cancel());
    }
}
