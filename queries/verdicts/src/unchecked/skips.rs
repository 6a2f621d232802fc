//! The changes that the user's `skip` excuses.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;
use veq_items::diff::{Condition, Reason, Unchecked};
use veq_items::words::any_glob_matches;

/// What `skip` lists: globs of names and of files, and conditions.
pub struct Skips<'a> {
    globs: &'a [String],
    conditions: Condition,
    /// Whether each condition that has been asked about is skipped.
    known: RefCell<HashMap<Condition, bool>>,
}

impl<'a> Skips<'a> {
    pub fn new(globs: &'a [String]) -> Self {
        let conditions = globs.iter().filter_map(|text| Condition::from_text(text));
        Skips {
            globs,
            conditions: Condition::any(conditions),
            known: RefCell::default(),
        }
    }

    pub fn has_condition(&self, condition: &Condition) -> bool {
        if self.globs.is_empty() || condition.is_always() {
            return false;
        }
        let mut known = self.known.borrow_mut();
        *known.entry(condition.clone()).or_insert_with(|| {
            condition.implies(&self.conditions)
                || any_glob_matches(self.globs, &format!("cfg({condition})"))
        })
    }

    pub fn has(&self, change: &Unchecked, root: &Path) -> bool {
        let file = match change.place.file.as_os_str() {
            file if file.is_empty() => root.file_name().unwrap_or_default(),
            file => file,
        };
        let has_reason = match &change.reason {
            Reason::Condition([old, new]) => {
                let lone = [old.and(&new.negated()), new.and(&old.negated())];
                [old, new].into_iter().any(|it| self.has_condition(it))
                    || self.has_condition(&Condition::any(lone))
            }
            Reason::User(user) => any_glob_matches(self.globs, user),
            reason => reason.wanted().is_some_and(|it| self.has_condition(it)),
        };
        has_reason
            || any_glob_matches(self.globs, &change.name)
            || any_glob_matches(self.globs, &file.to_string_lossy())
    }
}
