//! One task's verdict, with all that the report says of it.

use super::{Callers, Location, Root, Status};
use crate::acceptance::Standing;
use crate::options::Requirement;
use crate::variation::Variation;
use std::collections::HashSet;
use std::sync::Arc;
use veq_core::{Component, Key, Place, Side, Verdict};
use veq_db::{Comparison, TaskName};
use veq_harness::claims::ClaimKind;
use veq_harness::plan::{Plan, Planned};
use veq_items::syntax::items::Position;
use veq_verdicts::outcome::Outcome;

#[derive(Clone)]
pub struct Entry {
    pub name: TaskName,
    pub outcome: Arc<Outcome>,
    pub cached: bool,
    pub locations: [Location; 2],
    /// Where undefined behaviour happens.
    pub undefined_at: Option<Location>,
    pub public: bool,
    /// For a violation: where it happens, and then each call on the way there.
    pub path: Vec<Location>,
    /// For a private function, the pairs that reach it.
    pub callers: Vec<String>,
    pub answer: Callers,
    /// Whether it is private, and code with no verdict can reach it.
    pub is_exposed: bool,
    /// Whether its own text changed.
    pub edited: bool,
    pub causes: Causes,
    /// Whether the text report only counts it, among the callers of its causes.
    pub is_folded: bool,
    /// Whether it was folded when it arrived, and must be shown after all.
    pub is_late: bool,
    /// How its comparison is built, if the user did not name it.
    pub variant: Option<String>,
    /// The build that its verdict comes from.
    pub variation: Variation,
    /// That build's comparison, unless the verdict is from an earlier run.
    pub comparison: Option<Comparison>,
    /// What `veq accept` has recorded about it.
    pub standing: Standing,
    /// Changes with either side's code.
    pub code: Key,
    pub(super) order: usize,
}

/// The edited items that a task reaches, other than itself.
#[derive(Clone, Debug, Default)]
pub struct Causes {
    pub all: Vec<String>,
    /// Those that are neither accepted nor known to be proved.
    pub open: Vec<String>,
    /// One that is accepted.
    pub accepted: Option<String>,
    /// Those under which the text report counts it: the refuted ones if it is refuted, and no helper
    /// of one side alone if there is any other.
    pub named: Vec<String>,
}

impl Entry {
    pub fn new(
        name: &TaskName,
        outcome: Arc<Outcome>,
        cached: bool,
        planned: &Planned,
        roots: &[Root; 2],
        standing: Standing,
    ) -> Entry {
        let locate = |side: Side, place: &Place| {
            let position = Position {
                file: place.file.clone().into(),
                line: place.line as usize,
                column: place.column.max(1) as usize,
            };
            roots[side as usize].locate(&position)
        };
        let undefined_at = match &outcome.verdict {
            Verdict::Undefined {
                side,
                place: Some(place),
                ..
            } => Some(locate(*side, place)),
            _ => None,
        };
        let path = outcome
            .path
            .iter()
            .map(|place| locate(Side::New, place))
            .collect();
        let causes = planned.because_of.iter();
        let causes = causes.filter(|cause| name.sequences || **cause != name.name);
        Entry {
            name: name.clone(),
            outcome,
            cached,
            locations: [0, 1].map(|side| roots[side].locate(&planned.positions[side])),
            undefined_at,
            public: planned.public,
            path,
            callers: planned.callers.clone(),
            answer: Callers::Confirm,
            is_exposed: false,
            edited: planned.edited,
            causes: Causes {
                all: causes.cloned().collect(),
                ..Causes::default()
            },
            is_folded: false,
            is_late: false,
            variant: None,
            variation: Variation::default(),
            comparison: None,
            standing,
            code: planned.code,
            order: planned.order,
        }
    }

    /// Looks up which of its causes are accepted, as they are in this plan. `helpers` has the private
    /// functions of one side alone, which only an edited function can call.
    pub fn weigh_causes(
        &mut self,
        plan: &Plan,
        helpers: &HashSet<&str>,
        standing: impl Fn(&TaskName) -> Standing,
    ) {
        let task = |cause: &String| TaskName {
            sequences: false,
            name: cause.clone(),
        };
        let pairs = self.causes.all.iter().filter_map(|it| plan.get(&task(it)));
        let reached: HashSet<&String> = pairs.flat_map(|planned| &planned.because_of).collect();
        for cause in &self.causes.all {
            if helpers.contains(cause.as_str()) && reached.contains(cause) {
                continue;
            }
            self.causes.named.push(cause.clone());
            if standing(&task(cause)).is_accepted() {
                self.causes.accepted = Some(cause.clone());
            } else {
                self.causes.open.push(cause.clone());
            }
        }
        self.inherit_acceptance();
    }

    /// A caller that differs only through accepted causes is accepted with them.
    pub(super) fn inherit_acceptance(&mut self) {
        if let Some(cause) = &self.causes.accepted
            && self.causes.open.is_empty()
            && !self.edited
            && !self.is_accepted()
            && matches!(self.outcome.verdict, Verdict::Different(_))
        {
            let reason = Some(format!("it differs only through `{cause}`"));
            self.standing = Standing::Accepted { reason };
        }
    }

    /// Whether it is the same code on both sides, and nobody edited it.
    pub fn is_unchanged(&self) -> bool {
        let outcome = &self.outcome;
        outcome.verdict == Verdict::Proved
            && outcome.component == Some(Component::Identical)
            && !self.edited
    }

    /// What its callers make of a private function, to follow its name.
    pub fn privacy(&self) -> Option<&'static str> {
        match self.answer {
            Callers::Confirm => None,
            Callers::Excuse => Some("is private, and its callers' verdicts answer for it"),
            Callers::LeaveOpen if self.is_exposed => {
                Some("is private, but code that has no verdict can reach it")
            }
            Callers::LeaveOpen => {
                Some("is private, and its callers neither show the difference nor rule it out")
            }
        }
    }

    /// The verdict's word in every format.
    pub fn verdict(&self) -> &'static str {
        self.outcome.word(&self.outcome.verdict)
    }

    pub fn is_accepted(&self) -> bool {
        self.outcome.verdict.is_refuted() && self.standing.is_accepted()
    }

    /// What to tell users about its acceptance.
    pub fn acceptance(&self) -> Option<String> {
        match &self.standing {
            Standing::Lapsed => {
                Some("its acceptance has lapsed, as the code has changed since".into())
            }
            Standing::Accepted { reason } if self.is_accepted() => Some(match reason {
                Some(reason) => format!("accepted as intended: {reason}"),
                None => "accepted as intended".into(),
            }),
            _ => None,
        }
    }

    /// The exit code that this entry alone would give.
    pub fn status(&self, required: Requirement) -> Status {
        let reached = match self.outcome.verdict {
            _ if self.answer == Callers::Excuse || self.is_accepted() => return Status::Passed,
            _ if self.answer == Callers::LeaveOpen => return Status::Inconclusive,
            Verdict::Different(_) | Verdict::Undefined { .. } => return Status::Refuted,
            Verdict::Vacuous { .. } | Verdict::Unknown { .. } => return Status::Inconclusive,
            Verdict::Proved => Requirement::Proved,
            Verdict::Bounded { .. } => Requirement::Bounded,
            Verdict::Tested => Requirement::Tested,
        };
        if reached >= required {
            Status::Passed
        } else {
            Status::Inconclusive
        }
    }

    /// Why a verdict is `vacuous`, `unknown` or `undefined`.
    pub fn reason(&self) -> Option<String> {
        match &self.outcome.verdict {
            Verdict::Vacuous { clause } if self.outcome.claim == Some(ClaimKind::Harness) => {
                Some(format!("no run gets past `{clause}`"))
            }
            Verdict::Undefined { .. } if self.outcome.claim.is_some() => None,
            Verdict::Vacuous { clause } => {
                Some(format!("no input meets the precondition: `{clause}`"))
            }
            Verdict::Unknown {
                reason,
                suspect: false,
            } if self.outcome.claim.is_none()
                && self.outcome.component == Some(Component::Pbt)
                && !reason.contains("; ") =>
            {
                Some(format!(
                    "{reason}; raise --timeout, or steer the inputs with a precondition or a `verieasy_new`"
                ))
            }
            Verdict::Unknown { reason, .. } => Some(reason.clone()),
            Verdict::Undefined { side, what, .. } => {
                Some(format!("{side} has undefined behaviour: {what}"))
            }
            _ => None,
        }
    }
}
