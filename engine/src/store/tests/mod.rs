//! The store's own logic. `tests/e2e/store.rs` has crashes, full disks and runs at once.

mod formats;
mod keeping;

use super::row::Row;
use super::{Settings, Store};
use crate::cli::LogLevel;
use crate::report::Format;
use crate::terminal::Terminal;
use std::path::Path;
use std::sync::Arc;
use veq_queries::Key;
use veq_queries::record::{Address, Kind};

/// A seeded stream of numbers.
struct Random(blake3::OutputReader);

impl Random {
    fn new(seed: &str) -> Random {
        Random(blake3::Hasher::new().update(seed.as_bytes()).finalize_xof())
    }

    fn below(&mut self, bound: usize) -> usize {
        let mut bytes = [0; size_of::<usize>()];
        self.0.fill(&mut bytes);
        usize::from_le_bytes(bytes) % bound
    }

    fn mutate(&mut self, bytes: &mut Vec<u8>) {
        for _ in 0..=self.below(4) {
            let at = self.below(bytes.len() + 1);
            let end = bytes.len().min(at + 1 + self.below(8));
            match self.below(8) {
                0 => bytes.truncate(at),
                1 => drop(bytes.drain(at..end)),
                2 => bytes.insert(at, self.below(256) as u8),
                3 => bytes[at..end].fill(0xff),
                _ => bytes[at..end]
                    .iter_mut()
                    .for_each(|byte| *byte ^= 1 << self.below(8)),
            }
        }
    }
}

/// `VEQ_STORE_FULL=1` asks for the long runs.
fn rounds(short: usize, full: usize) -> usize {
    if std::env::var_os("VEQ_STORE_FULL").is_some() {
        full
    } else {
        short
    }
}

fn open(folder: &Path, max_size: Option<u64>) -> Store {
    let terminal = Arc::new(Terminal::new(LogLevel::Brief, Format::Text));
    Store::new(
        folder,
        &Settings {
            max_size,
            ..Settings::default()
        },
        terminal,
    )
    .unwrap()
}

fn address(number: usize) -> Address {
    Kind::Build.at(Key::of("test", &number))
}

fn row(number: usize, size: usize) -> Row {
    Row::new(address(number), address(number).encode(&"x".repeat(size)))
}
