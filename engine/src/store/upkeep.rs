//! Measures a store and keeps it under its size cap.

use super::layout::{self, Layout};
use super::lease::{self, Lease, OVERHEAD};
use super::records::Fault;
use super::row::{self, Row};
use std::path::PathBuf;

/// sled leaves old copies of its pages behind. It is written afresh once it has doubled and grown
/// by this much.
const SLACK: u64 = 16 << 20;

/// Bytes on the disk.
#[derive(Clone, Copy, Debug)]
pub struct Sizes {
    pub records: u64,
    pub builds: u64,
    pub set_aside: u64,
}

/// How many of each were deleted.
#[derive(Clone, Copy, Debug, Default)]
pub struct Removed {
    pub records: usize,
    pub builds: usize,
}

/// One folder of compiled code.
pub struct Build {
    path: PathBuf,
    used: u64,
    size: u64,
}

impl Sizes {
    pub fn of(layout: &Layout) -> Sizes {
        Sizes {
            records: layout::size(&layout.records()) + layout::size(&layout.recent()),
            builds: layout::size(&layout.builds()),
            set_aside: layout::size(&layout.damaged()) + layout::size(&layout.draft()),
        }
    }

    pub fn total(self) -> u64 {
        self.records + self.builds + self.set_aside
    }
}

/// The size to collect a store down to, if it is over its cap or has grown loose. It is under the
/// cap, so that the next run need not collect again.
pub fn due(layout: &Layout, cap: u64) -> Option<u64> {
    let sizes = Sizes::of(layout);
    if sizes.total() > cap {
        return Some(cap / 4 * 3);
    }
    (sizes.records
        > lease::fresh_size(layout)
            .saturating_mul(2)
            .saturating_add(SLACK))
    .then_some(cap)
}

/// Deletes what was set aside, and then whatever was used least recently, until the rest fits.
/// Among things that were last used within an hour of each other, builds go before records, as
/// they are the quicker to make again.
pub fn collect(lease: &mut Lease, cap: u64) -> Result<Removed, Fault> {
    let layout = lease.layout.clone();
    layout::remove(&layout.damaged())?;
    let mut rows = lease.all()?;
    let count = rows.len();
    rows.retain(|row| !row.is_damaged());
    let mut removed = Removed::default();
    let mut builds = builds(&layout);
    // How much room the rows take is known only once they are written.
    let mut overhead = OVERHEAD as f64;
    loop {
        rows.sort_by_key(|row| std::cmp::Reverse(row.used));
        let cost = |row: &Row| (row.size() as f64 * overhead).ceil() as u64;
        let mut total =
            rows.iter().map(cost).sum::<u64>() + builds.iter().map(|build| build.size).sum::<u64>();
        while total > cap {
            let is_older = |build: &mut Build| {
                rows.last()
                    .is_none_or(|row| build.used <= row.used.saturating_add(row::USE_RESOLUTION))
            };
            if let Some(build) = builds.pop_if(is_older) {
                total -= build.size;
                removed.builds += usize::from(build.remove(&layout));
            } else if let Some(row) = rows.pop() {
                total -= cost(&row);
            }
        }
        rows.sort_by_key(|row| row.name);
        lease.replace(&rows)?;
        let taken = layout::size(&layout.records());
        if rows.is_empty() || taken + builds.iter().map(|build| build.size).sum::<u64>() <= cap {
            removed.records = count - rows.len();
            return Ok(removed);
        }
        overhead =
            1.1 * overhead.max(taken as f64 / rows.iter().map(Row::size).sum::<u64>() as f64);
    }
}

/// Deletes everything but the builds that a run is using. It never opens the database.
pub fn clear(lease: &mut Lease) -> Result<(), Fault> {
    lease.replace(&[])?;
    layout::remove(&lease.layout.damaged())?;
    for build in builds(&lease.layout) {
        build.remove(&lease.layout);
    }
    Ok(())
}

/// The most recently used first.
pub fn builds(layout: &Layout) -> Vec<Build> {
    let entries = std::fs::read_dir(layout.builds())
        .into_iter()
        .flatten()
        .flatten();
    let build = |entry: std::fs::DirEntry| {
        let folder = entry.metadata().ok().filter(|found| found.is_dir())?;
        let used = row::seconds(folder.modified().ok()?);
        // A folder that is still being made has a dot in its name, and may not be locked yet.
        let is_draft = entry.file_name().as_encoded_bytes().contains(&b'.');
        let is_new = row::now() < used + 60;
        (!is_draft || !is_new).then(|| Build {
            path: entry.path(),
            used,
            size: layout::size(&entry.path()),
        })
    };
    let mut builds: Vec<Build> = entries.filter_map(build).collect();
    builds.sort_by_key(|build| std::cmp::Reverse(build.used));
    builds
}

impl Build {
    fn remove(&self, layout: &Layout) -> bool {
        veq_build::folder::remove(&layout.builds(), &self.path).is_ok()
    }
}
