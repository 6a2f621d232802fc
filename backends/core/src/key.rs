//! The hashes that name everything in the store.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Key(pub [u8; 32]);

impl Key {
    /// The hash of a value. `purpose` keeps keys of different kinds apart.
    pub fn of(purpose: &str, value: &impl Serialize) -> Key {
        let mut hasher = std::io::BufWriter::new(blake3::Hasher::new());
        let config = bincode::config::standard();
        bincode::serde::encode_into_std_write((purpose, value), &mut hasher, config)
            .and_then(|_| {
                std::io::Write::flush(&mut hasher)
                    .map_err(|_| bincode::error::EncodeError::UnexpectedEnd)
            })
            .expect("keys are made of plain data");
        Key(hasher.get_ref().finalize().into())
    }

    pub fn of_bytes(bytes: &[u8]) -> Key {
        Key(blake3::hash(bytes).into())
    }

    pub fn of_file(path: &std::path::Path) -> std::io::Result<Key> {
        let mut hasher = blake3::Hasher::new();
        hasher.update_reader(std::fs::File::open(path)?)?;
        Ok(Key(hasher.finalize().into()))
    }

    /// Enough of the key to name a file or a symbol.
    pub fn short(&self) -> String {
        blake3::Hash::from(self.0).to_hex()[..32].to_string()
    }
}

impl std::fmt::Debug for Key {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.short())
    }
}
