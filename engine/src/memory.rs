//! Keeps a long session's memory and disk from growing with the number of edits.

use std::collections::VecDeque;
use veq_db::record::Address;

/// About three are made for each edit.
const KEPT_DRAFTS: usize = 48;

/// What rustc said of the last few edits. Such records are large, quick to make again and soon out
/// of date, so they are kept out of the store.
#[derive(Default)]
pub struct Drafts(VecDeque<(Address, Vec<u8>)>);

impl Drafts {
    pub fn get(&mut self, address: Address) -> Option<Vec<u8>> {
        let (_, record) = self.0.iter().find(|(known, _)| *known == address)?;
        let record = record.clone();
        self.put(address, record.clone());
        Some(record)
    }

    pub fn put(&mut self, address: Address, record: Vec<u8>) {
        self.0.retain(|(known, _)| *known != address);
        self.0.push_front((address, record));
        self.0.truncate(KEPT_DRAFTS);
    }
}

/// Gives freed memory back to the system. glibc would keep each thread's peak for good.
pub fn release() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        unsafe extern "C" {
            safe fn malloc_trim(pad: usize) -> std::ffi::c_int;
        }
        malloc_trim(0);
    }
}
