//! How values are laid out in the store: a format version, a checksum, then bincode.

use serde::Serialize;
use serde::de::DeserializeOwned;
use veq_core::Key;

/// Changes with the layout of any type that is stored under another kind than [`Kind::Build`].
/// The store must then upgrade the records of each earlier one. The frame around the bincode never
/// changes, so that every release can tell another's record from a damaged one.
pub const FORMAT: u8 = 2;

/// How many of a task's counterexamples are kept, to be tried first after an edit.
pub const KEPT_COUNTEREXAMPLES: usize = 8;

/// The warning about a record that fails its checksum.
pub const DAMAGED: &str = "a record in the store is damaged, so its work is redone";

const CHECKSUM_SIZE: usize = 16;
const SIZE_LIMIT: usize = 1 << 30;

/// What a record is for. Each kind has its own key space. The numbers are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// What rustc would answer for some sources. Safe to lose.
    Build = 0,
    /// One component's finding.
    Evidence = 1,
    /// All the findings for one pair.
    Outcome = 2,
    /// The inputs on which a pair has differed, to be tried first.
    Counterexamples = 3,
    /// What `veq explain` shows: verdicts by name, and what each rested on.
    History = 4,
}

/// Where a record is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address {
    pub kind: Kind,
    pub key: Key,
}

impl Kind {
    pub const ALL: [Kind; 5] = {
        use Kind::*;
        [Build, Evidence, Outcome, Counterexamples, History]
    };

    pub fn at(self, key: Key) -> Address {
        Address { kind: self, key }
    }
}

impl Address {
    pub fn encode(self, value: &impl Serialize) -> Vec<u8> {
        let body = bincode::serde::encode_to_vec(value, bincode::config::standard())
            .expect("records are plain data");
        self.frame(FORMAT, &body)
    }

    pub fn decode<T: DeserializeOwned>(self, record: &[u8]) -> Option<T> {
        Some(decode_start(self.body(record)?)?.0)
    }

    /// The record's contents, if it is whole, belongs at this address and has today's format.
    pub fn body(self, record: &[u8]) -> Option<&[u8]> {
        self.body_in(FORMAT, record)
    }

    /// The same for any format version.
    pub fn body_in(self, format: u8, record: &[u8]) -> Option<&[u8]> {
        (self.format(record)? == format).then(|| &record[1 + CHECKSUM_SIZE..])
    }

    /// The record's format version, if it is whole and belongs at this address.
    pub fn format(self, record: &[u8]) -> Option<u8> {
        let (&format, rest) = record.split_first()?;
        let (checksum, body) = rest.split_first_chunk()?;
        (*checksum == self.checksum(format, body)).then_some(format)
    }

    /// A record of any format version.
    pub fn frame(self, format: u8, body: &[u8]) -> Vec<u8> {
        [&[format], &self.checksum(format, body)[..], body].concat()
    }

    /// Keyed by the address, so that a record filed in the wrong place counts as damaged.
    fn checksum(self, format: u8, body: &[u8]) -> [u8; CHECKSUM_SIZE] {
        let mut checksum = [0; CHECKSUM_SIZE];
        let mut hasher = blake3::Hasher::new_keyed(&self.key.0);
        hasher
            .update(&[self.kind as u8, format])
            .update(body)
            .finalize_xof()
            .fill(&mut checksum);
        checksum
    }
}

/// The value that a body starts with, and the bytes after it.
pub fn decode_start<T: DeserializeOwned>(body: &[u8]) -> Option<(T, &[u8])> {
    let config = bincode::config::standard().with_limit::<SIZE_LIMIT>();
    let (value, length) = bincode::serde::decode_from_slice(body, config).ok()?;
    Some((value, &body[length..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_damage_or_another_address_is_a_miss() {
        let address = Kind::Evidence.at(Key::of("test", &1));
        let record = address.encode(&("proved", 7u32));
        assert_eq!(address.decode(&record), Some(("proved".to_string(), 7u32)));
        for index in 0..record.len() {
            let mut damaged = record.clone();
            damaged[index] ^= 1;
            assert_eq!(address.format(&damaged), None);
            assert_eq!(address.body(&record[..index]), None);
        }
        assert_eq!(Kind::Evidence.at(Key::of("test", &2)).body(&record), None);
        assert_eq!(Kind::Outcome.at(address.key).body(&record), None);
    }

    #[test]
    fn a_later_format_is_whole_but_not_read() {
        let address = Kind::Evidence.at(Key::of("test", &1));
        let record = address.frame(FORMAT + 1, &[7]);
        assert_eq!(address.format(&record), Some(FORMAT + 1));
        assert_eq!(address.decode::<u8>(&record), None);
    }
}
