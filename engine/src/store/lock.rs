//! Turns at the database, which admits one process at a time.

use super::layout::Layout;
use super::records::PATIENCE;
use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;
use std::time::Duration;

const RETRY: Duration = Duration::from_millis(2);

/// The next in line holds the queue's lock while it waits. That tells the holder to let go, and
/// keeps the holder from taking two turns in a row.
pub struct Turn {
    held: File,
    queue: File,
}

impl Turn {
    pub fn wait(layout: &Layout) -> io::Result<Turn> {
        let turn = Turn {
            held: open(&layout.lock())?,
            queue: open(&layout.queue())?,
        };
        acquire(&turn.queue)?;
        let held = acquire(&turn.held);
        turn.queue.unlock()?;
        held.map(|()| turn)
    }

    pub fn is_awaited(&self) -> bool {
        self.queue.try_lock().is_err() || self.queue.unlock().is_err()
    }
}

impl Drop for Turn {
    /// Closing is not enough while a child that has just been forked shares the file.
    fn drop(&mut self) {
        let _ = self.held.unlock();
    }
}

pub fn open(path: &Path) -> io::Result<File> {
    File::options().append(true).create(true).open(path)
}

/// Gives up in the end, as the holder may have been suspended.
pub fn acquire(file: &File) -> io::Result<()> {
    for _ in 0..PATIENCE.as_millis() / RETRY.as_millis() {
        match file.try_lock() {
            Ok(()) => return Ok(()),
            Err(TryLockError::WouldBlock) => std::thread::sleep(RETRY),
            Err(TryLockError::Error(error)) => return Err(error),
        }
    }
    let cause = format!(
        "another process has held it for {} seconds",
        PATIENCE.as_secs()
    );
    Err(io::Error::new(io::ErrorKind::TimedOut, cause))
}
