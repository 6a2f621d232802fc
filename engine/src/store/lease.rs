//! One turn at the database, and all that may be done only during one.

use super::layout::{self, Layout};
use super::lock::Turn;
use super::records::{Fault, Records};
use super::row::{Name, Row};
use std::time::{Duration, Instant};
use std::{fs, io};

/// About how many bytes sled takes for each byte that it is given.
pub const OVERHEAD: u64 = 4;

/// A turn lasts this long even if others wait, so that opening is not all that gets done.
const SHORTEST: Duration = Duration::from_millis(25);
/// A database that nothing has used for this long is closed.
const LONGEST_IDLE: Duration = Duration::from_millis(500);
/// Room for the segments that sled may start during any write.
const MARGIN: u64 = 2 << 20;
/// In the database's folder: its size when it was last written afresh.
const FRESH_SIZE: &str = "fresh-size";

pub struct Lease {
    pub layout: Layout,
    /// Opened on first use.
    records: Option<Records>,
    turn: Turn,
    started: Instant,
    used: Instant,
}

impl Lease {
    pub fn take(layout: &Layout) -> Result<Lease, Fault> {
        // The folder may have been deleted under a long run.
        let layout = Layout::prepare(&layout.folder)?;
        let turn = Turn::wait(&layout)?;
        let now = Instant::now();
        let lease = Lease {
            layout,
            records: None,
            turn,
            started: now,
            used: now,
        };
        if lease.layout.next().exists() {
            lease.promote_next()?;
        }
        Ok(lease)
    }

    pub fn is_over(&self) -> bool {
        self.used.elapsed() > LONGEST_IDLE
            || self.started.elapsed() > SHORTEST && self.turn.is_awaited()
    }

    pub fn get(&mut self, names: &[Name]) -> Result<Vec<Row>, Fault> {
        self.existing()?
            .map_or(Ok(Vec::new()), |records| records.get(names))
    }

    pub fn all(&mut self) -> Result<Vec<Row>, Fault> {
        self.existing()?
            .map_or(Ok(Vec::new()), |records| records.all())
    }

    pub fn put(&mut self, rows: &[Row]) -> Result<(), Fault> {
        if rows.is_empty() {
            return Ok(());
        }
        self.ensure_room(rows)?;
        layout::remove(&self.layout.recent())?;
        match self.existing()? {
            Some(records) => records.put(rows),
            None => self.replace(rows),
        }
    }

    pub fn flush(&mut self) -> Result<(), Fault> {
        self.records.as_mut().map_or(Ok(()), Records::flush)
    }

    pub fn close(&mut self) -> Result<(), Fault> {
        self.records.take().map_or(Ok(()), Records::close)
    }

    /// Writes a fresh database of these rows alone, which is the only way to make sled's smaller.
    /// A crash leaves the old one or the new one.
    pub fn replace(&mut self, rows: &[Row]) -> Result<(), Fault> {
        self.close()?;
        let draft = self.layout.draft();
        layout::remove(&draft)?;
        layout::remove(&self.layout.recent())?;
        if rows.is_empty() {
            return Ok(self.remove_records()?);
        }
        self.ensure_room(rows)?;
        let mut records = Records::create(&draft)?;
        records.put(rows)?;
        records.close()?;
        fs::write(draft.join(FRESH_SIZE), layout::size(&draft).to_string())?;
        fs::rename(draft, self.layout.next())?;
        Ok(self.promote_next()?)
    }

    /// Moves a damaged database out of the way, in place of any earlier one.
    pub fn set_aside(&mut self) -> io::Result<()> {
        self.records = None;
        // What looks like damage on a full disk may be a write that failed.
        self.layout.ensure_room(MARGIN)?;
        layout::remove(&self.layout.recent())?;
        layout::remove(&self.layout.damaged())?;
        fs::rename(self.layout.records(), self.layout.damaged())
    }

    fn existing(&mut self) -> Result<Option<&mut Records>, Fault> {
        if self.records.is_none() && self.layout.records().exists() {
            let records = self.records.insert(Records::open(&self.layout.records())?);
            // Writing it afresh also drops sled's old copies of what the upgrade removes.
            if records.is_outdated {
                let rows = super::upgrade(records.all()?);
                self.replace(&rows)?;
                return self.existing();
            }
            self.started = Instant::now();
        }
        self.used = Instant::now();
        Ok(self.records.as_mut())
    }

    fn ensure_room(&self, rows: &[Row]) -> io::Result<()> {
        self.layout
            .ensure_room(MARGIN + OVERHEAD * rows.iter().map(Row::size).sum::<u64>())
    }

    fn promote_next(&self) -> io::Result<()> {
        self.remove_records()?;
        fs::rename(self.layout.next(), self.layout.records())
    }

    /// Renamed first, so that a crash leaves no half of a database to be opened.
    fn remove_records(&self) -> io::Result<()> {
        layout::remove(&self.layout.draft())?;
        if self.layout.records().exists() {
            fs::rename(self.layout.records(), self.layout.draft())?;
        }
        layout::remove(&self.layout.draft())
    }
}

/// The database's size when it was last written afresh.
pub fn fresh_size(layout: &Layout) -> u64 {
    let text = fs::read_to_string(layout.records().join(FRESH_SIZE));
    text.ok().and_then(|text| text.parse().ok()).unwrap_or(0)
}
