//! Tells when `--base` has come to stand for other files: after a commit, a fetch or a rebase.

use super::files::Files;
use crate::options::SideOptions;
use crate::sides::Base;
use crate::terminal::Terminal;
use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use veq_db::Fallible;

pub struct BaseWatcher {
    path: PathBuf,
    pub revision: String,
    /// Apart from the sides' files, so that an ordinary save starts no git.
    files: Arc<Files>,
    followed: HashSet<PathBuf>,
    is_touched: Arc<AtomicBool>,
    /// As the current run has it. `None` if it could not be found.
    in_use: Option<Base>,
    has_moved: bool,
}

impl BaseWatcher {
    /// `None` without `--base`.
    pub fn new(
        sides: &SideOptions,
        terminal: Arc<Terminal>,
        touched: impl Fn() + Send + 'static,
    ) -> Fallible<Option<BaseWatcher>> {
        let Some(revision) = &sides.base else {
            return Ok(None);
        };
        let is_touched = Arc::new(AtomicBool::new(false));
        let flag = is_touched.clone();
        let files = Files::new(terminal, move || {
            flag.store(true, Ordering::SeqCst);
            touched();
        })?;
        let mut watcher = BaseWatcher {
            path: sides.path(),
            revision: revision.clone(),
            files,
            followed: HashSet::new(),
            is_touched,
            in_use: None,
            has_moved: false,
        };
        watcher.follow();
        Ok(Some(watcher))
    }

    /// Notes the base of a new run.
    pub fn start_run(&mut self, base: Option<Base>) {
        self.in_use = base;
        self.has_moved = false;
    }

    pub fn has_moved(&mut self) -> bool {
        if self.is_touched.swap(false, Ordering::SeqCst) {
            self.follow();
            let now = Base::find(&self.path, &self.revision).ok();
            self.has_moved = now.map(|it| it.key()) != self.in_use.as_ref().map(Base::key);
        }
        self.has_moved
    }

    /// Another branch has another file.
    fn follow(&mut self) {
        self.files.renew();
        for file in Base::sources(&self.path, &self.revision) {
            if self.followed.insert(file.clone()) {
                self.files.follow(&file);
            }
        }
    }
}
