//! The records, in sled.
//!
//! sled admits one process at a time, so each run opens it under a file lock and lets go of it
//! again whenever it has held it for a moment.

use crate::terminal::Terminal;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::time::{Duration, Instant};
use veq_queries::record::Address;

/// The longest that one run keeps the others waiting.
const LEASE: Duration = Duration::from_millis(150);
/// sled's own lock outlives a close until its background threads notice.
const REOPEN_PATIENCE: Duration = Duration::from_secs(5);

/// The `[cache]` table of the configuration.
#[derive(Clone, Debug, Default, PartialEq, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {}

pub struct Store {
    folder: PathBuf,
    open: Arc<Mutex<Option<Open>>>,
    terminal: Arc<Terminal>,
}

/// The fields drop in this order, so sled closes before the lock goes.
struct Open {
    records: sled::Db,
    is_dirty: bool,
    _lock: File,
}

impl Store {
    pub fn new(folder: &Path, _: &Settings, terminal: Arc<Terminal>) -> io::Result<Store> {
        if !folder.exists() {
            fs::create_dir_all(folder)?;
            fs::write(folder.join(".gitignore"), "*\n")?;
        }
        Ok(Store {
            folder: folder.canonicalize()?,
            open: Arc::default(),
            terminal,
        })
    }

    pub fn builds(&self) -> PathBuf {
        self.folder.join("veq-builds")
    }

    pub fn get(&self, address: Address) -> Option<Vec<u8>> {
        self.with(|open| {
            Ok(open
                .records
                .get(key(address))?
                .map(|record| record.to_vec()))
        })?
    }

    pub fn put(&self, address: Address, record: Vec<u8>) {
        self.with(|open| {
            open.is_dirty = true;
            open.records.insert(key(address), record)
        });
    }

    /// Makes all that was put durable.
    pub fn flush(&self) {
        if let Some(Err(error)) = lock(&self.open).as_mut().map(Open::flush) {
            self.complain(&error);
        }
    }

    /// Ends a run: flushes, and deletes what is past its limit.
    pub fn finish(&self) {
        self.flush();
        veq_queries::trim_builds(&self.builds());
    }

    /// A store that cannot be used costs time, never a verdict.
    fn with<T>(&self, action: impl FnOnce(&mut Open) -> sled::Result<T>) -> Option<T> {
        let mut slot = lock(&self.open);
        let open = match &mut *slot {
            Some(open) => open,
            None => slot.insert(
                self.lease()
                    .inspect_err(|error| self.complain(error))
                    .ok()?,
            ),
        };
        action(open).inspect_err(|error| self.complain(error)).ok()
    }

    fn lease(&self) -> sled::Result<Open> {
        let file = File::create(self.folder.join("veq-records.lock"))?;
        file.lock()?;
        let config = sled::Config::new()
            .path(self.folder.join("veq-records"))
            .flush_every_ms(None)
            .cache_capacity(32 << 20);
        let start = Instant::now();
        let records = loop {
            match config.open() {
                Err(sled::Error::Io(error))
                    if error.kind() == io::ErrorKind::Other
                        && start.elapsed() < REOPEN_PATIENCE =>
                {
                    std::thread::sleep(Duration::from_millis(1));
                }
                result => break result?,
            }
        };
        let slot = Arc::downgrade(&self.open);
        std::thread::spawn(move || end_lease(&slot));
        Ok(Open {
            records,
            is_dirty: false,
            _lock: file,
        })
    }

    fn complain(&self, error: &sled::Error) {
        self.terminal.warn(&format!(
            "cannot use the store in `{}`: {error}",
            self.folder.display()
        ));
    }
}

impl Open {
    fn flush(&mut self) -> sled::Result<()> {
        if std::mem::take(&mut self.is_dirty) {
            self.records.flush()?;
        }
        Ok(())
    }
}

fn end_lease(slot: &Weak<Mutex<Option<Open>>>) {
    std::thread::sleep(LEASE);
    if let Some(slot) = slot.upgrade() {
        let mut slot = lock(&slot);
        let _ = slot.take().map(|mut open| open.flush());
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(|poison| poison.into_inner())
}

fn key(address: Address) -> Vec<u8> {
    [&[address.kind as u8], &address.key.0[..]].concat()
}
