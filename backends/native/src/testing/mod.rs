//! The `pbt` component: starts searches, looks into whatever ends one, and gives the verdict.

mod deaths;
mod evidence;

use crate::Settings;
use crate::domain::{Domain, SIZE_LIMIT};
use crate::examine::{Examiner, Finding, Suspicion};
use crate::fuzz::Guide;
use crate::journal::{Journal, MOST_STEPS};

use crate::outcome::Agreement;
use crate::protocol::{self, Fault};
use crate::runner::Judgement;
use crate::sandbox::{Death, Inside, Room, Sandbox};
use crate::search::{self, Orders, Report, Search};
use crate::shared::Shared;
use crate::tally::Tally;
use crate::worker::Bench;
use veq_core::work::Work;
use veq_core::work::native::{AFTER_SUSPICION, LAST_CASE, LAST_ENUMERATION, LEAST_CALL};
use veq_core::{Case, Component, Counterexample, Evidence, Harness, Verdict};

pub fn test(bench: &mut Bench, settings: Settings) -> Result<Evidence, Fault> {
    let harness = bench.harness.clone();
    let domain = Domain::new(&harness.shapes);
    if let Some(reason) = refusal(&harness, &domain) {
        return Ok(Evidence::new(Component::Pbt, Verdict::unknown(reason)));
    }
    let (count, burst) = (domain.count_cases(&harness), settings.burst);
    let mut run = Run::new(&harness, &domain, settings)?;
    run.search(bench, None)?;
    // Where nothing could be compared, a domain of modest size is still worth going through.
    let is_open =
        run.counterexample.is_none() && run.suspicion.is_none() && run.tally.timeouts == 0;
    if is_open
        && !burst
        && run.tally.cases.compared == 0
        && run.orders.enumeration == 0
        && count <= 1 << 17
    {
        *run.tally = Tally {
            given: run.tally.given,
            ..Tally::default()
        };
        (run.orders.enumeration, run.orders.most_work) = (count, LAST_ENUMERATION);
        run.search(bench, None)?;
    }
    Ok(run.evidence())
}

const BURST_CASES: u64 = 256;

/// One run of `pbt` or `difffuzz`.
pub struct Run<'a> {
    harness: &'a Harness,
    domain: &'a Domain<'a>,
    pub settings: Settings,
    orders: Orders,
    pub tally: Shared<Tally>,
    journal: Shared<Journal>,
    witness: Option<Case>,
    counterexample: Option<Counterexample>,
    suspicion: Option<String>,
    /// The least weight of an input that was looked into for not finishing.
    lightest_unfinished: usize,
    /// How many such inputs were run on each side alone, and how many of those were shrunk.
    looks: [u32; 2],
}

impl<'a> Run<'a> {
    pub fn new(
        harness: &'a Harness,
        domain: &'a Domain<'a>,
        mut settings: Settings,
    ) -> Result<Run<'a>, Fault> {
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
            harness,
            domain,
            orders: Orders {
                target,
                enumeration: 0,
                least_call: settings.case_limit.min(LEAST_CALL),
                first_call: settings.case_limit.min(LEAST_CALL),
                most_work: Work::MAX,
                trusts_given: false,
                goes_on: true,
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
            settings,
        };
        let count = domain.count_cases(harness);
        if count <= target {
            run.orders.enumeration = count * if harness.hash_seeds { 32 } else { 1 };
        }
        Ok(run)
    }

    /// A burst that starts with cases that an earlier run admitted, and ends there unless it `goes_on`.
    pub fn again(
        harness: &'a Harness,
        domain: &'a Domain<'a>,
        settings: Settings,
        goes_on: bool,
    ) -> Result<Run<'a>, Fault> {
        let mut run = Run::new(
            harness,
            domain,
            Settings {
                burst: true,
                ..settings
            },
        )?;
        (run.orders.trusts_given, run.orders.goes_on) = (true, goes_on);
        Ok(run)
    }

    /// Whether another search could add nothing.
    pub fn is_over(&self) -> bool {
        self.counterexample.is_some()
            || self.orders.enumeration > 0
            || self.tally.work > self.orders.most_work
    }

    pub fn search(
        &mut self,
        bench: &mut Bench,
        mut guide: Option<&mut Guide>,
    ) -> Result<(), Fault> {
        let mut mishaps = 0;
        while self.counterexample.is_none() && bench.meter.fault().is_none() {
            let (report, sandbox) = self.search_once(bench, guide.as_deref_mut())?;
            let in_user_code = sandbox.is_in_user_code();
            drop(sandbox);
            match report {
                Ok(Report::Done | Report::Witness(_) | Report::Kept(_)) => break,
                Ok(Report::Slow) => drop(bench.optimise()),
                Ok(Report::Differs { case, admitted }) => {
                    self.on_difference(bench, &case, admitted)
                }
                Err(_) if bench.meter.is_spent() => {
                    // The input that was cut short may be the one that meets the precondition.
                    self.tally.enumerated = self.tally.enumerated.saturating_sub(1);
                    break;
                }
                Err(death) if in_user_code => self.on_death(bench, death),
                Err(death) => {
                    mishaps += 1;
                    self.tally.cases.set_aside += 1;
                    if mishaps > 20 {
                        return Err(Fault::Failed(format!(
                            "the search {death} outside the code under test"
                        )));
                    }
                }
            }
        }
        Ok(())
    }

    fn search_once(
        &mut self,
        bench: &Bench,
        mut guide: Option<&mut Guide>,
    ) -> Result<(Result<Report, Death>, Sandbox), Fault> {
        let work = |inside: &Inside| {
            let (tally, journal) = (&mut *self.tally, &mut *self.journal);
            let mut search = Search::new(
                bench,
                self.domain,
                &self.settings,
                self.orders,
                tally,
                journal,
                inside,
            );
            search.guide = guide.as_deref_mut();
            let _ = protocol::send(inside.socket, &search.run());
        };
        let deadline = bench.meter.end + LAST_CASE;
        let mut sandbox = Sandbox::start(
            &bench.meter,
            deadline,
            Room::NORMAL,
            self.harness.prints,
            work,
        )?;
        loop {
            match sandbox.receive() {
                Ok(Report::Witness(case)) => {
                    self.orders.reports_witness = false;
                    self.witness = Some(case);
                }
                Ok(Report::Kept(entry)) => {
                    if let Some(guide) = &mut guide {
                        guide.keep(entry);
                    }
                }
                report => return Ok((report, sandbox)),
            }
        }
    }

    fn on_difference(&mut self, bench: &Bench, case: &Case, admitted: bool) {
        let examiner = Examiner::new(
            bench,
            self.call_limit(bench).max(self.settings.case_limit) * 2,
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

    fn record(&mut self, finding: Finding, case: &Case) {
        match finding {
            Finding::Different(counterexample) => self.counterexample = Some(counterexample),
            Finding::Suspect(suspicion, reason) => {
                self.suspicion.get_or_insert(reason);
                self.tally.cases.set_aside += 1;
                // A counterexample would say more, so the search goes on for a while.
                let more = match suspicion {
                    Suspicion::Unstable => Work::ZERO,
                    _ => AFTER_SUSPICION,
                };
                self.orders.most_work = self
                    .orders
                    .most_work
                    .min((self.tally.work + more).saturating_sub(Work::from_nanos(1)));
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

    fn call_limit(&self, bench: &Bench) -> Work {
        search::limits(
            bench.searches_optimised(),
            &self.settings,
            &self.orders,
            &self.tally,
        )
        .call[0]
    }
}

/// Why no input can be made for a harness, if none can.
pub fn refusal(harness: &Harness, domain: &Domain) -> Option<String> {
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
            "an input would take {} MiB to generate, and the limit is {} MiB; compare a wrapper that takes less",
            largest.div_ceil(1 << 20),
            SIZE_LIMIT >> 20
        )
    })
}
