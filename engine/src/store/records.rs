//! One open sled database. Damage can make sled panic or hang, so it runs on a thread of its own
//! that can be left behind.

use super::row::{Name, Row};
use std::collections::HashSet;
use std::io;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

/// How long sled or another process may keep a run waiting.
pub const PATIENCE: Duration = Duration::from_secs(30);

const THREAD: &str = "sled-owner";
/// sled takes a damaged log for one that a crash cut short, and drops the rest in silence. So each
/// turn that writes ends by raising a count, under this key and then in a file of this name.
const SEAL: &str = "veq";
/// Holds the same count as [`SEAL`], unless a release with an earlier format has written since.
const UPGRADED: &str = "veq-format-2";
/// How many rows one call handles, so that a long job is not taken for a hang.
const BATCH: usize = 256;

/// sled reads about this much in the time that a call to its thread takes.
const BYTES_A_MISS: u64 = 4096;

type Call = Box<dyn FnOnce(&mut Option<sled::Db>) + Send>;

pub struct Records {
    calls: mpsc::Sender<Call>,
    folder: PathBuf,
    seal: u64,
    /// Whether it may have rows of an earlier format.
    pub is_outdated: bool,
    has_written: bool,
    is_dirty: bool,
    /// How many more misses cost as much as listing every name.
    misses_left: u64,
    /// Every name, from then on.
    names: Option<HashSet<Name>>,
}

#[derive(Debug)]
pub enum Fault {
    /// What is on the disk is wrong.
    Damaged(String),
    /// The disk is full, say. What is on it may be fine.
    Unusable(io::Error),
}

impl Records {
    pub fn create(folder: &Path) -> Result<Records, Fault> {
        let mut records = Records::start(folder)?;
        records.has_written = true;
        Ok(records)
    }

    pub fn open(folder: &Path) -> Result<Records, Fault> {
        let mut records = Records::start(folder)?;
        let count = |bytes: &[u8]| bytes.try_into().map_or(0, u64::from_le_bytes);
        records.seal = count(&records.call(|db| db.get(SEAL))?.unwrap_or_default());
        if records.seal < count(&std::fs::read(folder.join(SEAL)).unwrap_or_default()).max(1) {
            return Err(Fault::Damaged("it has lost records".into()));
        }
        let upgraded = count(&records.call(|db| db.get(UPGRADED))?.unwrap_or_default());
        records.is_outdated = upgraded != records.seal;
        Ok(records)
    }

    /// The rows that there are of these names.
    pub fn get(&mut self, names: &[Name]) -> Result<Vec<Row>, Fault> {
        if self.misses_left == 0 && self.names.is_none() {
            let mut all = HashSet::new();
            self.scan(|row| _ = all.insert(row.name))?;
            self.names = Some(all);
        }
        let (mut names, mut rows) = (names.to_vec(), Vec::new());
        names.retain(|name| self.names.as_ref().is_none_or(|all| all.contains(name)));
        for names in names.chunks(BATCH).map(Vec::from) {
            rows.extend(self.call(move |db| {
                let row = |name| Ok(db.get(name)?.and_then(|value| Row::parse(name, &value)));
                let rows = names.iter().map(|name| row(&name[..]));
                rows.filter_map(Result::transpose)
                    .collect::<sled::Result<Vec<_>>>()
            })?);
        }
        self.misses_left = self
            .misses_left
            .saturating_sub((names.len() - rows.len()) as u64);
        Ok(rows)
    }

    pub fn all(&self) -> Result<Vec<Row>, Fault> {
        let mut rows = Vec::new();
        self.scan(|row| rows.push(row))?;
        Ok(rows)
    }

    fn scan(&self, mut visit: impl FnMut(Row)) -> Result<(), Fault> {
        let mut after = Bound::Unbounded;
        loop {
            let batch: Vec<_> = self.call(move |db| {
                db.range::<sled::IVec, _>((after, Bound::Unbounded))
                    .take(BATCH)
                    .collect()
            })?;
            let rows = batch
                .iter()
                .filter_map(|(name, value)| Row::parse(name, value));
            rows.for_each(&mut visit);
            match batch.last() {
                Some((name, _)) => after = Bound::Excluded(name.clone()),
                None => return Ok(()),
            }
        }
    }

    pub fn put(&mut self, rows: &[Row]) -> Result<(), Fault> {
        if let Some(names) = &mut self.names {
            names.extend(rows.iter().map(|row| row.name));
        }
        for rows in rows.chunks(BATCH) {
            (self.is_dirty, self.has_written) = (true, true);
            let rows: Vec<_> = rows.iter().map(|row| (row.name, row.value())).collect();
            self.call(move |db| {
                rows.into_iter()
                    .try_for_each(|(name, value)| db.insert(name, value).map(drop))
            })?;
        }
        Ok(())
    }

    pub fn flush(&mut self) -> Result<(), Fault> {
        if std::mem::take(&mut self.is_dirty) {
            self.call(|db| db.flush())?;
        }
        Ok(())
    }

    /// Dropping it closes it too, but without waiting.
    pub fn close(mut self) -> Result<(), Fault> {
        let seal = (self.seal + 1).to_le_bytes();
        if self.has_written {
            let mut batch = sled::Batch::default();
            batch.insert(SEAL, &seal);
            batch.insert(UPGRADED, &seal);
            self.call(move |db| db.apply_batch(batch))?;
            self.is_dirty = true;
        }
        self.flush()?;
        self.on_thread(|slot| {
            *slot = None;
            Ok(())
        })?;
        if self.has_written {
            std::fs::write(self.folder.join(SEAL), seal)?;
        }
        Ok(())
    }

    fn start(folder: &Path) -> Result<Records, Fault> {
        silence_panics();
        let (calls, received) = mpsc::channel::<Call>();
        let records = Records {
            calls,
            folder: folder.into(),
            seal: 0,
            is_outdated: false,
            has_written: false,
            is_dirty: false,
            misses_left: super::layout::size(folder) / BYTES_A_MISS + BATCH as u64,
            names: None,
        };
        std::thread::Builder::new()
            .name(THREAD.into())
            .spawn(move || {
                let mut slot = None;
                received.into_iter().for_each(|call| call(&mut slot));
            })?;
        let config = sled::Config::new()
            .path(folder)
            .flush_every_ms(None)
            .cache_capacity(32 << 20);
        // sled's own lock outlives a close until its background threads let go of the file.
        if let Ok(file) = std::fs::File::open(folder.join("db")) {
            super::lock::acquire(&file)?;
            file.unlock()?;
        }
        remove_torn_snapshots(folder)?;
        records.on_thread(move |slot| config.open().map(|db| *slot = Some(db)))?;
        Ok(records)
    }

    fn call<T: Send + 'static>(
        &self,
        action: impl FnOnce(&sled::Db) -> sled::Result<T> + Send + 'static,
    ) -> Result<T, Fault> {
        self.on_thread(|slot| action(slot.as_ref().expect("it is open until it is consumed")))
    }

    fn on_thread<T: Send + 'static>(
        &self,
        action: impl FnOnce(&mut Option<sled::Db>) -> sled::Result<T> + Send + 'static,
    ) -> Result<T, Fault> {
        let (sender, answer) = mpsc::channel();
        let _ = self
            .calls
            .send(Box::new(move |slot| _ = sender.send(action(slot))));
        // Counted in steps, so that time spent suspended is one step.
        for _ in 0..PATIENCE.as_secs() {
            match answer.recv_timeout(Duration::from_secs(1)) {
                Ok(result) => return Ok(result?),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Fault::Damaged(
                        "the database cannot make sense of it".into(),
                    ));
                }
            }
        }
        Err(Fault::Damaged("the database hangs on it".into()))
    }
}

/// sled takes a snapshot that a crash left half written for its latest, and then for damage.
fn remove_torn_snapshots(folder: &Path) -> io::Result<()> {
    let files = std::fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|file| file.path());
    let mut torn = files.filter(|path| path.extension().is_some_and(|end| end == "generating"));
    torn.try_for_each(std::fs::remove_file)
}

/// A panic in sled becomes a [`Fault`], which has its own message.
fn silence_panics() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let previous = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            if !std::thread::current()
                .name()
                .is_some_and(|name| name.starts_with("sled-"))
            {
                previous(panic);
            }
        }));
    });
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Fault {
        Fault::Unusable(error)
    }
}

impl From<sled::Error> for Fault {
    fn from(error: sled::Error) -> Fault {
        use io::ErrorKind::{InvalidData, IsADirectory, NotADirectory, NotFound, UnexpectedEof};
        match error {
            sled::Error::Io(error) => match error.kind() {
                InvalidData | IsADirectory | NotADirectory | NotFound | UnexpectedEof => {
                    Fault::Damaged("a file is missing or cut short".into())
                }
                _ => Fault::Unusable(error),
            },
            _ => Fault::Damaged("its contents fail their checks".into()),
        }
    }
}

impl std::fmt::Display for Fault {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Fault::Damaged(how) => write!(formatter, "it is damaged: {how}"),
            Fault::Unusable(error) => error.fmt(formatter),
        }
    }
}
