//! `veq watch`: one loop owns the database, and each run works on a clone of it.

mod base;
mod changes;
mod files;

use crate::config::{Config, Request};
use crate::database::Database;
use crate::host::Services;
use crate::options::CheckOptions;
use crate::report::{Report, Status};
use crate::run::Run;
use crate::{memory, sides, store, terminal};
use base::BaseWatcher;
use changes::Changes;
use files::Files;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};
use veq_db::toolchain::Toolchain;
use veq_db::{Contents, Db, Failure, Fallible, Host};

/// A save is several events. It is taken to be over after this long without one.
const QUIET_TIME: Duration = Duration::from_millis(3);
/// How long a file that has vanished or become empty is given to come back, as it does in a save.
const PATIENCE: Duration = Duration::from_millis(150);

/// What wakes the loop.
enum Wake {
    /// A file may have changed.
    Touched,
    RunEnded,
}

/// What has changed since a run began.
#[derive(Default)]
struct Saved {
    /// Each with what it now holds.
    files: Vec<(PathBuf, Contents)>,
    /// The revision, if the base has moved.
    base: Option<String>,
}

struct Session<'a> {
    options: &'a CheckOptions,
    services: &'a Services,
    /// The store is set up once.
    cache: store::Settings,
    database: Database,
    files: Arc<Files>,
    base: Option<BaseWatcher>,
    /// Whether this run repeats one that failed, with no file changed.
    is_retry: bool,
    wakes: Receiver<Wake>,
    waker: Sender<Wake>,
}

/// Ends only on an interrupt, or when its output is lost.
pub fn watch(options: &CheckOptions) -> Fallible<Status> {
    if options.deadline.is_some() {
        return Err(Failure::Message(
            "`veq watch` runs until it is stopped, so it takes no --deadline".into(),
        ));
    }
    let config = Config::load(options.config.as_deref());
    let cache = config.map(|config| config.cache).unwrap_or_default();
    let services = Services::new(options, &cache)?;
    services.jobs.expect_many_runs();
    let (waker, wakes) = mpsc::channel();
    let touched = || {
        let waker = waker.clone();
        move || _ = waker.send(Wake::Touched)
    };
    let files = Files::new(services.terminal.clone(), touched())?;
    let base = BaseWatcher::new(&options.sides, services.terminal.clone(), touched())?;
    // The copy of a revision never changes, but every run that uses it touches its folder.
    let copies = services.installation().shared_builds.clone();
    let is_users = move |path: &Path| !path.starts_with(&copies);
    let follower = {
        let (files, is_users) = (files.clone(), is_users.clone());
        Arc::new(move |path: &Path| {
            if is_users(path) {
                files.follow(path);
            }
        })
    };
    let mut session = Session {
        options,
        services: &services,
        cache,
        database: Database::new(&services, Some(follower)),
        files,
        base,
        is_retry: false,
        wakes,
        waker,
    };
    let mut changes = Changes::new(options, &services.terminal);
    while !terminal::is_output_lost() {
        let saved = session.turn(&mut changes);
        let paths = saved.files.iter().map(|(path, _)| path);
        let paths = paths.filter(|path| is_users(path));
        let names = paths.map(|path| path.display().to_string());
        changes.saved(saved.base.into_iter().chain(names).collect());
        session.database.update(saved.files);
        services.keep_drafts();
    }
    services.end_run();
    Ok(Status::Passed)
}

impl Saved {
    fn is_empty(&self) -> bool {
        self.files.is_empty() && self.base.is_none()
    }
}

impl Session<'_> {
    /// Runs once, shows the result unless a save comes first, and returns at the next save.
    fn turn(&mut self, changes: &mut Changes) -> Saved {
        let request = self.request();
        if let Some(base) = &mut self.base {
            base.start_run(request.as_ref().ok().and_then(|it| it.base.clone()));
        }
        let result = match request {
            Ok(request) => self.run(&request, changes),
            Err(failure) => Ok(Err(failure)),
        };
        self.services.terminal.finish();
        let has_failed = match result {
            Err(saved) => return saved,
            Ok(Ok(report)) => {
                crate::last::remember(&self.services.store, Some(&report));
                self.services.end_run();
                changes.finish(&report);
                false
            }
            // Jobs carry on, as mending the fault may leave their keys as they were.
            Ok(Err(failure)) => {
                let known = self.files.count();
                for path in named_files(&failure) {
                    self.database.file(&path);
                }
                // A file may have been mended before it was followed, or be half saved.
                let saved = self.saved();
                if !saved.is_empty() || self.files.count() > known {
                    return saved;
                }
                self.services.store.finish();
                changes.fail(&failure);
                true
            }
        };
        memory::release();
        while !terminal::is_output_lost() && self.wakes.recv().is_ok() {
            let saved = self.saved();
            if !saved.is_empty() || has_failed {
                return saved;
            }
        }
        Saved::default()
    }

    /// Reads the configuration, and gives the database what it asks for.
    fn request(&mut self) -> Fallible<Request> {
        let toolchains = ["rust-toolchain.toml", "rust-toolchain"].map(PathBuf::from);
        for path in toolchains.into_iter().chain([self.options.config_file()]) {
            self.database.file(&path);
        }
        let config = Config::load(self.options.config.as_deref())?;
        let mut request = config.request(self.options)?;
        if config.cache != self.cache {
            let warning = "changes to [cache] apply once `veq watch` is started again";
            request.warnings.push(warning.into());
        }
        let toolchain = Toolchain::find(&self.services.installation().shared_builds)?;
        self.database.compare(&request, &Arc::new(toolchain));
        Ok(request)
    }

    /// The run's result, or else the save that cut it short.
    fn run(&mut self, request: &Request, changes: &mut Changes) -> Result<Fallible<Report>, Saved> {
        let is_retry = std::mem::take(&mut self.is_retry);
        let cancel = self.services.begin_run();
        let run = Run {
            options: self.options,
            request,
            services: self.services,
        };
        let (database, waker) = (self.database.clone(), self.waker.clone());
        std::thread::scope(|scope| {
            let thread = scope.spawn(move || {
                let result = run.all(database, &mut |progress| changes.show(progress, request));
                let _ = waker.send(Wake::RunEnded);
                result
            });
            let mut was_touched = false;
            while let Ok(Wake::Touched) = self.wakes.recv() {
                was_touched = true;
                let has_ended = self.settle(QUIET_TIME);
                let saved = self.changed_files();
                if !saved.is_empty() {
                    cancel.cancel();
                    drop(thread.join());
                    // The run's last message must not be taken for the next run's.
                    self.wakes.try_iter().for_each(drop);
                    return Err(self.saved());
                } else if has_ended {
                    break;
                }
            }
            match thread.join() {
                // rustc may have read a file halfway through a save that changed nothing. One more
                // run is enough, as a build script may touch a file in every run.
                Ok(Err(_)) if was_touched && !is_retry => {
                    let saved = self.saved();
                    self.is_retry = saved.is_empty();
                    Err(saved)
                }
                Ok(result) => Ok(result),
                Err(panic) => std::panic::resume_unwind(panic),
            }
        })
    }

    /// The files that have changed, once any save is over.
    fn saved(&mut self) -> Saved {
        let start = Instant::now();
        let is_hollow = |(_, contents): &(PathBuf, Contents)| {
            !contents.as_ref().is_ok_and(|bytes| !bytes.is_empty())
        };
        loop {
            self.settle(QUIET_TIME);
            let saved = self.changed_files();
            if !saved.files.iter().any(is_hollow) || start.elapsed() > PATIENCE {
                return saved;
            }
        }
    }

    fn changed_files(&mut self) -> Saved {
        self.files.renew();
        let mut saved = Saved {
            files: self.database.changed_files(),
            base: None,
        };
        if let Some(base) = &mut self.base
            && base.has_moved()
        {
            saved.base = Some(base.revision.clone());
        }
        saved
    }

    /// Waits for a pause in the events, and says whether the run ended meanwhile.
    fn settle(&self, pause: Duration) -> bool {
        let (start, mut has_ended) = (Instant::now(), false);
        while start.elapsed() < PATIENCE
            && let Ok(wake) = self.wakes.recv_timeout(pause)
        {
            has_ended |= matches!(wake, Wake::RunEnded);
        }
        has_ended
    }
}

/// The files that a failure complains of, and that may be known in no other way: an included file,
/// or a manifest that was read to find the sides.
fn named_files(failure: &Failure) -> Vec<PathBuf> {
    let report = match failure {
        Failure::Rustc { report, .. } => report,
        Failure::At { file, .. } if file.ends_with(sides::MANIFEST) => return vec![file.clone()],
        _ => return Vec::new(),
    };
    let named =
        report
            .lines()
            .filter_map(|line| match line.strip_prefix("error: couldn't read `") {
                Some(rest) => Some(rest.rsplit_once("`: ")?.0),
                None => line
                    .trim_start()
                    .strip_prefix("--> ")?
                    .rsplitn(3, ':')
                    .nth(2),
            });
    named.map(PathBuf::from).collect()
}
