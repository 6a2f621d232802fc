//! Records that may hold a secret. They are files among the local builds, which hold it anyway, so no
//! archive or remote cache gets them.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::OnceLock;
use veq_build::folder::Folder;
use veq_core::Key;
use veq_db::record::{Address, Kind};

pub struct Private {
    builds: PathBuf,
    folder: OnceLock<Folder>,
}

impl Private {
    pub fn new(builds: PathBuf) -> Private {
        Private {
            builds,
            folder: OnceLock::new(),
        }
    }

    /// `secrets` stands for those that the run has met so far.
    pub fn get(&self, address: Address, secrets: Option<Key>) -> Option<Vec<u8>> {
        let folder = self.builds.join(folder_key().short());
        let record = std::fs::read(folder.join(name(address, secrets))).ok()?;
        // Taking the folder marks it as used.
        let _ = self.folder();
        Some(record)
    }

    pub fn put(&self, address: Address, secrets: Key, record: &[u8]) -> io::Result<()> {
        let folder = &self.folder()?.path;
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(record)?;
        draft.persist(folder.join(name(address, Some(secrets))))?;
        Ok(())
    }

    fn folder(&self) -> io::Result<&Folder> {
        if let Some(folder) = self.folder.get() {
            return Ok(folder);
        }
        let folder = Folder::get_or_make(&self.builds, folder_key(), |_| io::Result::Ok(()))?;
        Ok(self.folder.get_or_init(|| folder))
    }
}

fn folder_key() -> Key {
    Key::of("private records", &())
}

/// A list of inputs is addressed by a function's name, and so would outlive the secret in it and then
/// be shared. Any other record's key covers the code that holds the secret.
fn name(address: Address, secrets: Option<Key>) -> String {
    let scope = match address.kind {
        Kind::Build | Kind::Evidence => None,
        Kind::Outcome | Kind::Counterexamples | Kind::History => secrets,
    };
    Key::of("private", &(address.kind as u8, address.key, scope)).short()
}
