//! Gives the native backends their two libraries.

use super::Turn;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use veq_build::library::{Build, Form};
use veq_core::{Cancel, Evidence, Side, Verdict};
use veq_db::Fallible;
use veq_harness::code::{Span, side_build};
use veq_harness::task::span;
use veq_native::{Libraries, Target};

/// Both sides' compiled code, for one job.
pub struct Builds {
    pub sides: [Arc<Build>; 2],
    /// Why a library could not be built or run. That says nothing of the pair, so it is not stored.
    failure: OnceLock<String>,
}

impl Turn<'_> {
    pub(super) fn span(&self) -> Fallible<Span> {
        span(self.db, self.comparison, self.name.clone())
    }

    pub(super) fn target(&self) -> Fallible<(Target, Arc<Builds>)> {
        let span = self.span()?;
        let [old, new] =
            Side::BOTH.map(|side| side_build(self.db, self.comparison, side, span).clone());
        let builds = Arc::new(Builds {
            sides: [old?, new?],
            failure: OnceLock::new(),
        });
        let launcher = self.db.host().installation().launcher.clone();
        Ok((
            Target {
                launcher,
                libraries: builds.clone(),
                harness: self.harness()?,
            },
            builds,
        ))
    }
}

impl Builds {
    /// The evidence, unless a library or a worker failed while it was gathered. A difference that
    /// was replayed and a proof stand all the same.
    pub fn vouch_for(&self, evidence: Evidence) -> Result<Evidence, String> {
        let stands = matches!(evidence.verdict, Verdict::Different(_) | Verdict::Proved);
        match self.failure.get() {
            Some(failure) if !stands => Err(failure.clone()),
            _ => Ok(evidence),
        }
    }

    pub fn libraries(&self, form: Form, cancel: &Cancel) -> Result<[PathBuf; 2], String> {
        let library = |side: Side| {
            let library = self.sides[side as usize].library(form, cancel);
            library.map_err(|error| self.failure.get_or_init(|| error.to_string()).clone())
        };
        let [old, new] = &self.sides;
        if Arc::ptr_eq(old, new) || old.is_built(form) || new.is_built(form) {
            return Ok([library(Side::Old)?, library(Side::New)?]);
        }
        std::thread::scope(|scope| {
            let old = scope.spawn(|| library(Side::Old));
            let new = library(Side::New);
            Ok([
                old.join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))?,
                new?,
            ])
        })
    }
}

impl Libraries for Builds {
    fn quick(&self, cancel: &Cancel) -> Result<[PathBuf; 2], String> {
        self.libraries(Form::Quick, cancel)
    }

    fn optimised(&self, cancel: &Cancel) -> Result<[PathBuf; 2], String> {
        self.libraries(Form::Optimised, cancel)
    }

    fn note_fault(&self, reason: &str) {
        self.failure.get_or_init(|| reason.into());
    }
}
