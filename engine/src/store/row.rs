//! A record together with what the store knows about it.

use std::time::SystemTime;
use veq_core::Key;
use veq_db::record::{Address, FORMAT, Kind};

/// The kind's number, then the key. A later release may have kinds that this one only carries.
pub type Name = [u8; 33];

/// A use is written down only if the last one is this many seconds old, so that reruns only read.
pub const USE_RESOLUTION: u64 = 3600;

#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub name: Name,
    /// When it was last used, in seconds since 1970.
    pub used: u64,
    /// The tag of the remote cache that is known to have it, or 0.
    pub shared: u32,
    pub record: Vec<u8>,
}

impl Row {
    pub fn new(address: Address, record: Vec<u8>) -> Row {
        Row {
            name: name(address),
            used: now(),
            shared: 0,
            record,
        }
    }

    /// The reverse of [`Row::value`].
    pub fn parse(name: &[u8], value: &[u8]) -> Option<Row> {
        let (used, rest) = value.split_first_chunk()?;
        let (shared, record) = rest.split_first_chunk()?;
        Some(Row {
            name: name.try_into().ok()?,
            used: u64::from_le_bytes(*used),
            shared: u32::from_le_bytes(*shared),
            record: record.into(),
        })
    }

    /// All but the name, as it is stored.
    pub fn value(&self) -> Vec<u8> {
        [
            &self.used.to_le_bytes()[..],
            &self.shared.to_le_bytes(),
            &self.record,
        ]
        .concat()
    }

    /// The bytes of its name and its value.
    pub fn size(&self) -> u64 {
        (size_of::<Name>() + size_of::<u64>() + size_of::<u32>() + self.record.len()) as u64
    }

    pub fn address(&self) -> Option<Address> {
        let [number, key @ ..] = self.name;
        let kind = Kind::ALL.into_iter().find(|&kind| kind as u8 == number)?;
        Some(kind.at(Key(key)))
    }

    pub fn is_damaged(&self) -> bool {
        self.address()
            .is_some_and(|address| address.format(&self.record).is_none())
    }

    /// Whether an earlier release wrote it.
    pub fn is_outdated(&self) -> bool {
        self.address().is_some() && self.record.first().is_some_and(|format| *format < FORMAT)
    }

    /// Whether another use would be worth writing down.
    pub fn is_idle(&self) -> bool {
        now().abs_diff(self.used) > USE_RESOLUTION
    }
}

pub fn name(address: Address) -> Name {
    let mut name = [address.kind as u8; 33];
    name[1..].copy_from_slice(&address.key.0);
    name
}

/// In seconds since 1970.
pub fn now() -> u64 {
    seconds(SystemTime::now())
}

pub fn seconds(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH)
        .map_or(0, |time| time.as_secs())
}
