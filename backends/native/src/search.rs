//! The loop that draws, repairs and runs cases, inside one sandbox.

use crate::Settings;
use crate::domain::Domain;
use crate::generate::Generator;
use crate::instance::Local;
use crate::journal::{Journal, MOST_STEPS};
use crate::node::{Integer, Node, weight};
use crate::outcome::Agreement;
use crate::pace::Mix;
use crate::protocol;
use crate::repair::{Bounds, Repair};
use crate::runner::{Admission, Limits, Runner};
use crate::sandbox::{Inside, cpu_time};
use crate::tally::Tally;
use crate::worker::Bench;
use serde::{Deserialize, Serialize};
use std::time::Duration;
use veq_core::{Budget, Case, Harness, ShapeId, Shapes, Step, Value};

/// What the worker asks of a search, which changes as it learns.
#[derive(Clone, Copy)]
pub struct Orders {
    /// How many cases to compare.
    pub target: u64,
    /// How many rounds to spend on going through every case in order.
    pub enumeration: u64,
    /// The least time that a call is given.
    pub least_time: Duration,
    /// The search ends when its tally's time passes this.
    pub most_time: Duration,
    pub may_skip_invariants: bool,
    pub reports_hidden: bool,
    pub reports_doubts: bool,
    pub reports_witness: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Report {
    /// This case meets the whole precondition. The search goes on.
    Witness(Case),
    /// The sides seem to differ on this case, which is known to be an input or not.
    Differs {
        case: Case,
        admitted: bool,
    },
    /// What is left would take longer than building the optimised libraries.
    Slow,
    Done,
}

/// The time that invariants may take in a whole run, shared out between its cases.
const INVARIANT_ALLOWANCE: Duration = Duration::from_millis(250);
/// A cheaper invariant is checked for every case.
const COSTLY_INVARIANT: Duration = Duration::from_micros(400);
/// The time to look for a first case that can be compared: in a burst, and in a full run.
const PATIENCE: [Duration; 2] = [Duration::from_millis(30), Duration::from_millis(300)];
const BURST_TIME: Duration = Duration::from_millis(15);
/// The time within which a search of sequences goes on to as many sequences as it needs calls.
const SEQUENCE_TIME: Duration = Duration::from_millis(250);
const WORTH_OPTIMISING: Duration = Duration::from_millis(1000);

pub struct Search<'a> {
    harness: &'a Harness,
    settings: &'a Settings,
    budget: &'a Budget,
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
}

/// How the current receiver is being used.
#[derive(Default)]
struct State {
    /// How many more calls it should serve, and how many rounds in a row it has served none.
    uses_left: u64,
    failures: u32,
    /// Numbers that describe it, such as where its runs of bits begin.
    related: Vec<u128>,
    /// How many calls to try on fresh receivers, without their invariants, before the next check.
    exploration: u64,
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
        let sides = bench.sides.each_ref().map(|side| Local::new(side, inside));
        let mut runner = Runner::new(
            harness,
            sides,
            limits(bench.optimised, settings, &orders, tally),
        );
        runner.journal = Some(journal);
        let is_callable = |&call: &usize| domain.size(harness.calls[call].input).is_some();
        Search {
            harness,
            settings,
            budget: &bench.budget,
            optimised: bench.optimised,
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
        }
    }

    pub fn run(&mut self) -> Report {
        self.tally.round_began = cpu_time();
        let (time_before, compared_before) = (self.tally.time, self.tally.cases.compared);
        while !self.is_done() {
            let time = self.tally.time - time_before;
            let left = self.orders.target.saturating_sub(self.tally.cases.compared) as f64;
            let compared = (self.tally.cases.compared - compared_before).max(1) as f64;
            let is_slow = time > WORTH_OPTIMISING / 5
                && time.as_secs_f64() * left / compared > WORTH_OPTIMISING.as_secs_f64();
            if is_slow && !self.optimised && !self.settings.burst && self.tally.cases.compared > 0 {
                return Report::Slow;
            }
            self.runner.limits = limits(self.optimised, self.settings, &self.orders, self.tally);
            self.generator.reseed(
                self.settings.seed,
                self.tally.rounds << 1 | u64::from(self.settings.burst),
            );
            self.tally.rounds += 1;
            let report = self.round();

            let (now, invariants) = (cpu_time(), std::mem::take(&mut self.runner.invariant_time));
            let time = now - std::mem::replace(&mut self.tally.round_began, now);
            self.tally.charge(time);
            self.tally.invariant_time += invariants;
            self.tally.pace.charge(time.saturating_sub(invariants));
            if let Some(report) = report {
                return report;
            }
        }
        Report::Done
    }

    fn is_done(&self) -> bool {
        let (tally, orders) = (&*self.tally, &self.orders);
        if self.budget.is_spent() || tally.time > orders.most_time {
            return true;
        }
        if tally.given < self.settings.first.len() {
            return false;
        }
        let compared = tally.cases.compared;
        if self.settings.burst
            && tally.time
                > if compared > 0 {
                    BURST_TIME
                } else {
                    PATIENCE[0]
                }
        {
            return true;
        }
        if orders.enumeration > 0 {
            return tally.enumerated >= orders.enumeration;
        }
        if !has_evidence(self.harness, tally) {
            let most_rounds = if self.settings.burst {
                1000
            } else {
                20_000.max(orders.target)
            };
            let is_hopeless =
                tally.drawn >= most_rounds || tally.time > PATIENCE[1] && tally.drawn >= 8;
            return is_hopeless || tally.undecided >= orders.target;
        }
        if self.harness.sequences && !self.settings.burst && tally.time < SEQUENCE_TIME {
            return tally.drawn >= orders.target;
        }
        // A call without arguments cannot use a state twice, and each state costs an invariant.
        let is_starved = tally.invariant_time > INVARIANT_ALLOWANCE * 4
            && compared + tally.unchecked >= orders.target
            && self.uses_of_a_state() < 8;
        compared >= orders.target || is_starved
    }

    /// How many different cases one receiver has.
    fn uses_of_a_state(&self) -> u64 {
        match self.harness.sequences {
            true => u64::MAX,
            false => self.generator.domain.count(self.harness.calls[0].input),
        }
    }

    fn round(&mut self) -> Option<Report> {
        let domain = self.generator.domain;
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
            let admission = self.runner.admit(&self.case, self.case.steps.len() - 1);
            match self.step(admission, &mut doubts) {
                Next::Step => {}
                Next::Retry | Next::Case => break,
                Next::Report(report) => return Some(report),
            }
        }
        None
    }

    fn random_round(&mut self) -> Option<Report> {
        let mix =
            self.tally
                .pace
                .choose(&mut self.generator, self.tally.drawn, self.settings.burst);
        self.tally.drawn += 1;
        self.generator.scale = mix.scale;
        let mut template = self
            .generator
            .pick(&self.pool)
            .filter(|_| mix.mutates)
            .cloned();
        if let Some(template) = &mut template {
            for _ in 0..1 + self.generator.below(2) {
                let roots = Node::roots(self.harness, template);
                self.generator.mutate(template, roots);
            }
        }
        let (receiver, planned) =
            template.map_or((None, Vec::new()), |case| (case.receiver, case.steps));
        let is_fresh = self.choose_receiver(receiver);
        let explores = is_fresh && self.state.exploration > 0;

        let (length, calls) = self.plan(planned.len());
        let mut planned = planned.into_iter();
        let (mut doubts, before) = (Doubts::default(), *self.tally);
        for _ in 0..length {
            // A costly invariant that a call has not promised is not checked again after it.
            self.runner.skips_invariants = explores
                || !self.case.steps.is_empty()
                    && self.state.uses_left > 8
                    && self.orders.may_skip_invariants;
            let (step, is_drawn) = planned
                .next()
                .map_or_else(|| (self.draw_step(&calls, mix), true), |step| (step, false));
            self.case.steps.push(step);
            let mut repair = Repair {
                harness: self.harness,
                runner: &mut self.runner,
                generator: &mut self.generator,
                bounds: &mut self.bounds,
                owns_receiver: is_fresh && self.case.steps.len() == 1,
                case: &mut self.case,
            };
            let admission = repair.run(is_drawn);
            match self.step(admission, &mut doubts) {
                Next::Step => self.relate_result(),
                Next::Retry => {}
                Next::Case => break,
                Next::Report(report) => return Some(report),
            }
            if self
                .runner
                .journal
                .as_ref()
                .is_some_and(|journal| journal.is_filling())
                || self.budget.is_spent()
            {
                break;
            }
        }
        let compared = self.tally.cases.compared - before.cases.compared;
        if compared > 0 {
            self.remember();
        }
        self.review_receiver(
            is_fresh,
            explores,
            compared + self.tally.unchecked - before.unchecked,
        );
        None
    }

    /// Starts a case with the last receiver or a fresh one, and says which.
    fn choose_receiver(&mut self, offered: Option<Value>) -> bool {
        self.case.steps.clear();
        if self.state.uses_left > 0 {
            self.generator.related.clone_from(&self.state.related);
            self.runner.rewind();
            return false;
        }
        let receiver = self.harness.receiver.as_ref();
        self.case.receiver = offered.or_else(|| receiver.map(|it| self.generator.value(it.input)));
        self.state.related.clone_from(&self.generator.related);
        self.runner.change_receiver(&self.case);
        true
    }

    /// Decides how long to keep a receiver, which has just served this many calls.
    fn review_receiver(&mut self, is_fresh: bool, explored: bool, served: u64) {
        let (cost, target) = (self.runner.invariant_time, self.orders.target);
        if explored {
            self.state.exploration = self.state.exploration.saturating_sub(served.max(1));
        } else if is_fresh && let Some(receiver) = &self.harness.receiver {
            self.tally.states += u64::from(!cost.is_zero());
            let for_size = (self.generator.domain.size(receiver.input).unwrap_or(0) / 4096).min(4);
            let owed = match cost > COSTLY_INVARIANT && served > 0 {
                true => (cost.div_duration_f64(INVARIANT_ALLOWANCE) * target as f64) as u64,
                false => 0,
            };
            let owed = owed.min(target / 6);
            let uses = owed.max(for_size).min(self.uses_of_a_state());
            self.state.uses_left = if served > 0 { uses } else { 0 };
            self.state.exploration = if self.orders.may_skip_invariants {
                owed / 4
            } else {
                0
            };
        }
        self.state.failures = if served == 0 {
            self.state.failures + 1
        } else {
            0
        };
        self.state.uses_left = match self.state.failures {
            0..4 => self.state.uses_left.saturating_sub(served),
            _ => 0,
        };
    }

    /// How many steps to try, and from which calls.
    fn plan(&mut self, planned: usize) -> (usize, Vec<usize>) {
        if !self.harness.sequences {
            return (1, Vec::new());
        }
        // Leaving calls out lets the others drive the state to its extremes.
        let odds = [100, 100, 60, 35][self.generator.below(4)];
        let mut calls = self.callable.clone();
        calls.retain(|_| self.generator.chance(odds));
        let longest = match self.generator.below(100) {
            0..65 => 6,
            65..97 => 30,
            _ if self.tally.time > SEQUENCE_TIME / 2 && self.tally.drawn < 200 => 30,
            _ => 400,
        };
        (
            (planned + 2 + self.generator.below(longest)).min(MOST_STEPS),
            calls,
        )
    }

    fn draw_step(&mut self, calls: &[usize], mix: Mix) -> Step {
        let call = *self
            .generator
            .pick(if calls.is_empty() {
                &self.callable
            } else {
                calls
            })
            .unwrap_or(&0);
        let fields = self.harness.shapes.fields(self.harness.calls[call].input);
        let mut arguments = Vec::with_capacity(fields.len());
        for (index, field) in fields.iter().enumerate() {
            let exception = mix
                .exception
                .filter(|(parameter, _)| parameter % fields.len() == index % 4);
            self.generator.scale.bits = exception.map_or(mix.scale.bits, |(_, bits)| bits);
            arguments.push(self.generator.value(field.shape));
        }
        self.generator.scale = mix.scale;
        Step { call, arguments }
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
            Agreement::NoInput => tally.cases.rejected += 1,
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

    /// Lets later arguments be related to what the last call returned.
    fn relate_result(&mut self) {
        fn numbers(shapes: &Shapes, id: ShapeId, value: &Value, found: &mut Vec<i128>) {
            found.extend(Integer::of(&shapes[id]).and_then(|integer| integer.number(value)));
            match value {
                Value::Variant(index, record) => {
                    numbers(shapes, shapes.part(id, *index), record, found)
                }
                _ => (value.elements(shapes, id).iter().enumerate())
                    .for_each(|(index, part)| numbers(shapes, shapes.part(id, index), part, found)),
            }
        }
        let (shapes, output) = (&self.harness.shapes, &self.runner.outcomes[0].call.output);
        let Some(step) = self
            .case
            .steps
            .last()
            .filter(|_| self.harness.sequences && output.len() <= 128)
        else {
            return;
        };
        let (id, mut found) = (self.harness.calls[step.call].output, Vec::new());
        if let Some(value) = Value::decode(shapes, id, output) {
            numbers(shapes, id, &value, &mut found);
        }
        found
            .into_iter()
            .for_each(|number| self.generator.relate(number as u128));
    }

    fn remember(&mut self) {
        const POOL_SIZE: usize = 64;
        const HEAVIEST: usize = 2048;
        if (self.pool.len() < POOL_SIZE || self.generator.chance(10))
            && weight(&self.case) <= HEAVIEST
        {
            // The given cases stay.
            let kept = self.settings.first.len().min(POOL_SIZE / 2);
            if self.pool.len() >= POOL_SIZE {
                self.pool
                    .swap_remove(kept + self.generator.below(POOL_SIZE - kept));
            }
            self.pool.push(self.case.clone());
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
    let factor = if settings.burst { 50 } else { 400 };
    let call = (tally.typical_time() * factor)
        .min(settings.case_timeout)
        .max(orders.least_time);
    Limits {
        call: [call; 2],
        clause: call,
        invariant: if optimised {
            settings.case_timeout.max(Duration::from_secs(5))
        } else {
            Duration::from_millis(50)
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
