//! Keeps the results of queries in the store, so that a new process need not work them out again.

use crate::database::{Event, Host};
use crate::record::{Address, DAMAGED, FORMAT};
use serde::Serialize;
use serde::de::DeserializeOwned;

impl Address {
    /// A damaged record is a miss, and so, in silence, is one of a later release.
    pub fn load<T: DeserializeOwned>(self, host: &dyn Host) -> Option<T> {
        let record = host.load(self)?;
        let value = self.decode(&record);
        if value.is_none() && self.format(&record).is_none_or(|format| format == FORMAT) {
            host.note(Event::Warning(DAMAGED.into()));
        }
        value
    }

    pub fn save(self, host: &dyn Host, value: &impl Serialize) {
        host.save(self, self.encode(value));
    }

    /// Saves a value that surely holds no secret: only hashes, or text from the user's files.
    pub fn publish(self, host: &dyn Host, value: &impl Serialize) {
        host.publish(self, self.encode(value));
    }
}
