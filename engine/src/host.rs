//! What the queries get from the engine: the store, a place to run checkers, and the terminal.

use crate::jobs::Jobs;
use crate::memory::Drafts;
use crate::options::CheckOptions;
use crate::store::private::Private;
use crate::store::{self, Store};
use crate::sync::lock;
use crate::terminal::Terminal;
use crate::user_cache;
use std::collections::HashSet;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};
use veq_core::{Cancel, Evidence, Key};
use veq_db::record::{Address, Kind};
use veq_db::secrets::Secrets;
use veq_db::{Event, Failure, Fallible, Host, Installation, Job, Pace, TaskName};

/// The hidden first argument that makes veq a worker.
pub const WORKER: &str = "--worker";

pub struct Services {
    pub store: Store,
    pub terminal: Arc<Terminal>,
    pub jobs: Arc<Jobs>,
    installation: Installation,
    secrets: Secrets,
    private: Private,
    cancel: Mutex<Cancel>,
    cached_only: bool,
    shared_cap: u64,
    /// The tasks, each with its key, that have needed a checker since they were last reported.
    checked: Mutex<HashSet<(TaskName, Key)>>,
    drafts: OnceLock<Mutex<Drafts>>,
    /// Holds the builds of a run with no store.
    _scratch: Option<tempfile::TempDir>,
}

impl Services {
    pub fn new(options: &CheckOptions, cache: &store::Settings) -> Fallible<Arc<Services>> {
        let worker = std::env::current_exe()
            .map_err(|error| Failure::io("find", Path::new("veq"), error))?;
        let terminal = Arc::new(Terminal::new(options.log, options.format));
        let unusable = |error| Failure::io("use the store", &options.cache_dir, error);
        let scratch = options
            .no_cache
            .then(tempfile::tempdir)
            .transpose()
            .map_err(unusable)?;
        let folder = scratch.as_ref().map_or(&*options.cache_dir, |it| it.path());
        let mut store = Store::new(folder, cache, terminal.clone()).map_err(unusable)?;
        if options.no_cache {
            store.isolate();
        }
        let installation = Installation {
            checker: checker(),
            builds: store.builds(),
            shared_builds: user_cache::choose(options)?,
            launcher: veq_native::Launcher {
                program: worker,
                arguments: vec![WORKER.into()],
            },
        };
        Ok(Arc::new(Services {
            secrets: Secrets::default(),
            private: Private::new(store.builds()),
            store,
            jobs: Arc::new(Jobs::new(options.jobs, terminal.clone())),
            terminal,
            installation,
            cancel: Mutex::default(),
            cached_only: options.cached_only,
            shared_cap: cache.shared_cap(),
            checked: Mutex::default(),
            drafts: OnceLock::new(),
            _scratch: scratch,
        }))
    }

    /// Whether a task has needed no checker since this was last asked.
    pub fn was_cached(&self, name: &TaskName, key: Key) -> bool {
        !lock(&self.checked).remove(&(name.clone(), key))
    }

    /// From now on, the records of new builds are [`Drafts`].
    pub fn keep_drafts(&self) {
        self.drafts.get_or_init(Mutex::default);
    }

    /// Readies a new run, and returns what cancels it.
    pub fn begin_run(&self) -> Cancel {
        self.jobs.begin_run();
        let mut cancel = lock(&self.cancel);
        *cancel = Cancel::default();
        cancel.clone()
    }

    /// Ends a run that no save has cut short, so that nothing is left running.
    pub fn end_run(&self) {
        self.jobs.stop();
        lock(&self.checked).clear();
        self.store.finish();
        user_cache::upkeep::collect_if_due(&self.installation.shared_builds, self.shared_cap);
    }
}

/// Stands for veq's own code.
pub fn checker() -> Key {
    Key::of("checker", &env!("VEQ_CHECKER"))
}

impl Host for Services {
    fn load(&self, address: Address) -> Option<Vec<u8>> {
        let draft = self.drafts.get().and_then(|all| lock(all).get(address));
        draft
            .or_else(|| self.private.get(address, self.secrets.key()))
            .or_else(|| self.store.get(address))
    }

    fn save(&self, address: Address, record: Vec<u8>) {
        let is_draft = self.drafts.get().is_some() && address.kind == Kind::Build;
        let Some(secrets) = self.secrets.key().filter(|_| !is_draft) else {
            return self.publish(address, record);
        };
        if let Err(error) = self.private.put(address, secrets, &record) {
            self.terminal
                .warn(&format!("cannot keep a record among the builds: {error}"));
        }
    }

    fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    fn publish(&self, address: Address, record: Vec<u8>) {
        match self.drafts.get() {
            Some(drafts) if address.kind == Kind::Build => lock(drafts).put(address, record),
            _ => self.store.put(address, record),
        }
    }

    fn check(&self, job: Job) -> Option<Evidence> {
        if self.cached_only {
            return None;
        }
        lock(&self.checked).insert((job.name.clone(), job.task));
        match job.pace {
            Pace::Instant => self.jobs.perform(job, &Cancel::default()),
            _ => self.jobs.answer_or_unwind(job),
        }
    }

    fn runs_checkers(&self) -> bool {
        !self.cached_only
    }

    fn cancel(&self) -> Cancel {
        lock(&self.cancel).clone()
    }

    fn note(&self, event: Event) {
        match event {
            Event::Rustc(purpose) => self.terminal.detail("rustc", format_args!("{purpose}")),
            Event::Computing(query, subject) => self
                .terminal
                .detail("computing", format_args!("{query} {subject}")),
            Event::Proved(name, key) => {
                self.terminal
                    .detail("checker", format_args!("lockstep {name}"));
                lock(&self.checked).insert((name, key));
            }
            Event::Attempted(item, time) => (self.terminal).detail(
                "attempted",
                format_args!("{item} in {} µs", time.as_micros()),
            ),
            Event::Warning(mut message) => {
                self.secrets.conceal(&mut message);
                self.terminal.warn(&message);
            }
        }
    }

    fn installation(&self) -> &Installation {
        &self.installation
    }
}
