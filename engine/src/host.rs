//! What the queries get from the engine: the store, a place to run checkers, and the terminal.

use crate::cli::CheckOptions;
use crate::store::{self, Store};
use crate::terminal::Terminal;
use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};
use veq_core::{Cancel, Evidence};
use veq_queries::record::Address;
use veq_queries::{Event, Failure, Fallible, Host, Installation, Job, Key, TaskName};

pub struct Services {
    pub store: Store,
    pub terminal: Arc<Terminal>,
    installation: Installation,
    cancel: Cancel,
    cached_only: bool,
    /// The tasks for which a checker has run since they were last reported.
    checked: Mutex<HashSet<TaskName>>,
    /// Holds the builds of a run with no store.
    _scratch: Option<tempfile::TempDir>,
}

impl Services {
    pub fn new(
        options: &CheckOptions,
        cache: &store::Settings,
        worker: PathBuf,
    ) -> Fallible<Arc<Services>> {
        let terminal = Arc::new(Terminal::new(options.log, options.format));
        let unusable = |error| Failure::io("use the store", &options.cache_dir, error);
        let scratch = options
            .no_cache
            .then(tempfile::tempdir)
            .transpose()
            .map_err(unusable)?;
        let folder = scratch
            .as_ref()
            .map_or(options.cache_dir.as_path(), |scratch| scratch.path());
        let store = Store::new(folder, cache, terminal.clone()).map_err(unusable)?;
        let installation = Installation {
            checker: Key::of("checker", &env!("VEQ_CHECKER")),
            builds: store.builds(),
            shared_builds: user_cache().unwrap_or_else(|| store.builds().with_file_name("shared")),
            launcher: veq_native::Launcher {
                program: worker,
                arguments: vec![crate::WORKER.into()],
            },
        };
        Ok(Arc::new(Services {
            store,
            terminal,
            installation,
            cancel: Cancel::default(),
            cached_only: options.cached_only,
            checked: Mutex::default(),
            _scratch: scratch,
        }))
    }

    /// Whether no checker has run for a task since this was last asked.
    pub fn was_cached(&self, name: &TaskName) -> bool {
        !self.checked().remove(name)
    }

    fn checked(&self) -> MutexGuard<'_, HashSet<TaskName>> {
        self.checked
            .lock()
            .unwrap_or_else(|poison| poison.into_inner())
    }
}

impl Host for Services {
    fn load(&self, address: Address) -> Option<Vec<u8>> {
        self.store.get(address)
    }

    fn save(&self, address: Address, record: Vec<u8>) {
        self.store.put(address, record);
    }

    fn check(&self, job: Job) -> Option<Evidence> {
        if self.cached_only {
            return None;
        }
        self.terminal.detail(
            "checker",
            format_args!("{} {}", job.component.name(), job.name),
        );
        self.checked().insert(job.name.clone());
        let _running = self.terminal.running(&job.name);
        (job.work)(&self.cancel)
    }

    fn cancel(&self) -> Cancel {
        self.cancel.clone()
    }

    fn note(&self, event: Event) {
        match event {
            Event::Rustc(purpose) => self.terminal.detail("rustc", format_args!("{purpose}")),
            Event::Warning(message) => self.terminal.warn(&message),
        }
    }

    fn installation(&self) -> &Installation {
        &self.installation
    }
}

/// The folder for builds that hold no verdict, if it can be written to.
fn user_cache() -> Option<PathBuf> {
    let chosen = std::env::var_os("XDG_CACHE_HOME")
        .map(PathBuf::from)
        .filter(|folder| folder.is_absolute());
    let folder = chosen
        .or_else(|| Some(std::env::home_dir()?.join(".cache")))?
        .join("veq");
    std::fs::create_dir_all(&folder).ok()?;
    folder.canonicalize().ok()
}
