//! The hashes that an inventory keeps in place of text, which may hold build-time secrets.

use serde::{Deserialize, Serialize};
use std::hash::{Hash, Hasher};

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Digest([u8; 16]);

impl Digest {
    pub fn of(value: &(impl Hash + ?Sized)) -> Digest {
        let mut bytes = Bytes(Vec::new());
        value.hash(&mut bytes);
        let mut digest = [0; 16];
        digest.copy_from_slice(&blake3::hash(&bytes.0).as_bytes()[..16]);
        Digest(digest)
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.0
    }
}

/// Gathers all that [`Hash`] writes, as blake3 is slow on small pieces.
struct Bytes(Vec<u8>);

impl Hasher for Bytes {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        unreachable!("only the bytes are used")
    }
}
