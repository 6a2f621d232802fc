//! What it means that two sides agree, and that a claim holds. Every rule proves one of these.

use crate::machine::{End, Machine};
use crate::trace::Trace;
use veq_core::Claim;
use veq_runtime::Stage;
use veq_terms::{Term, Terms};

/// The input cannot be built, so it is no input.
pub(crate) const REFUSAL: End = End::Panic(Stage::Building);
pub(crate) const PANIC: End = End::Panic(Stage::Calling);
const UNOBSERVABLE: End = End::Panic(Stage::Observing);

/// A kind of input that must not exist.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Goal {
    Undefined,
    Ending,
    Output,
    Unmodelled,
}

/// For each kind of input that must not exist, the conditions that it meets.
pub(crate) type Faults = Vec<(Goal, Vec<Term>)>;

/// How both sides may end, other than by returning.
#[derive(Clone, Copy)]
pub(crate) enum Endings<'a> {
    /// By the same kind of panic, or by an abort. An input that passes a bound or goes round a
    /// summarised loop again is left for the rule to account for.
    Any,
    Only(&'a [End]),
}

/// The runs of a harness's sides on one input.
pub(crate) enum Runs<'a> {
    Pair([Trace; 2]),
    Claim(Trace, &'a Claim),
}

impl Runs<'_> {
    /// The old side's, if there is one, and then the new side's.
    pub fn traces(&self) -> &[Trace] {
        match self {
            Runs::Pair(traces) => traces,
            Runs::Claim(trace, _) => std::slice::from_ref(trace),
        }
    }

    pub fn traces_mut(&mut self) -> &mut [Trace] {
        match self {
            Runs::Pair(traces) => traces,
            Runs::Claim(trace, _) => std::slice::from_mut(trace),
        }
    }

    pub fn faults(&self, machine: &mut Machine) -> Faults {
        match self {
            Runs::Pair(traces) => disagreements(machine, traces, Endings::Any),
            Runs::Claim(trace, claim) => violations(&mut machine.terms, trace, claim),
        }
    }
}

/// The sides agree on an input if both end in the same one of the `endings`, or both return and have
/// written equal values.
pub(crate) fn disagreements(
    machine: &mut Machine,
    traces: &[Trace; 2],
    endings: Endings,
) -> Faults {
    let is_failure = |end: &End| matches!(end, End::Panic(_) | End::Abort);
    let is_allowed = |end: &End| match endings {
        Endings::Any => matches!(
            *end,
            REFUSAL | PANIC | End::Abort | End::Cut(_) | End::Repeats
        ),
        Endings::Only(allowed) => allowed.contains(end),
    };
    // Where no input is left to the rule, `Undefined` and `Unmodelled` cover all of these.
    let is_lost = |end: &End| matches!(endings, Endings::Any) && !is_failure(end);

    let outputs = different_outputs(machine, traces);
    let terms = &mut machine.terms;
    let stops = either(terms, traces, |end| is_lost(end) || is_failure(end));
    let lost = either(terms, traces, is_lost);
    let failures = [REFUSAL, PANIC, UNOBSERVABLE, End::Abort].map(|kind| {
        let [old, new] = traces
            .each_ref()
            .map(|trace| trace.ends(terms, |end| *end == kind));
        terms.xor(old, new)
    });
    let unmodelled = either(terms, traces, |end| !is_allowed(end) && !is_undefined(end));
    vec![
        (Goal::Undefined, vec![either(terms, traces, is_undefined)]),
        (Goal::Ending, vec![terms.not(lost), terms.any(failures)]),
        (Goal::Output, vec![terms.not(stops), outputs]),
        (Goal::Unmodelled, vec![unmodelled]),
    ]
}

/// As [`disagreements`], with one condition for each kind.
pub(crate) fn joined_disagreements(
    machine: &mut Machine,
    traces: &[Trace; 2],
    allowed: &[End],
) -> Vec<Term> {
    let faults = disagreements(machine, traces, Endings::Only(allowed));
    let each = faults.into_iter().map(|(_, all)| machine.terms.all(all));
    each.collect()
}

/// A claim holds on an input if its side returns, refuses the input, or panics where it must.
fn violations(terms: &mut Terms, trace: &Trace, claim: &Claim) -> Faults {
    let fails = |end: &End| *end == End::Abort || *end == PANIC && !claim.must_panic;
    let is_unmodelled = |end: &End| matches!(*end, End::Unsupported(_) | UNOBSERVABLE);
    vec![
        (Goal::Undefined, vec![trace.ends(terms, is_undefined)]),
        (Goal::Ending, vec![trace.ends(terms, fails)]),
        (Goal::Unmodelled, vec![trace.ends(terms, is_unmodelled)]),
    ]
}

/// The inputs on which the sides write different values, if neither stops.
pub fn different_outputs(machine: &mut Machine, traces: &[Trace; 2]) -> Term {
    let mut differences = Vec::new();
    // A side that no path finishes must have stopped on every input.
    if traces
        .iter()
        .any(|trace| trace.roots.len() < machine.input.steps.len())
    {
        return Term::TRUE;
    }
    for root in traces[0]
        .roots
        .iter()
        .flat_map(|&(output, state)| [Some(output), state])
        .flatten()
    {
        differences.extend(machine.outputs.differences(
            &mut machine.terms,
            root,
            [&traces[0].written, &traces[1].written],
        ));
    }
    machine.terms.any(differences)
}

/// The inputs that end in some way on any of the sides.
pub(crate) fn either(
    terms: &mut Terms,
    traces: &[Trace],
    is_wanted: impl Fn(&End) -> bool,
) -> Term {
    let each = Vec::from_iter(traces.iter().map(|trace| trace.ends(terms, &is_wanted)));
    terms.any(each)
}

fn is_undefined(end: &End) -> bool {
    matches!(end, End::Undefined(..))
}
