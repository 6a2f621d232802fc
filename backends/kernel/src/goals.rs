//! The conditions under which two traces disagree.

use crate::machine::{End, Machine};
use crate::trace::Trace;
use veq_runtime::Stage;
use veq_terms::{Term, Terms};

/// A kind of input that must not exist.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Goal {
    Undefined,
    Ending,
    Output,
    Unmodelled,
}

/// For each kind of input that must not exist, the conditions that it meets.
pub fn goals(machine: &mut Machine, traces: &[Trace; 2]) -> [(Goal, Vec<Term>); 4] {
    let terms = &mut machine.terms;
    let stops = either(terms, traces, |_| true);
    let returns = terms.not(stops);
    let undefined = either(terms, traces, |end| matches!(end, End::Undefined(..)));
    let endings = different_endings(terms, traces);
    let outputs = different_outputs(machine, traces);
    let unmodelled = either(&mut machine.terms, traces, |end| {
        matches!(end, End::Unsupported(_) | End::Panic(Stage::Observing))
    });
    [
        (Goal::Undefined, vec![undefined]),
        (Goal::Ending, endings),
        (Goal::Output, vec![returns, outputs]),
        (Goal::Unmodelled, vec![unmodelled]),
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

/// The inputs that end in some way on either side.
pub fn either(terms: &mut Terms, traces: &[Trace; 2], is_wanted: impl Fn(&End) -> bool) -> Term {
    let each = traces.each_ref().map(|trace| trace.ends(terms, &is_wanted));
    terms.any(each)
}

/// Both sides are followed to their end, and only one panics, or they panic in different stages.
fn different_endings(terms: &mut Terms, traces: &[Trace; 2]) -> Vec<Term> {
    let lost = either(terms, traces, |end| {
        !matches!(end, End::Panic(_) | End::Abort)
    });
    let kinds = [
        End::Panic(Stage::Building),
        End::Panic(Stage::Calling),
        End::Panic(Stage::Observing),
        End::Abort,
    ];
    let differences = kinds.map(|kind| {
        let [old, new] = traces
            .each_ref()
            .map(|trace| trace.ends(terms, |end| *end == kind));
        terms.xor(old, new)
    });
    vec![terms.not(lost), terms.any(differences)]
}
