//! The store: records in sled, builds beside them, and perhaps a remote cache behind them.
//! `docs/store.md` describes the formats.

pub mod archive;
pub mod layout;
pub mod merge;
pub mod private;
pub mod row;
pub mod settings;
pub mod upkeep;

mod lease;
mod local;
mod lock;
mod recent;
mod records;
mod remote;
#[cfg(test)]
mod tests;
mod upgrade;

pub use local::{Local, flush_all};
pub use records::Fault;
pub use settings::Settings;
pub use upgrade::upgrade;

use crate::sync::lock;
use crate::terminal::Terminal;
use layout::{Layout, ROOM_FOR_A_RUN};
use recent::Recent;
use remote::Remote;
use row::{Name, Row};
use serde::de::DeserializeOwned;
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use veq_core::deadline;
use veq_db::record;
use veq_db::record::{Address, FORMAT};

pub struct Store {
    local: Arc<Local>,
    remote: Option<Remote>,
    cap: u64,
    recent: Mutex<Option<Recent>>,
    run: Mutex<Run>,
    terminal: Arc<Terminal>,
    /// Stands in for a folder that cannot be written to.
    _substitute: Option<tempfile::TempDir>,
}

/// What has happened since the last [`Store::finish`].
#[derive(Default)]
struct Run {
    used: BTreeSet<Name>,
    /// The rows whose use is to be written down.
    idle: Vec<Name>,
    /// The rows that the remote cache lacks.
    unshared: BTreeMap<Name, Row>,
    has_read_database: bool,
    has_written: bool,
}

impl Store {
    /// Fails only if `folder` cannot be a folder, or if there is nowhere at all to write.
    pub fn new(folder: &Path, settings: &Settings, terminal: Arc<Terminal>) -> io::Result<Store> {
        let (layout, substitute) = place(folder, |cause| {
            terminal.warn(&format!(
                "cannot write to the store in `{}`, so new verdicts are not kept: {cause}",
                folder.display()
            ));
        })?;
        Ok(Store {
            local: Local::new(layout, terminal.clone()),
            remote: Remote::new(&settings.with_environment(), &terminal),
            cap: settings.cap(),
            recent: Mutex::default(),
            run: Mutex::default(),
            terminal,
            _substitute: substitute,
        })
    }

    /// For a run that must neither read nor write what others have found.
    pub fn isolate(&mut self) {
        self.remote = None;
    }

    pub fn builds(&self) -> PathBuf {
        self.local.layout.builds()
    }

    pub fn get(&self, address: Address) -> Option<Vec<u8>> {
        let name = row::name(address);
        let row = self
            .get_recent(&name)
            .or_else(|| self.get_local(name))
            .or_else(|| {
                let remote = self
                    .remote
                    .as_ref()
                    .filter(|_| remote::carries(address.kind))?;
                if remote.pull(&self.local) {
                    lock(&self.run).has_written = true;
                }
                self.get_local(name)
            })?;
        self.note_use(address, &row);
        Some(row.record)
    }

    /// A record of history. No run makes up for one that cannot be read, so this says why.
    pub fn load<T: DeserializeOwned>(&self, address: Address) -> Option<T> {
        let record = self.get(address)?;
        let value = address.decode(&record);
        if value.is_none() {
            let why = match address.format(&record) {
                Some(later) if later > FORMAT => {
                    format!(
                        "it has format {later}, from a later veq; this one reads up to {FORMAT}"
                    )
                }
                _ => "this veq cannot read it; `veq check` writes it again".into(),
            };
            self.terminal
                .warn(&format!("some history in the store is left out: {why}"));
        }
        value
    }

    pub fn put(&self, address: Address, record: Vec<u8>) {
        let row = Row::new(address, record);
        match self.get_recent(&row.name) {
            Some(same) if same.record == row.record => self.note_use(address, &same),
            _ => {
                self.local
                    .with(|lease| lease.put(std::slice::from_ref(&row)));
                lock(&self.run).has_written = true;
                self.note_use(address, &row);
            }
        }
    }

    /// Makes all that was put durable.
    pub fn flush(&self) {
        self.local.flush();
    }

    /// Ends a run: flushes, uploads, and deletes what is past its limit.
    pub fn finish(&self) {
        self.flush();
        let mut run = std::mem::take(&mut *lock(&self.run));
        let unshared: Vec<Row> = run.unshared.into_values().collect();
        if let Some(remote) = self.remote.as_ref().filter(|_| !deadline::has_passed()) {
            run.has_written |= remote.finish(&self.local, &unshared);
        }
        if !run.idle.is_empty() {
            run.has_written = true;
            self.local.with(|lease| {
                let used = row::now();
                let rows: Vec<Row> = lease
                    .get(&run.idle)?
                    .into_iter()
                    .map(|row| Row { used, ..row })
                    .collect();
                lease.put(&rows)
            });
        }
        if run.has_written {
            veq_build::folder::trim(&self.builds());
            if let Some(size) = upkeep::due(&self.local.layout, self.cap) {
                self.local.with(|lease| upkeep::collect(lease, size));
            }
        }
        if !run.used.is_empty() && (run.has_written || run.has_read_database) {
            let used = Vec::from_iter(run.used);
            self.local.with(|lease| Recent::write(lease, &used));
        }
        self.flush();
        self.local.forgive();
    }

    fn get_recent(&self, name: &Name) -> Option<Row> {
        let mut recent = lock(&self.recent);
        let path = self.local.layout.recent();
        if !recent
            .as_ref()
            .is_some_and(|recent| recent.is_current(&path))
        {
            *recent = Recent::read(&path);
        }
        // One of an earlier format is upgraded as the database is opened.
        recent
            .as_ref()?
            .get(name)
            .filter(|row| !row.is_outdated())
            .cloned()
    }

    fn get_local(&self, name: Name) -> Option<Row> {
        let row = self.local.with(|lease| lease.get(&[name]))?.pop()?;
        if row.is_damaged() {
            self.terminal.warn(record::DAMAGED);
            return None;
        }
        lock(&self.run).has_read_database = true;
        Some(row)
    }

    fn note_use(&self, address: Address, row: &Row) {
        let mut run = lock(&self.run);
        if run.used.insert(row.name) && row.is_idle() {
            run.idle.push(row.name);
        }
        if self
            .remote
            .as_ref()
            .is_some_and(|remote| remote.wants(address.kind, row))
        {
            run.unshared.insert(row.name, row.clone());
        }
    }
}

/// The folder itself, or a temporary copy if it is read-only or its disk is full.
pub fn place(
    folder: &Path,
    on_copying: impl FnOnce(String),
) -> io::Result<(Layout, Option<tempfile::TempDir>)> {
    use io::ErrorKind::{AlreadyExists, NotADirectory};
    let prepared = Layout::prepare(folder);
    let cause = match &prepared {
        Ok(layout) => layout
            .ensure_room(ROOM_FOR_A_RUN)
            .err()
            .map(|error| error.to_string()),
        Err(error) if matches!(error.kind(), AlreadyExists | NotADirectory) => {
            return Err(io::Error::other("it is not a folder"));
        }
        Err(error) => Some(error.to_string()),
    };
    let substitute = |cause| {
        let scratch = tempfile::tempdir().ok()?;
        let (layout, original) = (
            Layout::prepare(scratch.path()).ok()?,
            Layout {
                folder: folder.into(),
            },
        );
        layout
            .ensure_room(ROOM_FOR_A_RUN + layout::size(&original.records()))
            .ok()?;
        // Without the copy, the work is redone.
        let _ = layout.copy_records(&original);
        on_copying(cause);
        Some((layout, Some(scratch)))
    };
    cause
        .and_then(substitute)
        .map_or_else(|| Ok((prepared?, None)), Ok)
}
