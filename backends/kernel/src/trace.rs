//! Runs one side of a harness on the machine's input.

use crate::machine::{End, Event, Halt, Machine};
use crate::output::Written;
use crate::word::Word;
use veq_core::{Harness, Side};
use veq_runtime::Request;
use veq_terms::{Term, Terms};

/// A clause, by the index of its call and its own.
pub type ClauseId = (usize, usize);

/// What to run.
pub struct Plan<'a> {
    pub side: Side,
    /// What is taken to hold from the start.
    pub assumed: &'a [Term],
    /// The clauses to evaluate. Each is taken to hold from then on.
    pub clauses: &'a [ClauseId],
    /// Whether to make the last call, as well as check its clauses.
    pub finishes: bool,
}

#[derive(Default)]
pub struct Trace {
    pub(crate) receiver: Option<Word>,
    pub events: Vec<Event>,
    pub admissions: Vec<Admission>,
    /// For each step that some input finishes, the roots of its output and of the state after it.
    pub roots: Vec<(usize, Option<usize>)>,
    pub(crate) written: Written,
}

/// The inputs that one clause lets through at one step.
pub struct Admission {
    pub clause: ClauseId,
    /// Those for which it holds or is undecided, or which have stopped before it.
    pub possibly: Term,
    pub surely: Term,
}

impl Plan<'_> {
    /// Makes every call, on every input.
    pub fn whole(side: Side) -> Self {
        Plan {
            side,
            assumed: &[],
            clauses: &[],
            finishes: true,
        }
    }
}

impl Trace {
    /// With no receiver in the input, the side gets one that must not be looked at.
    pub fn of(machine: &mut Machine, harness: &Harness, plan: &Plan) -> Result<Trace, Halt> {
        Trace::on(machine, harness, plan, |machine| {
            let size = machine.number(1 << 40);
            machine.new_object(size, 1 << 16, false)
        })
    }

    /// With no receiver in the input, the side gets the one that `stand_in` makes.
    pub(crate) fn on(
        machine: &mut Machine,
        harness: &Harness,
        plan: &Plan,
        stand_in: impl FnOnce(&mut Machine) -> Word,
    ) -> Result<Trace, Halt> {
        machine.begin(plan.side, plan.assumed);
        let mut trace = Trace::default();
        let result = trace.run(machine, harness, plan, stand_in);
        trace.collect(machine);
        result.map(|()| trace)
    }

    /// Goes on to observe the receiver of a trace that has just ended, and had no steps.
    pub(crate) fn observe(&mut self, machine: &mut Machine, harness: &Harness) -> Result<(), Halt> {
        machine.events = std::mem::take(&mut self.events);
        let root = self.state(machine, harness, 0);
        self.collect(machine);
        self.roots.extend(root?.flatten().map(|root| (root, None)));
        Ok(())
    }

    fn collect(&mut self, machine: &mut Machine) {
        self.events = std::mem::take(&mut machine.events);
        self.written = std::mem::take(&mut machine.outputs.written);
        if machine.summaries.is_enabled() {
            let conditions = self.events.iter().map(|event| event.when);
            machine
                .summaries
                .uses
                .extend(conditions.chain(self.written.terms()));
        }
    }

    /// The root of the receiver's state, if it has one. `None` if no input gets that far.
    fn state(
        &self,
        machine: &mut Machine,
        harness: &Harness,
        step: usize,
    ) -> Result<Option<Option<usize>>, Halt> {
        let owner = harness.receiver.as_ref().zip(self.receiver);
        let Some((shape, (owner, receiver))) = owner.and_then(|(owner, _)| owner.state).zip(owner)
        else {
            return Ok(Some(None));
        };
        let root = machine.outputs.root(2 * step + 1, shape);
        let arguments = [
            receiver,
            Word::plain(machine.number(0)),
            machine.output_handle(root),
        ];
        Ok(enter(machine, &owner.entry, Request::Observe, arguments)?.map(|_| Some(root)))
    }

    /// The inputs whose first event is of some kind.
    pub fn ends(&self, terms: &mut Terms, is_wanted: impl Fn(&End) -> bool) -> Term {
        let last = self
            .events
            .iter()
            .rposition(|event| is_wanted(&event.end))
            .map_or(0, |last| last + 1);
        let (mut running, mut wanted) = (Term::TRUE, Term::FALSE);
        for event in &self.events[..last] {
            if is_wanted(&event.end) {
                let here = terms.and(running, event.when);
                wanted = terms.or(wanted, here);
            } else {
                running = terms.ite(event.when, Term::FALSE, running);
            }
        }
        wanted
    }

    fn run(
        &mut self,
        machine: &mut Machine,
        harness: &Harness,
        plan: &Plan,
        stand_in: impl FnOnce(&mut Machine) -> Word,
    ) -> Result<(), Halt> {
        let nothing = Word::plain(machine.number(0));
        let receiver = match (&harness.receiver, machine.input.receiver) {
            (Some(receiver), Some(node)) => {
                let input = machine.input_handle(node);
                let Some(built) = enter(
                    machine,
                    &receiver.entry,
                    Request::Run,
                    [nothing, input, nothing],
                )?
                else {
                    return Ok(());
                };
                built
            }
            (Some(_), None) => stand_in(machine),
            (None, _) => nothing,
        };
        self.receiver = Some(receiver);
        if let Some(watch) = machine
            .watch
            .as_mut()
            .filter(|_| harness.receiver.is_some())
        {
            watch.receiver = Some(receiver);
        }
        let steps = machine.input.steps.clone();
        for (step, &(index, node)) in steps.iter().enumerate() {
            let (call, input) = (&harness.calls[index], machine.input_handle(node));
            for &clause in plan.clauses.iter().filter(|clause| {
                clause.0 == index && !is_promised(harness, **clause, &steps[..step])
            }) {
                let admission = admit(machine, harness, clause, [receiver, input, nothing])?;
                machine.know(admission.possibly);
                self.admissions.push(admission);
            }
            if step + 1 == steps.len() && !plan.finishes {
                break;
            }
            let root = machine.outputs.root(2 * step, call.output);
            let output = machine.output_handle(root);
            if enter(
                machine,
                &call.entry,
                Request::Run,
                [receiver, input, output],
            )?
            .is_none()
            {
                break;
            }
            let state = match call.mutates {
                true => self.state(machine, harness, step)?,
                false => Some(None),
            };
            let Some(state) = state else { break };

            self.roots.push((root, state));
        }
        Ok(())
    }
}

/// Every clause of a harness, in order.
pub fn clauses(harness: &Harness) -> impl Iterator<Item = (ClauseId, &veq_core::Clause)> {
    let calls = harness.calls.iter().enumerate();
    calls.flat_map(|(call, owner)| {
        owner
            .clauses
            .iter()
            .enumerate()
            .map(move |(index, clause)| ((call, index), clause))
    })
}

fn enter(
    machine: &mut Machine,
    entry: &str,
    request: Request,
    [receiver, input, output]: [Word; 3],
) -> Result<Option<Word>, Halt> {
    let request = Word::plain(machine.terms.constant(32, request as u128));
    machine.enter(entry, &[request, receiver, input, output])
}

/// Evaluates a clause, and leaves the machine as it was.
fn admit(
    machine: &mut Machine,
    harness: &Harness,
    clause: ClauseId,
    arguments: [Word; 3],
) -> Result<Admission, Halt> {
    let Ok(entry) = &harness.calls[clause.0].clauses[clause.1].entry else {
        return Ok(Admission {
            clause,
            possibly: Term::TRUE,
            surely: Term::FALSE,
        });
    };
    let (memory, events, overrun) = (
        machine.memory.clone(),
        machine.events.len(),
        machine.overrun.take(),
    );
    let must_finish = std::mem::replace(&mut machine.limits.must_finish, false);
    let (guide, loops) = (machine.guide.take(), machine.summaries.loops.len());
    let result = enter(machine, entry, Request::Run, arguments);
    (machine.summaries.loops[loops..].iter_mut()).for_each(|summary| summary.is_clause = true);
    machine.guide = guide;
    machine.limits.must_finish = must_finish;
    let fails = result?.map_or(Term::TRUE, |word| machine.terms.is_zero(word.bits));
    let (holds, stopped) = (machine.terms.not(fails), machine.stopped_since(0));
    (machine.memory, machine.overrun) = (memory, overrun);
    machine.events.truncate(events);
    Ok(Admission {
        clause,
        possibly: machine.terms.or(stopped, holds),
        surely: machine.terms.ite(stopped, Term::FALSE, holds),
    })
}

/// See [`veq_core::Clause::promised_by`].
fn is_promised(harness: &Harness, (call, index): ClauseId, earlier: &[(usize, usize)]) -> bool {
    let mutates = |call: &usize| harness.calls[*call].mutates;
    let promised_by = &harness.calls[call].clauses[index].promised_by;
    let latest = earlier
        .iter()
        .map(|&(call, _)| call)
        .rfind(|call| promised_by.contains(call) || mutates(call));
    latest.is_some_and(|call| promised_by.contains(&call))
}
