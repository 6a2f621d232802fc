//! Judges single cases with each side in a sandbox of its own: confirms, shrinks and reports.

use crate::domain::Domain;
use crate::instance::{Ending, Remote};
use crate::outcome::{self, Agreement, Outcome};
use crate::runner::{Judgement, Limits, Runner};
use crate::sandbox::{Resource, Room};
use crate::shrink::shrink;
use crate::worker::Bench;
use veq_core::work::Work;
use veq_core::work::native::{
    EXAMINED_CLAUSE, LEAST_CALL, LEAST_SHRINKING, MOST_SHRINKING, OVERTIME, REPLAYED_CALLS,
};
use veq_core::{Case, Counterexample, Replayed, Side};

/// What a closer look at one case showed.
pub enum Finding {
    Different(Counterexample),
    /// Something speaks against the pair, but it is no counterexample.
    Suspect(Suspicion, String),
    /// Nothing against the pair.
    Cleared(Judgement),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Suspicion {
    /// The sides differ on an input that a clause might exclude.
    Doubt,
    /// The sides differ under a private field.
    Hidden,
    /// A side disagrees with itself.
    Unstable,
    /// One side alone does not finish.
    Unfinished,
}

/// Runs a case for another backend.
pub fn replay(bench: &mut Bench, case: &Case) -> Replayed {
    let [mut limit, longest] = REPLAYED_CALLS;
    loop {
        let examiner = Examiner::new(bench, limit.min(bench.meter.remaining()).max(LEAST_CALL));
        let (judgement, outcomes) = examiner.judge(case);
        let finding = match judgement.agreement {
            Agreement::Unfinished(_, Resource::Time) if limit < longest => {
                bench.optimise();
                limit = longest;
                continue;
            }
            Agreement::Different | Agreement::Hidden => examiner.pursue(case, judgement),
            Agreement::Same if bench.harness.hash_seeds => examiner.confirm(case),
            _ => Finding::Cleared(judgement),
        };
        let Judgement {
            step,
            agreement,
            doubt,
        } = match finding {
            Finding::Different(counterexample) => return Replayed::Different(counterexample),
            Finding::Suspect(_, reason) => return Replayed::Suspect(reason),
            Finding::Cleared(judgement) => judgement,
        };
        return match (agreement, doubt) {
            (Agreement::Excluded(clause), _) => Replayed::Excluded { step, clause },
            (Agreement::NoInput, _) => {
                Replayed::Undecided("`verieasy_new` panics on both sides".into())
            }
            (_, Some(doubt)) => Replayed::Undecided(examiner.explain_doubt(doubt)),
            (Agreement::Same | Agreement::BothPanicked, _) => Replayed::Same,
            (Agreement::Unfinished(Some(side), _), _) => Replayed::Unfinished {
                side,
                other: examiner.show(case, step, &outcomes[side.other() as usize]),
            },
            (Agreement::Incomparable(reason), _) => Replayed::Undecided(reason.into()),
            _ => Replayed::Undecided("neither side finishes".into()),
        };
    }
}

pub struct Examiner<'a> {
    bench: &'a Bench<'a>,
    /// The work that one call may do.
    limit: Work,
    /// The reading of the meter past which nothing is run.
    deadline: Work,
}

/// With two equally likely outcomes, a side repeats itself this often once in 10^19 tries.
const HASH_SEED_REPEATS: usize = 64;

impl<'a> Examiner<'a> {
    pub fn new(bench: &'a Bench<'a>, limit: Work) -> Examiner<'a> {
        let deadline = bench.meter.end.max(bench.meter.now()) + OVERTIME;
        Examiner {
            bench,
            limit,
            deadline,
        }
    }

    /// Runs a case once, in fresh sandboxes with plenty of room.
    pub fn judge(&self, case: &Case) -> (Judgement, [Outcome; 2]) {
        let mut runner = self.runner([Room::GENEROUS; 2]);
        (runner.judge(case), runner.outcomes)
    }

    /// Shrinks and confirms a case on which the sides have just been judged to differ.
    pub fn pursue(&self, case: &Case, judgement: Judgement) -> Finding {
        let mut case = case.clone();
        case.steps.truncate(judgement.step + 1);
        // A shrunk case might show a side's own variation too seldom for it to be seen.
        if self.bench.harness.hash_seeds
            && let unstable @ Finding::Suspect(Suspicion::Unstable, _) = self.confirm(&case)
        {
            return unstable;
        }
        let is_kept = |found: Judgement| {
            let differs = [judgement.agreement, Agreement::Different].contains(&found.agreement);
            differs && (found.doubt.is_none() || judgement.doubt.is_some())
        };
        // Most shrunk cases keep the invariants, so those are checked for each attempt only if not.
        for skips_invariants in [true, false] {
            let mut runner = self.runner([Room::NORMAL; 2]);
            runner.skips_invariants = skips_invariants;
            let started = self.bench.meter.now();
            runner.judge(&case);
            let limit = (self.bench.meter.since(started) * 4)
                .max(LEAST_CALL)
                .min(self.limit);
            (runner.limits.call, runner.limits.clause) = ([limit; 2], limit);
            let shrunk = self.shrink(&case, 6, |case| is_kept(runner.judge(case)));
            match self.confirm(&shrunk) {
                Finding::Cleared(_) => {}
                Finding::Suspect(Suspicion::Doubt, _) if judgement.doubt.is_none() => {}
                finding => return finding,
            }
        }
        match self.confirm(&case) {
            Finding::Cleared(Judgement {
                agreement: Agreement::Same | Agreement::BothPanicked,
                ..
            }) => self.unrepeatable(&case),
            finding => finding,
        }
    }

    /// Runs a case several times afresh, and reports a difference only if each side repeats itself.
    pub fn confirm(&self, case: &Case) -> Finding {
        let harness = &*self.bench.harness;
        let (judgement, outcomes) = self.judge(case);
        if !matches!(
            judgement.agreement,
            Agreement::Same | Agreement::Different | Agreement::Hidden
        ) {
            return Finding::Cleared(judgement);
        }
        let mut case = case.clone();
        case.steps.truncate(judgement.step + 1);
        // A private difference is reported for its own step, though later ones were run.
        let outcomes = if judgement.agreement == Agreement::Hidden {
            self.judge(&case).1
        } else {
            outcomes
        };
        let call = &harness.calls[case.steps[judgement.step].call];

        // A fork inherits its addresses, so these move the heap for code that depends on them.
        let _ballast =
            std::hint::black_box([24, 40, 72, 136, 1032, 70_000].map(|size| vec![1u8; size]));
        let mut runner = self.runner([Room::GENEROUS; 2]);
        runner.skips_invariants = true;
        for _ in 0..if harness.hash_seeds {
            HASH_SEED_REPEATS
        } else {
            1
        } {
            let again = runner.judge(&case);
            if let Agreement::Unfinished(..) = again.agreement {
                return Finding::Cleared(again);
            }
            if again.step != judgement.step {
                return self.unrepeatable(&case);
            }
            for (side, (first, second)) in
                Side::BOTH.iter().zip(outcomes.iter().zip(&runner.outcomes))
            {
                if !first.repeats(second, harness, call) {
                    let [first, second] =
                        [first, second].map(|outcome| outcome::show(harness, call, outcome));
                    let cause = if harness.hash_seeds {
                        "; it may depend on the order of a hash map or set"
                    } else {
                        ""
                    };
                    let input = self.on_input(&case);
                    let reason = format!(
                        "the {side} side is not deterministic: {input} it {first}, and then {second}{cause}"
                    );
                    return Finding::Suspect(Suspicion::Unstable, reason);
                }
            }
        }

        let shown = outcomes
            .each_ref()
            .map(|outcome| outcome::show(harness, call, outcome));
        let place = outcome::locate(harness, call, &outcomes);
        let (input, [old, new]) = (self.on_input(&case), &shown);
        match (judgement.agreement, judgement.doubt) {
            (Agreement::Same, _) => Finding::Cleared(judgement),
            (_, Some(doubt)) => {
                let doubt = self.explain_doubt(doubt);
                Finding::Suspect(
                    Suspicion::Doubt,
                    format!("{input} old {old} and new {new}, but {doubt}"),
                )
            }
            (Agreement::Hidden, _) => {
                let place = place.unwrap_or_default();
                let advice = "give the type a `verieasy_get` that returns what callers can observe";
                Finding::Suspect(
                    Suspicion::Hidden,
                    format!("the sides differ only in a private field: {input} {place}; {advice}"),
                )
            }
            _ => Finding::Different(Counterexample {
                input: harness.show_input(&case),
                // Two panics' messages may differ too, though that is not the difference.
                detail: place.filter(|_| {
                    old.len().max(new.len()) > 72 || outcomes[0].call.ending != Ending::Returned
                }),
                outcomes: shown,
                case,
            }),
        }
    }

    /// The simplest case like this one on which `side` alone exhausts a hundredth of the generous
    /// room, or `limit`. If its needs merely grow with its input, it will finish there when let.
    pub fn shrink_unfinished(
        &self,
        case: &Case,
        side: Side,
        resource: Resource,
        limit: Work,
    ) -> Case {
        let mut rooms = [Room::NORMAL; 2];
        if resource != Resource::Time {
            rooms[side as usize] = Room::TIGHT;
        }
        let mut runner = self.runner(rooms);
        if resource == Resource::Time {
            runner.limits.call[side as usize] = limit;
        }
        self.shrink(case, 2, |case| matches!(runner.judge(case).agreement, Agreement::Unfinished(Some(found), _) if found == side))
    }

    /// The sides differed on this case once, and did not when it was run again.
    pub fn unrepeatable(&self, case: &Case) -> Finding {
        let input = self.on_input(case);
        let cause = "an outcome depends on chance or on earlier calls";
        Finding::Suspect(
            Suspicion::Unstable,
            format!(
                "the sides are not deterministic: they differed {input} but not every time, so {cause}"
            ),
        )
    }

    pub fn show(&self, case: &Case, step: usize, outcome: &Outcome) -> String {
        let harness = &self.bench.harness;
        outcome::show(harness, &harness.calls[case.steps[step].call], outcome)
    }

    /// Such as `on n = 7`.
    pub fn on_input(&self, case: &Case) -> String {
        let input = self.bench.harness.show_input(case).into_iter();
        let input: Vec<String> = input
            .map(|(name, value)| format!("{name} = {}", outcome::cut(value)))
            .collect();
        if input.is_empty() {
            "with no arguments".into()
        } else {
            format!("on {}", input.join(", "))
        }
    }

    pub fn explain_doubt(&self, (call, clause): (usize, usize)) -> String {
        let clause = &self.bench.harness.calls[call].clauses[clause];
        match &clause.entry {
            Ok(_) => format!(
                "the clause `{}` is undecided there, as a value is unspecified or it passes a limit, such as 2^26 steps",
                clause.text
            ),
            Err(reason) => format!(
                "the clause `{}` could not be translated ({reason})",
                clause.text
            ),
        }
    }

    fn shrink(&self, case: &Case, passes: usize, mut keeps: impl FnMut(&Case) -> bool) -> Case {
        let harness = &self.bench.harness;
        let meter = &self.bench.meter;
        let share = (meter.remaining() / 2).clamp(LEAST_SHRINKING, MOST_SHRINKING);
        let deadline = self.deadline.min(meter.now() + share);
        shrink(
            harness,
            &Domain::new(&harness.shapes),
            case.clone(),
            passes,
            &|| meter.now() >= deadline,
            &mut keeps,
        )
    }

    fn runner(&self, rooms: [Room; 2]) -> Runner<'a, Remote<'a>> {
        let Bench {
            harness,
            sides,
            meter,
            ..
        } = self.bench;
        let sides = [0, 1].map(|side| {
            Remote::new(
                &sides[side],
                rooms[side],
                harness.prints,
                meter,
                self.deadline,
            )
        });
        let limits = Limits {
            call: [self.limit; 2],
            clause: self.limit.max(EXAMINED_CLAUSE),
            invariant: Work::MAX,
        };
        Runner::new(harness, sides, limits, meter)
    }
}
