//! The salsa database. Each thread works on a clone of it.

use crate::config::Request;
use crate::host::Services;
use crate::sides::Base;
use crate::sync::lock;
use crate::variation::Variation;
use salsa::Setter;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use veq_core::Key;
use veq_db as db;
use veq_db::settings::Subjects;
use veq_db::toolchain::Toolchain;
use veq_db::{Comparison, Contents, Db, File, Host};

/// Is told of each file before it is first read.
pub type Follower = Arc<dyn Fn(&Path) + Send + Sync>;

#[salsa::db]
#[derive(Clone)]
pub struct Database {
    storage: salsa::Storage<Self>,
    files: Arc<Mutex<BTreeMap<PathBuf, File>>>,
    comparisons: Vec<Comparison>,
    base: Option<Arc<Base>>,
    /// The comparisons that runs have added to those.
    further: Arc<Mutex<HashMap<(Subjects, Variation), Comparison>>>,
    follower: Option<Follower>,
    host: Arc<dyn Host>,
}

impl Database {
    pub fn new(services: &Arc<Services>, follower: Option<Follower>) -> Database {
        let terminal = services.terminal.clone();
        let storage = salsa::Storage::new(Some(Box::new(move |event| {
            if let salsa::EventKind::WillExecute { database_key } = event.kind {
                terminal.detail("query", format_args!("{database_key:?}"));
            }
        })));
        Database {
            storage,
            files: Arc::default(),
            comparisons: Vec::new(),
            base: None,
            further: Arc::default(),
            follower,
            host: services.clone(),
        }
    }

    /// One for each pair of sides in the last request.
    pub fn comparisons(&self) -> &[Comparison] {
        &self.comparisons
    }

    /// What `--base` stood for in the last request.
    pub fn base(&self) -> Option<&Base> {
        self.base.as_deref()
    }

    /// A comparison of other subjects, with the last request's settings.
    pub fn further(&self, subjects: Subjects) -> Comparison {
        self.varied(subjects, Variation::default())
    }

    /// The same, built in another way.
    pub fn varied(&self, subjects: Subjects, variation: Variation) -> Comparison {
        let model = self.comparisons[0];
        let mut further = lock(&self.further);
        let entry = further.entry((subjects, variation));
        *entry.or_insert_with_key(|(subjects, _)| {
            Comparison::new(
                self,
                subjects.clone(),
                model.toolchain(self).clone(),
                variation.profile(model.profile(self)),
                variation.rules(model.rules(self)),
                variation.checks(model.checks(self)),
            )
        })
    }

    /// Sets what is compared, and how. Whatever is as it was keeps its memos.
    pub fn compare(&mut self, request: &Request, toolchain: &Arc<Toolchain>) {
        self.base = request.base.clone().map(Arc::new);
        self.comparisons.truncate(request.subjects.len());
        for (index, subjects) in request.subjects.iter().enumerate() {
            if index == self.comparisons.len() {
                self.comparisons.push(Comparison::new(
                    self,
                    subjects.clone(),
                    toolchain.clone(),
                    request.profile.clone(),
                    request.rules.clone(),
                    request.checks.clone(),
                ));
            }
        }
        let named = request.subjects.iter();
        let named = named.map(|subjects| (subjects.clone(), Variation::default()));
        let mut all = Vec::from_iter(named.zip(self.comparisons.iter().copied()));
        all.extend(lock(&self.further).clone());
        for ((subjects, variation), comparison) in all {
            // salsa's setters never compare.
            macro_rules! update {
                ($get:ident, $set:ident, $value:expr) => {
                    if comparison.$get(self) != $value {
                        comparison.$set(self).to(Clone::clone($value));
                    }
                };
            }
            update!(subjects, set_subjects, &subjects);
            update!(toolchain, set_toolchain, toolchain);
            update!(profile, set_profile, &variation.profile(&request.profile));
            update!(rules, set_rules, &variation.rules(&request.rules));
            update!(checks, set_checks, &variation.checks(&request.checks));
        }
    }

    /// Every file that has been read, with its hash, or looked for.
    pub fn hashes(&self) -> BTreeMap<PathBuf, Option<Key>> {
        let files = lock(&self.files);
        let hashed = files.iter();
        hashed
            .map(|(path, file)| (path.clone(), hash(file.contents(self))))
            .collect()
    }

    /// The files that are no longer as the database has them, and what they now hold.
    pub fn changed_files(&self) -> Vec<(PathBuf, Contents)> {
        let files = lock(&self.files).clone();
        let changed = files.into_iter().filter_map(|(path, file)| {
            let contents = db::read(&path);
            (contents != *file.contents(self)).then_some((path, contents))
        });
        changed.collect()
    }

    /// Starts a new revision. This waits until every clone is dropped.
    pub fn update(&mut self, changed: Vec<(PathBuf, Contents)>) {
        for (path, contents) in changed {
            _ = self.file(&path).set_contents(self).to(contents);
        }
        // Even with no change, what failed for a passing reason is tried again.
        salsa::Database::synthetic_write(self, salsa::Durability::LOW);
    }
}

pub fn hash(contents: &Contents) -> Option<Key> {
    contents.as_deref().ok().map(Key::of_bytes)
}

#[salsa::db]
impl salsa::Database for Database {}

#[salsa::db]
impl Db for Database {
    fn file(&self, path: &Path) -> File {
        *lock(&self.files).entry(path.into()).or_insert_with(|| {
            // In this order, any save that the read misses is seen by the follower.
            self.follower.iter().for_each(|follow| follow(path));
            File::new(self, db::read(path))
        })
    }

    fn host(&self) -> &Arc<dyn Host> {
        &self.host
    }
}
