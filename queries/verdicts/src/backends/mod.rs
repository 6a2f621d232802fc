//! One verdict query for each backend, and what they share: keys, the store and jobs.

mod afl;
mod alive2;
mod bmc;
mod custom;
mod difffuzz;
mod doubts;
mod identical;
mod kani;
mod lemmas;
mod native;
mod pbt;
pub mod reach;
mod tools;
mod undefined;

pub use bmc::locate_undefined;
pub use doubts::doubts;
pub use undefined::undefined_behind;

use serde::Serialize;
use std::sync::Arc;
use std::time::{Duration, Instant};
use veq_bmc::Proof;
use veq_core::work::Work;
use veq_core::work::prover::{BURST_WEIGHT, PROVER_WEIGHT, TESTING_WEIGHT};
use veq_core::{Cancel, Case, Component, Evidence, Harness, Key, Verdict};
use veq_db::record::{Address, KEPT_COUNTEREXAMPLES, Kind};
use veq_db::settings::Checks;
use veq_db::settings::outside::Kind as Project;
use veq_db::{Comparison, Db, Event, Failure, Fallible, Job, Pace, TaskName, unwind_if_cancelled};
use veq_harness::plan::{Lockstep, lockstep};
use veq_harness::task::scope::Scope;
use veq_harness::task::{Task, task};

/// One turn of one backend.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Stage {
    Identical,
    /// A look for a proof that still stands, as only its callees have changed.
    Standing,
    /// A short test run, which spares the prover the shallow faults.
    Burst,
    Bmc,
    Pbt,
    Kani,
    Alive2,
    Afl,
    /// The user's own harnesses, which run as well as the built-in components.
    CustomKani,
    CustomPbt,
    CustomAfl,
    DiffFuzz,
}

/// `None` if the store has no answer and the backend did not run to its end.
pub type Found = Fallible<Option<Arc<Evidence>>>;

impl Stage {
    pub const ALL: [Stage; 12] = {
        use Stage::*;
        [
            Identical, Standing, Burst, Bmc, Kani, Alive2, CustomKani, Pbt, CustomPbt, DiffFuzz,
            Afl, CustomAfl,
        ]
    };

    pub fn component(self) -> Component {
        match self {
            Stage::Identical => Component::Identical,
            Stage::Burst | Stage::Pbt | Stage::CustomPbt => Component::Pbt,
            Stage::Kani | Stage::CustomKani => Component::Kani,
            Stage::Alive2 => Component::Alive2,
            Stage::DiffFuzz | Stage::Afl | Stage::CustomAfl => Component::DiffFuzz,
            Stage::Standing | Stage::Bmc => Component::Bmc,
        }
    }

    pub fn applies(self, task: &Task, checks: &Checks) -> bool {
        let (outside, harness) = (&checks.outside, task.harness.as_deref());
        let is_listed = |component| checks.components.contains(&component);
        // The outside tools compare two sides, so they say nothing of a claim.
        let has_tool = |kind| outside.table(kind).tool.is_some() && task.claim.is_none();
        let claim = harness.ok().and_then(|harness| harness.claim.as_ref());
        let is_testable = harness.is_ok() && claim.is_none_or(|claim| !claim.uses_statics);
        // A generated project does not see what the sides print.
        let generates =
            |kind| has_tool(kind) && !outside.is_custom(kind) && harness.is_ok_and(|it| !it.prints);
        match self {
            Stage::Identical => is_listed(Component::Identical) && task.is_identical(),
            Stage::Burst => Stage::Pbt.applies(task, checks) && Stage::Bmc.applies(task, checks),
            Stage::Standing | Stage::Bmc => {
                is_listed(Component::Bmc) && harness.is_ok() && !task.scope.is_partial()
            }
            Stage::Pbt => is_listed(Component::Pbt) && is_testable,
            Stage::Kani => generates(Project::Kani) && !task.scope.is_partial(),
            Stage::Alive2 => {
                generates(Project::Alive2)
                    && !task.scope.is_partial()
                    && harness.is_ok_and(|it| !it.sequences)
            }
            Stage::DiffFuzz => {
                is_listed(Component::DiffFuzz) && is_testable && !Stage::Afl.applies(task, checks)
            }
            Stage::Afl => generates(Project::Afl),
            Stage::CustomKani | Stage::CustomPbt | Stage::CustomAfl => {
                let is_run = |kind| has_tool(kind) && outside.is_custom(kind);
                harness.is_ok() && self.custom_kind().is_some_and(is_run)
            }
        }
    }

    /// The kind of the user's own harness that it runs.
    pub fn custom_kind(self) -> Option<Project> {
        match self {
            Stage::CustomKani => Some(Project::Kani),
            Stage::CustomPbt => Some(Project::Proptest),
            Stage::CustomAfl => Some(Project::Afl),
            _ => None,
        }
    }

    fn pace(self) -> Pace {
        match self {
            Stage::Identical => Pace::Instant,
            Stage::Standing | Stage::Burst => Pace::Quick,
            _ => Pace::Slow,
        }
    }

    /// Its part of a function's whole budget. Outside tools have budgets of their own.
    fn time(self, task: &Task, checks: &Checks) -> Duration {
        // The fuzzer takes its share from the other tests, and none from the prover.
        let both = [Stage::Pbt, Stage::DiffFuzz].map(|stage| stage.applies(task, checks));
        let shares = |stage: Stage| match stage {
            Stage::Burst => BURST_WEIGHT,
            Stage::Bmc => PROVER_WEIGHT,
            Stage::Pbt | Stage::DiffFuzz if both == [true; 2] => TESTING_WEIGHT / 2,
            Stage::Pbt | Stage::DiffFuzz => TESTING_WEIGHT,
            _ => 0,
        };
        let all: u32 = Stage::ALL
            .into_iter()
            .filter(|stage| stage.applies(task, checks))
            .map(shares)
            .sum();
        checks.timeout / all.max(1) * shares(self)
    }
}

pub fn evidence(db: &dyn Db, comparison: Comparison, name: TaskName, stage: Stage) -> &Found {
    match stage {
        Stage::Identical => identical::identical_verdict(db, comparison, name),
        Stage::Burst | Stage::Pbt => pbt::pbt_verdict(db, comparison, name, stage),
        Stage::Standing => lemmas::standing_verdict(db, comparison, name),
        Stage::Bmc => bmc::bmc_verdict(db, comparison, name),
        Stage::Kani => kani::kani_verdict(db, comparison, name),
        Stage::Alive2 => alive2::alive2_verdict(db, comparison, name),
        Stage::Afl => afl::afl_verdict(db, comparison, name),
        Stage::CustomKani | Stage::CustomPbt | Stage::CustomAfl => {
            custom::custom_verdict(db, comparison, name, stage)
        }
        Stage::DiffFuzz => difffuzz::difffuzz_verdict(db, comparison, name),
    }
}

/// A backend's work, or why the compiled code that it needs could not be had.
type Runner<F> = Box<dyn FnOnce(&Cancel) -> Result<F, String> + Send>;

/// What a job found, and whether the store may keep it.
struct Finding {
    evidence: Evidence,
    /// Without one, the evidence cannot say `proved` or `bounded`.
    proof: Option<Proof>,
    /// False if a clock or a killed process may have decided it. It is then only reported.
    is_repeatable: bool,
}

impl From<Evidence> for Finding {
    fn from(evidence: Evidence) -> Finding {
        Finding {
            evidence,
            proof: None,
            is_repeatable: true,
        }
    }
}

impl Finding {
    /// What it shows of the pair, of which the harness covers the `scope`.
    fn verdict(&self, scope: &Scope) -> Verdict {
        match (&self.proof, &self.evidence.verdict) {
            (Some(proof), _) => scope.weigh(proof.verdict()),
            (None, Verdict::Proved | Verdict::Bounded { .. }) => Verdict::unknown(
                "a checker claims a proof that it does not have, which is a fault in veq",
            ),
            (None, verdict) => verdict.clone(),
        }
    }
}

/// One stage of one task.
struct Turn<'db> {
    db: &'db dyn Db,
    comparison: Comparison,
    name: TaskName,
    stage: Stage,
    task: &'db Arc<Task>,
    checks: &'db Checks,
    /// Numbers that may lead to where `lockstep` saw the sides part.
    hints: Vec<u128>,
    /// Whether it looks into a verdict that is already final, rather than for one.
    is_follow_up: bool,
}

impl<'db> Turn<'db> {
    fn new(
        db: &'db dyn Db,
        comparison: Comparison,
        name: TaskName,
        stage: Stage,
    ) -> Fallible<Self> {
        let task = task(db, comparison, name.clone()).as_ref()?.as_ref();
        let task =
            task.ok_or_else(|| Failure::Message(format!("there is no `{name}` to check")))?;
        Ok(Turn {
            hints: match lockstep(db, comparison, name.clone())? {
                Some(Lockstep::Obstacle(obstacle)) => obstacle.hints,
                _ => Vec::new(),
            },
            db,
            comparison,
            name,
            stage,
            task,
            checks: comparison.checks(db),
            is_follow_up: false,
        })
    }

    fn work(&self) -> Work {
        self.stage.time(self.task, self.checks).into()
    }

    fn uses_preconditions(&self, stage: Stage) -> bool {
        self.task.is_unsafe
            || !self
                .checks
                .without_preconditions
                .contains(&stage.component())
    }

    fn harness(&self) -> Fallible<Arc<Harness>> {
        let mut harness = self.task.harness.clone().map_err(Failure::Message)?;
        if !self.uses_preconditions(self.stage) {
            Arc::make_mut(&mut harness)
                .calls
                .iter_mut()
                .for_each(|call| call.clauses.clear());
        }
        Ok(harness)
    }

    /// What an earlier stage found, if it is listed.
    fn earlier(&self, stage: Stage) -> Found {
        match stage.applies(self.task, self.checks) {
            true => evidence(self.db, self.comparison, self.name.clone(), stage).clone(),
            false => Ok(None),
        }
    }

    fn counterexamples(&self) -> Address {
        Kind::Counterexamples.at(Key::of("counterexamples", &self.name))
    }

    /// Where a stage's final verdict is stored.
    fn lasting(&self, stage: Stage) -> Fallible<Address> {
        // Identical code stays so whatever happens to the functions that would build its inputs.
        let subject = if stage == Stage::Identical {
            self.task.code
        } else {
            self.task.key
        };
        let checker = self.db.host().installation().checker;
        // A proof is only as good as the solver that gave it.
        let solver = self.checks.bmc.solver.as_ref();
        let solver = solver.filter(|_| stage.component() == Component::Bmc);
        Ok(Kind::Evidence.at(Key::of(
            "evidence",
            &(
                checker,
                subject,
                stage.component(),
                solver,
                doubts::doubt(self.db, self.comparison, stage.component())?,
                self.uses_preconditions(stage),
            ),
        )))
    }

    /// Whether a later stage has given a final verdict, perhaps under another budget.
    fn is_settled_later(&self) -> bool {
        let later = Stage::ALL
            .into_iter()
            .skip_while(|stage| *stage != self.stage)
            .skip(1);
        let mut later = later.filter(|stage| stage.applies(self.task, self.checks));
        later.any(|stage| {
            self.lasting(stage)
                .is_ok_and(|it| it.load::<Evidence>(&**self.db.host()).is_some())
        })
    }

    /// The stored evidence, or else that of the work. A final verdict holds for any `effort`, and
    /// a weaker one only for the same.
    fn stored_or<F: Into<Finding> + 'static>(
        &self,
        effort: impl Serialize,
        prepare: impl FnOnce() -> Fallible<Runner<F>>,
    ) -> Found {
        let (component, lasting) = (self.stage.component(), self.lasting(self.stage)?);
        let weaker = Kind::Evidence.at(Key::of(
            "effort",
            &(lasting.key, self.stage, self.work(), effort),
        ));
        let host = self.db.host().clone();
        if let Some(stored) = lasting.load(&*host).or_else(|| weaker.load(&*host)) {
            return Ok(Some(stored));
        }
        if !self.is_follow_up && self.is_settled_later() {
            self.db.report_untracked_read();
            return Ok(None);
        }
        let (work, counterexamples, name) =
            (prepare()?, self.counterexamples(), self.name.to_string());
        // Code keys and the user's own harnesses do not rest on veq's codecs.
        let scope = match self.stage == Stage::Identical || self.stage.custom_kind().is_some() {
            true => Scope::default(),
            false => self.task.scope.clone(),
        };
        let work = Box::new(move |cancel: &Cancel| {
            let start = Instant::now();
            let result = work(cancel);
            if cancel.is_cancelled() {
                return None;
            }
            let warn = |cause| {
                host.note(Event::Warning(format!(
                    "{} cannot check `{name}`: {cause}",
                    component.name()
                )))
            };
            let finding: Finding = result.map_err(warn).ok()?.into();
            let evidence = Evidence {
                seconds: start.elapsed().as_secs_f64(),
                verdict: finding.verdict(&scope),
                is_unrepeatable: !finding.is_repeatable,
                ..finding.evidence
            };
            if evidence.is_unrepeatable {
                return Some(evidence);
            }
            if let Verdict::Different(found) = &evidence.verdict {
                let mut cases: Vec<Case> = counterexamples.load(&*host).unwrap_or_default();
                cases.retain(|case| *case != found.case);
                cases.insert(0, found.case.clone());
                cases.truncate(KEPT_COUNTEREXAMPLES);
                counterexamples.save(&*host, &cases);
            }
            if evidence.verdict.is_final() {
                lasting
            } else {
                weaker
            }
            .save(&*host, &evidence);
            Some(evidence)
        });
        let evidence = self.db.host().check(Job {
            key: weaker.key,
            name: self.name.clone(),
            task: self.task.key,
            component,
            pace: self.stage.pace(),
            work,
        });
        if evidence.is_none() {
            unwind_if_cancelled(self.db);
            self.db.report_untracked_read();
        }
        Ok(evidence.map(Arc::new))
    }
}
