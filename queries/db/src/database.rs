//! The database's inputs, and what it needs from whoever runs it.

use crate::record::Address;
use crate::secrets::Secrets;
use crate::settings::{Checks, Profile, Rules, Subjects};
use crate::toolchain::Toolchain;
use serde::{Deserialize, Serialize};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use veq_core::{Cancel, Component, Evidence, Key};

/// The largest file that veq reads.
pub const FILE_SIZE_LIMIT: u64 = 64 << 20;

#[salsa::db]
pub trait Db: salsa::Database {
    /// The one input for this path, which is read on first use.
    fn file(&self, path: &Path) -> File;
    fn host(&self) -> &Arc<dyn Host>;
}

/// A file's bytes, or why there are none.
pub type Contents = Result<Arc<[u8]>, String>;

#[salsa::input]
pub struct File {
    pub contents: Contents,
}

/// Two sides and everything that bears on their verdicts.
#[salsa::input]
pub struct Comparison {
    pub subjects: Subjects,
    pub toolchain: Arc<Toolchain>,
    pub profile: Profile,
    pub rules: Rules,
    pub checks: Checks,
}

impl Comparison {
    /// Tells it from the others that share a store, and stays the same from edit to edit.
    pub fn identity(self, db: &dyn Db) -> Key {
        let subjects = self.subjects(db);
        let names = (subjects.to_string(), subjects.sides[1].as_os_str());
        Key::of(
            "comparison",
            &(names, self.profile(db), self.rules(db).trial),
        )
    }
}

/// The store, the scheduler and the user, as queries see them.
pub trait Host: Send + Sync {
    fn load(&self, address: Address) -> Option<Vec<u8>>;
    /// The record must be durable before any verdict that rests on it is reported.
    /// Once there are [`secrets`](Host::secrets) it may hold one, so it is kept with the local builds.
    fn save(&self, address: Address, record: Vec<u8>);
    /// The same for a record that surely holds no secret, which may be shared.
    fn publish(&self, address: Address, record: Vec<u8>);
    fn secrets(&self) -> &Secrets;
    /// A checker's answer. `None` means that it was not run, or not to its end. The host may unwind
    /// instead, and ask the query again once the job is done.
    fn check(&self, job: Job) -> Option<Evidence>;
    /// Is set once the current revision's answers are no longer wanted.
    fn cancel(&self) -> Cancel;
    fn note(&self, event: Event);
    fn installation(&self) -> &Installation;

    /// False if only what the store has may be used.
    fn runs_checkers(&self) -> bool;
}

/// Where veq keeps things, and which veq it is.
#[derive(Clone, Debug)]
pub struct Installation {
    /// Changes whenever veq's own code does, so that no older checker's verdict is trusted.
    pub checker: Key,
    /// For the sides' compiled code.
    pub builds: PathBuf,
    /// For builds that depend on the toolchain alone.
    pub shared_builds: PathBuf,
    pub launcher: veq_native::Launcher,
}

/// One component's work on one pair. It owns what it needs, so it can outlive a revision.
pub struct Job {
    /// Jobs with the same key give the same answer.
    pub key: Key,
    pub name: TaskName,
    /// The job is of use for as long as its task has this key.
    pub task: Key,
    pub component: Component,
    pub pace: Pace,
    /// Stores the evidence and returns it, unless it is cancelled.
    pub work: JobWork,
}

pub type JobWork = Box<dyn FnOnce(&Cancel) -> Option<Evidence> + Send>;

/// How long a job may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pace {
    Instant,
    Quick,
    Slow,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// rustc was started, to do this.
    Rustc(String),
    /// The store has no result of this query for this file, function or side.
    Computing(&'static str, String),
    /// `lockstep` has just proved the task of this key.
    Proved(TaskName, Key),
    /// `lockstep` has spent this long on an item.
    Attempted(String, std::time::Duration),
    Warning(String),
}

/// Reads a file for a [`File`] input.
pub fn read(path: &Path) -> Contents {
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(FILE_SIZE_LIMIT + 1).read_to_end(&mut bytes))
        .map_err(|error| error.to_string())?;
    if bytes.len() as u64 > FILE_SIZE_LIMIT {
        return Err(format!(
            "it is larger than the limit of {} MiB",
            FILE_SIZE_LIMIT >> 20
        ));
    }
    Ok(bytes.into())
}

/// Unwinds as salsa does, so that nothing cut short by a cancellation is memoised.
pub fn unwind_if_cancelled(db: &dyn Db) {
    if db.host().cancel().is_cancelled() {
        std::panic::resume_unwind(Box::new(salsa::Cancelled::PendingWrite));
    }
}

/// A pair, or the call sequences of a type.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TaskName {
    pub sequences: bool,
    pub name: String,
}

impl std::fmt::Display for TaskName {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(
            formatter,
            "{}{}",
            if self.sequences { "sequences of " } else { "" },
            self.name
        )
    }
}
