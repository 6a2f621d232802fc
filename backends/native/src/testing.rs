//! The `pbt` component: starts searches, looks into whatever ends one, and gives the verdict.

use crate::Settings;
use crate::domain::{Domain, SIZE_LIMIT};
use crate::examine::{Examiner, Finding, Suspicion};
use crate::journal::{Journal, MOST_STEPS};
use crate::node::weight;
use crate::outcome::Agreement;
use crate::protocol;
use crate::runner::{Judgement, is_invariant};
use crate::sandbox::{Death, Inside, Resource, Room, Sandbox, Shared};
use crate::search::{self, Orders, Report, Search, has_evidence};
use crate::tally::Tally;
use crate::worker::Bench;
use std::io;
use std::time::{Duration, Instant};
use veq_core::{Case, Component, Counterexample, Evidence, Harness, Verdict};

pub fn test(bench: &mut Bench, mut settings: Settings) -> io::Result<Evidence> {
    let harness = bench.harness.clone();
    let domain = Domain::new(&harness.shapes);
    if let Some(reason) = refusal(&harness, &domain) {
        return Ok(Evidence::new(Component::Pbt, Verdict::unknown(reason)));
    }
    settings
        .first
        .retain(|case| harness.admits(case) && (1..=MOST_STEPS).contains(&case.steps.len()));
    let target = settings.cases.clamp(
        1,
        if settings.burst {
            BURST_CASES
        } else {
            u64::MAX
        },
    );
    let mut run = Run {
        harness: &harness,
        domain: &domain,
        settings: &settings,
        orders: Orders {
            target,
            enumeration: 0,
            least_time: settings.case_timeout.min(LEAST_TIME),
            most_time: Duration::MAX,
            may_skip_invariants: true,
            reports_hidden: true,
            reports_doubts: true,
            reports_witness: true,
        },
        tally: Shared::new(Tally::default())?,
        journal: Journal::new()?,
        witness: None,
        counterexample: None,
        suspicion: None,
        lightest_unfinished: usize::MAX,
        looks: [0; 2],
    };
    let count = domain.count_cases(&harness);
    if count <= target {
        run.orders.enumeration = count * if harness.hash_seeds { 32 } else { 1 };
    }
    run.search(bench)?;
    // Where nothing could be compared, a domain of modest size is still worth going through.
    let is_open =
        run.counterexample.is_none() && run.suspicion.is_none() && run.tally.timeouts == 0;
    if is_open
        && !settings.burst
        && run.tally.cases.compared == 0
        && run.orders.enumeration == 0
        && count <= 1 << 17
    {
        *run.tally = Tally {
            given: run.tally.given,
            ..Tally::default()
        };
        (run.orders.enumeration, run.orders.most_time) = (count, Duration::from_millis(500));
        run.search(bench)?;
    }
    Ok(run.evidence(bench))
}

const BURST_CASES: u64 = 256;
/// The time that any call is given at first.
const LEAST_TIME: Duration = Duration::from_millis(10);
/// How much more time an input gets before one side is said not to finish on it.
const GENEROSITY: u32 = 100;

struct Run<'a> {
    harness: &'a Harness,
    domain: &'a Domain<'a>,
    settings: &'a Settings,
    orders: Orders,
    tally: Shared<Tally>,
    journal: Shared<Journal>,
    witness: Option<Case>,
    counterexample: Option<Counterexample>,
    suspicion: Option<String>,
    /// The least weight of an input that was looked into for not finishing.
    lightest_unfinished: usize,
    /// How many such inputs were run on each side alone, and how many of those were shrunk.
    looks: [u32; 2],
}

impl Run<'_> {
    fn search(&mut self, bench: &mut Bench) -> io::Result<()> {
        let mut mishaps = 0;
        while self.counterexample.is_none() {
            let (report, sandbox) = self.search_once(bench)?;
            let in_user_code = sandbox.is_in_user_code();
            let lost = sandbox.cpu_time().saturating_sub(self.tally.round_began);
            drop(sandbox);
            match report {
                Ok(Report::Done | Report::Witness(_)) => break,
                Ok(Report::Slow) => drop(bench.optimise()),
                Ok(Report::Differs { case, admitted }) => {
                    self.on_difference(bench, &case, admitted)
                }
                Err(_) if bench.budget.is_spent() => break,
                Err(death) if in_user_code => self.on_death(bench, death, lost),
                Err(death) => {
                    mishaps += 1;
                    self.tally.cases.set_aside += 1;
                    if mishaps > 20 {
                        return Err(io::Error::other(format!(
                            "the search {death} outside the code under test"
                        )));
                    }
                }
            }
        }
        Ok(())
    }

    fn search_once(&mut self, bench: &Bench) -> io::Result<(Result<Report, Death>, Sandbox)> {
        let work = |inside: &Inside| {
            let (tally, journal) = (&mut *self.tally, &mut *self.journal);
            let mut search = Search::new(
                bench,
                self.domain,
                self.settings,
                self.orders,
                tally,
                journal,
                inside,
            );
            let _ = protocol::send(inside.socket, &search.run());
        };
        let mut sandbox = Sandbox::start(Room::NORMAL, self.harness.prints, work)?;
        loop {
            match sandbox.receive(bench.budget.deadline + Duration::from_millis(50)) {
                Ok(Report::Witness(case)) => {
                    self.orders.reports_witness = false;
                    self.witness = Some(case);
                }
                report => return Ok((report, sandbox)),
            }
        }
    }

    fn on_difference(&mut self, bench: &Bench, case: &Case, admitted: bool) {
        let examiner = Examiner::new(
            bench,
            self.call_time(bench).max(self.settings.case_timeout) * 2,
        );
        let judgement = examiner.judge(case).0;
        let finding = match judgement.agreement {
            Agreement::Different | Agreement::Hidden => examiner.pursue(case, judgement),
            Agreement::Same | Agreement::BothPanicked => match examiner.confirm(case) {
                Finding::Cleared(_) if admitted || self.harness.hash_seeds => {
                    examiner.unrepeatable(case)
                }
                finding => finding,
            },
            _ => Finding::Cleared(judgement),
        };
        self.record(finding, case);
    }

    /// The user's code ended a sandbox, `lost` into a case.
    fn on_death(&mut self, bench: &mut Bench, death: Death, lost: Duration) {
        let (limit, began) = (self.call_time(bench), Instant::now());
        let clause = self
            .journal
            .checking
            .map(|(call, clause)| &self.harness.calls[call].clauses[clause]);
        let is_timeout = death == Death::Exhausted(Resource::Time);
        if is_timeout && clause.is_some_and(is_invariant) && bench.optimise() {
            return self.retry();
        }
        if is_timeout && self.allow_more_time(bench) {
            return self.retry();
        }
        let case = self
            .journal
            .read()
            .filter(|case| clause.is_none() && self.harness.admits(case));
        match (case, death) {
            (Some(case), Death::Exhausted(_)) => self.on_exhaustion(bench, &case, limit),
            (Some(case), _) => {
                let examiner = Examiner::new(bench, limit.max(self.settings.case_timeout));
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
        let time = if matches!(death, Death::Exhausted(_)) {
            lost.max(limit)
        } else {
            began.elapsed()
        };
        self.tally.charge(time);
        self.tally.pace.charge(time);
        self.tally.timeouts += u64::from(matches!(death, Death::Exhausted(_)));
        match self.tally.timeouts {
            // Drawing at random can avoid the slow inputs, which an enumeration cannot.
            3 if self.domain.count_cases(self.harness) > 8 => self.orders.enumeration = 0,
            8 if self.tally.cases.compared > 8 => {
                self.orders.least_time = self.orders.least_time.min(Duration::from_millis(2))
            }
            _ => {}
        }
    }

    /// Raises the limit on time if every input seems to need more, and says whether it did.
    fn allow_more_time(&mut self, bench: &mut Bench) -> bool {
        let Tally {
            cases,
            enumerated,
            drawn,
            timeouts,
            ..
        } = *self.tally;
        let is_lone = self.orders.enumeration > 0 && self.domain.count_cases(self.harness) <= 8;
        let is_given = enumerated + drawn == 0;
        let is_first = cases.compared + cases.both_panicked == 0 && enumerated + drawn <= 4;
        if !(is_lone || (is_given || is_first) && timeouts == 0) {
            return false;
        }
        let most = match self.settings.burst {
            true => self.settings.case_timeout.min(4 * LEAST_TIME),
            false => self.settings.case_timeout,
        };
        let least = self.orders.least_time;
        if !self.settings.burst && least >= most.min(16 * LEAST_TIME) && bench.optimise() {
            return true;
        }
        // If even the most is not enough, this input is no guide to the others.
        self.orders.least_time = most.min(if least < most { least * 4 } else { LEAST_TIME });
        least < most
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
    fn on_exhaustion(&mut self, bench: &mut Bench, case: &Case, limit: Duration) {
        self.tally.cases.set_aside += 1;
        let is_lighter = weight(case) < self.lightest_unfinished;
        let [judged, shrunk] = self.looks;
        let is_due = judged < 4 && shrunk == 0 || is_lighter && judged < 16 && shrunk < 4;
        if self.settings.burst || self.suspicion.is_some() || !is_due {
            return;
        }
        self.looks[0] += 1;
        self.lightest_unfinished = self.lightest_unfinished.min(weight(case));
        let examiner = Examiner::new(bench, limit);
        let mut judgement = examiner.judge(case).0;
        let mut case = case.clone();
        let short = (self.tally.typical_time() * 8)
            .max(Duration::from_millis(2))
            .min(limit);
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
                self.settings.case_timeout
            } else {
                short
            } * GENEROSITY;
            let time = most
                .min(bench.budget.remaining().mul_f32(0.8))
                .max(short * GENEROSITY);
            let examiner = Examiner::new(bench, time);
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

    fn record(&mut self, finding: Finding, case: &Case) {
        match finding {
            Finding::Different(counterexample) => self.counterexample = Some(counterexample),
            Finding::Suspect(suspicion, reason) => {
                self.suspicion.get_or_insert(reason);
                self.tally.cases.set_aside += 1;
                // A counterexample would say more, so the search goes on for a while.
                let more = match suspicion {
                    Suspicion::Unstable => Duration::ZERO,
                    _ => Duration::from_millis(500),
                };
                self.orders.most_time = self
                    .orders
                    .most_time
                    .min((self.tally.time + more).saturating_sub(Duration::from_nanos(1)));
                self.orders.reports_doubts &= suspicion != Suspicion::Doubt;
                self.orders.reports_hidden &= suspicion != Suspicion::Hidden;
            }
            Finding::Cleared(Judgement {
                step,
                agreement,
                doubt,
            }) => match (agreement, doubt) {
                (Agreement::Excluded(_), _) => {
                    self.tally.cases.rejected += 1;
                    self.orders.may_skip_invariants = false;
                }
                (Agreement::Same, None) => {
                    self.tally.note_compared(case.steps[step].call);
                    self.witness.get_or_insert_with(|| case.clone());
                }
                (Agreement::BothPanicked, _) => self.tally.cases.both_panicked += 1,
                (Agreement::Incomparable(reason), _) => {
                    self.tally.incomparable = Some(reason);
                    self.tally.cases.set_aside += 1;
                }
                _ => self.tally.cases.set_aside += 1,
            },
        }
    }

    fn call_time(&self, bench: &Bench) -> Duration {
        search::limits(bench.optimised, self.settings, &self.orders, &self.tally).call[0]
    }

    fn evidence(mut self, bench: &Bench) -> Evidence {
        let facts = self.facts();
        let tally = &mut *self.tally;
        if tally.cases.compared == 0 && tally.undecided > 0 {
            (tally.cases.compared, tally.calls_compared) = (tally.undecided, u128::MAX);
        } else {
            tally.cases.set_aside += tally.undecided;
        }
        let verdict = match (self.counterexample.take(), self.suspicion.take()) {
            (Some(counterexample), _) => Verdict::Different(counterexample),
            (_, Some(reason)) => Verdict::Unknown {
                reason,
                suspect: true,
            },
            _ if has_evidence(self.harness, &self.tally) => Verdict::Tested,
            _ => self.without_evidence(),
        };
        Evidence {
            component: Component::Pbt,
            verdict,
            seconds: bench.started.elapsed().as_secs_f64(),
            cases: Some(self.tally.cases),
            witness: self.witness,
            facts,
        }
    }

    fn is_exhausted(&self) -> bool {
        self.tally.enumerated >= self.domain.count_cases(self.harness)
            && self.tally.cases.set_aside == 0
    }

    fn without_evidence(&self) -> Verdict {
        let Tally {
            cases,
            obstacle,
            doubt,
            ..
        } = *self.tally;
        let text = |(call, clause): (usize, usize)| &self.harness.calls[call].clauses[clause].text;
        let is_obstructed = cases.both_panicked == 0
            && (cases.set_aside == 0 || cases.set_aside * 4 < cases.rejected);
        Verdict::unknown(match obstacle.filter(|_| is_obstructed) {
            Some((call, _)) if self.is_exhausted() && doubt.is_none() => {
                return Verdict::Vacuous {
                    clause: text((call, self.tally.last_broken)).clone(),
                };
            }
            Some(obstacle) => format!(
                "no input met the clause `{}` in {} tries",
                text(obstacle),
                cases.rejected
            ),
            None if cases.both_panicked > 0 => format!(
                "both sides panicked on all {} inputs that were run, so no results were compared",
                cases.both_panicked
            ),
            None if cases.set_aside > 0 => match (self.tally.incomparable, doubt) {
                (Some(reason), _) => reason.into(),
                (_, Some(doubt)) => format!(
                    "the clause `{}` could not be decided for any input",
                    text(doubt)
                ),
                _ => format!(
                    "all {} inputs ran out of time, stack or memory",
                    cases.set_aside
                ),
            },
            None if cases.rejected > 0 => {
                "`verieasy_new` panicked on both sides for every input".into()
            }
            None => "time ran out before any input was compared".into(),
        })
    }

    fn facts(&self) -> Vec<(String, String)> {
        let (tally, mut facts) = (&*self.tally, Vec::new());
        let mut add = |label: &str, text: String| facts.push((label.to_string(), text));
        if self.is_exhausted() && self.counterexample.is_none() {
            add(
                "exhaustive",
                format!(
                    "all {} inputs were tried",
                    self.domain.count_cases(self.harness)
                ),
            );
        }
        for (index, call) in self.harness.calls.iter().enumerate() {
            for (number, clause) in call.clauses.iter().enumerate() {
                let cause = match &clause.entry {
                    Err(reason) => format!("could not be translated ({reason})"),
                    Ok(_) if tally.undecided > 0 && tally.doubt == Some((index, number)) => {
                        format!(
                            "was undecided for {} inputs on which the sides agreed",
                            tally.undecided
                        )
                    }
                    Ok(_) => continue,
                };
                add(
                    "unchecked clause",
                    format!(
                        "`{}` {cause}; those inputs met the other clauses",
                        clause.text
                    ),
                );
            }
        }
        if let Some(reason) = tally.incomparable {
            add("set aside", format!("on some inputs {reason}"));
        }
        if tally.unchecked > 0 {
            let Tally {
                states, unchecked, ..
            } = tally;
            add(
                "states",
                format!(
                    "costly clauses were checked on {states} states; the sides also agreed on {unchecked} cases, not counted, for which they were skipped"
                ),
            );
        }
        if self.harness.sequences {
            add(
                "sequences",
                format!(
                    "{}; each call that was compared counts as a case",
                    tally.rounds
                ),
            );
            let calls = self.harness.calls.iter().enumerate();
            let missed: Vec<&str> = calls
                .filter(|(index, _)| !tally.has_compared(*index))
                .map(|(_, call)| &call.name[..])
                .collect();
            if !missed.is_empty() && self.counterexample.is_none() {
                add("never compared", missed.join(", "));
            }
        }
        facts
    }
}

/// Why no input can be made for a harness, if none can.
fn refusal(harness: &Harness, domain: &Domain) -> Option<String> {
    let receiver = harness.receiver.as_ref().map(|receiver| receiver.input);
    let inputs = || harness.calls.iter().map(|call| call.input);
    if receiver.is_some_and(|id| domain.size(id).is_none())
        || inputs().all(|id| domain.size(id).is_none())
    {
        return Some("a parameter's type has no values, so the function cannot be called".into());
    }
    let shapes = inputs()
        .chain(receiver)
        .flat_map(|id| harness.shapes.reachable(id));
    let largest = shapes.filter_map(|id| domain.size(id)).max()?;
    (largest > SIZE_LIMIT).then(|| {
        format!(
            "an input would take {} MiB to generate, and the limit is {} MiB",
            largest.div_ceil(1 << 20),
            SIZE_LIMIT >> 20
        )
    })
}
