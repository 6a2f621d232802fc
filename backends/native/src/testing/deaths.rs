//! What to do when the user's code ends a search's sandbox.

use super::Run;
use crate::examine::{Examiner, Finding, Suspicion};
use crate::node::weight;
use crate::outcome::Agreement;
use crate::runner::is_invariant;
use crate::sandbox::{Death, Resource};

use crate::worker::Bench;
use veq_core::Case;
use veq_core::work::Work;
use veq_core::work::native::{HURRIED_CALL, LEAST_CALL, LONGEST_CALL, LONGEST_FIRST_CALL};

/// How much more work an input gets before one side is said not to finish on it.
const GENEROSITY: u64 = 100;
/// In a domain this small, no input is given up lightly.
const FEW_CASES: u64 = 8;

impl Run<'_> {
    /// The user's code ended a sandbox.
    pub(super) fn on_death(&mut self, bench: &mut Bench, death: Death) {
        let limit = self.call_limit(bench);
        let lost = bench.meter.since(self.tally.round_began);
        let clause = self
            .journal
            .checking
            .map(|(call, clause)| &self.harness.calls[call].clauses[clause]);
        let is_timeout = death == Death::Exhausted(Resource::Time);
        if is_timeout && clause.is_some_and(is_invariant) && bench.optimise() {
            return self.retry();
        }
        if is_timeout && self.allow_more(bench) {
            return self.retry();
        }
        match (self.last_case(), death) {
            (Some(case), Death::Exhausted(_)) => self.on_exhaustion(bench, &case, limit),
            (Some(case), _) => {
                let examiner = Examiner::new(bench, limit.max(self.settings.case_limit));
                let judgement = examiner.judge(&case).0;
                let is_reported = judgement.doubt.is_none() || self.orders.reports_doubts;
                let finding = match judgement.agreement {
                    Agreement::Different if is_reported => examiner.pursue(&case, judgement),
                    _ => Finding::Cleared(judgement),
                };
                self.record(finding, &case);
            }
            (None, _) => {
                self.tally.doubt = self.journal.checking.or(self.tally.doubt);
                self.tally.cases.set_aside += 1;
            }
        }
        let work = if matches!(death, Death::Exhausted(_)) {
            lost.max(limit)
        } else {
            bench.meter.since(self.tally.round_began)
        };
        self.tally.work += work;
        // A death also costs a new sandbox, and yields no case.
        self.tally.pace.charge(work + LEAST_CALL);
        self.tally.timeouts += u64::from(matches!(death, Death::Exhausted(_)));
        if is_timeout && !self.tally.has_run() && !self.settings.burst {
            self.wait_longer(bench);
        }
        match self.tally.timeouts {
            // Drawing at random can avoid the slow inputs, which an enumeration cannot.
            3 if self.domain.count_cases(self.harness) > FEW_CASES => self.orders.enumeration = 0,
            8 if self.tally.cases.compared > 8 => {
                self.orders.least_call = self.orders.least_call.min(HURRIED_CALL)
            }
            _ => {}
        }
    }

    /// Whether the input that just ran out of time is worth another try, with more.
    fn allow_more(&mut self, bench: &mut Bench) -> bool {
        let is_few =
            self.orders.enumeration > 0 && self.domain.count_cases(self.harness) <= FEW_CASES;
        let is_given = self.tally.enumerated + self.tally.drawn == 0;
        let most = match self.settings.burst {
            true if !self.tally.has_run() || is_few || is_given => LEAST_CALL * 4,
            false if is_few || is_given => LEAST_CALL * 16,
            _ => return false,
        };
        self.raise_first_call(most) || is_few && !self.settings.burst && bench.optimise()
    }

    /// While no input finishes, each gets longer than the last, until it is clear that none will.
    fn wait_longer(&mut self, bench: &mut Bench) {
        let most = LONGEST_FIRST_CALL.min(bench.meter.remaining() / 4);
        if self.orders.first_call >= LEAST_CALL * 16 && bench.optimise() {
            return;
        }
        if !self.raise_first_call(most) && self.tally.timeouts > 4 {
            self.orders.most_work = Work::ZERO;
        }
    }

    fn raise_first_call(&mut self, most: Work) -> bool {
        let earlier = self.orders.first_call;
        self.orders.first_call = (earlier * 4)
            .min(most)
            .min(self.settings.case_limit)
            .max(earlier);
        self.orders.first_call > earlier
    }

    /// Takes back the round that was cut short.
    fn retry(&mut self) {
        let tally = &mut *self.tally;
        tally.rounds -= 1;
        match (
            self.orders.enumeration > 0 && tally.enumerated > 0,
            tally.drawn > 0,
        ) {
            (true, _) => tally.enumerated -= 1,
            (_, true) => tally.drawn -= 1,
            _ => tally.given = tally.given.saturating_sub(1),
        }
    }

    /// Finds out whether one side alone never finishes, for the first few inputs and smaller ones.
    fn on_exhaustion(&mut self, bench: &mut Bench, case: &Case, limit: Work) {
        self.tally.cases.set_aside += 1;
        let is_lighter = weight(case) < self.lightest_unfinished;
        let [judged, shrunk] = self.looks;
        let is_due =
            judged < 4 && shrunk == 0 && (limit <= LEAST_CALL * 16 || self.tally.has_run())
                || is_lighter && judged < 16 && shrunk < 4;
        if self.settings.burst || self.suspicion.is_some() || !is_due {
            return;
        }
        self.looks[0] += 1;
        self.lightest_unfinished = self.lightest_unfinished.min(weight(case));
        let examiner = Examiner::new(bench, limit);
        let mut judgement = examiner.judge(case).0;
        let mut case = case.clone();
        let short = (self.tally.typical_work() * 8).max(HURRIED_CALL).min(limit);
        match judgement.agreement {
            Agreement::Unfinished(Some(side), resource) => {
                self.looks[1] += 1;
                case = examiner.shrink_unfinished(&case, side, resource, short);
                self.lightest_unfinished = self.lightest_unfinished.min(weight(&case));
            }
            // A function with a single input is simply slow.
            Agreement::Unfinished(None, _) if self.domain.count_cases(self.harness) == 1 => {}
            Agreement::Different | Agreement::Hidden => {
                return self.record(examiner.pursue(&case, judgement), &case);
            }
            _ => return,
        }
        for is_last in [false, true] {
            if is_last {
                bench.optimise();
            }
            let most = if is_last {
                self.settings.case_limit
            } else {
                short
            };
            let generous = (most * GENEROSITY)
                .min(LONGEST_CALL)
                .min(bench.meter.remaining() / 5 * 4)
                .max(short * GENEROSITY);
            let examiner = Examiner::new(bench, generous);
            let outcomes;
            (judgement, outcomes) = examiner.judge(&case);
            match judgement.agreement {
                Agreement::Unfinished(_, Resource::Time | Resource::Stack) if !is_last => continue,
                Agreement::Unfinished(Some(side), _) => {
                    let [this, other] = [side, side.other()]
                        .map(|side| examiner.show(&case, judgement.step, &outcomes[side as usize]));
                    let doubt = judgement.doubt.map_or(String::new(), |doubt| {
                        format!("; {}", examiner.explain_doubt(doubt))
                    });
                    let reason = format!(
                        "{} the {side} side {this}, even with {GENEROSITY} times the room, while the {} side {other}{doubt}",
                        examiner.on_input(&case),
                        side.other()
                    );
                    self.record(Finding::Suspect(Suspicion::Unfinished, reason), &case);
                }
                Agreement::Different | Agreement::Hidden => {
                    self.record(examiner.confirm(&case), &case)
                }
                Agreement::Same if self.domain.count_cases(self.harness) == 1 => {
                    self.tally.cases.set_aside -= 1;
                    self.record(Finding::Cleared(judgement), &case);
                }
                _ => {}
            }
            return;
        }
    }

    /// The case that the sides were running when the sandbox died, unless it died in a clause.
    fn last_case(&self) -> Option<Case> {
        let is_whole = |case: &Case| !case.steps.is_empty() && self.harness.admits(case);
        self.journal
            .read()
            .filter(|case| self.journal.checking.is_none() && is_whole(case))
    }
}
