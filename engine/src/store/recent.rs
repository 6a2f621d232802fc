//! A copy of the rows that the last runs used. sled writes and syncs whenever it is opened, so a
//! rerun that finds everything here never opens it, takes no lock and writes nothing.
//!
//! Whoever changes the database deletes the copy first, so a copy that exists is current.

use super::lease::Lease;
use super::records::Fault;
use super::row::{Name, Row};
use super::{archive, layout};
use std::collections::HashMap;
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// Past this size, reading it all costs more than opening the database.
const SIZE_LIMIT: u64 = 16 << 20;

pub struct Recent {
    _file: File,
    inode: u64,
    rows: HashMap<Name, Row>,
}

impl Recent {
    /// A copy that is damaged or still being written has no rows.
    pub fn read(path: &Path) -> Option<Recent> {
        let file = File::open(path).ok()?;
        let rows = archive::read(&file)
            .unwrap_or_default()
            .into_iter()
            .map(|row| (row.name, row))
            .collect();
        let inode = file.metadata().ok()?.ino();
        Some(Recent {
            _file: file,
            inode,
            rows,
        })
    }

    /// Copies the rows of these names, and then those of the present copy while there is room.
    pub fn write(lease: &mut Lease, names: &[Name]) -> Result<(), Fault> {
        let path = lease.layout.recent();
        let mut rows = lease.get(names)?;
        rows.retain(|row| !row.is_damaged());
        let mut earlier = Recent::read(&path)
            .map(|recent| recent.rows)
            .unwrap_or_default();
        let known = rows
            .iter()
            .filter(|row| earlier.remove(&row.name).is_some())
            .count();
        if known == rows.len() {
            return Ok(());
        }
        // The largest are builds, which a rerun needs least.
        rows.sort_by_key(Row::size);
        let mut size = 0;
        let kept = rows.iter().chain(earlier.values()).take_while(|row| {
            size += row.size();
            size <= SIZE_LIMIT
        });
        let bytes = archive::encode(kept);
        lease.flush()?;
        layout::remove(&path)?;
        // Without it, the next run opens the database.
        let _ = fs::write(path, bytes);
        Ok(())
    }

    pub fn get(&self, name: &Name) -> Option<&Row> {
        self.rows.get(name)
    }

    /// The file is held open, so no later one can have its number.
    pub fn is_current(&self, path: &Path) -> bool {
        path.metadata().is_ok_and(|now| now.ino() == self.inode)
    }
}
