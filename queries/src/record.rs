//! How values are laid out in the store: a format version, a checksum, then bincode.

use crate::db::{Event, Host};
use crate::key::Key;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Changes with the layout of any stored type.
pub const FORMAT: u8 = 1;

const CHECKSUM_SIZE: usize = 16;
const SIZE_LIMIT: usize = 1 << 30;

/// What a record is for. Each kind has its own key space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// What rustc would answer for some sources. Safe to lose.
    Build,
    /// One component's finding.
    Evidence,
    /// All the findings for one pair.
    Outcome,
    /// The inputs on which a pair has differed, to be tried first.
    Counterexamples,
    /// What `veq explain` shows: verdicts by name, and what each rested on.
    History,
}

/// Where a record is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address {
    pub kind: Kind,
    pub key: Key,
}

impl Kind {
    pub fn at(self, key: Key) -> Address {
        Address { kind: self, key }
    }
}

impl Address {
    /// A damaged record is a miss.
    pub fn load<T: DeserializeOwned>(self, host: &dyn Host) -> Option<T> {
        let value = self.decode(&host.load(self)?);
        if value.is_none() {
            host.note(Event::Warning(
                "a record in the store is damaged, so its work is redone".into(),
            ));
        }
        value
    }

    pub fn save(self, host: &dyn Host, value: &impl Serialize) {
        host.save(self, self.encode(value));
    }

    pub fn encode(self, value: &impl Serialize) -> Vec<u8> {
        let body = bincode::serde::encode_to_vec(value, bincode::config::standard())
            .expect("records are plain data");
        [&[FORMAT], &self.checksum(&body)[..], &body].concat()
    }

    pub fn decode<T: DeserializeOwned>(self, record: &[u8]) -> Option<T> {
        let config = bincode::config::standard().with_limit::<SIZE_LIMIT>();
        Some(
            bincode::serde::decode_from_slice(self.body(record)?, config)
                .ok()?
                .0,
        )
    }

    /// The record's contents, if it is whole and belongs at this address.
    pub fn body(self, record: &[u8]) -> Option<&[u8]> {
        let (checksum, body) = record.strip_prefix(&[FORMAT])?.split_first_chunk()?;
        (*checksum == self.checksum(body)).then_some(body)
    }

    /// Keyed by the address, so that a record filed in the wrong place counts as damaged.
    fn checksum(self, body: &[u8]) -> [u8; CHECKSUM_SIZE] {
        let mut checksum = [0; CHECKSUM_SIZE];
        let mut hasher = blake3::Hasher::new_keyed(&self.key.0);
        hasher
            .update(&[self.kind as u8])
            .update(body)
            .finalize_xof()
            .fill(&mut checksum);
        checksum
    }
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
            assert_eq!(address.body(&damaged), None);
            assert_eq!(address.body(&record[..index]), None);
        }
        assert_eq!(Kind::Evidence.at(Key::of("test", &2)).body(&record), None);
        assert_eq!(Kind::Outcome.at(address.key).body(&record), None);
    }
}
