//! Runs the components on one task, cheapest first, and weighs their evidence.

pub mod names;
pub mod violation;

pub mod basis;

use crate::backends::reach::REACHED;
use crate::backends::{Stage, evidence, locate_undefined, undefined_behind};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::Arc;
use veq_bmc::Proof;
use veq_core::{Cases, Component, Evidence, Key, Place, Verdict, facts};
use veq_db::record::Kind;
use veq_db::secrets::Secrets;
use veq_db::{Comparison, Db, Failure, Fallible, TaskName};
use veq_harness::claims::ClaimKind;
use veq_harness::plan::{Lockstep, is_unchanged, lockstep, task_key};
use veq_harness::task::{Task, task};

/// All that is known of one task.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub verdict: Verdict,
    /// The component that the verdict comes from.
    pub component: Option<Component>,
    /// In the order in which the components ran.
    pub evidence: Vec<Evidence>,
    /// Limits of the harness, as (label, text).
    pub facts: Vec<(String, String)>,
    /// What kind of claim it is about, unless it is about two sides.
    pub claim: Option<ClaimKind>,
    /// For a violation, the calls that lead to it in the side's own files, the innermost first.
    pub path: Vec<Place>,
}

impl Outcome {
    /// The word for its verdict, or for that of one piece of its evidence.
    pub fn word(&self, verdict: &Verdict) -> &'static str {
        match self.claim {
            Some(_) if verdict.is_refuted() => "violated",
            _ => verdict.name(),
        }
    }

    pub fn seconds(&self) -> f64 {
        self.evidence
            .iter()
            .map(|evidence| evidence.seconds)
            .fold(0.0, |sum, seconds| sum + seconds)
    }

    /// The counts of the longest test run.
    pub fn cases(&self) -> Option<Cases> {
        self.evidence
            .iter()
            .filter_map(|evidence| evidence.cases)
            .max_by_key(|cases| cases.compared)
    }

    /// Whether the compared cases went through every changed line, and showed all that a caller can see.
    pub fn has_reached_every_change(&self) -> bool {
        self.has_found(facts::EVERY_CHANGE)
    }

    /// Claims no more of the changed lines than another build's outcome does.
    pub fn limit_reach_to(&mut self, other: &Outcome) {
        if other.verdict == Verdict::Proved || other.has_reached_every_change() {
            return;
        }
        let all = self.evidence.iter_mut().map(|evidence| &mut evidence.facts);
        for facts in all.chain([&mut self.facts]) {
            facts.retain(|(label, _)| label != facts::EVERY_CHANGE);
        }
    }

    fn has_found(&self, label: &str) -> bool {
        let mut evidence = self.evidence.iter();
        evidence.any(|evidence| facts::find(&evidence.facts, label).is_some())
    }

    /// Whether no overflow check has fired in any run that the verdict rests on.
    pub fn is_free_of_checks(&self) -> bool {
        // Any panic violates a harness.
        if self.claim == Some(ClaimKind::Harness) {
            return true;
        }
        let is_free = |evidence: &Evidence| match evidence.verdict {
            _ if evidence.component == Component::Identical => true,
            Verdict::Proved | Verdict::Bounded { .. } => {
                facts::find(&evidence.facts, facts::NO_PANIC).is_some()
            }
            // An input may have been rejected because a check fired as it was built.
            Verdict::Tested | Verdict::Unknown { .. } => match evidence.cases {
                Some(cases) => cases.both_panicked + cases.rejected + cases.set_aside == 0,
                None => evidence.verdict != Verdict::Tested,
            },
            _ => false,
        };
        let mut proofs = self
            .evidence
            .iter()
            .filter(|it| it.verdict == Verdict::Proved);
        proofs.any(is_free) || self.evidence.iter().all(is_free)
    }

    /// The generic arguments that it is limited to, as in `N = 4; N = 3`.
    pub fn arguments(&self) -> Option<&str> {
        facts::find(&self.facts, facts::ARGUMENTS)
    }

    /// For a pair that no change reaches, whose sides have one key.
    fn unchanged(key: Key) -> Outcome {
        let Some(proof) = Proof::by_equal_keys([key; 2]) else {
            return Outcome::unknown("the code differs");
        };
        Outcome::by(Component::Identical, proof.verdict())
    }

    fn by(component: Component, verdict: Verdict) -> Outcome {
        Outcome {
            verdict: verdict.clone(),
            component: Some(component),
            evidence: vec![Evidence::new(component, verdict)],
            ..Outcome::unknown("")
        }
    }

    /// Puts the names of variables in place of their values, and says whether there were any.
    pub fn conceal(&mut self, secrets: &Secrets) -> bool {
        let mut found = secrets.conceal_verdict(&mut self.verdict);
        found |= secrets.conceal_all(self.facts.iter_mut().map(|(_, text)| text));
        for evidence in &mut self.evidence {
            found |= secrets.conceal_evidence(evidence);
        }
        found
    }

    pub fn unknown(reason: impl Into<String>) -> Outcome {
        Outcome {
            verdict: Verdict::unknown(reason),
            component: None,
            evidence: Vec::new(),
            facts: Vec::new(),
            claim: None,
            path: Vec::new(),
        }
    }
}

#[salsa::tracked]
pub fn outcome(db: &dyn Db, comparison: Comparison, name: TaskName) -> Fallible<Arc<Outcome>> {
    let missing = || Failure::Message(format!("there is no `{name}` to check"));
    let key = task_key(db, comparison, name.clone())
        .as_ref()?
        .ok_or_else(missing)?;
    if is_unchanged(db, comparison, name.clone())? {
        return Ok(Arc::new(Outcome::unchanged(key)));
    }
    let (obstacle, reserve) = match lockstep(db, comparison, name.clone())? {
        Some(Lockstep::Settled(verdict)) => {
            return Ok(Arc::new(Outcome::by(Component::Lockstep, verdict)));
        }
        Some(Lockstep::Obstacle(obstacle)) => (Some(obstacle), None),
        Some(Lockstep::Reserve(verdict)) => (None, Some(verdict)),
        None => (None, None),
    };
    let harnesses = veq_export::keep::custom_keys(db, comparison)?;
    let tools = (harnesses, crate::backends::doubts(db, comparison)?);
    let hints = obstacle.as_ref().map_or(&[][..], |it| &it.hints);
    let inputs = (key, comparison.checks(db), tools, hints);
    let address = Kind::Outcome.at(Key::of("outcome", &inputs));
    let secrets = db.host().secrets();
    let mut outcome = match address.load(&**db.host()) {
        Some(outcome) => outcome,
        None => {
            let task = task(db, comparison, name.clone())
                .as_ref()?
                .as_ref()
                .ok_or_else(missing)?;
            let (outcome, is_complete) = decide(db, comparison, &name, task)?;
            let is_repeatable = outcome.evidence.iter().all(|it| !it.is_unrepeatable);
            // One that holds a secret is made again from its evidence, which is not shared.
            if is_complete && is_repeatable && !outcome.clone().conceal(secrets) {
                address.publish(&**db.host(), &outcome);
            }
            outcome
        }
    };
    if let Some(verdict) = reserve.filter(|_| !outcome.verdict.is_final()) {
        outcome = Outcome::by(Component::Lockstep, verdict);
    }
    // Lines move without changing the key, so they are not stored with the verdict.
    if outcome.claim.is_some() {
        violation::describe(db, comparison, &name, &mut outcome)?;
    } else if let Verdict::Undefined {
        case, side, place, ..
    } = &mut outcome.verdict
    {
        *place = locate_undefined(db, comparison, &name, case, *side)?;
    }
    if let Some(obstacle) = obstacle.filter(|_| !outcome.verdict.is_final()) {
        let mut why = obstacle.reason.clone();
        if let Verdict::Unknown { reason, .. } = &mut outcome.verdict {
            why = veq_harness::lockstep::explain(db, comparison, &obstacle);
            *reason += &format!("; lockstep has no proof either: {why}");
        }
        let evidence = Evidence::new(Component::Lockstep, Verdict::unknown(why));
        outcome.evidence.insert(0, evidence);
    }
    outcome.conceal(secrets);
    Ok(Arc::new(outcome))
}

/// The outcome, and whether every component that should have run did.
fn decide(
    db: &dyn Db,
    comparison: Comparison,
    name: &TaskName,
    task: &Task,
) -> Fallible<(Outcome, bool)> {
    let mut all: Vec<Evidence> = Vec::new();
    let (mut is_complete, mut facts) = (true, task.facts.clone());
    for stage in Stage::ALL
        .into_iter()
        .filter(|stage| stage.applies(task, comparison.checks(db)))
    {
        let found = evidence(db, comparison, name.clone(), stage).as_ref()?;
        if stage == Stage::Standing
            && found
                .as_ref()
                .is_none_or(|found| found.verdict != Verdict::Proved)
        {
            continue;
        }
        let Some(found) = found else {
            is_complete = false;
            continue;
        };
        facts.extend(
            found
                .facts
                .iter()
                .filter(|fact| fact.0 == facts::CONFIRMED)
                .cloned(),
        );
        if stage.custom_kind().is_some() {
            facts.extend(found.facts.iter().filter(|fact| fact.0 == "with").cloned());
        }
        all.push(Evidence {
            // That of a vacuous harness shows which assumption is one too many.
            witness: found
                .witness
                .clone()
                .filter(|_| matches!(found.verdict, Verdict::Vacuous { .. })),
            ..Evidence::clone(found)
        });
        if found.verdict.is_final() {
            is_complete = true;
            break;
        }
    }
    if let Some(Evidence {
        verdict: Verdict::Different(found),
        component,
        ..
    }) = all.last()
        && *component != Component::Bmc
        && task.has_unsafe
        && Stage::Bmc.applies(task, comparison.checks(db))
    {
        let behind = undefined_behind(db, comparison, name.clone(), &found.case)?;
        is_complete &= behind.is_some();
        let undefined =
            behind.filter(|evidence| matches!(evidence.verdict, Verdict::Undefined { .. }));
        all.extend(undefined.as_deref().cloned());
    }
    // Among equals the last wins, as it had the most time.
    let mut outcome = match (
        all.iter().max_by_key(|evidence| weight(evidence)),
        &task.harness,
    ) {
        (Some(best), _) if is_complete || best.verdict.is_final() => Outcome {
            verdict: best.verdict.clone(),
            component: Some(best.component),
            ..Outcome::unknown("")
        },
        _ if !is_complete => {
            Outcome::unknown("the store has no verdict for it, and no checker ran to the end")
        }
        (_, Err(reason)) => Outcome::unknown(reason),
        _ => Outcome::unknown(
            "the code is not identical, and no other component that can check it is listed",
        ),
    };
    outcome.facts = facts;
    outcome.evidence = all;
    qualify(&mut outcome, task);
    outcome.claim = task.claim;
    if outcome.claim.is_some() {
        violation::weigh(&mut outcome, task.harness.as_deref().ok());
    }
    Ok((outcome, is_complete))
}

/// Weakens a passing verdict by what its evidence does not cover.
fn qualify(outcome: &mut Outcome, task: &Task) {
    const UNREACHED: &str = "no input reached the changed code; raise --timeout, or steer the inputs with a precondition or a `verieasy_new`";
    match (&outcome.verdict, &task.scope.doubt) {
        (Verdict::Proved, _) if outcome.arguments().is_some() => {
            outcome.verdict = Verdict::Bounded {
                bounds: BTreeMap::new(),
            };
        }
        (Verdict::Tested, Some(doubt)) => outcome.verdict = Verdict::unknown(doubt),
        (Verdict::Tested, _) if outcome.has_found(facts::NO_CHANGE) => {
            outcome.verdict = Verdict::unknown(UNREACHED);
        }
        (Verdict::Tested, _) => {
            let shown = [REACHED, facts::EVERY_CHANGE, facts::SOME_CHANGES];
            let found = outcome.evidence.iter().flat_map(|evidence| &evidence.facts);
            let found = found.filter(|(label, _)| shown.contains(&label.as_str()));
            outcome.facts.extend(found.cloned());
        }
        _ => {}
    }
}

fn weight(evidence: &Evidence) -> u8 {
    match evidence.verdict {
        // Testing's reasons say more to users than the prover's.
        Verdict::Unknown { suspect: false, .. } => u8::from(evidence.component == Component::Pbt),
        Verdict::Tested => 2,
        Verdict::Bounded { .. } => 3,
        Verdict::Unknown { suspect: true, .. } => 4,
        _ => 5,
    }
}
