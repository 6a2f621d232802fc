//! Tells when any of some files may have changed.
//!
//! Editors save by renaming, and files and folders come and go, so what is watched is folders: the
//! one that holds each step of the way to a file, through any links.

use crate::sync::lock;
use crate::terminal::Terminal;
use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use veq_db::{Failure, Fallible};

/// Ends a cycle of links.
const MOST_LINKS: usize = 8;

pub struct Files {
    state: Mutex<State>,
    /// The paths whose events matter, as notify names them. Its thread reads this, so it is never
    /// held during a call to the watcher.
    steps: Arc<Mutex<HashSet<PathBuf>>>,
    /// Neither this nor what holds it is expected to move.
    current_folder: PathBuf,
    terminal: Arc<Terminal>,
}

struct State {
    watcher: RecommendedWatcher,
    followed: Vec<PathBuf>,
    folders: HashSet<PathBuf>,
}

impl Files {
    pub fn new(
        terminal: Arc<Terminal>,
        touched: impl Fn() + Send + 'static,
    ) -> Fallible<Arc<Files>> {
        let steps: Arc<Mutex<HashSet<PathBuf>>> = Arc::default();
        let wanted = steps.clone();
        let matters = move |event: Event| {
            let is_wanted = |path| lock(&wanted).contains(path);
            event.need_rescan() || !event.kind.is_access() && event.paths.iter().any(is_wanted)
        };
        // After an error, events may have been lost.
        let watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
            if event.map_or(true, &matters) {
                touched();
            }
        });
        let failed = |error: &dyn std::error::Error| Failure::io("watch", Path::new("."), error);
        Ok(Arc::new(Files {
            state: Mutex::new(State {
                watcher: watcher.map_err(|error| failed(&error))?,
                followed: Vec::new(),
                folders: HashSet::new(),
            }),
            steps,
            current_folder: std::env::current_dir().map_err(|error| failed(&error))?,
            terminal,
        }))
    }

    /// Any change after this returns is told of. The file need not exist, nor its folder.
    pub fn follow(&self, path: &Path) {
        let (mut state, path) = (lock(&self.state), self.current_folder.join(path));
        self.watch(&mut state, &path, MOST_LINKS);
        state.followed.push(path);
    }

    /// Watches the folders that have been made, replaced or linked to since.
    pub fn renew(&self) {
        let mut state = lock(&self.state);
        let before = std::mem::take(&mut state.folders);
        for path in state.followed.clone() {
            self.watch(&mut state, &path, MOST_LINKS);
        }
        let State {
            watcher, folders, ..
        } = &mut *state;
        for folder in before.difference(folders) {
            let _ = watcher.unwatch(folder);
        }
    }

    /// How many files are followed, missing ones included.
    pub fn count(&self) -> usize {
        lock(&self.state).followed.len()
    }

    /// From the top down, so that a folder is either found here or seen to appear.
    fn watch(&self, state: &mut State, path: &Path, links: usize) {
        let steps = path.ancestors();
        let steps = steps.take_while(|step| !self.current_folder.starts_with(step));
        for step in steps.collect::<Vec<_>>().into_iter().rev() {
            let Some((parent, name)) = step.parent().zip(step.file_name()) else {
                continue;
            };
            let Ok(folder) = parent.canonicalize() else {
                return;
            };
            lock(&self.steps).insert(folder.join(name));
            if state.folders.insert(folder.clone())
                && let Err(error) = state.watcher.watch(&folder, RecursiveMode::NonRecursive)
                && folder.exists()
            {
                let failure = Failure::io("watch", &folder, error);
                self.terminal.warn(&failure.to_string());
            }
            if let Some((target, links)) = step.read_link().ok().zip(links.checked_sub(1)) {
                self.watch(state, &folder.join(target), links);
            }
        }
    }
}
