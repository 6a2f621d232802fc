//! The salsa database. Each rayon job works on a clone of it.

use crate::config::Request;
use crate::host::Services;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use veq_queries::{Comparison, Db, File, Host, Toolchain, db};

#[salsa::db]
#[derive(Clone)]
pub struct Database {
    storage: salsa::Storage<Self>,
    files: Arc<Mutex<HashMap<PathBuf, File>>>,
    host: Arc<dyn Host>,
}

impl Database {
    pub fn new(services: &Arc<Services>) -> Database {
        let listener = services.clone();
        let storage = salsa::Storage::new(Some(Box::new(move |event| {
            if let salsa::EventKind::WillExecute { database_key } = event.kind {
                listener
                    .terminal
                    .detail("query", format_args!("{database_key:?}"));
            }
        })));
        Database {
            storage,
            files: Arc::default(),
            host: services.clone(),
        }
    }

    /// A new input for each pair of sides in the request.
    pub fn comparisons(&self, request: &Request, toolchain: &Arc<Toolchain>) -> Vec<Comparison> {
        let Request {
            subjects,
            profile,
            rules,
            checks,
            ..
        } = request;
        let comparison = |subjects| {
            Comparison::new(
                self,
                subjects,
                toolchain.clone(),
                profile.clone(),
                rules.clone(),
                checks.clone(),
            )
        };
        subjects.iter().cloned().map(comparison).collect()
    }
}

#[salsa::db]
impl salsa::Database for Database {}

#[salsa::db]
impl Db for Database {
    fn file(&self, path: &Path) -> File {
        let mut files = self
            .files
            .lock()
            .unwrap_or_else(|poison| poison.into_inner());
        *files
            .entry(path.into())
            .or_insert_with(|| File::new(self, db::read(path)))
    }

    fn host(&self) -> &Arc<dyn Host> {
        &self.host
    }
}
