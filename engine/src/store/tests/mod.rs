//! The store's own logic. `tests/e2e/store.rs` has crashes, full disks and runs at once.

mod formats;
mod keeping;

use super::row::Row;
use super::{Settings, Store};
use crate::options::{Format, LogLevel};
use crate::terminal::Terminal;
use std::path::Path;
use std::sync::Arc;
use veq_core::Key;
use veq_db::record::{Address, Kind};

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
