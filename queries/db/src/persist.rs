//! Keeps the results of queries in the store, so that a new process need not work them out again.

use crate::database::{Event, Host};
use crate::record::Kind;
use crate::record::{Address, DAMAGED, FORMAT};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;
use veq_core::Key;

/// The stored result of one query on one set of inputs. It is safe to lose.
#[derive(Clone, Copy)]
pub struct Persisted<'a> {
    host: &'a dyn Host,
    query: &'static str,
    subject: &'a str,
    address: Address,
    is_public: bool,
}

/// The results of one query for each function of a side. They share a record, as a record for each
/// would take longer to load than to work out.
pub struct PersistedTable<'a, T> {
    record: Persisted<'a>,
    stored: BTreeMap<Key, T>,
    used: BTreeMap<Key, T>,
    has_grown: bool,
}

impl<'a> Persisted<'a> {
    /// The key covers the checker as well as the inputs.
    pub fn new(host: &'a dyn Host, query: &'static str, inputs: &impl Serialize) -> Self {
        let key = Key::of(query, &(host.installation().checker, inputs));
        Persisted {
            host,
            query,
            subject: "",
            address: Kind::Build.at(key),
            is_public: false,
        }
    }

    /// Names the file or side in the log.
    pub fn of(self, subject: &'a str) -> Self {
        Persisted { subject, ..self }
    }

    /// For a result that surely holds no secret.
    pub fn public(self) -> Self {
        Persisted {
            is_public: true,
            ..self
        }
    }

    pub fn load<T: DeserializeOwned>(&self) -> Option<T> {
        self.address.load(self.host)
    }

    pub fn save(&self, value: &impl Serialize) {
        if self.is_public {
            self.address.publish(self.host, value);
        } else {
            self.address.save(self.host, value);
        }
    }

    /// The stored result, or else that of `work`, which is stored unless it fails.
    pub fn get_or<T: Serialize + DeserializeOwned, E>(
        &self,
        work: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        self.current_or(|_| true, work)
    }

    /// The same for a query that learns of some of its inputs only as it runs.
    pub fn current_or<T: Serialize + DeserializeOwned, E>(
        &self,
        is_current: impl FnOnce(&T) -> bool,
        work: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        if let Some(stored) = self.load().filter(is_current) {
            return Ok(stored);
        }
        self.note(self.subject);
        let value = work()?;
        self.save(&value);
        Ok(value)
    }

    /// The inputs of a table say only where it is stored. Each of its results has its own.
    pub fn table<T: DeserializeOwned>(self) -> PersistedTable<'a, T> {
        PersistedTable {
            record: self,
            stored: self.load().unwrap_or_default(),
            used: BTreeMap::new(),
            has_grown: false,
        }
    }

    /// Logs that the query runs for a subject.
    pub fn note(&self, subject: &str) {
        self.host.note(Event::Computing(self.query, subject.into()));
    }
}

impl<T: Serialize> PersistedTable<'_, T> {
    pub fn get_or(
        &mut self,
        subject: &str,
        inputs: &impl Serialize,
        work: impl FnOnce() -> T,
    ) -> &T {
        let key = Key::of(self.record.query, inputs);
        self.used.entry(key).or_insert_with(|| {
            self.stored.remove(&key).unwrap_or_else(|| {
                self.record.note(subject);
                self.has_grown = true;
                work()
            })
        })
    }

    /// Stores the results that were asked for, in place of all the earlier ones.
    pub fn save(self) {
        if self.has_grown {
            self.record.save(&self.used);
        }
    }
}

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
