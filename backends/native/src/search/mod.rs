//! The loop that draws, repairs and runs cases, inside one sandbox.

mod random;

use crate::Settings;
use crate::domain::Domain;
use crate::fuzz::{Entry, Guide, Visit};
use crate::generate::Generator;
use crate::instance::Local;
use crate::journal::Journal;
use crate::node::count_values;
use random::State;

use crate::outcome::Agreement;

use crate::protocol;
use crate::repair::Bounds;
use crate::runner::{Admission, Limits, Runner};
use crate::sandbox::Inside;
use crate::tally::Tally;
use crate::worker::Bench;
use serde::{Deserialize, Serialize};
use veq_core::work::Work;
use veq_core::work::native::{
    BURST, BURST_CALL_FACTOR, BURST_PATIENCE, CALL_FACTOR, GUIDED_ROUND, GUIDED_VALUE,
    INVARIANT_ALLOWANCE, INVARIANT_LIMIT, OPTIMISED_INVARIANT, PATIENCE, QUICK_INVARIANT, ROUND,
    SEQUENCES, VALUE, WORTH_OPTIMISING,
};
use veq_core::{Case, Harness};

/// What the worker asks of a search, which changes as it learns.
#[derive(Clone, Copy)]
pub struct Orders {
    /// How many cases to compare.
    pub target: u64,
    /// How many rounds to spend on going through every case in order.
    pub enumeration: u64,
    /// The least work that a call is given.
    pub least_call: Work,
    /// Or more, in an enumeration and until some input has been seen to finish.
    pub first_call: Work,
    /// The search ends when its tally's work passes this.
    pub most_work: Work,
    /// Whether the given cases are known to meet the precondition, and whether any follow them.
    pub trusts_given: bool,
    pub goes_on: bool,
    pub may_skip_invariants: bool,
    pub reports_hidden: bool,
    pub reports_doubts: bool,
    pub reports_witness: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Report {
    /// This case meets the whole precondition. The search goes on.
    Witness(Case),
    /// This case has reached something new. The search goes on.
    Kept(Entry),
    /// The sides seem to differ on this case, which is known to be an input or not.
    Differs {
        case: Case,
        admitted: bool,
    },
    /// What is left would take longer than building the optimised libraries.
    Slow,
    Done,
}

pub struct Search<'a> {
    harness: &'a Harness,
    settings: &'a Settings,
    optimised: bool,
    orders: Orders,
    tally: &'a mut Tally,
    inside: &'a Inside<'a>,
    runner: Runner<'a, Local<'a>>,
    generator: Generator<'a>,
    bounds: Bounds,
    case: Case,
    /// The calls whose parameters all have values.
    callable: Vec<usize>,
    /// Small cases that were compared, to mutate.
    pool: Vec<Case>,
    state: State,
    /// What the current case makes of the blocks that it enters.
    visit: Visit,
    pub guide: Option<&'a mut Guide>,
}

impl<'a> Search<'a> {
    pub fn new(
        bench: &'a Bench,
        domain: &'a Domain,
        settings: &'a Settings,
        orders: Orders,
        tally: &'a mut Tally,
        journal: &'a mut Journal,
        inside: &'a Inside,
    ) -> Search<'a> {
        let harness = &*bench.harness;
        if std::mem::replace(&mut tally.optimised, bench.optimised) != bench.optimised {
            tally.invariant_work = Work::ZERO;
        }
        let sides = bench
            .searched()
            .each_ref()
            .map(|side| Local::new(side, inside));
        let mut runner = Runner::new(
            harness,
            sides,
            limits(bench.searches_optimised(), settings, &orders, tally),
            inside.meter,
        );
        runner.journal = Some(journal);
        let is_callable = |&call: &usize| domain.size(harness.calls[call].input).is_some();
        Search {
            harness,
            settings,
            optimised: bench.searches_optimised(),
            orders,
            tally,
            inside,
            runner,
            generator: Generator::new(domain, settings),
            bounds: Bounds::default(),
            case: Case {
                receiver: None,
                steps: Vec::new(),
            },
            callable: (0..harness.calls.len()).filter(is_callable).collect(),
            pool: settings.first.iter().take(32).cloned().collect(),
            state: State::default(),
            visit: Visit::Never,
            guide: None,
        }
    }

    pub fn run(&mut self) -> Report {
        let meter = self.inside.meter;
        let (round_cost, value_cost) = match self.guide {
            Some(_) => (GUIDED_ROUND, GUIDED_VALUE),
            None => (ROUND, VALUE),
        };
        while !self.is_done() {
            if !self.optimised && !self.settings.burst && self.is_slow() {
                return Report::Slow;
            }
            self.runner.limits = limits(self.optimised, self.settings, &self.orders, self.tally);
            self.generator.reseed(
                self.settings.seed,
                self.tally.rounds << 1 | u64::from(self.settings.burst),
            );
            self.tally.rounds += 1;
            self.visit = Visit::Finished;
            self.tally.round_began = meter.now();
            let report = self.round();
            if report.is_none() {
                self.review();
            }

            meter.charge(round_cost);
            meter.charge(value_cost * count_values(&self.case));
            let work = meter.since(self.tally.round_began);
            let invariants = std::mem::take(&mut self.runner.invariant_work);
            self.tally.note_finished(work);
            self.tally.invariant_work += invariants;
            self.tally.pace.charge(work.saturating_sub(invariants));
            if let Some(report) = report {
                return report;
            }
        }
        Report::Done
    }

    fn review(&mut self) {
        if let Some(guide) = &mut self.guide
            && let Some(entry) = guide.review(&self.case, self.visit, self.tally.work)
        {
            let _ = protocol::send(self.inside.socket, &Report::Kept(entry.clone()));
            guide.keep(entry);
        }
    }

    fn is_slow(&self) -> bool {
        let (tally, compared) = (&*self.tally, self.tally.cases.compared);
        // Early on, the mean is that of a few runaway inputs which will not be drawn again.
        let each = match tally.work < WORTH_OPTIMISING / 2 {
            true => tally.typical_work(),
            false => tally.work / compared.max(1),
        };
        let left = each * self.orders.target.saturating_sub(compared);
        compared > 0 && tally.work > WORTH_OPTIMISING / 10 && left > WORTH_OPTIMISING
    }

    fn is_done(&self) -> bool {
        let (tally, orders) = (&*self.tally, &self.orders);
        if self.inside.meter.is_spent() || tally.work > orders.most_work {
            return true;
        }
        if tally.given < self.settings.first.len() {
            return false;
        }
        if !orders.goes_on {
            return true;
        }
        let compared = tally.cases.compared;
        if self.settings.burst
            && self.guide.is_none()
            && tally.work > if compared > 0 { BURST } else { BURST_PATIENCE }
        {
            return true;
        }
        if orders.enumeration > 0 {
            return tally.enumerated >= orders.enumeration;
        }
        if let Some(guide) = &self.guide {
            return guide.pauses(tally);
        }
        if !has_evidence(self.harness, tally) {
            let most_rounds = if self.settings.burst {
                1000
            } else {
                20_000.max(orders.target)
            };
            let is_hopeless =
                tally.drawn >= most_rounds || tally.work > PATIENCE && tally.drawn >= 8;
            return is_hopeless || tally.undecided >= orders.target;
        }
        if self.harness.sequences && !self.settings.burst && tally.work < SEQUENCES {
            return tally.drawn >= orders.target;
        }
        // A call without arguments cannot use a state twice, and each state costs an invariant.
        let projected = tally.invariant_work / compared * orders.target;
        let is_starved = self.optimised
            && projected > INVARIANT_LIMIT
            && tally.invariant_work > INVARIANT_ALLOWANCE
            && compared + tally.unchecked >= orders.target
            && self.uses_of_a_state() < 8;
        compared >= orders.target || is_starved
    }

    fn round(&mut self) -> Option<Report> {
        let domain = self.generator.domain;
        let is_trusted = self.orders.trusts_given && self.tally.given < self.settings.first.len();
        let fixed = if let Some(given) = self.settings.first.get(self.tally.given) {
            self.tally.given += 1;
            given.clone()
        } else if self.orders.enumeration > 0 {
            self.tally.enumerated += 1;
            domain.nth_case(
                self.harness,
                (self.tally.enumerated - 1) % domain.count_cases(self.harness),
            )
        } else {
            return self.random_round();
        };
        self.case.receiver = fixed.receiver;
        self.case.steps.clear();
        self.runner.change_receiver(&self.case);
        let mut doubts = Doubts::default();
        for step in fixed.steps {
            self.case.steps.push(step);
            let admission = match is_trusted {
                true => Admission::Met,
                false => self.runner.admit(&self.case, self.case.steps.len() - 1),
            };
            match self.step(admission, &mut doubts) {
                Next::Step => {}
                Next::Retry | Next::Case => break,
                Next::Report(report) => return Some(report),
            }
        }
        None
    }

    /// Runs the last step if it may be run, and counts it.
    fn step(&mut self, admission: Admission, doubts: &mut Doubts) -> Next {
        let (step, tally) = (self.case.steps.len() - 1, &mut *self.tally);
        let call = self.case.steps[step].call;
        let clauses = &self.harness.calls[call].clauses;
        match admission {
            Admission::Met => {}
            Admission::Unchecked => doubts.unchecked = true,
            Admission::Undecided(clause) => {
                tally.doubt = Some((call, clause));
                doubts.untranslated |= clauses[clause].entry.is_err();
                doubts.undecided |= clauses[clause].entry.is_ok();
                doubts.unchecked |= self.runner.skips_invariants;
            }
            Admission::Broken(clause, _) => {
                let order = |(call, clause): (usize, usize)| {
                    (self.harness.calls[call].clauses[clause].costly, clause)
                };
                let is_further = tally.obstacle.is_none_or(|known| {
                    tally.has_compared(known.0) || order(known) < order((call, clause))
                });
                if is_further && !tally.has_compared(call) {
                    tally.obstacle = Some((call, clause));
                }
                tally.last_broken = tally.last_broken.max(clause);
                tally.cases.rejected += 1;
                self.case.steps.pop();
                return Next::Retry;
            }
        }
        let is_doubtful = doubts.undecided || doubts.untranslated;
        let agreement = self.runner.run(&self.case, step);
        self.visit = self.visit.min(match agreement {
            _ if doubts.unchecked || doubts.undecided => Visit::Never,
            Agreement::Same | Agreement::Hidden => Visit::Finished,
            _ => Visit::Entered,
        });
        let is_reported = match agreement {
            Agreement::Different => true,
            Agreement::Hidden => self.orders.reports_hidden,
            _ => false,
        };
        let admitted = !is_doubtful && !doubts.unchecked;
        if is_reported && (!is_doubtful || self.orders.reports_doubts) {
            return Next::Report(Report::Differs {
                case: self.case.clone(),
                admitted,
            });
        }
        // Until the sides return, a later witness may be a better one.
        if admitted
            && self.orders.reports_witness
            && (agreement == Agreement::Same
                || agreement == Agreement::BothPanicked && tally.cases.both_panicked == 0)
        {
            self.orders.reports_witness = agreement != Agreement::Same;
            let _ = protocol::send(self.inside.socket, &Report::Witness(self.case.clone()));
        }
        // An enumeration is repeated only to expose hash seeds.
        let is_repeat = self.orders.enumeration > 0
            && tally.enumerated > self.generator.domain.count_cases(self.harness);
        match agreement {
            _ if is_repeat => {}
            Agreement::Same | Agreement::Hidden if doubts.unchecked => tally.unchecked += 1,
            Agreement::Same | Agreement::Hidden if doubts.undecided => tally.undecided += 1,
            Agreement::Same | Agreement::Hidden => tally.note_compared(call),
            _ if doubts.unchecked => {}
            Agreement::BothPanicked => tally.cases.both_panicked += 1,
            Agreement::NoInput => {
                tally.was_refused |= !doubts.undecided;
                tally.cases.rejected += 1;
            }
            Agreement::Incomparable(reason) => {
                tally.incomparable = Some(reason);
                tally.cases.set_aside += 1;
            }
            _ => tally.cases.set_aside += 1,
        }
        match agreement {
            Agreement::Same | Agreement::Hidden => Next::Step,
            _ => Next::Case,
        }
    }
}

/// Whether anything was compared. Sequences show nothing until a call has changed the receiver.
pub fn has_evidence(harness: &Harness, tally: &Tally) -> bool {
    let mut mutators = (0..harness.calls.len())
        .filter(|&call| harness.calls[call].mutates)
        .peekable();
    tally.cases.compared > 0
        && (mutators.peek().is_none() || mutators.any(|call| tally.has_compared(call)))
}

/// A call may take far longer than is typical, so that only runaway inputs are set aside.
pub fn limits(optimised: bool, settings: &Settings, orders: &Orders, tally: &Tally) -> Limits {
    let factor = if settings.burst {
        BURST_CALL_FACTOR
    } else {
        CALL_FACTOR
    };
    let is_first = !tally.has_run() || orders.enumeration > 0 || tally.drawn == 0;
    let least = if is_first {
        orders.first_call
    } else {
        orders.least_call
    };
    let call = (tally.typical_work() * factor)
        .min(settings.case_limit)
        .max(least);
    Limits {
        call: [call; 2],
        clause: call,
        invariant: if optimised {
            settings.case_limit.max(OPTIMISED_INVARIANT)
        } else {
            QUICK_INVARIANT
        },
    }
}

/// What is not known about the steps of a case so far.
#[derive(Default)]
struct Doubts {
    unchecked: bool,
    undecided: bool,
    untranslated: bool,
}

enum Next {
    Step,
    /// The step was not admitted, and has been taken back.
    Retry,
    Case,
    Report(Report),
}
